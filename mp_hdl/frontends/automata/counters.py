"""Counters for long repeats of one set of bytes.

A chain of positions follows any number of matches at once, and a counter only one. That is exact in the three
cases of `Follows`. A binary counter's carries would not close in one tick, so the count is kept in a linear
feedback shift register (LFSR): n bits take n + 1 neurons, and all are 0 while it is idle.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from itertools import count
from typing import NamedTuple

from .recurrence import GuardedOr, Recurrence, Signal, previous


class Follows(Enum):
    """Which of the matches that are inside a repeat its counter follows."""

    NEWEST = auto()  # x{0,n}: the newest can go on wherever an older one can.
    OLDEST = auto()  # x{n,}: the oldest is the first to be long enough.
    ONLY = auto()  # x{n}, where `chains` finds that there are never two.


class RepeatCounter(NamedTuple):
    """It counts up to `length` bytes, the first of which its sources take."""

    follows: Follows
    length: int


def declare_counter(recurrence: Recurrence, name: str, counter: RepeatCounter) -> list[Signal]:
    """The counter's outputs, which are to be ORed.

    Following the newest match, one is on from the second byte to the last. Otherwise it is on at the last.
    """
    parts = ["second", "running"] if counter.follows is Follows.NEWEST else ["done"]
    return [recurrence.declare(f"{name}_{part}") for part in parts]


def build_counter(
    recurrence: Recurrence,
    name: str,
    counter: RepeatCounter,
    guard: GuardedOr,
    first: Sequence[Signal],
    outputs: Sequence[Signal],
) -> None:
    """`first` is on at a match's first byte in the repeat. A byte that fails `guard` ends the count."""
    gates, before = recurrence.gates, tuple(map(previous, first))
    if counter.follows is Follows.ONLY:
        _timer(recurrence, name, guard, first, counter.length - 1, outputs[0])
        return
    # `second` is on at a match's second byte, and `running` from its third until the timer is done.
    if counter.follows is Follows.NEWEST:
        (second, running), done = outputs, recurrence.declare(f"{name}_done")
        gates[second] = guard._replace(any_of=before)
        timing = _inhibited(guard, *before)  # A newer match clears the timer.
    else:
        second, running = (recurrence.declare(f"{name}_{part}") for part in ("second", "running"))
        # A newer match is ignored while an older one is counted.
        gates[second] = _inhibited(guard, previous(second), previous(running))._replace(any_of=before)
        done, timing = outputs[0], guard
    gates[running] = _inhibited(guard, previous(done))._replace(any_of=(previous(second), previous(running)))
    _timer(recurrence, name, timing, [second], counter.length - 2, done)


def _timer(
    recurrence: Recurrence, name: str, guard: GuardedOr, start: Sequence[Signal], steps: int, done: Signal
) -> None:
    """Turn `done` on this many samples after `start`, if `guard` holds in between."""
    width, tap, final = _lfsr(steps - 1)
    gates, step = recurrence.gates, _inhibited(guard, previous(done))
    bits = {at: recurrence.declare(f"{name}_bit{at}") for at in range(1, width)}
    # Bit 0 is an XOR, which no one neuron computes. So it is the OR of the XOR's two halves, and of `start`.
    halves = [recurrence.declare(f"{name}_xor{half}") for half in range(2)]
    tapped = previous(bits[tap]), previous(bits[width - 1])
    for half, (one, other) in zip(halves, (tapped, tapped[::-1]), strict=True):
        gates[half] = _inhibited(step, other)._replace(any_of=(one,))
    for at, bit in bits.items():
        shifted_in = [bits[at - 1]] if at > 1 else [*halves, *start]
        gates[bit] = step._replace(any_of=tuple(map(previous, shifted_in)))
    ones = [previous(bit) for at, bit in bits.items() if final >> at & 1]
    zeros = [previous(bit) for at, bit in bits.items() if not final >> at & 1]
    gates[done] = _inhibited(step, *zeros)._replace(ones=(*guard.ones, *ones))


@cache
def _lfsr(steps: int) -> tuple[int, int, int]:
    """The narrowest LFSR with one XOR that can time this: its width, its tap and its state after the steps.

    It starts at 1. Its bits above bit 0 must tell the final state from all before it.
    """
    for width in count(max(3, steps.bit_length())):
        for tap in range(1, width - 1):
            state, seen = 1, set()
            for _ in range(steps):
                seen.add(state >> 1)
                feedback = (state >> tap ^ state >> (width - 1)) & 1
                state = (state << 1 | feedback) % (1 << width)
            if state >> 1 not in seen:
                return width, tap, state
    raise AssertionError("a register longer than the count always fits")


def _inhibited(gate: GuardedOr, *signals: Signal) -> GuardedOr:
    return gate._replace(zeros=(*gate.zeros, *signals))
