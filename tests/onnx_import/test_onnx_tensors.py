"""Every way in which a model can store a tensor."""

import struct

import ml_dtypes
import numpy as np
import pytest
import weftnn
from onnx import TensorProto, helper, numpy_helper
from onnx_models import assert_same, both_backends, declare, load, make_model, node, random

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


@pytest.mark.parametrize("raw", [True, False], ids=["raw_data", "typed field"])
@pytest.mark.parametrize("repeats", [1, 10001], ids=["small", "large"])
@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        (ml_dtypes.bfloat16, [-3e38, 1.5, 1e-40]),
        (np.float64, [-1e30, 0.1, 1e-40]),
        (np.int16, [-32768, 1, 32767]),
        (np.uint16, [0, 1, 65535]),
        (ml_dtypes.int4, [-8, 1, 7]),
        (ml_dtypes.uint4, [0, 1, 15]),
    ],
)
def test_weights_of_types_that_webnn_lacks(dtype, values, repeats, raw, tmp_path):
    values = np.tile(np.array(values).astype(dtype), repeats)
    tensor = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(values.dtype), values.shape, values, raw=raw)
    assert tensor.HasField("raw_data") == raw
    model = make_model([node("Cast", "w", to=TensorProto.FLOAT)], [], {"w": tensor})
    assert_same(load(model, tmp_path, "cpu").run({})["y"], values.astype(np.float32), rtol=0, atol=0)


def casting_through(code, dtype):
    back = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return make_model([node("Cast", "x", "t", to=code), node("Cast", "t", to=back)], [declare("x", ["n"], dtype)])


@both_backends
def test_a_cast_to_bfloat16_rounds(backend, tmp_path):
    # Every bfloat16, the tie above it, and the tie's neighbours.
    bits = (np.arange(1 << 16, dtype=np.uint32) << 16)[:, None] + np.uint32([0, 0x7FFF, 0x8000, 0x8001])
    x = bits.ravel().view(np.float32)
    with np.errstate(invalid="ignore"):
        expected = x.astype(ml_dtypes.bfloat16).astype(np.float32)
    y = load(casting_through(TensorProto.BFLOAT16, np.float32), tmp_path, backend).run({"x": x})["y"]
    np.testing.assert_array_equal(y, expected)
    np.testing.assert_array_equal(np.signbit(y[y == 0]), np.signbit(expected[y == 0]))


@both_backends
@pytest.mark.parametrize("dtype", [np.int16, np.uint16, ml_dtypes.int4, ml_dtypes.uint4])
def test_a_cast_to_a_short_integer_wraps(dtype, backend, tmp_path):
    x = np.int64([-(2**40) - 5, -32769, -1, 0, 9, 32767, 32768, 65535, 65536, 2**31 + 7])
    graph = load(casting_through(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), np.int64), tmp_path, backend)
    assert_same(graph.run({"x": x})["y"], x.astype(dtype).astype(np.int64))


@both_backends
def test_a_cast_to_double_never_rounds_an_integer(backend, tmp_path):
    graph = load(casting_through(TensorProto.DOUBLE, np.int64), tmp_path, backend)
    x = np.int64([-5, 2**24, 2**40])
    assert_same(graph.run({"x": x})["y"], x)
    with pytest.raises(weftnn.Error, match=r"Cast t.*double is computed as float32"):
        graph.run({"x": x + 1})


def test_cast_like_knows_a_computed_bfloat16(tmp_path):
    nodes = [node("Neg", "w", "like"), node("CastLike", "x like", "t"), node("Cast", "t", to=TensorProto.FLOAT)]
    graph = load(make_model(nodes, [declare("x", [2, 3])], {"w": np.ones(1, ml_dtypes.bfloat16)}), tmp_path)
    assert_same(graph.run({"x": WEIGHTS})["y"], WEIGHTS.astype(ml_dtypes.bfloat16).astype(np.float32), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("op", "dtype", "message"),
    [
        ("Neg", np.float64, 'output "y": the data type double is not supported'),
        ("Neg", ml_dtypes.bfloat16, 'output "y": the data type bfloat16 is not supported'),
        ("Neg", np.int16, "arithmetic on int16 is not supported"),
    ],
)
def test_what_an_emulated_type_cannot_do_is_refused(op, dtype, message, tmp_path):
    with pytest.raises(weftnn.Error, match=message):
        load(make_model([node(op, "w")], [], {"w": np.ones(2, dtype)}), tmp_path)


def sparse(indices):
    values = numpy_helper.from_array(np.float32([5, 7]), "y")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]], ids=["positions", "coordinates"])
def test_sparse_tensors(indices, tmp_path):
    initializer = make_model([], [], outputs=["y"])
    initializer.graph.sparse_initializer.append(sparse(indices))
    for model in (initializer, make_model([node("Constant", "", sparse_value=sparse(indices))], [])):
        assert_same(load(model, tmp_path).run({})["y"], np.float32([[0, 5, 0], [0, 0, 7]]))


@pytest.mark.parametrize("indices", [[1, 6], [-1, 0], [[0, 3], [1, 0]], [1], [[0], [1]]])
def test_bad_sparse_indices(indices, tmp_path):
    with pytest.raises(weftnn.Error, match="its sparse ind"):
        load(make_model([node("Constant", "", sparse_value=sparse(indices))], []), tmp_path)


def test_external_data_past_4_gib(tmp_path):
    offset = 2**32 + 5
    with (tmp_path / "w.bin").open("wb") as file:  # a hole, which takes no room
        file.seek(offset)
        file.write(WEIGHTS.tobytes())
    assert_same(load(external("w.bin", offset=offset), tmp_path).run({})["y"], WEIGHTS)


def test_a_model_in_memory():
    weights = random(100, 100)
    contents = bytearray(holding(numpy_helper.from_array(weights, "w")).SerializeToString())
    graph = weftnn.load(contents)
    contents[:] = bytes(len(contents))
    assert_same(graph.run({})["y"], weights, rtol=0, atol=0)
    with pytest.raises(weftnn.Error, match=r'external data "w\.bin": a model in memory has no folder'):
        weftnn.load(external("w.bin").SerializeToString())


def test_bool_ports(tmp_path):
    graph = load(make_model([node("Not", "x")], [declare("x", [2], bool)]), tmp_path)
    assert [port.dtype for port in graph.inputs + graph.outputs] == [bool, bool]
    for dtype in (bool, np.uint8):
        assert_same(graph.run({"x": np.array([1, 0], dtype)})["y"], [False, True])
    with pytest.raises(weftnn.Error, match=r"expects bool\[2\]"):
        graph.run({"x": np.float32([1, 0])})
