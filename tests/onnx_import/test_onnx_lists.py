"""ONNX's sequence operators, as exporters write split, unbind and lists."""

import numpy as np
import pytest
import weftnn
from onnx import TensorProto, helper
from onnx_models import both_backends, check_node, declare, load, make_model, node, random, subgraph

FEEDS = [{"x": random(2, 5, 7)}, {"x": random(3, 8, 7)}]
NUMBERS = {"zero": 0, "one": 1, "three": 3, "last": -1}


@both_backends
@pytest.mark.parametrize("axis", [1, -1])
@pytest.mark.parametrize("position", ["one", "last"])
@pytest.mark.parametrize(("inputs", "keepdims"), [("x", 0), ("x", 1), ("x three", 1)])
def test_a_piece_of_a_split(tmp_path, backend, axis, position, inputs, keepdims):
    nodes = [node("SplitToSequence", inputs, "s", axis=axis, keepdims=keepdims), node("SequenceAt", f"s {position}")]
    check_node(nodes, FEEDS, NUMBERS, tmp_path, backend)


@both_backends
@pytest.mark.parametrize(("axis", "new_axis"), [(0, 0), (-1, 0), (0, 1), (-1, 1)])
def test_joining_a_named_number_of_pieces(tmp_path, backend, axis, new_axis):
    nodes = [
        node("SplitToSequence", "x", "s", axis=1, keepdims=0),
        node("ConcatFromSequence", "s", axis=axis, new_axis=new_axis),
    ]
    check_node(nodes, FEEDS, {}, tmp_path, backend)


@both_backends
def test_editing_a_list(tmp_path, backend):
    nodes = [
        node("SplitToSequence", "x sizes", "a", axis=2),
        node("SequenceErase", "a one", "b"),
        node("SequenceInsert", "b x last", "c"),
        node("Identity", "c", "d"),
        node("ConcatFromSequence", "d", axis=2),
    ]
    check_node(nodes, FEEDS, NUMBERS | {"sizes": [1, 2, 4]}, tmp_path, backend)


def collecting_loop(start, *appends):
    """Goes over the items of `x` along axis 1, and carries a list and their running sum."""
    inputs = [
        declare("i", [], np.int64),
        declare("going", [], bool),
        helper.make_tensor_sequence_value_info("list", TensorProto.FLOAT, None),
        declare("sum", None),
    ]
    turn = [node("Identity", "going", "still"), node("SequenceAt", "items i", "item"), node("Add", "sum item", "next")]
    return [
        node("SplitToSequence", "x", "items", axis=1, keepdims=0),
        node("SequenceLength", "items", "count"),
        node("SequenceAt", "items zero", "first"),
        start,
        node(
            "Loop",
            "count _ start first",
            "sums total",
            body=subgraph([*turn, *appends], inputs, ["still", "longer", "next"]),
        ),
        node("ConcatFromSequence", "sums", "stack", axis=0, new_axis=1),
        node("Sub", "stack total"),
    ]


@both_backends
@pytest.mark.parametrize("start", [node("SequenceEmpty", "", "start"), node("SequenceConstruct", "first", "start")])
def test_a_loop_that_appends(tmp_path, backend, start):
    check_node(collecting_loop(start, node("SequenceInsert", "list next", "longer")), FEEDS, NUMBERS, tmp_path, backend)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("SequenceConstruct", "x")], "a sequence is not supported here"),
        ([node("SequenceConstruct", "x", "s"), node("Relu", "s")], "Relu y.*a sequence is not supported here"),
        ([node("SequenceAt", "x zero")], "must be a sequence"),
        ([node("SequenceConstruct", "x", "s"), node("SequenceAt", "s one")], "SequenceAt y.*position is 1"),
        (collecting_loop(node("SequenceEmpty", "", "start"), node("Identity", "list", "longer")), "appends one item"),
        (collecting_loop(node("SequenceEmpty", "", "start"), node("SequenceErase", "list", "longer")), "loop carries"),
    ],
)
def test_refusals(tmp_path, nodes, message):
    with pytest.raises(weftnn.Error, match=message):
        load(make_model(nodes, [declare("x", [2, "length", 7])], NUMBERS), tmp_path)
