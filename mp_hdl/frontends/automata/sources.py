"""State machines and patterns as sources."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...ir.network import Network
from ...ir.source import LogicSource
from .examples import machine_rows, pattern_rows
from .machine_reference import machine_logic
from .pattern_reference import pattern_logic
from .patterns import Pattern
from .state_machine import StateMachine


@dataclass(frozen=True, eq=False)
class MachineSource(LogicSource):
    kind = "state machine"
    machine: StateMachine

    def reference(self) -> Network:
        return machine_logic(self.machine)

    def examples(self, most: int) -> list[list[int]]:
        return machine_rows(self.machine, most)


@dataclass(frozen=True, eq=False)
class PatternSource(LogicSource):
    """`patterns` has each output's pattern, `texts` the same as it was written, and `lines` its line.

    With `packets`, the input `last` follows `byte`. `counted` says that the network has counters, which
    changes the shape of the reference but not its answers.
    """

    kind = "regex"
    name: str
    patterns: Mapping[str, Pattern]
    texts: Mapping[str, str] = field(default_factory=dict)
    lines: Mapping[str, int] = field(default_factory=dict)
    packets: bool = False
    counted: bool = False

    def reference(self) -> Network:
        return pattern_logic(self.name, self.patterns, packets=self.packets, unary=self.counted)

    def examples(self, most: int) -> list[list[int]]:
        return pattern_rows(list(self.patterns.values()), most, packets=self.packets)


def has_counters(network: Network) -> bool:
    """Whether the network is a matcher with counters in the place of long shift registers."""
    return isinstance(network.source, PatternSource) and network.source.counted
