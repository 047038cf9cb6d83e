"""The options that shape the hardware around a network."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from ..errors import InputError, shown
from .network import Network
from .rates import hertz_of

if TYPE_CHECKING:
    from .model import Model

_SLOWEST_HZ, _FASTEST_HZ = 1e4, 1e10


@dataclass(frozen=True, kw_only=True)
class HardwareOptions:
    """What to make of a network.

    name: the module's name; by default the design's.
    family: use this FPGA family's cells; by default the RTL is portable.
    enable: add the clock enable `en`.
    stream: add ready/valid handshakes for the samples and the answers.
    axis: give the module AXI4-Stream ports.
    plain: write each neuron as a count, a comparison, a veto and a register.
    interval: fold a trained model, so that a sample takes at most this many ticks.
    clock: pipeline until this clock rate, such as "100MHz", is met.
    """

    name: str | None = None
    family: str | None = None
    enable: bool = False
    stream: bool = False
    axis: bool = False
    plain: bool = False
    interval: int | None = None
    clock: str | float | None = None

    def __post_init__(self) -> None:
        for option in ("name", "family"):
            if not isinstance(value := getattr(self, option), str | None):
                raise InputError(f"{option} must be text, not {shown(value)}")
        for option in ("enable", "stream", "axis", "plain"):
            if (value := getattr(self, option)) not in (True, False, None):
                raise InputError(f"{option} must be True or False, not {shown(value)}")
        if self.interval is not None and (not isinstance(self.interval, int) or self.interval < 1):
            raise InputError(f"interval must be an integer of at least 1, not {shown(self.interval)}")
        # A number alone is in hertz. The lower limit catches one that was meant in megahertz.
        if self.clock is not None and not _SLOWEST_HZ <= (self.clock_hz or 0) <= _FASTEST_HZ:
            raise InputError(
                f"clock must be a rate from 10kHz to 10GHz, such as 100MHz, not {shown(self.clock)}"
            )

    @property
    def clock_hz(self) -> float | None:
        return hertz_of(self.clock)

    @classmethod
    def split(cls, keywords: Mapping[str, Any]) -> tuple["HardwareOptions", dict[str, Any]]:
        """The hardware options among a call's keywords, and the other keywords."""
        others = dict(keywords)
        own = {option.name: others.pop(option.name) for option in fields(cls) if option.name in others}
        return cls(**own), others

    @property
    def has_handshakes(self) -> bool:
        return bool(self.stream or self.axis)

    def on_board(self, board: str, family: str | None) -> "HardwareOptions":
        """The options with the board's family. Those that have no meaning on a board are refused."""
        if self.family and self.family.lower() != family:
            raise InputError(f"{board} is not of the family {shown(self.family)}; leave out --family")
        for option in ("enable", "stream", "axis"):
            if getattr(self, option):
                raise InputError(
                    f"--{option} adds ports for a design of your own to drive, but on a board the buttons or "
                    "the serial link step the network; leave out the one or the other"
                )
        return replace(self, family=family)

    def given(self) -> list[str]:
        """The names of the options that are in use."""
        return [option.name for option in fields(self) if getattr(self, option.name)]


def model_to_fold(network: Network, options: HardwareOptions) -> "Model | None":
    """The network's model, if its hardware must be a dataflow and not one network of neurons."""
    if not (options.interval or network.is_convolutional):
        return None
    if network.model is None:
        raise InputError(f"--interval folds trained models, but {network.name} is not one")
    if options.plain:
        raise InputError("--plain writes each neuron by itself, so it cannot go with folding or convolutions")
    return network.model
