"""Shape arithmetic is evaluated symbolically, so one load serves every size."""

import itertools

import numpy as np
import pytest
import weftnn
from onnx import TensorProto, numpy_helper
from onnx_models import (
    assert_matches_onnxruntime,
    assert_same,
    both_backends,
    check_node,
    declare,
    load,
    make_model,
    node,
    random,
)

INT64 = np.iinfo(np.int64)
NUMBERS = {str(n): n for n in range(-4, 8)} | {f"[{n}]": [n] for n in range(-4, 8)}
SIZES = [node("Shape", "x", "shape"), node("Gather", "shape 1", "n"), node("Unsqueeze", "n [0]", "[n]")]
TRUE = numpy_helper.from_array(np.array([True]))
ONE = numpy_helper.from_array(np.array([1]))

PROGRAMS = {
    "split heads": [
        node("Slice", "shape [0] [-1]", "leading"),
        node("Concat", "leading [2] [-1]", "new", axis=0),
        node("Reshape", "x new"),
    ],
    "copy and infer": [node("Concat", "[0] [-1] [3]", "new", axis=0), node("Reshape", "x new")],
    "product": [node("ReduceProd", "shape", "count"), node("Reshape", "x count")],
    "size": [node("Size", "x", "count"), node("Range", "0 count 5")],
    "reversed shape": [
        node("Split", "shape", "a b c", num_outputs=3),
        node("Concat", "c b a", "new", axis=0),
        node("Reshape", "x new"),
    ],
    "PyTorch's expand": [
        node("Concat", "[n] [-1] [-1] [-1]", "wanted", axis=0),
        node("Shape", "wanted", "rank"),
        node("ConstantOfShape", "rank", "ones", value=ONE),
        node("Mul", "ones -1", "open"),
        node("Equal", "wanted open", "is_open"),
        node("Where", "is_open ones wanted", "new"),
        node("Expand", "x new"),
    ],
    "PyTorch's chunk": [
        node("Add", "[n] 1", "more"),
        node("Div", "more 2", "half"),
        node("Slice", "x half [n] [1]"),
    ],
    "pad to a multiple": [
        node("Neg", "[n]", "negated"),
        node("Mod", "negated 4", "extra"),
        node("Concat", "[0] extra", "pads", axis=0),
        node("Pad", "x pads _ [1]"),
    ],
    "pad or crop": [
        node("Sub", "4 [n]", "extra"),
        node("Concat", "[0] extra", "pads", axis=0),
        node("Pad", "x pads _ [1]"),
    ],
    "index of either sign": [node("Sub", "[n] 4", "end"), node("Slice", "x [0] end [1]")],
    "division truncates": [
        node("Sub", "[n] 6", "difference"),
        node("Div", "difference 4", "quotient"),
        node("Add", "quotient 2", "new"),
        node("ConstantOfShape", "new"),
    ],
    "comparison that depends on the size": [
        node("Greater", "[n] 3", "long"),
        node("Not", "long", "short"),
        node("Where", "short [n] [2]", "new"),
        node("ConstantOfShape", "new"),
    ],
    "min and max": [node("Min", "shape 4", "low"), node("Max", "low 2", "new"), node("ConstantOfShape", "new")],
    "through int32": [
        node("Cast", "shape", "narrow", to=TensorProto.INT32),
        node("Cast", "narrow", "new", to=TensorProto.INT64),
        node("ConstantOfShape", "new"),
    ],
    "causal mask": [
        node("Concat", "[n] [n]", "square", axis=0),
        node("ConstantOfShape", "square", "all", value=TRUE),
        node("Trilu", "all", upper=0),
    ],
    "countdown": [node("Range", "n -1 -2")],
    "float positions": [
        *(node("Cast", name, f"{name}.0", to=TensorProto.FLOAT) for name in ["0", "n", "1"]),
        node("Range", "0.0 n.0 1.0"),
    ],
    "size as data": [node("Cast", "n", "count", to=TensorProto.FLOAT), node("Div", "x count")],
    "shape as output": [node("Mul", "shape shape")],
    "repeat": [node("Concat", "[n] [1] [2]", "repeats", axis=0), node("Tile", "x repeats")],
    "last token": [node("Slice", "x [-1] [n] [1]", "last"), node("Squeeze", "last [1]")],
}


@both_backends
@pytest.mark.parametrize("name", PROGRAMS)
def test_one_load_serves_every_size(name, backend, tmp_path):
    model = make_model(SIZES + PROGRAMS[name], [declare("x", ["batch", "length", 6])], NUMBERS)
    feeds = [{"x": random(batch, length, 6)} for batch, length in [(1, 1), (2, 3), (1, 4), (3, 5), (2, 11)]]
    assert_matches_onnxruntime(model, tmp_path, backend, *feeds)


