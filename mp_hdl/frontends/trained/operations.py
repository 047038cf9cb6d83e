"""A model's element-wise operations. Each only rises, or only falls, with its input.

Values are shaped `[rows, pixels, channels]`, and constants `[pixels, channels]`. An axis along which nothing
changes has the length 1. The outputs of a dense layer are the channels of one pixel.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...ir.number_format import NumberFormat

Array = NDArray[Any]
Function = Callable[[Array], Array]

ROUNDING = 2.0**-21  # The relative error of a few float32 operations.
_MOST_NARROWED_STEPS = 2**16


@dataclass(frozen=True, eq=False)
class Operation:
    """`function(values, *constants)`. `name` is the operator's, for messages."""

    name: str
    function: Callable[..., Array]
    constants: tuple[Array, ...] = ()

    def __call__(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.function(values, *self.constants)

    @property
    def varies_by_pixel(self) -> bool:
        return any(len(constant) > 1 for constant in self.constants)

    def with_constants(self, change: Callable[[Array], Array]) -> Self:
        return replace(self, constants=tuple(map(change, self.constants)))


@dataclass(frozen=True, eq=False)
class Quantizer(Operation):
    """`function` rounds each value to a code, and `scaled(codes, *constants)` gives what a code stands for.

    `tie(lower, upper)` is the code of a value that lies exactly on the step between two codes. One that does
    not `saturate` can give codes outside its `format`.
    """

    _: KW_ONLY
    format: NumberFormat
    scaled: Callable[..., Array] = lambda codes, *_: codes
    tie: Callable[[Array, Array], Array] = np.maximum
    saturates: bool = True

    def __call__(self, values: Array) -> Array:
        return self.value(self.code(values))

    def code(self, values: Array) -> Array:
        if np.isnan(values.min(initial=0)):
            raise InputError("a quantizer's input must be a number, but the model makes it nan")
        return super().__call__(values)

    def value(self, codes: Array) -> Array:
        return self.scaled(codes, *self.constants)

    def covering(self, codes: Array) -> Self:
        """If it does not saturate: the quantizer with a format that holds these codes too."""
        if self.saturates:
            return self
        declared = NumberFormat.of_width(self.format.bits, signed=bool(codes.min() < 0))
        lowest, highest = min(declared.lowest, int(codes.min())), max(declared.highest, int(codes.max()))
        return replace(self, format=NumberFormat(lowest, highest))

    def narrowed(self, after: Sequence[Operation]) -> Self:
        """The quantizer without the outer codes that later operations, such as Relu, no longer tell apart."""
        if not after or not 1 < self.format.steps <= _MOST_NARROWED_STEPS:
            return self
        codes = np.arange(self.format.lowest, self.format.highest + 1.0)

        def value(at: int) -> Array:
            return apply((self.value, *after), codes[at].reshape(1, 1, 1))

        # The last code that has the lowest code's value, and the first that has the highest code's.
        first = bisect_left(range(len(codes)), True, key=lambda at: (value(at) != value(0)).any()) - 1
        last = bisect_left(range(len(codes)), True, key=lambda at: (value(at) == value(-1)).all())
        if first >= last or (first, last) == (0, len(codes) - 1) or last == len(codes):
            return self
        format_ = NumberFormat(int(codes[first]), int(codes[last]))
        return replace(
            self,
            function=lambda *given: self.function(*given).clip(format_.lowest, format_.highest),
            format=format_,
        )


def apply(operations: Sequence[Function], values: Array) -> Array:
    for operation in operations:
        values = operation(values)
    return values


def compact(array: Array) -> Array:
    """`[pixels, channels]`, with the length 1 along each axis on which all entries are the same."""
    if np.array_equal(array, np.broadcast_to(array[:1], array.shape), equal_nan=True):
        array = array[:1]
    return array[:, :1] if (array == array[:, :1]).all() else array


def finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise InputError(f"the model's values must be finite, but one is {values[~np.isfinite(values)][0]}")
    return values


def line_through(operations: Sequence[Function], first: Array, last: Array) -> tuple[Array, Array] | None:
    """The operations' slope and offset on the integers from `first` to `last`; None if they bend."""
    span = np.maximum(last - first, 1)
    points = np.round(first + span * np.linspace(0, 1, 65).reshape(-1, 1, 1))
    values = finite(apply(operations, points))
    slope = (values[-1] - values[0]) / span
    offset = values[0] - slope * first
    straight = abs(slope * points + offset - values) <= 2.0**-40 * abs(values).max(axis=0)
    # The operations give a rounder offset than the subtraction does, where the line holds as far as 0.
    at_zero = apply(operations, 0 * points[:1])[0]
    offset = np.where(abs(at_zero - offset) <= 2.0**-40 * abs(values).max(axis=0), at_zero, offset)
    return (slope, offset) if straight.all() else None
