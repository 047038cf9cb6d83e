"""What a network's diagram shows: each neuron if they are few, and otherwise its layers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from ..errors import counted
from ..ir import traversal
from ..ir.network import Network
from ..ir.ports import group_ports

_MOST_SHAPES = 70
_MOST_LINES = 170
_MOST_PORTS = 17
_MOST_GROUPS = 6
_MOST_GROUP_LINES = 14
_VERBS = {"negative": "subtract", "inhibitory": "inhibit"}


class Shape(NamedTuple):
    """`kind` is input, output, neuron, unregistered, delay or group. A delay lists its `signals` in order."""

    kind: str
    text: str
    caption: str
    signals: Sequence[str]


class DiagramLine(NamedTuple):
    """`kind` is excitatory, negative, inhibitory or output. The ends are indices of shapes.

    `signals` are those of the source's that the line carries, in so many `wires`.
    """

    source: int
    target: int
    kind: str
    label: str
    signals: Sequence[str]
    wires: int


@dataclass
class Diagram:
    shapes: list[Shape] = field(default_factory=list)
    lines: list[DiagramLine] = field(default_factory=list)
    note: str = ""


def diagram_of(network: Network) -> Diagram:
    chains = _delay_chains(network)
    if len(chains) <= _MOST_SHAPES:
        detailed = _connected(network, [_neuron_shape(network, chain) for chain in chains])
        if len(detailed.lines) <= _MOST_LINES:
            return detailed
    return _simplified(_connected(network, _layer_shapes(network)))


def _simplified(diagram: Diagram) -> Diagram:
    """One line between two groups, none from a group to itself, and only so many in all."""
    bundles: dict[tuple[int, int], list[DiagramLine]] = {}
    for line in sorted(diagram.lines):
        bundles.setdefault((line.source, line.target), []).append(line)
    shapes, lines = list(diagram.shapes), []
    for (source, target), (line, *others) in bundles.items():
        # Sorting put the excitatory line first. Others beside it join its label.
        label = line.label or "1 wire"
        for other in others:
            label += f"\n{other.wires:,} more {_VERBS[other.kind]}"
        signals = sorted(set(line.signals).union(*(other.signals for other in others)))
        if source == target:
            shapes[source] = shapes[source]._replace(text=f"{shapes[source].text}\ninside: {label}")
        else:
            lines.append(line._replace(label=label, signals=signals))
    inner = (line for line in lines if line.kind != "output")
    far = sorted(inner, key=_detour)[_MOST_GROUP_LINES:]
    note = f"Not drawn: {counted(len(far), 'bundle')} between distant layers." if far else ""
    return Diagram(shapes, [line for line in lines if line not in far], note)


def _detour(line: DiagramLine) -> tuple[int, bool]:
    """How far a line is from a step to the next layer, which shows the flow best. Backward lines win ties."""
    return abs(line.target - line.source - 1), line.target > line.source


def _delay_chains(network: Network) -> list[list[str]]:
    """The neurons, with each run of delay neurons that nothing else reads as one list."""
    readers = Counter(source for spec in network.neurons.values() for source in spec.sources)
    readers.update(network.outputs.values())
    delays = {
        name: spec
        for name, spec in network.neurons.items()
        if spec.registered and spec.is_delay and not spec.init
    }
    following = {
        source: name
        for name, spec in delays.items()
        if (source := spec.sources[0]) in delays and readers[source] == 1
    }
    inner = set(following.values())
    chains = [[name] for name in network.neurons if name not in inner]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following.pop(chain[-1]))
    # What is left are rings of nothing but delays.
    return chains + [[name] for name in following]


def _neuron_shape(network: Network, chain: list[str]) -> Shape:
    if len(chain) > 1:
        return Shape("delay", f"delay {len(chain)}", "", chain)
    spec = network.neurons[chain[0]]
    name = "" if network.outputs.get(chain[0]) == chain[0] else _shortened(chain[0])
    caption = (f"{name} (init 1)" if spec.init and spec.registered else name).strip()
    return Shape("neuron" if spec.registered else "unregistered", str(spec.threshold), caption, chain)


def _layer_shapes(network: Network) -> list[Shape]:
    if network.forward_order is None:
        levels = dict.fromkeys(network.neurons, 1) | traversal.distances(network, in_ticks=False)
    else:
        levels = traversal.levels(network.neurons, network.forward_order)
    deepest = max(levels.values())
    span = ceil(deepest / _MOST_GROUPS)
    groups: dict[int, list[str]] = {}
    for name in network.neurons:
        groups.setdefault((levels[name] - 1) // span, []).append(name)
    shapes = []
    for number, names in sorted(groups.items()):
        thresholds = [network.neurons[name].threshold for name in names]
        first, last = number * span + 1, min(deepest, (number + 1) * span)
        caption = f"layer {first}" if first == last else f"layers {first} to {last}"
        text = f"{counted(len(names), 'neuron')}\nthreshold {_range(min(thresholds), max(thresholds))}"
        shapes.append(Shape("group", text, caption, names))
    return shapes


def _connected(network: Network, inner: list[Shape]) -> Diagram:
    """Add the ports to the neurons' shapes, and a line for each bundle of connections."""
    most_ports = 4 if inner[0].kind == "group" else _MOST_PORTS
    inputs = _port_shapes("input", {name: name for name in network.inputs}, most_ports)
    outputs = _port_shapes("output", network.outputs, most_ports)
    shapes = inputs + inner
    shape_of = {name: at for at, shape in enumerate(shapes) for name in shape.signals}
    weights: dict[tuple[int, int, str], list[int]] = defaultdict(list)
    carried: dict[tuple[int, int, str], set[str]] = defaultdict(set)

    def connect(source: str, target: int, kind: str, weight: int = 1) -> None:
        bundle = shape_of[source], target, kind
        weights[bundle].append(weight)
        carried[bundle].add(source)

    for target, shape in enumerate(inner, len(inputs)):
        for name in shape.signals[:1] if shape.kind == "delay" else shape.signals:
            spec = network.neurons[name]
            for source, weight in spec.weights.items():
                connect(source, target, "excitatory" if weight > 0 else "negative", weight)
            for source in dict.fromkeys(spec.inhibitory):
                connect(source, target, "inhibitory")
    for target, shape in enumerate(outputs, len(shapes)):
        for source in shape.signals:
            connect(source, target, "output")
    lines = [
        DiagramLine(*bundle, _bundle_label(wires), sorted(carried[bundle]), len(wires))
        for bundle, wires in weights.items()
    ]
    return Diagram(shapes + outputs, lines)


def _port_shapes(kind: str, signals: Mapping[str, str], most: int) -> list[Shape]:
    """A shape for each bit, or failing that for each port, or failing that for them all."""
    grouped = group_ports(signals)
    choices: Iterable[Mapping[str, Sequence[str]]] = (
        {bit: [bit] for port in grouped for bit in port.bits},
        {str(port): port.bits for port in grouped},
        {counted(len(signals), kind): list(signals)},
    )
    ports = next(choice for choice in choices if len(choice) <= most)
    return [Shape(kind, _shortened(text), "", [signals[bit] for bit in bits]) for text, bits in ports.items()]


def _bundle_label(weights: list[int]) -> str:
    span = _range(min(weights), max(weights))
    if len(weights) == 1:
        return "" if span == "1" else span
    wires = f"{len(weights):,} wires"
    return wires if span == "1" else f"{wires}\nweight {span}"


def _range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"


def _shortened(name: str, most: int = 28) -> str:
    return name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}"
