"""Writes a network's counting graph and its registers into an Amaranth module.

Amaranth's cost goes by the operator, whatever its width. So in a large network the gates of one kind and one
depth are the bits of a word, and one word-wide operator computes them all.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from amaranth.hdl import Cat, Const, Module, Signal, Value

from ..compilers.pipeline import with_delay_neurons
from ..counting import Graph, plan
from ..counting.graph import Op
from ..network import Network
from .names import Names

_WORD_BITS = 256
_READABLE_NODES = 300  # Up to here every gate and register is a signal of its own.

T = TypeVar("T")


class Emitted(NamedTuple):
    """The module, the signal of each neuron, and every register."""

    module: Module
    neurons: dict[str, Signal]
    registers: list[Signal]


def port_signals(names: Names) -> dict[str, Signal]:
    return {name: Signal(len(port.bits), name=name) for name, port in (names.inputs | names.outputs).items()}


def emit(network: Network, names: Names, ports: Mapping[str, Value], *, family: str | None = None) -> Emitted:
    """The network between `ports`, which are keyed by RTL name."""
    m = Module()
    neurons = {
        neuron: Signal(name=name, init=network.neurons[neuron].init) for name, neuron in names.neurons.items()
    }
    network = with_delay_neurons(network)
    graph, signals, decisions = plan(network)
    word_bits = 1 if len(graph.nodes) <= _READABLE_NODES else _WORD_BITS
    wires = _Wires()
    for name, port in names.inputs.items():
        wires.place(ports[name], [signals[bit] >> 1 for bit in port.bits])

    registered = [name for name, spec in network.neurons.items() if spec.registered]
    registered.sort(key=lambda name: _shape(network, name) if word_bits > 1 else ())
    registers: list[tuple[Signal, Sequence[str]]] = []
    for held in _chunks(registered, word_bits):
        if word_bits == 1 and held[0] in neurons:
            register = neurons[held[0]]
        else:
            init = sum(network.neurons[name].init << bit for bit, name in enumerate(held))
            register = Signal(len(held), init=init, name=f"_state{len(registers)}")
            m.d.comb += Cat(neurons[name] if name in neurons else Signal() for name in held).eq(register)
        wires.place(register, [signals[name] >> 1 for name in held])
        registers.append((register, held))

    roots = [decisions[name] for name in (*registered, *network.settling_order)]
    words = (nodes for batch in _batches(graph, roots) for nodes in _chunks(batch, word_bits))
    for number, nodes in enumerate(words):
        columns = zip(*(graph.nodes[node].operands for node in nodes), strict=True)
        word = Signal(len(nodes), name=f"_gate{number}")
        m.d.comb += word.eq(_operator(graph.nodes[nodes[0]].op, *map(wires.gather, columns)))
        wires.place(word, nodes)

    for name in network.settling_order:
        m.d.comb += neurons[name].eq(wires.gather([decisions[name]]))
    for register, held in registers:
        m.d.sync += register.eq(wires.gather([decisions[name] for name in held]))
    for name, port in names.outputs.items():
        m.d.comb += ports[name].eq(concatenate([neurons[network.outputs[bit]] for bit in port.bits]))
    return Emitted(m, neurons, [register for register, _ in registers])


def concatenate(parts: Sequence[Value]) -> Value:
    """`Cat`, as a tree: Amaranth's simulator cannot compile one of thousands of parts."""
    if len(parts) <= _WORD_BITS:
        return Cat(parts)
    return concatenate([Cat(chunk) for chunk in _chunks(parts, _WORD_BITS)])


def _shape(network: Network, name: str) -> tuple[int, ...]:
    spec = network.neurons[name]
    return len(spec.sources), len(spec.inhibitory), spec.threshold


def _operator(op: Op, a: Value, b: Value, c: Value = None) -> Value:
    if op is Op.MAJORITY:
        return (a & b) | (c & (a | b))
    return a & b if op is Op.AND else a ^ b


def _batches(graph: Graph, roots: Sequence[int]) -> list[list[int]]:
    """The live gates by depth and kind, in the order in which they are read, so that operands are slices."""
    keys: list[tuple[int, Op]] = []
    for op, operands in graph.nodes:
        keys.append((max((keys[literal >> 1][0] + 1 for literal in operands), default=0), op))
    batches: dict[tuple[int, Op], dict[int, None]] = {key: {} for key in sorted(set(keys), reverse=True)}
    for literal in roots:
        batches[keys[literal >> 1]][literal >> 1] = None
    for batch in batches.values():
        for column in zip(*(graph.nodes[node].operands for node in batch), strict=True):
            for literal in column:
                batches[keys[literal >> 1]][literal >> 1] = None
    return [list(batch) for (depth, _), batch in reversed(batches.items()) if depth]


def _chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class _Wires:
    """Which bit of which word holds each node."""

    def __init__(self) -> None:
        self._places: dict[int, tuple[Value, int]] = {0: (Const(0, 1), 0)}

    def place(self, word: Value, nodes: Sequence[int]) -> None:
        self._places.update((node, (word, bit)) for bit, node in enumerate(nodes))

    def gather(self, literals: Sequence[int]) -> Value:
        """The literals as one word."""
        runs: list[tuple[Value, int, int]] = []
        for literal in literals:
            word, bit = self._places[literal >> 1]
            if runs and runs[-1][0] is word and runs[-1][2] == bit:
                runs[-1] = (word, runs[-1][1], bit + 1)
            else:
                runs.append((word, bit, bit + 1))
        parts = [word if stop - start == len(word) else word[start:stop] for word, start, stop in runs]
        value = parts[0] if len(parts) == 1 else Cat(parts)
        inverted = sum((literal & 1) << bit for bit, literal in enumerate(literals))
        if inverted == (1 << len(literals)) - 1:
            return ~value
        return value ^ Const(inverted, len(literals)) if inverted else value
