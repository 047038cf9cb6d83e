"""Verilator as a peer: a network as Verilog, built with a C++ testbench and timed inside it."""

import hashlib
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from cpu_time import cpu_seconds

from mp_hdl import Network, NeuronSpec
from mp_hdl.ir.ports import bus
from mp_hdl.rtl.convert import to_verilog

# The rows are packed and the results allocated before the clock starts, which favours Verilator.
TESTBENCH = """
#include <cstdio>
#include <cstring>
#include <ctime>
#include <vector>
#include "Vtop.h"

int main(int, char** argv) {
    const size_t ticks = atol(argv[1]), in = (INPUTS + 7) / 8, out = (OUTPUTS + 7) / 8;
    std::vector<char> rows(ticks * in), results(ticks * out, 1);
    if (fread(rows.data(), in, ticks, stdin) != ticks) return 1;
    Vtop top;
    top.rst = 0;
    memset(&top.x, 0, sizeof top.x);
    const clock_t start = clock();
    for (size_t tick = 0; tick < ticks; tick++) {
        memcpy(&top.x, &rows[tick * in], in);
        top.clk = 0;
        top.eval();
        top.clk = 1;
        top.eval();
        memcpy(&results[tick * out], &top.y, out);
    }
    fprintf(stderr, "%g", double(clock() - start) / CLOCKS_PER_SEC);
    fwrite(results.data(), out, ticks, stdout);
}
"""
FLAGS = [
    *("--cc", "--exe", "--build", "-O3", "--x-assign", "fast", "--x-initial", "fast", "--noassert"),
    *("-Wno-fatal", "--top-module", "top", "-CFLAGS", "-march=native"),
]


def plain_verilog(network: Network) -> str:
    """What one would write by hand: a sum and a comparison for each neuron."""
    names = {name: f"x[{index}]" for index, name in enumerate(network.inputs)}
    names |= {name: f"n{index}" for index, name in enumerate(network.neurons)}

    def rule(spec: NeuronSpec) -> str:
        weights = spec.weights
        terms = [f"{abs(w)} * 32'({'!' * (w < 0)}{names[source]})" for source, w in weights.items()]
        threshold = max(0, spec.threshold - sum(w for w in weights.values() if w < 0))
        count = " + ".join(term.removeprefix("1 * ") for term in terms) or "0"
        return f"({count} >= {threshold})" + "".join(f" & !{names[source]}" for source in spec.inhibitory)

    ports = f"input [{len(network.inputs) - 1}:0] x, output [{len(network.outputs) - 1}:0] y"
    lines = [f"module top(input clk, input rst, {ports});"]
    for name, spec in network.neurons.items():
        lines.append(f"reg {names[name]} = {spec.init};" if spec.registered else f"wire {names[name]};")
    for name, spec in network.neurons.items():
        form = "always @(posedge clk) {} <= {};" if spec.registered else "assign {} = {};"
        lines.append(form.format(names[name], rule(spec)))
    outputs = ", ".join(names[name] for name in reversed(network.outputs.values()))
    return "\n".join([*lines, f"assign y = {{{outputs}}};", "endmodule", ""])


def masked_verilog(network: Network) -> str:
    """What one would write for dense layers of plain neurons: the ones in masked words."""
    places = {name: ("x", index) for index, name in enumerate(network.inputs)}
    places |= {name: ("n", index) for index, name in enumerate(network.neurons)}
    ports = f"input [{len(network.inputs) - 1}:0] x, output [{len(network.outputs) - 1}:0] y"
    lines = [f"module top(input clk, input rst, {ports});", f"reg [{len(network.neurons) - 1}:0] n = 0;"]
    for index, spec in enumerate(network.neurons.values()):
        masks = Counter()
        for vector, bit in map(places.get, spec.excitatory):
            masks[f"{vector}[{bit // 64 * 64} +: 64]"] |= 1 << bit % 64
        count = " + ".join(f"$countones({word} & 64'h{mask:x})" for word, mask in masks.items())
        lines.append(f"always @(posedge clk) n[{index}] <= {count} >= {spec.threshold};")
    outputs = ", ".join(f"n[{places[name][1]}]" for name in reversed(network.outputs.values()))
    return "\n".join([*lines, f"assign y = {{{outputs}}};", "endmodule", ""])


def exported_verilog(network: Network, *, plain: bool = False) -> str:
    """What `mp-hdl export` writes, with the testbench's port names."""
    inputs, outputs = bus("x", len(network.inputs)), bus("y", len(network.outputs))
    names = dict(zip(network.inputs, inputs, strict=True))
    names |= {name: f"n{index}" for index, name in enumerate(network.neurons)}
    renamed = replace(
        network,
        inputs=inputs,
        outputs=dict(zip(outputs, map(names.get, network.outputs.values()), strict=True)),
        neurons={names[name]: spec.rewired(names.get) for name, spec in network.neurons.items()},
    )
    return to_verilog(renamed, name="top", plain=plain)


class Verilated:
    """A built simulator. A build that is already in `cache` is used again, with its time.

    Unless `optimized`, the C++ compiler does no optimization, which gives the shortest build.
    """

    def __init__(self, network: Network, write, cache: Path, *, optimized: bool = True) -> None:
        flags = [*FLAGS, "-MAKEFLAGS", "OPT_FAST=-O3" if optimized else "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
        self._outputs = len(network.outputs)
        verilog = write(network)
        key = repr((TESTBENCH, flags, verilog))
        self._folder = folder = cache / hashlib.sha256(key.encode()).hexdigest()[:16]
        if not (folder / "seconds").exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "top.v").write_text(verilog)
            sizes = f"#define INPUTS {len(network.inputs)}\n#define OUTPUTS {self._outputs}\n"
            (folder / "main.cpp").write_text(sizes + TESTBENCH)
            start = cpu_seconds()
            subprocess.run(
                ["verilator", *flags, "top.v", "main.cpp"], cwd=folder, check=True, capture_output=True
            )
            (folder / "seconds").write_text(str(cpu_seconds() - start))
        self.build_seconds = float((folder / "seconds").read_text())

    def run(self, edges: np.ndarray) -> tuple[np.ndarray, float]:
        """The outputs after each clock edge, and the seconds that took."""
        done = subprocess.run(
            [self._folder / "obj_dir" / "Vtop", str(len(edges))],
            input=np.packbits(edges, axis=1, bitorder="little").tobytes(),
            check=True,
            capture_output=True,
        )
        packed = np.frombuffer(done.stdout, np.uint8).reshape(len(edges), -1)
        return np.unpackbits(packed, axis=1, count=self._outputs, bitorder="little"), float(done.stderr)
