"""The answers of `sim` as CSV or as a NumPy file. Both are written block by block, in little memory."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Bits
from .._support.files import replacing
from .._support.progress import step
from ..formats.stimulus import csv_header, csv_rows


def write_csv(path: str | None, names: Iterable[str], blocks: Iterator[Bits]) -> None:
    """With no `path`, the CSV is printed."""
    with step("Simulating"):
        first = next(blocks)  # A fault near the top of the stimulus then prints nothing at all.
        with replacing(path) if path else nullcontext(sys.stdout.buffer) as file:
            file.write(csv_header(names).encode())
            for block in chain([first], blocks):
                file.write(csv_rows(block))


def write_npy(path: str, blocks: Iterator[NDArray[Any]]) -> None:
    with step("Simulating"), replacing(path) as file:
        first, rows = next(blocks), 0
        header = {"descr": first.dtype.str, "fortran_order": False}
        np.lib.format.write_array_header_1_0(file, header | {"shape": first.shape})
        for block in chain([first], blocks):
            file.write(block.tobytes())
            rows += len(block)
        # NumPy pads a header so that it keeps its length as the number of rows grows.
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, *first.shape[1:])})
