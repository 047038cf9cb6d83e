"""From a user's images, or other inputs of a trained model, to rows of input bits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..progress import log
from .quantized import Array, Chain

_CHUNK_VALUES = 2**18
_WHITE = np.float32(255)


@dataclass(frozen=True)
class Encoder:
    """Applies `entry`, a model's operations up to its input quantizer, to samples of the given `shape`."""

    entry: Chain
    shape: tuple[int, ...]

    def __call__(self, values: ArrayLike) -> NDArray[np.uint8]:
        """`[rows, inputs]` bits. Floats are the model's own inputs; integers may be pixels, or the bits."""
        array = np.asarray(values)
        if array.dtype.kind not in "biuf":
            raise InputError(f"the samples must be real numbers, not {array.dtype.name} values")
        width, steps = self.entry.width, self.entry.steps
        least, most = (array.min(), array.max()) if array.size else (0, 0)
        if not np.isfinite([least, most]).all():
            raise InputError(f"the samples must be finite, but they range from {least} to {most}")
        binary = array.dtype.kind != "f" and least >= 0 and most <= 1
        if binary and array.ndim <= 2 and array.shape[-1:] == (width * steps,):
            return array.reshape(-1, width * steps).astype(np.uint8)
        rows = self._rows(array)
        divisor = self._divisor(array.dtype, binary) if least >= 0 and most <= 255 else 1
        bits = np.empty((len(rows), width, steps), np.uint8)
        size = max(_CHUNK_VALUES // width, 1)
        for start in range(0, len(rows), size):
            with np.errstate(over="ignore"):
                level = self.entry.level(rows[start : start + size].astype(np.float32) / divisor)
            bits[start : start + size] = level[..., np.newaxis] > np.arange(steps, dtype=np.float32)
        return bits.reshape(len(rows), width * steps)

    def _rows(self, array: Array) -> Array:
        """One flat sample a row. Axes of length 1 do not matter, and either side may be flat."""
        wanted, given = ([size for size in shape if size != 1] for shape in (self.shape, array.shape))
        width = self.entry.width
        for sample in (given, given[1:]):
            if math.prod(sample) == width and (sample == wanted or min(len(sample), len(wanted)) <= 1):
                return array.reshape(-1, width)
        forms = dict.fromkeys(", ".join(map(str, ["rows", *shape])) for shape in (self.shape, [width]))
        raise InputError(f"the samples must have the shape [{'] or ['.join(forms)}], not {list(array.shape)}")

    def _divisor(self, dtype: np.dtype[np.generic], binary: bool) -> np.float32 | int:
        """What values from 0 to 255 are divided by, going by the range in which the quantizer steps."""
        if dtype.kind == "f":
            return 1
        probes = np.array([[0], [1], [255]], np.float32)
        black, one, white = self.entry.level(np.tile(probes, self.entry.width))
        steps_below_one, steps_above_one = (black != one).any(), (one != white).any()
        if steps_below_one and not steps_above_one:
            if not binary:
                log.info("Taking the integers as pixels, and giving the model pixel / 255.")
            return 1 if binary else _WHITE
        if dtype != np.uint8 or (steps_above_one and not steps_below_one):
            return 1
        raise InputError(
            "this model's input quantizer does not show whether it takes pixels from 0 to 255, from 0 to 1 "
            "or in another range; save the samples as floats, scaled as they were in training"
        )
