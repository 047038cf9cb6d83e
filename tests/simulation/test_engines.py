import numpy as np
import pytest

from mp_hdl import Simulator, load
from tests.networks import random_network, random_rows


@pytest.mark.parametrize("seed", range(30))
def test_amaranth_agrees_with_the_reference_at_every_tick(seed):
    network = random_network(seed, neurons=12 if seed % 5 else 80)
    rows = random_rows(seed, network, 30)
    expected = Simulator(network, "reference").run(rows, ticks=True)
    assert np.array_equal(Simulator(network, "amaranth").run(rows, ticks=True), expected)


@pytest.mark.parametrize("engine", ["reference", "amaranth"])
def test_stages_keep_the_answers(engine):
    network, staged = load("adder:3"), load("adder:3", stages=3)
    rows = random_rows(0, network, 30)
    assert staged.latency == 3 * network.latency
    assert np.array_equal(Simulator(staged, engine).run(rows), Simulator(network, "reference").run(rows))
