"""Gates for a temporal expression that answer as early as they can.

A gate's *lead* is how many ticks early its value can be known: a(t-3) has a lead of 3, and each layer takes
one off. An output is on time if its lead is at least 0.

The method is a Shannon expansion on the older signals, as in look-ahead pipelining. Each of their patterns
leaves a function of the newest signals. One last neuron can serve only if those cofactors form a chain, so
that the older signals merely move its threshold. Earlier neurons then compute by how much.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from ...boolean.cubes import disjoint
from ...boolean.isop import isop
from ...boolean.threshold import single_neuron
from ...boolean.truth_tables import all_rows, members, neuron_rows, rows_with_input_on
from ...ir import traversal
from ...ir.logic import Logic
from ...ir.naming import NameAllocator
from ...ir.network import NeuronSpec
from ...ir.options import Options
from .translation import Translation

MOST_INPUTS_AS_TABLE = 12
_MOST_INPUTS_OF_ONE_NEURON = 16


class Choice(NamedTuple):
    """A way to compute an output: the gate `root`, which is the OR of `terms`.

    Of an output that is fed back, at most one term is 1 at a time. A neuron can then count the terms in place
    of their OR, which takes the OR out of the loop.
    """

    root: str
    terms: Sequence[str]


class GatePool:
    """Gates over the signals' past, each after those that it reads. Equal gates are stored once."""

    def __init__(self, translation: Translation, options: Options) -> None:
        self.translation, self._options = translation, options
        self.gates: dict[str, NeuronSpec] = {}
        self.leads: dict[str, float] = {leaf: past.delay for leaf, past in translation.past.items()}
        self.at_rest = dict.fromkeys(translation.past, 0)  # The values when the whole past is 0.
        self._names = NameAllocator(translation.past)
        self._known: dict[object, str] = {}

    def from_logic(self, logic: Logic) -> dict[str, Choice]:
        """Each output as the logic has it."""
        if self._options.exceeded_by(logic.gates.values()):
            return {}
        signals = {leaf: leaf for leaf in logic.inputs}
        for name, spec in logic.gates.items():
            signals[name] = self._add(self._with_inhibitors(spec.rewired(signals.__getitem__)))
        return {name: self._choice([signals[signal]]) for name, signal in logic.outputs.items()}

    def from_tables(self, logic: Logic) -> dict[str, Choice]:
        """Each output that reads few signals: on time if it can be, and otherwise one tick late."""
        choices = {}
        fed_back = set(self.translation.fed_back())
        position = {gate: at for at, gate in enumerate(logic.gates)}
        for name, root in logic.outputs.items():
            cone = traversal.cone(logic.gates, [root])
            leaves = sorted(cone - position.keys(), key=lambda leaf: (self.leads[leaf], leaf))
            if len(leaves) <= MOST_INPUTS_AS_TABLE:
                tables = dict(zip(leaves, rows_with_input_on(len(leaves)), strict=True))
                for gate in sorted(cone.difference(leaves), key=position.__getitem__):
                    tables[gate] = neuron_rows(logic.gates[gate], tables, all_rows(len(leaves)))
                choice = self._choice(self._terms(tables[root], leaves, exclusive=name in fed_back))
                gates = traversal.cone(self.gates, [choice.root]) & self.gates.keys()
                if not self._options.exceeded_by([self.gates[gate] for gate in gates]):
                    choices[name] = choice
        return choices

    def _with_inhibitors(self, spec: NeuronSpec) -> NeuronSpec:
        """An AND needs no layer of NOTs before it, since their inputs can inhibit it."""
        weights = spec.weights
        if spec.threshold != len(weights) or set(weights.values()) != {1}:
            return spec
        counted, inhibitors = [], list(spec.inhibitory)
        for source in weights:
            if (gate := self.gates.get(source)) and gate.threshold == 0 and not gate.weights:  # A NOT or NOR.
                inhibitors += gate.inhibitory
            else:
                counted.append(source)
        direct = NeuronSpec(len(counted), counted, inhibitors)
        return spec if self._options.exceeded_by([direct]) else direct

    def _choice(self, terms: Sequence[str]) -> Choice:
        return Choice(terms[0] if len(terms) == 1 else self._add(NeuronSpec(1, terms)), terms)

    def _terms(self, table: int, leaves: Sequence[str], *, exclusive: bool = True) -> list[str]:
        """Gates whose OR is the function, each one layer after the newest leaves, which are listed first."""
        count = len(leaves)
        if single := single_neuron(count, table, table ^ all_rows(count), weighted=self._options.weighted):
            return [self._add(single.neuron(leaves))]
        if terms := self._expanded(table, leaves):
            return terms
        cubes = isop(table, count)
        if exclusive:
            cubes = disjoint(cubes, 1 << count) or []
        literals = ([[leaves[at] for at in members(mask)] for mask in cube] for cube in cubes)
        return [self._add(NeuronSpec(len(ones), ones, zeros)) for ones, zeros in literals]

    def _expanded(self, table: int, leaves: Sequence[str]) -> list[str] | None:
        """One gate that reads the newest leaves and functions of the older ones, if there is one."""
        newest = [leaf for leaf in leaves if self.leads[leaf] == self.leads[leaves[0]]]
        older, size = leaves[len(newest) :], 1 << len(newest)
        cofactors = [table >> (pattern * size) & all_rows(len(newest)) for pattern in range(1 << len(older))]
        chain = sorted(set(cofactors), key=int.bit_count)
        count = len(newest) + len(chain) - 1
        if not older or count > _MOST_INPUTS_OF_ONE_NEURON:
            return None
        # Further inputs tell the cofactor's place in the chain, in thermometer code.
        on = off = 0
        for place, cofactor in enumerate(chain):
            first_row = ((1 << place) - 1) * size
            on |= cofactor << first_row
            off |= (cofactor ^ all_rows(len(newest))) << first_row
        if not (gate := single_neuron(count, on, off, weighted=self._options.weighted)):
            return None
        sources = [[leaf] for leaf in newest]
        for place in range(1, len(chain)):
            reached = sum(1 << pattern for pattern, rows in enumerate(cofactors) if rows in chain[place:])
            sources.append(self._terms(reached, older))
        weights: dict[str, int] = {}
        for terms, weight in zip(sources, gate.weights, strict=True):
            for term in terms:
                weights[term] = weights.get(term, 0) + weight
        vetoes = [term for at in gate.vetoes for term in sources[at]]
        return [self._add(NeuronSpec(gate.threshold, (), vetoes, weighted=weights))]

    def _add(self, spec: NeuronSpec) -> str:
        if spec.is_delay:
            return spec.sources[0]
        weights = spec.weights
        key = spec.threshold, frozenset(weights.items()), frozenset(spec.inhibitory)
        if key not in self._known:
            name = self._known[key] = self._names.fresh(f"n{len(self.gates) + 1}")
            spec = self.gates[name] = NeuronSpec(
                spec.threshold,
                [source for source, weight in weights.items() if weight == 1],
                spec.inhibitory,
                weighted={source: weight for source, weight in weights.items() if weight != 1},
            )
            self.leads[name] = min((self.leads[source] for source in spec.sources), default=inf) - 1
            self.at_rest[name] = neuron_rows(spec, self.at_rest, 1)
        return self._known[key]
