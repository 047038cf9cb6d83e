"""Faults seeded in the compilers of patterns and state machines. The proof that `build` runs must catch each."""

import pytest

from mp_hdl import StateMachine, build, load
from mp_hdl.boolean.cubes import Cube
from mp_hdl.frontends.automata import (
    chains,
    classes,
    matchers,
    recurrence,
    rewriting,
    schedule,
    terms,
    thompson,
)
from mp_hdl.frontends.automata.counters import Follows
from mp_hdl.frontends.automata.patterns import Anchor, Concatenation
from mp_hdl.verification.proof import abc
from mp_hdl.verification.proof.answers import source_link
from tests.verification.test_compiler_faults import wrap

PATTERN = r"regex:(?i)^x|[^b-y](ab?)*c{2,3}|[é-ü]"


# Every anchor and every kind of counter. A difference in a count lies too deep for random inputs.
RULES = [r"\bkey=[0-9]{20}\b", r"id.{0,17}\Bz$", "pin[a-y]{18,}!", r"(?m:^)end$\n", r"(ab|cb)d\Z"]


def combination_lock():
    lock = StateMachine("lock", inputs=["a", "b"], outputs=["open", "busy"])
    lock.add("idle", "one", when="10")
    lock.add("one", "two", when="01", output="01")
    lock.add("two", "free", when="11", output="01")
    lock.add("free", output="10")
    lock.add("*", "idle", when="00")
    return lock


def without_anchors(right, nfa, pattern, entry):
    return right(nfa, Concatenation([]) if isinstance(pattern, Anchor) else pattern, entry)


PATTERN_FAULTS = {
    "case is kept": (classes, "_other_case", lambda right, ranges: []),
    "a complement loses a range": (classes, "_complement", lambda right, *given: right(*given)[1:]),
    "UTF-8 loses a character": (classes, "_utf8_sequences", lambda right, low, high: right(low + 1, high)),
    "a repeat is too long": (
        rewriting,
        "_repeat",
        lambda right, body, least, most: right(body, least, most and most + 1),
    ),
    "all is nullable": (rewriting, "nullable", lambda right, pattern: True),
    "anchors hold everywhere": (thompson.EpsilonNfa, "walk", without_anchors),
    "a decoder takes one byte more": (matchers, "isop", lambda right, rows, n: right(rows | 1 << 7, n)),
}


def miscounting(follows):
    def fault(right, recurrence, name, counter, *others):
        longer = counter._replace(length=counter.length + (counter.follows is follows))
        return right(recurrence, name, longer, *others)

    return matchers, "build_counter", fault


def with_anchor(anchor, replacement):
    return (
        thompson.EpsilonNfa,
        "walk",
        lambda right, nfa, pattern, entry: right(nfa, replacement if pattern is anchor else pattern, entry),
    )


PACKET_FAULTS = {
    **{f"a counter of the {follows.name} match is long": miscounting(follows) for follows in Follows},
    "matches cross packets": (
        matchers._Matcher,
        "_guard",
        lambda right, self, allowed, not_first: right(self, allowed, not_first=False),
    ),
    "$ forgets the final newline": with_anchor(Anchor.LAST_LINE_END, Anchor.END),
    "$ takes any newline": with_anchor(Anchor.LAST_LINE_END, Anchor.LINE_END),
    r"\B holds everywhere": with_anchor(Anchor.NO_BOUNDARY, Concatenation([])),
    "the answer is a byte late": (matchers._Matcher, "_finished", lambda right, self, network: network),
}
MACHINE_FAULTS = {
    "a row is lost": (
        StateMachine,
        "rows_by_state",
        lambda right, machine: ((state, rows[:-1]) for state, rows in right(machine)),
    ),
    "a cube loses its zeros": (
        recurrence.Recurrence,
        "literals",
        lambda right, gates, cube: right(gates, Cube(cube.ones, 0)),
    ),
    "different states are merged": (terms, "_equivalent", lambda right, *given: [0, 1, 1, 3]),
    "inhibitors are lost": (
        schedule,
        "_neuron",
        lambda right, gate, *given, **options: right(gate._replace(zeros=()), *given, **options),
    ),
}


@pytest.fixture(autouse=True)
def no_cached_classes():
    classes.lowered.cache_clear()
    yield
    classes.lowered.cache_clear()


@pytest.fixture
def rules(tmp_path):
    (path := tmp_path / "rules.regex").write_text("\n".join(RULES))
    return path


def verdict(design, **options):
    return source_link("claim", load(design, **options)).verdict


@pytest.mark.parametrize("timing", ["strict", "cycle"])
@pytest.mark.parametrize("design", [PATTERN, combination_lock()], ids=["pattern", "machine"])
def test_the_compilers_as_they_are_are_proved(design, timing):
    assert verdict(design, timing=timing) == "proved"


@pytest.mark.parametrize("fault", PATTERN_FAULTS)
def test_a_fault_in_a_patterns_compiler_is_caught(monkeypatch, fault):
    wrap(monkeypatch, *PATTERN_FAULTS[fault])
    assert verdict(PATTERN) == "different"


@pytest.mark.parametrize("fault", PACKET_FAULTS)
def test_a_fault_in_packets_anchors_or_counters_is_caught(monkeypatch, rules, fault):
    wrap(monkeypatch, *PACKET_FAULTS[fault])
    assert verdict(rules) == "different"


def test_a_counter_where_matches_overlap_is_caught(monkeypatch):
    monkeypatch.setattr(chains, "_may_overlap", lambda states, chain: False)
    assert verdict(r"regex:(?m)^USER\s[^\n]{30}") == "different"


def test_a_rule_set_is_proved_without_abc(monkeypatch, rules):
    monkeypatch.delattr(abc, "ask")
    assert load(rules).source.counted and verdict(rules) == verdict(rules, timing="cycle") == "proved"


@pytest.mark.parametrize("timing", ["strict", "cycle"])
@pytest.mark.parametrize("fault", MACHINE_FAULTS)
def test_a_fault_in_a_machines_compiler_is_caught(monkeypatch, fault, timing):
    wrap(monkeypatch, *MACHINE_FAULTS[fault])
    assert verdict(combination_lock(), timing=timing) == "different"


@pytest.mark.parametrize(
    ("design", "fault"),
    [
        ("regex:key=[0-9]{6,8};", PATTERN_FAULTS["a repeat is too long"]),
        (combination_lock(), MACHINE_FAULTS["different states are merged"]),
    ],
    ids=["pattern", "machine"],
)
def test_build_fails_on_such_a_fault(monkeypatch, tmp_path, design, fault):
    wrap(monkeypatch, *fault)
    result = build(design, tmp_path)
    assert any(check.difference for check in result.checks) or result.proof.difference
    assert not result.passed
