"""An activation is a staircase over its sum. Evenly spaced steps are a multiplication and a shift.

This module finds the multiplier with the fewest signed digits, by a cutting-plane search: each slope that
fails shows two steps that bound all others.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...ir.number_format import Integers

_PRODUCT_BITS = 56  # Products stay well within int64.
_MOST_CUTS = 40
_MOST_EXCEPTIONS = 0.4  # For each step. An exception costs a little more than comparing with a step.


class Ramp(NamedTuple):
    """The code for a sum `s` is `(multiplier * s + constant) >> shift`.

    With `half_even`, the lowest sum of each odd code is a tie, which goes down to the even code.
    """

    multiplier: int
    constant: int
    shift: int
    half_even: bool


def shifted(thresholds: Integers, lowest: int) -> Ramp | None:
    """A ramp with no multiplier, where the code rises from `lowest` at two or more `thresholds`."""
    spacing = int(thresholds[-1] - thresholds[0]) / (len(thresholds) - 1)
    shift = max(round(np.log2(spacing)), 0) if spacing else 0
    fits = (_fitted(thresholds, lowest, 1, shift, half_even) for half_even in (False, True))
    return next((fit for fit in fits if isinstance(fit, Ramp)), None)


def multiplied(thresholds: Integers, lowest: int) -> Ramp | None:
    """A ramp with any multiplier, for thresholds that start near 0; None if they are uneven."""
    point = _PRODUCT_BITS - (lowest + len(thresholds)).bit_length()  # Slopes are fixed-point numbers.
    for half_even in (False, True):
        least, most = 1, (len(thresholds) + 1) << point
        for _ in range(_MOST_CUTS):
            slope = _fewest_digits(least, most)
            zeros = min(trailing_zeros(slope), point)
            multiplier = slope >> zeros
            if (multiplier * int(thresholds[-1] + 1)).bit_length() > _PRODUCT_BITS + 4:
                break
            fit = _fitted(thresholds, lowest, multiplier, point - zeros, half_even)
            if isinstance(fit, Ramp):
                return fit
            rise, run = fit
            if run > 0:
                least = (rise << point) // run + 1
            elif run < 0:
                most = -((rise << point) // -run) - 1
            if run == 0 or least > most:
                break
    return None


def nearly_multiplied(thresholds: Integers, lowest: int) -> tuple[Ramp, dict[int, int]] | None:
    """A ramp that is right but for a few sums, and what to add to its code at each of those.

    A model that rounds in float32 moves some of its even steps by one. The ramp is a least-squares fit.
    """
    numbers = np.arange(len(thresholds))
    even = np.ceil(np.polyval(np.polyfit(numbers, thresholds - 0.5, 1), numbers)).astype(np.int64)
    if abs(even - thresholds).sum() > len(thresholds) * _MOST_EXCEPTIONS:
        return None
    if not (ramp := multiplied(even, lowest)) or ramp.half_even:
        return None
    ends = np.sort([even, thresholds], axis=0).clip(thresholds[0], thresholds[-1])
    sums = np.array([each for start, stop in ends.T for each in range(start, stop)], np.int64)
    codes = lowest + np.searchsorted(thresholds, sums, "right")
    errors = codes - ((ramp.multiplier * sums + ramp.constant) >> ramp.shift)
    return ramp, {total: error for total, error in zip(sums.tolist(), errors.tolist(), strict=True) if error}


def _fitted(
    thresholds: Integers, lowest: int, multiplier: int, shift: int, half_even: bool
) -> Ramp | tuple[int, int]:
    """The ramp of this slope; or else a rise and a run such that any ramp has `slope * run > rise`."""
    codes = lowest + 1 + np.arange(len(thresholds))
    # With ties to even, the ramp reaches an odd code one sum before the model does.
    starts = thresholds - codes % 2 if half_even else thresholds
    # The constant must be at least each of these, and less than `multiplier` above each.
    needed = (codes << shift) - multiplier * starts
    high, low = needed.argmax(), needed.argmin()
    if needed[high] - needed[low] >= multiplier:
        return int(high - low), int(starts[high] - starts[low] + 1)
    if half_even and multiplier > 1 << shift:  # Such a ramp skips codes, so it has no place for ties.
        return 0, 0
    return Ramp(multiplier, int(needed[high]), shift, half_even)


def signed_digits(number: int) -> int:
    """How many powers of two, added or subtracted, make up the number: the weight of its CSD form."""
    return ((3 * number) ^ number).bit_count()


def trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


def _fewest_digits(least: int, most: int) -> int:
    """A number from `least` to `most` with the fewest signed digits."""

    @cache
    def search(low: int, high: int) -> int:
        if low <= 0 <= high:
            return 0
        if high < 0:
            return -search(-high, -low)
        power = 1 << (high.bit_length() - 1)
        if power >= low:
            return power
        below = power + search(low - power, high - power)
        if 4 * high < 5 * power:  # The next power is too far away to be of use.
            return below
        return min(below, 2 * power + search(low - 2 * power, high - 2 * power), key=signed_digits)

    return search(least, most)
