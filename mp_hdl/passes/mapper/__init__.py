"""The technology mapper: from any logic to logic of few neurons, within the options' bounds.

The logic becomes an and-inverter graph (AIG), which ABC optimises (`graphs`, `restructure`). Adders, counts
and comparisons get their own forms (`forms`), and the graph is covered with *cells*, each a threshold
function that will be one neuron (`cuts`, `widening`, `cover`). Then cells are removed one by one (`merging`,
`resubstitution`, `windows`). Several candidates go this way (`search`), and the smallest wins. Ports stay as
they are, and each state bit that survives keeps its name and meaning.
"""

from collections.abc import Sequence
from math import inf

from ..._support.progress import step
from ...ir.logic import Logic
from ...ir.options import Options
from ..timing.padding import padded_size
from .bounds import Bounds
from .circuit import CellCircuit
from .graphs import worth_running_abc
from .restructure import without_repeated_state
from .search import candidates

# A candidate with this many times the fewest neurons still wins, if it is shallower.
_PRICE_OF_LESS_DEPTH = 1.02
_FEW_CELLS = 200  # Up to here, scheduling is quick enough to compare the delays instead.


def optimised(logics: Sequence[Logic], options: Options, *, merge_state: bool = True) -> Logic:
    """The best that can be made from any of these logics, which have the same ports, state and answers.

    If nothing is found within `options.max_depth`, the result has the least depth that was found.
    `merge_state` lets a state bit go if it never changes, or always follows another.
    """
    bounds, like = Bounds.of(options), logics[0]
    count_delays = not options.weighted and options.timing != "cycle"
    with step("Mapping the logic to neurons"):
        given = [CellCircuit.of(logic) for logic in logics]
        if merge_state and like.state and worth_running_abc(graph := given[0].as_aig(bounds)):
            like = without_repeated_state(like, graph)
            given = [CellCircuit.of(like)]
        depth = options.max_depth or inf
        found = candidates(given, bounds, count_delays=count_delays, depth=depth)
        if options.max_depth:
            reached = max(depth, min(map(CellCircuit.depth, found)))
            found = [circuit for circuit in found if circuit.depth() <= reached]
        found.sort(key=CellCircuit.size)
        if count_delays:
            return _smallest_with_delays(found, like)
        return _smallest(found, like, strict=options.timing != "cycle")


def _smallest(circuits: Sequence[CellCircuit], like: Logic, *, strict: bool) -> Logic:
    """Of circuits in order of size, the first; or one that is hardly larger, but shallower."""
    fewest = len(circuits[0].cells)
    small = [circuit for circuit in circuits if len(circuit.cells) <= fewest * _PRICE_OF_LESS_DEPTH]
    if not strict or fewest > _FEW_CELLS:
        return min(small, key=CellCircuit.depth).as_logic(like)
    best = _smallest_with_delays(small, like)
    # Delays are not counted, but one cell more is a small price for losing most of them.
    other = _smallest_with_delays([circuit for circuit in circuits if len(circuit.cells) <= fewest + 1], like)
    return other if 2 * padded_size(other) < padded_size(best) else best


def _smallest_with_delays(circuits: Sequence[CellCircuit], like: Logic) -> Logic:
    """Of circuits in order of size, the one with the fewest neurons in strict timing."""
    if len(circuits) == 1:
        return circuits[0].as_logic(like)
    # Many times the cells are seldom made up for by fewer delays, and are slow to schedule.
    most_cells = 2 * len(circuits[0].cells) + 1000
    least = inf
    for circuit in circuits:
        if len(circuit.cells) > min(least, most_cells):
            break
        logic = circuit.as_logic(like)
        if (size := padded_size(logic)) < least:
            least, best = size, logic
    return best
