"""Each graph of web-platform-tests computes the expected values."""

from functools import partial

import pytest
import weftnn
import wpt


def compute(case, context, all_constant):
    builder = weftnn.GraphBuilder(context)
    operands, feeds = {}, {}
    for name, tensor in case["inputs"].items():
        if all_constant or tensor["constant"]:
            operands[name] = builder.constant(wpt.elements(tensor))
        else:
            operands[name] = builder.input(name, tensor["dataType"], tensor["shape"])
            feeds[name] = wpt.elements(tensor)
    for operator in case["operators"]:
        operands.update(zip(operator["outputs"], wpt.call(builder, operator, operands), strict=True))
    for name, expected in case["expected"].items():
        described = (operands[name].data_type, list(operands[name].shape))
        assert described == (expected["dataType"], expected["shape"]), f"the operand {name} is {described}"
    return builder.build({name: operands[name] for name in case["expected"]}).run(feeds)


def check(case, context, all_constant):
    outputs = compute(case, context, all_constant)
    metric, tolerance = case["tolerance"]["metric"], case["tolerance"]["value"]
    for name, expected in case["expected"].items():
        actual = outputs[name]
        if (actual.dtype.name, list(actual.shape)) != (expected["dataType"], expected["shape"]):
            raise AssertionError(f"{name} is {actual.dtype}{list(actual.shape)}")
        distances = wpt.distances(actual, expected, metric)
        worst = distances.argmax()
        if not distances[worst] <= tolerance:
            raise AssertionError(
                f"element {worst} of {name} is {actual.flat[worst]!s}, not {wpt.elements(expected).flat[worst]!s}: "
                f"{distances[worst]} {metric} away, where {tolerance} is allowed"
            )


@pytest.mark.parametrize("all_constant", [False, True], ids=["inputs", "constants"])
@pytest.mark.parametrize("path", wpt.files("conformance"))
def test_conformance(path, context, all_constant):
    wpt.check_cases(path, partial(check, context=context, all_constant=all_constant))
