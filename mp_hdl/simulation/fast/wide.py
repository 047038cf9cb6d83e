"""Gates of any fan-in and any weights, by bit-sliced carry-save adders (the Harley-Seal population count).

A gate's sum is added a column of the weights at a time, in a counter of four words, and each bit is compared
with the threshold's as it is done. A source with a negative weight counts when it is 0. The counter's carries
are more sources for the column four places up. Gates go in pairs, so that the processor has work while one
waits for its adders.

A pair's table is a list of columns, then the gates' places. A list starts with its length, and has each item
once for each gate. A column has:
- a list of single sources, too few to make a carry, each with a word that may invert it;
- a list of plain rounds and a list of inverted rounds, each 16 sources and a place for the carry;
- a word that is the inverse of the threshold's bit, and a place for the sum's bit.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, zip_longest
from typing import NamedTuple

from ..jit import I32, Kernel, Value, Variable, Vector
from .gate_kernels import ones_word, word_type
from .sums import SumNode

TOGETHER = 2
_COUNTER_BITS = 4
_ROUND = 1 << _COUNTER_BITS
_MOST_SINGLES = 3


class _Column(NamedTuple):
    singles: list[list[int]]
    plain: list[list[int]]
    inverted: list[list[int]]
    end: list[int]


class WideTable:
    """Writes entries: a signal, or ~n for a plain number n. It uses the words from `zeros` up to `words`."""

    def __init__(self, zeros: int) -> None:
        self._zeros, self.ones = zeros, zeros + 1
        self._unread = zeros + 2  # Takes the results that nothing needs. The carries' words follow it.
        self.words = zeros + 3

    def entries(self, nodes: Sequence[SumNode]) -> list[int]:
        """For up to `TOGETHER` nodes."""
        zeros, ones, unread = self._zeros, self.ones, self._unread
        carries, absent = count(unread + 1), TOGETHER - len(nodes)
        gates = [list(self._columns(node, carries)) for node in nodes] + [[]] * absent
        self.words = max(self.words, next(carries))
        # Where one gate of a pair has a shorter list, it gets items that add nothing.
        idle = [zeros, zeros], [zeros] * _ROUND + [unread], [ones] * _ROUND + [unread]
        entries = [~max(map(len, gates))]
        for columns in zip_longest(*gates, fillvalue=_Column([], [], [], [ones, unread])):
            *lists, ends = zip(*columns, strict=True)
            for items, filler in zip(lists, idle, strict=True):
                entries.append(~max(map(len, items)))
                for together in zip_longest(*items, fillvalue=filler):
                    for item in together:
                        entries += item
            entries += [entry for end in ends for entry in end]
        return entries + [unread if node.is_sum else node.signals[0] for node in nodes] + [unread] * absent

    def _columns(self, node: SumNode, carries: Iterator[int]) -> Iterator[_Column]:
        waiting = _sources_by_place(node)
        threshold = 0 if node.is_sum else max(0, node.rule.threshold - node.rule.least)
        bits = node.signals if node.is_sum else ()
        most = place = 0  # The most that the counter can hold so far.
        while waiting or most or threshold >> place or place < len(bits):
            not_threshold = self._zeros if (threshold >> place) & 1 else self.ones
            sum_bit = bits[place] if place < len(bits) else self._unread
            column = _Column([], [], [], [not_threshold, sum_bit])
            positive, negative = waiting.pop(place, ([], []))
            # The sources of each sign, with the word that counts for nothing among them.
            signs = (positive, self._zeros), (negative, self.ones)
            for sources, nothing in signs:
                if (left := len(sources) % _ROUND) <= _MOST_SINGLES:
                    column.singles.extend([sources.pop(), nothing] for _ in range(left))
            most += len(column.singles)
            for (sources, nothing), rounds in zip(signs, (column.plain, column.inverted), strict=True):
                for start in range(0, len(sources), _ROUND):
                    some = sources[start : start + _ROUND]
                    most, carry = most + len(some), self._unread
                    if most >= _ROUND:
                        most, carry = _ROUND - 1, next(carries)
                        waiting[place + _COUNTER_BITS][0].append(carry)
                    rounds.append([*some, *[nothing] * (_ROUND - len(some)), carry])
            yield column
            most, place = most >> 1, place + 1


def _sources_by_place(node: SumNode) -> dict[int, tuple[list[int], list[int]]]:
    """For each bit of the weights, the sources with a positive weight and those with a negative one."""
    by_weight = defaultdict(list)
    for source, weight in zip(node.sources, node.rule.weights, strict=True):
        by_weight[weight].append(source)
    places: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for weight, sources in by_weight.items():
        for place in range(weight.bit_length()):
            if (abs(weight) >> place) & 1:
                positive, negative = places[place]
                (negative if weight < 0 else positive).extend(sources)
    return places


def wide_gate_kernel(k: Kernel, width: int) -> Value:
    table, pairs, memory = k.arguments(3)
    word = word_type(width)
    zeros, ones = k.constant(word, 0), ones_word(k, width)
    at = Variable(table)

    def next_entry() -> Value:
        entry = at.value.entry(0)
        at.value += 4
        return entry

    def next_word() -> Value:
        return (memory + next_entry()).load(word)

    def add_singles(counters: list[list[Variable]]) -> None:
        with k.loop(next_entry()):
            for counter in counters:
                carry = next_word() ^ next_word()
                for bit in counter:
                    bit.value, carry = bit.value ^ carry, bit.value & carry

    def add_rounds(counters: list[list[Variable]], flip: Value) -> None:
        # A full adder is self-dual, so inverting the counter before and after saves inverting each source.
        rounds, bits = next_entry(), [bit for counter in counters for bit in counter]
        with k.builder.if_then(rounds.compare(">", 0).raw):
            for bit in bits:
                bit.value ^= flip
            with k.loop(rounds):
                for counter in counters:
                    words = deque(next_word() for _ in range(_ROUND))
                    for bit in counter:
                        bit.value, words = _add_words(k, bit.value, words)
                    (memory + next_entry()).store(words[0] ^ flip)
            for bit in bits:
                bit.value ^= flip

    def compare_and_shift(counter: list[Variable], reached: Variable) -> None:
        """A step of a bit-serial comparator, lowest bit first. It is the carry of `sum + ~threshold + 1`."""
        done, *higher = (bit.value for bit in counter)
        not_threshold = next_word()
        reached.value = (reached.value & (done | not_threshold)) | (done & not_threshold)
        (memory + next_entry()).store(done)
        for bit, value in zip(counter, [*higher, zeros], strict=True):
            bit.value = value

    with k.loop(pairs):
        counters = [[Variable(zeros) for _ in range(_COUNTER_BITS)] for _ in range(TOGETHER)]
        decisions = [Variable(ones) for _ in range(TOGETHER)]
        with k.loop(next_entry()):
            add_singles(counters)
            add_rounds(counters, zeros)
            add_rounds(counters, ones)
            for counter, reached in zip(counters, decisions, strict=True):
                compare_and_shift(counter, reached)
        for reached in decisions:
            (memory + next_entry()).store(reached.value)
    return at.value


def _add_words(k: Kernel, bit: Value, words: deque[Value]) -> tuple[Value, deque[Value]]:
    """The sum's bit, and the carries. `bit` comes last, so that one round barely waits for another."""
    words.append(bit)
    carries: deque[Value] = deque()
    while len(words) > 1:
        total, carry = _full_adder(k, words.popleft(), words.popleft(), words.popleft())
        words.insert(len(words) - 1, total)
        carries.append(carry)
    return words[0], carries


def _full_adder(k: Kernel, a: Value, b: Value, c: Value) -> tuple[Value, Value]:
    if a.type != Vector(I32, 16):
        propagate = a ^ b
        return propagate ^ c, (a & b) | (propagate & c)
    # LLVM would share `a ^ b` here too, which takes a third instruction.
    by_truth_table = partial(k.intrinsic, "llvm.x86.avx512.pternlog.d.512", a.type, a, b, c)
    parity, majority = k.constant(I32, 0x96), k.constant(I32, 0xE8)
    return by_truth_table(parity), by_truth_table(majority)
