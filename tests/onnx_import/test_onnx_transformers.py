"""Attention, Einsum and their kin at named sizes, against ONNX's reference evaluator and NumPy."""

import numpy as np
import pytest
import weftnn
from onnx.reference import ReferenceEvaluator
from onnx_models import assert_same, both_backends, declare, load, make_model, node, random


def assert_matches_onnx(op, shapes, outputs, folder, backend, *, feeds=lambda size: {}, **attributes):
    """`shapes` has a string of sizes for each input. `feeds` gives the inputs that aren't random float32."""
    shapes = {name: [int(s) if s.isdigit() else s for s in shape.split()] for name, shape in shapes.items()}
    runs = []
    for size in ({"b": 2, "s": 3, "t": 7, "p": 4}, {"b": 1, "s": 29, "t": 29, "p": 0}):
        size["all"] = size["t"] + size["p"]
        feed = {
            name: random(i + 1, *(size.get(s, s) for s in shape))[i] for i, (name, shape) in enumerate(shapes.items())
        }
        runs.append({name: array for name, array in (feed | feeds(size)).items() if name[0] != "_"})
    names = " ".join("_" if name[0] == "_" else name for name in shapes)
    inputs = [declare(name, shapes[name], array.dtype) for name, array in runs[0].items()]
    model = make_model([node(op, names, outputs, **attributes)], inputs, opset=29)
    graph = load(model, folder, backend)
    for feed in runs:
        for actual, expected in zip(graph.run(feed).values(), ReferenceEvaluator(model).run(None, feed), strict=True):
            assert_same(actual, expected)


HEADS = {"q": "b 6 s 5", "k": "b 2 t 5", "v": "b 2 t 3"}


@both_backends
@pytest.mark.parametrize(
    "attributes",
    [{}, {"is_causal": 1}, {"softcap": 1.5, "scale": 0.7}, {"left_window_size": 2, "right_window_size": 1}],
    ids=str,
)
@pytest.mark.parametrize("mask", ["s all", "b 1 s all", "b 6 s all", "s t"])
def test_attention_with_a_past(mask, attributes, backend, tmp_path):
    shapes = HEADS | {"mask": mask, "pk": "b 2 p 5", "pv": "b 2 p 3"}
    assert_matches_onnx("Attention", shapes, "y keys values", tmp_path, backend, **attributes)


@both_backends
@pytest.mark.parametrize("mode", range(4))
def test_attention_with_hidden_rows(mode, backend, tmp_path):
    def feeds(size):
        return {"mask": random(size["s"], size["t"]) > 0, "lengths": np.arange(size["b"]) + 2}

    shapes = {"q": "b s 12", "k": "b t 6", "v": "b t 4", "mask": "s t", "_k": "", "_v": "", "lengths": "b"}
    attributes = {"q_num_heads": 4, "kv_num_heads": 2, "is_causal": 1, "qk_matmul_output_mode": mode}
    assert_matches_onnx("Attention", shapes, "y keys values qk", tmp_path, backend, feeds=feeds, **attributes)


@both_backends
def test_attention_with_named_heads_and_features(backend, tmp_path):
    assert_matches_onnx("Attention", dict.fromkeys("qkv", "1 b s t"), "y", tmp_path, backend)


@both_backends
@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(interleaved, backend, tmp_path):
    def feeds(size):
        return {"ids": np.arange(size["b"] * size["s"]).reshape(size["b"], -1) % 9}

    shapes = {"x": "b s 20", "cos": "9 3", "sin": "9 3", "ids": "b s"}
    attributes = {"num_heads": 2, "rotary_embedding_dim": 6, "interleaved": interleaved}
    assert_matches_onnx("RotaryEmbedding", shapes, "y", tmp_path, backend, feeds=feeds, **attributes)


@both_backends
@pytest.mark.parametrize(
    ("op", "shapes", "outputs", "integers", "attributes"),
    [
        ("GroupedMatMul", {"x": "b t", "w": "3 t s", "i": "b 2", "bias": "3 s"}, "y", {"i": [[2, 0], [1, 1]]}, {}),
        ("TensorScatter", {"cache": "b 2 t 3", "x": "b 2 s 3", "i": "b"}, "y", {"i": [6, 1]}, {"mode": "circular"}),
        ("LayerNormalization", {"x": "b s t", "w": "t"}, "y mean inverse", {}, {}),
        ("RMSNormalization", {"x": "b s t", "w": "t"}, "y", {}, {"axis": 1}),
        ("MeanVarianceNormalization", {"x": "b 2 s t"}, "y", {}, {}),
        ("GeGLU", {"x": "b s", "gate": "b s"}, "y", {}, {"approximate": "tanh"}),
    ],
)
def test_other_layers(op, shapes, outputs, integers, attributes, backend, tmp_path):
    def feeds(size):
        return {name: np.int64(rows[: size["b"]]) for name, rows in integers.items()}

    assert_matches_onnx(op, shapes, outputs, tmp_path, backend, feeds=feeds, **attributes)


