"""List the smallest state table that gives a small network's answers, or write it as KISS2.

example: mp-hdl states counter:3 -o counter.kiss2
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError, shown
from ..files import refuse_overwrite, write_text
from ..progress import log
from .design import add_design_arguments, design_options
from .printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write the table to a .kiss2 file")
    parser.add_argument("--kiss2", action="store_true", help="print the table as KISS2")


def run(args: Namespace) -> int:
    from ..formats.kiss2 import dumps
    from ..states import state_table

    if args.output is not None and (suffix := Path(args.output).suffix.lower()) not in (".kiss2", ".kiss"):
        raise InputError(f"{args.output}: the file must end in .kiss2, not {shown(suffix)}")
    refuse_overwrite(args.output, args.design)
    machine = state_table(args.design, **design_options(args))
    count = len(machine.states)
    summary = f"{machine.name}: {count} state{'s' * (count != 1)}, starting in {machine.start}"
    if args.output:
        write_text(args.output, dumps(machine))
        log.info("%s; written to %s", summary, args.output)
    if args.kiss2:
        print(dumps(machine), end="")
    elif not args.output:
        print(summary)
        rows = [(row.state, *row.when, "->", row.target, *row.output) for row in machine.rows]
        print_table([("state", *machine.inputs, "", "next", *machine.outputs), *rows])
    return 0
