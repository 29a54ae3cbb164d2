"""GraphBuilder and Operand: how Python values become arguments. tests/conformance checks the operators themselves."""

import gc
import inspect
import operator
import pickle
import re
import runpy

import numpy as np
import pytest
import weftnn
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([[1, 2], [4, 8]], np.float32)
Y = np.array([[2, 2], [1, 4]], np.float32)


@pytest.fixture
def b():
    return weftnn.GraphBuilder()


def raises(message):
    return pytest.raises(weftnn.InvalidArgumentError, match=re.escape(message))


def evaluate(operand, **inputs):
    return operand.builder.build({"result": operand}).run(inputs)["result"]


def test_the_example(pytestconfig):
    example = runpy.run_path(str(pytestconfig.rootpath / "examples" / "python" / "classifier.py"))
    windows = np.lib.stride_tricks.sliding_window_view(example["images"][:, 0] / 255 - 0.5, (3, 3), (1, 2))[:, ::2, ::2]
    features = np.einsum("nhwij,oij->nohw", windows, example["filters"][:, 0]).clip(0).mean((2, 3))
    scores = np.exp(features @ example["weights"])
    assert_allclose(example["probabilities"], scores / scores.sum(1, keepdims=True), rtol=1e-4)


@pytest.mark.parametrize("dtype", ["float16", np.float16, np.dtype("float16"), "f2"])
def test_any_spelling_of_a_type(b, dtype):
    x = b.input("x", dtype, np.array([2, 3]))
    assert (x.data_type, x.dtype, x.shape) == ("float16", np.float16, (2, 3))
    assert repr(x) == "<weftnn.Operand float16[2, 3]>"


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "matmul", "lt", "le", "gt", "ge"])
def test_binary_operators_agree_with_numpy(b, name):
    apply = getattr(operator, name)
    x, y = b.input("x", "float32", [2, 2]), b.input("y", "float32", [2, 2])
    pairs = [(x, y, X, Y), (x, Y, X, Y), (X, y, X, Y)]
    if name != "matmul":
        pairs += [(x, 2, X, 2), (2.0, y, 2, Y), (np.float32(2), y, 2, Y), (np.sqrt(4), y, 2, Y)]
    graph = b.build({str(i): apply(left, right) for i, (left, right, _, _) in enumerate(pairs)})
    for result, (_, _, left, right) in zip(graph.run({"x": X, "y": Y}).values(), pairs, strict=True):
        expected = apply(left, right)
        assert result.dtype == (np.uint8 if expected.dtype == bool else np.float32)
        assert_allclose(result, expected, rtol=1e-6)


def test_unary_operators(b):
    assert_array_equal(evaluate(-abs(b.input("x", "float32", [2, 2]) - 3), x=X), -abs(X - 3), strict=True)


def test_an_operand_has_no_truth_value(b):
    with raises("an operand has no value until its graph runs"):
        bool(b.input("x", "float32", []) < 0)


def test_a_number_takes_the_type_of_the_operand_that_it_must_match(b):
    x = b.input("x", "int8", [2])
    assert_array_equal(evaluate(b.where(x > 0, x, -128), x=np.int8([-1, 1])), np.int8([-128, 1]), strict=True)


@pytest.mark.parametrize(
    ("dtype", "number"),
    [
        ("uint8", 256),
        ("uint8", -1),
        ("int32", 0.5),
        ("int32", float("nan")),
        ("int64", 2**63),
        ("int64", -(2**63) - 1),
        ("int64", 2.0**63),
        ("uint64", 2**64),
        ("float16", 65520),
        ("float32", 1e39),
    ],
)
def test_a_number_must_fit(b, dtype, number):
    with pytest.raises(weftnn.InvalidArgumentError, match=f'add "sum": .* does not fit the data type {dtype}'):
        b.add(b.input("x", dtype, []), number, label="sum")


