"""Graph files as other tools and people write them."""

import base64
import json

import numpy as np
import pytest
import weftnn
from graph_files import X, graph_text, load, run
from numpy.testing import assert_allclose, assert_array_equal

RELU = graph_text("y = relu(x);")
RELU_JSON = {
    "format": "webnn-graph-json",
    "version": 1,
    "inputs": {"x": {"dataType": "float32", "shape": [2, 3]}},
    "nodes": [{"id": "hidden", "op": "relu", "inputs": ["x"], "outputs": None}],
    "outputs": {"y": "hidden"},
}


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = x;", X),
        ('[y] = concat([x, "x"], x, axis=-1);', np.tile(X, 3)),
        ("[a, y] = split(x, splits=[1, 2], axis=1);", X[:, 1:]),
        ("y = reshape(x, new_shape=[-1, 2]);", X.reshape(3, 2)),
        ('y = cast(x, to="Int32");', X.astype(np.int32)),
        ("y = cast(x, dataType=float16);", X.astype(np.float16)),
        ("y = slice(x, starts=[-3], ends=[9223372036854775807], axes=[-1], steps=[2]);", X[:, ::2]),
        ("y = triangular(x, k=1, upper=false);", np.tril(X, 1)),
        ("y = unsqueeze(x, axes=[-1]);", X[..., None]),
        ("a = expand(x, axes=[0]); y = squeeze(a, axes=[]);", X),
        ('y = transpose(x, permutation=[], label="");', X.T),
        ("y = reduce_sum(x, axes=null);", X.sum()),
        ("y = reduceSum(x, axes=[]);", X),
        ("a = reshape(x, newShape=[1, 2, 1, 3]); y = globalMaxPool(a);", X.max(1).reshape(1, 2, 1, 1)),
        ('y = clamp(x, minValue="-Infinity", maxValue=15e-1);', np.minimum(X, 1.5)),
        ("a.b::c = neg(x); y = neg(a_b__c);", X),
        ("größe = neg(x); # ünd\n y = neg(größe);", X),
        (f'y = constant(dataType="float32", shape=[2, 3], data="{base64.b64encode(X.tobytes()).decode()}");', X),
        ('y = constant(dataType="uint8", data="Kg==");', np.uint8(42)),
    ],
)
def test_spellings(nodes, expected):
    assert_array_equal(run(graph_text(nodes)), expected, strict=True)


# The table is x, then the constants sorted: b, operand_9, w.
@pytest.mark.parametrize(
    ("argument", "added"), [("b", 5), ("c=b", 5), ('c="b"', 5), ("c=1", 5), ("c=9", 7), ("c=null", 0)]
)
def test_optional_operands(argument, added):
    consts = "w: f32[3, 1] @scalar(1); operand_9: f32[] @scalar(7); b: f32[] @scalar(5);"
    assert_array_equal(run(graph_text(f"y = gemm(x, w, {argument});", consts)), X.sum(1, keepdims=True) + added)


def test_options_that_say_nothing_are_skipped():
    nodes = "a = layerNormalization(x, hasScale=false, hasBias=false); y = gather(a, i, batchDimensions=0);"
    assert_allclose(run(graph_text(nodes, "i: i32[] @scalar(1);")), [-1.2247, 0, 1.2247], atol=1e-4)


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("i64[2] @scalar(-9007199254740993)", np.full(2, -(2**53) - 1)),
        ("u64[] @scalar(18446744073709551615)", np.uint64(2**64 - 1)),
        ("f16[1] @scalar(3) @bytes([0, 60])", np.ones(1, np.float16)),
        ("f32[0] @bytes([])", np.zeros(0, np.float32)),
    ],
)
def test_constants(declaration, expected):
    assert_array_equal(run(graph_text("", f"y: {declaration};")), expected, strict=True)


def test_a_huge_filled_constant_takes_no_memory():
    graph = graph_text("y = slice(c, starts=[0, 0], sizes=[1, 2]);", "c: f32[100000, 100000] @scalar(3);")
    assert_array_equal(run(graph), [[3, 3]])


@pytest.mark.parametrize("ending", ["", "}", "} }"])
def test_blocks_come_in_any_order(ending):
    source = """# A comment.
        webnn_graph "a \\"b\\" \\\\" v1 @quantized {
        outputs { y, z y; } nodes { y = neg(x); } inputs {} inputs { x: f32[2, 3]; } nodes { z = x; }"""
    assert [port.name for port in load(source + ending).outputs] == ["y", "z"]


