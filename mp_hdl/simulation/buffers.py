"""Memory for the engines' arrays."""

import weakref
from collections import deque
from math import ceil, prod

import numpy as np

from .._support.arrays import Bits

_HUGE_PAGE = 1 << 21
_RECYCLED_SIZES = range(1 << 20, 1 << 28)


def aligned_empty(*shape: int) -> Bits:
    """Bytes that start on a cache line, where vector instructions are quickest.

    A large array gets whole huge pages, since faulting in small ones can take longer than the simulation.
    """
    size = prod(shape)
    unit = _HUGE_PAGE if 2 * size > _HUGE_PAGE else 64
    raw = np.empty((ceil(size / unit) + 1) * unit, np.uint8)
    start = -raw.ctypes.data % unit  # The distance to the next multiple of the unit.
    return raw[start : start + size].reshape(shape)


def aligned_zeros(*shape: int) -> Bits:
    array = aligned_empty(*shape)
    array.fill(0)
    return array


class Recycler:
    """A buffer pool for results: once nothing refers to an array, its memory serves the next one.

    The system clears new memory, which for a small network takes as long as the simulation.
    """

    def __init__(self) -> None:
        self._unused: deque[Bits] = deque(maxlen=1)

    def empty(self, *shape: int) -> Bits:
        size = prod(shape)
        if size not in _RECYCLED_SIZES:
            return aligned_empty(*shape)
        try:
            memory = self._unused.pop()
        except IndexError:
            memory = aligned_empty(0)
        if not size <= len(memory) < 2 * size:
            memory = aligned_empty(size)
        # Every view of an array made from a buffer keeps that array alive.
        owner = np.frombuffer(memory.data, np.uint8)
        weakref.finalize(owner, self._unused.append, memory)
        return owner[:size].reshape(shape)
