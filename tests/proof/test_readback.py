import pytest

from mp_hdl.proof.machine import Run
from mp_hdl.proof.readback import read_verilog
from mp_hdl.rtl import to_verilog
from mp_hdl.simulation.reference import ReferenceModel
from tests.networks import random_network, random_rows


@pytest.mark.parametrize("neurons", [6, 40])
def test_verilog_runs_like_the_reference_model(neurons):
    network = random_network(neurons, neurons=neurons)
    run, model = Run(read_verilog(to_verilog(network), network)), ReferenceModel(network)
    for tick, row in enumerate(random_rows(0, network, 40).tolist()):
        reset = int(tick == 20)
        run.apply([*row, reset])
        run.clock()
        if reset:
            model = ReferenceModel(network)
        else:
            model.tick(row)
            assert run.outputs() == [model.values[name] for name in network.outputs.values()]
            assert all(run.neuron(name) == model.values[name] for name in network.neurons)
