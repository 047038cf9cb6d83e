"""Rows of cells from text as spreadsheets save it and people type it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from ..errors import InputError

BIT_WORDS = {"0": 0, "1": 1, "false": 0, "true": 1}
HEAD_LINES = 200
_SEPARATORS = ",;\t|"
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?(?:[eE][-+]?0+)?")
_RULE = re.compile(r"[-:=+|]*[-=]{3}[-:=+|]*")


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(lines: Iterable[str]) -> Iterator[Row]:
    """The rows that hold something, with their cells stripped. Comments and ruled lines are left out."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    return split_rows(chain(head, lines), separator_of(head))


def separator_of(head: Iterable[str]) -> str:
    """The separator on the most lines, or a space. A title may hold other ones, and numbers a comma."""
    filled = [line.strip(" \r\n") for line in head if line.strip()]
    votes = {mark: sum(mark in line for line in filled) for mark in reversed(_SEPARATORS)}
    best = max(votes, key=votes.__getitem__)
    return best if 2 * votes[best] > sum(not _is_comment(line) for line in filled) or votes[best] > 1 else " "


def split_rows(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(
        ("" if _is_comment(line) else line for line in lines), delimiter=separator, skipinitialspace=True
    )
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if not all(not cell or _RULE.fullmatch(cell) for cell in cells):
                yield Row(first_line + reader.line_num - 1, cells)
    except csv.Error as error:
        raise InputError(f"line {first_line + reader.line_num - 1}: {error}") from None


def plain(cell: str) -> str:
    """A cell in lower case, and `1.00` as `1`."""
    whole = _WHOLE_NUMBER.fullmatch(cell)
    return whole[1] if whole else cell.lower()


def as_text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula. `from_text` undoes it."""
    return f"'{name}" if name.startswith(tuple("=+-@'")) else name


def from_text(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("# ", "//", "```"))
