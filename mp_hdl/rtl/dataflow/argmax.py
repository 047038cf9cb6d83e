# amaranth: UnusedElaboratable=no
"""Picking the class from a stream of sums."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ...dataflow.blocks import Argmax
from ...dataflow.tables import linear_ranks, rank_table
from ..words import chunks, concatenate
from .memories import number_rom
from .parts import BlockComponent, LoopCounter, delayed, lanes_of, lookup


class _Player(NamedTuple):
    rank: Value
    lane: Value  # The low bits of its lane's number, one for each round so far.


def _winner(m: Module, name: str, pair: Sequence[_Player]) -> _Player:
    """A tick later. A player with no rival goes through."""
    rank, lane = pair[0]
    second_wins: Value = Const(0, 1)
    if len(pair) == 2:
        second_wins = Signal(name=f"{name}_second_wins")
        m.d.comb += second_wins.eq(pair[1].rank > rank)
        rank = Mux(second_wins, pair[1].rank, rank)
        lane = Mux(second_wins, pair[1].lane, lane) if len(lane) else lane
    return _Player(delayed(m, f"{name}_rank", rank), delayed(m, f"{name}_lane", Cat(lane, second_wins)))


class ArgmaxComponent(BlockComponent[Argmax]):
    """A tournament among a beat's lanes, a round in each tick, whose winner meets that of the earlier beats.

    A later class wins only with a larger rank, so ties go to the lowest index.
    """

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        block, i, o = self.block, self.i, self.o
        beat = LoopCounter(m, "beat", len(block.layout), i.valid)
        players = [_Player(rank, Const(0, 0)) for rank in self._ranks(m, beat.value)]
        rounds = (block.takes.lanes - 1).bit_length()
        for number in range(rounds):
            players = [_winner(m, f"round{number}_{at}", pair) for at, pair in enumerate(chunks(players, 2))]

        ((rank, lane),) = players
        valid = delayed(m, "valid", i.valid, 1 + rounds, reset=True)
        final = LoopCounter(m, "final_beat", len(block.layout), valid)
        best = Signal(len(rank), reset_less=True)
        winner = Signal(len(lane) + len(final.value), reset_less=True)
        with m.If(valid & (final.first(m, "first") | (rank > best))):
            m.d.sync += [best.eq(rank), winner.eq(Cat(lane, final.value))]
        m.d.sync += o.valid.eq(final.wraps)
        places = [(int(at) << rounds) + int(lane) for at, lane in np.argwhere(block.layout >= 0)]
        m.d.comb += o.payload.eq(concatenate([winner == place for place in places]))
        return self.as_pipeline(m)

    def _ranks(self, m: Module, beat: Value) -> list[Value]:
        """For each lane, a tick later. A spare lane has the rank 0."""
        block = self.block
        levels = lanes_of(self.i.payload, block.takes.lanes, block.takes.bits)
        ranks = []
        if not block.is_linear:
            table = rank_table(block)
            bits = max(int(table.max()).bit_length(), 1)
            for lane, level in enumerate(levels):
                rows = table[:, lane].reshape(-1, 1)
                ranks += number_rom(m, f"lane{lane}_ranks", rows, bits, Cat(level, beat), self.estimator)
            return ranks

        falling, offsets, fractions = linear_ranks(block)
        whole_bits = ((1 << block.takes.bits) - 1 + int(offsets.max())).bit_length()
        for lane, level in enumerate(levels):
            fraction = Signal(int(fractions.max()).bit_length(), name=f"lane{lane}_fraction")
            whole = Signal(whole_bits, name=f"lane{lane}_whole")
            if falling:
                is_class = list(map(int, block.layout[:, lane] >= 0))
                level = Mux(lookup(m, f"lane{lane}_is_class", is_class, beat), ~level, 0)
            m.d.comb += whole.eq(level + lookup(m, f"lane{lane}_offset", offsets[:, lane].tolist(), beat))
            m.d.comb += fraction.eq(lookup(m, f"lane{lane}_fractions", fractions[:, lane].tolist(), beat))
            ranks.append(delayed(m, f"lane{lane}_rank", Cat(fraction, whole)))
        return ranks
