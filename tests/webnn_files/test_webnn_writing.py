"""What the builder saves."""

import json

import numpy as np
import pytest
import weftnn
from graph_files import X, graph_text, load, read_safetensors, run, write_blob, write_safetensors
from numpy.testing import assert_array_equal

both_forms = pytest.mark.parametrize("suffix", [".webnn", ".JSON"])

W = np.arange(60, dtype=np.float32).reshape(3, 20)


@pytest.fixture
def b():
    return weftnn.GraphBuilder(weftnn.Context(threads=1))


def product(b, weights):
    return {"y": b.input("x", "float32", [2, 3]) @ weights}


def save_product(weights, path):
    b = weftnn.GraphBuilder(weftnn.Context(threads=1))
    b.save(product(b, weights), path)


def test_text(b):
    x = b.input("x", "float32", [weftnn.Dimension("n", 8), "m"])
    flat = b.reshape(b.relu(x * 0.1, label="stem"), [x.shape[0] * x.shape[1]], label="to a row")
    outputs = {"y": b.cast(flat, "int32"), "same.x": b.identity(x)}
    assert b.webnn_text(outputs, max_size=4).splitlines() == [
        'webnn_graph "graph" v2 {',
        "  inputs {",
        '    x: f32[dyn("n", 8), dyn("m", 4)];',
        "  }",
        "  consts {",
        "    const_1: f32[] @scalar(0.1);",
        "  }",
        "  nodes {",
        "    mul_2 = mul(x, const_1);",
        "    stem = relu(mul_2);",
        '    reshape_3 = reshape(stem, newShape=[{"name": "m * n", "maxSize": 32}], label="to a row");',
        '    y = cast(reshape_3, to="int32");',
        "    same.x = identity(x);",
        "  }",
        "  outputs {",
        "    y;",
        "    same.x;",
        "  }",
        "}",
    ]
    assert b.build(outputs).run({"x": X})["y"].shape == (6,)


def test_text_holds_its_weights(b):
    assert_array_equal(run(b.webnn_text(product(b, W))), X @ W)


def test_optional_operands_are_spelled_as_rustnn_reads_them(b):
    bias = b.input("a.bias", "float32", [1])
    image = b.conv2d(b.input("x", "float32", [1, 1, 2, 2]), b.input("aW", "float32", [1, 1, 1, 1]), bias=bias)
    lines = b.webnn_text({"y": b.instance_normalization(image, bias=bias)})
    assert "conv2d(x, aW, identity_1);" in lines
    assert "instanceNormalization(conv2d_2, bias=3);" in lines


@both_forms
def test_names(b, suffix, tmp_path):
    names = ["x", "a b", "a_b", "past.0.key", "past_0_key", "0", "größe", 'q"\n#', "trueValue", "onnx::y", "\udcff"]
    total = b.concat([b.input(name, "float32", [1]) for name in names], 0)
    outputs = {"x": total, "out:0": -total, "y": total, "y.2": total}
    path = tmp_path / f"m{suffix}"
    renamed = b.save(outputs, path)
    changed = [(renaming.role, renaming.old) for renaming in renamed]
    if suffix == ".JSON":
        assert changed == [("input", "\udcff")]
        assert list(json.loads(path.read_bytes())["outputs"]) == list(outputs)
    else:
        inputs = ["a b", "past_0_key", "0", "größe", 'q"\n#', "onnx::y", "\udcff"]
        assert changed == [*(("input", name) for name in inputs), ("output", "x"), ("output", "out:0")]
        assert '# The output out_0 was "out:0".' in path.read_text()

    new = {(role, old): new for role, old, new in renamed}
    results = load(path).run({new.get(("input", name), name): np.float32([i]) for i, name in enumerate(names)})
    assert list(results) == [new.get(("output", name), name) for name in outputs]
    assert_array_equal(list(results.values()), np.outer([1, -1, 1, 1], range(len(names))))


@both_forms
@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan, -0.0])
def test_numbers_without_a_literal(b, value, dtype, suffix, tmp_path):
    x = b.input("x", dtype, ["n", 3])
    outputs = {
        "padded": b.pad(x, [1, 0], [0, 2], value=value),
        "edged": b.pad(x, [1, 0], [0, 2], mode="edge", value=value),
        "low": b.clamp(x, min_value=value),
        "high": b.clamp(x, max_value=value),
        "sum": x + np.full(3, value if dtype != "int8" else 1, dtype),
    }
    path = tmp_path / f"m{suffix}"
    b.save(outputs, path)
    assert not any(word in path.read_text().lower() for word in ("inf", "nan", "null"))
    feeds = {"x": (X if dtype == "int8" else np.where(X == 1, np.nan, X)).astype(dtype)}
    actual = load(path).run(feeds)
    for name, expected in b.build(outputs).run(feeds).items():
        assert actual[name].tobytes() == expected.tobytes(), name


