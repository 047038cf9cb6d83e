"""One call that runs a stimulus, and a result that shows itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike as OsPathLike
from typing import Any

import numpy as np

from .drawing.waveform import waveform_svg, waveform_text
from .errors import InputError, shown, suggestion
from .files import PathLike, write_text
from .formats.stimulus import read_stimulus
from .formats.vcd import write_vcd
from .loading import Design
from .ports import group_ports
from .simulation import Simulator
from .simulation.arrays import as_bits
from .simulation.engines import Bits
from .simulation.trace import Trace, Wave, port_waves, truth_table_rows

_MOST_NEURONS_SHOWN = 24


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """`answers[k]` answers `rows[k]`. It prints as a waveform, and Jupyter draws it as one."""

    simulator: Simulator
    rows: Bits
    answers: Bits
    ticks: bool = False

    def __getitem__(self, port: str) -> list[int]:
        """An output's value, or else an input's, in each row. A bus is a number."""
        waves = {wave.name: wave for wave in self._port_waves()}
        if port not in waves:
            raise InputError(f"there is no port {shown(port)}{suggestion(port, waves)}")
        return [sum(bit << place for place, bit in enumerate(row)) for row in waves[port].bits.tolist()]

    def waveform(self, width: int = 100) -> str:
        return waveform_text(self._waves(), self._axis, width)

    def __str__(self) -> str:
        return self.waveform()

    def _repr_svg_(self) -> str:
        return waveform_svg(self._waves(), self._axis)

    def write_svg(self, path: PathLike) -> None:
        write_text(path, self._repr_svg_())

    def write_vcd(self, path: PathLike) -> None:
        """Every neuron at every tick."""
        write_vcd(path, self.simulator.network.name, list(self._trace().waves()))

    @property
    def _axis(self) -> str:
        return "tick" if self.ticks else "sample"

    def _trace(self) -> Trace:
        return Trace.record(self.simulator, self.rows, ticks=self.ticks)

    def _port_waves(self) -> list[Wave]:
        network = self.simulator.network
        return [
            *port_waves("inputs", network.inputs, self.rows),
            *port_waves("outputs", network.outputs, self.answers),
        ]

    def _waves(self) -> list[Wave]:
        """Inner neurons have values only at ticks, not for samples."""
        if self.ticks and len(self.simulator.network.neurons) <= _MOST_NEURONS_SHOWN:
            return self._trace().distinct_waves()
        return self._port_waves()


def simulate(
    design: Design, stimulus: Any = None, *, ticks: bool = False, engine: str | None = None
) -> Simulation:
    """Run a stimulus, or with none the whole truth table.

    The stimulus is a file, an array `[rows, inputs]`, or a dictionary with each input port's values:
    `{"s": "0010", "x": [3, 0, 1, 1]}`.
    """
    simulator = Simulator(design, engine)
    network = simulator.network
    if stimulus is None:
        rows = truth_table_rows(network)
    elif isinstance(stimulus, str | OsPathLike):
        rows = read_stimulus(stimulus, network)
    elif isinstance(stimulus, Mapping):
        rows = _rows_by_port(stimulus, network.inputs)
    else:
        rows = as_bits(stimulus, len(network.inputs))
    if rows.ndim != 2 or not len(rows):
        raise InputError(f"a stimulus must be one stream with rows in it, not of shape {list(rows.shape)}")
    return Simulation(simulator, rows, simulator.run(rows, ticks=ticks), ticks)


def _rows_by_port(values: Mapping[str, Any], inputs: Any) -> Bits:
    ports = dict(group_ports(inputs))
    if odd := ports.keys() ^ values.keys():
        raise InputError(
            f"the stimulus needs just the ports {shown(list(ports))}, but differs in {shown(min(odd))}"
        )
    columns: dict[str, list[int]] = {}
    for port, bits in ports.items():
        given = values[port].replace(" ", "") if isinstance(values[port], str) else values[port]
        numbers = [{"0": 0, "1": 1}.get(value, value) if isinstance(value, str) else value for value in given]
        for value in numbers:
            if not isinstance(value, int | np.integer | np.bool_) or not 0 <= int(value) < 1 << len(bits):
                raise InputError(f"{shown(port)} takes numbers that fit {len(bits)} bits, not {shown(value)}")
        columns |= {bit: [int(value) >> place & 1 for value in numbers] for place, bit in enumerate(bits)}
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise InputError(f"each port needs as many values, not {' and '.join(map(str, sorted(lengths)))}")
    return np.array([columns[bit] for bit in inputs], np.uint8).T
