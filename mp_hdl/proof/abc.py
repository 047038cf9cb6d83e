"""Asking ABC, inside Yosys, whether a machine's one output can ever be 1."""

from collections.abc import Iterator

from ..toolchain.tools import run_yosys, workspace
from .gates import XOR, Gates, Image
from .machine import Machine, Rows

# Yosys starts ABC only on a design, and wants it back afterwards.
_CARRIER = "module carrier(input a, b, output y); assign y = a & b; endmodule"
_YOSYS = "read_verilog carrier.v; simplemap; abc -script check.abc"


def ask(machine: Machine, commands: str, timeout: float | None) -> bool | Rows:
    """True if the output is always 0; the inputs, step by step, that make it 1; False if it is not known."""
    script = f"write_blif carrier.blif; read miter.aig; {commands}; write_status status; read carrier.blif"
    with workspace(
        {"miter.aig": aiger(machine), "carrier.v": _CARRIER, "check.abc": script + "\n"}
    ) as folder:
        run_yosys(_YOSYS, folder, doing="Proving with ABC", timeout=timeout)
        heading, *lines = (folder / "status").read_text(encoding="ascii").splitlines()
    verdict, *numbers = heading.split()
    if verdict != "snl_SAT":
        return verdict == "snl_UNSAT"
    width, steps = len(machine.inputs), int(numbers[-1]) + 1
    bits = [int(digit) for digit in lines[-1] if digit in "01"]
    return len(bits) == width * steps and [bits[step * width :][:width] for step in range(steps)]


def aiger(machine: Machine) -> bytes:
    """The machine in the binary AIGER format."""
    plain = Gates()
    image = Image((leaf, plain.leaf()) for leaf in (*machine.inputs, *machine.registers))
    leaves = len(plain.nodes)
    for node in machine.gates.cone([*machine.outputs, *machine.registers.values()]):
        kind, a, b = machine.gates.nodes[node]
        if kind:
            a, b = image.of(a), image.of(b)
            both = plain.both(a, b)
            image[2 * node] = plain.both(both ^ 1, plain.either(a, b)) if kind == XOR else both
    sizes = len(plain.nodes) - 1, len(machine.inputs), len(machine.registers), 1, len(plain.nodes) - leaves
    lines = [
        f"aig {' '.join(map(str, sizes))}",
        *map(image.of, (*machine.registers.values(), *machine.outputs)),
    ]
    body = bytearray("".join(f"{line}\n" for line in lines).encode())
    for node, (_, a, b) in enumerate(plain.nodes[leaves:], leaves):
        body.extend((*_seven_bits(2 * node - b), *_seven_bits(b - a)))
    return bytes(body)


def _seven_bits(number: int) -> Iterator[int]:
    while number > 127:
        yield number & 127 | 128
        number >>= 7
    yield number
