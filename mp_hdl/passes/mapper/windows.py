"""Windows for resubstitution: exact truth tables of a few cells and their neighbours.

The window is cut where paths reconverge, so combinations of its nodes that never occur are in no row.
"""

from collections.abc import Sequence

from ...boolean.truth_tables import all_rows, input_tables
from .circuit import CellCircuit

USUAL_LEAVES, _MOST_LEAVES = 12, 16
_MOST_DIVISORS = 80
_MOST_SIDE_READERS = 40


class Window:
    """`own` has the truth tables of the cells to be changed, and `divisors` those of what they may read."""

    def __init__(
        self, circuit: CellCircuit, cells: Sequence[int], leaves: list[int], inside: list[int]
    ) -> None:
        self.circuit, self.every_row = circuit, all_rows(len(leaves))
        self.divisors = self._simulated(leaves, inside)
        self.own = {node: self.divisors.pop(node) for node in cells}
        self._add_side_divisors()

    @staticmethod
    def around(circuit: CellCircuit, cells: Sequence[int], others: Sequence[int] = ()) -> "Window | None":
        """A window that holds the `others` too, or None if it would be too wide.

        It grows by the leaf that adds the fewest nodes.
        """
        sources, inside = circuit.sources, [*cells, *others]
        if any(len(sources[node]) > _MOST_LEAVES for node in inside):
            return None
        leaves = sorted(circuit.leaves_of(inside))
        seen = {*inside, *leaves}
        while len(seen) < _MOST_DIVISORS // 2:
            options = [(len(set(sources[leaf]) - seen), leaf) for leaf in leaves if leaf in sources]
            if not options:
                break
            added, leaf = min(options)
            if added > 1 and len(leaves) + added - 1 > USUAL_LEAVES:
                break
            leaves.remove(leaf)
            leaves += [source for source in sources[leaf] if source not in seen]
            seen.update(sources[leaf])
            inside.append(leaf)
        return Window(circuit, cells, leaves, inside) if len(leaves) <= _MOST_LEAVES else None

    def _simulated(self, leaves: list[int], inside: list[int]) -> dict[int, int]:
        tables, stack = input_tables(leaves), inside.copy()
        while stack:
            if unknown := [source for source in self.circuit.sources[stack[-1]] if source not in tables]:
                stack += unknown
            elif (node := stack.pop()) not in tables:
                tables[node] = self.circuit.cells[node].rows(tables, self.every_row)
        return tables

    def _add_side_divisors(self) -> None:
        """Add the cells beside the window that read only divisors, and so can close no loop."""
        circuit, tables = self.circuit, self.divisors
        waiting = list(tables)
        for divisor in waiting:
            if len(circuit.readers[divisor]) > _MOST_SIDE_READERS or len(tables) >= _MOST_DIVISORS:
                continue
            for side in sorted(circuit.readers[divisor]):
                if side in tables or side in self.own:
                    continue
                if all(source in tables for source in circuit.sources[side]):
                    tables[side] = circuit.cells[side].rows(tables, self.every_row)
                    waiting.append(side)
