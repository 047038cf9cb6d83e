"""Argmax: neurons that pick the largest of several scores. Ties go to the lowest index.

A few classes are compared in all pairs. With many, a binary search finds the maximum, a bit at a time.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ir.model import Classes, Scoring
from ...limits import MAX_CONNECTIONS, check_limit
from .certificate import CodedValue, Comparison
from .drafts import Draft, DraftNetwork
from .sums import Sum

MAX_SCORES = 2**24


class ClassPicker:
    """Adds the neurons that compare classes to `net`, and keeps an account of each in `comparisons`.

    They read the sums' binary `scores` if there are any, and otherwise the layer's inputs.
    """

    def __init__(self, net: DraftNetwork, sums: Sequence[Sum], scores: Sequence[CodedValue] | None) -> None:
        self.net, self._sums, self._scores = net, sums, scores
        self.counts = [replace(each.in_steps, counts={at: 1}) for at, each in enumerate(sums)]
        self.comparisons: dict[str, Comparison] = {}

    def winners(self, classes: Classes) -> list[Draft]:
        """For each class, the neuron that fires when it wins."""
        if classes.scoring is None:
            ranks = [
                (count * each.step + Sum({}, each.least)) * classes.gain + Sum({}, bias)
                for count, each, bias in zip(self.counts, self._sums, classes.bias.tolist(), strict=True)
            ]
        else:
            counts, tables = self._tabulated(classes.scoring)
            if (even_ranks := _ranks(counts, tables)) is None:
                return self._by_pairs(_TableComparer(self, counts, tables).margin)
            ranks = even_ranks
        # Two ±1 sums differ in half their weights, so all pairs of C classes cost as much as C²/4 sums.
        # The search costs C sums in each round.
        rounds = (max(each.most for each in ranks) - max(each.least for each in ranks)).bit_length() + 1
        if len(ranks) > 4 * rounds:
            return self._by_search(ranks)
        return self._by_pairs(lambda first, second: ranks[first] - ranks[second])

    def compare(self, name: str, total: Sum, threshold: int) -> str:
        """Add the neuron for `total >= threshold`."""
        offset = total.offset - sum(self.counts[at].offset * factor for at, factor in total.counts.items())
        self.comparisons[name] = Comparison(total.counts, total.weights, threshold - offset)
        if self._scores:
            counts = (
                self._binary_count(self._scores[at], at) * factor for at, factor in total.counts.items()
            )
            total = sum(counts, Sum(total.weights, offset))
        # Comparing binary numbers is quick, so it shares a tick with the neurons that read it.
        return self.net.add(total.reaches(threshold), name, registered=not self._scores)

    def _binary_count(self, score: CodedValue, at: int) -> Sum:
        return Sum.of_digits(list(score.places)) + (score.floor - self._sums[at].least) // self._sums[at].step

    def fanin(self, at: int) -> int:
        """The connections that it takes to read a class's count."""
        return len(self._scores[at].places) if self._scores else int(np.count_nonzero(self.counts[at].row))

    def _by_pairs(self, margin: Callable[[int, int], Sum]) -> list[Draft]:
        """One neuron for each pair. A class wins if it beats all later ones and no earlier one beats it.

        `margin(first, second)` is 0 or more just where the first class beats the second.
        """
        classes = len(self.counts)
        connections = sum(map(self.fanin, range(classes))) * (classes - 1) // 4
        check_limit(
            f"the number of connections that compare {classes:,} classes", connections, MAX_CONNECTIONS
        )
        wins: list[list[str]] = [[] for _ in range(classes)]
        losses: list[list[str]] = [[] for _ in range(classes)]
        margins = {pair: margin(*pair) for pair in combinations(range(classes), 2)}
        self.net.wait()
        for (first, second), total in margins.items():
            name = self.compare(f"beats{first}_{second}", total, 0)
            wins[first].append(name)
            losses[second].append(name)
        return [
            Draft(len(won), {}, excitatory=won, inhibitory=lost)
            for won, lost in zip(wins, losses, strict=True)
        ]

    def _by_search(self, ranks: Sequence[Sum]) -> list[Draft]:
        """Find the largest rank by binary search, one digit at a time, then the first class that has it."""
        largest = Sum({}, max(each.least for each in ranks))
        step = math.gcd(*(number for each in ranks for number in (each.step, each.least - largest.offset)))
        digits = ((max(each.most for each in ranks) - largest.offset) // step).bit_length()

        def exceeding(stem: str, margin: int) -> list[str]:
            return [self.compare(f"{stem}[{at}]", each - largest, margin) for at, each in enumerate(ranks)]

        for digit in reversed(range(digits)):
            above = exceeding(f"above{digit}", step << digit)
            found = self.net.add(Draft(1, {}, excitatory=above), f"largest[{digit}]", registered=True)
            largest += Sum({found: step << digit})
        best = exceeding("best", 0)
        return [Draft(1, {}, excitatory=[name], inhibitory=best[:at]) for at, name in enumerate(best)]

    def _tabulated(self, scoring: Scoring) -> tuple[list[Sum], list[NDArray[np.float64]]]:
        """For each class, a sum that counts from 0, and the rising table of scores that it indexes."""
        counts = list(self.counts)
        longest = max(count.most for count in counts) + 1
        check_limit("the number of scores that the last layer can give", longest * len(counts), MAX_SCORES)
        least, most, step = np.array([(each.least, each.most, each.step) for each in self._sums]).T
        scores = scoring(np.minimum(least + step * np.arange(longest)[:, np.newaxis], most))
        tables = [scores[: count.most + 1, at].astype(np.float64) for at, count in enumerate(counts)]
        for at, table in enumerate(tables):
            if table[0] > table[-1]:
                counts[at], tables[at] = Sum({}, counts[at].most) - counts[at], table[::-1]
        return counts, tables


def _ranks(counts: Sequence[Sum], tables: Sequence[NDArray[np.float64]]) -> list[Sum] | None:
    """Each score's place among all scores as a sum, if those places are evenly spaced for every class."""
    scores = np.unique(np.concatenate(tables))
    ranks = []
    for count, table in zip(counts, tables, strict=True):
        places = np.searchsorted(scores, table)
        if np.diff(places, 2).any():
            return None
        spacing = int(places[1] - places[0]) if len(places) > 1 else 0
        ranks.append(count * spacing + Sum({}, int(places[0])))
    return ranks


class _TableComparer:
    """Compares classes that have their own scale or bias.

    With counts `p` and `q`, the first class wins on one side of a line `a * p - b * q = c`. Where rounding
    makes that boundary piecewise linear, neurons with thresholds on `q` change `c` at each bend.
    """

    def __init__(
        self, picker: ClassPicker, counts: Sequence[Sum], tables: Sequence[NDArray[np.float64]]
    ) -> None:
        self._picker, self._counts, self._tables = picker, counts, tables
        self._connections = 0

    def margin(self, first: int, second: int) -> Sum:
        """A sum that is 0 or more just where the first class beats the second."""
        own, other = self._tables[first], self._tables[second]
        own_rise, other_rise = (np.ptp(table) / max(len(table) - 1, 1) for table in (own, other))
        ratio = Fraction(other_rise / own_rise if 0 < other_rise < own_rise * MAX_SCORES else 0)
        needed = np.searchsorted(own, other)  # For each `q`, the least `p` that wins.
        # Ever closer fractions are tried as the slope. If none gives one line, take the one with fewer bends.
        slopes = [ratio.limit_denominator(1 << bits) for bits in range(len(other).bit_length() + 3)]
        bounds = {slope: _bounds(needed, len(own), slope) for slope in dict.fromkeys(slopes)}
        straight = [slope for slope, (low, high) in bounds.items() if low.max() <= high.min()]
        choices = {slope: _pieces(*bounds[slope]) for slope in straight[:1] or (slopes[0], slopes[-1])}
        slope, pieces = min(choices.items(), key=lambda choice: len(choice[1]))
        bends = {self._from(second, start): before - c for (_, before), (start, c) in pairwise(pieces)}
        line = self._counts[first] * slope.denominator - self._counts[second] * slope.numerator
        return line + Sum(bends, -pieces[0][1])

    def _from(self, at: int, start: int) -> str:
        """The neuron that fires when a class's count is at least `start`."""
        if (name := f"count{at}_from{start}") not in self._picker.comparisons:
            self._connections += self._picker.fanin(at)
            check_limit("the number of connections that compare classes", self._connections, MAX_CONNECTIONS)
            self._picker.compare(name, self._counts[at], start)
        return name


def _bounds(needed: NDArray[np.intp], never: int, slope: Fraction) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each `q`, the least and the most `c` with which the line means `p >= needed[q]`."""
    high = slope.denominator * needed - slope.numerator * np.arange(len(needed))
    low = high - slope.denominator + 1
    return np.where(needed == 0, low.min(), low), np.where(needed == never, high.max(), high)


def _pieces(lows: NDArray[Any], highs: NDArray[Any]) -> list[tuple[int, int]]:
    """Greedily split the values of `q` into the fewest runs that each have one `c`: (start, c) of each."""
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
