"""A neuron and a network as Amaranth components."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .._support.gc import collector_paused
from ..counting import plan
from ..errors import InputError, shown
from ..ir.network import Network, NeuronSpec
from ..ir.ports import bus
from ..ir.rtl_names import member_names
from ..limits import MAX_PORTS
from ..targets import target_for
from .emitter import emit
from .plain import plain_plan


def require_network(component: wiring.Component, network: object) -> None:
    if not isinstance(network, Network):
        kind = type(component).__name__
        raise InputError(f"{kind} needs a Network, such as load() returns, not {shown(network)}")


class NetworkComponent(wiring.Component):
    """A network in the `sync` domain.

    The answer to a sample is on the outputs `network.latency` clock edges after the sample was applied, and
    a sample must be held for `network.interval` edges. On an iCE40, ECP5 or 7-series platform, wide counts
    use the family's carry cells.

    Parameters
    ----------
    network : Network
    plain : write each neuron as a count, a comparison, a veto and a register

    Members
    -------
    One `In` for each input port and one `Out` for each output port, under its RTL name. A bus is one member.
    """

    def __init__(self, network: Network, *, plain: bool = False) -> None:
        require_network(self, network)
        self._network = network
        self._plan = plain_plan if plain else plan
        self._names = member_names(network)
        super().__init__(self._members())

    def _members(self) -> dict[str, wiring.Member]:
        inputs = {name: In(len(port.bits)) for name, port in self._names.inputs.items()}
        return inputs | {name: Out(len(port.bits)) for name, port in self._names.outputs.items()}

    def elaborate(self, platform: Any) -> Module:
        ports = {name: getattr(self, name) for name in self.signature.members}
        with collector_paused():
            return emit(self._plan(self._network, target_for(platform)), self._names, ports).module


class Neuron(NetworkComponent):
    """One neuron in the `sync` domain: count, compare, inhibit, register.

    Parameters
    ----------
    excitatory, inhibitory : the number of inputs of each kind
    threshold : the count at which the neuron fires
    weights : a signed integer for each excitatory input; 1 by default
    init : the output before the first clock edge and after a reset
    registered : if false, the output follows the inputs within the tick

    Members
    -------
    excitatory : In(excitatory)
    inhibitory : In(inhibitory)
    y : Out(1). After a clock edge, 1 if at that edge no inhibitory bit was 1 and the count reached the
        threshold.
    """

    def __init__(
        self,
        *,
        excitatory: int,
        inhibitory: int = 0,
        threshold: int,
        weights: Sequence[int] | None = None,
        init: int = 0,
        registered: bool = True,
    ) -> None:
        widths = {"excitatory": excitatory, "inhibitory": inhibitory}
        for name, width in widths.items():
            if not isinstance(width, int) or not 0 <= width <= MAX_PORTS:
                raise InputError(
                    f"{name} must be a number of inputs from 0 to {MAX_PORTS:,}, not {shown(width)}"
                )
        weights = [1] * excitatory if weights is None else weights
        if len(weights) != excitatory:
            raise InputError(f"{excitatory} excitatory inputs need as many weights, not {len(weights)}")
        counted, vetoes = (bus(name, width) for name, width in widths.items())
        weighted = dict(zip(counted, weights, strict=True))
        spec = NeuronSpec(threshold, (), vetoes, weighted=weighted, init=init, registered=registered)
        super().__init__(Network("neuron", counted + vetoes, {"y": "fires"}, {"fires": spec}))

    def _members(self) -> dict[str, wiring.Member]:
        return {"excitatory": In(0), "inhibitory": In(0)} | super()._members()
