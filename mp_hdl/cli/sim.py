"""Run a stimulus through a design, or with none print its truth table.

The stimulus is a CSV file with a header of input names; a column is a bit, or a bus as a number.

example: mp-hdl sim full-adder
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from typing import TYPE_CHECKING

from ..files import refuse_overwrite, replacing
from ..network import Network
from ..ports import group_ports
from ..progress import log
from .design import add_design_arguments, load_design
from .printing import print_table

if TYPE_CHECKING:
    from ..simulation.engines import Bits


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument("--input", metavar="FILE", help="the stimulus")
    parser.add_argument("--engine", choices=("reference", "amaranth", "fast"))
    parser.add_argument("--ticks", action="store_true", help="rows are clock edges, not samples")
    parser.add_argument("--vcd", metavar="FILE", help="also write every neuron's waveform")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the CSV here")


def run(args: Namespace) -> int:
    import numpy as np

    from ..formats.stimulus import csv_header, csv_rows, read_stimulus
    from ..simulation import Simulator
    from ..simulation.trace import Trace, truth_table_rows

    for output in (args.output, args.vcd):
        refuse_overwrite(output, args.design, args.input)
    network = load_design(args)
    if network.has_feedback and network.declared_latency is None and not args.ticks:
        log.info("%s has feedback and declares no latency, so rows are ticks.", network.name)
    rows = read_stimulus(args.input, network) if args.input else truth_table_rows(network)
    simulator = Simulator(network, engine=args.engine)
    answers = simulator.run(rows, ticks=args.ticks)
    if args.vcd:
        Trace.record(simulator, rows, ticks=args.ticks).write_vcd(args.vcd)
    if sys.stdout.isatty() and not args.output:
        _print_readable(network, rows, answers)
        return 0
    with replacing(args.output) if args.output else nullcontext(sys.stdout.buffer) as file:
        file.write(csv_header([*(() if args.input else network.inputs), *network.outputs]).encode())
        file.write(csv_rows(answers if args.input else np.hstack([rows, answers])))
    return 0


def _print_readable(network: Network, rows: Bits, answers: Bits) -> None:
    columns: list[list[object]] = []
    for names, bits in ((network.inputs, rows), (list(network.outputs), answers)):
        by_name = dict(zip(names, bits.T.astype(object), strict=True))
        columns.append(["|"] * (len(rows) + 1))
        for port in group_ports(names):
            shifted = (by_name[bit] << place for place, bit in enumerate(port.bits))
            columns.append([port.name, *map(sum, zip(*shifted, strict=True))])
    print_table(zip(*columns[1:], strict=True))
