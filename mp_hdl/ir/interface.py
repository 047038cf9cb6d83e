"""The ports of a network's top module, and what each means. Testbenches, checks and `info` go by this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ..limits import check_limit
from .hardware_options import HardwareOptions
from .network import Network, NeuronSpec
from .rtl_names import RtlNames, rtl_names

ENABLE = "en"
LAST = "last"  # The input that AXI4-Stream carries as `tlast`.
_WIDEST_TDATA = 65_536  # The widest vector that every Verilog tool must take.


class ModulePort(NamedTuple):
    direction: Literal["input", "output"]
    width: int = 1


class PortBit(NamedTuple):
    port: str
    bit: int = 0


class HandshakePorts(NamedTuple):
    """A sample or an answer passes at each clock edge where its valid and its ready are both 1."""

    in_valid: str = "in_valid"
    in_ready: str = "in_ready"
    out_valid: str = "out_valid"
    out_ready: str = "out_ready"


@dataclass(frozen=True, kw_only=True)
class Interface:
    """`ports` is in the module's order. `inputs` and `outputs` place each of the network's on a port.

    The reset is synchronous, and acts when it is at `reset_level`. The second port of `last` gives, with each
    answer, what the first had with its sample. Output bits that nothing here places are 0.
    """

    ports: dict[str, ModulePort]
    inputs: dict[str, PortBit]
    outputs: dict[str, PortBit]
    names: RtlNames
    clock: str = "clk"
    reset: str = "rst"
    reset_level: int = 1
    enable: str | None = None
    handshake: HandshakePorts | None = None
    last: tuple[str, str] | None = None

    @property
    def can_stall(self) -> bool:
        return bool(self.enable or self.handshake)

    @cached_property
    def input_bits(self) -> list[PortBit]:
        """Every input bit but the clock: the network's inputs, then the others, and last the reset."""
        others = [bit for bit in self._bits("input") if bit.port not in (self.clock, self.reset)]
        return list(dict.fromkeys([*self.inputs.values(), *others, PortBit(self.reset)]))

    @cached_property
    def output_bits(self) -> list[PortBit]:
        """Every output bit: the network's outputs, then the others."""
        return list(dict.fromkeys([*self.outputs.values(), *self._bits("output")]))

    def label(self, bit: PortBit) -> str:
        return bit.port if self.ports[bit.port].width == 1 else f"{bit.port}[{bit.bit}]"

    def _bits(self, direction: str) -> list[PortBit]:
        chosen = {name: port for name, port in self.ports.items() if port.direction == direction}
        return [PortBit(name, index) for name, port in chosen.items() for index in range(port.width)]


def interface_of(network: Network, options: HardwareOptions | None = None) -> Interface:
    options = options or HardwareOptions()
    return _axis_interface(network, options) if options.axis else _named_interface(network, options)


def ports_only(name: str, inputs: Sequence[str], outputs: Iterable[str]) -> Network:
    """A network that does nothing, to stand for a trained model's ports without making its neurons."""
    return Network(name, inputs, dict.fromkeys(outputs, "never"), {"never": NeuronSpec(1)})


def _named_interface(network: Network, options: HardwareOptions) -> Interface:
    """A port for each of the network's own."""
    ports = dict.fromkeys(["clk", "rst", ENABLE] if options.enable else ["clk", "rst"], ModulePort("input"))
    handshake = HandshakePorts() if options.stream else None
    if handshake:
        taken, given = ModulePort("input"), ModulePort("output")
        ports |= dict(zip(handshake, (taken, given, given, taken), strict=True))
    names = rtl_names(network, ports)
    ports |= {name: ModulePort("input", len(port.bits)) for name, port in names.inputs.items()}
    ports |= {name: ModulePort("output", len(port.bits)) for name, port in names.outputs.items()}
    inputs, outputs = (
        {bit: PortBit(name, index) for name, port in group.items() for index, bit in enumerate(port.bits)}
        for group in (names.inputs, names.outputs)
    )
    return Interface(
        ports=ports,
        inputs={name: inputs[name] for name in network.inputs},
        outputs={name: outputs[name] for name in network.outputs},
        names=names,
        enable=ENABLE if options.enable else None,
        handshake=handshake,
    )


def _axis_interface(network: Network, options: HardwareOptions) -> Interface:
    data = tdata_inputs(network)
    inputs = {name: PortBit("s_axis_tdata", index) for index, name in enumerate(data)}
    ports = {
        "aclk": ModulePort("input"),
        "aresetn": ModulePort("input"),
        **({ENABLE: ModulePort("input")} if options.enable else {}),
        "s_axis_tdata": ModulePort("input", in_whole_bytes(len(data))),
        "s_axis_tvalid": ModulePort("input"),
        "s_axis_tready": ModulePort("output"),
        "s_axis_tlast": ModulePort("input"),
        "m_axis_tdata": ModulePort("output", in_whole_bytes(len(network.outputs))),
        "m_axis_tvalid": ModulePort("output"),
        "m_axis_tready": ModulePort("input"),
        "m_axis_tlast": ModulePort("output"),
    }
    return Interface(
        ports=ports,
        inputs={name: inputs.get(name, PortBit("s_axis_tlast")) for name in network.inputs},
        outputs={name: PortBit("m_axis_tdata", index) for index, name in enumerate(network.outputs)},
        names=rtl_names(network, ports),
        clock="aclk",
        reset="aresetn",
        reset_level=0,
        enable=ENABLE if options.enable else None,
        handshake=HandshakePorts("s_axis_tvalid", "s_axis_tready", "m_axis_tvalid", "m_axis_tready"),
        last=("s_axis_tlast", "m_axis_tlast"),
    )


def tdata_inputs(network: Network) -> list[str]:
    """The inputs in `s_axis_tdata`, from bit 0."""
    return [name for name in network.inputs if name != LAST]


def in_whole_bytes(bits: int) -> int:
    """The width of a `tdata` that holds this many bits."""
    check_limit("the number of bits in tdata", bits, _WIDEST_TDATA)
    return 8 * max((bits + 7) // 8, 1)
