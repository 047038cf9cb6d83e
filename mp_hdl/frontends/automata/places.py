"""Anchors, lowered to sets of places.

A *place* lies between two bytes, or at an end of a packet. An anchor holds there or not, by the byte before
the place and the *symbol* after it. A symbol is a byte with its `last` bit on top, or the packet's end.
"""

from collections.abc import Iterator

from .patterns import ANY_BYTE, Anchor

# A set of what may come before a place has a bit for each byte, and one for the start of the packet.
PACKET_START = 1 << 256
_ANY_BEFORE = ANY_BYTE | PACKET_START
_FIELD_BITS = 257

_NEWLINE = 1 << ord("\n")
_WORD = sum(1 << byte for byte in range(128) if chr(byte).isalnum() or chr(byte) == "_")


def symbols(byte_set: int) -> int:
    """The set of symbols with these bytes, whether last in their packet or not."""
    return byte_set | byte_set << 256


def bytes_of(symbol_set: int) -> int:
    return (symbol_set | symbol_set >> 256) & ANY_BYTE


ANY_SYMBOL = symbols(ANY_BYTE)
PACKET_END = 1 << 512
_FINAL_NEWLINE = _NEWLINE << 256

# The kinds of next symbol that anchors tell apart. A set of places is an integer with a field for each kind,
# which holds what may come before. So `&` and `|` give the places where both, or either, hold.
_NEXT_KINDS = (PACKET_END, _FINAL_NEWLINE, _NEWLINE, symbols(_WORD), symbols(ANY_BYTE & ~_WORD & ~_NEWLINE))


def _between(before: int, following: int) -> int:
    """The places that have a member of `before` on their left, and a `following` symbol on their right."""
    return sum(before << (_FIELD_BITS * at) for at, kind in enumerate(_NEXT_KINDS) if kind & following)


_ANY_NEXT = ANY_SYMBOL | PACKET_END
EVERY_PLACE = _between(_ANY_BEFORE, _ANY_NEXT)
_WORD_STARTS = _between(_ANY_BEFORE & ~_WORD, symbols(_WORD))
_WORD_ENDS = _between(_WORD, _ANY_NEXT & ~symbols(_WORD))

PLACES = {
    Anchor.START: _between(PACKET_START, _ANY_NEXT),
    Anchor.LINE_START: _between(PACKET_START | _NEWLINE, _ANY_NEXT),
    Anchor.END: _between(_ANY_BEFORE, PACKET_END),
    Anchor.LAST_LINE_END: _between(_ANY_BEFORE, PACKET_END | _FINAL_NEWLINE),
    Anchor.LINE_END: _between(_ANY_BEFORE, PACKET_END | symbols(_NEWLINE)),
    Anchor.BOUNDARY: _WORD_STARTS | _WORD_ENDS,
    Anchor.NO_BOUNDARY: EVERY_PLACE & ~(_WORD_STARTS | _WORD_ENDS),
}


def sides(places: int) -> Iterator[tuple[int, int]]:
    """A set of places as pairs: what may come before, and the symbols that may then come next."""
    for at, kind in enumerate(_NEXT_KINDS):
        if before := (places >> (_FIELD_BITS * at)) & _ANY_BEFORE:
            yield before, kind
