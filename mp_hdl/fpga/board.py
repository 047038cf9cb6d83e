"""A board: an Amaranth platform, and what it offers a network."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import amaranth_boards
from amaranth import vendor
from amaranth.build import Platform

from .._support.files import PYTHON_OBJECT
from ..errors import InputError, located, shown, suggestion
from ..formats.python_file import read_object
from .catalog import BLOCK_RAMS, LOGIC_CELLS, REVISIONS, TRAITS, Traits
from .pads import Pads
from .pins import Pin, clock_balls, pins_of

_OPEN_TOOLCHAINS = {"IceStorm": "ice40", "Trellis": "ecp5", "Apicula": "gowin"}
_PACKAGE_PIN = re.compile(r"(?:pin)?([a-z]{0,2}[0-9]{1,3})")


class Board:
    """A board's chip, clock and pins.

    `family` is None for a chip of no family that mp_hdl knows. `open_tools` says whether Yosys and nextpnr
    build its bitstream; if not, its vendor's tools must.
    """

    def __init__(self, name: str, platform_class: type[Platform]) -> None:
        self.name = name
        self.platform_class = platform_class
        self.traits = REVISIONS[name][1] if name in REVISIONS else _traits(platform_class)
        try:
            platform = self.new_platform()
            self.clock_hz: float = platform.default_clk_frequency
            self.pins = pins_of(platform)
            self.clock_balls = clock_balls(platform)
        except Exception as error:
            raise InputError(f"Amaranth cannot build for the board {name}: {error}") from None
        self._correct_pins()
        self.toolchain: str = platform.toolchain
        self.family = _OPEN_TOOLCHAINS.get(self.toolchain)
        if self.family == "ecp5" and platform.family != "ecp5":
            self.family = None
        self.open_tools = self.family is not None
        if isinstance(platform, vendor.XilinxPlatform):
            self.family = "xilinx"
        self.chip: str = getattr(platform, "device", None) or platform.family
        self.pads = Pads(platform, self.family, self.pins.values(), self.traits)
        reset = self.traits.reset_button or f"{platform.default_rst}_0"
        self.reset_button = self.pins.get(reset)

    def __repr__(self) -> str:
        return f"<Board {self.name!r}: {self.chip}>"

    def new_platform(self) -> Platform:
        """Amaranth lets a platform be built only once, so each build gets a new one."""
        platform = self.platform_class()
        if self.traits.add_on:
            extra = getattr(platform, self.traits.add_on)
            platform.add_resources(r for r in extra if (r.name, r.number) not in platform.resources)
        return platform

    @property
    def logic_cells(self) -> int | None:
        return next((cells for chip, cells in LOGIC_CELLS.items() if re.match(chip, self.chip)), None)

    @property
    def block_rams(self) -> int:
        return next((rams for chip, rams in BLOCK_RAMS.items() if re.match(chip, self.chip)), 0)

    @property
    def buttons(self) -> list[Pin]:
        return self._of_kind("button")

    @property
    def switches(self) -> list[Pin]:
        return self._of_kind("switch")

    @property
    def leds(self) -> list[Pin]:
        """Each colour of an RGB LED counts as one."""
        return self._of_kind("led", "rgb_led")

    @property
    def uart(self) -> tuple[Pin, Pin] | None:
        """The pins that receive and transmit."""
        rx, tx = self.pins.get("uart_0.rx"), self.pins.get("uart_0.tx")
        return (rx, tx) if rx and tx and self.traits.has_uart else None

    def pin(self, name: str) -> Pin:
        """The pin of this name, in any case and with or without its `_`; or else that pin of the package."""
        if pin := self._named(name):
            return pin
        if ball := _PACKAGE_PIN.fullmatch(_normalized(name)):
            return self._package_pin(ball[1].upper())
        raise self._no_pin(name)

    def info(self) -> dict[str, Any]:
        """As `mp-hdl boards --json` prints it."""
        loads = {"volatile": self.traits.load_volatile, "persistent": self.traits.load_persistent}
        return {
            "name": self.name,
            "family": self.family,
            "chip": self.chip,
            "toolchain": self.toolchain,
            "logic_cells": self.logic_cells,
            "clock_mhz": self.clock_hz / 1e6,
            "buttons": len(self.buttons),
            "switches": len(self.switches),
            "leds": len(self.leds),
            "serial": self.uart is not None,
            "loading": [way for way, command in loads.items() if command],
        }

    def _named(self, name: str) -> Pin | None:
        return self.pins.get(name) or {_normalized(pin.name): pin for pin in self.pins.values()}.get(
            _normalized(name)
        )

    def _package_pin(self, ball: str) -> Pin:
        """It is active high. It cannot be an output if something on the board drives it, as a button does."""
        directions = {pin.direction for pin in self.pins.values() if pin.ball == ball}
        return Pin(ball, ball, None, "i" if directions == {"i"} else "io")

    def _no_pin(self, name: str) -> InputError:
        hint = suggestion(name, self.pins) or "."
        return InputError(
            f"{self.name} has no pin {shown(name)}{hint} To list them: mp-hdl boards {self.name}"
        )

    def _correct_pins(self) -> None:
        """Apply the traits that correct the platform's description of its pins."""
        for name, ball in self.traits.moved.items():
            self.pins[name] = self.pins.get(name, Pin(name, ball, None))._replace(ball=ball)
        for name in self.traits.active_low:
            if (pin := self._named(name)) is None:
                raise self._no_pin(name)
            self.pins[pin.name] = pin._replace(active_low=True)
        for pin in self.pins.values():
            if any(map(pin.is_in, self.traits.outputs_only)):
                self.pins[pin.name] = pin._replace(direction="o")

    def _of_kind(self, *kinds: str) -> list[Pin]:
        by_ball: dict[str, Pin] = {}
        for kind in kinds:
            for pin in self.pins.values():
                if pin.resource == kind:
                    by_ball.setdefault(pin.ball, pin)
        return [pin for ball, pin in by_ball.items() if ball not in self.pads.reserved]


