"""The search, with a formula in the place of nextpnr."""

import random

import pytest

from mp_hdl import Builder, Network, NeuronSpec, load
from mp_hdl.clocking.ladders import Rung, ladder_for
from mp_hdl.clocking.search import ClockNotMet, Timing, close_timing
from mp_hdl.dataflow.choice import folded
from mp_hdl.ir.hardware_options import HardwareOptions
from mp_hdl.ir.number_format import BIPOLAR
from mp_hdl.targets import target_named
from mp_hdl.toolchain.plans import DoesNotFit
from tests.dataflow.shapes import Stack, network_of

ICE40 = target_named("ice40")


def wide_then_narrow():
    inputs = [f"x[{at}]" for at in range(100)]
    net = Builder("two", inputs)
    low, high = net.neuron("low", 40, inputs), net.neuron("high", 30, inputs[:60])
    net.neuron("both", 2, [low, high])
    return Network("two", inputs, {"y": "both"}, net.neurons)


LADDER = ladder_for(wide_then_narrow(), None, ICE40, HardwareOptions())


def closed(mhz, rate_of):
    def measure(rung):
        return Timing("a chip", rate_of(rung), "from here to there"), rung

    return close_timing(LADDER, measure, mhz * 1e6, None)


@pytest.mark.parametrize("slowness", [0.5, 1, 2])
@pytest.mark.parametrize("mhz", [20, 90, 130])
def test_it_finds_the_fewest_stages_in_few_runs_however_wrong_the_estimate(slowness, mhz):
    def rate_of(rung):
        return 1000 / (1 + slowness * rung.logic_ns)

    closure, rung = closed(mhz, rate_of)
    forms = [LADDER(tenths / 10) for tenths in range(10, 200, 2)]
    assert closure.latency == min(form.latency for form in forms if rate_of(form) >= mhz)
    assert closure.mhz >= mhz
    assert closure.runs <= 2
    assert closure.stages[1] == rung.network.stages_of("both") == 1


@pytest.mark.parametrize(("fewer", "runs"), [(1, 1), (6, 2)])
def test_it_spends_no_run_on_saving_one_stage_of_thirty(fewer, runs):
    def ladder(logic_ns):
        return Rung(wide_then_narrow(), None, (30 - fewer if logic_ns > 9 else 30,), logic_ns)

    closure, _ = close_timing(ladder, lambda rung: (Timing("a chip", 105, ""), rung), 100e6, None)
    assert closure.runs == runs


def test_it_stops_when_stages_gain_nothing():
    tried = []
    with pytest.raises(ClockNotMet) as error:
        closed(60, lambda rung: tried.append(rung) or 55.0)
    assert len(tried) == 3
    assert str(error.value) == (
        "two cannot meet 60 MHz: it reaches 55.0 MHz on a chip, with latency 2. "
        "Its slowest path runs from here to there. More stages do not shorten it"
    )


@pytest.mark.parametrize("mhz", [60, 200])
def test_it_says_what_was_reached_before_the_chip_was_full(mhz):
    def rate_of(rung):
        if rung.latency > 2:
            raise DoesNotFit("the chip is full")
        return 55.0

    with pytest.raises(ClockNotMet, match=r"reaches 55\.0 MHz.*With more stages, the chip is full"):
        closed(mhz, rate_of)


def test_unregistered_outputs_get_registers_only_if_they_are_needed():
    inputs = [f"x[{at}]" for at in range(40)]
    network = Network("bare", inputs, {"y": "y"}, {"y": NeuronSpec(20, inputs, registered=False)})
    ladder = ladder_for(network, None, ICE40, HardwareOptions())
    assert ladder(100).network is network
    assert ladder(3).network.stages > 1


def test_a_small_layer_is_not_charged_for_the_wires_of_a_distant_large_one():
    def stages(inputs):
        net, rng = Builder("three"), random.Random(0)
        bits = net.input_bus("x", inputs)
        for name in "abc":
            bits = net.layer(name, bits, [rng.choices((-1, 1), k=len(bits)) for _ in range(24)], [0] * 24)
        net.output("y", bits)
        return ladder_for(net.build(), None, ICE40, HardwareOptions())(6).stages

    small, large = stages(24), stages(300)
    assert large[1] > small[1]
    assert large[2] == small[2]


def test_given_stages_are_kept():
    network = load("at-least:20,40", stages=3)
    ladder = ladder_for(network, None, ICE40, HardwareOptions())
    assert ladder(100).network is network
    assert ladder(1).network.stages > 3


def test_a_folded_model_keeps_its_rate():
    model = Stack(0, (200,), BIPOLAR).dense(8, BIPOLAR).dense(4).classifier()
    flow = folded(model, ICE40, 8)
    ladder = ladder_for(network_of(model), flow, ICE40, HardwareOptions())
    assert ladder(3).latency > ladder(100).latency
    assert ladder(3).dataflow.interval <= 8
