"""Graphs for what the conformance vectors leave out: rare types, named sizes, and where ONNX means something else."""

from itertools import product

import numpy as np
import onnx
import pytest
import weftnn
from onnx.reference import ReferenceEvaluator

FLOATS = ["float32", "float16"]
WIDE = ["int32", "uint32", "int64", "uint64"]
INTEGERS = [*WIDE, "int8", "uint8"]
SIZES = [{"n": 1, "h": 7, "w": 10}, {"n": 3, "h": 12, "w": 5}]
IMAGES = ["n", 2, "h", "w"]

CASES = []


class Sketch(weftnn.GraphBuilder):
    """A builder that makes up its inputs' names and values."""

    def __init__(self):
        super().__init__(weftnn.Context(backend="reference"))
        self.rng = np.random.default_rng(0)
        self.feeds = [{} for _ in SIZES]

    def draw(self, dtype, shape, span=None):
        if dtype in FLOATS:
            return self.rng.uniform(*(span or (-1, 1)), shape).astype(dtype)
        storage = dtype.replace("int4", "int8")
        limits = {"int4": (-8, 7), "uint4": (0, 15)}.get(dtype, (np.iinfo(storage).min, np.iinfo(storage).max))
        return self.rng.integers(*(span or limits), shape, storage, endpoint=True)

    def feed(self, shape, dtype="float32", span=None, values=None):
        name = f"x{len(self.feeds[0])}"
        for feeds, sizes in zip(self.feeds, SIZES, strict=True):
            extents = [sizes.get(size, size) for size in shape]
            feeds[name] = self.draw(dtype, extents, span) if values is None else np.array(values, dtype)
        return self.input(name, dtype, shape)

    def fixed(self, shape, dtype="float32", span=None):
        return self.constant(self.draw(dtype, shape, span), dtype)


def case(*choices):
    """Registers a function from a Sketch to a list of results, once for each combination of its other arguments."""

    def register(function):
        for arguments in product(*choices):
            name = "-".join([function.__name__, *map(str, arguments)])
            CASES.append(pytest.param(lambda b, arguments=arguments: function(b, *arguments), id=name))

    return register


def save_checked(builder, outputs, path):
    builder.save(outputs, path)
    onnx.checker.check_model(path, full_check=True)


def check(draw, folder, load):
    """`load` takes the exported file, and gives a function from the inputs to a list of the outputs."""
    b, path = Sketch(), folder / "model.onnx"
    outputs = {f"y{i}": y for i, y in enumerate(draw(b))}
    save_checked(b, outputs, path)
    graph = b.build(outputs)
    run = load(path)
    for feeds in b.feeds:
        feeds = {port.name: feeds[port.name] for port in graph.inputs}
        for (name, expected), actual in zip(graph.run(feeds).items(), run(feeds), strict=True):
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
            if expected.dtype.kind == "f":
                tolerance = 1e-5 if expected.dtype == np.float32 else 4e-3
                np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=name)
            else:
                np.testing.assert_array_equal(actual, expected, name)


def load_evaluator(path):
    evaluator = ReferenceEvaluator(str(path))

    def run(feeds):
        with np.errstate(all="ignore"):
            return [np.asarray(output) for output in evaluator.run(None, feeds)]

    return run


@case(INTEGERS)
def arithmetic(b, dtype):
    x, y = b.feed([3, 8], dtype), b.feed([8], dtype)
    small = b.feed([8], dtype, (0, 3))
    functions = [b.add, b.sub, b.mul, b.max, b.min, b.equal, b.not_equal, b.greater, b.lesser_or_equal]
    return [*(f(x, y) for f in functions), small**small, b.where(x < y, x, y), b.clamp(x, min_value=3), x / 3]


@case(INTEGERS)
def division_that_traps(b, dtype):
    lowest, last = np.iinfo(dtype).min, -1 if dtype.startswith("int") else 1
    return [b.feed([4], dtype, values=[7, 7, lowest, 9]) / b.feed([4], dtype, values=[0, 2, last, last])]


@case(["int8", "int32", "int64", *FLOATS])
def signed(b, dtype):
    x, slope = b.feed([1, 6], dtype, (-9, 9)), b.feed([2, 6], dtype, (-9, 9))
    return [abs(x), -x, b.sign(x), b.relu(x), b.prelu(x, slope), b.prelu(slope, x)]


