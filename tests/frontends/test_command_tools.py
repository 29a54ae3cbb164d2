"""`weftnn inspect`, `convert`, `draw`, `profile` and `limits`."""

import json
import os
import pty
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
import weftnn
from command_results import message_of, output_of
from numpy.testing import assert_array_equal
from onnx.helper import make_graph, make_node, make_tensor_value_info

AWKWARD = 'a "b" \\N <c>&lt; é\n'


@pytest.fixture
def network(save_model):
    """A convolution of 8 * 27 weights with its ReLU, a pool, and a product of 8 * 5."""
    rng = np.random.default_rng(0)
    nodes = [
        make_node("Conv", ["x", "filter"], ["c"], "stem", pads=[1] * 4),
        make_node("Relu", ["c"], ["r"], AWKWARD),
        make_node("ReduceMean", ["r", "axes"], ["p"], "pool", keepdims=0),
        make_node("MatMul", ["p", "classes"], ["y"], "head"),
    ]
    weights = {"filter": rng.random((8, 3, 3, 3), np.float32), "classes": rng.random((8, 5), np.float32)}
    return save_model(
        nodes, {"x": ("float32", ["batch", 3, 10, 10])}, {"y": "float32"}, weights | {"axes": np.array([2, 3])}
    )


@pytest.fixture
def branching(save_model):
    def branch(operator):
        result = make_tensor_value_info(operator, onnx.TensorProto.FLOAT, None)
        return make_graph([make_node(operator, ["x"], [operator], f"on {operator}")], operator, [], [result])

    node = make_node("If", ["flag"], ["y"], "choice", then_branch=branch("Sin"), else_branch=branch("Cos"))
    return save_model([node], {"x": ("float32", [4]), "flag": ("bool", [])}, {"y": "float32"})


def test_inspect_counts_parameters_arithmetic_and_memory(command, network):
    assert json.loads(output_of(command("inspect", network, "--json", "--dim", "batch=2"))) == {
        "inputs": [{"name": "x", "type": "float32", "shape": ["batch", 3, 10, 10]}],
        "outputs": [{"name": "y", "type": "float32", "shape": ["batch", 5]}],
        "operators": {"conv2d": 1, "matmul": 1, "reduceMean": 1, "relu": 1},
        "parameters": 256,
        "weight_bytes": 1024,
        "missing_weights": [],
        "sizes": {"batch": 2},
        "multiply_adds": 2 * (100 * 8 * 27 + 8 * 5),
        "activation_bytes": 2 * (2 * 800 * 4),
    }
    printed = output_of(command("inspect", network))
    assert "parameters  256 in 1.02 kB\n" in printed
    assert "arithmetic  43.3 kFLOP" in printed
    assert 'no dimension "rows"; it has "batch"' in message_of(command("inspect", network, "--dim", "rows=2"))


def test_inspect_does_without_the_weights(command, dense, tmp_path):
    onnx.save(onnx.load(dense), tmp_path / "split.onnx", save_as_external_data=True, location="weights.bin")
    (tmp_path / "weights.bin").unlink()
    found = json.loads(output_of(command("inspect", "split.onnx", "--json")))
    assert (found["parameters"], found["multiply_adds"], found["missing_weights"]) == (65536, 65536, ["w"])
    assert "weights.bin" in message_of(command("run", "split.onnx", "--random-inputs"))
    assert "weights.bin" in message_of(command("convert", "split.onnx", "whole.onnx"))


def test_inspect_looks_into_branches(command, branching):
    found = json.loads(output_of(command("inspect", branching, "--json")))
    assert {"if", "sin", "cos"} <= found["operators"].keys()
    assert (found["inputs"][1]["type"], found["multiply_adds"]) == ("bool", None)


def test_inspect_reads_every_sample_graph(command, pytestconfig):
    samples = pytestconfig.rootpath.parent / "shared" / "webnn-files"
    if not samples.is_dir():
        pytest.skip(f"{samples} is absent")
    graphs = [*samples.rglob("*.webnn"), *(path for path in samples.rglob("*.json") if '"nodes"' in path.read_text())]
    assert graphs
    for graph in graphs:
        assert json.loads(output_of(command("inspect", graph, "--json")))["outputs"], graph


@pytest.mark.parametrize("name", ["copy.onnx", "copy.webnn", "modèle.JSON"])
def test_convert_keeps_the_answers_and_fixes_dimensions(command, network, tmp_path, name):
    x = {"x": np.random.default_rng(1).random((3, 3, 10, 10), np.float32)}
    expected = weftnn.load(network).run(x)["y"]
    assert f'saved "{name}"' in output_of(command("convert", network, name))
    assert weftnn.load(tmp_path / name).inputs[0].shape == ("batch", 3, 10, 10)

    output_of(command("convert", name, name, "--dim", "batch=3"))  # in place
    converted = weftnn.load(tmp_path / name)
    assert converted.outputs[0].shape == (3, 5)
    assert_array_equal(converted.run(x)["y"], expected)


