"""Write a design in the format that the file's extension names.

example: mp-hdl export majority:5 -o voter.v --name voter --enable
"""

from argparse import ArgumentParser, Namespace

from ..api.export import EXTENSIONS, export
from .design import add_design_arguments, design_options
from .hardware import add_board_argument, add_hardware_arguments, hardware_options


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help=" ".join(EXTENSIONS))
    parser.add_argument(
        "--ticks", action="store_true", help="for .blif: the network tick for tick, with all its registers"
    )
    add_hardware_arguments(parser)
    add_board_argument(parser)


def run(args: Namespace) -> int:
    options = design_options(args) | hardware_options(args)
    export(args.design, args.output, ticks=args.ticks, board=args.board, **options)
    return 0