@case(FLOATS)
def saturating_cast(b, dtype):
    values = [np.nan, np.inf, -np.inf, -1.5, 2.9, 255.5, -129, 60000]
    values += [2.0**31, -(2.0**31), 2.0**31 - 128, 2.0**32, 2.0**63, 1e19, 1e30] if dtype == "float32" else []
    x = b.feed([len(values)], dtype, values=values)
    return [*(b.cast(x, to) for to in INTEGERS), b.clamp(x, max_value=1), b.clamp(x, min_value=np.nan)]


@case(INTEGERS)
def wrapping_cast(b, dtype):
    x = b.feed([16], dtype)
    return [b.cast(x, to) for to in [*INTEGERS, "float32"]]


@case()
def logic(b):
    x, y = b.feed([4, 4], "uint8", (0, 2)), b.feed([4, 4], "uint8", (0, 2))
    less = x < y
    moved = [b.transpose(less), b.triangular(less), *b.split(less, 2), b.concat([less, x], 0), b.tile(less, [2, 1])]
    mixed = [b.logical_xor(x, less), b.where(x, less, y), b.where(x, less, b.logical_not(y)), less + y]
    return [*moved, *mixed, b.cast(less, "float32"), b.reduce_max(less), b.gather(less, np.int32(1))]


@case([*INTEGERS, "float16"])
def movement(b, dtype):
    x = b.feed([3, 4], dtype)
    pads = [b.pad(x, [1, 0], [2, 3], mode=mode, value=7) for mode in ("constant", "edge", "reflection")]
    triangles = [b.triangular(x, upper=upper, diagonal=-1) for upper in (False, True)]
    cuts = [b.reverse(x), b.reverse(x, axes=[]), b.slice(x, [1, 0], [2, 4], strides=[1, 3])]
    return [*pads, *triangles, *cuts, b.tile(x, [2, 1]), b.expand(x, [2, 3, 4]), b.squeeze(b.unsqueeze(x, [3, 0]))]


@case()
def scalars(b):
    x = b.feed([])
    moved = [b.tile(x, []), b.pad(x, [], [], mode="edge"), b.slice(x, [], []), b.transpose(x), b.expand(x, [])]
    return [*moved, b.reshape(b.reshape(x, [1]), []), b.reduce_l2(x), b.layer_normalization(x, bias=x)]


@case(INTEGERS)
def extremes(b, dtype):
    x = b.feed([3, 8], dtype)
    return [b.reduce_max(x, axes=[1]), b.reduce_min(x), b.arg_max(x, 1), b.arg_min(x, 0, keep_dimensions=True)]


@case([*WIDE, "float16"])
def sums(b, dtype):
    x = b.feed([3, 4], dtype, (0 if dtype.startswith("u") else -5, 5))
    functions = [b.reduce_l1, b.reduce_sum, b.reduce_sum_square, b.reduce_product]
    totals = [f(x, axes=axes, keep_dimensions=True) for f in functions for axes in ([1], [])]
    return [*totals, b.cumulative_sum(x, 1, exclusive=True, reversed=True)]


@case(["int32", "uint32", "int64"])
def clamped_indices(b, dtype):
    x = b.feed(["h", "w"])
    rows, pairs, first = b.feed([6], dtype), b.feed([5, 2], dtype), b.feed([1, "w"], dtype)
    far = np.array([0, 99], dtype)
    reads = [b.gather(x, rows, axis=1), b.gather(x, far), b.gather_nd(x, pairs), b.gather_elements(x, first)]
    return [*reads, b.scatter_elements(x, first, b.feed([1, "w"])), b.scatter_nd(x, far, np.float32(5))]


@case(["add", "mul", "min", "max"], ["int32", *FLOATS])
def scatter_reduction(b, reduction, dtype):
    x, updates, indices = b.feed([4], dtype, (-9, 9)), b.feed([6], dtype, (-3, 3)), b.feed([6], "int64", (-4, 3))
    options = {"reduction": reduction, "out_of_range": "error"}
    slices = b.scatter_nd(x, b.unsqueeze(indices, [1]), updates, **options)
    return [b.scatter_elements(x, indices, updates, **options), slices]


