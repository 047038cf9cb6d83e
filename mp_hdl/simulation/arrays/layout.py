"""How the values between two layers lie in memory. The layer that reads them decides."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ir.layers import Convolution, Dense, ImageShape, Layer, SumPool
from ...ir.number_format import Integers
from ..buffers import aligned_zeros
from ..jit import Host

SummingLayer = Dense | Convolution | SumPool

_CHANNELS_AT_ONCE = 16  # Kernels store whole vectors, so a pixel has room for a multiple of this.
_TYPES = {1: np.uint8, 8: np.uint8, 16: np.int16, 64: np.int64}


@dataclass(frozen=True)
class ArrayLayout:
    """Images inside their `padding`. A value is held in `width` bits, as `(value - base) // step`.

    Bits and bytes are unsigned, and wider values signed. A dense layer's input is an image too if it was one.
    """

    shape: ImageShape
    width: int
    base: int = 0
    step: int = 1
    padding: tuple[int, int, int, int] = (0, 0, 0, 0)
    padded_with: int = 0

    @classmethod
    def read_by(cls, layer: SummingLayer, shape: ImageShape, host: Host, *, as_bits: bool) -> ArrayLayout:
        """The narrowest layout that the layer can multiply. It has bits only if `as_bits` allows."""
        format_, padding, padded_with = layer.input_format, (0, 0, 0, 0), layer.input_format.lowest
        if isinstance(layer, Convolution) and any(layer.window.padding):
            padding, padded_with = layer.window.padding, layer.padded_with
        lowest, highest = min(format_.lowest, padded_with), max(format_.highest, padded_with)
        weight = int(np.abs(layer.signs if isinstance(layer, SumPool) else layer.weights).max())
        step = 1
        if np.abs(layer.sum_range).max() >= 2**30 or max(weight * 2, highest - lowest) >= 2**16:
            width, base = 64, 0
        elif (
            as_bits
            and weight <= 1
            and format_.steps == 1
            and padded_with in (format_.lowest, format_.highest)
        ):
            width, base, step = 1, lowest, format_.step
        elif weight < 2**7 and highest - lowest < 2**8 and multiplies_bytes(host):
            width, base = 8, lowest
        else:
            width, base = 16, lowest + 2**15
        return cls(shape, width, base, step, padding, padded_with)

    @property
    def word_bytes(self) -> int:
        return 8 if self.width == 64 else 4

    @property
    def values_in_a_word(self) -> int:
        return 8 * self.word_bytes // self.width

    @property
    def pixel_bytes(self) -> int:
        unit = 64 if self.width == 1 else _CHANNELS_AT_ONCE
        return -(-self.shape[2] // unit) * unit * self.width // 8

    @property
    def padded_size(self) -> tuple[int, int]:
        top, left, bottom, right = self.padding
        return top + self.shape[0] + bottom, left + self.shape[1] + right

    @property
    def sample_bytes(self) -> int:
        return math.prod(self.padded_size) * self.pixel_bytes

    def offsets(self, rows: Integers, columns: Integers) -> Integers:
        """Where these rows and columns of the padded image meet, in bytes from the start of a sample."""
        return (rows[:, np.newaxis] * self.padded_size[1] + columns).ravel() * self.pixel_bytes

    def pixel_offsets(self) -> Integers:
        top, left, _, _ = self.padding
        return self.offsets(top + np.arange(self.shape[0]), left + np.arange(self.shape[1]))

    def stored(self, values: Any) -> Any:
        return (values - self.base) // self.step

    def buffer(self, samples: int) -> NDArray[Any]:
        """`[samples, rows, columns, elements]`, with the padding filled in. Bits are eight to an element."""
        array = aligned_zeros(samples, *self.padded_size, self.pixel_bytes).view(_TYPES[self.width])
        if any(self.padding):
            array.fill(self.stored(self.padded_with) * (255 if self.width == 1 else 1))
        return array

    def inside(self, buffer: NDArray[Any]) -> NDArray[Any]:
        """The buffer without its padding."""
        top, left, _, _ = self.padding
        return buffer[:, top : top + self.shape[0], left : left + self.shape[1]]


def multiplies_bytes(host: Host) -> bool:
    return host.has("avx512vnni" if host.vector_bytes == 64 else "avxvnni") and host.vector_bytes > 16


def as_image(shape: tuple[int, ...]) -> ImageShape:
    rows, columns, channels = (1, 1, *shape)[-3:]
    return rows, columns, channels


def input_image(layer: Layer, before: Layer | None) -> ImageShape:
    return as_image(before.output_shape if before and isinstance(layer, Dense) else layer.input_shape)
