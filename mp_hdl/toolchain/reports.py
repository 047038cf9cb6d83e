"""The figures in nextpnr's log."""

import re
from typing import NamedTuple

from ..ir.target import Target

_NO_ROOM = re.compile(r"ERROR: (Unable to (place|find (a |legal )?placement)|Failed to expand region)", re.I)


# A router is stuck once the work that it has left, times its number of passes, exceeds a share of the whole.
_LEFT_SHARE = 0.9  # For nextpnr's first router, of the arcs, which are the connections to route.
_FEW_ARCS = 10_000  # A pass is one step for each arc, but at least this many steps.
_MOST_PASSES = 30
_OVERUSE_SHARE, _OVERUSE_SLACK = 0.15, 2000  # For its second router, of the wires; and so many wires more.


class Use(NamedTuple):
    """How many of a kind of cell a design needs, and how many the chip has."""

    needed: int
    available: int


def cell_use(log: str) -> dict[str, Use]:
    rows = re.findall(r"^Info:\s+(\w+): +(\d+)/ *(\d+) ", log, re.MULTILINE)
    return {cell: Use(int(needed), int(available)) for cell, needed, available in rows}


def logic_use(log: str, target: Target) -> Use:
    (cell,) = target.logic_cells
    return cell_use(log)[cell]


def clock_rate(log: str) -> float | None:
    """The MHz after routing; None if no path runs from one register to another."""
    rates = re.findall(r"Max frequency for clock .*: ([0-9.]+) MHz", log)
    return float(rates[-1]) if rates else None


def ran_out_of_room(log: str) -> bool:
    return bool(_NO_ROOM.search(log))


def router_is_stuck(log: str) -> bool:
    """Whether the router's progress so far shows that it would take very long, or for ever.

    It goes by the router's steps and never by the clock, so that results repeat.
    """
    for step, wires, overused in re.findall(r"iter=(\d+) wires=(\d+) overused=(\d+) ", log):
        if int(step) >= 3 and int(step) * int(overused) > _OVERUSE_SHARE * int(wires) + _OVERUSE_SLACK:
            return True
    arcs = sum(map(int, re.findall(r"Routing (\d+) arcs", log)))
    for step, left in re.findall(r"^Info: +(\d+) \|[ \d]+\|[ \d]+\| +(\d+)\|", log, re.MULTILINE):
        passes = int(step) / max(arcs, _FEW_ARCS)
        if passes > _MOST_PASSES or (passes >= 1 and passes * int(left) > _LEFT_SHARE * arcs):
            return True
    return False
