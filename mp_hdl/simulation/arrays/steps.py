"""Each layer as a step from one buffer to the next, with the tables that its kernels read."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ir.layers import Activation, Convolution, MaxPool, SumPool, Window
from ...ir.number_format import Integers
from ..buffers import aligned_empty
from ..jit import Host, addresses, function
from . import kernels
from .layout import ArrayLayout, SummingLayer

Buffer = NDArray[Any]

_MOST_LOOKED_UP = 2**20  # Entries in the table of one block
_WEIGHT_TYPES = {8: np.int8, 16: np.int16, 64: np.int64}


class SummingStep:
    """A dense layer, a convolution or a global sum, for up to `samples` samples at once."""

    def __init__(
        self,
        layer: SummingLayer,
        source: ArrayLayout,
        target: ArrayLayout,
        host: Host,
        samples: int,
        *,
        prefetches: bool,
    ) -> None:
        self._source, self.target, self._host, self._prefetches = source, target, host, prefetches
        window = layer.window if isinstance(layer, Convolution) else Window(source.shape[:2])
        rows, columns = window.positions(source.shape)
        starts = source.offsets(np.arange(rows) * window.stride[0], np.arange(columns) * window.stride[1])
        self._taps = source.offsets(
            *(np.arange(size) * gap for size, gap in zip(window.size, window.dilation, strict=True))
        )
        each = np.arange(samples)[:, np.newaxis]
        pairs = each * source.sample_bytes + starts, each * target.sample_bytes + target.pixel_offsets()
        self._pixels = np.stack(pairs, axis=-1)
        self._tables: list[Buffer] = []  # Keeps alive what `blocks` points to.
        self.blocks = np.array([self._block(layer, *block) for block in self._weight_blocks(layer)], np.int64)
        self._run = partial(function(host, 6, kernels.run_blocks), self.blocks.ctypes.data, len(self.blocks))

    def __call__(self, source: int, target: int, samples: int, scratch: int) -> None:
        self._run(source, target, samples * self._pixels.shape[1], scratch)

    def _weight_blocks(self, layer: SummingLayer) -> Iterator[tuple[slice, int, Integers]]:
        """Output channels, the first input channel that they read, and `[outputs, taps, channels]`."""
        taps, channels = len(self._taps), self._source.shape[2]
        if isinstance(layer, SumPool):
            weights = np.broadcast_to(layer.signs.reshape(-1, 1, 1), (channels, taps, 1))
        else:
            weights = layer.weights.reshape(len(layer.weights), taps, -1)
        in_group = weights.shape[2]
        first_read = np.arange(len(weights)) // (len(weights) * in_group // channels) * in_group
        # The accumulators must stay in registers.
        size = kernels.lanes_of(self._host, self._source.width) * (4 if self._host.vector_bytes == 64 else 2)
        word = self._source.values_in_a_word
        for start in range(0, len(weights), size):
            outputs = slice(start, start + size)
            firsts = first_read[outputs]
            low, high = int(firsts[0]) // word * word, -(-(int(firsts[-1]) + in_group) // word) * word
            block = np.zeros((len(firsts), taps, high - low), np.int64)
            for row, own, first in zip(block, weights[outputs], firsts - low, strict=True):
                row[:, first : first + in_group] = own
            yield outputs, low, block

    def _block(self, layer: SummingLayer, outputs: slice, low: int, weights: Integers) -> list[int]:
        """A row of `blocks`, as `kernels.run_blocks` reads it. `low` is the first input channel it reads."""
        source, lanes = self._source, kernels.lanes_of(self._host, self._source.width)
        word_type = np.dtype(f"i{source.word_bytes}")
        spare = -len(weights) % lanes
        weights = np.pad(weights, [(0, spare), (0, 0), (0, 0)])
        offsets, gain = source.base * weights.sum(axis=(1, 2)), 1
        planes: list[Buffer]
        if source.width == 1:
            # The dot product is the number of weights of +1, less the bits that differ from their sign.
            offsets, gain = offsets + source.step * (weights > 0).sum(axis=(1, 2)), -source.step
            planes = [np.packbits(plane, axis=2, bitorder="little") for plane in (weights > 0, weights != 0)]
        else:
            planes = [weights.astype(_WEIGHT_TYPES[source.width])]
        words = np.stack(planes).view(word_type).reshape(len(planes), len(weights), -1)
        in_pixel = low * source.width // 8 + source.word_bytes * np.arange(words.shape[2] // len(self._taps))
        # A tap is one word of one pixel of the window. Those whose weights are all 0 are skipped.
        used = words.any(axis=(0, 1))
        taps = (self._taps[:, np.newaxis] + in_pixel).ravel()[used]
        shape = kernels.KernelShape(
            source.width, self.target.width, len(weights) // lanes, gain, self._prefetches
        )
        if layer.activation:
            # A threshold beyond the sums may not fit a word.
            least, most = (end[outputs, np.newaxis] for end in layer.sum_range)
            thresholds = np.pad(
                layer.activation.thresholds[outputs].clip(least, most + 1), [(0, spare), (0, 0)]
            )
            shape, rows, table = self._activation(shape, Activation(thresholds, layer.activation.format))
            constants = np.vstack([offsets, *rows])
        else:
            constants, table = offsets - self.target.base, np.zeros(1)
        arrays = [
            _aligned(each)
            for each in (taps, words[:, :, used].transpose(2, 0, 1), constants.astype(word_type), table)
        ]
        self._tables += arrays
        taps_at, *tables_at = (array.ctypes.data for array in arrays)
        [kernel] = addresses(self._host, [(kernels.sums, shape)])
        first_channel_at = outputs.start * self.target.width // 8
        return [kernel, first_channel_at, self._pixels.ctypes.data, taps_at, len(taps), *tables_at]

    def _activation(
        self, shape: kernels.KernelShape, activation: Activation
    ) -> tuple[kernels.KernelShape, list[Integers], Buffer]:
        """The kernel's way to finish, its rows of constants, and its table."""
        thresholds, format_ = activation.thresholds, activation.format
        stored = self.target.stored(format_.lowest + format_.step * np.arange(format_.steps + 1))
        if format_.steps <= kernels.MOST_COMPARED:
            shape = shape._replace(finish="compare", steps=format_.steps, rise=int(stored[1] - stored[0]))
            return shape, [np.full(len(thresholds), stored[0]), *thresholds.T], np.zeros(1)
        low, high = thresholds[:, 0] - 1, thresholds[:, -1]
        sizes = high - low + 1
        if sizes.sum(dtype=float) <= _MOST_LOOKED_UP:
            repeats = np.diff(np.column_stack([low, thresholds, high + 1]))
            table = np.repeat(np.tile(stored.astype(f"i{shape.width_out // 8}"), len(sizes)), repeats.ravel())
            return shape._replace(finish="lookup"), [low, high, np.cumsum(sizes) - sizes - low], table
        depth = format_.steps.bit_length()
        table = np.full((1 + len(thresholds), 1 << depth), np.iinfo(np.int64).max)
        table[0, : len(stored)], table[1:, 1 : len(stored)] = stored, thresholds
        return shape._replace(finish="search", steps=depth), [], table


