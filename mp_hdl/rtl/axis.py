# amaranth: UnusedElaboratable=no
"""AXI4-Stream ports, around a network or around any core with ready/valid streams."""

from typing import Any, NamedTuple

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from .._support.gc import collector_paused
from ..counting import Plan, plan
from ..errors import InputError, shown
from ..ir.interface import LAST, in_whole_bytes, tdata_inputs
from ..ir.network import Network
from ..ir.rtl_names import RtlNames, member_names
from ..ir.stream_schedule import StreamSchedule
from ..passes.timing.skewing import stream_schedule
from ..targets import target_for
from .components import require_network
from .emitter import port_signals
from .stream import Channel, emit_stream
from .words import concatenate


class AxisBus(NamedTuple):
    tdata: Value
    tvalid: Value
    tready: Value
    tlast: Value


def axis_signature(bits: int) -> wiring.Signature:
    """An AXI4-Stream transmitter's ports, with `tdata` padded to whole bytes."""
    return wiring.Signature(
        {"tdata": Out(in_whole_bytes(bits)), "tvalid": Out(1), "tready": In(1), "tlast": Out(1)}
    )


class AxisComponent(wiring.Component):
    """A network in the `sync` domain, with AXI4-Stream ports and the timing of `StreamComponent`.

    Parameters
    ----------
    network : Network

    Members
    -------
    s_axis : In. `tdata` holds the inputs in the network's order, from bit 0. An input `last` is `tlast`.
    m_axis : Out. `tdata` holds the outputs, and `tlast` is that of the answer's sample.
    """

    def __init__(self, network: Network) -> None:
        require_network(self, network)
        self._schedule = stream_schedule(network)
        samples, answers = axis_signature(len(tdata_inputs(network))), axis_signature(len(network.outputs))
        super().__init__({"s_axis": In(samples), "m_axis": Out(answers)})

    def elaborate(self, platform: Any) -> Module:
        network = self._schedule.network
        buses = (AxisBus(bus.tdata, bus.tvalid, bus.tready, bus.tlast) for bus in (self.s_axis, self.m_axis))
        with collector_paused():
            return emit_axis(
                self._schedule, plan(network, target_for(platform)), member_names(network), *buses
            )


def emit_axis(
    schedule: StreamSchedule, planned: Plan, names: RtlNames, s_axis: AxisBus, m_axis: AxisBus
) -> Module:
    """The scheduled network, as `planned`, from one bus to the other."""
    network, signals = schedule.network, port_signals(names)
    samples, answers = (
        Channel(bus.tvalid, bus.tready, {name: signals[name] for name in ports}, bus.tlast)
        for bus, ports in ((s_axis, names.inputs), (m_axis, names.outputs))
    )
    m = emit_stream(schedule, planned, names, samples, answers)
    inputs = {bit: s_axis.tdata[at] for at, bit in enumerate(tdata_inputs(network))} | {LAST: s_axis.tlast}
    for name, port in names.inputs.items():
        m.d.comb += signals[name].eq(concatenate([inputs[bit] for bit in port.bits]))
    outputs = {
        bit: signals[name][at] for name, port in names.outputs.items() for at, bit in enumerate(port.bits)
    }
    m.d.comb += m_axis.tdata.eq(concatenate([outputs[bit] for bit in network.outputs]))
    return m


class AxisWrapper(wiring.Component):
    """AXI4-Stream ports around a core in the `sync` domain that gives one answer for each sample, in order.

    A FIFO beside the core takes the `tlast` of each sample's final beat to that sample's answer.

    Parameters
    ----------
    core : a component with the streams `i` and `o`, of `amaranth.lib.stream`
    capacity : the most samples that the core holds at once. Too small a number stalls the input.
    beats : the transfers that make one sample

    Members
    -------
    s_axis : In. `tdata` holds the payload of `core.i`, from bit 0.
    m_axis : Out. `tdata` holds the payload of `core.o`.
    """

    def __init__(self, core: Any, *, capacity: int, beats: int = 1) -> None:
        for name, number in (("capacity", capacity), ("beats", beats)):
            if not isinstance(number, int) or number < 1:
                raise InputError(f"{name} must be an integer of at least 1, not {shown(number)}")
        if not all(hasattr(getattr(core, side, None), "payload") for side in "io"):
            raise InputError(f"AxisWrapper needs a component with the streams i and o, not {shown(core)}")
        self._core, self._capacity, self._beats = core, capacity, beats
        samples, answers = (axis_signature(len(Cat(side.payload))) for side in (core.i, core.o))
        super().__init__({"s_axis": In(samples), "m_axis": Out(answers)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        s_axis, m_axis = self.s_axis, self.m_axis
        m.submodules.core = core = self._core
        # A full FIFO takes nothing even while it is read, so it needs one place more than the core.
        m.submodules.lasts = lasts = SyncFIFO(width=1, depth=self._capacity + 1)

        # `tlast` is noted as soon as it is offered, since a core may answer before it takes the beat.
        beat, noted = Signal(range(self._beats)), Signal()
        is_final, has_room = beat == self._beats - 1, noted | lasts.w_rdy
        with m.If(s_axis.tvalid & s_axis.tready):
            m.d.sync += [beat.eq(Mux(is_final, 0, beat + 1)), noted.eq(0)]
        with m.Elif(lasts.w_en & lasts.w_rdy):
            m.d.sync += noted.eq(1)
        m.d.comb += [
            Cat(core.i.payload).eq(s_axis.tdata),
            core.i.valid.eq(s_axis.tvalid & has_room),
            s_axis.tready.eq(core.i.ready & has_room),
            lasts.w_data.eq(s_axis.tlast),
            lasts.w_en.eq(s_axis.tvalid & is_final & ~noted),
            m_axis.tdata.eq(Cat(core.o.payload)),
            m_axis.tvalid.eq(core.o.valid & lasts.r_rdy),
            core.o.ready.eq(m_axis.tready & lasts.r_rdy),
            m_axis.tlast.eq(lasts.r_data),
            lasts.r_en.eq(m_axis.tvalid & m_axis.tready),
        ]
        return m
