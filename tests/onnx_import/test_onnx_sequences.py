"""Recurrent layers and signals, each loaded once and run at several lengths."""

import numpy as np
import pytest
import weftnn
from onnx_models import assert_same, both_backends, check_node, declare, load, make_model, node, random

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
HIDDEN = 5


def layer(op, direction="forward", lengths=False, peepholes=False, **attributes):
    """The node, its feeds and its weights."""
    directions, rows = 2 if direction == "bidirectional" else 1, GATES[op] * HIDDEN
    weights = {"w": random(directions, rows, 3), "r": random(directions, rows, HIDDEN) / 3}
    weights["b"] = random(directions, 2 * rows)
    if peepholes:
        weights["p"] = random(directions, 3 * HIDDEN)
    feeds = []
    for steps, batch in [(6, 4), (1, 2)]:
        feed = {"x": random(steps, batch, 3), "h": random(directions, batch, HIDDEN)}
        if op == "LSTM":
            feed["c"] = feed["h"][..., ::-1].copy()
        if attributes.get("layout"):
            feed = {name: value.swapaxes(0, 1).copy() for name, value in feed.items()}
        if lengths:
            feed["lengths"] = np.array([steps, 0, 1, 3][:batch], np.int32)
        feeds.append(feed)
    names = ["x", "w", "r", "b", "lengths", "h", "c", "p"][: 8 if op == "LSTM" else 6]
    inputs = " ".join(name if name in weights or name in feeds[0] else "_" for name in names)
    outputs = "y y_h y_c" if op == "LSTM" else "y y_h"
    return node(op, inputs, outputs, hidden_size=HIDDEN, direction=direction, **attributes), feeds, weights


@both_backends
@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_directions_lengths_and_layouts(direction, op, backend, tmp_path):
    check_node(*layer(op, direction), tmp_path, backend)
    check_node(*layer(op, direction, lengths=True), tmp_path, backend)
    check_node(*layer(op, direction, layout=1), tmp_path, backend, oracle="onnx")


@both_backends
@pytest.mark.parametrize(
    ("op", "options"),
    [
        ("LSTM", {"peepholes": True}),
        ("LSTM", {"input_forget": 1}),
        ("GRU", {"linear_before_reset": 1}),
        ("GRU", {"linear_before_reset": 1, "lengths": True}),
        *((op, {"clip": 0.5}) for op in GATES),
        ("RNN", {"activations": ["Relu", "Softsign"]}),
        ("GRU", {"activations": ["Sigmoid", "Relu", "Sigmoid", "Tanh"]}),
        ("GRU", {"activations": ["HardSigmoid", "Softplus", "Sigmoid", "Elu"], "activation_alpha": [0.3, 0.7]}),
        (
            "LSTM",
            {
                "activations": ["Sigmoid", "LeakyRelu", "ScaledTanh", "HardSigmoid", "ThresholdedRelu", "Affine"],
                "activation_alpha": [0.1, 0.9, 0.25, 0.4, 0.3],
                "activation_beta": [0.8, 0.45, 0.1],
            },
        ),
    ],
)
def test_cell_variants(op, options, backend, tmp_path):
    check_node(*layer(op, "bidirectional", **options), tmp_path, backend)


@both_backends
def test_a_length_past_the_sequence_is_an_error(backend, tmp_path):
    step, feeds, weights = layer("GRU", lengths=True)
    graph = check_node(step, feeds, weights, tmp_path, backend)
    with pytest.raises(weftnn.Error, match=r"GRU.*index 7"):
        graph.run({**feeds[0], "lengths": np.full(4, 7, np.int32)})


@both_backends
@pytest.mark.parametrize(
    ("parts", "inverse", "onesided"), [(1, 0, 0), (2, 0, 0), (1, 0, 1), (1, 1, 0), (2, 1, 0), (2, 1, 1)]
)
def test_dft(parts, inverse, onesided, backend, tmp_path):
    form = {"inverse": inverse, "onesided": onesided}
    feeds = [{"x": random(2, 37, 3, parts)}, {"x": random(3, 12, 4, parts)}]
    check_node(node("DFT", "x", **form), feeds, {}, tmp_path, backend, opset=17, oracle="onnx")
    check_node(node("DFT", "x n", **form), feeds, {"n": 7}, tmp_path, backend, oracle="onnx")
    feeds = [{**feeds[0], "n": np.array(10), "axis": np.array(-3)}, {**feeds[1], "n": np.array(5), "axis": np.array(0)}]
    check_node(node("DFT", "x n axis", **form), feeds, {}, tmp_path, backend, oracle="onnx")


def test_dft_of_long_signals(tmp_path):
    graph = load(make_model([node("DFT", "x")], [declare("x", [1, "n", 1])]), tmp_path, "cpu")
    for length in [100_003, 160_000]:  # a prime, and one with small factors
        signal = random(1, length, 1)
        expected = np.fft.fft(signal.astype(np.float64), axis=1).astype(np.complex64)
        assert_same(graph.run({"x": signal})["y"], expected.view(np.float32))


@both_backends
@pytest.mark.parametrize("window", ["HannWindow", "HammingWindow", "BlackmanWindow"])
@pytest.mark.parametrize("periodic", [0, 1])
def test_stft(periodic, window, backend, tmp_path):
    nodes = [node(window, "size", "w", periodic=periodic), node("STFT", "x step w size", onesided=periodic)]
    feeds = [{"x": random(1, 100, 1)}, {"x": random(2, 20, 1)}]
    check_node(nodes, feeds, {"size": 20, "step": 7}, tmp_path, backend, oracle="onnx")


@both_backends
def test_mel_weight_matrix(backend, tmp_path):
    names = ["bands", "length", "rate", "low", "high"]
    feeds = [
        {
            name: np.array(x, np.float32 if i > 2 else np.int64)
            for i, (name, x) in enumerate(zip(names, row, strict=True))
        }
        for row in [(80, 400, 16000, 0, 8000), (40, 1024, 22050, 125, 7600)]
    ]
    check_node(node("MelWeightMatrix", " ".join(names)), feeds, {}, tmp_path, backend, oracle="onnx")
