"""Two-level minimisation of several functions at once, by the EXPAND and IRREDUNDANT steps of Espresso.

Each cube is expanded to a prime, a greedy set cover chooses among the primes, and redundant ones are dropped.
"""

import heapq
from collections.abc import Iterator, Sequence

from .cubes import Cover, Cube
from .truth_tables import members

# Past these sizes, fewer cubes are expanded and fewer orders of literals are tried.
_THOROUGH_CUBES = 300
_THOROUGH_LITERALS = 16
_MOST_SHARED_CUBES = 2000


class Function:
    """An on-set (`required`), don't-cares (`optional`) and an off-set (`forbidden`; by default, the rest)."""

    def __init__(
        self, required: Sequence[Cube], optional: Sequence[Cube] = (), forbidden: Sequence[Cube] | None = None
    ) -> None:
        self.optional = Cover(optional)
        self.required = Cover(cube for cube in required if not (optional and self.optional.covers(cube)))
        self._forbidden = None if forbidden is None else Cover(forbidden)
        self._allowed = Cover([*required, *optional] if forbidden is None else ())

    def allows(self, cube: Cube) -> bool:
        """Whether the cube is an implicant."""
        if self._forbidden is not None:
            return not self._forbidden.meeting(cube)
        return self._allowed.covers(cube)


def minimise(functions: Sequence[Function]) -> list[list[Cube]]:
    """A cover for each function, with few different cubes among them all."""
    own = list(_expanded_alone(functions))
    shared = list(_expanded_together(functions)) if len(functions) > 1 else []
    choices = [_choose(functions, candidates) for candidates in (own + shared, shared) if candidates]
    return min(choices, key=lambda covers: len(set().union(*covers)), default=[[] for _ in functions])


def _expanded_alone(functions: Sequence[Function]) -> Iterator[Cube]:
    """Each function's own primes. In a long cover, a cube that an earlier prime holds is passed over."""
    for function in functions:
        uncovered = function.required.all
        by_size = sorted(enumerate(function.required.cubes), key=lambda pair: pair[1].support.bit_count())
        for at, cube in by_size:
            if len(by_size) <= _THOROUGH_CUBES or uncovered >> at & 1:
                prime = _expand(cube, [function], uncovered)
                uncovered &= ~function.required.inside(prime)
                yield prime


def _expanded_together(functions: Sequence[Function]) -> Iterator[Cube]:
    """Each required cube, expanded as far as all the functions that require it allow."""
    sharers: dict[Cube, list[Function]] = {}
    for function in functions:
        for cube in function.required.cubes:
            sharers.setdefault(cube, []).append(function)
    if len(sharers) <= _MOST_SHARED_CUBES:
        yield from (_expand(cube, sharing, sharing[0].required.all) for cube, sharing in sharers.items())


def _choose(functions: Sequence[Function], candidates: Sequence[Cube]) -> list[list[Cube]]:
    """Take the cube that holds the most uncovered cubes until none is left. `users` may use each cube."""
    users = {
        cube: [
            at
            for at, function in enumerate(functions)
            if function.required.meeting(cube) and function.allows(cube)
        ]
        for cube in dict.fromkeys(candidates)
    }
    uncovered = [function.required.all for function in functions]

    def gain(cube: Cube) -> int:
        return sum((functions[at].required.inside(cube) & uncovered[at]).bit_count() for at in users[cube])

    # A cube's gain only falls, so one that still leads after a recount is the best.
    queue = sorted((-gain(cube), cube) for cube in users)
    chosen = []
    while queue:
        stale, cube = heapq.heappop(queue)
        now = gain(cube)
        if 0 < now < -stale:
            heapq.heappush(queue, (-now, cube))
        elif now:
            chosen.append(cube)
            for at in users[cube]:
                uncovered[at] &= ~functions[at].required.inside(cube)
    return _irredundant(functions, {cube: users[cube] for cube in chosen})


def _irredundant(functions: Sequence[Function], users: dict[Cube, list[int]]) -> list[list[Cube]]:
    """Drop the cubes that no function needs, which saves a gate; then each function's own spare ones."""
    covers = [
        _Trimmed(function, [cube for cube in users if at in users[cube]])
        for at, function in enumerate(functions)
    ]
    for cube in reversed(users):
        if all(covers[at].can_spare(cube) for at in users[cube]):
            for at in users[cube]:
                covers[at].drop(cube)
    if len(covers) > 1:
        for cover in covers:
            for cube in reversed(list(cover.kept)):
                if cover.can_spare(cube):
                    cover.drop(cube)
    return [list(cover.kept) for cover in covers]


def _expand(cube: Cube, functions: Sequence[Function], wanted: int) -> Cube:
    """The cube as a prime. The first literal to go is that whose loss takes in the most `wanted` cubes."""
    required = functions[0].required
    literals = list(members(cube.support))
    while literals:
        taken_in = {i: (required.inside(cube.without(i)) & wanted).bit_count() for i in literals}
        literals.sort(key=taken_in.__getitem__)
        while literals:
            wider = cube.without(literals.pop())
            if all(function.allows(wider) for function in functions):
                cube = wider
                if len(literals) <= _THOROUGH_LITERALS:
                    break
    return cube


class _Trimmed:
    """A function's cover, from which cubes are dropped."""

    def __init__(self, function: Function, cubes: Sequence[Cube]) -> None:
        self.kept = {cube: at for at, cube in enumerate(cubes)}
        self._required = function.required
        self._cover = Cover([*cubes, *function.optional.cubes])
        self._alive = self._cover.all

    def can_spare(self, cube: Cube) -> bool:
        others = self._alive & ~(1 << self.kept[cube])
        touched = (self._required.cubes[at] for at in members(self._required.meeting(cube)))
        return all(
            self._cover.covers(Cube(cube.ones | part.ones, cube.zeros | part.zeros), others)
            for part in touched
        )

    def drop(self, cube: Cube) -> None:
        self._alive &= ~(1 << self.kept.pop(cube))
