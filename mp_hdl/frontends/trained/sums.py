"""Integer sums of signals, and the neurons that compare one with a threshold or give its binary digits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...ir.number_format import Integers
from .drafts import NO_ROW, Draft, DraftNetwork

Key = TypeVar("Key")


@dataclass(frozen=True, eq=False)
class Sum:
    """`offset`, plus the `weights` of the neurons that are 1, plus the `row` weights of the layer's inputs.

    `counts` notes how many times the sum holds each class's count, for the proof.
    """

    weights: dict[str, int]
    offset: int = 0
    counts: dict[int, int] = field(default_factory=dict)
    row: Integers = field(default_factory=lambda: NO_ROW)

    @classmethod
    def of_digits(cls, digits: Sequence[str]) -> Sum:
        """A binary number, whose lowest digit comes first."""
        return cls({digit: 1 << place for place, digit in enumerate(digits)})

    @cached_property
    def least(self) -> int:
        negative = sum(weight for weight in self.weights.values() if weight < 0)
        return self.offset + negative + int(np.minimum(self.row, 0).sum())

    @cached_property
    def most(self) -> int:
        positive = sum(weight for weight in self.weights.values() if weight > 0)
        return self.offset + positive + int(np.maximum(self.row, 0).sum())

    @cached_property
    def step(self) -> int:
        """Any two values of the sum differ by a multiple of this."""
        return math.gcd(int(np.gcd.reduce(self.row)), *self.weights.values()) or 1

    def __add__(self, other: Sum | int) -> Sum:
        if isinstance(other, int):
            return Sum(self.weights, self.offset + other, self.counts, self.row)
        weights, counts = _added(self.weights, other.weights), _added(self.counts, other.counts)
        return Sum(weights, self.offset + other.offset, counts, self.row + other.row)

    def __mul__(self, factor: int) -> Sum:
        weights, counts = _scaled(self.weights, factor), _scaled(self.counts, factor)
        return Sum(weights, self.offset * factor, counts, self.row * factor)

    def __sub__(self, other: Sum) -> Sum:
        return self + other * -1

    @cached_property
    def in_steps(self) -> Sum:
        """How many steps the sum is above its least value."""
        weights = {name: weight // self.step for name, weight in self.weights.items()}
        return Sum(weights, (self.offset - self.least) // self.step, row=self.row // self.step)

    def reaches(self, threshold: int) -> Draft:
        """The neuron for `sum >= threshold`. It has no sources if they cannot change that."""
        if not self.least < threshold <= self.most:
            return Draft.constant(threshold <= self.least)
        steps = -((self.offset - threshold) // self.step)  # Rounded up.
        return Draft(steps, self.in_steps.weights, self.in_steps._own_row)

    def digits(self, net: DraftNetwork, stem: str, width: int = 0) -> list[str]:
        """Add neurons for the binary digits of a sum that is never negative: at least `width`, lowest first.

        This is successive approximation: digit k fires when the sum, less the higher digits, reaches 2**k.
        """
        digits, weights = [], self.weights
        for place in reversed(range(max(self.most.bit_length(), width))):
            digits.append(
                net.add(Draft((1 << place) - self.offset, weights, self._own_row), f"{stem}[{place}]")
            )
            weights = weights | {digits[-1]: -(1 << place)}
        return digits[::-1]

    @cached_property
    def _own_row(self) -> Integers:
        return self.row if self.row.any() else NO_ROW


def _added(first: dict[Key, int], second: dict[Key, int]) -> dict[Key, int]:
    total = dict(first)
    for key, weight in second.items():
        total[key] = total.get(key, 0) + weight
    return {key: weight for key, weight in total.items() if weight}


def _scaled(weights: dict[Key, int], factor: int) -> dict[Key, int]:
    return {key: weight * factor for key, weight in weights.items() if factor}
