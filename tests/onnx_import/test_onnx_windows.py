"""Convolution and pooling over any number of axes, each loaded once and run at several sizes."""

import numpy as np
import pytest
import weftnn
from onnx_models import assert_matches_onnxruntime, both_backends, check_node, declare, load, make_model, node, random

SIZES = [(7, 9, 8), (10, 6, 11)]
each_rank = pytest.mark.parametrize("rank", [1, 2, 3])


def images(rank, channels=4):
    return [{"x": random(batch + 1, channels, *size[:rank])} for batch, size in enumerate(SIZES)]


def cut(attributes, rank):
    """Lists are written for three axes, and pads for both ends of each."""
    result = {name: value[:rank] if isinstance(value, list) else value for name, value in attributes.items()}
    if "pads" in attributes:
        result["pads"] += attributes["pads"][3 : 3 + rank]
    return result


@both_backends
@each_rank
@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"pads": [2, 0, 1, 1, 1, 0], "strides": [2, 1, 3], "dilations": [2, 2, 1], "group": 2},
        {"auto_pad": "SAME_LOWER", "strides": [2, 3, 1], "group": 4},
    ],
)
def test_conv(attributes, rank, backend, tmp_path):
    weights = {"w": random(8, 4 // attributes.get("group", 1), *(3, 2, 4)[:rank]), "b": random(8)}
    check_node(node("Conv", "x w b", **cut(attributes, rank)), images(rank), weights, tmp_path, backend)


@both_backends
@each_rank
@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"pads": [2, 0, 1, 1, 1, 0], "strides": [2, 1, 3], "dilations": [2, 2, 1], "group": 2},
        {"strides": [4, 2, 3], "output_padding": [3, 1, 0], "pads": [0, 1, 0, 1, 0, 0], "group": 4},
        {"auto_pad": "SAME_LOWER", "strides": [2, 1, 3]},
        {"auto_pad": "SAME_UPPER", "strides": [2, 1, 3]},
        {"output_shape": [14, 11, 17], "strides": [2, 2, 2]},
    ],
)
def test_conv_transpose(attributes, rank, backend, tmp_path):
    weights = {"w": random(4, 3, *(3, 2, 4)[:rank]), "b": random(3 * attributes.get("group", 1))}
    check_node(node("ConvTranspose", "x w b", **cut(attributes, rank)), images(rank), weights, tmp_path, backend)


@both_backends
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_the_filter_decides_a_named_channel_count(op, backend, tmp_path):
    model = make_model([node(op, "x w")], [declare("x", ["n", "c", "t"])], {"w": random(4, 4, 3)})
    graph = assert_matches_onnxruntime(model, tmp_path, backend, *images(1))
    with pytest.raises(weftnn.Error, match="channel count is 3"):
        graph.run({"x": random(1, 3, 5)})


WINDOWS = [
    {"kernel_shape": [3, 2, 2]},
    {"kernel_shape": [3, 2, 3], "strides": [2, 3, 2], "pads": [1, 0, 2, 2, 1, 0], "ceil_mode": 1},
    {"kernel_shape": [2, 3, 2], "strides": [3, 2, 1], "pads": [1, 1, 0, 0, 1, 1], "dilations": [2, 1, 3]},
    {"kernel_shape": [3, 3, 2], "strides": [2, 1, 2], "auto_pad": "SAME_UPPER"},
]


@both_backends
@each_rank
@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize(
    ("op", "extra"),
    [("AveragePool", {}), ("AveragePool", {"count_include_pad": 1}), ("LpPool", {}), ("LpPool", {"p": 3})],
)
def test_pools(op, extra, window, rank, backend, tmp_path):
    check_node(node(op, "x", **cut(window, rank), **extra), images(rank), {}, tmp_path, backend)


@both_backends
@each_rank
@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("order", [0, 1])
def test_max_pool_finds_the_first_of_equal_values(order, window, rank, backend, tmp_path):
    feeds = [{"x": feed["x"].round()} for feed in images(rank)]
    check_node(node("MaxPool", "x", "y i", **cut(window, rank), storage_order=order), feeds, {}, tmp_path, backend)


@both_backends
def test_max_unpool(backend, tmp_path):
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    nodes = [node("MaxPool", "x", "p i", **window), node("Shape", "x", "s"), node("MaxUnpool", "p i s", **window)]
    check_node(nodes, images(2), {}, tmp_path, backend)


@both_backends
def test_max_unpool_names_an_index_out_of_range(backend, tmp_path):
    inputs = [declare("x", [1, 1, 2]), declare("i", [1, 1, 2], np.int64)]
    graph = load(make_model([node("MaxUnpool", "x i", kernel_shape=[2], strides=[2])], inputs), tmp_path, backend)
    with pytest.raises(weftnn.Error, match=r"MaxUnpool.*index 4"):
        graph.run({"x": random(1, 1, 2), "i": np.array([[[0, 4]]])})


@both_backends
def test_col2im(backend, tmp_path):
    feeds = [
        {"x": random(2, 18, blocks), "image": np.array(image)} for blocks, image in [(3 * 5, [6, 7]), (5 * 2, [9, 4])]
    ]
    step = node("Col2Im", "x image block", strides=[2, 1], dilations=[1, 2], pads=[1, 0, 1, 0])
    check_node(step, feeds, {"block": [3, 2]}, tmp_path, backend)


@both_backends
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose", "AveragePool"])
def test_float16_volumes(op, backend, tmp_path):
    feeds = [{"x": feed["x"].astype(np.float16)} for feed in images(3)]
    weights = {} if op == "AveragePool" else {"w": random(4, 4, 3, 2, 2).astype(np.float16)}
    check_node(node(op, " ".join(["x", *weights]), kernel_shape=[3, 2, 2]), feeds, weights, tmp_path, backend)
