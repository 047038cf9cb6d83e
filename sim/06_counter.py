"""A toggle is three neurons, and a counter is a chain of toggles."""

from pathlib import Path

import mp_hdl

print(mp_hdl.simulate("toggle", {"t": "0010011010010011"}, ticks=True), end="\n\n")
print(mp_hdl.simulate("counter:2", Path(__file__).with_name("counter_stimulus.csv")))
