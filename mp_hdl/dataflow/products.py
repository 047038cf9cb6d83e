"""How a folded neuron multiplies by stored weights, and the tree of adders that counts the products.

A weight is stored as one or more *digits*, each -1, 0 or +1 times a power of two. A digit of -1 takes the
inverted level, which is the negated level plus a constant that the bias takes back. So every product is a
plain bit, and there is no multiplier.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from ..ir.number_format import Integers, NumberFormat

ADDER_BITS = 24  # The bits that one adder takes between two registers.


class Digit(NamedTuple):
    """With `u` a bit of the level and `w` the stored bits, the product is:

    sign: `u ^ w`; plus: `u & w`; minus: `~u & w`; ternary: `u & w[0] | ~u & w[1]`.
    """

    kind: Literal["sign", "plus", "minus", "ternary"]
    place: int = 0

    @property
    def stored_bits(self) -> int:
        return 2 if self.kind == "ternary" else 1

    def planes(self, weights: Integers) -> list[Integers]:
        """The stored bits of these weights. For all kinds but plus, the last says that the digit is -1."""
        if self.kind == "sign":
            return [1 * (weights < 0)]
        if self.kind == "ternary":
            return [1 * (weights > 0), 1 * (weights < 0)]
        return [weights >> self.place & 1]


@cache
def digits_for(values: tuple[int, ...]) -> tuple[Digit, ...]:
    """Digits for all these weights: one if they are of one size, or else those of two's complement."""
    common = math.gcd(*values) or 1
    place = (common & -common).bit_length() - 1  # The zeros at the end of every weight.
    scaled = {value >> place for value in values}
    if scaled <= {-1, 1}:
        return (Digit("sign", place),)
    if scaled == {-1, 0, 1}:
        return (Digit("ternary", place),)
    format_ = NumberFormat(min(scaled), max(scaled))
    low = (Digit("plus", place + bit) for bit in range(format_.bits - 1))
    return (*low, Digit("minus" if format_.signed else "plus", place + format_.bits - 1))


class Number(NamedTuple):
    """An unsigned number of `bits` bits, whose lowest has the weight `2**place`."""

    place: int
    bits: int


def sum_of(numbers: Sequence[Number]) -> Number:
    """The number that holds any sum of these."""
    place = min(number.place for number in numbers)
    most = sum(((1 << number.bits) - 1) << (number.place - place) for number in numbers)
    return Number(place, most.bit_length())


def adder_groups(numbers: Sequence[Number], adder_bits: int = ADDER_BITS) -> list[list[int]]:
    """One stage of the tree: for each adder, the indices of the numbers that it adds."""
    total = sum(number.bits for number in numbers)
    share = total / math.ceil(total / adder_bits)  # So that the last adder is about as full as the others.
    groups: list[list[int]] = [[]]
    taken = 0
    for index in sorted(range(len(numbers)), key=numbers.__getitem__):
        if len(groups[-1]) >= 2 and (taken >= share or taken + numbers[index].bits > adder_bits):
            groups.append([])
            taken = 0
        groups[-1].append(index)
        taken += numbers[index].bits
    return groups


@cache
def adder_tree(
    lanes: int, bits: int, digits: tuple[Digit, ...], adder_bits: int = ADDER_BITS
) -> list[list[Number]]:
    """The numbers in each stage's registers: first the sums of three products, and last the count.

    Where one or two lanes are left over, their products are numbers of one bit.
    """
    sizes = [2] * (lanes // 3) + [1] * (lanes % 3)
    stages = [[Number(digit.place + bit, size) for digit in digits for bit in range(bits) for size in sizes]]
    while len(numbers := stages[-1]) > 1:
        groups = adder_groups(numbers, adder_bits)
        stages.append([sum_of([numbers[index] for index in group]) for group in groups])
    return stages
