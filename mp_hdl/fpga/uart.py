"""The UART at the board's end of the serial link."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

MIN_CYCLES_PER_BIT = 8


class Uart(wiring.Component):
    """An 8N1 UART that sends a byte for each byte that it receives, half a bit behind it.

    Members
    -------
    rx : In(1), tx : Out(1)
    tx_bit, echo : In(1). The next data bit to send is `tx_bit`; with `echo`, XORed with the bit that arrives.
    rx_bit : Out(1). The bit just received, valid while `bit_done` is 1. `tx` is then the bit sent.
    bit_done, byte_done : Out(1). 1 for a cycle after each data bit, and after each stop bit.
    """

    def __init__(self, cycles_per_bit: int) -> None:
        self._cycles = cycles_per_bit
        inputs = {"rx": In(1, init=1), "tx_bit": In(1), "echo": In(1)}
        outputs = {"tx": Out(1, init=1), "rx_bit": Out(1), "bit_done": Out(1), "byte_done": Out(1)}
        super().__init__(inputs | outputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line, before = Signal(init=1), Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        # The timer counts down past zero once in each bit, and the line is sampled in the bit's middle.
        timer = Signal(signed(self._cycles.bit_length() + 1))
        middle, bits = Signal(), Signal(4)
        m.d.sync += [before.eq(line), self.bit_done.eq(0), self.byte_done.eq(0)]
        m.d.sync += timer.eq(Mux(timer[-1], self._cycles - 2, timer - 1))
        m.d.sync += middle.eq(timer == self._cycles - self._cycles // 2)
        with m.FSM():
            with m.State("idle"):
                m.d.sync += [timer.eq(self._cycles - 2), bits.eq(0)]
                with m.If(before & ~line):
                    m.next = "start"
            with m.State("start"):
                with m.If(middle & line):
                    m.next = "idle"
                with m.Elif(middle):
                    m.d.sync += self.tx.eq(0)
                    m.next = "data"
            with m.State("data"):
                with m.If(middle & bits[-1]):
                    m.d.sync += [self.tx.eq(1), self.byte_done.eq(1)]
                    m.next = "idle"
                with m.Elif(middle):
                    m.d.sync += [self.tx.eq(self.tx_bit ^ (line & self.echo)), self.rx_bit.eq(line)]
                    m.d.sync += [bits.eq(bits + 1), self.bit_done.eq(1)]
        return m
