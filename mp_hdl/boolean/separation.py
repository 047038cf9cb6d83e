"""A threshold function of a few out of many nodes that fits a truth table with don't-cares.

A linear program finds the weights of least total magnitude, which leaves most of them at 0. It works by row
generation: it starts from a sample of the rows, and takes in those that its answer gets wrong.
"""

from collections.abc import Mapping
from math import inf
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from .integer_program import new_solver
from .literals import literal_of
from .threshold_function import ThresholdFunction

_TOLERANCE = 1e-6
_MOST_SCALE = 12  # For weights that come out as fractions.


def separating_function(on: int, off: int, tables: Mapping[int, int]) -> ThresholdFunction | None:
    """A function of the nodes in `tables` that is 1 in the rows `on` and 0 in `off`, if one is found.

    Neither set of rows may be empty.
    """
    care = on | off
    # One node for each different table that is not constant in the rows that matter.
    distinct = {rows & care: node for node, rows in tables.items() if rows & care not in (0, care)}
    size = (care.bit_length() + 7) // 8
    data = b"".join(rows.to_bytes(size, "little") for rows in (on, off, *distinct))
    packed = np.frombuffer(data, np.uint8).reshape(-1, size)
    (is_on, is_off), packed = _unpacked(packed[:2]).view(bool), packed[2:]

    program, random = _Program(len(distinct)), np.random.default_rng(0)
    wrong = [np.flatnonzero(is_on), np.flatnonzero(is_off)]
    while any(map(len, wrong)):
        for rows, fires in zip(wrong, (True, False), strict=True):
            sample = random.choice(rows, min(len(rows), len(distinct) + 4), replace=False)
            program.add_rows((packed[:, sample // 8] >> sample % 8 & 1).T, fires)
        if not (solution := program.solved()):
            return None
        weights, threshold = solution
        used = np.flatnonzero(abs(weights) > _TOLERANCE)
        values = _unpacked(packed[used])
        margins = weights[used] @ values - threshold
        too_low, too_high = margins < -_TOLERANCE, margins > _TOLERANCE - 1
        wrong = [np.flatnonzero(is_on & too_low), np.flatnonzero(is_off & too_high)]

    literals = np.array([literal_of(node) for node in distinct.values()])[used].tolist()
    for scale in range(1, _MOST_SCALE + 1):
        whole = np.rint(scale * weights[used]).astype(int)
        sums = whole @ values
        if (least := int(sums[is_on].min())) > sums[is_off].max():
            return ThresholdFunction.of(zip(literals, whole.tolist(), strict=True), least)
    return None


def _unpacked(tables: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.unpackbits(tables, axis=1, bitorder="little")


class _Program:
    """Its variables are the weights' positive parts, their negative parts, and the threshold."""

    def __init__(self, nodes: int) -> None:
        self.solver, self.nodes = new_solver(), nodes
        self.solver.setOptionValue("presolve", "off")  # It takes longer than so small a program does.
        parts = 2 * nodes
        self.solver.addVars(parts + 1, [0] * parts + [-inf], [inf] * (parts + 1))
        self.solver.changeColsCost(parts, np.arange(parts), np.ones(parts))

    def add_rows(self, values: NDArray[Any], fires: bool) -> None:
        """Require that the function is `fires` for each of these rows of the nodes' values."""
        count = len(values)
        matrix = np.hstack([values, -values, -np.ones((count, 1))])
        rows, columns = np.nonzero(matrix)
        starts = np.searchsorted(rows, np.arange(count))
        low, high = (0, inf) if fires else (-inf, -1)
        self.solver.addRows(
            count, [low] * count, [high] * count, len(rows), starts, columns, matrix[rows, columns]
        )

    def solved(self) -> tuple[NDArray[np.float64], float] | None:
        """The weights and the threshold, or None if the rows contradict each other."""
        self.solver.run()
        if self.solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        *parts, threshold = self.solver.getSolution().col_value
        return np.subtract(parts[: self.nodes], parts[self.nodes :]), threshold
