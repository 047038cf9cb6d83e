"""Results as labelled lines, for the terminal and the report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .network import Network
from .ports import group_ports
from .toolchain.families import FAMILIES

if TYPE_CHECKING:
    from .synthesis import Synthesis

Lines = list[tuple[str, object]]


def aligned(rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def port_list(names: Iterable[str], most: int = 24) -> str:
    ports = list(map(str, group_ports(names)))
    return " ".join(ports[:most]) + (f" and {len(ports) - most:,} more" if ports[most:] else "") or "none"


def network_lines(network: Network) -> Lines:
    kind = "classic" if network.classic else "weighted"
    delays = sum(spec.is_delay for spec in network.neurons.values())
    return [
        ("design", f"{network.name} ({kind}, {'strict' if network.strict else 'not all registered'})"),
        ("inputs", port_list(network.inputs)),
        ("outputs", port_list(network.outputs)),
        ("neurons", f"{len(network.neurons)}" + f" ({delays} only delay)" * bool(delays)),
        ("latency", network.latency or "undefined: paths of unequal length"),
        ("interval", network.interval),
    ]


def synthesis_lines(result: Synthesis) -> Lines:
    parts = f"{result.family}: {result.luts} LUTs, {result.flip_flops} flip-flops"
    if not FAMILIES[result.family].chips:
        untimed = f"unknown: only the vendor's tools can time a {result.family} chip"
    else:
        untimed = "no path to time" if result.chip else f"unknown: too large for any {result.family} chip"
    return [
        ("logic cells", f"{result.logic_cells} ({parts})"),
        ("clock rate", f"{result.mhz:.1f} MHz on {result.chip}" if result.mhz else untimed),
    ]
