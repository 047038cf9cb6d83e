"""Reading the signals of an expression: `a`, the bit `x[3]`, the slice `x[0:8]`, and a time, `a(t-1)`."""

from collections.abc import Collection
from typing import NamedTuple

from ...errors import InputError, shown
from ...frontends.expressions.formula import FUNCTIONS, Formula
from ...limits import MAX_DELAY, MAX_PORTS, check_limit
from .tokens import Tokens, is_name, unquoted

_NO_INDEX = -1  # The index of a signal that is no bit of a bus.


class LeftSide(NamedTuple):
    """The left side of an equation. `time` is 1 for `q(t+1)`."""

    name: str | None = None
    time: int = 0


class Signals:
    """The signals that have been read, and the outputs that have been defined.

    A text is `temporal` if any signal in it has a time. Each signal's delay then counts from `target`.
    """

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self.temporal = any(map(self._shows_time, range(1, len(tokens.all))))
        self.target = LeftSide()
        self.outputs: dict[str, Formula] = {}
        self.ports: dict[str, set[int]] = {}  # The indices that are read, for each name.
        self.whole_names: set[str] = set()  # The names that cannot be products, by the way they are used.
        self._leaves: dict[tuple[str, int], Formula] = {}

    def inputs(self) -> list[str]:
        """In order of first use, with each bus's bits together and rising."""
        bits = (_bit(stem, index) for stem, indices in self.ports.items() for index in sorted(indices))
        return [bit for bit in dict.fromkeys(bits) if bit not in self.outputs]

    def plain_names(self) -> Collection[str]:
        """The names that are read with no index, as an ordered set."""
        return {stem: None for stem, indices in self.ports.items() if indices == {_NO_INDEX}}

    def has_time(self, ahead: int) -> bool:
        """Whether a time starts this many tokens ahead."""
        return self.temporal and bool(self._time_length(ahead))

    def read_target(self) -> None:
        """Take the left side of an equation and its `=`, if there is one."""
        tokens, start = self._tokens, self._tokens.at
        length = 4 if tokens.peek(1) == "[" else 1  # The tokens of `y[0]`, or of `y`.
        self.target = LeftSide()
        time_length = self._time_length(length)
        sign = tokens.peek(length + time_length)
        # McCulloch and Pitts define a neuron with ≡. With no time, that sign could as well mean XNOR.
        if sign == "=" or (sign == "≡" and time_length):
            stem, (index,) = self._reference(slices=False)
            name = _bit(stem, index)
            if self.temporal and not self.has_time(0):
                tokens.refuse(f"other signals have a time, so write {name}(t) or {name}(t+1) here", start)
            self.target = LeftSide(name, self._time())
            tokens.expect(sign, "=")

    def define(self, formula: Formula) -> None:
        """Give the target its formula."""
        if name := self.target.name:
            if name in self.outputs:
                raise InputError(f"each output needs its own name, but {shown(name)} is repeated")
            if (name, 0) in self._leaves:
                raise InputError(
                    f"{shown(name)} is read before it is defined; for feedback give the times, as in "
                    "q(t+1) = q(t) | s(t)"
                )
            self.outputs[name] = formula

    def read(self, *, slices: bool) -> list[Formula]:
        """Take a signal, or a slice of them. In a temporal text, a bare `a` is `a(t)`."""
        tokens, start = self._tokens, self._tokens.at
        stem, indices = self._reference(slices=slices)
        primed = tokens.peek() == "'" and self.has_time(1) and tokens.take("'")  # As in Q'(t).
        if self.has_time(0):
            self.whole_names.add(stem)
        delay = self.target.time - self._time()
        check_limit("a delay", delay, MAX_DELAY)
        found = []
        for index in indices:
            name = _bit(stem, index)
            if delay == 0 and name in self.outputs:
                found.append(Formula("output", (self.outputs[name],), name=name))
            elif self.temporal and delay < 1:
                tokens.refuse(self._too_soon(tokens.since(start), stem), start)
            else:
                self.ports.setdefault(stem, set()).add(index)
                leaf = Formula("signal", name=name, delay=delay)
                found.append(self._leaves.setdefault((name, delay), leaf))
        return [Formula("not", (formula,)) for formula in found] if primed else found

    def _too_soon(self, written: str, stem: str) -> str:
        name, time = self.target.name or "y", self.target.time
        return (
            f"a neuron answers one tick later, so {name}({_shown_time(time)}) cannot read {shown(written)}; "
            f"the latest that it can read is {stem}({_shown_time(time - 1)})"
        )

    def _reference(self, *, slices: bool) -> tuple[str, range]:
        tokens = self._tokens
        written = tokens.next(is_name, "a name, a constant, ~ or (")
        if (stem := unquoted(written)) != written:
            self.whole_names.add(stem)
        if not tokens.take("["):
            return stem, range(_NO_INDEX, _NO_INDEX + 1)
        low = tokens.integer()
        high = tokens.integer() if slices and tokens.take(":") else low + 1
        tokens.expect("]", "]" if slices else "] (a slice belongs in a function, such as any(x[0:8]))")
        if high <= low:
            raise InputError(f"the slice {stem}[{low}:{high}] is empty; x[0:8] means x[0] to x[7]")
        check_limit("the width of a slice", high - low, MAX_PORTS)
        return stem, range(low, high)

    def _time(self) -> int:
        """Take a time, if there is one: -2 for (t-2)."""
        tokens = self._tokens
        if not self.has_time(0):
            if self.temporal and tokens.peek() == "(":
                tokens.fail("a time such as (t), (t-1) or (t+1), or an operator")
            return 0
        tokens.at += 2  # Past "(t".
        if tokens.take(")"):
            return 0
        sign = -1 if tokens.peek() == "-" else 1
        tokens.at += 1
        ticks = tokens.integer()
        tokens.expect(")", ")")
        return sign * ticks

    def _time_length(self, ahead: int) -> int:
        """The tokens of the time that starts this far ahead: 3 for (t), 5 for (t-1), or else 0."""
        tokens = self._tokens
        if tokens.peek(ahead) != "(" or tokens.peek(ahead + 1) not in ("t", "T"):
            return 0
        if tokens.peek(ahead + 2) == ")":
            return 3
        signed = tokens.token(ahead + 2).is_sign
        return 5 if signed and tokens.peek(ahead + 3).isdecimal() and tokens.peek(ahead + 4) == ")" else 0

    def _shows_time(self, at: int) -> bool:
        """Whether this token starts a signal's time. On its own, `any(t)` is a function of an input t."""
        before, length = self._tokens.peek(at - 1), self._time_length(at)
        if length and before.lower() in FUNCTIONS:
            return self._tokens.peek(at + length) == "="
        return bool(length) and (is_name(before) or before == "]")


def _bit(stem: str, index: int) -> str:
    return stem if index == _NO_INDEX else f"{stem}[{index}]"


def _shown_time(time: int) -> str:
    return f"t{time:+}" if time else "t"
