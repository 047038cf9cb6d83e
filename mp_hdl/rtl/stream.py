# amaranth: UnusedElaboratable=no
"""A network between two ready/valid streams.

A valid token travels beside each sample, and everything stops while an answer waits to be taken. A network
with no state otherwise takes every clock edge. In one with state, each level takes an edge only when a token
reaches it (see `passes/timing/skewing.py`). A skid buffer keeps `in_ready` from depending on `out_ready`.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from itertools import chain
from operator import and_
from typing import Any, NamedTuple

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .._support.gc import collector_paused
from ..counting import Plan, plan
from ..ir.interface import LAST
from ..ir.naming import NameAllocator
from ..ir.network import Network
from ..ir.rtl_names import RtlNames, member_names
from ..ir.stream_schedule import StreamSchedule
from ..passes.timing.skewing import stream_schedule
from ..targets import target_for
from .components import require_network
from .emitter import Enables, emit

NewSignal = Callable[[str, int], Signal]  # From a name and a width.


class StreamComponent(wiring.Component):
    """A network in the `sync` domain that takes a stream of samples and gives a stream of their answers.

    Either side may stall at any time, and an answer does not wait for the next sample. While `o` is ready it
    takes a sample every `network.interval` ticks. `i.ready` does not depend on `o.ready` within a tick.

    Parameters
    ----------
    network : Network

    Members
    -------
    i : In(stream.Signature(StructLayout)). The payload has a field for each input port.
    o : Out(stream.Signature(StructLayout)). The payload has a field for each output port.
    """

    def __init__(self, network: Network) -> None:
        require_network(self, network)
        self._schedule = stream_schedule(network)
        self._names = member_names(self._schedule.network)
        sample, answer = (
            stream.Signature(data.StructLayout({name: len(port.bits) for name, port in ports.items()}))
            for ports in (self._names.inputs, self._names.outputs)
        )
        super().__init__({"i": In(sample), "o": Out(answer)})

    def elaborate(self, platform: Any) -> Module:
        samples, answers = (
            Channel(side.valid, side.ready, {name: side.payload[name] for name in ports})
            for side, ports in ((self.i, self._names.inputs), (self.o, self._names.outputs))
        )
        with collector_paused():
            planned = plan(self._schedule.network, target_for(platform))
            return emit_stream(self._schedule, planned, self._names, samples, answers)


class Channel(NamedTuple):
    """One ready/valid stream. `ports` are keyed by RTL name. `last` goes from each sample to its answer."""

    valid: Value
    ready: Value
    ports: Mapping[str, Value]
    last: Value | None = None
    wanted: Value | None = None  # If given, a sample gets an answer only where this is 1.


def emit_stream(
    schedule: StreamSchedule, planned: Plan, names: RtlNames, samples: Channel, answers: Channel
) -> Module:
    """The scheduled network, as `planned`, from one channel to the other."""
    allocator = NameAllocator(chain(*names))

    def new(name: str, width: int) -> Signal:
        return Signal(width, name=allocator.fresh(name))

    if schedule.buffers_input:
        outside, samples = samples, _channel_like(samples, "sample", new)
        buffered = outside, samples
    else:
        outside, answers = answers, _channel_like(answers, "answer", new)
        buffered = answers, outside
    if schedule.flushes:
        unflushed, samples = samples, _channel_like(samples, "fed", new)._replace(wanted=new("pending", 1))
    neurons = schedule.network.neurons
    lags = {name: copy.lag for name, copy in schedule.copies.items() if neurons[name].registered}
    levels = [new(f"step{lag}", 1) for lag in range(max(lags.values(), default=0) + 1)]
    m = emit(planned, names, {**samples.ports, **answers.ports}, Enables(levels, lags)).module
    _add_control(m, schedule.original, samples, answers, levels, new)
    _add_skid_buffer(m, *buffered, new)
    if schedule.flushes:
        last = next(name for name, port in names.inputs.items() if port.name == LAST)
        _add_flush(m, unflushed, samples, last, schedule.original.interval, new)
    return m


def _add_control(
    m: Module, network: Network, samples: Channel, answers: Channel, levels: list[Signal], new: NewSignal
) -> None:
    """Drive the handshakes, and the clock enable of each of the network's `levels`."""
    advance = new("advance", 1)
    m.d.comb += advance.eq(~answers.valid | answers.ready)
    step = advance & samples.valid

    # The answer is due `distance` ticks after the step that a sample takes in `phase_due`.
    phase_due = 0
    if network.has_memory and not network.reads_ahead:
        phase_due = min(network.latency, network.interval) - 1
    distance = network.latency - 1 - phase_due

    def delayed(name: str, value: Value) -> Value:
        """The value, and then what it was at each of the last `distance` moves of the network."""
        if not distance:
            return value
        registers = new(name, distance)
        with m.If(levels[0] if network.reads_ahead else advance):
            m.d.sync += registers.eq(Cat(value, registers)[:distance])
        return Cat(value, registers)

    due = [] if samples.wanted is None else [samples.wanted]  # What a step needs to give an answer.
    if network.interval == 1:
        m.d.comb += samples.ready.eq(advance)
    else:
        phase = new("phase", (network.interval - 1).bit_length())  # The steps that this sample has had.
        m.d.comb += samples.ready.eq(advance & (phase == network.interval - 1))
        with m.If(step):
            m.d.sync += phase.eq(Mux(phase == network.interval - 1, 0, phase + 1))
        due.append(phase == phase_due)
    if due and len(levels) > 1:
        # Every step needs a token to enable its levels, and only some give answers.
        tokens = delayed("tokens", samples.valid)
        answered = tokens[-1] & delayed("due", reduce(and_, due))[-1]
    else:
        tokens = delayed("tokens", reduce(and_, due, samples.valid))
        answered = tokens[-1]

    m.d.comb += levels[0].eq(step if network.has_memory else advance)
    m.d.comb += [level.eq(advance & tokens[lag]) for lag, level in enumerate(levels) if lag]
    last = None if samples.last is None else delayed("lasts", samples.last)[-1]
    with m.If(advance):
        m.d.sync += answers.valid.eq(answered & samples.valid if network.reads_ahead else answered)
        if answers.last is not None:
            m.d.sync += answers.last.eq(last)


