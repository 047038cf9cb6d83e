"""Seeded models of a few thousand logic cells, on which the estimate of a folded model's size is tried."""

import math

import numpy as np

from mp_hdl.dataflow.choice import least_interval
from mp_hdl.dataflow.fit import products_per_sample
from mp_hdl.ir.layers import Window
from mp_hdl.ir.model import Model
from mp_hdl.ir.number_format import BINARY, BIPOLAR, NumberFormat
from tests.dataflow.shapes import Stack

KINDS = ["dense, one-bit", "dense, few-bit", "convolutional, one-bit", "convolutional, few-bit"]

_INPUTS = [NumberFormat(0, 3), NumberFormat(0, 15), NumberFormat(-4, 3), BINARY]
_ACTIVATIONS = [NumberFormat(0, 3), NumberFormat(-1, 1), NumberFormat(0, 7)]
_WEIGHTS = [(-1, 0, 1), range(-2, 2), range(-3, 4), (-1, 1)]


def kind_of(seed: int) -> str:
    return KINDS[seed % len(KINDS)]


def random_classifier(seed: int) -> Model:
    rng = np.random.default_rng(seed)
    is_dense = "dense" in kind_of(seed)
    inputs, activation, weights = BIPOLAR, BIPOLAR, (-1, 1)
    if "few-bit" in kind_of(seed):
        inputs, activation, weights = (
            each[rng.integers(len(each))] for each in (_INPUTS, _ACTIVATIONS, _WEIGHTS)
        )

    def between(least: int, most: int) -> int:
        return int(rng.integers(least, most + 1))

    if is_dense:
        stack = Stack(seed, (between(20, 300),), inputs)
        for _ in range(between(1, 3)):
            stack.dense(between(8, 64), activation, weights)
    else:
        stack = Stack(seed, (between(10, 24), between(10, 24), between(1, 3)), inputs)
        for _ in range(2):
            window = Window((3, 3), padding=(between(0, 1),) * 4)
            stack.convolution(between(3, 12), window, activation, weights)
            if between(0, 2):
                stack.pool(Window((2, 2), (2, 2)))
    return stack.dense(between(3, 12), None, weights).classifier()


def random_interval(model: Model, seed: int) -> int:
    """One that leaves about 30 to 1,000 products of two bits to each tick."""
    layer = model.layers[0]
    bits = layer.input_format.bits * (len(np.unique(layer.weights)) - 1).bit_length()
    per_tick = 2 ** np.random.default_rng([seed, 1]).uniform(5, 10)
    return max(math.ceil(products_per_sample(model) * bits / per_tick), least_interval(model))
