"""Comparing designs: one with another, or many submissions with a reference."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ..errors import Error, InputError, ToolError
from ..frontends.netlists import takes_falling_edge
from ..ir.builder import Builder
from ..ir.network import Network
from ..limits import VERIFY_SECONDS, check_timeout
from ..loading import Design, load
from ..verification.proof.answers import same_answers
from ..verification.proof.deadline import OutOfTime, within
from ..verification.proof.hints import timing_hint
from ..verification.proof.pairing import Side, matched
from ..verification.proof.results import Link, Verdict, Verification
from .links import late_link, prove_links, with_edges

_PAIR_CLAIM = "first = second"
_LONGEST_LABEL = 40
_HINT_SECONDS = 5


@dataclass(frozen=True)
class Grade:
    """One submission's result. `neurons` and `latency` are None if it could not be loaded."""

    submission: str
    link: Link
    neurons: int | None = None
    latency: int | None = None

    @property
    def verdict(self) -> Verdict:
        return self.link.verdict


@dataclass(frozen=True)
class Grading(Verification):
    """A grade, and a link, for each submission in the order given."""

    grades: tuple[Grade, ...]


def compare(design: Design, other: Design, timeout: float, by_position: bool, **options: Any) -> Link:
    labels = [_name(design), _name(other)]
    if labels[0] == labels[1] or max(map(len, labels)) > _LONGEST_LABEL:
        labels = ["the first design", "the second design"]
    return _compared(lambda: [load(design, **options), load(other, **options)], labels, timeout, by_position)


def grade(
    reference: Design,
    submissions: Iterable[Design],
    *,
    timeout: float = VERIFY_SECONDS,
    by_position: bool = False,
    **options: Any,
) -> Grading:
    """Compare each submission with the reference. One that cannot be compared gets the verdict "error".

    `timeout` is in seconds, for each submission. The other options are those of `verify`.
    """
    check_timeout(timeout)
    if isinstance(submissions, str | os.PathLike) or not isinstance(submissions, Iterable):
        raise InputError("the submissions must be a list of designs")
    try:
        model_answer = within(timeout, lambda: load(reference, **options))
    except OutOfTime:
        grades = tuple(Grade(name, late_link(name, timeout)) for name in map(_name, submissions))
    else:
        grades = tuple(_graded(model_answer, each, timeout, by_position, options) for each in submissions)
    return Grading(tuple(each.link for each in grades), grades)


def _graded(
    reference: Network, submission: Design, timeout: float, by_position: bool, options: dict[str, Any]
) -> Grade:
    name = _name(submission)
    network: Network | None = None

    def loaded() -> list[Network]:
        nonlocal network
        network = load(submission, **options)
        return [reference, network]

    try:
        link = _compared(loaded, ["the reference", "the submission"], timeout, by_position)
    except Error as error:
        link = Link(name, Verdict.ERROR, str(error).removeprefix(f"{name}: "))
    size = (len(network.neurons), network.latency) if network else (None, None)
    return Grade(name, replace(link, claim=name), *size)


def _compared(
    loaded: Callable[[], Sequence[Network]], labels: Sequence[str], timeout: float, by_position: bool
) -> Link:
    """`loaded` is called within the time limit, since compiling a design can take long."""
    deadline = time.monotonic() + timeout
    sides: list[Side] = []

    def proof() -> Link:
        first, second = sides[:] = matched(loaded(), labels, by_position)
        link = same_answers(_PAIR_CLAIM, first, second, first.dont_cares() + second.dont_cares())
        return with_edges(link, {side.label: takes_falling_edge(side.network) for side in sides})

    (link,) = prove_links({_PAIR_CLAIM: proof}, deadline, timeout).links
    if stimulus := link.stimulus:
        # The verdict stands, even if the search for its cause fails.
        with suppress(OutOfTime, InputError, ToolError):
            seconds = min(_HINT_SECONDS, deadline - time.monotonic())
            if hint := within(seconds, lambda: timing_hint(sides[0], sides[1], stimulus)):
                return replace(link, sentence=f"{link.sentence}. {hint}")
    return link


def _name(design: Design) -> str:
    return design.name if isinstance(design, Network | Builder) else str(design)
