"""Linear separability: the one neuron that computes an output, or the rows that show why none can.

Those rows are a Farkas certificate, known in threshold logic as summability.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import all_patterns, as_numbers
from ..boolean.integer_program import least_total
from ..boolean.threshold import ThresholdGate, single_neuron
from ..boolean.truth_tables import members, rows_with_input_on
from ..drawing.summary import aligned
from ..errors import InputError
from ..formats.expression.tokens import written_names
from ..limits import check_limit
from ..loading import Design, load
from ..simulation import Simulator

MAX_INPUTS = 12


@dataclass(frozen=True)
class Obstacle:
    """Equally many rows where the output is on and off; a row is a number, with input i as bit i.

    Each input is 1 in as many of the off rows as of the on rows, or against a classic neuron in at least as
    many. So the off rows' counts add up to no less, and no threshold parts them.
    """

    on: tuple[int, ...]
    off: tuple[int, ...]


@dataclass(frozen=True)
class OutputExplanation:
    """`on` and `off` are the on-set and the off-set as truth tables: integers with a bit for each row."""

    output: str
    inputs: Sequence[str]
    on: int
    off: int
    classic: ThresholdGate | Obstacle
    signed: ThresholdGate | Obstacle

    def __str__(self) -> str:
        return "\n".join([f"{self.output}:", *(f"  {line}" for line in self._lines())])

    def _lines(self) -> Iterator[str]:
        for kind, answer in (
            ("one classic neuron", self.classic),
            ("one neuron with signed weights", self.signed),
        ):
            yield f"{kind}: yes, {self._rule(answer)}" if isinstance(answer, ThresholdGate) else f"{kind}: no"
        if isinstance(self.signed, Obstacle):
            yield from self._rows(self.signed)
            yield "Each input is 1 equally often in the rows that give 1 and in the rows that give 0, so any"
            yield "weights give both groups the same total. But the first must reach the threshold in every"
            yield "row, and the second in none."
        elif isinstance(self.classic, Obstacle):
            yield from self._rows(self.classic)
            yield "Each input is 1 at least as often where the output is 0, so without a negative weight the"
            yield "count is no lower there. Nor can those inputs inhibit: each is 1 in some row that gives 1."

    def _rule(self, gate: ThresholdGate) -> str:
        """The neuron as an expression, such as `(2*a - b >= 1) & ~c`, where c inhibits."""
        count, names = "", written_names(self.inputs)
        for weight, name in zip(gate.weights, names, strict=True):
            term = name if abs(weight) == 1 else f"{abs(weight)}*{name}"
            if weight > 0:
                count += f" + {term}" if count else term
            elif weight < 0:
                count += f" - {term}" if count else f"-{term}"
        rule = f"{count or 0} >= {gate.threshold}"
        if gate.vetoes:
            rule = f"({rule})" + "".join(f" & ~{names[at]}" for at in gate.vetoes)
        return rule

    def _rows(self, obstacle: Obstacle) -> Iterator[str]:
        table: list[list[object]] = [[*self.inputs, "|", self.output]]
        for value, rows in ((1, obstacle.on), (0, obstacle.off)):
            for row in rows:
                bits = [(row >> at) & 1 for at in range(len(self.inputs))]
                table.append([*bits, "|", value])
        yield from (f"  {line}" for line in aligned(table).splitlines())


@dataclass(frozen=True)
class Explanation:
    outputs: tuple[OutputExplanation, ...]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.outputs))

    def plot(self) -> str:
        """For two inputs, the points and the line that parts them, as SVG."""
        from ..drawing.plane import planes_svg

        if (count := len(self.outputs[0].inputs)) != 2:
            raise InputError(f"a plot needs a design with 2 inputs, not {count}")
        return planes_svg(self.outputs)

    def _repr_svg_(self) -> str | None:
        return self.plot() if len(self.outputs[0].inputs) == 2 else None


def explain(design: Design, **options: Any) -> Explanation:
    """Explain each output of a small function. The options are those of `load`."""
    network = load(design, **options)
    if network.has_memory:
        cause = "has paths of unequal length" if network.has_unequal_paths else "keeps state"
        raise InputError(
            f"{network.name} {cause}, so its outputs are not functions of its inputs alone; "
            "`mp-hdl states` lists its state table"
        )
    count = len(network.inputs)
    check_limit("to explain a design, the number of its inputs", count, MAX_INPUTS)
    rows = all_patterns(count)[:, ::-1]
    answers = Simulator(network).run(rows)
    dont_care = network.source.dont_care() if network.source else None
    cares = 1 - Simulator(dont_care).run(rows) if dont_care else np.ones_like(answers)
    explained = []
    for output, values, care in zip(network.outputs, answers.T, cares.T, strict=True):
        on, off = as_numbers(np.stack([values & care, care & ~values]))
        classic: ThresholdGate | Obstacle
        signed: ThresholdGate | Obstacle
        if gate := single_neuron(count, on, off, weighted=True):
            signed = _without_vetoes(gate)
            classic = single_neuron(count, on, off) or _obstacle(count, on, off, signed=False)
        else:
            signed = classic = _obstacle(count, on, off, signed=True)
        explained.append(OutputExplanation(output, network.inputs, on, off, classic, signed))
    return Explanation(tuple(explained))


def _obstacle(count: int, on: int, off: int, *, signed: bool) -> Obstacle:
    """The fewest such rows. By Farkas's lemma there are some whenever there is no neuron."""
    columns = rows_with_input_on(count)
    if not signed:
        for column in columns:
            if not on & column:
                off &= ~column  # This input could inhibit, and so silence these rows.
    if quick := _two_pairs(on, off) if signed else _one_pair(columns, on, off):
        return quick
    # An integer program, with a variable for how often each row is used. On rows count 1, and off rows -1.
    rows = [*members(on), *members(off)]
    sides = [1] * on.bit_count() + [-1] * off.bit_count()
    constraints = []
    for i in range(count):
        with_input_on = {at: sides[at] for at, row in enumerate(rows) if (row >> i) & 1}
        constraints.append((with_input_on, 0 if signed else -inf, 0))
    equally_many = (dict(enumerate(sides)), 0, 0)
    at_least_one = (dict.fromkeys(range(len(rows)), 1), 1, inf)
    uses = least_total(len(rows), [*constraints, equally_many, at_least_one])
    assert uses
    chosen: dict[int, list[int]] = {1: [], -1: []}
    for row, side, times in zip(rows, sides, uses, strict=True):
        chosen[side] += [row] * times
    return Obstacle(tuple(chosen[1]), tuple(chosen[-1]))


