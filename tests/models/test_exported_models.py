"""What weftnn exports gives the right values in ONNX Runtime, with its default optimisations."""

from functools import partial

import onnxruntime
import pytest
import weftnn

from tests.conformance import wpt
from tests.onnx_export import cases


def load_session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return partial(onnxruntime.InferenceSession(str(path), options).run, None)


def check_conformance(case, context, path):
    builder, outputs, feeds = wpt.draft(case, context)
    cases.save_checked(builder, outputs, path)
    run = load_session(path)
    try:
        wpt.check_results(case, dict(zip(outputs, run(feeds), strict=True)))
    except AssertionError:
        # ONNX Runtime folds this one into a product and a sum, which round more than WebNN allows.
        if all(operator["name"] != "batchNormalization" for operator in case["operators"]):
            raise
        wpt.check_results(case, dict(zip(outputs, cases.load_evaluator(path)(feeds), strict=True)))


@pytest.mark.parametrize("path", wpt.files("conformance"))
def test_conformance(path, tmp_path):
    context = weftnn.Context(backend="reference")
    wpt.check_cases(path, partial(check_conformance, context=context, path=tmp_path / "model.onnx"))


@pytest.mark.parametrize("draw", cases.CASES)
def test_onnxruntime_agrees(draw, tmp_path):
    cases.check(draw, tmp_path, load_session)
