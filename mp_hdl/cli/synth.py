"""Report a design's area and clock rate.

example: mp-hdl synth at-least:3,64 --family ice40
"""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from .design import add_design_arguments, design_options
from .hardware import add_board_argument, add_hardware_arguments, hardware_options
from .printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    add_hardware_arguments(parser, default_family="ice40")
    add_board_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> int:
    from ..api.synthesize import synthesize

    result = synthesize(args.design, board=args.board, **design_options(args), **hardware_options(args))
    if args.json:
        print(json.dumps(asdict(result), indent=2))
    else:
        print_table(result.lines())
    return 0
