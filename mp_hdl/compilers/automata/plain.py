"""Automata as logic, word for word, for the checks to compare the compiled network with."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from ...bitsets import members
from ...builder import Builder
from ...network import Network, NeuronSpec
from ..cubes import Cube
from ..logic import Logic, Names, StateBit
from .patterns import ANY_BYTE, TEXT_START, Anchor, Byte, Chain, Choice, Pattern, Repeat
from .state_machine import ANY_STATE, StateMachine


def machine_logic(machine: StateMachine) -> Network:
    """A register for each state and a gate for each row."""
    names, gates = Names(machine.inputs), {}

    def gate(name: str, threshold: int, ones: Sequence[str], zeros: Sequence[str] = ()) -> str:
        gates[name := names.fresh(name)] = NeuronSpec(threshold, ones, zeros, registered=False)
        return name

    registers = {state: names.fresh(f"in_{state}") for state in machine.states}
    entering: dict[str, list[str]] = {state: [] for state in (*registers, ANY_STATE)}
    setting: list[list[str]] = [[] for _ in machine.outputs]
    for row in machine.rows:
        zeros, ones = ([machine.inputs[at] for at in members(mask)] for mask in Cube.parse(row.when)[::-1])
        ones += [] if row.state == ANY_STATE else [registers[row.state]]
        entering[row.target].append(fired := gate(row.place.replace(" ", ""), len(ones), ones, zeros))
        for output in members(Cube.parse(row.output).ones):
            setting[output].append(fired)
    moved = gate("moved", 1, [fired for state in registers for fired in entering[state]])
    bits = {}
    for at, (state, register) in enumerate(registers.items()):
        ways = [*entering[state], gate(f"keep_{state}", 1, [register], [moved])]
        bits[register] = StateBit(gate(f"next_{state}", 1, ways), init=int(at == 0))
    outputs = {port: gate(port, 1, rows) for port, rows in zip(machine.outputs, setting, strict=True)}
    return Logic(machine.name, machine.inputs, bits, gates, outputs).network()


def pattern_logic(name: str, patterns: Mapping[str, Pattern]) -> Network:
    """A register for each byte of each pattern, and a gate for each operator, with nothing merged."""
    return _Plain(name).network(patterns)


class _Plain:
    def __init__(self, name: str) -> None:
        self.net = Builder(name)
        self.byte = self.net.input_bus("byte", 8)
        self.false, self.true = (self.net.constant(value) for value in (0, 1))
        self.holds = cache(self._holds)
        self.follows = cache(self._follows)

    def network(self, patterns: Mapping[str, Pattern]) -> Network:
        for output, pattern in patterns.items():
            self.net.output(output, self.either(self.walk(pattern, self.true)))
        return self.net.build(latency=1)

    def walk(self, pattern: Pattern, entry: str) -> tuple[str, str]:
        """Whether a match of one byte or more has just ended, and whether an empty one is possible here."""
        match pattern:
            case Byte(allowed):
                return self.net.neuron(None, 2, [entry, self.holds(allowed)]), self.false
            case Anchor(after):
                return self.false, self.follows(after)
            case Choice(options):
                endings, empties = zip(*(self.walk(option, entry) for option in options), strict=True)
                return self.either(endings), self.either(empties)
            case Chain(items):
                return self.chain(items, entry)
            case Repeat(body, least, None):
                return self.loop(body, least, entry)
        ended, empty = self.chain([pattern.body] * pattern.least, entry)
        ends, entry = [ended], self.either([ended, self.both(entry, empty)])
        for _ in range(pattern.copies - pattern.least):
            entry, _ = self.walk(pattern.body, entry)
            ends.append(entry)
        return self.either(ends), empty

    def chain(self, items: Iterable[Pattern], entry: str) -> tuple[str, str]:
        ended, empty = self.false, self.true
        for item in items:
            item_ended, item_empty = self.walk(item, self.either([ended, self.both(entry, empty)]))
            ended, empty = (
                self.either([item_ended, self.both(ended, item_empty)]),
                self.both(empty, item_empty),
            )
        return ended, empty

    def loop(self, body: Pattern, least: int, entry: str) -> tuple[str, str]:
        ended, empty = self.chain([body] * (least - 1), entry)
        again = self.net.unused_name("again")
        looped, skipped = self.walk(body, again)
        self.net.neuron(again, 1, [ended, self.both(entry, empty), looped], registered=False)
        skipped = skipped if least else self.true
        return self.either([looped, self.both(ended, skipped)]), self.both(empty, skipped)

    def either(self, signals: Iterable[str]) -> str:
        live = [signal for signal in signals if signal != self.false] or [self.false]
        return self.net.neuron(None, 1, live, registered=False) if live[1:] else live[0]

    def both(self, first: str, second: str) -> str:
        if self.true == first or self.false == second:
            return second
        if self.true == second or self.false == first:
            return first
        return self.net.neuron(None, 2, [first, second], registered=False)

    def _holds(self, allowed: int) -> str:
        if allowed.bit_count() != 1:
            return self.either(self.holds(1 << value) for value in members(allowed))
        value = allowed.bit_length() - 1
        zeros, ones = ([bit for at, bit in enumerate(self.byte) if value >> at & 1 == on] for on in (0, 1))
        return self.net.neuron(None, len(ones), ones, zeros, registered=False)

    def _follows(self, after: int) -> str:
        return self.net.neuron(None, 1, self.holds(after & ANY_BYTE), init=int(after >= TEXT_START))
