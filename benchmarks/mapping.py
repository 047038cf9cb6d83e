"""How few neurons the mapper needs, and how long it takes.

    python benchmarks/mapping.py [threabc] [time] [tables] [growth]

MP_HDL_CORPUS names the folder of benchmark files. The exit status is 1 if a target is missed.
"""

import os
import re
import resource
import sys
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from cpu_time import cpu_seconds
from printing import header, row
from sizes import TINY, sized

import mp_hdl

# Gates and levels after collapsing: exp_TCAD/collapse/tbl/tbl_clp_tl_i.csv in github.com/nianzelee/threABC.
THREABC = {
    "iscas85/c6288.bench": (1102, 29),
    "iscas85/c7552.bench": (713, 10),
    "iscas89/s13207.bench": (1049, 8),
    "iscas89/s15850.bench": (1356, 10),
    "iscas89/s35932.bench": (4299, 5),
    "iscas89/s38417.bench": (4220, 8),
    "iscas89/s38584.bench": (3999, 8),
    "itc99/b14.blif": (2218, 13),
    "itc99/b15.blif": (3566, 16),
    "itc99/b20.blif": (4630, 15),
}


def timed_load(path, **options):
    """The network, and the CPU seconds of this process and of Yosys."""
    before = cpu_seconds()
    network = mp_hdl.load(path, **options)
    return network, cpu_seconds() - before


def threabc(corpus):
    """Under threABC's rules: every flip-flop is cut, and all logic is kept.

    Only gates of two inputs or more count. threABC has no delays, and an output that is a constant or a
    complement costs it no gate.
    """
    header(
        *("Circuit", "threABC's gates", "Its depth", "Neurons within that depth", "Depth", "CPU s"),
        *("Neurons at any depth", "Depth", "CPU s"),
    )
    bounded, unbounded = [], []
    for name, (gates, depth) in sized(THREABC, {"iscas89/s27.bench": (10, 5)}).items():
        figures = []
        for ratios, max_depth in ((bounded, depth), (unbounded, None)):
            options = {"cut_state": True, "weighted": True, "max_depth": max_depth}
            network, seconds = timed_load(corpus / name, **options)
            neurons = sum(len(spec.sources) > 1 for spec in network.neurons.values())
            ratios.append(neurons / gates)
            figures += [neurons, network.depth, f"{seconds:.0f}"]
        row(Path(name).stem, gates, depth, *figures)
    means = geometric_mean(bounded), geometric_mean(unbounded)
    print("\nNeurons over threABC's gates: {:.3f} within its depth, {:.3f} at any depth".format(*means))
    return means[0] <= 0.9 and means[1] <= 0.75


def time(corpus):
    header("Circuit", "Neurons", "Of which delays", "Depth", "CPU s")
    for name in sized(["sin", "multiplier"], ["ctrl"]):
        network, seconds = timed_load(corpus / f"epfl/{name}.aig")
        info = network.info()
        row(name, info["neurons"], info["delay_neurons"], info["depth"], f"{seconds:.1f}")
    return True


def tables(corpus):
    header("Table", "Inputs", "dnf", "Neurons", "Ratio", "CPU s")
    ratios = []
    for path in sorted(corpus.glob(sized("pla/*.pla", "pla/rd53.pla"))):
        inputs = next(
            int(line.split()[1]) for line in path.read_text().splitlines() if line.split()[:1] == [".i"]
        )
        if inputs <= 16:
            baseline = len(mp_hdl.load(path, method="dnf").neurons)
            network, seconds = timed_load(path)
            ratios.append(baseline / len(network.neurons))
            row(path.stem, inputs, baseline, len(network.neurons), f"{ratios[-1]:.1f}", f"{seconds:.1f}")
    mean = geometric_mean(ratios)
    print(f"\ndnf over the mapper: {mean:.1f} for {len(ratios)} tables, at least {min(ratios):.2f}")
    return mean >= 5 and min(ratios) >= 1


def copies_of(path, count):
    """A .bench file of several copies side by side, each with its own names."""
    lines = [line for line in path.read_text().splitlines() if "(" in line and not line.startswith("#")]
    return "\n".join(
        re.sub(r"([^\s(),=]++)(?!\s*\()", rf"\1_{copy}", line) for copy in range(count) for line in lines
    )


def growth(corpus):
    header("Copies of s38417", "Neurons", "CPU s", "Peak MB")
    times = []
    with TemporaryDirectory() as folder:
        for count in (1, 4):
            path = Path(folder) / "copies.bench"
            path.write_text(copies_of(corpus / sized("iscas89/s38417.bench", "iscas89/s27.bench"), count))
            network, seconds = timed_load(path)
            peak = sum(
                resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
            )
            row(count, len(network.neurons), f"{seconds:.1f}", peak // 1024)
            times.append(seconds)
    return times[0] < 60 and peak < 2 * 1024**2 and times[1] < 6 * times[0]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, threabc, time, tables)}
    met = [parts[name](Path(os.environ["MP_HDL_CORPUS"])) for name in sys.argv[1:] or parts]
    sys.exit(not (all(met) or TINY))
