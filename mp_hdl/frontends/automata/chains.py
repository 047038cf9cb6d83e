"""Finding the chains of equal positions that never hold two matches at once, and giving each a counter.

In `key=[0-9]{500}` a second match needs an `=`, which ends the first. In `a.{500}` both go on, and each needs
its own neuron. The test is a backward search of the automaton's product with itself.
"""

from collections.abc import Iterator, Mapping
from itertools import product

from .counters import Follows, RepeatCounter
from .patterns import ANY_BYTE, LONG_REPEAT
from .places import bytes_of
from .positions import GlushkovAutomaton, NfaState
from .thompson import START

# A search that takes more steps than this leaves its chain as it is.
_MOST_STEPS = 20_000


def count_chains(automaton: GlushkovAutomaton) -> None:
    states = automaton.states
    for chain in [chain for chain in _long_chains(automaton) if not _may_overlap(states, chain)]:
        first, *middle, last = chain
        states[last] = NfaState(
            states[last].allowed, {first}, counter=RepeatCounter(Follows.ONLY, len(chain))
        )
        for number in middle:
            del states[number]


def _long_chains(automaton: GlushkovAutomaton) -> Iterator[list[int]]:
    """Runs of positions with the same symbols, in which each but the last leads only to the next."""
    states, successor = automaton.states, {}
    for number, followers in automaton.followers().items():
        state = states.get(number)
        if not state or not state.allowed or state.counter or len(followers) != 1:
            continue
        if states.get(followers[0]) == NfaState(state.allowed, {number}):
            successor[number] = followers[0]
    for number in sorted(successor.keys() - successor.values()):
        chain = [number]
        while chain[-1] in successor:
            chain.append(successor[chain[-1]])
        if len(chain) >= LONG_REPEAT:
            yield chain


def _may_overlap(states: Mapping[int, NfaState], chain: list[int]) -> bool:
    """Whether the chain's first position may be on together with a later one. In doubt, it may."""
    first, later = chain[0], chain[-1]

    def sources(number: int) -> set[int] | None:
        # One looping state stands for all the later positions, and likewise for a counter.
        state = states[number]
        if number == later:
            return {first, later}
        if state.allowed is None or state.sources is None:
            return None
        return state.sources | {number} if state.counter else state.sources

    def taken(number: int) -> int:
        return bytes_of(allowed) if (allowed := states[number].allowed) else ANY_BYTE

    # Each entry is two states that would be on together, and a set that their byte would be in.
    waiting = [(first, later, ANY_BYTE)]
    seen = set(waiting)
    while waiting:
        a, b, required = waiting.pop()
        if START in (a, b):
            if a == b:
                return True
        elif taken(a) & taken(b) & required:
            before_a, before_b = sources(a), sources(b)
            if (
                before_a is None
                or before_b is None
                or len(seen) + len(before_a) * len(before_b) > _MOST_STEPS
            ):
                return True
            fresh = set(product(before_a, before_b, [states[a].after & states[b].after])) - seen
            seen |= fresh
            waiting += fresh
    return False
