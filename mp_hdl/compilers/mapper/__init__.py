"""The mapper: from any logic to logic of few neurons, within the options' bounds.

The logic becomes a graph of ANDs (`graph`), which ABC optimises (`restructure`). Adders and symmetric
functions get their own forms (`forms`), the graph is covered with threshold functions (`cuts`, `cover`), and
then cells are removed one by one (`merging`, `resubstitution`). Several candidates go this way, and the
smallest wins. Ports stay as they are, and each state bit that survives keeps its name and its meaning.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from ...network import Network
from ...progress import step
from ..logic import Logic, unrolled
from ..options import Options
from ..padding import padded_size
from .cell import Bounds
from .circuit import Circuit
from .cover import Coverer
from .forms import with_neuron_forms
from .graph import Graph
from .merging import merge_cells
from .restructure import restructured, without_repeated_state
from .resubstitution import resubstitute
from .symmetry import symmetric_roots

# Effort goes by the number of ANDs, never by the clock, so that results repeat.
_MOST_WITHOUT_ABC = 200
_ANDS_TO_COVER = {False: 1500, True: 6000}  # Signed weights make a cover much quicker to find.
_MOST_INPUTS_TO_FACTOR = 16
_MOST_CONNECTIONS_TO_UNFLATTEN = 40_000
# A candidate with this many times the fewest neurons still wins, if it is shallower.
_PRICE_OF_LESS_DEPTH = 1.02


def mapped(logic: Network, options: Options) -> Network:
    """Logic with the same answers and few neurons."""
    return replace(optimised([unrolled(logic)], options).network(), source=logic.source)


def optimised(logics: Sequence[Logic], options: Options, *, merge_state: bool = True) -> Logic:
    """The best that can be made from any of these logics, which have the same ports, state and answers.

    `merge_state` lets a state bit go if it never changes, or always follows another.
    """
    bounds = Bounds.of(options)
    with step("Mapping the logic to neurons"):
        if merge_state and len(logics) == 1 and logics[0].state:
            graph = Graph.of(Circuit.of(logics[0]), bounds)
            logics = [without_repeated_state(logics[0], graph)] if _repays_abc(graph) else logics
        padding_counts = not options.weighted and options.timing != "cycle"
        candidates = _candidates([Circuit.of(logic) for logic in logics], bounds, padding_counts)
        allowed = sorted((found for found in candidates if found.meets(bounds)), key=Circuit.size)
        if not padding_counts:
            most = len(allowed[0].cells) * _PRICE_OF_LESS_DEPTH
            return min((found for found in allowed if len(found.cells) <= most), key=Circuit.depth).as_logic(
                logics[0]
            )
        return _least_padded(allowed, logics[0])


def _least_padded(circuits: Sequence[Circuit], like: Logic) -> Logic:
    least = inf
    for circuit in circuits:
        if len(circuit.cells) < least and (size := padded_size(logic := circuit.as_logic(like))) < least:
            least, best = size, logic
    return best


def _candidates(given: Sequence[Circuit], bounds: Bounds, padding_counts: bool) -> Iterator[Circuit]:
    modest = bounds.for_new_cells()
    for circuit in given:
        yield circuit
        merge_cells(merged := circuit.copy(), modest)
        yield merged
        if merged.depth() <= 1 and merged.meets(bounds):
            return
    # Two layers need next to no delays, so a graph many times their size cannot beat them.
    flat = min(
        (len(found.cells) for found in given if found.depth() <= 2 and found.meets(bounds)), default=inf
    )
    most_ands = max(flat * (2 if padding_counts else 5), _MOST_WITHOUT_ABC)
    for graph in _graphs(given, bounds, most_ands):
        coverer = Coverer(with_neuron_forms(graph, bounds), modest)
        for shallow in (True,) if padding_counts and len(graph.ands) > _MOST_WITHOUT_ABC else (True, False):
            yield (circuit := coverer.circuit(shallow=shallow))
            shrunk = circuit.copy()
            merge_cells(shrunk, modest)
            resubstitute(shrunk, modest, circuit.depth() if shallow else inf)
            merge_cells(shrunk, modest)
            yield shrunk


def _graphs(given: Sequence[Circuit], bounds: Bounds, most_ands: float) -> Iterator[Graph]:
    """The most promising graph, and others while they are small."""
    leanest = sorted(given, key=lambda circuit: circuit.size()[1])[:2]
    if leanest[0].size()[1] > _MOST_CONNECTIONS_TO_UNFLATTEN and most_ands < inf:
        return
    graphs = [Graph.of(circuit, bounds) for circuit in leanest]
    budget = _ANDS_TO_COVER[bounds.weighted]
    if _repays_abc(first := graphs[0]):
        factor = first.inputs <= _MOST_INPUTS_TO_FACTOR and leanest[0].depth() <= 2
        better = restructured(first, choices=len(first.ands) < budget / 2, factor=factor)
        graphs[:0] = sorted(better, key=lambda graph: graph.size)
    for graph in graphs:
        if (graph is graphs[0] or len(graph.ands) <= budget) and (
            len(graph.ands) <= most_ands or symmetric_roots(graph)
        ):
            budget -= len(graph.ands)
            yield graph


def _repays_abc(graph: Graph) -> bool:
    return len(graph.ands) > _MOST_WITHOUT_ABC and not graph.cells
