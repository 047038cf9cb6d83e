"""Stimuli from CSV files, NumPy files and text; and results as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from tokenize import TokenError
from typing import TextIO

import numpy as np

from ..arrays import Bits, as_bits, unpacked
from ..errors import InputError, located, shown, suggestion
from ..files import ENCODING, PathLike, reading
from ..network import Network
from ..ports import bus, group_ports
from ..progress import log
from .sheet import HEAD_LINES, Row, as_text, from_text, separator_of, split_rows
from .stimulus_cells import Layout

_BLOCK_BYTES = 1 << 19
_CHUNK_BITS = 1 << 23
_LINES_IN_A_CELL = 1000
_OTHER_FILES = dict.fromkeys((".xlsx", ".xls", ".ods"), "save the sheet as CSV") | {
    ".npz": "save one of its arrays with numpy.save"
}


def read_stimulus(path: PathLike, network: Network) -> Bits:
    """The rows of a CSV or `.npy` file, as `[rows, inputs]`."""
    return np.concatenate(list(stimulus_chunks(path, network)))


def stimulus_chunks(path: PathLike, network: Network) -> Iterator[Bits]:
    """The rows of a CSV or `.npy` file, some at a time, for `Simulator.stream`."""
    with located(path), reading():
        if advice := _OTHER_FILES.get(suffix := Path(path).suffix.lower()):
            raise InputError(f"a stimulus must be a CSV or .npy file; {advice}")
        if suffix == ".npy":
            yield from _array_chunks(Path(path), network)
        else:
            with Path(path).open(encoding=ENCODING) as file:
                yield from _csv_chunks(file, network)


def chunk_rows(network: Network) -> int:
    """How many rows to run at once, so that neither they nor their answers take much memory."""
    return max(1, _CHUNK_BITS // max(len(network.inputs), len(network.outputs), 16))


def text_rows(text: str | bytes, network: Network) -> Bits:
    """A row for each byte, on the bus `byte`. A string is taken as UTF-8."""
    places = {name: place for place, name in enumerate(bus("byte", 8))}
    if set(network.inputs) != set(places):
        raise InputError(
            f"text needs a design whose only input is the 8-bit bus 'byte', such as a regular expression, "
            f"but {network.name} has {shown(' '.join(network.inputs))}"
        )
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    bits = unpacked(np.frombuffer(data, np.uint8).reshape(-1, 1), 8)
    return (
        bits if list(network.inputs) == list(places) else bits[:, [places[name] for name in network.inputs]]
    )


def text_chunks(path: PathLike, network: Network) -> Iterator[Bits]:
    """`text_rows` of a file's bytes, some at a time."""
    size = min(_BLOCK_BYTES, chunk_rows(network))
    with located(path), reading(), Path(path).open("rb") as file:
        yield text_rows(file.read(size), network)
        while data := file.read(size):
            yield text_rows(data, network)


def csv_header(names: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(as_text, names))
    return text.getvalue()


def csv_rows(bits: Bits) -> bytes:
    text = np.add(bits, int.from_bytes(b"0,", "little"), dtype="<u2", order="C").view(np.uint8)
    text[:, -1:] = ord("\n")
    return bytes(text)


def _array_chunks(path: Path, network: Network) -> Iterator[Bits]:
    try:
        # Mapping a file reads only numbers, and never unpickles.
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"must be an array of numbers written by numpy.save ({error})") from None
    encode = network.source and network.source.encode
    rows = encode(np.asarray(array)) if encode else array
    if rows.ndim != 2 or rows.shape[1] != len(network.inputs):
        raise InputError(
            f"the array must have the shape [rows, {len(network.inputs)}], not {list(rows.shape)}"
        )
    size = chunk_rows(network)
    for start in range(0, max(1, len(rows)), size):
        with located(f"counting from row {start}") if start else nullcontext():
            yield as_bits(rows[start : start + size], len(network.inputs))


def _csv_chunks(file: TextIO, network: Network) -> Iterator[Bits]:
    head = list(islice(file, HEAD_LINES))
    separator = separator_of(head)
    # numpy.savetxt writes its header as a comment.
    comments = [line[2:] if line.startswith("# ") else "" for line in head]
    header, columns = _find_header([*split_rows(head, separator), *split_rows(comments, separator)], network)
    layout = Layout(separator, header, columns, len(network.inputs))
    size = min(_BLOCK_BYTES, chunk_rows(network) * 2 * len(header.cells))
    text, line, rows = "".join(head[header.line :]), header.line + 1, 0
    while text := text + file.read(size) + file.readline():
        if '"' in text and text.count('"') % 2:
            text += _rest_of_cell(file)
        bits = layout.bits(text if text.endswith("\n") else f"{text}\n", line)
        text, line, rows = "", line + text.count("\n"), rows + len(bits)
        yield bits
    if not rows:
        raise InputError(f"there are no rows below the header on line {header.line}")


def _rest_of_cell(file: TextIO) -> str:
    """The lines up to the end of a quoted cell that a block has cut."""
    lines = []
    for line in islice(file, _LINES_IN_A_CELL):
        lines.append(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


def _find_header(head: Sequence[Row], network: Network) -> tuple[Row, dict[int, list[int]]]:
    """The row that names the most inputs, and for each of its input columns the inputs that it sets."""
    if not head:
        raise InputError("the file is empty; a stimulus needs a header of input names")
    index = {name: at for at, name in enumerate(network.inputs)}
    ports = {port.name: [index[bit] for bit in port.bits] for port in group_ports(network.inputs)}
    ports |= {name: [at] for name, at in index.items()}
    outputs = {*network.outputs, *(port.name for port in group_ports(network.outputs))}
    by_lower_case: dict[str, list[str]] = {}
    for name in ports:
        by_lower_case.setdefault(name.lower(), []).append(name)

    def input_of(cell: str) -> str | None:
        alike = by_lower_case.get(from_text(cell).lower(), []) if cell not in outputs else []
        return from_text(cell) if from_text(cell) in ports else alike[0] if len(alike) == 1 else None

    header = max(head, key=lambda row: len(set(map(input_of, set(row.cells))) - {None}))
    columns: dict[int, list[int]] = {}
    unset = set(index.values())
    for column, cell in enumerate(header.cells):
        if (port := input_of(cell)) and unset.issuperset(ports[port]):
            columns[column] = ports[port]
            unset.difference_update(ports[port])
        elif port and from_text(cell) not in outputs:
            raise InputError(f"line {header.line}: the column {shown(cell)} gives an input a second time")
    others = [cell for column, cell in enumerate(header.cells) if cell and column not in columns]
    if unset:
        missing = network.inputs[min(unset)]
        more = f" or for {len(unset) - 1} more" if len(unset) > 1 else ""
        raise InputError(
            f"line {header.line}: the header {shown(','.join(header.cells))} has no column for the input "
            f"{shown(missing)}{more}{suggestion(missing, others).replace('did you mean', 'is it')}"
        )
    if unknown := [cell for cell in others if from_text(cell) not in outputs]:
        log.info("Ignoring columns that are not inputs: %s", ", ".join(unknown))
    return header, columns
