"""The parts of a dataflow's Verilog that are proved: its folded counts, its cores and its handshakes."""

from collections.abc import Callable, Sequence
from functools import partial

from ...counting import plan
from ...dataflow.blocks import Core, FoldedLayer
from ...dataflow.chain import Dataflow
from ...errors import counted
from ...ir.interface import Interface
from ...ir.rtl_names import member_names
from ..proof.answers import source_link
from ..proof.cells import Net
from ..proof.decide import decide
from ..proof.gates import Image
from ..proof.hardware import rtl_link
from ..proof.literals import TRUE, literal_of, negated
from ..proof.machine import Machine, blank
from ..proof.results import Link, Verdict
from .counts import NotASum, Rewriter, sum_of_products
from .readback import TOP, WrittenDataflow

_COUNTS, _CORES, _HANDSHAKES = "counts = sums of products", "cores = their neurons", "handshakes"

ONLY_SIMULATED = (
    "windows and their borders, addresses, RAM contents, accumulators, folded thresholds, pooling and the "
    "choice of the class; the synthesized netlist is not compared with the RTL"
)


def dataflow_proofs(
    flow: Dataflow, interface: Interface, design: WrittenDataflow
) -> dict[str, Callable[[], Link]]:
    blocks = {TOP + name: block for name, block in flow.named_blocks.items()}
    layers = {name: block for name, block in blocks.items() if isinstance(block, FoldedLayer)}
    cores = {name: block for name, block in blocks.items() if isinstance(block, Core)}
    proofs: dict[str, Callable[[], Link]] = {
        _HANDSHAKES: partial(_handshakes_link, list(blocks), interface, design)
    }
    if layers:
        proofs[_COUNTS] = partial(_counts_link, layers, interface, design)
    if cores:
        proofs[_CORES] = partial(_cores_link, cores, flow, interface, design)
    return proofs


def _enable(design: WrittenDataflow, interface: Interface) -> list[Net]:
    return design.wire(interface.enable) if interface.enable else []


def _advancing(
    design: WrittenDataflow,
    interface: Interface,
    block: str,
    inputs: Sequence[Net],
    outputs: Sequence[Net],
    named: dict[str, Net],
) -> Machine:
    """A part of a block, over the ticks in which its pipeline advances. The last input is the reset."""
    enables = design.wire(f"{block}_advance") + _enable(design, interface)
    whole = design.machine([*inputs, *design.wire(interface.reset), *enables], outputs, named)
    part = blank(len(inputs) + 1)
    reset = negated(part.inputs[-1], 1 - interface.reset_level)
    view = part.include(whole, [*part.inputs[:-1], reset, *[TRUE] * len(enables)])
    return Machine(part.gates, part.inputs, view.outputs, view.registers, view.neurons)


def _counts_link(layers: dict[str, FoldedLayer], interface: Interface, design: WrittenDataflow) -> Link:
    for name, layer in layers.items():
        levels, weights, counts = (
            [design.wire(f"{name}_neuron{number}_{member}") for number in range(layer.neurons)]
            for member in ("levels", "weights", "count")
        )
        inputs = [net for word in (*levels, *weights) for net in word]
        machine = _advancing(design, interface, name, inputs, [net for word in counts for net in word], {})
        leaf = dict(zip(inputs, machine.inputs, strict=False))
        digits, rewriter = iter(machine.outputs), Rewriter(machine)
        for number, count in enumerate(counts):
            operands = ([leaf[net] for net in word[number]] for word in (levels, weights))
            try:
                written = rewriter.rewritten([next(digits) for _ in count], len(layer.tree))
            except NotASum:
                written = None
            if written != sum_of_products(layer.digits, *operands):
                return Link(
                    _COUNTS, Verdict.UNDECIDED, f"{name}_neuron{number}_count is not found to be that sum"
                )
    counters = counted(sum(layer.neurons for layer in layers.values()), "folded neuron")
    return Link(_COUNTS, Verdict.PROVED, f"{counters}, for all stored weights and all inputs")


