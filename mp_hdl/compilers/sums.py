"""Integer sums of signals, and the neuron that compares one with a threshold."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from ..network import NeuronSpec


@dataclass(frozen=True)
class Sum:
    """`offset` plus the weights of the signals that are 1."""

    weights: dict[str, int]
    offset: int = 0

    @cached_property
    def least(self) -> int:
        return self.offset + sum(weight for weight in self.weights.values() if weight < 0)

    @cached_property
    def most(self) -> int:
        return self.offset + sum(weight for weight in self.weights.values() if weight > 0)

    @cached_property
    def step(self) -> int:
        """Any two values of the sum differ by a multiple of this."""
        return math.gcd(*self.weights.values()) or 1

    def __add__(self, other: Sum) -> Sum:
        total = dict(self.weights)
        for name, weight in other.weights.items():
            total[name] = total.get(name, 0) + weight
        return Sum({name: weight for name, weight in total.items() if weight}, self.offset + other.offset)

    def __mul__(self, factor: int) -> Sum:
        scaled = {name: weight * factor for name, weight in self.weights.items() if factor}
        return Sum(scaled, self.offset * factor)

    def __sub__(self, other: Sum) -> Sum:
        return self + other * -1

    @cached_property
    def in_steps(self) -> Sum:
        """How many steps the sum is above its least value."""
        weights = {name: weight // self.step for name, weight in self.weights.items()}
        return Sum(weights, (self.offset - self.least) // self.step)

    def reaches(self, threshold: float) -> NeuronSpec:
        """The unregistered neuron for `sum >= threshold`. It has no sources if they cannot change that."""
        if not self.least < threshold <= self.most:
            return NeuronSpec(int(threshold > self.most), registered=False)
        steps = -((self.offset - math.ceil(threshold)) // self.step)
        return NeuronSpec(steps, weighted=self.in_steps.weights, registered=False)
