"""From rows of `x`, with a byte for each bit, to the first layer's values.

Fetching those bytes from memory takes as long as a dense layer does. So a first dense layer takes turns with
the reading, a few rows at a time, and prefetches the next rows while it computes.
"""

from dataclasses import replace

import numpy as np

from ..._support.arrays import Bits
from ...ir.model import Model
from ..engines import NotBits
from ..jit import Host, function
from . import kernels
from .kernels import ROWS_IN_A_TURN
from .layout import ArrayLayout, as_image
from .steps import SummingStep


class RowReader:
    """Decodes rows into a buffer of the layout `flat`.

    If `then` is a step, it runs on each turn's rows at once, and that buffer holds only one turn.
    """

    def __init__(self, model: Model, first: ArrayLayout, host: Host, then: SummingStep | None) -> None:
        format_, count = model.input_format, model.input_count
        self.flat = replace(first, shape=as_image((count,)), padding=(0, 0, 0, 0))
        self._turn_bytes = ROWS_IN_A_TURN * count * format_.bits
        # The bytes that the kernel's last load takes from beyond the end of a row.
        self._beyond = -count % kernels.values_at_once(format_.bits, first.width) * format_.bits
        self._read = function(
            host, 11, kernels.read_rows, format_.bits, format_.signed, format_.step, first.width
        )
        self._blocks = then.blocks if then else np.empty((0, 0), np.int64)
        self._result_bytes = then.target.sample_bytes if then else self.flat.sample_bytes
        offset = (-1 if format_.bipolar else 0) - first.base
        self._constants = (
            count,
            offset,
            self.flat.sample_bytes,
            self._result_bytes,
            self._blocks.ctypes.data,
            len(self._blocks),
        )

    def __call__(self, rows: Bits, flat: int, results: int, scratch: int) -> None:
        """It takes addresses. With no step, `results` is `flat`. Both have room for a whole last turn."""
        data = np.ascontiguousarray(rows).ravel()
        # The kernel reads whole turns, and past the end of a row, so the last rows come from a longer copy.
        safe = max(len(data) - self._beyond, 0) // self._turn_bytes
        rest, left = -(-len(rows) // ROWS_IN_A_TURN) - safe, data[safe * self._turn_bytes :]
        last = np.zeros(rest * self._turn_bytes + self._beyond, np.uint8)
        last[: len(left)] = left
        for source, first, turns in ((data, 0, safe), (last, safe, rest)):
            target = results + first * ROWS_IN_A_TURN * self._result_bytes
            if self._read(source.ctypes.data, turns, flat, target, scratch, *self._constants):
                raise NotBits
