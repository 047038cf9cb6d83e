"""A counting graph's chains of adders in each form: portable, and on the carry cells of iCE40 and ECP5."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from amaranth.hdl import Const, Instance, Module, Signal, Value

from ..counting.graph import FALSE, TRUE, Graph
from ..counting.layout import polarities, runs
from .wires import Wires, chunks


class _Step(NamedTuple):
    """One cell of a run: it adds `operands` to the carry, or with one operand makes that the carry.

    Its `output` is the low bit of that sum, or else the carry that it was given.
    """

    operands: tuple[int, ...]
    output: int | None
    chain: range


class Chains:
    """The portable form: one `+` for each chain, which any synthesis tool puts on its carry logic."""

    def __init__(
        self, m: Module, graph: Graph, wires: Wires, live: bytearray, results: Sequence[int]
    ) -> None:
        self._m, self._graph, self._wires, self._live = m, graph, wires, live
        self.chains = [chain for chain in dict.fromkeys(graph.chains.values()) if self._pays(chain)]
        self._inverted, self._made = polarities(graph, self.chains, results)
        self._outputs: dict[int, Signal] = {}

    def declare(self) -> None:
        """Give each chain's results their wires."""
        for chain in self.chains:
            flip = chain in self._inverted
            self._outputs[chain.start] = total = Signal(len(chain) // 2 + 1, name=f"_sum{chain.start}")
            self._wires.place(total, [2 * node + flip for node in (*chain[::2], chain[-1])])

    def connect(self) -> None:
        """Write the chains, once their operands have wires too."""
        for chain in self.chains:
            flip = chain in self._inverted
            carry, pairs = self._graph.chain_operands(chain)
            # The carry goes in as a bit below both numbers, since tools regroup a sum of three terms.
            a, b = zip(*pairs, strict=True)
            a, b = (
                self._wires.gather([bit ^ flip for bit in bits]) for bits in ((carry, *a), (TRUE ^ flip, *b))
            )
            self._m.d.comb += self._outputs[chain.start].eq((a + b)[1:])

    def _pays(self, chain: range) -> bool:
        return len(chain) // 2 >= 3 and any(self._live[chain.start : chain.stop])


class _Cells(Chains):
    """A form in which the chains are runs of the family's own cells."""

    def declare(self) -> None:
        for chain in self.chains:
            for node in (*chain[::2], chain[-1]):
                if self._live[node]:
                    self._outputs[node] = Signal(name=f"_sum{node}")
                    self._wires.place(self._outputs[node], [2 * node + self._is_inverted(node)])

    def connect(self) -> None:
        for run in runs(self._graph, self.chains):
            steps, output = [], None
            for chain in run:
                carry, pairs = self._graph.chain_operands(chain)
                steps.append(_Step((carry,), output, chain))
                steps += [_Step(pair, node, chain) for pair, node in zip(pairs, chain[::2], strict=True)]
                output = chain[-1]
            self._write_run([*steps, _Step((), output, run[-1])])

    def _pays(self, chain: range) -> bool:
        return any(self._live[chain.start : chain.stop])

    def _is_inverted(self, node: int) -> int:
        return 0

    def _write_run(self, steps: list[_Step]) -> None:
        raise NotImplementedError


class Ice40Chains(_Cells):
    """A cell is an `SB_LUT4` and an `SB_CARRY` that share two inputs. The LUT's last input is the carry."""

    def _is_inverted(self, node: int) -> int:
        return self._made.get(node, 0)

    def connect(self) -> None:
        # No runs here: a cell that joins two has one net on both carry inputs, and that hangs nextpnr's router.
        for chain in self.chains:
            flip = chain in self._inverted
            first, pairs = self._graph.chain_operands(chain)
            carry = self._wires.gather([first ^ flip])
            for node, pair in zip(chain[::2], pairs, strict=True):
                a, b = (self._wires.gather([bit ^ flip]) for bit in pair)
                self._lut(node, 0xC33C ^ 0xFFFF * flip, a, b, carry)
                given, carry = carry, Signal(name="_carry")
                self._m.submodules += Instance("SB_CARRY", i_I0=a, i_I1=b, i_CI=given, o_CO=carry)
            self._lut(chain[-1], 0xFF00 ^ 0xFFFF * flip, Const(0, 1), Const(0, 1), carry)

    def _lut(self, node: int, table: int, a: Value, b: Value, carry: Value) -> None:
        if node in self._outputs:
            pins = {"i_I0": Const(0, 1), "i_I1": a, "i_I2": b, "i_I3": carry, "o_O": self._outputs[node]}
            table ^= 0xFFFF * self._is_inverted(node)
            self._m.submodules += Instance("SB_LUT4", p_LUT_INIT=Const(table, 16), **pins)


class Ecp5Chains(_Cells):
    """A `CCU2C` is two cells. Each passes its carry on if its LUT gives 1, and else makes a new one."""

    def _write_run(self, steps: list[_Step]) -> None:
        carry = None
        for pair in chunks(steps + [_Step((), None, range(0))] * (len(steps) % 2), 2):
            # With a carry in, even a constant, nextpnr would spend two more cells on feeding it.
            pins: dict[str, object] = {} if carry is None else {"i_CIN": carry}
            for half, step in enumerate(pair):
                pins |= self._half(half, step)
            pins["o_COUT"] = carry = Signal(name="_carry")
            self._m.submodules += Instance("CCU2C", **pins)

    def _half(self, half: int, step: _Step) -> dict[str, object]:
        a, b = (*step.operands, FALSE, FALSE)[:2]
        (wire_a, table_a), (wire_b, table_b) = self._pin(a, 0b1010), self._pin(b, 0b1100)
        # With C and D at 1, the table's top four bits choose to pass, and its bottom four are the new carry.
        passes = table_a ^ table_b if len(step.operands) == 2 else 0
        inputs = {"A": wire_a, "B": wire_b, "C": Const(1, 1), "D": Const(1, 1)}
        return {
            f"p_INIT{half}": Const(passes << 12 | table_a, 16),
            f"p_INJECT1_{half}": "NO",
            **{f"i_{pin}{half}": wire for pin, wire in inputs.items()},
            f"o_S{half}": self._outputs[step.output]
            if step.output in self._outputs
            else Signal(name="_unused"),
        }

    def _pin(self, literal: int, table: int) -> tuple[Value, int]:
        """The wire of a literal, and the literal as a table over A and B, given the pin's."""
        if literal <= TRUE:
            return Const(1, 1), 0b1111 * literal
        inverted = self._wires.is_inverted(literal)
        return self._wires.gather([literal ^ inverted]), table ^ 0b1111 * inverted


FORMS: dict[str | None, Callable[..., Chains]] = {"ice40": Ice40Chains, "ecp5": Ecp5Chains}
