"""The mapped netlist: cells wired together, with the fanout lists that local rewriting needs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...boolean.aig import Aig
from ...boolean.literals import FALSE, TRUE, is_negated, literal_of, node_of
from ...boolean.threshold import ThresholdGate
from ...boolean.threshold_function import ThresholdFunction
from ...ir.logic import Logic, StateBit
from ...ir.naming import NameAllocator
from ...ir.network import NeuronSpec
from ...ir.traversal import topological_order
from .bounds import Bounds


class CellCircuit:
    """Node 0 is the constant 0, then come the inputs and the state. `roots` are the literals to compute."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.cells: dict[int, ThresholdFunction] = {}
        self.sources: dict[int, list[int]] = {}
        self.readers: dict[int, set[int]] = defaultdict(set)
        self.roots: list[int] = []
        self._size = inputs + 1

    @staticmethod
    def of(logic: Logic) -> "CellCircuit":
        """A cell for each gate. The roots are the outputs, then the next state."""
        circuit = CellCircuit(len(logic.inputs) + len(logic.state))
        literals = {name: literal_of(node) for node, name in enumerate([*logic.inputs, *logic.state], 1)}
        for name, spec in logic.gates.items():
            literals[name] = circuit.add(ThresholdFunction.of_neuron(spec, literals))
        circuit.finish(literals[name] for name in logic.ends())
        return circuit

    def as_aig(self, bounds: Bounds) -> Aig:
        """The circuit as ANDs, but for the wide cores that fit the bounds."""
        graph = Aig(self.inputs)
        literals: dict[int, int] = {}
        for node in self.in_order():
            literals[node] = graph.threshold(self.cells[node].rewired(literals), bounds.fit)
        graph.roots = [literals.get(node_of(root), root) for root in self.roots]
        return graph

    def as_logic(self, like: Logic) -> Logic:
        """With the ports and state of `like`. A gate is named after the output that it drives, if any."""
        taken = NameAllocator([*like.inputs, *like.state])
        names = dict(enumerate([*like.inputs, *like.state], 1))
        root_names = [*like.outputs, *(f"{name}_next" for name in like.state)]
        for root, name in zip(self.roots, root_names, strict=True):
            if root > TRUE and node_of(root) not in names:
                names[node_of(root)] = taken.fresh(name)
        gates = {}
        for number, node in enumerate(self.in_order(), 1):
            if node not in names:
                names[node] = taken.fresh(f"n{number}")
            gates[names[node]] = _neuron(self.cells[node], names)
        constants = {}
        for constant, name, threshold in ((FALSE, "zero", 1), (TRUE, "one", 0)):
            if constant in self.roots:
                constants[constant] = taken.fresh(name)
                gates[constants[constant]] = NeuronSpec(threshold, registered=False)
        ends = iter([constants.get(root) or names[node_of(root)] for root in self.roots])
        outputs = {port: next(ends) for port in like.outputs}
        state = {name: StateBit(next(ends), bit.init) for name, bit in like.state.items()}
        return Logic(like.name, like.inputs, state, gates, outputs).pruned()

    def copy(self) -> "CellCircuit":
        twin = CellCircuit(self.inputs)
        twin.roots, twin._size = self.roots.copy(), self._size
        for node, cell in self.cells.items():
            twin.put(node, cell)
        return twin

    def add(self, cell: ThresholdFunction) -> int:
        """The literal of a new cell. A constant or a buffer needs no node of its own."""
        cell = cell.without_constants()
        steps, core = cell.decomposed
        if len(steps) + len(core.weights) < len(cell.weights):  # Some literal has no effect.
            cell = cell.simplified()
        if not cell.weights:
            return TRUE if cell.threshold <= 0 else FALSE
        if cell.is_buffer:
            return min(cell.weights)
        node = self._size
        self._size += 1
        self.put(node, cell)
        return literal_of(node)

    def finish(self, roots: Iterable[int]) -> None:
        """Set the roots, with an inverter for each that is a complement, and drop what they do not need."""
        self.roots = list(roots)
        inverters = {}
        for root in dict.fromkeys(self.roots):
            if root > TRUE and is_negated(root):
                inverters[root] = self.add(ThresholdFunction({root: 1}, 1))
        self.roots = [inverters.get(root, root) for root in self.roots]
        for node in self.cells.keys() - set(self.in_order()):
            self.remove(node)

    def put(self, node: int, cell: ThresholdFunction) -> None:
        """Give a node this cell, in place of any that it had."""
        if node in self.cells:
            self.remove(node)
        self.cells[node] = cell
        self.sources[node] = list(map(node_of, cell.weights))
        for source in self.sources[node]:
            self.readers[source].add(node)

    def remove(self, node: int) -> None:
        del self.cells[node]
        for source in self.sources.pop(node):
            self.readers[source].discard(node)

    def leaves_of(self, nodes: Sequence[int]) -> set[int]:
        """What these cells read, apart from each other."""
        return {source for node in nodes for source in self.sources[node]}.difference(nodes)

    def in_order(self) -> list[int]:
        """The cells that reach a root, in topological order."""
        # The order settles the gates' names and the ties in later passes. Last sources are visited first.
        reads = {node: reversed(sources) for node, sources in self.sources.items()}
        order, _ = topological_order(reads, map(node_of, self.roots))
        return order

    def levels(self) -> dict[int, int]:
        """The most cells on a path that ends in each node."""
        levels: dict[int, int] = defaultdict(int)
        for node in self.in_order():
            levels[node] = 1 + max([levels[source] for source in self.sources[node]], default=0)
        return levels

    def depth(self) -> int:
        return max(self.levels().values(), default=0)

    def meets(self, bounds: Bounds) -> bool:
        """Whether every cell can be a neuron.

        No cell may read a buffer either: buffers are swept away later, which could double a weight.
        """
        reads_buffer = any(cell.is_buffer and self.readers[node] for node, cell in self.cells.items())
        return not reads_buffer and all(map(bounds.allow, self.cells.values()))

    def connections(self) -> int:
        return sum(map(len, self.sources.values()))

    def size(self) -> tuple[int, int]:
        """What to rank circuits by."""
        return len(self.cells), self.connections()


def _neuron(cell: ThresholdFunction, names: dict[int, str]) -> NeuronSpec:
    counted, threshold, inhibitors = cell.signed
    sources = sorted([*counted, *inhibitors])
    weights = tuple(counted.get(source, 0) for source in sources)
    vetoes = tuple(at for at, source in enumerate(sources) if source not in counted)
    gate = ThresholdGate(weights, threshold, vetoes)
    return gate.neuron([names[source] for source in sources], registered=False)
