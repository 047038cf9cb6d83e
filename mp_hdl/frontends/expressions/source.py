"""What an expression's parse tree means, as logic for the checks to simulate and to prove against.

It shares no code with the compiler, not even a topological sort. Each operator is written as an inequality on
a signed sum, where the compiler uses inhibition.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import count as numbers

from ...ir.network import Network, NeuronSpec
from ...ir.source import LogicSource
from .formula import Formula


@dataclass(frozen=True, eq=False, kw_only=True)
class ExpressionSource(LogicSource):
    """In a `temporal` expression, every signal is 0 before time 0. So are those in `start_at_zero` at time 0.

    `noted` has the parser's remarks.
    """

    kind = "expression"
    name: str
    inputs: Sequence[str]
    outputs: Mapping[str, Formula]
    temporal: bool
    start_at_zero: Collection[str]
    weighted: bool = False
    noted: Sequence[str]

    def remarks(self) -> Sequence[str]:
        return self.noted

    def reference(self) -> Network:
        """During tick k, each output's register holds its value at time k, and the gates compute the next."""
        inequalities = _Inequalities(self)
        values: dict[Formula, str] = {}
        for node in _operands_first(list(self.outputs.values())):
            values[node] = inequalities.value(node, [values[operand] for operand in node.operands])
        for name, node in self.outputs.items():
            start = inequalities.at_time_zero.get(values[node], 0) if name not in self.start_at_zero else 0
            register = NeuronSpec(1, [values[node]], init=start if self.temporal else 0)
            inequalities.neurons[inequalities.registers[name]] = register
        return Network(
            self.name, self.inputs, inequalities.registers, inequalities.neurons, declared_latency=1
        )


def _operands_first(roots: list[Formula]) -> list[Formula]:
    graph: dict[Formula, Sequence[Formula]] = {}
    while roots:
        if (node := roots.pop()) not in graph:
            graph[node] = node.operands
            roots += node.operands
    return list(TopologicalSorter(graph).static_order())


class _Inequalities:
    """`at_time_zero` has each gate's value at time 0, when all that it reads from the past is 0."""

    def __init__(self, source: ExpressionSource) -> None:
        self._source = source
        inputs = set(source.inputs)
        self._free_names = (name for number in numbers() if (name := f"node {number}") not in inputs)
        self.neurons: dict[str, NeuronSpec] = {}
        self.registers = {name: next(self._free_names) for name in source.outputs}
        self.at_time_zero: dict[str, int] = {}
        self._histories: dict[str, list[str]] = {}

    def value(self, node: Formula, operands: list[str]) -> str:
        """The signal that holds a node's value, given those of its operands."""
        match node.function:
            case "signal":
                return self._earlier(node.name, node.delay - 1) if node.delay else node.name
            case "output" if node.name in self._source.start_at_zero:
                copy = self._at_least(1, operands)
                self.at_time_zero[copy] = 0
                return copy
            case "output":
                return operands[0]
            case "weighted":
                weights: Counter[str] = Counter()
                for operand, weight in zip(operands, node.weights, strict=True):
                    weights[operand] += weight
                return self._sum_reaches(node.count, weights)
            case "not":
                return self._at_most(0, operands)
            case "any":
                return self._at_least(1, operands)
            case "all":
                return self._at_least(len(operands), operands)
            case "majority":  # Twice the count exceeds the number of operands.
                return self._at_least(len(operands) + 1, operands + operands)
            case "at_least":
                return self._at_least(node.count, operands)
            case "at_most":
                return self._at_most(node.count, operands)
            case "exactly":
                return self._exactly(node.count, operands)
            case "parity":
                return self._odd(operands)
        raise AssertionError(f"no meaning for {node.function}")

    def _earlier(self, signal: str, ticks: int) -> str:
        history = self._histories.setdefault(signal, [self.registers.get(signal, signal)])
        while len(history) <= ticks:
            history.append(next(self._free_names))
            self.neurons[history[-1]] = NeuronSpec(1, [history[-2]])
        return history[ticks]

    def _odd(self, bits: list[str]) -> str:
        if len(bits) == 1:
            return bits[0]
        # The largest power of two below the count. That gives the compiler's tree, which helps the proof.
        half = 2 ** ((len(bits) - 1).bit_length() - 1)
        return self._exactly(1, [self._odd(bits[:half]), self._odd(bits[half:])])

    def _exactly(self, count: int, bits: list[str]) -> str:
        return self._at_least(2, [self._at_least(count, bits), self._at_most(count, bits)])

    def _at_most(self, count: int, bits: list[str]) -> str:
        return self._sum_reaches(-count, {bit: -times for bit, times in Counter(bits).items()})

    def _at_least(self, count: int, bits: list[str]) -> str:
        return self._sum_reaches(count, Counter(bits))

    def _sum_reaches(self, bound: int, weights: Mapping[str, int]) -> str:
        name = next(self._free_names)
        total = sum(weight * self.at_time_zero.get(bit, 0) for bit, weight in weights.items())
        self.at_time_zero[name] = int(total >= bound)
        self.neurons[name] = NeuronSpec(bound, weighted=weights, registered=False)
        return name
