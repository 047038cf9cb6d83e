"""Each method of the fast engine against the reference model, at each vector width."""

import random
from dataclasses import replace

import numpy as np
import pytest

from mp_hdl import Network, NeuronSpec, Simulator
from mp_hdl.simulation.fast import gates, methods
from tests.networks import random_network, random_rows


@pytest.fixture(params=["", "avx512", "avx"], ids=["native", "avx2", "sse"])
def cpu(request, monkeypatch):
    monkeypatch.setenv("MP_HDL_CPU_OFF", request.param)


@pytest.fixture(params=["blocks", "gates", "slices"])
def method(request, monkeypatch, cpu):
    """Makes one method look the cheapest."""
    serial = request.param != "slices"
    monkeypatch.setattr(methods.Methods, "slice_cycles", lambda *_: 1e30 if serial else 1)
    monkeypatch.setattr(gates.GateTables, "cycles", lambda *_: 1e6 if request.param == "blocks" else 1)


def assert_agrees(network, rows, **options):
    expected = Simulator(network, "reference").run(rows, **options)
    assert np.array_equal(Simulator(network, "fast").run(rows, **options), expected)
    return expected


def random_streams(seed, network, streams, count):
    return random_rows(seed, network, streams * count).reshape(streams, count, len(network.inputs))


@pytest.mark.parametrize("seed", range(12))
def test_random_networks(method, seed):
    network = random_network(
        seed, inputs=[5, 1, 67][seed % 3], neurons=[12, 70][seed % 2], feedback=seed % 4 > 0
    )
    assert_agrees(network, random_streams(seed, network, 3, 21), ticks=True)
    assert_agrees(network, random_rows(seed, network, 150), ticks=True)


@pytest.mark.parametrize("seed", range(60))
def test_any_latency_and_interval(seed):
    rng = random.Random(seed)
    network = random_network(seed, neurons=8, fanin=3, feedback=seed % 2)
    network = replace(network, declared_latency=rng.randint(1, 9), interval=rng.randint(1, 5))
    record = rng.sample(list(network.neurons), rng.randint(1, 3))
    assert_agrees(network, random_streams(seed, network, 2, 25), record=record)


@pytest.mark.parametrize("fanin", [13, 16, 17, 127, 128, 129, 255, 256, 257, 1100])
def test_every_count_of_a_wide_neuron(method, fanin):
    inputs = [f"x{index}" for index in range(fanin)]
    thresholds = {1, 2, fanin // 2, fanin - 1, fanin, min(fanin, 128), min(fanin, 256)}
    neurons = {f"up{t}": NeuronSpec(t, inputs) for t in thresholds}
    neurons |= {f"down{t}": NeuronSpec(-t, weighted=dict.fromkeys(inputs, -1)) for t in thresholds}
    network = Network("wide", inputs, {name: name for name in neurons}, neurons)
    counts = np.arange(fanin + 1)
    rows = np.random.default_rng(0).permuted(counts[:, None] > counts[:-1], axis=1)
    expected = np.transpose([counts >= t for t in thresholds] + [counts <= t for t in thresholds])
    assert np.array_equal(Simulator(network, "fast").run(rows), expected)


@pytest.mark.parametrize("scale", [1, 7, 200, 2**24, 2**31, 2**62])
def test_weights_of_any_size(method, scale):
    rng = random.Random(scale)
    names = [f"n{index}" for index in range(37)]
    sources = ["a", "b", "c", *names]
    neurons = {
        name: NeuronSpec(
            rng.randint(-scale, scale),
            inhibitory=rng.sample(sources, rng.random() < 0.2),
            weighted={
                source: rng.randint(-scale, scale) for source in rng.sample(sources, rng.choice([4, 33]))
            },
        )
        for name in names
    }
    network = Network("heavy", sources[:3], {name: name for name in names}, neurons)
    assert 0.1 < assert_agrees(network, random_streams(0, network, 2, 30)).mean() < 0.9