def test_convert_reports_new_names(command, save_model):
    model = save_model([make_node("Relu", ["my input"], ["y"])], {"my input": ("float32", [2])}, {"y": "float32"})
    assert 'input "my input" is now "' in output_of(command("convert", model, "out.webnn"))


def test_a_failed_conversion_leaves_the_old_file(command, network, tmp_path):
    (tmp_path / "old.onnx").write_text("old")
    assert "no dimension" in message_of(command("convert", network, "old.onnx", "--dim", "rows=1"))
    assert (tmp_path / "old.onnx").read_text() == "old"
    assert ".webnn" in message_of(command("convert", network, "model.tflite"))


def test_saving_replaces_only_an_ordinary_file_and_keeps_its_permissions(command, network, tmp_path):
    os.mkfifo(tmp_path / "pipe.onnx")
    (tmp_path / "directory.onnx").mkdir()
    (tmp_path / "read-only.onnx").touch(0o444)
    for kind in ["pipe", "directory", "read-only"]:
        assert re.search(f"Is (a )?{kind}", message_of(command("convert", network, f"{kind}.onnx")))

    network.chmod(0o600)
    output_of(command("convert", network, network))
    assert network.stat().st_mode & 0o777 == 0o600


def drawn_lines(dot):
    """The text that Graphviz shows."""
    svg = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True)
    assert svg.stderr == ""
    return [element.text for element in ElementTree.fromstring(svg.stdout).iter("{http://www.w3.org/2000/svg}text")]


def test_draw_shows_the_graph_before_and_after_fusion(command, network, tmp_path):
    relu = r'relu "Relu a \"b\" \\N <c>&lt; é\n"'
    before = drawn_lines(output_of(command("draw", network)))
    assert {'input "x"', 'conv2d "Conv stem"', "constant float32[8, 3, 3, 3]", relu, 'output "y"'} <= set(before)

    assert output_of(command("draw", network, "--fused", "--dim", "batch=7", "-o", "fused.dot")) == ""
    after = drawn_lines((tmp_path / "fused.dot").read_text())
    start = after.index("conv with epilogue")
    assert after[start + 1 : start + 3] == ['conv2d "Conv stem"', relu]
    assert "float32[7, 10, 10, 8]" in after


@pytest.mark.parametrize("options", [[], ["--fused"]])
def test_draw_frames_each_branch(command, branching, options):
    lines = drawn_lines(output_of(command("draw", branching, *options)))
    assert {'then of if "If choice"', 'else of if "If choice"', 'sin "Sin on Sin"', 'cos "Cos on Cos"'} <= set(lines)


def test_profile_times_each_step_and_saves_a_trace(command, network, tmp_path):
    printed = output_of(command("profile", network, "--runs", 3, "--dim", "batch=2", "--trace", "trace.json"))
    assert re.search(r'%  conv float32\[2, 10, 10, 8\]  conv2d "Conv stem", relu "Relu a ', printed)
    assert re.search(r"100\.0% .*%  all steps, as medians of 3 runs\n", printed)

    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["args"]["multiply_adds"] for event in events if event["name"] in ("conv", "matmul")] == [43200, 80]
    assert all(event["ph"] == "X" and event["dur"] > 0 for event in events)
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)


def test_a_row_of_alike_steps_counts_the_work_of_each(command, save_model):
    depths = [100, 1000]
    nodes = [make_node("MatMul", [f"x{k}", f"w{k}"], [f"y{k}"], "twin") for k in depths]
    inputs = {f"x{k}": ("float32", [64, k]) for k in depths}
    weights = {f"w{k}": np.ones((k, 64), np.float32) for k in depths}
    model = save_model(nodes, inputs, {f"y{k}": "float32" for k in depths}, weights)
    row = re.search(
        r"([\d.]+) ([um]?s) +\S+ +([\d.]+) .* 2 x matmul", output_of(command("profile", model, "--runs", 3))
    )
    seconds = float(row[1]) * {"us": 1e-6, "ms": 1e-3, "s": 1}[row[2]]
    assert float(row[3]) == pytest.approx(2 * 64 * 64 * sum(depths) / seconds / 1e9, rel=0.02, abs=0.06)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_the_api_profiles_the_branch_that_runs(branching, backend):
    graph = weftnn.load(branching, backend=backend)
    steps = graph.profile({"x": np.ones(4, np.float32), "flag": np.array(False)})
    sources = {source for step in steps for source in step.sources}
    assert 'cos "Cos on Cos"' in sources
    assert 'sin "Sin on Sin"' not in sources


def test_limits_are_measured_on_no_more_threads_than_there_are_processors(command):
    limits = json.loads(output_of(command("limits", "--json", "--threads", 100_000)))
    assert 1e7 < limits["flops_per_second"] < 1e14
    assert 1e7 < limits["bytes_per_second"] < 1e13


def test_long_work_shows_progress_on_a_terminal_and_clears_it(command, dense):
    screen, terminal = pty.openpty()
    assert command("bench", dense, stderr=terminal).returncode == 0  # which takes a second
    assert re.search(r"\rtiming\.\.\. [\d.]+ s\r +\r$", os.read(screen, 4096).decode())
    os.close(screen)
    os.close(terminal)
