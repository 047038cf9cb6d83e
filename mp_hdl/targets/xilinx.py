# amaranth: UnusedElaboratable=no
"""Xilinx 7-series, which is measured by area alone.

A slice has four LUTs and one `CARRY4`. Each stage of that takes its select `S` from its LUT's output `O6`,
and its data `DI` from the output `O5` or from a bypass pin. `counting/packing.py` fills the LUTs.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from amaranth.hdl import Cat, Const, Instance, Module, Signal, Value
from amaranth.vendor import XilinxPlatform

from ..boolean.literals import FALSE, is_negated, literal_of, negated, node_of
from ..boolean.truth_tables import all_rows
from ..counting.graph import AdderGraph
from ..counting.luts import lut_table
from ..counting.packing import SHARED_INPUTS, Packing, PackingStage
from ..ir.target import RAM_18K, DualLut, Fabric, FlipFlopCell, Resources, Target
from .common.form import Form
from .common.wires import Wires

_SLICE_STAGES = 4
_ZERO, _ONE = Const(0, 1), Const(1, 1)


class XilinxForm(Form):
    """The planner's LUTs and chains as `LUT1` to `LUT6`, `LUT6_2` and `CARRY4`. Small neurons stay gates."""

    def __init__(self, m: Module, graph: AdderGraph, wires: Wires, results: Sequence[int]) -> None:
        super().__init__(m, graph, wires, results)
        self._packing = packing = Packing(graph, results, graph.mapped)
        self.live, self.chains = packing.live, list(packing.stages)
        nodes = [node for lut in packing.luts for node in lut]
        nodes += [stage.extra for stages in packing.stages.values() for stage in stages if stage.extra]
        self._outputs = {node: wires.signal_for(node, "lut") for node in sorted(nodes)}
        for node, output in self._outputs.items():
            wires.place(output, [self._on_wire(node)])
        self._sums = {chain: self._place_sums(chain, stages) for chain, stages in packing.stages.items()}

    def _place_sums(self, chain: range, stages: Sequence[PackingStage]) -> list[Signal]:
        """The outputs of a chain's `CARRY4` cells."""
        nodes = [stage.adders[-1] for stage in stages]
        # A stage has one way out, for its sum or its carry. So the last carry leaves as one more sum.
        if self.live[chain[-1]]:
            nodes.append(chain[-1])
        owner = next(node for node in nodes if self.live[node])
        sums = [self._wires.signal_for(owner, "sum", _SLICE_STAGES) for _ in nodes[::_SLICE_STAGES]]
        for at, node in enumerate(nodes):
            if self.live[node]:
                self._wires.place(sums[at // _SLICE_STAGES][at % _SLICE_STAGES], [self._on_wire(node)])
        return sums

    def connect(self) -> None:
        for nodes in self._packing.luts:
            pins = self._pins({leaf for node in nodes for leaf in self._graph.cuts[node]})
            tables = [self._table(self._on_wire(node), pins) for node in nodes]
            self._add_lut(pins, tables, [self._outputs[node] for node in nodes])
        for chain, stages in self._packing.stages.items():
            self._connect_chain(chain, stages)

    def _connect_chain(self, chain: range, stages: Sequence[PackingStage]) -> None:
        rows = [self._select_and_data(stage) for stage in stages]
        rows.append((_ONE if chain[-1] in self._packing.inverted else _ZERO, _ZERO))
        rows += [(_ZERO, _ZERO)] * _SLICE_STAGES
        carry_in = self._wires.gather([self._graph.nodes[chain.start].operands[0]])
        cascade: Value = _ZERO
        for at, sums in enumerate(self._sums[chain]):
            selects, data = map(Cat, zip(*rows[at * _SLICE_STAGES :][:_SLICE_STAGES], strict=True))
            carries = self._wires.signal_for(chain[1], "carry", _SLICE_STAGES)
            self._m.submodules += Instance(
                "CARRY4", i_CYINIT=carry_in, i_CI=cascade, i_S=selects, i_DI=data, o_O=sums, o_CO=carries
            )
            carry_in, cascade = _ZERO, carries[-1]

    def _select_and_data(self, stage: PackingStage) -> tuple[Value, Value]:
        """Write a stage's LUT. Returns whether the stage passes its carry on, and if not, the new carry."""
        graph, wires, adder = self._graph, self._wires, stage.adders[-1]
        _, a, b = graph.nodes[adder].operands
        if stage.is_wire:
            return wires.gather([a ^ b]), wires.gather([min(a, b)])  # One is a constant, which may invert.
        select = wires.signal_for(adder, "select")
        if len(stage.leaves) > SHARED_INPUTS:
            # The select is a ^ b. With b on the last pin, the low half of its table is a, which O5 gives.
            pins, data = [*self._pins(stage.leaves - {node_of(b)}), b], wires.signal_for(adder, "data")
            self._add_dual_lut(pins, self._table(a, pins) ^ self._table(b, pins), select, data)
            return select, data
        pins = self._pins(stage.leaves)
        propagate, generate = self._propagate_and_generate(stage.adders, pins)
        if stage.direct is None:
            data = wires.signal_for(adder, "data")
            self._add_lut(pins, [propagate, generate], [select, data])
            return select, data
        extras = [stage.extra] if stage.extra else []
        tables = [self._table(self._on_wire(node), pins) for node in extras]
        self._add_lut(pins, [propagate, *tables], [select, *(self._outputs[node] for node in extras)])
        return select, wires.gather([stage.direct])

    def _propagate_and_generate(self, adders: Sequence[int], pins: Sequence[int]) -> tuple[int, int]:
        """As truth tables: whether all these adders pass a carry on, and the carry out where they do not."""
        propagate, generate = all_rows(len(pins)), 0
        for adder in adders:
            a, b = (self._table(bit, pins) for bit in self._graph.nodes[adder].operands[1:])
            propagate, generate = propagate & (a ^ b), a & b | generate & (a | b)
        return propagate, generate

    def _add_lut(self, pins: Sequence[int], tables: Sequence[int], outputs: Sequence[Signal]) -> None:
        """One LUT with one or two outputs, each with its truth table over the literals `pins`."""
        if len(tables) == 1:
            init = Const(tables[0], 1 << len(pins))
            self._m.submodules += Instance(
                f"LUT{len(pins)}", p_INIT=init, **self._ports(pins), o_O=outputs[0]
            )
        else:
            self._m.submodules += _lut_of_two_tables(
                [self._wires.gather([pin]) for pin in pins], tables, outputs
            )

    def _add_dual_lut(self, pins: Sequence[int], table: int, o6: Signal, o5: Signal) -> None:
        init = Const(table, 1 << len(pins))
        self._m.submodules += Instance("LUT6_2", p_INIT=init, **self._ports(pins), o_O6=o6, o_O5=o5)

    def _ports(self, pins: Sequence[int]) -> dict[str, Value]:
        return {f"i_I{index}": self._wires.gather([literal]) for index, literal in enumerate(pins)}

    def _pins(self, nodes: Iterable[int]) -> list[int]:
        """The literal on each node's wire. A LUT has one pin at least."""
        literals = [literal_of(node) for node in sorted(nodes)] or [FALSE]
        return [negated(literal, self._wires.is_inverted(literal)) for literal in literals]

    def _on_wire(self, node: int) -> int:
        """The literal that a cell gives for one of its nodes."""
        return literal_of(node, node in self._packing.inverted)

    def _table(self, literal: int, pins: Sequence[int]) -> int:
        table = lut_table(self._graph, node_of(literal), pins)
        return table ^ all_rows(len(pins)) if is_negated(literal) else table


def _lut_of_two_tables(
    inputs: Value | Sequence[Value], tables: Sequence[int], outputs: Sequence[Signal]
) -> Instance:
    """With the last pin at 1, O6 has the high half of the LUT's table and O5 the low half."""
    pins = [*inputs, *[_ZERO] * (SHARED_INPUTS - len(inputs)), _ONE]
    ports = {f"i_I{index}": pin for index, pin in enumerate(pins)}
    init = Const(tables[0] << (1 << SHARED_INPUTS) | tables[1], 1 << len(pins))
    return Instance("LUT6_2", p_INIT=init, **ports, o_O6=outputs[0], o_O5=outputs[1])


def _is_7_series(platform: Any) -> bool:
    return isinstance(platform, XilinxPlatform) and platform.family == "series7"


_FABRIC = Fabric(
    lut_inputs=6, lut_delay=10, chain_delay=14, carry_delay=1, chain_cells=0, compressors=(), dual_luts=True
)

TARGET = Target(
    family="xilinx",
    fabric=_FABRIC,
    form=XilinxForm,
    synthesis="synth_xilinx -flatten",
    logic_cells=("LUT", "INV", "SRL"),
    flip_flop=FlipFlopCell("FDRE", "C", "D", kind="FD"),
    no_pads="-noiopad -noclkbuf",
    suits_platform=_is_7_series,
    resources=Resources(
        RAM_18K,
        {"RAMB18": 1, "RAMB36": 2},
        {"RAM32M": 4, "RAM64M": 4, "RAM128X1D": 4, "RAM256X1S": 4, "32X1D": 2, "64X1D": 2},
        ram_price=30,
        lut_ram_rows=64,
        rom_rows=20,
        dual_lut=DualLut(1 << SHARED_INPUTS, _lut_of_two_tables),
        flip_flops_take_cells=False,
        triple_luts=2,
        cells_per_bit=0.7,
        chain_cells=0,
        glue_scale=0.65,
        unrolled_scale=0.45,
    ),
)