def _cores_link(
    cores: dict[str, Core], flow: Dataflow, interface: Interface, design: WrittenDataflow
) -> Link:
    for name, core in cores.items():
        network = core.network
        wires = {neuron: f"{name}_neurons_{wire}" for wire, neuron in member_names(network).neurons.items()}
        named = {neuron: design.wire(wire)[0] for neuron, wire in wires.items() if design.has_wire(wire)}
        machine = _advancing(
            design, interface, name, design.wire(f"{name}_x"), design.wire(f"{name}_neurons_y"), named
        )
        for link in (
            source_link(_CORES, network),
            rtl_link(network, machine, plan(network, flow.estimator.target)),
        ):
            if link.verdict not in (Verdict.PROVED, Verdict.NOT_NEEDED):
                return Link(_CORES, link.verdict, f"in {name}, {link.sentence}")
    return Link(_CORES, Verdict.PROVED, f"{counted(len(cores), 'unfolded layer')}, for all inputs")


def _handshakes_link(blocks: list[str], interface: Interface, design: WrittenDataflow) -> Link:
    """By one step of induction from any state at all, so it holds in those that can be reached."""
    assert interface.handshake
    in_valid, in_ready, out_valid, out_ready = (design.wire(port) for port in interface.handshake)
    answer = [
        net
        for port, (direction, _) in design.ports.items()
        if direction == "output" and port not in interface.handshake
        for net in design.wire(port)
    ]
    streams = {
        block: [design.wire(f"{block}_o__{member}") for member in ("valid", "ready", "payload")]
        for block in blocks
    }
    streams["the module"] = [out_valid, out_ready, answer]
    controls = in_valid + out_ready + design.wire(interface.reset) + _enable(design, interface)
    data = [
        net
        for port, (direction, _) in design.ports.items()
        if direction == "input" and port != interface.clock
        for net in design.wire(port)
        if net not in controls
    ]
    data += [net for memory in design.memories for port in memory.reads for net in port.data]
    watched = in_ready + [net for stream in streams.values() for word in stream for net in word]
    machine = design.machine([*controls, *data], watched)
    literal = dict(zip(watched, machine.outputs, strict=True))

    handshakes = [literal[net] for valid, ready, _ in streams.values() for net in valid + ready]
    handshakes.append(literal[in_ready[0]])
    if not set(map(literal_of, machine.cone(handshakes))).isdisjoint(machine.inputs[len(controls) :]):
        return Link(_HANDSHAKES, Verdict.UNDECIDED, "a valid or a ready is wired to the data")
    running = negated(machine.inputs[2], interface.reset_level)
    for name, (valid, ready, payload) in streams.items():
        waits = machine.gates.and_(running, machine.gates.and_(literal[valid[0]], negated(literal[ready[0]])))
        if not _is_kept(machine, [literal[net] for net in (*valid, *payload)], waits):
            return Link(_HANDSHAKES, Verdict.UNDECIDED, f"{name} is not found to hold what it offers")
    sentence = f"{counted(len(blocks), 'block')} and the module hold what they offer until it is taken"
    return Link(_HANDSHAKES, Verdict.PROVED, f"{sentence}, and no valid or ready depends on the data")


def _is_kept(machine: Machine, literals: list[int], condition: int) -> bool:
    """Whether the literals are the same after any clock edge at which the condition holds."""
    gates = machine.gates
    later = Image(
        (leaf, machine.registers[leaf])
        for leaf in map(literal_of, gates.cone(literals))
        if leaf in machine.registers
    )
    later.copy_gates(gates, gates.cone(literals), gates)
    changes = [gates.and_(condition, gates.xor(literal, later.of(literal))) for literal in literals]
    leaves = [literal_of(node) for node in gates.cone(changes) if gates.is_leaf(node)]
    return decide(Machine(gates, leaves, changes).trimmed()) is True
