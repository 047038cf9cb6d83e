"""Fitting a decision list, a chain of ANDs and ORs, to a truth table with don't-cares.

An AND step settles rows that must be 0, and an OR step rows that must be 1. A step that settles some rows can
never spoil a later one, so Rivest's greedy search misses no chain. Every chain is a threshold function.
"""

from collections.abc import Mapping
from typing import NamedTuple

from .literals import literal_of
from .threshold_function import ALWAYS, NEVER, Step, ThresholdFunction

# A step, and the rows in which it settles the answer.
_Settling = tuple[Step, int]


class DecisionList(NamedTuple):
    """Steps, outermost first, and the rows that must be 1 and 0 which they leave unsettled."""

    steps: list[Step]
    on: int
    off: int

    def function(self) -> ThresholdFunction | None:
        """None if the rows that are left are not all alike."""
        if self.on and self.off:
            return None
        return (ALWAYS if self.on else NEVER).under(self.steps).simplified()


def decision_list(on: int, off: int, tables: Mapping[int, int], *, weighted: bool) -> DecisionList:
    """The steps that settle the most of the rows `on` and `off`, given the truth table of each node."""
    steps: list[_Settling] = []
    left_on, left_off, is_and = on, off, True
    failures = 0
    while left_on and left_off and failures < 2:  # At 2, neither an AND nor an OR helps.
        keep, settle = (left_on, left_off) if is_and else (left_off, left_on)
        # A classic neuron has complements only as inhibitors, which are the outermost ANDs.
        may_negate = weighted or (is_and and all(step.is_and for step, _ in steps))
        found = _possible_steps(tables, keep, is_and, may_negate)
        failures += 1
        while found := [(step, rows) for step, rows in found if rows & settle]:
            step, rows = max(found, key=lambda choice: (choice[1] & settle).bit_count())
            steps.append((step, rows))
            settle, failures = settle & ~rows, 0
        left_on, left_off = (keep, settle) if is_and else (settle, keep)
        is_and = not is_and
    if not (left_on and left_off):
        for spare in steps[::-1]:
            fewer = [other for other in steps if other is not spare]
            if _decides(fewer, on, off, otherwise=bool(left_on)):
                steps = fewer
    return DecisionList([step for step, _ in steps], left_on, left_off)


def _possible_steps(tables: Mapping[int, int], keep: int, is_and: bool, may_negate: bool) -> list[_Settling]:
    """The steps that settle none of the rows `keep`. An AND settles where its literal is 0, an OR where 1."""
    found = []
    for node, rows in tables.items():
        shared = rows & keep
        if not shared and (may_negate or not is_and):
            found.append((Step(literal_of(node, is_and), is_and), rows))
        elif shared == keep and (may_negate or is_and):
            found.append((Step(literal_of(node, not is_and), is_and), ~rows))
    return found


def _decides(steps: list[_Settling], on: int, off: int, *, otherwise: bool) -> bool:
    """Whether the decision list is right in every row, if it gives `otherwise` where no step settles it."""
    for step, rows in steps:
        if rows & (on if step.is_and else off):
            return False
        on, off = on & ~rows, off & ~rows
    return not (off if otherwise else on)