@case()
def named_sizes(b):
    x = b.feed(["n", "h", "w"])
    n, h, w = x.shape
    either = (b.feed([1, "n", 1]) + b.slice(x, [0, 0, 0], [n, 1, 1])).shape[1]
    formulas = b.sizes([n * h - 3 * w, (w - h) // 3, (h - 9) // (n - 2), w // (n - 1), (h + 1) // 2, either])
    cuts = [b.slice(x, [0, h - 2, 1], [n, 2, w - 1], strides=[1, 1, 2]), *b.split(x, [h // 2, h - h // 2], axis=1)]
    shaped = [b.reshape(x, [n * h * w, 1]), b.reshape(x, [w, n * h]), b.expand(b.feed([1]), [h, 2])]
    return [formulas, *cuts, *shaped, b.shape(x), b.iota([h + n]), b.pad(x, [0, n, 0], [0, 0, w // 2])]


@case()
def named_normalization(b):
    x = b.feed(["n", "h", "w", 3])
    mean, variance = b.feed(["w"]), b.feed(["w"], span=(1, 2))
    layers = [b.layer_normalization(x), b.layer_normalization(x, axes=[3, 1], scale=b.feed([3, "h"]))]
    batches = [b.batch_normalization(x, mean, variance, axis=2), b.batch_normalization(mean, mean, variance, axis=0)]
    return [*layers, *batches, b.instance_normalization(x), b.instance_normalization(x, layout="nhwc")]


@case()
def named_convolution(b):
    x = b.feed(IMAGES)
    _, _, h, w = x.shape
    same = b.conv2d(x, b.fixed([3, 3, 2, 4]), padding=[1, h - h // 2 * 2, 1, 1], strides=[2, 1], filter_layout="hwio")
    sizes = [2 * h + 1 + (w - w // 2 * 2), 3 * w + 1]
    return [same, b.conv_transpose2d(x, b.fixed([2, 3, 3, 3]), strides=[2, 3], output_sizes=sizes)]


WINDOWS = {
    "whole": {},
    "rounded up": {"window_dimensions": [3, 2], "strides": [2, 2], "padding": [1, 1, 0, 0]},
    "past the end": {"window_dimensions": [2, 1], "strides": [3, 3], "padding": [0, 1, 0, 0]},
    "wide padding": {"window_dimensions": [2, 2], "padding": [3, 2, 0, 4]},
    "dilated": {"window_dimensions": [2, 2], "dilations": [2, 6], "padding": [1, 1, 1, 1]},
}


@case(WINDOWS, ["named", "fixed"], ["float32", "int8", "int32", "uint64"])
def pooling(b, window, sizes, dtype):
    x = b.feed(IMAGES if sizes == "named" else [1, 2, 6, 5], dtype)
    functions = [b.max_pool2d, b.average_pool2d, b.l2_pool2d] if dtype in FLOATS else [b.max_pool2d]
    return [f(x, output_shape_rounding="ceil", **WINDOWS[window]) for f in functions]


@case(["nearest-neighbor", "linear"], [*FLOATS, "int8", "uint8"])
def resampling(b, mode, dtype):
    x = b.feed(IMAGES, dtype)
    options = [{"scales": [2, 3]}, {"scales": [0.5, 1.7]}, {"sizes": [21, 3]}, {"sizes": [3, 4], "axes": [2, 0]}]
    return [b.resample2d(x, mode=mode, **chosen) for chosen in options]


SCALES = {"tensor": [1, 1], "axis": [4, 1], "blocks": [4, 3], "elements": [4, 6], "tiles": [2, 3]}


@case(SCALES, ["int8", "uint8", "int4", "uint4", "int32", "uint32"], FLOATS)
def quantization(b, blocks, dtype, floats):
    x, scale = b.feed([4, 6], floats, (-50, 50)), b.feed(SCALES[blocks], floats, (0.2, 4))
    zero_point = b.fixed(SCALES[blocks], dtype)
    computed = b.quantize_linear(scale, b.constant(np.ones(SCALES[blocks]), floats), zero_point)
    results = [b.dequantize_linear(b.quantize_linear(x, scale, at), scale, at) for at in (zero_point, computed)]
    zeros = b.constant(np.zeros(SCALES[blocks]), dtype)
    return [*results, b.dequantize_linear(b.fixed([4, 6], dtype, (0, 7)), scale, zeros)]


@case(["forward", "backward", "both"], FLOATS)
def recurrent_layers(b, direction, dtype):
    x, count = b.feed(["h", "n", 2], dtype), 2 if direction == "both" else 1
    state = b.feed([count, "n", 3], dtype)
    options = {"direction": direction, "return_sequence": True}

    def weights(rows):
        return x, b.fixed([count, rows, 2], dtype), b.fixed([count, rows, 3], dtype), x.shape[0], 3

    gru = b.gru(*weights(9), layout="rzn", recurrent_bias=b.fixed([count, 9], dtype), **options)
    early_reset = b.gru(*weights(9), reset_after=False, initial_hidden_state=state, **options)
    options |= {"layout": "ifgo", "bias": b.fixed([count, 12], dtype), "initial_cell_state": state}
    peepholes = b.lstm(*weights(12), peephole_weight=b.fixed([count, 9], dtype), **options)
    return [*gru, *early_reset, *b.lstm(*weights(12), **options), *peepholes]


@case()
def recurrent_cells(b):
    x, hidden, cell = b.feed(["n", 2]), b.feed(["n", 3]), b.feed(["n", 3])
    lstm = (x, b.fixed([12, 2]), b.fixed([12, 3]), hidden, cell, 3)
    peepholes = b.lstm_cell(*lstm, peephole_weight=b.fixed([9]), activations=["tanh", "relu", "sigmoid"])
    return [b.gru_cell(x, b.fixed([9, 2]), b.fixed([9, 3]), hidden, 3), *b.lstm_cell(*lstm), *peepholes]


@case(INTEGERS)
def bits(b, dtype):
    x, y = b.feed([6, 8], dtype), b.feed([8], dtype)
    width, last = 8 * np.dtype(dtype).itemsize, -1 if dtype.startswith("int") else 100
    distance = b.feed([8], dtype, values=[0, 1, 5, width - 1, width, width + 1, 127, last])
    pairs = [f(x, y) for f in (b.bitwise_and, b.bitwise_or, b.bitwise_xor)]
    functions = [b.shift_left, b.shift_right, b.modulus_floor, b.modulus_truncate]
    other = dtype[1:] if dtype.startswith("u") else f"u{dtype}"
    return [*pairs, *(f(x, by) for f in functions for by in (distance, 3, y)), b.bit_cast(x, other)]


@case()
def bits_of_floats(b):
    x = b.feed([5])
    return [b.bit_cast(x, "int32"), b.bit_cast(b.bit_cast(x, "uint32") + 1, "float32")]


@case(FLOATS)
def more_functions(b, dtype):
    x, y = b.feed(["h", 6], dtype, (-5, 5)), b.feed([6], dtype, (-2, 2))
    running = [b.cumulative_product(x, 1), b.cumulative_log_sum_exp(x, 0), b.cumulative_product(y, 0)]
    running.append(b.cumulative_product(b.slice(x, [0, 0], [x.shape[0] - 7, 6]), 0))  # of nothing, at first
    return [b.atan(x), b.expm1(x), b.modulus_floor(x, y), b.modulus_truncate(x, y), *running]


@case()
def random_numbers(b):
    drawn = b.random_uniform([b.feed(["h"]).shape[0], 1000], seed=1)
    return [b.floor(drawn), b.round_even(b.reduce_mean(drawn) * 10)]


@case([*INTEGERS, *FLOATS])
def largest(b, dtype):
    x = b.feed(["h", 4], dtype)
    return [*b.top_k(x, x.shape[0] - 2), *b.top_k(x, 2, axis=1, largest=False)]


@case(FLOATS)
def suppression(b, dtype):
    boxes, scores = b.feed(["n", "h", 4], dtype), b.feed(["n", 3, "h"], dtype)
    overlap, count = b.constant(0.1, dtype), scores.shape[2] - 3
    floors = [None, b.constant(0.5, dtype), b.constant(2, dtype)]
    return [b.non_max_suppression(boxes, scores, overlap, count, score_threshold=floor) for floor in floors]


@case(FLOATS)
def signals(b, dtype):
    x, positions, weights = b.feed(["n", "h", 2], dtype), b.feed([5, 3], "int64", (-2, 13)), b.feed([5, 3])
    taps = [b.interpolate(x, positions, weights, axis=1), b.interpolate(x, positions, weights, axis=2, reduction="max")]
    return [*taps, b.dft(x), b.dft(b.feed([6, 2], dtype), inverse=True)]


@case(["h", "zrn", "iofg"])
def general_recurrence(b, layout):
    x, rows = b.feed(["h", "n", 2]), 3 * len(layout)
    names = {"h": ["leakyRelu"], "zrn": ["hardSigmoid", "softsign"], "iofg": ["sigmoid", "scaledTanh", "linear"]}
    activations = 2 * names[layout]
    coefficients = [np.linspace(0.2, 0.7, len(activations)).tolist()] * 2
    options = {"layout": layout, "direction": "both", "return_sequence": True, "clip": 0.9}
    options |= {"bias": b.fixed([2, rows]), "lengths": b.feed(["n"], "int32", (1, 7))}
    options |= {"peephole_weight": b.fixed([2, 9]), "couple_gates": True} if layout == "iofg" else {}
    weights = b.fixed([2, rows, 2]), b.fixed([2, rows, 3])
    return b.recurrent_layer(x, *weights, x.shape[0], 3, activations, *coefficients, **options)
