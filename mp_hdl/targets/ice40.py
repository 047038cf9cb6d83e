# amaranth: UnusedElaboratable=no
"""Lattice iCE40. A logic cell has an `SB_LUT4`, and an `SB_CARRY` that shares two of the LUT's inputs."""

from collections import Counter
from collections.abc import Sequence
from math import inf
from typing import Any

from amaranth.hdl import Const, Instance, Signal, Value
from amaranth.vendor import SiliconBluePlatform

from ..boolean.literals import FALSE, TRUE, negated, node_of
from ..ir.target import Chip, FlipFlopCell, Target
from .common.form import CellForm
from .common.lut4 import LUT4_FABRIC
from .common.polarity import choose_polarities

_SUM_TABLE = 0xC33C  # I1 ^ I2 ^ I3
_CARRY_TABLE = 0xFF00  # I3


class Ice40Form(CellForm):
    """Each adder of a chain is one logic cell, whose LUT takes the carry on its last pin.

    Chains do not share their end cells, as they do on ECP5. A shared cell would have one net on both inputs
    of its `SB_CARRY`, which nextpnr's router never finishes.

    A carry enters a chain through a cell of its own, whose `SB_CARRY` passes a net on. If another LUT reads
    that net and has a pin to spare, it is the *host* of that `SB_CARRY`, and they share the cell.
    """

    registers_start_at_zero = True

    def _choose_polarities(self, results: Sequence[int]) -> dict[int, int]:
        graph = self._graph
        self._inverted, polarity = choose_polarities(graph, self.chains, self._wires.placed, results)
        self._fanout = self._count_fanout(results)
        # A carry can leave its chain only through a LUT. If just one LUT reads it, that LUT serves. It has
        # one pin for a carry, so it takes one such carry at most.
        single_use = {chain[-1] for chain in self.chains if self._fanout[chain[-1]] == 1}
        self._direct_carries: set[int] = set()
        for node in self._luts:
            if carries := single_use.intersection(graph.cuts[node]):
                self._direct_carries.add(max(carries))
        return polarity | {node: graph.chains[node] in self._inverted for node in self._direct_carries}

    def connect(self) -> None:
        self._host_pins: dict[int, list[int]] = {}
        self._feeds: dict[range, tuple[int, int]] = {}  # A hosted `SB_CARRY`'s two inputs.
        self._choose_hosts()
        super().connect()

    def _choose_hosts(self) -> None:
        """nextpnr pairs a carry cell with the LUT that has its inputs on I1 and I2, if just one does."""
        readers: dict[int, list[int]] = {}
        taken: set[tuple[int, ...]] = {pair for chain in self.chains for pair in self._operands(chain)[1]}
        for node in self._luts:
            pins = self._pins(node)
            taken.add((pins[1], pins[2]))
            if pins[0] == FALSE and self._direct_carries.isdisjoint(self._graph.cuts[node]):
                for literal in filter(None, pins):
                    readers.setdefault(literal, []).append(node)
        for chain in self.chains:
            carry, pairs = self._operands(chain)
            choices = (
                (bit, feed, host)
                for bit in (carry, *pairs[0])
                for feed in ((FALSE, bit), (bit, FALSE), (TRUE, bit), (bit, TRUE))
                for host in readers.get(bit, ())
                if feed not in taken and host not in self._host_pins and self._precedes(host, chain)
            )
            if carry > TRUE and (choice := next(choices, None)):
                bit, feed, host = choice
                *_, early, late = [FALSE, *(pin for pin in self._pins(host) if pin != bit)]
                self._host_pins[host], self._feeds[chain] = [early, *feed, late], feed
                taken.add(feed)

    def _precedes(self, host: int, chain: range) -> bool:
        """Yosys makes one box of a host and its `SB_CARRY`, so a host that read the chain would be a loop."""
        return max(self._graph.cuts[host]) < chain.start

    def _pins(self, node: int) -> list[int]:
        return self._host_pins.get(node) or super()._pins(node)

    def _count_fanout(self, results: Sequence[int]) -> Counter[int]:
        fanout = Counter(map(node_of, results))
        for node, live in enumerate(self.live):
            if live:
                fanout.update(self._graph.reads(node, as_luts=self._graph.mapped))
        return fanout

    def _arrival_time(self, node: int) -> float:
        """A direct carry counts as the latest, which puts it on the last pin."""
        return inf if node in self._direct_carries else super()._arrival_time(node)

    def _lut_cell(self, table: Const, pins: Sequence[Value], output: Signal) -> Instance:
        inputs = {f"i_I{index}": pin for index, pin in enumerate(pins)}
        return Instance("SB_LUT4", p_LUT_INIT=table, **inputs, o_O=output)

    def _connect_chains(self) -> None:
        taken = {(pins[1], pins[2]) for pins in map(self._pins, self._luts)}
        for chain in self.chains:
            self._connect_chain(chain, taken, invert=chain in self._inverted)

    def _operands(self, chain: range) -> tuple[int, list[tuple[int, int]]]:
        """The chain's carry in and its pairs, in the polarity in which it adds them."""
        invert, fed = chain in self._inverted, max(self._feeds.get(chain, [FALSE]))
        carry_in, pairs = self._graph.chain_operands(chain)
        pairs = [(negated(a, invert), negated(b, invert)) for a, b in pairs]
        # nextpnr packs the first adder badly if its carry is also the last input of another LUT. So of its
        # three operands, the carry is a constant or has a host, or else is one that nothing else reads.
        carry_in, first, second = sorted(
            (negated(carry_in, invert), *pairs[0]),
            key=lambda bit: (bit > TRUE, bit != fed, self._fanout[node_of(bit)] > 2),
        )
        return carry_in, [(first, second), *pairs[1:]]

    def _carry_in(self, chain: range, literal: int) -> Value:
        if chain not in self._feeds:
            return self._wires.gather([literal])
        # The majority of a bit, 0 and 1 is that bit. Without `keep`, Yosys would see so, and drop the cell.
        a, b, other = (
            self._wires.gather([bit]) for bit in (*self._feeds[chain], negated(min(self._feeds[chain])))
        )
        carry = self._wires.signal_for(chain.start, "feed")
        self._m.submodules += Instance("SB_CARRY", a_keep=1, i_I0=a, i_I1=b, i_CI=other, o_CO=carry)
        return carry

    def _connect_chain(self, chain: range, taken: set[tuple[int, int]], *, invert: bool) -> None:
        """`taken` has the pairs that are on the pins I1 and I2 of some LUT."""
        zero = Const(0, 1)
        carry_in, pairs = self._operands(chain)
        carry = self._carry_in(chain, carry_in)
        for sum_node, carry_node, pair in zip(chain[::2], chain[1::2], pairs, strict=True):
            # Yosys would box the carry with that other LUT, and might then see a loop.
            operands = (pair[1], pair[0]) if pair in taken else pair
            taken.add(operands)
            a, b = (self._wires.gather([bit]) for bit in operands)
            if sum_node in self._outputs:
                self._add_lut(sum_node, ~_SUM_TABLE if invert else _SUM_TABLE, (zero, a, b, carry))
            if carry_node in self._direct_carries:
                carry_out = self._outputs[carry_node]
            else:
                carry_out = self._wires.signal_for(carry_node, "carry")
            self._m.submodules += Instance("SB_CARRY", i_I0=a, i_I1=b, i_CI=carry, o_CO=carry_out)
            carry = carry_out
        if chain[-1] in self._outputs and chain[-1] not in self._direct_carries:
            self._add_lut(chain[-1], ~_CARRY_TABLE if invert else _CARRY_TABLE, (zero, zero, zero, carry))


def _uses_icestorm(platform: Any) -> bool:
    """Lattice's own tools do not take Yosys's cells."""
    return isinstance(platform, SiliconBluePlatform) and platform.toolchain == "IceStorm"


TARGET = Target(
    family="ice40",
    fabric=LUT4_FABRIC,
    form=Ice40Form,
    synthesis="synth_ice40",
    logic_cells=("ICESTORM_LC",),
    flip_flop=FlipFlopCell("SB_DFF", "C", "D"),
    nextpnr="nextpnr-ice40",
    chips=(Chip("iCE40 HX8K", 7680, 7680, ("--hx8k", "--package", "ct256")),),
    bitstream=".bin",
    lut_ns=1.2,
    suits_platform=_uses_icestorm,
)
