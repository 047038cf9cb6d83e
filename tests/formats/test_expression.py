from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp_hdl import InputError, Simulator, load


def column(design, **options):
    network = load(design, **options)
    rows = list(product((0, 1), repeat=len(network.inputs)))
    return network, rows, Simulator(network).run(rows).tolist()


PYTHON = {
    "at_least": lambda k, *bits: int(sum(bit & 1 for bit in bits) >= k),
    "at_most": lambda k, *bits: int(sum(bit & 1 for bit in bits) <= k),
    "exactly": lambda k, *bits: int(sum(bit & 1 for bit in bits) == k),
}
FORMULAS = st.recursive(
    st.sampled_from("abcde01"),
    lambda inner: st.one_of(
        st.builds("~{}".format, inner),
        st.builds("({})".format, inner),
        st.builds("{} {} {}".format, inner, st.sampled_from("&|^"), inner),
        st.builds(
            "{}({}, {})".format,
            st.sampled_from(list(PYTHON)),
            st.integers(-1, 3),
            st.lists(inner, min_size=1, max_size=4).map(", ".join),
        ),
    ),
    max_leaves=12,
)


@given(FORMULAS, st.sampled_from([{}, {"timing": "cycle"}, {"weighted": True}, {"method": "dnf"}]))
def test_formulas_mean_what_they_do_in_python(text, options):
    network, rows, answers = column(f"expr:{text}", **options)
    assert answers == [[eval(text, PYTHON | dict(zip(network.inputs, row, strict=True))) & 1] for row in rows]
    assert network.classic or options.get("weighted")


@pytest.mark.parametrize("text", ["a && !b || c", "a*b' + c", "a AND NOT b OR c", "a ∧ ¬b \N{LOGICAL OR} c"])
def test_other_notations(text):
    assert column(f"expr:{text}")[2] == column("expr:a & ~b | c")[2]


def test_outputs_may_use_earlier_ones_and_form_a_bus():
    network, rows, answers = column("expr:s[0] = x[1] ^ x[0]; s[1] = any(x[0:2]) & ~s[0];")
    assert (network.inputs, list(network.outputs)) == (("x[0]", "x[1]"), ["s[0]", "s[1]"])
    assert answers == [[sum(row) % 2, sum(row) // 2] for row in rows]


def test_a_trigger_with_a_veto_is_one_neuron():
    network = load("expr:at_least(3, x[0:64]) & ~veto")
    rows = np.zeros((3, 65), int)
    rows[:, :2] = rows[1:, 63] = rows[2, 64] = 1
    assert len(network.neurons) == 1
    assert Simulator(network).run(rows).ravel().tolist() == [0, 1, 0]


def test_nesting_up_to_the_limit():
    assert column("expr:" + "any(" * 200 + "a" + ")" * 200)[2] == [[0], [1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a &", "column 4: expected a name, a constant, ~ or (, not the end"),
        ("(a b)", "column 4: expected an operator or ), not 'b)'"),
        ("atleast(2, a, b)", "column 1: there is no function 'atleast'; did you mean 'at_least'?"),
        ("y = a; y = b", "each output needs its own name, but 'y' is repeated"),
        ("q = q | s", "'q' is read before it is defined; an expression cannot feed back"),
        ("any(x[7:0])", "the slice x[7:0] is empty; x[0:8] means x[0] to x[7]"),
        ("any(x[0:999999999])", "the width of a slice must be at most 1,000,000, not 999,999,999"),
        ("(" * 5000, "the depth of nesting must be at most 200, not 201"),
        ("", "the expression is empty; write one as in expr:y = a & ~b"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_expressions(text, message):
    with pytest.raises(InputError) as error:
        load(f"expr:{text}")
    assert str(error.value) == f"expr: {message}"
