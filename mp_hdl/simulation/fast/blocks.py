"""SIMD across the gates of one stream: a bit of memory for each signal and a block of gates in each vector.

- A sparse block has 64 gates with 8-bit sums. Each of its terms brings every gate one source from a window
  of 1,024 signals, with AVX-512's byte permute.
- A relay block copies the scattered sources of a few sparse blocks side by side, so that those need fewer
  windows. In a very large network relays feed relays.
- A dense block has 16 gates with 32-bit sums. Each of its terms counts, among 32 signals, every gate's
  sources of one weight.
"""

from __future__ import annotations

from itertools import chain, groupby
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ..._support.arrays import Bits
from .. import jit
from ..buffers import aligned_zeros
from .block_kernel import DENSE, LANES, RELAY, SPARSE, block_kernel
from .program import COPY, Program, ProgramGate
from .terms import HALF_WINDOW, LOW_HALF, DenseTerms, Numbers, SparseTerms, ranks

_DENSE_FANIN = 16
_NEW_FRAME = 1 << 30  # Added to a bit's number until the frames' size is known.
_RELAYED_AT_ONCE = 700  # The connections whose sources a relay can expect to fit in one window.


def fits_blocks(program: Program) -> bool:
    """Whether every sum, less its threshold, fits in 32 bits."""
    return all(sum(map(abs, rule.weights)) < 1 << 30 for rule in {gate.rule for gate in program.gates})


