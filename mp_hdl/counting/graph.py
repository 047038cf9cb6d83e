"""The graph of adders and gates.

A *literal* is `2 * node`, plus 1 if inverted. Node 0 is the constant, so the literals 0 and 1 are themselves.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

FALSE, TRUE = 0, 1


class Op(IntEnum):
    SOURCE = 0
    AND = 1
    XOR = 2
    MAJORITY = 3


class Node(NamedTuple):
    op: Op
    operands: tuple[int, ...]


class Adder(NamedTuple):
    """The two or three `addends` add up to `low + 2 * carry`."""

    addends: tuple[int, ...]
    low: int
    carry: int


class Graph:
    """Each node comes after its operands. Equal gates are made once, and constants are folded."""

    def __init__(self) -> None:
        self.nodes = [Node(Op.SOURCE, ())]
        self.adders: list[Adder] = []
        self._literals: dict[Node, int] = {}

    def source(self) -> int:
        self.nodes.append(Node(Op.SOURCE, ()))
        return 2 * len(self.nodes) - 2

    def both(self, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a in (FALSE, b ^ 1):
            return FALSE
        return b if a in (TRUE, b) else self._gate(Op.AND, a, b)

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def all_of(self, literals: Sequence[int]) -> int:
        if len(literals) <= 1:
            return literals[0] if literals else TRUE
        half = len(literals) // 2
        return self.both(self.all_of(literals[:half]), self.all_of(literals[half:]))

    def any_of(self, literals: Sequence[int]) -> int:
        return self.all_of([literal ^ 1 for literal in literals]) ^ 1

    def xor(self, a: int, b: int) -> int:
        inverted = (a ^ b) & 1
        a, b = sorted((a & ~1, b & ~1))
        return (a ^ b if a in (FALSE, b) else self._gate(Op.XOR, a, b)) ^ inverted

    def majority(self, a: int, b: int, c: int) -> int:
        a, b, c = sorted((a, b, c))
        if a in (FALSE, TRUE):
            return self.either(b, c) if a else self.both(b, c)
        if b in (a, c):
            return b
        if b ^ 1 in (a, c):
            return c if b ^ 1 == a else a
        return self._gate(Op.MAJORITY, a, b, c)

    def add(self, a: int, b: int, c: int = FALSE) -> Adder:
        adder = Adder((a, b, c) if c else (a, b), self.xor(self.xor(a, b), c), self.majority(a, b, c))
        self.adders.append(adder)
        return adder

    def _gate(self, op: Op, *operands: int) -> int:
        node = Node(op, operands)
        literal = self._literals.setdefault(node, 2 * len(self.nodes))
        if literal == 2 * len(self.nodes):
            self.nodes.append(node)
        return literal
