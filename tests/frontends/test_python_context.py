"""Context and Tensor, as Python sees them."""

import gc
import re
import weakref

import numpy as np
import pytest
import weftnn
from numpy.testing import assert_array_equal

X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(params=["cpu", "reference"])
def context(request):
    return weftnn.Context(backend=request.param, threads=1)


@pytest.fixture
def doubler(context):
    b = weftnn.GraphBuilder(context)
    return b.build({"y": b.input("x", "float32", ["rows", 3]) * 2})


def raises(message):
    return pytest.raises(weftnn.InvalidArgumentError, match=re.escape(message))


def test_hints_fall_back_on_the_cpu():
    context = weftnn.Context(power_preference="low-power", device="npu")
    assert context.accelerated
    assert not weftnn.Context(accelerated=False).accelerated
    assert re.fullmatch(r"<weftnn.Context on cpu \(\w+, 1 thread\)>", repr(context))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"power_preference": "max"}, "power_preference is 'max', but must be one of default, high-performance"),
        ({"accelerated": None}, "accelerated is None, but must be True or False"),
        ({"device": 0}, "device must be a str, not int"),
        ({"device_index": -1}, "device_index is -1, but must be from 0"),
    ],
)
def test_bad_options(options, message):
    with raises(message):
        weftnn.Context(**options)


def test_write_dispatch_read(context, doubler):
    x = context.create_tensor("float32", [2, 3], writable=True)
    y = context.create_tensor(np.float32, (2, 3), readable=True)
    assert (y.dtype, y.data_type, y.shape) == (np.float32, "float32", (2, 3))
    assert (y.readable, y.writable, y.constant) == (True, False, False)
    before = context.read_tensor(y)
    for data, expected in [(X[::-1], X[::-1]), (X.tobytes(), X)]:
        context.write_tensor(x, data)
        doubler.context.dispatch(doubler, {"x": x}, {"y": y})
        assert_array_equal(context.read_tensor(y), 2 * expected, strict=True)
    assert not before.any()


def test_imported_tensors_share_memory_and_keep_it_alive(context, doubler):
    source, target = np.zeros_like(X), np.zeros_like(X)
    x, y = context.import_tensor(source), context.import_tensor(target)
    source[:] = X
    alive = weakref.ref(source)
    del source
    gc.collect()
    context.dispatch(doubler, {"x": x}, {"y": y})
    assert_array_equal(target, 2 * X)
    assert alive() is not None
    del x
    assert alive() is None


@pytest.mark.parametrize("array", [X.T, X.astype(">f4"), np.frombuffer(X.tobytes(), np.float32), np.float32(1)])
def test_memory_that_cannot_be_shared_is_refused(context, array):
    with raises("array must be C-contiguous, aligned, writeable and in the machine's byte order"):
        context.import_tensor(array)


def test_a_constant_tensor_serves_several_graphs(context):
    weights = context.create_constant_tensor(X)
    builders = [weftnn.GraphBuilder(context) for _ in range(2)]
    graphs = [b.build({"y": b.input("x", "float32", [2, 3]) + b.constant(weights)}) for b in builders]
    assert weights.constant
    weights.destroy()
    for graph in graphs:
        assert_array_equal(graph.run({"x": X})["y"], 2 * X)


def test_a_loaded_model_can_be_dispatched(context, dense, weights):
    graph = context.load(dense)
    y = np.empty(graph.compute_shapes({"x": [3, 256]})["y"], np.float32)
    context.dispatch(graph, {"x": context.import_tensor(weights[:3])}, {"y": context.import_tensor(y)})
    assert_array_equal(y, weights[:3] @ weights)


def test_an_empty_tensor_must_be_asked_for(context):
    assert context.read_tensor(context.import_tensor(X[:0], allow_empty=True)).shape == (0, 3)
    with raises("[0, 3]"):
        context.create_tensor("float32", [0, 3])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda c, g, t: c.write_tensor(t, X.T), "data is float32[3, 2], but the tensor is float32[2, 3]"),
        (lambda c, g, t: c.write_tensor(t, np.ones((2, 3))), "data is float64[2, 3], but the tensor is float32[2, 3]"),
        (lambda c, g, t: c.write_tensor(t, b"abc"), "3 bytes"),
        (lambda c, g, t: c.read_tensor(t), "readable"),
        (lambda c, g, t: c.read_tensor(None), "tensor is None, but must be a Tensor"),
        (lambda c, g, t: c.dispatch(None, {}, {}), "graph is None, but must be a Graph"),
        (lambda c, g, t: c.dispatch(g, {"x": t}, {"y": 1}), 'outputs["y"] is 1, but must be a Tensor'),
        (lambda c, g, t: c.dispatch(g, [t], {}), "inputs must be a dict from names to tensors, not list"),
        (lambda c, g, t: c.dispatch(g, {"x": t}, {}), '"y"'),
        (lambda c, g, t: weftnn.Context().write_tensor(t, X), "another context"),
        (lambda c, g, t: g.compute_shapes({"x": [2, "3"]}), """inputs["x"][1] is '3', but must be a 64-bit integer"""),
    ],
)
def test_mistakes(context, doubler, mistake, message):
    with raises(message):
        mistake(context, doubler, context.create_tensor("float32", [2, 3], writable=True))


def test_destroying_a_context_destroys_its_graphs_and_tensors(context, doubler):
    tensor = context.import_tensor(X.copy())
    context.destroy()
    for use in (
        lambda: doubler.run({"x": X}),
        lambda: context.read_tensor(tensor),
        lambda: weftnn.GraphBuilder(context),
    ):
        with pytest.raises(weftnn.Error, match="destroyed"):
            use()


def test_support_limits(context):
    limits = context.op_support_limits()
    assert limits["conv2d"]["filter"] == {"dataTypes": ["float32", "float16"], "rankRange": {"min": 4, "max": 4}}
    assert "int4" in limits["constant"]["dataTypes"]
    assert limits["preferredInputLayout"] in ("nchw", "nhwc")