class BlockTables:
    """Memory is double-buffered. A step writes its gates to one frame, and reads the state from the other.

    The outputs are copied by a last level of gates, which puts them side by side.
    """

    def __init__(self, host: jit.Host, program: Program) -> None:
        self.program = program
        last_level = 1 + max((gate.level for gate in program.gates), default=0)
        gates = program.gates + [ProgramGate(last_level, COPY, (signal,)) for signal in program.outputs]
        self._thresholds = np.array([gate.rule.threshold for gate in gates], np.int64)
        # Each block's level, its kind, and its first byte in the frame.
        self._blocks: list[tuple[int, int, int]] = []
        self.frame_bytes = 8 * ceil(program.inputs / 64)
        self._block_of, self._lane_of = np.empty((2, len(gates)), np.int64)
        self._lay_out(gates, host.has("avx512vbmi"), last_level)
        levels, kinds, starts = np.array(self._blocks, np.int64).reshape(-1, 3).T
        bit_of = 8 * starts[self._block_of] + self._lane_of
        self.outputs_at = int(bit_of[len(program.gates)]) // 8 if program.outputs else 0
        self.state_bits = bit_of[np.array(program.updates, np.int64) - program.first_gate]
        bit_of = np.concatenate([np.arange(program.inputs), self.state_bits, _NEW_FRAME + bit_of])
        self._terms: list[SparseTerms | DenseTerms] = []
        self._connect(gates, bit_of, levels, kinds)
        self._reserve(8, alignment=1)  # The last block stores a whole word.
        self._reserve(0, alignment=64)
        self.cycles = self._estimated_cycles(host, last_level)

    def _connect(self, gates: list[ProgramGate], bit_of: Numbers, levels: Numbers, kinds: Numbers) -> None:
        """Make the terms: the relays' first, then the sparse blocks', then the dense blocks'."""
        owners = np.repeat(np.arange(len(gates)), [len(gate.sources) for gate in gates])
        bits = bit_of[np.fromiter(chain.from_iterable(gate.sources for gate in gates), np.int64)]
        weights = np.fromiter(chain.from_iterable(gate.rule.weights for gate in gates), np.int64)
        connections = np.stack([self._block_of[owners], self._lane_of[owners], bits, weights])
        connections = connections[:, np.argsort(connections[0], kind="stable")]
        sparse, dense = (connections[:, kinds[connections[0]] == kind] for kind in (SPARSE, DENSE))
        level_starts = np.flatnonzero(np.diff(levels[sparse[0]])) + 1
        for blocks, _, sources, _ in np.split(sparse, level_starts, axis=1):
            worth_trying = len(blocks) > _RELAYED_AT_ONCE
            while worth_trying:
                worth_trying = self._relay(levels[blocks[0]], blocks, sources)
        self._terms += [SparseTerms(*sparse), DenseTerms(*dense)]

    def _estimated_cycles(self, host: jit.Host, levels: int) -> float:
        """About how long a step takes."""
        vectors = sum(terms.vectors * len(terms.blocks) for terms in self._terms)
        per_vector = 1.7 if vectors < 12_000 else 3  # More than that leave the cache.
        dense_terms = len(self._terms[-1].blocks)
        per_dense_term = 1 if host.has("avx512vpopcntdq") else 256 / host.vector_bytes
        return 25 * levels + 5 * len(self._blocks) + per_dense_term * dense_terms + per_vector * vectors

    def _lay_out(self, gates: list[ProgramGate], can_permute: bool, last_level: int) -> None:
        """Give each gate a block and a lane. Gates of like fan-in share a block, which wastes few terms."""
        most_sparse_fanin = max(_DENSE_FANIN, (self.program.first_gate + len(gates)) / 64)

        def kind_of(gate: ProgramGate) -> int:
            weights = gate.rule.weights
            is_small = len(weights) <= most_sparse_fanin and sum(map(abs, weights)) < 128
            return SPARSE if can_permute and is_small else DENSE

        keys = [(gate.level, kind_of(gate)) for gate in gates]
        order = sorted(range(len(gates)), key=lambda index: (keys[index], len(gates[index].sources)))
        for (level, kind), run in groupby(order, keys.__getitem__):
            members, lanes = list(run), LANES[kind]
            self._block_of[members], self._lane_of[members] = np.divmod(np.arange(len(members)), lanes)
            self._block_of[members] += len(self._blocks)
            # With the outputs in a cache line of their own, the next step does not wait for them.
            self._reserve(0, alignment=64 if level == last_level else 1)
            for left in range(len(members), 0, -lanes):
                self._blocks.append((level, kind, self._reserve(ceil(min(lanes, left) / 8), alignment=1)))

    def _relay(self, level: int, blocks: Numbers, bits: Numbers) -> bool:
        """If it pays, add relays for a level's connections, and change `bits` to the copies."""
        numbers, sizes = np.unique(blocks, return_counts=True)
        # The half-windows that an average block reads.
        halves = np.count_nonzero(np.diff(np.sort(blocks << 32 | bits // HALF_WINDOW))) / len(numbers)
        most = _RELAYED_AT_ONCE
        while halves > 5:
            # Neighbouring blocks form a group, which gets one relay with one copy of each of its sources.
            group_of = np.repeat(_grouped(sizes, most), sizes)
            keys, copy_of = np.unique(group_of << 32 | bits, return_inverse=True)
            groups, lanes = keys >> 32, np.arange(len(keys)) % LANES[RELAY]
            terms = SparseTerms(len(self._blocks) + groups, lanes, keys & LOW_HALF)
            words = np.bincount(terms.blocks - len(self._blocks))
            if words.mean() / 8 > halves / 2 or len(words) == 1:
                break  # The copies would be hardly less scattered than the sources.
            if len(keys) > 32 * len(terms.blocks):  # The relays' lanes are more than half full.
                starts = [self._reserve(8 * count, alignment=64) for count in words.tolist()]
                self._blocks += [(level, RELAY, start) for start in starts]
                self._terms.append(terms)
                copies = 8 * np.array(starts)[groups] + 64 * ranks(terms.blocks)[terms.term_of] + lanes
                bits[:] = _NEW_FRAME + copies[copy_of]
                return True
            most *= 2
        return False

    def _reserve(self, size: int, *, alignment: int) -> int:
        """Add bytes to the frame, and return where they start."""
        start = ceil(self.frame_bytes / alignment) * alignment
        self.frame_bytes = start + size
        return start

    def arrays(self) -> tuple[Numbers, NDArray[np.uint32], NDArray[np.uint32], Bits]:
        """The sizes, the entries of even and of odd steps, and the vectors, as `block_kernel` reads them."""
        levels, kinds, starts = np.array(self._blocks, np.int64).reshape(-1, 3).T
        # Records are the blocks and then the terms. A level's relays run before its gates.
        owners = np.concatenate([np.arange(len(kinds)), *(terms.blocks for terms in self._terms)])
        order = np.lexsort([owners, kinds[owners] != RELAY, levels[owners]])
        sizes = [kinds != RELAY, *(np.full(len(terms.blocks), terms.vectors) for terms in self._terms)]
        in_order = np.concatenate(sizes)[order]
        # A record's vectors follow those of the records that run before it.
        first_vector = np.empty_like(order)
        first_vector[order] = np.cumsum(in_order) - in_order
        of_blocks, *of_terms = np.split(first_vector, np.cumsum(list(map(len, sizes[:-1]))))
        vectors = aligned_zeros(int(in_order.sum()), 64)
        for kind, sums in ((SPARSE, np.int8), (DENSE, np.int32)):
            chosen = kinds[self._block_of] == kind
            places = of_blocks[self._block_of[chosen]], self._lane_of[chosen]
            vectors.view(sums)[places] = -self._thresholds[chosen]
        for terms, firsts in zip(self._terms, of_terms, strict=True):
            terms.fill(vectors, firsts)
        codes = 4 * (np.bincount(owners) - 1) + kinds

        def entries(is_odd: bool) -> NDArray[np.uint32]:
            def moved(offsets: Numbers) -> Numbers:
                """Offsets into memory. Even steps write the second frame, and odd steps the first."""
                is_new, offsets = np.divmod(offsets, _NEW_FRAME // 8)
                return np.where(is_new == is_odd, offsets, offsets + self.frame_bytes)

            records = [
                np.stack([moved(_NEW_FRAME // 8 + starts), codes]),
                *(terms.entries(moved) for terms in self._terms),
            ]
            return np.ascontiguousarray(np.hstack(records).T[order], np.uint32)

        ports = self.program.inputs, len(self.program.outputs), self.outputs_at
        return (
            np.array([*ports, self.frame_bytes, len(kinds)], np.int64),
            entries(False),
            entries(True),
            vectors,
        )


def _grouped(sizes: Numbers, most: int) -> list[int]:
    """A group for each size, in order, so that a group's sizes add up to at most `most` where they can."""
    groups, group, total = [], -1, most
    for size in sizes.tolist():
        if total + size > most:
            group, total = group + 1, 0
        total += size
        groups.append(group)
    return groups


class BlockCode:
    """The compiled kernel, with a program's tables."""

    def __init__(self, host: jit.Host, tables: BlockTables) -> None:
        self._frame_bytes, self._state_bits = tables.frame_bytes, tables.state_bits
        self._arrays = tables.arrays()
        self._addresses = [array.ctypes.data for array in self._arrays]
        self._step = jit.function(host, 8, block_kernel)

    def advance(self, state: Bits, rows: Bits, results: Bits) -> None:
        """Step one stream through contiguous rows."""
        bits = np.zeros(8 * self._frame_bytes, np.uint8)
        bits[self._state_bits] = state
        frames = aligned_zeros(2, self._frame_bytes)
        frames[0] = np.packbits(bits, bitorder="little")
        # The kernel reads a row ahead, and moves whole vectors.
        roomy_rows, roomy_results = (
            np.empty(array.size + array.shape[1] + 64, np.uint8) for array in (rows, results)
        )
        roomy_rows[: rows.size] = rows.ravel()
        self._step(
            roomy_rows.ctypes.data, roomy_results.ctypes.data, len(rows), frames.ctypes.data, *self._addresses
        )
        results[:] = roomy_results[: results.size].reshape(results.shape)
        state[:] = np.unpackbits(frames[len(rows) % 2], bitorder="little")[self._state_bits]
