"""Bit-matrix transposition: kernels that turn streams of bytes into bit-sliced words, and back.

Packing merges each eight streams into one row of bytes, and then transposes those rows a square tile at a
time. Unpacking undoes both. A stream is `columns` bytes or, if `packed`, bits. That must be at least one
vector; its last vector overlaps the one before. `tiles` has room for a tile for each vector of a stream,
and one more.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_

from ..jit import I1, I8, I32, I64, Integer, Kernel, Value, Variable, Vector

_RADICES = {16: (4, 4), 32: (4, 8), 64: (8, 8)}


def pack_kernel(k: Kernel, packed: bool) -> Value:
    """Returns 0 if every byte was 0 or 1."""
    array, stride, streams, columns, words, tiles, transpose = k.arguments(7)
    width = k.host.vector_bytes
    kind = Vector(I32, width // 4)
    seen = Variable(k.constant(kind, 0))
    with _eights(k, array, stride, streams, columns, tiles, packed, prefetch=True) as (places, merged):
        vectors = [_load(k, place, packed).cast("bitcast", kind) for place in places]
        seen.value |= reduce(or_, vectors)
        merged.store(reduce(or_, (vector << bit for bit, vector in enumerate(vectors))))
    with k.loop(columns, width) as offset:
        k.call(
            transpose,
            tiles + (offset + width) * width,
            tiles,
            words + offset.at_most(columns - width) * width,
        )
    wrong = (seen.value & ~0x01010101).compare("!=", 0)
    return k.intrinsic(f"llvm.vector.reduce.or.v{width // 4}i1", wrong.type.element, wrong).cast("zext", I64)


def unpack_kernel(k: Kernel, past_cache: bool, packed: bool) -> Value:
    """To write past the cache, the array, its stride and its columns must be whole vectors."""
    array, stride, streams, columns, words, tiles, transpose = k.arguments(7)
    width = k.host.vector_bytes
    with k.loop(columns, width) as offset:
        k.call(
            transpose,
            words + offset.at_most(columns - width) * width,
            tiles,
            tiles + (offset + width) * width,
        )
    eights = _eights(k, array, stride, streams, columns, tiles, packed, prefetch=not past_cache)
    with eights as (places, merged):
        bits = merged.load(Vector(I32, width // 4))
        # Lanes past the last stream point at the last stream, so its own lane must be written last.
        for bit in reversed(range(8)):
            if packed:
                is_set = (bits.cast("bitcast", Vector(I8, width)) & (1 << bit)).compare("!=", 0)
                places[bit].store(is_set.cast("bitcast", Integer(width)))
            else:
                store = places[bit].store_past_cache if past_cache else places[bit].store
                store((bits >> bit) & 0x01010101)
    k.builder.fence("seq_cst")
    return streams


def tile_kernel(k: Kernel) -> Value:
    """Transposes a square of bytes: two perfect shuffles, whose radices multiply to its side."""
    source, halfway, target = k.arguments(3)
    width = k.host.vector_bytes
    _perfect_shuffle(k, _RADICES[width][0], source, halfway)
    _perfect_shuffle(k, _RADICES[width][1], halfway, target)
    return target


def _load(k: Kernel, place: Value, packed: bool) -> Value:
    width = k.host.vector_bytes
    if packed:
        return place.load(Integer(width)).cast("bitcast", Vector(I1, width)).cast("zext", Vector(I8, width))
    return place.load(Vector(I8, width))


def _perfect_shuffle(k: Kernel, radix: int, source: Value, target: Value) -> None:
    """Cut a tile into `radix` piles, and take a byte from each in turn."""
    width = k.host.vector_bytes
    pile = width * width // radix
    # The picks that interleave the low halves of two vectors, and the high halves.
    low = [pick for index in range(width // 2) for pick in (index, width + index)]
    high = [pick + width // 2 for pick in low]
    with k.loop(k.constant(I64, pile), width) as offset:
        vectors = [(source + offset + index * pile).load(Vector(I8, width)) for index in range(radix)]
        for _ in range(radix.bit_length() - 1):
            pairs = zip(vectors[: radix // 2], vectors[radix // 2 :], strict=True)
            vectors = [a.shuffle(b, picks) for a, b in pairs for picks in (low, high)]
        for index, vector in enumerate(vectors):
            (target + offset * radix + index * width).store(vector)


@contextmanager
def _eights(
    k: Kernel,
    array: Value,
    stride: Value,
    streams: Value,
    columns: Value,
    tiles: Value,
    packed: bool,
    *,
    prefetch: bool,
) -> Iterator[tuple[list[Value], Value]]:
    """Loop over a vector of each of eight streams, and the row of a tile that holds them merged."""
    width = k.host.vector_bytes
    with k.loop(streams, 8) as first:
        starts = [array + (first + bit).at_most(streams - 1) * stride for bit in range(8)]
        with k.loop(columns, width) as offset:
            column = offset.at_most(columns - width)
            if packed:
                column >>= 3  # From bits to bytes.
            if prefetch:
                for start in starts:
                    k.prefetch(start + (column + stride * 8))
            yield [start + column for start in starts], tiles + (offset + width + (first >> 3)) * width
