# amaranth: UnusedElaboratable=no
"""Lattice ECP5. Its carry cell, `CCU2C`, has two halves, each of which is a 4-input LUT and one adder.

A chain takes a half for each adder, one to feed its carry in and one to bring its carry out. One half can do
both jobs for two chains in a row, so chains are joined into *runs* wherever that costs little time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth.hdl import Const, Instance, Signal, Value
from amaranth.vendor import LatticePlatform

from ..boolean.literals import FALSE, TRUE, is_negated, literal_of, negated, node_of
from ..counting.graph import AdderGraph, adders_in
from ..ir.target import RAM_18K, Chip, FlipFlopCell, Resources, Target
from ..ir.traversal import topological_order
from .common.form import CellForm
from .common.lut4 import LUT4_FABRIC

_LONGEST_RUN = 24  # In halves.
_TOLERANCE = 4  # The delay that a chain may take on from the one before it in its run.
_CANDIDATES = 32  # How many of the latest runs a chain tries to join.
_PIN_A, _PIN_B, _ALWAYS = 0b1010, 0b1100, 0b1111  # Truth tables over the pins A and B.


class HalfCell(NamedTuple):
    """Half a `CCU2C`.

    With two `operands` it is an adder, and `output` is the node of its sum bit. With fewer it is a *joint*:
    the carry that arrives leaves as `output`, and its operand, if any, becomes the new carry.
    """

    operands: tuple[int, ...]
    output: int | None


@dataclass
class CarryRun:
    """Carry cells in a row, from the literal `carry_in` to the node `carry_out`."""

    carry_in: int
    halves: list[HalfCell]
    last_chain: range
    arrival_time: int = 0  # Of `carry_out`.
    length: int = 1  # In halves, with those that nextpnr adds at the ends.

    @property
    def carry_out(self) -> int:
        return self.last_chain[-1]

    def cells(self) -> list[tuple[HalfCell, HalfCell]]:
        """The low and the high half of each cell. A half that is left over brings the carry out."""
        halves = [*self.halves, HalfCell((), self.carry_out)]
        return list(zip(halves[::2], halves[1::2], strict=False))


class Ecp5Form(CellForm):
    """Each half of a `CCU2C` propagates the carry if its LUT gives 1, and otherwise generates a new one."""

    def _choose_polarities(self, results: Sequence[int]) -> dict[int, int]:
        """A chain's LUTs invert its operands for nothing, so only the results matter."""
        return {node_of(bit): is_negated(bit) for bit in results if node_of(bit) not in self._graph.chains}

    def _lut_cell(self, table: Const, pins: Sequence[Value], output: Signal) -> Instance:
        inputs = {f"i_{name}": pin for name, pin in zip("ABCD", pins, strict=True)}
        return Instance("LUT4", p_INIT=table, **inputs, o_Z=output)

    def _connect_chains(self) -> None:
        for run in carry_runs(self._graph, self.chains, self._wires.is_inverted):
            carry, cells = self._wires.gather([run.carry_in]), run.cells()
            for low, high in cells:
                carry_out = self._wires.signal_for(run.carry_out, "carry")
                # nextpnr always spends a cell on the end of a run, so that one may bring the carry out.
                if (low, high) == cells[-1] and high.output != run.carry_out:
                    carry_out = self._outputs.get(run.carry_out, carry_out)
                halves = self._half_ports(0, low) | self._half_ports(1, high)
                self._m.submodules += Instance("CCU2C", i_CIN=carry, **halves, o_COUT=carry_out)
                carry = carry_out

    def _half_ports(self, index: int, half: HalfCell) -> dict[str, object]:
        a, b, *_ = *half.operands, FALSE, FALSE
        wire_a, table_a = self._pin(a, _PIN_A)
        wire_b, table_b = self._pin(b, _PIN_B)
        # With C and D at 1, the top four bits of INIT are "propagate", and the bottom four are "generate".
        propagate = table_a ^ table_b if len(half.operands) == 2 else 0
        inputs = {"A": wire_a, "B": wire_b, "C": Const(1, 1), "D": Const(1, 1)}
        output = self._outputs[half.output] if half.output in self._outputs else self._wires.signal("unused")
        return {
            f"p_INIT{index}": Const(propagate << 12 | table_a, 16),
            f"p_INJECT1_{index}": "NO",
            **{f"i_{pin}{index}": wire for pin, wire in inputs.items()},
            f"o_S{index}": output,
        }

    def _pin(self, literal: int, pin_table: int) -> tuple[Value, int]:
        """The wire to put on a pin for a literal, and the literal's truth table over A and B."""
        if literal in (FALSE, TRUE):
            return Const(1, 1), _ALWAYS if literal == TRUE else 0
        if self._wires.is_inverted(literal):
            return self._wires.gather([negated(literal)]), pin_table ^ _ALWAYS
        return self._wires.gather([literal]), pin_table