@both_backends
@pytest.mark.parametrize(
    ("widths", "attributes"),
    [
        ((12, 6, 8, 6, 1), {"q_num_heads": 4, "kv_num_heads": 2}),
        ((6, 6, 8, 4, 4), {"q_num_heads": 2, "kv_num_heads": 2, "v_num_heads": 4}),
    ],
)
def test_linear_attention(widths, attributes, backend, tmp_path):
    def feeds(size):
        # Short keys and a decay keep the state from growing.
        return {"k": random(size["b"], size["s"], 6) / 4, "decay": -np.abs(random(size["b"], size["s"], widths[3]))}

    q, k, v, decay, beta = (f"b s {width}" for width in widths)
    heads = attributes.get("v_num_heads", 2)
    shapes = {"q": q, "k": k, "v": v, "past": f"b {heads} 3 {8 // heads}", "decay": decay, "beta": beta}
    assert_matches_onnx("LinearAttention", shapes, "y state states", tmp_path, backend, feeds=feeds, **attributes)


@pytest.mark.parametrize("domain", ["", "com.microsoft"])
@pytest.mark.parametrize("key_heads", [4, 2])
def test_attention_is_fused(domain, key_heads, tmp_path):
    shapes = {"q": ["b", "s", 32], "k": ["b", "s", 8 * key_heads], "v": ["b", "s", 8 * key_heads]}
    feed = {name: random(2, 5, shape[2]) for name, shape in shapes.items()}
    inputs = [declare(name, shape) for name, shape in shapes.items()]
    if domain:
        layer = node("GroupQueryAttention", "q k v _ _ last total", domain=domain, num_heads=4, kv_num_heads=key_heads)
        extra = {"last": (["b"], np.int32([4, 4])), "total": ([], np.int32(5))}
    else:
        layer = node("Attention", "q k v mask", q_num_heads=4, kv_num_heads=key_heads, is_causal=1)
        extra = {"mask": (["b", 1, "rows", "columns"], random(2, 1, 5, 5) > 0)}
    inputs += [declare(name, shape, array.dtype) for name, (shape, array) in extra.items()]
    graph = load(make_model([layer], inputs, opset=24), tmp_path, "cpu")
    steps = graph.profile(feed | {name: array for name, (_, array) in extra.items()})
    assert sum(step.kind.startswith("attention") for step in steps) == 1


def einsum_model(equation, shapes, dtype=np.float32):
    inputs = [declare(f"x{i}", shape, dtype) for i, shape in enumerate(shapes)]
    return make_model([node("Einsum", " ".join(port.name for port in inputs), equation=equation)], inputs)


@both_backends
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [["n", 3], [3, "m"]]),
        ("ba", [["n", 3]]),
        ("aB", [["n", 3]]),
        ("ii", [["n", "n"]]),
        ("iji->ji", [["n", 2, "n"]]),
        ("iii,i->", [["n", "n", "n"], ["n"]]),
        ("i,j->ji", [["n"], ["m"]]),
        (", i -> i", [[], ["n"]]),
        ("bhqd,bhkd->bhqk", [[2, "n", "m", 4], [2, "n", 3, 4]]),
        ("...ij,...jk->...ik", [["n", 1, 2, 3], ["m", 3, 4]]),
        ("i...j,j...", [[2, "n", 3], [3, 1]]),
        ("ij,ij->i", [["n", 1], ["n", "m"]]),
        ("ab,cd,bc,de,x->ea", [["n", 2], [3, 4], [2, 3], [4, "m"], [5]]),
        ("ij,ij,ij->j", [["n", "m"]] * 3),
        ("abcdefg,abcdefg->abcdef", [[2, 1, 2, "n", 2, 2, "m"]] * 2),
    ],
)
def test_einsum(equation, shapes, dtype, backend, tmp_path):
    graph = load(einsum_model(equation, shapes, dtype), tmp_path, backend)
    generator = np.random.default_rng(0)
    for size in ({"n": 3, "m": 5}, {"n": 1, "m": 0}):
        # Small whole numbers, with which every type is exact.
        operands = [generator.integers(-2, 3, [size.get(s, s) for s in shape]).astype(dtype) for shape in shapes]
        actual = graph.run({f"x{i}": operand for i, operand in enumerate(operands)})["y"]
        assert_same(actual, np.einsum(equation, *operands), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij", "number of terms"),
        ("i,jk", "doesn't fit the shape"),
        ("i1,jk", "only letters"),
        ("......,jk", "only letters"),
        ("ij,jk->iz", "the output's z"),
        ("ij,jk->ii", "the output's i"),
        ("ii,jk", "repeated axis"),
        ("ij,ik", "Einsum y"),
    ],
)
def test_bad_einsum(equation, message, tmp_path):
    with pytest.raises(weftnn.Error, match=message):
        load(einsum_model(equation, [[2, 3], [3, 4]]), tmp_path)
