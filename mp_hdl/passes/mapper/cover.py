"""Cut-based covering: choosing among an AIG's threshold cuts, for few neurons within a depth.

A first pass finds the least depth, which sets each literal's required time. Area recovery follows, by area
flow and then by exact area. A classic neuron cannot negate what it counts, so there each phase of a node is a
neuron of its own. With signed weights a node is made once, and read in either phase.
"""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from ...boolean.aig import Aig
from ...boolean.literals import FALSE, TRUE, is_negated, literal_of, negated, node_of, regular
from ...boolean.threshold_function import ALWAYS, NEVER, ThresholdFunction
from .bounds import Bounds
from .circuit import CellCircuit
from .cuts import FEW_CUTS, MANY_CUTS, Leaves, as_cut, threshold_cuts
from .widening import Widener

_UNBOUNDED = 1 << 40
# Exact area looks at no more of a fanout-free cone than this, so that a long chain is not quadratic.
_MOST_FREED = 16
# A delay counts as less than a neuron, since scheduling will remove many of the delays.
_PRICE_OF_A_DELAY = 0.5
_BUFFER = ThresholdFunction({literal_of(0): 1}, 1)

# How far a match misses its required time, its area flow, and its level. The least is the best.
Rank = tuple[int, float, int]
_WORST = (_UNBOUNDED, 0.0, 0)


class Match(NamedTuple):
    """A way to make a literal: `cell` over `leaves`, which takes `cost` neurons.

    It reads the literals `fixed`, and whichever phase of each of `either_phase` is cheaper.
    """

    cost: int
    fixed: tuple[int, ...]
    either_phase: tuple[int, ...]
    leaves: Leaves
    cell: ThresholdFunction


