"""Loads a model into each engine. The imports are local so that a process holds only the engine that it times."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from bench.inputs import Tensors

# Takes the inputs to the outputs, in the model's order. The next call may overwrite them.
Runner: TypeAlias = Callable[[Tensors], Iterable[NDArray[Any]]]


def load_weftnn(path: Path, threads: int, _example: Tensors, precision: str = "default") -> Runner:
    graph = import_module("weftnn").load(path, threads=threads, precision=precision)
    return lambda inputs: graph.run(inputs).values()


def load_onnxruntime(path: Path, threads: int, _example: Tensors) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Named dimensions stay open: fixing them slows a transformer by more than it helps any other model.
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: session.run(names, inputs)


def load_openvino(path: Path, threads: int, example: Tensors) -> Runner:
    import openvino

    core = openvino.Core()
    model = core.read_model(path)
    model.reshape({name: list(value.shape) for name, value in example.items()})  # It is fastest on fixed shapes.
    # Without the precision hint it computes in bfloat16 wherever the CPU can.
    config = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    request = core.compile_model(model, "CPU", config).create_infer_request()
    return lambda inputs: request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()


REDUCED = "weftnn-reduced"
ENGINES: dict[str, Callable[[Path, int, Tensors], Runner]] = {
    "weftnn": load_weftnn,
    REDUCED: partial(load_weftnn, precision="reduced"),
    "onnxruntime": load_onnxruntime,
    "openvino": load_openvino,
}
PEERS = ("onnxruntime", "openvino")
