"""What a check found."""

from dataclasses import dataclass

from ..errors import shown
from ..simulation.trace import Trace


@dataclass(frozen=True)
class Difference:
    """Just after clock edge `tick` of `trace`, `signal` should be `expected`. Tick -1 is the start."""

    signal: str
    tick: int
    expected: int
    trace: Trace
    circumstance: str = ""

    def __str__(self) -> str:
        when = f"at tick {self.tick}" if self.tick >= 0 else "before tick 0"
        values = f"is {1 - self.expected} but should be {self.expected}"
        return f"{when}{self.circumstance}, {shown(self.signal)} {values}"


@dataclass(frozen=True)
class Check:
    """`coverage` says what was simulated."""

    coverage: str
    difference: Difference | None = None

    def __str__(self) -> str:
        return f"FAILED: {self.difference}" if self.difference else f"passed: {self.coverage}"
