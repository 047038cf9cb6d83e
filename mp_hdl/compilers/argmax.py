"""Neurons that pick the largest of several scores. Ties go to the lowest index."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..builder import Builder
from ..limits import MAX_CONNECTIONS, check_limit
from ..network import NeuronSpec
from .sums import Sum

# From sums to scores, both shaped [rows, classes]. A score only rises, or only falls, with its sum.
Scoring = Callable[[NDArray[np.int64]], NDArray[Any]]

MAX_SCORES = 2**24


def argmax(net: Builder, sums: Sequence[Sum], scoring: Scoring | None = None) -> list[NeuronSpec]:
    """Add the comparisons to `net`, and return for each class the neuron that fires when it wins."""
    if scoring is not None:
        sums, tables = _tabulated(sums, scoring)
        if (ranks := _ranks(sums, tables)) is None:
            return _by_pairs(net, sums, _TableComparer(net, sums, tables).beats)
        sums = ranks
    # Two ±1 sums differ in half their weights, so C classes cost C²/4 sums by pairs, or C for each round.
    rounds = (max(each.most for each in sums) - max(each.least for each in sums)).bit_length() + 1
    if len(sums) > 4 * rounds:
        return _by_search(net, sums)
    return _by_pairs(net, sums, lambda first, second: (sums[first] - sums[second]).reaches(0))


def _by_pairs(net: Builder, sums: Sequence[Sum], beats: Callable[[int, int], NeuronSpec]) -> list[NeuronSpec]:
    """One neuron for each pair. A class wins if it beats all later ones and no earlier one beats it."""
    connections = sum(len(each.weights) for each in sums) * (len(sums) - 1) // 4
    check_limit(f"the number of connections that compare {len(sums):,} classes", connections, MAX_CONNECTIONS)
    wins: list[list[str]] = [[] for _ in sums]
    losses: list[list[str]] = [[] for _ in sums]
    for first, second in combinations(range(len(sums)), 2):
        name = net.add(f"beats{first}_{second}", beats(first, second))
        wins[first].append(name)
        losses[second].append(name)
    return [NeuronSpec(len(won), won, lost) for won, lost in zip(wins, losses, strict=True)]


def _by_search(net: Builder, sums: Sequence[Sum]) -> list[NeuronSpec]:
    """Find the largest sum one binary digit at a time, then the first class that has it."""
    largest = Sum({}, max(each.least for each in sums))
    step = math.gcd(*(number for each in sums for number in (each.step, each.least - largest.offset)))
    digits = ((max(each.most for each in sums) - largest.offset) // step).bit_length()

    def exceeding(stem: str, margin: int) -> list[str]:
        return [net.add(f"{stem}[{at}]", (each - largest).reaches(margin)) for at, each in enumerate(sums)]

    for digit in reversed(range(digits)):
        found = net.neuron(
            f"largest[{digit}]", 1, exceeding(f"above{digit}", step << digit), registered=False
        )
        largest += Sum({found: step << digit})
    best = exceeding("best", 0)
    return [NeuronSpec(1, [name], best[:at]) for at, name in enumerate(best)]


def _tabulated(sums: Sequence[Sum], scoring: Scoring) -> tuple[list[Sum], list[NDArray[np.float64]]]:
    """For each class, a sum that counts from 0, and the rising table of scores that it indexes."""
    counts = [each.in_steps for each in sums]
    longest = max(count.most for count in counts) + 1
    check_limit("the number of scores that the last layer can give", longest * len(sums), MAX_SCORES)
    least, most, step = np.array([(each.least, each.most, each.step) for each in sums]).T
    scores = scoring(np.minimum(least + step * np.arange(longest)[:, np.newaxis], most))
    tables = [scores[: count.most + 1, at].astype(np.float64) for at, count in enumerate(counts)]
    for at, table in enumerate(tables):
        if table[0] > table[-1]:
            counts[at], tables[at] = (counts[at] * -1).in_steps, table[::-1]
    return counts, tables


def _ranks(counts: Sequence[Sum], tables: Sequence[NDArray[np.float64]]) -> list[Sum] | None:
    """Each score's place among all scores as a sum, if those places are evenly spaced for every class."""
    scores = np.unique(np.concatenate(tables))
    ranks = []
    for count, table in zip(counts, tables, strict=True):
        places = np.searchsorted(scores, table)
        if np.diff(places, 2).any():
            return None
        ranks.append(count * int(np.diff(places)[:1].sum()) + Sum({}, int(places[0])))
    return ranks


class _TableComparer:
    """Compares classes that have their own scale or bias.

    With counts `p` and `q`, the first class wins on one side of a line `a * p - b * q = c`. Where rounding
    bends that line, neurons that watch `q` move `c`.
    """

    def __init__(self, net: Builder, counts: Sequence[Sum], tables: Sequence[NDArray[np.float64]]) -> None:
        self._net, self._counts, self._tables = net, counts, tables
        self._connections = 0

    def beats(self, first: int, second: int) -> NeuronSpec:
        own, other = self._tables[first], self._tables[second]
        own_rise, other_rise = (np.ptp(table) / max(len(table) - 1, 1) for table in (own, other))
        ratio = Fraction(other_rise / own_rise if 0 < other_rise < own_rise * MAX_SCORES else 0)
        needed = np.searchsorted(own, other)
        slopes = [ratio.limit_denominator(1 << bits) for bits in range(len(other).bit_length() + 3)]
        bounds = {slope: _bounds(needed, len(own), slope) for slope in dict.fromkeys(slopes)}
        straight = [slope for slope, (low, high) in bounds.items() if low.max() <= high.min()]
        choices = {slope: _pieces(*bounds[slope]) for slope in straight[:1] or (slopes[0], slopes[-1])}
        slope, pieces = min(choices.items(), key=lambda choice: len(choice[1]))
        bends = {self._from(second, start): before - c for (_, before), (start, c) in pairwise(pieces)}
        line = self._counts[first] * slope.denominator - self._counts[second] * slope.numerator
        return (line + Sum(bends)).reaches(pieces[0][1])

    def _from(self, at: int, start: int) -> str:
        """The neuron that fires when a class's count is at least `start`."""
        if (name := f"count{at}_from{start}") not in self._net.neurons:
            self._connections += len(self._counts[at].weights)
            check_limit("the number of connections that compare classes", self._connections, MAX_CONNECTIONS)
            self._net.add(name, self._counts[at].reaches(start))
        return name


def _bounds(needed: NDArray[np.intp], never: int, slope: Fraction) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each `q`, the least and the most `c` with which the line means `p >= needed[q]`."""
    high = slope.denominator * needed - slope.numerator * np.arange(len(needed))
    low = high - slope.denominator + 1
    return np.where(needed == 0, low.min(), low), np.where(needed == never, high.max(), high)


def _pieces(lows: NDArray[Any], highs: NDArray[Any]) -> list[tuple[int, int]]:
    """The fewest runs of `q` that each have one `c`, as each run's start and that `c`."""
    pieces, least = [(0, int(highs[0]))], int(lows[0])
    for q, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
        start, most = pieces[-1]
        least, most = max(least, low), min(most, high)
        if least <= most:
            pieces[-1] = start, most
        else:
            pieces.append((q, high))
            least = low
    return pieces
