"""Builds and runs neural networks.

>>> graph = weftnn.load("model.onnx", threads=2)
>>> outputs = graph.run({"x": array})

>>> builder = weftnn.GraphBuilder()
>>> x = builder.input("x", "float32", ["batch", 4])
>>> graph = builder.build({"y": builder.relu(x @ weights + 1)})
"""

from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np

from weftnn._builder import Dimension, GraphBuilder, Renaming
from weftnn._native import Context, Error, Graph, InvalidArgumentError, InvalidStateError, Size, Tensor, __version__
from weftnn._operand import Operand

__all__ = [
    "Context",
    "Dimension",
    "Error",
    "Graph",
    "GraphBuilder",
    "InvalidArgumentError",
    "InvalidStateError",
    "Operand",
    "Port",
    "Renaming",
    "Size",
    "Step",
    "Tensor",
    "__version__",
    "load",
]


class Port(NamedTuple):
    """An input or output of a graph. A dimension that may vary is given by its name, or by a formula over names."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...]


class Step(NamedTuple):
    """One step of a profiled run. Times are in seconds."""

    kind: str
    sources: tuple[str, ...]  # The model's nodes that it stands for.
    result: str
    multiply_adds: int
    bytes: int  # Of its inputs, weights and result.
    start: float
    seconds: float


def load(
    model: str | PathLike[str] | bytes | bytearray | memoryview,
    *,
    threads: int | None = None,
    backend: Literal["cpu", "reference"] | None = None,
    precision: Literal["default", "reduced"] = "default",
    cache_dir: str | PathLike[str] | None = None,
    require_cache: bool = False,
) -> Graph:
    """Compiles an ONNX, .webnn or JSON model, from its path or its bytes, in a Context of its own.

    `threads` defaults to every available processor. With `cache_dir`, the compiled graph is saved there and later
    mapped from there, and `require_cache` makes it an error if it has to be compiled.
    """
    return Context(
        threads=threads, backend=backend, precision=precision, cache_dir=cache_dir, require_cache=require_cache
    ).load(model)
