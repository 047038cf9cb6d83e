"""The blocks of a `Dataflow`. Each takes one ready/valid stream and gives another.

A stream carries an image pixel by pixel, and a pixel as one or more *beats* of several *lanes*. A *layout* is
`[beats, lanes]`, and holds the index of the value in each lane, or -1 where the lane is spare. A spare lane
carries 0.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..frontends.trained.layers import unroll
from ..ir.layers import Activation, Dense
from ..ir.model import Classes, Model
from ..ir.network import Network
from ..ir.number_format import Integers, NumberFormat
from ..passes.timing.pipelining import pipelined
from .filters import Coding, Filter
from .products import ADDER_BITS, Digit, Number, adder_tree, digits_for
from .scan import Scan


class Beat(NamedTuple):
    """A stream's payload: a level in each lane from bit 0 up, and above them the window's border."""

    lanes: int
    bits: int
    border_bits: int = 0

    @property
    def data_bits(self) -> int:
        return self.lanes * self.bits

    @property
    def width(self) -> int:
        return self.data_bits + self.border_bits


def in_beats(indices: Integers, lanes: int) -> Integers:
    """The layout that has these values in order."""
    layout = np.full(math.ceil(len(indices) / lanes) * lanes, -1)
    layout[: len(indices)] = indices
    return layout.reshape(-1, lanes)


def by_lane(values: Integers, layout: Integers) -> Integers:
    """The values as the layout places them, with 0 in the spare lanes."""
    return np.where(layout < 0, 0, values[layout])


@dataclass(frozen=True, eq=False)
class Adapter:
    """Gathers `beats` beats, keeps the lanes `kept` of them, and gives those `repeats` times, `lanes` a beat.

    If it is `eager`, it takes the next group in the tick that the last beat leaves. That makes its ready
    depend on the next block's, so it is done only where the tick is needed.
    """

    takes: Beat
    beats: int
    kept: Integers
    lanes: int
    repeats: int = 1
    eager: bool = False

    @property
    def gives(self) -> Beat:
        return self.takes._replace(lanes=self.lanes)

    @property
    def words(self) -> int:
        return math.ceil(len(self.kept) / self.lanes)


@dataclass(frozen=True, eq=False)
class WindowBuffer:
    """A circular buffer in RAM, from which each window is read one tap and one beat at a time.

    A pixel is `len(fill)` beats, and `fill` has their levels for the padding. A window is read `repeats`
    times, tap by tap; or `by_word`, with all taps of a pixel's first beat, then all of its second.
    `schedule` sets the `depth`. Over an image of one pixel this is a FIFO.
    """

    takes: Beat
    scan: Scan
    fill: Integers
    repeats: int = 1
    by_word: bool = False
    border_bits: int = 0
    depth: int = 0

    @property
    def gives(self) -> Beat:
        return self.takes._replace(border_bits=self.border_bits)

    @property
    def words(self) -> int:
        return len(self.fill)

    @cached_property
    def margin(self) -> int:
        """How far below a window's first tap a later window may still read, in beats."""
        scan = self.scan
        lowest = np.where(scan.outside, scan.pixels, scan.places).min(axis=1)
        lowest_later = np.minimum.accumulate(np.minimum(lowest, scan.pixels)[::-1])[::-1]
        return self.words * max(int((scan.places[:, 0] - lowest_later).max()), 0)


@dataclass(frozen=True, eq=False)
class LineBuffer:
    """A shift register of whole pixels with its long runs in RAM, which gives a whole window in one beat.

    The next block may take `hold` ticks over each window.
    """

    takes: Beat
    scan: Scan
    fill: Integers
    border_bits: int = 0
    hold: int = 1

    @property
    def gives(self) -> Beat:
        return Beat(self.scan.taps * self.takes.lanes, self.takes.bits, self.border_bits)

    @property
    def ticks(self) -> int:
        return self.scan.pixels + self.scan.positions * (self.hold - 1)

    @cached_property
    def delays(self) -> list[int]:
        """For each tap, how many pixels ago its pixel came in."""
        return list(map(int, self.scan.places[0, -1] - self.scan.places[0]))

    @cached_property
    def gaps(self) -> dict[int, list[int]]:
        """For each distance between neighbouring taps, the delays at which such a gap starts."""
        starts: dict[int, list[int]] = {}
        for earlier, later in pairwise(sorted({0, *self.delays})):
            starts.setdefault(later - earlier, []).append(earlier)
        return dict(sorted(starts.items()))


@dataclass(frozen=True, eq=False)
class Maximum:
    """The largest level of each channel among a window's `taps`, which come in one beat or one to a beat.

    `inverted` is `[beats of a pixel, lanes]`, with the mask that turns a maximum into a minimum.
    """

    takes: Beat
    taps: int
    inverted: Integers

    @property
    def gives(self) -> Beat:
        return Beat(self.inverted.shape[1], self.takes.bits)

    @property
    def beats(self) -> int:
        """For each output beat."""
        return self.taps * self.gives.lanes // self.takes.lanes


