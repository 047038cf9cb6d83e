r"""From the text of one regular expression to its syntax tree.

The syntax is that of Python's `re`, plus POSIX classes and what `pcre` adds. Python's own parser reads it,
after `_prepared` has respelt what it would not tell apart. Surrogates, which are no characters, serve as the
markers: the byte `\xe9` becomes U+DCE9, as with `surrogateescape`, and a POSIX class one from U+D800 up.
"""

import re
import sys
import warnings
from collections.abc import Iterable
from functools import cache, lru_cache, partial
from importlib import import_module
from typing import Any

from ...errors import InputError, located, shown, suggestion
from ...frontends.automata.patterns import (
    Alternation,
    Anchor,
    CharacterClass,
    Concatenation,
    Pattern,
    Repeat,
)
from ...limits import check_limit
from .pcre import POSIX_ITEM, as_python

# The parser is private, but no other reads Python's syntax exactly. The tests compare the result with `re`.
_parser = import_module("re._parser")

MAX_LENGTH = 2_000_000
MAX_NESTING = 100

_REFUSED = {
    "GROUPREF": "a back-reference",
    "GROUPREF_EXISTS": "a conditional back-reference",
    "ASSERT": "look-around",
    "ASSERT_NOT": "look-around",
    "FAILURE": "look-around",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repeat",
}
_ANCHORS = {
    "AT_BEGINNING_STRING": Anchor.START,
    "AT_END_STRING": Anchor.END,
    "AT_BOUNDARY": Anchor.BOUNDARY,
    "AT_NON_BOUNDARY": Anchor.NO_BOUNDARY,
}
# PCRE's flag for a $ that does not match before a final newline. `re` has no use for this bit.
DOLLAR_END_ONLY = 1 << 20
_NAMED_CLASSES = {
    "alnum": "[0-9A-Za-z]",
    "alpha": "[A-Za-z]",
    "ascii": r"[\0-\x7f]",
    "blank": r"[ \t]",
    "cntrl": r"[\0-\x1f\x7f]",
    "digit": "[0-9]",
    "graph": "[!-~]",
    "lower": "[a-z]",
    "print": "[ -~]",
    "punct": r"[!-/:-@\[-`{-~]",
    "space": r"[ \t-\r]",
    "upper": "[A-Z]",
    "word": "[0-9A-Za-z_]",
    "xdigit": "[0-9A-Fa-f]",
}
_POSIX_NAMES = [*_NAMED_CLASSES, *(f"^{name}" for name in _NAMED_CLASSES)]
_SURROGATES = range(0xD800, 0xE000)
_POSIX_MARKERS = dict(zip(_SURROGATES, _POSIX_NAMES, strict=False))
_BYTE_OFFSET = 0xDC00
_BYTE_MARKERS = range(_BYTE_OFFSET + 0x80, _BYTE_OFFSET + 0x100)

_HIGH_BYTE = r"\\x(?P<hex>[89a-fA-F][0-9a-fA-F])|\\(?P<octal>[23][0-7][0-7])"
_CLASS = rf"\[\^?\]?(?:{POSIX_ITEM}|\\.|[^\]])*+\]?"
_TOKEN = re.compile(rf"{_HIGH_BYTE}|\\.|\(\?#[^)]*|(?P<class>{_CLASS})|[\udc80-\udcff]", re.DOTALL)
_TOKEN_IN_CLASS = re.compile(rf"{_HIGH_BYTE}|\\.|(?P<posix>{POSIX_ITEM})", re.DOTALL)
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]|\\[uUN]")
_REST_OF_NESTED_CLASS = re.compile(r"(?:\[[^\[\]]*\])?\]")

Range = tuple[int, int]
Items = Iterable[tuple[Any, Any]]


