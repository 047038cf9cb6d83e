"""The figures in nextpnr's log."""

import re
from typing import NamedTuple

from .families import Family

_NO_ROOM = re.compile(r"ERROR: (Unable to (place|find (a |legal )?placement)|Failed to expand region)", re.I)


class Use(NamedTuple):
    """How many of a kind of cell a design needs, and how many the chip has."""

    needed: int
    available: int


def cell_use(log: str) -> dict[str, Use]:
    rows = re.findall(r"^Info:\s+(\w+): +(\d+)/ *(\d+) ", log, re.MULTILINE)
    return {cell: Use(int(needed), int(available)) for cell, needed, available in rows}


def logic_use(log: str, family: Family) -> Use:
    """The family's kinds of logic cell share the sites of the first kind."""
    use = cell_use(log)
    kinds = [use[cell] for cell in family.logic_cells if cell in use]
    return Use(sum(kind.needed for kind in kinds), kinds[0].available)


def clock_rate(log: str) -> float | None:
    """The MHz after routing; None if no path runs from one register to another."""
    rates = re.findall(r"Max frequency for clock .*: ([0-9.]+) MHz", log)
    return float(rates[-1]) if rates else None


def ran_out_of_room(log: str) -> bool:
    return bool(_NO_ROOM.search(log))
