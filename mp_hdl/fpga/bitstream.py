"""From a design and a board to a bitstream."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._support.build_folder import BuildFolder
from .._support.files import PathLike, protecting_inputs
from ..ir.rates import in_hertz
from ..loading import Design
from ..targets import target_named
from ..toolchain.plans import DoesNotFit
from .board import Board
from .clocked import clocked
from .fitting import does_not_fit
from .layout import Layout
from .modes import wire
from .top import build_files, build_top

_CONSTRAINTS = (".pcf", ".lpf", ".cst")
_LONGEST_STEM = 100


@dataclass(frozen=True)
class Bitstream:
    """Where a board needs its vendor's tools, `path` is a build folder, and there are no figures."""

    layout: Layout
    path: Path
    cells: int | None = None
    capacity: int | None = None
    mhz: float | None = None

    @property
    def pins(self) -> dict[str, str | None]:
        """The pin of each port and control, such as `{"input.c": "button_0"}`."""
        return {str(terminal): pin.name if pin else None for terminal, pin in self.layout.pins.items()}

    @property
    def clock_mhz(self) -> float:
        return self.layout.board.clock_hz / 1e6

    def lines(self) -> list[tuple[str, str]]:
        """The pin map, the figures, and where the result is."""
        board, closure, lines = self.layout.board, self.layout.closure, self.layout.lines()
        if not board.open_tools:
            return [*lines, ("build folder", str(self.path)), ("next", f"there, {vendor_step(board)}")]
        reached = f"up to {self.mhz:.1f} MHz" if self.mhz else "no path to time"
        return [
            *lines,
            *((label, str(text)) for label, text in (closure.lines() if closure else ())),
            ("fit", f"{self.cells:,} of {self.capacity:,} logic cells"),
            ("timing", f"{reached}, for a clock of {in_hertz(board.clock_hz)}"),
            ("bitstream", str(self.path)),
        ]


@protecting_inputs()
def build_bitstream(design: Design, board: str | Board, folder: PathLike, **options: Any) -> Bitstream:
    """Write the bitstream and its pin constraints into `folder`. The options are those of `wire`.

    Raises `DoesNotFit` if the design is too large for the chip, or too slow for the board's clock.
    """
    return build_layout(wire(design, board, **options), folder)


def build_layout(layout: Layout, folder: PathLike) -> Bitstream:
    layout = clocked(layout)
    try:
        return _build(layout, Path(folder))
    except DoesNotFit as error:
        raise does_not_fit(layout.network, layout.board, error) from None


def vendor_step(board: Board) -> str:
    script = "build_top.bat" if sys.platform == "win32" else "sh build_top.sh"
    return f"with {board.toolchain} on PATH, run: {script}"


def _build(layout: Layout, folder: Path) -> Bitstream:
    network, board = layout.network, layout.board
    stem = f"{_file_name(network.name)}-{_file_name(board.name.rpartition(':')[2])}"
    if not (board.open_tools and board.family):
        BuildFolder(folder).add({f"{stem}/{name}": data for name, data in build_files(layout).items()})
        return Bitstream(layout, folder / stem)
    family = target_named(board.family)
    files, built = layout.built or build_top(layout, board.clock_hz)
    constraints = {stem + suffix: files[f"top{suffix}"] for suffix in _CONSTRAINTS if f"top{suffix}" in files}
    BuildFolder(folder).add(constraints | {stem + family.bitstream: built.bitstream})
    return Bitstream(layout, folder / (stem + family.bitstream), *built.logic, built.mhz)


def _file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+|^-", "_", name)[:_LONGEST_STEM]
