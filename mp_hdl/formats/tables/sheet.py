"""Rows of cells, as spreadsheets save them and people type them: the reader of tables and stimuli."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from ..._support.files import note_read, read_bytes, reading
from ..._support.text import decoded
from ...errors import InputError
from ...limits import MAX_PORTS, check_limit

# The words for 0 and for 1. Spreadsheets write FALSE and TRUE in the user's language.
WORD_PAIRS = [
    tuple(pair.split("/"))
    for pair in (
        *("0/1", "false/true", "f/t", "no/yes", "n/y", "off/on", "low/high", "lo/hi", "l/h"),
        *("falsch/wahr", "nein/ja", "faux/vrai", "non/oui", "onwaar/waar"),
        *("falso/verdadero", "falso/verdadeiro", "falso/vero"),
    )
]
BIT_WORDS = {word: bit for pair in WORD_PAIRS for bit, word in enumerate(pair)}
HEAD_LINES = 200
BAR = "|"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
# On a tie the first wins: a decimal comma is no separator, nor is the bar between inputs and outputs.
_SEPARATORS = "\t;,|"
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?(?:[eE][-+]?0+)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,]000")
# Thousands set off by spaces or apostrophes, or by two or more commas or points, are no decimals.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}((['\xa0\u202f ][0-9]{3})+|(,[0-9]{3}){2,}|(\.[0-9]{3}){2,})")
_EXPONENT = re.compile(r"[0-9]\.([0-9]+)e\+([01][0-9])")
_FULL_WIDTH_DIGITS = {ord("\N{FULLWIDTH DIGIT ZERO}") + digit: str(digit) for digit in range(10)}
_NUMBER = re.compile(r"[0-9][0-9.,]*(e[-+]?[0-9]+)?|0[xb][0-9a-f_]+")
_RULE = re.compile(r"[-:=+|~_]*[-=~_]{3}[-:=+|~_]*")
_MARKDOWN_RULE = re.compile(r":?-+:?")
_BUS_TITLE = re.compile(r"(.+?) ?\[([0-9]{1,9})(?:\.\.|:)([0-9]{1,9})\]")


class Row(NamedTuple):
    """`line` is the last of the row's lines."""

    line: int
    cells: list[str]


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """The lines of a text file, or of a spreadsheet's sheet as CSV."""
    if path.suffix.lower() == ".ods":
        raise InputError("a spreadsheet must be saved as .xlsx or CSV")
    if path.suffix.lower() in _WORKBOOKS:
        from .workbook import as_csv

        yield io.StringIO(as_csv(read_bytes(path), _is_value))
    else:
        note_read(path)
        with reading(), path.open("rb") as file, decoded(file) as text:
            yield text


