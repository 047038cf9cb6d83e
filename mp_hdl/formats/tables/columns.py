"""What each column of a truth table holds: a bit, a bus, the mark of the split, row numbers or remarks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ..._support.progress import log
from ...errors import InputError, shown
from ...frontends.tables.table import OPEN
from .header import SYMBOLS
from .sheet import BAR, Row, bus_bits, from_text, plain, plain_number, with_buses_spread

_REMARK_TITLE = re.compile(r"\b(note|remark|comment|description|explanation|meaning|label|name)s?\b", re.I)


class Column(NamedTuple):
    """`place` counts the file's columns from 0. Each row's pattern has 0, 1 or - for each of the `bits`."""

    place: int
    title: str
    bits: list[str]
    patterns: list[str]


def read_columns(header: Row | None, rows: Sequence[Row]) -> tuple[list[Column], dict[int, str]]:
    """The columns of data; and the places of the columns that are empty or a bar, with that mark."""
    titles = with_buses_spread(header, rows[0]) if header else rows[0]
    columns: list[Column] = []
    marks = {}
    for at, (top, *cells) in enumerate(zip_longest(titles.cells, *(row.cells for row in rows), fillvalue="")):
        title = from_text(top) if header else f"column {at + 1}"
        values = {cell: plain(cell) for cell in dict.fromkeys(cells)}
        if {top, *values} <= {"", BAR}:
            marks[at] = BAR if top == BAR or BAR in values else ""
        elif bits := bus_bits(title):
            patterns = _bus_patterns(title, len(bits), cells, rows)
            columns.append(Column(at, title, bits, [patterns[cell] for cell in cells]))
        elif not columns and _are_row_numbers([values[cell] for cell in cells]):
            log.info("Ignoring column %d, %s, which numbers the rows.", at + 1, shown(title))
        elif _are_remarks(title, cells):
            log.info("Ignoring column %d, %s, which holds remarks.", at + 1, shown(title))
        else:
            for cell, value in values.items():
                if not (title and value in SYMBOLS) and (cell or title):
                    line = rows[cells.index(cell)].line
                    if not (top and title):
                        raise InputError(
                            f"line {line}: {shown(cell)} is in column {at + 1}, which has no name on "
                            f"line {titles.line}"
                        )
                    raise InputError(f"line {line}: {_not_a_bit(title, cell)}")
            symbols = {cell: SYMBOLS[value] for cell, value in values.items()}
            columns.append(Column(at, title, [title], [symbols[cell] for cell in cells]))
    return columns, marks


def _not_a_bit(title: str, cell: str) -> str:
    hint = ""
    if cell.isdecimal() and len(cell) > 1:
        hint = "; a bus has a title such as n[3..0]"
    elif cell[:1].isalpha():
        hint = "; a column of remarks has a title such as 'note'"
    return f"{shown(title)} must be 0, 1 or - for don't-care, not {shown(cell) if cell else 'empty'}{hint}"


def _are_row_numbers(values: list[str]) -> bool:
    if len(values) < 3 or values[0] not in ("0", "1"):
        return False
    return all(value == str(number) for number, value in enumerate(values, int(values[0])))


def _are_remarks(title: str, cells: Sequence[str]) -> bool:
    """Whether a column is free text, to be ignored.

    Words that repeat, such as open and shut, are probably data, and ignoring them would lose an input.
    """
    counts = Counter(cells)
    values = {plain(cell) for cell in counts}
    if _REMARK_TITLE.search(title.replace("_", " ")):
        filled = values - {""}
        return not filled or any(value not in SYMBOLS for value in filled)
    if not any(values) or any(value in SYMBOLS or re.match(r"[-+#]?\d|#", value) for value in values):
        return False
    if len(counts) == 1 or not title:
        return True
    words = [cell for cell in counts if len(cell.split()) == 1]
    if len(counts) == 2:
        return "" in counts and not words
    return all(counts[word] == 1 for word in words)


def _bus_patterns(title: str, width: int, cells: list[str], rows: Sequence[Row]) -> dict[str, str]:
    """Each cell's symbols, least significant first, in the one notation that suits the whole column."""
    distinct = list(dict.fromkeys(cells))
    readings = {
        name: [_pattern(cell, width, digits) for cell in distinct] for name, digits in _NOTATIONS.items()
    }
    fitting = {name: patterns for name, patterns in readings.items() if all(patterns)}
    if not fitting:
        cell = distinct[max(patterns.index("") for patterns in readings.values())]
        raise InputError(
            f"line {rows[cells.index(cell)].line}: {shown(title)} must be {width} bits, or a number that "
            f"fits them, written like the rest of its column, not {shown(cell) if cell else 'empty'}"
        )
    (name, patterns), *others = fitting.items()
    for other_name, other_patterns in others:
        for cell, one, other in zip(distinct, patterns, other_patterns, strict=True):
            if one != other:
                raise InputError(
                    f"line {rows[cells.index(cell)].line}: {shown(cell)} in {shown(title)} is {one} if "
                    f"{name}, but {other} if {other_name}; write all {width} bits, or 0x before hexadecimal"
                )
    return {cell: pattern[::-1] for cell, pattern in zip(distinct, patterns, strict=True)}


def _pattern(cell: str, width: int, digits: Callable[[str], str]) -> str:
    """The symbols, most significant first, or nothing if the cell does not fit the notation or the bus."""
    text = plain_number(cell, width).replace("_", "")
    if SYMBOLS.get(text) == OPEN and text != "dc":
        return OPEN * width
    if len(text) == width and (symbols := _binary(text)):
        return symbols
    if len(text) > 2 and text[:2] in ("0x", "0b"):
        symbols = _hexadecimal(text[2:]) if text[1] == "x" else _binary(text[2:])
    else:
        symbols = digits(text)
    if not symbols or "1" in symbols[:-width]:
        return ""
    return symbols.rjust(width, "0")[-width:]


def _binary(text: str) -> str:
    return text.replace("x", OPEN) if re.fullmatch("[-01x]+", text) else ""


def _short_binary(text: str) -> str:
    """As a spreadsheet leaves it, with no leading zeros."""
    return text if re.fullmatch("[01]+", text) else ""


def _decimal(text: str) -> str:
    return f"{int(text):b}" if re.fullmatch("[0-9]{1,4000}", text) else ""


def _hexadecimal(text: str) -> str:
    if not re.fullmatch("[0-9a-fx]+", text):
        return ""
    return "".join(OPEN * 4 if digit == "x" else f"{int(digit, 16):04b}" for digit in text)


_NOTATIONS = {"binary": _short_binary, "decimal": _decimal, "hexadecimal": _hexadecimal}
