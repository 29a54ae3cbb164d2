"""What the Python package takes, gives and refuses."""

import gc
import os
import pickle
import re
import tracemalloc
from types import MappingProxyType

import numpy as np
import pytest
import weftnn
from numpy.testing import assert_array_equal
from onnx.helper import make_node

TYPES = ["float32", "float16", "int32", "uint32", "int64", "uint64", "int8", "uint8"]
MATRIX = np.arange(24, dtype=np.float32).reshape(4, 6)


def raises(message):
    return pytest.raises(weftnn.Error, match=re.escape(message))


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_the_example_recognises_its_digit(digits, backend):
    graph = weftnn.load(digits / "digits.onnx", backend=backend)
    scores = graph.run({"image": np.load(digits / "seven.npy")})["probabilities"]
    assert scores.shape == (1, 10)
    assert scores[0, 7] > 0.9
    assert scores.sum() == pytest.approx(1, abs=1e-5)


def test_a_graph_describes_itself(dense):
    graph = weftnn.load(str(dense), threads=1)
    assert graph.inputs == (weftnn.Port("x", np.dtype("float32"), ("batch", 256)),)
    assert graph.outputs == (weftnn.Port("y", np.dtype("float32"), ("batch", 256)),)
    assert repr(graph).startswith('<weftnn.Graph "x" float32[batch, 256] -> "y" float32[batch, 256] on cpu')


def test_outputs_come_in_the_order_of_the_model(save_model):
    nodes = [make_node("Neg", ["x"], ["a"]), make_node("Abs", ["x"], ["z"]), make_node("Relu", ["x"], ["m"])]
    graph = weftnn.load(save_model(nodes, {"x": ("float32", [2])}, dict.fromkeys("zam", "float32")))
    outputs = graph.run({"x": np.array([-1, 2], np.float32)})
    assert [(name, array.tolist()) for name, array in outputs.items()] == [("z", [1, 2]), ("a", [1, -2]), ("m", [0, 2])]


def test_outputs_outlive_the_graph_the_input_and_later_runs(identity):
    graph = weftnn.load(identity("float32", [4, 6]))
    x = MATRIX.copy()
    y = graph.run({"x": x})["y"]
    x[:] = -1
    graph.run({"x": x})
    del graph
    gc.collect()
    assert_array_equal(y, MATRIX)
    assert y.flags.writeable
    assert y.flags.c_contiguous


@pytest.mark.parametrize("dtype", [*TYPES, "longlong"])
def test_every_type_passes_through(identity, dtype):
    x = MATRIX.astype(dtype)
    assert_array_equal(weftnn.load(identity(np.dtype(dtype).name, [4, 6])).run({"x": x})["y"], x, strict=True)


def test_bool_serves_as_uint8(identity):
    y = weftnn.load(identity("uint8", [3])).run({"x": np.array([True, False, True])})["y"]
    assert_array_equal(y, np.array([1, 0, 1], np.uint8), strict=True)


@pytest.mark.parametrize("x", [np.float32(3), np.array(3, np.float32)], ids=["scalar", "array of rank 0"])
def test_a_single_number(identity, x):
    assert_array_equal(weftnn.load(identity("float32", [])).run({"x": x})["y"], np.float32(3), strict=True)


def test_any_mapping_holds_the_inputs(identity):
    assert_array_equal(weftnn.load(identity("float32", [4, 6])).run(MappingProxyType({"x": MATRIX}))["y"], MATRIX)


