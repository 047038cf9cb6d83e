"""Proving a verification's links, and sharing the time between them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from .._support.gc import collector_paused
from .._support.progress import step
from ..errors import ToolError
from ..verification.proof.cells import Unreadable
from ..verification.proof.deadline import OutOfTime, within
from ..verification.proof.results import Link, Verdict, Verification

_SHARE = 0.6  # Of the time that is left, for a link that has others after it.


def with_edges(link: Link, falling: Mapping[str, bool]) -> Link:
    """Add to a proved link that the clock edges differ, if they do. A proof over samples cannot see that."""
    if link.verdict is not Verdict.PROVED or len(set(falling.values())) == 1:
        return link
    rises, falls = sorted(falling, key=falling.__getitem__)
    edges = f"{falls} takes the falling edge and {rises} the rising edge"
    return replace(link, sentence=f"{link.sentence}, but the clock edges differ: {edges}")


def prove_links(proofs: Mapping[str, Callable[[], Link]], deadline: float, timeout: float) -> Verification:
    """Prove the links in two rounds, so that a hard one cannot starve those after it.

    Each gets a share of the time that is left. One that ran out is tried again if it can now have longer.
    """
    links: dict[str, Link] = {}
    tried = dict.fromkeys(proofs, 0.0)  # For each open claim, the seconds that it has had.
    for _ in range(2):
        waiting = [claim for claim in proofs if claim in tried]
        for number, claim in enumerate(waiting):
            share = (deadline - time.monotonic()) * (1 if number == len(waiting) - 1 else _SHARE)
            if claim in links and share <= tried[claim]:
                continue
            started, tried[claim] = time.monotonic(), share
            try:
                with step(f"Proving {claim}"), collector_paused():
                    link = within(share, partial(_attempt, claim, proofs[claim]))
                del tried[claim]
            except OutOfTime:
                link = late_link(claim, timeout)
            links[claim] = replace(link, seconds=time.monotonic() - started)
    return Verification(tuple(links.values()))


def late_link(claim: str, timeout: float) -> Link:
    return Link(claim, Verdict.UNDECIDED, f"not settled within the time limit of {timeout:g} s")


def _attempt(claim: str, proof: Callable[[], Link]) -> Link:
    try:
        return proof()
    except Unreadable as error:
        cause = f"the module cannot be read back: {error}"
    except ToolError as error:
        cause = str(error)
    except MemoryError:
        cause = "the memory ran out"
    return Link(claim, Verdict.UNDECIDED, cause)
