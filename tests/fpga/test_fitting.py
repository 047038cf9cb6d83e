from pathlib import Path

from mp_hdl.fpga import wire

# A Brevitas perceptron with batch normalisation: 4-bit inputs, and 3-bit weights and activations.
MODEL = Path(__file__).with_name("mlp_64_22_4.onnx")


def test_a_model_just_too_large_for_the_chip_is_folded():
    """Without folding, it and the link pack into 5,501 cells, and the chip has 5,280."""
    assert wire(MODEL, "icebreaker", serial=True).dataflow.interval > 1


def test_the_same_model_stays_parallel_on_a_larger_chip():
    assert wire(MODEL, "ulx3s-85f", serial=True).dataflow is None


def test_a_large_chip_is_not_filled_past_what_routes(corpus):
    """At 5,244 ticks this model takes 58% of the cells, and the router cannot finish."""
    assert wire(corpus / "qonnx/cnv_w1a1.onnx", "ulx3s-85f", serial=True).dataflow.interval == 7200