LAYOUTS = {
    "transposed": MATRIX.T,
    "strided": MATRIX[::2, 1::3],
    "reversed": MATRIX[::-1, ::-1],
    "broadcast": np.broadcast_to(MATRIX[1], (3, 6)),
    "big-endian": MATRIX.astype(">f4"),
    "misaligned": np.frombuffer(b"\0" + MATRIX.tobytes(), np.float32, offset=1).reshape(4, 6),
    "empty": MATRIX[:0],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_correctly(identity, layout):
    x = LAYOUTS[layout]
    y = weftnn.load(identity("float32", ["rows", "columns"])).run({"x": x})["y"]
    assert_array_equal(y, x.astype(np.float32), strict=True)


def test_only_inputs_that_are_not_dense_are_copied(identity):
    graph = weftnn.load(identity("float32", ["size"]))
    x = np.ones(1 << 20, np.float32)
    x.flags.writeable = False

    def allocated_by_numpy(array):
        tracemalloc.start()
        graph.run({"x": array})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert allocated_by_numpy(x) < x.nbytes // 100
    assert allocated_by_numpy(x[::-1]) >= x.nbytes


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": np.zeros((1, 256))}, 'input "x" is float64[1, 256], but the model expects float32[batch, 256]'),
        ({"x": np.zeros((1, 256), np.int32)}, 'input "x" is int32[1, 256], but the model expects float32[batch, 256]'),
        ({"x": np.zeros((1, 256), bool)}, 'input "x" is bool[1, 256], but the model expects float32'),
        ({"x": np.array([None])}, 'input "x" is object[1], but the model expects float32'),
        ({"x": [[0.0] * 256]}, 'input "x" is a Python list, not a NumPy array, but the model expects float32'),
        ({"x": MATRIX}, 'input "x" has the shape [4, 6], but the model expects [batch, 256]'),
        ({"x": MATRIX.ravel()}, 'input "x" has the shape [24], but the model expects [batch, 256]'),
        ({"z": MATRIX}, 'the model has no input "z"; it takes "x" float32[batch, 256]'),
        ({}, 'input "x" is missing; the model takes "x" float32[batch, 256]'),
        ({0: MATRIX}, "an input's name must be a str, not int"),
        (MATRIX, "inputs must be a dict from names to arrays, not ndarray"),
        (None, "inputs must be a dict from names to arrays, not NoneType"),
    ],
)
def test_bad_inputs(dense, inputs, message):
    with raises(message):
        weftnn.load(dense).run(inputs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "absent.onnx"}, "absent.onnx: cannot read the file: No such file"),
        ({"model": os.fsdecode(b"\xff.onnx")}, r"\xff.onnx: cannot read the file"),
        ({"model": "a\0b"}, "null byte"),
        ({"model": None}, "os.PathLike"),
        ({"threads": 0}, "threads is 0, but must be from 1 to"),
        ({"threads": 1.5}, "threads is 1.5"),
        ({"threads": 2**70}, f"threads is {2**70}"),
        ({"backend": "gpu"}, 'there is no back end "gpu"; choose "cpu" or "reference"'),
        ({"backend": 1}, "backend must be a str, not int"),
    ],
)
def test_bad_arguments_to_load(dense, arguments, message):
    with raises(message):
        weftnn.load(**{"model": dense, **arguments})


def test_an_error_can_cross_to_another_process():
    error = pickle.loads(pickle.dumps(weftnn.Error("why")))
    assert (type(error), str(error)) == (weftnn.Error, "why")


def test_names_need_not_be_utf8(save_model):
    path = save_model([make_node("Neg", ["in@"], ["out@"])], {"in@": ("float32", [4, 6])}, {"out@": "float32"})
    path.write_bytes(path.read_bytes().replace(b"in@", b"in\xff").replace(b"out@", b"out\xff"))
    graph = weftnn.load(path)
    assert_array_equal(graph.run({graph.inputs[0].name: MATRIX})[graph.outputs[0].name], -MATRIX)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_the_file_may_be_overwritten_after_loading(dense, weights, backend):
    graph = weftnn.load(dense, backend=backend)
    dense.write_bytes(bytes(dense.stat().st_size))
    assert_array_equal(graph.run({"x": weights[:3]})["y"], weights[:3] @ weights)


def test_reduced_precision_is_opt_in(dense, weights, command, tmp_path):
    x = np.random.default_rng(0).standard_normal((8, 256), np.float32)
    exact = x.astype(np.float64) @ weights

    def error(y):
        return np.linalg.norm(y - exact) / np.linalg.norm(exact)

    assert error(weftnn.load(dense).run({"x": x})["y"]) < 1e-6
    graph = weftnn.load(dense, precision="reduced")
    y = graph.run({"x": x})["y"]
    assert (1e-6 if "reduced precision" in repr(graph) else 0) < error(y) < 5e-4  # some processors gain nothing by it

    np.save(tmp_path / "x.npy", x)
    command("run", dense, "-i", "x.npy", "--precision", "reduced", "-o", ".", check=True)
    assert_array_equal(np.load(tmp_path / "y.npy"), y)
    with pytest.raises(weftnn.Error, match="precision"):
        weftnn.load(dense, precision="half")


def test_a_large_output_is_reused_only_once_every_view_of_it_is_gone(save_model):
    graph = weftnn.load(save_model([make_node("Neg", ["x"], ["y"])], {"x": ("float32", [100_000])}, {"y": "float32"}))

    def run(value):
        return graph.run({"x": np.full(100_000, value, np.float32)})["y"]

    first = run(1)
    address, view = first.ctypes.data, first[5:]
    del first
    second = run(2)
    assert (view == -1).all()
    del view
    third = run(3)
    assert third.ctypes.data == address
    graph.destroy()
    assert (second == -2).all()
    assert (third == -3).all()
