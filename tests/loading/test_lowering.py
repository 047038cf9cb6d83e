import pytest

from mp_hdl import InputError, load, verify


def test_a_built_in_circuit_gets_the_textbook_construction():
    network = load("parity:4", method="dnf")
    assert (len(network.neurons) - network.info()["delay_neurons"], network.depth) == (13, 3)
    assert verify(network, "parity:4").verdict == "proved"


@pytest.mark.parametrize("timing", [None, "cycle"])
def test_a_built_in_circuit_meets_the_bounds(timing):
    network = load("adder:3", max_fanin=2, timing=timing)
    assert (network.info()["max_fanin"], network.strict, network.classic) == (2, timing is None, True)
    assert verify(network, "adder:3").verdict == "proved"


def test_a_weighted_network_meets_the_bounds():
    heavy = load("expr:y = a & (b | c & (~d | e))", weighted=True)
    assert heavy.info()["max_weight"] > 2
    assert (light := load(heavy, max_weight=2)).info()["max_weight"] <= 2
    assert verify(light, heavy).verdict == "proved"


def test_a_network_within_the_bounds_is_kept():
    assert load("counter:3", max_fanin=3) == load("counter:3")


@pytest.mark.parametrize(
    ("options", "flag"), [({"max_fanin": 2}, "--max-fanin 2"), ({"method": "dnf"}, "--method dnf")]
)
def test_state_is_refused(options, flag):
    with pytest.raises(
        InputError, match=f"^counter_3 keeps state, so it cannot be compiled again for {flag}$"
    ):
        load("counter:3", **options)


@pytest.mark.parametrize("name", ["function", "compiled"])
def test_a_table_from_a_python_file_gets_the_textbook_construction(tmp_path, name):
    text = "import mp_hdl\nfunction = lambda a, b: a ^ b\ncompiled = mp_hdl.from_table(function)\n"
    (tmp_path / "t.py").write_text(text)
    network = load(f"{tmp_path / 't.py'}:{name}", method="dnf")
    assert (len(network.neurons), network.latency) == (7, 3)


def test_a_matcher_that_is_compiled_again_is_still_proved_against_its_pattern():
    source_link = verify("regex:[a-c]", method="dnf").links[0]
    assert (source_link.claim, source_link.verdict) == ("source = network", "proved")


def test_a_convolutional_model_loads_from_a_python_file(tmp_path):
    (tmp_path / "c.py").write_text(
        "from tests.dataflow.shapes import BIPOLAR, Stack, Window, network_of\n"
        "net = network_of(Stack(0, (3, 3, 1), BIPOLAR).convolution(2, Window((2, 2)), BIPOLAR).model())\n"
    )
    assert load(f"{tmp_path / 'c.py'}:net").is_convolutional
