"""The kernel that steps one stream through the tables of `blocks`.

A block has two entries: its place in memory, and its count of terms times four plus its kind. Each term has
two entries too. Blocks and terms take their 64-byte vectors, in turn, from a second table.
"""

from collections.abc import Callable
from typing import Any

from ..jit import I1, I8, I16, I32, I64, Kernel, Value, Variable, Vector

SPARSE, DENSE, RELAY = range(3)
LANES = {SPARSE: 64, DENSE: 16, RELAY: 64}
_BYTES, _WORDS = Vector(I8, LANES[SPARSE]), Vector(I32, LANES[DENSE])


def block_kernel(k: Kernel) -> Value:
    """It reads a row more than it steps, and moves whole vectors, so both arrays need room at the end."""
    rows, results, steps, memory, sizes, table, other_table, vectors = k.arguments(8)
    inputs, outputs, outputs_at, frame, blocks = ((sizes + 8 * field).load(I64) for field in range(5))
    this, other, new, old = map(Variable, (table, other_table, memory + frame, memory))

    def set_inputs(row: Value, target: Value) -> None:
        with k.loop(inputs, 64) as first:
            (target + (first >> 3)).store((row + first).load(_BYTES).compare("!=", 0).cast("bitcast", I64))

    set_inputs(rows, memory)
    with k.loop(steps) as step:
        # A wide load waits for a narrow store to finish, so the inputs are stored a step ahead.
        set_inputs(rows + (step + 1) * inputs, new.value)
        reader = _Reader(k, memory, this.value, vectors)
        with k.loop(blocks):
            reader.block()
        with k.loop(outputs, 64) as first:
            bits = (new.value + outputs_at + (first >> 3)).load(I64).cast("bitcast", Vector(I1, 64))
            (results + step * outputs + first).store(bits.cast("zext", _BYTES))
        this.value, other.value, old.value, new.value = other.value, this.value, new.value, old.value
    return steps


class _Reader:
    """Emits the code that walks through the two tables."""

    def __init__(self, k: Kernel, memory: Value, entries: Value, vectors: Value) -> None:
        self._k, self._memory = k, memory
        self._entries, self._vectors = Variable(entries), Variable(vectors)

    def block(self) -> None:
        offset, code = self._two_entries()
        place, terms = self._memory + offset, code >> 2
        if not self._k.host.has("avx512vbmi"):  # With no byte permute, every block is dense.
            return self._decide(place, terms, _WORDS, I16, self._dense_term)
        branch = self._k.builder.if_else
        with branch((code & 3).compare("==", SPARSE).raw) as (sparse, other):
            with sparse:
                self._decide(place, terms, _BYTES, I64, self._sparse_term)
            with other, branch((code & 3).compare("==", DENSE).raw) as (dense, relay):
                with dense:
                    self._decide(place, terms, _WORDS, I16, self._dense_term)
                with relay, self._k.loop(terms * 8, 8) as word:
                    (place + word).store(self._picked().cast("bitcast", I64))

    def _decide(self, place: Value, terms: Value, sums: Any, bits: Any, term: Callable[[], Value]) -> None:
        """Add the terms to the block's own vector, the negated thresholds. A gate fires at 0 or more."""
        total = Variable(self._vector(sums))
        with self._k.loop(terms):
            total.value += term()
        place.store(total.value.compare(">=", 0).cast("bitcast", bits))

    def _picked(self) -> Value:
        """Each lane's source bit. The entries name two half-windows, and the vectors a byte and a mask."""
        low, high = ((self._memory + offset).load(_BYTES) for offset in self._two_entries())
        picked = self._k.intrinsic(
            "llvm.x86.avx512.vpermi2var.qi.512", _BYTES, low, self._vector(_BYTES), high
        )
        return (picked & self._vector(_BYTES)).compare("!=", 0)

    def _sparse_term(self) -> Value:
        return self._picked().choose(self._vector(_BYTES), self._k.constant(_BYTES, 0))

    def _dense_term(self) -> Value:
        """A weighted population count. The entries are a word and a weight; the vector has the masks."""
        offset, weight = self._two_entries()
        sources = (self._memory + offset).load(I32).broadcast(_WORDS.count) & self._vector(_WORDS)
        counts = self._k.intrinsic("llvm.ctpop.v16i32", _WORDS, sources)
        return counts * weight.cast("trunc", I32).broadcast(_WORDS.count)

    def _two_entries(self) -> tuple[Value, Value]:
        at = self._entries.value
        self._entries.value = at + 8
        return at.entry(0), at.entry(1)

    def _vector(self, kind: Any) -> Value:
        at = self._vectors.value
        self._vectors.value = at + 64
        return at.load(kind)
