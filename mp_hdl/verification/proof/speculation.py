"""Speculative reduction (after Mony and others), for machines that match but for a few local pieces.

One-step induction stops at a piece that the two sides encode differently, such as a counter against a shift
register, and then fails for all that comes after it. So, for one output at a time:

1. `guessing` guesses which registers are always equal.
2. The readers of each such register are wired to the first of its class. That leaves one claim for each: its
   next state equals that of the first. If all claims hold, so do all guesses, by induction on time.
3. Most claims are now combinational. Each other one is checked in the states of its own piece.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from .correspondence import Leaders
from .gates import LEAF, XOR, Image
from .guessing import RegisterClasses
from .literals import FALSE, literal_of, node_of
from .machine import Machine, Rows, blank
from .sat import LOCAL, compare
from .state_space import StateSpace, TooWide

_MOST_ROUNDS = 8
_MOST_FAILURES = 3  # After this many outputs in a row, the method does not suit the machine.
# How many registers back a piece's surroundings are kept, in the order tried. Last, all are.
_DEPTHS = (0, 1, 2, 8)
# The states to visit for each register: in a piece at the first try and at the second, and in all pieces.
_STATES_PER_REGISTER, _ALL_STATES_PER_REGISTER = (4, 100), 400
_MOST_GATES = 300_000_000  # Gates times states, for one output.
_OUTPUT = -1  # In place of a register, for the claim that the output is 0.


class _Claim(NamedTuple):
    """The literal `broken` is never 1. That depends mostly on the registers in `piece`."""

    broken: int
    piece: frozenset[int]


def without_proved_outputs(miter: Machine) -> Machine | Rows:
    """A miter of few inputs, less the outputs that are proved always 0; or inputs that make one 1."""
    unproved, failures = [], 0
    for output in miter.outputs:
        if output == FALSE:
            continue
        verdict = failures < _MOST_FAILURES and _decided(replace(miter, outputs=[output]).trimmed())
        if isinstance(verdict, list):
            return verdict
        if verdict:
            failures = 0
        else:
            failures += 1
            unproved.append(output)
    return replace(miter, outputs=unproved).trimmed()


def _decided(cone: Machine) -> bool | Rows:
    """A claim that fails gives inputs which may show why, and those improve the guess."""
    classes = RegisterClasses(cone)
    budget = min(_ALL_STATES_PER_REGISTER * (len(cone.registers) + 20), _MOST_GATES // len(cone.gates.nodes))
    for _ in range(_MOST_ROUNDS):
        if rows := classes.search():
            return rows
        leaders = classes.leaders()
        merged = _Merged(cone, leaders, budget)
        failed = merged.failed_claims()
        if not failed:
            return True
        if _OUTPUT in failed:
            if not (trace := failed[_OUTPUT]):
                return False
            classes.follow(trace[:-1])  # The inputs may set the output in the whole machine too.
            return classes.search() or False
        if (budget := merged.budget) <= 0:
            break
        for trace in failed.values():
            classes.follow(trace)
        if classes.leaders() == leaders:
            classes.set_apart(list(failed))
    return False


class _Merged:
    """A machine in which each class is one register, with the next states of all its members.

    `budget` is how many more states its claims may visit.
    """

    def __init__(self, cone: Machine, leaders: Leaders, budget: int) -> None:
        self.budget, self._leaders = budget, leaders
        self.machine = machine = blank(len(cone.inputs))
        image = Image(zip(cone.inputs, machine.inputs, strict=True))
        for leaf, leader in leaders.items():
            image[leaf] = machine.gates.leaf() if leaf == leader else image[leader]
        image.copy_gates(cone.gates, range(1, len(cone.gates.nodes)), machine.gates)
        self._next = {leaf: image.of(next) for leaf, next in cone.registers.items()} | {FALSE: FALSE}
        machine.registers = {image[leaf]: self._next[leaf] for leaf in leaders if leaf == leaders[leaf]}
        machine.outputs = [image.of(cone.outputs[0])]
        self._common = {image[leader] for leaf, leader in leaders.items() if leaf != leader}
        self._supports: list[frozenset[int]] = []  # The registers that each node reads.

    def failed_claims(self) -> dict[int, Rows]:
        """The claims that are not proved, by register or `_OUTPUT`, each with any inputs that may show why.

        The output's claim is tried alone only if all others hold, since it rests on them.
        """
        claims = dict(self._open_claims())
        by_piece: dict[frozenset[int], list[int]] = {}
        for key, claim in claims.items():
            by_piece.setdefault(claim.piece, []).append(key)
        # One search of a piece's states can prove all its claims. If it fails, each gets its own.
        for piece, keys in by_piece.items():
            if piece and len(keys) > 1:
                budget, any_broken = (
                    self.budget,
                    self.machine.gates.any_of(claims[key].broken for key in keys),
                )
                if self._never_on(any_broken, piece) is True:
                    claims = {key: claim for key, claim in claims.items() if key not in keys}
                else:
                    self.budget = budget
        failed: dict[int, Rows] = {}
        for key, claim in claims.items():
            if not (key == _OUTPUT and failed) and (verdict := self._never_on(*claim)) is not True:
                failed[key] = verdict or []
        return failed

    def _open_claims(self) -> Iterator[tuple[int, _Claim]]:
        """The claims that a SAT call does not prove, with the output's last."""
        gates, output = self.machine.gates, self.machine.outputs[0]
        for leaf, leader in self._leaders.items():
            a, b = self._next[leaf], self._next[leader]
            if compare(gates, a, b, LOCAL) is not True:
                yield leaf, _Claim(gates.xor(a, b), self._piece_between(a, b))
        if compare(gates, output, FALSE, LOCAL) is not True:
            # The miter's own XOR is the last in its cone, and joins the two sides.
            xors = [gates.nodes[node] for node in gates.cone([output]) if gates.nodes[node][0] == XOR]
            _, a, b = xors[-1] if xors else (XOR, output, FALSE)
            yield _OUTPUT, _Claim(output, self._piece_between(a, b))

    def _never_on(self, claim: int, piece: frozenset[int]) -> bool | Rows:
        """True for a proof. Otherwise False, or inputs that set the claim's literal in some abstraction.

        `piece` only guides the choice of registers to keep.
        """
        spaces: Iterable[StateSpace] = self._abstractions(claim, piece)
        trace: Rows = []
        for effort in _STATES_PER_REGISTER:
            unfinished: list[StateSpace] = []
            for space in spaces:
                if self.budget <= 0:
                    break
                before = space.steps
                verdict = space.explore(min(effort * (len(space.kept) + 20), before + self.budget))
                self.budget -= space.steps - before
                if verdict is True:
                    return True
                if verdict is False:
                    unfinished.append(space)
                else:  # The earlier ones keep fewer registers, so the claim would fail in them too.
                    unfinished, trace = [], verdict
            spaces = unfinished
        return trace or False

    def _piece_between(self, a: int, b: int) -> frozenset[int]:
        """The registers that only one of a claim's two sides reads."""
        return frozenset(self._behind(a) ^ self._behind(b))

    def _abstractions(self, claim: int, piece: frozenset[int]) -> Iterator[StateSpace]:
        """The piece, with more and more of the registers that feed it."""
        kept = set(piece)
        for depth in count():
            free = self._read_by([claim, *(self.machine.registers[leaf] for leaf in kept)]) - kept
            # Keeping a register that reads no new register leaves one free signal fewer.
            while inner := {leaf for leaf in free if self._sources(leaf) <= kept | free - {leaf}}:
                kept.add(leaf := max(inner))
                free.remove(leaf)
            if depth in _DEPTHS or not free:
                with suppress(TooWide):
                    yield StateSpace(self.machine, sorted(kept), claim, self._cut(kept - piece, free))
            if not free:
                return
            kept |= free

    def _cut(self, surroundings: set[int], free: set[int]) -> set[int]:
        """Gates in a piece's surroundings that join several free registers. Each can be one free signal."""
        nodes, inputs = self.machine.gates.nodes, set(map(node_of, self.machine.inputs))
        behind = free | {leaf for leaf in surroundings if not self._sources(leaf)}
        cone = self.machine.gates.cone(self.machine.registers[leaf] for leaf in surroundings)
        for node in cone:
            if inputs.intersection(map(node_of, nodes[node][1:])):
                inputs.add(node)
        supports = {node: self._supports[node] for node in cone if node not in inputs}
        return {node for node, read in supports.items() if read <= behind and len(read & free) > 2}

    def _sources(self, leaf: int) -> set[int]:
        return self._read_by([self.machine.registers[leaf]])

    def _behind(self, literal: int) -> set[int]:
        """The registers that lead to a literal, up to those that both sides have."""
        found: set[int] = set()
        literals = [literal]
        while fresh := self._read_by(literals) - self._common - found:
            found |= fresh
            literals = [self.machine.registers[leaf] for leaf in fresh]
        return found

    def _read_by(self, literals: list[int]) -> set[int]:
        supports, nodes = self._supports, self.machine.gates.nodes
        for node, (kind, a, b) in enumerate(nodes[len(supports) :], len(supports)):
            if kind == LEAF:
                supports.append(frozenset(self.machine.registers.keys() & {literal_of(node)}))
            else:
                supports.append(supports[node_of(a)] | supports[node_of(b)])
        return set().union(*(supports[node_of(literal)] for literal in literals))
