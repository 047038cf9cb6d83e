"""QONNX's operators on images: convolutions, pooling and padding. A 1-D signal is an image of one row."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import InputError, shown
from ...frontends.trained.operations import Array
from ...frontends.trained.quantized import Chain
from ...ir.layers import Window
from ...limits import MAX_CONNECTIONS, check_limit
from .qonnx_operators import Attributes
from .qonnx_signals import PADDING, Signal, elementwise

_CHANNELS_FIRST = (0, 3, 1, 2)  # From NHWC to NCHW.
_CHANNELS_LAST = (0, 2, 3, 1)  # And back.


class Patches(NamedTuple):
    """What FINN's Im2Col gives: a convolution that waits for its matrix. `signal` has its channels last."""

    signal: Signal
    attributes: Attributes


class _Image(NamedTuple):
    """A chain with the `padding` that Pad has added, in which each channel has its value in `fill`."""

    chain: Chain
    padding: tuple[int, int, int, int]
    fill: Array | None


def padded(
    attributes: Attributes,
    signal: Signal,
    pads: Array | None = None,
    value: Array | None = None,
    axes: Array | None = None,
) -> Signal:
    if (mode := attributes.get("mode", b"constant")) != b"constant":
        raise InputError(f"its mode must be 'constant', not {shown(mode.decode())}")
    widths = np.zeros((signal.elements.ndim, 2), np.int64)
    widths[slice(None) if axes is None else axes] = np.reshape(attributes.get("pads", pads), (2, -1)).T
    if (widths < 0).any() or widths[0].any():
        raise InputError(f"it must only add rows and columns, but its pads are {widths.T.ravel().tolist()}")
    if not widths.any():
        return signal
    check_limit(
        "the number of values in a batch",
        int(np.prod(signal.elements.shape + widths.sum(axis=1), dtype=float)),
        MAX_CONNECTIONS,
    )
    fill = np.zeros(signal.elements.shape, np.float32) if signal.fill is None else signal.fill
    fill = np.pad(fill, widths, constant_values=attributes.get("value", 0) if value is None else value.item())
    return Signal(signal.chain, np.pad(signal.elements, widths, constant_values=PADDING), fill)


def convolution(
    attributes: Attributes,
    signal: Signal,
    weights: Array,
    bias: Array | None = None,
    *,
    is_average: bool = False,
) -> Signal:
    image, groups = _image(signal), attributes.get("group", 1)
    channels = image.chain.shape[2]
    if (
        weights.ndim != signal.elements.ndim
        or weights.shape[1] * groups != channels
        or len(weights) % groups
        or not weights.size
    ):
        raise InputError(
            f"its weights {list(weights.shape)} do not fit {channels} channels in {groups} groups"
        )
    window = _window({**attributes, "kernel_shape": weights.shape[2:]}, image)
    if image.fill is not None and image.fill.any() and window.padding != image.padding:
        raise InputError("it pads with 0, so a Pad before it must too; do all the padding in one of them")
    kernels = np.moveaxis(weights.reshape(*weights.shape[:2], *window.size), 1, -1)
    fill = np.zeros(channels) if image.fill is None else image.fill
    result = _signal(image.chain.convolved(kernels, window, fill, is_average=is_average), signal)
    if bias is None:
        return result
    return elementwise("Add", {}, result, bias.reshape(-1, *[1] * (weights.ndim - 2)))


def patches(attributes: Attributes, signal: Signal) -> Patches:
    top, left, bottom, right = attributes.get("pad_amount", [0] * 4)
    signal = padded(
        {"pads": [0, top, left, 0, 0, bottom, right, 0], "value": attributes.get("pad_value", 0)}, signal
    )
    window = {"kernel_shape": attributes["kernel_size"], "strides": attributes["stride"]}
    return Patches(signal, window | {"dilations": attributes.get("dilations", [1, 1])})


def lowered_convolution(patches: Patches, matrix: Array) -> Signal:
    weights = matrix.reshape(*patches.attributes["kernel_shape"], -1, matrix.shape[1]).transpose(3, 2, 0, 1)
    result = convolution(patches.attributes, patches.signal.transposed(*_CHANNELS_FIRST), weights)
    return result.transposed(*_CHANNELS_LAST)


def max_pool(attributes: Attributes, signal: Signal) -> Signal:
    image = _image(signal)
    window = _window(attributes, image)
    if image.fill is not None and (image.fill > image.chain.ends().min(axis=0)).any():
        raise InputError("a Pad before it must add the lowest value that a pixel can have; use its own pads")
    if not window.patches(np.ones((1, *image.chain.shape[:2], 1), np.int64), 0).any(axis=(3, 4)).all():
        raise InputError("each of its windows must hold a pixel, but some hold only padding")
    return _signal(image.chain.max_pooled(window), signal)


def max_pool_channels_last(attributes: Attributes, signal: Signal) -> Signal:
    return max_pool(attributes, signal.transposed(*_CHANNELS_FIRST)).transposed(*_CHANNELS_LAST)


def average_pool(attributes: Attributes, signal: Signal) -> Signal:
    """Over the whole image by default. A smaller window is a convolution of each channel."""
    image = _image(signal)
    size = attributes.get("kernel_shape", signal.elements.shape[2:])
    window = _window({**attributes, "kernel_shape": size}, image)
    if window.size == image.chain.shape[:2] and not any(window.padding):
        return _signal(image.chain.averaged(), signal)
    # The divisor always counts what Pad added, and the operator's own pads only with count_include_pad.
    counted_padding = image.padding
    if attributes.get("count_include_pad"):
        counted_padding = _window({**attributes, "kernel_shape": size, "ceil_mode": 0}, image).padding
    if window.padding != counted_padding:
        raise InputError(
            "each of its windows must average as many values; set count_include_pad, without ceil_mode"
        )
    channels = image.chain.shape[2]
    weights = np.full((channels, 1, *size), 1 / np.prod(size))
    return convolution({**attributes, "group": channels}, signal, weights, is_average=True)


