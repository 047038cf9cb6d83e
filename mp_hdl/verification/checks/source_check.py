"""Simulating a compiled network against the source that it was compiled from."""

import numpy as np

from ..._support.progress import step
from ...ir.model import Model
from ...ir.network import Network
from ...ir.source import LogicSource, Source
from ...simulation.simulator import Simulator
from ...simulation.trace import Trace
from .patterns import directed_rows, samples
from .result import Check, Difference

_WORK = 2_000_000_000  # Connections times samples: a second or so in the fast engine.
_MOST_SAMPLES = 4096


def check_source(network: Network, source: Source) -> Check:
    with step(f"Checking the network against its {source.kind}"):
        logic = source.reference() if isinstance(source, LogicSource) else network
        affordable = _WORK // (
            logic.connections + network.connections * network.interval + len(logic.inputs) + 1
        )
        count = max(16, min(_MOST_SAMPLES, affordable // 8))
        # Every pattern once is enough for combinational logic, but a design with state also needs a long run.
        least = count if logic.has_memory else 0
        rows, complete = samples(logic, least, min(affordable, 1 << 20))
        if not complete:
            rows = np.concatenate([directed_rows(logic), samples(logic, count, 0)[0]])
        if examples := source.examples(affordable):
            rows = np.concatenate([np.array(examples, np.uint8), rows])
        simulator = Simulator(network.compiled)  # A model's own network would run its arrays.
        expected = source.run(rows) if isinstance(source, Model) else Simulator(logic).run(rows)
        wrong = simulator.run(rows) != expected
        if dont_care := source.dont_care():
            wrong &= Simulator(dont_care).run(rows) == 0
    difference = None
    if wrong.any():
        row, column = np.argwhere(wrong)[0].tolist()
        first_row = 0 if network.has_memory else row
        trace = Trace.record(simulator, rows[first_row : row + 1])
        output, last_tick = list(network.outputs)[column], len(trace.inputs) - 1
        difference = Difference(output, last_tick, int(expected[row, column]), trace)
    exhaustive = complete and not logic.has_memory
    coverage = f"all {1 << len(logic.inputs):,} rows" if exhaustive else f"{len(rows):,} seeded samples"
    return Check(f"network = {source.kind}", coverage, difference)
