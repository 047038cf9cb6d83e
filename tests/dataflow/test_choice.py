import json

import numpy as np
import pytest

import mp_hdl
from mp_hdl import InputError
from mp_hdl.dataflow.blocks import Core, FoldedLayer
from mp_hdl.dataflow.choice import folded, least_interval
from mp_hdl.dataflow.fit import Room, fitted
from mp_hdl.fpga import DoesNotFit, wire
from mp_hdl.ir.layers import Window
from mp_hdl.ir.number_format import BIPOLAR
from mp_hdl.targets import target_named
from tests.dataflow.shapes import Stack, network_of, random_model

ICE40 = target_named("ice40")


def perceptron(*sizes):
    stack = Stack(0, sizes[:1], BIPOLAR)
    for size in sizes[1:-1]:
        stack.dense(size, BIPOLAR)
    return stack.dense(sizes[-1]).classifier()


def kinds(flow):
    return {type(block) for block in flow.named_blocks.values()}


@pytest.mark.parametrize("seed", range(40))
def test_every_interval_from_the_least_is_kept(seed):
    model = random_model(seed)
    least = least_interval(model)
    for interval in (least, least + 1, 7 * least):
        assert folded(model, ICE40, interval).interval <= interval


def test_a_longer_interval_is_smaller_and_no_folding_keeps_constant_weights():
    model = perceptron(101, 37, 5)
    flows = [folded(model, ICE40, interval) for interval in (1, 20, 400)]
    assert flows[0].cost.cells > flows[1].cost.cells > flows[2].cost.cells
    assert Core in kinds(flows[0])
    assert FoldedLayer in kinds(flows[2]) - kinds(flows[0])


def test_an_image_takes_a_pixel_a_tick_even_with_padding():
    stack = Stack(0, (6, 7, 2), BIPOLAR).convolution(3, Window((3, 3), padding=(1, 1, 1, 1)), BIPOLAR)
    flow = folded(stack.model(), ICE40)
    assert (flow.interval, flow.per_beat) == (42, 2)
    with pytest.raises(InputError, match=r"must be at least 42, since .* not 41"):
        folded(stack.model(), ICE40, 41)


def test_the_fit_is_within_the_room_and_less_room_is_slower():
    model = perceptron(300, 40, 10)
    flows = [fitted(model, ICE40, Room(cells, rams, 12)) for cells, rams in ((3000, 30), (700, 8))]
    assert flows[0].interval < flows[1].interval
    assert flows[1].cost.cells <= 700
    assert flows[1].cost.rams <= 8


def test_a_fit_between_two_steps_of_the_ram_s_price_is_found(corpus):
    model, room = mp_hdl.load(corpus / "qonnx/cnv_w1a1.onnx").model, Room(49_944, 208, 25)
    assert room.holds(fitted(model, target_named("ecp5"), room, 6200))


def test_weights_beyond_the_ram_are_refused_with_both_sizes():
    with pytest.raises(
        DoesNotFit, match="its weights take 80,800 bits, but the chip's block RAM holds 65,536"
    ):
        wire(network_of(perceptron(1000, 80, 10)), "icestick")


def test_a_board_folds_only_what_does_not_fit():
    assert wire(network_of(perceptron(20, 8, 3)), "icestick", serial=True).dataflow is None
    large = network_of(perceptron(300, 40, 10))
    assert wire(large, "icestick").dataflow.interval > 1
    with pytest.raises(DoesNotFit, match=r"at an interval of 2 it needs about .* give a longer --interval"):
        wire(large, "icestick", interval=2)
    with pytest.raises(InputError, match="--tick is for panel mode, but stack is folded"):
        wire(large, "icestick", tick="2Hz")


def test_options_that_cannot_fold():
    with pytest.raises(InputError, match="--interval folds trained models, but xor is not one"):
        mp_hdl.rtl.to_verilog(mp_hdl.load("xor"), interval=4)
    with pytest.raises(InputError, match="--plain writes each neuron by itself"):
        mp_hdl.rtl.to_verilog(network_of(perceptron(9, 3)), interval=4, plain=True)


def test_info_shows_each_layer_and_marks_the_slowest(cli, corpus):
    path = corpus / "qonnx/TFC_1W1A.onnx"
    info = json.loads(cli("info", path, "--board", "icebreaker", "--json").out)
    beats = np.ceil(784 / info["values"]["x"]["per_beat"])
    assert beats <= info["interval"] <= 131
    assert info["estimate"]["block_rams"] <= 30
    assert [layer["ticks"] for layer in info["layers"] if layer["slowest"]] == [info["interval"]]
    assert cli("info", path, "--interval", 500).out.count("slowest") == 1
