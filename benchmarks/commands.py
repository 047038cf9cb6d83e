"""Every command and its Python call, by the wall clock, on a small and a large design.

With arguments, only the rows that start with one of them are run: `python benchmarks/commands.py sim export`.
"""

import random
import shlex
import string
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from printing import header, row
from sizes import TINY, sized
from workloads import layer

import mp_hdl
from mp_hdl.fpga import list_boards

# Each pair is a small design and a large one.
NETWORKS = "exactly:2,5", "layer.json"
MODELS = "small.npz", "large.npz"
TEMPORAL = "small.expr", "large.expr"
RULES = "small.regex", "large.regex"
ROWS = 100, sized(1_000_000, 10)
TEXT_BYTES = 1000, sized(10_000_000, 100)


class Job(NamedTuple):
    """`command` has DESIGN where the design goes. `call` does the same in Python, if a public call does."""

    title: str
    command: str
    call: Callable[[str], object] | None
    designs: tuple[str, ...] = NETWORKS


def export(
    title: str, file: str, flags: str = "", designs: tuple[str, ...] = NETWORKS, **options: object
) -> Job:
    return Job(
        title, f"export DESIGN -o {file} {flags}", partial(mp_hdl.export, path=file, **options), designs
    )


def sim(title: str, designs: tuple[str, ...]) -> Job:
    command = "sim DESIGN --input rows.npy -o answers.csv"
    return Job(title, command, partial(mp_hdl.simulate, stimulus="rows.npy"), designs)


JOBS = [
    Job("info", "info DESIGN", mp_hdl.info),
    Job("info, model", "info DESIGN", mp_hdl.info, MODELS),
    Job(
        "info --board, model",
        "info DESIGN --board icebreaker",
        partial(mp_hdl.info, board="icebreaker"),
        MODELS,
    ),
    Job("info, temporal", "info DESIGN", mp_hdl.info, TEMPORAL),
    Job("info, rules", "info DESIGN", mp_hdl.info, RULES),
    sim("sim", NETWORKS),
    sim("sim, model", MODELS),
    sim("sim, temporal", TEMPORAL),
    Job("sim --matches", "sim DESIGN --text-file text.txt --matches -o matches.csv", None, RULES),
    *(
        export(f"export {suffix}", f"out{suffix}")
        for suffix in (".v", ".vhd", ".th", ".blif", ".svg", ".html")
    ),
    export("export --stream", "out.v", "--stream", stream=True),
    export("export --axis, rules", "out.v", "--axis", RULES, axis=True),
    export("export --interval, model", "out.v", "--interval 64", MODELS, interval=64),
    Job("synth", "synth DESIGN", mp_hdl.synthesize),
    Job(
        "synth --clock",
        "synth DESIGN --clock 150MHz",
        partial(mp_hdl.synthesize, clock="150MHz"),
        ("exactly:2,5", "at-least:45,90"),
    ),
    Job("verify", "verify DESIGN", mp_hdl.verify),
    Job(
        "verify, two designs",
        "verify DESIGN other.json",
        partial(mp_hdl.verify, other="other.json"),
        TEMPORAL,
    ),
    Job(
        "verify --interval, model",
        "verify DESIGN --interval 512",
        partial(mp_hdl.verify, interval=512),
        MODELS,
    ),
    Job("build", "build DESIGN", mp_hdl.build),
    Job(
        "flash",
        "flash DESIGN --board icebreaker --serial --persistent --dry-run",
        partial(mp_hdl.flash, board="icebreaker", serial=True, persistent=True, dry_run=True),
    ),
    # These two take only designs of few inputs.
    Job("states", "states DESIGN", mp_hdl.state_table, ("exactly:2,5", "counter:11")),
    Job("explain", "explain DESIGN", mp_hdl.explain, ("exactly:2,5", "exactly:5,12")),
    Job("circuits", "circuits", None, ("",)),
    Job("boards", "boards", lambda _: list_boards(), ("",)),
]


def write_model(path: str, sizes: tuple[int, ...]) -> None:
    """A classifier of dense layers with weights of -1 and +1."""
    rng, arrays = np.random.default_rng(5), {}
    for number, (inputs, outputs) in enumerate(pairwise(sizes)):
        arrays[f"w{number}"] = rng.choice([-1, 1], (outputs, inputs))
        if number < len(sizes) - 2:
            arrays[f"t{number}"] = arrays[f"w{number}"].sum(axis=1) // 2
    np.savez(path, **arrays)


def write_temporal(path: str, equations: int) -> None:
    """Each equation reads three inputs and one output, at up to four ticks before."""
    rng = random.Random(5)

    def past(name: str) -> str:
        return f"{name}{rng.randrange(equations)}(t-{rng.randint(2, 4)})"

    lines = (
        f"y{at}(t) = {past('a')} & {past('a')} | {past('y')} & ~{past('a')}\n" for at in range(equations)
    )
    Path(path).write_text("".join(lines))


def write_rules(path: str, rules: int) -> None:
    """Each rule is two words, with a few digits between them."""
    rng = random.Random(5)

    def word() -> str:
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 6)))

    Path(path).write_text("".join(f"{word()}[0-9]{{0,3}}{word()}\n" for _ in range(rules)))


def write_designs() -> None:
    mp_hdl.export(layer(*sized((72, 44), (4, 2)), seed=9), NETWORKS[1])
    write_model(MODELS[0], (16, 8, 3))
    write_model(MODELS[1], sized((400, 96, 48, 10), (16, 4)))
    write_temporal(TEMPORAL[0], 2)
    write_temporal(TEMPORAL[1], sized(200, 3))
    write_rules(RULES[0], 1)
    write_rules(RULES[1], sized(200, 2))


def write_inputs(job: Job, design: str, size: int) -> None:
    """The files that the job reads beside its design. `size` is 0 for small and 1 for large."""
    rng = np.random.default_rng(0)
    if "rows.npy" in job.command:
        np.save("rows.npy", rng.integers(0, 2, (ROWS[size], len(mp_hdl.load(design).inputs)), np.uint8))
    if "text.txt" in job.command:
        letters = np.frombuffer(f"{string.ascii_lowercase}{string.digits} ".encode(), np.uint8)
        Path("text.txt").write_bytes(rng.choice(letters, TEXT_BYTES[size]).tobytes())
    if "other.json" in job.command:
        mp_hdl.export(design, "other.json", timing="cycle")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measured(job: Job) -> Iterator[float | None]:
    for size, design in enumerate(job.designs):
        write_inputs(job, design, size)
        if job.call and size == 0:
            job.call(design)  # Imports, and the tools' first start.
        command = [sys.executable, "-m", "mp_hdl", *shlex.split(job.command.replace("DESIGN", design))]
        yield seconds(partial(subprocess.run, command, capture_output=True, check=True))
        yield seconds(partial(job.call, design)) if job.call else None
    yield from [None, None] * (2 - len(job.designs))


def main() -> None:
    wanted = tuple(sys.argv[1:]) or (("sim, temporal", "sim --matches", "export .th") if TINY else "")
    with TemporaryDirectory() as folder, chdir(folder):
        write_designs()
        header("Command", "Small", "In Python", "Large", "In Python")
        for job in JOBS:
            if job.title.startswith(wanted):
                row(f"`{job.title}`", *measured(job))


if __name__ == "__main__":
    main()
