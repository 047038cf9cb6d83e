"""Where in the RTL each node of a counting graph is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from amaranth.hdl import Cat, Const, Signal, Value

WORD_BITS = 256

T = TypeVar("T")


class Wires:
    """Which bit of which word holds each node, and whether it holds the node's inverse."""

    def __init__(self, taken_names: Iterable[str]) -> None:
        self._prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in taken_names))
        self._places: dict[int, tuple[Value, int, int]] = {0: (Const(0, 1), 0, 0)}

    def __contains__(self, node: int) -> bool:
        return node in self._places

    @property
    def placed(self) -> Iterator[int]:
        """The literal on each wire."""
        return (2 * node + inverted for node, (_, _, inverted) in self._places.items())

    def signal(self, name: str, width: int = 1, init: int = 0) -> Signal:
        """A new signal, which cannot take the name of a port or a neuron."""
        return Signal(width, name=self._prefix + name, init=init)

    def place(self, word: Value, literals: Sequence[int]) -> None:
        """The bits of `word` are these literals."""
        for bit, literal in enumerate(literals):
            self._places[literal >> 1] = word, bit, literal & 1

    def is_inverted(self, literal: int) -> int:
        """1 if the literal is the inverse of its wire."""
        return self._places[literal >> 1][2] ^ (literal & 1)

    def gather(self, literals: Sequence[int]) -> Value:
        """The literals as one word."""
        if all(literal >> 1 == 0 for literal in literals):
            return Const(sum(literal << bit for bit, literal in enumerate(literals)), len(literals))
        runs: list[tuple[Value, int, int]] = []
        inverted = 0
        for position, literal in enumerate(literals):
            word, bit, inverse = self._places[literal >> 1]
            inverted |= (inverse ^ (literal & 1)) << position
            if runs and runs[-1][0] is word and runs[-1][2] == bit:
                runs[-1] = (word, runs[-1][1], bit + 1)
            else:
                runs.append((word, bit, bit + 1))
        parts = [word if stop - start == len(word) else word[start:stop] for word, start, stop in runs]
        value = parts[0] if len(parts) == 1 else Cat(parts)
        if inverted == (1 << len(literals)) - 1:
            return ~value
        return value ^ Const(inverted, len(literals)) if inverted else value


def concatenate(parts: Sequence[Value]) -> Value:
    """`Cat`, as a tree: Amaranth's simulator cannot compile one of thousands of parts."""
    if len(parts) <= WORD_BITS:
        return Cat(parts)
    return concatenate([Cat(chunk) for chunk in chunks(parts, WORD_BITS)])


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
