"""Compile a design, check its RTL against the reference model, prove it and synthesize it.

Writes the Verilog, a testbench and a report, and with a board the bitstream.
A difference exits with status 1.

examples: mp-hdl build counter:8
          mp-hdl build "expr:fire = at_least(3, x[0:64]) & ~veto" --name trigger --family ice40
"""

from argparse import ArgumentParser, Namespace

from .._support.progress import log
from ..limits import BUILD_PROOF_SECONDS
from .board_options import add_board_arguments, board_options
from .design import add_design_arguments, design_options
from .hardware import add_hardware_arguments, hardware_options


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", help="the output folder (default: build/NAME)")
    add(
        "--timeout",
        type=float,
        default=BUILD_PROOF_SECONDS,
        metavar="S",
        help="seconds for the proof (default: %(default)s)",
    )
    add("--samples", metavar="FILE", help="real samples on which to run a folded or convolutional model")
    add_hardware_arguments(parser)
    add_board_arguments(parser)


def run(args: Namespace) -> int:
    from ..api.build import build

    options = design_options(args) | hardware_options(args) | board_options(args)
    result = build(
        args.design, args.output, board=args.board, timeout=args.timeout, samples=args.samples, **options
    )
    print(result)
    if result.proof and result.proof.verdict == "undecided":
        log.info("The proof is incomplete; `mp-hdl verify` gives it more time.")
    if not result.dataflow and (interval := result.network.interval) > 1 and result.network.source:
        log.info(
            "This network takes a sample every %d ticks; with --timing cycle it takes one at every tick.",
            interval,
        )
    return 0 if result.passed else 1
