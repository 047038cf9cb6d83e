"""One stream, with a bit of memory for each signal and a block of gates in each vector.

A sparse block has 64 gates with 8-bit sums. Each of its terms brings every gate one source from a window
of 1,024 signals, with AVX-512's byte permute. A dense block has 16 gates with 32-bit sums. Each of its terms
counts the gates' sources of one weight among 32 signals.
"""

from __future__ import annotations

from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from ..engines import Bits
from . import jit
from .block_kernel import DENSE_LANES, SPARSE_LANES, block_kernel
from .program import COPY, Gate, Program

Numbers = NDArray[np.int64]
_DENSE_FANIN = 16
_HALF_WINDOW = 512
_PADDING = 64


def fits_blocks(program: Program) -> bool:
    return all(sum(map(abs, shape.weights)) < 1 << 30 for shape in {gate.shape for gate in program.gates})


class BlockTables:
    """Memory is two frames. A step writes its gates to one, and finds its states and inputs in the other.

    The outputs are copied by a last level of gates, which puts them side by side.
    """

    def __init__(self, host: jit.Host, program: Program) -> None:
        self.program = program
        last_level = 1 + max((gate.level for gate in program.gates), default=0)
        gates = program.gates + [Gate(last_level, COPY, (signal,)) for signal in program.outputs]
        self._lay_out(gates, host.has("avx512vbmi"), last_level)
        self.outputs_at = int(self._bit_of[len(program.gates)]) // 8 if program.outputs else 0
        self.state_bits = self._bit_of[np.array(program.updates, np.int64) - program.first_gate]
        frame = 8 * self.frame_bytes
        bit_of_signal = np.concatenate([np.arange(program.inputs), self.state_bits, frame + self._bit_of])
        owners = np.repeat(np.arange(len(gates)), [len(gate.sources) for gate in gates])
        bits = bit_of_signal[np.fromiter(chain.from_iterable(gate.sources for gate in gates), np.int64)]
        weights = np.fromiter(chain.from_iterable(gate.shape.weights for gate in gates), np.int64)
        self._thresholds = np.array([gate.shape.threshold for gate in gates], np.int64)
        connections = np.stack([self._block_of[owners], self._lane_of[owners], bits, weights])
        is_dense = self._is_dense[connections[0]]
        self._sparse, self._dense = (
            _SparseTerms(*connections[:, ~is_dense]),
            _DenseTerms(*connections[:, is_dense]),
        )
        term_cycles = 1.5 if host.has("avx512vpopcntdq") else 256 / host.vector_bytes
        self.cycles = (
            25 * last_level
            + 5 * len(self._is_dense)
            + len(self._sparse.blocks) * (2.5 if len(self._sparse.blocks) < 4000 else 6)
            + len(self._dense.blocks) * term_cycles
        )

    def _lay_out(self, gates: list[Gate], can_permute: bool, last_level: int) -> None:
        def kind(gate: Gate) -> tuple[int, bool]:
            weights, signals = gate.shape.weights, self.program.first_gate + len(gates)
            is_crowded = len(weights) > max(_DENSE_FANIN, signals / 64)
            return gate.level, not can_permute or is_crowded or sum(map(abs, weights)) > 127

        kinds = list(map(kind, gates))
        order = sorted(range(len(gates)), key=lambda index: (kinds[index], len(gates[index].sources)))
        self._block_of, self._lane_of = np.empty((2, len(gates)), np.int64)
        is_dense: list[bool] = []
        starts = [-(-self.program.inputs // 64) * 8]
        for (_, dense), run in groupby(order, kinds.__getitem__):
            members, lanes = list(run), DENSE_LANES if dense else SPARSE_LANES
            self._block_of[members], self._lane_of[members] = np.divmod(np.arange(len(members)), lanes)
            self._block_of[members] += len(is_dense)
            for first in range(0, len(members), lanes):
                is_dense.append(dense)
                starts.append(starts[-1] + -(-min(lanes, len(members) - first) // 8))
        self._is_dense, self._starts = np.array(is_dense, bool), np.array(starts[:-1], np.int64)
        self._bit_of = 8 * self._starts[self._block_of] + self._lane_of
        self.frame_bytes = -(-(starts[-1] + 8) // 64) * 64

    def arrays(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32], Bits]:
        """The tables of even and of odd steps, and the vectors, as `block_kernel` reads them."""
        blocks = np.arange(len(self._is_dense))
        # A record is a block's start, or a term: its block, two entries, and how many vectors it has.
        owners = np.concatenate([blocks, self._sparse.blocks, self._dense.blocks])
        sizes = np.repeat([1, 3, 1], [len(blocks), len(self._sparse.blocks), len(self._dense.blocks)])
        order = np.argsort(owners, kind="stable")
        first_vector = np.empty_like(order)
        first_vector[order] = np.cumsum(sizes[order]) - sizes[order]
        of_blocks, of_sparse, of_dense = np.split(
            first_vector, np.cumsum([len(blocks), len(self._sparse.blocks)])
        )
        vectors = jit.aligned(int(sizes.sum()), 64)
        for dense, kind in ((False, np.int8), (True, np.int32)):
            chosen = self._is_dense[self._block_of] == dense
            place = of_blocks[self._block_of[chosen]], self._lane_of[chosen]
            vectors.view(kind)[place] = -self._thresholds[chosen]
        self._sparse.fill(vectors, of_sparse)
        self._dense.fill(vectors, of_dense)
        counts = 2 * (np.bincount(owners, minlength=len(blocks)) - 1) + self._is_dense

        def table(shift: int) -> NDArray[np.uint32]:
            def moved(offsets: Numbers) -> Numbers:
                return (offsets + shift) % (2 * self.frame_bytes)

            records = [
                np.stack([moved(self.frame_bytes + self._starts), counts]),
                moved(self._sparse.offsets),
                np.stack([moved(self._dense.offsets), self._dense.weights]),
            ]
            return np.ascontiguousarray(np.concatenate(records, axis=1).T[order], np.uint32)

        return table(0), table(self.frame_bytes), vectors


class _SparseTerms:
    """A block's half-windows go in pairs. A pair takes as many terms as any gate has sources in it."""

    def __init__(self, blocks: Numbers, lanes: Numbers, bits: Numbers, weights: Numbers) -> None:
        halves, half_of = np.unique(blocks << 32 | bits // _HALF_WINDOW, return_inverse=True)
        is_second = _ranks(halves >> 32) % 2
        pair_of_half = np.cumsum(1 - is_second) - 1
        pair_of = pair_of_half[half_of]
        turn = _ranks(pair_of * SPARSE_LANES + lanes)
        terms, self._term_of = np.unique(pair_of << 32 | turn, return_inverse=True)
        first = np.searchsorted(pair_of_half, terms >> 32)
        second = np.searchsorted(pair_of_half, terms >> 32, side="right") - 1
        self.blocks = halves[first] >> 32
        self.offsets = (halves[np.stack([first, second])] & 0xFFFFFFFF) * (_HALF_WINDOW // 8)
        self._bits = bits % _HALF_WINDOW + is_second[half_of] * _HALF_WINDOW
        self._lanes, self._weights = lanes, weights

    def fill(self, vectors: Bits, first_vector: Numbers) -> None:
        for index, values in enumerate((self._bits // 8, 1 << self._bits % 8, self._weights)):
            vectors[first_vector[self._term_of] + index, self._lanes] = values


class _DenseTerms:
    """Weights are split into signed powers of two, so that a word of sources takes few terms."""

    def __init__(self, blocks: Numbers, lanes: Numbers, bits: Numbers, weights: Numbers) -> None:
        # A gate may read one signal twice, and a mask holds it once.
        keys, key_of = np.unique((blocks * DENSE_LANES + lanes) << 32 | bits, return_inverse=True)
        weights = np.bincount(key_of, weights, len(keys)).astype(np.int64)
        places = np.arange(int(abs(weights).max(initial=0)).bit_length())
        found = [np.flatnonzero(abs(weights) >> place & 1) for place in places]
        which, place = np.concatenate([places[:0], *found]), np.repeat(places, list(map(len, found)))
        blocks, self._lanes = np.divmod(keys[which] >> 32, DENSE_LANES)
        words, self._bits = np.divmod(keys[which] & 0xFFFFFFFF, 32)
        kinds = blocks << 32 | words << 6 | place << 1 | (weights[which] < 0)
        terms, self._term_of = np.unique(kinds, return_inverse=True)
        self.blocks, self.offsets = terms >> 32, 4 * ((terms & 0xFFFFFFFF) >> 6)
        self.weights = (1 - 2 * (terms & 1)) << (terms >> 1 & 31)

    def fill(self, vectors: Bits, first_vector: Numbers) -> None:
        masks = (1 << self._bits).astype(np.uint32)
        np.add.at(vectors.view(np.uint32), (first_vector[self._term_of], self._lanes), masks)


def _ranks(keys: Numbers) -> Numbers:
    """How many equal keys come before each."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


class BlockCode:
    def __init__(self, host: jit.Host, tables: BlockTables) -> None:
        self._source = tables
        self._arrays = tables.arrays()
        sizes = tables.program.inputs, len(tables.program.outputs), tables.outputs_at, tables.frame_bytes
        self._sizes = np.array([*sizes, len(tables._is_dense)], np.int64)
        self._addresses = [array.ctypes.data for array in (self._sizes, *self._arrays)]
        self._step = jit.function(host, 8, block_kernel)

    def advance(self, state: Bits, rows: Bits, results: Bits) -> None:
        """Step one stream through contiguous rows."""
        bits = np.zeros(8 * self._source.frame_bytes, np.uint8)
        bits[self._source.state_bits] = state
        frames = jit.aligned(2, self._source.frame_bytes)
        frames[0] = np.packbits(bits, bitorder="little")
        # The kernel moves whole vectors, so both arrays need room after their last row.
        padded_rows, padded_results = (np.empty(array.size + _PADDING, np.uint8) for array in (rows, results))
        padded_rows[: rows.size] = rows.ravel()
        self._step(
            padded_rows.ctypes.data,
            padded_results.ctypes.data,
            len(rows),
            frames.ctypes.data,
            *self._addresses,
        )
        results[:] = padded_results[: results.size].reshape(results.shape)
        state[:] = np.unpackbits(frames[len(rows) % 2], bitorder="little")[self._source.state_bits]
