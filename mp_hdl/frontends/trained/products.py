"""A product of real weights and quantized values, as a layer of integer weights and the scale of its sums."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...ir.layers import Convolution, Dense, ImageShape, SumPool, Window
from ...ir.number_format import Integers, NumberFormat
from ...limits import check_limit
from .operations import ROUNDING, Array, compact, finite

MAX_INTEGER_WEIGHT = 2**15
_MAX_SUM = 2**50  # Sums and their halves are exact in float64.


class Levels(NamedTuple):
    """A code of `format` stands for `pitch * code + offset`. Both are shaped `[pixels, channels]`."""

    format: NumberFormat
    pitch: Array
    offset: Array

    @property
    def zero(self) -> Array:
        """The code that stands for 0. It is whole, or halfway between two, unless an offset was added."""
        zero = np.divide(-self.offset, self.pitch, out=np.zeros_like(self.pitch), where=self.pitch != 0)
        return snapped(zero, 0.5, ROUNDING)

    @property
    def constant(self) -> Array:
        """The values that no code changes, and 0 for the others."""
        return np.where(self.pitch == 0, self.offset, 0)

    def by_channel(self) -> Levels:
        """The levels of one pixel, which all pixels must share."""
        if len(compact(self.pitch)) > 1 or len(compact(self.offset)) > 1:
            raise InputError("its input must have one scale and offset for each channel, not for each pixel")
        return Levels(self.format, self.pitch[:1], self.offset[:1])


@dataclass(frozen=True, eq=False)
class Product:
    """A channel's real result is `unit * (sum - zero) + rest`, for the sum that `layer` gives."""

    layer: Dense | Convolution | SumPool
    unit: Array
    zero: Array
    rest: Array
    is_average: bool = False

    def __post_init__(self) -> None:
        check_limit("the magnitude of a sum", int(np.abs(self.layer.sum_range).max()), _MAX_SUM)

    def __call__(self, sums: Array) -> Array:
        """The result, rounded once to float32."""
        with np.errstate(over="ignore"):
            return self.exactly(sums).astype(np.float32)

    def exactly(self, sums: Array) -> Array:
        return np.asarray(self.unit * (sums - self.zero) + self.rest)

    @property
    def rounds(self) -> Array:
        """For each channel, whether float32 rounds as it adds, so that the order of adding matters."""
        # A partial sum is exact if its integer, times the odd part of the unit, fits float32's 24 bits.
        mantissas = np.ldexp(np.frexp(abs(self.unit))[0], 53).astype(np.int64)
        odd_parts = mantissas // np.maximum(mantissas & -mantissas, 1)
        reach = np.abs(self.layer.sum_range).max(axis=0) + abs(self.zero)
        return np.asarray(((odd_parts > 1) & (odd_parts * reach > 2**24)) | (self.zero % 2.0**-10 != 0))

    def times(self, factors: Integers) -> Product:
        """The same results, from sums that are these multiples of the present ones."""
        layer = self.layer
        if isinstance(layer, SumPool):
            layer = replace(layer, signs=layer.signs * factors)
        else:
            layer = replace(layer, weights=(layer.weights.T * factors).T)
        return replace(self, layer=layer, unit=self.unit / factors, zero=self.zero * factors)


def dense_product(matrix: Array, levels: Levels) -> Product:
    """`matrix` is `[outputs, inputs]`."""
    weights, unit = _integer_rows(finite(matrix) * levels.pitch.ravel())
    return Product(
        Dense(weights, levels.format), unit, weights @ levels.zero.ravel(), matrix @ levels.constant.ravel()
    )


def convolution_product(
    kernels: Array, levels: Levels, shape: ImageShape, window: Window, fill: Array
) -> Product:
    """`kernels` is shaped as `Convolution.weights`. `fill` is each channel's real value in the padding."""
    levels, outputs = levels.by_channel(), len(kernels)
    groups = shape[2] // kernels.shape[3]

    def for_each_weight(by_channel: Array) -> Array:
        by_output = np.repeat(by_channel.reshape(groups, 1, 1, -1), outputs // groups, axis=0)
        return np.broadcast_to(by_output, kernels.shape).reshape(outputs, -1)

    matrix = finite(kernels).reshape(outputs, -1)
    weights, unit = _integer_rows(matrix * for_each_weight(levels.pitch))
    layer = Convolution(
        weights.reshape(kernels.shape),
        levels.format,
        input_shape=shape,
        window=window,
        padded_with=_padding_code(levels, fill) if any(window.padding) else 0,
        groups=groups,
    )
    zero = (weights * for_each_weight(levels.zero)).sum(axis=1)
    return Product(layer, unit, zero, (matrix * for_each_weight(levels.constant)).sum(axis=1))


def global_average(levels: Levels, shape: ImageShape) -> Product:
    levels, pixels = levels.by_channel(), math.prod(shape[:2])
    layer = SumPool(np.ones(shape[2], np.int64), levels.format, input_shape=shape)
    return Product(
        layer, levels.pitch[0] / pixels, levels.zero[0] * pixels, levels.constant[0], is_average=True
    )


def _padding_code(levels: Levels, fill: Array) -> int:
    """The one code that stands for each channel's value in `fill`."""
    pitch, live = levels.pitch[0], levels.pitch[0] != 0
    codes = levels.zero[0][live] + fill[live] / pitch[live]
    code = round(float(codes[0])) if live.any() else 0
    if (abs(codes - code) > ROUNDING * max(abs(code), 1)).any() or (levels.offset[0] != fill)[~live].any():
        raise InputError(
            "the value that it pads with must be the same whole code in every channel of its input; "
            "quantize its input after any offset is added, with one zero point"
        )
    return code


def snapped(values: Array, grid: float, tolerance: float) -> Array:
    """Each value that is within a relative `tolerance` of a multiple of `grid` becomes that multiple."""
    nearest = np.round(values / grid) * grid
    return np.where(abs(values - nearest) <= tolerance * abs(values), nearest, values)


def _integer_rows(matrix: Array) -> tuple[Integers, Array]:
    """Each row as integers, and the unit that they count."""
    units = []
    for row in matrix:
        if (unit := common_unit(row, MAX_INTEGER_WEIGHT)) is None:
            raise InputError(
                "its weights are not quantized, or its input's channels have unrelated scales; use a "
                "quantized layer such as QuantLinear, and one scale for the input. Each output's weights, "
                "times the input's scales, must be multiples of one step, and at most "
                f"{MAX_INTEGER_WEIGHT:,} steps"
            )
        units.append(unit)
    # Rows that share a scale must get the same unit, or their equal sums would not tie.
    least = min(filter(None, units), default=1)
    shared = snapped(np.array([unit or least for unit in units], np.float64), least, ROUNDING / 4)
    return np.round(matrix / shared[:, np.newaxis]).astype(np.int64), shared


def common_unit(values: Array, most: int) -> float | None:
    """The largest number of which the values are multiples, up to `most` times, within float32's error."""
    sizes = np.unique(abs(values[values != 0]))
    if len(sizes) <= 1:
        return float(sizes.sum())
    # Rounding cannot confuse a ratio of small integers with another. Among large ones, exact ratios go first.
    for limit, tolerance in ((min(most, 32), ROUNDING), (most, 2.0**-50), (most, ROUNDING)):
        tops = np.arange(1, limit + 1)  # The numbers of units that the largest value may still be.
        for size in sizes[:-1]:
            multiples = tops * size / sizes[-1]
            tops = tops[abs(multiples - np.round(multiples)) <= tolerance * multiples]
            if not len(tops):
                break
        else:
            return float(sizes[-1] / tops[0])
    return None
