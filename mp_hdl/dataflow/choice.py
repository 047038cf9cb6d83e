"""Choosing each layer's form: the cheapest chain at an interval.

A layer's forms depend on the one before only through the lanes between them. So the cheapest chain is found
layer by layer, by dynamic programming over those lanes, with a beam of the few cheapest.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..errors import InputError
from ..ir.layers import Dense
from ..ir.model import Model
from ..ir.target import Target
from ..limits import MAX_STAGES, MAX_TICKS_PER_SAMPLE, check_limit
from .blocks import Block, Core, FoldedLayer
from .chain import Dataflow, Stage
from .estimate import Estimator
from .filters import restated
from .forms import WIDEST_SIGNAL, LayerForm, answer_forms, even_shares, layer_forms
from .products import ADDER_BITS
from .schedule import scheduled

_BEAM = 6


class _Chain(NamedTuple):
    price: float
    per_beat: int
    forms: list[LayerForm]


def folded(model: Model, target: Target, interval: int | None = None) -> Dataflow:
    """The cheapest dataflow that takes a sample in `interval` ticks; by default, one pixel in each tick."""
    return cheapest(model, Estimator(target, target.resources.ram_price), interval or least_interval(model))


def for_clock(flow: Dataflow, mhz: float) -> Dataflow:
    """A dataflow of the same rate, with registers enough for this clock."""
    return cheapest(flow.model, flow.estimator, flow.interval, mhz)


def least_interval(model: Model) -> int:
    """A tick for each pixel. Where padding makes more windows than pixels, those are read tap by tap."""
    scans = [layer.scan for layer in restated(model)]
    tap_by_tap = [scan.positions * scan.taps for scan in scans if not scan.suits_line_buffer]
    return max([scan.pixels for scan in scans] + tap_by_tap)


def cheapest(model: Model, estimator: Estimator, interval: int, mhz: float = 0) -> Dataflow:
    """With `mhz`, it has registers enough for that clock."""
    if interval < (least := least_interval(model)):
        raise InputError(
            f"the interval of {model.name} must be at least {least:,}, since a stream takes at most one "
            f"pixel in a tick, not {interval:,}"
        )
    check_limit("the number of bits in a folded model's answer", len(model.outputs), WIDEST_SIGNAL)
    layers = restated(model)
    chain = _cheapest_chain(model, estimator, min(interval, MAX_TICKS_PER_SAMPLE))
    beats = math.ceil(model.input_count / chain.per_beat)
    ticks = max(beats, *(form.ticks for form in chain.forms))
    blocks, latency = scheduled(
        [[_for_clock(each, mhz) for each in form.blocks] for form in chain.forms], beats, ticks
    )
    stages = [
        Stage(f"layer{number}", layer.kind, blocks[number], chain.forms[number].ticks, layer.gives)
        for number, layer in enumerate(layers)
    ]
    stages.append(Stage("answer", model.answer, blocks[-1], chain.forms[-1].ticks, layers[-1].gives))
    return Dataflow(model, estimator, chain.per_beat, stages, ticks, latency)


def _cheapest_chain(model: Model, estimator: Estimator, interval: int) -> _Chain:
    layers = restated(model)
    first, last = layers[0], layers[-1]

    def extended(chains: dict[int, _Chain], forms: Mapping[int, Iterable[LayerForm]]) -> dict[int, _Chain]:
        """The cheapest chains with one more layer. Both are keyed by the lanes at a chain's end."""
        best: dict[int, _Chain] = {}
        for lanes, chain in chains.items():
            for form in forms[lanes]:
                if form.ticks > interval:
                    continue
                price = chain.price + sum(estimator.price(estimator.of(block)) for block in form.blocks)
                if form.lanes not in best or price < best[form.lanes].price:
                    best[form.lanes] = _Chain(price, chain.per_beat, [*chain.forms, form])
        return dict(sorted(best.items(), key=lambda item: item[1].price)[:_BEAM])

    # Whatever feeds the design needs a register as wide as a beat.
    chains = {lanes: _Chain(lanes * first.takes.bits, lanes, []) for lanes in _input_lanes(model, interval)}
    for layer in layers:
        chains = extended(chains, {lanes: layer_forms(layer, lanes, interval) for lanes in chains})
    ends = {lanes: answer_forms(last.gives, last.scan.positions, lanes, model.classes) for lanes in chains}
    (chain,) = extended(chains, ends).values()
    return chain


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
        stages = math.ceil(block.takes.data_bits.bit_length() / levels)
        return replace(block, stages=min(max(stages, 1), MAX_STAGES))
    if isinstance(block, FoldedLayer) and levels < math.log2(ADDER_BITS):
        return replace(block, adder_bits=ADDER_BITS // (2 if levels > 2 else 4))
    return block
