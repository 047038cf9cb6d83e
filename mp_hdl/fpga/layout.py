"""A network laid out on a board: its pins, and the panel or the serial link that goes between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from amaranth.lib.wiring import Component

from ..clocking.search import Closure
from ..dataflow.chain import Dataflow
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..ir.rates import in_hertz
from ..toolchain.plans import Built, Files
from .assignment import Terminal
from .board import Board
from .options import BoardOptions
from .pins import Pin


@dataclass(frozen=True, kw_only=True)
class Layout:
    """All that a build for a board needs."""

    network: Network
    board: Board
    options: BoardOptions
    shape: HardwareOptions
    make_core: Callable[[], Component]  # Makes the panel or the link, with the network inside.
    pins: Mapping[Terminal, Pin | None]
    fixed: Sequence[tuple[Pin, int]]  # Pins that stay at one level.
    notes: Mapping[str, str]  # The lines that follow the pins in `lines`, by their labels.
    pin_notes: Mapping[Terminal, str] = field(default_factory=dict)
    dataflow: Dataflow | None = None
    # `clocked` sets these: how `shape.clock` was met, and the build that met it.
    closure: Closure | None = None
    built: tuple[Files, Built] | None = None

    @property
    def used_pins(self) -> list[Pin]:
        return [*filter(None, self.pins.values()), *(pin for pin, _ in self.fixed)]

    def lines(self) -> list[tuple[str, str]]:
        """Which port went where, and how the network ticks."""
        lines = [("board", f"{self.board.name} ({self.board.chip}, {in_hertz(self.board.clock_hz)})")]
        for terminal, pin in self.pins.items():
            note = f", {self.pin_notes[terminal]}" if pin and terminal in self.pin_notes else ""
            lines.append((f"{terminal.group} {terminal.name}", f"{pin or 'no pin'}{note}"))
        return [*lines, *self.notes.items()]
