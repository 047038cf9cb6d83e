"""A design's ports, size and timing, and those of the module that hardware options make of it."""

from dataclasses import asdict, replace
from typing import Any

from ..ir.hardware_options import HardwareOptions
from ..ir.interface import interface_of, ports_only
from ..ir.network import Network
from ..ir.rtl_names import module_name
from ..loading import Design
from ..targets import target_named
from .implementation import Implementation, implement


def info(design: Design, *, board: str | None = None, **options: Any) -> dict[str, Any]:
    """What `mp-hdl info --json` prints. The options are those of `load` and of `HardwareOptions`.

    With a `board`, a trained model is shown in the form that fits it.
    """
    return described(implement(design, board, options))


def described(design: Implementation) -> dict[str, Any]:
    network, options, dataflow = design.network, design.options, design.dataflow
    if dataflow:
        facts: dict[str, Any] = {
            "name": network.name,
            "inputs": list(network.inputs),
            "outputs": list(network.outputs),
        }
        facts |= dataflow.info()
    else:
        facts = network.info()
    if closure := design.closure:
        facts["clock"] = asdict(closure) | {"stages": list(closure.stages)}
    if dataflow:
        facts["module"] = _module(dataflow.ports, replace(options, stream=not options.axis))
    elif options.given():
        ports = ports_only(network.name, network.inputs, network.outputs) if network.model else network
        facts["module"] = _module(ports, options)
    return facts


def _module(network: Network, options: HardwareOptions) -> dict[str, Any]:
    """The module's name and ports, and the bit of those that carries each input and each output."""
    interface = interface_of(network, options)
    return {
        "name": module_name(options.name or network.name),
        "family": target_named(options.family).family if options.family else None,
        "ports": {name: port._asdict() for name, port in interface.ports.items()},
        "inputs": {name: interface.label(bit) for name, bit in interface.inputs.items()},
        "outputs": {name: interface.label(bit) for name, bit in interface.outputs.items()},
    }
