"""A model's neurons before their connections are written out.

A layer's neurons have nearly all their connections to the layer's inputs. A *draft* keeps those as one array,
which the neurons of a unit share. So a network of millions of connections can be measured without making it.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...ir.logic import Logic
from ...ir.naming import NameAllocator
from ...ir.network import Network, NeuronSpec
from ...ir.number_format import Integers
from ...limits import MAX_CONNECTIONS, MAX_NEURONS, check_limit
from ...passes.timing.delays import DelayChains

NO_ROW: Integers = np.zeros(1, np.int64)


class Draft(NamedTuple):
    """A neuron that also has the weights `row` on its layer's inputs."""

    threshold: int
    weights: dict[str, int]
    row: Integers = NO_ROW
    excitatory: Sequence[str] = ()
    inhibitory: Sequence[str] = ()

    @classmethod
    def constant(cls, value: int) -> "Draft":
        """A neuron with no sources, which always or never fires."""
        return cls(0 if value else 1, {})

    @property
    def named_sources(self) -> tuple[str, ...]:
        return (*self.excitatory, *self.weights, *self.inhibitory)

    @property
    def is_constant(self) -> bool:
        return self.row is NO_ROW and not self.named_sources

    def negated(self) -> "Draft":
        """The opposite decision, for a draft that has only weights."""
        weights = {name: -weight for name, weight in self.weights.items()}
        return Draft(1 - self.threshold, weights, self.row if self.row is NO_ROW else -self.row)


class _DraftLayer(NamedTuple):
    inputs: list[str]
    names: list[str]