def parse(text: str, flags: int = 0, *, delimited: bool = False) -> Pattern:
    """`flags` are those of `re`, for the whole pattern. `delimited` says that it stood between slashes."""
    check_limit("the length of a pattern", len(text), MAX_LENGTH)
    with located(shown(text)):
        prepared = _prepared(as_python(text, verbose=bool(flags & re.VERBOSE), vertical_space=delimited))
    try:
        with warnings.catch_warnings(record=True, action="always") as doubts:
            parsed = _parser.parse(prepared, flags)
    except RecursionError:
        raise InputError(f"the depth of nesting must be at most {MAX_NESTING}, not far more") from None
    except (re.error, OverflowError, ValueError) as error:
        # A position in the prepared text would mislead.
        cause = error.msg if isinstance(error, re.error) and prepared != text else error
        raise InputError(f"{shown(text)} is not a regular expression: {cause}") from None
    with located(shown(text)):
        if any(str(doubt.message).startswith("Possible set") for doubt in doubts):
            raise InputError(
                "in a class, &&, --, || and ~~ are set operations in some dialects and plain characters in "
                "others; list the class's members, with a backslash before these characters"
            )
        return _sequence(parsed, parsed.state.flags, 0)


def _prepared(text: str) -> str:
    return _TOKEN.sub(partial(_prepared_token, has_characters=bool(_BEYOND_ASCII.search(text))), text)


def _prepared_token(token: re.Match[str], has_characters: bool) -> str:
    text = token[0]
    if token["class"]:
        _check_class(token)
        text = "[" + _TOKEN_IN_CLASS.sub(_marker, text[1:])
    elif token["hex"] or token["octal"]:
        text = _marker(token)
    elif text not in (r"\D", r"\S", r"\W") and ord(text[0]) not in _BYTE_MARKERS:
        return text
    # The parser joins `é|\W` into one class, where \W would take a character for a byte. A group stops that.
    return f"({text})" if has_characters else text


def _check_class(token: re.Match[str]) -> None:
    text = token[0]
    if text.startswith("[:") and text.endswith(":]") and text[2:-2] in _POSIX_NAMES:
        raise InputError(f"a POSIX class goes inside a class, so write [{text}]")
    opens_twice = text.startswith("[[") and text != "[[]" and not re.match(POSIX_ITEM, text[1:])
    if opens_twice and _REST_OF_NESTED_CLASS.match(token.string, token.end()):
        raise InputError(
            r"[[ starts a class inside a class in some dialects and a class that holds [ in others; "
            r"write one class, with \[ for the character"
        )


def _marker(token: re.Match[str]) -> str:
    """The escape that stands for a byte beyond ASCII or a POSIX class. Any other token stays as it is."""
    if token["hex"]:
        return rf"\u{_BYTE_OFFSET + int(token['hex'], 16):x}"
    if token["octal"]:
        return rf"\u{_BYTE_OFFSET + int(token['octal'], 8):x}"
    if not token["posix"]:
        return token[0]
    name = token[0][2:-2]
    if not token[0].startswith("[:"):
        raise InputError(f"the POSIX collating element {shown(token[0])} is not supported")
    if name not in _POSIX_NAMES:
        raise InputError(f"there is no POSIX class {shown(name)}{suggestion(name, _POSIX_NAMES)}")
    if re.match(r"-[^\]]", token.string[token.end() : token.end() + 2]):
        raise InputError(rf"a range cannot start at {token[0]}; write \- for the character")
    return rf"\u{_SURROGATES[_POSIX_NAMES.index(name)]:x}"


def _sequence(items: Items, flags: int, depth: int) -> Pattern:
    check_limit("the depth of nesting", depth, MAX_NESTING)
    parts = [_item(str(operator), value, flags, depth + 1) for operator, value in items]
    return parts[0] if len(parts) == 1 else Concatenation(parts)


