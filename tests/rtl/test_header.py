import pytest

from mp_hdl import Builder, InputError, load
from mp_hdl.rtl import to_rtlil


def renamings(network):
    return [line for line in to_rtlil(network).splitlines() if line.startswith("# renamed")]


def test_routine_changes_are_one_rule_and_not_a_list():
    net = Builder("routine", ["a"])
    net.output("y", net.layer("y", net.layer("h", ["a"], [[1], [-1]], [1, 0]), [[1, 1]], [1]))
    net.output(net.neuron("q", 1, "h[0]"))
    assert renamings(net.build()) == []
    assert "h[3] is h_3_" in to_rtlil(net.build())


def test_changes_that_the_rule_does_not_give_are_listed():
    net = Builder("clash", ["h_0_", "q_"])
    net.output(net.neuron("q", 1, net.neuron("h[0]", 1, net.neuron("a b[1]", 1, "q_"))))
    assert renamings(net.build()) == [
        '# renamed neuron "a b[1]" to a_b_1_',
        '# renamed neuron "h[0]" to h_0__',
        '# renamed neuron "q" to q_2',
    ]


def test_an_unknown_family_is_refused():
    with pytest.raises(InputError, match=r"family must be one of .*, not 'ice4'; did you mean 'ice40'"):
        to_rtlil(load("xor"), family="ice4")
