"""Selection, indexing, functions and random numbers, beyond the sizes and values of the node tests."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import weftnn
from onnx import TensorProto
from onnx_models import (
    assert_matches_onnxruntime,
    assert_same,
    both_backends,
    declare,
    load,
    make_model,
    node,
    operator,
    random,
)


def integers(low, high, *shape):
    return np.random.default_rng(shape).integers(low, high, shape)


@both_backends
def test_nonzero_and_compress(backend, tmp_path):
    nonzero = operator(tmp_path, backend, "NonZero", [random(1, 1, 1)])
    for x in (integers(0, 2, 3, 17, 5), np.zeros((2, 1, 2)), np.zeros((2, 0, 2)), [[[np.nan, -0.0]]]):
        assert_same(nonzero(x), np.array(np.nonzero(x)))
    compress = operator(tmp_path, backend, "Compress", (random(1, 1), [False] * 3), axis=-1)
    assert_same(compress(random(2, 5), [True, False, True]), random(2, 5)[:, [0, 2]])
    with pytest.raises(weftnn.Error, match=r"Compress y.*index 2"):
        compress(random(2, 2), [True, False, True])


@both_backends
@pytest.mark.parametrize("axis", [None, 1])
@pytest.mark.parametrize("is_sorted", [0, 1])
def test_unique(backend, axis, is_sorted, tmp_path):
    nodes = [node("Unique", "x", "y first inverse counts", axis=axis, sorted=is_sorted)]
    graph = load(make_model(nodes, [declare("x", [5, "n"], np.int64)]), tmp_path, backend)
    for count in (0, 1, 97):
        x = integers(-1, 2, 5, count) + 2**60
        _, first, inverse, counts = np.unique(x, True, True, True, axis=axis)
        order = np.arange(len(first)) if is_sorted else np.argsort(first)
        expected = np.take(x, first[order], axis), first[order], np.argsort(order)[inverse.ravel()], counts[order]
        for actual, wanted in zip(graph.run({"x": x}).values(), expected, strict=True):
            assert_same(actual, wanted)


@both_backends
def test_top_k(backend, tmp_path):
    x = integers(0, 50, 300, 2).astype(np.float16)
    top = operator(tmp_path, backend, "TopK", (x, [1]), "y i", axis=0)
    for k in (0, 7, 300):
        assert_same(top(x, [k])[1], np.argsort(-x, 0, kind="stable")[:k])
    for k in (-1, 301):
        with pytest.raises(weftnn.Error, match="TopK y"):
            top(x, [k])


@both_backends
@pytest.mark.parametrize("centered", [0, 1])
def test_non_max_suppression(backend, centered, tmp_path):
    nodes = [node("NonMaxSuppression", "boxes scores most overlap least", center_point_box=centered)]
    inputs = [declare("boxes", [2, "n", 4]), declare("scores", [2, 3, "n"]), declare("most", [1], np.int64)]
    model = make_model(nodes, inputs, {"overlap": np.float32([0.3]), "least": np.float32([-0.5])})
    feeds = [
        {"boxes": abs(random(2, count, 4)), "scores": random(2, 3, count), "most": np.array([most])}
        for count, most in ((300, 2**62), (40, 3), (5, 0))
    ]
    assert_matches_onnxruntime(model, tmp_path, backend, *feeds)


@both_backends
def test_element_indices_may_be_smaller_than_the_data(backend, tmp_path):
    nodes = [node("GatherElements", "x i", "y", axis=1), node("ScatterElements", "x j y", "z", axis=1, reduction="add")]
    inputs = [declare("x", ["a", "b", "c"]), *(declare(name, ["d", "e", "f"], np.int64) for name in "ij")]
    feeds = [
        {"x": random(4, 3, 5), "i": integers(-3, 3, *shape), "j": integers(-2, 2, *shape)}
        for shape in ((4, 7, 5), (2, 2, 3))
    ]
    assert_matches_onnxruntime(make_model(nodes, inputs, outputs=["y", "z"]), tmp_path, backend, *feeds)


@both_backends
def test_gather_nd_with_batch_axes(backend, tmp_path):
    x, indices = random(2, 3, 4, 5), integers(-4, 4, 2, 3, 6, 1)
    gather = operator(tmp_path, backend, "GatherND", (x, indices), batch_dims=2)
    assert_same(gather(x, indices), np.take_along_axis(x, indices, 2))


@both_backends
@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("Gather", [[3]]),
        ("GatherElements", [[[[3]]]]),
        ("GatherND", [[[0, 3]]]),
        ("ScatterElements", [[[[3]]], random(1, 1, 1)]),
        ("ScatterND", [[[0, 0, 3]], random(1)]),
        ("TensorScatter", [random(3, 1, 3), [0, 3, 0]]),
        ("ReverseSequence", [[1, 4, 1]]),
    ],
)
def test_an_index_out_of_range_names_the_node(backend, op, arguments, tmp_path):
    arguments = [random(3, 3, 3), *arguments]
    with pytest.raises(weftnn.Error, match=f"{op} y.*index 3 is outside"):
        operator(tmp_path, backend, op, arguments, opset=24)(*arguments)


@both_backends
@pytest.mark.parametrize("op", ["Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "Expm1", "Log1p", "Sinh"])
def test_functions_over_all_floats(backend, op, tmp_path):
    magnitudes = np.concatenate([np.geomspace(1e-30, 3e38, 999), 1 + np.arange(-9, 9) * 2.0**-23, [0, 89.3, np.inf]])
    x = np.float32([*magnitudes, *-magnitudes, np.nan])
    with np.errstate(all="ignore"):
        expected = getattr(np, op.lower())(x.astype(np.float64)).astype(np.float32)
    assert_same(operator(tmp_path, backend, op, [x], opset=29)(x), expected, rtol=1e-6, atol=0)


@both_backends
def test_reverse_sequence(backend, tmp_path):
    x = np.arange(6).reshape(2, 3)
    reverse = operator(tmp_path, backend, "ReverseSequence", (x, [0, 0]), batch_axis=0, time_axis=1)
    assert_same(reverse(x, [2, 0]), [[1, 0, 2], [3, 4, 5]])
    with pytest.raises(weftnn.Error, match=r"ReverseSequence y.*shortest length is -1"):
        reverse(x, [2, -1])


@both_backends
def test_determinant(backend, tmp_path):
    x = random(4, 7, 7)
    x[0, :, 0] = 0
    x[1] = np.eye(7)[::-1]
    graph = load(make_model([node("Det", "x")], [declare("x", ["n", 7, 7])]), tmp_path, backend)
    assert_same(graph.run({"x": x})["y"], np.linalg.det(x))


def noise_model(op="RandomNormalLike", **attributes):
    return make_model([node(op, "x", **attributes)], [declare("x", ["a", "b"])])


def draws(graph, count, shape=(300, 200)):
    return [graph.run({"x": np.zeros(shape, np.float32)})["y"] for _ in range(count)]


@both_backends
def test_a_seed_repeats_from_load_to_load_but_not_from_run_to_run(backend, tmp_path):
    first, second = draws(load(noise_model(seed=3.0), tmp_path, backend), 2)
    assert_same(draws(load(noise_model(seed=3.0), tmp_path, backend), 2)[1], second, 0, 0)
    others = [draws(load(noise_model(seed=seed), tmp_path, backend), 1)[0] for seed in (4.0, None, None)]
    correlations = np.corrcoef([x.ravel() for x in (first, second, *others)])
    assert np.abs(correlations - np.eye(5)).max() < 0.04  # ten deviations


@both_backends
def test_noise_is_neither_folded_nor_merged(backend, tmp_path):
    nodes = [*(node("RandomUniform", "", name, shape=[8]) for name in "ab"), node("Sub", "a b")]
    graph = load(make_model(nodes, []), tmp_path, backend)
    assert graph.run({})["y"].any()
    assert (graph.run({})["y"] != graph.run({})["y"]).any()


def test_concurrent_runs_share_out_the_same_draws(tmp_path):
    alone = draws(load(noise_model(seed=1.0), tmp_path, "cpu"), 8)
    graph = weftnn.load(tmp_path / "model.onnx", threads=3)
    with ThreadPoolExecutor(4) as pool:
        together = [x for pair in pool.map(draws, [graph] * 4, [2] * 4) for x in pair]
    assert sorted(x.tobytes() for x in together) == sorted(x.tobytes() for x in alone)


@both_backends
def test_distributions(backend, tmp_path):
    def quantiles(op, **attributes):
        return np.quantile(
            draws(load(noise_model(op, seed=0.0, **attributes), tmp_path, backend), 1), [0.025, 0.5, 0.84]
        )

    assert quantiles("RandomNormalLike", mean=1.0, scale=2.0) == pytest.approx([-2.92, 1, 2.99], abs=0.08)
    assert quantiles("RandomUniformLike", low=-1.0, high=3.0) == pytest.approx([-0.9, 1, 2.36], abs=0.03)

    chances = np.float32([0, 0.2, 0.5, 0, 0.3, 0])
    flips = operator(tmp_path, backend, "Bernoulli", [[chances]], seed=0.0, dtype=TensorProto.INT32)
    assert flips(np.tile(chances, (9000, 1))).mean(0) == pytest.approx(chances, rel=0.07)
    choose = operator(tmp_path, backend, "Multinomial", [[chances]], seed=0.0, sample_size=9000)
    with np.errstate(divide="ignore"):
        assert np.bincount(choose([np.log(chances) + 500])[0], minlength=6) / 9000 == pytest.approx(chances, rel=0.07)


@both_backends
def test_dropout_in_training(backend, tmp_path):
    x = random(9000)
    dropout = operator(tmp_path, backend, "Dropout", (x, np.float32(0), False), "y mask", seed=1)
    assert_same(dropout(x, 0.75, False)[0], x)
    y, mask = dropout(x, 0.75, True)
    assert_same(y, x * mask * 4)
    assert mask.mean() == pytest.approx(0.25, abs=0.02)


@both_backends
@pytest.mark.parametrize(("shifted", "max_axis", "keep"), [("x", 1, 1), ("x", 1, 0), ("x", 0, 1), ("other", 1, 1)])
def test_a_spelled_out_log_softmax_and_its_near_misses(backend, shifted, max_axis, keep, tmp_path):
    nodes = [
        node("ReduceMax", "x", "largest", axes=[max_axis], keepdims=keep),
        node("Sub", f"{shifted} largest", "shifted"),
        node("Exp", "shifted", "terms"),
        node("ReduceSum", "terms", "sum", axes=[1], keepdims=0),
        node("Log", "sum"),
    ]
    model = make_model(nodes, [declare("x", [3, 3]), declare("other", [3, 3])], opset=11)
    assert_matches_onnxruntime(model, tmp_path, backend, {"x": random(3, 3), "other": random(3, 3) * 9 - 20})


@both_backends
@pytest.mark.parametrize("masked", [False, True])
def test_float16_probabilities_reach_a_product_unrounded(backend, masked, tmp_path):
    nodes = [
        node("Softmax", "x", "p"),
        node("Where", "keep p zero", "masked"),
        node("MatMul", "masked v" if masked else "p v"),
    ]
    constants = {"v": np.float16([[0], [60000]]), "keep": True, "zero": np.float16(0)}
    graph = load(make_model(nodes, [declare("x", [1, 2], np.float16)], constants), tmp_path, backend)
    # exp(-17) is 4e-8, and the nearest float16 is 6e-8.
    assert_same(graph.run({"x": np.float16([[0, -17]])})["y"], np.float16([[60000 * np.exp(-17)]]))
