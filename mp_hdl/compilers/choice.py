"""Choosing the smallest of several logics for one function."""

from collections.abc import Iterable

from ..network import Network
from .options import Options
from .timing import timed


def smallest(logics: Iterable[Network], options: Options) -> Network:
    """The network with the fewest neurons, in the options' timing."""
    return min((timed(logic, options.timing) for logic in logics), key=_size)


def _size(network: Network) -> tuple[int, int, int]:
    return len(network.neurons), network.depth or 0, network.connections
