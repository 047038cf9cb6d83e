"""Stimulus and result files: CSV with a header of port names."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, located, shown, suggestion
from ..files import ENCODING, PathLike, reading
from ..network import Network
from ..ports import group_ports
from ..progress import log
from .sheet import BIT_WORDS, HEAD_LINES, Row, as_text, from_text, plain, read_rows

Bits = NDArray[np.uint8]
_CHUNK_CELLS = 1 << 20
_NUMBER = re.compile(r"0|[1-9][0-9]{0,4000}|0x[0-9a-f_]+|0b[01_]+")


def read_stimulus(path: PathLike, network: Network) -> Bits:
    """The rows of a stimulus file, as `[rows, inputs]`."""
    return np.concatenate(list(stimulus_chunks(path, network)))


def stimulus_chunks(path: PathLike, network: Network) -> Iterator[Bits]:
    with located(path), reading(), Path(path).open(encoding=ENCODING, newline="") as file:
        rows = read_rows(file)
        head = list(islice(rows, HEAD_LINES))
        header, columns = _find_header(head, network)
        rows = chain((row for row in head if row.line > header.line), rows)
        size = max(1, _CHUNK_CELLS // max(1, len(network.inputs)))
        empty = True
        while chunk := list(islice(rows, size)):
            empty = False
            yield _bits(chunk, header, columns, len(network.inputs))
        if empty:
            raise InputError(f"there are no rows below the header on line {header.line}")


def csv_header(names: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(as_text, names))
    return text.getvalue()


def csv_rows(bits: Bits) -> bytes:
    text = np.full((len(bits), 2 * bits.shape[1]), ord(","), np.uint8)
    text[:, ::2] = bits + ord("0")
    text[:, -1:] = ord("\n")
    return text.tobytes()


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

    header = max(head, key=lambda row: len(set(map(input_of, row.cells)) - {None}))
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


def _bits(rows: Sequence[Row], header: Row, columns: dict[int, list[int]], inputs: int) -> Bits:
    bits = np.empty((len(rows), inputs), np.uint8)
    for line, cells in rows:
        if any(cells[len(header.cells) :]):
            raise InputError(
                f"line {line}: the header has {len(header.cells)} columns, but this row has {len(cells)}"
            )
    for column, targets in columns.items():
        size = -(-len(targets) // 8)
        known: dict[str, bytes] = {}
        packed = []
        for line, cells in rows:
            cell = cells[column] if column < len(cells) else ""
            if cell not in known:
                with located(f"line {line}: {shown(header.cells[column])}"):
                    known[cell] = _number(cell, len(targets)).to_bytes(size, "little")
            packed.append(known[cell])
        words = np.frombuffer(b"".join(packed), np.uint8).reshape(len(rows), size)
        bits[:, targets] = np.unpackbits(words, axis=1, count=len(targets), bitorder="little")
    return bits


def _number(cell: str, width: int) -> int:
    text = plain(cell)
    if text in BIT_WORDS:
        return BIT_WORDS[text]
    if _NUMBER.fullmatch(text) and "__" not in text and text[-1] != "_" and int(text, 0) < 1 << width:
        return int(text, 0)
    wanted = "0 or 1" if width == 1 else f"a number that fits {width} bits"
    ambiguous = width > 1 and re.fullmatch(r"0[0-9]+", text)
    hint = "; write 0b before binary, and decimal with no leading zero" if ambiguous else ""
    raise InputError(f"must be {wanted}, not {shown(cell) if cell else 'empty'}{hint}")
