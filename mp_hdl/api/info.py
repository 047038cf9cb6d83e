"""A design's ports, size and timing, and those of the module that hardware options make of it."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..ir.hardware_options import HardwareOptions, model_to_fold
from ..ir.interface import interface_of
from ..ir.network import Network
from ..ir.rtl_names import module_name
from ..loading import Design, load

if TYPE_CHECKING:
    from ..clocking.search import Closure
    from ..dataflow.chain import Dataflow


def info(design: Design, *, board: str | None = None, **options: Any) -> dict[str, Any]:
    """What `mp-hdl info --json` prints. The options are those of `load` and of `HardwareOptions`.

    With a `board`, a trained model is shown in the form that fits it.
    """
    shape, loading = HardwareOptions.split(options)
    network = load(design, **loading)
    return described(chosen_form(network, shape, board))


class ChosenForm(NamedTuple):
    """A design as hardware options make it. With a clock, the network or the dataflow is pipelined."""

    network: Network
    options: HardwareOptions
    dataflow: Dataflow | None
    closure: Closure | None = None


def chosen_form(network: Network, options: HardwareOptions, board: str | None) -> ChosenForm:
    if not options.clock:
        return ChosenForm(network, *_unclocked_form(network, options, board))
    if board is None:
        from ..clocking.module import meet_clock

        closure, made = meet_clock(network, options)
        return ChosenForm(made.hardware.network, options, made.hardware.dataflow, closure)
    from ..fpga import wire
    from ..fpga.clocked import clocked

    try:
        layout = wire(network, board, **asdict(options))
    except InputError:  # The board has too few buttons or LEDs. Any other fault is raised again.
        layout = wire(network, board, serial=True, **asdict(options))
    layout = clocked(layout)
    return ChosenForm(layout.network, layout.shape, layout.dataflow, layout.closure)


def _unclocked_form(
    network: Network, options: HardwareOptions, board: str | None
) -> tuple[HardwareOptions, Dataflow | None]:
    """The options with the board's family, and the dataflow of a model that is folded or convolutional."""
    if board is not None:
        from ..fpga import board_named
        from ..fpga.fitting import dataflow_for_board

        found = board_named(board)
        options = options.on_board(found.name, found.family)
        return options, dataflow_for_board(network, found, options)
    if not (model := model_to_fold(network, options)):
        return options, None
    from ..dataflow.choice import folded
    from ..targets import target_named

    return options, folded(model, target_named(options.family), options.interval)


def described(form: ChosenForm) -> dict[str, Any]:
    network, options, dataflow, closure = form
    clock = {"clock": asdict(closure) | {"stages": list(closure.stages)}} if closure else {}
    if dataflow is None:
        return network.info() | clock | ({"module": module_info(network, options)} if options.given() else {})
    ports = {"name": network.name, "inputs": list(network.inputs), "outputs": list(network.outputs)}
    module = module_info(dataflow.ports, replace(options, stream=not options.axis))
    return ports | dataflow.info() | clock | {"module": module}


def module_info(network: Network, options: HardwareOptions) -> dict[str, Any]:
    """The module's name and ports, and the bit of those that carries each input and each output."""
    from ..targets import target_named

    interface = interface_of(network, options)
    return {
        "name": module_name(options.name or network.name),
        "family": target_named(options.family).family if options.family else None,
        "ports": {name: port._asdict() for name, port in interface.ports.items()},
        "inputs": {name: interface.label(bit) for name, bit in interface.inputs.items()},
        "outputs": {name: interface.label(bit) for name, bit in interface.outputs.items()},
    }
