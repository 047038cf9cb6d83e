"""The `Dataflow` level: a model as a chain of blocks, with its timing and its estimated size."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import counted
from ..ir.interface import ports_only
from ..ir.model import Model
from ..ir.network import Network
from ..ir.ports import bus
from .blocks import Adapter, Argmax, Block, Core, FoldedLayer, LineBuffer, Maximum, WindowBuffer
from .estimate import Cost, Estimator
from .filters import Coding

_PORT_CELLS = 24  # Counting a sample's beats, and the samples inside.

_NAMES: dict[type, str] = {
    Adapter: "adapter",
    WindowBuffer: "buffer",
    LineBuffer: "lines",
    Maximum: "maximum",
    Core: "core",
    FoldedLayer: "folded",
    Argmax: "argmax",
}


class Stage(NamedTuple):
    """The blocks of one layer, or of the answer. The busiest works for `ticks` on each sample."""

    name: str
    kind: str
    blocks: list[Block]
    ticks: int
    coding: Coding  # Of the layer's outputs, or of those that the answer is made from.

    @property
    def form(self) -> str:
        """The blocks in a few words."""
        parts = []
        for block in self.blocks:
            if isinstance(block, WindowBuffer):
                parts.append(f"buffer of {block.depth:,} x {block.takes.width} bits")
            elif isinstance(block, LineBuffer):
                parts.append("line buffer")
            elif isinstance(block, Core):
                parts.append("unfolded")
            elif isinstance(block, FoldedLayer):
                parts.append(f"{counted(block.neurons, 'neuron')} x {counted(block.lanes, 'input')} a tick")
        return ", ".join(parts)


@dataclass(frozen=True, eq=False)
class Dataflow:
    """A model that takes a sample as beats of `per_beat` values, and gives its answer as one beat.

    Without stalls it takes a sample every `interval` ticks or sooner, and answers at most `latency` ticks
    after the sample's last beat.
    """

    model: Model
    estimator: Estimator
    per_beat: int
    stages: list[Stage]
    interval: int
    latency: int

    @property
    def beats(self) -> int:
        return math.ceil(self.model.input_count / self.per_beat)

    @property
    def beat_bits(self) -> int:
        return self.per_beat * self.model.input_format.bits

    @property
    def ports(self) -> Network:
        """A network that does nothing, with one beat for its inputs. A module gets its ports."""
        return ports_only(self.model.name, bus("x", self.beat_bits), self.model.outputs)

    @property
    def has_windows(self) -> bool:
        return not self.model.is_dense

    @property
    def named_blocks(self) -> dict[str, Block]:
        """All blocks in order, under their names in the RTL, such as `layer2_folded`."""
        named: dict[str, Block] = {}
        for stage in self.stages:
            for block in stage.blocks:
                name = f"{stage.name}_{_NAMES[type(block)]}"
                while name in named:
                    name += "2"
                named[name] = block
        return named

    @property
    def cost(self) -> Cost:
        return Cost.sum([Cost(_PORT_CELLS), *map(self.cost_of, self.stages)])

    def cost_of(self, stage: Stage) -> Cost:
        return Cost.sum(map(self.estimator.of, stage.blocks))

    def lines(self) -> list[tuple[str, object]]:
        values = counted(self.per_beat, "value")
        return [
            ("beats", f"{self.beats:,} to a sample, of {values} each"),
            ("latency", f"{self.latency:,} at most, from a sample's last beat"),
            ("interval", f"{self.interval:,}"),
        ]

    def info(self) -> dict[str, Any]:
        """For `mp-hdl info --json`. Cells and RAMs are estimates."""
        slowest = max(self.stages, key=lambda stage: stage.ticks)
        layers = [
            {"name": stage.name, "kind": stage.kind, "form": stage.form, "ticks": stage.ticks}
            | {"cells": round(cost.cells), "block_rams": cost.rams, "slowest": stage is slowest}
            for stage, cost in zip(self.stages, map(self.cost_of, self.stages), strict=True)
        ]
        estimate = {"cells": round(self.cost.cells), "block_rams": self.cost.rams}
        values = self.model.info()["values"]
        return {
            "values": values | {"x": values["x"] | {"per_beat": self.per_beat}},
            "latency": self.latency,
            "interval": self.interval,
            "layers": layers,
            "estimate": {"family": self.estimator.target.family} | estimate,
        }
