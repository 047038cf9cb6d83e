"""Compiling a network again, where its own reader or maker did not heed the options."""

from dataclasses import replace
from functools import partial

from ..errors import InputError
from ..network import Network, Source
from .choice import smallest
from .dnf import check_dnf_size, dnf_network
from .options import Options
from .table import Table
from .timing import as_logic

_MADE_BY_DNF = ("table", "expression")


def conforming(network: Network, options: Options, *, is_new: bool) -> Network:
    """The network, or one with its answers that follows `method`, `max_fanin` and `max_weight`.

    `is_new` says that whatever compiled it had these same options.
    """
    by_dnf = options.method == "dnf" and not (
        is_new and network.source and network.source.kind in _MADE_BY_DNF
    )
    if not (unmet := "--method dnf" if by_dnf else options.exceeded_by(network)):
        return network
    network.require_latency()
    if network.has_memory:
        raise InputError(f"{network.name} keeps state, so it cannot be compiled again for {unmet}")
    options = replace(
        options,
        timing=options.timing or ("strict" if network.strict else "cycle"),
        weighted=options.weighted or not network.classic,
    )
    if by_dnf:
        check_dnf_size(len(network.inputs))
    made = dnf_network(Table.of(network), options) if by_dnf else smallest([network], options)
    return replace(made, source=network.source or Source("given network", partial(as_logic, network)))
