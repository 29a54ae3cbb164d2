"""Files that ONNX Runtime's optimizer and quantizer wrote agree with ONNX Runtime, as do their operators one by one."""

import numpy as np
import onnx
import onnxruntime
import pytest
import weftnn
from onnx import helper, numpy_helper

from bench.accuracy import TOLERANCE, relative_error
from bench.inputs import sentence_inputs
from bench.models import MODELS

SENTENCES = [(1, 1), (1, 17), (8, 33)]


def open_session(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Without VNNI, its default kernels for uint8 by int8 saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options)


def operators(path):
    return {node.op_type for node in onnx.load(path).graph.node}


def sentence_results(path):
    graph, session = weftnn.load(path, threads=2), open_session(path)
    for batch, length in SENTENCES:
        feed = sentence_inputs(length, batch)
        yield list(graph.run(feed).values()), session.run(None, feed)


@pytest.mark.parametrize("attention", ["Attention", "MultiHeadAttention"])
def test_optimized_minilm(attention, tmp_path):
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_model

    options = FusionOptions("bert")
    options.use_multi_head_attention = attention == "MultiHeadAttention"
    path = str(tmp_path / "optimized.onnx")
    source = str(MODELS["minilm-128"].path())
    optimize_model(source, "bert", 12, 384, options, opt_level=0).save_model_to_file(path)
    assert {attention, "SkipLayerNormalization", "BiasGelu"} <= operators(path)
    for actual, expected in sentence_results(path):
        assert relative_error(actual, expected) <= TOLERANCE


def test_quantized_minilm():
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    assert {"DynamicQuantizeLinear", "MatMulInteger"} <= operators(path)
    for (actual, expected), (_, unquantized) in zip(
        sentence_results(path), sentence_results(MODELS["minilm-128"].path()), strict=True
    ):
        # A last bit can send a value to the next step, and later layers spread that. So the measure is quantization's
        # own error, which the two engines' difference must stay under.
        assert np.linalg.norm(actual[0] - expected[0]) < np.linalg.norm(unquantized[0] - expected[0])


class Draw:
    """Makes a case's inputs, at a batch `b`, a length `s` and a past length `p`."""

    def __init__(self, b, s, p):
        self.b, self.s, self.p, self.t = b, s, p, s + p
        self.generator = np.random.default_rng(0)

    def __call__(self, *shape):
        return self.generator.standard_normal(shape).astype(np.float32)

    def below(self, limit, *shape, dtype=np.int32):
        return self.generator.integers(0, limit, shape).astype(dtype)

    def mask(self, *shape):
        mask = self.below(2, *shape)
        mask[..., 0] = 1
        return mask

    def tokens(self, *widths):
        return [self(self.b, self.s, width) for width in widths]

    def past(self, heads, features):
        return [self(self.b, heads, self.p, features) for _ in "kv"]

    def buffers(self, heads, features):
        """The same, with room to spare."""
        return [np.pad(past, [(0, 0), (0, 0), (0, 40 - self.p), (0, 0)]) for past in self.past(heads, features)]

    def lengths(self, total):
        return [np.full(self.b, total - 1, np.int32), np.array(total, np.int32)]


def projecting(d, width=24):
    return [d(d.b, d.s, 6), d(6, width), d(width)]


