"""One neuron is a gate. Only the threshold tells AND from OR, and an inhibitor makes NOT."""

import mp_hdl

net = mp_hdl.Builder("gates", ["a", "b"])
net.neuron("and", 2, ["a", "b"])
net.neuron("or", 1, ["a", "b"])
net.neuron("not_a", 0, inhibitory="a")
net.neuron("nor", 0, inhibitory=["a", "b"])
# Some texts make NOT from threshold 1 and an input that is always 1.
net.neuron("not_b", 1, net.constant(1), inhibitory="b")
for name in ("and", "or", "not_a", "nor", "not_b"):
    net.output(name)

print(mp_hdl.simulate(net.build()))
