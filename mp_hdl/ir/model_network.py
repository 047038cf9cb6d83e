"""A trained model's network. Its neurons are made on first use, since most work needs only the arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from .model import Model
from .network import Network

Figures = dict[str, Any]


class ModelNetwork(Network):
    """Has the model's ports at once, and gets the figures of `info` from `measure` if that has them.

    Whatever needs neurons comes from `compiled`, an ordinary network. `dataclasses.replace` gives an ordinary
    network too, since a changed copy may no longer be the model.
    """

    source: Model
    _compile: Callable[[], Network]
    _measure: Callable[[], Figures | None]

    def __new__(cls, *_: Any, **fields: Any) -> Any:
        return Network(**fields) if fields else super().__new__(cls)

    def __init__(
        self, model: Model, compile_: Callable[[], Network], measure: Callable[[], Figures | None], /
    ) -> None:
        vars(self).update(name=model.name, inputs=tuple(model.inputs), source=model)
        vars(self).update(outputs=_Outputs(self), _compile=compile_, _measure=measure)

    @cached_property
    def compiled(self) -> Network:
        return self._compile()

    @cached_property
    def _figures(self) -> Figures:
        return self._measure() or self.compiled.info()

    def info(self) -> Figures:
        """A convolutional model has no neurons of its own, and so no figures of them."""
        ports = {"name": self.name, "inputs": list(self.inputs), "outputs": list(self.outputs)}
        return ports | ({} if self.is_convolutional else self._figures) | self.source.info()

    neurons = property(lambda self: self.compiled.neurons)
    declared_latency = property(lambda self: self.compiled.declared_latency)
    fewer_stages = property(lambda self: self.compiled.fewer_stages)
    logic_depth = property(lambda self: self.compiled.logic_depth)
    latency = property(lambda self: self._figures["latency"])
    stages = property(lambda self: self._figures["stages"])
    connections = property(lambda self: self._figures["connections"])
    depth = property(lambda self: self._figures["depth"])
    classic = property(lambda self: self._figures["classic"])
    strict = property(lambda self: self._figures["strict"])
    has_feedback = has_memory = has_unequal_paths = False

    def renamed(self, name: str) -> Network:
        return ModelNetwork(
            replace(self.source, name=name), lambda: self.compiled.renamed(name), self._measure
        )

    def __eq__(self, other: object) -> bool:
        return self.compiled == other

    def __repr__(self) -> str:
        sizes = f"{len(self.inputs)} inputs, {len(self.outputs)} outputs, {len(self.source.layers)} layers"
        return f"<Network {self.name!r}: {sizes}>"


class _Outputs(Mapping[str, str]):
    """Listing the outputs makes no neurons. Asking which neuron drives one does."""

    def __init__(self, network: ModelNetwork) -> None:
        self._network, self._names = network, dict.fromkeys(network.source.outputs)

    def __getitem__(self, name: str) -> str:
        return self._network.compiled.outputs[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))
