"""Gowin LittleBee and Arora. Yosys maps the portable RTL to their 4-input LUTs and `ALU` carry cells."""

from ..ir.target import RAM_18K, Chip, FlipFlopCell, Resources, Target
from .common.lut4 import LUT4_FABRIC
from .portable import PortableForm

TARGET = Target(
    family="gowin",
    fabric=LUT4_FABRIC,
    form=PortableForm,
    # Wide LUTs are trees of LUT4s, which counting logic fills poorly. Some chips have no LUT RAM.
    synthesis="synth_gowin -nowidelut -nolutram",
    logic_cells=("LUT4",),  # nextpnr counts the LUT that each `ALU` takes among these.
    flip_flop=FlipFlopCell("DFF", "CLK", "D"),
    no_pads="-noiopads",
    nextpnr="nextpnr-himbaechel-gowin",
    chips=(
        Chip("GW1NR-9", 8640, 6480, ("--device", "GW1NR-LV9QN88PC6/I5", "--vopt", "family=GW1N-9C")),
        Chip("GW2A-18", 20736, 15552, ("--device", "GW2A-LV18PG256C8/I7", "--vopt", "family=GW2A-18C")),
    ),
    bitstream=".fs",
    resources=Resources(
        RAM_18K,
        dict.fromkeys(("DP", "SP", "pROM"), 1),
        ram_price=100,
        flip_flops_take_cells=False,
        chain_cells=2,
        cells_per_bit=1.6,
        glue_scale=1.15,
        unrolled_scale=1.38,
    ),
)
