# amaranth: UnusedElaboratable=no
"""The blocks that compute a layer: folded neurons, a core of unfolded ones, and max pooling."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ...counting import plan
from ...dataflow.blocks import Core, FoldedLayer, Maximum
from ...dataflow.tables import accumulator_bits, folded_tables
from ...ir.number_format import Integers
from ...ir.rtl_names import member_names
from ..emitter import emit
from ..printing import PUBLIC
from ..words import concatenate
from .count import Count
from .memories import number_rom, rom
from .parts import BlockComponent, LoopCounter, delayed, lanes_of, lookup, packed


class FoldedLayerComponent(BlockComponent[FoldedLayer]):
    """A pipeline for each counter: read the weights, count, accumulate, compare."""

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        block, i, o = self.block, self.i, self.o
        tables, bits = folded_tables(block), accumulator_bits(block.filter)
        beat = LoopCounter(m, "beat", block.beats, i.valid)
        pass_ = LoopCounter(m, "pass", block.passes, beat.wraps)
        if min(block.beats, block.passes) > 1:
            address = LoopCounter(m, "address", block.beats * block.passes, i.valid).value
        else:
            address = Cat(beat.value, pass_.value)
        counts = self._counts(
            m, rom(m, "weights", tables.weights, block.weight_bits, address, self.estimator)
        )

        depth = 1 + len(block.tree)  # The ticks from a beat to its count.
        valid, last = delayed(m, "valid", i.valid, depth, reset=True), delayed(m, "last", beat.last, depth)
        start_address = delayed(
            m, "start_address", Cat(i.payload[block.takes.data_bits :], pass_.value), depth - 1
        )
        table = tables.starts.reshape(-1, block.neurons)
        starts = number_rom(m, "starts", table, bits, start_address, self.estimator)
        totals = self._totals(m, counts, starts, valid, last)

        levels = totals
        if tables.thresholds is not None:
            passes = delayed(m, "total_pass", start_address[block.takes.border_bits :], 2)
            levels = self._searched(m, totals, tables.thresholds, passes)
        m.d.comb += o.valid.eq(delayed(m, "done", valid & last, block.latency - depth, reset=True))
        m.d.comb += o.payload.eq(concatenate(levels))
        if spare := block.filter.neurons % block.neurons:
            with m.If(delayed(m, "last_pass", pass_.last, block.latency)):
                m.d.comb += o.payload[spare * block.gives.bits :].eq(0)
        return self.as_pipeline(m)

    def _counts(self, m: Module, weights: list[Value]) -> list[Value]:
        """Each counter's count. The levels wait a tick for the weights, and are sorted into bit planes."""
        block, groups = self.block, max(self.block.groups, 1)
        bits, width = block.takes.bits, block.lanes * block.takes.bits
        planes = [
            delayed(
                m,
                f"group{number}_levels",
                concatenate([lanes[bit::bits] for bit in range(bits)]) if bits > 1 else lanes,
            )
            for number, lanes in enumerate(lanes_of(self.i.payload, groups, width))
        ]
        counts = []
        for number, word in enumerate(weights):
            m.submodules[f"neuron{number}"] = count = Count(block, self.estimator.target)
            count.levels.name, count.weights.name = f"neuron{number}_levels", f"neuron{number}_weights"
            m.d.comb += [count.levels.eq(planes[number * groups // block.neurons]), count.weights.eq(word)]
            counts.append(count.count)
        return counts

    def _totals(
        self, m: Module, counts: list[Value], starts: list[Value], valid: Value, last: Value
    ) -> list[Value]:
        """For each counter, a tick after a pass's last count: its start plus all its counts."""
        block = self.block
        first = Signal(init=1)
        with m.If(valid):
            m.d.sync += first.eq(last)
        running = Signal()  # It is 0 only in the tick after a reset.
        m.d.sync += running.eq(1)
        totals: list[Value] = []
        for number, (count, start) in enumerate(zip(counts, starts, strict=True)):
            totals.append(total := Signal(len(start), name=f"neuron{number}_total", reset_less=True))
            if block.beats == 1:
                m.d.sync += total.eq(start + count)
            elif self.estimator.loads_start_by_reset(block):
                partial = Signal.like(total, name=f"neuron{number}_partial")
                added = Signal.like(total, name=f"neuron{number}_added")
                m.d.comb += added.eq(partial + count)
                m.d.sync += total.eq(added)
                with m.If(valid | ~running):
                    m.d.sync += partial.eq(Mux(last | ~running, start, added))
            else:
                with m.If(valid):
                    m.d.sync += total.eq(Mux(first, start, total) + count)
        return totals

    def _searched(self, m: Module, totals: list[Value], thresholds: Integers, passes: Value) -> list[Value]:
        """Binary search. A level's top bit is the total's sign, and each other bit takes two ticks."""
        bits = self.block.gives.bits
        levels: list[Value] = [~total[-1] for total in totals]
        for known in range(1, bits):
            span = 1 << bits - known
            for number, total in enumerate(totals):
                name = f"neuron{number}_step{known}"
                table = thresholds[:, number, span // 2 - 1 :: span].reshape(-1, 1)
                address = Cat(levels[number], passes)
                (threshold,) = number_rom(m, f"{name}_thresholds", table, len(total), address, self.estimator)
                total = delayed(m, f"{name}_total", total)
                reached = total.as_signed() >= threshold.as_signed()
                upper = delayed(m, f"{name}_upper", levels[number])
                levels[number] = delayed(m, f"{name}_level", Cat(reached, upper))
                if known < bits - 1:
                    totals[number] = delayed(m, f"{name}_kept", total)
            passes = delayed(m, f"step{known}_pass", passes, 2)
        return levels


class CoreComponent(BlockComponent[Core]):
    """The core's network, from `x` to `y`, as the planner and the emitter write any other."""

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        block, i, o = self.block, self.i, self.o
        network = block.network
        x = Signal(len(network.inputs), attrs={PUBLIC: 1})
        y = Signal(len(network.outputs))
        border = i.payload[block.takes.data_bits :]
        flags = [Cat(border == each, Const(0, block.takes.bits - 1)) for each in block.borders]
        m.d.comb += x.eq(Cat(i.payload[: block.takes.data_bits], *flags))
        planned = plan(network, self.estimator.target)
        m.submodules.neurons = emit(planned, member_names(network), {"x": x, "y": y}).module

        m.d.comb += o.payload.eq(self._with_offsets(y) if block.offsets else y)
        m.d.comb += o.valid.eq(delayed(m, "valid", i.valid, network.latency, reset=True))
        return self.as_pipeline(m)

    def _with_offsets(self, y: Value) -> Value:
        """The network's sums as levels."""
        block = self.block
        format_, bits = block.model.output_format, block.gives.bits
        levels = []
        for score, offset in zip(lanes_of(y, len(block.offsets), format_.bits), block.offsets, strict=True):
            number = score.as_signed() if format_.signed else score
            levels.append((number + Const(offset % (1 << bits), bits))[:bits])
        return concatenate(levels)


class MaximumComponent(BlockComponent[Maximum]):
    """A tree of comparators for each lane. For levels of one bit, the largest is an OR."""

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        block, i, o = self.block, self.i, self.o
        gives = block.gives
        tap = LoopCounter(m, "tap", block.beats, i.valid)
        masks = [packed(word, gives.bits) for word in block.inverted]
        word = LoopCounter(m, "word", len(masks) if len(set(masks)) > 1 else 1, tap.wraps)
        mask = Signal(gives.width)
        m.d.comb += mask.eq(lookup(m, "inverted", masks, word.value))

        # Between beats, `best` holds the largest so far, inverted back.
        best = Signal(gives.width, reset_less=True)
        taps = lanes_of(i.payload, block.takes.lanes // gives.lanes, gives.width)
        candidates = [each ^ mask for each in taps]
        if block.beats > 1:
            candidates.append(Mux(tap.first(m, "first"), 0, best ^ mask))
        while len(candidates) > 1:
            larger = Signal(gives.width)
            m.d.comb += larger.eq(self._larger(*candidates[:2]))
            candidates = [*candidates[2:], larger]
        with m.If(i.valid):
            m.d.sync += best.eq(candidates[0] ^ mask)
        m.d.sync += o.valid.eq(tap.wraps)
        m.d.comb += o.payload.eq(best)
        return self.as_pipeline(m)

    def _larger(self, first: Value, second: Value) -> Value:
        lanes, bits, _ = self.block.gives
        if bits == 1:
            return first | second
        pairs = zip(lanes_of(first, lanes, bits), lanes_of(second, lanes, bits), strict=True)
        return concatenate([Mux(a > b, a, b) for a, b in pairs])
