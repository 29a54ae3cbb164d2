"""A file that can't be loaded gives one clear message, which starts with its path."""

import re

import numpy as np
import pytest
import weftnn
from onnx import TensorProto
from onnx_models import declare, make_model, node, random

X = declare("x", [1, 2, 4, 4])
GOOD = make_model(
    [
        node("Conv", "x w", "features", pads=[1, 1, 1, 1], strides=[2, 2]),
        node("Shape", "features", "shape"),
        node("Slice", "shape start end", "batch"),
        node("Concat", "batch rest", "flat", axis=0),
        node("Reshape", "features flat", "rows"),
        node("Softmax", "rows", axis=1),
    ],
    [declare("x", ["n", 2, 4, 4])],
    {"w": random(1, 2, 2, 2), "start": [0], "end": [1], "rest": [-1]},
).SerializeToString()


def refusal(path, contents=None):
    if contents is not None:
        path.write_bytes(contents)
    with pytest.raises(weftnn.Error) as caught:
        weftnn.load(path, backend="reference")
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value)


def adding(**tensor):
    return make_model([node("Add", "x w")], [X], {"w": TensorProto(name="w", **tensor)})


def test_missing_file(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.onnx")


def test_folder(tmp_path):
    assert "directory" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html><html>Not found</html>", "not an ONNX model"),
        (b"PK\x03\x04" + bytes(100), "not an ONNX model"),
        (b"\x08\x08\x38\x01", "not an ONNX model, or it is damaged"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer.*git lfs pull"),
    ],
)
def test_other_files(contents, message, tmp_path):
    assert re.search(message, refusal(tmp_path / "model.onnx", contents))


def test_truncated_anywhere(tmp_path):
    for length in range(1, len(GOOD)):
        assert "looks truncated" in refusal(tmp_path / "model.onnx", GOOD[:length])


def test_a_damaged_file_loads_or_is_refused(tmp_path):
    path = tmp_path / "model.onnx"
    generator = np.random.default_rng(0)
    refusals = []
    for position in range(len(GOOD)):
        for byte in generator.integers(0, 256, 4):
            path.write_bytes(GOOD[:position] + bytes([byte]) + GOOD[position + 1 :])
            try:
                weftnn.load(path, backend="reference")
            except weftnn.Error as error:
                refusals.append(str(error))
    assert len(refusals) > len(GOOD)
    assert all(message.startswith(f"{path}: ") for message in refusals)


def test_unsupported_operators_are_listed_together(tmp_path):
    nodes = [node("Frobnicate", "x", "a"), node("Relu", "a", "b", domain="com.example"), node("Frobnicate", "b")]
    message = refusal(tmp_path / "model.onnx", make_model(nodes, [X]).SerializeToString())
    assert '"Frobnicate" (domain "ai.onnx", 2 nodes), "Relu" (domain "com.example", 1 node)' in message


BAD_MODELS = {
    "opset 6 is not supported": make_model([node("Relu", "x")], [X], opset=6),
    "opset 999 is not supported": make_model([node("Relu", "x")], [X], opset=999),
    'input "x": the data type double is not supported': make_model([node("Relu", "x")], [declare("x", [1], "float64")]),
    'input "x": an input whose rank is not declared': make_model([node("Relu", "x")], [declare("x", None)]),
    'node "Cast y": the data type string': make_model([node("Cast", "x", to=TensorProto.STRING)], [X]),
    'node "Add sum": the value "z" is not defined': make_model([node("Add", "x z", name="sum")], [X]),
    'outputs: the value "z" is not defined': make_model([node("Relu", "x")], [X], outputs=["z"]),
    'the value "x" is defined twice': make_model([node("Relu", "x", "x")], [X]),
    'node "Add y": input 1 is missing': make_model([node("Add", "x")], [X]),
    'initializer "w": it has 7 bytes of data': adding(data_type=1, dims=[2], raw_data=bytes(7)),
    'initializer "w": it has 1 values': adding(data_type=1, dims=[2], float_data=[1]),
    'initializer "w": the shape [-2] has a negative size': adding(data_type=1, dims=[-2]),
    "larger than the limit": adding(data_type=1, dims=[2**40, 2**40]),
    'add "Add y": ': adding(data_type=1, dims=[3], float_data=[1, 2, 3]),
    'the attribute "slope" is not supported': make_model([node("Relu", "x", slope=1.0)], [X]),
    'the attribute "axis" has the wrong type': make_model([node("Softmax", "x", axis=1.0)], [X]),
    "the axis 4 is out of range": make_model([node("Softmax", "x", axis=4)], [X]),
    'mode "spiral" is not supported': make_model([node("Pad", "x p", mode="spiral")], [X], {"p": [1] * 8}),
    '"i" is output 1 of node "Relu y"': make_model([node("Relu", "x", "y i")], [X]),
    "their number must be fixed": make_model([node("Reshape", "x s")], [X, declare("s", ["n"], np.int64)]),
}


@pytest.mark.parametrize("message", BAD_MODELS)
def test_bad_model(message, tmp_path):
    assert message in refusal(tmp_path / "model.onnx", BAD_MODELS[message].SerializeToString())
