"""Each method of the fast engine against the reference model, at each vector width."""

import ctypes
import mmap
import random
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from llvmlite import binding as llvm

from mp_hdl import Builder, InputError, Network, NeuronSpec, Simulator, load
from mp_hdl.simulation import jit
from mp_hdl.simulation.fast import blocks, forecast, gates, methods, segments, slices
from mp_hdl.simulation.fast.block_kernel import block_kernel
from mp_hdl.simulation.fast.gate_kernels import mux_kernel, small_gate_kernel, step_kernel
from mp_hdl.simulation.fast.program import GateRule
from mp_hdl.simulation.fast.transpose import pack_kernel, tile_kernel, unpack_kernel
from mp_hdl.simulation.fast.wide import wide_gate_kernel
from tests.networks import random_network, random_rows

# For each instruction set: the features to turn off, those that it needs, and its vector's bytes.
CPUS = {
    "avx512": ("", ["avx512bw", "avx512vbmi"], 64),
    "avx2": ("avx512", ["avx2"], 32),
    "128-bit": ("avx", [], 16),
}


@pytest.fixture(params=CPUS)
def cpu(request, monkeypatch):
    off, needed, vector_bytes = CPUS[request.param]
    monkeypatch.delenv("MP_HDL_CPU_OFF", raising=False)
    if missing := [feature for feature in needed if not jit.Host.detect().has(feature)]:
        pytest.skip(f"this processor lacks {' and '.join(missing)}, so those kernels are only compiled")
    monkeypatch.setenv("MP_HDL_CPU_OFF", off)
    assert jit.Host.detect().vector_bytes == vector_bytes


@pytest.fixture(params=["blocks", "gates", "slices"])
def method(request, monkeypatch, cpu):
    """Makes one method look the cheapest."""
    serial = request.param != "slices"
    monkeypatch.setattr(methods.Methods, "slice_cycles", lambda *_: 1e30 if serial else 1)
    monkeypatch.setattr(gates.GateTables, "cycles", lambda *_: 1e6 if request.param == "blocks" else 1)
    return request.param


def assert_agrees(network, rows, **options):
    expected = Simulator(network, "reference").run(rows, **options)
    assert np.array_equal(Simulator(network, "fast").run(rows, **options), expected)
    return expected


def random_streams(seed, network, streams, count):
    return random_rows(seed, network, streams * count).reshape(streams, count, len(network.inputs))


def test_the_fixture_selects_its_method(method, monkeypatch):
    used = set()

    def watch(name, owner):
        advance = owner.advance
        monkeypatch.setattr(owner, "advance", lambda *args: used.add(name) or advance(*args))

    watch("blocks", blocks.BlockCode)
    watch("gates", gates.GateCode)
    watch("slices", slices.Slices)
    network = random_network(1)
    assert_agrees(network, random_streams(0, network, 3, 21), ticks=True)
    assert used == {method}


@pytest.mark.parametrize("seed", range(6))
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


def test_a_network_whose_answers_depend_on_later_samples():
    neurons = {"late": NeuronSpec(1, ["x"]), "y": NeuronSpec(2, ["x", "late"])}
    network = Network("ahead", ["x"], {"y": "y"}, neurons, declared_latency=2)
    assert assert_agrees(network, [[1], [1], [0], [1]]).tolist() == [[1], [0], [0], [1]]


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


@pytest.mark.parametrize("levels", [1, 3, 7])
@pytest.mark.parametrize("weights", [(-1, 1), (-1, 0, 1), (-9, -1, 2, 5)])
def test_layers_that_share_sums(monkeypatch, weights, levels):
    monkeypatch.setattr(methods.Methods, "slice_cycles", lambda *_: 1)
    rng = np.random.default_rng(levels)
    # As with thermometer codes, columns come in equal sets, and so do rows.
    matrix = rng.choice(weights, (41, 90)).repeat(levels, axis=1).repeat(min(levels, 2), axis=0)
    thresholds = matrix.sum(axis=1) // 2 + rng.integers(-9, 9, len(matrix))
    net = Builder("layer")
    net.output("y", net.layer("h", net.input_bus("x", matrix.shape[1]), matrix.tolist(), thresholds.tolist()))
    rows = rng.random((700, matrix.shape[1])) < np.linspace(0, 1, 700)[:, None]
    assert np.array_equal(Simulator(net.build(), "fast").run(rows), rows @ matrix.T >= thresholds)


