"""Where a sliding window stands on its image, and which of its taps are in the padding there."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..ir.layers import ImageShape, Window
from ..ir.number_format import Integers


@dataclass(frozen=True, eq=False)
class Axis:
    """The rows, or the columns. Positions of one *kind* have the same taps outside the image."""

    pixels: int
    positions: int = 1
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    padding: int = 0  # Before the first pixel.

    @cached_property
    def places(self) -> Integers:
        """`[positions, taps]`: the pixel under each tap, which may be outside the image."""
        starts = np.arange(self.positions) * self.stride - self.padding
        return starts[:, np.newaxis] + np.arange(self.taps) * self.dilation

    @cached_property
    def outside(self) -> NDArray[np.bool_]:
        """`[positions, taps]`."""
        return (self.places < 0) | (self.places >= self.pixels)

    @cached_property
    def patterns(self) -> NDArray[np.bool_]:
        """`[kinds, taps]`: the distinct rows of `outside`."""
        return np.unique(self.outside, axis=0)

    @cached_property
    def kinds(self) -> list[int]:
        """The kind of each position."""
        return list(map(int, np.unique(self.outside, axis=0, return_inverse=True)[1].ravel()))

    @property
    def kind_bits(self) -> int:
        return (len(self.patterns) - 1).bit_length()


@dataclass(frozen=True, eq=False)
class Scan:
    """The positions of a window on an image, row by row.

    A position's *border* is its column's kind, with its row's kind in the bits above that.
    """

    rows: Axis = Axis(1)
    columns: Axis = Axis(1)

    @classmethod
    def of(cls, shape: ImageShape, window: Window) -> Scan:
        facts = (shape, window.positions(shape), window.size, window.stride, window.dilation, window.padding)
        return cls(*(Axis(*(fact[axis] for fact in facts)) for axis in (0, 1)))

    @property
    def pixels(self) -> int:
        return self.rows.pixels * self.columns.pixels

    @property
    def positions(self) -> int:
        return self.rows.positions * self.columns.positions

    @property
    def taps(self) -> int:
        return self.rows.taps * self.columns.taps

    @cached_property
    def is_padded(self) -> bool:
        return bool(self.rows.outside.any() or self.columns.outside.any())

    @property
    def is_global(self) -> bool:
        """Whether the one window is the whole image."""
        return self.positions == 1 and self.taps == self.pixels and not self.is_padded

    @cached_property
    def places(self) -> Integers:
        """`[positions, taps]`: each tap's pixel, row by row. In the padding, it wraps to another row."""
        rows = self.rows.places[:, np.newaxis, :, np.newaxis] * self.columns.pixels
        return (rows + self.columns.places[:, np.newaxis]).reshape(self.positions, self.taps)

    @cached_property
    def outside(self) -> NDArray[np.bool_]:
        """`[positions, taps]`."""
        rows = self.rows.outside[:, np.newaxis, :, np.newaxis]
        return (rows | self.columns.outside[:, np.newaxis]).reshape(self.positions, self.taps)

    @property
    def border_bits(self) -> int:
        return self.rows.kind_bits + self.columns.kind_bits

    @cached_property
    def border_patterns(self) -> NDArray[np.bool_]:
        """`[borders, taps]`: the taps in the padding. A number that is no border has the pattern of 0."""
        patterns = np.empty((1 << self.border_bits, self.taps), np.bool_)
        for border in range(len(patterns)):
            row, column = divmod(border, 1 << self.columns.kind_bits)
            if row >= len(self.rows.patterns) or column >= len(self.columns.patterns):
                row = column = 0
            patterns[border] = (
                self.rows.patterns[row, :, np.newaxis] | self.columns.patterns[column]
            ).ravel()
        return patterns

    @cached_property
    def suits_line_buffer(self) -> bool:
        """Whether each window is completed by a pixel of its own, in this image or early in the next."""
        spaced = all((axis.positions - 1) * axis.stride < axis.pixels for axis in (self.rows, self.columns))
        return spaced and 0 <= int(self.places[0, -1]) < self.pixels
