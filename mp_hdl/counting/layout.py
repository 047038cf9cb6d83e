"""Lays a graph's chains out on an FPGA's carry logic.

A chain takes a cell for each adder, one to feed its carry in and one to bring its carry out. One cell can do
both jobs for two chains in a row, so chains are joined into *runs* wherever that costs little time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .graph import CARRY_DELAY, LUT_DELAY, TRUE, Graph, Op

_LONGEST_RUN = 16
_TOLERANCE = 4  # The delay that a chain may take on from the one before it.
_CANDIDATES = 8


@dataclass
class _Run:
    chains: list[range]
    cells: int
    settled: int


def runs(graph: Graph, chains: Sequence[range]) -> list[list[range]]:
    """The chains, which must be in the graph's order, as runs."""
    found: list[_Run] = []
    ending_in: dict[range, _Run] = {}
    for chain in chains:
        carry, pairs = graph.chain_operands(chain)
        feeders = [graph.chains.get(bit >> 1) for pair in pairs for bit in pair]
        nearby = [ending_in[feeder] for feeder in feeders if feeder in ending_in] + found[
            : -_CANDIDATES - 1 : -1
        ]
        run = next((run for run in nearby if _may_follow(graph, run, chain, carry)), None)
        if run is None:
            found.append(run := _Run([], 1, 0))
        else:
            del ending_in[run.chains[-1]]
        run.chains.append(chain)
        run.cells += len(pairs) + 1
        run.settled = max(graph.times[chain[-1]], run.settled + CARRY_DELAY * (len(pairs) + 1))
        ending_in[chain] = run
    return [run.chains for run in found]


def _may_follow(graph: Graph, run: _Run, chain: range, carry: int) -> bool:
    """Tools see paths through a shared cell from each chain to the other. They must be short, and no loop."""
    return (
        TRUE < carry < 2 * run.chains[-1].start
        and graph.time(carry) + LUT_DELAY <= run.settled
        and run.settled + CARRY_DELAY * (len(chain) // 2 + 1) <= graph.times[chain[-1]] + _TOLERANCE
        and run.cells + len(chain) // 2 + 1 <= _LONGEST_RUN
    )


def polarities(
    graph: Graph, chains: Sequence[range], results: Iterable[int]
) -> tuple[set[range], dict[int, int]]:
    """The chains that add inverted bits, and for each node that is asked for, whether it is made inverted.

    This is for carry logic that cannot invert its inputs. A LUT gives either polarity for nothing, but both
    cost a second LUT, so each chain works in the polarity that needs fewer of those.
    """
    made = {node: 0 for node, (op, _) in enumerate(graph.nodes) if op is Op.SOURCE}
    inverters = {0}
    inverted = set()
    for chain in chains:
        carry, pairs = graph.chain_operands(chain)
        operands = [carry, *(bit for pair in pairs for bit in pair)]
        fixed = [
            bit & 1 ^ made[bit >> 1] for bit in operands if bit >> 1 in made and bit >> 1 not in inverters
        ]
        votes = fixed or [bit & 1 for bit in operands]
        flip = 2 * sum(votes) > len(votes)
        if flip:
            inverted.add(chain)
        inverters.update(
            bit >> 1 for bit in operands if made.setdefault(bit >> 1, bit & 1 ^ flip) != bit & 1 ^ flip
        )
    for literal in results:
        made.setdefault(literal >> 1, literal & 1)
    return inverted, made
