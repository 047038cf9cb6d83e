# amaranth: UnusedElaboratable=no
"""A whole `Dataflow` between a stream of beats and a stream of answers."""

from typing import Any

import numpy as np
from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...dataflow import blocks
from ...dataflow.chain import Dataflow
from ...dataflow.choice import folded
from ...errors import InputError, shown
from ...ir.hardware_options import HardwareOptions
from ...ir.model import Model
from ...ir.network import Network
from ...targets import target_named
from ..printing import PUBLIC
from ..words import concatenate
from .adapter import AdapterComponent
from .argmax import ArgmaxComponent
from .layers import CoreComponent, FoldedLayerComponent, MaximumComponent
from .parts import LoopCounter, lanes_of, packed
from .windows import LineBufferComponent, WindowBufferComponent

_COMPONENTS: dict[type, Any] = {
    blocks.Adapter: AdapterComponent,
    blocks.WindowBuffer: WindowBufferComponent,
    blocks.LineBuffer: LineBufferComponent,
    blocks.Maximum: MaximumComponent,
    blocks.Core: CoreComponent,
    blocks.FoldedLayer: FoldedLayerComponent,
    blocks.Argmax: ArgmaxComponent,
}


class DataflowComponent(wiring.Component):
    """The members are those of `FoldedComponent`. If `tagged`, both payloads also have a bit `last`."""

    def __init__(self, dataflow: Dataflow, *, tagged: bool = False) -> None:
        self.dataflow, self._tagged = dataflow, tagged
        tag = {"last": 1} if tagged else {}
        beat = data.StructLayout({"x": dataflow.beat_bits} | tag)
        answer = data.StructLayout({"y": len(dataflow.model.outputs)} | tag)
        super().__init__({"i": In(stream.Signature(beat)), "o": Out(stream.Signature(answer))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        flow, i, o = self.dataflow, self.i, self.o
        parts = {
            name: _COMPONENTS[type(block)](block, flow.estimator) for name, block in flow.named_blocks.items()
        }
        for name, part in parts.items():
            m.submodules[name] = part
            for driven_here in (part.i.valid, part.i.payload, part.o.ready):
                driven_here.name = f"{name}_{driven_here.name}"
            part.o.payload.attrs[PUBLIC] = 1  # The checks read it, even if the next block does not.
        first, *others = parts.values()
        last = first
        for part in others:
            wiring.connect(m, last.o, part.i)
            last = part

        beat = LoopCounter(m, "beat", flow.beats, i.valid & i.ready)
        m.d.comb += first.i.payload.eq(i.payload.x ^ self._sign_bits())
        if used := flow.model.input_count % flow.per_beat:
            with m.If(beat.last):
                m.d.comb += first.i.payload[used * flow.model.input_format.bits :].eq(0)
        m.d.comb += o.payload.y.eq(self._codes(last.o.payload))

        may_take, may_give = self._count_samples(m, beat) if self._tagged or flow.has_windows else (1, 1)
        m.d.comb += [first.i.valid.eq(i.valid & may_take), i.ready.eq(first.i.ready & may_take)]
        m.d.comb += [o.valid.eq(last.o.valid & may_give), last.o.ready.eq(o.ready & may_give)]
        return m

    def _sign_bits(self) -> int:
        """Inverting the sign turns two's complement into a level."""
        format_ = self.dataflow.model.input_format
        return packed([format_.signed << format_.bits - 1] * self.dataflow.per_beat, format_.bits)

    def _codes(self, levels: Value) -> Value:
        """The answer's values, as the model codes them."""
        model, coding = self.dataflow.model, self.dataflow.stages[-1].coding
        format_ = model.output_format
        is_plain = coding.step == 1 and not coding.base.any() and coding.bits == format_.bits
        if model.classes or format_.bipolar or is_plain:
            return levels
        bases = np.resize(coding.base, model.output_count) % (1 << format_.bits)
        shift = coding.step.bit_length() - 1
        extend = 1 << format_.bits  # Added to the base, it makes the sum at least as wide as a code.
        pairs = zip(lanes_of(levels, model.output_count, coding.bits), bases.tolist(), strict=True)
        return concatenate(
            [(level.shift_left(shift) + (base + extend))[: format_.bits] for level, base in pairs]
        )

    def _count_samples(self, m: Module, beat: LoopCounter) -> tuple[Value, Value]:
        """Keep each answer back until its sample is all in, since the last pixels may be in no window.

        Returns whether a beat may enter, and whether an answer may leave.
        """
        flow, i, o = self.dataflow, self.i, self.o
        most = flow.latency // flow.interval + 3
        inside = Signal(range(most + 1))
        leaves = o.valid & o.ready
        with m.If(beat.wraps != leaves):
            m.d.sync += inside.eq(inside + Cat(1, leaves.replicate(len(inside))))  # Adds 1 or -1.
        if self._tagged:  # A shift register has the `last` of each sample inside, the newest first.
            tags = Signal(most, reset_less=True)
            with m.If(beat.wraps):
                m.d.sync += tags.eq(Cat(i.payload.last, tags))
            m.d.comb += o.payload.last.eq((Cat(0, tags) >> inside)[0])
        return ~beat.last | (inside < most), inside.any()


class FoldedComponent(DataflowComponent):
    """A trained model in the `sync` domain, which takes a sample as several beats.

    Either side may stall at any time. `dataflow.per_beat` says how many values a beat holds; a sample's last
    beat is filled with zeros.

    Parameters
    ----------
    network : a trained model, as `load` returns it
    interval : the most ticks for a sample; by default, one for each pixel
    family : the FPGA family whose cells and block RAMs to use; by default the RTL is portable

    Members
    -------
    i : In(stream.Signature(StructLayout)). The payload's field `x` is a beat.
    o : Out(stream.Signature(StructLayout)). The payload's field `y` is an answer.
    """

    def __init__(self, network: Network, *, interval: int | None = None, family: str | None = None) -> None:
        if not (isinstance(network, Network) and isinstance(network.source, Model)):
            raise InputError(
                f"FoldedComponent needs a trained model, as load() returns it, not {shown(network)}"
            )
        options = HardwareOptions(interval=interval, family=family)
        super().__init__(folded(network.source, target_named(options.family), options.interval))
