"""A `Target`: all that is particular to an FPGA family. Each module of `targets/` defines one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from amaranth.hdl import Instance, Signal, Value

    from ..counting.compressors import Compressor
    from ..targets.common.form import Form


class Fabric(NamedTuple):
    """A family's logic cells, as the planner sees them.

    Delays include routing. Their unit is about a tenth of a LUT's delay.
    """

    lut_inputs: int  # At least 4.
    lut_delay: int
    chain_delay: int  # Into a carry chain and out of it again.
    carry_delay: int  # Along a carry chain, for each adder.
    chain_cells: int  # What a chain takes beyond one cell for each adder, to bring its carry in and out.
    compressors: tuple[Compressor, ...]
    dual_luts: bool = False  # Whether its LUTs and chains are as `counting/packing.py` describes them.


class DualLut(NamedTuple):
    """A LUT that holds two columns of a ROM of at most `rows`. Synthesis would give each column its own."""

    rows: int
    cell: Callable[[Value, Sequence[int], Sequence[Signal]], Instance]  # Of an address, columns and outputs.


class Resources(NamedTuple):
    """A family's memories, and what the parts of a folded model take. The defaults are the iCE40's."""

    block_shapes: tuple[tuple[int, int], ...] = ((256, 16), (512, 8), (1024, 4), (2048, 2))  # Rows and bits.
    block_cells: Mapping[str, int] = {"SB_RAM40": 1}  # Block RAMs in Yosys's cells, by a part of the type.
    lut_ram_cells: Mapping[str, int] = {}  # The same for the LUTs in a LUT RAM, where no nextpnr counts them.
    ram_price: float = 40  # The logic cells that a block RAM is worth.
    lut_ram_rows: int = 0  # 0 where LUTs cannot be RAM.
    rom_rows: float = 10  # The bits of a ROM that a cell holds, with its share of the multiplexers.
    dual_lut: DualLut | None = None
    flip_flops_take_cells: bool = True
    triple_luts: int = 4  # To add three products with stored weights.
    cells_per_bit: float = 1.4  # To add up many bits.
    chain_cells: int = 1  # What an adder takes beyond a cell for each bit.
    glue_scale: float = 1  # The cells of counters, accumulators and comparators, for each on an iCE40.
    unrolled_scale: float = 1  # The same for neurons with constant weights.

    @property
    def block_bits(self) -> int:
        return max(rows * bits for rows, bits in self.block_shapes)


RAM_18K = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))


class Chip(NamedTuple):
    """A chip on which designs are measured. The `options` select it in nextpnr."""

    name: str
    cells: int
    flip_flops: int
    options: tuple[str, ...]


class FlipFlopCell(NamedTuple):
    """A plain D flip-flop: its cell type, and the names of its clock and data pins. Its output is `Q`."""

    cell: str
    clock: str
    data: str
    parameters: Mapping[str, str] = {}
    kind: str = "FF"  # What the cell types of all the family's flip-flops have in their names.


class Target(NamedTuple):
    """How to plan, write, synthesize and measure a design for one family."""

    family: str

    # Planning, and writing the RTL.
    fabric: Fabric
    form: type[Form]

    # Synthesis.
    synthesis: str  # The Yosys command.
    logic_cells: tuple[str, ...]  # The cell types that count as area: nextpnr's, or without it Yosys's.
    flip_flop: FlipFlopCell
    no_pads: str = ""  # The options that stop Yosys from adding pads to a design that is only measured.
    luts_in_cell: Mapping[str, int] = {"LUT": 1}  # For Yosys's cells, by a part of the type's name.

    # Placing and routing. A family that has no nextpnr is measured by its area alone.
    nextpnr: str | None = None
    chips: tuple[Chip, ...] = ()  # From small to large.
    clock_pin: str = ""  # An LPF line that puts a measured design's clock on a pin of the clock network.
    large_cells: float = inf  # Above this size, nextpnr's default placer and router are not worth trying.
    bitstream: str = ".bit"
    lut_ns: float = 1.5  # A LUT's delay with its wire, for a first estimate of the clock rate.

    resources: Resources = Resources()

    # Whether a component gets this target when it is built on an Amaranth platform.
    suits_platform: Callable[[Any], bool] = lambda platform: False
