"""What the netlist readers share: `NetlistBuilder` takes gates and flip-flops in any order.

It checks the drivers and the clock, sorts the gates topologically, and makes a source.
"""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from ... import limits
from ..._support.text import check_name
from ...errors import InputError, shown
from ...frontends.netlists import NetlistSource, WrittenNetlist
from ...ir import traversal
from ...ir.logic import Logic, StateBit, copy_of
from ...ir.network import NeuronSpec


class Clock(NamedTuple):
    """An edge of a signal; or, with None, of the one clock that a file leaves unnamed."""

    signal: str | None
    rising: bool

    def __str__(self) -> str:
        clock = "the clock" if self.signal is None else shown(self.signal)
        return f"the {'rising' if self.rising else 'falling'} edge of {clock}"


def all_of(ones: Sequence[str], zeros: Sequence[str] = ()) -> NeuronSpec:
    return NeuronSpec(len(ones), ones, zeros, registered=False)


def any_of(signals: Sequence[str]) -> NeuronSpec:
    return NeuronSpec(1, signals, registered=False)


def constant_gate(value: int) -> NeuronSpec:
    return all_of([]) if value else any_of([])


class NetlistBuilder:
    """Signals keep the file's names. A `place` is where the file defines one, such as "line 7"."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.inputs: list[str] = []
        self.outputs: dict[str, str] = {}
        self.gates: dict[str, NeuronSpec] = {}
        self.state: dict[str, StateBit] = {}
        self.unnamed_ports = False
        self.dont_cares: NetlistBuilder | None = None
        self._declared: dict[str, str] = {}
        self._unknown_starts: set[str] = set()
        self._clocks: dict[str, Clock] = {}
        self._refusals: dict[str, str] = {}
        self._places: dict[str, str] = {}
        self._output_places: dict[str, str] = {}
        self._numbers = count()

    def input(self, name: str, place: str) -> None:
        self.inputs.append(self._driven(name, place))

    def output(self, name: str, signal: str, place: str) -> None:
        check_name(f"{place}: an output", name)
        if self.outputs.setdefault(name, signal) != signal:
            raise InputError(f"{place}: each output needs its own name, but {shown(name)} is repeated")
        self._output_places[name] = place

    def declare(self, port: str, name: str) -> None:
        """Record what the file calls a bit of a bus that its reader numbers from 0."""
        self._declared[port] = name

    def gate(self, name: str, spec: NeuronSpec, place: str) -> str:
        self.gates[self._driven(name, place)] = spec
        return name

    def part(self, spec: NeuronSpec, place: str) -> str:
        """Add a gate that the file does not name. Its name has a space, which no file's name has."""
        return self.gate(f"part {next(self._numbers)}", spec, place)

    def constant(self, name: str, value: int) -> None:
        """A name that stands for a constant, unless the file has driven it."""
        if not self.drives(name):
            self.gate(name, constant_gate(value), "line 1")

    def cover(self, sources: Sequence[str], cubes: Sequence[str], value: int, place: str) -> NeuronSpec:
        """A sum of products: `value` where the sources match a cube, such as "1-0"; else its inverse."""
        terms = []
        for cube in cubes:
            ones = [source for source, bit in zip(sources, cube, strict=True) if bit == "1"]
            zeros = [source for source, bit in zip(sources, cube, strict=True) if bit == "0"]
            terms.append(all_of(ones, zeros))
        if len(terms) == 1 and value:
            return terms[0]
        parts = [self.part(term, place) for term in terms]
        return any_of(parts) if value else all_of([], parts)

    def multiplexer(self, select: str, low: str, high: str, place: str) -> NeuronSpec:
        return self.cover([select, low, high], ["01-", "1-1"], 1, place)

    def flip_flop(
        self, name: str, data: str, init: int | None, place: str, clock: Clock | None = None
    ) -> None:
        """With None, the file gives no initial value, and the flip-flop starts at 0."""
        self.state[self._driven(name, place)] = StateBit(data, init or 0)
        if init is None:
            self._unknown_starts.add(name)
        if clock:
            self._clocks[name] = clock

    def refuse(self, name: str, reason: str, place: str) -> None:
        """A signal that cannot be kept. It is an error only if it reaches an output."""
        self._refusals[self._driven(name, place)] = reason

    def drives(self, name: str) -> bool:
        return name in self._places

    def source(self, kind: type[NetlistSource] = NetlistSource, *, cut_state: bool = False) -> NetlistSource:
        logic, written = self.logic(all_state=cut_state), self._written()
        if cut_state:
            logic = logic.with_state_cut()
            written = WrittenNetlist(self.gates, {}, logic.outputs)
        data_inputs = set(logic.inputs)
        clocks = {clock for name, clock in self._clocks.items() if name in logic.state}
        return kind(
            logic=logic,
            written=written,
            dont_cares=self.dont_cares._written() if self.dont_cares else None,
            falling_edge=any(not self._root_clock(clock).rising for clock in clocks),
            declared=self._declared,
            clock_positions=[at for at, name in enumerate(self.inputs) if name not in data_inputs],
            unnamed_ports=self.unnamed_ports,
            unknown_start=not self._unknown_starts.isdisjoint(logic.state),
        )

    def _written(self) -> WrittenNetlist:
        return WrittenNetlist(self.gates, self.state, self.outputs)

    def logic(self, *, all_state: bool = False) -> Logic:
        """What reaches the outputs, or with `all_state` any flip-flop too. The clock is left out."""
        ends = [*self.outputs.values(), *(self.state if all_state else ())]
        if not ends:
            raise InputError("the netlist needs at least one output, and it declares none")
        reads = self.gates | {name: copy_of(bit.next) for name, bit in self.state.items()}
        live = traversal.cone(reads, ends)
        self._check_drivers(live, reads)
        fanins = {name: spec.sources for name, spec in self.gates.items() if name in live}
        order, loop = traversal.topological_order(fanins)
        if loop:
            # The message leaves out the gates that the file does not name.
            named = [name for name in loop[1:] if " " not in name] or loop[1:]
            raise InputError(
                f"{self._places[named[0]]}: a combinational loop cannot be kept, and there is one through "
                + traversal.describe([named[-1], *named])
            )
        clocks = self._clock_inputs(live)
        return Logic(
            self.name,
            [name for name in self.inputs if name not in clocks],
            {name: bit for name, bit in self.state.items() if name in live},
            {name: self.gates[name] for name in order},
            self.outputs,
        )

    def _driven(self, name: str, place: str) -> str:
        if name in self._places:
            first = self._places[name]
            raise InputError(f"{place}: {shown(name)} must have one driver, but it has another at {first}")
        limits.check_limit("the number of signals", len(self._places) + 1, limits.MAX_NEURONS)
        check_name(f"{place}: a signal", name)
        self._places[name] = place
        return name

    def _check_drivers(self, live: set[str], reads: dict[str, NeuronSpec]) -> None:
        for name, reason in self._refusals.items():
            if name in live:
                raise InputError(f"{self._places[name]}: {reason}")
        if undriven := live - self._places.keys():
            users = [(self._output_places[port], [signal]) for port, signal in self.outputs.items()]
            users += [
                (self._places[name], list(spec.sources)) for name, spec in reads.items() if name in live
            ]
            place, name = next((place, name) for place, names in users for name in names if name in undriven)
            raise InputError(f"{place}: {shown(name)} is undriven, and it reaches an output")

    def _clock_inputs(self, live: set[str]) -> set[str]:
        """The inputs that are only clocks. All live flip-flops must share one edge of one input."""
        sources = {clock: self._root_clock(clock) for clock in set(self._clocks.values())}
        edges: dict[Clock, str] = {}
        for name, wired in self._clocks.items():
            if name in live:
                edges.setdefault(sources[wired], self._places[name])
        first: Clock | None = None
        for clock, place in edges.items():
            if first and (clock.rising != first.rising or len({first.signal, clock.signal} - {None}) > 1):
                raise InputError(f"{place}: several clocks cannot be kept, and there are {first} and {clock}")
            if clock.signal is not None and clock.signal not in self.inputs:
                made = "is gated or made by logic" if self.drives(clock.signal) else "is undriven"
                raise InputError(f"{place}: the clock must be an input, but {shown(clock.signal)} {made}")
            if clock.signal in live:
                raise InputError(f"{place}: the clock {shown(clock.signal)} must not also be read as data")
            if not first or first.signal is None:
                first = clock
        return {clock.signal for clock in sources.values() if clock.signal} - live

    def _root_clock(self, clock: Clock) -> Clock:
        """The same edge, traced back through any buffers and inverters."""
        seen = set()
        while (spec := self.gates.get(clock.signal or "")) and len(spec.sources) == 1 and clock not in seen:
            seen.add(clock)
            clock = Clock(spec.sources[0], clock.rising != bool(spec.inhibitory))
        return clock
