"""What every engine offers, and the reference model as an engine."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from .reference import ReferenceModel

Bits = NDArray[np.uint8]
Advance = Callable[[Bits], Bits]


class Engine(Protocol):
    def start(self, streams: int, watched: Sequence[str]) -> Advance:
        """Put `streams` copies of the network in its initial state.

        Each call of the result goes on from the last. It takes `[streams, edges, inputs]`, and returns the
        watched neurons just after each edge, as `[streams, edges, watched]`.
        """


class ReferenceEngine:
    def __init__(self, network: Network) -> None:
        self._network = network

    def start(self, streams: int, watched: Sequence[str]) -> Advance:
        models = [ReferenceModel(self._network) for _ in range(streams)]

        def advance(edges: Bits) -> Bits:
            seen = np.empty((*edges.shape[:2], len(watched)), np.uint8)
            for stream, model in enumerate(models):
                for edge, inputs in enumerate(edges[stream]):
                    model.tick(inputs.tolist())
                    seen[stream, edge] = [model.values[name] for name in watched]
            return seen

        return advance
