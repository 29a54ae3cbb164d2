"""The node tests of the `onnx` package: each passes or is refused by name, and none gives a wrong answer."""

import re
import warnings

import numpy as np
import onnx
import pytest
import weftnn
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx_models import assert_same, both_backends, load, without_bool

# These spell an operator out in steps that each round, yet expect the whole operator's result to the last bits.
# The inverse DFTs expect NumPy's float32 rounding error, 2e-7, where the answer is 0.
TOO_STRICT = re.compile(r"test_((logsoftmax_small_log_probability.*|attention_4d_causal_fp16)_expanded|dft_inverse)")


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the cases overflow and divide by zero on purpose
        return [case for case in collect_testcases() if case.model and not TOO_STRICT.match(case.name)]


def to_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def load_case(case, folder, backend):
    """Sizes and axes must be known at load, so an input that is refused for deciding them becomes a constant."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    feed = dict(zip((port.name for port in model.graph.input), case.data_sets[0][0], strict=False))
    while True:
        try:
            return load(model, folder, backend), feed
        except weftnn.Error as error:
            needed = re.search(r'input "(.*)" must be .* computed from tensor values', str(error))
            if not needed or needed[1] not in feed:
                raise
            model.graph.initializer.append(numpy_helper.from_array(to_array(feed.pop(needed[1])), needed[1]))


@both_backends
def test_node_cases(cases, backend, tmp_path):
    passed, failures = 0, []
    for case in cases:
        try:
            graph, feed = load_case(case, tmp_path, backend)
        except weftnn.Error as error:
            if "not supported" not in str(error):
                failures.append(f"{case.name}: {error}")
            continue
        try:
            outputs = graph.run({name: without_bool(to_array(value)) for name, value in feed.items()})
            for actual, expected in zip(outputs.values(), case.data_sets[0][1], strict=True):
                assert_same(actual, to_array(expected), case.rtol, case.atol)
            passed += 1
        except (AssertionError, weftnn.Error) as error:
            failures.append(f"{case.name}: {error}")
    assert not failures, "\n".join(failures)
    assert passed >= 950
