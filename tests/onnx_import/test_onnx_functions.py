"""Functions that a model defines for itself."""

import numpy as np
import pytest
import weftnn
from onnx import AttributeProto, helper
from onnx_models import assert_same, both_backends, declare, load, make_model, node, random, subgraph

X = random(2, 3, 4)


def function(name, inputs, nodes, opset=21, defaults=None, **fields):
    """Its outputs are the last node's."""
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    protos = [helper.make_attribute(*item) for item in (defaults or {}).items()]
    return helper.make_function(
        "local", name, inputs.split(), nodes[-1].output, nodes, opsets, attribute_protos=protos, **fields
    )


def call(name, inputs, outputs="y", **attributes):
    return node(name, inputs, outputs, domain="local", **attributes)


def referring(proto, kind, **references):
    proto.attribute.extend(
        AttributeProto(name=name, ref_attr_name=source, type=kind) for name, source in references.items()
    )
    return proto


def model_with(functions, nodes, constants=None, outputs=None):
    model = make_model(nodes, [declare("x", ["n", 3, 4])], constants, outputs)
    model.functions.extend(functions)
    model.opset_import.append(helper.make_opsetid("local", 1))
    return model


def run(model, folder, backend="reference"):
    return list(load(model, folder, backend).run({"x": X}).values())


@both_backends
def test_attributes_pass_through_nested_calls(backend, tmp_path):
    leaky = [referring(node("LeakyRelu", "x"), AttributeProto.FLOAT, alpha="slope")]
    functions = [
        function("Outer", "x", [referring(call("Defaulted", "x"), AttributeProto.FLOAT, slope="gain")]),
        function("Defaulted", "x", leaky, defaults={"slope": 0.5}),
        function("Plain", "x", leaky),
    ]
    nodes = [call("Outer", "x", "a", gain=3.0), call("Outer", "x", "b"), call("Plain", "x", "c")]
    outputs = run(model_with(functions, nodes, outputs=["a", "b", "c"]), tmp_path, backend)
    for output, slope in zip(outputs, [3, 0.5, 0.01], strict=True):
        assert_same(output, np.where(X < 0, X * np.float32(slope), X))


def test_optional_inputs_and_outputs(tmp_path):
    halves = function(
        "Halves", "x low high", [node("Clip", "x low high", "c"), node("Split", "c", "a b", axis=2, num_outputs=2)]
    )
    nodes = [call("Halves", "x _ limit", "_ p"), call("Halves", "x limit", "q")]
    p, q = run(model_with([halves], nodes, {"limit": np.float32(0.25)}, ["p", "q"]), tmp_path)
    assert_same(p, np.minimum(X, 0.25)[..., 2:])
    assert_same(q, np.maximum(X, 0.25)[..., :2])


def test_overloads_and_own_opsets(tmp_path):
    """Until opset 13, Softmax took all the axes from the second on as one."""
    functions = [
        function("F", "x", [node("Softmax", "x")], opset, overload=name) for name, opset in [("old", 11), ("", 13)]
    ]
    old, new = run(
        model_with(functions, [call("F", "x", "a", overload="old"), call("F", "x", "b")], outputs=["a", "b"]), tmp_path
    )
    assert_same(old, np.exp(X) / np.exp(X).sum((1, 2), keepdims=True))
    assert_same(new, np.exp(X) / np.exp(X).sum(2, keepdims=True))


def test_shapes_stay_symbolic_across_calls(tmp_path):
    functions = [function("Sizes", "x", [node("Shape", "x")]), function("Fill", "s", [node("ConstantOfShape", "s")])]
    graph = load(model_with(functions, [call("Sizes", "x", "s"), call("Fill", "s")]), tmp_path)
    assert graph.outputs[0].shape == ("n", 3, 4)


@both_backends
def test_subgraphs_in_functions_and_as_their_attributes(backend, tmp_path):
    own = subgraph([referring(node("LeakyRelu", "x", "own"), AttributeProto.FLOAT, alpha="slope")], [], ["own"])
    choose = function(
        "Choose", "c x", [referring(node("If", "c", then_branch=own), AttributeProto.GRAPH, else_branch="other")]
    )
    given = subgraph([node("Exp", "x", "given")], [], ["given"])  # the caller's x, not the function's
    nodes = [
        node("ReduceSum", "x", "sum", keepdims=0),
        node("Cast", "sum", "yes", to=9),
        node("Not", "yes", "no"),
        node("Neg", "x", "minus"),
        *(call("Choose", f"{flag} minus", f"if_{flag}", slope=2.0, other=given) for flag in ("yes", "no")),
    ]
    if_yes, if_no = run(model_with([choose], nodes, outputs=["if_yes", "if_no"]), tmp_path, backend)
    assert_same(if_yes, np.where(X > 0, -2 * X, -X))
    assert_same(if_no, np.exp(X))


def chain(length, calls):
    """Each function calls the next one `calls` times."""
    names = ["x", *(f"t{i}" for i in range(calls))]
    functions = [
        function(f"F{i}", "x", [call(f"F{i + 1}", names[k], names[k + 1]) for k in range(calls)]) for i in range(length)
    ]
    return [*functions, function(f"F{length}", "x", [node("Neg", "x")])]


def unknown(output):
    return subgraph([node("Mystery", "x", output)], [], [output])


BAD_FUNCTIONS = {
    'the function "F0" calls itself': [function("F0", "x", [call("G", "x")]), function("G", "x", [call("F0", "x")])],
    "nested more than 32 deep": chain(2000, 1),
    "expand to more than 250000 nodes": chain(30, 2),
    'the function "F0" is defined twice': chain(0, 1) * 2,
    'node "F0 y": opset 5 is not supported': [function("F0", "x", [node("Neg", "x")], opset=5)],
    'node "F0 y": node "Neg y/b": the value "x" is not defined': [function("F0", "a", [node("Neg", "x", "b")])],
    "its function has only 0 and 1": [function("F0", "", [node("Constant", "", value_int=1)])],
    '"Mystery" (domain "ai.onnx", 2 nodes), "Absent" (domain "local", 1 node)': [
        function(
            "F0", "x", [call("Absent", "x", "c"), node("If", "c", then_branch=unknown("a"), else_branch=unknown("b"))]
        ),
        function("Unused", "x", [node("Other", "x")]),
    ],
}


@pytest.mark.parametrize("message", BAD_FUNCTIONS)
def test_bad_function(message, tmp_path):
    with pytest.raises(weftnn.Error) as caught:
        load(model_with(BAD_FUNCTIONS[message], [call("F0", "x")]), tmp_path)
    assert message in str(caught.value)
