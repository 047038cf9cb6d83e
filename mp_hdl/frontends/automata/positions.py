"""The Glushkov automaton of some patterns: an NFA with a state for each position, and no empty moves.

1. `thompson` walks the patterns, and joins their positions by junctions.
2. `_EpsilonRemoval` links each position straight to the positions behind its junctions. An anchor on the way
   becomes a test of the two bytes around it, and a position whose links need different tests is split.
3. `_merge_suffixes` merges common suffixes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import InputError
from .counters import RepeatCounter
from .patterns import ANY_BYTE, Pattern
from .places import ANY_SYMBOL, EVERY_PLACE, PACKET_END, PACKET_START, sides, symbols
from .rewriting import simplified
from .thompson import EVERYWHERE, START, EpsilonNfa, Junction, Position

# A junction with more sources than this stays a neuron of its own, if several nodes read it.
_WIDEST_DISSOLVED = 48
MAX_LINKS = 3_000_000
WHATEVER_FOLLOWS = ANY_SYMBOL | PACKET_END


@dataclass(slots=True)
class NfaState:
    """On at an `allowed` symbol, if a source was on at the byte before, and that byte is in the set `after`.

    A junction has None for `allowed`. None for `sources` means at every place.
    """

    allowed: int | None
    sources: set[int] | None
    after: int = ANY_BYTE
    counter: RepeatCounter | None = None


class GlushkovAutomaton(NamedTuple):
    """A source is a key of `states`, or START.

    Each output has its *endings*: states that test the symbol after a match, which may be the packet's end.
    """

    states: dict[int, NfaState]
    outputs: dict[str, list[NfaState]]

    def with_endings(self) -> Iterator[tuple[int, NfaState]]:
        """The states by number, and then the endings under negative numbers."""
        endings = [ending for endings in self.outputs.values() for ending in endings]
        yield from self.states.items()
        yield from enumerate(endings, -len(endings))

    def followers(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {number: [] for number in (START, *self.states)}
        for number, state in self.with_endings():
            for source in state.sources or ():
                found[source].append(number)
        return found


def automaton(
    patterns: Mapping[str, Pattern], *, junctions_in_loops: bool, fanin: int | None, counters: bool
) -> GlushkovAutomaton:
    """Without `junctions_in_loops`, every loop goes straight from position to position."""
    nfa = EpsilonNfa(counters=counters)
    ends = {}
    for output, pattern in patterns.items():
        ended, empty = nfa.walk(simplified(pattern), EVERYWHERE)
        ends[output] = nfa.join(ended, nfa.only_at(EVERYWHERE, empty))
    found = _EpsilonRemoval(nfa, junctions_in_loops).automaton(ends)
    _merge_suffixes(found, fanin)
    return found


class _Links(NamedTuple):
    """The nodes that lead to an entry: at every place, and through anchors at some places only."""

    direct: set[int]
    anchored: dict[int, int]


class _EpsilonRemoval:
    """Follows junctions back to the positions behind them (the epsilon closure). Wide junctions are kept."""

    def __init__(self, nfa: EpsilonNfa, junctions_in_loops: bool) -> None:
        self.nfa = nfa
        self.kept = self._wide_junctions(set() if junctions_in_loops else nfa.looping)
        self.needs_direct_links = bool(nfa.looping) and not junctions_in_loops
        self.steps = 0

    def automaton(self, ends: Mapping[str, int]) -> GlushkovAutomaton:
        outputs = {
            output: self.split(WHATEVER_FOLLOWS, self.behind([end], set())) for output, end in ends.items()
        }
        parts: dict[int, list[NfaState]] = {}
        entries: dict[int, _Links] = {}
        waiting = [source for endings in outputs.values() for end in endings for source in end.sources or ()]
        while waiting:
            if (number := waiting.pop()) == START or number in parts:
                continue
            node = self.nfa.nodes[number]
            if isinstance(node, Junction):
                parts[number] = [NfaState(None, self.behind(node.sources, self.kept).direct)]
            elif node.counter:
                parts[number] = [NfaState(symbols(node.allowed), {node.entry}, counter=node.counter)]
            else:
                if node.entry not in entries:
                    entries[node.entry] = self.behind([node.entry], self.kept)
                parts[number] = self.split(symbols(node.allowed), entries[node.entry])
            for state in parts[number]:
                waiting += state.sources or ()
                self.spend(len(state.sources or ()))
        return self._numbered(parts, outputs)

    def behind(self, nodes: Iterable[int], kept: set[int]) -> _Links:
        """The positions and kept junctions that turn these nodes on. EVERYWHERE may be among them."""
        found: dict[int, int] = defaultdict(int)
        waiting = [(number, EVERY_PLACE) for number in nodes]
        seen = set(waiting)
        while waiting:
            number, places = waiting.pop()
            node = self.nfa.nodes[number]
            is_kept = number in kept and places == EVERY_PLACE
            if isinstance(node, Position) or number == EVERYWHERE or is_kept:
                found[number] |= places
            elif places := places & node.places:
                fresh = {(source, places) for source in node.sources} - seen
                seen |= fresh
                waiting += sorted(fresh)
        self.spend(len(seen) - 1)
        anchored = {number: places for number, places in found.items() if places != EVERY_PLACE}
        return _Links(found.keys() - anchored, anchored)

    def split(self, allowed: int, links: _Links) -> list[NfaState]:
        """A position's states: one for each test that its links need."""
        if EVERYWHERE in links.direct:
            return [NfaState(allowed, None)]
        if not links.anchored:
            return [NfaState(allowed, links.direct)]
        taken: dict[tuple[int, int], int] = defaultdict(int)  # The next symbols, by source and byte before.
        for number, places in links.anchored.items():
            for before, following in sides(places):
                for link in self._sources_after(number, before) if allowed & following else ():
                    taken[link] |= allowed & following
        groups: dict[tuple[int, int], set[int]] = defaultdict(set)  # The sources that need each test.
        for (source, after), following in taken.items():
            groups[following, after].add(source)
        # The byte before needs no test where the sources take no other bytes anyway.
        for (following, after), sources in list(groups.items()):
            if after != ANY_BYTE and not any(self._bytes(source) & ~after for source in sources):
                groups[following, ANY_BYTE] |= groups.pop((following, after))
        groups[allowed, ANY_BYTE] |= links.direct
        if allowed & PACKET_END:  # No match ends before the first byte.
            groups = {test: sources - {START} for test, sources in groups.items()}
        return [
            NfaState(following, None if EVERYWHERE in sources else sources, after)
            for (following, after), sources in groups.items()
            if sources
        ]

    def _sources_after(self, number: int, before: int) -> Iterator[tuple[int, int]]:
        """A node, at places that follow a member of `before`: sources, each with a test of the last byte."""
        after = before & ANY_BYTE
        if number != EVERYWHERE:
            if self._bytes(number) & after:
                yield number, after
        elif before == ANY_BYTE | PACKET_START:
            yield EVERYWHERE, ANY_BYTE
        else:
            if before & PACKET_START:
                yield START, ANY_BYTE
            if after:  # An anchor that starts a pattern needs a position for the byte before it.
                yield self.nfa.add(Position(after, EVERYWHERE)), ANY_BYTE

    def _bytes(self, number: int) -> int:
        """The bytes after which a node may be on."""
        node = self.nfa.nodes[number]
        return node.allowed if isinstance(node, Position) else ANY_BYTE

    def _numbered(
        self, parts: Mapping[int, list[NfaState]], outputs: dict[str, list[NfaState]]
    ) -> GlushkovAutomaton:
        """Give each part of a split position a number, and let its followers read them all."""
        found = GlushkovAutomaton({}, outputs)
        renumbered: dict[int, range] = {}
        unused = len(self.nfa.nodes)
        for number, states in parts.items():
            if len(states) == 1:
                found.states[number] = states[0]
            else:
                renumbered[number] = range(unused, unused + len(states))
                found.states.update(zip(renumbered[number], states, strict=True))
                unused += len(states)
        if renumbered:
            for _, state in found.with_endings():
                if state.sources:
                    state.sources = {new for old in state.sources for new in renumbered.get(old, [old])}
        return found

    def spend(self, steps: int) -> None:
        """Count work against the limit, since removing empty moves can take quadratic time."""
        self.steps += steps
        if self.steps > MAX_LINKS:
            advice = "; --timing cycle needs fewer" if self.needs_direct_links else ""
            raise InputError(
                f"linking the positions must take at most {MAX_LINKS:,} steps, but here very many of them "
                f"may follow very many others{advice}"
            )

    def _wide_junctions(self, dissolved: set[int]) -> set[int]:
        """The junctions that are cheaper to keep than to copy into each reader, apart from `dissolved`."""
        junctions = {number: node for number, node in enumerate(self.nfa.nodes) if isinstance(node, Junction)}
        readers: dict[int, list[int]] = defaultdict(list)
        for number, node in enumerate(self.nfa.nodes):
            for source in node.sources if isinstance(node, Junction) else [node.entry]:
                readers[source].append(number)
        # An anchor's test belongs to the position that comes next, so no junction behind an anchor is kept.
        anchored = {number for number, junction in junctions.items() if junction.places != EVERY_PLACE}
        waiting = list(anchored)
        while waiting:
            fresh = (junctions.keys() & readers[waiting.pop()]) - anchored
            anchored |= fresh
            waiting += fresh
        widths, kept = [1] * len(self.nfa.nodes), set()
        for number, junction in junctions.items():
            width = sum(widths[source] for source in junction.sources)
            may_stay = number not in dissolved and number not in anchored
            if width > _WIDEST_DISSOLVED and len(readers[number]) > 1 and may_stay:
                kept.add(number)
            else:
                widths[number] = min(width, _WIDEST_DISSOLVED + 1)
        return kept


