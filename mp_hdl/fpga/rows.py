"""Shift registers between the serial link's bits and a design's ports.

A row is the run of bits that carries one sample to the board, and one answer back.
"""

import math
from typing import Any

from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..dataflow.blocks import LineBuffer
from ..dataflow.chain import Dataflow
from ..host.protocol import MAX_HOLD, MAX_ROW_BITS
from ..ir.network import Network
from ..limits import check_limit
from ..rtl.dataflow.chain import DataflowComponent
from ..rtl.dataflow.parts import LoopCounter
from .stepped import SteppedNetwork

_MEMBERS = {"shift": In(1), "rx_bit": In(1), "ticks": In(1), "reset": In(1), "tx_bit": Out(1)}
_ROW_OVERHEAD_CYCLES = 7  # From a row's last bit to its first tick, and from its last tick to the reply.
_BEAT_OVERHEAD_CYCLES = 8  # From a bit to the beat that it completes, and from an answer to the reply.


class Rows(wiring.Component):
    """Shifts a row in while the last row's outputs shift out, and then runs the network on it.

    Members
    -------
    shift, rx_bit : In(1). While `shift` is 1, `rx_bit` is the next bit of the rows.
    tx_bit : Out(1). The bit that answers it.
    ticks : In(1). A row is one tick, not one sample.
    reset : In(1)
    """

    def __init__(self, network: Network, cycles_per_bit: int, *, plain: bool = False) -> None:
        self._network, self._plain = network, plain
        self._data_bits = max(len(network.inputs), len(network.outputs))
        # Where a sample's ticks take longer than a bit does, idle bits give them the time.
        self.row_bits = self._data_bits + (network.interval + _ROW_OVERHEAD_CYCLES - 1) // cycles_per_bit
        super().__init__(_MEMBERS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.stepped = stepped = SteppedNetwork(self._network, plain=self._plain)
        inputs, outputs = stepped.inputs, Signal.like(stepped.outputs)
        place = Signal(range(self.row_bits))
        # A bit lasts several cycles, so these can trail `place` by one.
        is_input, is_data, ends_data, ends_row = Signal(), Signal(), Signal(), Signal()
        m.d.sync += [is_input.eq(place < len(inputs)), is_data.eq(place < self._data_bits)]
        m.d.sync += [ends_data.eq(place == self._data_bits - 1), ends_row.eq(place == self.row_bits - 1)]
        m.d.comb += [self.tx_bit.eq(outputs[0] & is_data), stepped.reset.eq(self.reset)]

        with m.If(self.ticks | stepped.last):
            m.d.sync += stepped.tick.eq(0)
        with m.If(self.shift):
            m.d.sync += place.eq(Mux(ends_row, 0, place + 1))
            with m.If(is_input):
                m.d.sync += inputs.eq(Cat(inputs, self.rx_bit)[1:])
            with m.If(is_data):
                m.d.sync += outputs.eq(outputs >> 1)
            with m.If(ends_data):
                m.d.sync += stepped.tick.eq(1)
        with m.If(Mux(self.ticks, stepped.ticked, stepped.answered)):
            m.d.sync += outputs.eq(stepped.outputs)
        with m.If(self.reset):
            m.d.sync += [place.eq(0), stepped.tick.eq(0)]
        return m


class FoldedRows(wiring.Component):
    """Shifts a sample in, beat by beat, while the last sample's answer shifts out.

    The line has no flow control, so a row must be slow enough for the model. The host sends each bit `hold`
    times, which gives the model time to take a beat. The row ends in idle bits, while it computes the answer.

    The members are those of `Rows`. Rows are always samples.
    """

    def __init__(self, flow: Dataflow, cycles_per_bit: int) -> None:
        self._flow = flow
        first = flow.stages[0].blocks[0]
        beat_cycles = math.ceil(flow.interval / flow.beats)
        if isinstance(first, LineBuffer):
            beat_cycles = max(beat_cycles, first.hold)
        self.hold = math.ceil((beat_cycles + _BEAT_OVERHEAD_CYCLES) / cycles_per_bit)
        self._input_bits = self.hold * flow.beats * flow.beat_bits
        idle = math.ceil((flow.latency + beat_cycles + _BEAT_OVERHEAD_CYCLES) / cycles_per_bit)
        self.row_bits = max(self._input_bits, len(flow.model.outputs)) + idle
        check_limit("the number of times that the link repeats a bit", self.hold, MAX_HOLD)
        check_limit("the number of bits that the link sends for a sample", self.row_bits, MAX_ROW_BITS)
        super().__init__(_MEMBERS)

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.model = model = DataflowComponent(self._flow)
        beat, answer = model.i.payload.x, Signal.like(model.o.payload.y, reset_less=True)
        is_input = Signal(init=1)
        is_output = Signal(init=1)
        place = LoopCounter(m, "place", self.row_bits, self.shift)
        repeat = LoopCounter(m, "repeat", self.hold, self.shift & is_input)
        bit = LoopCounter(m, "bit", len(beat), repeat.wraps)
        with m.If(self.shift):
            m.d.sync += is_input.eq((is_input & (place.value != self._input_bits - 1)) | place.last)
            m.d.sync += is_output.eq((is_output & (place.value != len(answer) - 1)) | place.last)

        with m.If(bit.step):
            m.d.sync += beat.eq(Cat(beat, self.rx_bit)[1:])
        m.d.sync += model.i.valid.eq(bit.wraps | (model.i.valid & ~model.i.ready))

        m.d.comb += [self.tx_bit.eq(answer[0] & is_output), model.o.ready.eq(~is_output)]
        with m.If(model.o.valid & model.o.ready):
            m.d.sync += answer.eq(model.o.payload.y)
        with m.Elif(self.shift & is_output):
            m.d.sync += answer.eq(answer >> 1)
        return ResetInserter(self.reset)(m)
