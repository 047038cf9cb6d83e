"""Prove that a design's source, network, RTL and netlist are equal, or that two designs are.

The exit status is 0 if proved, 1 if different, and 4 if undecided in the time allowed.
A difference is saved as a stimulus for `mp-hdl sim`.
With several OTHER designs, each gets a line with its verdict, neurons and latency; redirected, that is CSV.

examples: mp-hdl verify at-least:50,100
          mp-hdl verify xor "expr:y = a ^ b" --by-position
          mp-hdl verify c432.bench c432.th
          mp-hdl verify full-adder submissions/*.json > grades.csv
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from .._support.files import refuse_overwrite
from ..errors import InputError
from ..limits import VERIFY_SECONDS
from .design import add_design_arguments, design_options
from .differences import report_grades, save_difference, unused
from .hardware import add_board_argument, add_hardware_arguments, hardware_options
from .printing import print_table

if TYPE_CHECKING:
    from ..verification.proof import Link


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    add = parser.add_argument
    add("others", metavar="OTHER", nargs="*", help="designs that should give the same answers as DESIGN")
    add(
        "--timeout",
        type=float,
        default=VERIFY_SECONDS,
        metavar="S",
        help="seconds for everything, or for each of many designs (default: %(default)s)",
    )
    add("--by-position", action="store_true", help="pair the two designs' ports in order, not by name")
    add(
        "--verilog", metavar="FILE", help="prove this Verilog, as exported or edited, in place of new Verilog"
    )
    add("--samples", metavar="FILE", help="real samples on which to run a folded or convolutional model")
    add("-o", "--output", metavar="PATH", help="the file for a difference; with many designs, a folder")
    add_hardware_arguments(parser)
    add_board_argument(parser)


def run(args: Namespace) -> int:
    from ..api.comparison import Grading
    from ..api.verify import verify

    refuse_overwrite(args.output, args.design, *args.others, args.verilog, args.samples)
    if len(args.others) > 1 and args.output and Path(args.output).is_file():
        raise InputError(f"{args.output}: with many designs, -o names a folder for the differences")
    verilog = None if args.verilog is None else Path(args.verilog)
    other, *more = args.others or [None]
    with redirect_stdout(sys.stderr):  # A Python design may print.
        result = verify(
            args.design,
            other,
            *more,
            timeout=args.timeout,
            by_position=args.by_position,
            board=args.board,
            verilog=verilog,
            samples=args.samples,
            **design_options(args),
            **hardware_options(args),
        )
    if isinstance(result, Grading):
        report_grades(result.grades, Path(args.output or ""))
        return result.exit_status
    print_table((link.claim, f"{link.verdict}: {link.sentence}") for link in result.links)
    if result.difference and result.difference.stimulus:  # A model's proof may only name a wrong neuron.
        _save(result.difference, args)
    return result.exit_status


def _save(link: Link, args: Namespace) -> None:
    assert link.stimulus
    path = Path(args.output) if args.output else unused(Path("difference.csv"))
    other = save_difference(link, path)
    ticks = " --ticks" if link.stimulus.ticks else ""
    if link.stimulus.ticks and (args.enable or args.stream or args.axis):
        print(f"The stimulus is in {path}, with a column for each port and a row for each clock edge.")
    else:
        print(f"The stimulus is in {path}. Replay it with: mp-hdl sim DESIGN --input {path}{ticks}")
    if other:
        print(f"The same under the second design's input names is in {other}.")
