"""The mapper's cell library, given as bounds on a neuron's fan-in and weights."""

from math import inf
from typing import NamedTuple

from ...boolean.threshold_function import ThresholdFunction
from ...ir.options import Options

# Weights grow exponentially as ANDs and ORs alternate in one neuron, and large weights need wide adders.
_MODEST_WEIGHT = 255


class Bounds(NamedTuple):
    """The neurons that the mapper may make. Unless `weighted`, they have no negative weight."""

    weighted: bool
    fanin: float
    weight: float
    weight_for_each_input: int = 0

    @staticmethod
    def of(options: Options) -> "Bounds":
        """The user's own bounds, which every neuron must meet."""
        return Bounds(options.weighted, options.max_fanin or inf, options.max_weight or inf)

    def for_new_cells(self) -> "Bounds":
        """Where the user sets no bound, weights stay modest; a wide count may still be gated by one input."""
        return self._replace(weight=_MODEST_WEIGHT, weight_for_each_input=4) if self.weight == inf else self

    def fit(self, cell: ThresholdFunction) -> bool:
        """Whether the cell is small enough, given its literals in whichever polarity it needs."""
        heaviest = max(cell.weights.values(), default=0)
        return len(cell.weights) <= self.fanin and heaviest <= self._most_weight(cell)

    def allow(self, cell: ThresholdFunction) -> bool:
        """Whether the cell can be a neuron just as it is, with no inverter before it."""
        weights, _, _ = cell.signed
        most = self._most_weight(cell)
        least = -most if self.weighted else 0
        return len(cell.weights) <= self.fanin and all(least <= weight <= most for weight in weights.values())

    def _most_weight(self, cell: ThresholdFunction) -> float:
        return max(self.weight, self.weight_for_each_input * len(cell.weights))
