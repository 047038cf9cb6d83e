"""A neuron that excites itself remembers. A second one uses that memory as a gate."""

from pathlib import Path

import mp_hdl

net = mp_hdl.Builder("latch", ["s", "r"])
net.output("q", net.neuron("memory", 1, ["s", "memory"], inhibitory="r"))
print(mp_hdl.simulate(net.build(), {"s": "0010000001010", "r": "0000001000010"}), end="\n\n")

here = Path(__file__).parent
print(mp_hdl.simulate(here / "gated_latch.json", here / "gated_latch_stimulus.csv", ticks=True))
