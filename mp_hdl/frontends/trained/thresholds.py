"""Folds a product, the operations after it and their quantizer into thresholds on an integer sum.

FINN calls this streamlining. Here no formula is rearranged: the operations run in float32, as the model's own
do, and bisection finds the sums at which the quantizer steps.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...ir.layers import Activation, Layer
from ...ir.number_format import NumberFormat
from .operations import ROUNDING, Array, Function, Operation, Quantizer, apply
from .products import Product

MAX_THRESHOLDS = 2**22


def thresholded(product: Product, operations: Sequence[Operation], format_: NumberFormat) -> Layer:
    """The layer that gives the codes of the last operation, which is a quantizer."""
    channels = len(product.unit)
    if channels * format_.steps > MAX_THRESHOLDS:
        raise InputError(
            f"{channels:,} activations of {format_.bits} bits need {channels * format_.steps:,} thresholds, "
            f"and a layer may have {MAX_THRESHOLDS:,}; quantize them to fewer bits"
        )
    at_least, at_most = codes_of(product, operations, sum_ends(product))[:, 0]
    # A falling channel rises with the negated sum.
    product = product.times(np.where(at_least > at_most, -1, 1))
    # For all channels and all codes at once, bisect for the least sum that reaches the code.
    wanted = format_.lowest + format_.step * np.arange(1, format_.steps + 1).reshape(-1, 1, 1)
    least, most = product.layer.sum_range
    low, high = (np.tile(end, wanted.shape) for end in (least, most + 1))
    while (unsettled := low < high).any():
        middle = (low + high) // 2
        reached = codes_of(product, operations, middle) >= wanted
        low, high = np.where(unsettled & ~reached, middle + 1, low), np.where(reached, middle, high)
    return replace(product.layer, activation=Activation(np.ascontiguousarray(low[:, 0].T), format_))


def sum_ends(product: Product) -> Array:
    """The least and the most of each sum, as two rows of one pixel."""
    return np.array(product.layer.sum_range)[:, np.newaxis]


def codes_of(product: Product, operations: Sequence[Operation], sums: Array) -> Array:
    """The codes that the last operation gives for these sums."""
    at, first = next((at, each) for at, each in enumerate(operations) if isinstance(each, Quantizer))
    ahead: list[Function] = [product, *operations[:at]]
    last = operations[-1]
    assert isinstance(last, Quantizer)
    values = apply(ahead, sums)
    codes = first.code(values)
    if (rounds := product.rounds).any():
        # A value within rounding of a step lies on it. The order of adding would pick its side by chance,
        # so the rounding mode decides.
        with np.errstate(invalid="ignore"):
            slope = abs(apply(ahead, sums + 0.5).astype(np.float64) - apply(ahead, sums - 0.5))
            margin = np.minimum(ROUNDING * (abs(values) + slope * abs(sums - product.zero)), slope / 4)
        margin = np.nan_to_num(margin, posinf=0)
        below, above = first.code(values - margin), first.code(values + margin)
        lower, upper = np.minimum(below, above), np.maximum(below, above)
        codes = np.where(rounds & (lower != upper), first.tie(lower, upper), codes).astype(np.float32)
    return codes if first is last else last.code(apply(operations[at + 1 : -1], first.value(codes)))