def test_named_sizes():
    half = '{"name": "(n + 1) / 2", maxSize: 3}'
    nodes = f"""a = slice(x, starts=[0, 0], sizes=[{half}, 3]);
                b = reshape(a, newShape=[{{"name": "flat", "maxSize": 9}}]);
                y = expand(b, newShape=[1, {{"name": "flat", "maxSize": 9}}]);"""
    graph = load(graph_text(nodes, inputs='x: f32[dyn("n", 5), 3];'))
    for n in (2, 5):
        x = np.arange(n * 3, dtype=np.float32).reshape(n, 3)
        assert_array_equal(graph.run({"x": x})["y"], x[: (n + 1) // 2].reshape(1, -1))
    with pytest.raises(weftnn.Error, match="n is at most 5"):
        graph.run({"x": np.zeros((6, 3), np.float32)})


@pytest.mark.parametrize("name", ["模型 é.WEBNN", "m.Json", "no extension"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("contents", [RELU, json.dumps(RELU_JSON, indent=2)], ids=["text", "json"])
def test_files_as_people_save_them(contents, encoding, name, tmp_path):
    encoded = contents.replace("\n", "\r\n").encode(encoding)
    (tmp_path / name).write_bytes(encoded)
    for source in (tmp_path / name, encoded, bytearray(encoded), memoryview(encoded)):
        assert_array_equal(run(source), np.maximum(X, 0))


def json_with(**members):
    return json.dumps(RELU_JSON | members, indent=1)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", '1:1: expected "webnn_graph", but the file ends'),
        (RELU.replace("v2", "v3"), "1:21: version 3 is not supported"),
        (RELU.replace("nodes", "edges"), '4:1: expected inputs, consts, nodes or outputs, but found "edges"'),
        (graph_text("é = relu(x) y = é;"), '4:22: expected ";", but found "y"'),
        (graph_text("y = relu(x,);"), '4:21: expected a value, but found ")"'),
        (graph_text('y = relu(x, label="a);'), "4:28: the string has no closing quote"),
        (graph_text("y = relu(z);"), '4:19: "z" is not an input, a constant or the result of an earlier node'),
        (graph_text("y = swirl(x);"), '4:14: the operator "swirl" is not supported'),
        (graph_text("y = relu(x, beta=1);"), '4:10: relu "y": there is no option "beta"'),
        (graph_text("y = leakyRelu(x, 0.2);"), "4:27: expected an operand's name, or a named argument"),
        (graph_text("y = softmax(x, axis=2);"), '4:10: softmax "y": axis is 2'),
        (graph_text("y = elu(x, alpha=1e999);"), "4:27: the number 1e999 is malformed or out of range"),
        (graph_text("y = split(x, splits=2);"), "4:10: the node has 2 results, but names 1"),
        (graph_text("y = gemm(x, x, c=9);"), "4:27: expected an operand's index, below 2"),
        (graph_text("x = relu(x);"), '4:10: "x" is defined twice'),
        (graph_text('y = expand(x, newShape=[{name: "q"}]);'), '4:34: the size "q": it is neither'),
        (graph_text(f'y = expand(x, newShape=[{{name: "{"(" * 9999}"}}]);'), "nested more than 256 deep"),
        (graph_text(f"y = relu(x, a={'[' * 100000}"), "4:56: lists and objects are nested more than 32 deep"),
        (graph_text("", inputs="y: f64[2];"), "2:13: expected a data type (f32, "),
        (graph_text("", "y: u8[1] @bytes([256]);"), "3:27: expected a byte, from 0 to 255, but found 256"),
        (graph_text("", "y: f32[1] @bytes([0]);"), "3:20: it has 1 bytes of data, but float32[1] takes 4"),
        (graph_text("", 'y: u8[dyn("n", 1)];'), "3:16: expected an integer, but found an object"),
        (graph_text("", "y: u8[99999999, 99999999] @scalar(0);"), "3:10: "),
        (graph_text("y = x;", outputs=""), "1:1: a graph must have at least one output"),
        ('{"tensors": {}}', '1:1: this is not a graph, whose "format" would be'),
        ('{\n "a": [1,\n  }', "3:3: the JSON is malformed: unexpected '}'"),
        ('{"a": ' + "[" * 100000, "1:38: lists and objects are nested more than 32 deep"),
        (json_with(nodes=[{"id": "hidden", "inputs": ["x"]}]), '14:3: "op" is missing'),
        (json_with(outputs={"y": 5}), "24:8: expected a string, but found 5"),
    ],
    ids=lambda value: value[:40],
)
def test_errors_give_the_file_line_and_column(contents, message, tmp_path):
    path = tmp_path / "bad.webnn"
    path.write_text(contents, encoding="utf-8")
    with pytest.raises(weftnn.Error) as raised:
        load(path)
    assert str(raised.value).startswith(f"{path}:{message if message[0].isdigit() else ''}")
    assert message in str(raised.value)


@pytest.mark.parametrize("contents", [graph_text("y = add(x, c);", "c: f32[] @scalar(1);"), json_with()])
def test_every_truncation_is_an_error(contents):
    for length in range(1, contents.rindex("}", 0, -2)):
        with pytest.raises(weftnn.Error):
            load(contents[:length])
