import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from mp_hdl import Builder, Simulator, load, verify
from mp_hdl.boolean.identification import identify
from mp_hdl.boolean.threshold_function import ThresholdFunction
from mp_hdl.boolean.truth_tables import all_rows, rows_with_input_on
from mp_hdl.formats.netlists import bench
from mp_hdl.ir.options import Options
from mp_hdl.passes.mapper import optimised
from mp_hdl.passes.timing.unrolling import unrolled
from tests.networks import as_logic, random_network, random_rows


def mapped(logic, options):
    return optimised([unrolled(logic)], options).network()


def random_gates(seed, inputs=7, gates=40):
    """Small gates that read their near neighbours, so that paths meet again and much is redundant."""
    rng, net = random.Random(seed), Builder("gates")
    signals = net.input_bus("x", inputs)
    for _ in range(gates):
        a, b, c = (rng.choice(signals[-rng.choice([4, 10, 99]) :]) for _ in range(3))
        both = net.neuron(None, 2, [a, b], registered=False)
        shapes = [(1, [a, b], [both]), (2, [a, b, c], []), (1, [both, c], []), (0, [], [a, c]), (1, [a], [b])]
        signals.append(net.neuron(None, *rng.choice(shapes), registered=False))
    for at, signal in enumerate(rng.sample(signals, 8)):
        net.registered_output(f"y[{at}]", signal)
    return net.build(latency=1)


def assert_within(network, options):
    info = network.info()
    assert info["classic"] or options.weighted
    assert info["max_fanin"] <= (options.max_fanin or info["max_fanin"])
    assert info["max_weight"] <= (options.max_weight or info["max_weight"])


def gates(network):
    return len(unrolled(network).gates)


def some_options(seed):
    rng = random.Random(seed)
    fanin, weight = rng.choice([None, None, 2, 3, 5]), rng.choice([None, None, 1, 2, 4])
    return Options(
        weighted=seed % 2 == 0, max_fanin=fanin, max_weight=weight, timing=rng.choice(["strict", "cycle"])
    )


@pytest.mark.parametrize("seed", range(80))
def test_mapping_keeps_the_function_within_the_bounds(seed):
    logic, options = random_gates(seed), some_options(seed)
    result = mapped(logic, options)
    assert_within(as_logic(result), options)
    rows = list(product((0, 1), repeat=7))
    np.testing.assert_array_equal(*(Simulator(net, engine="fast").run(rows) for net in (result, logic)))


@pytest.mark.parametrize("seed", range(16))
def test_any_neurons_and_state_can_be_mapped(seed):
    network = random_network(seed, neurons=4, fanin=5, inputs=6)
    logic, options = as_logic(replace(network, declared_latency=1)), some_options(seed)
    result, rows = mapped(logic, options), random_rows(seed, logic, 200)
    assert_within(as_logic(result), options)
    assert unrolled(result).state.keys() <= unrolled(logic).state.keys()
    np.testing.assert_array_equal(*(Simulator(net, engine="fast").run(rows) for net in (result, logic)))


@pytest.mark.parametrize(("inputs", "count"), [(2, 14), (3, 104), (4, 1882)])
def test_exactly_the_threshold_functions_are_cells(inputs, count):
    columns = dict(enumerate(rows_with_input_on(inputs)))
    cells = {table: cell for table in range(1 << (1 << inputs)) if (cell := identify(table, inputs))}
    assert len(cells) == count
    assert all(cell.rows(columns, all_rows(inputs)) == table for table, cell in cells.items())


@pytest.mark.parametrize(
    ("text", "classic", "weighted"),
    [
        ("at_least(3, x[0:4096]) & ~veto & enable & ~(a | b)", 1, 1),
        (" & ".join(f"(x[{at}] & ~z[{at}])" for at in range(300)), 1, 1),
        ("a & b | b & c | a & c", 1, 1),
        ("a | b & (c | d & (e | f & (g | h & (i | j & (k | l)))))", 1, 1),
        ("~(a & b)", 2, 1),
        ("a ^ b", 2, 2),
        ("s & a | ~s & b", 2, 2),
        ("s = a ^ b ^ c; carry = a & b | c & (a ^ b)", 3, 2),
        ("parity(x[0:15])", 21, 4),
        ("at_least(3, x[0:9]) & at_most(6, x[0:9])", 2, 2),
    ],
    ids=lambda value: str(value)[:30],
)
def test_known_forms_take_few_neurons_and_no_yosys(monkeypatch, text, classic, weighted):
    monkeypatch.delattr("mp_hdl.toolchain.abc.run_abc")
    assert gates(load(f"expr:{text}", timing="cycle")) <= classic
    assert gates(load(f"expr:{text}", timing="cycle", weighted=True)) <= weighted


@pytest.mark.parametrize("options", [Options(max_fanin=3), Options(max_fanin=4, max_weight=1, weighted=True)])
def test_a_wide_count_is_split_to_fit(options):
    result = mapped(as_logic(load("at-least:11,24")), options)
    assert_within(result, options)
    rows = random_rows(0, result, 500)
    np.testing.assert_array_equal(Simulator(result).run(rows)[:, 0], rows.sum(axis=1) >= 11)


