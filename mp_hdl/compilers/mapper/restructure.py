"""Optimising a graph with the ABC inside Yosys. Ports and state are left alone."""

import struct
from collections.abc import Sequence

from ...errors import ToolError
from ..aiger_gates import decoded, encoded
from .graph import Graph

# Yosys starts ABC only for some logic of its own, which the script then hands back.
_CARRIER = "module carrier(input a, output y); assign y = ~a; endmodule"


def restructured(graph: Graph, scripts: Sequence[str]) -> list[Graph]:
    """The graph of ANDs after each script. Each goes on from the last, and leaves its result in ABC's & space."""
    from ...toolchain.tools import run_yosys, workspace

    steps = [f"{script}; &w {number}.aig" for number, script in enumerate(scripts)]
    script = "\n".join(
        ["write_blif carrier.blif", "read_aiger given.aig", *steps, "read_blif carrier.blif", ""]
    )
    with workspace({"carrier.v": _CARRIER, "given.aig": _as_aiger(graph), "steps.abc": script}) as folder:
        run_yosys(
            "read_verilog carrier.v; simplemap; abc -script steps.abc", folder, doing="Optimising the logic"
        )
        files = [folder / f"{number}.aig" for number in range(len(scripts))]
        if not all(file.exists() for file in files):
            raise ToolError("ABC stopped before it had optimised the logic")
        return [_from_aiger(file.read_bytes()) for file in files]


def _as_aiger(graph: Graph) -> bytes:
    lines = [f"aig {graph.size - 1} {graph.inputs} 0 {len(graph.roots)} {len(graph.ands)}", *graph.roots]
    gates = encoded((2 * signal, a, b) for signal, (a, b) in graph.ands.items())
    return "".join(f"{line}\n" for line in lines).encode() + gates


def _from_aiger(data: bytes) -> Graph:
    inputs, _, outputs, count = map(int, data[: data.index(b"\n")].split()[2:6])
    _, *roots, rest = data.split(b"\n", outputs + 1)
    gates, end = decoded(rest, 0, 2 * inputs + 2, count)
    siblings = _siblings(rest[end:])
    graph = Graph(inputs)
    literals = list(range(0, 2 * inputs + 2, 2))
    # Siblings are equal or opposite, and their values where every input is 0 say which.
    at_zero = [0] * (inputs + 1)
    for gate, a, b in gates:
        literal = graph.both(literals[a >> 1] ^ (a & 1), literals[b >> 1] ^ (b & 1))
        at_zero.append((at_zero[a >> 1] ^ a) & (at_zero[b >> 1] ^ b) & 1)
        if sibling := siblings.get(gate >> 1):
            literal = graph.choice(literal, literals[sibling] ^ at_zero[sibling] ^ at_zero[-1])
        literals.append(literal)
    graph.roots = [literals[root >> 1] ^ (root & 1) for root in map(int, roots)]
    return graph


def _siblings(tail: bytes) -> dict[int, int]:
    """ABC's choices. After the letter c come sections of a letter, a length and data, and theirs is q."""
    at = 1 if tail.startswith(b"c") else len(tail)
    while tail[at : at + 1].isalpha():
        (length,) = struct.unpack_from(">I", tail, at + 1)
        if tail[at : at + 1] == b"q":
            return dict(struct.iter_unpack(">II", tail[at + 9 : at + 5 + length]))
        at += 5 + length
    return {}
