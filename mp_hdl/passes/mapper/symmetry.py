"""Finding the outputs that depend only on a count: symmetric functions, and partly symmetric ones.

Inputs that can be swapped without changing the function form a group. With one group it is symmetric. With a
few, each group gets a small weight, so that the weighted count still decides the function. The rule of
Conway's Life is such a function of twice the neighbours plus the cell itself.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from operator import mul
from typing import NamedTuple

from ...boolean.literals import is_negated, literal_of, negated, node_of
from ...boolean.truth_tables import all_rows, cofactors
from .cones import Cone, SmallCones

_LEAST_IN_A_GROUP, _MOST_GROUPS = 4, 3
_MOST_WEIGHT = 4
# A partly symmetric function of fewer gates than this for each input is left to the cover.
_GATES_FOR_EACH_INPUT = 3


class CountFunction(NamedTuple):
    """`values[k]` is the result when the weights of the true literals add up to k."""

    weights: dict[int, int]
    values: list[int]

    @property
    def is_symmetric(self) -> bool:
        return set(self.weights.values()) == {1}

    def changes(self) -> list[int]:
        """The counts at which the result differs from that of the count before."""
        return [count for count, (a, b) in enumerate(pairwise(self.values), 1) if a != b]


def counting_roots(cones: SmallCones) -> dict[int, CountFunction]:
    """The roots of few inputs that depend only on a count, and are no single threshold function."""
    found = {}
    for root in dict.fromkeys(cones.graph.roots):
        if cone := cones.cone(node_of(root), _LEAST_IN_A_GROUP):
            if is_negated(root):
                cone = cone._replace(table=cone.table ^ all_rows(len(cone.inputs)))
            function = min(_count_functions(cone), key=lambda found: len(found.changes()), default=None)
            if function and len(function.changes()) > 1:
                found[root] = function
    return found


def _count_functions(cone: Cone) -> Iterator[CountFunction]:
    """Each way to weigh the groups, the lightest first."""
    small = cone.gates < _GATES_FOR_EACH_INPUT * len(cone.inputs)
    groups = _groups(cone, 1 if small else _MOST_GROUPS)
    if not groups or len(groups[0]) < _LEAST_IN_A_GROUP:
        return
    results = {
        counts: cone.table >> _row(groups, counts) & 1
        for counts in product(*(range(len(group) + 1) for group in groups))
    }
    magnitudes = range(1, _MOST_WEIGHT + 1) if len(groups) > 1 else [1]
    # One input of a smaller group may also outweigh the whole of the largest group.
    others = [sign * weight for weight in (*magnitudes, len(groups[0]) + 1) for sign in (1, -1)]
    for weights in product(magnitudes, *[others] * (len(groups) - 1)):
        if values := _values(results, weights):
            literals = {
                literal_of(cone.inputs[node_of(pin)], is_negated(pin) ^ (weight < 0)): abs(weight)
                for group, weight in zip(groups, weights, strict=True)
                for pin in group
            }
            yield CountFunction(literals, values)


def _groups(cone: Cone, most: int) -> list[list[int]] | None:
    """The groups, largest first, as literals of the table's own inputs; None if more than `most`."""
    size = len(cone.inputs)
    groups: list[list[int]] = []
    for at in range(size):
        off, on = cofactors(cone.table, size, at)
        if off == on:
            continue
        for group in groups:
            first = node_of(group[0])
            (neither, only_first), (only_this, both) = cofactors(off, size, first), cofactors(on, size, first)
            if only_first == only_this or neither == both:
                group.append(negated(literal_of(at), only_first != only_this))
                break
        else:
            groups.append([literal_of(at)])
        if len(groups) > most:
            return None
    return sorted(groups, key=len, reverse=True)


def _row(groups: Sequence[Sequence[int]], counts: Sequence[int]) -> int:
    """A row of the truth table in which each group has this many true literals."""
    return sum(
        ((at < count) ^ is_negated(pin)) << node_of(pin)
        for group, count in zip(groups, counts, strict=True)
        for at, pin in enumerate(group)
    )


def _values(results: dict[tuple[int, ...], int], weights: Sequence[int]) -> list[int] | None:
    """The result at each weighted count from the least up; None if one count has both results."""
    at_total: dict[int, int] = {}
    for counts, result in results.items():
        if at_total.setdefault(sum(map(mul, counts, weights)), result) != result:
            return None
    values: list[int] = []
    for total in range(min(at_total), max(at_total) + 1):
        values.append(at_total[total] if total in at_total else values[-1])
    return values
