"""Each graph of web-platform-tests computes the expected values."""

from functools import partial

import pytest
import wpt


def check(case, context, all_constant):
    builder, outputs, feeds = wpt.draft(case, context, all_constant)
    wpt.check_results(case, builder.build(outputs).run(feeds))


@pytest.mark.parametrize("all_constant", [False, True], ids=["inputs", "constants"])
@pytest.mark.parametrize("path", wpt.files("conformance"))
def test_conformance(path, context, all_constant):
    wpt.check_cases(path, partial(check, context=context, all_constant=all_constant))
