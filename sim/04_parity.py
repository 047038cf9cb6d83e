"""Three networks for the parity of four bits: a tree of parts, the DNF, and the built-in one."""

import mp_hdl

xor = mp_hdl.load("xor:textbook")
tree = mp_hdl.Builder("tree")
x = tree.input_bus("x", 4)
low, high = tree.part("low", xor, x=x[:2]), tree.part("high", xor, x=x[2:])
tree.output("y", tree.part("top", xor, x=[low["y"], high["y"]])["y"])

networks = {
    "tree of XORs": tree.build(),
    "DNF": mp_hdl.from_table(lambda *bits: sum(bits) % 2, inputs=4, method="dnf"),
    "parity:4": mp_hdl.load("parity:4"),
}
for label, network in networks.items():
    info = network.info()
    answers = "".join(map(str, mp_hdl.simulate(network)["y"]))
    print(f"{label:13} {info['neurons'] - info['delay_neurons']:2} neurons, depth {info['depth']}: {answers}")
