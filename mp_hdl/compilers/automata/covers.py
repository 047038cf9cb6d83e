"""Between sets of rows and cubes. Bit r of a set stands for the row in which input i is bit i of r."""

from collections.abc import Iterable, Sequence

from ..cubes import EVERYTHING, Cube
from ..threshold import members, rows_with_input_on


def rows_of(cubes: Iterable[Cube], inputs: int) -> int:
    columns, found = rows_with_input_on(inputs), 0
    for cube in cubes:
        rows = (1 << (1 << inputs)) - 1
        for i in members(cube.support):
            rows &= columns[i] if cube.ones >> i & 1 else ~columns[i]
        found |= rows
    return found


def cubes_of(rows: int, inputs: int) -> list[Cube]:
    """Prime cubes that hold exactly these rows, none of them redundant (after Minato and Morreale)."""
    found: list[Cube] = []

    def cover(required: int, allowed: int, inputs: int, cube: Cube) -> int:
        if not required:
            return 0
        if allowed == (1 << (1 << inputs)) - 1:
            found.append(cube)
            return allowed
        i = inputs - 1
        half = 1 << i
        low = (1 << half) - 1
        required_0, required_1 = required & low, required >> half
        allowed_0, allowed_1 = allowed & low, allowed >> half
        done_0 = cover(required_0 & ~allowed_1, allowed_0, i, Cube(cube.ones, cube.zeros | half))
        done_1 = cover(required_1 & ~allowed_0, allowed_1, i, Cube(cube.ones | half, cube.zeros))
        both = cover(required_0 & ~done_0 | required_1 & ~done_1, allowed_0 & allowed_1, i, cube)
        return done_0 | both | (done_1 | both) << half

    cover(rows, rows, inputs, EVERYTHING)
    return found


def meet(first: Cube, second: Cube) -> bool:
    return not (first.ones & second.zeros or first.zeros & second.ones)


def disjoint(cubes: Sequence[Cube], most: int) -> list[Cube] | None:
    """The same rows in cubes that share none, unless that takes more than `most`."""
    if len(cubes) > most:
        return None
    found: list[Cube] = []
    earlier: list[Cube] = []
    for cube in sorted(cubes, key=lambda cube: cube.support.bit_count()):
        pieces = [cube]
        for other in earlier:
            if meet(cube, other):
                pieces = [part for piece in pieces for part in _outside(piece, other)]
                if len(found) + len(pieces) > most:
                    return None
        found += pieces
        earlier.append(cube)
    return found if len(found) <= most else None


def _outside(cube: Cube, other: Cube) -> list[Cube]:
    if not meet(cube, other):
        return [cube]
    parts = []
    for i in members(other.support & ~cube.support):
        one, zero = other.ones & 1 << i, other.zeros & 1 << i
        parts.append(Cube(cube.ones | zero, cube.zeros | one))
        cube = Cube(cube.ones | one, cube.zeros | zero)
    return parts
