"""No single neuron computes XOR. Three do, and the answer takes two ticks."""

import mp_hdl

print(mp_hdl.explain("expr:y = a ^ b"), end="\n\n")

net = mp_hdl.Builder("xor", ["a", "b"])
net.neuron("only_a", 1, "a", inhibitory="b")
net.neuron("only_b", 1, "b", inhibitory="a")
net.output("y", net.neuron("either", 1, ["only_a", "only_b"]))

print(mp_hdl.simulate(net.build(), {"a": "001100", "b": "010100"}, ticks=True))
