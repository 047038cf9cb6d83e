"""Stimuli from CSV files, spreadsheets, NumPy files and text; and results as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from tokenize import TokenError
from typing import TextIO

import numpy as np

from ..._support.arrays import Bits, as_bits
from ..._support.files import PathLike, note_read, reading
from ...errors import InputError, located
from ...ir.network import Network
from ..tables.sheet import HEAD_LINES, as_text, opened
from .header import column_map
from .text import file_blocks, line_blocks, packets_block

_BLOCK_BYTES = 1 << 19
_CHUNK_BITS = 1 << 23
_LINES_IN_A_CELL = 1000


def read_stimulus(path: PathLike, network: Network) -> Bits:
    """The rows of a CSV file, a spreadsheet or a `.npy` file, as `[rows, inputs]`."""
    return np.concatenate(list(stimulus_chunks(path, network)))


def stimulus_chunks(path: PathLike, network: Network) -> Iterator[Bits]:
    """The rows of a CSV file, a spreadsheet or a `.npy` file, some at a time, for `Simulator.stream`."""
    with located(path), reading():
        if (suffix := Path(path).suffix.lower()) == ".npz":
            raise InputError("a stimulus must be one array; save one of its arrays with numpy.save")
        if suffix == ".npy":
            note_read(path)
            yield from _array_chunks(Path(path), network)
        else:
            with opened(Path(path)) as file:
                yield from _csv_chunks(file, network)


def chunk_rows(network: Network) -> int:
    """How many rows to run at once, so that neither they nor their answers take much memory."""
    return max(1, _CHUNK_BITS // max(len(network.inputs), len(network.outputs), 16))


def text_rows(text: str | bytes | Sequence[str | bytes], network: Network) -> Bits:
    """A row for each byte, on the bus `byte`. A string is taken as UTF-8, and a list as packets."""
    if isinstance(text, str | bytes):
        return packets_block([text]).rows(network)
    if "last" not in network.inputs:
        raise InputError(
            f"a list of packets needs the input 'last', so load {network.name} with packets=True"
        )
    return packets_block(text).rows(network)


def text_chunks(path: PathLike, network: Network, *, lines: bool = False) -> Iterator[Bits]:
    """`text_rows` of a file's bytes, some at a time. With `lines`, each line is a packet."""
    if lines and "last" not in network.inputs:
        raise InputError(f"lines need the input 'last', so load {network.name} with packets=True")
    blocks = (line_blocks if lines else file_blocks)(path, min(_BLOCK_BYTES, chunk_rows(network)))
    return (block.rows(network) for block in blocks)


def csv_header(names: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(as_text, names))
    return text.getvalue()


def csv_rows(bits: Bits) -> bytes:
    # Each bit becomes a 16-bit word that holds its digit and a comma.
    text = np.add(bits, int.from_bytes(b"0,", "little"), dtype="<u2", order="C").view(np.uint8)
    text[:, -1:] = ord("\n")
    return bytes(text)


def _array_chunks(path: Path, network: Network) -> Iterator[Bits]:
    try:
        # Mapping a file reads only numbers, and never unpickles.
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"must be an array of numbers written by numpy.save ({error})") from None
    if network.model and network.model.encoder:
        yield from network.model.encoder(np.asarray(array), chunk_rows(network))
        return
    rows = np.asarray(array)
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
    columns = column_map(head, network)
    header, inputs = columns.header, len(network.inputs)
    size = min(_BLOCK_BYTES, chunk_rows(network) * 2 * len(header.cells))
    text, line, rows = "".join(head[header.line :]), header.line + 1, 0
    while text := text + file.read(size) + file.readline():
        if '"' in text and text.count('"') % 2:
            text += _rest_of_cell(file)
        bits = columns.bits(text if text.endswith("\n") else f"{text}\n", line)
        if (resets := bits[:, inputs:].any(axis=1)).any():
            raise InputError(
                f"row {rows + resets.argmax() + 1} below the header raises a reset, but {network.name} has "
                "no such input and a simulation cannot be reset; every run starts from the initial state, so "
                "keep only the rows after the last reset, or replay the file in a Verilog testbench"
            )
        line += text.count("\n")
        rows += len(bits)
        text = ""
        yield bits[:, :inputs]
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
