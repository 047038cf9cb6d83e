"""Deciding whether a miter's outputs are always 0.

A *miter* is two circuits on the same inputs, with an XOR on each pair of outputs. The methods are tried in
order of cost: simulation, signal correspondence with SAT sweeping, reachability or one SAT call, speculative
reduction, and ABC. A verdict is True for a proof, a counterexample as rows of inputs, or False for unknown.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...errors import ToolError
from ...toolchain.tools import ToolTimeout
from . import abc
from .correspondence import reduced
from .decoders import FEW_INPUTS, with_canonical_decoders
from .literals import FALSE
from .machine import Machine, Rows, blank
from .patterns import exhaustive_search, random_search
from .reachability import MOST_GATES, explore
from .sat import GLOBAL, LOCAL, compare
from .speculation import without_proved_outputs

_EXHAUSTIVE_BITS = 1 << 35  # Gates times input patterns.
_SIMULATED_GATES = 3_000_000  # Gates times steps.

# It gives a verdict, or else what is left of the miter to decide.
_Method = Callable[[Machine], Machine | bool | Rows]


def miter_of(first: Machine, second: Machine) -> Machine:
    """Both machines on the same inputs, with outputs that are 1 where theirs differ."""
    miter = blank(len(first.inputs))
    pairs = zip(*(miter.include(machine, miter.inputs).outputs for machine in (first, second)), strict=True)
    miter.outputs = [miter.gates.xor(a, b) for a, b in pairs]
    return miter


def decide(miter: Machine, reset: int | None = None, *, recoded: bool = False) -> bool | Rows:
    """True if every output is always 0; inputs that make one 1; False if no method can tell.

    `reset` is the index of the reset among the inputs. `recoded` is a hint that the two sides encode parts of
    their state differently, where signal correspondence would stop at once.
    """
    if _is_proved(miter):
        return True
    miter = miter.trimmed()
    if verdict := random_search(miter, 6 if miter.registers else 1, reset) or _exhaustively(miter):
        return verdict
    for method in _methods(miter, reset, recoded):
        if not isinstance(result := method(miter), Machine):
            return result
        if _is_proved(miter := result):
            return True
    return _by_abc(replace(miter, outputs=[miter.gates.any_of(miter.outputs)]))


def _methods(miter: Machine, reset: int | None, recoded: bool) -> list[_Method]:
    """The methods to try on this miter, in order."""
    match, match_harder = partial(reduced, effort=LOCAL), partial(reduced, effort=GLOBAL)

    def search(miter: Machine) -> Machine | bool | Rows:
        return _search_further(miter, reset) or miter

    def explore_all(miter: Machine) -> Machine | bool | Rows:
        return explore(miter) or miter

    if not miter.registers or len(miter.inputs) > FEW_INPUTS:
        return [match, search, match_harder]
    if recoded:
        return [with_canonical_decoders, without_proved_outputs, match, search, explore_all, match_harder]
    return [with_canonical_decoders, match, search, without_proved_outputs, explore_all, match_harder]


def _is_proved(miter: Machine) -> bool:
    return all(output == FALSE for output in miter.outputs)


def _exhaustively(miter: Machine) -> bool | Rows:
    if miter.registers or len(miter.gates.nodes) << len(miter.inputs) > _EXHAUSTIVE_BITS:
        return False
    return exhaustive_search(miter) or True


def _search_further(miter: Machine, reset: int | None) -> bool | Rows:
    if miter.registers:
        steps = min(150, 8 + _SIMULATED_GATES // (len(miter.gates.nodes) + 50 * len(miter.inputs)))
        # With few inputs, speculative reduction is often quicker than visiting many states.
        most_gates = _SIMULATED_GATES if len(miter.inputs) <= FEW_INPUTS else MOST_GATES
        return random_search(miter, steps, reset) or explore(miter, most_gates)
    answer = compare(miter.gates, miter.gates.any_of(miter.outputs), FALSE, GLOBAL)
    if answer is True:
        return True
    if answer is None:
        return _exhaustively(miter)
    return [[answer.get(leaf, 0) for leaf in miter.inputs]]


def _by_abc(miter: Machine) -> bool | Rows:
    """Takes turns between ABC's engines, with more time in each round, until the caller's limit."""
    engines = ["pdr", "bmc3", "dprove"] if miter.registers else ["&get; &cec -m", "iprove -N 30"]
    seconds = 5
    while engines:
        for engine in list(engines):
            is_last = len(engines) == 1
            try:
                if verdict := abc.ask(miter, engine, None if is_last else seconds):
                    return verdict
            except ToolTimeout:
                continue
            except ToolError:
                if is_last:
                    raise
            engines.remove(engine)  # It gave up or failed, so more time would not help.
        seconds *= 4
    return False
