"""Kernels that compute gates on words, in which each bit, or the one byte, belongs to a stream.

A gate kernel takes a table, a count of gates and the memory. The table holds each gate's offsets into the
memory, its own last, and the kernel returns where its part of the table ends.
"""

from functools import cache, lru_cache
from typing import Any

from ..jit import I8, I32, I64, Kernel, Value, Variable, Vector
from .program import GateRule


def step_kernel(k: Kernel, width: int) -> Value:
    """For each row: set the inputs, compute each group of gates, and read the outputs."""
    rows, results, steps, memory, groups, table, other_table = k.arguments(7)
    word = word_type(width)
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
        # Even and odd steps have their own tables.
        this.value, other.value = other.value, this.value
    return steps


def small_gate_kernel(k: Kernel, width: int, rule: GateRule) -> Value:
    """Gates of one rule."""
    table, count, memory = k.arguments(3)
    at, fanin = Variable(table), len(rule.weights)
    with k.loop(count):
        sources = [(memory + at.value.entry(index)).load(word_type(width)) for index in range(fanin)]
        fires = by_adding(k, rule, sources) if width == 1 else _by_bdd(k, width, rule, sources)
        (memory + at.value.entry(fanin)).store(fires)
        at.value += 4 * (fanin + 1)
    return at.value


def mux_kernel(k: Kernel, width: int) -> Value:
    """Multiplexers, one for each BDD node of a gate whose rule is too rare for a kernel of its own."""
    table, count, memory = k.arguments(3)
    with k.loop(count * 16, 16) as offset:
        source, off, on, target = (memory + (table + offset).entry(index) for index in range(4))
        low, select, high = (address.load(word_type(width)) for address in (off, source, on))
        target.store(low ^ (select & (low ^ high)))
    return table + count * 16


def word_type(width: int) -> Any:
    return I8 if width == 1 else Vector(I32, width // 4)


def ones_word(k: Kernel, width: int) -> Value:
    return k.constant(word_type(width), 1 if width == 1 else -1)


def by_adding(k: Kernel, rule: GateRule, sources: list[Value]) -> Value:
    """For one stream: add up the weights, and compare."""
    kind = I8 if max(sum(map(abs, rule.weights)), abs(rule.threshold)) < 128 else I32
    terms = [source.cast("zext", kind) * weight for source, weight in zip(sources, rule.weights, strict=True)]
    return sum(terms, k.constant(kind, 0)).compare(">=", rule.threshold).cast("zext", I8)


def _by_bdd(k: Kernel, width: int, rule: GateRule, sources: list[Value]) -> Value:
    """For bit-sliced words: evaluate the gate's BDD. On AVX-512 each node is one instruction.

    A threshold function is unate, so one child of a node implies the other, and the node is an AND-OR.
    """
    ones = ones_word(k, width)
    values = [k.constant(word_type(width), 0), ones]
    nodes, root = threshold_bdd(rule)
    for index, off, on in nodes:
        if rule.weights[index] > 0:
            values.append(values[off] | (sources[index] & values[on]))
        else:
            values.append(values[on] | ((sources[index] ^ ones) & values[off]))
    return values[root]


@lru_cache(maxsize=4096)
def threshold_bdd(rule: GateRule) -> tuple[list[tuple[int, int, int]], int]:
    """The nodes of a small gate's reduced ordered BDD, children first, and the number of its root.

    Numbers 0 and 1 are the constants, and the nodes count from 2. A node is a source's index, and its
    children for that source at 0 and at 1. A simulation checks the compilers, so it does not use their BDDs.
    """
    nodes: dict[tuple[int, int, int], int] = {}

    @cache
    def reaches(index: int, threshold: int) -> int:
        """The node for: the sources from `index` on reach `threshold`."""
        rest = GateRule(rule.weights[index:], threshold)
        if threshold <= rest.least:
            return 1
        if threshold > rest.most:
            return 0
        off, on = reaches(index + 1, threshold), reaches(index + 1, threshold - rest.weights[0])
        return off if off == on else nodes.setdefault((index, off, on), 2 + len(nodes))

    root = reaches(0, rule.threshold)
    return list(nodes), root
