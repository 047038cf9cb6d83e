"""The array engine's loops: reading `x`, a block of sums with their activation, and picking the class."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..jit import I8, I16, I32, I64, Host, Integer, Kernel, Value, Variable, Vector

PIXELS_AT_ONCE = 4
MOST_COMPARED = 7  # An activation with more thresholds is looked up, or searched.
ROWS_IN_A_TURN = 16


class KernelShape(NamedTuple):
    """What a `sums` kernel is compiled for.

    It reads values of `width_in` bits, and stores `vectors` vectors of values of `width_out` bits. The sum is
    `gain` times its accumulator, plus an offset. `finish` is "sums", "compare", "lookup" or "search". To
    compare, it has `steps` thresholds for each channel, each of which adds `rise`.
    """

    width_in: int
    width_out: int
    vectors: int
    gain: int
    prefetches: bool
    finish: str = "sums"
    steps: int = 0
    rise: int = 0


def lanes_of(host: Host, width: int) -> int:
    """The sums in a vector."""
    return 16 if host.vector_bytes == 64 and width < 64 else 8


def sums(kernel: Kernel, shape: KernelShape) -> Value:
    """For each pixel, the products of the words at `taps` from its window with one block of weights.

    `pixels` holds the offsets of each window and of its result. `constants` holds rows of one number for each
    channel: the sum's offset, and then what `finish` needs. `table` is for looking up or searching.
    Meanwhile it may prefetch `ahead_bytes` from `ahead`.
    """
    source, target, pixel_count, scratch, ahead, ahead_bytes, *tables = kernel.arguments(12)
    pixels, taps, tap_count, weights, constants, table = tables
    word = I64 if shape.width_in == 64 else I32
    lanes = lanes_of(kernel.host, shape.width_in)
    vector, size = Vector(word, lanes), lanes * word.width // 8
    planes = 2 if shape.width_in == 1 else 1
    if shape.prefetches:
        rounds = kernel.emit("udiv", pixel_count * tap_count, kernel.constant(I64, PIXELS_AT_ONCE)) + 1
        advance, fetched = kernel.emit("udiv", ahead_bytes, rounds) + 1, Variable(ahead)
    with kernel.loop(pixel_count, PIXELS_AT_ONCE) as first:
        entries = pixels + first * 16
        windows = [source + (entries + 16 * at).load(I64) for at in range(PIXELS_AT_ONCE)]
        totals = [[Variable(kernel.constant(vector, 0)) for _ in range(shape.vectors)] for _ in windows]
        with kernel.loop(tap_count) as tap:
            if shape.prefetches:
                kernel.prefetch(fetched.value)
                kernel.prefetch(fetched.value + (advance >> 1))
                fetched.value += advance
            offset, row = (taps + tap * 8).load(I64), weights + tap * (shape.vectors * planes * size)
            loaded = [(row + at * size).load(vector) for at in range(shape.vectors * planes)]
            for window, own in zip(windows, totals, strict=True):
                values = (window + offset).load(word).broadcast(lanes)
                for block, total in enumerate(own):
                    total.value = _accumulated(
                        shape.width_in, total.value, values, *loaded[block :: shape.vectors]
                    )
        one_by_one = shape.finish in ("lookup", "search")
        for at, own in enumerate(totals):
            result = target + (entries + 16 * at + 8).load(I64)
            for block, total in enumerate(own):
                value = _finished(shape, total.value, constants + block * size)
                if one_by_one:
                    (scratch + (at * shape.vectors + block) * size).store(value)
                else:
                    (result + block * lanes * shape.width_out // 8).store(
                        _resized(value, shape.width_out, lanes)
                    )
        if one_by_one:
            with kernel.loop(kernel.constant(I64, PIXELS_AT_ONCE)) as pixel:
                result = target + (entries + pixel * 16 + 8).load(I64)
                _activate_one_by_one(
                    shape, word, lanes, scratch + pixel * (shape.vectors * size), table, result
                )
    return pixel_count


def _finished(shape: KernelShape, total: Value, constants: Value) -> Value:
    """From an accumulator to the sum, the value to store, or the place in the table."""
    kernel = total.kernel
    row_bytes: int = shape.vectors * total.type.count * total.type.element.width // 8

    def constant(row: int) -> Value:
        return (constants + row * row_bytes).load(total.type)

    value = total * shape.gain + constant(0)
    if shape.finish == "lookup":  # The table ends where the activation saturates.
        low, high = constant(1), constant(2)
        return kernel.emit("icmp_signed", ">", value, low).choose(value, low).at_most(high) + constant(3)
    if shape.finish != "compare":
        return value
    reached = [kernel.emit("icmp_signed", ">=", value, constant(2 + step)) for step in range(shape.steps)]
    if shape.width_out == 1:
        return reached[0]
    stored = constant(1)
    for each in reached:
        stored = each.choose(stored + shape.rise, stored)
    return stored


def _accumulated(
    width: int, total: Value, values: Value, weights: Value, nonzero: Value | None = None
) -> Value:
    """`total` plus, in each lane, the dot product of two words. For bits: the number that differ."""
    kernel, lanes = total.kernel, total.type.count
    if nonzero is not None:
        return total + kernel.intrinsic(f"llvm.ctpop.v{lanes}i32", total.type, (values ^ weights) & nonzero)
    if width == 8:
        return kernel.intrinsic(f"llvm.x86.avx512.vpdpbusd.{32 * lanes}", total.type, total, values, weights)
    if width == 64:
        return total + values * weights
    # LLVM knows this form as a multiply-add of pairs.
    first, second = (
        each.cast("bitcast", Vector(I16, 2 * lanes)).cast("sext", Vector(I32, 2 * lanes))
        for each in (values, weights)
    )
    products = first * second
    even, odd = (products.shuffle(products, range(start, 2 * lanes, 2)) for start in (0, 1))
    return total + (even + odd)


def _resized(values: Value, width: int, lanes: int) -> Value:
    if width == 1:
        return values.cast("bitcast", Integer(lanes))
    return values.cast(
        "trunc" if width < values.type.element.width else "sext", Vector(Integer(width), lanes)
    )


def _activate_one_by_one(
    shape: KernelShape, word: Any, lanes: int, inputs: Value, table: Value, result: Value
) -> None:
    """To search, `table` has the stored values, and then each channel's thresholds, `2**steps` of each."""
    kernel, element, size = table.kernel, Integer(shape.width_out), shape.width_out // 8
    unrolled = lanes if shape.finish == "lookup" else 1
    with kernel.loop(kernel.constant(I64, shape.vectors * lanes), unrolled) as first:
        for channel in (first + lane for lane in range(unrolled)):
            value = (inputs + channel * (word.width // 8)).load(word).cast("sext", I64)
            if shape.finish == "lookup":
                stored = (table + value * size).load(element)
            else:
                thresholds, reached = table + ((channel + 1) << shape.steps + 3), kernel.constant(I64, 0)
                for bit in reversed(range(shape.steps)):  # Binary search
                    tried = reached + (1 << bit)
                    passes = kernel.emit("icmp_signed", ">=", value, (thresholds + tried * 8).load(I64))
                    reached = passes.choose(tried, reached)
                stored = (table + reached * 8).load(I64).cast("trunc", element)
            (result + channel * size).store(stored)


def values_at_once(bits: int, width: int) -> int:
    return 64 // width if bits == width else 16


def read_rows(kernel: Kernel, bits: int, signed: bool, gain: int, width: int) -> Value:
    """From a byte for each bit to `gain * code + offset` in `width` bits. Returns 1 if a byte is no bit.

    A turn is `ROWS_IN_A_TURN` rows. Its values go to `flat`, from which a step's `blocks` compute `results`.
    With no blocks, the values themselves go to `results`.
    """
    source, turns, flat, results, scratch, count, offset, flat_stride, result_stride, blocks, block_count = (
        kernel.arguments(11)
    )
    lanes, element = values_at_once(bits, width), Integer(width)
    row_bytes, values = Vector(I8, lanes * bits), Vector(element, lanes)
    seen = Variable(kernel.constant(row_bytes, 0))
    offsets = offset.cast("trunc", element).broadcast(lanes)
    rows_in_a_turn, turn_bytes = kernel.constant(I64, ROWS_IN_A_TURN), count * (bits * ROWS_IN_A_TURN)
    with kernel.loop(turns) as turn:
        rows, target = source + turn * turn_bytes, results + turn * result_stride * ROWS_IN_A_TURN
        destination = block_count.compare(">", 0).choose(flat, target)
        with kernel.loop(rows_in_a_turn) as row, kernel.loop(count, lanes) as first:
            loaded = (rows + (row * count + first) * bits).load(row_bytes)
            seen.value |= loaded
            if bits == width:
                codes = loaded.compare("!=", 0).cast("bitcast", I64)
            else:
                codes = _from_bits(loaded, values, [gain << bit for bit in range(bits)], signed)
            address = destination + row * flat_stride + (first * width >> 3)
            address.store(codes if width == 1 else codes.cast("bitcast", values) + offsets)
        with kernel.loop(block_count) as block:
            share = kernel.emit("udiv", turn_bytes, block_count)
            ahead = rows + turn_bytes + block * share
            _call_block(blocks, block, flat, target, rows_in_a_turn, scratch, ahead, share)
    wrong = (seen.value & -2).compare("!=", 0).cast("bitcast", Integer(lanes * bits))
    return wrong.compare("!=", 0).cast("zext", I64)


def _from_bits(loaded: Value, values: Any, places: list[int], signed: bool) -> Value:
    total, bits = loaded.kernel.constant(values, 0), len(places)
    for bit, place in enumerate(places):
        term = loaded.shuffle(loaded, range(bit, loaded.type.count, bits)).cast("zext", values) * place
        total = total - term if signed and bit == bits - 1 else total + term
    return total


def run_blocks(kernel: Kernel) -> Value:
    """A step's `sums` kernels, one after another."""
    blocks, block_count, source, target, pixel_count, scratch = kernel.arguments(6)
    with kernel.loop(block_count) as block:
        _call_block(blocks, block, source, target, pixel_count, scratch, source, kernel.constant(I64, 0))
    return block_count


def _call_block(blocks: Value, index: Value, source: Value, target: Value, *others: Value) -> None:
    """A block is its kernel's address, its channels' offset in a pixel, and the tables that `sums` takes."""
    address, offset, *tables = ((blocks + (index * 8 + at) * 8).load(I64) for at in range(8))
    blocks.kernel.call(address, source, target + offset, *others, *tables)


def pick_classes(kernel: Kernel) -> Value:
    """For each row of 64-bit sums, a byte for each class: 1 for the first largest `gain * sum + bias`."""
    source, source_stride, target, rows, classes, gain, biases = kernel.arguments(7)
    with kernel.loop(rows) as row:
        totals, answer = source + row * source_stride, target + row * classes
        best, winner = Variable(kernel.constant(I64, -(2**63))), Variable(kernel.constant(I64, 0))
        with kernel.loop(classes) as at:
            rank = (totals + at * 8).load(I64) * gain + (biases + at * 8).load(I64)
            better = kernel.emit("icmp_signed", ">", rank, best.value)
            best.value, winner.value = better.choose(rank, best.value), better.choose(at, winner.value)
            (answer + at).store(kernel.constant(I8, 0))
        (answer + winner.value).store(kernel.constant(I8, 1))
    return rows
