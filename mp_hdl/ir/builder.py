"""Building a network in Python: by neuron, by layer and from parts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from numbers import Integral

from ..errors import InputError, choices, located, shown
from ..limits import MAX_NEURONS, MAX_PORTS, check_limit
from .network import Network, NeuronSpec
from .ports import bus, group_ports

Signals = str | Sequence[str]


class Builder:
    """Collects inputs, neurons and outputs; `build` makes the `Network`.

    A signal is its name, so a neuron may read itself, or one that is added later.
    """

    def __init__(self, name: str, inputs: Iterable[str] = ()) -> None:
        _check_name(name, "a Builder", 'Builder("xor", ["a", "b"])')
        self.name = name
        self.inputs: list[str] = []
        self.outputs: dict[str, str] = {}
        self.neurons: dict[str, NeuronSpec] = {}
        self._taken: set[str] = set()
        self._numbers = count()
        for input_name in _listed(inputs, "inputs"):
            self.input(input_name)

    def input(self, name: str) -> str:
        """Add a one-bit input."""
        _check_name(name, "an input", 'input("a")')
        self.inputs.append(self._claim(name))
        return name

    def input_bus(self, name: str, width: int) -> list[str]:
        """Add a bus, and return its bits, least significant first."""
        _check_name(name, "a bus", 'input_bus("x", 8)')
        _check_count(width, "a bus's width", MAX_PORTS)
        return [self.input(bit) for bit in bus(name, width)]

    def neuron(
        self,
        name: str | None,
        threshold: int,
        excitatory: Signals = (),
        inhibitory: Signals = (),
        *,
        weighted: Mapping[str, int] | None = None,
        init: int = 0,
        registered: bool = True,
    ) -> str:
        """Add a neuron (see `NeuronSpec`), and return its name. With None, the builder picks the name."""
        if name is not None:
            _check_name(name, "a neuron", 'neuron("y", 2, ["a", "b"])')
        try:
            spec = NeuronSpec(
                threshold,
                _listed(excitatory, "excitatory"),
                _listed(inhibitory, "inhibitory"),
                weighted={} if weighted is None else weighted,
                init=init,
                registered=registered,
            )
        except InputError as error:
            raise InputError(f"neuron {shown(name)}: {error}") from None
        return self.add(name, spec)

    def add(self, name: str | None, spec: NeuronSpec) -> str:
        """Add a neuron that is already specified."""
        if not isinstance(spec, NeuronSpec):
            raise InputError(f"add takes a NeuronSpec, not {shown(spec)}; to give a threshold, use neuron")
        check_limit("the number of neurons", len(self.neurons) + 1, MAX_NEURONS)
        name = self._claim(self.unused_name("n") if name is None else name)
        self.neurons[name] = spec
        return name

    def constant(self, value: int, name: str | None = None) -> str:
        """Add a neuron that is always `value`, from the first tick: a bias input."""
        if value not in (0, 1):
            raise InputError(f"a constant's value must be 0 or 1, not {shown(value)}")
        return self.neuron(name, 0 if value else 1, init=value)

    def delay(self, source: str, ticks: int = 1) -> str:
        """Add a chain of delay neurons, and return the last."""
        _check_name(source, "the signal to delay", 'delay("a", 2)')
        _check_count(ticks, "a delay's ticks", MAX_NEURONS)
        for _ in range(ticks):
            source = self.neuron(self.unused_name("delay"), 1, source)
        return source

    def layer(
        self, name: str, sources: Sequence[str], weights: Iterable[Iterable[int]], thresholds: Iterable[int]
    ) -> list[str]:
        """Add the neurons `name[0]`, `name[1]`, ..., one for each row of `weights` (shaped `[out, in]`)."""
        _check_name(name, "a layer", 'layer("h", ["a", "b"], [[1, 1]], [2])')
        sources = _listed(sources, "a layer's sources")
        try:
            rows, levels = [list(row) for row in weights], list(thresholds)
        except TypeError:
            raise InputError(
                f"layer {shown(name)} needs a list of rows of weights and a list of thresholds, "
                f"not {shown(weights)} and {shown(thresholds)}"
            ) from None
        if len(rows) != len(levels) or any(len(row) != len(sources) for row in rows):
            raise InputError(
                f"layer {shown(name)} needs one row of {len(sources)} weights for each of its "
                f"{len(levels)} thresholds, not rows of lengths {shown([len(row) for row in rows])}"
            )
        for neuron, row, threshold in zip(bus(name, len(rows)), rows, levels, strict=True):
            weighted: dict[str, int] = {}
            for source, weight in zip(sources, row, strict=True):
                if not hasattr(weight, "__float__"):
                    raise InputError(
                        f"neuron {shown(neuron)}: a weight must be an integer, not {shown(weight)}"
                    )
                if weight:
                    weighted[source] = weighted.get(source, 0) + weight
            self.neuron(neuron, threshold, weighted=weighted)
        return bus(name, len(rows))

    def part(self, name: str, network: Network, /, **connections: Signals) -> dict[str, Signals]:
        """Add a copy of `network`, with each input port connected to a signal or a list of them.

        Returns the neuron, or the list for a bus, of each output port. The neurons are named `name.neuron`.
        """
        with located(f"part {shown(name)}"):
            if not isinstance(network, Network):
                raise InputError(
                    f"must be a Network, such as load() or build() returns, not {shown(network)}"
                )
            if network.stages > 1:
                raise InputError(
                    f"a part must have 1 stage, not {network.stages}; pipeline the whole instead"
                )
            signals = _connect(network, connections)
        signals |= {neuron: f"{name}.{neuron}" for neuron in network.neurons}
        for neuron, spec in network.neurons.items():
            self.add(signals[neuron], spec.rewired(signals.__getitem__))
        outputs: dict[str, Signals] = {}
        for port in group_ports(network.outputs):
            neurons = [signals[network.outputs[bit]] for bit in port.bits]
            outputs[port.name] = neurons if port.is_bus else neurons[0]
        return outputs

    def output(self, name: str, neurons: Signals | None = None) -> None:
        """Make a neuron an output, or a list of them a bus. By default it is the neuron of the same name."""
        _check_name(name, "an output", 'output("y", "either")')
        neurons = name if neurons is None else neurons
        listed = _listed(neurons, f"the neurons of output {shown(name)}")
        bits = [name] if isinstance(neurons, str) else bus(name, len(listed))
        for bit, neuron in zip(bits, listed, strict=True):
            if bit in self.outputs:
                raise InputError(f"each output needs its own name, but {shown(bit)} is repeated")
            self.outputs[bit] = neuron

    def registered_output(self, name: str, decision: str | NeuronSpec) -> None:
        """Add an output with a neuron of its own, which registers a signal or a new decision."""
        if isinstance(decision, str):
            spec = self.neurons.get(decision)
            decision = spec if spec and not spec.registered else NeuronSpec(1, (decision,))
        neuron = self.unused_name(f"{name}_") if name in self._taken else name
        self.output(name, self.add(neuron, replace(decision, registered=True, init=0)))

    def build(self, *, latency: int | None = None, interval: int = 1) -> Network:
        """Validate and return the network."""
        return Network(
            self.name, self.inputs, self.outputs, self.neurons, declared_latency=latency, interval=interval
        )

    def unused_name(self, stem: str) -> str:
        """`stem` and a number."""
        return next(name for number in self._numbers if (name := f"{stem}{number}") not in self._taken)

    def _claim(self, name: str) -> str:
        _check_name(name, "a neuron", 'add("y", spec)')
        if name in self._taken:
            raise InputError(f"inputs and neurons each need their own name, but {shown(name)} is repeated")
        self._taken.add(name)
        return name


def _check_name(name: object, what: str, example: str) -> None:
    if not isinstance(name, str):
        raise InputError(f"the name of {what} must be text, as in {example}, not {shown(name)}")


def _check_count(number: object, what: str, limit: int) -> None:
    if not isinstance(number, Integral) or int(number) < 0:
        raise InputError(f"{what} must be a whole number, not {shown(number)}")
    check_limit(what, int(number), limit)


def _listed(signals: object, what: str) -> tuple[str, ...]:
    if isinstance(signals, str):
        return (signals,)
    if isinstance(signals, Mapping) and any(isinstance(value, Integral) for value in signals.values()):
        raise InputError(
            f"{what} must be a name or a list of names, not {shown(signals)}; weights go in weighted"
        )
    if isinstance(signals, Iterable):
        signals = list(signals)
        if all(isinstance(name, str) for name in signals):
            return tuple(signals)
    raise InputError(f"{what} must be a name or a list of names, not {shown(signals)}")


def _connect(network: Network, connections: Mapping[str, Signals]) -> dict[str, str]:
    ports = {port.name: port.bits for port in group_ports(network.inputs)}
    for name in connections:
        if name not in ports:
            raise InputError(f"there is no input port {shown(name)}{choices(name, ports, 'ports')}")
    signals: dict[str, str] = {}
    for name, bits in ports.items():
        given = _listed(connections.get(name, ()), f"input port {shown(name)}")
        if len(given) != len(bits):
            raise InputError(f"input port {shown(name)} needs {len(bits)} signals, not {len(given)}")
        signals.update(zip(bits, given, strict=True))
    return signals
