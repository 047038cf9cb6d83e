"""Run a stimulus through a design, or with none print its truth table.

The stimulus is a CSV file with a header of input names; a column is a bit, or a bus as a number.
Row k of the output answers row k of the input.

examples: mp-hdl sim full-adder
          mp-hdl sim counter:2 --set c=11011101 --wave
          mp-hdl sim counter:4 --input clicks.csv -o counts.csv
          mp-hdl sim "regex:ab+c" --text xabbc
          mp-hdl sim model.onnx --input samples.npy
          mp-hdl sim rules.regex --lines server.log --matches
"""

from __future__ import annotations

import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from .._support.files import refuse_overwrite, replacing
from .._support.progress import log, step
from ..errors import InputError
from ..ir.network import Network
from .design import add_design_arguments, load_design

if TYPE_CHECKING:
    from .._support.arrays import Bits
    from ..simulation import Simulator

_ROWS_WITHOUT_INPUTS = 16
_BINARY_FILES = (".npy", ".npz", ".xlsx", ".xls", ".ods")  # CSV under such a name would not open.


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    stimulus = parser.add_mutually_exclusive_group().add_argument
    stimulus("--input", metavar="FILE", help="the stimulus: a CSV or .npy file")
    stimulus(
        "--set", action="extend", nargs="+", metavar="NAME=VALUES", help="type each input: c=1101 x=3,0,2,2"
    )
    stimulus("--text", help="a regular expression's text, a byte for each row")
    stimulus("--text-file", metavar="FILE", help="the same, from a file")
    stimulus("--lines", metavar="FILE", help="the same, with each line as a packet")
    stimulus("--rows", type=int, metavar="N", help="how long to run a design that has no inputs")
    add = parser.add_argument
    add("--engine", choices=("reference", "amaranth", "fast", "board"), help="by default, the quickest")
    add("--port", help="the board's serial port")
    add("--baud", type=int, metavar="N", help="the board's baud rate")
    add("--ticks", action="store_true", help="rows are clock edges, not samples")
    add("--matches", action="store_true", help="write a CSV row for each match in a text, not each byte")
    add("--wave", action="store_true", help="print a waveform in place of the table")
    add("--svg", metavar="FILE", help="also draw the waveform")
    add("--vcd", metavar="FILE", help="also write every neuron's waveform")
    add("-o", "--output", metavar="FILE", help="write the answers here, as CSV or .npy")


def run(args: Namespace) -> int:
    from ..simulation import Simulator

    args.packets |= args.lines is not None
    network = load_design(args)
    _check_files(args)
    if _rows_are_ticks(network) and not args.ticks:
        cause = "paths of unequal length" if network.has_unequal_paths else "feedback"
        log.info("%s has %s and declares no latency, so rows are ticks.", network.name, cause)
    simulator = Simulator(network, args.engine, port=args.port, baud=args.baud)
    for_programs = bool(args.output) or not (args.wave or sys.stdout.isatty())
    is_plain_text = _has_text(args) and not (args.ticks or args.wave or args.svg or args.vcd)
    if args.matches and not is_plain_text:
        raise InputError("--matches needs --text, --text-file or --lines, and takes no --ticks or waveform")
    is_matcher = network.source is not None and network.source.kind == "regex"
    if args.matches or (is_plain_text and is_matcher and not for_programs):
        _list_matches(args, simulator, as_csv=for_programs)
    else:
        _give_answers(args, simulator, for_programs=for_programs)
    return 0


def _rows_are_ticks(network: Network) -> bool:
    return (network.has_feedback or network.has_unequal_paths) and network.declared_latency is None


def _has_text(args: Namespace) -> bool:
    return any(given is not None for given in (args.text, args.text_file, args.lines))


def _suffix(path: str | None) -> str:
    return Path(path or "").suffix.lower()


def _check_files(args: Namespace) -> None:
    outputs = [path for path in (args.output, args.vcd, args.svg) if path]
    for path in outputs:
        refuse_overwrite(path, args.input, args.text_file, args.lines)
    if len({os.path.realpath(path) for path in outputs}) < len(outputs):
        raise InputError("-o, --vcd and --svg each need a file of their own")
    if (suffix := _suffix(args.output)) in _BINARY_FILES and (args.matches or suffix != ".npy"):
        written = "matches are written as CSV" if args.matches else "answers are written as CSV or .npy"
        raise InputError(f"{args.output}: {written}, not as {suffix}")


