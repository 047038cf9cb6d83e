"""Few cubes for several functions at once: expand each cube, then choose among them, as espresso does."""

import heapq
from collections.abc import Iterator, Sequence

from .cubes import Cover, Cube
from .threshold import members


class Function:
    """Rows that must be covered, and may be. Without `forbidden`, every other row is forbidden."""

    def __init__(
        self, required: Sequence[Cube], optional: Sequence[Cube] = (), forbidden: Sequence[Cube] | None = None
    ) -> None:
        self.optional = Cover(optional)
        self.required = Cover(cube for cube in required if not (optional and self.optional.covers(cube)))
        self._forbidden = None if forbidden is None else Cover(forbidden)
        self._allowed = Cover([*required, *optional] if forbidden is None else ())

    def allows(self, cube: Cube) -> bool:
        return not self._forbidden.meeting(cube) if self._forbidden else self._allowed.covers(cube)


def minimise(functions: Sequence[Function]) -> list[list[Cube]]:
    """A cover for each function, with few different cubes among them all."""
    uses = {
        cube: [
            at
            for at, function in enumerate(functions)
            if function.required.inside(cube) and function.allows(cube)
        ]
        for cube in dict.fromkeys(_candidates(functions))
    }
    uncovered = [function.required.all for function in functions]
    covers: list[list[Cube]] = [[] for _ in functions]

    def gain(cube: Cube) -> int:
        return sum((functions[at].required.inside(cube) & uncovered[at]).bit_count() for at in uses[cube])

    # A cube's gain only falls, so one that still leads after a recount is the best.
    queue = sorted((-gain(cube), cube) for cube in uses)
    while queue:
        promised, cube = heapq.heappop(queue)
        if (now := -gain(cube)) > promised:
            if now:
                heapq.heappush(queue, (now, cube))
            continue
        for at in uses[cube]:
            if fresh := functions[at].required.inside(cube) & uncovered[at]:
                uncovered[at] ^= fresh
                covers[at].append(cube)
    return [_irredundant(cover, function) for cover, function in zip(covers, functions, strict=True)]


def _candidates(functions: Sequence[Function]) -> Iterator[Cube]:
    """Each required cube, grown for its own function and for all the functions that share it."""
    sharers: dict[Cube, list[Function]] = {}
    for function in functions:
        uncovered = function.required.all
        by_size = sorted(enumerate(function.required.cubes), key=lambda pair: pair[1].support.bit_count())
        for at, cube in by_size:
            sharers.setdefault(cube, []).append(function)
            if len(by_size) <= _THOROUGH_CUBES or uncovered >> at & 1:
                grown = _expand(cube, [function], uncovered)
                uncovered &= ~function.required.inside(grown)
                yield grown
    for cube, sharing in sharers.items():
        if len(sharing) > 1 and len(sharers) <= 4 * _THOROUGH_CUBES:
            yield _expand(cube, sharing, -1)


def _expand(cube: Cube, functions: Sequence[Function], wanted: int) -> Cube:
    """The cube without each literal that it can spare, first those that keep out the most wanted cubes."""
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


def _irredundant(cubes: list[Cube], function: Function) -> list[Cube]:
    """The cubes without those whose required rows the others hold. The last chosen are tried first."""
    cover = Cover([*cubes, *function.optional.cubes])
    kept = cover.all
    for at, cube in reversed(list(enumerate(cubes))):
        others = kept ^ 1 << at
        touched = (function.required.cubes[index] for index in members(function.required.meeting(cube)))
        if all(
            cover.covers(Cube(cube.ones | part.ones, cube.zeros | part.zeros), others) for part in touched
        ):
            kept = others
    return [cube for at, cube in enumerate(cubes) if kept >> at & 1]


_THOROUGH_CUBES = 300
_THOROUGH_LITERALS = 16
