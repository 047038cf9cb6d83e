from dataclasses import replace
from random import Random

import pytest

from mp_hdl import Builder, NeuronSpec, load
from mp_hdl.rtl import to_verilog
from mp_hdl.verification.checks import check_rtl, check_source
from mp_hdl.verification.checks.patterns import boundary_patterns
from mp_hdl.verification.proof.readback import read_verilog
from tests.networks import random_network


def altered(network, name, **fields):
    return replace(network, neurons=network.neurons | {name: replace(network.neurons[name], **fields)})


def check(network, built):
    return check_rtl(network, read_verilog(to_verilog(built), network))


def buried(registered=True):
    """A 200-input neuron that sits behind another layer, and that random inputs never bring near 190."""
    net = Builder("buried")
    x = net.input_bus("x", 400)
    pairs = [net.neuron(f"pair{at}", 2, x[2 * at : 2 * at + 2], registered=registered) for at in range(200)]
    net.output("y", net.neuron("y", 190, pairs))
    return net.build()


@pytest.mark.parametrize("network", [*map(random_network, range(4)), load("adder:2", stages=3), buried()])
def test_right_rtl_passes(network):
    assert check(network, network).difference is None


@pytest.mark.parametrize(
    "network",
    [
        load("majority:3"),
        load("at-least:171,200"),
        load("at-least:171,200", stages=2),
        buried(),
        buried(False),
    ],
)
@pytest.mark.parametrize("error", [-1, 1])
def test_a_threshold_off_by_one_is_caught(network, error):
    difference = check(
        network, altered(network, "y", threshold=network.neurons["y"].threshold + error)
    ).difference
    assert (difference.signal, difference.expected) == ("y", int(error > 0))


def test_a_wrong_initial_value_and_a_lost_inhibitor_are_caught():
    latch = load("sr-latch")
    assert (
        str(check(latch, altered(latch, "q", init=1)))
        == "FAILED: RTL = reference model (before tick 0, 'q' is 1 but should be 0)"
    )
    assert check(latch, altered(latch, "q", inhibitory=())).difference.expected == 0


def test_a_missing_reset_is_caught():
    latch = load("sr-latch")
    verilog = to_verilog(latch).replace("rst ?", "1'b0 ?").replace("(rst)", "(1'b0)")
    assert "after a reset" in str(check_rtl(latch, read_verilog(verilog, latch)))


def test_boundary_patterns_are_exact_with_mixed_weights():
    spec = NeuronSpec(37, weighted={f"x{at}": at % 15 - 7 for at in range(200)})
    counts = [
        sum(spec.weighted[name] * bit for name, bit in pattern.items())
        for pattern in boundary_patterns(spec, Random(0))
    ]
    assert counts == [36, 37]


@pytest.mark.parametrize("inputs", [4, 60])
def test_a_network_that_differs_from_its_source_is_caught(inputs):
    network = load(f"expr:y = all(x[0:{inputs}])")
    assert check_source(network, network.source).difference is None
    wrong = altered(network, network.outputs["y"], threshold=inputs - 1)
    failed = check_source(wrong, network.source)
    assert str(failed) == "FAILED: network = expression (at tick 0, 'y' is 1 but should be 0)"


def test_the_coverage_counts_each_row_once():
    network = load("regex:[ab]")
    assert network.source.examples(100)
    assert check_source(network, network.source).coverage == "all 256 rows"


def test_the_coverage_leaves_out_neurons_whose_sources_cannot_be_set():
    network = buried()
    rtl = read_verilog(to_verilog(network), network)
    assert check_rtl(network, rtl).coverage.endswith("201 neurons")
    del rtl.neurons["pair0"]
    assert check_rtl(network, rtl).coverage.endswith("199 neurons")
