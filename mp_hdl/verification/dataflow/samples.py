"""Samples that are aimed at a model's thresholds, and what the model makes of them.

A sum that is one too large or too small shows only where it lies at a threshold, or just below it. Noise
seldom brings it there. So the first layer's sums are steered there, and for the later layers the samples are
picked from a larger pool, greedily, for the thresholds that they meet.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...ir.layers import Convolution, Dense, Layer, MaxPool
from ...ir.model import Model
from ...ir.number_format import Integers

_POOL_PRODUCTS = 5 * 10**9  # About two seconds.
_LARGEST_POOL = 8  # Times the samples that are wanted.
_VALUES_AT_ONCE = 1 << 20


class Samples(NamedTuple):
    """`values` is `[samples, inputs]`, and `layers` has each layer's outputs for them."""

    values: Integers
    layers: list[Integers]


def chosen_samples(model: Model, count: int, real: Integers) -> Samples:
    """The `real` samples, and aimed ones up to `count` in all, in a seeded order."""
    rng = np.random.default_rng(0)
    products = sum(math.prod(layer.output_shape) * _fan_in(layer) for layer in model.layers)
    wanted = count - len(real)
    pool = _noise(model, min(max(_POOL_PRODUCTS // products, wanted), _LARGEST_POOL * wanted), real, rng)
    _steer(model.layers[0], pool[::2], rng)
    if len(pool) > wanted:
        pool = pool[_greedy_cover(model, pool, wanted)]
    values = rng.permutation(np.concatenate([real, pool]))
    runs = [list(_outputs(model, chunk)) for chunk in _chunks(model, values)]
    return Samples(values, [np.concatenate(outputs) for outputs in zip(*runs, strict=True)])


def _outputs(model: Model, values: Integers) -> Iterator[Integers]:
    for layer in model.layers:
        values = layer.run(values)
        yield values


def _chunks(model: Model, values: Integers) -> list[Integers]:
    widest = max(math.prod(layer.output_shape) for layer in model.layers)
    return np.array_split(values, min(1 + len(values) * widest // _VALUES_AT_ONCE, len(values)))


def _fan_in(layer: Layer) -> int:
    return int(layer.weights[0].size) if isinstance(layer, Dense | Convolution) else 1


def _noise(model: Model, count: int, real: Integers, rng: np.random.Generator) -> Integers:
    """Noise of all densities over every bit pattern, and real samples with some of it mixed in."""
    format_ = model.input_format.widened
    shape = (count, model.input_count)
    density = rng.choice([0.5, 0.5, 0.1, 0.3, 0.7, 0.9], (count, 1))
    density[:1], density[1:2] = 0, 1  # All zeros, and all ones.
    levels = sum((rng.random(shape) < density).astype(np.int64) << bit for bit in range(format_.bits))
    noise: Integers = format_.lowest + format_.step * np.asarray(levels)
    if len(real):
        kept = rng.random(shape) > rng.choice([0.02, 0.1, 1], (count, 1))
        noise = np.where(kept, real[rng.integers(len(real), size=count)], noise)
    return noise


def _steer(layer: Layer, samples: Integers, rng: np.random.Generator) -> None:
    """Change each sample until one neuron's sum is at a threshold or just below it, neuron after neuron."""
    if not isinstance(layer, Dense) or not layer.activation:
        return  # A convolution meets its thresholds at some of its many positions.
    format_ = layer.input_format.widened
    for number, sample in enumerate(samples):
        neuron = number // 2 % len(layer.weights)
        weights, is_below = layer.weights[neuron], number % 2
        order = rng.permutation(np.flatnonzero(weights))
        gap = int(rng.choice(layer.activation.thresholds[neuron])) - is_below - int(weights @ sample)
        for at in order.tolist():
            size = int(weights[at]) * format_.step
            # Round so that the sum stays on the side of the threshold that is aimed at.
            steps = gap // abs(size) if is_below else -(-gap // abs(size))
            moved = min(
                max(sample[at] + steps * format_.step * np.sign(size), format_.lowest), format_.highest
            )
            gap -= int((moved - sample[at]) * weights[at])
            sample[at] = moved
            if abs(gap) < format_.step and steps == 0:
                break


def _greedy_cover(model: Model, pool: Integers, wanted: int) -> Integers:
    """The samples that meet the most thresholds, where one that few samples meet counts for more."""
    met = np.concatenate([_thresholds_met(model, chunk) for chunk in _chunks(model, pool)]).astype(np.float32)
    times = np.zeros(met.shape[1], np.float32)
    is_free = np.ones(len(pool), np.bool_)
    while (left := wanted - np.count_nonzero(~is_free)) > 0:
        gains = np.where(is_free, met @ 0.25**times, -1)
        best = np.argsort(-gains, kind="stable")[: min(left, 1 + wanted // 64)]
        is_free[best] = False
        times = np.minimum(times + met[best].sum(axis=0), 30)
    return np.flatnonzero(~is_free)


def _thresholds_met(model: Model, values: Integers) -> Integers:
    """For each sample and neuron: whether a step up, and whether a step down, would change its value."""
    columns = [np.zeros((len(values), 1), np.int64)]
    for layer in model.layers:
        if isinstance(layer, MaxPool) or not layer.activation:
            values = layer.run(values)
            continue
        sums = layer.sums(values).reshape(len(values), -1, len(layer.activation.thresholds))
        step = layer.input_format.step
        lower, values, higher = (layer.activation.run(sums + change) for change in (-step, 0, step))
        columns += [(lower != values).any(axis=1), (higher != values).any(axis=1)]
        values = values.reshape(len(values), -1)
    return np.hstack(columns)
