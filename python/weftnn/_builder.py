from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike, DTypeLike

from weftnn import _native
from weftnn._native import Context, Graph, Size, Tensor
from weftnn._operand import Operand
from weftnn._operators import Operators  # made by the build from the operator table


class Dimension(NamedTuple):
    """A named size of an input, with the largest value that it may take."""

    name: str
    max_size: int


class Renaming(NamedTuple):
    """An input or output whose name a format can't hold."""

    role: Literal["input", "output"]
    old: str
    new: str


def _unwrap(value: object) -> object:
    """Anything but an Operand passes through, for the native builder to convert or refuse."""
    return value._handle if isinstance(value, Operand) else value


def _unwrap_outputs(outputs: Mapping[str, Operand]) -> dict[str, object]:
    if not isinstance(outputs, Mapping):
        raise _native.InvalidArgumentError(
            f"outputs must be a dict from names to operands, not {type(outputs).__name__}"
        )
    return {name: _unwrap(operand) for name, operand in outputs.items()}


class GraphBuilder(Operators):
    """WebNN's MLGraphBuilder, with a method for each operator. Without a `context`, it makes a default one."""

    def __init__(self, context: Context | None = None) -> None:
        self.context = Context() if context is None else context
        self._handle = _native.Builder(self.context)

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str | tuple[str, int] | Size]) -> Operand:
        """An input of the graph. Each dimension is a number, a name, or a Dimension: a name with a bound."""
        return Operand(self, self._handle.input(name, dtype, shape))

    def constant(
        self,
        data: ArrayLike | bytes | bytearray | memoryview | Tensor,
        dtype: DTypeLike | None = None,
        shape: Sequence[int] | None = None,
    ) -> Operand:
        """A copy of `data`, or a reference to a constant Tensor.

        With a `dtype`, the values of an array, a number or nested lists are converted, and must fit. With a `shape`,
        they are reshaped. Bytes need both, and are taken as they are: two 4-bit values to a byte, low nibble first.
        """
        return Operand(self, self._handle.constant(data, dtype, shape))

    def build(self, outputs: Mapping[str, Operand]) -> Graph:
        """Compiles the graph that computes `outputs`. A builder builds once."""
        return self._handle.build(_unwrap_outputs(outputs))

    def save(
        self, outputs: Mapping[str, Operand], path: str | PathLike[str], *, max_size: int | None = None
    ) -> list[Renaming]:
        """Saves the graph that computes `outputs` as .onnx, .webnn or .json. The builder stays usable.

        .webnn and .json give every named size a bound, and `max_size` is the one for those that have none.
        """
        return [Renaming(*renaming) for renaming in self._handle.save(_unwrap_outputs(outputs), path, max_size)]

    def webnn_text(self, outputs: Mapping[str, Operand], *, max_size: int | None = None) -> str:
        """The graph as .webnn text that holds all of its constants. Comments at its end list what was renamed."""
        return self._handle.webnn_text(_unwrap_outputs(outputs), max_size)

    def _call(self, name: str, operands: Sequence[object], options: Sequence[object], label: str) -> list[Operand]:
        handles = [_unwrap(operand) for operand in operands] if isinstance(operands, Sequence) else operands
        return [Operand(self, result) for result in self._handle.call(name, handles, options, label)]