def _item(operator: str, value: Any, flags: int, depth: int) -> Pattern:
    match str(value) if operator == "AT" else operator:
        case "LITERAL":
            return _literal(value, flags)
        case "NOT_LITERAL":
            return _literal(value, flags)._replace(negated=True)
        case "ANY":
            return CharacterClass(() if flags & re.DOTALL else ((ord("\n"), ord("\n")),), negated=True)
        case "IN":
            return _class(value, flags)
        case "AT_BEGINNING":
            return Anchor.LINE_START if flags & re.MULTILINE else Anchor.START
        case "AT_END" if flags & re.MULTILINE:
            return Anchor.LINE_END
        case "AT_END":
            return Anchor.END if flags & DOLLAR_END_ONLY else Anchor.LAST_LINE_END
        case name if name in _ANCHORS:
            return _ANCHORS[name]
        case "BRANCH":
            return Alternation([_sequence(option, flags, depth) for option in value[1]])
        case "SUBPATTERN":
            _, added, removed, body = value
            return _sequence(body, (flags | added) & ~removed, depth)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, body = value
            return Repeat(_sequence(body, flags, depth), least, None if most == _parser.MAXREPEAT else most)
        case other:
            raise InputError(f"{_REFUSED.get(other, other)} is not supported")


@lru_cache(maxsize=4096)
def _literal(code: int, flags: int) -> CharacterClass:
    return _class([("LITERAL", code)], flags)


def _class(items: Items, flags: int) -> CharacterClass:
    """A class is of characters if it names one beyond ASCII, and otherwise of bytes."""
    negated, ignore_case = False, bool(flags & re.IGNORECASE)
    written: list[Range] = []
    names: list[str] = []
    for operator, value in items:
        match str(operator):
            case "NEGATE":
                negated = True
            case "LITERAL" if value in _POSIX_MARKERS:
                names.append(_POSIX_MARKERS[value])
            case "LITERAL":
                written.append((value, value))
            case "RANGE":
                written.append(value)
            case _:  # \d is CATEGORY_DIGIT, and \D is CATEGORY_NOT_DIGIT.
                names.append(str(value).removeprefix("CATEGORY_").replace("NOT_", "^").lower())
    utf8 = _names_characters([code for ends in written for code in ends])
    ranges = written if utf8 else [(low & 0xFF, high & 0xFF) for low, high in written]
    if utf8 and ignore_case and not flags & re.ASCII:
        ranges += _other_cases(ranges)
    for name in names:
        if ignore_case:
            name = re.sub("lower|upper", "alpha", name)
        ranges += _named_ranges(name, sys.maxunicode if utf8 else 0xFF)
    return CharacterClass(tuple(ranges), negated, ignore_case, utf8)


def _names_characters(codes: list[int]) -> bool:
    """Whether these members and ends of ranges hold a character beyond ASCII."""
    if any(code in _SURROGATES and code not in _BYTE_MARKERS for code in codes):
        raise InputError("a range must end at a character, not at a POSIX class or a surrogate")
    characters = [chr(code) for code in codes if code > 0x7F and code not in _BYTE_MARKERS]
    high_bytes = [code - _BYTE_OFFSET for code in codes if code in _BYTE_MARKERS]
    if characters and high_bytes:
        raise InputError(
            rf"a class holds characters or bytes, but this one has both {shown(characters[0])} and "
            rf"\x{high_bytes[0]:x}; write \u{high_bytes[0]:04x} for that character, or join two classes by |"
        )
    return bool(characters)


@cache
def _named_ranges(name: str, last: int) -> tuple[Range, ...]:
    """The members of a POSIX class up to `last`. The name of a complement starts with ^."""
    members = _NAMED_CLASSES[name.removeprefix("^")]
    complement = name.startswith("^")
    if complement:
        members = "[^" + members[1:]
    runs = re.finditer(members + "+", "".join(map(chr, range(0x80))))
    ranges = tuple((run.start(), run.end() - 1) for run in runs)
    return (*ranges, (0x80, last)) if complement else ranges


def _other_cases(ranges: list[Range]) -> list[Range]:
    """The letters beyond ASCII that `re` takes for these when it ignores case."""
    members = "".join(f"{chr(max(low, 0x80))}-{chr(high)}" for low, high in ranges if high > 0x7F)
    return [(ord(letter), ord(letter)) for letter in re.findall(f"(?i)[{members}]", _cased_letters())]


@cache
def _cased_letters() -> str:
    # Only Unicode's first two planes have letters with case.
    return "".join(letter for letter in map(chr, range(0x80, 0x20000)) if letter.lower() != letter.upper())
