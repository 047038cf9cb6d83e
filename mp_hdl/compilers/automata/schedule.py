"""From a recurrence to a network, in either timing.

In strict timing each gate is one neuron with a *lag*: it decides on sample k at edge k + lag. A gate that
reads the last sample's value of another may share its lag, so a loop of such gates runs at full rate.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ... import limits, paths
from ...network import Network, NeuronSpec, Source
from ...progress import log
from ..logic import Logic, Names, StateBit, copy_of
from ..padding import padded
from .recurrence import Gate, Recurrence, Signal, before, now

Lags = dict[Signal, int]


def at_slower_rate(logic: Logic, fanin: int | None) -> Network:
    """A strict network for loops that cannot close in one tick."""
    network = padded(logic)
    log.warning(
        "%s: with at most %s connections to a neuron, its loops take more than a tick, so it takes a sample "
        "every %d ticks; a larger --max-fanin, or --timing cycle, takes one at every tick",
        *(network.name, fanin, network.interval),
    )
    return network


def at_full_rate(recurrence: Recurrence) -> Network | None:
    """A strict network of interval 1, unless a loop holds more gates than samples."""
    schedule = _Schedule(recurrence)
    earliest = schedule.earliest()
    if earliest is None:
        return None
    choices = [earliest, *(schedule.latest(earliest, decode_first) for decode_first in (True, False))]
    return schedule.network(min(choices, key=schedule.padding))


def with_source(network: Network, source: Source) -> Network:
    """The network with its source, and the depth of logic between one sample and its answer or state."""
    levels = paths.levels(network.neurons, network.settling_order)
    depth = network.require_latency() + max(levels.values(), default=0)
    return replace(network, source=replace(source, depth=depth))


def _neuron(
    gate: Gate, wire: Callable[[Signal], str], registered: bool, held: Iterable[str] = ()
) -> NeuronSpec:
    weight, ones = gate.weight, [*map(wire, gate.ones)]
    return NeuronSpec(
        gate.threshold,
        [*map(wire, gate.any_of or ()), *(ones if weight == 1 else ())],
        [*map(wire, gate.zeros), *held],
        weighted={} if weight == 1 else dict.fromkeys(ones, weight),
        init=gate.init if registered else 0,
        registered=registered,
    )


def logic_of(recurrence: Recurrence) -> Logic:
    """The gates as they are, with a state bit for each signal that is read a sample later."""
    gates = {signal: recurrence.gates[signal] for group in recurrence.components() for signal in group}
    inputs = [recurrence.names[signal] for signal in recurrence.inputs]
    names, wires = Names(inputs), dict(zip(recurrence.inputs, inputs, strict=True))
    stored = sorted({source for gate in gates.values() for source in gate.sources if source != now(source)})
    wires |= {signal: names.fresh(recurrence.names[now(signal)]) for signal in stored}
    for signal in gates:
        wires[signal] = names.fresh(recurrence.names[signal] + "_next" * (before(signal) in wires))
    state = {
        wires[signal]: StateBit(wires[now(signal)], gates.get(now(signal), Gate()).init) for signal in stored
    }
    neurons = {wires[signal]: _neuron(gate, wires.__getitem__, False) for signal, gate in gates.items()}
    order, _ = paths.sort(neurons)
    outputs = {port: wires[signal] for port, signal in recurrence.outputs.items()}
    return Logic(recurrence.name, inputs, state, {name: neurons[name] for name in order}, outputs)


class _Schedule:
    def __init__(self, recurrence: Recurrence) -> None:
        self.recurrence = recurrence
        self.groups = recurrence.components()
        self.gates = {signal: recurrence.gates[signal] for group in self.groups for signal in group}
        self.sources = {signal: gate.sources for signal, gate in self.gates.items()}
        self.eager = self._eager()

    def earliest(self) -> Lags | None:
        # An input is like a neuron that decided one edge earlier.
        lags = dict.fromkeys(self.recurrence.inputs, -1)
        for group in self.groups:
            lag = 0
            for signal in group:
                for source in self.sources[signal]:
                    if now(source) in lags:
                        lag = max(lag, lags[now(source)] + (source == now(source)))
                    elif source == now(source):
                        return None
            if lag and any(self.gates[signal].init for signal in group):
                return None
            lags.update(dict.fromkeys(group, lag))
        return lags

    def latest(self, earliest: Lags, decode_first: bool) -> Lags:
        """Each gate just in time for its readers. With `decode_first`, those that read inputs stay early."""
        lags = dict.fromkeys(self.gates, self._last(earliest)) | dict.fromkeys(self.recurrence.inputs, -1)
        for group in reversed(self.groups):
            first = any(self.gates[signal].init for signal in group) or (
                decode_first and any(lags[now(source)] < 0 for source in self.sources[group[0]])
            )
            lag = earliest[group[0]] if first else min(lags[signal] for signal in group)
            for signal in group:
                lags[signal] = lag
                for source in self.sources[signal]:
                    lags[now(source)] = min(lags[now(source)], lag - (source == now(source)))
        return lags

    def padding(self, lags: Lags) -> int:
        """The neurons that these lags need beyond the gates."""
        return sum(self._chain_lengths(lags).values()) + self._longest_wait(lags)

    def network(self, lags: Lags) -> Network:
        recurrence, lengths = self.recurrence, self._chain_lengths(lags)
        limits.check_limit(
            "the number of neurons", len(self.gates) + sum(lengths.values()), limits.MAX_NEURONS
        )
        names = Names()
        chains = {
            signal: [names.fresh(recurrence.names[signal])] for signal in (*recurrence.inputs, *self.gates)
        }
        neurons: dict[str, NeuronSpec] = {}
        for signal, chain in chains.items():
            for tick in range(lengths.get(signal, 0)):
                chain.append(names.fresh(f"{chain[0]}_d{tick + 1}"))
                neurons[chain[-1]] = copy_of(chain[-2])
        # Each of these is 1 for one tick longer than the one before it.
        waits = [names.fresh(f"wait{tick + 1}") for tick in range(self._longest_wait(lags))]
        neurons |= {name: NeuronSpec(1, waits[at - 1 : at], init=1) for at, name in enumerate(waits)}

        def wires(lag: int) -> Callable[[Signal], str]:
            return lambda source: chains[now(source)][_delay(source, lag, lags)]

        for signal, gate in self.gates.items():
            held = waits[lags[signal] - 1 : lags[signal]] if signal in self.eager else ()
            neurons[chains[signal][0]] = _neuron(gate, wires(lags[signal]), True, held)
        latency = self._last(lags) + 1
        inputs = [chains[signal][0] for signal in recurrence.inputs]
        outputs = {port: wires(latency)(signal) for port, signal in recurrence.outputs.items()}
        return Network(recurrence.name, inputs, outputs, neurons, declared_latency=latency)

    def _last(self, lags: Lags) -> int:
        return max(0, *(lags[signal] for signal in self.recurrence.outputs.values()))

    def _longest_wait(self, lags: Lags) -> int:
        return max((lags[signal] for signal in self.eager), default=0)

    def _chain_lengths(self, lags: Lags) -> dict[Signal, int]:
        lengths: dict[Signal, int] = {}
        reads = [(lags[signal], sources) for signal, sources in self.sources.items()]
        for lag, sources in [*reads, (self._last(lags) + 1, tuple(self.recurrence.outputs.values()))]:
            for source in sources:
                if (ticks := _delay(source, lag, lags)) > lengths.get(now(source), 0):
                    lengths[now(source)] = ticks
        return lengths

    def _eager(self) -> set[Signal]:
        """The gates that would fire before the first sample reaches them, and so leave a false memory."""
        quiet = {
            now(source) for sources in self.sources.values() for source in sources if source != now(source)
        }
        waiting = list(quiet)
        while waiting:
            if gate := self.gates.get(waiting.pop()):
                causes = set(map(now, gate.ones if gate.any_of is None else gate.any_of)) - quiet
                quiet |= causes
                waiting += causes
        return {signal for signal, gate in self.gates.items() if signal in quiet and gate.threshold == 0}


def _delay(source: Signal, lag: int, lags: Lags) -> int:
    """The delay neurons between a source and a gate of this lag."""
    return lag - lags[source & ~1] - 1 + (source & 1)
