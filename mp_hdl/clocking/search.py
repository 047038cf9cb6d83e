"""Finding the least pipelined form that meets a clock, in few runs of nextpnr.

The first form comes from the estimate. Each run then shows by what factor the estimate was off, and the next
form allows for that: a deeper one after a miss, and a shallower one where there was time to spare.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Generic, NamedTuple, TypeVar

from .._support.progress import log
from ..ir.rates import in_hertz
from ..toolchain.plans import DoesNotFit
from .ladders import REGISTER_NS, Ladder, Rung

Made = TypeVar("Made")

_MOST_RUNS = 6
_STEP = 0.9  # By which the time for logic shrinks, until that gives a deeper form.
_SHORTEST_NS, _LONGEST_NS = 0.5, 1e6
_WORTH_A_RUN = 0.95  # A run can take minutes, so a shallower form must have under this share of the stages.
_LEAST_GAIN = 1.02  # Two deeper forms in a row that gain less than this show that stages are not the limit.


class ClockNotMet(DoesNotFit):
    """No form of a design meets the clock. `mhz` is the best rate reached."""

    def __init__(self, message: str, mhz: float | None = None) -> None:
        super().__init__(message)
        self.mhz = mhz


class Timing(NamedTuple):
    """What nextpnr found. `mhz` is None if no path is timed. `path` describes the slowest."""

    chip: str
    mhz: float | None
    path: str


@dataclass(frozen=True)
class Closure:
    """How a clock was met. `stages` has those of each layer, or none if the design is left as it is."""

    target_mhz: float
    mhz: float | None
    chip: str
    stages: tuple[int, ...]
    latency: int
    runs: int

    def __str__(self) -> str:
        reached = f"{self.mhz:.1f} MHz" if self.mhz else "no path to time"
        return f"{self.target_mhz:g} MHz is met on {self.chip} ({reached}), with latency {self.latency:,}"

    def lines(self) -> list[tuple[str, object]]:
        return [("clock", str(self)), *([("stages", _listed(self.stages))] if self.stages else [])]


@dataclass(frozen=True)
class _Run(Generic[Made]):
    rung: Rung
    timing: Timing
    made: Made

    @property
    def mhz(self) -> float:
        return self.timing.mhz or inf


def close_timing(
    ladder: Ladder, measure: Callable[[Rung], tuple[Timing, Made]], hertz: float, why_fixed: str | None
) -> tuple[Closure, Made]:
    """What `measure` made of the best form. It raises `DoesNotFit` for a form that no chip holds."""
    mhz = hertz / 1e6
    allowed_ns = max(1000 / mhz - REGISTER_NS, _SHORTEST_NS)
    runs: list[_Run[Made]] = []
    rung: Rung | None = ladder(allowed_ns)
    limit = why_fixed or "More stages do not shorten it"
    too_many = inf  # The stages of a form that did not fit.
    while rung and sum(rung.stages) < too_many:
        try:
            runs.append(run := _Run(rung, *measure(rung)))
        except DoesNotFit as error:
            too_many, limit = sum(rung.stages), f"With more stages, {error}"
            if runs:
                break
            if sum((rung := ladder(_LONGEST_NS)).stages) >= too_many:
                raise
            continue
        if run.mhz < mhz:
            log.info("Latency %d reaches %.1f MHz, on a path %s.", rung.latency, run.mhz, run.timing.path)
        wanted_ns = rung.logic_ns * allowed_ns / max(1000 / run.mhz - REGISTER_NS, _SHORTEST_NS)
        if any(each.mhz >= mhz for each in runs):
            rung = _between(ladder(wanted_ns), runs, mhz)
        else:
            rung = None if _has_stalled(runs) else _deeper(ladder, wanted_ns, rung)
        if rung and len(runs) == _MOST_RUNS:
            rung, limit = None, f"The search stops after {_MOST_RUNS} runs of nextpnr"

    if met := [run for run in runs if run.mhz >= mhz]:
        best = min(met, key=lambda run: sum(run.rung.stages))
        chip, reached, _ = best.timing
        return Closure(mhz, reached, chip, best.rung.stages, best.rung.latency, len(runs)), best.made
    best = max(runs, key=lambda run: run.mhz)
    raise ClockNotMet(
        f"{best.rung.network.name} cannot meet {in_hertz(hertz)}: it reaches {best.mhz:.1f} MHz on "
        f"{best.timing.chip}, with latency {best.rung.latency:,}. Its slowest path runs {best.timing.path}. "
        f"{limit}",
        best.mhz,
    )


def _deeper(ladder: Ladder, logic_ns: float, last: Rung) -> Rung | None:
    while sum((rung := ladder(max(logic_ns, _SHORTEST_NS))).stages) <= sum(last.stages):
        if logic_ns <= _SHORTEST_NS:
            return None
        logic_ns *= _STEP
    return rung


def _between(rung: Rung, runs: list[_Run[Made]], mhz: float) -> Rung | None:
    """The form, if it saves on all that met the clock, and has more stages than all that missed it."""
    stages = sum(rung.stages)
    is_open = all(
        stages < _WORTH_A_RUN * sum(run.rung.stages) if run.mhz >= mhz else stages > sum(run.rung.stages)
        for run in runs
    )
    return rung if is_open else None


def _has_stalled(runs: list[_Run[Made]]) -> bool:
    rates = [run.mhz for run in runs]
    return len(rates) > 2 and max(rates[-2:]) < _LEAST_GAIN * max(rates[:-2])


def _listed(stages: tuple[int, ...], most: int = 40) -> str:
    return f"{', '.join(map(str, stages[:most]))}{', ...' if stages[most:] else ''} (layer by layer)"