def reduce_mean(attributes: Attributes, signal: Signal, axes: Array | None = None) -> Signal:
    rank = signal.elements.ndim
    reduced = sorted(axis % rank for axis in attributes.get("axes", () if axes is None else axes))
    kept = [axis for axis in range(rank) if axis not in reduced]
    if len(kept) != 2 or kept[0] != 0:
        raise InputError(f"it must average over the rows and columns of an image, not the axes {reduced}")
    result = average_pool({}, signal.transposed(*kept, *reduced))
    if attributes.get("keepdims", 1):
        return result.transposed(*np.argsort([*kept, *reduced]))
    return replace(result, elements=result.elements.reshape(result.elements.shape[:2]))


def quantized_average_pool(attributes: Attributes, signal: Signal) -> Signal:
    """FINN's QuantAvgPool2d: the sum of each window, without its low bits."""
    if attributes.get("data_layout") == b"NHWC":
        result = quantized_average_pool(
            {**attributes, "data_layout": b"NCHW"}, signal.transposed(*_CHANNELS_FIRST)
        )
        return result.transposed(*_CHANNELS_LAST)
    size, bits = attributes["kernel"], attributes["obits"]
    average = average_pool({"kernel_shape": [size] * 2, "strides": [attributes["stride"]] * 2}, signal)
    sum_bits = max(((2 ** attributes["ibits"] - 1) * size**2).bit_length(), bits)
    return elementwise("Trunc", {}, elementwise("Mul", {}, average, size**2), 1, 0, sum_bits, bits)


def _image(signal: Signal) -> _Image:
    """A signal of the shape `[batch, channels, rows, columns]`, or one without the rows."""
    shape = signal.elements.shape
    if len(shape) not in (3, 4) or (signal.elements != signal.elements[0]).any():
        raise InputError(f"its input must be a batch of images in one or two dimensions, not {list(shape)}")

    def pixels(tensor: Array) -> Array:
        return np.asarray(tensor[0]).reshape(shape[1], -1, shape[-1]).transpose(1, 2, 0)

    elements = pixels(signal.elements)
    rows, columns = (np.flatnonzero((elements != PADDING).any(axis=others)) for others in ((1, 2), (0, 2)))
    top, bottom, left, right = (int(each) for each in (rows[0], rows[-1] + 1, columns[0], columns[-1] + 1))
    inside, fill = elements[top:bottom, left:right], None
    if signal.fill is not None:
        border = pixels(signal.fill)[(elements == PADDING).all(axis=2)]
        if (inside == PADDING).any() or (border != border[0]).any():
            raise InputError("a Pad before it must only add rows and columns, with one value")
        fill = border[0].astype(np.float64)
    return _Image(signal.chain.as_image(inside), (top, left, len(elements) - bottom, shape[-1] - right), fill)


def _signal(chain: Chain, like: Signal) -> Signal:
    """The chain's image, with the batch and the axes of `like`."""
    rows, columns, channels = (1, 1, *chain.shape)[-3:]
    elements = np.arange(chain.size).reshape(rows, columns, channels).transpose(2, 0, 1)
    sample = elements if like.elements.ndim == 4 else elements[:, 0]
    return Signal(chain, np.broadcast_to(sample, (len(like.elements), *sample.shape)))


def _window(attributes: Attributes, image: _Image) -> Window:
    """An operator's window. Its padding takes in that of Pad, and what `auto_pad` and `ceil_mode` imply."""
    size, stride, dilation = (
        np.array([1, 1, *attributes.get(key, ())][-2:]) for key in ("kernel_shape", "strides", "dilations")
    )
    pads = np.reshape(attributes.get("pads", [0] * 4), (2, -1))
    before, after = np.pad(pads, [(0, 0), (2 - pads.shape[1], 0)])
    if min(*size, *stride, *dilation) < 1 or pads.min() < 0:
        raise InputError("its kernel, strides and dilations must be at least 1, and its pads at least 0")
    added_before, added_after = np.reshape(image.padding, (2, 2))
    length, span = added_before + image.chain.shape[:2] + added_after, dilation * (size - 1) + 1
    if (mode := attributes.get("auto_pad")) in (b"SAME_UPPER", b"SAME_LOWER"):
        total = np.maximum((length - 1) // stride * stride + span - length, 0)
        before = total // 2 if mode == b"SAME_UPPER" else total - total // 2
        after = total - before
    elif attributes.get("ceil_mode"):
        # One more window takes the pixels that are left over, unless it would start in the padding.
        last_start = -(-(before + length + after - span) // stride) * stride
        after = np.where(last_start < before + length, last_start + span - before - length, after)
    if (before + length + after < span).any():
        raise InputError(f"its window of {span.tolist()} must fit the image, which is {length.tolist()}")
    padding = np.concatenate([before + added_before, after + added_after])
    check_limit("the number of pixels", int(np.prod(before + length + after, dtype=float)), MAX_CONNECTIONS)
    return Window(*(tuple(each.tolist()) for each in (size, stride, padding, dilation)))
