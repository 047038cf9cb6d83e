"""Counts the presses of a button in binary, on four LEDs.

mp-hdl flash boards/counter.py:network --board ulx3s-85f
"""

import mp_hdl

counter = mp_hdl.load("counter:4")
net = mp_hdl.Builder("counter", ["press"])
net.output("count", net.part("counter", counter, c="press")["q"])
network = net.build(latency=counter.latency)
