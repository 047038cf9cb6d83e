"""Temporal expressions, judged by running their text in Python."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest

from mp_hdl import InputError, Simulator, load, simulate, verify
from mp_hdl.frontends.expressions import translation

HEAT = "heat(t) = warm(t-1) | cool(t-3) & ~cool(t-2); cold(t) = cool(t-1) & cool(t-2)"


def by_python(text, inputs, rows):
    """Row k has the outputs at time k+1."""
    equations = {
        name: (int(ahead or 0), body)
        for name, ahead, body in re.findall(r"(\w+)\(t(\+\d)?\) = ([^;]+)", text)
    }

    @cache
    def value(name, time):
        if name in inputs:
            return rows[time][inputs.index(name)] if time >= 0 else 0
        ahead, body = equations[name]
        if time < min(ahead, 1):
            return 0
        return eval(body, functions | {"t": time - ahead}) & 1

    functions = {name: lambda time, name=name: value(name, time) for name in [*inputs, *equations]}
    return [[value(name, row + 1) for name in equations] for row in range(len(rows))]


def random_text(rng):
    outputs = ["p", "q", "r"][: rng.randint(1, 3)]

    def formula(depth, ahead, above):
        if depth == 0 or rng.random() < 0.15:
            name = rng.choice(["a", "b", "c", *outputs])
            delay = rng.choice([0, 0, 1] if name in above else [1, 1, 2, 3])
            return f"{rng.choice(['', '', '~'])}{name}(t{ahead - delay:+})"
        return f"{rng.choice(['', '', '~'])}({formula(depth - 1, ahead, above)} {rng.choice('&&||^')} {formula(depth - 1, ahead, above)})"

    equations = []
    for at, name in enumerate(outputs):
        ahead = rng.choice([0, 0, 1, 2])
        equations.append(
            f"{name}(t{f'+{ahead}' if ahead else ''}) = {formula(rng.randint(0, 3), ahead, outputs[:at])}"
        )
    return "; ".join(equations)


def assert_means_its_text(text, **options):
    network, rng = load(f"expr:{text}", **options), Random(0)
    rows = [[rng.getrandbits(1) for _ in network.inputs] for _ in range(60)]
    expected = by_python(text, network.inputs, rows)
    assert Simulator(network, "reference").run(rows).tolist() == expected
    assert Simulator(network.source.reference(), "reference").run(rows).tolist() == expected
    return network


@pytest.mark.parametrize("seed", range(60))
def test_random_equations(seed):
    network = assert_means_its_text(random_text(Random(seed)))
    assert network.strict and network.classic


@pytest.mark.parametrize(
    "options", [{"timing": "cycle"}, {"weighted": True}, {"max_fanin": 2}, {"max_weight": 1}], ids=str
)
@pytest.mark.parametrize("seed", range(100, 108))
def test_random_equations_with_options(seed, options):
    info = assert_means_its_text(random_text(Random(seed)), **options).info()
    assert all(info[bound] <= options[bound] for bound in options.keys() & {"max_fanin", "max_weight"})


@pytest.mark.parametrize(
    ("text", "neurons", "latency"),
    [
        (HEAT, 4, 1),
        ("q(t+1) = (s(t) | q(t)) & ~r(t)", 1, 1),
        ("q(t+1) = q(t) ^ x(t)", 3, 2),
        ("q(t+1) = ~q(t) & ~x(t)", 1, 1),
        ("y(t) = a(t-5)", 5, 1),
        ("y(t) = " + " | ".join(f"x{at}(t-2) & ~x{at + 1}(t-2)" for at in range(16)), 17, 1),
        ("y(t) = a(t-3) & b(t-3) & c(t-3)", 3, 1),
        ("y(t) = a(t-1) ^ b(t-1)", 3, 2),
        ("y(t) = a(t-2) ^ b(t-2)", 3, 1),
        ("y(t) = a(t-1) & (b(t-2) ^ c(t-2))", 3, 1),
        ("y(t) = a(t-1) ^ b(t-1) ^ c(t-1) ^ d(t-1)", 9, 2),
        ("y(t) = ~a(t-1) | b(t-2)", 4, 2),
        ("s(t+1) = a(t) ^ b(t) ^ c(t); c(t+1) = a(t) & b(t) | c(t) & (a(t) | b(t))", 7, 2),
    ],
)
def test_the_least_latency(text, neurons, latency):
    network = assert_means_its_text(text)
    assert (network.latency, network.interval) == (latency, 1)
    assert len(network.neurons) <= neurons


def test_the_heat_illusion_from_a_file(cli):
    Path("heat.expr").write_bytes(
        ("\ufeff# McCulloch and Pitts\r\n\r\n" + HEAT.replace("; ", "  # hot\r\n")).encode()
    )
    assert cli("sim", "heat.expr", "--set", "warm=0", "cool=010000") == (
        0,
        "heat,cold\n0,0\n0,0\n0,0\n1,0\n0,0\n0,0\n",
        "",
    )
    assert cli("verify", "heat.expr", "heat-illusion").status == cli("build", "heat.expr").status == 0
    assert Path("build/heat/heat.v").exists()


def test_extra_latency_is_said(cli):
    assert (
        "come 1 tick later than written: the latency is 2" in cli("info", "expr:y(t) = a(t-1) ^ b(t-1)").err
    )


def test_a_loop_too_wide_for_a_table_takes_longer_steps(cli):
    wide = " | ".join(f"x{at}(t) & x{at + 1}(t)" for at in range(0, 14, 2))
    assert assert_means_its_text(f"q(t+1) = q(t) ^ ({wide})").interval > 1
    assert "each step of t takes" in cli("info", f"expr:q(t+1) = q(t) ^ ({wide})").err


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("Q(t+1) = (S + Q) R'", "sr-latch"),
        ("q(T + 1) = (s(T) + q(T)) r'(T)", "sr-latch"),
        ("q(t) = t(t \N{MINUS SIGN} 1) xor q(t \N{MINUS SIGN} 1)", "toggle"),
        ("y(t) = at_least(3, x[0:64](t-1))", "at-least:3,64"),
        ("q[0](t+1) = d(t); q[1](t+1) = q[0](t)", "shift-register:2"),
        ("parity(t+1) = parity(t) ^ x(t)", "toggle"),
        ("q(t+1) = d(t) - d(t-1) >= 1", "edge-detector"),
    ],
)
def test_ways_to_write_time(text, other):
    assert verify(f"expr:{text}", other, by_position=True).verdict == "proved"


def test_an_equation_for_t_holds_at_time_0():
    assert simulate("expr:q(t+1) = ~q(t) & ~x(t)", {"x": "0000"})["q"] == [1, 0, 1, 0]
    assert simulate("expr:q(t) = ~q(t-1) & ~x(t-1)", {"x": "0000"})["q"] == [0, 1, 0, 1]


def test_the_proof_catches_a_wrong_delay(monkeypatch):
    def one_tick_more(source):
        found = translation.translated(source)
        return found._replace(
            past={leaf: past._replace(delay=past.delay + 1) for leaf, past in found.past.items()}
        )

    monkeypatch.setattr("mp_hdl.frontends.expressions.compiler.translated", one_tick_more)
    network = load(f"expr:{HEAT}")
    assert verify(replace(network, source=None), network.source.reference()).verdict == "different"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "y(t) = a(t)",
            "column 8: a neuron answers one tick later, so y(t) cannot read 'a(t)'; the latest that it can read is a(t-1)",
        ),
        ("y = a(t-1)", "column 1: other signals have a time, so write y(t) or y(t+1) here"),
        (
            "y(t) = a(t-1)\nz(t) = a(n-1)",
            "line 2, column 9: expected a time such as (t), (t-1) or (t+1), or an operator, not '(n-1)'",
        ),
        (
            "y(t+1) = (a | b)(t)",
            "column 17: a time belongs to one signal, so give each its own, as in a(t) | b(t)",
        ),
        ("y(t) = a(t-999999)", "a delay must be at most 100,000, not 999,999"),
    ],
)
def test_bad_times(text, message):
    with pytest.raises(InputError) as error:
        load(f"expr:{text}")
    assert str(error.value) == f"expr: {message}"


def test_the_sign_of_mcculloch_and_pitts_defines_an_output():
    assert verify(f"expr:{HEAT.replace('=', '≡')}", "heat-illusion").verdict == "proved"
