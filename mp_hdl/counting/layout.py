"""Lays a graph's chains out on an FPGA's carry logic.

A chain takes a cell for each adder, one to feed its carry in and one to bring its carry out. One cell can do
both jobs for two chains in a row, so chains are joined into *runs* wherever that costs little time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .graph import CARRY_DELAY, LUT_DELAY, TRUE, Graph, Op

PIN_TABLES = (0xAAAA, 0xCCCC, 0xF0F0, 0xFF00)
_ONES = 0xFFFF
_LONGEST_RUN = 24
_TOLERANCE = 4  # The delay that a chain may take on from the one before it.
_CANDIDATES = 32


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
        nearby = [ending_in[feeder] for feeder in feeders if feeder in ending_in]
        nearby += reversed(found[-_CANDIDATES:])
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
    graph: Graph, chains: Sequence[range], given: Iterable[int], results: Iterable[int]
) -> tuple[set[range], dict[int, int]]:
    """The chains that add inverted bits, and for each node that is asked for, whether it is made inverted.

    This is for carry logic that cannot invert its inputs. A LUT gives either polarity for nothing, but both
    cost a second LUT, so each chain works in the polarity that needs fewer of those. The `given`
    literals have wires already.
    """
    made = {literal >> 1: literal & 1 for literal in given}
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


def lut_table(graph: Graph, node: int, pins: Sequence[int]) -> int:
    """The truth table of a node, over the four literals of its cut. Unused pins are FALSE."""
    tables = {
        literal >> 1: table ^ _ONES * (literal & 1) for literal, table in zip(pins, PIN_TABLES, strict=True)
    }
    tables[0] = 0

    def table_of(node: int) -> int:
        if node not in tables:
            tables[node] = looked_up(node) if node in graph.tables else computed(*graph.nodes[node])
        return tables[node]

    def looked_up(node: int) -> int:
        rows = [_ONES * (graph.tables[node] >> row & 1) for row in range(1 << len(graph.cuts[node]))]
        for select in map(table_of, graph.cuts[node]):
            rows = [off & ~select | on & select for off, on in zip(rows[::2], rows[1::2], strict=True)]
        return rows[0]

    def computed(op: Op, operands: Sequence[int]) -> int:
        a, b, c = [*(table_of(literal >> 1) ^ _ONES * (literal & 1) for literal in operands), 0][:3]
        return a ^ b ^ c if op is Op.SUM else a & b | c & (a | b)

    return table_of(node)
