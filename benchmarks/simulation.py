"""The fast engine against Verilator, on one core, by processor time, with the outputs compared.

    python benchmarks/simulation.py [--cache DIR] [--exported] [--corpus DIR] [PART ...]

The parts are `rates`, `stubborn`, `start`, `large`, `files` and, with --corpus, `netlists`. Verilator's
builds take minutes, and --cache keeps them. It runs the quickest of the forms of Verilog that it is given:
plain, masked words for dense layers and, with --exported, what `mp-hdl export` writes.
"""

import argparse
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from cpu_time import cpu_seconds
from sizes import TINY, sized
from verilator import Verilated, exported_verilog, masked_verilog, plain_verilog
from workloads import sparse

import mp_hdl
from mp_hdl import Builder, Network, NeuronSpec, Simulator
from mp_hdl.formats.stimulus import csv_header, csv_rows, text_rows

STREAMS = 512
REPEATS = sized(10, 1)  # Each side's time is the best of this many runs.
LARGE = sized(10_000, 32)
FILE_ROWS, TEXT_BYTES = sized((10**6, 10**8), (100, 10**4))
UPDATES = sized(1e8, 1e4)  # In a run of one stream.
PATTERN = r"regex:[\w.]+@[\w.]+\.\w{2,4}"
FIRST_RESULT = """
import re, sys, time, numpy, workloads
network = workloads.sparse(int(sys.argv[1]))
rows = numpy.random.default_rng(0).integers(0, 2, (int(sys.argv[2]), 32), dtype=numpy.uint8)
start = time.process_time()
from mp_hdl import Simulator
simulator = Simulator(network, "fast")
simulator.run(rows)
first = time.process_time()
simulator.run(rows)
again = time.process_time()
kilobytes = re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]
print(first - start, again - first, int(kilobytes) / 1024)
"""


def dense() -> Network:
    """256 inputs and two layers of 256 neurons, each with 128 sources."""
    rng, net = random.Random(0), Builder("dense")
    signals = net.input_bus("x", 256)
    for layer in "gh":
        signals = [
            net.neuron(f"{layer}{at}", rng.randint(60, 68), rng.sample(signals, 128)) for at in range(256)
        ]
    net.output("y", signals)
    return net.build()


def with_toggle(network: Network) -> Network:
    """The network and one more output, which never forgets, so that no warm-up finds the state."""
    pulse = network.inputs[0]
    toggle = {"odd": NeuronSpec(1, [pulse], ["odd", "held"]), "held": NeuronSpec(1, ["odd", "held"], [pulse])}
    neurons, outputs = {**network.neurons, **toggle}, {**network.outputs, "toggle": "held"}
    return replace(network, neurons=neurons, outputs=outputs, declared_latency=network.latency)


def random_rows(network: Network, *shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 2, (*shape, len(network.inputs)), dtype=np.uint8)


def fast(network: Network, rows: np.ndarray, off: str = "", run=Simulator.run) -> tuple[np.ndarray, float]:
    """The answers, and the best time in seconds for each row."""
    os.environ["MP_HDL_CPU_OFF"] = off
    simulator, seconds = Simulator(network, "fast"), []
    del os.environ["MP_HDL_CPU_OFF"]
    for _ in range(REPEATS):
        answers, start = None, time.process_time()
        answers = run(simulator, rows)
        seconds.append(time.process_time() - start)
    return answers, min(seconds) / rows[..., 0].size