@pytest.mark.parametrize(("dtype", "large"), [("int64", 2**53 + 1), ("int64", 1 - 2**63), ("uint64", 2**64 - 1)])
def test_large_integers_stay_exact(b, dtype, large):
    x = b.input("x", dtype, [1])
    results = [x + large, b.clamp(x, min_value=large, max_value=large), b.constant([1, large], dtype)]
    results.append(b.pad(x, [1], [0], value=np.array(large, dtype)[()]))
    assert evaluate(b.concat(results, 0), x=np.zeros(1, dtype)).tolist() == [large, large, 1, large, large, 0]


def test_arrays_are_copied(b):
    bias = np.float32([1, 2, 3, 4])
    y = b.concat([b.input("x", "float32", [1]), bias[::-2], b.constant(bias)], 0)
    bias[:] = 0
    assert evaluate(y, x=np.float32([9])).tolist() == [9, 4, 2, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((np.int8(3),), np.int8(3)),
        ((np.array([True, False]),), np.uint8([1, 0])),
        ((0.1, "float16"), np.float16(0.1)),
        (([[1, 2], [4, 8]], "float32"), X),
        ((X.astype(np.float64).T, "float32"), X.T),
        ((X, "int32", [4]), np.int32([1, 2, 4, 8])),
        ((X.tobytes(), "float32", [2, 2]), X),
    ],
)
def test_constants(b, arguments, expected):
    assert_array_equal(evaluate(b.identity(b.constant(*arguments))), expected, strict=True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((np.int8([-8, 7, -1]), "int4"), [-8, 7, -1]),
        ((np.uint8([15, 0, 8]), "uint4"), [15, 0, 8]),
        ((b"\x78\x0f", "int4", [3]), [-8, 7, -1]),
    ],
)
def test_four_bit_constants(b, arguments, expected):
    weights = b.constant(*arguments)
    assert weights.data_type == arguments[1]
    assert evaluate(b.dequantize_linear(weights, np.float32([1]), b.constant([0], arguments[1]))).tolist() == expected


def test_an_array_of_a_type_that_webnn_lacks_is_converted_on_request(b):
    with pytest.raises(weftnn.InvalidArgumentError, match="300 does not fit"):
        b.constant(np.int16([300]), "int8")
    assert_array_equal(evaluate(b.identity(b.constant(np.int16([[-3, 300]]), "int32"))), [[-3, 300]])


def test_four_bit_inputs_and_outputs_are_arrays_of_values(b):
    zero = b.constant([0], "int4")
    doubled = b.quantize_linear(
        b.dequantize_linear(b.input("x", "int4", [3]), np.float32([2]), zero), np.float32([1]), zero
    )
    assert_array_equal(evaluate(doubled, x=np.int8([-3, 1, 7])), np.int8([-6, 2, 7]), strict=True)


