"""The panel in Amaranth's simulator, with a clock slowed until a press is a few dozen cycles."""

import random
from dataclasses import replace
from itertools import groupby

import pytest
from amaranth.sim import Simulator as RtlSimulator

import mp_hdl
from mp_hdl import Builder, Simulator
from mp_hdl.fpga.panel import Panel, shortest_period
from mp_hdl.fpga.panel_mode import counted_inputs
from tests.networks import random_network

DEBOUNCE = 14
STEADY = 24


class Hands:
    """Works a panel's contacts, and notes the LEDs at every cycle."""

    def __init__(self, ctx, panel):
        self._ctx, self._panel, self._rng = ctx, panel, random.Random(0)
        self.seen = []

    async def wait(self, cycles):
        for _ in range(cycles):
            await self._ctx.tick()
            self.seen.append(self._ctx.get(self._panel.outputs))
        return self.seen[-1]

    def set(self, inputs, step=0):
        self._ctx.set(self._panel.step, step)
        self._ctx.set(self._panel.inputs, inputs)

    async def move(self, contact, level):
        contact = self._panel.inputs[contact] if isinstance(contact, int) else getattr(self._panel, contact)
        for bounce in (level, 1 - level) * 2:
            self._ctx.set(contact, bounce)
            await self.wait(self._rng.randint(1, 5))
        self._ctx.set(contact, level)
        await self.wait(STEADY)

    async def tap(self, *contacts):
        for contact in contacts:
            await self.move(contact, 1)
            await self.move(contact, 0)

    @property
    def changes(self):
        return [value for value, _ in groupby(self.seen)]


def operate(design, period, *, at_power_up=0, one_shot=None):
    """Runs the decorated steps on a panel."""

    def run(steps):
        network = mp_hdl.load(design)
        counted = counted_inputs(network) if one_shot is None else one_shot
        panel = Panel(network, period=period, debounce=DEBOUNCE, one_shot=counted)

        async def bench(ctx):
            ctx.set(panel.inputs, at_power_up)
            hands = Hands(ctx, panel)
            await hands.wait(40)
            await steps(hands)

        simulator = RtlSimulator(panel)
        simulator.add_clock(1e-6)
        simulator.add_testbench(bench)
        simulator.run()

    return run


@pytest.mark.parametrize("period", [1, 2, 7, 64, 150, 600])
def test_counter_counts_each_bouncing_press_once(period):
    @operate("counter:4", period)
    async def _(hands):
        await hands.tap(*[0] * 12)
        await hands.move(0, 1)
        assert await hands.wait(11 * period + 10) == 13
        assert hands.changes == list(range(14))


def test_glitch_is_no_press():
    @operate("counter:4", 1)
    async def _(hands):
        for cycles in range(1, 12):
            hands.set(1)
            await hands.wait(cycles)
            hands.set(0)
            await hands.wait(STEADY)
        assert hands.changes == [0]


def test_reset_button_clears_the_state_and_the_waiting_presses():
    @operate("counter:4", 200)
    async def _(hands):
        await hands.tap(0, 0)
        assert await hands.wait(1600) == 2
        await hands.tap(0, 0, 0, "reset")
        assert await hands.wait(1600) == 0
        await hands.tap(0)
        assert await hands.wait(1400) == 1


def test_switch_that_is_on_at_power_up_is_a_level_and_no_press():
    @operate("counter:4", 3, at_power_up=1)
    async def _(hands):
        assert await hands.wait(100) == 0

    @operate("and:2", 3, at_power_up=3)
    async def _(hands):
        assert await hands.wait(100) == 1


@pytest.mark.parametrize(("taps", "changes"), [((1, 0), [0, 1]), ((0, 1), [0, 1, 0])])
def test_presses_between_two_ticks_keep_their_order(taps, changes):
    @operate("sr-latch", 500)
    async def _(hands):
        await hands.tap(*taps)
        await hands.wait(1600)
        assert hands.changes == changes


def test_gate_follows_held_buttons_and_never_joins_separate_presses():
    @operate("and:2", 300)
    async def _(hands):
        await hands.tap(0)
        await hands.move(1, 1)
        await hands.wait(900)
        assert hands.changes == [0]
        await hands.move(0, 1)
        await hands.wait(1200)
        assert hands.changes == [0, 1]
        await hands.move(1, 0)
        assert await hands.wait(400) == 0


def test_design_that_finds_edges_itself_sees_a_release_between_presses():
    net = Builder("edges", ["d"])
    rise = net.part("edge", mp_hdl.load("edge-detector"), d="d")["q"]
    net.output("q", net.part("counter", mp_hdl.load("counter:3"), c=rise)["q"])

    @operate(net.build(latency=5), 250)
    async def _(hands):
        await hands.tap(*[0] * 7)
        assert await hands.wait(4000) == 7


@pytest.mark.parametrize("period", [2, 3, 37, 101])
def test_no_timing_of_a_press_against_a_tick_loses_or_repeats_it(period):
    net = Builder("two", ["a", "b"])
    for name in net.inputs:
        net.output(f"count_{name}", net.part(f"{name}s", mp_hdl.load("counter:6"), c=name)["q"])
    rng = random.Random(period)

    @operate(net.build(latency=7), period, one_shot=["a", "b"])
    async def _(hands):
        before, counts = 0, [0, 0]
        for _ in range(90):
            hands.set(now := rng.randrange(4))
            counts = [count + ((now & ~before) >> bit & 1) for bit, count in enumerate(counts)]
            before = now
            await hands.wait(rng.randint(18, 26))
        assert await hands.wait(14 * period + STEADY) == counts[0] | counts[1] << 6


def test_press_that_comes_with_the_step_is_in_that_step():
    @operate("d-flip-flop", None)
    async def _(hands):
        hands.set(1, step=1)
        assert await hands.wait(2 * STEADY) == 1


def test_step_button_gives_one_tick_a_press():
    @operate("shift-register:4", None)
    async def _(hands):
        await hands.tap(0)
        assert await hands.wait(300) == 0
        await hands.tap("step", "step", 0, "step")
        await hands.move(0, 1)
        await hands.tap("step")
        assert hands.changes == [0, 0b1, 0b10, 0b101, 0b1011]


@pytest.mark.parametrize(("seed", "latency", "interval"), [(0, 1, 1), (1, 3, 3), (2, 5, 2), (3, 2, 4)])
def test_leds_show_the_answers_and_nothing_between(seed, latency, interval):
    network = replace(random_network(seed, inputs=2), declared_latency=latency, interval=interval)
    answers = Simulator(network, "reference").run([[1, 0]] * 40)
    expected = [value for value, _ in groupby([0, *(answers.astype(int) @ [1 << bit for bit in range(12)])])]

    @operate(network, shortest_period(network), at_power_up=0b01, one_shot=[])
    async def _(hands):
        await hands.wait(50)
        assert len(hands.changes) > 1
        assert hands.changes == expected[: len(hands.changes)]


@pytest.mark.parametrize(
    ("design", "counted"),
    [
        ("counter:8", ["c"]),
        ("toggle", ["t"]),
        ("ring-counter:5", ["c"]),
        ("modulo-counter:3", ["c"]),
        ("sr-latch", []),
        ("gated-latch", []),
        ("jk-flip-flop", []),
        ("shift-register:4", []),
        ("majority:3", []),
    ],
)
def test_which_inputs_count_presses(design, counted):
    assert counted_inputs(mp_hdl.load(design)) == counted
