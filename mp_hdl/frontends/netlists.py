"""A netlist as its file has it, for the checks to run and to prove the compiled network against.

The evaluator uses nothing of the compilers: each gate stays one unregistered neuron, and each flip-flop and
each output is one register.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Self

from ..ir.logic import Logic
from ..ir.network import Network, NeuronSpec
from ..ir.options import Options
from ..ir.source import LogicSource
from ..passes.timing.retiming import timed


class WrittenNetlist(NamedTuple):
    """Gates in any order. A flip-flop is its data input and its initial value."""

    gates: Mapping[str, NeuronSpec]
    flip_flops: Mapping[str, tuple[str, int]]
    outputs: Mapping[str, str]


@dataclass(frozen=True, kw_only=True, eq=False)
class NetlistSource(LogicSource):
    """`logic` is for the compiler. `written`, and `dont_cares` if the file has any, are for the evaluator.

    The rest is for comparing the netlist with another tool's file. `declared` maps a bit of a Verilog bus to
    its name in the file, where the range may have any ends. `clock_positions` are the places that clocks had
    among the inputs. `unnamed_ports` marks a file that only numbers its ports, and `unknown_start` one with a
    flip-flop that has no initial value.
    """

    kind = "netlist"
    logic: Logic
    written: WrittenNetlist
    dont_cares: WrittenNetlist | None = None
    falling_edge: bool = False
    declared: Mapping[str, str] = field(default_factory=dict)
    clock_positions: Sequence[int] = ()
    unnamed_ports: bool = False
    unknown_start: bool = False

    @classmethod
    def of(cls, logic: Logic) -> Self:
        """Logic that comes from no file."""
        return cls(logic=logic, written=WrittenNetlist(logic.gates, logic.state, logic.outputs))

    def reference(self) -> Network:
        return gate_for_gate(self.logic.name, self.logic.inputs, self.written)

    def dont_care(self) -> Network | None:
        return gate_for_gate(self.logic.name, self.logic.inputs, self.dont_cares) if self.dont_cares else None


class ThresholdNetworkSource(NetlistSource):
    kind = "threshold network"
    weighted = True


def lower(source: NetlistSource, options: Options) -> list[Logic] | Network:
    return as_written(source.logic, options) if isinstance(source, ThresholdNetworkSource) else [source.logic]


def as_written(logic: Logic, options: Options) -> list[Logic] | Network:
    """Threshold gates become neurons one for one. If they break an option, they go to the mapper."""
    logic = logic.swept()
    return timed(logic, options.timing) if options.keep(logic.gates.values()) else [logic]


def takes_falling_edge(network: Network) -> bool:
    """Whether the network comes from a netlist whose flip-flops take the falling edge of their clock."""
    return isinstance(network.source, NetlistSource) and network.source.falling_edge


def gate_for_gate(name: str, inputs: Sequence[str], netlist: WrittenNetlist) -> Network:
    """What reaches the outputs, with a latency of 1."""
    gates, flip_flops, outputs = netlist
    neurons: dict[str, NeuronSpec] = {}
    waiting = list(outputs.values())
    for signal in waiting:  # The list grows as the loop finds more signals.
        if signal in neurons:
            continue
        if signal in flip_flops:
            data, init = flip_flops[signal]
            neurons[signal] = NeuronSpec(1, [data], init=init)
            waiting.append(data)
        elif signal in gates:
            neurons[signal] = gates[signal]
            waiting += gates[signal].sources

    taken = {*inputs, *neurons}
    free_names = (free for number in count() if (free := f"output {number}") not in taken)
    registers = dict(zip(outputs, free_names, strict=False))
    neurons |= {registers[port]: NeuronSpec(1, [signal]) for port, signal in outputs.items()}
    return Network(name, inputs, registers, neurons, declared_latency=1)