def _one_pair(columns: Sequence[int], on: int, off: int) -> Obstacle | None:
    """The usual case against a classic neuron: raising one input turns the output off."""
    for i, column in enumerate(columns):
        step = 1 << i  # From a row to the one with input i raised.
        if turned_off := on & ((off & column) >> step):
            row = next(members(turned_off))
            return Obstacle((row,), (row + step,))
    return None


def _two_pairs(on: int, off: int) -> Obstacle | None:
    """The usual case against signed weights, 2-summability: two on rows add up to two off rows."""
    on_rows, off_rows = list(members(on)), list(members(off))
    on_sums, off_sums = _pair_sums(on_rows), _pair_sums(off_rows)
    common = on_sums[np.isin(on_sums, off_sums, kind="table")]
    if len(common) == 0:
        return None
    a, b = np.argwhere(on_sums == common[0])[0]
    c, d = np.argwhere(off_sums == common[0])[0]
    return Obstacle((on_rows[a], on_rows[b]), (off_rows[c], off_rows[d]))


def _pair_sums(rows: Sequence[int]) -> NDArray[np.int32]:
    """The sum of every two rows, input by input. Read in base 3, two rows add without carries."""
    codes = np.array([int(f"{row:b}", 3) for row in rows], np.int32)
    return np.add.outer(codes, codes)


def _without_vetoes(gate: ThresholdGate) -> ThresholdGate:
    """The same function, with each inhibitor as the mildest negative weight that always stops it."""
    veto = gate.threshold - 1 - sum(weight for weight in gate.weights if weight > 0)
    return ThresholdGate(
        tuple(veto if at in gate.vetoes else weight for at, weight in enumerate(gate.weights)), gate.threshold
    )
