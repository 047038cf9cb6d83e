"""Any truth table becomes a network: by the textbook's construction, or in far fewer neurons."""

from pathlib import Path

import mp_hdl

table = Path(__file__).with_name("full_adder.csv")
textbook, compiled = mp_hdl.load(table, method="dnf"), mp_hdl.load(table)
for label, network in (("textbook", textbook), ("compiled", compiled)):
    print(f"{label}: {len(network.neurons)} neurons, latency {network.latency}")

print(mp_hdl.simulate(compiled))
