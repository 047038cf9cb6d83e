"""When each neuron of a streamed network takes its clock edges."""

from typing import NamedTuple

from .network import Network


class NeuronCopy(NamedTuple):
    """A copy of `signal` that takes each step `lag` ticks after the inputs. An input's copy is a register."""

    signal: str
    lag: int


class StreamSchedule(NamedTuple):
    """The generator writes this, and the proof takes it as a hint that it checks.

    `network` has the neurons that the RTL holds, and `copies` says what each is in `original`. That is the
    design itself, with delay neurons in place of pipeline stages if lags need them.
    `buffers_input` puts the skid buffer before the network, and not after it.

    With `flushes`, an answer needs the sample after its own. So where no sample is waiting at the end of a
    packet, the RTL feeds in a dummy packet, which pushes out the last answer.
    """

    original: Network
    network: Network
    copies: dict[str, NeuronCopy]
    buffers_input: bool
    flushes: bool