class Peer:
    def __init__(self, network: Network, args: argparse.Namespace, *forms) -> None:
        self._network = network
        forms = (*(forms or [plain_verilog]), *[exported_verilog] * args.exported)
        self.builds = [Verilated(network, form, args.cache) for form in forms]

    def run(self, rows: np.ndarray, repeats: int = REPEATS) -> tuple[np.ndarray, float]:
        """The answers, and the best time of the quickest build in seconds for each row."""
        latency, interval = self._network.latency, self._network.interval
        edges = rows[np.minimum(np.arange((len(rows) - 1) * interval + latency) // interval, len(rows) - 1)]
        seen, seconds = min((build.run(edges) for build in self.builds * repeats), key=lambda run: run[1])
        return seen[latency - 1 :: interval], seconds / len(rows)


def leads(network: Network, peer: Peer, rows: np.ndarray, offs=("", "avx512")) -> tuple[float, list[float]]:
    """Verilator's seconds for each row, and the lead on it with each set of features turned off."""
    expected, seconds = peer.run(rows)
    ratios = []
    for off in offs:
        answers, ours = fast(network, rows, off)
        assert np.array_equal(answers, expected), f"{network.name} differs"
        ratios.append(seconds / ours)
    return seconds, ratios


def rates(args: argparse.Namespace) -> None:
    print(f"{'':24}{'one stream':>18}{'512 streams, rows':>27}")
    print(f"{'Verilator':>24}", *(f"{name:>8}" for name in ["AVX-512", "AVX2", 200, 2000, "packed"]))
    for network in [sparse(32)] if TINY else (sparse(100), sparse(1000), sparse(10_000), dense()):
        peer = Peer(network, args, *[plain_verilog, masked_verilog] * (network.name == "dense"))
        rows = random_rows(
            network, int(UPDATES / len(network.neurons)) // (1 + 3 * (network.name == "dense"))
        )
        seconds, ratios = leads(network, peer, rows)
        for count in (200, 2000):
            streams = random_rows(network, STREAMS, count)
            answers, ours = fast(network, streams)
            for stream in (0, 77, STREAMS - 1):
                assert np.array_equal(answers[stream], peer.run(streams[stream], repeats=1)[0]), (
                    f"{network.name} differs"
                )
            ratios.append(seconds / ours)
        packed, ours = fast(
            network, np.packbits(streams, axis=2, bitorder="little"), run=Simulator.run_packed
        )
        assert np.array_equal(packed, np.packbits(answers, axis=2, bitorder="little")), (
            f"{network.name} differs"
        )
        ratios.append(seconds / ours)
        rate = len(network.neurons) / seconds / 1e6
        print(f"{network.name:14}{rate:6.0f} M/s", *(f"{ratio:7.1f}x" for ratio in ratios), flush=True)


def stubborn(args: argparse.Namespace) -> None:
    """One stream of networks that keep their state."""

    def report(network: Network, count: int) -> None:
        rows = random_rows(network, count)
        seconds, ratios = leads(network, Peer(network, args), rows, ("", "avx512", "avx"))
        print(
            f"{network.name:14}{1e9 * seconds:7.0f} ns", *(f"{ratio:7.1f}x" for ratio in ratios), flush=True
        )

    print(f"{'Verilator, a row':>24}", *(f"{name:>8}" for name in ("AVX-512", "AVX2", "128-bit")))
    for neurons in sized((100, 1000, 10_000), (32,)):
        report(with_toggle(sparse(neurons)), int(UPDATES / neurons))
    if args.corpus:
        report(mp_hdl.load(args.corpus / "iscas89/s5378.bench", timing="cycle"), 30_000)


def in_new_process(neurons: int, rows: int) -> list[float]:
    command = [sys.executable, "-c", FIRST_RESULT, str(neurons), str(rows)]
    return list(map(float, subprocess.check_output(command, cwd=Path(__file__).parent).split()))


def start(args: argparse.Namespace) -> None:
    """From a network to its first answers. Verilator's quickest way there is a build with no optimization."""
    network = sparse(LARGE)
    with tempfile.TemporaryDirectory() as folder:  # A cached build's time would be from another day.
        peer = Verilated(network, plain_verilog, Path(folder), optimized=False)
        for rows in (100, sized(100_000, 1000)):
            ours = in_new_process(LARGE, rows)[0]
            theirs = peer.build_seconds + peer.run(random_rows(network, rows))[1]
            print(
                f"{LARGE:,} neurons, first {rows:,} rows: {ours:.2f} s, and Verilator {theirs:.0f} s, "
                f"{theirs / ours:.0f}x as long"
            )


def large(args: argparse.Namespace) -> None:
    """It has no peer, since Verilator would take too long to build a network of this size."""
    neurons = 10 * LARGE
    for rows in (200, 20_000):
        first, again, megabytes = in_new_process(neurons, rows)
        print(
            f"{neurons:,} neurons, {rows:,} rows: first run {first:.1f} s, {megabytes:.0f} MB, "
            f"then {neurons * rows / again / 1e6:,.0f} M/s"
        )


def command_seconds(*arguments: object) -> float:
    before = cpu_seconds()
    subprocess.run(
        [sys.executable, "-m", "mp_hdl", "sim", *map(str, arguments)], stdout=subprocess.DEVNULL, check=True
    )
    return cpu_seconds() - before


def files(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, adder = Path(folder) / "stimulus", mp_hdl.load("adder:16")
        path.write_bytes(csv_header(adder.inputs).encode() + csv_rows(random_rows(adder, FILE_ROWS)))
        print(f"sim adder:16, a million rows of bits: {command_seconds('adder:16', '--input', path):.2f} s")
        numbers = np.random.default_rng(0).integers(0, [2**16, 2**16, 2], (FILE_ROWS, 3))
        np.savetxt(path, numbers, "%d", ",", header="a,b,cin", comments="")
        print(
            f"sim adder:16, a million rows of numbers: {command_seconds('adder:16', '--input', path):.2f} s"
        )
        text = b"".join(map(Path.read_bytes, sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))))
        path.write_bytes((text * (1 + TEXT_BYTES // len(text)))[:TEXT_BYTES])
        print(f"sim {PATTERN}, 100 MB of text: {command_seconds(PATTERN, '--text-file', path):.2f} s")
    network = mp_hdl.load(PATTERN)
    seconds, (lead, _) = leads(network, Peer(network, args), text_rows(text[: TEXT_BYTES // 25], network))
    print(f"  Verilator's loop alone would take {TEXT_BYTES * seconds:.1f} s; run() is {lead:.0f}x as fast")


def netlists(args: argparse.Namespace) -> None:
    for name in ("iscas85/c6288", "iscas89/s1423", "iscas89/s5378") if args.corpus else ():
        for timing in ("strict", "cycle"):
            network = mp_hdl.load(args.corpus / f"{name}.bench", timing=timing)
            ratios = leads(network, Peer(network, args), random_rows(network, 30_000))[1]
            print(
                f"{name:14} {timing:6} {len(network.neurons):5} neurons: "
                f"AVX-512 {ratios[0]:.1f}x, AVX2 {ratios[1]:.1f}x"
            )


def main() -> None:
    parts = {part.__name__: part for part in (rates, stubborn, start, large, files, netlists)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(parts))
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--exported", action="store_true")
    args = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        args.cache = args.cache or Path(scratch)
        for name in args.parts:
            parts[name](args)


if __name__ == "__main__":
    main()
