"""Writing BLIF: the network tick for tick, with a latch for each registered neuron."""

from collections.abc import Iterator

from ..compilers.mapper.cell import Bounds, Cell
from ..compilers.mapper.graph import Graph
from ..compilers.pipeline import with_delay_neurons
from ..network import Network, NeuronSpec
from .words import Words, as_word

# Yosys reads no wider table by default.
_MOST_INPUTS, _MOST_ROWS = 12, 64
_TWO_INPUT_GATES = Bounds(weighted=True, fanin=2, weight=1)


def dumps(network: Network) -> str:
    plain, taken = with_delay_neurons(network), Words(network)
    taken.report_changes()
    outputs = {taken.outputs[port]: neuron for port, neuron in plain.outputs.items()}
    words = taken.inputs | {neuron: port for port, neuron in reversed(outputs.items())}
    words |= {name: taken.fresh(name) for name in plain.neurons if name not in words}
    lines = [
        f"# Written by mp_hdl. Latency {network.latency or 'undefined'}, interval {network.interval}.",
        f".model {as_word(network.name)}",
        " ".join([".inputs", *(words[name] for name in plain.inputs)]),
        " ".join([".outputs", *outputs]),
    ]
    for name, spec in plain.neurons.items():
        decision = words[name]
        if spec.registered:
            decision = words[spec.sources[0]] if spec.is_delay else taken.fresh(f"{decision}_next")
            lines.append(f".latch {decision} {words[name]} {spec.init}")
        if not (spec.registered and spec.is_delay):
            lines += _tables(spec, decision, words, taken)
    for port, neuron in outputs.items():
        lines += [f".names {words[neuron]} {port}", "1 1"] * (words[neuron] != port)
    return "\n".join([*lines, ".end", ""])


def _tables(spec: NeuronSpec, name: str, words: dict[str, str], taken: Words) -> Iterator[str]:
    """One table for a small neuron. A larger one becomes adders, since its table could be vast."""
    sources = list(dict.fromkeys(spec.sources))
    cell = Cell.of_neuron(spec, {source: 2 * at for at, source in enumerate(sources, 1)})
    signals = {at: words[source] for at, source in enumerate(sources, 1)}
    if len(cell.weights) <= _MOST_INPUTS and len(cubes := _cubes(cell)) <= _MOST_ROWS:
        yield from _table(list(cell.weights), cubes, name, signals)
        return
    graph = Graph(len(sources))
    root = graph.function(cell, _TWO_INPUT_GATES)
    graph.roots = [root]
    fanouts = graph.fanouts()
    for signal, reads in graph.ands.items():
        if fanouts[signal]:
            signals[signal] = taken.fresh(f"{name}_part")
            yield from _table(list(reads), [set(reads)], signals[signal], signals)
    yield from _table([root], [{root}], name, signals)


def _cubes(cell: Cell) -> list[set[int]]:
    """Each least set of literals that fires the cell."""
    partial: list[tuple[set[int], int]] = [(set(), cell.threshold)]
    left = sum(cell.weights.values())
    for literal, weight in sorted(cell.weights.items(), key=lambda term: -term[1]):
        left -= weight
        longer = [(cube | {literal}, lack - weight) for cube, lack in partial if lack > 0]
        partial = [(cube, lack) for cube, lack in longer + partial if lack <= left]
    return [cube for cube, lack in partial if lack <= 0]


def _table(literals: list[int], cubes: list[set[int]], name: str, signals: dict[int, str]) -> Iterator[str]:
    yield " ".join([".names", *(signals[literal >> 1] for literal in literals), name])
    for cube in cubes:
        yield ("".join("10"[literal & 1] if literal in cube else "-" for literal in literals) + " 1").strip()