def _add_flush(m: Module, source: Channel, sink: Channel, last: str, interval: int, new: NewSignal) -> None:
    """Feed a network that answers each sample with the next. After a packet, a dummy one can be that next.

    The dummy is one sample of zeros with `last` at 1, so it leaves the network at the start of a packet.
    """
    ended, dummy = new("ended", 1), new("dummy", 1)
    m.d.comb += [dummy.eq(ended & ~source.valid), sink.valid.eq(source.valid | dummy)]
    m.d.comb += source.ready.eq(sink.ready)
    if interval > 1:
        flushing = new("flushing", 1)  # The dummy too must be held for the interval.
        m.d.sync += flushing.eq(dummy & ~sink.ready)
        with m.If(flushing):
            m.d.comb += [dummy.eq(1), source.ready.eq(0)]
    for name, value in source.ports.items():
        m.d.comb += sink.ports[name].eq(Mux(dummy, int(name == last), value))
    with m.If(sink.valid & sink.ready):
        m.d.sync += [Cat(sink.wanted).eq(~dummy), ended.eq(~dummy & source.ports[last])]
    if sink.last is not None:
        m.d.comb += sink.last.eq(ended)


def _channel_like(channel: Channel, prefix: str, new: NewSignal) -> Channel:
    ports = {name: new(f"{prefix}_{name}", len(value)) for name, value in channel.ports.items()}
    last = None if channel.last is None else new(f"{prefix}_tlast", 1)
    return Channel(new(f"{prefix}_valid", 1), new(f"{prefix}_ready", 1), ports, last)


def _add_skid_buffer(m: Module, source: Channel, sink: Channel, new: NewSignal) -> None:
    """Pass each transfer straight on, and keep one that is not taken at once."""
    full = new("skid_full", 1)
    m.d.comb += [source.ready.eq(~full), sink.valid.eq(full | source.valid)]
    m.d.sync += full.eq(sink.valid & ~sink.ready)
    wires = [(name, value, sink.ports[name]) for name, value in source.ports.items()]
    if source.last is not None:
        wires.append(("tlast", source.last, sink.last))
    for name, offered, passed in wires:
        kept = new(f"skid_{name}", len(offered))
        m.d.comb += passed.eq(Mux(full, kept, offered))
        with m.If(~full):
            m.d.sync += kept.eq(offered)
