"""A recursive-descent parser of expressions, such as `y = a & ~b | c; z = at_least(3, x[0:64])`.

It also takes a textbook's notation, such as `A'B + AB'`. There a name may be a product, which only the whole
text shows, so such a text is parsed a second time with those names split.
"""

import re
from collections.abc import Collection
from pathlib import Path

from ..._support.files import read_text
from ...errors import InputError, counted, shown, suggestion
from ...frontends.expressions.formula import FUNCTIONS, Formula
from ...frontends.expressions.source import ExpressionSource
from ...ir.options import ReadOptions
from ...ir.ports import bus
from ...limits import MAX_PORTS, check_limit
from .comparisons import ComparisonReader
from .products import certain_products, factors, possible_products
from .signals import LeftSide, Signals
from .tokens import Tokens, is_name

_OPERATORS = {"|": "any", "^": "parity", "&": "all"}  # From the loosest to the tightest.
# Between two operands, these would pass for inputs in a product.
_OTHER_OPERATORS = re.compile(
    "n?(and|or|xor)|xnor|exor|eor|implies|iff|equals|v|und|oder|et|ou", re.IGNORECASE
)


def read_source(path: Path, options: ReadOptions) -> ExpressionSource:
    return read_text_source(read_text(path), path.stem)


def read_text_source(text: str, file_name: str | None = None) -> ExpressionSource:
    parser = _Parser(Tokens(text, in_file=bool(file_name)))
    source = parser.source(file_name or "expression")
    if products := parser.products():
        parser = _Parser(Tokens(text, products, in_file=bool(file_name)))
        source = parser.source(source.name)
    parser.check_names()
    return source


