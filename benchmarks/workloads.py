"""The seeded networks that the benchmarks share."""

import random

from mp_hdl import Builder, Network


def sparse(neurons: int, seed: int = 0) -> Network:
    """Random feedback with fan-in 2 to 8, a fifth of the neurons inhibited, and 32 inputs and outputs."""
    rng = random.Random(seed)
    net = Builder(f"sparse_{neurons}")
    inputs, names = net.input_bus("x", 32), [f"n{index}" for index in range(neurons)]

    def source() -> str:
        # A quarter of the connections come from inputs, so that the network stays active.
        return rng.choice(inputs if rng.random() < 0.25 else names)

    for name in names:
        fanin = rng.randint(2, 8)
        vetoes = [source()] if rng.random() < 0.2 else []
        net.neuron(name, rng.randint(1, fanin), [source() for _ in range(fanin)], vetoes)
    net.output("y", names[-32:])
    return net.build()


def layer(inputs: int, outputs: int, weights: tuple[int, ...] = (-1, 1), seed: int = 0) -> Network:
    """One dense layer with weights drawn from `weights`, and thresholds near the mean sum."""
    rng = random.Random(seed)
    net = Builder(f"layer_{inputs}_{outputs}")
    rows = [rng.choices(weights, k=inputs) for _ in range(outputs)]
    thresholds = [sum(row) // 2 + rng.randint(-3, 3) for row in rows]
    net.output("y", net.layer("h", net.input_bus("x", inputs), rows, thresholds))
    return net.build()
