"""Looking for a counterexample to a miter by bit-parallel simulation, random or exhaustive.

A *word* is an integer that holds one signal's value in many patterns, one in each bit.
"""

import random
from functools import cache, reduce
from itertools import product
from operator import or_

from .machine import Machine, MachineRun, Rows

_DENSITY_DIGITS = 12
_RESETS_IN_A_STEP = 64


class Patterns:
    """Random words. Each bit position has its own density of ones, so that wide neurons meet every count."""

    def __init__(self, nodes: int) -> None:
        self.width = 2048 if nodes < 200_000 else 512
        self.ones = (1 << self.width) - 1
        self.random = random.Random(0)
        self._digits = _density_digits(self.width)

    def word(self) -> int:
        word = 0
        for digit in self._digits:
            # OR with a fair coin turns a density p into (1 + p) / 2, and AND into p / 2. So the digits,
            # lowest first, build up each position's density as a binary fraction.
            coin = self.random.getrandbits(self.width)
            word = (word & coin) | (digit & (word | coin))
        return word


@cache
def _density_digits(width: int) -> list[int]:
    """A density for each bit position, as one word for each binary digit.

    A quarter are one half, a quarter are near 0 or near 1, and the rest are uniform.
    """
    rng, scale = random.Random(0), 1 << _DENSITY_DIGITS
    rare = [int(scale ** rng.random() / 2) for _ in range(width // 8)]
    densities = [scale // 2] * (width // 4) + [*rare, *(scale - 1 - density for density in rare)]
    densities += [rng.randrange(scale) for _ in range(width - len(densities))]
    return [
        sum(((density >> place) & 1) << at for at, density in enumerate(densities))
        for place in range(_DENSITY_DIGITS)
    ]


def random_search(miter: Machine, steps: int, reset: int | None = None) -> Rows | None:
    """Inputs that set an output. The input at index `reset` is seldom 1, and in half the runs never."""
    patterns = Patterns(len(miter.gates.nodes))
    run, history = MachineRun(miter, patterns.width), []
    for _ in range(steps):
        words = [patterns.word() for _ in miter.inputs]
        if reset is not None:
            second_half = range(patterns.width // 2, patterns.width)
            words[reset] = sum(1 << place for place in patterns.random.sample(second_half, _RESETS_IN_A_STEP))
        history.append(words)
        run.apply(words)
        if failing := reduce(or_, run.outputs(), 0):
            return [first_pattern(words, failing) for words in history]
        run.clock()
    return None


def exhaustive_search(miter: Machine) -> Rows | None:
    """Tries every input of a miter with no registers, in the order of a truth table."""
    # The last inputs vary within a word, as far as 2 ** 28 bits for all gates allow. The rest take a loop.
    affordable = max(0, 28 - len(miter.gates.nodes).bit_length())
    columns = truth_columns(min(len(miter.inputs), 16, affordable))
    width = 1 << len(columns)
    run, ones = MachineRun(miter, width), (1 << width) - 1
    for first_inputs in product((0, ones), repeat=len(miter.inputs) - len(columns)):
        words = [*first_inputs, *columns]
        run.apply(words)
        if failing := reduce(or_, run.outputs(), 0):
            return [first_pattern(words, failing)]
    return None


@cache
def truth_columns(inputs: int) -> list[int]:
    """The input columns of a truth table, with a row in each bit."""
    columns: list[int] = []
    for done in range(inputs):
        rows = 1 << done
        upper_half = ((1 << rows) - 1) << rows
        columns = [upper_half, *(column | (column << rows) for column in columns)]
    return columns


def first_pattern(words: list[int], among: int) -> list[int]:
    """The bits of the words at the lowest position that is 1 in `among`."""
    first = among & -among
    return [int((word & first) != 0) for word in words]