@dataclass(frozen=True, eq=False)
class Core:
    """Neurons with constant weights, from a whole window to a whole pixel in each tick.

    They are the network of `model`, whose inputs are the levels and then a flag for each of `borders`.
    `offsets` are added to its outputs. Its counting takes `stages` ticks.
    """

    takes: Beat
    gives: Beat
    model: Model
    borders: tuple[int, ...] = ()
    offsets: tuple[int, ...] = ()
    stages: int = 1

    @cached_property
    def network(self) -> Network:
        network = unroll(self.model).net.network()
        return replace(pipelined(network, self.stages), source=self.model)

    @property
    def latency(self) -> int:
        """With stages, a bound: each bit of a level may then be a layer of neurons."""
        return 1 if self.stages == 1 else self.stages * (self.gives.bits + 2)

    @classmethod
    def of_filter(cls, filter_: Filter) -> Core:
        """A border whose bias differs from the first's gets an input, with the difference as its weight."""
        takes = Beat(filter_.matrix.shape[1], filter_.takes.bits, filter_.border_bits)
        gives = Beat(filter_.neurons, filter_.gives.bits)
        extra = filter_.bias - filter_.bias[0]
        borders = np.flatnonzero(extra.any(axis=1))
        layer = Dense(np.hstack([filter_.matrix, extra[borders].T]), NumberFormat(0, filter_.takes.top))
        if filter_.thresholds is None:
            model, offsets = Model("core", [layer], "scores"), filter_.bias[0].tolist()
        else:
            thresholds = filter_.thresholds - filter_.bias[0, :, np.newaxis]
            activation = Activation(thresholds, NumberFormat(0, filter_.gives.top))
            model, offsets = Model("core", [replace(layer, activation=activation)]), []
        return cls(takes, gives, model, tuple(borders.tolist()), tuple(offsets))

    @classmethod
    def of_classes(cls, classes: Classes, coding: Coding) -> Core:
        """Picks the class from all sums at once."""
        count = coding.channels
        layer = Dense(np.eye(count, dtype=np.int64), NumberFormat(0, coding.top))
        ranked = replace(classes, scoring=lambda levels: classes.ranks(coding.base + coding.step * levels))
        return cls(Beat(count, coding.bits), Beat(count, 1), Model("core", [layer], "class", classes=ranked))


@dataclass(frozen=True, eq=False)
class FoldedLayer:
    """`neurons` counters with stored weights, which take the filter's neurons in `passes`.

    Each pass reads the window in `beats`: `layout`, once for each of `taps`. With `groups` above 0, pass n
    reads only row n of the layout, whose lanes are shared out among that many groups of counters.
    """

    takes: Beat
    filter: Filter
    neurons: int
    layout: Integers
    taps: int = 1
    groups: int = 0
    adder_bits: int = ADDER_BITS

    @property
    def gives(self) -> Beat:
        return Beat(self.neurons, self.filter.gives.bits)

    @property
    def passes(self) -> int:
        return math.ceil(self.filter.neurons / self.neurons)

    @property
    def beats(self) -> int:
        return self.taps if self.groups else self.taps * len(self.layout)

    @property
    def lanes(self) -> int:
        """The products of each counter in a tick."""
        return self.takes.lanes // max(self.groups, 1)

    @cached_property
    def digits(self) -> tuple[Digit, ...]:
        reads_other_groups = self.filter.groups > 1 and not self.groups  # With weights of 0.
        return digits_for(self.filter.weight_values + ((0,) if reads_other_groups else ()))

    @property
    def weight_bits(self) -> int:
        """For one counter in one tick."""
        return self.lanes * sum(digit.stored_bits for digit in self.digits)

    @property
    def tree(self) -> list[list[Number]]:
        return adder_tree(self.lanes, self.takes.bits, self.digits, self.adder_bits)

    @property
    def latency(self) -> int:
        """Reading the weights, the tree, the accumulator, and the binary search among the thresholds."""
        searching = 0 if self.filter.thresholds is None else 2 * (self.gives.bits - 1)
        return 1 + len(self.tree) + 1 + searching


@dataclass(frozen=True, eq=False)
class Argmax:
    """Picks the class of the largest rank, and gives one bit for each class. `layout` places the classes."""

    takes: Beat
    layout: Integers
    classes: Classes
    coding: Coding

    @property
    def gives(self) -> Beat:
        return Beat(self.coding.channels, 1)

    @property
    def is_linear(self) -> bool:
        """Whether a rank is the level plus a constant. If not, it is looked up."""
        return self.classes.scoring is None and self.classes.gain != 0

    @property
    def latency(self) -> int:
        return 2 + (self.takes.lanes - 1).bit_length()


Block = Adapter | WindowBuffer | LineBuffer | Maximum | Core | FoldedLayer | Argmax
