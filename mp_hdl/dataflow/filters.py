"""A model's layers, restated over *levels*: the unsigned integers that the streams carry.

Signs, offsets and common factors all move into a bias, so the hardware only adds up products and compares.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..ir.layers import Convolution, Dense, Layer, MaxPool, SumPool, Window
from ..ir.model import Model
from ..ir.number_format import Integers, NumberFormat
from .scan import Scan


class Coding(NamedTuple):
    """In channel c, a level from 0 to `top` stands for `base[c] + step * level`. `step` is a power of two."""

    base: Integers
    step: int
    top: int

    @classmethod
    def of(cls, format_: NumberFormat, channels: int) -> Coding:
        return cls(np.full(channels, format_.lowest), format_.step, format_.steps)

    @property
    def bits(self) -> int:
        return max(self.top.bit_length(), 1)

    @property
    def channels(self) -> int:
        return len(self.base)


@dataclass(frozen=True, eq=False)
class Filter:
    """A dense layer, a convolution or a global sum. A neuron's *total* is `weights · levels + bias[border]`.

    Its output level is the number of its `thresholds` that the total reaches, or with none the total itself.
    `weights` is `[neurons, taps, channels of a group]`. The padding is filled with the levels `fill`, and
    where no level stands for the model's padding, as none does for 0 between -1 and +1, `bias` has a row for
    each border to make up the difference.
    """

    kind: str
    scan: Scan
    takes: Coding
    gives: Coding
    weights: Integers
    bias: Integers
    thresholds: Integers | None
    fill: Integers

    @property
    def neurons(self) -> int:
        return len(self.weights)

    @property
    def groups(self) -> int:
        return self.takes.channels // int(self.weights.shape[2])

    @property
    def border_bits(self) -> int:
        return (len(self.bias) - 1).bit_length()

    @cached_property
    def weight_values(self) -> tuple[int, ...]:
        return tuple(np.unique(self.weights).tolist())

    @cached_property
    def total_range(self) -> tuple[Integers, Integers]:
        least, most = _product_range(self.weights, self.takes.top)
        return least + self.bias.min(axis=0), most + self.bias.max(axis=0)

    @cached_property
    def matrix(self) -> Integers:
        """`[neurons, taps * channels]`, with zeros for the channels outside a neuron's group."""
        neurons, taps, size = self.weights.shape
        spread = np.zeros((neurons, taps, self.groups, size), np.int64)
        spread[np.arange(neurons), :, np.arange(neurons) * self.groups // neurons] = self.weights
        return spread.reshape(neurons, -1)


@dataclass(frozen=True, eq=False)
class Pooling:
    """Max pooling. The smallest level is the largest of the inverted levels, so `inverted` is a mask."""

    kind = "max pool"
    scan: Scan
    takes: Coding
    inverted: Integers

    @property
    def gives(self) -> Coding:
        return self.takes


@lru_cache(4)
def restated(model: Model) -> list[Filter | Pooling]:
    """Each of the model's layers. A sample that is not an image is one pixel with many channels."""
    coding, pixels = Coding.of(model.input_format.widened, model.layers[0].input_shape[-1]), 1
    layers: list[Filter | Pooling] = []
    for number, layer in enumerate(model.layers):
        if not isinstance(layer, Dense) and layer.input_shape[2] != coding.channels:
            raise InputError(
                f"layer {number} of {model.name} regroups {coding.channels} channels as "
                f"{layer.input_shape[2]}, but a stream of pixels cannot be reshaped"
            )
        layers.append(_restated(layer, coding, pixels))
        coding, pixels = layers[-1].gives, layers[-1].scan.positions
    return layers


def _restated(layer: Layer, coding: Coding, pixels: int) -> Filter | Pooling:
    match layer:
        case MaxPool():
            mask = (1 << coding.bits) - 1
            return Pooling(Scan.of(layer.input_shape, layer.window), coding, mask * layer.minimum)
        case Convolution():
            scan, padding = Scan.of(layer.input_shape, layer.window), layer.padded_with
            kind, weights = "convolution", layer.weights.reshape(len(layer.weights), scan.taps, -1)
        case SumPool():
            scan, padding = Scan.of(layer.input_shape, Window(layer.input_shape[:2])), 0
            kind, weights = "sum pool", np.repeat(layer.signs.reshape(-1, 1, 1), scan.taps, axis=1)
        case Dense():
            scan, padding = Scan.of((1, pixels, coding.channels), Window((1, pixels))), 0
            kind, weights = "dense", layer.weights.reshape(len(layer.weights), pixels, -1)

    fill = np.clip((padding - coding.base) // coding.step, 0, coding.top)
    weights = weights.astype(np.int64)
    constants = _constants(weights, scan, coding, padding - coding.step * fill)
    weights = weights * coding.step
    if not layer.activation:
        weights, bias, gives = _scores(weights, constants, coding.top)
        return Filter(kind, scan, coding, gives, weights, bias, None, fill)
    weights, bias, thresholds = _steps(weights, constants, layer.activation.thresholds, coding.top)
    gives = Coding.of(layer.activation.format, len(weights))
    return Filter(kind, scan, coding, gives, weights, bias, thresholds, fill)


def _constants(weights: Integers, scan: Scan, coding: Coding, unfilled: Integers) -> Integers:
    """`[borders or 1, neurons]`: the part of the model's sum that the products with levels leave out."""
    neurons, _, size = weights.shape
    group = np.arange(neurons) * (coding.channels // size) // neurons
    inside, outside = (
        np.einsum("ntc,nc->tn", weights, values.reshape(-1, size)[group])
        for values in (coding.base, unfilled)
    )
    constants: Integers = inside.sum(axis=0) + scan.border_patterns @ (outside - inside)
    return constants if np.ptp(constants, axis=0).any() else constants[:1]


def _scores(weights: Integers, constants: Integers, top: int) -> tuple[Integers, Integers, Coding]:
    """The weights, bias and output coding with which each neuron's least total is 0."""
    common = _common_factor(weights, constants - constants[0])
    step = common & -common  # Its largest power of two.
    weights, bias = weights // step, (constants - constants[0]) // step
    least, most = _product_range(weights, top)
    least, most = least + bias.min(axis=0), most + bias.max(axis=0)
    return weights, bias - least, Coding(constants[0] + step * least, step, max(int((most - least).max()), 1))


def _steps(
    weights: Integers, constants: Integers, thresholds: Integers, top: int
) -> tuple[Integers, Integers, Integers]:
    """The weights, bias and thresholds, divided by their common factor. Thresholds are rounded up."""
    if thresholds.shape[1] == 1:
        # A single threshold is all in the bias, so each border can be rounded by itself.
        factor = _common_factor(weights)
        least, most = _product_range(weights // factor, top)
        bias = np.clip((constants - thresholds[:, 0]) // factor, -most - 1, -least)
        return weights // factor, bias, np.zeros_like(thresholds, np.int64)
    factor = _common_factor(weights, constants - constants[0])
    least, most = _product_range(weights // factor, top)
    bias = (constants - constants[0]) // factor
    steps = -((constants[0] - thresholds.T) // factor)
    return weights // factor, bias, np.clip(steps, least + bias.min(axis=0), most + bias.max(axis=0) + 1).T


def _common_factor(*arrays: Integers) -> int:
    return math.gcd(*(int(np.gcd.reduce(array, axis=None)) for array in arrays)) or 1


def _product_range(weights: Integers, top: int) -> tuple[Integers, Integers]:
    return top * np.minimum(weights, 0).sum(axis=(1, 2)), top * np.maximum(weights, 0).sum(axis=(1, 2))
