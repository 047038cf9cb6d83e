"""From a state machine to a network: one-hot, with a neuron for each term (after Minsky).

`terms` offers a few covers of the table. Each is tried with a few state encodings, by branch and bound, and
the cheapest is kept.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from ..._support.progress import step
from ...boolean.cubes import EVERYTHING
from ...boolean.truth_tables import members
from ...ir.logic import Logic
from ...ir.network import Network
from ...ir.options import Options
from ...passes.mapper import optimised
from .recurrence import START, GuardedOr, Recurrence, Signal, previous
from .schedule import at_full_rate, at_slower_rate, logic_of, with_logic_depth
from .sources import MachineSource
from .state_machine import StateMachine
from .terms import DecodedCondition, Term, TermCover, term_covers

# One neuron fewer is worth up to this many connections more.
_CONNECTIONS_PER_NEURON = 100
_MOST_MAPPED_GATES = 2000


def lower(source: MachineSource, options: Options) -> Network:
    machine = source.machine
    with step(f"Compiling {len(machine.rows):,} rows"):
        covers = list(term_covers(machine))
        if options.timing == "cycle":
            network = _with_state_registers(machine, covers, options).network()
        else:
            network = _smallest_at_full_rate(machine, covers, options) or at_slower_rate(
                _with_state_registers(machine, covers, options), options.max_fanin
            )
    return with_logic_depth(network)


class StateEncoding(NamedTuple):
    """A cover, and how its states are held.

    With `cycle`, each state has a one-hot register. Otherwise a state is on when a term that leads to it has
    just fired. The `silent` state, if any, has the all-zero code: it is on when all the others are off.
    """

    cover: TermCover
    silent: int | None
    cycle: bool

    @property
    def terms(self) -> list[Term]:
        """The terms that need a neuron."""
        return [term for term in self.cover.terms if term.outputs or term.target not in (None, self.silent)]

    def least_cost(self) -> int:
        """A lower bound on the cost: that of the terms and the links between them."""
        terms = self.terms
        entering = Counter(term.target for term in terms if term.target not in (None, self.silent))
        holders = Counter(entering.keys()) if self.cycle else entering
        cost, total = _CONNECTIONS_PER_NEURON * len(terms), holders.total()
        for term in terms:
            own = sum(holders[state] for state in term.states)
            cost += total - own if self.tests_the_others(term.states) else own
        return cost

    def tests_the_others(self, states: Sequence[int]) -> bool:
        """Whether a term tests for these states by finding all the others off."""
        return self.silent in states or len(states) == len(self.cover.states)

    def recurrence(self, machine: StateMachine, options: Options) -> Recurrence:
        # Behind decoders, the first sample reaches the loop some ticks after reset. Initial values would
        # be gone by then, so a pulse must enter the start state.
        late_start = bool(options.max_fanin) or isinstance(self.cover.terms[0].condition, DecodedCondition)
        recurrence = _Assembler(machine, self, late_start).recurrence
        recurrence.bound(options)
        return recurrence


def encodings(covers: Iterable[TermCover], *, cycle: bool) -> Iterator[StateEncoding]:
    """Each cover with no silent state, with a silent start state, and with its most entered state silent."""
    for cover in covers:
        entered = Counter([0, *(term.target for term in cover.terms if term.target is not None)])
        for silent in dict.fromkeys([None, 0, entered.most_common(1)[0][0]]):
            yield StateEncoding(cover, silent, cycle)


def _promising(covers: Iterable[TermCover], *, cycle: bool) -> list[tuple[int, StateEncoding]]:
    """The encodings with their lower bounds, best first, for branch and bound."""
    return sorted(
        ((encoding.least_cost(), encoding) for encoding in encodings(covers, cycle=cycle)), key=itemgetter(0)
    )


def _smallest_at_full_rate(
    machine: StateMachine, covers: list[TermCover], options: Options
) -> Network | None:
    best, least = None, math.inf
    for bound, encoding in _promising(covers, cycle=False):
        if bound < least and (network := at_full_rate(encoding.recurrence(machine, options))):
            cost = _CONNECTIONS_PER_NEURON * len(network.neurons) + network.connections
            if cost < least:
                best, least = network, cost
    return best


def _with_state_registers(machine: StateMachine, covers: list[TermCover], options: Options) -> Logic:
    found: dict[int, Recurrence] = {}
    for bound, encoding in _promising(covers, cycle=True):
        if bound < min(found, default=math.inf):
            recurrence = encoding.recurrence(machine, options)
            cost = sum(_CONNECTIONS_PER_NEURON + len(gate.sources) for gate in recurrence.gates.values())
            found.setdefault(cost, recurrence)
    logic = logic_of(found[min(found)])
    return optimised([logic], options) if len(logic.gates) <= _MOST_MAPPED_GATES else logic


class _Assembler:
    """Makes the gates of an encoding."""

    def __init__(self, machine: StateMachine, encoding: StateEncoding, late_start: bool) -> None:
        self.recurrence = recurrence = Recurrence(machine.name, machine.inputs)
        self.encoding = encoding
        cover, silent, cycle = encoding
        terms = {
            recurrence.declare("set" if term.target is None else f"to_{cover.states[term.target]}"): term
            for term in encoding.terms
        }
        entering: list[list[Signal]] = [[] for _ in cover.states]
        setting: list[list[Signal]] = [[] for _ in machine.outputs]
        for signal, term in terms.items():
            if term.target not in (None, silent):
                entering[term.target].append(signal)
            for output in members(term.outputs):
                setting[output].append(signal)
        if cycle:
            for state, name in enumerate(cover.states):
                if state != silent and len(entering[state]) != 1:
                    entering[state] = [recurrence.or_(f"in_{name}", entering[state])]
        elif silent != 0 and (late_start or not entering[0]):
            entering[0] = [recurrence.gate("start", START), *entering[0]]
        # For each state, the signals of which one is on when the machine is in it.
        self.holders = [tuple(map(previous, signals)) for signals in entering]
        self.in_states = cache(self._in_states)
        recurrence.gates |= {signal: self._gate(term) for signal, term in terms.items()}
        if entering[0]:
            first = entering[0][0]
            recurrence.gates[first] = recurrence.gates[first]._replace(init=1)
        for port, signals in zip(machine.outputs, setting, strict=True):
            recurrence.outputs[port] = recurrence.or_(port, signals)

    def _gate(self, term: Term) -> GuardedOr:
        recurrence, condition = self.recurrence, term.condition
        if not isinstance(condition, DecodedCondition):
            test = recurrence.literals(condition)
        elif condition.negated:
            test = GuardedOr(zeros=tuple(map(recurrence.decoder, sorted(condition.cubes))))
        elif EVERYTHING in condition.cubes:
            test = GuardedOr()
        else:
            test = GuardedOr(ones=(recurrence.or_("when", map(recurrence.decoder, sorted(condition.cubes))),))
        states = self.in_states(tuple(term.states))
        return GuardedOr(states.any_of, test.ones, states.zeros + test.zeros, exclusive=True)

    def _in_states(self, states: tuple[int, ...]) -> GuardedOr:
        if self.encoding.tests_the_others(states):
            others = sorted(set(range(len(self.holders))) - set(states))
            return GuardedOr(zeros=tuple(signal for state in others for signal in self.holders[state]))
        return GuardedOr(tuple(signal for state in states for signal in self.holders[state]))