def read_rows(lines: Iterable[str]) -> Iterator[Row]:
    """The rows that hold something, with their cells stripped. Comments and ruled lines are left out."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    return split_rows(chain(head, lines), separator_of(head))


def commented_rows(head: Sequence[str]) -> Iterator[Row]:
    """The comments as rows, since `numpy.savetxt` writes its header as a comment."""
    separator = separator_of(head)
    for number, line in enumerate(head, 1):
        if line.startswith("# "):
            yield from split_rows([line[2:]], separator, number)


def separator_of(head: Iterable[str]) -> str:
    """The separator on the most lines, or a space. A title may hold other ones, and numbers a comma."""
    filled = [line.strip(" \r\n") for line in head if line.strip() and not _is_comment(line)]
    lines = {mark: [line for line in filled if mark in line] for mark in _SEPARATORS}
    best = max(lines, key=lambda mark: len(lines[mark]))
    if len(lines[best]) < 2 and 2 * len(lines[best]) <= len(filled):
        return " "
    # In `a b | y`, spaces separate the cells, and the one bar or tab only sets off the outputs.
    if best in "|\t" and all(line.count(best) == 1 for line in lines[best]):
        shapes = {
            tuple(len(side.split()) for side in _without_comment(line).split(best))
            for line in lines[best]
            if not _RULE.search(line)
        }
        if len(shapes) == 1 and (best == BAR or sum(shapes.pop()) > 2):
            return " "
    return best


def split_rows(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    taken: list[str] = []  # The lines of the current row: several, if a quoted cell holds line breaks.

    def prepared() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            if _is_comment(line):
                yield ""
            elif separator == " ":
                yield " ".join(_without_comment(line).replace(BAR, f" {BAR} ").split())
            else:
                yield line

    rule = _MARKDOWN_RULE if separator == BAR else _RULE
    number = first_line
    try:
        for cells in csv.reader(prepared(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1 and _are_rows(taken, separator, len(cells)):
                raise InputError(
                    f"line {number}: a quote (\") makes one cell of this line's end and the lines below, "
                    "but those look like rows of their own; remove the quote, or the cell's line breaks"
                )
            cells = [cell.strip() for cell in cells]
            if not all(cell in BAR or rule.fullmatch(cell) or _RULE.fullmatch(cell) for cell in cells):
                yield Row(number + len(taken) - 1, cells)
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(f'line {number}: {error}; is a quote (") left open?') from None


def bus_bits(title: str) -> list[str]:
    """The bits of a title such as `n[3..0]` or `n[3:0]`, least significant first; none for other titles."""
    if not (match := _BUS_TITLE.fullmatch(title)):
        return []
    name, high, low = match[1], int(match[2]), int(match[3])
    check_limit("the width of a bus", high - low + 1, MAX_PORTS)
    return [f"{name}[{index}]" for index in range(low, high + 1)]


def with_buses_spread(header: Row, row: Row) -> Row:
    """Logisim's CSV gives a bus a column for each bit, highest first, and a title only to the first.

    This names each of those columns. `row` is a row of values.
    """
    titles = header.cells + [""] * (len(row.cells) - len(header.cells))
    for at, title in enumerate(titles):
        bits = bus_bits(title)
        others = slice(at + 1, at + len(bits))
        if bits and not any(titles[others]) and sum(map(bool, row.cells[others])) == len(bits) - 1:
            titles[at : others.stop] = reversed(bits)
    while len(titles) > len(header.cells) and not titles[-1]:
        titles.pop()
    return Row(header.line, titles)


def plain(cell: str) -> str:
    """A cell in lower case, and `1.00` as `1`."""
    cell = cell if cell.isascii() else cell.translate(_FULL_WIDTH_DIGITS)
    whole = _WHOLE_NUMBER.fullmatch(cell)
    return whole[1] if whole else cell.lower()


def plain_number(cell: str, width: int) -> str:
    """`plain` for a value of `width` bits, which may also have thousands separators or an exponent.

    A cell that could mean two different values is left as it is, so that its reader refuses it.
    """
    text = plain(cell)
    if _THOUSANDS.fullmatch(cell) and 1000 * int(text) < 1 << width:
        return cell  # In much of the world 1.000 is a thousand, and a thousand would fit.
    if width > 1 and re.fullmatch("[0-9]+[eE]0+", cell):
        return cell.lower()  # 1E0 is hexadecimal, and not 1 with an exponent.
    if _GROUPED.fullmatch(text):
        return "".join(filter(str.isdigit, text))
    if (form := _EXPONENT.fullmatch(text)) and int(form[2]) <= min(len(form[1]), 14):
        return str(float(text)).removesuffix(".0")  # As numpy.savetxt writes it, with every digit.
    return text


def as_text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula. `from_text` undoes it."""
    return f"'{name}" if name.startswith(tuple("=+-@'")) else name


def from_text(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def _are_rows(lines: Sequence[str], separator: str, cells: int) -> bool:
    """Whether lines that quotes join into one row of so many cells also read as a row each."""
    first, *others = (line.split(separator) for line in lines)
    return len(first) >= cells and any(_is_value(cell.strip()) for other in others for cell in other)


def _is_value(cell: str) -> bool:
    return cell.lower() in BIT_WORDS or bool(_NUMBER.fullmatch(cell.lower()))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("# ", "//", "```")) or line.strip() == "#"


def _without_comment(line: str) -> str:
    return line.partition(" # ")[0]
