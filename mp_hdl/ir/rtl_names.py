"""The one rule that makes a name legal in RTL."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .network import Network
from .ports import Port, group_ports

# Verilog's and SystemVerilog's keywords, and the words that Icarus and Verilator also reserve.
KEYWORDS = frozenset(
    """accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
    begin bind bins binsof bit bool break buf bufif0 bufif1 byte case casex casez cell chandle checker class
    clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign default
    defparam design disable dist do edge else end endcase endchecker endclass endclocking endconfig
    endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram endproperty
    endsequence endspecify endtable endtask enum event eventually expect export extends extern final
    first_match for force foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff
    ifnone ignore_bins illegal_bins implements implies import incdir include initial inout input inside
    instance int integer interconnect interface intersect join join_any join_none large let liblist library
    local localparam logic longint macromodule mailbox matches medium modport module nand negedge nettype new
    nexttime nmos nor noshowcancelled not notif0 notif1 null or output package packed parameter pmos posedge
    primitive priority process program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect
    pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg reject_on release
    repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until
    s_until_with scalared semaphore sequence shortint shortreal showcancelled signed small soft solve specify
    specparam static string strong strong0 strong1 struct super supply0 supply1 sync_accept_on sync_reject_on
    table tagged task this throughout time timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand
    trior trireg type typedef union unique unique0 unsigned until until_with untyped use uwire var vectored
    virtual void wait wait_order wand weak weak0 weak1 while wildcard wire with within wone wor wreal xnor
    xor""".split()  # noqa: SIM905
)
_COMPONENT_ATTRIBUTES = ("signature", "metadata", "elaborate")


def verilog_stem(name: str) -> str:
    """Each run of illegal characters becomes `_`, and an illegal start gets `n` in front."""
    return re.sub(r"^(?![A-Za-z_])", "n", re.sub(r"[^A-Za-z0-9_$]+", "_", name))


def member_stem(name: str) -> str:
    """The same for a component's members, in which `$` and a leading `_` are illegal too."""
    return re.sub(r"^_", "n_", verilog_stem(name.replace("$", "_")))


def legal_names(
    names: Sequence[str], reserved: Iterable[str] = (), stem_of: Callable[[str], str] = verilog_stem
) -> list[str]:
    """A legal and different name for each of `names`. Those that need no change keep theirs.

    A name that is reserved or taken gets `_`, or failing that `_2`, `_3`, ...
    """
    taken = {*KEYWORDS, *reserved}
    chosen = list(map(stem_of, names))
    colliding = []
    for at in sorted(range(len(names)), key=lambda at: chosen[at] != names[at]):
        if chosen[at] in taken:
            colliding.append(at)
        taken.add(chosen[at])
    tries: Counter[str] = Counter()
    for at in colliding:
        stem = chosen[at]
        while chosen[at] in taken:
            tries[stem] += 1
            chosen[at] = f"{stem}_{tries[stem] if tries[stem] > 1 else ''}"
        taken.add(chosen[at])
    return chosen


class RtlNames(NamedTuple):
    """A network's ports and neurons by their RTL names."""

    inputs: dict[str, Port]
    outputs: dict[str, Port]
    neurons: dict[str, str]


def rtl_names(
    network: Network, reserved: Iterable[str] = (), stem_of: Callable[[str], str] = verilog_stem
) -> RtlNames:
    """Inputs choose first, then outputs, then neurons. `clk` and `rst` are always reserved."""
    taken = ["clk", "rst", *reserved]
    inputs, outputs = group_ports(network.inputs), group_ports(network.outputs)
    ports = legal_names([port.name for port in inputs + outputs], taken, stem_of)
    neurons = legal_names(list(network.neurons), taken + ports)
    return RtlNames(
        dict(zip(ports[: len(inputs)], inputs, strict=True)),
        dict(zip(ports[len(inputs) :], outputs, strict=True)),
        dict(zip(neurons, network.neurons, strict=True)),
    )


def own_outputs(network: Network, names: RtlNames) -> dict[str, str]:
    """Each one-bit output q whose neuron has the RTL name q_, and that neuron.

    Where the output only copies the neuron, the printed RTL has the two as one signal, q.
    """
    neurons = {
        name: network.outputs[port.bits[0]] for name, port in names.outputs.items() if len(port.bits) == 1
    }
    return {name: neuron for name, neuron in neurons.items() if names.neurons.get(f"{name}_") == neuron}


def member_names(network: Network) -> RtlNames:
    """The names in a `NetworkComponent`."""
    return rtl_names(network, _COMPONENT_ATTRIBUTES, member_stem)


def module_name(name: str) -> str:
    return legal_names([name])[0]