@pytest.mark.parametrize("seed", range(3))
def test_rules_with_no_kernel_of_their_own(method, monkeypatch, seed):
    monkeypatch.setattr(gates, "_MOST_RULES", 0)
    network = random_network(seed, neurons=60)
    assert_agrees(network, random_streams(seed, network, 2, 20), ticks=True)


def test_stages_and_compiled_timings():
    for network in (load("adder:3", stages=3), load("adder:3", timing="cycle"), load("regex:a[^b]*c")):
        assert_agrees(network, random_rows(0, network, 40))
        assert_agrees(network, random_rows(0, network, 40), ticks=True, record=list(network.neurons))


def test_an_interval_too_long_to_unroll():
    network = replace(load("toggle"), declared_latency=1502, interval=1501)
    assert assert_agrees(network, [[1], [0], [1], [1]]).tolist() == [[1], [1], [0], [1]]
    assert Simulator(network, "fast").run_packed(np.ones((2, 1), np.uint8)).tolist() == [[1], [0]]


@pytest.mark.parametrize("streams", [9, 127, 513, 1100])
def test_many_streams_on_every_core(cpu, monkeypatch, streams):
    monkeypatch.setattr(slices, "_cores", lambda: 2)
    monkeypatch.setattr(slices, "_THREAD_CYCLES", 0)
    monkeypatch.setattr(slices, "_CACHE_BYTES", 0)
    rows = np.random.default_rng(streams).integers(0, 2, (streams, 2100, 1), dtype=np.uint8)
    simulator = Simulator("shift-register:4", "fast")
    for count in (1, 63, 1024, 2100):
        answers = simulator.run(rows[::-1, :count])[::-1]
        assert np.array_equal(answers[..., 0], rows[:, :count, 0])
        assert np.array_equal(answers[:, 3:, 3], rows[:, :count, 0][:, :-3])
    rows[-1, 2077] = 3
    with pytest.raises(InputError, match=rf"not 3 at \[{streams - 1}, 2077, 0\]"):
        simulator.run(rows)


@pytest.mark.parametrize("rarity", [3, 40, 3000, 100_000])
def test_wrong_guesses_of_the_state_never_show(cpu, monkeypatch, rarity):
    """A latch remembers for as long as nothing sets or resets it."""
    guesses = []
    guess = segments.Guesser.guess
    monkeypatch.setattr(segments.Guesser, "guess", lambda *args: guesses.append(1) or guess(*args))
    rows = np.random.default_rng(rarity).integers(0, rarity, (300_001, 2)) == 0
    last_set, last_reset = np.maximum.accumulate(rows * np.arange(1, len(rows) + 1)[:, None]).T
    assert np.array_equal(Simulator("sr-latch", "fast").run(rows)[:, 0], last_set > last_reset)
    assert guesses


def test_a_network_that_never_forgets():
    rows = random_rows(0, load("counter:8"), 200_000)
    assert np.array_equal(Simulator("counter:8", "fast").run(rows) @ 2 ** np.arange(8), rows.cumsum() % 256)


@pytest.mark.skipif(sys.platform == "win32", reason="uses mprotect")
@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (7, 13), (9, 33), (70, 3)])
def test_kernels_stay_inside_the_rows(method, shape):
    """The rows touch pages that cannot be read, so reading past them would crash."""
    page, network = mmap.PAGESIZE, random_network(3)
    memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.uint8)
    for guard in (0, 2 * page):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + guard), page, 0) == 0
    rows = random_streams(0, network, *shape)
    simulator = Simulator(network, "fast")
    for start in (page, 2 * page - rows.size):
        memory[start : start + rows.size] = rows.ravel()
        guarded = memory[start : start + rows.size].reshape(rows.shape)
        assert np.array_equal(simulator.run(guarded, ticks=True), simulator.run(rows, ticks=True))


