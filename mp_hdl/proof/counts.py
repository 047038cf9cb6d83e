"""Proving that gates decide as a neuron does, at any width.

Solvers cannot match two counters that add in different orders. So the count is followed through the adders by
linear algebra, and only what compares it with the threshold is checked as logic, by a decision diagram.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from heapq import heapify, heappop, heappush
from math import inf
from typing import Any

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import DDMemoryError

from .gates import AND, Gates
from .rule import Terms, linear, positive

Form = dict[int, Any]  # As `linear` makes them; a weight may be a fraction.

_DIAGRAM_NODES = 1 << 24
_DIAGRAM_VARIABLES = 1 << 14  # The library recurses once for each.


class Adders:
    """What is known from `a + b + c = low + 2 * carry`. It builds each adder itself, so that always holds."""

    def __init__(self, gates: Gates, addends: Iterable[Sequence[int]]) -> None:
        self._zeros: dict[int, Form] = {}  # Sums that are always 0, by their last literal.
        for a, b, c in addends:
            low, carry = gates.sum_bit(a, b, c), gates.majority(a, b, c)
            form = linear([(a, 1), (b, 1), (c, 1), (low, -1), (carry, -2)])
            if last := self._reduce(form):
                self._zeros[last] = {literal: weight for literal, weight in form.items() if weight}

    def difference(self, minuend: Terms, subtrahend: Terms) -> int | None:
        """The difference of two weighted sums, if the adders show that it is constant."""
        form = linear([*minuend, *((literal, -weight) for literal, weight in subtrahend)])
        return None if self._reduce(form) else int(form[0])

    def _reduce(self, form: Form) -> int:
        """Cancel the last literal again and again. Returns the one that resists, or 0."""
        heap = [-literal for literal in form]
        heapify(heap)
        while last := -heappop(heap):
            if not form[last]:
                continue
            if (zero := self._zeros.get(last)) is None:
                break
            times, remainder = divmod(form[last], zero[last])
            if remainder:
                times = Fraction(form[last], zero[last])
            for literal, weight in zero.items():
                if literal not in form:
                    heappush(heap, -literal)
                form[literal] = form.get(literal, 0) - times * weight
        return last


class Comparisons:
    def __init__(self, gates: Gates) -> None:
        self._gates = gates
        self._manager = BCDDManager(_DIAGRAM_NODES, 1 << 18, 1)

    def holds(self, decision: int, terms: Terms, threshold: int) -> bool:
        """Whether `decision` is 1 just when the terms reach the threshold, whatever values they take."""
        terms, threshold = positive(terms, threshold)
        if len(terms) > _DIAGRAM_VARIABLES:
            return False
        try:
            diagram = self._diagram(decision, [literal for literal, _ in terms])
        except DDMemoryError:
            return False
        if diagram is None:
            return False
        weights = [weight for _, weight in terms]
        least_firing, least_missing = _extremes(diagram, weights)
        return least_firing >= threshold and (
            least_missing == inf or sum(weights) - least_missing < threshold
        )

    def _diagram(self, root: int, variables: Sequence[int]) -> BCDDFunction | None:
        manager = self._manager
        manager.add_vars(max(0, len(variables) - manager.num_vars()))
        known = {0: manager.false(), 1: manager.true()}
        for index, literal in enumerate(variables):
            known[literal], known[literal ^ 1] = manager.var(index), manager.not_var(index)
        stack = [root & ~1]
        while stack:
            if stack[-1] in known:
                stack.pop()
                continue
            kind, a, b = self._gates.nodes[stack[-1] >> 1]
            if not kind:
                return None
            if a in known and b in known:
                literal = stack.pop()
                known[literal] = known[a] & known[b] if kind == AND else known[a] ^ known[b]
                known[literal ^ 1] = ~known[literal]
            else:
                stack += a & ~1, b & ~1
        return known[root]


def _extremes(root: BCDDFunction, weights: Sequence[int]) -> tuple[float, float]:
    """The least weight of ones that makes the function 1, and the least weight of zeros that makes it 0."""
    true = root.manager.true()
    known: dict[BCDDFunction, tuple[float, float]] = {true: (0, inf), ~true: (inf, 0)}
    stack = [root]
    while stack:
        if (function := stack[-1]) in known:
            stack.pop()
            continue
        cofactors = function.cofactors()
        assert cofactors
        if_1, if_0 = cofactors
        if if_1 in known and if_0 in known:
            weight = weights[function.node_var() or 0]
            (ones_1, zeros_1), (ones_0, zeros_0) = known[if_1], known[if_0]
            known[function] = min(ones_1 + weight, ones_0), min(zeros_1, zeros_0 + weight)
        else:
            stack += if_1, if_0
    return known[root]
