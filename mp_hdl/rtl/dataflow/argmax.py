# amaranth: UnusedElaboratable=no
"""Picking the class from a stream of sums."""

from typing import Any

import numpy as np
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ...dataflow.blocks import Argmax
from ...dataflow.tables import linear_ranks, rank_table
from ..words import chunks, concatenate
from .memories import number_rom
from .parts import BlockComponent, LoopCounter, delayed, lanes_of, lookup


class ArgmaxComponent(BlockComponent[Argmax]):
    """A tournament among a beat's lanes, a round in each tick, whose winner meets that of the earlier beats.

    A later class wins only with a larger rank, so ties go to the lowest index.
    """

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        block, i, o = self.block, self.i, self.o
        beat = LoopCounter(m, "beat", len(block.layout), i.valid)
        # Each player is a rank, and the low bits of its lane that the rounds so far have decided.
        players: list[tuple[Value, Value]] = [(rank, Const(0, 0)) for rank in self._ranks(m, beat.value)]
        rounds = (block.takes.lanes - 1).bit_length()
        for number in range(rounds):
            winners: list[tuple[Value, Value]] = []
            for (rank, lane), *rival in chunks(players, 2):
                name, wins = f"round{number}_{len(winners)}", Const(0, 1)
                for other_rank, other_lane in rival:
                    wins = Signal(name=f"{name}_second_wins")
                    m.d.comb += wins.eq(other_rank > rank)
                    rank = Mux(wins, other_rank, rank)
                    lane = Mux(wins, other_lane, lane) if number else lane
                winners.append(
                    (delayed(m, f"{name}_rank", rank), delayed(m, f"{name}_lane", Cat(lane, wins)))
                )
            players = winners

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