def carry_runs(
    graph: AdderGraph, chains: Sequence[range], is_inverted: Callable[[int], int]
) -> list[CarryRun]:
    """The chains, which must be in the graph's order, as runs with no loop between their cells.

    `is_inverted` says whether a literal is the inverse of its wire.
    """
    runs = _join_greedily(graph, chains, is_inverted, in_order=False)
    if _has_loop(graph, runs):
        # Joints in the graph's order cannot make a loop, but cost about 2% more cells.
        return _join_greedily(graph, chains, is_inverted, in_order=True)
    return runs


def _join_greedily(
    graph: AdderGraph, chains: Sequence[range], is_inverted: Callable[[int], int], *, in_order: bool
) -> list[CarryRun]:
    """Each chain joins the first run that it may follow. Runs that feed it come first, for short wires."""
    runs: list[CarryRun] = []
    ending_in: dict[range, CarryRun] = {}
    for chain in chains:
        carry, pairs = graph.chain_operands(chain)
        feeders = [graph.chains.get(node_of(bit)) for pair in pairs for bit in pair]
        candidates = [ending_in[feeder] for feeder in feeders if feeder in ending_in]
        candidates += reversed(runs[-_CANDIDATES:])
        if in_order:
            candidates = [run for run in candidates if _joins_in_order(run, pairs[0])]
        run = next((run for run in candidates if _may_follow(graph, run, chain, carry)), None)
        if run is not None:
            del ending_in[run.last_chain]
            run.halves.append(HalfCell((carry,), run.carry_out))
        elif is_inverted(carry):
            run = CarryRun(FALSE, [HalfCell((carry,), None)], chain)
            runs.append(run)
        else:
            # nextpnr always spends a cell on the start of a run, so that one takes the carry in.
            run = CarryRun(carry, [], chain)
            runs.append(run)
        run.halves += map(HalfCell, pairs, chain[::2])
        run.last_chain = chain
        run.length += len(pairs) + 1
        run.arrival_time = max(graph.times[chain[-1]], _ripple_time(graph, run, chain))
        ending_in[chain] = run
    return runs


def _ripple_time(graph: AdderGraph, run: CarryRun, chain: range) -> int:
    """When the run's carry would have rippled through a joint and the chain."""
    return run.arrival_time + graph.fabric.carry_delay * (adders_in(chain) + 1)


def _may_follow(graph: AdderGraph, run: CarryRun, chain: range, carry: int) -> bool:
    """Timing analysis sees false paths through a joint, from each chain to the other. They must be short."""
    return (
        TRUE < carry < literal_of(run.last_chain.start)
        and graph.time(carry) + graph.fabric.lut_delay <= run.arrival_time
        and _ripple_time(graph, run, chain) <= graph.times[chain[-1]] + _TOLERANCE
        and run.length + adders_in(chain) + 1 <= _LONGEST_RUN
    )


def _joins_in_order(run: CarryRun, first_pair: tuple[int, int]) -> bool:
    """Whether the cell that would give out the run's carry reads only nodes from before that carry.

    A joint in a cell's low half shares that cell with the next chain's first pair.
    """
    joint_is_high_half = len(run.halves) % 2 == 1
    return joint_is_high_half or max(first_pair) < literal_of(run.carry_out)


def _has_loop(graph: AdderGraph, runs: Sequence[CarryRun]) -> bool:
    """Yosys sees a path from every input of a cell to every output, even from the high half to the low."""
    reads = {node: list(map(node_of, operands)) for node, (_, operands) in enumerate(graph.nodes)}
    for run in runs:
        previous = node_of(run.carry_in)
        for halves in run.cells():
            cell = len(reads)
            reads[cell] = [previous, *(node_of(bit) for half in halves for bit in half.operands)]
            reads.update((half.output, [cell]) for half in halves if half.output is not None)
            previous = cell
        reads[run.carry_out] = [previous]
    _, loop = topological_order(reads)
    return bool(loop)


def _uses_trellis(platform: Any) -> bool:
    """Lattice's own tools do not take Yosys's cells."""
    return isinstance(platform, LatticePlatform) and (platform.toolchain, platform.family) == (
        "Trellis",
        "ecp5",
    )


TARGET = Target(
    family="ecp5",
    fabric=LUT4_FABRIC,
    form=Ecp5Form,
    synthesis="synth_ecp5",
    logic_cells=("TRELLIS_COMB",),
    flip_flop=FlipFlopCell("TRELLIS_FF", "CLK", "DI", {"GSR": "DISABLED", "CEMUX": "1 ", "CLKMUX": "CLK"}),
    luts_in_cell={"LUT": 1, "CCU2": 2},
    nextpnr="nextpnr-ecp5",
    chips=tuple(
        Chip(f"ECP5-{size}F", cells, cells, (f"--{size}k", "--package", "CABGA381"))
        for size, cells in ((25, 24288), (45, 43848), (85, 83640))
    ),
    clock_pin='LOCATE COMP "clk" SITE "G2";',
    large_cells=15_000,
    suits_platform=_uses_trellis,
    resources=Resources(
        RAM_18K,
        {"16KD": 1},
        ram_price=100,
        lut_ram_rows=16,
        rom_rows=14,
        flip_flops_take_cells=False,
        chain_cells=3,
        glue_scale=1.3,
        unrolled_scale=1.13,
        cells_per_bit=1.7,
    ),
)
