"""Rebuilding adders, parity, multiplexers, equalities and symmetric functions in forms of few neurons.

XORs and majorities are recognised by the truth tables of their small cuts, whatever gates they are made of.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations, product
from math import inf

from ...boolean.aig import Aig
from ...boolean.literals import is_negated, literal_of, negated, node_of, regular, substituted
from .bounds import Bounds
from .cones import SmallCones, wide_thresholds
from .counts import CountBuilder, odd_negations
from .cuts import Leaves, small_cuts
from .equalities import add_equality, equalities
from .symmetry import counting_roots

# By number of leaves and truth table: 0 for an XOR, and 1 for an XNOR.
_XORS = {(2, 0b0110): 0, (2, 0b1001): 1, (3, 0b10010110): 0, (3, 0b01101001): 1}
# By truth table: each majority of three literals, with a mask of those that are negated.
_MAJORITIES = {sum(1 << row for row in range(8) if (row ^ mask).bit_count() >= 2): mask for mask in range(8)}

Cuts = dict[int, dict[Leaves, int]]
Operands = tuple[int, ...]


def with_neuron_forms(graph: Aig, bounds: Bounds, *, shallow: bool = False) -> Aig:
    """With `shallow`, counts take fewer layers and more neurons."""
    return _Rebuilder(graph, bounds, shallow).rebuilt()


def _majorities(cuts: Cuts) -> dict[int, Operands]:
    """The nodes that are a majority, each with its three literals."""
    found = {}
    for node, tables in cuts.items():
        for leaves, table in tables.items():
            if len(leaves) == 3 and table in _MAJORITIES:
                mask = _MAJORITIES[table]
                found[node] = tuple(negated(leaf, mask >> at & 1) for at, leaf in enumerate(leaves))
    return found


def _xors(cuts: Cuts, majorities: Iterable[Operands]) -> dict[int, tuple[Operands, int]]:
    """The nodes that are an XOR, each with its literals and whether it is the complement of their parity.

    An XOR of three counts only beside a majority of the same nodes, with which it makes a full adder.
    """
    carries = {tuple(map(regular, operands)): operands for operands in majorities}
    found = {}
    for node, tables in cuts.items():
        for leaves in sorted(tables, key=len):  # So that a full adder wins over an XOR of two.
            inverted = _XORS.get((len(leaves), tables[leaves]))
            operands = carries.get(leaves) if len(leaves) == 3 else leaves
            if operands and inverted is not None:
                found[node] = operands, inverted ^ odd_negations(operands)
    return found


class _Rebuilder:
    """Copies the AIG `old` into `new`. `literals` has what each old node became."""

    def __init__(self, old: Aig, bounds: Bounds, shallow: bool) -> None:
        self.old, self.new, self.bounds = old, Aig(old.inputs), bounds
        self.counts = CountBuilder(self.new, bounds, shallow=shallow)
        self.literals = {node: literal_of(node) for node in range(old.inputs + 1)}
        cuts = small_cuts(old)
        self.majorities = _majorities(cuts)
        self.xors = _xors(cuts, self.majorities.values())
        self.fanouts = Counter(map(node_of, old.roots))
        for node in reversed(old.gates()):
            if self.fanouts[node]:
                self.fanouts.update(map(node_of, self.fanins(node)))
        # The XORs that only another XOR reads: the inside of a parity tree.
        self.inner_xors = set()
        for node in self.xors:
            if self.fanouts[node] and self.is_xor_of_two(node):
                for fanin in map(node_of, self.fanins(node)):
                    if self.is_xor_of_two(fanin) and self.fanouts[fanin] == 1:
                        self.inner_xors.add(fanin)

    def is_xor_of_two(self, node: int) -> bool:
        return node in self.xors and len(self.fanins(node)) == 2

    def fanins(self, node: int) -> Sequence[int]:
        """The literals that an old node reads, taking each XOR and majority as one gate."""
        if node in self.xors:
            operands, _ = self.xors[node]
            return operands
        return self.majorities.get(node) or list(self.old.fanins(node))

    def rebuilt(self) -> Aig:
        old, new, cones = self.old, self.new, SmallCones(self.old)
        counting = counting_roots(cones)
        wide = dict(wide_thresholds(cones, self.bounds.for_new_cells()))
        is_unbounded = self.bounds.weighted and self.bounds.fanin == self.bounds.weight == inf
        equal = equalities(old) if is_unbounded else {}
        for node in old.gates():
            if self.fanouts[node] and node not in self.inner_xors:
                self.literals[node] = self.copied(node)
                # An equality may read the inside of an XOR, which is not copied.
                if node in equal and all(node_of(read) in self.literals for read in equal[node].reads()):
                    self.literals[node] = add_equality(new, equal[node], self.literals, self.bounds)
                if node in wide:
                    whole = new.threshold(wide[node], self.bounds.fit)
                    self.literals[node] = new.choice(self.literals[node], whole)
        for root in old.roots:
            literal = substituted(root, self.literals)
            if function := counting.get(root):
                counted = self.counts.function(function)
                literal = counted if function.is_symmetric else new.choice(literal, counted)
            new.roots.append(literal)
        return new

    def copied(self, node: int) -> int:
        old, new = self.old, self.new
        if self.is_xor_of_two(node):
            return self.parity_tree(node)
        if node in old.thresholds:
            return new.threshold(old.thresholds[node].rewired(self.literals), self.bounds.fit)
        operands = [substituted(literal, self.literals) for literal in self.fanins(node)]
        if node in self.xors:
            _, inverted = self.xors[node]
            total, _ = new.full_adder(*operands)
            return negated(total, inverted)
        if node in self.majorities:
            return new.majority(*operands)
        return new.choice(*operands) if node in old.choices else self.and_with_dual(*operands)

    def and_with_dual(self, a: int, b: int) -> int:
        """An AND. If it is a multiplexer, its dual form is offered as a choice, since it needs other phases.

        That is, `~(s & x) & ~(~s & y)` is also `s & ~x | ~s & ~y`.
        """
        new = self.new
        literal = new.and_(a, b)
        for side in (a, b):
            if not is_negated(side) or node_of(side) not in new.ands or node_of(side) in new.choices:
                return literal
        left, right = permutations(new.ands[node_of(a)]), permutations(new.ands[node_of(b)])
        for (select, x), (other, y) in product(left, right):
            if select == negated(other):
                dual = new.or_(new.and_(select, negated(x)), new.and_(other, negated(y)))
                return new.choice(literal, dual)
        return literal

    def parity_tree(self, top: int) -> int:
        """The tree of XORs that ends in an old node, rebuilt from its leaves."""
        waiting, leaves, inversions = [top], [], 0
        for node in waiting:
            operands, inverted = self.xors[node]
            inversions ^= inverted
            for operand in operands:
                if node_of(operand) in self.inner_xors:
                    waiting.append(node_of(operand))
                else:
                    leaves.append(substituted(operand, self.literals))
        return negated(self.counts.parity(leaves, self.xor), inversions)

    def xor(self, a: int, b: int) -> int:
        return self.and_with_dual(self.new.or_(a, b), negated(self.new.and_(a, b)))
