"""An activation's binary code, as neurons that read the binary digits of its sum.

Where the steps are a power of two apart, the code is some of those digits, clamped. Other even steps take a
multiplication first. Uneven steps, or just a few, each take a comparison with a constant.
"""

from collections.abc import Sequence
from functools import cache
from itertools import zip_longest

import numpy as np

from ...ir.number_format import Integers
from .drafts import Draft, DraftNetwork
from .staircase import Ramp, multiplied, nearly_multiplied, shifted, signed_digits, trailing_zeros
from .sums import Sum

_MOST_COMPARED = 7  # Up to this many steps, comparing is cheaper than multiplying.
_STEPS_PER_ADDER = 4  # How many comparisons with a constant cost as much as one adder.


class Coder:
    """Makes one unit's code, of `width` bits. It starts at `lowest`, and rises by one at each threshold."""

    def __init__(self, net: DraftNetwork, stem: str, thresholds: Integers, lowest: int, width: int) -> None:
        self._net, self._stem, self._thresholds, self._width = net, stem, thresholds, width
        self._lowest, self._highest = lowest, lowest + len(thresholds)

    def bits(self, count: Sum, least: int, most: int) -> list[Draft]:
        """The neurons that give the code, lowest bit first, for a count from `least` to `most`."""
        if not len(self._thresholds):
            return [Draft.constant(self._lowest >> place & 1) for place in range(self._width)]
        if len(self._thresholds) > 1 and (ramp := shifted(self._thresholds, self._lowest)):
            return self._by_shifting(count, ramp, least, most)
        return self._by_window(count)

    def _by_shifting(self, count: Sum, ramp: Ramp, least: int, most: int) -> list[Draft]:
        digits, offset = self._digits_of_ramp(count, ramp, "sum")
        # Ties would round down from an odd lowest code and out of range, so the clamp covers that code too.
        first_code = self._lowest + 1 if ramp.half_even and self._lowest % 2 else self._lowest
        start = (first_code << ramp.shift) - ramp.constant
        stop = ((self._highest + 1) << ramp.shift) - ramp.constant
        started = self._at_least(digits, start + offset, "started") if least < start else None
        stopped = self._at_least(digits, stop + offset, "stopped") if most >= stop else None
        return self._clamped(self._code_of_ramp(digits, ramp), started, stopped)

    def _by_window(self, count: Sum) -> list[Draft]:
        """From the first step to the last, the low digits tell where the count is."""
        first = int(self._thresholds[0])
        steps = self._thresholds - first
        span = int(steps[-1])
        width = max(span - 1, 0).bit_length()
        offset = -first % (1 << width)
        digits = (count + offset).digits(self._net, f"{self._stem}_sum", width)
        started = self._at_least(digits, first + offset, "started")
        stopped = self._at_least(digits, first + offset + span, "stopped")
        window = digits[:width]
        code = self._code_by_multiplying(window, steps) or self._code_by_comparing(window, steps)
        return self._clamped(code, started, stopped)

    def _code_by_multiplying(self, digits: Sequence[str], steps: Integers) -> list[str] | None:
        """None where the steps are uneven, or so few that comparing is cheaper."""
        distinct = np.count_nonzero(np.diff(steps)) + 1
        if distinct <= _MOST_COMPARED:
            return None
        exact = multiplied(steps, self._lowest)
        found = (exact, {}) if exact else nearly_multiplied(steps, self._lowest)
        if not found:
            return None
        ramp, errors = found
        if _STEPS_PER_ADDER * (signed_digits(ramp.multiplier) - 1) + len(errors) >= distinct:
            return None
        product = Sum.of_digits(digits) * ramp.multiplier
        for error in sorted(set(errors.values())):
            matches = [self._equal_to(digits, value) for value in errors if errors[value] == error]
            product += Sum({self._add(Draft(1, {}, excitatory=matches), "exception"): error << ramp.shift})
        return self._code_of_ramp(self._digits_of_ramp(product, ramp, "scaled")[0], ramp)

    def _digits_of_ramp(self, product: Sum, ramp: Ramp, role: str) -> tuple[list[str], int]:
        """The digits of `product + offset`, and that offset.

        It is the ramp's constant modulo the digits that the code needs, and keeps the sum from going below 0.
        """
        width = ramp.shift + self._width
        offset = (product.least + ramp.constant) % (1 << width) - product.least
        return (product + offset).digits(self._net, f"{self._stem}_{role}", width), offset

    def _code_of_ramp(self, digits: Sequence[str], ramp: Ramp) -> list[str]:
        code = list(digits[ramp.shift : ramp.shift + self._width])
        if ramp.half_even:  # A tie goes down to the even code, which only clears the lowest bit.
            code[0] = self._at_least(digits[: ramp.shift + 1], (1 << ramp.shift) + ramp.multiplier, "odd")
        return code

    def _code_by_comparing(self, digits: Sequence[str], steps: Integers) -> list[str]:
        """Each bit of the code is an OR of the ranges in which it is 1."""

        @cache
        def reached(step: int | None) -> list[str]:
            return [self._at_least(digits, step, f"from{step}")] if step else []

        starts = np.unique(steps)[:-1]
        codes = self._lowest + np.searchsorted(steps, starts, "right")
        code = []
        for place in range(self._width):
            edges = starts[np.diff(codes >> place & 1, prepend=0) != 0].tolist()
            ranges = [
                self._add(
                    Draft(len(reached(rise)), {}, excitatory=reached(rise), inhibitory=reached(fall)), "in"
                )
                for rise, fall in zip_longest(edges[::2], edges[1::2])
            ]
            either = Draft(1, {}, excitatory=ranges)
            code.append(ranges[0] if len(ranges) == 1 else self._add(either, f"code[{place}]"))
        return code

    def _clamped(self, code: Sequence[str], started: str | None, stopped: str | None) -> list[Draft]:
        """The lowest code until `started`, and the highest once `stopped`."""
        bits = []
        for place, bit in enumerate(code):
            weights, threshold = {bit: 1}, 1
            if started:
                sign = -1 if self._lowest >> place & 1 else 1
                weights[started] = weights.get(started, 0) + sign
                threshold += sign
            if stopped:
                weights[stopped] = weights.get(stopped, 0) + (1 if self._highest >> place & 1 else -1)
            bits.append(Draft(threshold, {name: weight for name, weight in weights.items() if weight}))
        return bits

    def _at_least(self, digits: Sequence[str], value: int, role: str) -> str:
        """The signal that says whether a binary number reaches a value above 0."""
        zeros = trailing_zeros(value)  # The digits below these places cannot change the answer.
        if value >> zeros == 1 and len(digits) == zeros + 1:
            return digits[-1]
        return self._add(Draft(value >> zeros, Sum.of_digits(digits[zeros:]).weights), role)

    def _equal_to(self, digits: Sequence[str], value: int) -> str:
        ones = [digit for place, digit in enumerate(digits) if value >> place & 1]
        zeros = [digit for digit in digits if digit not in ones]
        return self._add(Draft(len(ones), {}, excitatory=ones, inhibitory=zeros), f"is{value}")

    def _add(self, draft: Draft, role: str) -> str:
        return self._net.add(draft, f"{self._stem}_{role}")
