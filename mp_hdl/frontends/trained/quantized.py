"""A quantized model as it is read, operation by operation, and folded into layers of integers.

Between two products, each channel goes through operations that are monotonic in one integer sum. So they and
the next quantizer amount to thresholds on that sum, and max pooling among them can wait for the codes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...ir.layers import ImageShape, Layer, MaxPool, Window
from ...ir.number_format import BINARY, BIPOLAR, Integers, NumberFormat
from .operations import Array, Operation, Quantizer, apply, compact, finite, line_through
from .products import Levels, Product, convolution_product, dense_product, global_average
from .thresholds import codes_of, sum_ends, thresholded

_BEYOND_ANY_INPUT = np.array([-(2.0**64), 2.0**64], np.float32).reshape(2, 1, 1)


class Entry(NamedTuple):
    """From a sample to the codes on `x`: its values in this `order`, then `operations` and `quantizer`."""

    shape: tuple[int, ...]
    order: Integers | None
    operations: tuple[Operation, ...]
    quantizer: Quantizer

    @property
    def format(self) -> NumberFormat:
        return self.quantizer.format


class Coded(NamedTuple):
    """Finished layers. `to_values` leads from their last codes to the model's real values."""

    entry: Entry
    layers: tuple[Layer, ...]
    format: NumberFormat
    to_values: tuple[Operation, ...]


class _Pooling(NamedTuple):
    """Max pooling of an image of this `shape`, after `at` operations."""

    at: int
    shape: ImageShape
    window: Window


