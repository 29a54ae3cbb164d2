"""Graphs from rustnn and webnn-graph. The command's tests inspect those whose weights are not at hand."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from graph_files import load, write_safetensors
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).resolve().parents[3] / "shared" / "webnn-files"

pytestmark = pytest.mark.skipif(not ROOT.is_dir(), reason=f"there are no samples in {ROOT}")


@pytest.mark.parametrize(("suffix", "rhs"), [("webnn", 1), ("json", [[1, 2], [3, 4]])])
def test_sample_graph(suffix, rhs):
    lhs = np.float32([[10, 20], [30, 40]])
    assert_array_equal(load(ROOT / "rustnn" / f"sample_graph.{suffix}").run({"lhs": lhs})["sum"], lhs + rhs)


@pytest.mark.parametrize(("suffix", "weights"), [("webnn", np.full(12, 0.5)), ("json", np.arange(1, 13) / 10)])
def test_toy_transformer(suffix, weights):
    x = np.float32([[1, 2, 3, 4]])
    results = load(ROOT / "rustnn" / f"toy_transformer.{suffix}").run({"input": x})
    assert_allclose(results["probs"], x @ weights.reshape(4, 3), rtol=1e-6)


def test_dynamic_image(tmp_path):
    weights = np.float32([1, 10, 100, 1000])
    write_safetensors(tmp_path / "model.safetensors", {"filter": ("F32", weights.reshape(1, 4, 1, 1))})
    graph = load(Path(shutil.copy(ROOT / "excerpts" / "dynamic_image.webnn", tmp_path)))
    for h, w in ((2, 4), (6, 8)):
        x = np.arange(h * w, dtype=np.float32).reshape(1, 1, h, w)
        blocks = np.einsum("iajb,ab->ij", x.reshape(h // 2, 2, w // 2, 2), weights.reshape(2, 2)) / 2
        assert_array_equal(graph.run({"input": x})["output"][0, 0], blocks.repeat(2, 0).repeat(2, 1))


def test_resnet_head_with_its_manifest(tmp_path):
    for name in ("resnet_head.webnn", "resnet_head.manifest.json"):
        shutil.copy(ROOT / "webnn-graph" / name, tmp_path)
    rng = np.random.default_rng(0)
    x, w, b = (rng.standard_normal(shape, np.float32) / 8 for shape in ((1, 2048), (2048, 1000), 1000))
    (tmp_path / "resnet_head.weights").write_bytes(b"WGWT\1\0\0\0" + w.tobytes() + b.tobytes())
    powers = np.exp(x.astype(np.float64) @ w + b)
    assert_allclose(load(tmp_path / "resnet_head.webnn").run({"x": x})["probs"], powers / powers.sum(), rtol=1e-4)