def n_bits(bits, zero_points):
    def inputs(d):
        zeros = {"packed": d.below(256, 5, -(-3 * bits // 8), dtype=np.uint8), "float": d(5, 3), "none": None}
        return [d(d.b, d.s, 40), d.below(256, 5, 3, 2 * bits, dtype=np.uint8), d(5, 3), zeros[zero_points], None, d(5)]

    return "MatMulNBits", "y", {"K": 40, "N": 5, "bits": bits, "block_size": 16}, inputs


TWO = {"num_heads": 2}
GROUPS = {"num_heads": 4, "kv_num_heads": 2}
# The operator, its outputs, its attributes and its inputs.
CASES = [
    ("Attention", "y", TWO, lambda d: [*projecting(d), d.mask(d.b, d.s)]),
    ("Attention", "y", TWO | {"mask_filter_value": -2.0}, lambda d: [*projecting(d), d.mask(d.b, d.s, d.s)]),
    (
        "Attention",
        "y",
        TWO | {"scale": 0.3},
        lambda d: [*projecting(d), d.below(d.s, d.b) + 1, None, d(1, 2, d.s, d.s)],
    ),
    ("Attention", "y", TWO, lambda d: [*projecting(d), np.int32([d.s] * d.b + [d.s // 2] * d.b)]),
    ("Attention", "y", TWO | {"qkv_hidden_sizes": [8, 8, 4]}, lambda d: projecting(d, 20)),
    (
        "Attention",
        "y kv",
        TWO | {"unidirectional": 1},
        lambda d: [*projecting(d), d.mask(d.b, d.t), np.stack(d.past(2, 4))],
    ),
    ("MultiHeadAttention", "y", TWO, lambda d: [*d.tokens(8), d(d.b, 5, 8), d(d.b, 5, 6), d(22), d.mask(d.b, 5)]),
    ("MultiHeadAttention", "y", TWO, lambda d: [*d.tokens(8), d(d.b, 2, 5, 4), d(d.b, 2, 5, 4), d(24)]),
    (
        "MultiHeadAttention",
        "y k v",
        TWO | {"unidirectional": 1},
        lambda d: [*d.tokens(8, 8, 8), None, None, d(d.b, 1, d.s, d.t), *d.past(2, 4)],
    ),
    ("GroupQueryAttention", "y k v", GROUPS, lambda d: [*d.tokens(64, 32, 32), *d.past(2, 16), *d.lengths(d.t)]),
    (
        "GroupQueryAttention",
        "y k v",
        GROUPS | {"local_window_size": 3, "softcap": 2.0},
        lambda d: [*d.tokens(128), None, None, *d.past(2, 16), *d.lengths(d.t)],
    ),
    (
        "GroupQueryAttention",
        "y k v",
        GROUPS | {"do_rotary": 1},
        lambda d: [*d.tokens(64, 32, 32), *d.past(2, 16), *d.lengths(d.t), d(40, 8), d(40, 8)],
    ),
    (
        "GroupQueryAttention",
        "y k v",
        GROUPS,
        lambda d: [*d.tokens(64, 32, 32), *d.buffers(2, 16), *d.lengths(d.t)],
    ),
    ("RotaryEmbedding", "y", {}, lambda d: [*d.tokens(16), np.int64([d.p]), d(40, 4), d(40, 4)]),
    (
        "RotaryEmbedding",
        "y",
        TWO | {"interleaved": 1, "rotary_embedding_dim": 4},
        lambda d: [d(d.b, 2, d.s, 8), d.below(40, d.b, d.s, dtype=np.int64), d(40, 2), d(40, 2)],
    ),
    ("SkipLayerNormalization", "y _ _ sum", {}, lambda d: [*d.tokens(7, 7), d(7), d(7), d(7)]),
    ("SkipLayerNormalization", "y", {"epsilon": 0.5}, lambda d: [*d.tokens(7), d(d.s, 7), d(7)]),
    ("SkipSimplifiedLayerNormalization", "y _ _ sum", {}, lambda d: [*d.tokens(7, 7), d(7), d(7)]),
    ("SimplifiedLayerNormalization", "y", {}, lambda d: [*d.tokens(7), d(7)]),
    (
        "EmbedLayerNormalization",
        "y lengths sum",
        {},
        lambda d: [
            d.below(9, d.b, d.s),
            d.below(2, d.b, d.s),
            d(9, 7),
            d(40, 7),
            d(2, 7),
            d(7),
            d(7),
            d.mask(d.b, d.s),
        ],
    ),
    (
        "EmbedLayerNormalization",
        "y lengths",
        {},
        lambda d: [d.below(9, d.b, d.s), None, d(9, 7), d(40, 7), None, d(7), d(7), None, d.below(40, 1, d.s)],
    ),
    ("Gelu", "y", {}, lambda d: d.tokens(7)),
    ("BiasGelu", "y", {}, lambda d: [*d.tokens(7), d(7)]),
    ("FastGelu", "y", {}, lambda d: [*d.tokens(7), d(7)]),
    ("QuickGelu", "y", {}, lambda d: d.tokens(7)),
    ("FusedMatMul", "y", {"alpha": 0.5, "transB": 1}, lambda d: d.tokens(7, 7)),
    ("FusedMatMul", "y", {"transA": 1, "transBatchA": 1, "transBatchB": 1}, lambda d: d.tokens(7, 5)),
    (
        "FusedGemm",
        "y",
        {"transB": 1, "activation": "LeakyRelu", "activation_alpha": 0.2},
        lambda d: [d(d.s, 7), d(5, 7), d(5)],
    ),
    (
        "FusedConv",
        "y",
        {"activation": "Clip", "activation_params": [0.0, 2.0]},
        lambda d: [d(d.b, 3, d.s, 5), d(4, 3, 1, 2), d(4), d(d.b, 4, d.s, 4)],
    ),
    ("DynamicQuantizeMatMul", "y", {}, lambda d: [*d.tokens(7), d.below(60, 7, 5, dtype=np.int8), d(5), None, d(5)]),
    (
        "MatMulIntegerToFloat",
        "y",
        {},
        lambda d: [
            d.below(256, d.s, 7, dtype=np.uint8),
            d.below(256, 7, 5, dtype=np.uint8),
            d(1),
            d(5),
            np.uint8([9]),
            d.below(256, 5, dtype=np.uint8),
        ],
    ),
    *(n_bits(bits, zero_points) for bits in (2, 4, 8) for zero_points in ("none", "packed")),
    n_bits(4, "float"),
]


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize(("op", "outputs", "attributes", "make_inputs"), CASES, ids=[case[0] for case in CASES])
def test_contributed_operator(op, outputs, attributes, make_inputs, backend, tmp_path):
    runs = [make_inputs(Draw(*sizes)) for sizes in [(2, 5, 0), (3, 1, 6), (1, 27, 4)]]
    names = ["" if array is None else f"x{i}" for i, array in enumerate(runs[0])]
    inputs, constants = [], []
    for name, arrays in zip(names, zip(*runs, strict=True), strict=True):
        if name == "x1" and op == "MatMulNBits":
            constants.append(numpy_helper.from_array(arrays[0], name))
        elif name:
            # Each size that varies gets a name of its own, so that nothing is known to be equal.
            sizes = zip(*(array.shape for array in arrays), strict=True)
            shape = [size[0] if len(set(size)) == 1 else f"{name}_{axis}" for axis, size in enumerate(sizes)]
            inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(arrays[0].dtype), shape))

    domain = "" if op == "SimplifiedLayerNormalization" else "com.microsoft"
    node = helper.make_node(op, names, [name.strip("_") for name in outputs.split()], domain=domain, **attributes)
    results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    path = tmp_path / "model.onnx"
    definition = helper.make_graph([node], "test", inputs, results, constants)
    onnx.save(helper.make_model(definition, opset_imports=opsets, ir_version=10), path)

    graph, session = weftnn.load(path, backend=backend, threads=1), open_session(path)
    for arrays in runs:
        feed = {port.name: arrays[names.index(port.name)] for port in inputs}
        for actual, expected in zip(graph.run(feed).values(), session.run(None, feed), strict=True):
            scale = np.abs(expected).max(initial=1)
            np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * scale, strict=True)
