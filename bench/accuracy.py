"""Says how far an answer is from the expected one."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Answer: TypeAlias = Sequence[NDArray[Any]]

# Reordered float32 sums stay well under this; 16-bit arithmetic does not.
TOLERANCE = 1e-4
REDUCED_TOLERANCE = 2e-3


def relative_error(actual: Answer, expected: Answer) -> float:
    """Returns the worst relative L2 error of any output: infinite for a wrong count, type or shape, or for a NaN."""
    if [(a.dtype, a.shape) for a in actual] != [(e.dtype, e.shape) for e in expected]:
        return math.inf
    return max(map(_relative_l2, actual, expected))


def _relative_l2(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    if np.array_equal(actual, expected):
        return 0.0
    wide = expected.astype(np.float64)
    difference, scale = _l2(actual - wide), _l2(wide)
    return difference / scale if math.isfinite(difference) and scale > 0 else math.inf


def _l2(values: NDArray[np.float64]) -> float:
    return math.sqrt(np.square(values).sum())  # np.linalg.norm would set BLAS threads spinning beside the engine's.