@both_forms
@pytest.mark.parametrize(("dtype", "value"), [("int64", -(2**53) - 1), ("uint64", 2**64 - 2), ("int32", 2**24 + 1)])
def test_integers_are_exact(b, dtype, value, suffix, tmp_path):
    x = b.input("x", dtype, [1])
    b.save({"y": b.pad(x + np.array(value, dtype), [1], [0], value=value)}, tmp_path / f"m{suffix}")
    assert run(tmp_path / f"m{suffix}", x=np.zeros(1, dtype)).tolist() == [value, value]


@both_forms
def test_formulas_of_sizes(b, suffix, tmp_path):
    x, z = b.input("x", "float32", ["n", 'odd "name"']), b.input("z", "float32", ["n + 1"])
    n, odd = x.shape
    sizes = [n + 1, z.shape[0], (odd - 1) // 2 * n, (odd * 3) // n, 9 - n]
    b.save({"y": b.expand(b.reduce_max(x) + b.reduce_max(z), sizes)}, tmp_path / f"m{suffix}")
    assert run(tmp_path / f"m{suffix}", x=X, z=W[0]).shape == (3, 20, 2, 4, 7)


@both_forms
def test_weights_go_into_safetensors(b, suffix, tmp_path):
    codes = np.arange(303).reshape(3, 101) % 16 - 8
    scale, zero = np.ones((1, 1), np.float32), b.constant([[0]], "int4")
    x = b.input("x", "float32", [2, 3])
    b.save({"y": x @ b.dequantize_linear(b.constant(codes, "int4"), scale, zero), "z": x @ W}, tmp_path / f"m{suffix}")
    metadata, tensors = read_safetensors(tmp_path / "m.safetensors")
    assert metadata["rustnn.webnn.packed4"] == "1"
    assert sorted(entry[:2] for entry in tensors.values()) == [("F32", [3, 20]), ("U8", [152])]
    assert_array_equal(run(tmp_path / f"m{suffix}"), X @ codes)


def test_graphs_that_share_a_weights_file_keep_theirs(tmp_path):
    text, tree, weights = (tmp_path / f"m.{suffix}" for suffix in ("webnn", "json", "safetensors"))
    save_product(W, text)
    save_product(W, tree)
    assert len(read_safetensors(weights)[1]) == 1
    for scale in (2, 3):
        save_product(W * scale, tree)
        assert_array_equal([run(text), run(tree)], [X @ W, X @ W * scale])
        assert len(read_safetensors(weights)[1]) == 2


def test_a_new_weights_file_hides_no_older_one(tmp_path):
    (tmp_path / "old.webnn").write_text(graph_text("y = matmul(x, w);", "w: f32[3, 20];"))
    write_blob(tmp_path / "model.weights", tmp_path / "manifest.json", {"w": -W})
    save_product(W, tmp_path / "model.json")
    assert_array_equal([run(tmp_path / "old.webnn"), run(tmp_path / "model.json")], [X @ -W, X @ W])


def test_another_tools_weights_are_never_lost(tmp_path):
    graph, weights = tmp_path / "model.webnn", tmp_path / "model.safetensors"
    write_safetensors(weights, {"w": ("F32", -W), "spare": ("F64", np.ones(2))}, {"format": "pt"})
    before = read_safetensors(weights)
    with pytest.raises(weftnn.Error, match=r"model\.safetensors, which belongs to something else"):
        save_product(W, graph)
    assert (list(tmp_path.iterdir()), read_safetensors(weights)) == ([weights], before)

    graph.write_text(graph_text("y = matmul(x, w);", "w: f32[3, 20];"))
    save_product(W, graph)
    metadata, tensors = read_safetensors(weights)
    assert metadata == before[0]
    assert all(tensors[name] == entry for name, entry in before[1].items())
    assert_array_equal(run(graph), X @ W)


def test_a_failure_changes_nothing(tmp_path):
    save_product(W, tmp_path / "m.json")
    (tmp_path / "m.webnn").mkdir()
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}
    for name, message in {"m.webnn": "Is a directory", "no/m.json": "No such file", "m.txt": "must be .onnx"}.items():
        with pytest.raises(weftnn.Error, match=message):
            save_product(-W, tmp_path / name)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("max_size", [0, 2**31, "8"])
def test_bad_bounds(b, max_size):
    with pytest.raises(weftnn.InvalidArgumentError, match="must be"):
        b.webnn_text(product(b, W), max_size=max_size)
