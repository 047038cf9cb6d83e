"""From a user's images, or other samples for a trained model, to rows of the bits of `x`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._support.arrays import Bits
from ..._support.progress import log
from ...errors import InputError
from ...ir.number_format import Scaling
from .input_type import InputType
from .operations import Array, apply
from .quantized import Entry

_CHUNK_VALUES = 2**16
_SHADES = np.arange(256, dtype=np.float32)


class _Steps(NamedTuple):
    """Where the input quantizer's code changes, which shows the range that the model was trained on."""

    below_zero: bool
    up_to_one: bool
    above_one: bool

    @property
    def only_up_to_one(self) -> bool:
        return self.up_to_one and not self.below_zero and not self.above_one


@dataclass(frozen=True)
class Encoder:
    """Applies a model's `entry` to samples of the given `shape`, and of the `declared` type if it has one."""

    entry: Entry
    shape: tuple[int, ...]
    declared: InputType | None = None

    def __call__(self, samples: ArrayLike, size: int) -> Iterator[Bits]:
        """Rows of `x`, up to `size` at a time. All the samples together decide what their numbers mean."""
        try:
            array = np.asarray(samples)
        except ValueError:
            raise InputError("the samples must be equally long") from None
        if array.dtype.kind not in "biuf":
            raise InputError(f"the samples must be real numbers, not {array.dtype.name} values")
        rows, encode = self._reading(array)
        for start in range(0, max(len(rows), 1), size):
            yield encode(rows[start : start + size])

    def scaling(self) -> Scaling | None:
        """The sample that each code stands for, where those are evenly spaced."""
        format_, quantizer = self.entry.format, self.entry.quantizer
        codes = np.array([format_.lowest, format_.lowest + format_.step, format_.highest], np.float64)
        values = quantizer.value(codes.reshape(3, 1, 1))
        at_zero, at_one = apply(self.entry.operations, np.arange(2.0).reshape(2, 1, 1))
        if (at_zero == at_one).any():
            return None
        samples = (values - at_zero) / (at_one - at_zero)
        if (self._codes(samples) != codes.reshape(3, 1, 1)).any():
            return None
        scale = (samples[2] - samples[0]) / (codes[2] - codes[0])
        line = scale, samples[0] - scale * codes[0]
        return Scaling(*(np.broadcast_to(each, self._grid).ravel() for each in line))

    @property
    def _grid(self) -> tuple[int, int]:
        return math.prod(self.entry.shape[:-1]), self.entry.shape[-1]

    @property
    def _count(self) -> int:
        return math.prod(self.shape)

    def _reading(self, array: Array) -> tuple[Array, Callable[[Array], Bits]]:
        """The samples as flat rows, and how to encode those."""
        width, most = self._count * self.entry.format.bits, _largest_byte(array)
        if most in (0, 1) and array.ndim <= 2 and array.shape[-1:] == (width,):
            return array.reshape(-1, width), lambda rows: rows.astype(np.uint8)
        rows = self._rows(array)
        if self.declared:
            self._check_type(rows, self.declared)
        elif most is not None and most > 1 and self._are_pixels(most, array.dtype):
            log.info("Taking the integers as pixels, and giving the model pixel / 255.")
            return rows, self._from_pixels
        elif array.dtype.kind == "f":
            self._check_floats(rows)
        return rows, self._from_values

    def _rows(self, array: Array) -> Array:
        """One flat sample a row. Axes of length 1 do not matter, and either side may be flat."""
        wanted, whole, each = (
            [size for size in shape if size != 1] for shape in (self.shape, array.shape, array.shape[1:])
        )
        is_one_sample = whole in (wanted, [self._count])
        if is_one_sample or (
            math.prod(each) == self._count and (each == wanted or min(len(each), len(wanted)) <= 1)
        ):
            return array.reshape(-1, self._count)
        forms = dict.fromkeys(", ".join(map(str, ["rows", *shape])) for shape in (self.shape, [self._count]))
        raise InputError(f"the samples must have the shape [{'] or ['.join(forms)}], not {list(array.shape)}")

    def _blocks(self, rows: Array) -> Iterator[slice]:
        """Parts of the rows that fit the processor's cache."""
        size = max(_CHUNK_VALUES // self._count, 1)
        return (slice(start, start + size) for start in range(0, len(rows), size))

    def _require(self, rows: Array, test: Callable[[Array], Array], wanted: str) -> None:
        for block in self._blocks(rows):
            if not (passed := test(rows[block])).all():
                row, column = np.argwhere(~passed)[0]
                found = f"sample {block.start + row} holds {rows[block][row, column]}"
                raise InputError(f"the samples must be {wanted}, but {found}")

    def _check_type(self, rows: Array, declared: InputType) -> None:
        # Nothing but bits can be meant by 0 and 1 for a bipolar input.
        blocks = (rows[block] for block in self._blocks(rows))
        if declared.format.bipolar and all(((each == 0) | (each == 1)).all() for each in blocks):
            return
        self._require(rows, declared.holds, f"{declared}, as the model's input is")

    def _check_floats(self, rows: Array) -> None:
        self._require(rows, np.isfinite, "finite")
        if not self._steps.only_up_to_one or rows.min(initial=0) < 0:
            return
        most = rows.max(initial=0)
        if 127 < most <= 255 and all((rows[block] % 1 == 0).all() for block in self._blocks(rows)):
            raise InputError(
                f"the samples are whole numbers up to {most:g}, but this model's input runs from 0 to 1; "
                "divide pixels by 255, or save them as uint8"
            )

    def _are_pixels(self, most: int, dtype: np.dtype[np.generic]) -> bool:
        """Whether integers up to `most` are pixels to divide by 255, going by where the quantizer steps."""
        if self._steps.only_up_to_one:
            return True
        _, up_to_one, above_one = self._steps
        if above_one and not up_to_one:
            return False
        if above_one:
            codes = self._codes(_SHADES.reshape(-1, 1, 1))
            # Its steps are no finer than the integers, and the samples stay within its range.
            fits = (abs(codes[1] - codes[0]) <= 1).all() and (codes[most - 1] != codes[-1]).any()
            if fits or dtype != np.uint8:
                return False
        elif not up_to_one and dtype != np.uint8:
            return False
        raise InputError(
            "this model's input quantizer does not show whether it takes pixels from 0 to 255, from 0 to "
            "1 or in another range; save the samples as floats, scaled as they were in training"
        )

    @cached_property
    def _steps(self) -> _Steps:
        codes = self._codes(np.array([-255, 0, 1, 255], np.float32).reshape(-1, 1, 1))
        return _Steps(*(bool(change.any()) for change in np.diff(codes, axis=0)))

    def _codes(self, values: Array) -> Array:
        return self.entry.quantizer.code(apply(self.entry.operations, values))

    def _in_order(self, rows: Array) -> Array:
        return rows if self.entry.order is None else rows[:, self.entry.order]

    def _from_values(self, rows: Array, divisor: int = 1) -> Bits:
        format_ = self.entry.format
        # The model's own operations round in float32. A declared type alone may need more digits.
        real: type[np.floating[Any]] = np.float64 if format_.bits > 22 else np.float32
        bits = np.empty((len(rows), self._count * format_.bits), np.uint8)
        for block in self._blocks(rows):
            with np.errstate(over="ignore"):
                values = self._in_order(rows[block]).astype(real, copy=False).reshape(-1, *self._grid)
            codes = self._codes(values if divisor == 1 else values / divisor)
            bits[block] = format_.to_bits(codes.reshape(-1, self._count))
        return bits

    def _from_pixels(self, rows: Array) -> Bits:
        if self.entry.format.bits > 1:
            return self._from_values(rows, 255)
        black, last_like_black = self._pixel_step
        bits = self._in_order(rows.astype(np.uint8, copy=False)).reshape(-1, *self._grid) > last_like_black
        return (bits ^ black if black.any() else bits).reshape(-1, self._count).view(np.uint8)

    @cached_property
    def _pixel_step(self) -> tuple[Array, Array]:
        """For a one-bit input: the bit of a black pixel, and the last shade that gives that bit."""
        bits = self._codes(_SHADES.reshape(-1, 1, 1) / 255) > 0
        return bits[0], (bits[1:] == bits[0]).sum(axis=0, dtype=np.uint8)


def _largest_byte(array: Array) -> int | None:
    """The largest value, if all are integers from 0 to 255."""
    if array.dtype.kind == "f" or (array.dtype.kind == "i" and array.min(initial=0) < 0):
        return None
    most = int(array.max(initial=0))
    return most if most <= 255 else None
