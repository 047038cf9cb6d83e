"""Report a design's area and clock rate.

example: mp-hdl synth at-least:3,64 --family ice40
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from ..toolchain.families import FAMILIES
from .design import add_design_arguments, load_design
from .printing import print_table

if TYPE_CHECKING:
    from ..synthesis import Synthesis


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument("--family", type=str.lower, choices=FAMILIES, default="ice40")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> int:
    from ..synthesis import synthesize

    result = synthesize(load_design(args), family=args.family)
    if args.json:
        print(json.dumps(asdict(result), indent=2))
    else:
        print_table(synthesis_lines(result))
    return 0


def synthesis_lines(result: Synthesis) -> list[tuple[str, object]]:
    parts = f"{result.family}: {result.luts} LUTs, {result.flip_flops} flip-flops"
    if not FAMILIES[result.family].chips:
        untimed = f"unknown: only the vendor's tools can time a {result.family} chip"
    else:
        untimed = "no path to time" if result.chip else f"unknown: too large for any {result.family} chip"
    return [
        ("logic cells", f"{result.logic_cells} ({parts})"),
        ("clock rate", f"{result.mhz:.1f} MHz on {result.chip}" if result.mhz else untimed),
    ]
