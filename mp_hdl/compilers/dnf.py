"""The textbook's construction: a NOT layer, an AND neuron for each row that is on, and an OR layer."""

from ..bitsets import members
from ..builder import Builder
from ..errors import InputError
from ..limits import check_limit
from ..network import Network, NeuronSpec
from .options import Options
from .table import MAX_INPUTS, Table
from .timing import retime


def dnf_of(network: Network, options: Options) -> Network:
    """The construction for the truth table of a network that keeps no state."""
    _check_size(len(network.inputs))
    return dnf_network(Table.of(network), options)


def _check_size(inputs: int) -> None:
    check_limit("with --method dnf, which lists every row, the number of inputs", inputs, MAX_INPUTS)


def dnf_network(table: Table, options: Options) -> Network:
    count = len(table.inputs)
    _check_size(count)
    if options.max_fanin:
        raise InputError("--method dnf fixes each neuron's fan-in, so it cannot take --max-fanin")
    net = Builder(table.name, table.inputs)
    literals = [
        (net.neuron(net.unused_name("not"), 0, inhibitory=name), net.delay(name)) for name in table.inputs
    ]
    terms: dict[int, str] = {}
    for output, column in table.columns.items():
        rows = list(members(table.rows(column, range(count))[0]))
        for row in rows:
            if row not in terms:
                sources = [pair[row >> i & 1] for i, pair in enumerate(literals)]
                terms[row] = net.neuron(net.unused_name("and"), count, sources)
        net.registered_output(output, NeuronSpec(1, [terms[row] for row in rows]))
    return retime(net.build(latency=3), options.timing)
