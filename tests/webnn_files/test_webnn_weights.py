"""The weights files beside a graph."""

import numpy as np
import pytest
import weftnn
from graph_files import X, graph_text, load, run, write_blob, write_safetensors
from numpy.testing import assert_array_equal

# Large enough to stay in the file until the graph is compiled.
W = np.random.default_rng(0).integers(-9, 9, (3, 2000)).astype(np.float32)
ODD = np.zeros(3, np.uint8)  # misaligns what follows it


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "net.v1.webnn"
    path.write_text(graph_text("y = matmul(x, w);", 'w: f32[3, 2000] @weights("layer__fc_w");'))
    return path


@pytest.mark.parametrize("name", ["net.v1.safetensors", "net.v1.SAFETENSORS", "model.safetensors"])
def test_safetensors(graph, name):
    write_safetensors(graph.with_name(name), {"odd": ("U8", ODD), "layer::fc.w": ("F32", W)})
    loaded = load(graph)
    graph.with_name(name).write_bytes(b"")
    assert_array_equal(loaded.run({"x": X})["y"], X @ W)


@pytest.mark.parametrize("header", [b"", b"WGWT\1\0\0\0"])
@pytest.mark.parametrize("names", [("net.v1.weights", "net.v1.manifest.json"), ("model.weights", "manifest.json")])
def test_manifest_and_blob(graph, names, header):
    write_blob(*map(graph.with_name, names), {"odd": ODD, "layer::fc.w": W}, header)
    assert_array_equal(run(graph), X @ W)


def test_the_graphs_own_file_and_the_exact_name_come_first(graph):
    write_safetensors(graph.with_name("model.safetensors"), {"layer__fc_w": ("F32", -W)})
    write_blob(graph.with_suffix(".weights"), graph.with_name("manifest.json"), {"layer::fc.w": -W, "layer__fc_w": W})
    assert_array_equal(run(graph), X @ W)


def test_bfloat16_is_widened(graph):
    write_safetensors(graph.with_suffix(".safetensors"), {"layer__fc_w": ("BF16", W.view(np.uint16)[:, 1::2])})
    assert_array_equal(run(graph), X @ W)


@pytest.mark.parametrize("storage", ["safetensors", "packed blob", "a byte each"])
def test_four_bit_weights(storage, tmp_path):
    graph = tmp_path / "q.webnn"
    consts = "q: i4[3]; s: f32[1] @scalar(2); z: i4[1] @bytes([0]);"
    graph.write_text(graph_text("y = dequantizeLinear(q, s, z);", consts))
    packed = np.array([0x7F, 0x08], np.uint8)
    if storage == "safetensors":
        write_safetensors(tmp_path / "q.safetensors", {"q": ("U8", packed)}, {"rustnn.webnn.packed4": "1"})
    else:
        values = packed if storage == "packed blob" else np.array([-1, 7, -8], np.int8)
        write_blob(tmp_path / "q.weights", tmp_path / "manifest.json", {"q": values})
    assert_array_equal(run(graph), [-2, 14, -16])


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"other": ("F32", W)}, 'webnn:3:10: the weights "layer__fc_w" are not in net.v1.safetensors'),
        ({"layer::fc.w": ("F32", W), "layer__fc.w": ("F32", W)}, "are ambiguous"),
        ({"layer__fc_w": ("F32", W.T)}, r'it is "F32" \[2000, 3\], but float32\[3, 2000\] is stored as'),
        ({"layer__fc_w": ("I32", W)}, 'it is "I32"'),
        ({"layer__fc_w": ("F32", W.astype(np.float16))}, "it has 12000 bytes of data"),
    ],
)
def test_weights_that_dont_fit(graph, tensors, message):
    write_safetensors(graph.with_suffix(".safetensors"), tensors)
    with pytest.raises(weftnn.Error, match=message):
        load(graph)


@pytest.mark.parametrize(("length", "message"), [(0, "not a safetensors file"), (20, "truncated"), (-1, "truncated")])
def test_truncated_safetensors(graph, length, message):
    path = graph.with_suffix(".safetensors")
    write_safetensors(path, {"layer__fc_w": ("F32", W)})
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(weftnn.Error, match=f"net.v1.safetensors:.*{message}"):
        load(graph)


def test_missing_files_are_named(graph):
    blob, manifest = graph.with_suffix(".weights"), graph.with_name("manifest.json")
    with pytest.raises(weftnn.Error, match=r"none of net\.v1\.safetensors, net\.v1\.weights, model\.safetensors"):
        load(graph)
    with pytest.raises(weftnn.Error, match="must be loaded from its path"):
        load(graph.read_bytes())
    write_blob(blob, manifest, {"layer__fc_w": W})
    blob.write_bytes(b"short")
    with pytest.raises(weftnn.Error, match=r"manifest\.json:1:\d+: the weights file looks truncated"):
        load(graph)
    manifest.unlink()
    with pytest.raises(weftnn.Error, match=r"none of net\.v1\.manifest\.json, manifest\.json"):
        load(graph)


def test_links_may_lead_only_to_where_the_graph_is(graph, tmp_path):
    write_safetensors(tmp_path / "blob", {"layer__fc_w": ("F32", W)})
    snapshot = tmp_path / "snapshot"
    snapshot.mkdir()
    (snapshot / "model.safetensors").symlink_to("../blob")
    (snapshot / "linked.webnn").symlink_to(graph)
    assert_array_equal(run(snapshot / "linked.webnn"), X @ W)
    (snapshot / "copied.webnn").write_bytes(graph.read_bytes())
    with pytest.raises(weftnn.Error, match="must be inside the model's folder"):
        load(snapshot / "copied.webnn")
