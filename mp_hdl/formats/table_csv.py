"""Truth tables as CSV."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from ..compilers.cubes import Cube
from ..compilers.options import Options
from ..compilers.table import MAX_ROWS, OFF, OPEN, Table
from ..compilers.two_level import compile_table
from ..errors import InputError, shown, suggestion
from ..files import read_text
from ..limits import check_limit
from ..network import Network
from ..ports import bus, group_ports
from ..progress import log
from .sheet import BIT_WORDS, HEAD_LINES, Row, from_text, plain, read_rows

_SYMBOLS = {word: str(bit) for word, bit in BIT_WORDS.items()} | {
    "f": "0",
    "t": "1",
    "no": "0",
    "yes": "1",
    "off": "0",
    "on": "1",
    "l": "0",
    "h": "1",
}
_SYMBOLS |= dict.fromkeys(("-", "x", "*", "?", "dc", "\N{EN DASH}", "\N{EM DASH}"), OPEN)


def load(path: Path, options: Options) -> Network:
    lines = read_text(path).splitlines()
    check_limit("the number of rows", sum(map(bool, lines)) - HEAD_LINES, MAX_ROWS)
    header, rows = _split_header(list(read_rows(lines)))
    names, patterns = _read_cells(header, rows)
    outputs = _output_columns(names, rows, patterns, options.outputs)
    inputs = [column for column in range(len(names)) if column not in outputs]
    input_names = [names[column] for column in inputs] if header else bus("x", len(inputs))
    output_names = [names[column] for column in outputs] if header else bus("y", len(outputs))
    log.info(
        "%s: the inputs are %s; the outputs are %s", path, ", ".join(input_names), ", ".join(output_names)
    )
    table = Table(path.stem, input_names, output_names, OPEN if options.missing == "dont-care" else OFF)
    cubes = [Cube.parse("".join(pattern[column] for column in inputs)) for pattern in patterns]
    for row, cube, pattern in zip(rows, cubes, patterns, strict=True):
        table.add(f"line {row.line}", cube, (pattern[column] for column in outputs))
    if options.missing == "error":
        table.check_complete(cubes)
    return compile_table(table, options)


def _split_header(rows: Sequence[Row]) -> tuple[Row | None, Sequence[Row]]:
    """The header is the row above the first that is mostly bits. Rows above the header are titles."""
    head = [[plain(cell) for cell in row.cells if cell] for row in rows[:HEAD_LINES]]
    # Columns may be named t, f, x or on, so those words alone mark a row only in a table without digits.
    has_digits = any(len(cells) > 1 and sum(cell in BIT_WORDS for cell in cells) > 1 for cells in head)
    for at, cells in enumerate(head):
        bits = sum(cell in _SYMBOLS for cell in cells)
        marked = any(cell in BIT_WORDS for cell in cells) if has_digits else at > 0
        if (
            marked
            and len(cells) > 1
            and (2 * bits > len(cells) or (2 * bits == len(cells) == len(head[-1]) and at > 0))
        ):
            return rows[at - 1] if at else None, rows[at:]
    raise InputError("a truth table needs rows of 0 and 1 in two or more columns, and there are none")


def _read_cells(header: Row | None, rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The names of the columns of bits, and each row as a symbol for each of them."""
    titles = header or rows[0]
    names: list[str] = []
    columns = []
    for at, (title, *cells) in enumerate(
        zip_longest(titles.cells, *(row.cells for row in rows), fillvalue="")
    ):
        spellings = {cell: plain(cell) for cell in dict.fromkeys(cells)}
        values = list(map(spellings.__getitem__, cells))
        numbered = (
            len(rows) > 2
            and not names
            and values in ([str(start + n) for n in range(len(rows))] for start in (0, 1))
        )
        remarks = any(values) and not any(value in _SYMBOLS or value[:1].isdigit() for value in values)
        if remarks:
            log.info("Ignoring column %d, %s, which holds no bits.", at + 1, shown(title))
        if numbered or remarks or not (title or any(values)):
            continue
        name = from_text(title) if header else f"column {at + 1}"
        for cell, value in spellings.items():
            row = rows[cells.index(cell)]
            if cell and not title:
                raise InputError(
                    f"line {row.line}: {shown(cell)} is in column {at + 1}, which has no name on "
                    f"line {titles.line}"
                )
            if title and value not in _SYMBOLS:
                found = shown(cell) if cell else "empty"
                raise InputError(
                    f"line {row.line}: {shown(name)} must be 0, 1 or - for don't-care, not {found}"
                )
        names.append(name)
        columns.append(map(_SYMBOLS.__getitem__, values))
    return names, list(map("".join, zip(*columns, strict=True)))


def _output_columns(
    names: list[str], rows: Sequence[Row], patterns: list[str], chosen: Sequence[str] | int | None
) -> list[int]:
    if chosen is None:
        return list(range(_input_count(len(names), rows, patterns), len(names)))
    if isinstance(chosen, str):
        is_count = chosen.strip().isdecimal() and len(chosen) < 10 and chosen not in names
        chosen = int(chosen) if is_count else [name.strip() for name in chosen.split(",")]
    if isinstance(chosen, int):
        if not 0 < chosen < len(names):
            raise InputError(f"--outputs must be from 1 to {len(names) - 1} of the columns, not {chosen}")
        return list(range(len(names) - chosen, len(names)))
    ports = {port.name: port.bits for port in group_ports(names)} | {name: (name,) for name in names}
    ports = {name.lower(): bits for name, bits in ports.items()} | ports
    outputs: set[str] = set()
    for name in chosen:
        if not (bits := ports.get(name) or ports.get(name.lower())):
            raise InputError(f"--outputs names {shown(name)}, which is no column{suggestion(name, names)}")
        outputs.update(bits)
    if outputs.issuperset(names):
        raise InputError("--outputs names every column, which leaves no input")
    return [column for column, name in enumerate(names) if name in outputs]


def _input_count(columns: int, rows: Sequence[Row], patterns: list[str]) -> int:
    count = len(patterns).bit_length() - 1
    cause = ""
    if len(patterns) != 1 << count or not count:
        cause = f"{len(patterns)} rows are not a whole table of 2^k"
    elif count >= columns:
        cause = f"{len(patterns)} rows need {count} input columns and an output, but there are {columns}"
    lines: dict[str, int] = {}
    for row, pattern in zip(rows, patterns, strict=True):
        if OPEN in (start := pattern[:count]):
            cause = cause or f"line {row.line} stands for several rows"
        elif lines.setdefault(start, row.line) != row.line:
            cause = cause or f"line {lines[start]} and line {row.line} both start with {','.join(start)}"
    if not cause:
        return count
    raise InputError(
        f"cannot tell the inputs from the outputs, since {cause}; name the outputs with --outputs"
    )