def _give_answers(args: Namespace, simulator: Simulator, *, for_programs: bool) -> None:
    """Write a file or CSV for programs, or else print a table for people. A waveform may come with either."""
    import numpy as np

    from ..drawing.table import answer_lines, table_lines
    from .answer_files import write_csv, write_npy

    network = simulator.network
    has_stimulus = _has_text(args) or args.input is not None or args.set is not None
    chunks = _stimulus(args, network, counting=not for_programs)
    # Both are lazy, and only one of them is used.
    pairs, answers = simulator.pairs(chunks, ticks=args.ticks), simulator.stream(chunks, ticks=args.ticks)
    if args.vcd or args.svg or args.wave:
        rows = np.concatenate(list(chunks))
        results = _draw(args, simulator, rows)
        pairs, answers = iter([(rows, results)]), iter([results])
    # A model that is given its own inputs also gives its own outputs, where bits are not needed.
    model = network.model if _suffix(args.input) == ".npy" and not args.ticks else None
    if for_programs:
        columns = list(network.outputs) if has_stimulus else [*network.inputs, *network.outputs]
        blocks = answers if has_stimulus else map(np.hstack, pairs)
        if _suffix(args.output) == ".npy":
            write_npy(args.output, map(model.decode, blocks) if model else blocks)
        else:
            write_csv(args.output, columns, blocks)
    elif model and not args.wave:
        sys.stdout.writelines(answer_lines(model, answers))
    elif not args.wave:
        is_truth_table = bool(network.inputs) and not has_stimulus
        numbers_title = None if is_truth_table else "row"
        ticks = args.ticks or (_rows_are_ticks(network) and network.interval == 1)
        lines = table_lines(network, pairs, numbers_title, in_binary=is_truth_table, ticks=ticks)
        sys.stdout.writelines(lines)


def _list_matches(args: Namespace, simulator: Simulator, *, as_csv: bool) -> None:
    from ..formats.stimulus.text import file_blocks, line_blocks, packets_block
    from ..simulation.matches import block_size, match_ends
    from .matches import match_csv, match_lines

    network = simulator.network
    if args.text is not None:
        blocks = iter([packets_block([args.text])])
    elif args.lines is not None:
        blocks = line_blocks(args.lines, block_size(network))
    else:
        blocks = file_blocks(args.text_file, block_size(network))
    ends = match_ends(simulator, blocks)
    first = list(islice(ends, 1))  # A text that cannot be read then prints nothing at all.
    lines = (match_csv if as_csv else match_lines)(network, chain(first, ends))
    if args.output:
        with step("Simulating"), replacing(args.output) as file:
            file.writelines(map(str.encode, lines))
    else:
        sys.stdout.writelines(lines)


def _draw(args: Namespace, simulator: Simulator, rows: Bits) -> Bits:
    """Make the waveforms, and return the answers."""
    from ..api.simulate import Simulation
    from ..simulation import Simulator

    if not len(rows):
        raise InputError("a waveform needs at least one row, but the stimulus is empty")
    answers = simulator.run(rows, ticks=args.ticks)
    recorder = Simulator(simulator.network) if args.engine == "board" else simulator
    simulation = Simulation(recorder, rows, answers, args.ticks)
    if args.vcd:
        simulation.write_vcd(args.vcd)
    if args.svg:
        simulation.write_svg(args.svg)
    if args.wave:
        print(simulation.waveform(shutil.get_terminal_size().columns))
    return answers


def _stimulus(args: Namespace, network: Network, *, counting: bool) -> Iterable[Bits]:
    import numpy as np

    from ..formats.stimulus import chunk_rows, stimulus_chunks, text_chunks, text_rows
    from ..formats.stimulus.port_values import typed_rows

    if args.input is not None:
        return stimulus_chunks(args.input, network)
    if args.set is not None:
        return [typed_rows(args.set, network)]
    if args.text is not None:
        return [text_rows(args.text, network)]
    if args.text_file is not None:
        return text_chunks(args.text_file, network)
    if args.lines is not None:
        return text_chunks(args.lines, network, lines=True)
    size = chunk_rows(network)
    if network.inputs:
        from ..simulation.truth_table import truth_table_rows

        if args.rows is not None:
            raise InputError(
                f"--rows is for a design with no inputs; give {network.name} a stimulus with --input"
            )
        table = truth_table_rows(network, counting=counting)
        return (table[start : start + size] for start in range(0, len(table), size))
    rows = args.rows if args.rows is not None else _ROWS_WITHOUT_INPUTS
    if rows < 1:
        raise InputError(f"--rows must be at least 1, not {rows}")
    if args.rows is None:
        log.info("%s has no inputs, so it runs for %d rows; --rows sets how many.", network.name, rows)
    return (np.empty((min(size, left), 0), np.uint8) for left in range(rows, 0, -size))
