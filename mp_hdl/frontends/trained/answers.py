"""The end of a model: whether `y` holds codes, a bit, scores or a class."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...ir.layers import SumPool
from ...ir.model import Classes, Model
from ...ir.number_format import BINARY, Scaling
from ...limits import MAX_CONNECTIONS, check_limit
from .operations import ROUNDING, Array, Function, Quantizer, apply, finite, line_through
from .products import Product, common_unit
from .quantized import Chain
from .thresholds import sum_ends

_MOST_SCALE_RATIO = 64  # Classes whose scales are multiples of one unit, up to this, are ranked by sums.
_MOST_TABULATED = 2**21  # Up to this many scores, that ranking is checked against every one.
_ABOVE_ZERO = Quantizer(
    "the decision", lambda values: (values > 0).astype(np.float32), format=BINARY, tie=np.minimum
)


def finished_model(name: str, chain: Chain, order: Array, picker: str | None, answer: str | None) -> Model:
    """Output i of the trained model is the chain's value `order[i]`.

    `picker` names a last operator, such as Softmax, that shows the outputs to be those of classes.
    """
    if not chain.product:
        raise InputError("the model needs at least one MatMul, Gemm or Conv between its input and its output")
    if picker and chain.size == 1:
        raise InputError(
            f"{picker} of one value is a constant; end the model in Sigmoid, or in the sum itself"
        )
    dropped = picker
    if chain.operations and chain.operations[-1].name == "Sigmoid":
        chain, dropped = replace(chain, operations=chain.operations[:-1]), "Sigmoid"
    if answer is None:
        answer = "class" if dropped or (chain.size > 1 and not chain.is_quantized) else "scores"
    if chain.poolings and not chain.is_quantized:
        raise InputError("the last MaxPool needs a quantizer before it or after it, but it has none")
    in_order = np.array_equal(order, np.arange(chain.size))
    if answer == "scores":
        if not in_order and len(chain.shape) == 1:
            raise InputError("the output must keep the order of the last layer, but it is transposed")
        return _codes(name, chain, dropped) if chain.is_quantized else _scores(name, chain, dropped)
    if chain.size == 1:
        return Model(name, chain.then(_ABOVE_ZERO).coded().layers, "bit")
    if chain.is_quantized:
        check_limit("the number of classes", chain.size, math.isqrt(MAX_CONNECTIONS))
        chain = chain.times(np.eye(chain.size)[order])
    elif chain.grid[0] > 1 or not in_order:
        raise InputError("a class needs the last layer's sums in one row, in order; use --answer scores")
    return _classes(name, chain)


def _codes(name: str, chain: Chain, dropped: str | None) -> Model:
    coded = chain.coded()
    levels = chain.levels(coded)
    scaling = Scaling(levels.pitch.ravel(), levels.offset.ravel())
    return Model(name, coded.layers, "codes", output_scaling=scaling, dropped=dropped)


def _scores(name: str, chain: Chain, dropped: str | None) -> Model:
    product = chain.product
    assert product
    if (line := _line(chain, product)) is None:
        names = ", ".join(operation.name for operation in chain.operations)
        raise InputError(
            f"a score must be a scaled sum, but it is not after {names}; end the model in a quantizer"
        )
    scaling = Scaling(*(np.broadcast_to(each, chain.grid).ravel() for each in line))
    return _ending_in(name, chain, product, "scores", output_scaling=scaling, dropped=dropped)


def _classes(name: str, chain: Chain) -> Model:
    product = chain.product
    assert product
    finite(chain.ends())
    if found := _ranked_by_sums(chain, product):
        product, classes = found
    else:
        operations: list[Function] = [product, *chain.operations]
        classes = Classes(np.zeros(chain.size, np.int64), scoring=lambda sums: apply(operations, sums))
    return _ending_in(name, chain, product, "class", classes=classes)


def _ending_in(name: str, chain: Chain, product: Product, answer: Any, **details: Any) -> Model:
    assert chain.finished
    return Model(name, (*chain.finished.layers, product.layer), answer, **details)


def _line(chain: Chain, product: Product) -> tuple[Array, Array] | None:
    """Each output's slope and offset as a function of its sum; None if one is no straight line."""
    return line_through((product.exactly, *chain.operations), *sum_ends(product))


def _ranked_by_sums(chain: Chain, product: Product) -> tuple[Product, Classes] | None:
    """Sums and whole biases that rank the classes as the model's scores do, if there are such."""
    if (line := _line(chain, product)) is None:
        return None
    slopes, offsets = line[0].ravel(), line[1].ravel()
    # A pooling layer has no weights that could take up a factor.
    most_ratio = 1 if isinstance(product.layer, SumPool) else _MOST_SCALE_RATIO
    if not slopes.all() or not (unit := common_unit(slopes, most_ratio)):
        return None
    factors = np.round(slopes / unit).astype(np.int64)
    biases, rounds = offsets / unit, product.rounds.any()
    if abs(biases).max() > 2**40:
        return None
    # Where the product rounds, scores that are equal but for that rounding are a tie.
    classes = biased_classes(biases, ROUNDING if rounds else 2.0**-45)
    least, most = product.layer.sum_range
    if (longest := int((most - least).max()) + 1) * chain.size <= _MOST_TABULATED:
        sums = np.minimum(least + np.arange(longest)[:, np.newaxis], most)
        scores, ranks = apply((product, *chain.operations), sums), classes.ranks(sums * factors)
        if not rounds:  # Exact scores must also be in order across the classes, and not only within each.
            order = np.argsort(ranks, axis=None)
            scores, ranks = scores.ravel()[order], ranks.ravel()[order]
        if (np.sign(np.diff(scores, axis=0)) != np.sign(np.diff(ranks, axis=0))).any():
            return None
    return product.times(factors), classes


def biased_classes(biases: Array, tolerance: float) -> Classes:
    """Whole ranks for `sum + bias`. Only the order of the biases' fractions matters, so that is what is kept.

    Fractions that differ by no more than `tolerance`, relative to the largest bias, count as equal.
    """
    margin = min(tolerance * abs(biases).max(), 0.25)
    wholes = np.floor(biases + margin)
    fractions, places = np.unique(biases - wholes, return_inverse=True)
    ranks = np.cumsum(np.diff(fractions, prepend=fractions[0]) > margin)
    gain = int(ranks[-1]) + 1
    return Classes(gain * wholes.astype(np.int64) + ranks[places], gain)
