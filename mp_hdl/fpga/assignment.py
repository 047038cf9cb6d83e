"""Pin assignment: which port goes on which pin."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import InputError, counted, located, shown, suggestion
from ..ir.ports import group_ports
from .board import Board
from .pins import Pin

_VOLTS = re.compile(r"([1-9])[.v]([0-9]+) *v?", re.IGNORECASE)


class Terminal(NamedTuple):
    """One bit that needs a pin: `group` is input or output for a port, or panel or serial for a control."""

    group: str
    name: str

    def __str__(self) -> str:
        return f"{self.group}.{self.name}"

    @property
    def direction(self) -> str:
        return "o" if self.group == "output" or self == TX else "i"


RESET, STEP = Terminal("panel", "reset"), Terminal("panel", "step")
RX, TX = Terminal("serial", "rx"), Terminal("serial", "tx")


class PinAssignment:
    """The pins given out so far, starting with those that the user chose. None is no pin."""

    def __init__(self, board: Board, terminals: Sequence[Terminal], chosen: Mapping[str, str]) -> None:
        self.pins: dict[Terminal, Pin | None] = {}
        self._terminals = terminals
        self._board = board
        self._users: dict[str, object] = dict.fromkeys(board.clock_balls, "the clock")
        known = _by_name(terminals) if chosen else {}
        for name, places in chosen.items():
            with located(f"--pin {name}={places}"):
                self._choose(_one_port(name, known), str(places).split(","))

    def free(self, pins: Sequence[Pin]) -> list[Pin]:
        return [pin for pin in pins if pin.ball not in self._users]

    def in_order(self) -> dict[Terminal, Pin | None]:
        """The pins in the order of the terminals, once each has its place."""
        return {terminal: self.pins[terminal] for terminal in self._terminals}

    def fixed_levels(self) -> list[tuple[Pin, int]]:
        """The free pins that must be driven: LEDs, which glow otherwise, and those the board needs high."""
        board = self._board
        held_high = [board.pin(name) for name in board.traits.held_high]
        levels = [(pin, 0) for pin in self.free(board.leds)] + [(pin, 1) for pin in self.free(held_high)]
        return [(board.pads.configured(pin), level) for pin, level in levels]

    def place(self, terminal: Terminal, pin: Pin | None) -> None:
        if terminal in self.pins:
            raise InputError(f"{terminal} is given a pin twice")
        if pin is not None:
            if pin.ball in self._users:
                raise InputError(f"{pin} is already taken by {self._users[pin.ball]}")
            if terminal.direction not in pin.direction:
                kind = "an input" if pin.direction == "i" else "an output"
                raise InputError(f"{pin.label} can only be {kind}, so {terminal} cannot go there")
            self._users[pin.ball] = terminal
            idle = None
            if terminal.direction == "i":
                idle = 1 if terminal == RX else 0  # A serial line idles at 1.
            pin = self._board.pads.configured(pin, idle=idle)
        self.pins[terminal] = pin

    def fill(self, terminals: Sequence[Terminal], pins: Sequence[Pin], what: str) -> None:
        """Put those of `terminals` that have no place yet on the free ones of `pins`, in order."""
        waiting, free = [terminal for terminal in terminals if terminal not in self.pins], self.free(pins)
        if len(waiting) > len(free):
            left_over = waiting[len(free)]
            spare = self._spare_connector_pin(left_over)
            example = f" (such as --pin {left_over.name}={spare.name})" if spare else ""
            bits = counted(len(waiting), f"{left_over.group} bit")
            raise InputError(
                f"{self._board.name} has too few {what}: {len(free)} free, for {bits}. "
                f"Use --pin for other pins{example}, "
                "or --serial for any number of ports"
            )
        for terminal, pin in zip(waiting, free, strict=False):
            self.place(terminal, pin)

    def _spare_connector_pin(self, terminal: Terminal) -> Pin | None:
        for pin in self.free([pin for pin in self._board.pins.values() if pin.resource is None]):
            if terminal.direction in pin.direction and self._board.pads.is_ready(pin):
                return pin
        return None

    def _choose(self, terminals: Sequence[Terminal], places: Sequence[str]) -> None:
        if len(places) == 1 and places[0].strip().lower() == "none":
            places = list(places) * len(terminals)
        if len(places) != len(terminals):
            raise InputError(f"each bit needs one pin, but {len(terminals)} bits have {len(places)}")
        for terminal, place in zip(terminals, map(str.strip, places), strict=True):
            if place.lower() == "none" and terminal in (RX, TX, STEP):
                raise InputError(f"{terminal} needs a pin")
            self.place(terminal, None if place.lower() == "none" else self._pin_at(place))

    def _pin_at(self, place: str) -> Pin:
        """From text such as `led_0`, `~25` or `gpio_0:1@3.3V`."""
        name, at, voltage = place.removeprefix("~").partition("@")
        pin = self._board.pin(name)
        if at:
            if not (volts := _VOLTS.fullmatch(voltage.strip())):
                raise InputError(f"a voltage is written as in {pin.name}@3.3V, not {shown(voltage)}")
            pin = pin._replace(volts=float(f"{volts[1]}.{volts[2]}"))
        return pin._replace(active_low=not pin.active_low) if place.startswith("~") else pin


def _by_name(terminals: Sequence[Terminal]) -> dict[str, list[list[Terminal]]]:
    """What each name can mean: a bit or a bus, with its group in front or without."""
    known: dict[str, list[list[Terminal]]] = {}
    for group in dict.fromkeys(terminal.group for terminal in terminals):
        names = [terminal.name for terminal in terminals if terminal.group == group]
        ports = {name: (name,) for name in names} | {port.name: port.bits for port in group_ports(names)}
        for name, bits in ports.items():
            for spelling in (name, f"{group}.{name}"):
                known.setdefault(spelling, []).append([Terminal(group, bit) for bit in bits])
    return known


def _one_port(name: str, known: Mapping[str, list[list[Terminal]]]) -> list[Terminal]:
    if name not in known:
        raise InputError(f"this mode has no port {shown(name)} to place{suggestion(name, known)}")
    # A port named like a control comes first.
    meanings = [bits for bits in known[name] if bits[0].group in ("input", "output")] or known[name]
    if len(meanings) > 1:
        raise InputError(f"{shown(name)} is both an input and an output; write input.{name} or output.{name}")
    return meanings[0]
