"""The fastest dataflow that fits a chip, by bisection over the interval, from estimates alone."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..errors import InputError
from ..ir.model import Model
from ..ir.target import Target
from ..limits import MAX_TICKS_PER_SAMPLE
from .chain import Dataflow
from .choice import cheapest, least_interval
from .estimate import Estimator
from .filters import Filter, restated
from .products import digits_for

_PRICE_STEP, _PRICE_PRECISION, _MOST_PRICES = 1.6, 1.1, 8
_HOPELESS = 2  # Times the cells that a chip has: more RAM will not make up for that.
_PRECISION = 1.02  # Of the interval.
_MOST_PRODUCTS_IN_A_CELL = 4  # Even with constant weights.


class Room(NamedTuple):
    """What a design may use of a chip, and the clock that it must meet."""

    cells: int
    rams: int
    mhz: float

    def shares(self, flow: Dataflow) -> tuple[float, float]:
        """The parts of the cells and of the RAMs that a dataflow takes."""
        return flow.cost.cells / self.cells, flow.cost.rams / max(self.rams, 0.5)

    def holds(self, flow: Dataflow) -> bool:
        return max(self.shares(flow)) <= 1


def fitted(model: Model, target: Target, room: Room, interval: int | None = None) -> Dataflow:
    """The fastest dataflow that fits, or the one of this `interval`. An `InputError` says why none does."""
    stored, capacity = weight_bits(model), room.rams * target.resources.block_bits
    if stored > capacity + room.cells:  # A few weights can lie in logic.
        raise InputError(f"its weights take {stored:,} bits, but the chip's block RAM holds {capacity:,}")
    if interval:
        fastest = slowest = interval
    else:
        products, least = products_per_sample(model), least_interval(model)
        slowest = max(min(products, MAX_TICKS_PER_SAMPLE), least)
        fastest = max(min(products // (_MOST_PRODUCTS_IN_A_CELL * room.cells), slowest), least)

    too_fast, enough = fastest - 1, fastest
    estimator = Estimator(target, target.resources.ram_price)
    while not room.holds(best := _nearest_fit(model, estimator, room, enough)):
        if enough == slowest:
            cells, rams = best.cost
            raise InputError(
                f"at an interval of {enough:,} it needs about {round(cells):,} logic cells and {rams:,} "
                f"block RAMs, but there is room for {room.cells:,} and {room.rams:,}"
                + ("; give a longer --interval, or none" if interval else "")
            )
        too_fast, enough = enough, min(4 * enough, slowest)
    while enough > max(too_fast + 1, too_fast * _PRECISION):
        middle = max(math.isqrt(too_fast * enough), too_fast + 1)
        flow = _nearest_fit(model, best.estimator, room, middle)
        if room.holds(flow):
            enough, best = flow.interval, flow
        else:
            too_fast = middle
    return best


def _nearest_fit(model: Model, start: Estimator, room: Room, interval: int) -> Dataflow:
    """Tries prices for a RAM. A higher one moves memories into logic, and a lower one moves them back.

    Once one price is too low and another too high, it bisects between them.
    """
    tried: list[Dataflow] = []
    price, too_low, too_high = start.ram_price, 0.0, math.inf
    while len(tried) < _MOST_PRICES:
        tried.append(cheapest(model, Estimator(start.target, price), interval, room.mhz))
        cells, rams = room.shares(tried[-1])
        if rams > 1 and cells <= 1:
            too_low, price = price, price * _PRICE_STEP
        elif rams < 1 and 1 < cells < _HOPELESS:
            too_high, price = price, price / _PRICE_STEP
        else:
            break
        if too_low and too_high < math.inf:
            if too_high < too_low * _PRICE_PRECISION:
                break
            price = math.sqrt(too_low * too_high)
    return min(tried, key=lambda flow: max(room.shares(flow)))


def weight_bits(model: Model) -> int:
    return sum(
        layer.weights.size * sum(digit.stored_bits for digit in digits_for(layer.weight_values))
        for layer in restated(model)
        if isinstance(layer, Filter) and layer.kind != "sum pool"
    )


def products_per_sample(model: Model) -> int:
    """A pooled value counts as one."""
    return sum(
        layer.scan.positions * (layer.weights.size if isinstance(layer, Filter) else layer.takes.channels)
        for layer in restated(model)
    )