@both_backends
@pytest.mark.parametrize("step", [1, 2, -1, -3])
def test_slice_bounds_clamp(step, backend, tmp_path):
    starts = [INT64.min, -5, -1, 0, 2, 6, INT64.max]
    # ONNX Runtime takes an end of INT64.max in a backward slice to mean the front, against the specification.
    ends = starts if step > 0 else starts[:-1]
    constants = {str(n): [n] for n in [*starts, step]}
    nodes = [node("Slice", f"x {a} {b} 0 {step}", f"{a}:{b}") for a, b in itertools.product(starts, ends)]
    model = make_model(nodes, [declare("x", ["n"])], constants, outputs=[each.output[0] for each in nodes])
    assert_matches_onnxruntime(model, tmp_path, backend, *({"x": random(n)} for n in [1, 2, 5, 8]))


@both_backends
def test_a_table_of_positions_bounds_the_length(backend, tmp_path):
    nodes = [*SIZES, node("Slice", "table [0] [n]", "positions"), node("Add", "x positions", name="embed")]
    inputs = [declare("x", ["batch", "length", 6])]
    model = make_model(nodes, inputs, NUMBERS | {"table": random(16, 6)}, outputs=["y", "positions"])
    graph = assert_matches_onnxruntime(model, tmp_path, backend, {"x": random(2, 1, 6)}, {"x": random(2, 16, 6)})
    assert [port.shape for port in graph.outputs] == [("batch", "length", 6), ("min(16, length)", 6)]
    with pytest.raises(weftnn.Error, match=r"Add embed.*16.*17"):
        graph.run({"x": random(2, 17, 6)})


def test_sizes_without_a_name_are_independent(tmp_path):
    model = make_model([node("Neg", "x")], [declare("x", [None, "?", "?", -1, 0, "x_dim0"])])
    graph = load(model, tmp_path)
    assert graph.inputs[0].shape == ("x_dim0_", "x_dim1", "x_dim2", "x_dim3", "x_dim4", "x_dim0")
    x = random(1, 2, 3, 4, 5, 6)
    assert_same(graph.run({"x": x})["y"], -x)


def test_declared_shapes_are_not_trusted(tmp_path):
    model = make_model([node("Neg", "x", "negated"), node("Neg", "negated")], [declare("x", ["n"])])
    model.graph.output[0].CopyFrom(declare("y", [1]))
    model.graph.value_info.append(declare("negated", [7, 7]))
    assert_same(load(model, tmp_path).run({"x": random(3)})["y"], random(3))


@both_backends
def test_an_index_out_of_range_names_the_node(backend, tmp_path):
    nodes = [node("Gather", "table ids", name="words")]
    graph = load(make_model(nodes, [declare("ids", ["n"], np.int64)], {"table": random(10, 4)}), tmp_path, backend)
    assert_same(graph.run({"ids": np.array([-10, 9])})["y"], random(10, 4)[[0, 9]])
    with pytest.raises(weftnn.Error, match=r"Gather words.*12"):
        graph.run({"ids": np.array([3, 12])})


@both_backends
def test_sizes_whose_formulas_double_in_each_layer(tmp_path, backend):
    """As in Swin, each layer pads to a whole number of windows."""
    nodes = []
    constants = {"zero": [0]}
    for i in range(16):
        constants[f"window{i}"] = [3 + i % 5]
        nodes += [
            node("Shape", f"x{i}", f"size{i}"),
            node("Neg", f"size{i}", f"negated{i}"),
            node("Mod", f"negated{i} window{i}", f"missing{i}"),
            node("Concat", f"zero missing{i}", f"pads{i}", axis=0),
            node("Pad", f"x{i} pads{i}", f"x{i + 1}", mode="edge"),
        ]
    check_node(nodes, [{"x0": random(4)}, {"x0": random(101)}], constants, tmp_path, backend)


def test_same_padding_that_the_model_computes(tmp_path):
    """As in networks ported from TensorFlow. Each size stays within a formula's limits, but their product would not."""
    nodes = []
    constants = {"two": [2], "axes": [2, 3], "filter": random(2, 2, 3, 3) / 4}
    for i in range(6):
        nodes += [
            node("Shape", f"x{i}", f"size{i}", start=2),
            node("Mod", f"size{i} two", f"odd{i}"),
            node("Concat", f"odd{i} odd{i}", f"pads{i}", axis=0),
            node("Pad", f"x{i} pads{i} _ axes", f"padded{i}"),
            node("Conv", f"padded{i} filter", f"x{i + 1}", strides=[2, 2], pads=[1, 1, 1, 1]),
        ]
    check_node(nodes, [{"x0": random(1, 2, 64, 33)}, {"x0": random(1, 2, 21, 70)}], constants, tmp_path, "cpu")


def test_known_pads_stay_known_beside_a_late_one(tmp_path):
    """PyTorch lists pads in pairs from the last axis, and reorders them in the graph."""
    nodes = [
        node("Concat", "amount zeros", "list", axis=0),
        node("Reshape", "list square", "pairs"),
        node("Slice", "pairs back beyond first back", "reversed"),
        node("Transpose", "reversed", "sides"),
        node("Reshape", "sides back", "pads"),
        node("Pad", "x pads"),
    ]
    constants = {"zeros": [0, 0, 0], "square": [2, 2], "back": [-1], "beyond": [INT64.min], "first": [0]}
    feeds = [{"x": random(2, 3), "amount": np.array([amount])} for amount in (2, -1)]
    assert check_node(nodes, feeds, constants, tmp_path, "cpu").outputs[0].shape[0] == 2
