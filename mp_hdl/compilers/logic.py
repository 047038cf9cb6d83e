"""Logic: gates, state and outputs, with no ticks. Any network with a latency unrolls into it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .. import limits, paths
from ..errors import InputError, shown
from ..network import Network, NeuronSpec


class StateBit(NamedTuple):
    """A bit that starts at `init`, and then has the value that the signal `next` had at the last sample."""

    next: str
    init: int = 0


class Names:
    """Hands out names that differ from each other and from those `taken`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._tries: Counter[str] = Counter()

    def fresh(self, wish: str) -> str:
        name, stem = wish[: limits.MAX_NAME_LENGTH], wish[: limits.MAX_NAME_LENGTH - 10]
        while name in self._taken:
            self._tries[stem] += 1
            name = f"{stem}_{self._tries[stem]}"
        self._taken.add(name)
        return name


def copy_of(signal: str, init: int = 0) -> NeuronSpec:
    return NeuronSpec(1, (signal,), init=init)


@dataclass(frozen=True)
class Logic:
    """A signal is an input, a state bit or a gate, and an output may be any signal.

    Each gate comes after those that it reads. Whether its neuron is marked as registered means nothing here.
    """

    name: str
    inputs: Sequence[str]
    state: Mapping[str, StateBit]
    gates: Mapping[str, NeuronSpec]
    outputs: Mapping[str, str]

    def names(self) -> Names:
        return Names([*self.inputs, *self.state, *self.gates])

    def ends(self) -> list[str]:
        """The signals of the outputs, then of the next state."""
        return [*self.outputs.values(), *(bit.next for bit in self.state.values())]

    def without_copies(self) -> "Logic":
        return unrolled(self.network())

    def pruned(self) -> "Logic":
        """The logic without the gates and state that reach no output."""
        reads = {**self.gates, **{name: copy_of(bit.next) for name, bit in self.state.items()}}
        live = paths.cone(reads, self.outputs.values())
        return replace(
            self,
            state={name: bit for name, bit in self.state.items() if name in live},
            gates={name: spec for name, spec in self.gates.items() if name in live},
        )

    def network(self) -> Network:
        """The logic in cycle timing. A gate that only a register reads becomes that register."""
        read = {source for spec in self.gates.values() for source in spec.sources}
        stored = Counter(bit.next for bit in self.state.values())
        last = {name for name in self.gates if name not in read and stored[name] <= 1}
        neurons = {
            name: replace(spec, registered=False) if spec.registered else spec
            for name, spec in self.gates.items()
        }

        def register(signal: str, init: int) -> NeuronSpec:
            if signal in last:
                return replace(neurons.pop(signal), registered=True, init=init)
            return copy_of(signal, init)

        neurons.update([(name, register(*bit)) for name, bit in self.state.items()])
        registers = {bit.next: name for name, bit in self.state.items()}
        names = self.names()
        for output, signal in self.outputs.items():
            if signal not in registers:
                registers[signal] = signal if signal in last else names.fresh(output)
                neurons[registers[signal]] = register(signal, 0)
        outputs = {output: registers[signal] for output, signal in self.outputs.items()}
        return Network(self.name, self.inputs, outputs, neurons, declared_latency=1)


def unrolled(network: Network) -> Logic:
    """The logic that gives the network's answer to each sample. Delay neurons vanish.

    Its state bits are the registered neurons whose values at the start of a sample matter, by their names.
    """
    return _Unroller(network).logic()


class _Moment(NamedTuple):
    """A signal after `tick` edges of a sample. `held` means that the inputs are still those of that edge."""

    name: str
    tick: int
    held: bool = False


class _Unroller:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.names = Names(network.signals())
        self.signals: dict[_Moment, str] = {}
        self.made: dict[tuple[str, ...], str] = {}
        self.remembered: list[tuple[str, _Moment, int]] = []

    def logic(self) -> Logic:
        network, latency = self.network, self.network.require_latency()
        outputs = {
            port: self.signal(self.moment(name, latency, True)) for port, name in network.outputs.items()
        }
        state = {}
        for name, moment, init in self.remembered:  # The list grows as the loop finds more state.
            state[name] = StateBit(self.signal(moment._replace(tick=moment.tick + network.interval)), init)
        # A neuron's first gate takes its name, unless a state bit has it.
        names: dict[str, str] = {}
        taken = set(state)
        for (neuron, *_), gate in self.made.items():
            if neuron not in taken:
                taken.add(neuron)
                names[gate] = neuron

        def named(signal: str) -> str:
            return names.get(signal, signal)

        gates = {}
        for (neuron, *sources), gate in self.made.items():
            spec, wires = network.neurons[neuron], map(named, sources)
            gates[named(gate)] = _wired(spec, dict(zip(spec.sources, wires, strict=True)))
        return Logic(
            network.name,
            network.inputs,
            {name: StateBit(named(bit.next), bit.init) for name, bit in state.items()},
            gates,
            {port: named(signal) for port, signal in outputs.items()},
        )

    def moment(self, name: str, tick: int, held: bool) -> _Moment:
        return _Moment(
            name, tick, held and not ((spec := self.network.neurons.get(name)) and spec.registered)
        )

    def signal(self, wanted: _Moment) -> str:
        signals, waiting = self.signals, [wanted]
        while waiting:
            moment = waiting[-1]
            if moment in signals:
                waiting.pop()
            elif (needed := self.sources(moment)) is None:
                signals[moment] = self.given(moment)
            elif unknown := [source for source in needed if source not in signals]:
                waiting += reversed(unknown)
                steps = len(signals) + len(waiting)
                limits.check_limit("the steps to unroll the network", steps, 4 * limits.MAX_NEURONS)
            else:
                signals[moment] = self.gate(moment.name, [signals[source] for source in needed])
        return signals[wanted]

    def sources(self, moment: _Moment) -> list[_Moment] | None:
        """What the neuron decided on; None for an input, or for a value left by the last sample."""
        name, tick, held = moment
        spec = self.network.neurons.get(name)
        if spec is None or tick < 0:
            return None
        if not spec.registered:
            return [self.moment(source, tick, held) for source in spec.sources]
        if tick > 0 or (self.network.stages == 1 and spec.is_steady):
            return [_Moment(source, tick - self.network.stages) for source in spec.sources]
        return None

    def given(self, moment: _Moment) -> str:
        name, tick, held = moment
        network = self.network
        if tick < 0:
            self.remembered.append((self.names.fresh(f"{name}_before"), moment, 0))
        elif name in network.neurons:
            self.remembered.append((name, moment, network.neurons[name].init))
        elif tick - held < network.interval:
            return name
        else:
            raise InputError(
                f"{network.name} answers each sample from later ones too: with latency {network.latency}, "
                f"the input {shown(name)} still reaches an output {tick - held} ticks after the sample began"
            )
        return self.remembered[-1][0]

    def gate(self, neuron: str, sources: list[str]) -> str:
        if self.network.neurons[neuron].is_delay:
            return sources[0]
        if (key := (neuron, *sources)) not in self.made:
            self.made[key] = self.names.fresh(f"{neuron}_next")
        return self.made[key]


def _wired(spec: NeuronSpec, wires: Mapping[str, str]) -> NeuronSpec:
    if not wires:
        return NeuronSpec(spec.threshold, init=int(spec.threshold <= 0), registered=False)
    if all(source == wire for source, wire in wires.items()):
        return spec
    return spec.rewired(wires.__getitem__, registered=False)
