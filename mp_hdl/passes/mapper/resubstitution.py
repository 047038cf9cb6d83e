"""Resubstitution: removing a cell by rebuilding its readers from other nodes nearby, the divisors.

The quick search rebuilds each reader as a decision list. The thorough one, for signed weights, finds any
threshold function. It may also change a cell that only one other reads, in the rows where that reader does
not observe it (observability don't-cares).
"""

from collections.abc import Iterator, Mapping

from ...boolean.decision_list import decision_list
from ...boolean.literals import FALSE, TRUE, node_of
from ...boolean.threshold_function import ThresholdFunction
from .bounds import Bounds
from .circuit import CellCircuit
from .windows import USUAL_LEAVES, Window

_MOST_READERS, _MOST_READERS_IF_THOROUGH = 6, 16
_MOST_PAIRS = 8

Changes = dict[int, ThresholdFunction]


def resubstitute(circuit: CellCircuit, bounds: Bounds, depth: float, *, thorough: bool = False) -> None:
    """Remove what cells can go, while no path grows past `depth` cells."""
    search = _Resubstitution(circuit, bounds, depth, thorough)
    for node in circuit.in_order():
        if node in circuit.cells and node not in search.roots:
            search.try_without(node)
    circuit.finish(circuit.roots)


class _Resubstitution:
    """A node's `level` is at least the most cells on a path up to it, and its `height` the most after it."""

    def __init__(self, circuit: CellCircuit, bounds: Bounds, depth: float, thorough: bool) -> None:
        self.circuit, self.bounds, self.depth, self.thorough = circuit, bounds, depth, thorough
        self.roots = set(map(node_of, circuit.roots))
        self.level = circuit.levels()
        self.height = dict.fromkeys(circuit.cells, 0)
        for node in reversed(circuit.in_order()):
            self.height[node] = max((self.height[reader] + 1 for reader in circuit.readers[node]), default=0)

    def try_without(self, unwanted: int) -> None:
        """Rebuild all of a cell's readers without it. If one cannot be, the others are put back."""
        circuit, readers = self.circuit, self.circuit.readers[unwanted]
        if len(readers) > (_MOST_READERS_IF_THOROUGH if self.thorough else _MOST_READERS):
            return
        before: Changes = {}
        while readers:
            # A reader that fails may succeed later, with another one as a divisor.
            in_line = sorted(readers, reverse=True)[:2] if self.thorough else [min(readers)]
            changes = next(filter(None, (self.rebuilt(reader, unwanted, before) for reader in in_line)), None)
            if not changes:
                self.apply(before)
                return
            before = {node: circuit.cells[node] for node in changes} | before
            self.apply(changes)
        perhaps_unread = [*before, *(node_of(read) for cell in before.values() for read in cell.weights)]
        for node in perhaps_unread:
            if node in circuit.cells and not circuit.readers[node] and node not in self.roots:
                perhaps_unread += circuit.sources[node]
                circuit.remove(node)

    def apply(self, changes: Changes) -> None:
        """Put cells in place. Raise the levels after them and the heights before them, where needed."""
        circuit, level, height = self.circuit, self.level, self.height
        for node, cell in changes.items():
            circuit.put(node, cell)
        waiting = list(changes)
        for node in waiting:
            now = 1 + max((level[source] for source in circuit.sources[node]), default=0)
            if now > level[node]:
                level[node] = now
                waiting += circuit.readers[node]
        waiting = list(changes)
        for node in waiting:
            for source in circuit.sources[node]:
                if source in height and height[source] <= height[node]:
                    height[source] = height[node] + 1
                    waiting.append(source)

    def rebuilt(self, reader: int, unwanted: int, done: Changes) -> Changes | None:
        """New cells, after which `reader` does not read `unwanted`. The cells `done` are rebuilt already."""
        others = self.fitting_beside([reader, unwanted], done) if self.thorough else []
        if window := Window.around(self.circuit, (reader, unwanted), others):
            on = window.own[reader]
            divisors = self.in_time(window.divisors, self.height[reader])
            if cell := self.fitted(on, on ^ window.every_row, divisors):
                return {reader: cell}
        if self.thorough:
            for outer, inner in self.pairs(reader, unwanted):
                if changes := self.rebuilt_pair(outer, inner, unwanted):
                    return changes
        return None

    def fitting_beside(self, cells: list[int], done: Changes) -> list[int]:
        """Those of the `done` that fit in a window with the cells, and do not depend on the first."""
        found: list[int] = []
        for node in done:
            fits = len(self.circuit.leaves_of([*cells, *found, node])) <= USUAL_LEAVES
            if fits and not self.depends(node, cells[0]):
                found.append(node)
        return found

    def depends(self, node: int, on: int) -> bool:
        """Whether a path leads from `on` to `node`. Only higher levels than `on`'s can be on it."""
        cone = {node}
        waiting = [node]
        for later in waiting:
            if self.level[later] > self.level[on]:
                waiting += set(self.circuit.sources[later]) - cone
                cone.update(self.circuit.sources[later])
        return on in cone

    def pairs(self, reader: int, unwanted: int) -> Iterator[tuple[int, int]]:
        """Pairs of cells, one of them `reader`, where only the outer one will read the inner one."""
        circuit, readers = self.circuit, self.circuit.readers
        leaving = {unwanted} if len(readers[unwanted]) == 1 else set()
        inner_cells = [
            source
            for source in circuit.sources[reader]
            if source in circuit.cells and source != unwanted and readers[source] - leaving == {reader}
        ]
        yield from [(reader, inner) for inner in inner_cells if inner not in self.roots][:_MOST_PAIRS]
        if reader not in self.roots and len(readers[reader]) == 1:
            yield min(readers[reader]), reader

    def rebuilt_pair(self, outer: int, inner: int, unwanted: int) -> Changes | None:
        """Hold `unwanted` at a constant in the outer cell, and let the inner one make up for that."""
        window = Window.around(self.circuit, (outer, inner, unwanted))
        if not window:
            return None
        every_row, on = window.every_row, window.own[outer]
        divisors = self.in_time(window.divisors, self.height[outer])
        unsettled = decision_list(on, on ^ every_row, divisors, weighted=True)
        for constant in (FALSE, TRUE) if unwanted in self.circuit.sources[outer] else (FALSE,):
            held = self.circuit.cells[outer].rewired({unwanted: constant}).without_constants()
            # The inner cell must be 1 where a 0 would make the outer one wrong, and the other way round.
            inner_on, inner_off = (
                (held.rows(window.divisors | {inner: rows}, every_row) ^ on) & (unsettled.on | unsettled.off)
                for rows in (0, every_row)
            )
            if inner_on & inner_off:
                continue
            if new_inner := self.fitted(inner_on, inner_off, self.in_time(divisors, self.height[outer] + 1)):
                with_inner = divisors | {inner: new_inner.rows(divisors, every_row)}
                if new_outer := self.fitted(on, on ^ every_row, with_inner):
                    return {inner: new_inner, outer: new_outer}
        return None

    def in_time(self, divisors: Mapping[int, int], height: int) -> dict[int, int]:
        """The divisors that a cell of this height can read within the depth."""
        return {node: rows for node, rows in divisors.items() if self.level[node] + 1 + height <= self.depth}

    def fitted(self, on: int, off: int, divisors: Mapping[int, int]) -> ThresholdFunction | None:
        """A cell within the bounds that is 1 in the rows `on` and 0 in `off`."""
        chain = decision_list(on, off, divisors, weighted=self.bounds.weighted)
        cell = chain.function()
        if not cell and self.thorough:
            from ...boolean.separation import separating_function  # It loads NumPy and the solver.

            core = separating_function(chain.on, chain.off, divisors)
            cell = core.under(chain.steps).simplified() if core else None
        return cell if cell and self.bounds.allow(cell) else None
