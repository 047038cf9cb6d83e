"""Retiming: giving each gate of a temporal expression its tick, with delay neurons in between.

A neuron with a lead of n holds at each tick the value that its gate has n ticks later. It starts with the
value for a past that is all 0, so the network needs no start-up logic.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf

from ...ir import traversal
from ...ir.logic import copy_of
from ...ir.naming import NameAllocator
from ...ir.network import Network, NeuronSpec
from ...passes.timing.delays import DelayChains
from .lookahead import Choice, GatePool
from .source import ExpressionSource


def placements(
    source: ExpressionSource, pool: GatePool, offers: Sequence[Mapping[str, Choice]]
) -> Iterator[Network]:
    """Strict networks with the least latency that the offered choices allow; none if a loop is too slow."""
    fed_back = set(pool.translation.fed_back())

    def lateness(name: str, choice: Choice | None) -> float:
        if not choice or (name in fed_back and any(pool.leads[term] < 0 for term in choice.terms)):
            return inf
        return max(0, -pool.leads[choice.root])

    late = max(min(lateness(name, offer.get(name)) for offer in offers) for name in source.outputs)
    if late == inf:
        return
    tried = []
    for preferred in offers:
        choices = {
            name: next(
                offer[name] for offer in (preferred, *offers) if lateness(name, offer.get(name)) <= late
            )
            for name in source.outputs
        }
        if choices not in tried:
            tried.append(choices)
            for early in (False, True):
                yield _Placer(source, pool, choices, int(late), early=early).network()


class _Placer:
    """Outputs come `late` ticks after their time. `early` chooses the ASAP schedule, and not the ALAP one."""

    def __init__(
        self,
        source: ExpressionSource,
        pool: GatePool,
        choices: Mapping[str, Choice],
        late: int,
        *,
        early: bool,
    ) -> None:
        self._source, self._pool, self._late = source, pool, late
        self._fed_back = set(pool.translation.fed_back())
        # For each output, the gates that become its own neurons, and their lead.
        self._own: dict[str, tuple[Sequence[str], int]] = {}
        for name, (root, terms) in choices.items():
            if name in self._fed_back:
                self._own[name] = ([root] if pool.leads[root] >= 0 else terms), 0
            else:
                self._own[name] = [root], -late
        live = traversal.cone(pool.gates, [choice.root for choice in choices.values()])
        self._leads = self._latest([gate for gate in pool.gates if gate in live])
        if early:
            self._leads |= {gate: int(pool.leads[gate]) for gate in self._leads if pool.leads[gate] < inf}
        self._allocator = NameAllocator([*source.inputs, *choices])
        self._names = {gate: self._allocator.fresh(f"n{at}") for at, gate in enumerate(self._leads, 1)}
        self._neurons: dict[str, NeuronSpec] = {}
        self._delays = DelayChains(self._neurons, self._allocator)

    def network(self) -> Network:
        source, pool = self._source, self._pool
        for gate, lead in self._leads.items():
            self._neurons[self._names[gate]] = self._neuron(gate, lead, pool.at_rest[gate])
        outputs, terms_of = {}, {}
        for name, (gates, lead) in self._own.items():
            start = pool.translation.starts[name] if lead == 0 else 0
            if len(gates) == 1:
                self._neurons[name] = self._neuron(gates[0], lead, start)
            else:
                terms_of[name] = [self._allocator.fresh(f"{name}_case{at + 1}") for at in range(len(gates))]
                for at, (term, gate) in enumerate(zip(terms_of[name], gates, strict=True)):
                    self._neurons[term] = self._neuron(gate, lead, start if at == 0 else 0)
            outputs[name] = self._delays.delayed(name, lead + self._late)
        neurons = {name: _reading_terms(spec, terms_of) for name, spec in self._neurons.items()}
        return Network(source.name, source.inputs, outputs, neurons, declared_latency=1 + self._late).pruned()

    def _latest(self, gates: Sequence[str]) -> dict[str, int]:
        """The ALAP schedule: the least lead of each gate that serves all its readers."""
        leads: dict[str, int] = {}
        for own, lead in self._own.values():
            for gate in own:
                leads[gate] = max(lead, leads.get(gate, lead))
        for gate in reversed(gates):
            if gate in leads:
                for read in self._pool.gates[gate].sources:
                    leads[read] = max(leads[gate] + 1, leads.get(read, -self._late))
        return {gate: leads[gate] for gate in gates if gate in leads}

    def _neuron(self, signal: str, lead: int, init: int) -> NeuronSpec:
        """A neuron that holds the gate or the leaf with this lead."""
        if self._leads.get(signal) != lead:
            return copy_of(self._at(signal, lead + 1), init)
        return replace(self._pool.gates[signal].rewired(lambda read: self._at(read, lead + 1)), init=init)

    def _at(self, signal: str, lead: int) -> str:
        """The gate or the leaf, delayed until it has this lead."""
        if past := self._pool.translation.past.get(signal):
            return self._delays.delayed(past.signal, past.delay - lead)
        return self._delays.delayed(
            self._names[signal], self._leads[signal] - lead, self._pool.at_rest[signal]
        )


def _reading_terms(spec: NeuronSpec, terms_of: Mapping[str, Sequence[str]]) -> NeuronSpec:
    """The neuron, reading all the terms of each output that has no one neuron of its own."""

    def expanded(sources: Sequence[str]) -> list[str]:
        return [term for source in sources for term in terms_of.get(source, [source])]

    weighted = {term: weight for source, weight in spec.weighted.items() for term in expanded([source])}
    return replace(
        spec, excitatory=expanded(spec.excitatory), inhibitory=expanded(spec.inhibitory), weighted=weighted
    )
