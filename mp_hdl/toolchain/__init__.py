"""The one place that finds and runs Yosys, nextpnr and the programmers."""
