from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from weftnn import Port

__version__: str

class Error(Exception): ...

class Graph:
    @property
    def inputs(self) -> tuple[Port, ...]: ...
    @property
    def outputs(self) -> tuple[Port, ...]: ...
    def run(self, inputs: Mapping[str, NDArray[Any] | np.generic]) -> dict[str, NDArray[Any]]: ...

def load(
    path: str | PathLike[str], *, threads: int | None = None, backend: Literal["cpu", "reference"] = "cpu"
) -> Graph: ...