@dataclass(frozen=True, eq=False)
class Chain:
    """A model so far: finished layers, a product, and then operations and poolings that give `shape`.

    Ahead of the first product, value i is value `order[i]` of the sample.
    """

    shape: tuple[int, ...]
    operations: tuple[Operation, ...] = ()
    poolings: tuple[_Pooling, ...] = ()
    product: Product | None = None
    finished: Coded | None = None
    order: Integers | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def grid(self) -> tuple[int, int]:
        """The pixels and the channels."""
        return self.size // self.shape[-1], self.shape[-1]

    @property
    def is_quantized(self) -> bool:
        return any(isinstance(operation, Quantizer) for operation in self.operations)

    def then(self, operation: Operation) -> Chain:
        return replace(self, operations=(*self.operations, operation))

    def as_image(self, elements: Integers) -> Chain:
        """The chain whose values are these of its own, which are shaped `[rows, columns, channels]`."""
        order = elements.ravel()
        in_order = np.array_equal(order, np.arange(self.size))
        if in_order and elements.shape[2] == self.shape[-1]:
            return replace(self, shape=elements.shape)
        if self.product or len(self.shape) > 1 or len(order) != self.size:
            raise InputError(
                "its input must be the image that the layer before gives, with its rows, columns and "
                "channels in place, but it was reshaped or transposed"
            )

        def reordered(constant: Array) -> Array:
            return compact(np.broadcast_to(constant[0], self.size)[order].reshape(-1, elements.shape[2]))

        operations = tuple(operation.with_constants(reordered) for operation in self.operations)
        return Chain(elements.shape, operations, order=None if in_order else order)

    def times(self, matrix: Array) -> Chain:
        """After a product with `matrix`, which is shaped `[outputs, inputs]`."""
        coded = self.coded()
        return _after(coded, dense_product(matrix, self.levels(coded)))

    def convolved(self, kernels: Array, window: Window, fill: Array, *, is_average: bool = False) -> Chain:
        coded = self.coded(into_average=is_average)
        levels = self.levels(coded)
        if any(window.padding) and coded.format == BINARY and (levels.zero == 0.5).all():
            # The padding lies halfway between the two values, as 0 does between -1 and +1.
            chain = self.then(_recoded_as_bipolar(coded, levels))
            coded = chain.coded()
            levels = chain.levels(coded)
        product = convolution_product(kernels, levels, self.image, window, fill)
        return _after(coded, replace(product, is_average=is_average))

    def averaged(self) -> Chain:
        """After global average pooling."""
        coded = self.coded(into_average=True)
        return _after(coded, global_average(self.levels(coded), self.image))

    def max_pooled(self, window: Window) -> Chain:
        _check_same_for_all_pixels(self.operations)
        shape = (*window.positions(self.image), self.shape[2])
        return replace(
            self, shape=shape, poolings=(*self.poolings, _Pooling(len(self.operations), self.image, window))
        )

    @property
    def image(self) -> ImageShape:
        rows, columns, channels = self.shape
        return rows, columns, channels

    def ends(self, operations: int | None = None) -> Array:
        """The values after that many operations, for the least sum or input and for the greatest."""
        start = self.product(sum_ends(self.product)) if self.product else _BEYOND_ANY_INPUT
        return apply(self.operations[:operations], start)

    def coded(self, *, into_average: bool = False) -> Coded:
        """All so far as layers, up to the last quantizer. An average needs none on either side."""
        found = [(at, each) for at, each in enumerate(self.operations) if isinstance(each, Quantizer)]
        if not found:
            return self._sums_as_codes(into_average)
        at, quantizer = found[-1]
        ahead, after = self.operations[:at], self.operations[at + 1 :]
        if self.product or self.poolings:
            _check_same_for_all_pixels((*ahead, quantizer))
        # `ends` has each channel's codes for its least and its greatest sum or input.
        if self.product:
            ends = codes_of(self.product, (*ahead, quantizer), sum_ends(self.product))
        else:
            ends = quantizer.code(self.ends(at))
        quantizer = quantizer.covering(ends).narrowed(after)
        format_ = quantizer.format
        if self.product and self.finished:
            entry = self.finished.entry
            layers = (*self.finished.layers, thresholded(self.product, (*ahead, quantizer), format_))
        else:  # This is the input's quantizer, so its codes are those on `x`.
            shape = self.poolings[0].shape if self.poolings else self.shape
            entry, layers, format_ = Entry(shape, self.order, ahead, quantizer), (), format_.widened
        for pooling in self.poolings:
            # Where the code falls as the pooled value rises, the largest value has the smallest code.
            pooled = self.ends(pooling.at)
            value_falls, code_falls = pooled[0] > pooled[1], ends[0] > ends[1]
            minimum = np.broadcast_to(value_falls != code_falls, (1, self.shape[-1]))[0]
            layers = (*layers, MaxPool(minimum, format_, input_shape=pooling.shape, window=pooling.window))
        value = Operation(quantizer.name, quantizer.scaled, quantizer.constants)
        return Coded(entry, layers, format_, (value, *after))

    def _sums_as_codes(self, into_average: bool) -> Coded:
        """With no quantizer, the sums themselves go on. That is allowed only into or out of an average."""
        if not (self.product and self.finished):
            raise InputError(
                "the model's input has no quantizer and no type; give its type with --input-type, such as "
                "bipolar, uint8 or 'fixed<16,6>', or start the model with a quantizer such as QuantIdentity"
            )
        if self.poolings or not (into_average or self.product.is_average):
            raise InputError(
                "its input must pass through a quantizer after the product before, but it does not"
            )
        layer = self.product.layer
        to_values = (Operation("the product", self.product.exactly), *self.operations)
        return Coded(self.finished.entry, (*self.finished.layers, layer), layer.output_format, to_values)

    def levels(self, coded: Coded) -> Levels:
        """What the codes stand for after all the operations."""
        format_ = coded.format if self.product else coded.entry.format
        if format_.bipolar:
            low, high = apply(coded.to_values, np.array([-1.0, 1]).reshape(2, 1, 1))
            line: tuple[Array, Array] | None = (high - low) / 2, (high + low) / 2
        else:
            line = line_through(coded.to_values, np.array(format_.lowest), np.array(format_.highest))
        if line is None:
            names = ", ".join(operation.name for operation in coded.to_values[1:])
            raise InputError(
                f"the levels of a quantized value must be evenly spaced, but they are not after {names}; "
                "add a quantizer there"
            )
        return Levels(coded.format, *(np.broadcast_to(finite(each), self.grid) for each in line))


def _after(coded: Coded, product: Product) -> Chain:
    return Chain(product.layer.output_shape, product=product, finished=coded)


def _recoded_as_bipolar(coded: Coded, levels: Levels) -> Quantizer:
    """A quantizer that changes no value, but gives -1 and +1 where the codes were 0 and 1."""
    return Quantizer(
        coded.to_values[0].name,
        lambda values, half: np.sign(values * half),
        (compact(levels.pitch / 2),),
        format=BIPOLAR,
        scaled=lambda codes, half: codes * half,
    )


def _check_same_for_all_pixels(operations: tuple[Operation, ...]) -> None:
    for operation in operations:
        if operation.varies_by_pixel:
            raise InputError(
                f"the constants of {operation.name} must be the same for all pixels of a channel, but differ"
            )