class _Parser:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._signals = Signals(tokens)
        self._remarks: list[str] = []
        self._comparisons = ComparisonReader(tokens, self._operand, self._remarks)
        self._textbook = tokens.has("'")  # Whether it has a prime, + for OR, or an AND with no sign.
        self._run_together = False  # Whether some AND has no sign and no space, as in A'B.

    def products(self) -> Collection[str]:
        """The names, such as AB in A'B + AB', that are to be read again as products."""
        if self._tokens.has("&") or not self._run_together:
            return ()
        return set(certain_products(self._signals.plain_names())) - self._signals.whole_names

    def check_names(self) -> None:
        """Refuse an input such as AB, which a textbook means as a product."""
        names, writes_and = self._signals.plain_names(), self._tokens.has("&")
        for name in possible_products(names, textbook=self._textbook, writes_and=writes_and):
            if name not in self._signals.whole_names:
                raise InputError(
                    f"{shown(name)} may be the product {' & '.join(factors(name))}, or one input; write "
                    f"{' '.join(factors(name))} for the product, or all({name}) for the one input"
                )

    def source(self, name: str) -> ExpressionSource:
        tokens, signals = self._tokens, self._signals
        found: list[tuple[Formula, LeftSide]] = []
        while tokens.peek():
            if found and tokens.token().is_sign and tokens.token(-1).written == "\n":
                tokens.refuse(
                    "an equation must be on one line; join this to the line above, or name its output"
                )
            if not tokens.take(";"):
                found.append((self._statement(), signals.target))
                if tokens.peek():
                    tokens.expect(";", "an operator or ;")
        if not found:
            raise InputError("the expression is empty; write one as in expr:y = a & ~b")
        unnamed = ["y"] if len(found) == 1 else bus("y", len(found))
        outputs = {target.name or y: formula for (formula, target), y in zip(found, unnamed, strict=True)}
        inputs = signals.inputs()
        if len(outputs) < len(found) or (signals.temporal and not outputs.keys().isdisjoint(inputs)):
            raise InputError("an unnamed output would take a name that is in use; name each output")
        if signals.temporal:
            by_lower_case = {output.lower(): output for output in outputs}
            self._remarks += [
                f"{shown(other)} is an input, and not the output {shown(by_lower_case[other.lower()])}."
                for other in inputs
                if other.lower() in by_lower_case
            ]
        return ExpressionSource(
            name=name,
            inputs=inputs,
            outputs=outputs,
            temporal=signals.temporal,
            start_at_zero={target.name for _, target in found if target.name and target.time > 0},
            weighted=self._comparisons.has_negative_weights,
            noted=self._remarks,
        )

    def _statement(self) -> Formula:
        tokens, start = self._tokens, self._tokens.at
        self._signals.read_target()
        is_unnamed = tokens.at == start and is_name(tokens.peek())
        if is_unnamed and tokens.peek(1) in ("<=", "==") and _starts_operand(tokens.peek(2)):
            tokens.refuse(
                f"write = to define an output, or y = {tokens.peek()} {tokens.peek(1)} ... to compare"
            )
        formula = self._expression()
        self._signals.define(formula)
        return formula

    def _expression(self) -> Formula:
        # One list of operands for each operator. A looser operator closes the tighter ones.
        pending: dict[str, list[Formula]] = {operator: [] for operator in reversed(_OPERATORS)}
        with self._tokens.nested():
            while True:
                is_comparison = self._tokens.at in self._comparisons.starts
                formula = self._comparisons.read() if is_comparison else self._operand()
                following = self._operator()
                for operator, operands in pending.items():
                    operands.append(formula)
                    if operator == following:
                        break
                    if len(operands) > 1:
                        formula = Formula(_OPERATORS[operator], tuple(operands))
                    operands.clear()
                if not following:
                    return formula

    def _operator(self) -> str | None:
        """Take the operator after an operand. Operands side by side, as in A'B, have an AND between them."""
        tokens = self._tokens
        text, written, offset = tokens.token()
        if written == "+" and self._comparisons.open:
            tokens.refuse("inside a comparison + adds, but this part is logic; write | for OR")
        if text in _OPERATORS:
            self._textbook |= written in ("+", "⊕")
            tokens.at += 1
            return text
        if self._signals.has_time(0):
            tokens.refuse("a time belongs to one signal, so give each its own, as in a(t) | b(t)")
        after_constant = tokens.peek(-2 if tokens.peek(-1) == "'" else -1).isdecimal()
        if after_constant or not _starts_operand(text):
            return None
        if (
            _OTHER_OPERATORS.fullmatch(text)
            and _starts_operand(tokens.peek(1))
            and not self._signals.has_time(1)
        ):
            tokens.refuse(
                f"{shown(text)} may be an operator, or an input in a product; write the operator with "
                f"& | ^ and ~, or the product as & {text} &"
            )
        self._textbook = True
        self._run_together |= not tokens.text[offset - 1].isspace()
        return "&"

    def _operand(self) -> Formula:
        tokens = self._tokens
        inverted = False
        while tokens.take("~"):
            inverted = not inverted
        if tokens.take("("):
            formula = self._expression()
            tokens.expect(")", "an operator or )")
        elif tokens.peek() in ("0", "1"):
            # At least 0 of nothing is always true, and at least 1 never is.
            formula = Formula("at_least", (), 1 - tokens.integer())
        elif self._is_call():
            formula = self._call()
        else:
            if self._comparisons.open:
                self._signals.whole_names.add(tokens.peek())
            (formula,) = self._signals.read(slices=False)
        while tokens.take("'"):
            inverted = not inverted
        return Formula("not", (formula,)) if inverted else formula

    def _is_call(self) -> bool:
        """Whether a name before ( is a function. It is not if it looks like a signal, as in A(B + C)."""
        tokens, signals, name = self._tokens, self._signals, self._tokens.peek()
        if tokens.peek(1) != "(" or not name.isidentifier() or signals.has_time(1):
            return False
        if name.lower() in FUNCTIONS or tokens.peek(3) in (",", ")"):
            return True
        is_variables = factors(name) == [name] or possible_products([name], textbook=False, writes_and=False)
        return not (is_variables or name in signals.ports or name in signals.outputs)

    def _call(self) -> Formula:
        tokens, start = self._tokens, self._tokens.at
        function = tokens.peek().lower()
        if function not in FUNCTIONS:
            hint = suggestion(function, FUNCTIONS) or (
                f"; the functions are {', '.join(FUNCTIONS)}. A product needs & here, "
                f"and a time is written as in {tokens.peek()}(t-1)"
            )
            tokens.refuse(f"there is no function {shown(function)}{hint}")
        tokens.at += 2
        count = 0
        if FUNCTIONS[function]:
            count = -tokens.integer() if tokens.take("-") else tokens.integer()
            tokens.expect(",", "a comma and the inputs to count")
        operands: list[Formula] = []
        while not operands or tokens.take(","):
            if tokens.peek(1) in (",", ")"):
                self._signals.whole_names.add(tokens.peek())
            if tokens.peek(1) == "[" and tokens.peek(3) == ":":
                operands += self._signals.read(slices=True)
            else:
                operands.append(self._expression())
            check_limit("the number of a function's inputs", len(operands), MAX_PORTS)
        tokens.expect(")", "a comma or )")
        formula = Formula(function, tuple(operands), count)
        if remark := _pointless_count(formula):
            written = tokens.since(start)
            advice = " Here + means OR; put commas between the inputs to count." if "+" in written else ""
            self._remarks.append(f"{shown(written)} {remark}.{advice}")
        return formula


def _pointless_count(formula: Formula) -> str | None:
    """What is wrong with a count that cannot be what was meant."""
    function, count, size = formula.function, formula.count, len(formula.operands)
    reason = f"it counts {counted(size, 'input')}, and asks for {function.replace('_', ' ')} {count}"
    if (function in ("at_least", "exactly") and count > size) or (function != "at_least" and count < 0):
        return f"can never fire: {reason}"
    if (function == "at_least" and count <= 0) or (function == "at_most" and count >= size):
        return f"always fires: {reason}"
    if function in ("majority", "parity") and size == 1 and formula.operands[0].function == "any":
        return "counts only 1 input"
    return None


def _starts_operand(text: str) -> bool:
    return is_name(text) or text in ("(", "~")
