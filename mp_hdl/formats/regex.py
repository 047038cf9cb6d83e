"""Regular expressions in Python's syntax, over bytes: `regex:TEXT`, and files with one on each line."""

import re
import string
import warnings
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from ..compilers.automata.matchers import matcher
from ..compilers.automata.patterns import (
    ANY_BYTE,
    TEXT_START,
    Anchor,
    Byte,
    Chain,
    Choice,
    Pattern,
    Repeat,
    size,
)
from ..compilers.options import Options
from ..errors import InputError, located, shown
from ..files import read_text
from ..limits import check_limit
from ..network import Network
from ..progress import log, step

# The parser is private, but no other reads Python's syntax exactly. The tests compare the result with `re`.
_parser = import_module("re._parser")

MAX_SIZE = 500_000
MAX_NESTING = 100

_REFUSED = {
    "GROUPREF": "a back-reference",
    "GROUPREF_EXISTS": "a conditional back-reference",
    "ASSERT": "look-around",
    "ASSERT_NOT": "look-around",
    "FAILURE": "look-around",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repeat",
    "AT_END": "the end anchor $",
    "AT_END_STRING": r"the end anchor \Z",
    "AT_BOUNDARY": r"the word boundary \b",
    "AT_NON_BOUNDARY": r"the word boundary \B",
}
_CATEGORIES = {
    "DIGIT": string.digits,
    "SPACE": string.whitespace,
    "WORD": string.ascii_letters + string.digits + "_",
}
_NEWLINE = 1 << ord("\n")
_CAPITALS = (1 << 26) - 1 << ord("A")
_SPLIT_CHARACTER = re.compile(r"[^\0-\x7f](?=[*+?]|\{[\d,]+\}|[^\[\]]{0,200}(?<!\\)\])")


def load_text(text: str, options: Options) -> Network:
    pattern = _parse(text, "regex")
    _check_size(size(pattern))
    with step("compiling the pattern"):
        return matcher("regex", {"match": pattern}, options)


def load(path: Path, options: Options) -> Network:
    patterns: dict[str, Pattern] = {}
    total = 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.isspace():
            log.warning(
                "%s: line %d holds only white space, so it is skipped; write a space as [ ]", path, number
            )
        if not line.strip():
            continue
        with located(f"line {number}"):
            if line[-1].isspace():
                log.warning("%s: line %d: the white space at its end is part of the pattern", path, number)
            pattern = patterns[f"match[{len(patterns)}]"] = _parse(line, f"{path}: line {number}")
            _check_size(total := total + size(pattern))
    if not patterns:
        raise InputError("the file holds no pattern; write one on each line")
    with step(f"compiling {len(patterns):,} patterns"):
        return matcher(path.stem, patterns, options)


def _check_size(total: int) -> None:
    check_limit("the number of positions and operators, with repeats written out,", total, MAX_SIZE)


def _parse(text: str, place: str) -> Pattern:
    check_limit("the length of a pattern", len(text), 4 * MAX_SIZE)
    try:
        with warnings.catch_warnings(record=True) as doubts:
            warnings.simplefilter("always")
            parsed = _parser.parse(text.encode(errors="surrogateescape"))
    except RecursionError:
        raise InputError(f"the depth of nesting must be at most {MAX_NESTING}, not far more") from None
    except (re.error, OverflowError, ValueError) as error:
        raise InputError(f"{shown(text)} is not a regular expression: {error}") from None
    try:
        pattern = _chain(parsed, parsed.state.flags, 0)
    except InputError as error:
        raise InputError(f"{shown(text)}: {error}") from None
    for doubt in doubts[:1]:
        log.warning(
            "%s: %s is read as Python reads it, with this warning: %s", place, shown(text), doubt.message
        )
    if split := _SPLIT_CHARACTER.search(text):
        advice = "is several bytes, which a class or a repeat takes one at a time; to keep it whole, write"
        log.warning("%s: %s %s (?:%s)", place, shown(split[0]), advice, split[0])
    return pattern


def _chain(items: Iterable[tuple[Any, Any]], flags: int, depth: int) -> Pattern:
    check_limit("the depth of nesting", depth, MAX_NESTING)
    if flags & re.LOCALE:
        raise InputError("the locale flag (?L) is not supported")
    parts = [_item(str(operator), value, flags, depth + 1) for operator, value in items]
    return parts[0] if len(parts) == 1 else Chain(parts)


def _item(operator: str, value: Any, flags: int, depth: int) -> Pattern:
    match str(value) if operator == "AT" else operator:
        case "LITERAL":
            return Byte(_cased(1 << value, flags))
        case "NOT_LITERAL":
            return Byte(_cased(1 << value, flags) ^ ANY_BYTE)
        case "ANY":
            return Byte(ANY_BYTE if flags & re.DOTALL else ANY_BYTE ^ _NEWLINE)
        case "IN":
            return Byte(_class(value, flags))
        case "AT_BEGINNING":
            return Anchor(TEXT_START | _NEWLINE if flags & re.MULTILINE else TEXT_START)
        case "AT_BEGINNING_STRING":
            return Anchor(TEXT_START)
        case "BRANCH":
            return Choice([_chain(option, flags, depth) for option in value[1]])
        case "SUBPATTERN":
            _, added, removed, body = value
            return _chain(body, (flags | added) & ~removed, depth)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, body = value
            return Repeat(_chain(body, flags, depth), least, None if most == _parser.MAXREPEAT else most)
        case other:
            raise InputError(f"{_REFUSED.get(other, other)} is not supported")


def _class(items: Iterable[tuple[Any, Any]], flags: int) -> int:
    allowed = negation = 0
    for operator, value in items:
        match str(operator):
            case "NEGATE":
                negation = ANY_BYTE
            case "LITERAL":
                allowed |= 1 << value
            case "RANGE":
                allowed |= (2 << value[1]) - (1 << value[0])
            case _:
                named = sum(1 << byte for byte in _CATEGORIES[str(value).rpartition("_")[2]].encode())
                allowed |= named ^ ANY_BYTE if "_NOT_" in str(value) else named
    return _cased(allowed, flags) ^ negation


def _cased(allowed: int, flags: int) -> int:
    if not flags & re.IGNORECASE:
        return allowed
    letters = (allowed | allowed >> 32) & _CAPITALS
    return allowed | letters | letters << 32
