"""The benchmark's own arithmetic and instruments."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

from bench.comparison import Sample, Timing, alternate
from bench.cost import count_memory
from bench.engines import LITERT, ONNXRUNTIME, OPENVINO, PEERS, WEFTNN, Engine
from bench.fresh import start_afresh
from bench.measures import layout
from bench.models import Model
from bench.report import print_means
from bench.speed_ups import SpeedUps
from bench.survey import Survey, check_answers
from bench.tasks import Task, set_tasks
from bench.worker import EngineError

MB = 10**6


def timing(engine, *seconds, error=0.0):
    return Timing(engine, [Sample(value, error) for value in seconds])


@pytest.fixture
def model(tmp_path):
    text = """<ir_version: 8, opset_import: ["" : 17]>
    g (float[1, 4] x) => (float[1, 4] early, float[1, 8] y) <float[4] w = {1, 2, 3, 4}> {
        early = Mul(x, w)
        a = Relu(x)
        b = Concat<axis = 1>(a, a)
        y = Neg(b)
    }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    return Model(tmp_path / "model.onnx")


def test_memory_bound_frees_dead_values_and_keeps_outputs(model):
    # The peak is at the last node: early, b and y.
    assert count_memory(model.path(), model.inputs()) == 16 + (16 + 32 + 32)


def test_litert_sits_out_a_model_without_a_tflite(model):
    assert [task.engine for task in set_tasks(PEERS, model, 1)] == [ONNXRUNTIME, OPENVINO]


def test_each_engine_goes_first_equally_often():
    order = []

    def take_turn(engine):
        order.append(engine.name)
        return Sample(1, 0)

    alternate([(engine, partial(take_turn, engine)) for engine in PEERS], rounds=4)
    assert order[:: len(PEERS)] == [engine.name for engine in PEERS] * 2


def test_speed_up_is_paired_and_over_the_fastest_peer():
    timings = [timing(WEFTNN, 1, 2, 4), timing(ONNXRUNTIME, 9, 9, 9), timing(OPENVINO, 3, 8, 12)]
    speed_ups = SpeedUps(["Speed-up"], PEERS)
    assert speed_ups.add_row("a", 1, [*timings, timing(LITERT, 2, 3, 8)]) == ["2.00", "3.00"]
    assert speed_ups.add_row("b", 1, timings) == ["3.00", "3.00"]


def test_means_are_geometric_and_also_given_without_the_outliers(capsys):
    print_means({"Speed-up": {("resnet18", 1): 1, ("resnet50", 1): 4, ("mlp", 1): 16, ("mlp", 2): 3}}, [1, 2])
    rows = [[cell.strip() for cell in line.split("|")[2:4]] for line in capsys.readouterr().out.splitlines()[-2:]]
    assert rows == [["4.00", "3.00"], ["2.00", ""]]


def test_a_wrong_answer_is_named():
    with pytest.raises(ValueError, match=r"^openvino gave a wrong answer"):
        check_answers([timing(WEFTNN, 1, error=1e-6), timing(OPENVINO, 1, error=1e-3)])


def touch_memory(size):
    np.ones(size, np.uint8)


def load_hungrily(_path, _threads, _example):
    touch_memory(50 * MB)
    return lambda inputs: inputs.values()


def hungry_task():
    engine = Engine("hungry", "none", partial(touch_memory, 200 * MB), load_hungrily)
    return Task(engine, Path(), 1, {"x": np.ones(3)}, [np.ones(3)])


def test_peak_memory_counts_the_load_and_no_earlier_peak():
    assert start_afresh(hungry_task()).peak_bytes == pytest.approx(50 * MB, abs=5 * MB)


def test_a_failing_engine_is_named(tmp_path):
    with pytest.raises(EngineError, match=r"^weftnn: .*missing\.onnx"):
        start_afresh(replace(hungry_task(), engine=WEFTNN, path=tmp_path / "missing.onnx"))


def test_both_layouts_give_one_answer(capsys):
    survey = Survey({}, thread_counts=[1], subject=WEFTNN, peers=(), rounds=1, chart=None)
    layout.measure(survey)
    assert survey.failures == []
    assert capsys.readouterr().out.count("-like") == 2
