from dataclasses import replace

import numpy as np
import pytest

from mp_hdl import InputError, Simulator, load
from tests.networks import random_network, random_rows


@pytest.fixture(params=["reference", "fast"])
def engine(request):
    return request.param


@pytest.mark.parametrize(("latency", "interval"), [(1, 1), (5, 1), (2, 3), (7, 3)])
def test_answers_are_at_the_edges_that_the_timing_names(engine, latency, interval):
    network = replace(random_network(1), declared_latency=latency, interval=interval)
    rows = random_rows(0, network, 9)
    edges = rows[np.minimum(np.arange(8 * interval + latency) // interval, 8)]
    expected = Simulator(network, "reference").run(edges, ticks=True)[latency - 1 :: interval]
    assert np.array_equal(Simulator(network, engine).run(rows), expected)


@pytest.mark.parametrize("streams", [(), (3,), (70,)])
def test_a_run_goes_on_where_it_stopped(engine, streams):
    simulator = Simulator("counter:3", engine)
    rows = np.random.default_rng(0).integers(0, 2, (*streams, 40, 1))
    first, second = simulator.start(), simulator.start()
    parts = []
    for part in np.split(rows, [0, 1, 2, 2, 17], axis=-2):
        parts.append(first.feed(part))
        second.feed(1 - part)
    counts = np.concatenate([*parts, first.finish()], axis=-2) @ [1, 2, 4]
    assert np.array_equal(counts, rows[..., 0].cumsum(axis=-1) % 8)
    with pytest.raises(InputError, match="has finished"):
        first.feed(rows)


@pytest.mark.parametrize("engine", [None, "fast"])
def test_chunks_may_share_one_array(engine):
    def chunks():
        array = np.empty((2, 2), np.uint8)
        for number in range(4):
            array[:] = divmod(number, 2)
            yield array

    table = np.vstack([np.hstack(pair) for pair in Simulator("xor", engine).pairs(chunks())])
    assert table.tolist() == [[a, b, a ^ b] for a in (0, 1) for b in (0, 0, 1, 1)]


def test_refused_rows_leave_a_run_as_it_was(engine):
    run = Simulator("toggle", engine).start()
    parts = [run.feed([[1], [0]])]
    with pytest.raises(InputError, match="only 0 and 1"):
        run.feed(np.array([[1], [2]], np.uint8))
    with pytest.raises(InputError, match=r"keep the shape \[rows, 1\] of this run, not \[1, 1, 1\]"):
        run.feed([[[1]]])
    assert np.concatenate([*parts, run.finish([[1]])]).tolist() == [[1], [1], [0]]


@pytest.mark.parametrize("shape", [(0,), (0, 4), (3, 0), (1,), (37,), (3, 11)])
@pytest.mark.parametrize("design", ["adder:9", "counter:9"])
def test_packed_rows(engine, design, shape):
    simulator = Simulator(design, engine)
    rows = np.random.default_rng(0).integers(0, 2, (*shape, len(simulator.network.inputs)))
    expected = simulator.run(rows)
    assert expected.shape == (*shape, len(simulator.network.outputs))
    packed = simulator.run_packed(np.packbits(rows, axis=-1, bitorder="little"))
    assert np.array_equal(packed, np.packbits(expected, axis=-1, bitorder="little"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([0, 1], "rows must have the shape [rows, 2] or [streams, rows, 2], not [2]"),
        ([[0, 1, 1]], "rows must have the shape [rows, 2] or [streams, rows, 2], not [1, 3]"),
        (
            [[0, 1], [1]],
            "rows must have the shape [rows, 2] or [streams, rows, 2], not rows of different lengths",
        ),
        ([[0, 256]], "rows must hold only 0 and 1, not 256 at [0, 1]"),
        ([[0.5, 1]], "rows must hold only 0 and 1, not 0.5 at [0, 0]"),
        ([[0, None]], "rows must hold only 0 and 1, not None at [0, 1]"),
        ([[0, np.nan]], "rows must hold only 0 and 1, not nan at [0, 1]"),
        (np.array([[0, 1], [2, 0]], np.uint8), "rows must hold only 0 and 1, not 2 at [1, 0]"),
        ([["0", "1"]], "rows must hold the numbers 0 and 1, not values of the type <U1"),
    ],
)
def test_wrong_rows(engine, rows, message):
    with pytest.raises(InputError) as caught:
        Simulator("xor", engine).run(rows)
    assert str(caught.value) == message


def test_results_keep_their_memory_while_any_part_is_in_use():
    simulator, ones = Simulator("not", "fast"), np.ones((1 << 20, 1), np.uint8)
    kept = [simulator.run(ones)[5:].T, memoryview(simulator.run(ones)), simulator.run(ones).view(bool)]
    address = simulator.run(1 - ones).ctypes.data
    assert simulator.run(1 - ones).ctypes.data == address
    assert not any(np.asarray(part).any() for part in kept)


def test_wrong_options():
    with pytest.raises(InputError, match="engine must be one of"):
        Simulator("xor", "quick")
    with pytest.raises(InputError, match="there is no neuron 'absent' to record"):
        Simulator("xor").run([[0, 1]], record=["absent"])
    with pytest.raises(InputError, match="record must be a list"):
        Simulator("xor").run([[0, 1]], record="y")
    with pytest.raises(InputError, match='bitorder="little"'):
        Simulator("xor").run_packed(np.packbits([[0, 1]], axis=1))


def test_the_default_is_fast_once_the_work_repays_its_start():
    simulator = Simulator("xor")
    simulator.run([[0, 1]])
    assert simulator.engine == "reference"
    rows = random_rows(0, load("xor"), 100_000)
    assert np.array_equal(simulator.run(rows)[:, 0], rows[:, 0] ^ rows[:, 1])
    assert simulator.engine == "fast"


@pytest.mark.parametrize("engine", ["reference", "fast"])
def test_a_packed_stream_checks_its_chunks_and_lets_them_be_reused(engine):
    simulator, chunk = Simulator("xor", engine), np.empty((1, 1), np.uint8)

    def reused():
        for number in range(4):
            chunk[0] = number
            yield chunk

    assert np.concatenate(list(simulator.stream_packed(reused()))).ravel().tolist() == [0, 1, 1, 0]
    with pytest.raises(InputError, match="packed rows"):
        list(simulator.stream_packed([np.zeros((4, 2), np.uint8)]))
