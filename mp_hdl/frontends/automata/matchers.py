"""From patterns to a network: a one-hot neuron for each state of the Glushkov NFA, or a counter for many.

The states share the decoders of the input byte, each of which is a cube of an ISOP. With packets, a state
that goes on from the byte before has a decoder that is off at a packet's first byte, so no match crosses.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from ..._support.progress import step
from ...boolean.cubes import Cube
from ...boolean.isop import isop
from ...errors import counted
from ...ir.network import Network
from ...ir.options import Options
from ...ir.ports import bus
from . import positions, thompson
from .chains import count_chains
from .counters import build_counter, declare_counter
from .patterns import ANY_BYTE, looks_ahead
from .places import ANY_SYMBOL, PACKET_END, symbols
from .positions import WHATEVER_FOLLOWS, GlushkovAutomaton, NfaState
from .recurrence import START, GuardedOr, Recurrence, Signal, previous
from .schedule import at_full_rate, at_slower_rate, logic_of, with_logic_depth
from .sources import PatternSource


def lower(source: PatternSource, options: Options) -> Network:
    """A network that reads the bus `byte`, and has an output for each pattern: 1 where a match ends."""
    source = replace(source, packets=options.packets or any(map(looks_ahead, source.patterns.values())))
    with step(f"Compiling {counted(len(source.patterns), 'pattern')}"):
        automaton = _automaton(source, options, counters=True)
        count_chains(automaton)
        with_counters = None
        if any(state.counter for state in automaton.states.values()):
            with_counters = _Matcher(source, automaton, options).at_full_rate()
            automaton = _automaton(source, options, counters=False)
        matcher = _Matcher(source, automaton, options)
        plain = matcher.at_full_rate()
        # Patterns can share a chain of positions where they cannot share a counter, so either may be smaller.
        if with_counters and (not plain or len(with_counters.neurons) < len(plain.neurons)):
            return replace(with_counters, source=replace(source, counted=True))
        return replace(plain or matcher.at_slower_rate(), source=source)


def _automaton(source: PatternSource, options: Options, *, counters: bool) -> GlushkovAutomaton:
    return positions.automaton(
        source.patterns,
        junctions_in_loops=options.timing == "cycle",
        fanin=options.max_fanin,
        counters=counters,
    )


class _Matcher:
    """An automaton's recurrence."""

    def __init__(self, source: PatternSource, automaton: GlushkovAutomaton, options: Options) -> None:
        self.options, self.packets = options, source.packets
        framing = ["last"] if source.packets else []
        self.recurrence = Recurrence(source.name, [*bus("byte", 8), *framing])
        self.guard = cache(self._guard)
        # `start` is on before each packet's first byte: after a reset, and after a byte with `last`.
        self.start = self.recurrence.declare("start")
        self.recurrence.gates[self.start] = START._replace(any_of=tuple(self.recurrence.inputs[8:]))
        self.signals = {thompson.START: [self.start]}
        self.junctions = {number for number, state in automaton.states.items() if state.allowed is None}
        self._add_states(automaton.states)
        # If some match depends on the byte after it, every answer is worked out one sample later.
        endings = [ending for endings in automaton.outputs.values() for ending in endings]
        self.waits = any(ending.allowed != WHATEVER_FOLLOWS for ending in endings)
        for output, endings in automaton.outputs.items():
            gates = [self.recurrence.gate(output, self._ending(ending)) for ending in endings]
            self.recurrence.outputs[output] = self.recurrence.or_(output, gates)
        self.recurrence.bound(options)

    def at_full_rate(self) -> Network | None:
        cycle = self.options.timing == "cycle"
        network = logic_of(self.recurrence).network() if cycle else at_full_rate(self.recurrence)
        return network and self._finished(network)

    def at_slower_rate(self) -> Network:
        return self._finished(at_slower_rate(logic_of(self.recurrence), self.options.max_fanin))

    def _finished(self, network: Network) -> Network:
        network = with_logic_depth(network)
        if self.waits:
            return replace(network, declared_latency=network.latency + network.interval)
        return network

    def _add_states(self, states: dict[int, NfaState]) -> None:
        recurrence, signals = self.recurrence, self.signals
        names = {
            number: f"join{at}" if number in self.junctions else f"p{at}"
            for at, number in enumerate(sorted(states))
        }
        for number, name in names.items():
            state = states[number]
            if state.counter:
                signals[number] = declare_counter(recurrence, name, state.counter)
            elif state.sources is None:
                signals[number] = [recurrence.gate(name, self._test(state))]
            else:
                signals[number] = [recurrence.declare(name)]
        for number, name in names.items():
            state = states[number]
            if state.sources is None:
                continue
            if state.counter:
                first = sorted(signal for source in state.sources for signal in signals[source])
                build_counter(recurrence, name, state.counter, self._test(state), first, signals[number])
            else:
                reached = self._reached(state.sources)
                recurrence.gates[signals[number][0]] = self._test(state)._replace(any_of=reached)

    def _reached(self, sources: Iterable[int]) -> tuple[Signal, ...]:
        """A position follows the positions of the last byte. A junction is already an OR of those."""
        return tuple(
            sorted(
                {
                    signal if source in self.junctions else previous(signal)
                    for source in sources
                    for signal in self.signals[source]
                }
            )
        )

    def _test(self, state: NfaState) -> GuardedOr:
        """What a state asks of this byte and the one before."""
        if state.allowed is None:
            return GuardedOr()
        # A state that follows START is on at a first byte whatever its other sources still hold.
        goes_on = self.packets and state.sources is not None and thompson.START not in state.sources
        this_byte = self.guard(state.allowed, not_first=goes_on)
        byte_before = _earlier(self.guard(symbols(state.after), not_first=False))
        return _both(this_byte, byte_before)

    def _ending(self, ending: NfaState) -> GuardedOr:
        """The gate that reports a match. `ending.allowed` is what may follow the match."""
        assert ending.allowed
        gate = self.guard(symbols(ending.after), not_first=False)
        if ending.sources is not None:
            ends = {signal for source in ending.sources for signal in self.signals[source]}
            gate = gate._replace(any_of=tuple(sorted(ends)))
        if not self.waits:
            return gate
        if ending.allowed == WHATEVER_FOLLOWS:
            return _earlier(gate)
        if not ending.allowed & PACKET_END:
            return _both(_earlier(gate), self.guard(ending.allowed, not_first=True))
        # The match holds unless the packet goes on with one of the other symbols.
        others = self.guard(ANY_SYMBOL & ~ending.allowed, not_first=True)
        return _both(_earlier(gate), GuardedOr(ones=others.zeros, zeros=others.ones))

    def _guard(self, allowed: int, *, not_first: bool) -> GuardedOr:
        """How a state reads its set of symbols: one signal that excites it, or one that inhibits it.

        With `not_first`, the test also fails at a packet's first byte.
        """
        recurrence = self.recurrence
        vetoes = (previous(self.start),) if not_first else ()
        if allowed == ANY_SYMBOL:
            return GuardedOr(zeros=vetoes)
        width = len(recurrence.inputs)
        every = ANY_SYMBOL if self.packets else ANY_BYTE
        inside, outside = isop(allowed & every, width), isop(~allowed & every, width)
        if len(inside) > len(outside):
            return GuardedOr(zeros=(recurrence.or_("other", [*map(self._decoder, outside), *vetoes]),))
        if len(inside) == 1:
            return GuardedOr(ones=(self._decoder(inside[0], vetoes),))
        decoders = tuple(sorted(map(self._decoder, inside)))
        return GuardedOr(ones=(recurrence.gate("class", GuardedOr(decoders, zeros=vetoes)),))

    def _decoder(self, cube: Cube, vetoes: tuple[Signal, ...] = ()) -> Signal:
        """It is named for its letter or digit, as `is_a`, or else for its bits, the highest first."""
        bits = cube.text(max(8, cube.support.bit_length()))[::-1].replace("-", "x")
        is_plain = cube.support == 0xFF and bytes([cube.ones]).isalnum()
        gate = _both(self.recurrence.literals(cube), GuardedOr(zeros=vetoes))
        return self.recurrence.gate(f"is_{chr(cube.ones) if is_plain else bits}", gate)


def _both(gate: GuardedOr, guard: GuardedOr) -> GuardedOr:
    """The gate, ANDed with a guard that has no alternatives."""
    return gate._replace(ones=(*gate.ones, *guard.ones), zeros=(*gate.zeros, *guard.zeros))


def _earlier(gate: GuardedOr) -> GuardedOr:
    """The same test, of the last sample."""
    any_of = gate.any_of and tuple(map(previous, gate.any_of))
    return GuardedOr(any_of, tuple(map(previous, gate.ones)), tuple(map(previous, gate.zeros)))
