"""The lines below a stimulus's header, as bits.

`ColumnMap.by_cells` says what a line means, and reports the errors. The two other readers are fast paths:
they take a whole block of regular lines at once with NumPy, and return None for anything else.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._support.arrays import Bits
from ...errors import InputError, shown
from ..tables.sheet import BIT_WORDS, Row, plain_number, split_rows

_NUMBER = re.compile(r"0|[1-9][0-9]{0,4000}|0x(_?[0-9a-f])+|0b(_?[01])+")
_HINTS = {
    r"-|x": "a stimulus has no don't-cares, so give a value, or remove the row if it holds units",
    r"0[0-9]+": "write 0b before binary, and decimal with no leading zero",
    r"[1-9][0-9]{0,2}([.,'\s][0-9]{3})+": "write it with no thousands separator or decimals",
    r"[0-9.,]+e\+?[0-9]+": "a spreadsheet has rounded it, so format the column as text",
    r"-[0-9]+": "write a negative number as its two's complement",
}
# For each prefix, the base and the most digits that are sure to fit 64 bits.
_NOTATIONS = {b"0x": (16, 16), b"0b": (2, 64), b"": (10, 19)}
_CELL = re.compile(
    rb'(?P<before>(?P<quote>"?)(?P<prefix>0x|0b|))[0-9a-fA-F]+(?P<after>(?P<decimals>[.,]00?)?(?P=quote))'
)
_DIGITS = np.array(
    [int(c, 16) if c in "0123456789abcdefABCDEF" else 255 for c in map(chr, range(256))], np.uint8
)


@dataclass(frozen=True)
class ColumnMap:
    """`columns` gives, for each column of inputs, the inputs that it sets from the lowest bit up.

    The `binary` columns hold a digit for each bit, and no prefix.
    """

    separator: str
    header: Row
    columns: dict[int, list[int]]
    inputs: int
    binary: frozenset[int] = frozenset()

    def bits(self, text: str, first_line: int) -> Bits:
        """The rows in some whole lines, each ending in a newline."""
        if not self.binary:
            for reader in (self._by_characters, self._by_numbers):
                if (bits := reader(text)) is not None:
                    return bits
        return self.by_cells(text, first_line)

    def by_cells(self, text: str, first_line: int) -> Bits:
        lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
        rows, names = list(split_rows(lines, self.separator, first_line)), self.header.cells
        numbers: dict[int, list[bytes]] = {column: [] for column in self.columns}
        readers = [(column, len(targets), numbers[column]) for column, targets in self.columns.items()]
        known: dict[tuple[str, int, bool], bytes] = {}
        for line, cells in rows:
            if any(cells[len(names) :]):
                raise InputError(
                    f"line {line}: the header has {len(names)} columns, but this row has {len(cells)}"
                )
            cells += [""] * (len(names) - len(cells))
            for column, width, found in readers:
                if (key := (cells[column], width, column in self.binary)) not in known:
                    try:
                        known[key] = cell_number(*key).to_bytes(-(-width // 8), "little")
                    except InputError as error:
                        raise InputError(f"line {line}: {shown(names[column])}: {error}") from None
                found.append(known[key])
        return self._placed(
            len(rows), {c: np.frombuffer(b"".join(found), np.uint8) for c, found in numbers.items()}
        )

    def _by_characters(self, text: str) -> Bits | None:
        """Lines in which every cell is one bit."""
        if self.separator != " " and " " in text:
            text = text.replace(" ", "")
        for word, bit in (("TRUE", "1"), ("FALSE", "0"), ("True", "1"), ("False", "0")):
            text = text.replace(word, bit) if word[0] in text else text
        raw = text.encode()
        ones = (self.separator.join("1" * len(self.header.cells)) + "\n").encode()  # A line such as 1,1,1.
        if len(raw) % len(ones):
            return None
        # Read each cell and its separator as one 16-bit word. "0" and "1" differ only in the lowest bit, so
        # setting that bit turns every valid line into the line of ones.
        pairs = np.frombuffer(raw, "<u2").reshape(-1, len(self.header.cells))
        if (pairs | 1).tobytes() != ones * len(pairs):
            return None
        cells = pairs.astype(np.uint8)
        cells &= 1
        if self.columns == {at: [at] for at in range(self.inputs)}:
            return cells[:, : self.inputs]
        bits = np.zeros((len(cells), self.inputs), np.uint8)
        bits[:, [targets[0] for targets in self.columns.values()]] = cells[:, list(self.columns)]
        return bits

    def _by_numbers(self, text: str) -> Bits | None:
        """Lines in which each column of inputs keeps to one notation and 64 bits."""
        if not self.columns or self.separator == " " or "#" in text or "//" in text:
            return None
        text = text.replace(f"{self.separator} ", self.separator) if " " in text else text
        raw, width = np.frombuffer(text.encode(), np.uint8), len(self.header.cells)
        is_newline = raw == ord("\n")
        ends = np.flatnonzero(is_newline | (raw == ord(self.separator)))
        count = np.count_nonzero(is_newline)
        if len(ends) != count * width or not is_newline[ends[width - 1 :: width]].all():
            return None
        starts = np.concatenate([[0], ends[:-1] + 1])
        # Quotes elsewhere than around the numbers could hide separators.
        quoted = sum(raw[starts[column]] == ord('"') for column in self.columns)
        if np.count_nonzero(raw == ord('"')) != 2 * quoted * count:
            return None
        numbers = {}
        for column, targets in self.columns.items():
            values = _values(raw, starts[column::width], ends[column::width])
            if values is None or len(targets) > 64 or int(values.max()) >> len(targets):
                return None
            numbers[column] = values.astype("<u8").view(np.uint8).reshape(-1, 8)[:, : -(-len(targets) // 8)]
        return self._placed(int(count), numbers)

    def _placed(self, rows: int, numbers: dict[int, Bits]) -> Bits:
        """The rows of bits, from each column's numbers as bytes with the lowest first."""
        picks, start = np.empty(self.inputs, np.intp), 0
        parts = [np.empty((rows, 0), np.uint8)]
        for column, targets in self.columns.items():
            parts.append(numbers[column].reshape(rows, -(-len(targets) // 8)))
            picks[targets] = range(start, start + len(targets))
            start += 8 * parts[-1].shape[1]
        bits = np.unpackbits(np.hstack(parts), bitorder="little").reshape(rows, start)
        return bits[:, : self.inputs] if (picks == np.arange(self.inputs)).all() else bits.take(picks, axis=1)


def _values(raw: Bits, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.uint64] | None:
    """The numbers in these cells, by Horner's rule, if all are written like the first."""
    form = _CELL.fullmatch(raw[starts[0] : ends[0]].tobytes())
    if not form:
        return None
    before, prefix, after = form["before"], form["prefix"], form["after"]
    base, most = _NOTATIONS[prefix]
    if prefix and form["decimals"]:
        return None
    starts, ends = starts + len(before), ends - len(after)
    for places, text in ((starts - len(before), before), (ends, after)):
        if any((raw.take(places + at, mode="clip") != byte).any() for at, byte in enumerate(text)):
            return None
    lengths = ends - starts
    shortest, longest = lengths.min(), lengths.max()
    if shortest < 1 or longest > most:
        return None
    if not prefix and longest > 1 and ((raw[starts] == ord("0")) & (lengths > 1)).any():
        return None
    values = np.zeros(len(ends), np.uint64)
    for place in range(longest, 0, -1):
        digits = _DIGITS.take(raw.take(ends - place, mode="clip"))
        if place > shortest:
            digits *= lengths >= place  # Clears shorter cells; far quicker than assigning through a mask.
        if digits.max() >= base:
            return None
        values *= base
        values += digits
    return values


def is_binary(cell: str, width: int) -> bool:
    return len(cell) == width and not cell.strip("01")


def cell_number(cell: str, width: int, binary: bool = False) -> int:
    if binary:
        if not is_binary(cell, width):
            raise InputError(f"must be {width} binary digits like the rows above, not {shown(cell)}")
        return int(cell, 2)
    text = plain_number(cell, width)
    # On a bus, F would more likely be a hexadecimal digit.
    if text in (BIT_WORDS if width == 1 else ("false", "true")):
        return BIT_WORDS[text]
    if _NUMBER.fullmatch(text) and int(text, 0) < 1 << width:
        return int(text, 0)
    wanted = "0 or 1" if width == 1 else f"a number that fits {width} bits"
    hint = next((f"; {hint}" for form, hint in _HINTS.items() if width > 1 and re.fullmatch(form, text)), "")
    raise InputError(f"must be {wanted}, not {shown(cell) if cell else 'empty'}{hint}")
