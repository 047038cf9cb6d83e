"""Which ways of mapping to try: for each AIG that `graphs` offers, a few covers."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from .bounds import Bounds
from .circuit import CellCircuit
from .cover import Coverer
from .flattening import flattened
from .forms import with_neuron_forms
from .graphs import is_deep, is_small, large_deep_graph, lean_graph, shallow_graphs, usual_graphs
from .merging import merge_cells
from .resubstitution import resubstitute

# Up to this size, a second cover has the counts in their shallow forms.
_MOST_ANDS_FOR_BOTH_FORMS = 1500
# Up to this size, any bound on depth gets the shallow graphs too, so that a looser bound does no worse.
_FEW_CONNECTIONS = 1000
# Up to this size, the second smallest circuit is polished too.
_MOST_CELLS_FOR_RUNNER_UP = 1000


def candidates(
    given: Sequence[CellCircuit], bounds: Bounds, *, count_delays: bool, depth: float
) -> list[CellCircuit]:
    """Circuits of the given ones' functions that meet the bounds, and perhaps the `depth` too.

    `count_delays` says that they will be judged with their delay neurons, which favours shallow ones.
    """

    def allowed(circuits: Iterable[CellCircuit]) -> list[CellCircuit]:
        return [circuit for circuit in circuits if circuit.meets(bounds)]

    leanest, modest = min(given, key=CellCircuit.connections), bounds.for_new_cells()
    found = allowed(_quick(leanest, bounds) if count_delays and len(given) == 1 else ())
    found = found or allowed(_usual(given, bounds, count_delays, depth))
    least = min(map(CellCircuit.depth, found))
    too_deep = least > depth
    if too_deep or (depth < inf and least > 1 and leanest.connections() < _FEW_CONNECTIONS):
        for graph in shallow_graphs(leanest.as_aig(bounds)):
            coverer = Coverer(with_neuron_forms(graph, bounds, shallow=True), modest)
            found += allowed(_covers(coverer, depth, wide=bounds.weighted))
    elif bounds.weighted and len(given) == 1 and (lean := lean_graph(leanest, bounds)):
        found += allowed(_covers(Coverer(with_neuron_forms(lean, bounds), modest), depth, wide=True))
    if too_deep and (shallowest := min(found, key=CellCircuit.depth)).depth() > depth:
        flat = flattened(shallowest, bounds, depth)
        found += allowed([flat, _merged(flat, modest)])
    if bounds.weighted:
        found += allowed(_polished(found, modest, depth))
    return found


def _polished(circuits: Sequence[CellCircuit], bounds: Bounds, depth: float) -> Iterator[CellCircuit]:
    """The smallest circuits within the depth, after a thorough resubstitution, which is slow."""
    ranked = sorted((circuit for circuit in circuits if circuit.depth() <= depth), key=CellCircuit.size)
    for circuit in ranked[:2]:
        if circuit is ranked[0] or len(circuit.cells) <= _MOST_CELLS_FOR_RUNNER_UP:
            polished = circuit.copy()
            # With no bound, more depth would save very few cells and need many delays.
            resubstitute(polished, bounds, depth if depth < inf else circuit.depth(), thorough=True)
            merge_cells(polished, bounds)
            yield polished


def _quick(given: CellCircuit, bounds: Bounds) -> Iterator[CellCircuit]:
    """One cover, if the logic is large and deep. Most neurons are then delays, and merging adds to them."""
    if graph := large_deep_graph(given, bounds):
        coverer = Coverer(with_neuron_forms(graph, bounds), bounds.for_new_cells(), quick=True)
        yield coverer.circuit(0, count_delays=True)


def _usual(
    given: Sequence[CellCircuit], bounds: Bounds, count_delays: bool, depth: float
) -> Iterator[CellCircuit]:
    """The given circuits, and covers of a few AIGs. At least one meets the bounds."""
    modest = bounds.for_new_cells()
    for circuit in given:
        yield circuit
        yield (merged := _merged(circuit, modest))
        if merged.depth() <= 1 and merged.meets(bounds):
            return
    for graph in usual_graphs(given, bounds, count_delays):
        formed = with_neuron_forms(graph, bounds)
        coverer = Coverer(formed, modest)
        if is_small(graph) or count_delays or depth == inf:
            yield from _covers(coverer, 0)
        if count_delays:
            yield coverer.circuit(0, count_delays=True)
        if is_small(graph) or (depth == inf and not count_delays):
            yield from _covers(coverer, inf)
        if bounds.weighted and bounds.weight == inf and (is_small(graph) or is_deep(graph)):
            yield from _covers(coverer, 0, wide=True)  # Wide cells shorten carry chains at no cost.
        if depth < inf:
            yield from _covers(coverer, depth, wide=bounds.weighted)
        if (count_delays or depth < inf) and len(graph.ands) <= _MOST_ANDS_FOR_BOTH_FORMS:
            layered = with_neuron_forms(graph, bounds, shallow=True)
            if layered.thresholds != formed.thresholds:
                within = 0 if count_delays else depth
                yield from _covers(Coverer(layered, modest), within, wide=bounds.weighted)


def _covers(coverer: Coverer, depth: float, *, wide: bool = False) -> tuple[CellCircuit, CellCircuit]:
    """A cover as it is found, and with cells removed. The first may need fewer delays.

    A `depth` of 0 asks for the least that the cover can have.
    """
    circuit, bounds = coverer.circuit(depth, wide=wide), coverer.bounds
    shrunk = _merged(circuit, bounds)
    resubstitute(shrunk, bounds, max(depth, shrunk.depth()) if depth else circuit.depth())
    merge_cells(shrunk, bounds)
    return circuit, shrunk


def _merged(circuit: CellCircuit, bounds: Bounds) -> CellCircuit:
    copy = circuit.copy()
    merge_cells(copy, bounds)
    return copy