class Coverer:
    """Finds an AIG's cuts once, and any number of covers from them. `quick` takes fewer cuts and passes.

    The lists that `circuit` sets up are indexed by literal.
    """

    def __init__(self, graph: Aig, bounds: Bounds, *, quick: bool = False) -> None:
        self.graph, self.bounds, self.weighted = graph, bounds, bounds.weighted
        self.roots = [regular(root) if self.weighted else root for root in graph.roots]
        self.inputs = {literal_of(node) for node in range(1, graph.inputs + 1)}
        self.cut_matches: dict[int, list[Match]] = {}
        for node, cuts in threshold_cuts(graph, bounds, FEW_CUTS if quick else MANY_CUTS):
            literal = literal_of(node)
            if cuts:
                self.cut_matches[literal] = [self._match(leaves, cell) for leaves, cell in cuts]
            if not self.weighted:
                self.cut_matches[negated(literal)] = [
                    self._match(leaves, cell.complement) for leaves, cell in cuts
                ]
        self.cut_matches |= {FALSE: [self._match((), NEVER)], TRUE: [self._match((), ALWAYS)]}
        self.fanouts = graph.fanouts()
        self.exact_passes = 1 if quick else 2

    def circuit(self, depth: float, *, wide: bool = False, count_delays: bool = False) -> CellCircuit:
        """A cover of few neurons within `depth`, or at the least depth if that is more.

        With `wide`, which needs signed weights, each pass by area flow adds a wide match to each node.
        With `count_delays`, exact area includes the delay neurons of strict timing.
        """
        self.wide, self.matches = wide, self.cut_matches.copy()
        self.count_delays = count_delays
        shallow = depth < inf
        size = 2 * self.graph.size
        self.chosen: dict[int, Match] = {}
        self.reads: list[tuple[int, ...]] = [()] * size
        self.level, self.area_flow, self.references = [0] * size, [0.0] * size, [0] * size
        self.expected_fanout = [max(1.0, self.fanouts[node_of(literal)]) for literal in range(size)]
        self.required = [0 if shallow else _UNBOUNDED] * size
        self._choose_by_area_flow()
        self.depth = int(min(max(depth, *(self.level[root] for root in self.roots)), _UNBOUNDED))
        for recover_area in (self._choose_by_area_flow, *[self._choose_by_exact_area] * self.exact_passes):
            self._measure_cover()
            recover_area()
        self._measure_cover()
        return self._extracted()

    def _match(self, leaves: Leaves, cell: ThresholdFunction) -> Match:
        is_wire = len(cell.weights) == 1
        cost = 0 if is_wire else 1
        if self.weighted:
            if len(cell.weights) == len(leaves):
                return Match(cost, leaves, (), leaves, cell)
            return Match(cost, tuple(leaves[node_of(pin)] for pin in cell.weights), (), leaves, cell)
        # A literal that the cell cannot do without may be counted, or else its complement may inhibit.
        slack = _UNBOUNDED if is_wire else cell.slack
        fixed, either_phase = [], []
        for pin, weight in cell.weights.items():  # A hot loop, so the pins are taken apart in line.
            if weight <= slack:
                fixed.append(leaves[pin >> 1] ^ pin & 1)
            else:
                either_phase.append(leaves[pin >> 1])
        return Match(cost, tuple(fixed), tuple(either_phase), leaves, cell)

    def _inverter(self, literal: int) -> Match:
        cell = _BUFFER.complement if is_negated(literal) else _BUFFER
        return Match(1, (negated(literal),), (), (regular(literal),), cell)

    def _select(self, literal: int, match: Match, reads: tuple[int, ...]) -> None:
        self.chosen[literal], self.reads[literal] = match, reads
        self.level[literal] = match.cost + max(map(self.level.__getitem__, reads)) if reads else 0
        area = match.cost + sum(map(self.area_flow.__getitem__, reads))
        self.area_flow[literal] = area / self.expected_fanout[literal]

    def _choose_by_area_flow(self) -> None:
        """Each literal takes the match of least area flow: a node's area, shared out among its readers."""
        if self.wide:
            return self._widen_and_choose()
        ranks = {}
        for literal, matches in self.matches.items():
            ranks[literal] = self._improve_area_flow(literal, matches, _WORST)
            if literal > TRUE and is_negated(literal):
                # Both phases have a match now. One of them, but not both, may invert the other instead.
                for phase in (literal, negated(literal)):
                    rank = ranks.get(phase)
                    if rank and self._improve_area_flow(phase, [self._inverter(phase)], rank) < rank:
                        break

    def _widen_and_choose(self) -> None:
        widener = Widener(self.graph, self.bounds, self.area_flow, self.level)
        for literal, matches in self.matches.items():
            required = self.required[literal]
            if cell := widener.widest(((match.leaves, match.cell) for match in matches), required):
                matches = self.matches[literal] = [*matches, self._match(*as_cut(cell))]
            self._improve_area_flow(literal, matches, _WORST)
            chosen = self.chosen[literal]
            widener.record(literal, chosen.cell.over(map(node_of, chosen.leaves)), required)

    def _improve_area_flow(self, literal: int, matches: list[Match], best_rank: Rank) -> Rank:
        """Select the best of these matches if it beats `best_rank`, and return the better rank."""
        level, area_flow = self.level.__getitem__, self.area_flow.__getitem__
        required = self.required[literal]
        best = None
        for match in matches:
            reads = match.fixed
            if match.either_phase:
                reads += tuple([self._cheaper_phase(leaf, required) for leaf in match.either_phase])
            area = match.cost + sum(map(area_flow, reads))
            best_lateness, best_area, _ = best_rank
            if best_lateness or area <= best_area:
                arrival = match.cost + max(map(level, reads)) if reads else 0
                lateness = arrival - required if arrival > required else 0
                if (lateness, area, arrival) < best_rank:
                    best_rank, best = (lateness, area, arrival), (match, reads)
        if best:
            self._select(literal, *best)
        return best_rank

    def _cheaper_phase(self, leaf: int, required: int) -> int:
        """The leaf's phase of less area flow; or the earlier one, if the other would be too late."""
        inverse = leaf + 1  # A hot loop: this is `negated(leaf)`.
        level, inverse_level = self.level[leaf], self.level[inverse]
        if level == inverse_level or (level < required and inverse_level < required):
            return inverse if self.area_flow[inverse] < self.area_flow[leaf] else leaf
        return inverse if inverse_level < level else leaf

    def _choose_by_exact_area(self) -> None:
        """Each literal takes the match that adds the fewest neurons to the cover as it stands."""
        references, level = self.references, self.level.__getitem__
        for literal, matches in self.matches.items():
            if not is_negated(literal) and (inverse := negated(literal)) in self.chosen:
                # An inverter may read the other phase, whose leaves may have become later in this pass.
                self._select(inverse, self.chosen[inverse], self.reads[inverse])
            best_match, old_reads = self.chosen[literal], self.reads[literal]
            freed = self._dereference(old_reads, _MOST_FREED) if references[literal] else []
            best_reads, best_area = old_reads, self._exact_area(best_match, old_reads, _UNBOUNDED)
            best_arrival = best_match.cost + max(map(level, old_reads), default=0)
            best_area += self._delay_cost(old_reads, best_arrival)
            required = max(self.required[literal], best_arrival)
            if not self.weighted and literal > TRUE and literal not in self.reads[negated(literal)]:
                matches = [*matches, self._inverter(literal)]
            for match in matches:
                reads = match.fixed
                if match.either_phase:
                    reads += tuple([self._phase_in_cover(leaf, required) for leaf in match.either_phase])
                if (area := self._exact_area(match, reads, best_area)) <= best_area:
                    arrival = match.cost + max(map(level, reads)) if reads else 0
                    if arrival > required:
                        continue
                    area += self._delay_cost(reads, arrival)
                    if (area, arrival) < (best_area, best_arrival):
                        best_match, best_reads, best_area, best_arrival = match, reads, area, arrival
            for read in freed:
                references[read] += 1
            if references[literal] and best_reads != old_reads:
                self._reference(best_reads)
                self._dereference(old_reads, _UNBOUNDED)
            self._select(literal, best_match, best_reads)
            if self.depth < _UNBOUNDED and (inverse := negated(literal)) in best_reads:
                # The other phase may be yet to choose, and must not make this inverter late.
                self.required[inverse] = min(self.required[inverse], level(inverse))

    def _delay_cost(self, reads: tuple[int, ...], arrival: int) -> float:
        """A guess at the delays that early reads need in strict timing. A literal's readers share them."""
        if not self.count_delays:
            return 0
        level, references = self.level, self.references
        waits = [(arrival - 1 - level[read]) / (references[read] + 1) for read in reads if level[read]]
        return _PRICE_OF_A_DELAY * sum(waits)

    def _phase_in_cover(self, leaf: int, required: int) -> int:
        """A phase of the leaf that is in time and costs nothing more, or else the cheaper one."""
        for literal in (leaf, leaf + 1):  # A hot loop, as in `_cheaper_phase`.
            if (self.references[literal] or literal in self.inputs) and self.level[literal] < required:
                return literal
        return self._cheaper_phase(leaf, required)

    def _exact_area(self, match: Match, reads: tuple[int, ...], enough: float) -> float:
        """The neurons that this match would bring into the cover. Counting stops once it passes `enough`."""
        references, chosen, area = self.references, self.chosen, match.cost
        new = [read for read in reads if not references[read]]
        enough = min(enough, 2 * _MOST_FREED)
        for literal in new:  # The list grows as the loop goes down the cone.
            if literal in chosen:
                area += chosen[literal].cost
                if area > enough:
                    break
                new += [read for read in self.reads[literal] if not references[read] and read not in new]
        return area

    def _reference(self, reads: Iterable[int]) -> None:
        """Add a reference to each literal, and so on down for those that enter the cover."""
        waiting = list(reads)
        for literal in waiting:
            self.references[literal] += 1
            if self.references[literal] == 1:
                waiting += self.reads[literal]

    def _dereference(self, reads: Iterable[int], most: int) -> list[int]:
        """Drop a reference to each literal, and so on down for at most `most` that leave the cover."""
        waiting, dropped = list(reads), []
        for literal in waiting:
            if self.references[literal] == 1 and self.reads[literal]:
                if most == 0:
                    continue
                most -= 1
                waiting += self.reads[literal]
            self.references[literal] -= 1
            dropped.append(literal)
        return dropped

    def _in_order(self) -> list[int]:
        """The literals of the cover in the AIG's order, with an inverter after the phase that it reads."""
        used = [literal for literal in self.chosen if self.references[literal]]
        return sorted(used, key=lambda literal: (node_of(literal), negated(literal) in self.reads[literal]))

    def _measure_cover(self) -> None:
        """Work out the references, expected fanouts and required times of the cover as it stands."""
        self.references = [0] * len(self.references)
        self._reference(self.roots)
        # Blending in the earlier estimate keeps the passes from swinging between two covers.
        blended = zip(self.expected_fanout, self.references, strict=True)
        self.expected_fanout = [max(1.0, (before + 2 * now) / 3) for before, now in blended]
        required = self.required = [_UNBOUNDED] * len(self.references)
        for root in self.roots:
            required[root] = self.depth
        for literal in reversed(self._in_order()):
            for read in self.reads[literal]:
                required[read] = min(required[read], required[literal] - self.chosen[literal].cost)
        if self.wide:
            # A node outside the cover may be taken into a reader's cell, and must then be as early as that.
            for node in reversed(self.graph.gates()):
                for fanin in map(regular, self.graph.fanins(node)):
                    if not self.references[fanin]:
                        required[fanin] = min(required[fanin], required[literal_of(node)])

    def _extracted(self) -> CellCircuit:
        circuit = CellCircuit(self.graph.inputs)
        made = {literal: literal for literal in self.inputs}  # From the AIG's literals to the circuit's.
        for literal in self._in_order():
            match = self.chosen[literal]
            wires = {regular(read): negated(made[read], is_negated(read)) for read in self.reads[literal]}
            pins = {pin: wires[leaf] for pin, leaf in enumerate(match.leaves) if leaf in wires}
            cell = match.cell.rewired(pins)
            # Leaves that turn out to be one node add up their weights, which may then be out of bounds.
            if len(cell.weights) < len(pins) and self.bounds.fit(match.cell) and not self.bounds.allow(cell):
                cell = match.cell.rewired({pin: _twice_inverted(circuit, wire) for pin, wire in pins.items()})
            made[literal] = circuit.add(cell)
        roots = zip(self.roots, self.graph.roots, strict=True)
        circuit.finish(negated(made[covered], covered != root) for covered, root in roots)
        return circuit


def _twice_inverted(circuit: CellCircuit, literal: int) -> int:
    """The same value, on a node of its own."""
    copy = regular(literal)
    for _ in range(2):
        copy = circuit.add(ThresholdFunction({negated(copy): 1}, 1))
    return negated(copy, is_negated(literal))
