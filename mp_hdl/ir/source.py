"""What the user wrote. A compiled network keeps its source, and the checks compare the two."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .mistakes import likely_mistakes

if TYPE_CHECKING:
    from .model import Model
    from .network import Network


class Source:
    """Each kind of source has an evaluator that shares no code with its compiler."""

    kind: str  # What messages call it.
    # Whether it is compiled as with `--weighted`, because the user gave weights that may be negative.
    weighted = False
    # Whether the input `last` ends a packet, and no answer depends on another packet than its own.
    packets = False

    @property
    def model(self) -> Model | None:
        """The source, if it is a trained model. Unlike `isinstance`, this needs no import of NumPy."""
        return None

    def remarks(self) -> Sequence[str]:
        """Sentences about what is allowed, but is likely to be a mistake."""
        return ()

    def info(self) -> dict[str, Any]:
        """What the source adds to its network's `info`."""
        return {}

    def port_lines(self) -> list[tuple[str, str]]:
        """Labelled sentences on what the ports hold, where their names do not say."""
        return []

    def dont_care(self) -> Network | None:
        """A network with the same ports, in which an output is 1 where the source leaves it open."""
        return None

    def examples(self, most: int) -> list[list[int]]:
        """Up to `most` rows of inputs that reach states which random rows would miss."""
        return []


class LogicSource(Source, ABC):
    """A source whose evaluator is a network, so that it can be both simulated and proved against."""

    @abstractmethod
    def reference(self) -> Network:
        """The source translated word for word, with the same ports and any latency."""


@dataclass(frozen=True, eq=False)
class GivenNetwork(LogicSource):
    """A network from a file, from Python or from the built-in library."""

    kind = "given network"
    network: Network

    def remarks(self) -> Sequence[str]:
        # A trained model is not written by hand, and a convolutional one has no neurons to look at.
        return () if self.network.model else likely_mistakes(self.network)

    def reference(self) -> Network:
        return self.network