def board_named(board: str | Board) -> Board:
    """A board that `list_boards` names, or `file.py:Class`."""
    if isinstance(board, Board):
        return board
    if own := PYTHON_OBJECT.fullmatch(board):
        with located(own[1]):
            if not own[2]:
                raise InputError(f"say which class describes the board, as in {own[1]}:MyBoard")
            value = read_object(Path(own[1]), own[2])
            if not (isinstance(value, type) and issubclass(value, Platform)):
                raise InputError(f"{own[2]} must be a class of Amaranth platform, not {shown(value)}")
            return Board(board, value)
    classes = _platform_classes()
    name = {_normalized(name): name for name in classes}.get(_normalized(board))
    if name is None:
        variants = [
            name
            for name in classes
            if _normalized(board) and _normalized(name).startswith(_normalized(board))
        ]
        hint = f"; choose one of {', '.join(variants)}" if variants else suggestion(board, classes)
        raise InputError(f"there is no board {shown(board)}{hint or '; see: mp-hdl boards --all'}")
    return Board(name, classes[name])


def list_boards(*, vendor_tools: bool = False) -> list[Board]:
    """The boards that the open tools build for, and with `vendor_tools` the others too."""
    boards = []
    for name, platform_class in sorted(_platform_classes().items()):
        # A few of amaranth-boards' classes have no clock, or a chip that Amaranth does not know.
        with suppress(InputError):
            boards.append(Board(name, platform_class))
    return [board for board in boards if vendor_tools or board.open_tools]


@cache
def _platform_classes() -> dict[str, type[Platform]]:
    modules = (module.name for module in pkgutil.iter_modules(amaranth_boards.__path__) if not module.ispkg)
    classes = {name: value for module in modules for name, value in _classes_in(module)}
    return classes | {name: classes[board] for name, (board, _) in REVISIONS.items() if board in classes}


def _classes_in(module_name: str) -> Iterator[tuple[str, type[Platform]]]:
    """The module's boards by name: `icestick` for a lone class, and `ulx3s-85f` for one of several."""
    module = import_module(f"amaranth_boards.{module_name}")
    classes = [
        value
        for name, value in inspect.getmembers(module, inspect.isclass)
        if issubclass(value, Platform) and value.__module__ == module.__name__ and name[0] != "_"
    ]
    for value in classes:
        name, own = module_name, value.__name__.removesuffix("Platform")
        if len(classes) > 1:
            stem = _normalized(module_name)
            name = (
                f"{name}_{_normalized(own).removeprefix(stem)}" if _normalized(own).startswith(stem) else own
            )
        yield name.strip("_").lower().replace("_", "-"), value


def _traits(platform_class: type[Platform]) -> Traits:
    """The catalog's traits for the class or its nearest base, overridden by the class's own attributes."""
    bases = (base for base in platform_class.__mro__ if base.__module__.startswith("amaranth_boards."))
    keys = (key for base in bases for key in (base.__name__, base.__module__.partition(".")[2]))
    listed = next((TRAITS[key] for key in keys if key in TRAITS), Traits())
    own = Traits._make(getattr(platform_class, field, value) for field, value in listed._asdict().items())
    return own._replace(bank_volts={**listed.bank_volts, **own.bank_volts})


def _normalized(name: str) -> str:
    """A name in lower case, without separators. A final `-` stays, since it marks a pair's negative pin."""
    return re.sub(r"[_# ]|-(?=.)", "", name.strip().lower())
