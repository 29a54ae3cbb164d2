"""Runs neural networks.

>>> graph = weftnn.load("model.onnx", threads=2)
>>> outputs = graph.run({"x": array})
"""

from typing import Any, NamedTuple

import numpy as np

from weftnn._native import Error, Graph, __version__, load

__all__ = ["Error", "Graph", "Port", "__version__", "load"]


class Port(NamedTuple):
    """An input or output of a graph. A dimension that may vary is given by its name, or by a formula over names."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...]
