"""Kernels that turn streams of bytes into words with a bit for each stream, and back.

Packing first merges each eight streams into one row of bytes, and then interleaves those rows.
Unpacking undoes both. A stream is `columns` bytes, which must be at least one vector.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_

from .jit import I8, I32, I64, Kernel, Value, Variable, Vector

_RADICES = {16: (4, 4), 32: (4, 8), 64: (8, 8)}


def pack_kernel(k: Kernel) -> Value:
    """Returns 0 if every byte was 0 or 1."""
    array, stride, streams, columns, words, spare = k.arguments(6)
    width = k.host.vector_bytes
    kind = Vector(I32, width // 4)
    seen = Variable(k.constant(kind, 0))
    with _eights(k, array, stride, streams, columns, words, prefetch=True) as (places, merged):
        vectors = [place.load(kind) for place in places]
        seen.value |= reduce(or_, vectors)
        merged.store(reduce(or_, (vector << bit for bit, vector in enumerate(vectors))))
    for radix, source, target in zip(_RADICES[width], (words, spare), (spare, words), strict=True):
        _interleave(k, radix, source, target, columns, undo=False)
    wrong = (seen.value & ~0x01010101).compare("!=", 0)
    return k.intrinsic(f"llvm.vector.reduce.or.v{width // 4}i1", wrong.type.element, wrong).cast("zext", I64)


def unpack_kernel(k: Kernel, past_cache: bool) -> Value:
    """To write past the cache, the array, its stride and its columns must be whole vectors."""
    array, stride, streams, columns, words, spare = k.arguments(6)
    width = k.host.vector_bytes
    for radix, source, target in zip(_RADICES[width], (words, spare), (spare, words), strict=True):
        _interleave(k, radix, source, target, columns, undo=True)
    with _eights(k, array, stride, streams, columns, words, prefetch=not past_cache) as (places, merged):
        bits = merged.load(Vector(I32, width // 4))
        # Places past the last stream are the last stream's, so it must be written after them.
        for bit in reversed(range(8)):
            store = places[bit].store_past_cache if past_cache else places[bit].store
            store(bits >> bit & 0x01010101)
    k.builder.fence("seq_cst")
    return streams


@contextmanager
def _eights(
    k: Kernel, array: Value, stride: Value, streams: Value, columns: Value, merged: Value, *, prefetch: bool
) -> Iterator[tuple[list[Value], Value]]:
    """Loop over a vector of each of eight streams, and the vector that holds them merged."""
    width = k.host.vector_bytes
    with k.loop(streams, 8) as first:
        starts = [array + (first + bit).at_most(streams - 1) * stride for bit in range(8)]
        with k.loop(columns, width) as offset:
            column = offset.at_most(columns - width)  # The last vector overlaps the one before.
            ahead = column + stride * 8
            for start in starts * prefetch:
                k.prefetch(start + ahead)
            yield [start + column for start in starts], merged + (first >> 3) * columns + column


def _interleave(k: Kernel, radix: int, source: Value, target: Value, columns: Value, *, undo: bool) -> None:
    """Cut `width` rows into `radix` equal piles and take a byte from each in turn, or undo that.

    Doing so with radices whose product is `width` transposes the rows.
    """
    width = k.host.vector_bytes
    pile = columns * (width // radix)
    low = [index // 2 + index % 2 * width for index in range(width)]
    high = [pick + width // 2 for pick in low]
    with k.loop(pile, width) as offset:
        at = offset.at_most(pile - width)
        piled = [pile * index + at for index in range(radix)]
        mixed = [at * radix + index * width for index in range(radix)]
        vectors = [(source + place).load(Vector(I8, width)) for place in (mixed if undo else piled)]
        for _ in range(radix.bit_length() - 1):
            if undo:
                pairs = list(zip(vectors[::2], vectors[1::2], strict=True))
                vectors = [a.shuffle(b, range(odd, 2 * width, 2)) for odd in (0, 1) for a, b in pairs]
            else:
                pairs = list(zip(vectors[: radix // 2], vectors[radix // 2 :], strict=True))
                vectors = [a.shuffle(b, picks) for a, b in pairs for picks in (low, high)]
        for place, vector in zip(piled if undo else mixed, vectors, strict=True):
            (target + place).store(vector)
