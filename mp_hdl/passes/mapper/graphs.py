"""Which AIGs to cover: the logic as it is given, and what ABC's scripts make of it.

Effort goes by size and never by the clock, so that results repeat.
"""

from collections.abc import Iterator, Sequence
from math import inf

from ...boolean.aig import Aig
from .bounds import Bounds
from .circuit import CellCircuit
from .cones import SmallCones
from .restructure import FACTORED, QUICK_SHALLOW, SHALLOW, SMALL, WITH_CHOICES, WITH_DONT_CARES, restructured
from .symmetry import counting_roots

_MOST_ANDS_WITHOUT_ABC = 200
# Further graphs are covered up to this many ANDs in all. Signed weights make a cover quicker to find.
_CLASSIC_BUDGET, _WEIGHTED_BUDGET = 1500, 6000
_LEAST_ANDS_FOR_DONT_CARES, _MOST_ANDS_FOR_DONT_CARES = 1000, 15_000
_MOST_DEPTH_FOR_DONT_CARES = 100
_LARGE_ANDS, _DEEP_ANDS = 4000, 150
_MOST_INPUTS_TO_FACTOR = 16
# Two-level logic of more connections than this is left as it is.
_MOST_TWO_LEVEL_CONNECTIONS = 40_000


def is_small(graph: Aig) -> bool:
    return len(graph.ands) <= _MOST_ANDS_WITHOUT_ABC


def is_deep(graph: Aig) -> bool:
    return graph.depth() >= _DEEP_ANDS


def worth_running_abc(graph: Aig) -> bool:
    """ABC is slow to start, and cannot read a graph that has threshold nodes."""
    return not is_small(graph) and not graph.thresholds


def usual_graphs(given: Sequence[CellCircuit], bounds: Bounds, count_delays: bool) -> Iterator[Aig]:
    """The most promising AIG, and others while they are small."""
    leanest = sorted(given, key=CellCircuit.connections)[:2]
    two_level = [len(circuit.cells) for circuit in given if circuit.depth() <= 2 and circuit.meets(bounds)]
    if two_level and leanest[0].connections() > _MOST_TWO_LEVEL_CONNECTIONS:
        return
    # Two layers need next to no delays, so a graph of many times their size cannot beat them.
    most_ands = max(min(two_level, default=inf) * (2 if count_delays else 5), _MOST_ANDS_WITHOUT_ABC)
    graphs = [circuit.as_aig(bounds) for circuit in leanest]
    budget = _WEIGHTED_BUDGET if bounds.weighted else _CLASSIC_BUDGET
    if worth_running_abc(first := graphs[0]):
        scripts = [SMALL]
        if len(first.ands) < budget / 2:
            scripts.append(WITH_CHOICES)
        if first.inputs <= _MOST_INPUTS_TO_FACTOR and leanest[0].depth() <= 2:
            scripts.append(FACTORED)
        if count_delays and not two_level:
            scripts.append(SHALLOW)
        graphs = _best_first(restructured(first, scripts)) + graphs
    for graph in graphs:
        affordable = graph is graphs[0] or len(graph.ands) <= budget
        if affordable and (len(graph.ands) <= most_ands or counting_roots(SmallCones(graph))):
            budget -= len(graph.ands)
            yield graph


def _best_first(graphs: dict[str, Aig]) -> list[Aig]:
    """The smallest first; but delays grow with depth, so a shallow graph may be worth its size."""
    order = sorted(graphs.values(), key=lambda graph: graph.size)
    if shallow := graphs.get(SHALLOW):
        first = min(order[0], shallow, key=lambda graph: graph.size * graph.depth())
        order.remove(first)
        order.insert(0, first)
    return order


def large_deep_graph(given: CellCircuit, bounds: Bounds) -> Aig | None:
    """The logic after a quick balancing, if it is large and stays deep, as a multiplier does."""
    if given.connections() < _LARGE_ANDS:
        return None
    graph = given.as_aig(bounds)
    if len(graph.ands) < _LARGE_ANDS or graph.thresholds or not is_deep(graph):
        return None
    graph = restructured(graph, [QUICK_SHALLOW])[QUICK_SHALLOW]
    return graph if graph.depth() >= _DEEP_ANDS / 2 else None


def lean_graph(given: CellCircuit, bounds: Bounds) -> Aig | None:
    """The logic after a longer run of ABC. Small logic gains little, and deep logic stalls its SAT solver."""
    if given.depth() <= 2 or given.connections() < _LEAST_ANDS_FOR_DONT_CARES:
        return None
    graph = given.as_aig(bounds)
    in_range = _LEAST_ANDS_FOR_DONT_CARES < len(graph.ands) < _MOST_ANDS_FOR_DONT_CARES
    if not in_range or graph.thresholds or graph.depth() > _MOST_DEPTH_FOR_DONT_CARES:
        return None
    return restructured(graph, [WITH_DONT_CARES])[WITH_DONT_CARES]


def shallow_graphs(graph: Aig) -> list[Aig]:
    """AIGs that give up size for depth."""
    if not graph.ands or graph.thresholds:
        return [graph]
    balanced = restructured(graph, [SMALL, SHALLOW, WITH_CHOICES])
    return [balanced[SHALLOW], balanced[WITH_CHOICES]]
