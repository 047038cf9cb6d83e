"""The logic cells and block RAMs of each block, from its sizes alone.

The formulas count what `rtl/dataflow/` writes, in iCE40 cells, and a target's `Resources` scale them.
Their constants are fitted to synthesis, and benchmarks/folding.py tries them on other models.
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

    def times(self, count: int) -> Cost:
        return Cost(count * self.cells, count * self.rams)


class Storage(NamedTuple):
    """`style` is the attribute that tells synthesis where a memory goes, or else `DUAL_LUTS`."""

    style: str
    cost: Cost


@dataclass(frozen=True, eq=False)
class Estimator:
    """Prices blocks on a target. A block RAM is worth `ram_price` cells, which decides where memories go."""

    target: Target
    ram_price: float

    def price(self, cost: Cost) -> float:
        return cost.cells + self.ram_price * cost.rams

    def of(self, block: Block) -> Cost:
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
                return self._core(block)
            case FoldedLayer():
                return self._folded(block)
            case Argmax():
                return self._argmax(block)

    def rom(self, depth: int, width: int) -> Storage:
        """In logic, equal columns are shared, and a shallow ROM has few different ones."""
        resources = self.target.resources
        columns = min(width, (1 << min(depth, 32)) - 2)
        if resources.dual_lut and depth <= resources.dual_lut.rows:
            in_logic = Storage(DUAL_LUTS, Cost(math.ceil(columns / 2)))
        else:
            in_logic = Storage("logic", Cost(columns * max(depth / resources.rom_rows, 1)))
        return self._cheaper(depth, width, in_logic)

    def ram(self, depth: int, width: int) -> Storage:
        resources = self.target.resources
        if not resources.lut_ram_rows:
            return self._cheaper(depth, width, Storage("logic", Cost(depth * (1.8 * width + 1))))
        banks = math.ceil(depth / resources.lut_ram_rows)
        cells = width * (1.5 * banks + (banks if banks > 1 else 0))
        return self._cheaper(depth, width, Storage("distributed", Cost(cells)))

    def delay_line(self, length: int, width: int) -> Storage | None:
        """None where flip-flops are cheaper. For that choice, a flip-flop is worth at least half a cell."""
        ram = self.ram(1 << (length - 1).bit_length(), width)
        cost = Cost.sum([ram.cost, self._glue(2 * length.bit_length())])
        is_cheaper = self.price(cost) < max(self._flip_flops(length * width).cells, length * width / 2)
        return Storage(ram.style, cost) if length > 2 and is_cheaper else None

    def loads_start_by_reset(self, layer: FoldedLayer) -> bool:
        """Whether the accumulators load their start by their flip-flops' set and reset, with no multiplexer.

        That needs a constant start, and a second register for the total, unless only its sign is used.
        """
        filter_ = layer.filter
        uses_only_sign = filter_.thresholds is not None and layer.gives.bits == 1
        is_constant = layer.passes == len(filter_.bias) == 1
        return is_constant and (uses_only_sign or not self.target.resources.flip_flops_take_cells)

    def _cheaper(self, depth: int, width: int, in_logic: Storage) -> Storage:
        """The memory in logic or in block RAM, whose banks of rows need a multiplexer."""
        rams, banks = min(
            (math.ceil(depth / rows) * math.ceil(width / bits), math.ceil(depth / rows))
            for rows, bits in self.target.resources.block_shapes
        )
        in_blocks = Storage("block", Cost(self._glue(0.7 * width * (banks - 1)).cells, rams))
        return min(in_logic, in_blocks, key=lambda storage: self.price(storage.cost))

    def _glue(self, cells: float) -> Cost:
        """Counters, accumulators and comparators, which synthesis maps by itself."""
        return Cost(cells * self.target.resources.glue_scale)

    def _flip_flops(self, count: int) -> Cost:
        """Those with no logic before them."""
        return Cost(count if self.target.resources.flip_flops_take_cells else 0)

    def _adapter(self, block: Adapter) -> Cost:
        gathered = self._flip_flops((block.beats - 1) * block.takes.data_bits)
        bits = block.words * block.gives.data_bits
        held = Cost(bits) if block.words > 1 else self._flip_flops(bits)  # Rotating takes a multiplexer.
        return Cost.sum([gathered, held, self._glue(_counters(block.beats, block.words * block.repeats) + 3)])

    def _window_buffer(self, block: WindowBuffer) -> Cost:
        scan = block.scan
        # Before the schedule: the rows of one window, and as many again for the next to arrive in.
        guess = block.words * min(2 * scan.pixels, 2 * int(np.ptp(scan.places[0]) + scan.columns.pixels)) + 8
        depth = block.depth or 1 << (guess - 1).bit_length()
        lengths = [block.words, block.repeats, scan.rows.taps, scan.columns.taps]
        counters = _counters(*lengths, scan.rows.positions, scan.columns.positions)
        pointers = 6 * (max(depth, scan.pixels * block.words).bit_length() + 1)
        control = self._glue(counters + pointers + _borders(scan, block.takes.width) + 6)
        return Cost.sum([self.ram(depth, block.takes.width).cost, control])

    def _line_buffer(self, block: LineBuffer) -> Cost:
        scan, width = block.scan, block.takes.width
        lengths = [length for axis in (scan.rows, scan.columns) for length in (axis.pixels, axis.stride)]
        control = _counters(scan.pixels, *lengths) + _borders(scan, block.gives.data_bits // 3) + 10
        costs = [self._flip_flops(width), self._glue(control)]
        for length, starts in block.gaps.items():
            line = self.delay_line(length, len(starts) * width)
            costs.append(line.cost if line else self._flip_flops(length * len(starts) * width))
        return Cost.sum(costs)

    def _maximum(self, block: Maximum) -> Cost:
        comparisons = block.takes.lanes if block.beats > 1 else block.takes.lanes - block.gives.lanes
        each = 0.4 if block.takes.bits == 1 and block.beats == 1 else 3 * block.takes.bits - 2
        return self._glue(comparisons * each + _counters(block.beats) + 4)

    def _core(self, block: Core) -> Cost:
        offsets = self._glue(len(block.offsets) * block.gives.bits + 4)
        return Cost(unrolled_cells(block.model, self.target) + offsets.cells)

    def _folded(self, block: FoldedLayer) -> Cost:
        filter_, depth = block.filter, block.passes * block.beats
        bits, starts = _accumulator_bits(filter_), block.passes * len(filter_.bias)
        adder = bits + self.target.resources.chain_cells
        start_multiplexer = 0 if block.beats == 1 or self.loads_start_by_reset(block) else bits
        for_each_neuron = [
            Cost(_count_cells(self, block.lanes, block.takes.bits, block.digits, block.adder_bits)),
            self._glue(adder + start_multiplexer),
        ]
        for known in range(1, 1 if filter_.thresholds is None else block.gives.bits):  # The binary search.
            thresholds = self.rom(block.passes << known, bits).cost
            for_each_neuron += [thresholds, self._glue(adder + bits), self._flip_flops(2 * (bits + known))]
        addresses = depth if min(block.beats, block.passes) > 1 else 1
        shared = [
            self._glue(_counters(block.beats, block.passes, addresses) + 8),
            self._flip_flops(block.takes.data_bits + len(block.tree) * (3 + filter_.border_bits)),
            self.rom(depth, block.neurons * block.weight_bits).cost,
            self.rom(starts, block.neurons * bits).cost,
        ]
        return Cost.sum([Cost.sum(for_each_neuron).times(block.neurons), *shared])

    def _argmax(self, block: Argmax) -> Cost:
        (beats, lanes), classes = block.layout.shape, block.coding.channels
        if block.is_linear:
            _, offsets, fractions = linear_ranks(block)
            bits = (block.coding.top + int(offsets.max())).bit_length() + int(fractions.max()).bit_length()
            ranking = self._glue(bits * (1 + (beats > 1))) if offsets.any() else self._flip_flops(bits)
        else:
            bits = (classes * (block.coding.top + 1)).bit_length()
            ranking = self.rom(beats << block.coding.bits, bits).cost
        comparisons = (lanes - 1 + (beats > 1)) * (3 * bits + classes.bit_length())
        return Cost.sum([ranking.times(lanes), self._glue(comparisons + classes + _counters(beats) + 8)])


def unrolled_cells(model: Model, target: Target) -> float:
    """A model of dense layers as neurons with constant weights, whose sums share adders."""
    return _unrolled_cells(model) * target.resources.unrolled_scale


@lru_cache(256)
def _unrolled_cells(model: Model) -> float:
    cells = 0.0
    for layer in model.layers:
        assert isinstance(layer, Dense)
        sizes = abs(layer.weights) // max(np.gcd.reduce(layer.weights, axis=None), 1)
        csd_digits = int(np.bitwise_count(3 * sizes ^ sizes).sum())
        # The more neurons read an input, the more adders they share. Weights of one size share best.
        readers = max(np.count_nonzero(sizes) / sizes.shape[1], 1)
        per_bit = max(0.78 - 0.06 * math.log2(readers), 0.4) * (1 if (sizes == 1).all() else 1.45)
        input_bits = layer.input_format.bits
        cells += csd_digits * input_bits * per_bit * (1 if input_bits == 1 else 1.1)
        if layer.activation and (steps := layer.activation.format.steps) > 1:
            # One threshold goes into the sum's constant. More take comparisons, or a multiplier.
            sum_bits = int(sizes.sum(axis=1).mean() * layer.input_format.steps).bit_length()
            cells += len(sizes) * min(sum_bits * (1.25 + 0.17 * steps), 22 * layer.output_format.bits)
    if model.classes:
        bits = model.layers[-1].output_format.bits
        cells += math.comb(model.output_count, 2) * bits * (2 if model.classes.scoring is None else 8)
    return cells


@lru_cache(4096)
def _count_cells(
    estimator: Estimator, lanes: int, bits: int, digits: tuple[Digit, ...], adder_bits: int
) -> float:
    """The products and their tree. An adder takes about a cell for each bit that it removes."""
    resources = estimator.target.resources
    triples, spare = divmod(lanes, 3)
    cells: float = bits * sum(
        triples * (resources.triple_luts + 2 * digit.stored_bits - 2) + spare for digit in digits
    )
    for before, after in pairwise(adder_tree(lanes, bits, digits, adder_bits)):
        removed = sum(number.bits for number in before) - sum(number.bits for number in after)
        cells += resources.cells_per_bit * removed + (1 + resources.chain_cells) * len(after)
    return cells


def _counters(*lengths: int) -> float:
    return sum(1.2 * (length - 1).bit_length() + 2 for length in lengths if length > 1)


def _borders(scan: Scan, masked_bits: int) -> float:
    return masked_bits + 4 * scan.border_bits + 4 if scan.is_padded else 0
