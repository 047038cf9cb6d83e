"""Rows and their answers as a table to read: a column for each port, with a bus as a number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np

from ..arrays import Bits
from ..network import Network
from ..ports import Port, group_ports

_WIDEST_BINARY, _WIDEST_DECIMAL = 32, 64


def table_lines(
    network: Network, pairs: Iterable[tuple[Bits, Bits]], counted: str | None, *, in_binary: bool
) -> Iterator[str]:
    """The lines for `Simulator.pairs`. `counted` heads a column of row numbers."""
    done = 0
    widths: list[int] = []
    for rows, answers in pairs:
        columns = [[counted, *map(str, range(done, done + len(rows)))]] if counted else []
        columns += _columns(network.inputs, rows, in_binary)
        columns += [["|"] * (len(rows) + 1), *_columns(list(network.outputs), answers, in_binary)]
        lines = list(zip(*columns, strict=True))[bool(widths) :]
        widths = [
            max(least, *map(len, cells)) for cells, least in zip(columns, widths or repeat(0), strict=False)
        ]
        yield from ("  ".join(map(str.rjust, line, widths)) + "\n" for line in lines)
        done += len(rows)


def _columns(names: Sequence[str], bits: Bits, in_binary: bool) -> Iterator[list[str]]:
    place = {name: index for index, name in enumerate(names)}
    for port in group_ports(names):
        words = np.packbits(bits[:, [place[bit] for bit in port.bits]], axis=1, bitorder="little")
        numbers = (int.from_bytes(word.tobytes(), "little") for word in words)
        if in_binary and 1 < (width := len(port.bits)) <= _WIDEST_BINARY:
            yield [f"{port.name}[{width - 1}:0]", *(f"{number:0{width}b}" for number in numbers)]
        else:
            yield [port.name, *map(_notation(port), numbers)]


def _notation(port: Port) -> Callable[[int], str]:
    if (port.name, len(port.bits)) == ("byte", 8):
        return lambda value: repr(bytes([value]))[1:]
    return str if len(port.bits) <= _WIDEST_DECIMAL else hex
