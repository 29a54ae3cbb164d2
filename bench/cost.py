"""Counts the work that a model asks for, from its file and the shapes that its inputs give it."""

import math
from dataclasses import dataclass
from pathlib import Path

import onnx
import onnxruntime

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


def _trace_shapes(model: onnx.ModelProto, inputs: Tensors) -> dict[str, tuple[int, ...]]:
    """Runs the model with the counted operands as outputs. ONNX's own inference gives up on shape arithmetic."""
    nodes = [node for node in model.graph.node if node.op_type in (*_PRODUCTS, "Gather")]
    shapes = {weight.name: tuple(weight.dims) for weight in model.graph.initializer}
    names = sorted({name for node in nodes for name in (*node.input[:2], node.output[0])} - shapes.keys())
    if not names:
        return shapes
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = onnxruntime.InferenceSession(model.SerializeToString()).run(names, inputs)
    return shapes | {name: value.shape for name, value in zip(names, values, strict=True)}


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
    return min(read, size) * int(onnx.helper.tensor_dtype_to_np_dtype(weight.data_type).itemsize)
