"""A real rule set: its size, its hardware, and `sim` on a long text beside Hyperscan and Verilator.

    python benchmarks/rules.py [size] [hardware] [proof] [speed]

MP_HDL_CORPUS names the folder of benchmark files. Times are CPU seconds.
"""

import os
import random
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hyperscan
import numpy as np
from cpu_time import cpu_seconds
from printing import header, row
from sizes import corpus, sized
from verilator import Verilated, plain_verilog

import mp_hdl
from mp_hdl._support.gc import collector_paused
from mp_hdl.formats.stimulus import text_rows
from mp_hdl.frontends.automata.examples import readable_text
from mp_hdl.verification.proof.answers import source_link

LONG_REPEAT = sized(r"regex:^USER\s[^\n]{500}", "regex:a")
TEXT_BYTES = sized(100_000_000, 20_000)
# Verilator's speed does not depend on the text's length, so it gets only the start.
VERILATOR_BYTES = 1_000_000


def size(rules: Path) -> None:
    header("Design", "Neurons", "Latency", "Seconds to compile")
    for design in (rules, LONG_REPEAT):
        started = cpu_seconds()
        network = mp_hdl.load(design)
        row(network.name, len(network.neurons), network.latency, cpu_seconds() - started)


def hardware(rules: Path) -> None:
    for design, family in sized([(LONG_REPEAT, "ice40"), (rules, "ecp5")], [(LONG_REPEAT, "ice40")]):
        print(f"\n{design}\n{mp_hdl.synthesize(design, family=family)}", flush=True)


def proof(rules: Path) -> None:
    network, started = mp_hdl.load(rules), cpu_seconds()
    with collector_paused():  # As in `verify`.
        verdict = source_link("source = network", network).verdict
    print(f"\nsource = network: {verdict} in {cpu_seconds() - started:.1f} s", flush=True)


def planted_text(network: mp_hdl.Network) -> bytes:
    """Lines of random words. About one in a hundred has a text that was written to match some rule."""
    rng, patterns = random.Random(0), list(network.source.patterns.values())
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]
    lines = [" ".join(rng.choices(words, k=12)).encode() for _ in range(sized(20_000, 100))]
    lines += [readable_text([rng.choice(patterns)], 2 * seed, 300) for seed in range(len(lines) // 100)]
    return b"\n".join(rng.choices(lines, k=TEXT_BYTES // 60))[:TEXT_BYTES]


def sim(rules: Path, text: Path) -> tuple[set[tuple[int, int]], float, int]:
    """The whole command's matches, its seconds and its peak MB."""
    listed = text.with_suffix(".csv")
    command = [sys.executable, "-m", "mp_hdl", "sim", rules, "--text-file", text, "--matches", "-o", listed]
    # A child's peak starts at its parent's, so a small process stands between the two.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    started = cpu_seconds()
    kilobytes = int(subprocess.check_output([sys.executable, "-c", measure, *map(os.fspath, command)]))
    seconds = cpu_seconds() - started
    cells = (line.split(",") for line in listed.read_text().split()[1:])
    return {(int(offset), int(bit)) for _, offset, bit, _ in cells}, seconds, kilobytes // 1024


def scanned(rules: Path, text: Path) -> tuple[set[tuple[int, int]], float, float]:
    """Hyperscan's matches; its seconds to read both files, compile and scan; and those of the scan alone."""
    started = time.process_time()
    patterns, found, database = rules.read_bytes().splitlines(), set(), hyperscan.Database()
    database.compile(expressions=patterns, ids=list(range(len(patterns))))
    data = text.read_bytes()
    ready = time.process_time()
    database.scan(data, lambda bit, start, end, flags, context: found.add((end - 1, bit)))
    done = time.process_time()
    return found, done - started, done - ready


def speed(rules: Path) -> None:
    network = mp_hdl.load(rules)
    text = planted_text(network)
    (path := rules.with_suffix(".txt")).write_bytes(text)
    ours, seconds, megabytes = sim(rules, path)
    theirs, whole_seconds, scan_seconds = scanned(rules, path)
    assert ours == theirs, "Hyperscan finds other matches"
    print(f"\n{len(ours):,} matches in {len(text):,} bytes; sim's peak is {megabytes} MB")
    header("Program", "Seconds", "MB a second")
    row("sim, the whole command", seconds, len(text) / seconds / 1e6)
    row("Hyperscan, the whole job", whole_seconds, len(text) / whole_seconds / 1e6)
    row("Hyperscan, its scan alone", scan_seconds, len(text) / max(scan_seconds, 1e-9) / 1e6)
    if sized(True, False):  # Even a tiny design takes Verilator several seconds to build.
        edges, loop_seconds = Verilated(network, plain_verilog, rules.parent).run(
            text_rows(text[:VERILATOR_BYTES], network)
        )
        answers = edges[network.latency - 1 :]
        assert set(map(tuple, np.argwhere(answers).tolist())) == {
            end for end in ours if end[0] < len(answers)
        }
        row("Verilator, its loop alone on the first 1 MB", loop_seconds, VERILATOR_BYTES / loop_seconds / 1e6)


def main() -> None:
    parts = {part.__name__: part for part in (size, hardware, proof, speed)}
    lines = (corpus() / "regex" / "noseyparker.regex").read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as scratch:
        (rules := Path(scratch, "noseyparker.regex")).write_bytes(b"".join(sized(lines, lines[:2])))
        for name in sys.argv[1:] or parts:
            parts[name](rules)


if __name__ == "__main__":
    main()
