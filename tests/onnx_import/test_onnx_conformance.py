"""The node tests of the `onnx` package, as they are: at least 96% pass, and none gives a wrong answer.

It counts those whose inputs and outputs are plain tensors of WebNN's types or bool, and leaves out training, losses,
random numbers, text, image decoding and ai.onnx.ml. `pytest -s` prints the count, and why the others do not pass.
"""

import warnings

import numpy as np
import onnx
import pytest
import weftnn
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from onnx_models import assert_same, both_backends, load

TYPES = {
    TensorProto.DataType.Value(name)
    for name in ("FLOAT", "FLOAT16", "INT8", "UINT8", "INT32", "UINT32", "INT64", "UINT64", "BOOL")
}
LEFT_OUT_DOMAINS = {"ai.onnx.ml", "ai.onnx.preview.training"}
LEFT_OUT_OPERATORS = {
    "Bernoulli",
    "ImageDecoder",
    "NegativeLogLikelihoodLoss",
    "SoftmaxCrossEntropyLoss",
    "TfIdfVectorizer",
}


def has_plain_ports(graph):
    return all(port.type.tensor_type.elem_type in TYPES for port in (*graph.input, *graph.output))


def is_left_out(case):
    return "training" in case.name or any(
        node.domain in LEFT_OUT_DOMAINS or node.op_type in LEFT_OUT_OPERATORS or node.op_type.startswith("Random")
        for node in case.model.graph.node
    )


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the cases overflow and divide by zero on purpose
        found = [case for case in collect_testcases() if case.model]
    # An expanded case spells out the operator of the case that it is named after.
    left_out = {case.name for case in found if is_left_out(case)}
    return [
        case for case in found if has_plain_ports(case.model.graph) and case.name.split("_expanded")[0] not in left_out
    ]


def to_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def find_mismatch(case, results, expected):
    try:
        for actual, wanted in zip(results, expected, strict=True):
            assert_same(actual, wanted, case.rtol, case.atol)
    except AssertionError as error:
        return str(error)
    return None


def in_double_precision(case, feed, expected):
    """What ONNX's own evaluator gives when the float32 inputs are double."""
    wide = {name: x.astype(np.float64) if x.dtype == np.float32 else x for name, x in feed.items()}
    results = ReferenceEvaluator(case.model).run(None, wide)
    return [result.astype(like.dtype) for result, like in zip(results, expected, strict=True)]


def why_not_passed(case, folder, backend):
    """None for a case that passes. A wrong answer raises, and so does an error that is not a refusal."""
    inputs, outputs = case.data_sets[0]
    feed = {port.name: to_array(x) for port, x in zip(case.model.graph.input, inputs, strict=True)}
    expected = [to_array(output) for output in outputs]
    try:
        results = list(load(case.model, folder, backend).run(feed).values())
    except weftnn.Error as error:
        if "not supported" not in str(error):
            raise
        return str(error).replace(f"{folder}/", "")
    mismatch = find_mismatch(case, results, expected)
    if mismatch is None:
        return None
    # An expected value may itself be off by more than the tolerance, from NumPy's rounding. That is no pass either.
    exact = in_double_precision(case, feed, expected)
    assert find_mismatch(case, expected, exact), mismatch
    assert not find_mismatch(case, results, exact), mismatch
    return "the result agrees with ONNX's evaluator in double precision, and the expected value doesn't"


@both_backends
def test_node_cases(cases, backend, tmp_path):
    reasons, failures = [], []
    for case in cases:
        try:
            if reason := why_not_passed(case, tmp_path, backend):
                reasons.append(f"{case.name}: {reason}")
        except Exception as error:
            failures.append(f"{case.name}: {error}")
    passed = len(cases) - len(reasons) - len(failures)
    summary = f"{backend}: {passed} of {len(cases)} node cases of onnx {onnx.__version__} pass"
    print("", *reasons, summary, sep="\n")
    assert not failures, "\n".join(failures)
    assert passed >= 0.96 * len(cases), summary
