"""Proofs that a network equals its source, its RTL, its netlist or another network."""

from .results import Link, Stimulus, Verdict, Verification
from .verification import verify

__all__ = ["Link", "Stimulus", "Verdict", "Verification", "verify"]
