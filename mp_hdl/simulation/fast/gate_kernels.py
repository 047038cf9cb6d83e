"""Kernels that compute gates on words, in which each bit, or the one byte, belongs to a stream.

A gate kernel takes a table, a count of gates and the memory. The table holds each gate's offsets into the
memory, its own last, and the kernel returns where its part of the table ends.
"""

from collections import deque
from functools import cache, partial
from typing import Any

from .jit import I8, I32, I64, Kernel, Value, Variable, Vector
from .program import Shape

COUNTER_BITS = 4
ROUND = 1 << COUNTER_BITS


def step_kernel(k: Kernel, width: int) -> Value:
    """For each row: set the inputs, compute each group of gates, and read the outputs."""
    rows, results, steps, memory, groups, table, other_table = k.arguments(7)
    word = _word(width)
    inputs, outputs, group_count = ((groups + 8 * field).load(I64) for field in range(3))
    this, other, row, result = map(Variable, (table, other_table, rows, results))
    with k.loop(steps):
        with k.loop(inputs * width, width) as offset:
            (memory + offset).store((row.value + offset).load(word))
        at = Variable(this.value)
        with k.loop(group_count * 16, 16) as offset:
            group = groups + offset + 24
            at.value = k.call(group.load(I64), at.value, (group + 8).load(I64), memory)
        with k.loop(outputs) as output:
            (result.value + output * width).store((memory + (at.value + output * 4).entry(0)).load(word))
        row.value += inputs * width
        result.value += outputs * width
        this.value, other.value = other.value, this.value
    return steps


def small_gate_kernel(k: Kernel, width: int, shape: Shape) -> Value:
    """Gates of one shape."""
    table, count, memory = k.arguments(3)
    at, fanin = Variable(table), len(shape.weights)
    with k.loop(count):
        sources = [(memory + at.value.entry(index)).load(_word(width)) for index in range(fanin)]
        fires = _by_adding(k, shape, sources) if width == 1 else _by_cases(k, width, shape, sources)
        (memory + at.value.entry(fanin)).store(fires)
        at.value += 4 * (fanin + 1)
    return at.value


def wide_gate_kernel(k: Kernel, width: int) -> Value:
    """Any gates. It adds a column of the weights at a time, and compares each bit of the sum as it is done.

    A gate's table is a list of columns, and a list starts with its length. A column has a list of single
    sources, each with a word that may invert it; lists of rounds of plain and of inverted sources; the
    inverse of the threshold's bit; and a place for the sum's bit. A round is 16 sources and a place for the
    counter's carry. Single sources are too few to make a carry.
    """
    table, count, memory = k.arguments(3)
    word = _word(width)
    zeros, ones = k.constant(word, 0), _ones(k, width)
    at = Variable(table)

    def next_entry() -> Value:
        entry = at.value.entry(0)
        at.value += 4
        return entry

    def next_word() -> Value:
        return (memory + next_entry()).load(word)

    def add_singles(counter: list[Variable]) -> None:
        with k.loop(next_entry()):
            carry = next_word() ^ next_word()
            for bit in counter:
                bit.value, carry = bit.value ^ carry, bit.value & carry

    def add_rounds(counter: list[Variable], flip: Value) -> None:
        # An adder's inverted inputs give its inverted outputs, so inverting the counter is enough.
        rounds = next_entry()
        with k.builder.if_then(rounds.compare(">", 0).raw):
            for bit in counter:
                bit.value ^= flip
            with k.loop(rounds):
                column = deque((memory + offset).load(word) for offset in at.value.entries(ROUND))
                at.value += 4 * ROUND
                for bit in counter:
                    bit.value, column = _add_column(k, bit.value, column)
                (memory + next_entry()).store(column[0] ^ flip)
            for bit in counter:
                bit.value ^= flip

    with k.loop(count):
        counter = [Variable(zeros) for _ in range(COUNTER_BITS)]
        reached = Variable(ones)
        with k.loop(next_entry()):
            add_singles(counter)
            add_rounds(counter, zeros)
            add_rounds(counter, ones)
            done, *higher = (bit.value for bit in counter)
            lenient = next_word()
            reached.value = reached.value & (done | lenient) | done & lenient
            (memory + next_entry()).store(done)
            for bit, value in zip(counter, [*higher, zeros], strict=True):
                bit.value = value
        (memory + next_entry()).store(reached.value)
    return at.value


def _word(width: int) -> Any:
    return I8 if width == 1 else Vector(I32, width // 4)


def _ones(k: Kernel, width: int) -> Value:
    return k.constant(_word(width), 1 if width == 1 else -1)


def _by_adding(k: Kernel, shape: Shape, sources: list[Value]) -> Value:
    kind = I8 if sum(map(abs, shape.weights)) < 128 else I32
    terms = [
        source.cast("zext", kind) * weight for source, weight in zip(sources, shape.weights, strict=True)
    ]
    return sum(terms, k.constant(kind, 0)).compare(">=", shape.threshold).cast("zext", I8)


def _by_cases(k: Kernel, width: int, shape: Shape, sources: list[Value]) -> Value:
    """The gate's decision diagram, which takes one instruction for each node on AVX-512."""
    zeros, ones = k.constant(_word(width), 0), _ones(k, width)

    @cache
    def node(index: int, off: Value, on: Value) -> Value:
        if shape.weights[index] > 0:
            return off | sources[index] & on
        return on | (sources[index] ^ ones) & off

    @cache
    def reaches(index: int, threshold: int) -> Value:
        rest = Shape(shape.weights[index:], threshold)
        if threshold <= rest.least:
            return ones
        if threshold > sum(rest.weights) - rest.least:
            return zeros
        off, on = reaches(index + 1, threshold), reaches(index + 1, threshold - rest.weights[0])
        return off if off is on else node(index, off, on)

    return reaches(0, shape.threshold)


def _add_column(k: Kernel, bit: Value, column: deque[Value]) -> tuple[Value, deque[Value]]:
    """The sum's bit, and the carries. `bit` comes last, so that one round barely waits for another."""
    column.append(bit)
    carries: deque[Value] = deque()
    while len(column) > 1:
        total, carry = _full_adder(k, column.popleft(), column.popleft(), column.popleft())
        column.insert(len(column) - 1, total)
        carries.append(carry)
    return column[0], carries


def _full_adder(k: Kernel, a: Value, b: Value, c: Value) -> tuple[Value, Value]:
    if a.type != Vector(I32, 16):
        either = a ^ b
        return either ^ c, a & b | either & c
    # The instruction overwrites an operand. Taking the carry from the sum, not from `c`, saves a copy.
    by_truth_table = partial(k.intrinsic, "llvm.x86.avx512.pternlog.d.512", a.type)
    total = by_truth_table(c, a, b, k.constant(I32, 0x96))
    return total, by_truth_table(a, b, total, k.constant(I32, 0xD4))
