"""Each graph of web-platform-tests gives the same bits after it is saved as .webnn text or JSON and loaded again."""

import json
import re
from functools import partial

import pytest
import weftnn
import wpt

# The grammar that rustnn reads, for the layout that weftnn writes. weftnn's own reader takes more.
NAME = r"[A-Za-z_/$][A-Za-z0-9_./]*"
STRING = r'"(?:[^"\\]|\\["\\])*"'
NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"


def items(item):
    return rf"(?:{item}(?:, {item})*)?"


TYPE = rf"(?:f32|f16|[iu](?:4|8|32|64))\[{items('[0-9]+')}\]"
INIT = rf"@weights\({STRING}\)|@scalar\({NUMBER}\)|@bytes\(\[{items('[0-9]+')}\]\)"
LITERAL = rf"(?:{STRING}|{NUMBER}|true|false)"
ARGUMENT = rf"(?:(?!true|false|null){NAME}|{STRING}|{NAME}=(?:{LITERAL}|\[{items(LITERAL)}\]))"
NODE = rf"(?:{NAME}|\[{items(NAME)}\]) = {NAME}\({items(ARGUMENT)}\)"
LINE = re.compile(
    rf"webnn_graph {STRING} v2 \{{|  (?:inputs|consts|nodes|outputs) \{{|(?:  )?\}}"
    rf"|    (?:{NAME}(?:: {TYPE}(?: (?:{INIT}))?)?|{NODE});"
)


def check_grammar(path):
    contents = re.sub("(?m)^#.*\n", "", path.read_text(encoding="utf-8"))
    assert not re.search("Infinity|[^s]NaN", contents), "a number has no literal"
    if path.suffix == ".json":
        assert list(json.loads(contents)) == ["format", "version", "name", "inputs", "consts", "nodes", "outputs"]
    else:
        assert [line for line in contents.splitlines() if not LINE.fullmatch(line)] == []


def bits(results):
    return [(name, array.dtype, array.shape, array.tobytes()) for name, array in results.items()]


def check(case, context, folder, all_constant):
    builder, outputs, feeds = wpt.draft(case, context, all_constant)
    results = {}
    for path in (folder / "text.webnn", folder / "tree.json"):
        renamed = {old: new for _, old, new in builder.save(outputs, path)}
        assert not any(re.fullmatch(NAME, name) for name in renamed)
        check_grammar(path)
        results[path.name] = context.load(path).run({renamed.get(name, name): feeds[name] for name in feeds})
    expected = bits(builder.build(outputs).run(feeds))
    for name, actual in results.items():
        assert bits(actual) == expected, f"{name} gives other results"


@pytest.mark.parametrize("all_constant", [False, True], ids=["inputs", "constants"])
@pytest.mark.parametrize("path", wpt.files("conformance"))
def test_round_trip(path, all_constant, tmp_path):
    context = weftnn.Context(threads=1)
    wpt.check_cases(path, partial(check, context=context, folder=tmp_path, all_constant=all_constant))
