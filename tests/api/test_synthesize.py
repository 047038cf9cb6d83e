import json

import pytest

from mp_hdl import InputError, Network, NeuronSpec, synthesize
from mp_hdl.ir.target import Chip
from mp_hdl.targets import ice40, target_named
from mp_hdl.toolchain.flow import MappedNetlist

UNREGISTERED = Network("gate", ["a", "b"], {"y": "y"}, {"y": NeuronSpec(2, ["a", "b"], registered=False)})
BLINKER = Network("blink", [], {"q": "q"}, {"q": NeuronSpec(0, [], ["q"])})
CONSTANT = Network("one", [], {"y": "y"}, {"y": NeuronSpec(0, registered=False)})


@pytest.mark.parametrize(
    ("family", "chip"),
    [("ice40", "iCE40 HX8K"), ("ecp5", "ECP5-25F"), ("gowin", "GW1NR-9"), ("xilinx", None)],
)
def test_each_family(cli, family, chip):
    result = json.loads(cli("synth", "at-least:9,20", "--family", family, "--json").out)
    assert (result["family"], result["chip"], result["flip_flops"]) == (family, chip, 1)
    assert 5 < result["logic_cells"] < 80
    assert 50 < result["mhz"] < 400 if chip else result["mhz"] is None


def test_a_gowin_adder_takes_one_cell_for_each_bit():
    verilog = "module sum(input [31:0] a, b, output [31:0] y); assign y = a + b; endmodule"
    assert 32 <= MappedNetlist.synthesize(verilog, target_named("gowin")).cells <= 36


@pytest.mark.parametrize("family", ["ice40", "gowin"])
def test_more_ports_than_the_chip_has_pins(family):
    result = synthesize("or:420", family=family)
    assert result.luts >= 140
    assert result.mhz > 30


@pytest.mark.parametrize(
    ("network", "family", "flip_flops"),
    [(UNREGISTERED, "ice40", 0), (UNREGISTERED, "gowin", 0), (BLINKER, "ice40", 1), (BLINKER, "ecp5", 1)],
    ids=["no register", "no register in gowin", "no input", "no input in ecp5"],
)
def test_smallest_designs_are_timed(network, family, flip_flops):
    result = synthesize(network, family=family)
    assert (result.luts, result.flip_flops) == (1, flip_flops)
    assert result.mhz > 100


def test_constant_has_no_path_to_time():
    assert dict(synthesize(CONSTANT).lines())["clock rate"] == "no path to time"


@pytest.mark.parametrize("listed_cells", [384, 10_000], ids=["by the count", "by failing to place"])
def test_too_large_for_the_chip_still_has_an_area(monkeypatch, listed_cells):
    tiny = Chip("iCE40 LP384", listed_cells, listed_cells, ("--lp384", "--package", "qn32"))
    monkeypatch.setattr(ice40, "TARGET", ice40.TARGET._replace(chips=(tiny,)))
    result = synthesize("delay:400")
    assert (result.flip_flops, result.chip, result.mhz) == (400, None, None)
    assert result.logic_cells >= 400
    assert dict(result.lines())["clock rate"] == "unknown: too large or too densely wired for any ice40 chip"


def test_unknown_family():
    with pytest.raises(InputError, match="not 'ecp'; did you mean 'ecp5'"):
        synthesize("xor", family="ecp")
