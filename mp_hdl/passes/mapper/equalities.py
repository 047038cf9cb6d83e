"""Equality of two words. With signed weights, `a == b` is `a >= b` and `b >= a`, which are a neuron each.

In an AIG it is a tree of ANDs that rules out two products for each pair of bits: `a & ~b`, and `~a & b`.
"""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from ...boolean.aig import Aig, balanced_tree
from ...boolean.literals import is_negated, negated, node_of, substituted
from ...boolean.threshold_function import ThresholdFunction
from .bounds import Bounds

_MOST_BITS = 8  # In one comparison. Each bit doubles the weights.


class Equality(NamedTuple):
    """1 when the two literals of each pair are equal, and all the `others` are 1."""

    pairs: list[tuple[int, int]]
    others: list[int]

    def reads(self) -> list[int]:
        return [*chain(*self.pairs), *self.others]


def equalities(graph: Aig) -> dict[int, Equality]:
    """The trees of ANDs that compare several pairs of bits, where nothing else reads the products."""
    fanouts = graph.fanouts()

    def is_inner(literal: int) -> bool:
        node = node_of(literal)
        return node in graph.ands and node not in graph.choices and fanouts[node] == 1

    found, in_a_tree = {}, set()
    for top in reversed(graph.ands):
        if top in in_a_tree or top in graph.choices:
            continue
        waiting, others = list(graph.ands[top]), []
        # From the two literals of a product to the leaf that rules it out.
        ruled_out: dict[tuple[int, int], int] = {}
        pairs = []
        for literal in waiting:
            if not is_inner(literal):
                others.append(literal)
            elif not is_negated(literal):
                in_a_tree.add(node_of(literal))
                waiting += graph.ands[node_of(literal)]
            elif pair := _equal_by_xor(graph, node_of(literal)):
                pairs.append(pair)
            else:
                a, b = graph.ands[node_of(literal)]
                if ruled_out.pop((negated(a), negated(b)), None):
                    pairs.append((a, negated(b)))
                else:
                    ruled_out[a, b] = literal
        if len(pairs) > 1:
            found[top] = Equality(pairs, [*others, *ruled_out.values()])
    return found


def _equal_by_xor(graph: Aig, node: int) -> tuple[int, int] | None:
    """If the node is an XOR, `~(a & b) & ~(~a & ~b)`, the two literals that are equal where it is 0."""
    sides = graph.ands[node]
    if not all(is_negated(side) and node_of(side) in graph.ands for side in sides):
        return None
    (a, b), other = (graph.ands[node_of(side)] for side in sides)
    return (a, b) if other == (negated(a), negated(b)) else None


def add_equality(graph: Aig, equality: Equality, literals: Mapping[int, int], bounds: Bounds) -> int:
    """Build it in another graph, where each node has become `literals[node]`."""
    factors = [substituted(literal, literals) for literal in equality.others]
    for start in range(0, len(equality.pairs), _MOST_BITS):
        for sign in (1, -1):
            terms = []
            for place, (a, b) in enumerate(equality.pairs[start : start + _MOST_BITS]):
                terms += [
                    (substituted(a, literals), sign << place),
                    (substituted(b, literals), -sign << place),
                ]
            factors.append(graph.threshold(ThresholdFunction.of(terms, 0), bounds.fit))
    return balanced_tree(graph.and_, factors)
