"""Old opsets and combinations of attributes that ONNX's own node tests leave out."""

import itertools

import numpy as np
import pytest
from onnx import TensorProto
from onnx_models import assert_matches_onnxruntime, both_backends, declare, make_model, node, random


def case(op, opset, *inputs, outputs="y", **attributes):
    """The first input is given at run time. The others are constants, or None if they are left out."""
    return pytest.param(op, opset, inputs, outputs, attributes, id=f"{op}-{opset}")


X = random(2, 4, 5, 6)
LINE = random(2, 4, 9)
INTEGERS = np.arange(-12, 12).reshape(2, 3, 4)
CASES = [
    case("Softmax", 11, X),
    case("Softmax", 11, X, axis=-2),
    case("LogSoftmax", 11, X * 100, axis=2),
    case("Clip", 7, X, min=-0.5, max=0.25),
    case("Clip", 11, X, None, np.float32(0.25)),
    case("Clip", 13, X, np.float32(1), np.float32(-1)),
    case("Slice", 9, X, starts=[1, -4], ends=[1000, -1], axes=[1, 3]),
    case("Pad", 7, X, pads=[0, 0, 1, 2, 0, 0, 3, 0], value=1.5),
    case("Pad", 13, X, [0, -1, 2, -2, 0, 1, -1, 0]),
    case("Pad", 18, X, [2, 1], None, [-1], mode="reflect"),
    case("Squeeze", 11, random(1, 3, 1), axes=[-1]),
    case("Squeeze", 13, random(1, 3, 1)),
    case("Unsqueeze", 11, LINE, axes=[-1, 0]),
    case("Split", 11, X, outputs="a b", axis=-1, split=[2, 4]),
    case("Split", 11, X, outputs="a b c", axis=3),
    case("Split", 18, X, outputs="a b c", axis=2, num_outputs=3),
    case("ReduceSum", 11, X, axes=[-1, 1], keepdims=0),
    case("ReduceMean", 13, X),
    case("ReduceSum", 13, X, np.zeros(0, np.int64), noop_with_empty_axes=1),
    case("ArgMin", 13, INTEGERS // 3, axis=-1, select_last_index=1),
    case("Dropout", 7, X, ratio=0.3),
    case("Cast", 13, np.float32([-0.2, 0, 0.1, np.nan]), to=TensorProto.BOOL),
    case("Cast", 13, np.int64([256, 0, -1]), to=TensorProto.BOOL),
    case("CastLike", 15, np.float32([2, 0, -0.5]), np.array([True])),
    case("Pow", 15, X, np.int64(3)),
    case("Mod", 13, INTEGERS, [5, -5, 3, -1]),
    case("Mod", 13, INTEGERS, [5, -5, 3, -1], fmod=1),
    case("Gelu", 20, X * 4, approximate="tanh"),
    case("MatMul", 13, random(5), X),
    case("MatMul", 13, X, random(6)),
    case("Gemm", 7, random(3, 2), random(4, 3), random(4), transA=1, transB=1, alpha=0.5, beta=2.0),
    case("Conv", 11, LINE, random(6, 2, 3), random(6), group=2, pads=[2, 1], strides=[2], dilations=[2]),
    case("Conv", 11, X, random(3, 4, 2, 3), pads=[0, 1, 2, 0], strides=[2, 1]),
    case("BatchNormalization", 9, random(3, 4), random(4), random(4) + 1, random(4) - 1, np.abs(random(4))),
    case("InstanceNormalization", 7, LINE, random(4), random(4) + 1),
    case("LayerNormalization", 17, X, random(5, 6), axis=2),
    case("GroupNormalization", 21, X, random(4), random(4) + 1, num_groups=2),
    case("LRN", 13, X, size=3, alpha=0.5),
    case("LpNormalization", 7, np.float32([[0, 0], [3, -4]]), p=1),
    case("GlobalMaxPool", 7, LINE),
    case("Expand", 13, random(3, 1), [2, 1, 4]),
    case("Tile", 13, LINE, [2, 1, 3]),
    case("Flatten", 13, X, axis=4),
]


@both_backends
@pytest.mark.parametrize(("op", "opset", "inputs", "outputs", "attributes"), CASES)
def test_operator(op, opset, inputs, outputs, attributes, backend, tmp_path):
    x, *rest = inputs
    names = ["_" if value is None else f"constant{i}" for i, value in enumerate(rest)]
    constants = {name: value for name, value in zip(names, rest, strict=True) if value is not None}
    nodes = [node(op, " ".join(["x", *names]), outputs, **attributes)]
    model = make_model(nodes, [declare("x", x.shape, x.dtype)], constants, opset=opset)
    assert_matches_onnxruntime(model, tmp_path, backend, {"x": x})


def assert_matches_at_every_size(operator, constants, folder, backend):
    model = make_model([operator], [declare("x", [1, 2, "height", "width"])], constants)
    assert_matches_onnxruntime(model, folder, backend, *({"x": random(1, 2, n, 15 - n)} for n in range(5, 9)))


@both_backends
@pytest.mark.parametrize(
    ("op", "attributes"), [("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1})]
)
@pytest.mark.parametrize("ceil_mode", [0, 1])
def test_pool_windows(op, attributes, ceil_mode, backend, tmp_path):
    paddings = [{"pads": [0] * 4}, {"pads": [1] * 4}, {"pads": [0, 1, 1, 0]}, {"auto_pad": "VALID"}]
    for size, stride, padding in itertools.product([2, 3], [1, 2, 3], paddings):
        window = {"kernel_shape": [size, 3], "strides": [stride, 2], "ceil_mode": ceil_mode}
        assert_matches_at_every_size(node(op, "x", **window, **padding, **attributes), {}, tmp_path, backend)


@both_backends
@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER"])
def test_same_padding_follows_the_input(auto_pad, backend, tmp_path):
    window = {"kernel_shape": [3, 4], "strides": [2, 3], "auto_pad": auto_pad}
    for operator in [
        node("Conv", "x w", **window),
        node("MaxPool", "x", **window),
        node("AveragePool", "x", count_include_pad=1, **window),
    ]:
        assert_matches_at_every_size(operator, {"w": random(3, 2, 3, 4)}, tmp_path, backend)


@both_backends
def test_bool_stays_bool_through_data_movement(backend, tmp_path):
    nodes = [node("Less", "x zero", "less"), node("Transpose", "less", "moved"), node("CastLike", "x moved")]
    model = make_model(nodes, [declare("x", [3, 4])], {"zero": np.float32(0)})
    assert_matches_onnxruntime(model, tmp_path, backend, {"x": random(3, 4)})