class DraftNetwork:
    """Collects drafts, layer by layer, and gives each the earliest tick at which it can decide."""

    def __init__(self, name: str, inputs: Sequence[str]) -> None:
        self.name, self.inputs = name, inputs
        self.drafts: dict[str, Draft] = {}
        self.outputs: dict[str, str] = {}
        self._names = NameAllocator(inputs)
        self._layers: list[_DraftLayer] = []
        self._decides: dict[str, int] = {}  # The tick at which each neuron reads its sources.
        self._valid = dict.fromkeys(inputs, 0)  # The tick at which each signal that can change has its value.
        self._earliest = 0

    def start_layer(self, inputs: list[str]) -> None:
        self._layers.append(_DraftLayer(inputs, []))
        self.wait()

    def wait(self) -> None:
        """Let the next neurons decide only when all those so far have their values."""
        self._earliest = max(self._valid.values())

    def add(self, draft: Draft, name: str, *, registered: bool = False) -> str:
        """Add a neuron, and return its signal: `name`, with a number if that is taken."""
        check_limit("the number of neurons", len(self.drafts) + 1, MAX_NEURONS)
        signal = self._names.fresh(name)
        self.drafts[signal] = draft
        self._layers[-1].names.append(signal)
        if not draft.is_constant:
            ready = [self._valid.get(source, 0) for source in draft.named_sources]
            self._decides[signal] = max([self._earliest, *ready])
            self._valid[signal] = self._decides[signal] + registered
        return signal

    def logic(self, *, pruned: bool = True) -> Logic:
        """The neurons with no registers. If `pruned`, only those that reach an output."""
        live = self._checked(self._last_reads() if pruned else self.drafts)
        gates = {name: _written(draft, inputs) for name, draft, inputs in live}
        return Logic(self.name, self.inputs, {}, gates, self.outputs)

    def network(self) -> Network:
        """The neurons that reach an output, with delay neurons where a value is read late."""
        neurons: dict[str, NeuronSpec] = {}
        delays = DelayChains(neurons, NameAllocator([*self.inputs, *self.drafts]))
        last_reads = self._last_reads()
        delayed = {name for name, tick in self._valid.items() if last_reads.get(name, 0) > tick}

        def at(signal: str, tick: int) -> str:
            return delays.delayed(signal, tick - self._valid[signal]) if signal in delayed else signal

        for name, draft, inputs in self._checked(last_reads):
            spec = _written(draft, inputs, registered=self._is_registered(name))
            if not delayed.isdisjoint(spec.sources):
                spec = spec.rewired(
                    {each: at(each, self._decides[name]) for each in spec.sources}.__getitem__
                )
            neurons[name] = replace(spec, init=1) if draft.is_constant and draft.threshold <= 0 else spec
        outputs = {port: at(signal, self._latency) for port, signal in self.outputs.items()}
        return Network(self.name, self.inputs, outputs, neurons, declared_latency=self._latency)

    def size(self) -> dict[str, Any]:
        """What `Network.info` would say of `network()`, from "neurons" on."""
        last_reads = self._last_reads()
        delays = sum(last_reads[name] - tick for name, tick in self._valid.items() if name in last_reads)
        # Each delay neuron has one connection, of weight 1. Some drafts turn out to be such copies too.
        fanins, copies, weights = [1] * delays, delays, {1 if delays else 0}
        in_rows: dict[int, int] = {}  # The connections in each row.
        for _, draft, inputs in self._live(last_reads):
            if id(draft.row) not in in_rows:
                in_rows[id(draft.row)] = int(np.count_nonzero(draft.row))
                weights |= {int(draft.row.min()), int(draft.row.max())}
            weights.update(draft.weights.values(), [1] if draft.excitatory else [])
            fanins.append(len(draft.named_sources) + in_rows[id(draft.row)])
            if fanins[-1] == 1 and _written(draft, inputs).is_delay:
                copies += 1
        return {
            "neurons": len(fanins),
            "delay_neurons": copies,
            "connections": sum(fanins),
            "max_fanin": max(fanins),
            "max_weight": max(map(abs, weights)),
            "depth": self._depth(),
            "latency": self._latency,
            "interval": 1,
            "stages": 1,
            "classic": min(weights) >= 0,
            "strict": all(self._is_registered(name) for name, _, _ in self._live(last_reads)),
        }

    @property
    def _latency(self) -> int:
        return max(self._valid.get(signal, 1) for signal in self.outputs.values())

    def _is_registered(self, name: str) -> bool:
        return name not in self._decides or self._valid[name] > self._decides[name]

    def _last_reads(self) -> dict[str, int]:
        """For each signal that reaches an output, the last tick at which it is read."""
        last = dict.fromkeys(self.outputs.values(), self._latency)
        for inputs, names in reversed(self._layers):
            rows = {}
            for name in reversed(names):
                if name in last and name in self._decides:
                    draft, tick = self.drafts[name], self._decides[name]
                    for source in draft.named_sources:
                        last[source] = max(tick, last.get(source, 0))
                    rows[id(draft.row), tick] = draft.row
            of_inputs = np.full(len(inputs), -1)
            for (_, tick), row in rows.items():
                of_inputs = np.maximum(of_inputs, np.where(row, tick, -1))
            last |= {name: tick for name, tick in zip(inputs, of_inputs.tolist(), strict=True) if tick >= 0}
        return last

    def _live(self, wanted: Container[str]) -> Iterator[tuple[str, Draft, list[str]]]:
        for inputs, names in self._layers:
            yield from ((name, self.drafts[name], inputs) for name in names if name in wanted)

    def _checked(self, wanted: Container[str]) -> list[tuple[str, Draft, list[str]]]:
        live = list(self._live(wanted))
        connections = sum(int(np.count_nonzero(draft.row)) for _, draft, _ in live)
        check_limit("the number of connections", connections, MAX_CONNECTIONS)
        return live

    def _depth(self) -> int:
        """The most neurons on a path, with the delay neurons.

        A delay adds one neuron and one tick, so it keeps a signal's `excess`: its depth less its tick.
        """
        excess = dict.fromkeys(self.inputs, 0)
        for inputs, names in self._layers:
            of_inputs = np.array([excess[name] for name in inputs])
            rows = {id(row): row for name in names if (row := self.drafts[name].row) is not NO_ROW}
            of_rows = {key: int(of_inputs[row != 0].max()) for key, row in rows.items()}
            for name in names:
                if name in self._decides:
                    draft = self.drafts[name]
                    constant = 1 - self._decides[name]
                    before = [excess.get(source, constant) for source in draft.named_sources]
                    if draft.row is not NO_ROW:
                        before.append(of_rows[id(draft.row)])
                    excess[name] = max(before) + 1 - self._is_registered(name)
        return max(excess[name] + self._latency if name in excess else 1 for name in self.outputs.values())


def _written(draft: Draft, inputs: Sequence[str], *, registered: bool = False) -> NeuronSpec:
    """The neuron, with its row written out as connections to the layer's `inputs`."""
    columns = np.flatnonzero(draft.row)
    weights = dict(zip(map(inputs.__getitem__, columns.tolist()), draft.row[columns].tolist(), strict=True))
    return NeuronSpec(
        draft.threshold,
        draft.excitatory,
        draft.inhibitory,
        weighted=weights | draft.weights,
        registered=registered,
    )