def test_named_sizes_can_be_passed_back(b):
    x = b.input("x", "int32", ["batch", weftnn.Dimension("length", 8)])
    batch, length = x.shape
    assert x.shape == ("batch", "length")
    assert (2 * length - length, length - length, (4 * length) // 2, 1 - batch) == (length, 0, length * 2, -batch + 1)
    flat = b.reshape(x, [batch * length])
    tail = b.slice(x, [0, 1], ["batch", length - 1])
    graph = b.build({"flat": flat, "tail": tail})
    assert graph.outputs[0].shape == flat.shape
    assert graph.compute_shapes({"x": (3, 8)}) == {"flat": (24,), "tail": (3, 7)}
    data = np.arange(10, dtype=np.int32).reshape(2, 5)
    assert_array_equal(graph.run({"x": data})["tail"], data[:, 1:])
    with pytest.raises(weftnn.InvalidArgumentError, match=r"length.* 8"):
        graph.compute_shapes({"x": (3, 9)})


def test_a_size_of_another_builder_is_refused(b):
    foreign = weftnn.GraphBuilder().input("x", "float32", ["length"]).shape[0]
    with pytest.raises(weftnn.InvalidArgumentError, match=r"expand.*length"):
        b.expand(b.input("x", "float32", [1]), [2 * foreign])


def test_split_gives_a_list_even_of_one(b):
    assert [part.shape for part in b.split(b.input("x", "float32", [4]), 1)] == [(4,)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda b, x: b.input("y", "float64", [1]), "dtype is 'float64', but must be one of float32, float16"),
        (lambda b, x: b.input("y", None, [1]), "dtype is None"),
        (lambda b, x: b.input("y", "float32", 3), "shape is 3, but must be a list"),
        (lambda b, x: b.input("y", "float32", [None]), "shape[0] is None, but must be an int, a name, or a pair"),
        (lambda b, x: b.input("y", "float32", [("n", 0)]), "the bound of shape[0] is 0, but must be positive"),
        (lambda b, x: b.input("y", "float32", [""]), "shape[0] is '', but must be"),
        (lambda b, x: b.constant(np.ones(2)), "without a dtype, data is float64[2], but must be an array of one of"),
        (lambda b, x: b.constant([[1], [2, 3]], "int32"), "lists of equal lengths"),
        (lambda b, x: b.constant(np.int8([8]), "int4"), "8 does not fit the data type int4"),
        (lambda b, x: b.constant(X, shape=[3]), "data of shape [2, 2] can't fill the shape [3]"),
        (lambda b, x: b.constant(b"abc", "float32", [1]), "3 bytes"),
        (lambda b, x: x + np.ones(2), "add: b is not an operand. It is float64[2]"),
        (lambda b, x: x + np.int32(1), "add: b has the data type int32, but must have that of a, float32"),
        (lambda b, x: x + None, "add: the operand b is missing"),
        (lambda b, x: b.where(x > 0, 1, 0), "where: trueValue is a Python number, and no other operand gives it"),
        (lambda b, x: b.concat(x, 0), "concat: the list of operands is"),
        (lambda b, x: b.softmax(x, -1, label="head"), 'softmax "head": axis is -1, but must be an integer from 0'),
        (lambda b, x: b.reshape(x, [2, 2.0]), "reshape: newShape[1] is 2.0, but must be a 64-bit integer"),
        (lambda b, x: b.reshape(x, ["absent"]), '"absent"'),
        (lambda b, x: b.reduce_sum(x, keep_dimensions=1), "keepDimensions is 1, but must be true or false"),
        (lambda b, x: b.elu(x, alpha={}), "elu: alpha is {}"),
        (lambda b, x: b.relu(x, label=None), "label must be a str, not NoneType"),
        (lambda b, x: b.build([x]), "outputs must be a dict from names to operands, not list"),
        (lambda b, x: b.build({"y": X}), 'output "y" is array('),
        (lambda b, x: weftnn.GraphBuilder("cpu"), "context is 'cpu', but must be a Context or None"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_builder_usable(b, mistake, message):
    x = b.input("x", "float32", [2, 2])
    with raises(message):
        mistake(b, x)
    assert_array_equal(evaluate(-x, x=X), -X)


def test_an_invalid_argument_is_also_a_type_error():
    error = pickle.loads(pickle.dumps(weftnn.InvalidArgumentError("why")))
    assert isinstance(error, weftnn.Error)
    assert isinstance(error, TypeError)


def test_a_builder_builds_once(b):
    y = -b.input("x", "float32", [1])
    b.build({"y": y})
    with pytest.raises(weftnn.InvalidStateError):
        b.relu(y)
    assert y.shape == (1,)


def test_a_graph_outlives_its_builder_and_context():
    b = weftnn.GraphBuilder(weftnn.Context())
    graph = b.build({"y": b.input("x", "float32", [2, 2]) @ Y})
    del b
    gc.collect()
    assert_array_equal(graph.run({"x": X})["y"], X @ Y)


def test_methods_have_signatures_and_docstrings():
    parameters = inspect.signature(weftnn.GraphBuilder.conv2d).parameters
    assert list(parameters)[:3] == ["self", "input", "filter"]
    assert (parameters["groups"].kind, parameters["groups"].default) == (inspect.Parameter.KEYWORD_ONLY, 1)
    assert "input_layout: One of nchw, nhwc." in weftnn.GraphBuilder.conv2d.__doc__
