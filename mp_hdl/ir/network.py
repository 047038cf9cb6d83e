"""A network of McCulloch-Pitts neurons: the data and its validation."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from .. import limits
from ..errors import InputError, choices, shown, suggestion
from ..limits import check_limit
from . import traversal
from .source import Source

if TYPE_CHECKING:
    from .model import Model

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class NeuronSpec:
    """One neuron. It fires when no `inhibitory` source is 1 and its count reaches `threshold`.

    The count is the number of `excitatory` sources at 1, plus the weights of the `weighted` sources at 1.
    A `registered` neuron outputs its decision one tick later, and `init` before the first tick.
    """

    threshold: int
    excitatory: Sequence[str] = ()
    inhibitory: Sequence[str] = ()
    _: KW_ONLY
    weighted: Mapping[str, int] = field(default_factory=dict)
    init: int = 0
    registered: bool = True

    def __post_init__(self) -> None:
        store = object.__setattr__
        store(self, "threshold", _integer("threshold", self.threshold))
        store(self, "excitatory", _names("excitatory", self.excitatory))
        store(self, "inhibitory", _names("inhibitory", self.inhibitory))
        if not isinstance(self.weighted, Mapping):
            raise InputError(f"weighted must map sources to weights, not be {shown(self.weighted)}")
        store(
            self, "weighted", {name: _integer("a weight", weight) for name, weight in self.weighted.items()}
        )
        if self.init not in (0, 1):
            raise InputError(f"init must be 0 or 1, not {shown(self.init)}")
        store(self, "init", int(self.init))
        if self.registered not in (True, False):
            raise InputError(f"registered must be true or false, not {shown(self.registered)}")
        store(self, "registered", bool(self.registered))

    @property
    def sources(self) -> tuple[str, ...]:
        """The source of each connection, repeats included."""
        return (*self.excitatory, *self.weighted, *self.inhibitory)

    @property
    def weights(self) -> dict[str, int]:
        """What each source adds to the count, with repeats summed and zeros left out."""
        total = dict(self.weighted)
        for name in self.excitatory:
            total[name] = total.get(name, 0) + 1
        return {name: weight for name, weight in total.items() if weight}

    @property
    def is_delay(self) -> bool:
        """Whether the neuron only copies one signal."""
        if self.inhibitory or len(self.excitatory) + len(self.weighted) != 1:
            return False
        return 0 < self.threshold <= sum(self.weights.values())

    @property
    def is_steady(self) -> bool:
        """Whether the neuron reads nothing, and has its one value from the first tick."""
        return not self.sources and self.init == (self.threshold <= 0)

    def rewired(self, rename: Callable[[str], str], *, registered: bool | None = None) -> NeuronSpec:
        """The same neuron, reading `rename(source)` in place of each source."""
        weighted: dict[str, int] = {}
        for name, weight in self.weighted.items():
            renamed = rename(name)
            weighted[renamed] = weighted.get(renamed, 0) + weight
        return NeuronSpec(
            self.threshold,
            tuple(map(rename, self.excitatory)),
            tuple(map(rename, self.inhibitory)),
            weighted=weighted,
            init=self.init,
            registered=self.registered if registered is None else registered,
        )


@dataclass(frozen=True, repr=False)
class Network:
    """A valid network. It never changes; `dataclasses.replace` makes a changed copy.

    `outputs` maps each output to its neuron. With `stages` above 1, every neuron sees the inputs and the
    registers as they were `stages - 1` ticks earlier (0 before the first tick), so counts can be pipelined.
    `fewer_stages` has the neurons that take fewer, each with its own number.
    A compiled network has its `source`, and its `logic_depth` if feedback hides that.
    """

    name: str
    inputs: Sequence[str]
    outputs: Mapping[str, str]
    neurons: Mapping[str, NeuronSpec]
    _: KW_ONLY
    declared_latency: int | None = None
    interval: int = 1
    stages: int = 1
    fewer_stages: Mapping[str, int] = field(default_factory=dict)
    source: Source | None = field(default=None, compare=False)
    logic_depth: int | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", _names("inputs", self.inputs))
        for key in ("outputs", "neurons", "fewer_stages"):
            if not isinstance(mapping := getattr(self, key), Mapping):
                hint = '; give each output its neuron, as in {"y": "n3"}' if key == "outputs" else ""
                raise InputError(f"{key} must be a mapping by name, not {shown(mapping)}{hint}")
            object.__setattr__(self, key, dict(mapping))
        self._check_names()
        self._check_connections()
        self._check_timing()
        self._check_fewer_stages()

    def __repr__(self) -> str:
        sizes = f"{len(self.inputs)} inputs, {len(self.outputs)} outputs, {len(self.neurons)} neurons"
        return f"<Network {self.name!r}: {sizes}>"

    def _repr_svg_(self) -> str:
        """Jupyter shows the diagram."""
        from ..drawing.svg import dumps

        return dumps(self)

    @property
    def model(self) -> Model | None:
        """The trained model that is the network's source, if any."""
        return self.source.model if self.source else None

    @property
    def is_convolutional(self) -> bool:
        """Whether it is a model with convolutions or pooling, which has no form as one network of neurons."""
        return self.model is not None and not self.model.is_dense

    def stages_of(self, neuron: str) -> int:
        return self.fewer_stages.get(neuron, self.stages)

    @cached_property
    def settling_order(self) -> list[str]:
        """The unregistered neurons, each after the unregistered ones that it reads."""
        order, loop = traversal.sort(
            {name: spec for name, spec in self.neurons.items() if not spec.registered}
        )
        if loop:
            raise InputError(f"every loop needs a registered neuron, but {traversal.describe(loop)} has none")
        return order

    @cached_property
    def forward_order(self) -> list[str] | None:
        """All neurons, each after those that it reads; None with feedback."""
        order, loop = traversal.sort(self.neurons)
        return None if loop else order

    @property
    def has_feedback(self) -> bool:
        return self.forward_order is None

    @cached_property
    def path_lengths(self) -> tuple[int, int] | None:
        """The ticks along the shortest and the longest input-to-output path; None with feedback."""
        return None if self.has_feedback else traversal.length_range(self)

    @property
    def has_unequal_paths(self) -> bool:
        """Whether paths of unequal length, with no declared latency, mix inputs from different ticks."""
        return self.declared_latency is None and len(set(self.path_lengths or ())) > 1

    @property
    def latency(self) -> int:
        """The clock edges from a sample to its answer. With feedback or unequal paths, 1 unless declared."""
        if self.declared_latency is not None:
            return self.declared_latency
        shortest, longest = self.path_lengths or (1, 1)
        return max(longest, 1) if shortest == longest else 1

    @cached_property
    def has_memory(self) -> bool:
        """Whether an answer may depend on more than its own sample."""
        if self.path_lengths is None:
            return True
        latency, shortest = self.latency, max(self.path_lengths[0], 1)
        return traversal.settling_ticks(self) > latency or shortest <= latency - self.interval

    @cached_property
    def shortest_path(self) -> float:
        """The fewest ticks from an input to an output, with or without feedback; infinite with no path."""
        distances = traversal.distances(self)
        return min(distances.get(name, float("inf")) for name in self.outputs.values())

    @property
    def reads_ahead(self) -> bool:
        """Whether the declared latency lets an answer depend on later samples."""
        return max(self.shortest_path, 1) <= self.latency - self.interval

    @property
    def reads_to_packet_end(self) -> bool:
        """Whether an answer may depend on the next sample, but on none after that or after its packet."""
        if not (self.source and self.source.packets and self.reads_ahead):
            return False
        return self.shortest_path > self.latency - 2 * self.interval

    @cached_property
    def depth(self) -> int | None:
        """The neurons on the longest path to an output; None with hand-written feedback."""
        if self.logic_depth is not None:
            return self.logic_depth
        if self.forward_order is None:
            return None
        return max(map(traversal.levels(self.neurons, self.forward_order).__getitem__, self.outputs.values()))

    @property
    def classic(self) -> bool:
        return all(weight >= 0 for spec in self.neurons.values() for weight in spec.weighted.values())

    @property
    def strict(self) -> bool:
        return not self.settling_order

    @cached_property
    def connections(self) -> int:
        return sum(len(spec.sources) for spec in self.neurons.values())

    def info(self) -> dict[str, Any]:
        """The network's ports, size and timing, as `mp-hdl info --json` prints them."""
        specs = self.neurons.values()
        weights = (abs(weight) for spec in specs for weight in spec.weights.values())
        return {
            "name": self.name,
            "inputs": list(self.inputs),
            "outputs": list(self.outputs),
            "neurons": len(specs),
            "delay_neurons": sum(spec.is_delay for spec in specs),
            "connections": self.connections,
            "max_fanin": max(len(spec.sources) for spec in specs),
            "max_weight": max(weights, default=0),
            "depth": self.depth,
            "latency": self.latency,
            "interval": self.interval,
            "stages": self.stages,
            "classic": self.classic,
            "strict": self.strict,
            **(self.source.info() if self.source else {}),
        }

    @property
    def compiled(self) -> Network:
        """The network as neurons. One that `load` gives for a trained model makes them only now."""
        return self

    def signals(self) -> Iterator[str]:
        """The names of the inputs, then of the neurons."""
        return chain(self.inputs, self.neurons)

    def renamed(self, name: str) -> Network:
        return replace(self, name=name)

    def pruned(self) -> Network:
        """The network without the neurons that reach no output."""
        live = traversal.cone(self.neurons, self.outputs.values())
        neurons = {name: spec for name, spec in self.neurons.items() if name in live}
        fewer = {name: count for name, count in self.fewer_stages.items() if name in live}
        return replace(self, neurons=neurons, fewer_stages=fewer)

    def _check_names(self) -> None:
        check_limit("the number of neurons", len(self.neurons), limits.MAX_NEURONS)
        check_limit("the number of ports", len(self.inputs) + len(self.outputs), limits.MAX_PORTS)
        for name in chain([self.name], self.signals(), self.outputs):
            if not (isinstance(name, str) and name.strip() and not _UNPRINTABLE.search(name)):
                raise InputError(f"a name must be printable text, not {shown(name)}")
            if len(name) > limits.MAX_NAME_LENGTH:
                check_limit(f"the length of the name {shown(name)}", len(name), limits.MAX_NAME_LENGTH)
        seen: set[str] = set()
        for name in self.inputs:
            if name in seen or name in self.neurons:
                raise InputError(
                    f"inputs and neurons each need their own name, but {shown(name)} is repeated"
                )
            seen.add(name)

    def _check_connections(self) -> None:
        known = set(self.signals())
        for name, spec in self.neurons.items():
            if not isinstance(spec, NeuronSpec):
                raise InputError(f"neuron {shown(name)} must be a NeuronSpec, not {shown(spec)}")
            for source in spec.sources:
                if not isinstance(source, str) or source not in known:
                    raise InputError(
                        f"neuron {shown(name)} reads {shown(source)}, which is neither an input nor a neuron"
                        + (
                            suggestion(str(source), self.signals())
                            or choices(str(source), self.inputs, "inputs")
                        )
                    )
        check_limit("the number of connections", self.connections, limits.MAX_CONNECTIONS)
        if not self.outputs:
            raise InputError("a network needs at least one output")
        for name, neuron in self.outputs.items():
            if not isinstance(neuron, str) or neuron not in self.neurons:
                is_input = neuron in self.inputs
                hint = ", which is an input" if is_input else choices(str(neuron), self.neurons, "neurons")
                raise InputError(f"output {shown(name)} must be a neuron, not {shown(neuron)}{hint}")

    def _check_timing(self) -> None:
        for key, what, limit in (
            ("declared_latency", "latency", limits.MAX_TICKS_PER_SAMPLE),
            ("interval", "interval", limits.MAX_TICKS_PER_SAMPLE),
            ("stages", "stages", limits.MAX_STAGES),
        ):
            if what != "latency" or self.declared_latency is not None:
                object.__setattr__(self, key, ticks := _integer(what, getattr(self, key)))
                if ticks < 1:
                    raise InputError(f"{what} must be at least 1, not {ticks}")
                check_limit(what, ticks, limit)
        unregistered = set(self.settling_order)  # Also finds a loop with no register.
        if self.stages > 1 and (self.has_feedback or not unregistered.isdisjoint(self.outputs.values())):
            raise InputError("stages above 1 need a network with registered outputs and no feedback")

    def _check_fewer_stages(self) -> None:
        for name, count in self.fewer_stages.items():
            if name not in self.neurons:
                raise InputError(f"{shown(name)} has its own stages, but is no neuron")
            if type(count) is not int or not 1 <= count <= self.stages:
                raise InputError(
                    f"neuron {shown(name)}: stages must be from 1 to the network's {self.stages}, "
                    f"not {shown(count)}"
                )
        unregistered = set(self.settling_order)
        for name, spec in self.neurons.items() if self.fewer_stages else ():
            for source in filter(unregistered.__contains__, spec.sources):
                if self.stages_of(source) != self.stages_of(name):
                    raise InputError(
                        f"neuron {shown(name)} reads the unregistered {shown(source)}, "
                        "so the two need the same stages"
                    )


def _integer(what: str, value: Any) -> int:
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{what} must be an integer, not {shown(value)}")
    number = operator.index(value)
    if abs(number) > limits.MAX_WEIGHT:
        check_limit(f"the magnitude of {what}", abs(number), limits.MAX_WEIGHT)
    return number


def _names(what: str, names: Any) -> tuple[str, ...]:
    if type(names) not in (tuple, list) and (
        isinstance(names, str | Mapping) or not isinstance(names, Iterable)
    ):
        raise InputError(f"{what} must be a list of names, not {shown(names)}")
    return tuple(names)