class PoolingStep:
    """Max pooling. A minimum is the maximum of the complements, and the maximum of bits is their OR."""

    def __init__(self, layer: MaxPool, source: ArrayLayout, target: ArrayLayout) -> None:
        self._target = target
        pixels = np.arange(math.prod(source.shape[:2])).reshape(1, *source.shape[:2], 1)
        taps = layer.window.patches(pixels, -1).reshape(*target.shape[:2], -1)
        # In place of the padding, a window takes one of its pixels twice.
        self._taps = np.moveaxis(np.where(taps < 0, taps.max(axis=2, keepdims=True), taps), 2, 0)
        minimum = np.pad(layer.minimum, (0, 8 * source.pixel_bytes // source.width - len(layer.minimum)))
        if source.width == 1:
            self._complement = np.packbits(minimum, bitorder="little")
        else:
            self._complement = (-1 * minimum).astype(source.buffer(0).dtype)
        self._larger = np.bitwise_or if source.width == 1 else np.maximum

    def __call__(self, source: Buffer, target: Buffer) -> None:
        pixels = source.reshape(len(source), -1, source.shape[3])
        if self._complement.any():
            pixels = pixels ^ self._complement
        largest = pixels.take(self._taps[0], axis=1)
        for tap in self._taps[1:]:
            self._larger(largest, pixels.take(tap, axis=1), out=largest)
        self._target.inside(target)[...] = largest ^ self._complement if self._complement.any() else largest


def _aligned(array: Buffer) -> Buffer:
    copy = aligned_empty(array.nbytes).view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
