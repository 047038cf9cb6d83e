"""The options for putting a network on a board."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import InputError, shown
from ..host.protocol import checked_baud
from ..ir.rates import hertz_of, in_hertz

BUTTON_MODES = ("press", "hold")

_PANEL_OPTIONS = ("tick", "buttons", "debounce")
_SLOWEST_HZ = 0.001
_LONGEST_DEBOUNCE_MS = 1000


@dataclass(frozen=True, kw_only=True)
class BoardOptions:
    """Panel mode, or with `serial`, serial mode.

    `pins` maps a port to its pin, and a bus to its pins with commas between them. `tick` is a rate, such as
    2 or "1kHz", or "step" or "full". `buttons` is "press" to make each press one sample, or "hold" to make an
    input 1 while its button is down. `debounce` is in milliseconds.
    """

    serial: bool = False
    baud: int | None = None
    pins: Mapping[str, str] = field(default_factory=dict)
    tick: str | float | None = None
    buttons: str | None = None
    debounce: float | None = None

    def __post_init__(self) -> None:
        if self.serial and (name := self.first_panel_option()):
            raise InputError(f"--{name} is for panel mode, and has no meaning with --serial")
        if self.baud is not None and not self.serial:
            raise InputError("--baud needs --serial")
        checked_baud(self.baud)
        if self.buttons not in (None, *BUTTON_MODES):
            raise InputError(f"--buttons must be press or hold, not {shown(self.buttons)}")
        if self.debounce is not None and not 0 <= self.debounce <= _LONGEST_DEBOUNCE_MS:
            raise InputError(f"--debounce must be from 0 to {_LONGEST_DEBOUNCE_MS} ms, not {self.debounce:g}")

    def first_panel_option(self) -> str | None:
        """The name of the first option given that only panel mode has."""
        return next((name for name in _PANEL_OPTIONS if getattr(self, name) is not None), None)


def tick_rate(tick: str | float, clock_hz: float) -> float | None:
    """The ticks in a second; None where a button gives them."""
    text = str(tick).strip()
    if text.lower() == "step":
        return None
    if text.lower() == "full":
        return clock_hz
    if (hz := hertz_of(text)) is None:
        raise InputError(f"--tick must be step, full, or a rate such as 0.5Hz or 1kHz, not {shown(tick)}")
    if not _SLOWEST_HZ <= hz <= clock_hz:
        raise InputError(
            f"--tick must be from {_SLOWEST_HZ} Hz to the board's {in_hertz(clock_hz)}, not {shown(tick)}"
        )
    return hz
