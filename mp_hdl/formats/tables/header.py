"""Finding a truth table's header among the titles above it and the rows below it."""

import re
from collections.abc import Sequence

from ...errors import InputError, shown
from ...frontends.tables.table import OPEN
from .sheet import BAR, BIT_WORDS, HEAD_LINES, WORD_PAIRS, Row, bus_bits, plain

SYMBOLS = {word: str(bit) for word, bit in BIT_WORDS.items()}
SYMBOLS |= dict.fromkeys(("-", "x", "*", "?", "dc", "\N{EN DASH}", "\N{EM DASH}"), OPEN)
_UNIT = re.compile(r"\(.*\)|\[.*\]|bits?|bool(ean)?|0/1|", re.IGNORECASE)


def split_header(rows: Sequence[Row]) -> tuple[Sequence[Row], Row | None, Sequence[Row]]:
    """The rows of titles, the header if there is one, and the rows of values."""
    start = _first_values(rows[:HEAD_LINES])
    if not start:
        return [], None, rows
    at = start - 1
    if at and _may_be_header(rows[at - 1], rows[at]):
        if not all(map(_UNIT.fullmatch, rows[at].cells)):
            first, second = (f"line {row.line}, {shown(','.join(row.cells))}" for row in rows[at - 1 : start])
            raise InputError(
                f"the header may be {first}, or {second}; remove the other line, or correct it if it is a row"
            )
        at -= 1
    return rows[:at], rows[at], rows[start:]


def _first_values(head: Sequence[Row]) -> int:
    """The first row that is mostly bits, or is below the title of a bus."""
    filled = [[plain(cell) for cell in row.cells if cell not in BAR] for row in head]
    for at, cells in enumerate(filled):
        if len(cells) < 2:
            continue
        bits = sum(cell in SYMBOLS for cell in cells)
        half_bits = 2 * bits == len(cells) == len(filled[-1]) and at > 0
        if (2 * bits > len(cells) or half_bits) and not _are_names(head[at], head[at + 1 :]):
            return at
        if at + 1 < len(head) and any(map(bus_bits, head[at].cells)):
            return at + 1
    has_equation = any("=" in cell for cells in filled for cell in cells)
    hint = "; a file of equations must end in .expr" if has_equation else ""
    raise InputError(f"a truth table needs rows of 0 and 1 in two or more columns, and there are none{hint}")


def _are_names(row: Row, below: Sequence[Row]) -> bool:
    """Columns may be named x, y or f. Such a row is a header if it has a word that no row below uses."""
    cells = [cell for cell in row.cells if cell not in BAR]
    if len(set(cells)) < len(cells) or any(plain(cell) in ("0", "1", "-") for cell in cells):
        return False
    for at, title in enumerate(map(plain, row.cells)):
        used = {plain(cell) for other in below for cell in other.cells[at : at + 1]}
        spellings = used.union(*(pair for pair in WORD_PAIRS if not used.isdisjoint(pair)))
        if title not in spellings and not used.isdisjoint(SYMBOLS):
            return True
    return False


def _may_be_header(row: Row, below: Row) -> bool:
    """Whether a row has a name of its own for each column that the next line fills."""
    names = [cell for cell in row.cells if cell]
    return (
        row.line + 1 == below.line
        and len(set(names)) == len(names) >= sum(map(bool, below.cells))
        and len(row.cells) <= len(below.cells)
    )
