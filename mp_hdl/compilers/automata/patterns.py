"""A regular expression over bytes, as a tree."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

# A set of bytes is an integer with a bit for each byte. As the byte before a place, it may also hold the
# start of the text.
ANY_BYTE = (1 << 256) - 1
TEXT_START = 1 << 256
ANYWHERE = ANY_BYTE | TEXT_START


class Byte(NamedTuple):
    """One of the bytes in a set."""

    allowed: int


class Anchor(NamedTuple):
    """No bytes, at a place that follows one of a set."""

    after: int


class Chain(NamedTuple):
    items: Sequence["Pattern"]


class Choice(NamedTuple):
    options: Sequence["Pattern"]


class Repeat(NamedTuple):
    """With None for `most`, there is no bound."""

    body: "Pattern"
    least: int
    most: int | None

    @property
    def copies(self) -> int:
        """How often the body is written out. Without a bound, the last copy loops."""
        return max(self.least, 1) if self.most is None else self.most


Pattern = Byte | Anchor | Chain | Choice | Repeat


def size(pattern: Pattern) -> int:
    """The bytes, anchors, choices and repeats, with each repeat written out."""
    match pattern:
        case Chain(items):
            return max(1, sum(map(size, items)))
        case Choice(options):
            return 1 + sum(map(size, options))
        case Repeat(body):
            return 1 + pattern.copies * size(body)
    return 1


def simplified(pattern: Pattern) -> Pattern:
    """The same language, in a form whose positions need fewer links."""
    match pattern:
        case Chain(items):
            return Chain([*map(simplified, items)])
        case Choice(options):
            return _choice(map(simplified, options))
        case Repeat(body, least, most):
            body = simplified(body)
            least = 0 if may_be_empty(body) else least
            if most is None:
                return Repeat(_round(body) if least <= 1 else body, least, None)
            if isinstance(body, Repeat) and body.least == 0 and most:
                return Repeat(body.body, 0, body.most and body.most * most)
            return Repeat(body, least, most)
    return pattern


def _choice(options: Iterable[Pattern]) -> Pattern:
    allowed = 0
    others: list[Pattern] = []
    for option in options:
        for part in option.options if isinstance(option, Choice) else [option]:
            if isinstance(part, Byte):
                allowed |= part.allowed
            else:
                others.append(part)
    others += [Byte(allowed)] if allowed or not others else []
    return Choice(others) if others[1:] else others[0]


def _round(body: Pattern) -> Pattern:
    """The least that one round of a loop must do: `(a?b*)*` is `(a|b)*`."""
    match body:
        case Choice(parts) | Chain(parts) if isinstance(body, Choice) or may_be_empty(body):
            return _choice(map(_round, parts))
        case Repeat(inner, least, most) if least <= 1 and most != 0:
            return _round(inner)
    return body


def may_be_empty(pattern: Pattern) -> bool:
    match pattern:
        case Chain(items):
            return all(map(may_be_empty, items))
        case Choice(options):
            return any(map(may_be_empty, options))
    return isinstance(pattern, Repeat) and pattern.least == 0
