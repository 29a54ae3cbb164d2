"""Exported graphs pass ONNX's checker and keep their meaning. tests/models runs them in ONNX Runtime too."""

import re

import numpy as np
import onnx
import pytest
import weftnn

from tests.onnx_export import cases

# ONNX's evaluator widens a sum of squares, pads integers with NaN, and ignores a recurrent layer's activations.
BEYOND_THE_EVALUATOR = re.compile("sums-int32|pooling-wide padding-.*-int8|general_recurrence-.*")


def load_again(path):
    graph = weftnn.load(path, backend="reference")
    return lambda feeds: list(graph.run(feeds).values())


@pytest.mark.parametrize("draw", [case for case in cases.CASES if not BEYOND_THE_EVALUATOR.fullmatch(case.id)])
def test_evaluator_agrees(draw, tmp_path):
    cases.check(draw, tmp_path, cases.load_evaluator)


@pytest.mark.parametrize("draw", cases.CASES)
def test_round_trip(draw, tmp_path):
    cases.check(draw, tmp_path, load_again)


@pytest.fixture
def b():
    return cases.Sketch()


@pytest.fixture
def export(b, tmp_path):
    def save(outputs):
        cases.save_checked(b, outputs, tmp_path / "model.ONNX")
        return onnx.load(tmp_path / "model.ONNX", format="protobuf")

    return save


def operators(model):
    return [node.op_type for node in model.graph.node]


def test_names_are_kept(b, export):
    x = b.input('入力 "0"\n', "float32", ["batch size", 2])
    taken = b.input("Relu_output", "float32", [1])
    model = export({"constant": b.relu(x) + taken + 1, "a/b:0": b.concat([x, x], 0)})

    def described(ports):
        return {port.name: [d.dim_param or d.dim_value for d in port.type.tensor_type.shape.dim] for port in ports}

    assert described(model.graph.input) == {'入力 "0"\n': ["batch size", 2], "Relu_output": [1]}
    assert described(model.graph.output) == {"constant": ["batch size", 2], "a/b:0": ['2 * "batch size"', 2]}


def test_an_output_with_an_inputs_name_is_renamed(b, tmp_path):
    x = b.input("x", "float32", [1])
    assert b.save({"x": -x, "x_1": x + x}, tmp_path / "model.onnx") == [("output", "x", "x_2")]
    assert weftnn.load(tmp_path / "model.onnx").run({"x": np.float32([3])}) == {"x_2": -3, "x_1": 6}


def test_a_label_names_the_node_that_does_the_work(b, export):
    y = b.conv2d(b.feed([1, 4, 4, 2]), b.fixed([3, 2, 1, 1]), input_layout="nhwc", label="stem")
    model = export({"y": b.relu(y, label="stem")})
    assert [node.name for node in model.graph.node] == ["stem/Transpose", "stem", "stem/Transpose_1", "stem_1"]


def test_a_common_network_needs_only_the_plain_operators(b, export):
    x = b.conv2d(b.feed(["n", 2, "h", "w"]), b.fixed([4, 2, 3, 3]), padding=[1, 1, 1, 1])
    x = b.max_pool2d(b.relu(x), window_dimensions=[3, 3], strides=[2, 2], output_shape_rounding="ceil")
    x = b.average_pool2d(b.resample2d(x, scales=[2, 2]))
    x = b.gather(b.reshape(x, [x.shape[0], 4]), np.int64([0, -4]), axis=1)
    model = export({"y": b.where(b.logical_not(x < 0), x, 0)})
    expected = "Conv Relu MaxPool Resize GlobalAveragePool Reshape Gather Less Not Where"
    assert operators(model) == expected.split()


@pytest.mark.parametrize(
    ("dtype", "blocks", "opset"),
    [("int8", "tensor", 20), ("uint8", "axis", 20), ("int8", "blocks", 21), ("int4", "axis", 21)],
)
def test_quantized_weights_stay_quantized(b, export, dtype, blocks, opset):
    shape = cases.SCALES[blocks]
    model = export({"y": b.dequantize_linear(b.fixed([4, 6], dtype), b.fixed(shape), b.fixed(shape, dtype))})
    assert (operators(model), model.opset_import[0].version) == (["DequantizeLinear"], opset)


def test_a_refusal_names_the_operator_and_loses_nothing(b, tmp_path):
    y = b.conv_transpose2d(b.feed([1, 3, 2, 2]), b.fixed([3, 1, 1, 1]), groups=2, label="up")
    path = tmp_path / "model.onnx"
    path.write_text("older")
    with pytest.raises(weftnn.Error, match='convTranspose2d "up": groups is 2, but must divide the 3 input channels'):
        b.save({"y": y}, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "older")
