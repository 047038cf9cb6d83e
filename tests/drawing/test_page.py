"""The live page, driven in headless Chromium as a reader would drive it."""

import random
import re
import subprocess
from dataclasses import replace
from html import unescape

import pytest
from playwright.sync_api import sync_playwright

import mp_hdl
from mp_hdl import Network, NeuronSpec
from mp_hdl.api.page import report_html
from mp_hdl.drawing.diagram import diagram_of
from mp_hdl.ir.hardware_options import HardwareOptions
from mp_hdl.ir.interface import interface_of
from mp_hdl.simulation.reference import fires
from tests.networks import NAMES, oddly_named, random_network, timeline

FLAGS = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
# What the page shows at the cursor.
SHOWN = """() => {
    const lit = selector => [...document.querySelectorAll(selector)].map(element => element.id);
    const waves = [...document.querySelectorAll("#waveform svg")].slice(1).map(svg => svg.ariaLabel);
    return {values: [...run.now], on: lit("#diagram .on"), firing: lit("#diagram .firing"), waves};
}"""


@pytest.fixture(scope="module")
def tab(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS.split())
        yield browser.new_page(has_touch=True)


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a design's page. A script's error, or a request for anything else, fails the test."""
    path, faults = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
    }

    def open_page(design, width=1280, height=720, theme="light"):
        mp_hdl.export(design, path)
        tab.set_viewport_size({"width": width, "height": height})
        tab.emulate_media(color_scheme=theme)
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def huge_weights():
    """Doubles would round these, and give the wrong answer when both inputs are 1."""
    neurons = {
        "up": NeuronSpec(1, weighted={"a": 2**62, "b": 1 - 2**62}),
        "short": NeuronSpec(2**62, weighted={"a": 2**62 - 1, "up": 1}, registered=False),
    }
    return Network("huge", ["a", "b"], {"y": "short"}, neurons)


def turnstile():
    machine = mp_hdl.StateMachine("turnstile", ["coin", "push"], ["open"])
    machine.add("locked", "free", when={"coin": 1}, output={"open": 1})
    return machine.add("free", "locked", when={"push": 1})


DESIGNS = {
    **{
        name: lambda name=name: name
        for name in ("sr-latch", "xor:textbook", "counter:3", "adder:3", "delay:5")
    },
    "pattern": lambda: "regex:a[0-9]+c",
    "machine": turnstile,
    "cycle timing": lambda: mp_hdl.load("parity:5", timing="cycle"),
    "huge weights": huge_weights,
    "odd names": oddly_named,
    "feedback": lambda: random_network(1),
    "unequal paths": lambda: random_network(2, feedback=False),
    "stages": lambda: replace(random_network(3, feedback=False, unregistered=0), stages=3),
    "interval": lambda: replace(random_network(4), interval=3, declared_latency=4),
    "groups": lambda: random_network(5, neurons=100),
}


def drive(page, network, samples, seed=0):
    """Switch the inputs and step, and compare all that is shown at each tick with the reference model."""
    rng, diagram = random.Random(seed), diagram_of(network)
    rows = [[rng.getrandbits(1) for _ in network.inputs] for _ in range(samples)]
    expected = timeline(network, [row for row in rows for _ in range(network.interval)])
    seen = page.evaluate(
        """([names, rows, interval]) => {
            const switches = [...document.querySelectorAll("#inputs button")], seen = [];
            document.getElementById("reset").click();
            for (const row of rows) {
                for (const button of switches)
                    if ((button.ariaPressed === "true") !== Boolean(row[names.indexOf(button.ariaLabel)])) button.click();
                for (let tick = 0; tick < interval; tick++) {
                    seen.push((SHOWN)());
                    document.getElementById("step").click();
                }
            }
            return seen;
        }""".replace("SHOWN", SHOWN),
        [list(network.inputs), rows, network.interval],
    )
    for tick, (shown, values) in enumerate(zip(seen, expected, strict=True)):
        assert shown["values"] == [values[name] for name in network.signals()], tick
        on, firing = set(), set()
        for at, (kind, _, _, signals) in enumerate(diagram.shapes):
            if any(values[name] for name in (signals[-1:] if kind == "delay" else signals)):
                on.add(f"shape{at}")
            if kind in ("neuron", "unregistered", "delay") and fires(network.neurons[signals[0]], values):
                firing.add(f"shape{at}")
        for at, line in enumerate(diagram.lines):
            source, target = diagram.shapes[line.source], diagram.shapes[line.target]
            read = set(target.signals)
            if line.kind != "output":
                read = {name for neuron in target.signals for name in network.neurons[neuron].sources}
            assert set() < set(line.signals) <= read & set(source.signals)
            if any(values[name] for name in line.signals):
                on.add(f"line{at}")
        assert (set(shown["on"]), set(shown["firing"])) == (on, firing), tick
        for wave in shown["waves"]:
            name, first, columns = re.fullmatch(r"(.*) from tick (\d+): (.*)", wave).groups()
            if (signal := network.outputs.get(name, name)) in values:
                assert columns.split() == [str(now[signal]) for now in expected[int(first) : tick + 1]]


@pytest.mark.parametrize("name", DESIGNS)
def test_all_that_is_shown_follows_the_reference_model(name, opened):
    network = mp_hdl.load(DESIGNS[name]())
    drive(opened(network), network, 16)


def test_stages_start_with_their_unregistered_neurons_settled(opened):
    neurons = {"not": NeuronSpec(0, [], ["a"], registered=False), "y": NeuronSpec(1, ["not"])}
    network = Network("staged", ["a"], {"y": "y"}, neurons, stages=3)
    expected = [values["y"] for values in timeline(network, [[1]] * 5)]
    shown = opened(network).evaluate("run.load([[1]], 4, 0), run.ticks.map(values => values.at(-1))")
    assert shown == expected == [0, 1, 1, 0, 0]


def test_the_comparison_finds_a_wrong_page(opened):
    with pytest.raises(AssertionError):
        drive(opened("or:2"), mp_hdl.load("and:2"), 16)


def test_mouse_touch_and_keyboard(opened):
    page = opened("sr-latch")
    page.click("#reset")
    page.tap("#inputs button >> nth=0")
    assert page.inner_text("#outputs") == "q = 0"
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#outputs") == "q = 1"
    page.click("#shape1")  # The input r, in the diagram.
    assert page.inner_text("#reasons").split("\n\n") == [
        "1 now. At tick 0, count 1 (s +1) reaches threshold 1.",
        "0 at tick 2. Now, count 2 (s +1, q +1) reaches threshold 1, but it is vetoed by r.",
    ]
    page.click("#step")
    assert (page.inner_text("#when"), page.inner_text("#outputs")) == ("tick 2 of 2", "q = 0")
    page.click("#back")
    assert (page.inner_text("#when"), page.inner_text("#outputs")) == ("tick 1 of 2", "q = 1")
    page.keyboard.press("2")
    assert page.inner_text("#when") == "tick 1 of 1"
    page.click("#play")
    page.wait_for_function("run.cursor >= 2")
    assert page.inner_text("#outputs") == "q = 1"


def test_a_bus_takes_a_number(opened):
    page = opened(mp_hdl.load("adder:3", timing="cycle"))
    page.click("#reset")
    for name, text in (("a", "5"), ("b", "0b10"), ("b", "8")):
        field = page.get_by_label(f"{name} as a number")
        field.fill(text)
        field.press("Enter")
    assert field.evaluate("field => field.validationMessage") == "b must be a whole number from 0 to 7."
    page.click("#step")
    assert "sum = 7 (111)" in page.inner_text("#outputs")


def test_typing_a_text(opened):
    page = opened("regex:<b>+é")
    assert page.inner_text("#patterns") == "Pattern <b>+é"
    page.fill("#text", "x<b>>é <b")
    assert page.inner_text("#matches") == "A match ends at byte 7."
    assert page.locator("#tape span").all_inner_texts() == [*"x<b>>", "\\xc3", "\\xa9", *"␣<b"]


def test_a_state_machine_shows_its_state(opened):
    page = opened(turnstile())
    page.click("#reset")
    states = []
    for key in "1122":
        page.keyboard.press(key)
        page.keyboard.press("ArrowRight")
        states.append(page.text_content("#states .node.on").strip())
    assert states == ["free", "free", "locked", "locked"]
    assert page.inner_text("#state").startswith("State locked.")


def test_names_stay_text(opened):
    page = opened(oddly_named())
    assert (page.locator("img").count(), page.inner_text("h1")) == (0, NAMES[2])
    assert page.locator("#picked option").all_inner_texts() == NAMES[2:4]


def wide_names():
    net = mp_hdl.Builder("名前" * 20, ["入力信号" * 6, "W" * 60])
    net.output("出力信号" * 6, net.neuron("ニューロン" * 5, 2, ["入力信号" * 6, "W" * 60]))
    return net.build()


@pytest.mark.parametrize("design", ["adder:4", "regex:ab+c", turnstile(), wide_names()], ids=str)
def test_it_fits_a_laptop_and_a_phone(design, opened):
    page = opened(design)
    for part in ("#diagram svg", "#outputs"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 720
    page = opened(design, 390, 844)
    outside = """[...document.querySelectorAll("main *")].filter(element => {
        const box = element.getBoundingClientRect(), frame = element.ownerSVGElement?.getBoundingClientRect();
        return box.width && (box.left < (frame?.left ?? 0) - 1 || box.right > (frame?.right ?? 390) + 1);
    }).map(element => element.outerHTML)"""
    assert page.evaluate(outside) == []
    assert page.locator("svg:not([aria-label])").count() == 0


def test_the_dark_theme(opened):
    colours = """["body", "#shape2 .left", "#shape2 text"].map(selector => {
        const style = getComputedStyle(document.querySelector(selector));
        return Number((selector === "body" ? style.backgroundColor : style.fill).match(/\\d+/)[0]) > 128;
    })"""
    assert opened("and:2").evaluate(colours) == [True, True, False]
    assert opened("and:2", theme="dark").evaluate(colours) == [False, False, True]


def test_a_large_design_gets_its_summary(opened):
    page = opened("delay:4000")
    assert "4000" in page.inner_text("#findings")
    assert (page.locator("script").count(), page.locator("#layers svg").count()) == (0, 1)


@pytest.mark.parametrize("options", [{}, {"stream": True, "enable": True}, {"axis": True}], ids=str)
def test_the_reports_instance_compiles_against_the_verilog(options, program, tmp_path):
    network = mp_hdl.load("adder:2")
    html = report_html(network, [], interface_of(network, HardwareOptions(**options)))
    instance = unescape(re.search(r'<pre id="instance">(.*?)</pre>', html, re.DOTALL)[1])
    verilog = mp_hdl.rtl.to_verilog(network, **options)
    (tmp_path / "all.v").write_text(
        f"{verilog}module mine(input clk, rst, aclk, aresetn);\n{instance}\nendmodule\n"
    )
    finished = subprocess.run([program("iverilog"), "-Wportbind", "all.v"], cwd=tmp_path, capture_output=True)
    assert (finished.returncode, finished.stderr) == (0, b"")
