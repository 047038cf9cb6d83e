"""The forms of a design, from the one that was given to the most deeply pipelined.

A ladder gives the form that should have no path longer than some time. That is an estimate, which `search`
corrects by what nextpnr measures.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from .._support.gc import collector_paused
from ..counting.staging import LogicCone
from ..dataflow.blocks import Core, FoldedLayer
from ..dataflow.chain import Dataflow
from ..dataflow.choice import for_clock
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..ir.source import GivenNetwork
from ..ir.target import Target
from ..limits import MAX_STAGES
from ..passes.timing.layering import in_layers, layer_numbers, with_added_stages
from ..rtl.hardware import planned_for

REGISTER_NS = 1.0  # From a clock edge to a register's output, and its setup time.
# The longest wire crosses the design, so it grows with the side of a square of its cells. In LUT delays:
_WIRE_PER_SIDE, _SHORT_SIDE = 0.03, 10
_LEAST_LOGIC_SHARE = 1 / 3  # Of a path. Where wires take more than the rest, further stages gain little.


class Rung(NamedTuple):
    """One form. `stages` has those of each layer, and `logic_ns` is its estimated delay between registers."""

    network: Network
    dataflow: Dataflow | None
    stages: tuple[int, ...]
    logic_ns: float

    @property
    def latency(self) -> int:
        return (self.dataflow or self.network).latency


Ladder = Callable[[float], Rung]


def ladder_for(
    network: Network, dataflow: Dataflow | None, target: Target, options: HardwareOptions
) -> Ladder:
    if dataflow:
        return partial(_folded_rung, network, dataflow)
    if why_fixed(network, options):
        return lambda logic_ns: Rung(network, None, (), logic_ns)
    return _NetworkLadder(network, target).rung


def why_fixed(network: Network, options: HardwareOptions) -> str | None:
    """Why the network cannot be pipelined, if it cannot."""
    if network.has_feedback:
        advice = "--max-fanin may shorten it" if network.strict else "--timing strict may shorten it"
        return f"It has feedback, and a stage in a loop would change what it computes; {advice}"
    if network.has_memory and options.has_handshakes:
        return "It keeps state, so with handshakes its counts cannot be pipelined; use --enable instead"
    return "--plain keeps each neuron's count in one piece; leave it out" if options.plain else None


def _folded_rung(network: Network, dataflow: Dataflow, logic_ns: float) -> Rung:
    flow = for_clock(dataflow, 1000 / (logic_ns + REGISTER_NS))
    stages = tuple(
        sum(block.stages for block in stage.blocks if isinstance(block, Core))
        + sum(len(block.tree) for block in stage.blocks if isinstance(block, FoldedLayer))
        or 1
        for stage in flow.stages
    )
    return Rung(network, flow, stages, logic_ns)


class _TimedLogic:
    """Logic whose wires cross a square of so many `cells`."""

    def __init__(self, cone: LogicCone, cells: int, target: Target) -> None:
        self._cone, self._lut_delay = cone, target.fabric.lut_delay
        self._unit_ns = target.lut_ns / target.fabric.lut_delay
        self._wire_ns = target.lut_ns * _WIRE_PER_SIDE * max(math.sqrt(cells) - _SHORT_SIDE, 0)

    def stages_for(self, logic_ns: float) -> int:
        gates_ns = max(logic_ns - self._wire_ns, logic_ns * _LEAST_LOGIC_SHARE)
        return self._cone.stages_at(max(int(gates_ns / self._unit_ns), self._lut_delay))

    def logic_ns(self, stages: int) -> float:
        gates_ns = self._cone.shortest_period(stages) * self._unit_ns
        return min(gates_ns + self._wire_ns, gates_ns / _LEAST_LOGIC_SHARE)


class _NetworkLadder:
    """Each layer gets the stages into which the planner's delays say that its logic must be cut."""

    def __init__(self, network: Network, target: Target) -> None:
        self._given, self._layered = network, in_layers(network)
        # The planner builds other adders for a network in stages.
        plan = planned_for(replace(self._layered, stages=max(self._layered.stages, 2)), target.family)
        layer_of = layer_numbers(self._layered)
        layers = [
            list(names) for _, names in groupby(sorted(layer_of, key=layer_of.__getitem__), layer_of.get)
        ]
        self._present = [max(map(self._layered.stages_of, names)) for names in layers]
        decisions = [[plan.decisions[name] for name in names] for names in layers]
        sizes = [plan.graph.cells(roots) for roots in decisions]
        # A layer's wires cross its own cells, and those of the layer that it reads.
        self._layers = [
            _TimedLogic(LogicCone(plan.graph, roots), size_before + size, target)
            for roots, (size_before, size) in zip(decisions, pairwise([0, *sizes]), strict=True)
        ]
        self._unlayered = None  # The given network, where it lacks registers that `in_layers` had to add.
        if self._layered is not network:
            plan = planned_for(network, target.family)
            cone = LogicCone(plan.graph, list(plan.decisions.values()))
            self._unlayered = _TimedLogic(cone, sum(sizes), target)

    @collector_paused()
    def rung(self, logic_ns: float) -> Rung:
        given = self._given
        if self._unlayered and self._unlayered.stages_for(logic_ns) <= given.stages:
            return Rung(given, None, (), self._unlayered.logic_ns(given.stages))
        stages = tuple(
            max(min(layer.stages_for(logic_ns), MAX_STAGES), present)
            for layer, present in zip(self._layers, self._present, strict=True)
        )
        added = [count - present for count, present in zip(stages, self._present, strict=True)]
        network = with_added_stages(self._layered, added)
        if network is not given:  # The checks then hold it to the answers of the given one.
            network = replace(network, source=given.source or GivenNetwork(given))
        reached = max(layer.logic_ns(count) for layer, count in zip(self._layers, stages, strict=True))
        return Rung(network, None, stages, reached)
