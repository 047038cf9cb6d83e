"""Proofs that a network equals its source, its RTL, its netlist or another network."""
