"""The hardware of panel mode: a network between buttons and LEDs."""

from collections.abc import Collection
from typing import Any

from amaranth.hdl import Cat, Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..ir.network import Network
from .controls import Debouncer, Divider, Sampler
from .stepped import SteppedNetwork


class Panel(wiring.Component):
    """A network that ticks at a set rate, or at each press of a button.

    Parameters
    ----------
    period : the cycles from one tick to the next, at least `shortest_period(network)`; None for `step`
    debounce : the cycles for which a contact must be steady
    one_shot : the inputs that are 1 for one sample a press

    Members
    -------
    inputs : In(len(network.inputs)), step : In(1), reset : In(1). Contacts: 1 is closed.
    outputs : Out(len(network.outputs)). The latest answer; 0 before the first.
    """

    def __init__(
        self,
        network: Network,
        *,
        period: int | None,
        debounce: int,
        one_shot: Collection[str] = (),
        plain: bool = False,
    ) -> None:
        self._plain = plain
        self._network, self._period, self._debounce = network, period, debounce
        self._one_shot = sum(1 << at for at, name in enumerate(network.inputs) if name in one_shot)
        contacts = {"inputs": In(len(network.inputs)), "step": In(1), "reset": In(1)}
        super().__init__(contacts | {"outputs": Out(len(network.outputs))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width = len(self.inputs)
        # At power-up the contacts are read as they stand, so a switch that is on is no press.
        age = Signal(6)
        m.d.sync += age.eq(age + ~age[-1])  # Counts until its top bit is set.
        m.submodules.debouncer = debouncer = Debouncer(width + 2, self._debounce)
        m.d.comb += debouncer.contacts.eq(Cat(self.inputs, self.step, self.reset))
        m.d.comb += debouncer.at_once.eq(~age[-1])
        levels, step, reset = debouncer.levels[:width], debouncer.levels[width], Signal(init=1)
        m.d.sync += reset.eq(debouncer.levels[-1] | ~age[-1])

        # A step button needs no 0 between presses: a press before each step then gives a run of 1s.
        separated = ~self._one_shot & ((1 << width) - 1) if self._period else 0
        queued = (self._period, self._network.interval) != (1, 1)
        sampler = Sampler(width, one_shot=self._one_shot, separated=separated, queued=queued)
        m.submodules.sampler = ResetInserter(reset)(sampler)
        m.submodules.stepped = stepped = SteppedNetwork(self._network, plain=self._plain)
        m.d.comb += [sampler.levels.eq(levels), sampler.take.eq(stepped.tick & stepped.first)]
        m.d.comb += [stepped.inputs.eq(sampler.sample), stepped.reset.eq(reset)]

        if self._period:
            m.submodules.divider = divider = Divider(self._period)
            due = divider.pulse
        else:
            # The step is delayed, so that a button pressed at the same moment reaches the sampler first.
            history = Signal(3)
            m.d.sync += history.eq(Cat(step, history))
            due = history[1] & ~history[2]  # The rising edge.
        # A full queue brings the next ticks forward, so that no press is lost.
        m.d.sync += stepped.tick.eq(1 if self._period == 1 else (due | sampler.full) & ~stepped.tick)

        with m.If(reset):
            m.d.sync += self.outputs.eq(0)
        with m.Elif(stepped.answered):
            m.d.sync += self.outputs.eq(stepped.outputs)
        return m


def shortest_period(network: Network) -> int:
    """An unregistered output is read with its sample still held, which takes a cycle of its own."""
    return 1 if all(network.neurons[neuron].registered for neuron in network.outputs.values()) else 2
