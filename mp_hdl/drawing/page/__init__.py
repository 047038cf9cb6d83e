"""The live page: a simulator of one network, as one HTML file that works offline.

`page.html` is the frame, and `data.py` describes the network to the scripts. `run.js` is the simulator, and
each other script shows or changes one part of its run.
"""

from importlib.resources import files
from typing import Any

import jinja2

from ..._support.arrays import Bits
from ...frontends.automata.sources import MachineSource
from ...ir.interface import Interface
from ...ir.network import Network
from ..diagram import diagram_of
from ..dot import diagram_dot
from ..states import MAX_STATES, machine_svg
from ..summary import Lines
from ..svg import dumps, laid_out
from .data import MOST_MACHINE_ROWS, page_data

# The largest design that the page runs, by the keys of `info`.
_LIVE_LIMITS = {"neurons": 3000, "connections": 30_000, "latency": 600, "interval": 600}
_MOST_LIVE_PORT_BITS = 1024
_MOST_DRAWN_CONNECTIONS = 1_000_000
_MOST_LISTED_PORTS = 200
_SCRIPTS = (
    "elements",
    "run",
    "ports",
    "diagram",
    "waveform",
    "reasons",
    "states",
    "text",
    "controls",
    "main",
)


def runs_live(network: Network) -> bool:
    if network.is_convolutional:
        return False
    info = network.info()
    few_ports = len(network.inputs) + len(network.outputs) <= _MOST_LIVE_PORT_BITS
    return few_ports and all(info[key] <= most for key, most in _LIVE_LIMITS.items())


def page_html(
    network: Network, findings: Lines, example: Bits | None, module: tuple[str, Interface] | None = None
) -> str:
    """The page, which opens on the samples `example`. With none, it is a summary.

    A build's report also has the name and the ports of its `module`.
    """
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.html").render(
        network=network,
        findings=findings,
        style=_source("page.css"),
        live=None if example is None else _live_parts(network, example),
        layers=_layers(network) if example is None else None,
        module=module,
        most_ports=_MOST_LISTED_PORTS,
    )


def _live_parts(network: Network, example: Bits) -> dict[str, Any]:
    diagram, states = diagram_of(network), None
    if isinstance(network.source, MachineSource):
        machine = network.source.machine
        if len(machine.states) <= MAX_STATES and len(machine.rows) <= MOST_MACHINE_ROWS:
            states = machine_svg(machine)
    return {
        "data": page_data(network, diagram, example),
        "diagram": laid_out(diagram_dot(diagram), f"Diagram of {network.name}"),
        "line_kinds": {line.kind for line in diagram.lines},
        "states": states,
        "script": "\n".join(_source(f"{name}.js") for name in _SCRIPTS),
    }


def _layers(network: Network) -> str | None:
    """A large design's diagram. A trained model has none, since that would make all its neurons."""
    if network.model or network.connections > _MOST_DRAWN_CONNECTIONS:
        return None
    return dumps(network)


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
