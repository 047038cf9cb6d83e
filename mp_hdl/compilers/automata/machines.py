"""From a state machine to a network: the smallest of several plans, with a neuron for each term."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from ...machine import StateMachine
from ...network import Network, Source
from ...progress import step
from ..cubes import EVERYTHING
from ..options import Options
from ..threshold import members
from .plain import machine_logic
from .recurrence import START, Gate, Recurrence, Signal, before
from .schedule import at_full_rate, at_slower_rate, in_cycle_timing, with_source
from .terms import Decoded, Plan, Term, plans

# One neuron fewer is worth up to this many connections more.
_CONNECTIONS_PER_NEURON = 100


def machine_network(machine: StateMachine, options: Options) -> Network:
    with step(f"compiling {len(machine.rows):,} rows"):
        choices = list(plans(machine))
        network = None if options.timing == "cycle" else _smallest_at_full_rate(machine, choices, options)
        if network is None:
            recurrence = min(_recurrences(machine, choices, options, cycle=True), key=_cost)
            cycle = options.timing == "cycle"
            network = in_cycle_timing(recurrence) if cycle else at_slower_rate(recurrence, options.max_fanin)
    machine = machine.copy()
    return with_source(
        network, MachineSource("state machine", partial(machine_logic, machine), machine=machine)
    )


@dataclass(frozen=True, kw_only=True)
class MachineSource(Source):
    machine: StateMachine


def _smallest_at_full_rate(machine: StateMachine, choices: list[Plan], options: Options) -> Network | None:
    best, least = None, float("inf")
    for recurrence in sorted(_recurrences(machine, choices, options, cycle=False), key=_cost):
        if _cost(recurrence) < least and (network := at_full_rate(recurrence)):
            cost = _CONNECTIONS_PER_NEURON * len(network.neurons) + network.connections
            best, least = (network, cost) if cost < least else (best, least)
    return best


def _cost(recurrence: Recurrence) -> int:
    gates = recurrence.gates.values()
    return sum(
        _CONNECTIONS_PER_NEURON + len(gate.any_of or ()) + len(gate.ones) + len(gate.zeros) for gate in gates
    )


def _recurrences(
    machine: StateMachine, choices: list[Plan], options: Options, *, cycle: bool
) -> Iterator[Recurrence]:
    for plan in choices:
        entered = Counter([0, *(term.target for term in plan.terms if term.target is not None)])
        # Behind decoders the loop starts late, which its own initial values cannot express.
        late_start = bool(options.max_fanin) or isinstance(plan.terms[0].condition, Decoded)
        for silent in (None, *dict.fromkeys([0, entered.most_common(1)[0][0]])):
            recurrence = _Assembler(machine, plan, silent, cycle, late_start).recurrence
            recurrence.bound(options)
            yield recurrence


class _Assembler:
    """The gates of a plan. The `silent` state has no neurons: the machine is in it when all others are off.

    With `cycle`, a register holds each state. Otherwise the terms that lead to it do.
    """

    def __init__(
        self, machine: StateMachine, plan: Plan, silent: int | None, cycle: bool, late_start: bool
    ) -> None:
        self.recurrence = recurrence = Recurrence(machine.name, machine.inputs)
        self.silent = silent
        terms = {
            recurrence.declare("set" if term.target is None else f"to_{plan.states[term.target]}"): term
            for term in plan.terms
            if term.outputs or term.target not in (None, silent)
        }
        entering: list[list[Signal]] = [[] for _ in plan.states]
        setting: list[list[Signal]] = [[] for _ in machine.outputs]
        for signal, term in terms.items():
            if term.target not in (None, silent):
                entering[term.target].append(signal)
            for output in members(term.outputs):
                setting[output].append(signal)
        if cycle:
            for state, name in enumerate(plan.states):
                if state != silent and len(entering[state]) != 1:
                    entering[state] = [recurrence.either(f"in_{name}", entering[state])]
        elif silent != 0 and (late_start or not entering[0]):
            entering[0] = [recurrence.gate("start", START), *entering[0]]
        self.holders = [tuple(map(before, signals)) for signals in entering]
        self.in_states = cache(self._in_states)
        recurrence.gates |= {signal: self._gate(term) for signal, term in terms.items()}
        for signal in entering[0][:1]:
            recurrence.gates[signal] = recurrence.gates[signal]._replace(init=1)
        for port, signals in zip(machine.outputs, setting, strict=True):
            recurrence.outputs[port] = recurrence.either(port, signals)

    def _gate(self, term: Term) -> Gate:
        recurrence, condition = self.recurrence, term.condition
        if not isinstance(condition, Decoded):
            test = recurrence.literals(condition)
        elif condition.negated:
            test = Gate(zeros=tuple(map(recurrence.decoder, sorted(condition.cubes))))
        elif EVERYTHING in condition.cubes:
            test = Gate()
        else:
            test = Gate(ones=(recurrence.either("when", map(recurrence.decoder, sorted(condition.cubes))),))
        states = self.in_states(tuple(term.states))
        return Gate(states.any_of, test.ones, states.zeros + test.zeros, exclusive=True)

    def _in_states(self, states: tuple[int, ...]) -> Gate:
        if self.silent in states or len(states) == len(self.holders):
            others = sorted(set(range(len(self.holders))) - set(states))
            return Gate(zeros=tuple(signal for state in others for signal in self.holders[state]))
        return Gate(tuple(signal for state in states for signal in self.holders[state]))