def _merge_suffixes(found: GlushkovAutomaton, fanin: int | None) -> None:
    """Merge the positions that take the same bytes and lead to the same states."""
    states = found.states
    followers = found.followers()
    merged: dict[int, int] = {}
    suffixes: dict[tuple[int, int, frozenset[int]], int] = {}
    grown: set[int] = set()
    for number in sorted(states, reverse=True):
        state = states[number]
        if state.allowed is None or state.counter:
            continue
        # To compare self-loops, write each as a link to START, which is never a real follower.
        leads_to = frozenset(START if to == number else merged.get(to, to) for to in followers[number])
        first = suffixes.setdefault((state.allowed, state.after, leads_to), number)
        if first == number:
            continue
        kept = states[first]
        if kept.sources is None or state.sources is None:
            kept.sources = None
        elif fanin and len(kept.sources) + len(state.sources) >= fanin:
            suffixes[state.allowed, state.after, leads_to] = number
            continue
        else:
            # Positions with one entry share their set of sources, so the first merge copies it.
            kept.sources = kept.sources if first in grown else set(kept.sources)
            kept.sources |= state.sources
            grown.add(first)
        merged[number] = first
        del states[number]
    if merged:
        for _, state in found.with_endings():
            if state.sources:
                state.sources = {merged.get(source, source) for source in state.sources}
