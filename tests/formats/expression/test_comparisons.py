"""Comparisons, judged by Python's own arithmetic; and typing back what `explain` prints."""

import re
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp_hdl import Builder, InputError, Simulator, explain, load, verify
from mp_hdl.frontends.expressions import translation

SUMS = st.recursive(
    st.sampled_from([*"abcd0123", "0.5", "(a & b)", "(c | d)", "a*c"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from("+-"), inner),
        st.builds("{}*({})".format, st.integers(-3, 4), inner),
    ),
    max_leaves=6,
)


@given(SUMS, st.sampled_from([">=", ">", "<=", "<", "==", "!="]), SUMS)
def test_comparisons_mean_what_they_do_in_python(left, relation, right):
    text = f"{left} {relation} {right}"
    network = load(f"expr:y = {text}")
    rows = list(product((0, 1), repeat=len(network.inputs)))
    expected = [[int(eval(text, dict(zip(network.inputs, row, strict=True))))] for row in rows]
    assert Simulator(network).run(rows).tolist() == expected
    assert Simulator(network.source.reference()).run(rows).tolist() == expected
    assert len(network.neurons) == 1 or relation in ("==", "!=")


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("3*a + 2*b - c >= 3", "a & (b | ~c)"),
        ("3a + 2b \N{MINUS SIGN} c ≥ 3", "a & (b | ~c)"),
        ("~v & a + b + c >= 2 | w", "~v & majority(a, b, c) | w"),
        ("1 <= a + b + c <= 2", "any(a, b, c) & ~all(a, b, c)"),
        ("(a + b >= 2) + c", "a & b | c"),
        ("(a + b >= 2) + ~c >= 2", "a & b & ~c"),
        ("AB + CD >= 2", "all(AB, CD)"),
    ],
)
def test_comparisons_among_logic(text, other):
    assert verify(f"expr:y = {text}", f"expr:y = {other}").verdict == "proved"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = ~(a + b) + c >= 1", "inside a comparison + adds"),
        ("y = (a + b) * c >= 1", "a sum can only be multiplied by a number"),
        ("y <= a & b", "write = to define an output"),
        ("y = 1e-3*a + b >= 1", "'1e-3' may be one number, or a weight and an input"),
        ("y = a + b >= 1.5E+0", "or the product as 1.5*E+0"),
        ("y = 1_000*a + b >= 2", "'1_000' may be one number"),
        ("y = a + b >= 0x2", "'0x2' may be one number"),
        ("y = not a + b >= 2", "not may apply to the whole comparison, or to its first input"),
        ("y = a.b + c >= 2", "expected +, -, * or a comparison such as >=, not '.b + c >= 2'"),
        ("y = a\n  - b + c >= 1", "line 2, column 3: an equation must be on one line"),
        ("y = a b >= 1", "expected +, -, * or a comparison such as >="),
        ("y = " + "(" * 150 + "a" + " >= 1)" * 150, "the depth of nesting must be at most 200"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_comparisons(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(f"expr:{text}")


@pytest.mark.parametrize(
    "names", [("a", "b", "ab"), ("A", "B", "CD"), ("x[0]", "t", "any"), ("1GAT(0)", 'say "hi" #1', "or")]
)
def test_what_explain_prints_can_be_typed_back(names):
    for weights, threshold, vetoes in [
        ((2, 1, 1), 2, []),
        ((3, 2, -1), 3, []),
        ((1, 1, 0), 1, [names[2]]),
        ((-1, -1, -1), -1, []),
        ((0, 0, 0), 0, names),
    ]:
        net = Builder("net", names)
        net.output(
            "y", net.neuron("y", threshold, (), vetoes, weighted=dict(zip(names, weights, strict=True)))
        )
        rules = re.findall("yes, (.*)", str(explain(net)))
        assert rules
        for rule in rules:
            assert verify(net, f"expr:{rule}").verdict == "proved"
            assert len(load(f"expr:{rule}").neurons) == 1


def test_signs_and_weights_without_a_star():
    neuron = load("expr:y = +2e + 1.0x1 + +3*a - -b >= +3").neurons["y"]
    assert (neuron.weights, neuron.threshold) == ({"e": 2, "x1": 1, "a": 3, "b": 1}, 3)


def test_a_chain_is_not_constant_because_one_of_its_parts_always_holds():
    assert not load("expr:y = 0 <= a + b <= 1").source.remarks()
    assert "can never fire" in load("expr:y = 3 <= a + b <= 4").source.remarks()[0]


def test_the_evaluator_catches_a_wrong_weight(monkeypatch):
    translate = translation._Translator.translate
    monkeypatch.setattr(
        translation._Translator,
        "translate",
        lambda self, node: translate(self, replace(node, weights=node.weights[::-1])),
    )
    network = load("expr:3*a + 2*b - c >= 3")
    assert verify(network, network.source.reference()).verdict == "different"


def test_a_comparison_keeps_its_weights_unless_an_option_forbids_them():
    design = "expr:y = 5*a + 3*b - c >= 5"
    neuron = load(design).neurons["y"]
    assert (neuron.weights, neuron.threshold) == ({"a": 5, "b": 3, "c": -1}, 5)
    assert load(design, max_weight=1).info()["max_weight"] == 1
    assert load(design, method="dnf").classic
    for options in ({"max_weight": 1}, {"method": "dnf"}, {"timing": "cycle"}, {"stages": 2}):
        assert verify(load(design, **options), design).verdict == "proved"
