from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from weftnn import _native

if TYPE_CHECKING:
    from weftnn._builder import GraphBuilder


class Operand:
    """A value in a graph that is being built. It has + - * / ** @, unary -, abs, and < <= > >=, which give uint8."""

    __slots__ = ("_handle", "builder")
    __array_ufunc__ = None  # so that an array on the left defers to the reflected methods

    def __init__(self, builder: GraphBuilder, handle: _native.Operand) -> None:
        self.builder = builder
        self._handle = handle

    @property
    def data_type(self) -> str:
        """WebNN's name for the type."""
        return self._handle.data_type

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the arrays that hold such values: int8 for int4, and uint8 for uint4."""
        return self._handle.dtype

    @property
    def shape(self) -> tuple[int | _native.Size, ...]:
        return self._handle.shape

    def __repr__(self) -> str:
        return repr(self._handle)

    def __bool__(self) -> NoReturn:
        raise _native.InvalidArgumentError("an operand has no value until its graph runs; use GraphBuilder.where")

    def __neg__(self) -> Operand:
        return self.builder.neg(self)

    def __abs__(self) -> Operand:
        return self.builder.abs(self)

    def __add__(self, other: OperandLike) -> Operand:
        return self.builder.add(self, other)

    def __radd__(self, other: OperandLike) -> Operand:
        return self.builder.add(other, self)

    def __sub__(self, other: OperandLike) -> Operand:
        return self.builder.sub(self, other)

    def __rsub__(self, other: OperandLike) -> Operand:
        return self.builder.sub(other, self)

    def __mul__(self, other: OperandLike) -> Operand:
        return self.builder.mul(self, other)

    def __rmul__(self, other: OperandLike) -> Operand:
        return self.builder.mul(other, self)

    def __truediv__(self, other: OperandLike) -> Operand:
        return self.builder.div(self, other)

    def __rtruediv__(self, other: OperandLike) -> Operand:
        return self.builder.div(other, self)

    def __pow__(self, other: OperandLike) -> Operand:
        return self.builder.pow(self, other)

    def __rpow__(self, other: OperandLike) -> Operand:
        return self.builder.pow(other, self)

    def __matmul__(self, other: OperandLike) -> Operand:
        return self.builder.matmul(self, other)

    def __rmatmul__(self, other: OperandLike) -> Operand:
        return self.builder.matmul(other, self)

    def __lt__(self, other: OperandLike) -> Operand:
        return self.builder.lesser(self, other)

    def __le__(self, other: OperandLike) -> Operand:
        return self.builder.lesser_or_equal(self, other)

    def __gt__(self, other: OperandLike) -> Operand:
        return self.builder.greater(self, other)

    def __ge__(self, other: OperandLike) -> Operand:
        return self.builder.greater_or_equal(self, other)


OperandLike: TypeAlias = Operand | NDArray[Any] | np.generic | float
