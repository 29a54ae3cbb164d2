"""Loads a model into each engine. The imports are local so that a process holds only the engine that it times."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from bench.accuracy import REDUCED_TOLERANCE, TOLERANCE
from bench.inputs import Tensors

# Takes the inputs to the outputs, in the model's order. The next call may overwrite them.
Runner: TypeAlias = Callable[[Tensors], Iterable[NDArray[Any]]]


@dataclass(frozen=True)
class Engine:
    name: str
    package: str
    import_code: Callable[[], object]  # Does all that a process needs once, whatever the model.
    load: Callable[[Path, int, Tensors], Runner]
    tolerance: float = TOLERANCE


def weftnn_runner(graph: Any) -> Runner:
    return lambda inputs: graph.run(inputs).values()


def load_weftnn(path: Path, threads: int, _example: Tensors, **options: object) -> Runner:
    return weftnn_runner(import_module("weftnn").load(path, threads=threads, **options))


def load_onnxruntime(path: Path, threads: int, _example: Tensors) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Named dimensions stay open: fixing them slows a transformer by more than it helps any other model.
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: session.run(names, inputs)


@cache
def _import_openvino() -> tuple[Any, Any]:
    """Returns the core and the ONNX reader, whose libraries OpenVINO would otherwise open during the first load."""
    import openvino.frontend

    core = openvino.Core()
    core.get_versions("CPU")
    return core, openvino.frontend.FrontEndManager().load_by_framework("onnx")


def load_openvino(path: Path, threads: int, example: Tensors) -> Runner:
    core, _ = _import_openvino()
    model = core.read_model(path)
    model.reshape({name: list(value.shape) for name, value in example.items()})  # It is fastest on fixed shapes.
    # Without the precision hint it computes in bfloat16 wherever the CPU can.
    config = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    request = core.compile_model(model, "CPU", config).create_infer_request()
    return lambda inputs: request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()


@contextmanager
def _quiet() -> Iterator[None]:
    original = os.dup(sys.stderr.fileno())
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stderr.fileno())
        yield
    finally:
        os.dup2(original, sys.stderr.fileno())
        os.close(original)


def load_litert(path: Path, threads: int, example: Tensors) -> Runner:
    """Runs only the example. It is written once, as by a caller who makes inputs in the interpreter's own memory."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(path, num_threads=threads)
    with _quiet():  # It announces XNNPACK, in the middle of our table.
        interpreter.allocate_tensors()
    for port, value in zip(interpreter.get_input_details(), example.values(), strict=True):
        interpreter.set_tensor(port["index"], value)
    outputs = [port["index"] for port in interpreter.get_output_details()]

    def run(inputs: Tensors) -> list[NDArray[Any]]:
        assert inputs is example
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


_import_weftnn = partial(import_module, "weftnn")

WEFTNN = Engine("weftnn", "weftnn", _import_weftnn, load_weftnn)
REDUCED = Engine(
    "weftnn-reduced", "weftnn", _import_weftnn, partial(load_weftnn, precision="reduced"), REDUCED_TOLERANCE
)
ONNXRUNTIME = Engine("onnxruntime", "onnxruntime", partial(import_module, "onnxruntime"), load_onnxruntime)
OPENVINO = Engine("openvino", "openvino", _import_openvino, load_openvino)
LITERT = Engine("litert", "ai-edge-litert", partial(import_module, "ai_edge_litert.interpreter"), load_litert)

SUBJECTS = {engine.name: engine for engine in (WEFTNN, REDUCED, ONNXRUNTIME, OPENVINO)}
PEERS = (ONNXRUNTIME, OPENVINO, LITERT)
