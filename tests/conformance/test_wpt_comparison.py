"""The comparison itself, since one that is too lenient would pass everything."""

import numpy as np
import pytest
import wpt


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "metric", "distance"),
    [
        ("float32", 0.0, "-0", "ULP", 0),
        ("float32", 1 + 2**-22, 1, "ULP", 2),
        ("float32", 0.1, 0.1, "ULP", 0),
        ("float16", 2**-24, -(2**-24), "ULP", 2),
        ("float16", 65504, "Infinity", "ULP", 1),
        ("float32", np.nan, "NaN", "ULP", 0),
        ("float32", np.nan, "Infinity", "ULP", np.inf),
        ("float32", 1, "NaN", "ATOL", np.inf),
        ("float32", np.inf, "Infinity", "ATOL", 0),
        ("float32", np.inf, "-Infinity", "ATOL", np.inf),
        ("float16", 1, 1 + 2**-20, "ATOL", 2**-20),
        ("int8", -128, 127, "ULP", 255),
        ("uint8", 0, 255, "ULP", 255),
        ("int64", 2**63 - 1, str(-(2**63)), "ULP", 2**64 - 1),
        ("uint64", 2**64 - 1, str(2**64 - 2), "ULP", 1),
    ],
)
def test_distance(dtype, actual, expected, metric, distance):
    tensor = {"dataType": dtype, "shape": [2], "data": expected}
    assert wpt.distances(np.full(2, actual, dtype), tensor, metric).tolist() == [distance] * 2
