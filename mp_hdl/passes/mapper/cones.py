"""The truth tables of an AIG's nodes that depend on few inputs, whatever gates they are made of."""

from collections.abc import Iterator
from typing import NamedTuple

from ...boolean.aig import Aig
from ...boolean.identification import identify
from ...boolean.literals import node_of
from ...boolean.threshold_function import ThresholdFunction
from ...boolean.truth_tables import all_rows, input_tables, literal_rows
from .bounds import Bounds
from .cuts import MOST_LEAVES

_MOST_INPUTS = 17  # Two bytes and a carry.


class Cone(NamedTuple):
    """A node's truth table over `inputs`, and the number of gates that it takes."""

    inputs: list[int]
    table: int
    gates: int


class SmallCones:
    """`supports` has the inputs that each node depends on, for the nodes where those are few."""

    def __init__(self, graph: Aig) -> None:
        self.graph = graph
        # Cones overlap, so without a limit the work would be quadratic.
        self.gates_to_simulate = 10 * graph.size + 100_000
        self.supports = {node: frozenset([node]) for node in range(graph.inputs + 1)}
        for node in graph.gates():
            fanins = list(map(node_of, graph.fanins(node)))
            if all(fanin in self.supports for fanin in fanins):
                support = frozenset().union(*(self.supports[fanin] for fanin in fanins))
                if len(support) <= _MOST_INPUTS:
                    self.supports[node] = support

    def cone(self, node: int, least_inputs: int = 1) -> Cone | None:
        """None if the node has too few inputs or too many, or if enough has been simulated."""
        graph, inputs = self.graph, sorted(self.supports.get(node, ()))
        if len(inputs) < least_inputs or self.gates_to_simulate < 0:
            return None
        gates = self._gates(node)
        self.gates_to_simulate -= len(gates)
        tables, every_row = input_tables(inputs), all_rows(len(inputs))
        for gate in gates:
            if gate in graph.thresholds:
                tables[gate] = graph.thresholds[gate].rows(tables, every_row)
            else:
                a, b = graph.ands[gate]
                tables[gate] = literal_rows(a, tables, every_row) & literal_rows(b, tables, every_row)
        return Cone(inputs, tables[node], len(gates))

    def _gates(self, top: int) -> list[int]:
        """The gates that a node depends on, itself included, in order."""
        found, waiting = {top}, [top]
        for node in waiting:
            fresh = set(map(node_of, self.graph.fanins(node))) - found
            found |= fresh
            waiting += fresh
        return sorted(node for node in found if node > self.graph.inputs)


def wide_thresholds(cones: SmallCones, bounds: Bounds) -> Iterator[tuple[int, ThresholdFunction]]:
    """The nodes that are one cell of more inputs than a cut has, such as a comparison of two bytes."""
    roots = set(map(node_of, cones.graph.roots))
    for node in reversed(cones.graph.ands):
        cone = cones.cone(node, MOST_LEAVES + 1)
        if not cone or not (found := identify(cone.table, len(cone.inputs))):
            continue
        cell = found.over(cone.inputs)
        _, core = cell.decomposed  # With no core, merging finds it.
        # A classic neuron needs an inverter for each complement, which seldom pays except at an output.
        suits = node in roots or bounds.allow(cell) or bounds.allow(cell.complement)
        if core.weights and suits and bounds.fit(cell):
            yield node, cell