def test_state_that_is_constant_or_repeated_is_merged():
    net = Builder("repeats")
    bits = net.input_bus("x", 220)
    wide = net.neuron("wide", 1, bits, registered=False)
    net.neuron("first", 1, [wide], ["first"])
    net.neuron("same", 1, [wide], ["same"])
    net.neuron("opposite", 0, [], [net.neuron(None, 1, [wide], ["first"], registered=False)], init=1)
    net.neuron("other_start", 1, [wide], ["other_start"], init=1)
    net.neuron("never", 2, ["never", wide])
    net.neuron("always", 1, ["always", wide], init=1)
    for name in ("first", "same", "opposite", "other_start", "never", "always"):
        net.registered_output(f"{name}_now", name)
    logic = net.build(latency=1)
    result = mapped(logic, Options())
    assert list(unrolled(result).state) == ["first", "other_start"]
    rows = np.random.default_rng(0).random((60, 220)) < 0.004
    np.testing.assert_array_equal(Simulator(result).run(rows), Simulator(logic).run(rows))


def test_a_multiplier_takes_under_half_of_threabcs_gates_and_repeats_exactly(corpus):
    logic = bench.read(corpus / "iscas85/c6288.bench").logic().network()
    first, second = (mapped(logic, Options(weighted=True)) for _ in range(2))
    assert gates(first) < 1102 / 2
    assert first == second


def test_large_logic_with_no_inputs():
    net = Builder("ring")
    names = [f"at{at}" for at in range(250)]
    for at, name in enumerate(names):
        net.neuron(name, 1, [names[at - 1]], [names[at - 3]], init=int(at == 0))
    net.output("y", names[:3])
    result = mapped(net.build(latency=1), Options())
    assert Simulator(result).run(np.zeros((3, 0))).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize("stored", [False, True])
def test_large_logic_that_is_constant(stored):
    net = Builder("never")
    bits = net.input_bus("x", 150)
    both = [net.neuron(None, 150, bits, registered=False), net.neuron(None, 0, [], bits, registered=False)]
    net.registered_output("y", net.neuron(None, 2, both, registered=stored))
    (neuron,) = mapped(net.build(latency=1), Options()).neurons.values()
    assert (neuron.threshold, neuron.sources) == (1, ())


@pytest.mark.parametrize("comparison", ["a >= b", "a < b", "$signed(a) > $signed(b)"])
def test_a_comparison_of_bytes_is_one_neuron(tmp_path, comparison):
    (path := tmp_path / "c.v").write_text(
        f"module c(input [7:0] a, b, output y); assign y = {comparison}; endmodule"
    )
    network = load(path, weighted=True)
    assert len(network.neurons) == 1
    assert verify(network, network.source.reference()).verdict == "proved"


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("rule", "most_classic"),
    [
        (lambda count, alive: count == 3 or (alive and count == 2), 3),  # Conway's Life.
        (lambda count, alive: count - alive in (3, 4), 12),  # It needs an inverter, and delays beside that.
    ],
)
def test_a_rule_of_a_count_and_one_more_input_takes_few_neurons(rule, most_classic, weighted):
    table = {row: int(rule(sum(row[:8]), row[8])) for row in product((0, 1), repeat=9)}
    network = load(table, weighted=weighted)
    assert len(network.neurons) <= (3 if weighted else most_classic)
    assert Simulator(network).run(list(table))[:, 0].tolist() == list(table.values())


@pytest.mark.parametrize("inputs", [3, 5, 8, 17, 33, 48])
def test_a_written_parity_is_no_larger_than_the_built_in_one(inputs):
    network = load("expr:y = " + " ^ ".join(f"x{at}" for at in range(inputs)))
    assert len(network.neurons) <= len(load(f"parity:{inputs}").neurons)
    rows = random_rows(0, network, 200)
    np.testing.assert_array_equal(Simulator(network).run(rows)[:, 0], rows.sum(axis=1) % 2)


@pytest.mark.parametrize("seed", range(30))
def test_a_function_inside_a_literal_of_weight_one(seed):
    rng = random.Random(seed)

    def some_function(nodes):
        weights = {2 * node + rng.randrange(2): rng.randint(1, 4) for node in nodes}
        return ThresholdFunction(weights, rng.randint(1, sum(weights.values())))

    inner, outer = some_function([0, 1, 2, 3]), some_function([3, 4, 5])
    outer = ThresholdFunction({**outer.weights, 12: 1}, outer.threshold)
    columns, every_row = dict(enumerate(rows_with_input_on(6))), all_rows(6)
    expected = outer.rows(columns | {6: inner.rows(columns, every_row)}, every_row)
    assert outer.with_inside(12, inner).rows(columns, every_row) == expected


@pytest.mark.parametrize(("bits", "neurons"), [(3, 2), (7, 2), (20, 6)])
@pytest.mark.parametrize("differ", ["(a[{0}] ^ b[{0}])", "(a[{0}] & ~b[{0}] | ~a[{0}] & b[{0}])"])
def test_an_equality_takes_two_neurons_for_each_byte(bits, neurons, differ):
    design = "expr:y = " + " | ".join(differ.format(at) for at in range(bits))
    network = load(design, weighted=True, timing="cycle")
    assert gates(network) <= neurons
    assert verify(network, load(design, timing="cycle")).verdict == "proved"
