"""Cuts too wide for a truth table, made by putting a leaf's own cell inside a small cut's cell.

Two rules keep the result a threshold function. Any AND step of a decision list can take a cube in place of
its literal, and any OR step a clause. And one literal of weight 1 can take any threshold function, which is
how a chain of carries or a comparison becomes one cell.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...boolean.aig import Aig
from ...boolean.literals import is_negated, negated, node_of, regular, substituted
from ...boolean.threshold_function import Step, ThresholdFunction
from .bounds import Bounds
from .cuts import Leaves

_MOST_BASE_LEAVES = 4
# Along a chain the work grows with the square of this. Merging makes still wider cells afterwards.
_MOST_LEAVES = 48
# Lateness outweighs any area.
_PRICE_OF_LATENESS = 1e9


class _Supply(NamedTuple):
    """A way for a cell to get a literal: by reading these `literals`, which have this area flow and level."""

    literals: Sequence[int]
    area_flow: float
    level: int

    def price(self, too_late: int) -> float:
        return self.area_flow + _PRICE_OF_LATENESS * (self.level >= too_late)


class _Plan(NamedTuple):
    """How to widen a cut: the cube for some of its pins, and the pin that takes a whole cell, if any."""

    rank: tuple[int, float]
    leaves: Leaves
    cell: ThresholdFunction
    cubes: dict[int, _Supply]
    inner_pin: int | None


class Widener:
    """Follows a pass of the cover over the AIG's nodes, and reads that pass's `area_flow` and `level`.

    `cubes` has the best way to read a literal as an AND, and `cells` each node's chosen cell, over the AIG's
    own literals.
    """

    def __init__(self, graph: Aig, bounds: Bounds, area_flow: list[float], level: list[int]) -> None:
        self.graph, self.bounds, self.area_flow, self.level = graph, bounds, area_flow, level
        self.cubes: dict[int, _Supply] = {}
        self.cells: dict[int, tuple[ThresholdFunction, _Supply]] = {}

    def record(self, literal: int, cell: ThresholdFunction, required: int) -> None:
        """Note a node's cell and its cubes, for its readers to take in."""
        if len(cell.weights) > 1:
            self.cells[literal] = cell, self._supply(list(cell.weights))
        elif cell.weights and regular(wire := min(cell.weights)) in self.cells:
            _, supply = self.cells[regular(wire)]
            self.cells[literal] = self._cell_of(wire), supply
        fanins = self.graph.ands.get(node_of(literal))
        if not fanins:
            return
        too_late = max(required, *(self.level[regular(fanin)] for fanin in fanins))
        if node_of(literal) in self.graph.choices:
            for phase in (0, 1):
                found = [
                    self.cubes[side] for fanin in fanins if (side := negated(fanin, phase)) in self.cubes
                ]
                if found:
                    self.cubes[negated(literal, phase)] = min(found, key=lambda cube: cube.price(required))
        else:
            a, b = (self._as_cube(fanin, too_late) for fanin in fanins)
            if len(literals := list(dict.fromkeys([*a.literals, *b.literals]))) <= _MOST_LEAVES:
                self.cubes[literal] = self._supply(literals)

    def widest(
        self, cuts: Iterable[tuple[Leaves, ThresholdFunction]], required: int
    ) -> ThresholdFunction | None:
        """The best cell that can be made by widening one of a node's cuts."""
        plans = [
            self._plan(leaves, cell, required)
            for leaves, cell in cuts
            if 1 < len(leaves) <= _MOST_BASE_LEAVES
        ]
        for plan in sorted(plans, key=lambda plan: plan.rank)[:2]:
            if not plan.cubes and plan.inner_pin is None:
                return None
            cell = self._built(plan)
            if 1 < len(cell.weights) <= _MOST_LEAVES and self.bounds.fit(cell):
                return cell
        return None

    def _supply(self, literals: Sequence[int]) -> _Supply:
        leaves = list(map(regular, literals))
        area_flow = sum(map(self.area_flow.__getitem__, leaves))
        return _Supply(literals, area_flow, max(map(self.level.__getitem__, leaves)))

    def _as_leaf(self, literal: int) -> _Supply:
        leaf = regular(literal)
        return _Supply((literal,), self.area_flow[leaf], self.level[leaf])

    def _as_cube(self, literal: int, too_late: int) -> _Supply:
        leaf, cube = self._as_leaf(literal), self.cubes.get(literal)
        return cube if cube and cube.price(too_late) < leaf.price(too_late) else leaf

    def _cell_of(self, literal: int) -> ThresholdFunction:
        cell, _ = self.cells[regular(literal)]
        return cell.complement if is_negated(literal) else cell

    def _plan(self, leaves: Leaves, cell: ThresholdFunction, required: int) -> _Plan:
        too_late = max(required, *map(self.level.__getitem__, leaves))
        steps, core = cell.decomposed
        supplies = {
            pin: self._as_cube(negated(substituted(pin, leaves), not is_and), too_late)
            for pin, is_and in steps
        }
        supplies |= {pin: self._as_leaf(substituted(pin, leaves)) for pin in core.weights}
        cubes = {pin: supply for pin, supply in supplies.items() if len(supply.literals) > 1}
        inner_pin, most_saved = None, 0.0
        for pin, weight in cell.weights.items():
            if weight == 1 and (leaf := leaves[node_of(pin)]) in self.cells:
                _, inner_supply = self.cells[leaf]
                saved = supplies[pin].price(too_late) - inner_supply.price(too_late)
                if saved > most_saved + 1e-6:
                    inner_pin, most_saved = pin, saved
        if inner_pin is not None:
            cubes.pop(inner_pin, None)
            _, supplies[inner_pin] = self.cells[leaves[node_of(inner_pin)]]
        arrival = 1 + max((supply.level for supply in supplies.values()), default=0)
        area_flow = sum(supply.area_flow for supply in supplies.values())
        return _Plan((max(arrival, required), area_flow), leaves, cell, cubes, inner_pin)

    def _built(self, plan: _Plan) -> ThresholdFunction:
        _, leaves, cell, cubes, inner_pin = plan
        old_steps, core = cell.decomposed
        steps = []
        for pin, is_and in old_steps:
            if pin in cubes:
                steps += [Step(negated(literal, not is_and), is_and) for literal in cubes[pin].literals]
            elif pin != inner_pin:
                steps.append(Step(substituted(pin, leaves), is_and))
        in_core, core = inner_pin in core.weights, core.over(map(node_of, leaves))
        if inner_pin is not None:
            literal = substituted(inner_pin, leaves)
            core = core.with_inside(literal, self._cell_of(literal)) if in_core else self._cell_of(literal)
        return core.under(steps).simplified()
