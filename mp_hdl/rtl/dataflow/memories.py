# amaranth: UnusedElaboratable=no
"""RAMs and ROMs with a registered read, in block RAM or in logic as the estimator chose."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from amaranth.hdl import Cat, Const, Module, Signal, Value
from amaranth.lib import memory

from ..._support.arrays import Bits, as_numbers
from ...dataflow.estimate import DUAL_LUTS, Estimator
from ...ir.number_format import Integers
from ...ir.target import DualLut
from ..words import chunks, concatenate
from .parts import delayed, selected

_SLICE_BITS = 144  # A wide ROM is cut into slices, each of which fills the block RAMs of any family.


def ram(
    m: Module,
    name: str,
    depth: int,
    style: str,
    *,
    write: tuple[Value, Value, Value],
    read: tuple[Value, Value],
) -> Value:
    """`write` is an enable, an address and the data; `read` is an enable and an address.

    The data comes a tick later. What is read from an address while it is written must go unused.
    """
    enable, address, data = write
    attrs = {"ram_style": style, "no_rw_check": 1}
    m.submodules[name] = storage = memory.Memory(shape=len(data), depth=depth, init=[], attrs=attrs)
    writer = storage.write_port()
    reader = storage.read_port()
    m.d.comb += [writer.en.eq(enable), writer.addr.eq(address), writer.data.eq(data)]
    m.d.comb += [reader.en.eq(read[0]), reader.addr.eq(read[1])]
    return reader.data


def number_rom(
    m: Module, name: str, table: Integers, bits: int, address: Value, estimator: Estimator
) -> list[Value]:
    """A `rom` of `[rows, words]` numbers, each kept modulo `2**bits`."""
    digits = (table[..., np.newaxis] >> np.arange(bits) & 1).astype(np.uint8)
    return rom(m, name, digits.reshape(len(table), -1), bits, address, estimator)


def rom(m: Module, name: str, table: Bits, bits: int, address: Value, estimator: Estimator) -> list[Value]:
    """The row of `table` at `address`, a tick later, as words of `bits`.

    A constant column is not stored, and equal columns are stored once.
    """
    depth = len(table)
    style, dual_lut = estimator.rom(*table.shape).style, estimator.target.resources.dual_lut
    columns = [column.tobytes() for column in table.T]
    # For each distinct column: the word that it is read from, and its bit in that word.
    places = {bytes([0] * depth): (0, 0), bytes([1] * depth): (0, 1)}
    sources: list[Value] = [Const(0b10, 2)]
    stored = [column for column in dict.fromkeys(columns) if column not in places]
    for number, part in enumerate(chunks(stored, _SLICE_BITS)):
        places |= {column: (len(sources), bit) for bit, column in enumerate(part)}
        contents = np.frombuffer(b"".join(part), np.uint8).reshape(-1, depth).T
        if dual_lut and style == DUAL_LUTS:
            sources.append(_in_dual_luts(m, f"{name}{number}", contents, address, dual_lut))
        else:
            sources.append(_in_memory(m, f"{name}{number}", contents, address, style))

    def word(its_columns: Sequence[bytes]) -> Value:
        runs = groupby((places[column] for column in its_columns), lambda place: place[0])
        return concatenate([selected(sources[source], (bit for _, bit in run), 1) for source, run in runs])

    return [word(each) for each in chunks(columns, bits)]


def _in_memory(m: Module, name: str, contents: Bits, address: Value, style: str) -> Value:
    depth, width = contents.shape
    init = as_numbers(contents)
    m.submodules[name] = storage = memory.Memory(
        shape=width, depth=depth, init=init, attrs={"rom_style": style}
    )
    reader = storage.read_port()
    m.d.comb += reader.addr.eq(address)
    return reader.data


def _in_dual_luts(m: Module, name: str, contents: Bits, address: Value, dual_lut: DualLut) -> Value:
    depth, width = contents.shape
    row = Signal(range(depth), name=f"{name}_row")
    m.d.comb += row.eq(address)
    columns = as_numbers(contents.T) + [0] * (width % 2)
    outputs = [Signal(name=f"{name}_column{number}") for number in range(len(columns))]
    for pair, its_outputs in zip(chunks(columns, 2), chunks(outputs, 2), strict=True):
        m.submodules += dual_lut.cell(row, pair, its_outputs)
    return delayed(m, f"{name}_data", Cat(outputs[:width]))
