"""Counts the work and the memory that a model asks for, from its file and the shapes that its inputs give it."""

import math
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from numpy.typing import NDArray

from bench.inputs import Tensors

_PRODUCTS = ("Conv", "ConvTranspose", "Gemm", "GRU", "MatMul")


@dataclass(frozen=True)
class Cost:
    flops: int  # Of the convolutions and matrix products, as direct sums.
    bytes: int  # Of the weights and inputs that one run has to read.


def count_cost(path: Path, inputs: Tensors) -> Cost:
    model = onnx.load(path)
    shapes = _trace_shapes(model, inputs)
    multiply_adds = sum(_multiply_adds(node, shapes) for node in model.graph.node if node.op_type in _PRODUCTS)
    weight_bytes = sum(_bytes_read(weight, model.graph, shapes) for weight in model.graph.initializer)
    return Cost(2 * multiply_adds, weight_bytes + sum(value.nbytes for value in inputs.values()))


def count_memory(path: Path, inputs: Tensors) -> int:
    """The bytes of the weights, plus the most that are alive at once when the nodes run in order, none in place."""
    model = onnx.load(path)
    graph = model.graph
    last_use = {name: index for index, node in enumerate(graph.node) for name in (*node.input, *node.output)}
    last_use |= {output.name: len(graph.node) for output in graph.output}
    values = _trace(model, inputs, {name for node in graph.node for name in node.output if name})
    alive = {name: value.nbytes for name, value in inputs.items()}
    peak = 0
    for index, node in enumerate(graph.node):
        alive |= {name: values[name].nbytes for name in node.output if name}
        peak = max(peak, sum(alive.values()))
        alive = {name: size for name, size in alive.items() if last_use.get(name, 0) > index}
    return peak + sum(math.prod(weight.dims) * _item_size(weight) for weight in graph.initializer)


def _trace(model: onnx.ModelProto, inputs: Tensors, names: Set[str]) -> dict[str, NDArray[Any]]:
    """Runs the model with these values as its outputs. ONNX's own inference gives up on shape arithmetic."""
    if not names:
        return {}
    ordered = sorted(names)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in ordered)
    return dict(zip(ordered, onnxruntime.InferenceSession(model.SerializeToString()).run(ordered, inputs), strict=True))


def _trace_shapes(model: onnx.ModelProto, inputs: Tensors) -> dict[str, tuple[int, ...]]:
    nodes = [node for node in model.graph.node if node.op_type in (*_PRODUCTS, "Gather")]
    shapes = {weight.name: tuple(weight.dims) for weight in model.graph.initializer}
    names = {name for node in nodes for name in (*node.input[:2], node.output[0])} - shapes.keys()
    return shapes | {name: value.shape for name, value in _trace(model, inputs, names).items()}


def _multiply_adds(node: onnx.NodeProto, shapes: dict[str, tuple[int, ...]]) -> int:
    left, right, result = (shapes[name] for name in (*node.input[:2], node.output[0]))
    match node.op_type:
        case "Conv":
            return math.prod(result) * math.prod(right[1:])
        case "ConvTranspose":
            return math.prod(left) * math.prod(right[1:])
        case "GRU":
            return math.prod(result) * 3 * (left[-1] + result[-1])
        case "Gemm":
            return math.prod(left) * result[-1]  # True whichever operands are transposed.
        case _:
            return math.prod(result) * left[-1]


def _bytes_read(weight: onnx.TensorProto, graph: onnx.GraphProto, shapes: dict[str, tuple[int, ...]]) -> int:
    """Counts all of a weight, but only the gathered rows of an embedding table."""
    size = math.prod(weight.dims)
    read = sum(
        math.prod(shapes[node.output[0]]) if node.op_type == "Gather" and node.input[0] == weight.name else size
        for node in graph.node
        if weight.name in node.input
    )
    return min(read, size) * _item_size(weight)


def _item_size(weight: onnx.TensorProto) -> int:
    return int(onnx.helper.tensor_dtype_to_np_dtype(weight.data_type).itemsize)
