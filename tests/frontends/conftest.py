"""Small models, and ways to start the command and a fresh Python. pyproject.toml puts the built package on the path."""

import os
import subprocess
import sys
from itertools import count

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper


@pytest.fixture
def save_model(tmp_path):
    """Writes a model and returns its path. `inputs` maps names to (dtype, shape), and `outputs` names to dtypes."""
    numbers = count()

    def save(nodes, inputs, outputs, weights=None):
        def port(name, dtype, shape=None):
            return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)

        graph = helper.make_graph(
            nodes,
            "test",
            [port(name, *descriptor) for name, descriptor in inputs.items()],
            [port(name, dtype) for name, dtype in outputs.items()],
            [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()],
        )
        path = tmp_path / f"model{next(numbers)}.onnx"
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), path)
        return path

    return save


@pytest.fixture
def identity(save_model):
    """Makes a model whose output y is its input x."""

    def save(dtype, shape):
        return save_model([helper.make_node("Identity", ["x"], ["y"])], {"x": (dtype, shape)}, {"y": dtype})

    return save


@pytest.fixture
def weights():
    """Small integers, so that products are exact in any order of summation."""
    return np.random.default_rng(0).integers(-4, 5, (256, 256)).astype(np.float32)


@pytest.fixture
def dense(save_model, weights):
    """The path of a model that computes y = x @ weights for x of shape [batch, 256]."""
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"])]
    return save_model(nodes, {"x": ("float32", ["batch", 256])}, {"y": "float32"}, {"w": weights})


@pytest.fixture
def digits(pytestconfig):
    return pytestconfig.rootpath / "examples" / "digits"


@pytest.fixture
def command(pytestconfig, tmp_path):
    """Runs `weftnn` in a scratch folder."""

    def run(*arguments, **options):
        program = pytestconfig.rootpath / "build" / "release" / "weftnn"
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([program, *map(str, arguments)], cwd=tmp_path, text=True, timeout=60, **options)

    return run


@pytest.fixture
def fresh_python():
    """Runs a script in a process of its own, where it may hang, crash or run out of memory. Returns what it printed."""

    def run(script, *arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        line = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script, *map(str, arguments)]
        result = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=120)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run
