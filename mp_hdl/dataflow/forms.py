"""The chains of blocks that can compute one layer within an interval.

A layer's window comes from a buffer in RAM, one tap at a time, or whole from a line buffer. A dense layer may
instead take its inputs as they come, if all its neurons count at once, or hold them in a register.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ..ir.model import Classes
from ..ir.number_format import Integers
from .blocks import (
    Adapter,
    Argmax,
    Beat,
    Block,
    Core,
    FoldedLayer,
    LineBuffer,
    Maximum,
    WindowBuffer,
    by_lane,
    in_beats,
)
from .filters import Coding, Filter, Pooling
from .scan import Scan

_LARGEST_RANK_TABLE = 1 << 16
WIDEST_SIGNAL = 60_000  # Amaranth's signals have at most 65,535 bits.


class LayerForm(NamedTuple):
    """Blocks, the lanes that they give, and the ticks for which the busiest works on a sample."""

    blocks: list[Block]
    lanes: int
    ticks: int


class _Input(NamedTuple):
    """A filter's input. A window that is the whole image is taken as one pixel with many channels."""

    scan: Scan
    layout: Integers
    fill: Integers
    bits: int

    @property
    def whole_pixels(self) -> list[Block]:
        """An adapter to one pixel in each beat, if it is needed."""
        return _adapted(self.layout, self.bits, len(self.layout), len(self.fill)).blocks


class _Feed(NamedTuple):
    """An adapter if one is needed, and the layout that comes out."""

    blocks: list[Block]
    layout: Integers


@cache
def even_shares(count: int) -> list[int]:
    """The least sizes that take `count` things in 1, 2, 3, ... turns, thinned out where they are close."""
    sizes: list[int] = []
    for size in sorted({math.ceil(count / turns) for turns in range(1, count + 1)}):
        if count % size == 0 or size >= 1.2 * sizes[-1]:
            sizes.append(size)
    return sizes


def layer_forms(layer: Filter | Pooling, lanes: int, interval: int) -> Iterator[LayerForm]:
    """The forms for a layer whose pixels come `lanes` channels to a beat. Some may still be too slow."""
    layout = in_beats(np.arange(layer.takes.channels), lanes)
    if isinstance(layer, Pooling):
        return _pooling_forms(layer, layout, interval)
    return _filter_forms(layer, layout, interval)


def answer_forms(coding: Coding, pixels: int, lanes: int, classes: Classes | None) -> Iterator[LayerForm]:
    """The forms that turn the last layer's stream into one beat."""
    layout = _flattened(in_beats(np.arange(coding.channels), lanes), pixels, coding.channels)
    coding = coding._replace(base=np.tile(coding.base, pixels))
    whole = _adapted(layout, coding.bits, len(layout), coding.channels)
    if classes is None:
        yield LayerForm(whole.blocks, coding.channels, len(layout))
        return
    for width in even_shares(lanes):
        feed = _adapted(layout, coding.bits, 1, width)
        argmax = Argmax(Beat(width, coding.bits), feed.layout, classes, coding)
        if argmax.is_linear or coding.channels << coding.bits <= _LARGEST_RANK_TABLE:
            yield LayerForm([*feed.blocks, argmax], coding.channels, len(feed.layout))
    if not argmax.is_linear:
        yield LayerForm([*whole.blocks, Core.of_classes(classes, coding)], coding.channels, len(layout))


