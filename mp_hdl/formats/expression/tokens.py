"""The tokens of an expression, with each operator in one spelling, and a cursor over them."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from ...errors import InputError, shown
from ...limits import MAX_NESTING, check_limit
from .products import factors, possible_products

NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_NAME = r"[^\W\d]\w*"
_QUOTED_NAME = r'"(?:[^"\n]|"")+"'
_COMMENT = r"(?:#|//).*"
_TOKEN = re.compile(rf"{_COMMENT}|({_NAME}|{_QUOTED_NAME}|{NUMBER.pattern}|&&|\|\||[<>=!]=|\n|\S)")
_OTHER_SPELLINGS = {
    "&": ["&&", "*", "and", "∧", "·", "\N{DOT OPERATOR}", ".", "\N{MULTIPLICATION SIGN}"],
    "|": ["||", "+", "or", "\N{LOGICAL OR}"],
    "^": ["xor", "⊕"],
    "~": ["!", "not", "¬"],
    "'": ["\N{RIGHT SINGLE QUOTATION MARK}", "\N{PRIME}"],
    "-": ["\N{MINUS SIGN}", "\N{EN DASH}"],
    ">=": ["≥"],
    "<=": ["≤"],
    "!=": ["≠"],
    ";": ["\n"],
    "1": ["true"],
    "0": ["false"],
}
_SPELLINGS = {other: usual for usual, others in _OTHER_SPELLINGS.items() for other in others}


class Token(NamedTuple):
    """`text` is the usual spelling of what is `written`. It is empty at the end."""

    text: str
    written: str
    offset: int

    @property
    def is_sign(self) -> bool:
        """Whether it is + or -. The usual spelling of + is |, since in logic it means OR."""
        return self.text == "-" or self.written == "+"


class Tokens:
    """`products` are the names to split into their factors. `in_file` puts a line number in every error."""

    def __init__(self, text: str, products: Collection[str] = (), *, in_file: bool = False) -> None:
        self.text, self._has_lines = text, in_file or "\n" in text
        self.all = [*_split(text, products), Token("", "", len(text))]
        self.at = 0
        self._depth = 0

    def token(self, ahead: int = 0) -> Token:
        return self.all[min(self.at + ahead, len(self.all) - 1)]

    def peek(self, ahead: int = 0) -> str:
        return self.token(ahead).text

    def has(self, text: str) -> bool:
        return any(token.text == text for token in self.all)

    def take(self, text: str) -> bool:
        found = self.peek() == text
        if found:
            self.at += 1
        return found

    def expect(self, text: str, wanted: str) -> None:
        if not self.take(text):
            self.fail(wanted)

    def next(self, fits: Callable[[str], object], wanted: str) -> str:
        if not fits(self.peek()):
            self.fail(wanted)
        self.at += 1
        return self.peek(-1)

    def integer(self) -> int:
        return int(self.next(re.compile("[0-9]{1,9}").fullmatch, "a number of up to 9 digits"))

    def since(self, start: int) -> str:
        """The text from the token at `start` up to the current one."""
        return self.text[self.all[start].offset : self.token(-1).offset + len(self.token(-1).written)]

    @contextmanager
    def nested(self) -> Iterator[None]:
        check_limit("the depth of nesting", self._depth, MAX_NESTING)
        self._depth += 1
        yield
        self._depth -= 1

    def fail(self, wanted: str) -> NoReturn:
        rest = self.text[self.token().offset :].partition("\n")[0]
        self.refuse(f"expected {wanted}, not {shown(rest, 24) if rest else 'the end'}")

    def refuse(self, message: str, at: int | None = None) -> NoReturn:
        """Raise an error about the token with this index; by default, the current one."""
        before = self.text[: self.all[self.at if at is None else at].offset].split("\n")
        line = f"line {len(before)}, " if self._has_lines else ""
        raise InputError(f"{line}column {len(before[-1]) + 1}: {message}")


def is_name(text: str) -> bool:
    return text.isidentifier() or (len(text) > 1 and text.startswith('"'))


def unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if text.startswith('"') else text


def written_names(names: Collection[str]) -> list[str]:
    """The names as an expression spells them: in quotes, where they would be read as something else."""
    products = possible_products(names, textbook=False, writes_and=True)

    def written(name: str) -> str:
        plain = re.fullmatch(rf"({_NAME})(?:\[(?:0|[1-9][0-9]{{0,8}})\])?", name)
        if plain and plain[1].isidentifier() and plain[1].lower() not in _SPELLINGS and name not in products:
            return name
        return '"' + name.replace('"', '""') + '"'

    return list(map(written, names))


def _split(text: str, products: Collection[str]) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        if word := match[1]:
            offset = match.start()
            for part in factors(word) if word in products else [word]:
                yield Token(_SPELLINGS.get(part.lower(), part), part, offset)
                offset += len(part)
