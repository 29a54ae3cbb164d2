"""Makes small ONNX models and compares weftnn's results with ONNX Runtime's."""

import numpy as np
import onnx
import onnxruntime
import pytest
import weftnn
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

both_backends = pytest.mark.parametrize("backend", ["reference", "cpu"])


def node(op, inputs, outputs="y", **attributes):
    """Names are separated by spaces, and `_` marks one that is left out."""
    inputs, outputs = (["" if name == "_" else name for name in names.split()] for names in (inputs, outputs))
    return helper.make_node(op, inputs, outputs, **attributes)


def declare(name, shape, dtype=np.float32):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def subgraph(nodes, inputs, outputs, constants=None):
    """A constant is a TensorProto or anything that NumPy makes an array of."""
    initializers = [
        value if isinstance(value, onnx.TensorProto) else numpy_helper.from_array(np.asarray(value), name)
        for name, value in (constants or {}).items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    return helper.make_graph(nodes, "test", inputs, results, initializers)


def make_model(nodes, inputs, constants=None, outputs=None, opset=21):
    """The outputs default to the last node's."""
    graph = subgraph(nodes, inputs, outputs or nodes[-1].output, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def load(model, folder, backend="reference"):
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return weftnn.load(path, backend=backend, threads=1)


def operator(folder, backend, op, arguments, outputs="y", opset=21, **attributes):
    """The operator as a function of NumPy arrays like `arguments`, the first of which may have any sizes."""
    names = [f"x{i}" for i in range(len(arguments))]
    arrays = [np.asarray(argument) for argument in arguments]
    shapes = [[f"n{axis}" for axis in range(arrays[0].ndim)], *(array.shape for array in arrays[1:])]
    inputs = [declare(name, shape, array.dtype) for name, shape, array in zip(names, shapes, arrays, strict=True)]
    graph = load(make_model([node(op, " ".join(names), outputs, **attributes)], inputs, opset=opset), folder, backend)

    def run(*given):
        feed = {name: np.asarray(x, like.dtype) for name, x, like in zip(names, given, arrays, strict=True)}
        results = list(graph.run(feed).values())
        return results if len(results) > 1 else results[0]

    return run


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def assert_same(actual, expected, rtol=1e-4, atol=1e-5):
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)
    else:
        np.testing.assert_array_equal(actual, expected)


def onnxruntime_session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def assert_matches_onnxruntime(model, folder, backend, *feeds):
    """Loads the model once and runs it on each of `feeds`."""
    session = onnxruntime_session(model)
    graph = load(model, folder, backend)
    for feed in feeds:
        actual = graph.run(feed)
        for result, expected in zip(actual.values(), session.run(None, feed), strict=True):
            assert_same(result, expected)
    return graph


def check_node(nodes, feeds, constants, folder, backend, opset=22, oracle="onnxruntime"):
    """Compares one load of a node, or of a list of them, with `oracle`. Sizes that differ between feeds are named."""
    inputs = []
    for name, first in feeds[0].items():
        sizes = zip(*(feed[name].shape for feed in feeds), strict=True)
        shape = [each[0] if len(set(each)) == 1 else f"{name}{axis}" for axis, each in enumerate(sizes)]
        inputs.append(declare(name, shape, first.dtype))
    model = make_model(nodes if isinstance(nodes, list) else [nodes], inputs, constants, opset=opset)
    graph = load(model, folder, backend)
    evaluator = ReferenceEvaluator(model) if oracle == "onnx" else onnxruntime_session(model)
    for feed in feeds:
        for actual, expected in zip(graph.run(feed).values(), evaluator.run(None, feed), strict=True):
            # One unit in the last place, for two results that were each rounded to float16.
            assert_same(actual, expected, rtol=2**-10 if actual.dtype == np.float16 else 1e-4)
    return graph
