"""The target where no family is named: RTL without any family's cells, which is measured on iCE40."""

from collections.abc import Sequence

from amaranth.hdl import Module

from ..boolean.literals import TRUE, literal_of, negated
from ..counting.graph import AdderGraph, adders_in, chain_outputs
from . import ice40
from .common.form import Form
from .common.polarity import choose_polarities
from .common.wires import Wires

_FEWEST_ADDERS = 3  # With fewer, the ends of a carry chain cost more than it saves.
# Yosys's own ABC script, but with low limits on the SAT solving in `&sweep` and `&mfs`. On these adder trees
# that would otherwise take four fifths of the time, and save nothing.
_ABC_SCRIPT = "+&scorr; &sweep -C 20; &dc2; &dch -f -r; &if {W} {D} {R}; &mfs -C 20 -M 300"


class PortableForm(Form):
    """One `+` for each long chain, which any synthesis tool puts on its carry logic. The rest is gates."""

    def __init__(self, m: Module, graph: AdderGraph, wires: Wires, results: Sequence[int]) -> None:
        super().__init__(m, graph, wires, results)
        self.live = graph.live(results)
        self.chains = [chain for chain in graph.live_chains(self.live) if adders_in(chain) >= _FEWEST_ADDERS]
        self._inverted, _ = choose_polarities(graph, self.chains, wires.placed, ())
        self._sums = [wires.signal_for(chain[-1], "total", adders_in(chain) + 1) for chain in self.chains]
        for chain, total in zip(self.chains, self._sums, strict=True):
            wires.place(total, [literal_of(node, chain in self._inverted) for node in chain_outputs(chain)])

    def connect(self) -> None:
        for chain, total in zip(self.chains, self._sums, strict=True):
            invert = chain in self._inverted
            carry, pairs = self._graph.chain_operands(chain)
            # Tools regroup a sum of three terms. So the carry goes in as an extra low bit of one number,
            # where a 1 in the other number passes it up.
            a = self._wires.gather([negated(carry, invert), *(negated(bit, invert) for bit, _ in pairs)])
            b = self._wires.gather([TRUE, *(negated(bit, invert) for _, bit in pairs)])
            self._m.d.comb += total.eq((a + b)[1:])


TARGET = ice40.TARGET._replace(
    form=PortableForm, synthesis=f'scratchpad -set abc9.script "{_ABC_SCRIPT}"; {ice40.TARGET.synthesis}'
)
