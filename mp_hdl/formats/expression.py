"""Boolean expressions, such as `y = a & ~b | c; z = at_least(3, x[0:64])`."""

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from ..compilers.formula import FUNCTIONS, Formula, compile_formulas
from ..compilers.options import Options
from ..errors import InputError, shown, suggestion
from ..limits import MAX_NESTING, MAX_PORTS, check_limit
from ..network import Network
from ..ports import bus

_TOKEN = re.compile(r"[^\W\d]\w*|[0-9]+|&&|\|\||[^ \t\r]")
_SPELLINGS = {
    "&&": "&",
    "*": "&",
    "and": "&",
    "||": "|",
    "+": "|",
    "or": "|",
    "xor": "^",
    "!": "~",
    "not": "~",
}
_SPELLINGS |= {
    "∧": "&",
    "·": "&",
    "\N{LOGICAL OR}": "|",
    "⊕": "^",
    "¬": "~",
    "\n": ";",
    "true": "1",
    "false": "0",
}
_OPERATORS = {"|": "any", "^": "parity", "&": "all"}  # From the loosest to the tightest.


class _Token(NamedTuple):
    text: str
    column: int


def load_text(text: str, options: Options) -> Network:
    parser = _Parser(text)
    outputs = parser.statements()
    return compile_formulas(parser.inputs(), outputs, options)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [
            _Token(_SPELLINGS.get(m[0].lower(), m[0]), m.start() + 1) for m in _TOKEN.finditer(text)
        ]
        self._tokens.append(_Token("", len(text) + 1))
        self._at = 0
        self._depth = 0
        self._ports: dict[str, set[int]] = {}
        self._named: dict[str, Formula] = {}

    def inputs(self) -> list[str]:
        """In order of first use, with each bus's bits together and rising."""
        return [_bit(stem, index) for stem, indices in self._ports.items() for index in sorted(indices)]

    def statements(self) -> dict[str, Formula]:
        found: list[tuple[str | None, Formula]] = []
        while self._peek():
            if not self._take(";"):
                found.append(self._statement())
                if self._peek():
                    self._expect(";", "an operator or ;")
        if not found:
            raise InputError("the expression is empty; write one as in expr:y = a & ~b")
        unnamed = ["y"] if len(found) == 1 else bus("y", len(found))
        outputs = {name or default: formula for (name, formula), default in zip(found, unnamed, strict=True)}
        if len(outputs) < len(found):
            raise InputError("an unnamed output would take a name that is in use; name each output")
        return outputs

    def _statement(self) -> tuple[str | None, Formula]:
        if self._peek(4 if self._peek(1) == "[" else 1) != "=":
            return None, self._expression()
        stem, (index,) = self._reference(slices=False)
        name = _bit(stem, index)
        self._expect("=", "=")
        formula = self._expression()
        if name in self._named:
            raise InputError(f"each output needs its own name, but {shown(name)} is repeated")
        if index in self._ports.get(stem, ()):
            raise InputError(f"{shown(name)} is read before it is defined; an expression cannot feed back")
        self._named[name] = formula
        return name, formula

    def _expression(self) -> Formula:
        self._depth += 1
        check_limit("the depth of nesting", self._depth - 1, MAX_NESTING)
        # One list of operands for each operator. A looser operator closes the tighter ones.
        pending: dict[str, list[Formula]] = {operator: [] for operator in reversed(_OPERATORS)}
        while True:
            formula = self._operand()
            following = self._peek()
            for operator, operands in pending.items():
                operands.append(formula)
                if self._take(operator):
                    break
                formula = Formula(_OPERATORS[operator], tuple(operands)) if operands[1:] else formula
                operands.clear()
            if following not in _OPERATORS:
                self._depth -= 1
                return formula

    def _operand(self) -> Formula:
        inverted = False
        while self._take("~"):
            inverted = not inverted
        if self._take("("):
            formula = self._expression()
            self._expect(")", "an operator or )")
        elif self._peek() in ("0", "1"):
            formula = Formula("at_least", (), 1 - self._number())
        elif self._peek(1) == "(" and self._peek().isidentifier():
            formula = self._call()
        else:
            (formula,) = self._signals(slices=False)
        while self._take("'"):
            inverted = not inverted
        return Formula("not", (formula,)) if inverted else formula

    def _call(self) -> Formula:
        function = self._peek().lower()
        if function not in FUNCTIONS:
            hint = suggestion(function, FUNCTIONS) or f"; the functions are {', '.join(FUNCTIONS)}"
            raise InputError(
                f"column {self._tokens[self._at].column}: there is no function {shown(function)}{hint}"
            )
        self._at += 2
        count = 0
        if FUNCTIONS[function]:
            count = -self._number() if self._take("-") else self._number()
            self._expect(",", "a comma and the inputs to count")
        operands: list[Formula] = []
        while not operands or self._take(","):
            operands += (
                self._signals(slices=True)
                if self._peek(3) == ":" and self._peek(1) == "["
                else [self._expression()]
            )
            check_limit("the number of a function's inputs", len(operands), MAX_PORTS)
        self._expect(")", "a comma or )")
        return Formula(function, tuple(operands), count)

    def _signals(self, *, slices: bool) -> list[Formula]:
        stem, indices = self._reference(slices=slices)
        for index in indices:
            if _bit(stem, index) not in self._named:
                self._ports.setdefault(stem, set()).add(index)
        names = (_bit(stem, index) for index in indices)
        return [self._named.get(name) or Formula("input", name=name) for name in names]

    def _reference(self, *, slices: bool) -> tuple[str, range]:
        stem = self._next(str.isidentifier, "a name, a constant, ~ or (")
        if not self._take("["):
            return stem, range(-1, 0)
        low = self._number()
        high = self._number() if slices and self._take(":") else low + 1
        self._expect("]", "]" if slices else "] (a slice belongs in a function, such as any(x[0:8]))")
        if high <= low:
            raise InputError(f"the slice {stem}[{low}:{high}] is empty; x[0:8] means x[0] to x[7]")
        check_limit("the width of a slice", high - low, MAX_PORTS)
        return stem, range(low, high)

    def _number(self) -> int:
        return int(self._next(re.compile("[0-9]{1,9}").fullmatch, "a number of up to 9 digits"))

    def _next(self, fits: Callable[[str], object], wanted: str) -> str:
        if not fits(self._peek()):
            self._fail(wanted)
        self._at += 1
        return self._peek(-1)

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)].text

    def _take(self, text: str) -> bool:
        found = self._peek() == text
        self._at += found
        return found

    def _expect(self, text: str, wanted: str) -> None:
        self._next(text.__eq__, wanted)

    def _fail(self, wanted: str) -> NoReturn:
        column = self._tokens[self._at].column
        found = shown(self._text[column - 1 :], 24) if self._peek() else "the end"
        raise InputError(f"column {column}: expected {wanted}, not {found}")


def _bit(stem: str, index: int) -> str:
    return stem if index < 0 else f"{stem}[{index}]"
