# amaranth: UnusedElaboratable=no
"""The two ways to slide a window over a stream of pixels: a circular buffer, and a line buffer."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ...dataflow.blocks import LineBuffer, WindowBuffer
from ...dataflow.scan import Axis
from ..words import concatenate
from .memories import ram
from .parts import BlockComponent, LoopCounter, delayed, lanes_of, lookup, packed


class WindowBufferComponent(BlockComponent[WindowBuffer]):
    """Nested counters step a read pointer through each window, never past the write pointer.

    The pointers run on from image to image, and are wider than an address, so that the sign of their
    difference says which is ahead.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        block, i, o = self.block, self.i, self.o
        scan = block.scan
        reach = (scan.pixels + int(np.ptp(scan.places)) + max(-int(scan.places.min()), 0)) * block.words
        bits = (block.depth + reach).bit_length() + 1
        start = int(scan.places[0, 0]) * block.words
        written = Signal(bits)
        pointer = Signal(bits, init=start % (1 << bits))
        advance = Signal()
        reads = Signal()
        is_outside = Signal()
        m.d.comb += advance.eq(~o.valid | o.ready)
        m.d.comb += reads.eq(advance & (is_outside | (pointer - written)[bits - 1]))
        loops = self._step_through_windows(m, pointer, reads)

        # The writer must not overwrite what a window still needs. Its ready is late, so it stops early.
        lap = block.depth - block.margin - 1
        limit = Signal(bits, init=(start + lap) % (1 << bits))
        at_first_tap = Signal(init=1)
        with m.If(reads):
            m.d.sync += at_first_tap.eq(_all_last(list(loops.values())[:-2]))
        with m.If(at_first_tap):
            m.d.sync += limit.eq(pointer + lap)
        m.d.sync += i.ready.eq((written - limit)[bits - 1])
        with m.If(i.valid & i.ready):
            m.d.sync += written.eq(written + 1)

        style = self.estimator.ram(block.depth, block.takes.width).style
        write = i.valid & i.ready, written, i.payload
        data = ram(m, "pixels", block.depth, style, write=write, read=(advance, pointer))
        with m.If(advance):
            m.d.sync += o.valid.eq(reads)
        if not scan.is_padded:
            m.d.comb += o.payload.eq(data)
            return m

        column, outside_column = _track_kind(m, "column", scan.columns, loops["column"], loops["tap_column"])
        row, outside_row = _track_kind(m, "row", scan.rows, loops["row"], loops["tap_row"])
        m.d.comb += is_outside.eq(outside_column | outside_row)
        fill = lookup(m, "fill", [packed(word, block.takes.bits) for word in block.fill], loops["word"].value)
        with m.If(advance):
            data = Mux(delayed(m, "is_outside", is_outside), delayed(m, "fill", fill), data)
            border = delayed(m, "border", Cat(column, row)[: block.border_bits])
        m.d.comb += o.payload.eq(Cat(data, border))
        return m

    def _step_through_windows(self, m: Module, pointer: Signal, step: Value) -> dict[str, LoopCounter]:
        """The counters, from the innermost loop out. The last two are the window's position."""
        block = self.block
        rows, columns = block.scan.rows, block.scan.columns
        line = columns.pixels * block.words
        # The length of each loop, and how far one turn of it moves the pointer.
        word = {"word": (block.words, 1)}
        taps = {
            "tap_column": (columns.taps, columns.dilation * block.words),
            "tap_row": (rows.taps, rows.dilation * line),
        }
        nest = (taps | word if block.by_word else word | taps) | {
            "repeat": (block.repeats, 0),
            "column": (columns.positions, columns.stride * block.words),
            "row": (rows.positions, rows.stride * line),
        }
        loops: dict[str, LoopCounter] = {}
        jump = Signal(len(pointer))
        moved = 0
        with m.If(step):
            m.d.sync += pointer.eq(pointer + jump)
        for name, (length, stride) in nest.items():
            inner_ends = _all_last(loops.values())
            loops[name] = LoopCounter(m, name, length, step & inner_ends)
            if length > 1:
                with m.If(inner_ends):
                    m.d.comb += jump.eq(stride - moved)
            moved += (length - 1) * stride
        with m.If(_all_last(loops.values())):
            m.d.comb += jump.eq(rows.pixels * line - moved)
        return loops


def _all_last(loops: Iterable[LoopCounter]) -> Value:
    return Cat(loop.last for loop in loops if loop.length > 1).all()


def _track_kind(
    m: Module, name: str, axis: Axis, position: LoopCounter, tap: LoopCounter
) -> tuple[Value, Value]:
    """The kind of the position, and whether the tap is in the padding there."""
    kind = Signal(axis.kind_bits, init=axis.kinds[0], name=f"{name}_kind")
    following = lookup(m, f"next_{name}_kind", [*axis.kinds[1:], axis.kinds[0]], position.value)
    with m.If(position.step):
        m.d.sync += kind.eq(following)
    table = np.pad(axis.patterns, [(0, 0), (0, (1 << len(tap.value)) - axis.taps)])
    return kind, lookup(m, f"{name}_is_outside", list(map(int, table.flat)), Cat(tap.value, kind))


