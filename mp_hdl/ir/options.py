"""The options that every design may be loaded with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from ..errors import InputError, shown
from .network import Network, NeuronSpec

CHOICES = {
    "timing": ("strict", "cycle"),
    "method": ("auto", "dnf"),
    "missing": ("error", "0", "dont-care"),
    "answer": ("class", "scores"),
}


class Excess(NamedTuple):
    flag: str
    bound: int
    needed: int


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a file means, where it does not say so itself. Readers see only these.

    outputs: a table's output columns, as names or as the number of last columns.
    missing: what a row left out of a table means: "error", "0" or "dont-care".
    top: the top module of a Verilog or BLIF file.
    input_type: the type of a trained model's input, such as "bipolar", "uint8" or "fixed<16,6>".
    answer: what a trained model's `y` holds: "class" or "scores".
    skip_refused: leave out the patterns of a file that cannot be compiled. Their bits stay, and are 0.
    cut_state: turn each flip-flop into an input and an output, and keep all logic.
    """

    outputs: Sequence[str] | int | None = None
    missing: str = "error"
    top: str | None = None
    input_type: str | None = None
    answer: str | None = None
    skip_refused: bool = False
    cut_state: bool = False


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """How to read and compile a design.

    timing: "strict" or "cycle". By default compilers use strict, and a finished network keeps its own.
    weighted: let compilers use negative weights.
    method: "dnf" compiles a design that keeps no state by the textbook construction.
    max_fanin, max_weight: bounds on compiled neurons.
    max_depth: the most neurons on a path through the logic.
    stages: pipeline each layer's counting over this many ticks.
    packets: give a matcher the input `last`, and match each packet afresh.
    """

    timing: str | None = None
    weighted: bool = False
    method: str = "auto"
    max_fanin: int | None = None
    max_weight: int | None = None
    max_depth: int | None = None
    stages: int | None = None
    packets: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing", str(self.missing))
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {shown(value)}")
        for name, least in (("max_fanin", 2), ("max_weight", 1), ("max_depth", 1), ("stages", 1)):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int) or value < least):
                raise InputError(f"{name} must be an integer of at least {least}, not {shown(value)}")

    @property
    def remaps(self) -> bool:
        """Whether a source that is already made of neurons may have to be compiled into others."""
        return self.method == "dnf" or bool(self.max_fanin or self.max_weight or self.max_depth)

    def check_can_fold(self, network: Network) -> None:
        """A folded model has no network of neurons, so it cannot keep a promise about each of them."""
        names = ("max_fanin", "max_weight", "max_depth", "stages")
        flags = ["--method dnf"] if self.method == "dnf" else []
        flags += [f"--{name.replace('_', '-')}" for name in names if getattr(self, name)]
        if flags:
            raise InputError(
                f"{flags[0]} shapes a network of neurons, but {network.name} is "
                f"{'convolutional' if network.is_convolutional else 'folded'}; "
                + ("pipeline it with --clock" if flags == ["--stages"] else "leave it out")
            )

    @classmethod
    def split(cls, keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """These options among a call's keywords, and the other keywords."""
        others = dict(keywords)
        own = {option.name: others.pop(option.name) for option in fields(cls) if option.name in others}
        return own, others

    def keep(self, neurons: Collection[NeuronSpec]) -> bool:
        """Whether neurons that the user wrote may stay as they are."""
        return self.method != "dnf" and not self.exceeded_by(neurons)

    def exceeded_by(self, neurons: Collection[NeuronSpec]) -> Excess | None:
        """The first bound that any of the neurons is past."""
        fanins = (len(spec.sources) for spec in neurons)
        weights = (abs(weight) for spec in neurons for weight in spec.weights.values())
        for flag, bound, sizes in (
            ("--max-fanin", self.max_fanin, fanins),
            ("--max-weight", self.max_weight, weights),
        ):
            if bound and (needed := max(sizes, default=0)) > bound:
                return Excess(flag, bound, needed)
        return None
