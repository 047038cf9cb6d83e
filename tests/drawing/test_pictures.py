import os
import re
import subprocess
import tempfile
from html import unescape
from xml.etree import ElementTree

import pytest
from vcd.reader import TokenKind, tokenize

import mp_hdl
from mp_hdl.circuits import CIRCUITS
from mp_hdl.drawing.diagram import diagram_of
from mp_hdl.drawing.report import report_html
from tests.networks import random_network

NAMES = ['<b>&lt;\\N"', "]]></text>", "</script><img>", "$end {{7*7}}", "é\\"]


def texts(svg):
    return [
        text.text.strip("\N{FIGURE SPACE}")
        for text in ElementTree.fromstring(svg).findall(".//{*}text")
        if text.text
    ]


def oddly_named():
    net = mp_hdl.Builder(NAMES[2], NAMES[:2])
    net.neuron(NAMES[2], -3, weighted={NAMES[0]: -2, NAMES[1]: 1000})
    net.output(NAMES[4], net.neuron(NAMES[3], 1, NAMES[2], inhibitory=NAMES[0]))
    return net.build()


def test_minskys_notation(cli, tmp_path):
    assert (
        cli("export", "sr-latch", "-o", "latch.svg").status
        == cli("export", "sr-latch", "-o", "latch.dot").status
        == 0
    )
    svg = (tmp_path / "latch.svg").read_text(encoding="utf-8")
    assert svg == mp_hdl.load("sr-latch")._repr_svg_()
    assert sorted(texts(svg)) == ["1", "q", "r", "s"]
    assert svg.count("stroke-dasharray") == (tmp_path / "latch.dot").read_text().count("arrowhead=odot") == 1


@pytest.mark.parametrize("entry", CIRCUITS, ids=lambda entry: entry.usage)
def test_no_two_neurons_overlap_and_none_is_lost(entry):
    network = mp_hdl.load(entry.usage.replace("K", "2").replace("N", "3"))
    drawn = [
        name
        for shape in diagram_of(network).shapes
        if shape.kind not in ("input", "output")
        for name in shape.signals
    ]
    assert sorted(drawn) == sorted(network.neurons)
    circles = ElementTree.fromstring(network._repr_svg_()).findall(".//{*}g[@class='node']/{*}ellipse")
    centres = [complex(float(circle.get("cx")), float(circle.get("cy"))) for circle in circles]
    assert all(abs(a - b) > 36 for at, a in enumerate(centres) for b in centres[:at])


def test_delay_chains_fold():
    assert "delay 500" in texts(mp_hdl.load("delay:500")._repr_svg_())


@pytest.mark.parametrize("feedback", [False, True])
def test_a_large_network_is_a_few_groups(feedback):
    diagram = diagram_of(random_network(0, neurons=600, feedback=feedback))
    groups = [shape for shape in diagram.shapes if shape.kind == "group"]
    assert sum(len(group.signals) for group in groups) == 600
    assert len(diagram.shapes) <= 14 and len(diagram.lines) <= 25


def test_names_and_weights_are_shown_as_they_are():
    assert {*NAMES, "-2", "1000", "-3"} <= set(texts(oddly_named()._repr_svg_()))
    run = mp_hdl.simulate(oddly_named(), [[0, 1], [1, 0]], ticks=True)
    assert {*NAMES} - {NAMES[3]} <= set(texts(run._repr_svg_()))


def test_state_diagrams(cli, tmp_path):
    assert cli("states", "toggle", "-o", "toggle.svg").status == 0
    labels = texts((tmp_path / "toggle.svg").read_text(encoding="utf-8"))
    assert sorted(label for label in labels if "t" in label) == ["!t", "!t / q", "t", "t / q"]


def test_waveforms_show_buses_as_numbers():
    run = mp_hdl.simulate("counter:2", {"c": "11011"})
    assert run["q"] == [1, 2, 2, 3, 0]
    assert str(run).splitlines()[::2] == [
        "sample  0  1  2  3  4",
        "c       ██████▁▁▁██████",
        "q       │1 │2    │3 │0",
    ]
    assert texts(run._repr_svg_())[-5:] == ["q", "1", "2", "3", "0"]
    assert max(map(len, mp_hdl.simulate("counter:9", {"c": "1" * 300}).waveform(60).splitlines())) <= 60


def changes_in(path):
    names, changes, now = {}, {}, 0
    with path.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.VAR:
                names[token.var.id_code] = token.var.reference
            elif token.kind is TokenKind.CHANGE_TIME:
                now = token.time_change
            elif token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
                changes.setdefault(names[token.data.id_code], []).append((now, int(token.data.value)))
    return changes


def test_vcd_has_inputs_before_the_edge_and_answers_after_it(tmp_path):
    mp_hdl.simulate("shift-register:2", {"d": "110"}).write_vcd(tmp_path / "run.vcd")
    changes = changes_in(tmp_path / "run.vcd")
    assert (changes["d"], changes["q"]) == ([(0, 1), (20, 0)], [(0, 0), (5, 1), (15, 3), (25, 2)])
    mp_hdl.simulate(oddly_named(), [[0, 1]], ticks=True).write_vcd(tmp_path / "odd.vcd")
    assert len(changes_in(tmp_path / "odd.vcd")) == 6


@pytest.fixture
def browse(program, tmp_path):
    """Opens a report in Chromium, runs a script there, and returns what the script gave."""

    def run(html, script):
        probe = f"<script>document.body.dataset.result = (() => {{ {script} }})()</script>"
        (tmp_path / "report.html").write_text(html.replace("</body>", probe + "</body>"), encoding="utf-8")
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync --dump-dom"
        flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command = [program("chromium"), *flags.split(), f"--user-data-dir={tempfile.mkdtemp(dir=tmp_path)}"]
        page = subprocess.run(
            [*command, (tmp_path / "report.html").as_uri()], capture_output=True, timeout=120, check=True
        )
        return unescape(re.search(r'data-result="(.*?)"', page.stdout.decode())[1])

    return run


def test_the_report_steps_through_the_ticks(browse):
    html = report_html(mp_hdl.load("and:2"), [("check", "passed")])
    script = """
        const seen = [];
        for (let tick = 0; tick < 4; tick++) {
            element("next").click();
            const on = [...document.querySelectorAll(".node.on")].map(node => node.id.slice(5));
            seen.push(on.sort().join("") + "@" + columns.findIndex(column => column.matches(".now")));
        }
        element("back").click();
        return [...seen, element("when").textContent];"""
    assert browse(html, script) == "@0,1@1,0@2,0123@3,after tick 2"
    assert not re.search(r"(src|href)=|url\(|@import", html)


def test_names_stay_text_in_the_report(browse):
    html = report_html(oddly_named(), [("inputs", NAMES[2])])
    script = 'return [document.images.length, document.querySelector("h1").textContent, element("when").textContent]'
    assert browse(html, script) == f"0,{NAMES[2]},initial state"


def test_the_reports_instance_compiles_against_the_verilog(program, tmp_path):
    network = mp_hdl.load("adder:2")
    instance = unescape(re.search(r'<pre id="instance">(.*?)</pre>', report_html(network, []), re.DOTALL)[1])
    (tmp_path / "all.v").write_text(
        f"{mp_hdl.rtl.to_verilog(network)}module mine(input clk, rst);\n{instance}\nendmodule\n"
    )
    finished = subprocess.run([program("iverilog"), "-Wportbind", "all.v"], cwd=tmp_path, capture_output=True)
    assert (finished.returncode, finished.stderr) == (0, b"")
