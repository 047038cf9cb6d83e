"""Show a design's ports, size and timing.

example: mp-hdl info full-adder --json
"""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from ..api.implementation import implement
from ..api.info import described
from ..drawing.summary import Lines, dataflow_lines, network_lines, port_list
from ..ir.network import Network
from ..ir.ports import bus
from .design import add_design_arguments, design_options
from .hardware import add_board_argument, add_hardware_arguments, hardware_options
from .printing import print_table

if TYPE_CHECKING:
    from ..ir.model import Model


def add_arguments(parser: ArgumentParser) -> None:
    add_design_arguments(parser)
    add_hardware_arguments(parser)
    add_board_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> int:
    design = implement(args.design, args.board, design_options(args) | hardware_options(args))
    network, dataflow, closure = design.network, design.dataflow, design.closure
    info = described(design)
    if args.json:
        print(json.dumps(info, indent=2))
        return 0
    print_table(
        [
            *(dataflow_lines(network, dataflow) if dataflow else network_lines(network)),
            *(_fit_lines(network.model, args.board) if args.board and network.model and not dataflow else ()),
            *(closure.lines() if closure else ()),
            *(_neuron_lines(info) if "neurons" in info else ()),
            *(_layer_lines(network.model) if network.model else ()),
            *(_module_lines(info["module"]) if "module" in info else ()),
        ]
    )
    if dataflow:
        print()
        print_table(_folding_rows(info["layers"]))
    if "neurons" in info:
        print()
        print_table(_meanings(network))
    return 0


def _neuron_lines(info: dict[str, Any]) -> Lines:
    return [
        ("depth", info["depth"] or "undefined: feedback"),
        ("connections", info["connections"]),
        ("max fan-in", info["max_fanin"]),
        ("max weight", info["max_weight"]),
    ]


def _fit_lines(model: "Model", board_name: str) -> Lines:
    """For a model that a board takes without folding."""
    from ..dataflow.estimate import unrolled_cells
    from ..fpga import board_named
    from ..targets import target_named

    board = board_named(board_name)
    room = f", of {board.logic_cells:,} on {board.name}" if board.logic_cells else ""
    cells = round(unrolled_cells(model, target_named(board.family)))
    return [("estimate", f"{cells:,} logic cells without folding{room}")]


def _layer_lines(model: "Model") -> Lines:
    from ..ir.model_ports import layer_line

    return [(f"layer {number}", layer_line(layer)) for number, layer in enumerate(model.layers)]


def _folding_rows(layers: list[dict[str, Any]]) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = [("layer", "kind", "ticks", "", "cells", "RAMs", "form")]
    for layer in layers:
        ticks, mark = f"{layer['ticks']:,}", "slowest" if layer["slowest"] else ""
        name = layer["name"].removeprefix("layer")
        rows.append(
            (name, layer["kind"], ticks, mark, f"{layer['cells']:,}", layer["block_rams"], layer["form"])
        )
    return rows


def _module_lines(module: dict[str, Any]) -> Lines:
    lines: Lines = [("module", f"{module['name']} ({module['family'] or 'portable'})")]
    for direction in ("input", "output"):
        widths = {
            name: port["width"] for name, port in module["ports"].items() if port["direction"] == direction
        }
        lines.append(
            (
                f"{direction} ports",
                port_list(
                    bit
                    for name, width in widths.items()
                    for bit in (bus(name, width) if width > 1 else [name])
                ),
            )
        )
    return lines


def _meanings(network: Network) -> list[tuple[str, str]]:
    """The words that the table uses, explained."""
    weights = (
        ("classic:", "no weight is negative, so only an inhibitor counts against firing")
        if network.classic
        else ("weighted:", "some weights are negative; a classic network has none")
    )
    registers = (
        ("strict:", "every neuron answers one tick after its inputs")
        if network.strict
        else ("not all registered:", "some neurons answer at once; in a strict network each takes a tick")
    )
    return [
        weights,
        registers,
        ("latency:", "the ticks from a sample, which is one row of inputs, to its answer"),
        ("interval:", "the ticks from one sample to the next"),
    ]
