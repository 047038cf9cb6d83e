"""Choosing the smallest of several logics for one function."""

from collections.abc import Iterable

from ..network import Network
from .logic import unrolled
from .mapper import optimised
from .options import Options
from .timing import timed


def smallest(logics: Iterable[Network], options: Options) -> Network:
    """The smallest network that the mapper makes of any of them, in the options' timing."""
    return timed(optimised([unrolled(logic) for logic in logics], options).network(), options.timing)
