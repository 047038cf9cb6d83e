"""A short stimulus as each input port's values, from Python or typed as `c=1101`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..._support.arrays import Bits
from ...errors import InputError, choices, located, shown
from ...ir.network import Network
from ...ir.ports import group_ports
from .cells import cell_number


def port_rows(values: Mapping[str, Iterable[Any]], network: Network) -> Bits:
    """A port's values are numbers, or text of 0 and 1. A single value is held for all the rows."""
    ports = dict(group_ports(network.inputs))
    if odd := ports.keys() ^ values.keys():
        raise InputError(
            f"the stimulus needs just the ports {shown(list(ports))}, but differs in {shown(min(odd))}"
        )
    columns: dict[str, list[int]] = {}
    port_of_length: dict[int, str] = {}
    for port, bits in ports.items():
        given = values[port]
        given = given.replace(" ", "") if isinstance(given, str) else given
        numbers = [{"0": 0, "1": 1}.get(value, value) if isinstance(value, str) else value for value in given]
        for value in numbers:
            if not isinstance(value, int | np.integer | np.bool_) or not 0 <= int(value) < 1 << len(bits):
                raise InputError(f"{shown(port)} takes numbers that fit {len(bits)} bits, not {shown(value)}")
        columns |= {bit: [int(value) >> place & 1 for value in numbers] for place, bit in enumerate(bits)}
        if len(numbers) != 1:
            port_of_length.setdefault(len(numbers), port)
    if len(port_of_length) > 1:
        counts = " and ".join(f"{shown(port)} has {length}" for length, port in port_of_length.items())
        raise InputError(f"each port needs as many values, but {counts}")
    rows = np.empty((max(port_of_length, default=1), len(columns)), np.uint8)
    for at, bit in enumerate(network.inputs):
        rows[:, at] = columns[bit]
    return rows


def typed_rows(settings: Iterable[str], network: Network) -> Bits:
    """From text such as `c=1101` for a bit, and `x=3,0,0xF` for a bus."""
    widths = {port.name: len(port.bits) for port in group_ports(network.inputs)}
    values: dict[str, list[int]] = {}
    for setting in settings:
        with located(f"--set {shown(setting)}"):
            name, _, text = map(str.strip, setting.rpartition("="))
            if not name or not text:
                raise InputError("must be NAME=VALUES, such as c=1101 or x=3,0,2")
            alike = [port for port in widths if port.lower() == name.lower()]
            if (name := alike[0] if len(alike) == 1 else name) not in widths:
                raise InputError(f"there is no input {shown(name)}{choices(name, widths, 'inputs')}")
            if name in values:
                raise InputError(f"{shown(name)} is set twice")
            cells = re.findall(r"[01]|[^\s,]+" if widths[name] == 1 else r"[^\s,]+", text)
            values[name] = [cell_number(cell, widths[name]) for cell in cells or [text]]
    if missing := [port for port in widths if port not in values]:
        raise InputError(f"each input needs a --set, but {shown(missing[0])} has none")
    return port_rows(values, network)
