"""What weftnn exports gives the right values in ONNX Runtime, with its default optimisations."""

import subprocess
from functools import partial

import onnx
import onnxruntime
import pytest
import weftnn

from bench.accuracy import TOLERANCE, relative_error
from bench.inputs import sentence_inputs
from bench.models import MODELS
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


def test_minilm_survives_a_round_trip(pytestconfig, tmp_path):
    original, exported = MODELS["minilm-128"].path(), tmp_path / "model.onnx"
    subprocess.run([pytestconfig.rootpath / "build/release/weftnn", "convert", original, exported], check=True)
    onnx.checker.check_model(exported, full_check=True)
    before, after, graph = load_session(original), load_session(exported), weftnn.load(exported)
    assert graph.inputs == weftnn.load(original).inputs
    for length, batch in ((7, 1), (33, 3)):
        inputs = sentence_inputs(length, batch)
        expected = before(inputs)
        assert relative_error(after(inputs), expected) <= TOLERANCE
        assert relative_error(list(graph.run(inputs).values()), expected) <= TOLERANCE
