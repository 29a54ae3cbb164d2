"""If, Loop, Scan, and sizes that depend on tensor values."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import weftnn
from onnx_models import (
    assert_matches_onnxruntime,
    assert_same,
    both_backends,
    declare,
    load,
    make_model,
    node,
    random,
    subgraph,
)

FLAG = declare("c", [], bool)
TURN = [declare("i", [], np.int64), declare("going", [], bool)]


def integers(values):
    return np.array(values, np.int64)


def choice(condition, outputs, if_true, if_false):
    """Each branch is a list of nodes, the last of which give its outputs."""
    count = len(outputs.split())
    then_branch, else_branch = (
        subgraph(nodes, [], [n.output[0] for n in nodes[-count:]]) for nodes in (if_true, if_false)
    )
    return node("If", condition, outputs, then_branch=then_branch, else_branch=else_branch)


def flags(**feed):
    return [{"c": np.array(flag), **feed} for flag in (True, False, True)]


# Sizes from values


def filled():
    nodes = [node("ConstantOfShape", "s", "zeros"), node("Add", "zeros x"), node("Relu", "x", "early")]
    return make_model(nodes, [declare("s", [2], np.int64), declare("x", [3])], outputs=["y", "early"])


@both_backends
def test_sizes_from_an_input(backend, tmp_path):
    feeds = [{"s": integers(shape), "x": random(3)} for shape in ([2, 3], [5, 1], [0, 3], [2, 3])]
    assert_matches_onnxruntime(filled(), tmp_path, backend, *feeds)


@both_backends
def test_sizes_computed_twice_in_a_run(backend, tmp_path):
    nodes = [
        node("ArgMax", "x", "first", axis=0),
        node("Slice", "x first end", "tail"),
        node("MatMul", "w x", "mixed"),
        node("ArgMin", "tail", "second", axis=0),
        node("Neg", "second", "from_end"),
        node("Slice", "mixed zero from_end", "head"),
        node("Concat", "head tail", axis=0),
    ]
    model = make_model(nodes, [declare("x", [9])], {"end": [2**63 - 1], "zero": [0], "w": random(9, 9)})
    assert_matches_onnxruntime(model, tmp_path, backend, *({"x": np.roll(random(9), shift)} for shift in range(9)))


def test_known_items_of_a_list_stay_known(tmp_path):
    nodes = [node("Shape", "x", "n"), node("Concat", "count n three", "s", axis=0), node("ConstantOfShape", "s")]
    graph = load(make_model(nodes, [declare("x", ["n"]), declare("count", [1], np.int64)], {"three": [3]}), tmp_path)
    assert graph.outputs[0].shape[1:] == ("n", 3)
    assert graph.run({"x": random(4), "count": integers([2])})["y"].shape == (2, 4, 3)


@both_backends
@pytest.mark.parametrize(
    ("shape", "message"),
    [([-2, 3], '"ConstantOfShape zeros".* at least 0'), ([2**62, 3], "at most 2147483647"), ([2, 2], '"Add y"')],
)
def test_bad_sizes_name_the_node(backend, shape, message, tmp_path):
    graph = load(filled(), tmp_path, backend)
    with pytest.raises(weftnn.Error, match=message):
        graph.run({"s": integers(shape), "x": random(3)})
    assert graph.run({"s": integers([1, 3]), "x": random(3)})["y"].shape == (1, 3)


def test_shapes_that_only_a_run_can_tell(tmp_path):
    graph = load(filled(), tmp_path, "cpu")
    with pytest.raises(weftnn.Error, match='output "y" is known only in mid-run'):
        graph.compute_shapes({"s": [2], "x": [3]})

    context = graph.context

    def tensor(array):
        made = context.create_tensor(array.dtype, array.shape, readable=True, writable=True)
        context.write_tensor(made, array)
        return made

    inputs = {"s": tensor(integers([2, 3])), "x": tensor(random(3))}
    outputs = {"y": tensor(random(4, 3)), "early": tensor(random(3) + 9)}
    with pytest.raises(weftnn.Error, match=re.escape('output "y" has the shape [4, 3], but the model gives [2, 3]')):
        context.dispatch(graph, inputs, outputs)
    assert_same(context.read_tensor(outputs["early"]), random(3) + 9)
    outputs["y"] = tensor(random(2, 3))
    context.dispatch(graph, inputs, outputs)
    assert_same(context.read_tensor(outputs["y"]), np.tile(random(3), (2, 1)))


# If


@both_backends
def test_branches_read_outer_values_and_weights(backend, tmp_path):
    if_true = [node("MatMul", "r turned", "a"), node("Concat", "x x", "b", axis=0)]
    if_false = [node("MatMul", "x turned", "p"), node("Neg", "p", "d"), node("Identity", "w", "e")]
    nodes = [
        node("Transpose", "w", "turned"),
        node("Relu", "x", "r"),
        choice("c", "u v", if_true, if_false),
        node("Add", "u r"),
    ]
    model = make_model(nodes, [FLAG, declare("x", ["n", 80])], {"w": random(80, 80)}, ["y", "v", "turned"])
    graph = assert_matches_onnxruntime(model, tmp_path, backend, *flags(x=random(3, 80)), *flags(x=random(1, 80)))
    assert graph.outputs[0].shape == ("n", 80)


def test_shapes_that_both_branches_give_are_known(tmp_path):
    model = make_model(
        [choice("c", "y", [node("Neg", "x", "a")], [node("Abs", "x", "b")])], [FLAG, declare("x", ["n"])]
    )
    assert load(model, tmp_path).compute_shapes({"c": [], "x": [7]}) == {"y": (7,)}


@both_backends
def test_outputs_are_arrays_of_their_own(backend, tmp_path):
    nodes = [choice("c", "y", [node("Identity", "x", "a")], [node("Identity", "w", "b")]), node("Identity", "y", "z")]
    graph = load(make_model(nodes, [FLAG, declare("x", [3])], {"w": random(3) + 1}, ["y", "z"]), tmp_path, backend)
    for feed in flags(x=random(3)) * 2:
        outputs = graph.run(feed)
        outputs["y"][:] = 0
        assert_same(outputs["z"], random(3) + (0 if feed["c"] else 1))


@both_backends
def test_a_branch_that_does_not_run_need_not_fit(backend, tmp_path):
    nodes = [choice("c", "y", [node("Concat", "past x", "a", axis=0)], [node("Neg", "x", "b")])]
    model = make_model(nodes, [FLAG, declare("x", ["n", 4]), declare("past", ["p", "width"])])
    misfit = {"x": random(2, 4), "past": random(1, 1)}
    feeds = [*flags(x=random(2, 4), past=random(3, 4)), {"c": np.array(False), **misfit}]
    graph = assert_matches_onnxruntime(model, tmp_path, backend, *feeds)
    with pytest.raises(weftnn.Error, match='"Concat a"'):
        graph.run({"c": np.array(True), **misfit})


def test_a_branch_that_could_never_run(tmp_path):
    nodes = [choice("c", "y", [node("Add", "x w", "a")], [node("Neg", "x", "b")])]
    graph = load(make_model(nodes, [FLAG, declare("x", [4])], {"w": random(3)}), tmp_path)
    assert_same(graph.run({"c": np.array(False), "x": random(4)})["y"], -random(4))
    with pytest.raises(weftnn.Error, match=r'"If y": then_branch can.t run .*"Add a"'):
        graph.run({"c": np.array(True), "x": random(4)})


def squeeze_if_one(shape):
    nodes = [
        node("Shape", "x", "last", start=-1),
        node("Equal", "last one", "c"),
        choice("c", "y", [node("Squeeze", "x one", "a")], [node("Identity", "x", "b")]),
    ]
    return make_model(nodes, [declare("x", shape)], {"one": [1]})


@pytest.mark.parametrize("last", [1, 3])
def test_a_condition_that_is_known_leaves_no_branch(last, tmp_path):
    graph = load(squeeze_if_one(["n", last]), tmp_path)
    assert_same(graph.run({"x": random(2, last)})["y"], random(2, last).squeeze())
    assert graph.outputs[0].shape == (("n",) if last == 1 else ("n", 3))


def test_branches_of_different_rank(tmp_path):
    graph = assert_matches_onnxruntime(squeeze_if_one(["n", "m"]), tmp_path, "cpu", {"x": random(2, 1)})
    with pytest.raises(weftnn.Error, match="else_branch is not supported, since its results have other ranks"):
        graph.run({"x": random(2, 3)})


def test_later_nodes_choose_between_ranks(tmp_path):
    model = squeeze_if_one(["n", "m"])
    model.graph.node.append(node("Transpose", "y", "z", perm=[1, 0]))
    model.graph.output[0].name = "z"
    graph = assert_matches_onnxruntime(model, tmp_path, "cpu", {"x": random(2, 3)})
    with pytest.raises(weftnn.Error, match="then_branch is not supported"):
        graph.run({"x": random(2, 1)})


def test_a_condition_whose_one_element_is_a_named_size(tmp_path):
    nodes = [choice("c", "y", [node("Neg", "x", "a")], [node("Identity", "x", "b")])]
    model = make_model(nodes, [declare("c", ["n"], bool), declare("x", [3])])
    assert_matches_onnxruntime(model, tmp_path, "cpu", *({"c": np.array([c]), "x": random(3)} for c in (True, False)))


@both_backends
def test_nested_conditions_on_sizes_and_values(backend, tmp_path):
    inner = choice("positive", "a", [node("Tile", "x n", "t")], [node("Neg", "x", "f")])
    if_true = [node("ReduceSum", "x", "sum"), node("Greater", "sum zero", "positive"), inner]
    nodes = [
        node("Shape", "x", "n"),
        node("Less", "n four", "short"),
        choice("short", "y", if_true, [node("Abs", "x", "b")]),
    ]
    model = make_model(nodes, [declare("x", ["n"])], {"four": [4], "zero": np.float32(0)})
    assert_matches_onnxruntime(
        model, tmp_path, backend, *({"x": sign * random(n)} for n in (2, 3, 5) for sign in (1, -1))
    )


# Loop


def growing(limit="limit", condition="c"):
    """Doubles a list, less its first item, until its sum passes 100. Stacks the sums and the numbers of the turns."""
    nodes = [
        node("Slice", "v one end", "rest"),
        node("Concat", "v rest x", "longer", axis=0),
        node("ReduceSum", "longer", "sum", keepdims=0),
        node("Less", "sum hundred", "more"),
        node("Identity", "i", "turn"),
    ]
    body = subgraph(nodes, [*TURN, declare("v", None)], ["more", "longer", "sum", "turn"], {"one": [1], "end": [2**62]})
    inputs = [declare("limit", [], np.int64), FLAG, declare("x", ["n"])]
    return make_model(
        [node("Loop", f"{limit} {condition} x", "y sums turns", body=body)], inputs, {"hundred": np.float32(100)}
    )


@both_backends
@pytest.mark.parametrize("inputs", [("limit", "c"), ("_", "c"), ("limit", "_")])
def test_loop_with_a_growing_value(backend, inputs, tmp_path):
    feeds = [
        feed
        for limit in (0, 1, 3, 2**63 - 1, -1)
        for n in (1, 3)
        for feed in flags(limit=integers(limit), x=np.ones(n, np.float32))
    ]
    assert_matches_onnxruntime(growing(*inputs), tmp_path, backend, *feeds)


def test_concurrent_runs(tmp_path):
    graph = load(growing(), tmp_path, "cpu")
    feeds = [{"limit": integers(n % 5), "c": np.array(True), "x": np.abs(random(n))} for n in range(1, 25)]
    expected = [graph.run(feed)["y"] for feed in feeds]
    with ThreadPoolExecutor(4) as pool:
        for outputs, wanted in zip(pool.map(graph.run, feeds * 4), expected * 4, strict=True):
            np.testing.assert_array_equal(outputs["y"], wanted)


def counted(nodes, outputs, carried=("v",)):
    return subgraph(
        [node("Identity", "going", "more"), *nodes],
        [*TURN, *(declare(name, None) for name in carried)],
        ["more", *outputs],
    )


@both_backends
def test_counted_loop_has_known_shapes(backend, tmp_path):
    body = counted([node("MatMul", "v w", "p"), node("Tanh", "p", "next"), node("Neg", "v", "item")], ["next", "item"])
    nodes = [node("Size", "x", "limit"), node("Loop", "limit _ x", "y items", body=body)]
    model = make_model(nodes, [declare("x", ["n", 3])], {"w": random(3, 3)})
    graph = assert_matches_onnxruntime(model, tmp_path, backend, {"x": random(1, 3)}, {"x": random(2, 3)})
    assert graph.compute_shapes({"x": [4, 3]}) == {"y": (4, 3), "items": (12, 4, 3)}
    assert graph.run({"x": random(0, 3)})["items"].shape == (0, 0, 3)


@both_backends
def test_nested_loops_whose_values_change_places(backend, tmp_path):
    parameters = [declare("j", [], np.int64), declare("on", [], bool), declare("u", None)]
    inner = subgraph(
        [node("Add", "u scale", "raised"), node("Identity", "on", "still")], parameters, ["still", "raised"]
    )
    nodes = [node("Loop", "i _ a", "summed", body=inner), node("Identity", "b", "moved")]
    outer = counted(nodes, ["moved", "summed"], ["a", "b"])
    inputs = [declare("limit", [], np.int64), declare("x", [2]), declare("z", [5]), declare("scale", [])]
    model = make_model([node("Loop", "limit _ x z", "p q", body=outer)], inputs)
    feeds = [
        {"limit": integers(n), "x": random(2), "z": random(5), "scale": np.array(0.5, np.float32)} for n in range(5)
    ]
    assert_matches_onnxruntime(model, tmp_path, backend, *feeds)


def looping(nodes, outputs, limit="limit"):
    loop = node("Loop", f"{limit} _ x", " ".join(f"out{i}" for i in range(len(outputs))), body=counted(nodes, outputs))
    return make_model([loop], [declare("limit", [], np.int64), declare("x", [2])], {"zero": [0]})


def test_stacked_items_must_keep_their_shape(tmp_path):
    graph = load(looping([node("Concat", "v v", "next", axis=0), node("Neg", "v", "item")], ["next", "item"]), tmp_path)
    assert graph.run({"limit": integers(0), "x": random(2)})["out1"].shape == (0, 0)
    assert_same(graph.run({"limit": integers(1), "x": random(2)})["out1"], -random(2)[None])
    with pytest.raises(weftnn.Error, match=re.escape("in turn 1: result 1 has the shape [4], but must keep [2]")):
        graph.run({"limit": integers(2), "x": random(2)})


def test_a_loop_that_could_never_end(tmp_path):
    with pytest.raises(weftnn.Error, match="nothing ends the loop"):
        load(looping([node("Neg", "v", "next")], ["next"], limit="_"), tmp_path)
    graph = load(looping([node("Neg", "v", "next")], ["next"]), tmp_path)
    with pytest.raises(weftnn.Error, match="nothing ends the loop"):
        graph.run({"limit": integers(2**63 - 1), "x": random(2)})


@pytest.mark.parametrize(
    ("nodes", "outputs", "message"),
    [
        ([node("Unsqueeze", "v zero", "next")], ["next"], "a rank that varies is not supported"),
        ([node("Shape", "v", "next")], ["next"], "must have one type"),
        ([], [], "takes 1 carried values, but gives 0"),
        ([node("Neg", "absent", "next")], ["next"], '"Loop .*"Neg next": the value "absent" is not defined'),
    ],
)
def test_bad_body(nodes, outputs, message, tmp_path):
    model = looping(nodes, outputs)
    model.graph.node[0].output[:] = ["out0"]
    model.graph.output.add(name="x")
    with pytest.raises(weftnn.Error, match=message):
        load(model, tmp_path)


# Scan


def scan_body():
    nodes = [
        node("Mul", "a b", "product"),
        node("Add", "state product", "next"),
        node("Mul", "next k", "first"),
        node("Neg", "a", "second"),
    ]
    return subgraph(nodes, [declare(name, None) for name in ("state", "a", "b")], ["next", "first", "second"])


@both_backends
def test_scan_along_any_axes(backend, tmp_path):
    layout = {
        "scan_input_axes": [1, -1],
        "scan_input_directions": [0, 1],
        "scan_output_axes": [-1, 1],
        "scan_output_directions": [1, 0],
    }
    scan = node("Scan", "start x z", "last p q", body=scan_body(), num_scan_inputs=2, **layout)
    model = make_model(
        [scan], [declare("start", [2, 3]), declare("x", [2, "n", 3]), declare("z", [2, 3, "m"])], {"k": random(3)}
    )
    feeds = [
        {"start": random(2, 3), "x": random(2, n, 3), "z": random(2, 3, m)} for n, m in ((1, 1), (5, 5), (0, 0), (2, 3))
    ]
    graph = assert_matches_onnxruntime(model, tmp_path, backend, *feeds[:2])
    assert [output.shape for output in graph.run(feeds[2]).values()] == [(2, 3), (2, 3, 0), (2, 0, 3)]
    with pytest.raises(weftnn.Error, match="the length of sequence 1 is 3"):
        graph.run(feeds[3])


def test_scan_of_empty_constants(tmp_path):
    scan = node("Scan", "start x x", "last p q", body=scan_body(), num_scan_inputs=2)
    graph = load(make_model([scan], [declare("start", [3])], {"k": random(3), "x": random(0, 3)}), tmp_path)
    outputs = graph.run({"start": random(3)})
    assert_same(outputs["last"], random(3))
    assert outputs["p"].shape == (0, 3)


def test_branches_see_the_same_random_draw(tmp_path):
    branch = choice("c", "z", [node("Neg", "r", "a")], [node("Abs", "r", "b")])
    graph = load(
        make_model([node("RandomUniform", "", "r", shape=[100]), branch], [FLAG], outputs=["r", "z"]), tmp_path, "cpu"
    )
    outputs = graph.run({"c": np.array(True)})
    np.testing.assert_array_equal(outputs["z"], -outputs["r"])


@both_backends
def test_scan_with_a_batch_axis(backend, tmp_path):
    scan = node("Scan", "_ start x z", "last p q", body=scan_body(), num_scan_inputs=2, directions=[1, 0])
    inputs = [declare("start", [2, 3]), declare("x", [2, 4, 3]), declare("z", [2, 4, 3])]
    start, x, z = random(2, 3), random(2, 4, 3), random(2, 4, 3) + 1
    outputs = load(make_model([scan], inputs, {"k": random(3)}, opset=8), tmp_path, backend).run(
        {"start": start, "x": x, "z": z}
    )
    states = start[:, None] + np.cumsum(x[:, ::-1] * z, axis=1)
    for actual, expected in zip(outputs.values(), [states[:, -1], states * random(3), -x[:, ::-1]], strict=True):
        assert_same(actual, expected)


def test_nesting_has_a_limit(tmp_path):
    nested = node("Neg", "x")
    for _ in range(33):
        nested = choice("c", "y", [nested], [node("Abs", "x")])
    with pytest.raises(weftnn.Error, match="nested more than 32 deep"):
        load(make_model([nested], [FLAG, declare("x", [1])]), tmp_path)


def test_the_input_of_a_branch_that_does_not_run_may_have_any_length(tmp_path):
    branch = choice("c", "y", [node("Neg", "past", "a")], [node("Abs", "x", "b")])
    model = make_model([branch], [FLAG, declare("x", ["batch", "n"]), declare("past", ["batch", "n"])])
    feeds = flags(x=random(2, 3), past=random(2, 0)) + flags(x=random(1, 1), past=random(1, 5))
    assert_matches_onnxruntime(model, tmp_path, "cpu", *feeds)
