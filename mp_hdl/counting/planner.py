"""Each neuron's decision as gates: count, compare, inhibit."""

from collections import deque
from typing import NamedTuple

from ..network import Network, NeuronSpec
from .graph import FALSE, TRUE, Graph


class Plan(NamedTuple):
    """The literal of each input and each neuron's output, and of what each neuron decides."""

    graph: Graph
    signals: dict[str, int]
    decisions: dict[str, int]


def plan(network: Network) -> Plan:
    graph = Graph()
    registered = [name for name, spec in network.neurons.items() if spec.registered]
    signals = {name: graph.source() for name in (*network.inputs, *registered)}
    decisions = {}
    for name in (*network.settling_order, *registered):
        decisions[name] = _decide(graph, network.neurons[name], signals)
        signals.setdefault(name, decisions[name])
    return Plan(graph, signals, decisions)


def _decide(graph: Graph, spec: NeuronSpec, signals: dict[str, int]) -> int:
    # A negative weight on x is the positive weight on "not x", with the threshold raised to match.
    terms = [(signals[name] ^ (weight < 0), abs(weight)) for name, weight in spec.weights.items()]
    threshold = spec.threshold - sum(weight for weight in spec.weights.values() if weight < 0)
    inhibited = graph.any_of([signals[name] for name in spec.inhibitory])
    return graph.both(_reaches(graph, terms, threshold), inhibited ^ 1)


def _reaches(graph: Graph, terms: list[tuple[int, int]], threshold: int) -> int:
    slack = sum(weight for _, weight in terms) - threshold
    if threshold <= 0 or slack < 0:
        return int(threshold <= 0)
    if all(weight >= threshold for _, weight in terms):
        return graph.any_of([literal for literal, _ in terms])
    if all(weight > slack for _, weight in terms):
        return graph.all_of([literal for literal, _ in terms])
    reached = TRUE
    count = _count(graph, terms)
    for place, digit in enumerate(count):
        reached = graph.both(digit, reached) if threshold >> place & 1 else graph.either(digit, reached)
    return reached


def _count(graph: Graph, terms: list[tuple[int, int]]) -> list[int]:
    """The binary digits of the weighted sum."""
    digits = []
    carries: list[int] = []
    for place in range(sum(weight for _, weight in terms).bit_length()):
        column = deque([literal for literal, weight in terms if weight >> place & 1] + carries)
        carries = []
        while len(column) > 1:
            adder = graph.add(*(column.popleft() for _ in range(min(3, len(column)))))
            column.append(adder.low)
            carries.append(adder.carry)
        digits.append(column[0] if column else FALSE)
    return digits
