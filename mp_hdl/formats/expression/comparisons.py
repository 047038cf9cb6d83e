"""Reading a comparison of weighted sums, such as `3*a + 2*b - c >= 3`. Here + adds and * multiplies."""

import re
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from math import lcm

from ...errors import shown
from ...frontends.expressions.formula import Formula
from .tokens import NUMBER, Token, Tokens, is_name

RELATIONS = (">=", ">", "<=", "<", "==", "!=")
_TIMES = ("*", "·", "\N{DOT OPERATOR}", "\N{MULTIPLICATION SIGN}")
_MOST_DIGITS = 20
# Since 2a is a product, 1e-3, 1_000 and 0x1f could each be a weight followed by an input.
_NUMBER_OR_PRODUCT = re.compile(r"[0-9.]+(e[-+]?[0-9]+|_[0-9_]+)|0x[0-9a-f]+|0b[01]+", re.IGNORECASE)

Sum = dict[Formula | None, Fraction]  # The weight of each formula, and under None the constant.


class ComparisonReader:
    """`operand` reads one term's Boolean operand. `remarks` collects the comparisons that never change."""

    def __init__(self, tokens: Tokens, operand: Callable[[], Formula], remarks: list[str]) -> None:
        self._tokens, self._operand, self._remarks = tokens, operand, remarks
        self.open = 0  # How many comparisons the current token is inside.
        self.has_negative_weights = False
        self.starts, self._logical_brackets = _find_comparisons(tokens)

    def read(self) -> Formula:
        """Take a comparison, or a chain of them such as `1 <= a + b <= 2`."""
        tokens, start = self._tokens, self._tokens.at
        if tokens.token().written.lower() == "not":
            tokens.refuse(
                "not may apply to the whole comparison, or to its first input; write not (a + b >= 1) for "
                "the whole, or ~a + b >= 1 for the input"
            )
        self.open += 1
        with tokens.nested():
            sums = [self._sum()]
            relations: list[str] = []
            while not relations or tokens.peek() in RELATIONS:
                relations.append(tokens.next(RELATIONS.__contains__, "+, -, * or a comparison such as >="))
                sums.append(self._sum())
        self.open -= 1
        pairs = zip(relations, pairwise(sums), strict=True)
        parts = tuple(self._compared(relation, *sides) for relation, sides in pairs)
        self._remark_if_constant(parts, tokens.since(start))
        return parts[0] if len(parts) == 1 else Formula("all", parts)

    def _remark_if_constant(self, parts: tuple[Formula, ...], written: str) -> None:
        """A chain never fires if one of its parts never does, but one that always fires decides nothing."""
        for part in parts:
            if not part.weights:
                continue
            least = sum(weight for weight in part.weights if weight < 0)
            most = sum(weight for weight in part.weights if weight > 0)
            if part.count > most or (part.count <= least and len(parts) == 1):
                outcome = "can never fire" if part.count > most else "always fires"
                self._remarks.append(
                    f"{shown(written)} {outcome}: its count goes from {least} to {most}, "
                    f"and its threshold is {part.count}."
                )

    def _compared(self, relation: str, left: Sum, right: Sum) -> Formula:
        """The relation in terms of `whole weights >= bound`."""
        if relation in ("<", "<=") or (relation in ("==", "!=") and left.keys() == {None}):
            left, right = right, left
        difference = dict(left)
        _add(difference, right, -1)
        scale = lcm(*(weight.denominator for weight in difference.values()))
        bound = -int(difference.pop(None, 0) * scale)
        if relation in ("<", ">"):
            bound += 1
        operands = tuple(formula for formula in difference if formula)
        weights = tuple(int(difference[formula] * scale) for formula in operands)
        self.has_negative_weights |= any(weight < 0 for weight in weights)
        reached = Formula("weighted", operands, bound, weights=weights)
        if relation in ("==", "!="):
            exceeded = Formula("weighted", operands, bound + 1, weights=weights)
            equal = Formula("all", (reached, Formula("not", (exceeded,))))
            return equal if relation == "==" else Formula("not", (equal,))
        return reached

    def _sum(self) -> Sum:
        tokens = self._tokens
        total = self._product()
        while tokens.token().is_sign:
            _add(total, self._product(), 1)
        return total

    def _product(self) -> Sum:
        """Take a term of a sum, with the signs before it."""
        tokens = self._tokens
        sign = 1
        while tokens.token().is_sign:
            if tokens.peek() == "-":
                sign = -sign
            tokens.at += 1
        product: Sum = {None: Fraction(sign)}
        while True:
            start = tokens.at
            product = self._multiplied(product, self._factor(), start)
            # After a number the * may be left out, as in 2a.
            is_implied = NUMBER.fullmatch(tokens.peek(-1)) and (
                is_name(tokens.peek()) or tokens.peek() == "("
            )
            if tokens.token().written in _TIMES:
                tokens.at += 1
            elif not is_implied:
                return product

    def _multiplied(self, first: Sum, second: Sum, at: int) -> Sum:
        for constant, other in ((first, second), (second, first)):
            if constant.keys() == {None}:
                return {formula: weight * constant[None] for formula, weight in other.items()}
        if len(first) > 1 or len(second) > 1:
            self._tokens.refuse("a sum can only be multiplied by a number", at)
        (a, weight_a), (b, weight_b) = *first.items(), *second.items()
        assert a and b
        return {Formula("all", (a, b)): weight_a * weight_b}

    def _factor(self) -> Sum:
        tokens = self._tokens
        if NUMBER.fullmatch(tokens.peek()):
            if found := _NUMBER_OR_PRODUCT.match(tokens.text, tokens.token().offset):
                tokens.refuse(
                    f"{shown(found[0])} may be one number, or a weight and an input; write the number in "
                    f"plain decimal, or the product as {tokens.peek()}*{found[0].removeprefix(tokens.peek())}"
                )
            number = tokens.next(lambda text: len(text) <= _MOST_DIGITS, "a shorter number")
            return {None: Fraction(number)}
        if tokens.at in self._logical_brackets or not tokens.take("("):
            return {self._operand(): Fraction(1)}
        with tokens.nested():
            inner = self._sum()
        tokens.expect(")", "+, -, * or )")
        return inner


def _find_comparisons(tokens: Tokens) -> tuple[set[int], set[int | None]]:
    """The tokens at which comparisons start, and the opening brackets that hold logic and not a sum.

    A + is only known to add once the relation is seen, so this pass runs ahead of the parser.
    """
    starts: set[int] = set()
    logical_brackets: set[int | None] = set()
    outer: list[tuple[int | None, int]] = []
    bracket, start = None, 0
    for at, token in enumerate(tokens.all):
        if token.text == "(":
            outer.append((bracket, start))
            bracket, start = at, at + 1
        elif token.text == ")" and outer:
            bracket, start = outer.pop()
        elif token.text in RELATIONS:
            starts.add(start)
            logical_brackets.add(bracket)
        elif token.written == ".":
            # In a.b + c >= 1 the dot may multiply. No comparison starts after it, so that text is refused.
            logical_brackets.add(bracket)
        elif _ends_comparison(token):
            logical_brackets.add(bracket)
            start = at + 1
    return starts, logical_brackets


def _ends_comparison(token: Token) -> bool:
    return token.text in ("&", "|", "^", ",", ";", "=") and token.written not in ("+", *_TIMES)


def _add(total: Sum, other: Sum, sign: int) -> None:
    for formula, weight in other.items():
        total[formula] = total.get(formula, 0) + sign * weight
