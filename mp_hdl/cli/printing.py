"""Aligned text for results."""

from collections.abc import Iterable, Sequence

from ..network import Network
from ..ports import group_ports


def print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def port_list(names: Iterable[str], most: int = 24) -> str:
    ports = [f"{port.name}[0:{len(port.bits)}]" if port.is_bus else port.name for port in group_ports(names)]
    return " ".join(ports[:most]) + (f" and {len(ports) - most:,} more" if ports[most:] else "") or "none"


def summary(network: Network) -> list[tuple[str, object]]:
    """The lines that describe a network."""
    info = network.info()
    kinds = [
        "classic" if info["classic"] else "weighted",
        "strict" if info["strict"] else "not all registered",
    ]
    return [
        ("design", f"{network.name} ({', '.join(kinds)})"),
        ("inputs", port_list(network.inputs)),
        ("outputs", port_list(network.outputs)),
        ("neurons", f"{info['neurons']} ({info['delay_neurons']} only delay)"),
        ("latency", network.latency or "undefined: paths of unequal length"),
        ("interval", network.interval),
    ]