class LineBufferComponent(BlockComponent[LineBuffer]):
    """Each pixel that shifts in moves the window one place along the image, and on into the next row.

    The windows that hang over the image's end are completed by the next image's first pixels, or by idle
    shifts if it has not begun. So padding takes no ticks.
    """

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        block, i, o = self.block, self.i, self.o
        scan = block.scan
        rows, columns = scan.rows, scan.columns
        pixel = LoopCounter(m, "pixel", scan.pixels, i.valid)
        scanning = Signal()  # The window is past its first position, and not yet past its last.
        shift = Signal()  # A pixel shifts in, or between images an idle value.
        moves = Signal()  # The window moves one place.
        ends = Signal()  # The window is at its last position.
        starts = i.valid & (pixel.value == int(scan.places[0, -1]))
        m.d.comb += shift.eq(i.valid | scanning & pixel.first(m, "between_images"))
        m.d.comb += moves.eq(shift & scanning | starts)

        # The window's place. It has a position at every stride, up to the last of each row.
        column = LoopCounter(m, "column", columns.pixels, moves, ends)
        row = LoopCounter(m, "row", (rows.positions - 1) * rows.stride + 1, column.wraps | moves & ends)
        across = LoopCounter(m, "across", columns.stride, moves, column.last | ends)
        down = LoopCounter(m, "down", rows.stride, row.step, ends)
        at_last = column.value == (columns.positions - 1) * columns.stride
        past_last = Signal()
        m.d.comb += ends.eq(row.last & at_last)
        with m.If(moves):
            m.d.sync += [scanning.eq(~ends), past_last.eq((past_last | at_last) & ~column.last & ~ends)]
        m.d.sync += o.valid.eq(moves & ~past_last & (across.value == 0) & (down.value == 0))

        taps = self._shift_register(m, shift)
        column_kind, outside_columns = _kind_at(m, "column", columns, column.value)
        row_kind, outside_rows = _kind_at(m, "row", rows, row.value)
        fill = Const(packed(block.fill, block.takes.bits), block.takes.width)
        for tap in np.flatnonzero(scan.outside.any(axis=0)):
            tap_row, tap_column = divmod(int(tap), columns.taps)
            taps[tap] = Mux(outside_rows[tap_row] | outside_columns[tap_column], fill, taps[tap])
        m.d.comb += o.payload.eq(Cat(concatenate(taps), column_kind, row_kind))
        return self.as_pipeline(m)

    def _shift_register(self, m: Module, shift: Value) -> list[Value]:
        """The pixel at each tap. The gaps between taps that are equally long share a delay line."""
        width = self.block.takes.width
        delays = sorted({0, *self.block.delays})
        pixels = {delay: Signal(width, name=f"pixel_{delay}_ago", reset_less=True) for delay in delays}
        with m.If(shift):
            m.d.sync += pixels[0].eq(self.i.payload)
        for length, starts in self.block.gaps.items():
            entering = concatenate([pixels[start] for start in starts])
            if line := self.estimator.delay_line(length, len(entering)):
                address = Signal(range(length), name=f"line{length}_address")
                with m.If(shift):
                    m.d.sync += address.eq(address + 1)
                write, read = (shift, address, entering), (shift, address - (length - 1))
                leaving = ram(m, f"line{length}", 1 << len(address), line.style, write=write, read=read)
            else:
                with m.If(shift):
                    leaving = delayed(m, f"line{length}_", entering, length)
            for start, value in zip(starts, lanes_of(leaving, len(starts), width), strict=True):
                m.d.comb += pixels[start + length].eq(value)
        return [pixels[delay] for delay in self.block.delays]


def _kind_at(m: Module, name: str, axis: Axis, place: Value) -> tuple[Value, Value]:
    """A tick later: the kind of the position at this place, and a bit for each tap that is in the padding."""
    last_place = (axis.positions - 1) * axis.stride
    kinds = [axis.kinds[at // axis.stride] for at in range(last_place + 1)]
    kind, outside = Signal(axis.kind_bits, name=f"{name}_kind"), Signal(axis.taps, name=f"{name}s_outside")
    masks = [packed(axis.patterns[each], 1) for each in kinds]
    m.d.comb += kind.eq(delayed(m, f"{name}_kind", lookup(m, f"next_{name}_kind", kinds, place)))
    m.d.comb += outside.eq(delayed(m, f"{name}s_outside", lookup(m, f"next_{name}s_outside", masks, place)))
    return kind, outside
