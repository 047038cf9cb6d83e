"""Run a stimulus through a design, or with none print its truth table.

The stimulus is a CSV file with a header of input names; a column is a bit, or a bus as a number.
Row k of the output answers row k of the input.

examples: mp-hdl sim full-adder
          mp-hdl sim counter:4 --input clicks.csv -o counts.csv
          mp-hdl sim "regex:ab+c" --text xabbc
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, count, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..files import refuse_overwrite, replacing
from ..network import Network
from ..ports import group_ports
from ..progress import log, step
from .design import add_design_arguments, load_design

if TYPE_CHECKING:
    from ..simulation.engines import Bits

_ROWS_WITHOUT_INPUTS = 16
_CHUNK_ROWS = 1 << 16
_WIDEST_DECIMAL = 64


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    stimulus = parser.add_mutually_exclusive_group().add_argument
    stimulus("--input", metavar="FILE", help="the stimulus: a CSV or .npy file")
    stimulus("--text", help="a regular expression's text, a byte for each row")
    stimulus("--text-file", metavar="FILE", help="the same, from a file")
    stimulus("--rows", type=int, metavar="N", help="how long to run a design that has no inputs")
    add = parser.add_argument
    add("--engine", choices=("reference", "amaranth", "fast", "board"), help="by default, the quickest")
    add("--port", help="the board's serial port")
    add("--baud", type=int, metavar="N", help="the board's baud rate")
    add("--ticks", action="store_true", help="rows are clock edges, not samples")
    add("--vcd", metavar="FILE", help="also write every neuron's waveform")
    add("-o", "--output", metavar="FILE", help="write the CSV here")


def run(args: Namespace) -> int:
    import numpy as np

    from ..simulation import Simulator

    for output in (args.output, args.vcd):
        refuse_overwrite(output, args.design, args.input, args.text_file)
    if args.output and args.vcd and Path(args.output).resolve() == Path(args.vcd).resolve():
        raise InputError(f"{args.vcd}: -o and --vcd need different files")
    network = load_design(args)
    if not args.ticks:
        network.require_latency()
        if network.has_feedback and network.declared_latency is None:
            log.info("%s has feedback and declares no latency, so rows are ticks.", network.name)
    simulator = Simulator(network, args.engine, port=args.port, baud=args.baud)
    chunks = _stimulus(args, network)
    if args.vcd:
        from ..simulation.trace import Trace

        chunks = [np.concatenate(list(chunks))]
        recorder = Simulator(network) if args.engine == "board" else simulator
        Trace.record(recorder, chunks[0], ticks=args.ticks).write_vcd(args.vcd)
    is_truth_table = (args.input, args.text, args.text_file) == (None, None, None)
    if sys.stdout.isatty() and not args.output:
        _print_readable(
            network,
            simulator.pairs(chunks, ticks=args.ticks),
            numbered=not is_truth_table or not network.inputs,
        )
    elif is_truth_table:
        pairs = simulator.pairs(chunks, ticks=args.ticks)
        _write_csv(args.output, [*network.inputs, *network.outputs], map(np.hstack, pairs))
    else:
        _write_csv(args.output, network.outputs, simulator.stream(chunks, ticks=args.ticks))
    return 0


def _stimulus(args: Namespace, network: Network) -> Iterable[Bits]:
    import numpy as np

    from ..formats.stimulus import stimulus_chunks, text_chunks, text_rows

    if args.input is not None:
        return stimulus_chunks(args.input, network)
    if args.text is not None:
        return [text_rows(args.text, network)]
    if args.text_file is not None:
        return text_chunks(args.text_file, network)
    if network.inputs:
        from ..simulation.trace import truth_table_rows

        if args.rows is not None:
            raise InputError(
                f"--rows is for a design with no inputs; give {network.name} a stimulus with --input"
            )
        return [truth_table_rows(network)]
    rows = args.rows if args.rows is not None else _ROWS_WITHOUT_INPUTS
    if rows < 1:
        raise InputError(f"--rows must be at least 1, not {rows}")
    if args.rows is None:
        log.info("%s has no inputs, so it runs for %d rows; --rows sets how many.", network.name, rows)
    return (np.empty((min(_CHUNK_ROWS, left), 0), np.uint8) for left in range(rows, 0, -_CHUNK_ROWS))


def _write_csv(path: str | None, names: Iterable[str], blocks: Iterator[Bits]) -> None:
    from ..formats.stimulus import csv_header, csv_rows

    with step("Simulating"):
        first = next(blocks)  # A fault near the top of the stimulus then prints nothing at all.
        with replacing(path) if path else nullcontext(sys.stdout.buffer) as file:
            file.write(csv_header(names).encode())
            for block in chain([first], blocks):
                file.write(csv_rows(block))


def _print_readable(network: Network, pairs: Iterator[tuple[Bits, Bits]], *, numbered: bool) -> None:
    """A column for each port, with a bus as a number."""
    numbers = count()
    widths: list[int] = []
    for rows, answers in pairs:
        columns = [["row", *(str(next(numbers)) for _ in rows)]] * numbered
        columns += _port_columns(network.inputs, rows)
        columns += [list(repeat("|", len(rows) + 1)), *_port_columns(list(network.outputs), answers)]
        lines = list(zip(*columns, strict=True))[bool(widths) :]
        widths = [
            max(width, *map(len, column)) for column, width in zip(columns, widths or repeat(0), strict=False)
        ]
        sys.stdout.writelines("  ".join(map(str.rjust, line, widths)) + "\n" for line in lines)


def _port_columns(names: Sequence[str], bits: Bits) -> list[list[str]]:
    import numpy as np

    place = {name: index for index, name in enumerate(names)}
    columns = []
    for port in group_ports(names):
        words = np.packbits(bits[:, [place[bit] for bit in port.bits]], axis=1, bitorder="little")
        values = [int.from_bytes(word.tobytes(), "little") for word in words]
        show = str if len(port.bits) <= _WIDEST_DECIMAL else hex
        is_text = (port.name, len(port.bits)) == ("byte", 8)
        columns.append(
            [port.name, *(repr(bytes([value]))[1:] if is_text else show(value) for value in values)]
        )
    return columns
