"""Build a bitstream and load it onto a board, until the power goes.

The inputs go on buttons and the outputs on LEDs. With --serial, `mp-hdl sim --engine board` drives them.

example: mp-hdl flash counter:4 --board ulx3s-85f --dry-run
"""

from argparse import ArgumentParser, Namespace

from .._support.progress import log
from .board_options import add_board_arguments, board_options
from .design import add_design_arguments, design_options
from .hardware import add_hardware_arguments, hardware_options
from .printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    add_board_arguments(parser, required=True)
    add_hardware_arguments(parser, default_family="the board's")
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", default="build", help="the bitstream's folder (default build)")
    add("--persistent", action="store_true", help="overwrite the board's flash, to outlast the power")
    add("--dry-run", action="store_true", help="build, and print the programmer's command without running it")


def run(args: Namespace) -> int:
    from ..fpga import board_named, flash
    from ..fpga.flashing import by_hand

    options = board_options(args) | {"persistent": args.persistent, "dry_run": args.dry_run}
    board = board_named(args.board)
    options |= design_options(args) | hardware_options(args)
    result = flash(args.design, board, folder=args.output, **options)
    lines = result.bitstream.lines()
    if not args.dry_run:
        lines.append(("loaded", "into the flash" if args.persistent else "until the power goes"))
    print_table(lines)
    if args.dry_run and result.command:
        print(f"\n{result.command}")
    elif args.dry_run and board.open_tools:
        log.info("%s has no command to print: %s", board.name, by_hand(result.bitstream))
    return 0
