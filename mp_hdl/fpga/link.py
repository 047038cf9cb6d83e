"""The board's end of the serial link: frames, the checksum and the reply to HELLO.

The board sends one bit for each bit that it receives. So it needs no buffer, and never falls behind the host.
"""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from ..dataflow.chain import Dataflow
from ..host.protocol import (
    CHECK_BYTES,
    IDENTITY_BYTES,
    MAGIC,
    VERSION,
    Command,
    Identity,
    fingerprint,
    folded_fingerprint,
    pipelined_fingerprint,
    rows_to_answer,
)
from ..ir.network import Network
from .rows import FoldedRows, Rows
from .uart import Uart


class SerialLink(wiring.Component):
    """A network that the host steps through the protocol of `host/protocol.py`, or its `dataflow` if given.

    If it was pipelined for a clock, it identifies itself as the network that it is `known_as`.

    Members
    -------
    rx : In(1), tx : Out(1). The UART's lines, at `cycles_per_bit` clock cycles a bit.
    """

    def __init__(
        self,
        network: Network,
        cycles_per_bit: int,
        *,
        plain: bool = False,
        dataflow: Dataflow | None = None,
        known_as: Network | None = None,
    ) -> None:
        self._dataflow, self._known_as = dataflow, known_as
        self._network, self._cycles, self._plain = network, cycles_per_bit, plain
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.uart = uart = Uart(self._cycles)
        rows, design_fingerprint = self._rows_and_fingerprint()
        m.submodules.rows = rows
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=2).create()
        m.d.comb += [uart.rx.eq(self.rx), self.tx.eq(uart.tx), rows.rx_bit.eq(uart.rx_bit)]
        m.d.comb += [crc.data.eq(Cat(uart.rx_bit, uart.tx)), crc.start.eq(rows.reset)]

        byte, bit = Signal(8), Signal(3)
        with m.If(uart.bit_done):
            m.d.sync += [byte.eq(Cat(byte[1:], uart.rx_bit)), bit.eq(bit + 1)]
        # The payload bytes left after this one. It runs on below zero, through the check bytes.
        left, final = Signal(8), Signal()
        commands = {command: Signal(name=f"is_{command.name.lower()}") for command in Command}
        m.d.sync += [signal.eq(byte == command) for command, signal in commands.items()]
        m.d.sync += [final.eq(left == 0), rows.reset.eq(0)]
        with m.If(uart.byte_done):
            m.d.sync += left.eq(left - 1)

        identity = Identity(MAGIC, VERSION, rows.row_bits, design_fingerprint).to_bytes()
        identity_bit, check_bit, hello = Signal(), Signal(), Signal()
        # `left` counts down, so it indexes the identity from its end. Inverted, it counts the check bytes up.
        last_byte_first = Const(int.from_bytes(identity, "big"), 8 * IDENTITY_BYTES)
        m.d.sync += identity_bit.eq(last_byte_first.bit_select(Cat(bit, left[:4]), 1))
        m.d.sync += check_bit.eq(crc.crc.bit_select(Cat(bit, ~left[:2]), 1))

        with m.FSM() as fsm:
            with m.State("command"), m.If(uart.byte_done & Cat(commands.values()).any()):
                m.d.sync += [hello.eq(commands[Command.HELLO]), rows.reset.eq(commands[Command.HELLO])]
                m.d.sync += rows.ticks.eq(commands[Command.TICKS])
                m.next = "length"
            with m.State("length"), m.If(uart.byte_done):
                m.d.sync += left.eq(byte)
                m.next = "payload"
            with m.State("payload"), m.If(uart.byte_done & final):
                m.next = "check"
            last_check_byte = left[:2] == -CHECK_BYTES % 4  # The low bits of -1, -2, ... tell them apart.
            with m.State("check"), m.If(uart.byte_done & last_check_byte):
                m.next = "command"

        payload, check = fsm.ongoing("payload"), fsm.ongoing("check")
        m.d.comb += [crc.valid.eq(uart.bit_done & ~check), uart.echo.eq(~payload)]
        m.d.comb += rows.shift.eq(uart.bit_done & payload & ~hello)
        m.d.sync += uart.tx_bit.eq(Mux(payload, Mux(hello, identity_bit, rows.tx_bit), check & check_bit))
        return m

    def _rows_and_fingerprint(self) -> tuple[Rows | FoldedRows, bytes]:
        if self._dataflow:
            folded = FoldedRows(self._dataflow, self._cycles)
            return folded, folded_fingerprint(self._dataflow.model, folded.hold)
        rows = Rows(self._network, self._cycles, plain=self._plain)
        if self._known_as:
            return rows, pipelined_fingerprint(self._known_as, rows_to_answer(self._network))
        return rows, fingerprint(self._network)
