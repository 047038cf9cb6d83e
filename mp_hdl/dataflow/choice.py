"""Choosing each layer's form: the cheapest chain at an interval, and the fastest chain that fits a chip.

A layer's forms depend on the one before only through the lanes between them. So the cheapest chain is found
layer by layer, by dynamic programming over those lanes, with a beam of the few cheapest.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError
from ..ir.layers import Dense
from ..ir.model import Model
from ..ir.target import Target
from ..limits import MAX_STAGES, MAX_TICKS_PER_SAMPLE, check_limit
from .blocks import Block, Core, FoldedLayer
from .chain import Dataflow, Stage
from .estimate import Estimator
from .filters import Filter, Pooling, restated
from .forms import LayerForm, answer_forms, even_shares, layer_forms
from .products import ADDER_BITS, digits_for
from .schedule import scheduled

_BEAM = 6
_WIDEST_ANSWER = 60_000  # Amaranth's signals have at most 65,535 bits.
_PRICE_STEP, _MOST_PRICES = 1.6, 8
_HOPELESS = 2  # Times the cells that a chip has: more RAM will not make up for that.
_PRECISION = 1.02  # Of the interval, in the search for the fastest fit.


class Room(NamedTuple):
    """What a design may use of a chip, and the clock that it must meet."""

    cells: int
    rams: int
    mhz: float


class _Chain(NamedTuple):
    price: float
    per_beat: int
    forms: list[LayerForm]


def folded(model: Model, target: Target, interval: int | None = None) -> Dataflow:
    """The smallest dataflow that takes a sample in `interval` ticks; by default, one pixel in each tick."""
    ticks = _checked(model, interval) if interval else least_interval(model)
    return _cheapest(model, Estimator(target, target.resources.ram_price), ticks)


def fitted(model: Model, target: Target, room: Room, interval: int | None = None) -> Dataflow:
    """The fastest dataflow that fits, or the one of this `interval`. An `InputError` says why none does."""
    stored, capacity = weight_bits(model), room.rams * target.resources.block_bits
    if stored > capacity + room.cells:  # A few weights can lie in logic.
        raise InputError(f"its weights take {stored:,} bits, but the chip's block RAM holds {capacity:,}")

    price = target.resources.ram_price

    def attempt(ticks: int) -> tuple[float, Dataflow]:
        """The chain that comes nearest to fitting, and the share that it takes of its scarcer resource.

        Raising the price of a RAM moves memories into logic, and lowering it moves them back.
        """
        nonlocal price
        tried: dict[int, tuple[float, Dataflow]] = {}
        steps = 0
        while steps not in tried and len(tried) < _MOST_PRICES:
            flow = _cheapest(model, Estimator(target, price * _PRICE_STEP**steps), ticks, room.mhz)
            cells, rams = flow.cost.cells / room.cells, flow.cost.rams / max(room.rams, 0.5)
            tried[steps] = max(cells, rams), flow
            if rams <= 1 and cells <= 1:
                price = flow.estimator.ram_price
            elif cells <= 1 or (rams < 1 and cells < _HOPELESS):
                steps += 1 if cells <= 1 else -1
        return min(tried.values(), key=lambda each: each[0])

    least = least_interval(model)
    slowest = interval or max(min(products_per_sample(model), MAX_TICKS_PER_SAMPLE), least)
    # Even with constant weights, a product takes more than a quarter of a cell.
    enough = (
        _checked(model, interval)
        if interval
        else max(least, min(products_per_sample(model) // (4 * room.cells), slowest))
    )
    too_fast = enough - 1
    share, best = attempt(enough)
    while share > 1 and enough < slowest:
        too_fast, enough = enough, min(4 * enough, slowest)
        share, best = attempt(enough)
    if share > 1:
        cells, rams = best.cost
        raise InputError(
            f"at an interval of {enough:,} it needs about {round(cells):,} logic cells and {rams:,} "
            f"block RAMs, but there is room for {room.cells:,} and {room.rams:,}"
            + ("; give a longer --interval, or none" if interval else "")
        )
    while enough > max(too_fast + 1, too_fast * _PRECISION):
        middle = max(math.isqrt(too_fast * enough), too_fast + 1)
        share, flow = attempt(middle)
        if share <= 1:
            enough, best = flow.interval, flow
        else:
            too_fast = middle
    return best


def for_clock(flow: Dataflow, mhz: float) -> Dataflow:
    """A dataflow of the same rate, with registers enough for this clock."""
    return _cheapest(flow.model, flow.estimator, flow.interval, mhz)


def least_interval(model: Model) -> int:
    """A tick for each pixel. Where padding makes more windows than pixels, those are read tap by tap."""
    scans = [layer.scan for layer in _layers(model)]
    return max(
        max(scan.pixels, 1 if scan.suits_line_buffer else scan.positions * scan.taps) for scan in scans
    )


def weight_bits(model: Model) -> int:
    return sum(
        layer.weights.size * sum(digit.stored_bits for digit in digits_for(layer.weight_values))
        for layer in _layers(model)
        if isinstance(layer, Filter) and layer.kind != "sum pool"
    )


def _checked(model: Model, interval: int) -> int:
    if interval < (least := least_interval(model)):
        raise InputError(
            f"the interval of {model.name} must be at least {least:,}, since a stream takes at most one "
            f"pixel in a tick, not {interval:,}"
        )
    return interval


@lru_cache(4)
def _layers(model: Model) -> list[Filter | Pooling]:
    return restated(model)


def products_per_sample(model: Model) -> int:
    """For one sample. A pooled value counts as one."""
    return sum(
        layer.scan.positions * (layer.weights.size if isinstance(layer, Filter) else layer.takes.channels)
        for layer in _layers(model)
    )


def _cheapest(model: Model, estimator: Estimator, interval: int, mhz: float = 0) -> Dataflow:
    check_limit("the number of bits in a folded model's answer", len(model.outputs), _WIDEST_ANSWER)
    interval = min(interval, MAX_TICKS_PER_SAMPLE)
    layers = _layers(model)
    first, last = layers[0], layers[-1]

    def extended(chains: dict[int, _Chain], forms: dict[int, Iterable[LayerForm]]) -> dict[int, _Chain]:
        best: dict[int, _Chain] = {}
        for lanes, chain in chains.items():
            for form in forms[lanes]:
                price = chain.price + sum(estimator.price(estimator.of(block)) for block in form.blocks)
                if form.ticks <= interval and (form.lanes not in best or price < best[form.lanes].price):
                    best[form.lanes] = _Chain(price, chain.per_beat, [*chain.forms, form])
        return dict(sorted(best.items(), key=lambda item: item[1].price)[:_BEAM])

    # Whatever feeds the design needs a register as wide as a beat.
    chains = {lanes: _Chain(lanes * first.takes.bits, lanes, []) for lanes in _input_lanes(model, interval)}
    for layer in layers:
        chains = extended(chains, {lanes: layer_forms(layer, lanes, interval) for lanes in chains})
    ends = {lanes: answer_forms(last.gives, last.scan.positions, lanes, model.classes) for lanes in chains}
    (chain,) = extended(chains, dict(ends)).values()

    beats = math.ceil(model.input_count / chain.per_beat)
    ticks = max(beats, *(form.ticks for form in chain.forms))
    blocks, latency = scheduled(
        [[_for_clock(each, mhz) for each in form.blocks] for form in chain.forms], beats, ticks
    )
    stages = [
        Stage(f"layer{number}", layer.kind, blocks[number], chain.forms[number].ticks, layer.gives)
        for number, layer in enumerate(layers)
    ]
    stages.append(Stage("answer", model.answer, blocks[-1], chain.forms[-1].ticks, last.gives))
    return Dataflow(model, estimator, chain.per_beat, stages, ticks, latency)


def _input_lanes(model: Model, interval: int) -> list[int]:
    """An image comes a pixel to a beat. Other samples come in any beats that leave time for the passes."""
    layer = model.layers[0]
    if not isinstance(layer, Dense):
        return [layer.input_shape[2]]
    neurons, count = layer.weights.shape
    beats = {interval // math.ceil(neurons / share) for share in even_shares(neurons)}
    return sorted({math.ceil(count / each) for each in beats if each})


def _for_clock(block: Block, mhz: float) -> Block:
    """The block with registers enough for a board's clock, at about 3 ns for each level of adders."""
    levels = 1000 / (3 * mhz) if mhz else math.inf
    if isinstance(block, Core):
        return replace(
            block, stages=min(max(math.ceil(block.takes.data_bits.bit_length() / levels), 1), MAX_STAGES)
        )
    if isinstance(block, FoldedLayer) and levels < math.log2(ADDER_BITS):
        return replace(block, adder_bits=ADDER_BITS // (2 if levels > 2 else 4))
    return block