def _pooling_forms(layer: Pooling, layout: Integers, interval: int) -> Iterator[LayerForm]:
    scan, bits = layer.scan, layer.takes.bits
    visits = max(scan.positions * scan.taps, scan.pixels)
    for feed in _feeds(layout, bits, interval // visits, in_order=True):
        beat, inverted = Beat(feed.layout.shape[1], bits), by_lane(layer.inverted, feed.layout)
        blocks: list[Block] = [
            WindowBuffer(beat, scan, inverted, by_word=True),
            Maximum(beat, scan.taps, inverted),
        ]
        yield LayerForm([*feed.blocks, *blocks], beat.lanes, visits * len(feed.layout))
    if scan.suits_line_buffer:
        pixel = _adapted(layout, bits, len(layout), layer.takes.channels)
        lines = LineBuffer(Beat(layer.takes.channels, bits), scan, layer.inverted)
        maximum = Maximum(lines.gives, scan.taps, layer.inverted[np.newaxis])
        yield LayerForm([*pixel.blocks, lines, maximum], layer.takes.channels, lines.ticks)


def _filter_forms(layer: Filter, layout: Integers, interval: int) -> Iterator[LayerForm]:
    if layer.groups > 1:
        yield from _grouped_forms(layer, layout, interval)
    scan = layer.scan
    if scan.is_global:
        image = _flattened(layout, scan.pixels, layer.takes.channels)
        input_ = _Input(Scan(), image, np.tile(layer.fill, scan.pixels), layer.takes.bits)
    else:
        input_ = _Input(scan, layout, layer.fill, layer.takes.bits)
    yield from _unfolded_forms(layer, input_)
    for neurons in even_shares(layer.neurons):
        yield from _tap_by_tap_forms(layer, input_, neurons, interval)
        yield from _held_window_forms(layer, input_, neurons, interval)


def _unfolded_forms(layer: Filter, input_: _Input) -> Iterator[LayerForm]:
    if layer.scan.is_global:
        yield LayerForm([*input_.whole_pixels, _core(layer)], layer.neurons, 1)
    elif layer.scan.suits_line_buffer:
        lines = LineBuffer(Beat(len(input_.fill), input_.bits), layer.scan, input_.fill, layer.border_bits)
        yield LayerForm([*input_.whole_pixels, lines, _core(layer)], layer.neurons, lines.ticks)


def _tap_by_tap_forms(layer: Filter, input_: _Input, neurons: int, interval: int) -> Iterator[LayerForm]:
    """So many counters behind a buffer. One pass over a whole image needs no buffer."""
    scan, layout, fill, bits = input_
    passes = math.ceil(layer.neurons / neurons)
    visits = max(scan.positions * passes * scan.taps, scan.pixels)
    for blocks, words in _feeds(layout, bits, interval // visits):
        beat, ticks = Beat(words.shape[1], bits), visits * len(words)
        if passes > 1 or not layer.scan.is_global:
            buffer = WindowBuffer(beat, scan, by_lane(fill, words), passes, border_bits=layer.border_bits)
            blocks, beat = [*blocks, buffer], buffer.gives
        if ticks > 1:
            yield from _folded(blocks, FoldedLayer(beat, layer, neurons, words, scan.taps), ticks)


def _held_window_forms(layer: Filter, input_: _Input, neurons: int, interval: int) -> Iterator[LayerForm]:
    """So many counters behind a register that holds a whole window, in as many beats as there is time for."""
    scan, layout, fill, bits = input_
    passes, size = math.ceil(layer.neurons / neurons), scan.taps * len(fill)
    beats = min((interval - scan.pixels + scan.positions) // (scan.positions * passes), size)
    if beats < 1 or not scan.suits_line_buffer or size * bits > WIDEST_SIGNAL:
        return
    lanes = math.ceil(size / beats)
    window = in_beats(np.arange(size), lanes)
    hold = len(window) * passes
    if hold == 1:  # That is the unfolded form's rate.
        return
    if layer.scan.is_global:
        blocks, ticks = _adapted(layout, bits, len(layout), lanes, passes).blocks, hold
    else:
        lines = LineBuffer(Beat(len(fill), bits), scan, fill, layer.border_bits, hold)
        blocks = [*input_.whole_pixels, lines, Adapter(lines.gives, 1, np.arange(size), lanes, passes)]
        ticks = lines.ticks
    yield from _folded(
        blocks, FoldedLayer(Beat(lanes, bits, layer.border_bits), layer, neurons, window), ticks
    )


def _grouped_forms(layer: Filter, layout: Integers, interval: int) -> Iterator[LayerForm]:
    """Forms in which a counter reads only the channels of its own group."""
    scan, bits, channels = layer.scan, layer.takes.bits, layer.takes.channels
    for groups in even_shares(layer.groups):
        beat = Beat(groups * channels // layer.groups, bits)
        is_multiple = layout.shape[1] % beat.lanes == 0 and channels % layout.shape[1] == 0
        feed = _adapted(layout, bits, 1 if is_multiple else len(layout), beat.lanes)
        blocks = feed.blocks
        if len(feed.layout) > 1 or not scan.is_global:
            fill = by_lane(layer.fill, feed.layout)
            buffer = WindowBuffer(beat, scan, fill, by_word=True, border_bits=layer.border_bits)
            blocks, beat = [*blocks, buffer], buffer.gives
        folded = FoldedLayer(
            beat, layer, groups * layer.neurons // layer.groups, feed.layout, scan.taps, groups
        )
        yield from _folded(blocks, folded, max(scan.positions * scan.taps, scan.pixels) * len(feed.layout))


def _folded(before: list[Block], layer: FoldedLayer, ticks: int) -> Iterator[LayerForm]:
    if layer.weight_bits <= WIDEST_SIGNAL:
        yield LayerForm([*before, layer], layer.neurons, ticks)


_core = lru_cache(256)(Core.of_filter)


def _feeds(layout: Integers, bits: int, most_beats: int, *, in_order: bool = False) -> Iterator[_Feed]:
    """Ways to get a pixel into at most so many beats. `in_order` allows spare lanes only at its end."""
    beats, lanes = layout.shape
    if most_beats < 1:
        return
    if beats <= most_beats:
        yield _Feed([], layout)
    size = int(np.count_nonzero(layout >= 0))
    if size * bits <= WIDEST_SIGNAL and (beats > 1 or most_beats > 1):
        yield _adapted(layout, bits, beats, math.ceil(size / min(most_beats, size)))
    # The fewest beats to gather, and then the narrowest beats to split them into.
    gathered = next(count for count in range(math.ceil(beats / most_beats), beats + 1) if beats % count == 0)
    width = math.ceil(gathered * lanes / (most_beats * gathered // beats))
    if gathered < beats and (gathered, width) != (1, lanes):
        feed = _adapted(layout, bits, gathered, width)
        if not in_order or (feed.layout.size - size < width and gathered * lanes % width == 0):
            yield feed


def _adapted(layout: Integers, bits: int, gathered: int, lanes: int, repeats: int = 1) -> _Feed:
    """Cut `gathered` beats at a time into beats of `lanes`. A whole pixel loses its spare lanes first."""
    beat = Beat(layout.shape[1], bits)
    groups = layout.reshape(len(layout) // gathered, -1)
    kept = np.flatnonzero(groups[0] >= 0) if len(groups) == 1 else np.arange(groups.shape[1])
    if (gathered, lanes, repeats) == (1, beat.lanes, 1):
        return _Feed([], layout)
    adapter = Adapter(beat, gathered, kept, lanes, repeats)
    words = np.full((len(groups), adapter.words * lanes), -1)
    words[:, : len(kept)] = groups[:, kept]
    return _Feed([adapter], words.reshape(-1, lanes))


def _flattened(layout: Integers, pixels: int, channels: int) -> Integers:
    """The layout of a whole image, taken as one pixel."""
    starts = channels * np.arange(pixels)[:, np.newaxis, np.newaxis]
    return np.where(layout < 0, -1, layout + starts).reshape(-1, layout.shape[1])
