"""Yosys takes every output of a cell to depend on all its inputs, and stops at a loop between cells."""

import random
from graphlib import TopologicalSorter

import pytest
from amaranth.hdl import Fragment, _ir, _nir

from mp_hdl import Builder
from mp_hdl.ir.rtl_names import rtl_names
from mp_hdl.rtl.emitter import emit, port_signals
from mp_hdl.rtl.hardware import planned_for


def few_bit_layer(seed):
    """Neurons that share counts of thermometer codes, as a quantised layer's do."""
    rng, net = random.Random(seed), Builder("layer")
    values, steps = rng.randint(3, 12), rng.choice([3, 7, 15, 31])
    x, top = net.input_bus("x", values * steps), rng.choice([3, 7])
    rows = [[rng.randint(-top, top) for _ in range(values)] for _ in range(rng.randint(2, 8))]
    copies = rng.choice([1, 3])
    rows = [[weight for weight in row for _ in range(steps)] for row in rows for _ in range(copies)]
    net.output("y", net.layer("h", x, rows, [sum(row) // 2 + rng.randint(-2 * top, 2 * top) for row in rows]))
    return net.build()


def one_bit_layer(seed):
    rng, net = random.Random(seed), Builder("layer")
    x = net.input_bus("x", rng.choice([27, 45, 72]))
    rows = [rng.choices((-1, 1), k=len(x)) for _ in range(rng.choice([3, 5, 8, 16]))]
    net.output("y", net.layer("h", x, rows, [sum(row) // 2 + rng.randint(-3, 3) for row in rows]))
    return net.build()


def boxes(cells):
    """Yosys makes one box of an SB_CARRY and the LUT that has the carry's operands on I1 and I2."""

    def operands(kind, *pins):
        found = ((at, cell) for at, cell in enumerate(cells) if getattr(cell, "type", None) == kind)
        return {at: tuple(cell.ports_i[pin] for pin in pins) for at, cell in found}

    luts = {pair: at for at, pair in reversed(operands("SB_LUT4", "I1", "I2").items())}
    return {at: luts[pair] for at, pair in operands("SB_CARRY", "I0", "I1").items() if pair in luts}


def assert_no_loop(network, family):
    names = rtl_names(network)
    signals = port_signals(names)
    module = emit(planned_for(network, family), names, signals).module
    cells = _ir.build_netlist(Fragment.get(module, None), list(signals.values())).cells
    box, order = boxes(cells), TopologicalSorter()
    for at, cell in enumerate(cells):
        if not isinstance(cell, _nir.FlipFlop | _nir.Top):
            sources = (net.cell for net in cell.input_nets() if not net.is_const)
            order.add(box.get(at, at), *(box.get(source, source) for source in sources))
    assert len(list(order.static_order())) > len(network.neurons)


@pytest.mark.parametrize("family", [None, "ice40", "ecp5", "xilinx"])
@pytest.mark.parametrize("seed", [*range(4), 34, 48, 49, 81, 92, 99])
def test_no_form_has_a_loop_between_cells(seed, family):
    assert_no_loop(few_bit_layer(seed), family)


@pytest.mark.parametrize("seed", [4, 7, 18, 20, 82])
def test_no_ice40_carry_is_boxed_with_a_lut_that_closes_a_loop(seed):
    assert_no_loop(one_bit_layer(seed), "ice40")
