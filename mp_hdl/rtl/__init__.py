"""The Amaranth components, and their export as Verilog and RTLIL."""

from .components import NetworkComponent, Neuron
from .convert import to_rtlil, to_verilog

__all__ = ["NetworkComponent", "Neuron", "to_rtlil", "to_verilog"]
