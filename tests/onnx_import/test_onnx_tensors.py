"""Every way in which a model can store a tensor."""

import struct

import numpy as np
import pytest
import weftnn
from onnx import TensorProto, helper, numpy_helper
from onnx_models import assert_same, declare, load, make_model, node, random

DTYPES = ["float32", "float16", "int8", "uint8", "int32", "uint32", "int64", "uint64", "bool"]
WEIGHTS = random(2, 3)


def holding(tensor):
    return make_model([node("Identity", tensor.name)], [], {tensor.name: tensor})


def extremes(dtype):
    if dtype == "bool":
        return np.array([True, False, True])
    limits = np.finfo(dtype) if "float" in dtype else np.iinfo(dtype)
    return np.array([limits.min, 1, limits.max], dtype)


def external(location, **entries):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=WEIGHTS.shape, data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return holding(tensor)


@pytest.mark.parametrize("dtype", DTYPES)
def test_raw_data_at_any_alignment(dtype, tmp_path):
    values = extremes(dtype)
    for shift in range(1, 9):
        model = holding(numpy_helper.from_array(values, "w"))
        model.producer_name = "p" * shift
        assert_same(load(model, tmp_path).run({})["y"], values, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_typed_fields(dtype, tmp_path):
    values = extremes(dtype)
    tensor = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(values.dtype), values.shape, values)
    assert not tensor.HasField("raw_data")
    assert_same(load(holding(tensor), tmp_path).run({})["y"], values, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        (np.float32([1.5, -2]), struct.pack("<BfBf", 4 << 3 | 5, 1.5, 4 << 3 | 5, -2)),
        (np.int64([3, 4]), bytes([7 << 3, 3, 7 << 3, 4])),
    ],
    ids=["float_data", "int64_data"],
)
def test_fields_that_are_not_packed(values, fields, tmp_path):
    # Protobuf's own writer always packs these, so they take the place of raw_data of the same encoded length.
    tensor = numpy_helper.from_array(values, "w")
    tensor.raw_data = b"#" * (len(fields) - 2)
    placeholder = TensorProto(raw_data=tensor.raw_data).SerializeToString()
    path = tmp_path / "model.onnx"
    path.write_bytes(holding(tensor).SerializeToString().replace(placeholder, fields))
    assert_same(weftnn.load(path, backend="reference").run({})["y"], values)


def test_an_initializer_listed_as_an_input_is_a_constant(tmp_path):
    model = make_model([node("Add", "x w")], [declare("x", [2, 3]), declare("w", [2, 3])], {"w": WEIGHTS})
    graph = load(model, tmp_path)
    assert [port.name for port in graph.inputs] == ["x"]
    assert_same(graph.run({"x": WEIGHTS})["y"], 2 * WEIGHTS)


def test_the_graph_outlives_the_file(tmp_path):
    weights = random(1100, 1000)
    graph = load(holding(numpy_helper.from_array(weights, "w")), tmp_path)
    (tmp_path / "model.onnx").write_bytes(b"")
    assert_same(graph.run({})["y"], weights, rtol=0, atol=0)


@pytest.mark.parametrize("entries", [{"offset": 3}, {"offset": 3, "length": WEIGHTS.nbytes}])
def test_external_data(entries, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w.bin").write_bytes(b"abc" + WEIGHTS.tobytes() + b"more")
    assert_same(load(external("data/w.bin", **entries), tmp_path).run({})["y"], WEIGHTS)
    monkeypatch.chdir(tmp_path)
    assert_same(weftnn.load("model.onnx", backend="reference").run({})["y"], WEIGHTS)


def test_external_data_in_a_cache_of_links(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots/main"
    blobs.mkdir()
    snapshot.mkdir(parents=True)
    (blobs / "1").write_bytes(external("model.onnx_data").SerializeToString())
    (blobs / "2").write_bytes(WEIGHTS.tobytes())
    (snapshot / "model.onnx").symlink_to("../../blobs/1")
    (snapshot / "model.onnx_data").symlink_to("../../blobs/2")
    assert_same(weftnn.load(snapshot / "model.onnx", backend="reference").run({})["y"], WEIGHTS)


def test_external_data_stays_in_the_folder(tmp_path):
    folder, outside = tmp_path / "model", tmp_path / "model-other.bin"
    folder.mkdir()
    outside.write_bytes(WEIGHTS.tobytes())
    (folder / "link.bin").symlink_to(outside)
    for location in ["../model-other.bin", "a/../../model-other.bin", outside, "link.bin", ""]:
        with pytest.raises(weftnn.Error, match="must be inside the model's folder"):
            load(external(location), folder)


@pytest.mark.parametrize(
    ("location", "entries", "message"),
    [
        ("absent.bin", {}, "No such file"),
        ("w.bin", {"offset": 4}, "looks truncated"),
        ("w.bin", {"offset": 2**64 - 1}, "looks truncated"),
        ("w.bin", {"offset": -1}, "must be a number of bytes"),
        ("w.bin", {"length": 8}, "has 8 bytes of data.* takes 24"),
    ],
)
def test_bad_external_data(location, entries, message, tmp_path):
    (tmp_path / "w.bin").write_bytes(WEIGHTS.tobytes())
    with pytest.raises(weftnn.Error, match=f'initializer "w": external data "{location}": .*{message}'):
        load(external(location, **entries), tmp_path)
