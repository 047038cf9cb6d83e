"""The live page, on its own or as a build's report."""

from .._support.arrays import Bits
from ..drawing.page import page_html, runs_live
from ..drawing.summary import Lines, network_lines
from ..ir.interface import Interface, interface_of
from ..ir.network import Network
from ..ir.rtl_names import module_name
from ..verification.example import example_run


def dumps(network: Network) -> str:
    return page_html(network, network_lines(network), _example(network))


def report_html(network: Network, findings: Lines, interface: Interface | None = None) -> str:
    """The page with a build's findings, and an instance of its module. `interface` has the module's ports."""
    module = module_name(network.name), interface or interface_of(network)
    return page_html(network, findings, _example(network), module)


def _example(network: Network) -> Bits | None:
    return example_run(network) if runs_live(network) else None
