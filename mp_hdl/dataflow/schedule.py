"""Sizing a chain's buffers, so that it keeps its interval.

This finds a periodic schedule in which every block works as soon as its data has come, and no block ever
waits for the next. Buffers get the depth that this schedule needs, and a FIFO goes wherever a block without
a buffer would make its producer wait. The hardware is timed by its handshakes, and so is never later.

Times are arrays with one entry for each beat of one sample. The next sample's are an interval later.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..ir.number_format import Integers
from .blocks import Adapter, Argmax, Block, Core, FoldedLayer, LineBuffer, Maximum, WindowBuffer
from .scan import Scan

_BUFFER_LATENCY = 2
# Beats for a buffer's late ready, and for the gaps that stay in a pipeline while it is stalled.
_SPARE_BEATS = 8


class Scheduled(NamedTuple):
    """`latency` is the most ticks from a sample's last beat to its answer."""

    stages: list[list[Block]]
    latency: int


def scheduled(stages: Sequence[Sequence[Block]], beats: int, interval: int) -> Scheduled:
    """The same stages with their buffers, for samples of `beats` beats."""
    offered = times = np.arange(beats) * interval // beats
    result: list[list[Block]] = [[] for _ in stages]
    for blocks, placed in zip(stages, result, strict=True):
        for block in blocks:
            if isinstance(block, WindowBuffer):
                block, times = _sized(block, times, interval)
                placed.append(block)
                continue
            if isinstance(block, Adapter):
                block = replace(block, eager=_must_be_eager(block, times, interval))
            taken, waits = _taken(block, times, interval)
            if waits and times is not offered:  # The design's own input may be made to wait.
                taken = taken + _BUFFER_LATENCY
                placed.append(_fifo(block, times, taken, interval))
            placed.append(block)
            times = _given(block, taken, interval)
    return Scheduled(result, max(int(times[-1] - offered[-1]), 1))


def _paced(ready: Integers, gaps: Integers | int, interval: int) -> Integers:
    """The earliest periodic times, none before `ready`, with each at least its gap before the next."""
    gaps = np.tile(np.broadcast_to(gaps, ready.shape), 2)
    offsets = np.cumsum(gaps) - gaps
    times: Integers = np.maximum.accumulate(np.concatenate([ready - interval, ready]) - offsets) + offsets
    return times[len(ready) :]


def _at(times: Integers, indices: Integers, interval: int) -> Integers:
    """The times of beats that may belong to other samples."""
    samples, beats = np.divmod(indices, len(times))
    return np.asarray(times[beats] + samples * interval)


def _must_be_eager(block: Adapter, times: Integers, interval: int) -> bool:
    """Whether a group can be complete before the adapter has given all of the one before."""
    complete = times[block.beats - 1 :: block.beats]
    return bool(np.diff(complete, append=complete[0] + interval).min() <= block.words * block.repeats)


def _taken(block: Block, times: Integers, interval: int) -> tuple[Integers, bool]:
    """When the block takes each beat, and whether any has to wait."""
    if isinstance(block, Adapter):
        complete = times[block.beats - 1 :: block.beats]
        loaded = _paced(complete, max(block.beats, block.words * block.repeats), interval)
        taken = (loaded[:, np.newaxis] + np.arange(1 - block.beats, 1)).ravel()
        return taken, bool((loaded > complete).any())
    if isinstance(block, LineBuffer):
        gaps = np.ones(block.scan.pixels, np.int64)
        gaps[block.scan.places[:, -1] % block.scan.pixels] = block.hold
        taken = _paced(times, gaps, interval)
        return taken, bool((taken > times).any())
    return times, False


def _given(block: Block, taken: Integers, interval: int) -> Integers:
    """When the block gives each beat."""
    match block:
        case Adapter():
            loaded = taken[block.beats - 1 :: block.beats]
            return (loaded[:, np.newaxis] + 1 + np.arange(block.words * block.repeats)).ravel()
        case LineBuffer():
            return _at(taken, block.scan.places[:, -1], interval) + 1
        case Maximum():
            return taken[block.beats - 1 :: block.beats] + 1
        case FoldedLayer():
            return taken[block.beats - 1 :: block.beats] + block.latency
        case Argmax():
            return taken[-1:] + block.latency
    assert isinstance(block, Core)
    return taken + block.latency


def _sized(block: WindowBuffer, times: Integers, interval: int) -> tuple[WindowBuffer, Integers]:
    """The buffer with its depth, and the times of its output."""
    scan, words = block.scan, block.words
    addresses = scan.places[..., np.newaxis] * words + np.arange(words)
    # Padding needs no data. It is still not read before the sample's first beat, to keep the period.
    ready = times[np.where(scan.outside[..., np.newaxis], 0, addresses)] + 1
    ready = (ready.transpose(0, 2, 1) if block.by_word else ready).reshape(scan.positions, -1)
    read = _paced(np.tile(ready, block.repeats).ravel(), 1, interval)
    finished = read.reshape(scan.positions, -1)[:, -1]
    # Until a window is finished, everything from its first tap up is kept.
    held = _written_by(times, finished + _BUFFER_LATENCY, interval) - addresses[:, 0, 0] + block.margin
    return replace(block, depth=_power_of_two(int(held.max()) + _SPARE_BEATS)), read + 1


def _fifo(reader: Block, times: Integers, taken: Integers, interval: int) -> WindowBuffer:
    held = _written_by(times, taken + _BUFFER_LATENCY, interval) - np.arange(len(times))
    depth = _power_of_two(int(held.max()) + _SPARE_BEATS)
    return WindowBuffer(reader.takes, Scan(), np.zeros((1, reader.takes.lanes), np.int64), depth=depth)


def _written_by(times: Integers, moments: Integers, interval: int) -> Integers:
    """How many beats have come by each moment, counted from this sample's first."""
    samples, within = np.divmod(moments - times[0], interval)
    return np.asarray(samples * len(times) + np.searchsorted(times - times[0], within, "right"))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
