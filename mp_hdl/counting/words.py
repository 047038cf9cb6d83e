"""Common subexpression elimination on words: a sum of two shifted inputs is added once for all neurons.

This is Hartley's two-term elimination for multiplying by a constant matrix. A weight may be written in any of
its shortest signed-digit forms, such as 3 = 2 + 1 or 4 - 1, so that more terms match.

A *word* is bits whose weights differ by the same powers of two in every neuron, as those of a binary number
do. It is kept as a bit heap, so a sum of two words needs adders only in the columns where they overlap.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from operator import or_
from typing import NamedTuple

from ..boolean.literals import FALSE, TRUE, is_negated, negated, regular
from ..boolean.threshold_function import ThresholdFunction
from .adding import Columns, Term, as_terms, csd_digits, in_columns, ripple
from .graph import AdderGraph

_FEWEST_BITS = 3  # Narrower words are better shared bit by bit.
_BLOCK = 96  # Words are paired within blocks of this many, which bounds the time and the wires.
_BIT_CELLS = 1.3  # What one more bit costs in a neuron's own sum.
_BIT_DUAL_LUTS = 0.45  # The same where a LUT holds two adders, so that fewer pairs are worth adding.
_LEAST_SAVING = 0.5


class _Pair(NamedTuple):
    """The sum `first + sign * second * 2**shift` of two words, scaled up if `shift` is negative."""

    first: int
    second: int
    shift: int
    sign: int


_PairKey = tuple[int, int, int, int]  # A `_Pair`'s fields. A plain tuple is much quicker to make.


def share_words(graph: AdderGraph, rules: Sequence[ThresholdFunction]) -> list[ThresholdFunction]:
    """The same rules over fewer bits. Each sum differs from the one given by a constant."""
    numbers: dict[frozenset[Term], int] = {}
    rows = [numbers.setdefault(frozenset(rule.weights.items()), len(numbers)) for rule in rules]
    if len(numbers) < 2:
        return list(rules)
    matrix = _WordMatrix(graph, list(map(sorted, numbers)))
    matrix.shrink()
    return [
        ThresholdFunction.of(matrix.terms(row), rule.threshold).without_constants()
        if row in matrix.changed
        else rule
        for row, rule in zip(rows, rules, strict=True)
    ]


class _WordMatrix:
    """Each row is a sum: a constant, and a weight for each of some words."""

    def __init__(self, graph: AdderGraph, sums: Sequence[Sequence[Term]]) -> None:
        self._graph = graph
        self._words: list[Columns] = []
        self._heights: list[tuple[int, ...]] = []
        self._readers: list[set[int]] = []
        self._rows: list[dict[int, int]] = [{} for _ in sums]
        self._constants = [0] * len(sums)
        self.changed: set[int] = set()
        self._find_words(sums)

    def terms(self, row: int) -> list[Term]:
        words = self._rows[row].items()
        bits = ((bit, place * weight) for word, weight in words for bit, place in as_terms(self._words[word]))
        return [(TRUE, self._constants[row]), *bits]

    def shrink(self) -> None:
        """Add up every pair that saves cells, the best first."""
        wide = [word for word, heights in enumerate(self._heights) if sum(map(bool, heights)) >= _FEWEST_BITS]
        longest = max(len(row.keys() & wide) for row in self._rows)
        blocks = -(-len(wide) // _BLOCK) if longest > _BLOCK else 1
        for block in range(blocks):
            self._shrink_block(set(wide[block * len(wide) // blocks : (block + 1) * len(wide) // blocks]))

    def _shrink_block(self, words: set[int]) -> None:
        uses = Counter[_PairKey]()
        for row in self._rows:
            self._count(uses, row, combinations_with_replacement(sorted(row.keys() & words), 2))
        waiting = self._rated(uses)
        heapq.heapify(waiting)
        # A pair's uses only ever fall, so they are counted again only at its turn.
        while waiting:
            rating, pair = heapq.heappop(waiting)
            found = self._uses(pair)
            if (now := self._rating(pair, len(found))) == rating:
                new = self._take(pair, found)
                words.add(new)
                uses.clear()
                for row in map(self._rows.__getitem__, self._readers[new]):
                    self._count(uses, row, ((word, new) for word in row.keys() & words))
                for entry in self._rated(uses):
                    heapq.heappush(waiting, entry)
            elif now:
                heapq.heappush(waiting, (now, pair))

    def _count(self, uses: Counter[_PairKey], row: dict[int, int], pairs: Iterable[tuple[int, int]]) -> None:
        for first, second in pairs:
            for (shift, sign), factors in _matches(row[first], row[second], first == second).items():
                uses[first, second, shift, sign] += len(factors)

    def _rated(self, uses: Counter[_PairKey]) -> list[tuple[float, _Pair]]:
        rated = ((self._rating(_Pair(*key), count), _Pair(*key)) for key, count in uses.items() if count > 1)
        return [entry for entry in rated if entry[0]]

    def _rating(self, pair: _Pair, uses: int) -> float:
        """Lower is better. It is 0 for a pair that is not worth adding."""
        heights = _stacked(self._heights[pair.first], self._heights[pair.second], pair.shift)
        removed, cells = _cost(heights, self._graph.fabric.chain_cells)
        saved = uses * removed * (_BIT_DUAL_LUTS if self._graph.fabric.dual_luts else _BIT_CELLS) - cells
        return -saved if uses > 1 and saved >= _LEAST_SAVING else 0

    def _uses(self, pair: _Pair) -> list[tuple[int, int]]:
        """Each row that holds the pair, with the power of two by which it takes the first word."""
        first, second, shift, sign = pair
        return [
            (row, factor)
            for row in sorted(self._readers[first] & self._readers[second])
            for factor in _matches(self._rows[row][first], self._rows[row][second], first == second).get(
                (shift, sign), ()
            )
        ]

    def _take(self, pair: _Pair, uses: Sequence[tuple[int, int]]) -> int:
        """Add up the pair, and put that new word in its place in each row."""
        first_shift, second_shift = max(-pair.shift, 0), max(pair.shift, 0)
        first = [
            (bit, at + first_shift) for at, column in enumerate(self._words[pair.first]) for bit in column
        ]
        second = [
            (negated(bit, pair.sign < 0), at + second_shift)
            for at, column in enumerate(self._words[pair.second])
            for bit in column
        ]
        excess = sum(1 << place for _, place in second) if pair.sign < 0 else 0  # ~x is 1 - x.
        new = self._new_word(_added(self._graph, in_columns(first + second)))
        for row, factor in uses:
            weight = factor >> first_shift
            self._add_to(row, pair.first, -factor)
            self._add_to(row, pair.second, -pair.sign * weight << second_shift)
            self._add_to(row, new, weight)
            self._constants[row] -= weight * excess
            self.changed.add(row)
        return new

    def _find_words(self, sums: Sequence[Sequence[Term]]) -> None:
        """Bits are of one word if their columns of weights differ only by a signed power of two."""
        columns: dict[int, list[tuple[int, int]]] = {}  # Each uninverted bit's rows, with its weights.
        for row, terms in enumerate(sums):
            for literal, weight in terms:
                signed = -weight if is_negated(literal) else weight
                columns.setdefault(regular(literal), []).append((row, signed))
                self._constants[row] += weight * is_negated(literal)
        words: dict[tuple[tuple[int, int], ...], list[tuple[int, int]]] = {}
        for bit, column in sorted(columns.items()):
            digits = reduce(or_, (weight for _, weight in column))
            lowest_digit = digits & -digits
            factor = lowest_digit if column[0][1] > 0 else -lowest_digit
            reduced = tuple((row, weight // factor) for row, weight in column)
            words.setdefault(reduced, []).append((bit, factor))
        for reduced, bits in words.items():
            # The first bit is uninverted, so that only a sign bit is inverted.
            sign = 1 if bits[0][1] > 0 else -1
            placed = [(negated(bit, factor * sign < 0), factor.bit_length() - 1) for bit, factor in bits]
            word = self._new_word(in_columns(placed))
            excess = sum(abs(factor) for _, factor in bits if factor * sign < 0)
            for row, weight in reduced:
                self._add_to(row, word, sign * weight)
                self._constants[row] -= sign * weight * excess

    def _new_word(self, columns: Columns) -> int:
        self._words.append(columns)
        self._heights.append(tuple(map(len, columns)))
        self._readers.append(set())
        return len(self._words) - 1

    def _add_to(self, row: int, word: int, weight: int) -> None:
        if total := self._rows[row].pop(word, 0) + weight:
            self._rows[row][word] = total
            self._readers[word].add(row)
        else:
            self._readers[word].remove(row)


@lru_cache(4096)
def _terms_of(weight: int) -> list[int]:
    """The signed powers of two that are in any of the weight's shortest forms."""
    powers = (sign << place for place in range(weight.bit_length() + 1) for sign in (1, -1))
    return [power for power in powers if len(csd_digits(weight - power)) < len(csd_digits(weight))]


