"""A gate-level simulator with memories, which runs 64 copies of a design, one in each bit of a word.

A sample of a folded model can take many thousands of ticks, so the loops over the gates are compiled.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...simulation.jit import I64, Host, Kernel, Value, Variable, function
from ..proof.cells import Net, Unreadable
from ..proof.gates import LEAF, XOR
from ..proof.literals import TRUE, literal_of, node_of
from .readback import Memory, MemoryPort, WrittenDataflow

COPIES = 64
ALL = np.uint64(2**COPIES - 1)

Words = NDArray[np.uint64]


class GateSimulator:
    """`values` has a word for each literal. Set the inputs, `settle`, read what is `watched`, and `clock`."""

    def __init__(self, design: WrittenDataflow, inputs: Sequence[Net], watched: Sequence[Net]) -> None:
        memories = design.memories
        read_data = [net for memory in memories for port in memory.reads for net in port.data]
        pins = [net for memory in memories for port in memory.reads for net in port.address]
        pins += [net for memory in memories for port in memory.writes for net in chain(*port)]
        self.machine = machine = design.machine([*inputs, *read_data], [*watched, *pins])
        self.literals = dict(zip([*inputs, *read_data], machine.inputs, strict=True))
        self.literals |= zip([*watched, *pins], machine.outputs, strict=True)
        self.values: Words = np.zeros(2 * len(machine.gates.nodes), np.uint64)
        self.values[TRUE::2] = ALL
        self._arrays: list[NDArray[np.generic]] = []  # The kernels have only their addresses.

        # The gates that need nothing from a memory come first, since they give the addresses.
        late = set(map(node_of, machine.inputs[len(inputs) :]))
        early_gates: list[tuple[int, ...]] = []
        late_gates: list[tuple[int, ...]] = []
        for node in machine.cone(machine.outputs):
            kind, a, b = machine.gates.nodes[node]
            if kind != LEAF:
                if node_of(a) in late or node_of(b) in late:
                    late.add(node)
                (late_gates if node in late else early_gates).append((literal_of(node), a, b, kind == XOR))
        self.size = len(early_gates) + len(late_gates) + len(machine.registers) + len(read_data)
        addresses = (net for memory in memories for port in memory.reads for net in port.address)
        if any(node_of(self.literals[net]) in late for net in addresses):
            raise Unreadable("it has a memory that is addressed by another within a tick")

        contents = [self._keep(_contents(memory)) for memory in memories]
        reads = [self._port(port, at) for m, at in zip(memories, contents, strict=True) for port in m.reads]
        writes = [self._port(port, at) for m, at in zip(memories, contents, strict=True) for port in m.writes]
        # A register's next value goes to a spare word first, since it may be another register's output.
        spare = self._keep(np.zeros(len(machine.registers) + 1, np.uint64))
        registers = [list(pair) for pair in machine.registers.items()]
        self._settling = [
            self._call(_gates, early_gates),
            self._call(_read_ports, reads),
            self._call(_gates, late_gates),
        ]
        self._clocking = [self._call(_write_ports, writes), self._call(_registers, registers, spare)]

    def indices(self, nets: Sequence[Net]) -> NDArray[np.intp]:
        return np.array([self.literals[net] for net in nets], np.intp)

    def set(self, literals: NDArray[np.intp], words: Words) -> None:
        self.values[literals], self.values[literals ^ 1] = words, ~words

    def settle(self) -> None:
        for call in self._settling:
            call()

    def clock(self) -> None:
        for call in self._clocking:
            call()

    def _keep(self, array: NDArray[np.generic]) -> int:
        self._arrays.append(array)
        return array.ctypes.data

    def _port(self, port: MemoryPort, contents: int) -> tuple[int, ...]:
        tables = (self._keep(self.indices(nets).astype(np.int64)) for nets in port)
        return contents, len(port.address), len(port.data), *tables

    def _call(self, kernel: object, rows: Sequence[Sequence[int]], extra: int = 0) -> "partial[int]":
        table = self._keep(np.array(rows, np.int64))
        return partial(function(Host.detect(), 4, kernel), self.values.ctypes.data, table, len(rows), extra)


def _contents(memory: Memory) -> Words:
    """A word for each bit at each address. What has no initial value is random."""
    rows = 1 << max(len(port.address) for port in (*memory.reads, *memory.writes))
    words = np.random.default_rng(0).integers(0, ALL, rows * memory.width, np.uint64)
    digits = np.frombuffer(memory.contents.encode(), np.uint8)[: len(words)]
    words[: len(digits)][digits == ord("0")] = 0
    words[: len(digits)][digits == ord("1")] = ALL
    return words


def _at(array: Value, index: Value | int) -> Value:
    return (array + index * 8).load(I64)


def _store_literal(values: Value, literal: Value, word: Value) -> None:
    (values + literal * 8).store(word)
    (values + (literal ^ 1) * 8).store(word ^ -1)


def _gates(kernel: Kernel) -> Value:
    """A row has a gate's literal, its two operands, and whether it is an XOR."""
    values, table, count, _ = kernel.arguments(4)
    with kernel.loop(count) as index:
        row = table + index * 32
        a, b = _at(values, _at(row, 1)), _at(values, _at(row, 2))
        _store_literal(values, _at(row, 0), _at(row, 3).compare("!=", 0).choose(a ^ b, a & b))
    return count


def _registers(kernel: Kernel) -> Value:
    """A row has the literals of a register's output and input."""
    values, table, count, spare = kernel.arguments(4)
    with kernel.loop(count) as index:
        (spare + index * 8).store(_at(values, _at(table + index * 16, 1)))
    with kernel.loop(count) as index:
        _store_literal(values, _at(table + index * 16, 0), _at(spare, index))
    return count


def _read_ports(kernel: Kernel) -> Value:
    return _ports(kernel, writing=False)


def _write_ports(kernel: Kernel) -> Value:
    return _ports(kernel, writing=True)


def _ports(kernel: Kernel, *, writing: bool) -> Value:
    """The copies that have the same address are served together. Mostly that is all of them."""
    values, table, count, _ = kernel.arguments(4)
    with kernel.loop(count) as index:
        contents, address_bits, width, address, data, enables = (
            _at(table + index * 48, at) for at in range(6)
        )
        waiting = Variable(kernel.constant(I64, -1))
        with kernel.loop(kernel.constant(I64, COPIES)) as copy:
            is_waiting = (waiting.value >> copy & 1).compare("!=", 0)
            with kernel.builder.if_then(is_waiting.raw):
                row, alike = Variable(kernel.constant(I64, 0)), Variable(waiting.value)
                with kernel.loop(address_bits) as place:
                    word = _at(values, _at(address, place))
                    bit = word >> copy & 1
                    row.value = row.value | bit << place
                    alike.value = alike.value & (word ^ (bit - 1))  # The copies with the same bit.
                waiting.value = waiting.value ^ alike.value
                with kernel.loop(width) as column:
                    cell, literal = contents + (row.value * width + column) * 8, _at(data, column)
                    stored, wire = cell.load(I64), _at(values, literal)
                    if writing:  # `a ^ (a ^ b) & mask` takes b where the mask is 1, and a elsewhere.
                        cell.store(stored ^ (stored ^ wire) & alike.value & _at(values, _at(enables, column)))
                    else:
                        _store_literal(values, literal, wire ^ (stored ^ wire) & alike.value)
    return count
