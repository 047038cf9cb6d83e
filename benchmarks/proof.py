"""How long the proofs take, beside Yosys's `miter` and `sat` on the same designs.

    python benchmarks/proof.py [neurons] [networks] [wide] [peer] [--family F] [--limit S]

Yosys gets the RTL and the netlist that mp_hdl gets, with plain Verilog in place of the network, and the same
time limit. Times are CPU seconds, the tools' included. On both sides they include reading the two designs,
and leave out writing the Verilog and synthesizing it. "network = RTL" also includes planning the hints.
"""

import argparse
import json
from collections.abc import Callable, Iterator

from area_tools import TOP, plain_verilog
from cpu_time import cpu_seconds
from printing import header, row
from sizes import sized
from workloads import layer, sparse

from mp_hdl import Network, load
from mp_hdl._support.gc import collector_paused
from mp_hdl.rtl import to_verilog
from mp_hdl.rtl.hardware import planned_for
from mp_hdl.targets import target_named
from mp_hdl.toolchain.flow import MappedNetlist
from mp_hdl.toolchain.tools import ToolFailure, prepare, run_yosys, workspace
from mp_hdl.verification.proof.deadline import OutOfTime, within
from mp_hdl.verification.proof.hardware import netlist_link, rtl_link
from mp_hdl.verification.proof.readback import read_module, read_verilog

PEER_WIDTHS = sized((24, 28, 32, 40, 48, 64, 96, 128, 256, 512, 1024, 2048, 4096), (4,))
MITER = (
    f"read_verilog first.v; rename {TOP} first; {{read_second}}; "
    "read_verilog -defer -nowb -D BLACKBOX +/{cells}/cells_sim.v; hierarchy -check; proc; "
    f"miter -equiv -flatten -make_assert first {TOP} miter; hierarchy -top miter; flatten; opt; "
    "sat -verify -prove-asserts -tempinduct miter"
)


def timed(limit: float, proof: Callable[[], object]) -> str:
    started = cpu_seconds()
    try:
        with collector_paused():
            verdict = within(limit, proof)
    except OutOfTime:
        return f"undecided at {limit:g} s"
    return f"{verdict} in {cpu_seconds() - started:.1f} s"


def ours(network: Network, family: str | None, limit: float, netlist: bool = True) -> Iterator[str]:
    verilog = to_verilog(network, family=family)
    yield timed(
        limit, lambda: rtl_link(network, read_verilog(verilog, network), planned_for(network, family)).verdict
    )
    if netlist:
        module = MappedNetlist.synthesize(verilog, target_named(family)).module
        yield timed(
            limit,
            lambda: (
                netlist_link(network, read_verilog(verilog, network), read_module(module, network)).verdict
            ),
        )


def peer(first: str, second: str | dict, family: str | None, limit: float) -> str:
    """Yosys's verdict on Verilog against Verilog, or against a module in its JSON form."""
    if isinstance(second, str):
        read_second = "read_verilog second"
    else:
        read_second, second = "read_json second", json.dumps({"modules": {TOP: second | {"attributes": {}}}})
    script = MITER.format(read_second=read_second, cells=family or "ice40")
    with workspace({"first.v": first, "second": second}) as folder:

        def prove() -> str:
            try:
                run_yosys(script, folder, doing="Proving")
            except ToolFailure as failure:
                if "proof did fail" not in failure.output:
                    raise
                return "different"
            return "proved"

        return timed(limit, prove)


def peer_rows(family: str | None, limit: float) -> Iterator[list[str]]:
    """Each link at growing widths, until it runs out of time."""

    def rtl(network: Network) -> str:
        return to_verilog(network, name=TOP, family=family)

    def netlist(network: Network) -> dict:
        return dict(MappedNetlist.synthesize(rtl(network), target_named(family)).module)

    links = [(plain_verilog, rtl), (rtl, netlist)]
    # The peer must be able to fail, or its "proved" would mean nothing.
    for first, second in links:
        assert peer(first(neuron(4, 8)), second(neuron(5, 8)), family, limit).startswith("different")
    going = [True, True]
    for inputs in PEER_WIDTHS:
        network = neuron(inputs // 2, inputs)
        cells = [
            peer(first(network), second(network), family, limit) if on else ""
            for (first, second), on in zip(links, going, strict=True)
        ]
        yield [f"Yosys: {inputs // 2} of {inputs}", *cells]
        if not any(going := [cell.startswith("proved") for cell in cells]):
            return


def neuron(threshold: int, inputs: int) -> Network:
    return load(f"at-least:{threshold},{inputs}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["neurons", "networks", "wide", "peer"])
    parser.add_argument("--family", default="ice40", help="ice40, ecp5 or portable")
    parser.add_argument("--limit", type=float, default=60)
    args = parser.parse_args()
    family = None if args.family == "portable" else args.family
    prepare("yosys")

    header("Design", "network = RTL", "RTL = netlist")
    if "neurons" in args.parts:
        inputs = sized(1024, 8)
        for threshold in sized((1, 2, 3, 6, 100, 512, 1022, 1024), (3,)):
            row(f"{threshold:,} of {inputs:,}", *ours(neuron(threshold, inputs), family, args.limit))
    if "networks" in args.parts:
        width, neurons = sized((64, 2000), (4, 20))
        row(f"{width}-to-{width} layer", *ours(layer(width, width), family, args.limit))
        row(f"{neurons:,} neurons with feedback", *ours(sparse(neurons), family, args.limit))
    if "wide" in args.parts:
        inputs = sized(4096, 8)
        for threshold in sized((2, 3, 2048), ()):
            row(f"{threshold:,} of {inputs:,}", *ours(neuron(threshold, inputs), family, args.limit))
        widest = neuron(inputs, 2 * inputs)
        row(f"{inputs:,} of {2 * inputs:,}", *ours(widest, family, args.limit, netlist=False), "")
        inputs, outputs = sized((784, 64), (8, 2))
        dense = layer(inputs, outputs)
        row(f"{inputs}-to-{outputs} layer", *ours(dense, family, args.limit, netlist=False), "")
    if "peer" in args.parts:
        for cells in peer_rows(family, args.limit):
            row(*cells)


if __name__ == "__main__":
    main()
