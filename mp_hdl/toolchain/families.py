"""What is particular to each FPGA family."""

from collections.abc import Mapping
from typing import NamedTuple

from ..errors import InputError, shown, suggestion


class Chip(NamedTuple):
    name: str
    cells: int
    options: tuple[str, ...]


class FlipFlop(NamedTuple):
    """A plain flip-flop cell. Its output is `Q`."""

    cell: str
    clock: str
    data: str
    parameters: Mapping[str, str] = {}


class Family(NamedTuple):
    """`cell` is nextpnr's name for the logic cell that area is counted in. `chips` go from small to large."""

    name: str
    synthesis: str
    nextpnr: str
    cell: str
    flip_flop: FlipFlop
    chips: tuple[Chip, ...]


FAMILIES = {
    "ice40": Family(
        "ice40",
        "synth_ice40",
        "nextpnr-ice40",
        "ICESTORM_LC",
        FlipFlop("SB_DFF", "C", "D"),
        (Chip("iCE40 HX8K", 7680, ("--hx8k", "--package", "ct256")),),
    ),
    "ecp5": Family(
        "ecp5",
        "synth_ecp5",
        "nextpnr-ecp5",
        "TRELLIS_COMB",
        FlipFlop("TRELLIS_FF", "CLK", "DI", {"GSR": "DISABLED", "CEMUX": "1 ", "CLKMUX": "CLK"}),
        tuple(
            Chip(f"ECP5-{size}F", cells, (f"--{size}k", "--package", "CABGA381"))
            for size, cells in ((25, 24288), (45, 43848), (85, 83640))
        ),
    ),
}


def family_named(name: str) -> Family:
    if name.lower() not in FAMILIES:
        raise InputError(
            f"family must be one of {', '.join(FAMILIES)}, not {shown(name)}{suggestion(name, FAMILIES)}"
        )
    return FAMILIES[name.lower()]
