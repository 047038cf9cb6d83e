"""Networks on boards: the panel, the serial link, bitstreams and loading."""

from ..toolchain.plans import DoesNotFit
from .bitstream import Bitstream, build_bitstream
from .board import Board, board_named, list_boards
from .flashing import Flashed, flash
from .layout import Layout
from .modes import wire

__all__ = [
    "Bitstream",
    "Board",
    "DoesNotFit",
    "Flashed",
    "Layout",
    "board_named",
    "build_bitstream",
    "flash",
    "list_boards",
    "wire",
]