@pytest.mark.parametrize("shape", [(1, 3001), (3, 1), (11, 37), (530, 9)])
@pytest.mark.parametrize("design", ["adder:9", "shift-register:8"])
def test_packed_rows(method, design, shape):
    simulator = Simulator(design, "fast")
    rows = random_streams(0, simulator.network, *shape)
    answers = simulator.run_packed(np.packbits(rows, axis=-1, bitorder="little"))
    assert np.array_equal(answers, np.packbits(simulator.run(rows), axis=-1, bitorder="little"))


def test_any_layout_of_the_rows(method):
    network = random_network(4)
    rows = random_streams(0, network, 4, 30)
    for view in (
        np.asfortranarray(rows),
        rows[:, ::-2],
        rows[..., ::-1],
        np.broadcast_to(rows[0], rows.shape),
    ):
        assert_agrees(network, view, ticks=True)


@pytest.mark.parametrize(
    ("host", "instructions"),
    [
        (jit.Host("aarch64-unknown-linux-gnu", "generic", "+neon"), ["zip1"]),
        (jit.Host("x86_64-unknown-linux-gnu", "x86-64", "+avx2"), ["%ymm"]),
        (
            jit.Host("x86_64-unknown-linux-gnu", "x86-64", "+avx512bw,+avx512vbmi,+avx512vpopcntdq"),
            ["vperm[it]2b", "vpternlog", "vpopcntd"],
        ),
    ],
    ids=["arm", "avx2", "avx512"],
)
def test_every_kernel_compiles_for_other_processors(host, instructions):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    recipes = [(tile_kernel,), (block_kernel,), (pack_kernel, False), (pack_kernel, True)]
    recipes += [(unpack_kernel, False, False), (unpack_kernel, True, False), (unpack_kernel, False, True)]
    for width in (1, host.vector_bytes):
        recipes += [(kernel, width) for kernel in (step_kernel, mux_kernel, wide_gate_kernel)]
        recipes.append((small_gate_kernel, width, GateRule((-4, 2, 1, 1), 2)))
    toggle = ((GateRule((1, 1), 2), (0, 1)), (GateRule((-2, 1, 1), 1), (2, 0, 1)))
    recipes += [
        (forecast.core_kernel, forecast._Core((9,), packed, toggle, (3,))) for packed in (False, True)
    ]
    machine = jit.target_machine(host)
    assembly = machine.emit_assembly(jit.write_module(host, recipes, machine))
    assert [pattern for pattern in instructions if not re.search(pattern, assembly)] == []


@pytest.mark.parametrize("cpu", ["avx512"], indirect=True)
@pytest.mark.parametrize("neurons", [3000, 24_000])
def test_large_networks_relay_their_sources(cpu, monkeypatch, neurons):
    added, relay = [], blocks.BlockTables._relay
    monkeypatch.setattr(blocks.BlockTables, "_relay", lambda *args: added.append(relay(*args)) or added[-1])
    monkeypatch.setattr(methods.Methods, "slice_cycles", lambda *_: 1e30)
    monkeypatch.setattr(gates.GateTables, "cycles", lambda *_: 1e7)
    rng, names = random.Random(0), [f"n{index}" for index in range(neurons)]
    pool = names + ["x"] * (neurons // 9)
    specs = {
        name: NeuronSpec(
            rng.randint(1, 2), rng.choices(pool, k=rng.randint(2, 4)), rng.choices(pool), init=at % 2
        )
        for at, name in enumerate(names)
    }
    network = Network("large", ["x"], dict(zip(names, names, strict=True)), specs)
    assert 0.1 < assert_agrees(network, [[1], [0], [1]]).mean() < 0.9
    assert any(added)


def test_inhibitors_that_cancel_every_source(method):
    inputs = [f"x{index}" for index in range(200)]
    neurons = {f"n{index}": NeuronSpec(200, inputs, inputs[index:]) for index in range(4)}
    network = Network("cancelled", inputs, {name: name for name in neurons}, neurons)
    assert not assert_agrees(network, [[0] * 200, [1] * 200, [1] * 3 + [0] * 197]).any()


def test_no_inputs_and_nothing_recorded(method):
    network = Network("blinker", [], {"q": "n"}, {"n": NeuronSpec(0, inhibitory=["n"])})
    assert assert_agrees(network, np.empty((3001, 0))).sum() == 1501
    assert assert_agrees(network, np.empty((2, 5, 0)), record=[]).shape == (2, 5, 0)
