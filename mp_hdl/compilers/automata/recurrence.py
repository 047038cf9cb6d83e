"""Gates that read this sample's signals and the last sample's. Both kinds of automata compile to these."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...bitsets import members
from ..cubes import Cube
from ..options import Options

# An even number is an input or a gate for this sample; the next odd number is its value for the last one.
Signal = int

# A gate weighs each of its `ones` against all its alternatives. Past this, an inhibitor is cheaper hardware.
_USUAL_MAX_WEIGHT = 3


def before(signal: Signal) -> Signal:
    return signal | 1


def now(signal: Signal) -> Signal:
    return signal & ~1


class Gate(NamedTuple):
    """What one classic neuron can do: fire if one of `any_of` is on, all `ones` are, and no `zeros` are.

    With None for `any_of`, the rest decides. `exclusive` promises that no two of `any_of` are on together.
    `init` is the value before the first sample.
    """

    any_of: tuple[Signal, ...] | None = None
    ones: tuple[Signal, ...] = ()
    zeros: tuple[Signal, ...] = ()
    exclusive: bool = False
    init: int = 0

    @property
    def sources(self) -> tuple[Signal, ...]:
        return (*(self.any_of or ()), *self.ones, *self.zeros)

    @property
    def weight(self) -> int:
        """The weight of each of `ones`, such that no number of alternatives makes up for a missing one."""
        return len(self.any_of) if self.any_of and self.ones and not self.exclusive else 1

    @property
    def threshold(self) -> int:
        return self.weight * len(self.ones) + (self.any_of is not None)


NEVER = Gate(any_of=())
START = Gate(any_of=(), init=1)


class Recurrence:
    """Named gates, and the outputs that they drive."""

    def __init__(self, name: str, inputs: Sequence[str]) -> None:
        self.name = name
        self.inputs = [2 * index for index in range(len(inputs))]
        self.names = dict(zip(self.inputs, inputs, strict=True))
        self.gates: dict[Signal, Gate] = {}
        self.outputs: dict[str, Signal] = {}
        self._shared: dict[Gate, Signal] = {}

    def declare(self, name: str) -> Signal:
        """A signal whose gate is set later, so that loops can read it. Names need not be unique."""
        signal = 2 * len(self.names)
        self.names[signal] = name
        return signal

    def gate(self, name: str, gate: Gate) -> Signal:
        """The signal of a gate. Equal gates are one, and a copy of a signal is that signal."""
        sources = gate.sources
        if len(sources) == 1 and not gate.zeros and sources[0] == now(sources[0]):
            return sources[0]
        if gate not in self._shared:
            self._shared[gate] = self.declare(name)
            self.gates[self._shared[gate]] = gate
        return self._shared[gate]

    def either(self, name: str, signals: Iterable[Signal]) -> Signal:
        return self.gate(name, Gate(tuple(sorted(set(signals)))))

    def literals(self, cube: Cube) -> Gate:
        """The gate that tests the inputs for a cube."""
        ones, zeros = (tuple(self.inputs[index] for index in members(mask)) for mask in cube)
        return Gate(None, ones, zeros)

    def decoder(self, cube: Cube) -> Signal:
        return self.gate(f"is_{cube.text(len(self.inputs)).replace('-', 'x')}", self.literals(cube))

    def components(self) -> list[list[Signal]]:
        """The gates that reach an output, in groups that feed back on each other, each after its sources."""
        # Tarjan's algorithm, without recursion.
        found: list[list[Signal]] = []
        finished = len(self.names)
        lowest = dict.fromkeys(self.inputs, finished)
        path: list[Signal] = []
        calls: list[tuple[Signal, int, Iterator[Signal]]] = [(-1, -1, iter(self.outputs.values()))]
        lowest[-1] = -1
        while calls:
            signal, place, sources = calls[-1]
            for source in map(now, sources):
                if source not in lowest:
                    lowest[source] = len(path)
                    calls.append((source, len(path), iter(self.gates[source].sources)))
                    path.append(source)
                    break
                if lowest[source] < lowest[signal]:
                    lowest[signal] = lowest[source]
            else:
                calls.pop()
                if lowest[signal] < place:
                    lowest[calls[-1][0]] = min(lowest[calls[-1][0]], lowest[signal])
                elif calls:
                    found.append(path[place:])
                    lowest.update(dict.fromkeys(path[place:], finished))
                    del path[place:]
        return found

    def bound(self, options: Options) -> None:
        """Split the gates whose weight or fan-in is too large, outside their loops where that is enough."""
        max_weight = min(options.max_weight or _USUAL_MAX_WEIGHT, _USUAL_MAX_WEIGHT)
        for signal, gate in list(self.gates.items()):
            if gate.weight > max_weight:
                zeros = (*gate.zeros, self._negated(self.gate("all", Gate(None, gate.ones))))
                self.gates[signal] = gate._replace(ones=(), zeros=zeros)
        if options.max_fanin:
            for component in self.components():
                loop = set(component)
                for signal in component:
                    self.gates[signal] = self._narrowed(self.gates[signal], loop, options.max_fanin)

    def _negated(self, signal: Signal) -> Signal:
        gate = self.gates.get(signal)
        is_or = gate is not None and gate.any_of and gate.sources == gate.any_of
        zeros = gate.sources if gate and is_or else (signal,)
        return self.gate(f"not_{self.names[now(signal)]}", Gate(zeros=zeros))

    def _narrowed(self, gate: Gate, loop: set[Signal], fanin: int) -> Gate:
        for kept in (loop, set()):
            # A gate that fires unprompted keeps a connection free, to be held back in the first ticks.
            while len(gate.sources) + (gate.threshold == 0) > fanin:
                alternatives = [signal for signal in gate.any_of or () if now(signal) not in kept]
                tests = [signal for signal in (*gate.ones, *gate.zeros) if now(signal) not in kept]
                if len(tests) > 1:
                    gate = self._with_tests_joined(gate, tests, fanin)
                elif len(alternatives) > 1:
                    direct = [signal for signal in gate.any_of or () if now(signal) in kept]
                    joined = [self._any(part) for part in _parts(alternatives, fanin)]
                    gate = gate._replace(any_of=(*direct, *joined))
                else:
                    break
        return gate

    def _with_tests_joined(self, gate: Gate, tests: list[Signal], fanin: int) -> Gate:
        positive, joined = set(gate.ones), set(tests)
        ones, zeros = (
            [signal for signal in side if signal not in joined] for side in (gate.ones, gate.zeros)
        )
        for part in _parts(tests, fanin):
            on = tuple(signal for signal in part if signal in positive)
            off = tuple(signal for signal in part if signal not in positive)
            if on:
                ones.append(self.gate("all", Gate(None, on, off)) if part[1:] else part[0])
            else:
                zeros.append(self._any(off))
        return gate._replace(ones=tuple(ones), zeros=tuple(zeros))

    def _any(self, signals: Sequence[Signal]) -> Signal:
        return self.either("any", signals) if signals[1:] else signals[0]


def _parts(signals: list[Signal], size: int) -> list[list[Signal]]:
    return [signals[at : at + size] for at in range(0, len(signals), size)]
