"""Quantized operators, against ONNX's reference evaluator and exact integers."""

import ml_dtypes
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_models import assert_same, both_backends, declare, load, make_model, node, random


def integers(dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)


def assert_exact(model, folder, backend, *feeds):
    graph = load(model, folder, backend)
    for feed in feeds:
        for actual, expected in zip(graph.run(feed).values(), ReferenceEvaluator(model).run(None, feed), strict=True):
            assert_same(actual, expected, rtol=0, atol=0)


@both_backends
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.uint16, ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize(
    ("shape", "attributes"),
    [
        ((), {}),
        ((5,), {"axis": 1}),
        ((6,), {"axis": -1}),
        ((3, 5, 2), {"axis": 2, "block_size": 3}),
        ((3, 2, 6), {"block_size": 4}),
    ],
    ids=["tensor", "axis", "last axis", "blocks", "short last block"],
)
def test_round_trip(shape, attributes, dtype, backend, tmp_path):
    constants = {"s": np.float32(np.abs(random(*shape)) + 0.1), "z": integers(dtype, *shape)}
    nodes = [node("QuantizeLinear", "x s z", "q", **attributes), node("DequantizeLinear", "q s z", **attributes)]
    model = make_model(nodes, [declare("x", ["n", 5, 6])], constants)
    assert_exact(model, tmp_path, backend, *({"x": random(3, 5, 6) * spread} for spread in (3, 1e5)))


@both_backends
def test_dynamic_quantization(backend, tmp_path):
    model = make_model([node("DynamicQuantizeLinear", "x", "y scale zero")], [declare("x", ["n"])])
    assert_exact(
        model, tmp_path, backend, *({"x": x} for x in (random(37), random(5) + 9, random(1) - 9, 0 * random(2)))
    )


@both_backends
@pytest.mark.parametrize("named", [False, True], ids=["fixed", "named"])
@pytest.mark.parametrize("depth", [1, 259, 3000, 20001])
def test_integer_sums_are_exact(depth, named, backend, tmp_path):
    # Large odd products, whose sums float32 would round.
    a, b = integers(np.uint8, 2, 3, depth) | 0xF1, integers(np.int8, depth, 5) & 15 | 0x71
    zero_points = {"az": np.uint8([0, 2, 4]), "bz": np.int8([-128, -128, -126, 0, 7])}
    k = "k" if named else depth
    inputs = [declare("a", ["n", 3, k], np.uint8), declare("b", [k, 5], np.int8)]
    graph = load(make_model([node("MatMulInteger", "a b az bz")], inputs, zero_points), tmp_path, backend)
    expected = (np.int32(a) - zero_points["az"][:, None]) @ (np.int32(b) - zero_points["bz"])
    assert_same(graph.run({"a": a, "b": b})["y"], expected)


@both_backends
@pytest.mark.parametrize(
    ("filter_shape", "attributes"),
    [
        ((16, 64, 3, 3), {"pads": [1, 1, 1, 1]}),
        ((4, 32, 2, 3), {"group": 2, "strides": [2, 1], "dilations": [1, 2], "pads": [0, 1, 2, 0]}),
        ((64, 1, 3, 3), {"group": 64}),
    ],
)
def test_integer_convolution_is_exact(filter_shape, attributes, backend, tmp_path):
    constants = {
        "w": integers(np.uint8, *filter_shape) | 0xE1,
        "xz": np.uint8(2),
        "wz": integers(np.uint8, filter_shape[0]) & 6,
    }
    inputs = [declare("x", ["n", 64, "h", 8], np.uint8)]
    model = make_model([node("ConvInteger", "x w xz wz", **attributes)], inputs, constants)
    assert_exact(
        model, tmp_path, backend, *({"x": integers(np.uint8, n, 64, h, 8) | 0xE1} for n, h in [(1, 8), (2, 3)])
    )


@both_backends
@pytest.mark.parametrize(("op", "shape"), [("QLinearConv", (6, 4, 1, 2)), ("QLinearMatMul", (4, 6))])
def test_linear_products_with_a_scale_for_each_channel(op, shape, backend, tmp_path):
    # With powers of two for scales, float32 makes no error. An even zero point makes the order of rounding moot.
    constants = {"xs": np.float32(0.5), "xz": np.uint8(120), "w": integers(np.int8, *shape)}
    constants |= {
        "ws": np.float32(2.0 ** -np.arange(6)),
        "wz": integers(np.int8, 6),
        "ys": np.float32(32),
        "yz": np.uint8(100),
    }
    constants |= {"bias": np.int32(random(6) * 1000)} if op == "QLinearConv" else {}
    model = make_model([node(op, "x " + " ".join(constants))], [declare("x", ["n", 4, 3, 4], np.uint8)], constants)
    assert_exact(model, tmp_path, backend, *({"x": integers(np.uint8, n, 4, 3, 4)} for n in (1, 3)))


@both_backends
@pytest.mark.parametrize("word", [np.uint8, np.uint32])
@pytest.mark.parametrize("attributes", [{"bits": 4}, {"bits": 7}, {"radix": 3, "group_size": 39}], ids=str)
def test_packing(attributes, word, backend, tmp_path):
    code = declare("word", [], word).type.tensor_type.elem_type
    nodes = [
        node("Pack", "x", "words", axis=0, output_type=code, **attributes),
        node("Shape", "x", "shape"),
        node("Gather", "shape zero", "count"),
        node("Unpack", "words count", axis=0, **attributes),
    ]
    model = make_model(nodes, [declare("x", ["n", 2], np.uint8)], {"zero": 0}, ["words", "y"], opset=29)
    radix = attributes.get("radix") or 2 ** attributes["bits"]
    assert_exact(model, tmp_path, backend, *({"x": integers(np.uint8, n, 2) % radix} for n in (1, 83)))


@both_backends
@pytest.mark.parametrize(
    ("name", "size"),
    [("q4_0", 18), ("q4_1", 20), ("q5_0", 22), ("q5_1", 24), ("q8_0", 34), ("iq4_nl", 18), ("mxfp4", 17), ("q2_k", 84)],
)
def test_gguf_blocks(name, size, backend, tmp_path):
    blocks = integers(np.uint8, 6, size)
    blocks[:, [0, 1, 3, -3, -1]] &= 0xBF  # finite scales
    nodes = [node("DequantizePacked", "x", format=f"gguf:{name}", shape=[3, 512 if name == "q2_k" else 64])]
    assert_exact(
        make_model(nodes, [declare("x", [6 * size], np.uint8)], opset=29), tmp_path, backend, {"x": blocks.ravel()}
    )
