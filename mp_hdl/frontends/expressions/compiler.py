"""From an expression to logic; or, for a temporal one in strict timing, straight to a network."""

from dataclasses import replace

from ..._support.progress import log
from ...errors import counted
from ...ir.logic import Logic, StateBit, wired
from ...ir.naming import NameAllocator
from ...ir.network import Network
from ...ir.options import Options
from ...passes.mapper import optimised
from ...passes.timing.padding import padded
from ...passes.timing.retiming import timed
from ..tables.table import Table
from ..tables.two_level import two_level_logics
from .lookahead import MOST_INPUTS_AS_TABLE, GatePool
from .placement import placements
from .source import ExpressionSource
from .translation import Translation, translated


def lower(source: ExpressionSource, options: Options) -> list[Logic] | Network:
    translation = translated(source)
    if not source.temporal:
        if _is_neurons(source) and not options.exceeded_by(translation.logic.gates.values()):
            return timed(_named_after_outputs(translation.logic), options.timing)
        return _drafts(translation.logic, options)
    if options.timing == "cycle" or options.method == "dnf":
        return [_with_state(source, translation, draft) for draft in _drafts(translation.logic, options)]
    network = _strict(source, translation, options)
    if network.interval > 1:
        log.info(
            "The feedback needs more layers than its delays allow, so each step of t takes %d ticks.",
            network.interval,
        )
    elif network.latency > 1:
        log.info(
            "The delays leave too little room for the layers, so the outputs come %s later than written: "
            "the latency is %d.",
            counted(network.latency - 1, "tick"),
            network.latency,
        )
    return network


def _is_neurons(source: ExpressionSource) -> bool:
    """Whether each output is one comparison of inputs. Its neuron then keeps the weights as written."""
    return all(
        formula.function == "weighted" and all(operand.function == "signal" for operand in formula.operands)
        for formula in source.outputs.values()
    )


def _named_after_outputs(logic: Logic) -> Logic:
    names = NameAllocator(logic.inputs)
    outputs = {output: names.fresh(output) for output in logic.outputs}
    gates = {outputs[output]: logic.gates[gate] for output, gate in logic.outputs.items()}
    return replace(logic, gates=gates, outputs=outputs)


def _drafts(as_written: Logic, options: Options) -> list[Logic]:
    """The logic as it is written, and by way of its truth table where that is small."""
    if options.method == "dnf" or len(as_written.inputs) > MOST_INPUTS_AS_TABLE:
        return [as_written]
    return [as_written, *two_level_logics(Table.of(as_written), options)]


def _strict(source: ExpressionSource, translation: Translation, options: Options) -> Network:
    """Of the networks with the least latency, the smallest."""
    as_written = translation.logic.swept()
    # The mapper is to count only gates, since the delays depend on the times.
    mapped = optimised(_drafts(as_written, options), replace(options, timing="cycle"))
    shallow = optimised([as_written], options)  # Counting the padding favours few layers.
    pool = GatePool(translation, options)
    choices = [pool.from_tables(as_written), *map(pool.from_logic, (mapped, shallow, as_written))]
    networks = [
        network
        for network in placements(source, pool, choices)
        if not options.exceeded_by(network.neurons.values())
    ]
    if networks:
        return min(networks, key=lambda network: (network.latency, len(network.neurons)))
    # No placement fits the loops or the limits, so time it as any other logic with state.
    logic = _with_state(source, translation, mapped).swept()
    if options.exceeded_by(logic.gates.values()):
        logic = optimised([logic], options)
    return timed(logic, "strict") if logic.network().has_feedback else padded(logic, every_tick=True)


def _with_state(source: ExpressionSource, translation: Translation, logic: Logic) -> Logic:
    """Logic whose sample is the inputs at time t, and whose answer is the outputs at time t+1."""
    names = NameAllocator(source.inputs)
    wires = {gate: names.fresh(gate) for gate in logic.gates}
    fed_back = translation.fed_back()
    shifts = {name: [name] for name in source.inputs}  # Each signal at time t, t-1, and so on.
    shifts |= {name: [names.fresh(f"{name}_now")] for name in fed_back}
    state = {}
    for signal, delay in translation.past.values():
        shift = shifts[signal]
        while len(shift) < delay:
            shift.append(names.fresh(f"{signal}_d{len(shift)}"))
            state[shift[-1]] = StateBit(shift[-2])
    wires |= {leaf: shifts[signal][delay - 1] for leaf, (signal, delay) in translation.past.items()}
    outputs = {name: wires[signal] for name, signal in logic.outputs.items()}
    state |= {shifts[name][0]: StateBit(outputs[name], translation.starts[name]) for name in fed_back}
    gates = {
        wires[gate]: wired(spec, {read: wires[read] for read in spec.sources})
        for gate, spec in logic.gates.items()
    }
    return Logic(logic.name, source.inputs, state, gates, outputs)
