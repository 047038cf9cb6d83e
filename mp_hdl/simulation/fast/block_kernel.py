"""The kernel that steps one stream through the tables of `blocks`."""

from collections.abc import Callable
from typing import Any

from .jit import I1, I8, I16, I32, I64, Kernel, Value, Variable, Vector

SPARSE_LANES = 64
DENSE_LANES = 16
_BYTES, _WORDS = Vector(I8, SPARSE_LANES), Vector(I32, DENSE_LANES)


def block_kernel(k: Kernel) -> Value:
    """A block has a vector of starting sums and two entries: its place, and its count of terms and kind."""
    rows, results, steps, memory, sizes, table, other_table, vectors = k.arguments(8)
    inputs, outputs, outputs_at, frame, blocks = ((sizes + 8 * field).load(I64) for field in range(5))
    this, other, old, new = map(Variable, (table, other_table, memory, memory + frame))
    with k.loop(steps) as step:
        with k.loop(inputs, 64) as first:
            bits = (rows + step * inputs + first).load(_BYTES).compare("!=", 0)
            (old.value + (first >> 3)).store(bits.cast("bitcast", I64))
        at, vector = Variable(this.value), Variable(vectors)
        with k.loop(blocks):
            if k.host.has("avx512vbmi"):
                with k.builder.if_else((at.value.entry(1) & 1).compare("!=", 0).raw) as (dense, sparse):
                    with dense:
                        _block(k, memory, at, vector, _WORDS, I16, _dense_term)
                    with sparse:
                        _block(k, memory, at, vector, _BYTES, I64, _sparse_term)
            else:
                _block(k, memory, at, vector, _WORDS, I16, _dense_term)
        with k.loop(outputs, 64) as first:
            bits = (new.value + outputs_at + (first >> 3)).load(I64).cast("bitcast", Vector(I1, 64))
            (results + step * outputs + first).store(bits.cast("zext", _BYTES))
        this.value, other.value, old.value, new.value = other.value, this.value, new.value, old.value
    return steps


def _block(
    k: Kernel, memory: Value, at: Variable, vector: Variable, sums: Any, bits: Any, term: Callable[..., Value]
) -> None:
    place, terms = at.value.entry(0), at.value.entry(1) >> 1
    total = Variable(_take(vector, sums))
    with k.loop(terms):
        at.value += 8
        total.value += term(k, memory, at.value, vector)
    at.value += 8
    (memory + place).store(total.value.compare(">=", 0).cast("bitcast", bits))


def _sparse_term(k: Kernel, memory: Value, at: Value, vector: Variable) -> Value:
    """Two half-windows; and for each gate its source's byte and bit, and its weight."""
    low, high = ((memory + at.entry(half)).load(_BYTES) for half in range(2))
    picks, masks, weights = (_take(vector, _BYTES) for _ in range(3))
    picked = k.intrinsic("llvm.x86.avx512.vpermi2var.qi.512", _BYTES, low, picks, high)
    return (picked & masks).compare("!=", 0).choose(weights, k.constant(_BYTES, 0))


def _dense_term(k: Kernel, memory: Value, at: Value, vector: Variable) -> Value:
    """A word and a weight; and for each gate the mask of its sources."""
    sources = (memory + at.entry(0)).load(I32).broadcast(DENSE_LANES) & _take(vector, _WORDS)
    return k.intrinsic("llvm.ctpop.v16i32", _WORDS, sources) * (at + 4).load(I32).broadcast(DENSE_LANES)


def _take(vector: Variable, kind: Any) -> Value:
    value = vector.value.load(kind)
    vector.value += 64
    return value
