"""Merging gates that are proved equal, from the leaves up, so that each proof is a small one."""

from collections.abc import Iterable

from .gates import AND, Gates, Image
from .patterns import Patterns
from .sat import Effort, compare


class Sweep:
    """A copy of a graph in `gates`. Simulation suggests what to merge, and only the solver decides."""

    def __init__(self, source: Gates, patterns: Patterns, effort: Effort) -> None:
        self.gates = Gates()
        self.image = Image()
        self._source, self._patterns, self._effort = source, patterns, effort
        self._ones = self._patterns.ones
        self._values = [0, self._ones]
        self._alike: dict[int, list[int]] = {0: [0]}
        self._merged: dict[int, int] = {}

    def leaf(self) -> int:
        value = self._patterns.word()
        self._values += value, value ^ self._ones
        literal = self.gates.leaf()
        self._file(literal)
        return literal

    def copy(self, roots: Iterable[int]) -> None:
        """Copy what the roots depend on."""
        image, values = self.image, self._values
        for node in self._source.cone(roots):
            if 2 * node in image:
                continue
            kind, a, b = self._source.nodes[node]
            literal = self.gates.gate(kind, image.of(a), image.of(b)) if kind else self.leaf()
            if literal >= len(values):
                kind, a, b = self.gates.nodes[-1]
                value = values[a] & values[b] if kind == AND else values[a] ^ values[b]
                values += value, value ^ self._ones
                if not self._merge(literal & ~1):
                    self._file(literal & ~1)
            image[2 * node] = self._merged.get(literal & ~1, literal & ~1) ^ (literal & 1)

    def equal(self, a: int, b: int, effort: Effort) -> bool | dict[int, int]:
        """As `compare`, for two literals of the copy."""
        if a == b or self._values[a] != self._values[b]:
            return a == b
        return compare(self.gates, a, b, effort)

    def _file(self, literal: int) -> None:
        literal ^= self._values[literal] & 1
        self._alike.setdefault(self._values[literal], []).append(literal)

    def _merge(self, node: int) -> bool:
        literal = node ^ (self._values[node] & 1)
        alike = self._alike.get(self._values[literal], [])
        for candidate in alike[:1] + alike[:0:-1][:2]:
            if self.equal(literal, candidate, self._effort) is True:
                self._merged[node] = candidate ^ (literal & 1)
                return True
        return False
