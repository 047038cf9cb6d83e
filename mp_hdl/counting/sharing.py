"""Adds up, once, what several neurons have in common.

The neurons' sums are the rows of a matrix whose items are bits. A *rectangle* is a set of rows with a set of
items that they all hold. Its items are added once and replaced by the digits of their sum, which may then be
part of other rectangles.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from .adding import (
    COUNTER_CELLS,
    as_terms,
    choose_counters,
    compress,
    count_adders,
    digits,
    in_columns,
    price,
)
from .comparing import Rule
from .graph import TRUE, Graph

LEAST_TERMS = 9  # Smaller neurons are a few LUTs of gates.
_LEAST_OVERLAP = 6  # Neurons with fewer sources in common are planned apart.
_MOST_ROWS = 256  # Planning time grows with the square of a group's rows.
_BIT_CELLS = 1.5  # What one more bit costs in a neuron's own sum.
_MIRROR = 1.0
_PATIENCE = 0.5


def groups(rules: Mapping[str, Rule]) -> Iterator[list[str]]:
    """The neurons that read enough of the same signals to be planned together."""
    sources = {name: [literal >> 1 for literal, _ in rule.terms] for name, rule in rules.items()}
    readers: dict[int, dict[str, None]] = {}
    for name, nodes in sources.items():
        for node in nodes:
            readers.setdefault(node, {})[name] = None
    for first in sorted(rules, key=lambda name: -len(sources[name])):
        if first not in sources:
            continue
        overlaps = Counter(chain.from_iterable(islice(readers[node], _MOST_ROWS) for node in sources[first]))
        places = max(weight for _, weight in rules[first].terms).bit_length()
        others = (name for name, count in overlaps.most_common() if count >= _LEAST_OVERLAP and name != first)
        group = [first, *islice(others, max(_MOST_ROWS // places - 1, 1))]
        for name in group:
            for node in sources.pop(name):
                del readers[node][name]
        if len(group) > 1:
            yield group


def share(graph: Graph, rules: Sequence[Rule]) -> list[Rule]:
    """The same rules over fewer bits. Each sum differs from the one given by a constant."""
    rows = [{bit & ~1: -weight if bit & 1 else weight for bit, weight in rule.terms} for rule in rules]
    everything = dict.fromkeys(chain.from_iterable(rows), 1)
    offsets = _offsets(rows, len(everything))
    rests = [
        {bit: row.get(bit, 0) - offset for bit in everything} if offset else row
        for row, offset in zip(rows, offsets, strict=True)
    ]
    matrix = _Matrix(graph, [*rests, everything if any(offsets) else {}])
    matrix.take_rectangles()
    *sums, total = matrix.sums()
    total_terms = as_terms(compress(graph, in_columns(total.bits), halves=True)) + [(TRUE, total.constant)]
    shared = []
    for rule, (sign, bits, constant), offset in zip(rules, sums, offsets, strict=True):
        terms = [(TRUE, sign * constant), *((literal, sign << place) for literal, place in bits)]
        terms += [(literal, weight * offset) for literal, weight in total_terms]
        shared.append(Rule.of(terms, rule.threshold - sum(weight for bit, weight in rule.terms if bit & 1)))
    return shared


def _offsets(rows: Sequence[Mapping[int, int]], width: int) -> list[int]:
    """The multiple of the sum of all `width` sources to take out of each row.

    Weights of 1 and -1 are then 0 and 2, so that a neuron counts at most half of its sources.
    """
    offsets, saved = [], 0
    for row in rows:
        counts = Counter(row.values()) + Counter({0: width - len(row)})
        bits = {
            offset: sum(count * len(digits(weight - offset)) for weight, count in counts.items())
            + len(digits(offset)) * width.bit_length()
            for offset in (0, *(weight for weight, _ in counts.most_common(2)))
        }
        offsets.append(min(bits, key=bits.__getitem__))
        saved += bits[0] - bits[offsets[-1]]
    return offsets if saved > width else [0] * len(rows)


class _Sum(NamedTuple):
    """`sign` times the total of `constant` and of the literals in `bits`, each at its place."""

    sign: int
    bits: list[tuple[int, int]]
    constant: int


class _Rectangle(NamedTuple):
    merit: float
    rows: list[int]
    items: int


class _Matrix:
    """A row for each digit of each sum's weights, as a set of bits with one for each item.

    An item is a literal at a place above its row's. Like a literal, a row or item with an odd number is the
    inverse of the one before it: a neuron may also subtract what another one adds.
    """

    def __init__(self, graph: Graph, sums: Sequence[Mapping[int, int]]) -> None:
        self._graph = graph
        self._items: list[tuple[int, int]] = []
        self._items_by_place: list[int] = []
        self._rows: list[int] = []
        self._owners: list[tuple[int, int]] = []
        self._signs = [-1 if sum(weights.values()) < 0 else 1 for weights in sums]
        self._constants = [0] * len(sums)
        sources = {bit: self._new_item(bit, 0) for bit in sorted(set(chain.from_iterable(sums)))}
        for owner, weights in enumerate(sums):
            rows: dict[int, list[int]] = {}
            for bit, weight in weights.items():
                for place, subtracted in digits(weight * self._signs[owner]):
                    rows.setdefault(place, []).append(sources[bit] + subtracted)
                    self._constants[owner] -= subtracted << place
            for place, items in rows.items():
                self._rows += [sum(1 << (item ^ inverted) for item in items) for inverted in (0, 1)]
                self._owners.append((owner, place))

    def take_rectangles(self) -> None:
        """The best first. A row's best rectangle seldom improves, so it is sought again only at its turn."""
        seeds = [(-self._grow(row).merit, row) for row in range(0, len(self._rows), 2)]
        heapq.heapify(seeds)
        while seeds:
            seed = heapq.heappop(seeds)[1]
            rectangle = self._grow(seed)
            if rectangle.merit > 0:
                if not seeds or rectangle.merit >= -seeds[0][0]:
                    self._take(rectangle)
                heapq.heappush(seeds, (-rectangle.merit, seed))

    def sums(self) -> list[_Sum]:
        sums = [_Sum(sign, [], constant) for sign, constant in zip(self._signs, self._constants, strict=True)]
        for row, (owner, shift) in zip(self._rows[::2], self._owners, strict=True):
            sums[owner].bits.extend((bit, place + shift) for bit, place in map(self._item, _members(row)))
        return sums

    def _grow(self, seed: int) -> _Rectangle:
        """Add the row that keeps the most items, again and again, and return the best step."""
        best = _Rectangle(0, [], 0)
        chosen, items = [seed], self._rows[seed]
        rows = self._rows
        others = [row for row in range(len(rows)) if row != seed]
        mirrored = False
        while True:
            overlaps = [(items & rows[row]).bit_count() for row in others]
            most = max(overlaps, default=0)
            if most < 3:
                return best
            row = others[overlaps.index(most)]
            others = [
                other for other, count in zip(others, overlaps, strict=True) if count >= 3 and other != row
            ]
            chosen.append(row)
            items &= rows[row]
            mirrored |= bool(row & 1)
            heights = tuple((items & mask).bit_count() for mask in self._items_by_place)
            removed, cells, left = _price(heights, self._graph.dense)
            saved = len(chosen) * removed * _BIT_CELLS - cells - mirrored * left * _MIRROR
            merit = saved / (len(chosen) * (removed + left))
            if merit > best.merit:
                best = _Rectangle(merit, chosen[:], items)
            elif merit < best.merit * _PATIENCE:
                return best

    def _take(self, rectangle: _Rectangle) -> None:
        items = {self._item(item): item for item in _members(rectangle.items)}
        columns = compress(self._graph, in_columns(items), halves=True)
        results = [(bit, place) for place, column in enumerate(columns) for bit in column]
        changed = [
            *items.values(),
            *(items[bit] if bit in items else self._new_item(*bit) for bit in results),
        ]
        toggles = [0, 0]
        for item in changed:
            toggles = [toggles[0] ^ 1 << item, toggles[1] ^ 1 << (item ^ 1)]
        # Inverted bits add up to their greatest sum less the plain ones' sum, and a half adder raises that.
        lost = sum(1 << place for _, place in items) - sum(1 << place for _, place in results)
        for row in rectangle.rows:
            self._rows[row] ^= toggles[0]
            self._rows[row ^ 1] ^= toggles[1]
            owner, shift = self._owners[row >> 1]
            self._constants[owner] += (row & 1) * lost << shift

    def _item(self, item: int) -> tuple[int, int]:
        literal, place = self._items[item >> 1]
        return literal ^ (item & 1), place

    def _new_item(self, literal: int, place: int) -> int:
        item = 2 * len(self._items)
        self._items.append((literal, place))
        self._items_by_place += [0] * (place + 1 - len(self._items_by_place))
        self._items_by_place[place] |= 3 << item
        return item


@lru_cache(65536)
def _price(heights: tuple[int, ...], dense: bool) -> tuple[int, float, int]:
    """For adding up columns of these heights: the bits removed, the cells spent, and the bits left."""
    adders, halved = count_adders(heights, halves=True)
    counters, left = choose_counters(adders, heights[:1] if dense else ())
    cells = COUNTER_CELLS * len(counters) + price(left)
    removed = sum(adders) - len(halved)
    return removed, cells, sum(heights) - removed


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
