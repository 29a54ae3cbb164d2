"""Each builder call of web-platform-tests gives the expected descriptors, or raises a TypeError."""

from functools import partial

import pytest
import weftnn
import wpt


def check(case, context):
    builder, other = weftnn.GraphBuilder(context), weftnn.GraphBuilder(context)
    operands = {
        name: (other if tensor.get("otherBuilder") else builder).input(name, tensor["dataType"], tensor["shape"])
        for name, tensor in case["inputs"].items()
    }
    try:
        results = wpt.call(builder, case["operator"], operands)
    except TypeError as error:
        # Any other TypeError, such as that for a misspelt keyword, would pass the case for the wrong reason.
        if "throws" in case and (isinstance(error, weftnn.Error) or "required positional argument" in str(error)):
            return
        raise
    described = [{"dataType": result.data_type, "shape": list(result.shape)} for result in results]
    if described != case.get("outputs"):
        raise AssertionError(f"found {described}, but expected {case.get('outputs') or case['throws']}")


@pytest.mark.parametrize("path", wpt.files("validation"))
def test_validation(path):
    wpt.check_cases(path, partial(check, context=weftnn.Context(threads=1)))
