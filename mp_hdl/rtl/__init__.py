"""The Amaranth components, and their export as Verilog and RTLIL."""

from .components import NetworkComponent, Neuron
from .convert import to_rtlil, to_verilog
from .stream import StreamComponent

__all__ = ["NetworkComponent", "Neuron", "StreamComponent", "to_rtlil", "to_verilog"]
