"""A design's area and clock rate."""

from dataclasses import dataclass
from typing import Any

from ..clocking.search import Closure
from ..drawing.summary import Lines
from ..errors import counted
from ..loading import Design
from ..targets import target_named
from ..toolchain.flow import MappedNetlist
from .implementation import Implementation, implement


@dataclass(frozen=True)
class Synthesis:
    """Area and clock rate. `chip` and `mhz` are None for xilinx, and for a design that fits no chip.

    `clock` says how a clock that was asked for is met.
    """

    family: str
    logic_cells: int
    luts: int
    flip_flops: int
    chip: str | None
    mhz: float | None
    block_rams: int = 0
    clock: Closure | None = None

    @classmethod
    def of(cls, design: Implementation, netlist: MappedNetlist) -> "Synthesis":
        chip, mhz = design.measured.routed if design.measured else netlist.route()
        return cls(
            family=netlist.target.family,
            logic_cells=netlist.cells,
            luts=netlist.count("LUT"),
            flip_flops=netlist.flip_flops,
            chip=chip.name if chip else None,
            mhz=mhz,
            block_rams=netlist.block_rams,
            clock=design.closure,
        )

    def lines(self) -> Lines:
        parts = f"{self.family}: {self.luts} LUTs, {counted(self.flip_flops, 'flip-flop')}"
        if not target_named(self.family).chips:
            untimed = f"unknown: only the vendor's tools can time a {self.family} chip"
        elif not self.chip:
            untimed = f"unknown: too large or too densely wired for any {self.family} chip"
        else:
            untimed = "no path to time"
        return [
            ("logic cells", f"{self.logic_cells} ({parts})"),
            *([("block RAMs", self.block_rams)] if self.block_rams else []),
            ("clock rate", f"{self.mhz:.1f} MHz on {self.chip}" if self.mhz else untimed),
            *(self.clock.lines() if self.clock else ()),
        ]


def synthesize(design: Design, *, board: str | None = None, **options: Any) -> Synthesis:
    """Synthesize, place and route the family's form of the design, by default for iCE40.

    With a `board`, that is the module that `build` makes for it. The options are those of `load` and of
    `HardwareOptions`.
    """
    if board is None and not options.get("family"):
        options["family"] = "ice40"
    chosen = implement(design, board, options)
    return Synthesis.of(chosen, chosen.netlist())