@lru_cache(65536)
def _matches(first: int, second: int, same_word: bool) -> dict[tuple[int, int], list[int]]:
    """For two words' weights: each (shift, sign) that they hold, with the first word's term in each use."""
    found: dict[tuple[int, int], list[int]] = {}
    left: dict[tuple[int, int], tuple[int, int]] = {}  # The weights after the uses so far.
    for a in _terms_of(first):
        for b in _terms_of(second):
            key = b.bit_length() - a.bit_length(), 1 if (a > 0) == (b > 0) else -1
            rest, other = left.get(key, (first, second))
            if same_word:
                other = rest - a
            if a in _terms_of(rest) and b in _terms_of(other) and (key[0] > 0 or not same_word):
                found.setdefault(key, []).append(a)
                left[key] = other - b if same_word else rest - a, other - b
    return found


@lru_cache(65536)
def _stacked(first: tuple[int, ...], second: tuple[int, ...], shift: int) -> tuple[int, ...]:
    heights = Counter(dict(enumerate(first, max(-shift, 0))))
    heights.update(dict(enumerate(second, max(shift, 0))))
    return tuple(heights[place] for place in range(max(heights) + 1))


@lru_cache(65536)
def _chains(heights: tuple[int, ...]) -> list[tuple[range, bool]]:
    """The columns of each carry chain that adds up a heap, and whether it has a bit to carry in."""
    chains, left, start = [], list(heights), 0
    while start < len(heights):
        left.append(0)
        stop = next(place for place in range(start, len(left)) if left[place] < 2)
        carries_in = left[start] > 2
        if stop - start + carries_in < 3:  # It would remove only one bit.
            start += 1
            continue
        chains.append((range(start, stop), carries_in))
        left[start] -= carries_in
        left[start : stop + 1] = [*(height - 1 for height in left[start:stop]), left[stop] + 1]
    return chains


@lru_cache(65536)
def _cost(heights: tuple[int, ...], chain_cells: int) -> tuple[int, int]:
    """The bits that adding up a heap removes, and the cells that it takes."""
    chains = _chains(heights)
    halves = sum(not carries_in for _, carries_in in chains)
    adders = sum(len(span) for span, _ in chains)
    return adders - halves, adders + len(chains) * chain_cells - halves


def _added(graph: AdderGraph, columns: Columns) -> Columns:
    heights, columns = tuple(map(len, columns)), list(columns)
    for span, carries_in in _chains(heights):
        columns.append([])
        for column in columns:
            column.sort(key=graph.time)
        carry = columns[span.start].pop(0) if carries_in else FALSE
        pairs = [(columns[place].pop(0), columns[place].pop(0)) for place in span]
        for place, bit in enumerate(ripple(graph, carry, pairs, chained=True), span.start):
            columns[place].append(bit)
    return in_columns((bit, place) for place, column in enumerate(columns) for bit in column)
