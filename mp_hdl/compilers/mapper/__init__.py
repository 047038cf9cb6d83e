"""The mapper: from any logic to logic of few neurons, within the options' bounds.

Ports, and the names and initial values of state bits, stay as they are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...network import Network
from ...progress import step
from ..logic import Logic, unrolled
from ..options import Options
from ..padding import padded
from .cell import Bounds
from .circuit import Circuit
from .cover import Coverer
from .forms import with_neuron_forms
from .graph import Graph
from .merging import merge_cells
from .restructure import restructured

_MOST_ANDS_WITHOUT_ABC = 60


def mapped(logic: Network, options: Options) -> Network:
    """Logic with the same answers and few neurons."""
    return replace(optimised([unrolled(logic)], options).network(), source=logic.source)


def optimised(logics: Sequence[Logic], options: Options) -> Logic:
    """The best that can be made from any of these logics, which all have the same ports, state and answers."""
    bounds, like = Bounds.of(options), logics[0]

    def size(circuit: Circuit) -> tuple[int, int]:
        if options.weighted or options.timing == "cycle":
            return len(circuit.cells), circuit.depth()
        return len(padded(circuit.as_logic(like)).neurons), circuit.depth()

    with step("Mapping the logic to neurons"):
        found = (circuit for logic in logics for circuit in _candidates(Circuit.of(logic), bounds))
        return min((circuit for circuit in found if circuit.meets(bounds)), key=size).as_logic(like)


def _candidates(given: Circuit, limits: Bounds) -> Iterator[Circuit]:
    bounds = limits.for_new_cells()
    yield given
    merged = given.copy()
    merge_cells(merged, bounds)
    yield merged
    if merged.meets(limits) and len(merged.cells) <= len(set(merged.roots)) and merged.depth() <= 1:
        return
    graphs = [Graph.of(given, limits)]
    if not graphs[0].cells and len(graphs[0].ands) > _MOST_ANDS_WITHOUT_ABC:
        graphs += restructured(graphs[0], ["dc2; dc2; &get"])
    for graph in graphs:
        coverer = Coverer(with_neuron_forms(graph, bounds), bounds)
        for slack in (0, None):
            circuit = coverer.circuit(slack=slack)
            yield circuit.copy()
            merge_cells(circuit, bounds)
            yield circuit
