"""The reference model, the Amaranth bench and the fast engine, behind one interface."""

from .simulator import Simulator

__all__ = ["Simulator"]
