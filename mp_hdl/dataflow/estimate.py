"""The logic cells and block RAMs of each block, from its sizes alone.

The formulas count what `rtl/dataflow/` writes. benchmarks/folding.py compares them with synthesis.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..ir.layers import Dense
from ..ir.model import Model
from ..ir.target import Target
from .blocks import Adapter, Argmax, Block, Core, FoldedLayer, LineBuffer, Maximum, WindowBuffer
from .products import Digit, adder_tree
from .scan import Scan
from .tables import accumulator_bits, linear_ranks

DUAL_LUTS = "dual LUTs"  # The one style of memory that is written as cells, and not left to synthesis.

_accumulator_bits = lru_cache(256)(accumulator_bits)


class Cost(NamedTuple):
    cells: float = 0
    rams: int = 0

    @classmethod
    def sum(cls, costs: Iterable[Cost]) -> Cost:
        return cls(*map(sum, zip(Cost(), *costs, strict=True)))


class Storage(NamedTuple):
    """`style` is the attribute that tells synthesis where a memory goes."""

    style: str
    cost: Cost


@dataclass(frozen=True, eq=False)
class Estimator:
    """Prices blocks on a target. A block RAM is worth `ram_price` cells, which decides where memories go."""

    target: Target
    ram_price: float

    def price(self, cost: Cost) -> float:
        return cost.cells + self.ram_price * cost.rams

    def rom(self, depth: int, width: int) -> Storage:
        """In logic, equal columns are shared, and a shallow ROM has few different ones."""
        columns = min(width, (1 << min(depth, 32)) - 2)
        dual_lut = self.target.resources.dual_lut
        if dual_lut and depth <= dual_lut.rows:
            return self._cheaper(depth, width, Storage(DUAL_LUTS, Cost(math.ceil(columns / 2))))
        luts = depth / self.target.resources.rom_rows
        return self._cheaper(depth, width, Storage("logic", Cost(columns * max(luts, 1))))

    def ram(self, depth: int, width: int) -> Storage:
        resources = self.target.resources
        if not resources.lut_ram_rows:
            return self._cheaper(depth, width, Storage("logic", Cost(depth * (1.8 * width + 1))))
        banks = math.ceil(depth / resources.lut_ram_rows)
        cells = width * (1.5 * banks + (banks if banks > 1 else 0))
        return self._cheaper(depth, width, Storage("distributed", Cost(cells)))

    def delay_line(self, length: int, width: int) -> Storage | None:
        """None where flip-flops are cheaper. Those with no logic before them count as a part of a cell."""
        ram = self.ram(1 << (length - 1).bit_length(), width)
        cost = Cost(ram.cost.cells + 2 * length.bit_length(), ram.cost.rams)
        is_cheaper = self.price(cost) < length * width * max(self._flip_flop, 0.5)
        return Storage(ram.style, cost) if length > 2 and is_cheaper else None

    def of(self, block: Block) -> Cost:
        cells, rams = self._unpacked(block)
        return Cost(cells * self.target.resources.packing, rams)

    def _unpacked(self, block: Block) -> Cost:
        match block:
            case Adapter():
                return self._adapter(block)
            case WindowBuffer():
                return self._window_buffer(block)
            case LineBuffer():
                return self._line_buffer(block)
            case Maximum():
                return self._maximum(block)
            case Core():
                return Cost(unrolled_cells(block.model) + len(block.offsets) * block.gives.bits + 4)
            case FoldedLayer():
                return self._folded(block)
            case Argmax():
                return self._argmax(block)

    @property
    def _flip_flop(self) -> int:
        """The cells of a flip-flop with no logic before it."""
        return int(self.target.resources.flip_flops_take_cells)

    def _cheaper(self, depth: int, width: int, in_logic: Storage) -> Storage:
        shapes = self.target.resources.block_shapes
        rams, banks = min(
            (math.ceil(depth / rows) * math.ceil(width / bits), math.ceil(depth / rows))
            for rows, bits in shapes
        )
        in_blocks = Storage("block", Cost(0.7 * width * (banks - 1), rams))
        return min(in_logic, in_blocks, key=lambda storage: self.price(storage.cost))

    def _adapter(self, block: Adapter) -> Cost:
        gathered = (block.beats - 1) * block.takes.data_bits
        held = block.words * block.gives.data_bits * (1 if block.words > 1 else self._flip_flop)
        return Cost(
            gathered * self._flip_flop + held + _counters(block.beats, block.words * block.repeats) + 3
        )

    def _window_buffer(self, block: WindowBuffer) -> Cost:
        scan = block.scan
        # Before the schedule: the rows of one window, and as many again for the next to arrive in.
        guess = block.words * min(2 * scan.pixels, 2 * int(np.ptp(scan.places[0]) + scan.columns.pixels)) + 8
        depth = block.depth or 1 << (guess - 1).bit_length()
        lengths = [block.words, block.repeats, scan.rows.taps, scan.columns.taps]
        counters = _counters(*lengths, scan.rows.positions, scan.columns.positions)
        pointers = 6 * (max(depth, scan.pixels * block.words).bit_length() + 1)
        memory = self.ram(depth, block.takes.width).cost
        return Cost.sum([memory, Cost(counters + pointers + _borders(scan, block.takes.width) + 6)])

    def _line_buffer(self, block: LineBuffer) -> Cost:
        scan, width = block.scan, block.takes.width
        gaps = [later - earlier for earlier, later in pairwise(sorted({0, *block.delays}))]
        costs = [Cost(width * self._flip_flop + _borders(scan, block.gives.data_bits // 3) + 10)]
        for gap in set(gaps):
            line, bits = self.delay_line(gap, gaps.count(gap) * width), gap * gaps.count(gap) * width
            costs.append(line.cost if line else Cost(bits * self._flip_flop))
        lengths = [length for axis in (scan.rows, scan.columns) for length in (axis.pixels, axis.stride)]
        return Cost.sum([*costs, Cost(_counters(scan.pixels, *lengths))])

    def _maximum(self, block: Maximum) -> Cost:
        comparisons = block.takes.lanes if block.beats > 1 else block.takes.lanes - block.gives.lanes
        each = 0.4 if block.takes.bits == 1 and block.beats == 1 else 3 * block.takes.bits - 2
        return Cost(comparisons * each + _counters(block.beats) + 4)

    def _folded(self, block: FoldedLayer) -> Cost:
        filter_, counters, depth = block.filter, block.neurons, block.passes * block.beats
        total = _accumulator_bits(filter_)
        chain = total + self.target.resources.chain_cells
        starts = block.passes * len(filter_.bias)
        each = _count_cells(self, block.lanes, block.takes.bits, block.digits) + chain
        if starts > 1 and block.beats > 1:
            each += total
        control = _counters(block.beats, block.passes, depth if min(block.beats, block.passes) > 1 else 1) + 8
        control += self._flip_flop * (block.takes.data_bits + len(block.tree) * (3 + filter_.border_bits))
        costs = [
            Cost(counters * each + control),
            self.rom(depth, counters * block.weight_bits).cost,
            self.rom(starts, counters * total).cost,
        ]
        for known in range(1, 1 if filter_.thresholds is None else block.gives.bits):
            rows = self.rom(block.passes << known, total).cost
            comparing = chain + total + self._flip_flop * 2 * (total + known)
            costs.append(Cost(counters * (rows.cells + comparing), counters * rows.rams))
        return Cost.sum(costs)

    def _argmax(self, block: Argmax) -> Cost:
        (beats, lanes), classes = block.layout.shape, block.coding.channels
        if block.is_linear:
            _, offsets, fractions = linear_ranks(block)
            bits = (block.coding.top + int(offsets.max())).bit_length() + int(fractions.max()).bit_length()
            ranking = Cost(bits * (self._flip_flop if not offsets.any() else 1 + (beats > 1)))
        else:
            bits = (classes * (block.coding.top + 1)).bit_length()
            ranking = self.rom(beats << block.coding.bits, bits).cost
        matches = (lanes - 1 + (beats > 1)) * (3 * bits + classes.bit_length())
        return Cost(lanes * ranking.cells + matches + classes + _counters(beats) + 8, lanes * ranking.rams)


@lru_cache(256)
def unrolled_cells(model: Model) -> float:
    """A model of dense layers as neurons with constant weights, whose sums share adders."""
    cells = 0.0
    for layer in model.layers:
        assert isinstance(layer, Dense)
        sizes = abs(layer.weights) // max(np.gcd.reduce(layer.weights, axis=None), 1)
        bits = int(np.bitwise_count(3 * sizes ^ sizes).sum()) * layer.input_format.bits  # CSD digits.
        readers = max(np.count_nonzero(sizes) / sizes.shape[1], 1)
        cells += bits * max(1.15 - 0.12 * math.log2(readers), 0.4)
        if layer.activation:
            cells += len(sizes) * min(2 * layer.activation.format.steps, 12 * layer.output_format.bits)
    if model.classes:
        bits = model.layers[-1].output_format.bits
        cells += math.comb(model.output_count, 2) * bits * (2 if model.classes.scoring is None else 8)
    return cells


@lru_cache(4096)
def _count_cells(estimator: Estimator, lanes: int, bits: int, digits: tuple[Digit, ...]) -> float:
    """The products and their tree. An adder takes about a cell for each bit that it removes."""
    resources = estimator.target.resources
    triples, spare = divmod(lanes, 3)
    cells: float = bits * sum(
        triples * (resources.triple_luts + 2 * digit.stored_bits - 2) + spare for digit in digits
    )
    for before, after in pairwise(adder_tree(lanes, bits, digits)):
        removed = sum(number.bits for number in before) - sum(number.bits for number in after)
        cells += resources.cells_per_bit * removed + (1 + resources.chain_cells) * len(after)
    return cells


def _counters(*lengths: int) -> float:
    return sum(1.2 * (length - 1).bit_length() + 2 for length in lengths if length > 1)


def _borders(scan: Scan, masked_bits: int) -> float:
    return masked_bits + 4 * scan.border_bits + 4 if scan.is_padded else 0
