"""The docs' commands and code, and the experiments in `sim/`, run as printed."""

import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest

from mp_hdl.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PAGES_WITH_EXAMPLES = [page for page in PAGES if page.name not in ("architecture.md", "benchmarks.md")]


@pytest.fixture
def examples(tmp_path):
    for folder in ("sim", "boards"):
        shutil.copytree(ROOT / folder, tmp_path / folder)


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_page_runs(page, cli, capfd, examples, tmp_path, monkeypatch):
    """A block with a title is a file. An `output` block holds lines that the block before it printed.

    A `terminal` block is the same, for commands that print otherwise on a terminal than into a file.
    """
    monkeypatch.syspath_prepend(tmp_path)
    namespace, printed, examples_run = {"__name__": "example"}, "", 0
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    for (language, title, body), (following, _, _) in pairwise([*blocks, ("", "", "")]):
        monkeypatch.setattr(sys.stdout, "isatty", partial(bool, following == "terminal"))
        if name := title or "".join(re.findall(r"\A# file: (\S+)", body)):
            (tmp_path / name).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, page.name, "exec"), namespace)
            printed = capfd.readouterr().out
            examples_run += 1
        elif language == "sh":
            printed = ""
            for line in re.findall(r"^mp-hdl (.*)", body.replace("\\\n", ""), re.MULTILINE):
                status, out, err = cli(*shlex.split(line, comments=True))
                assert status == int("".join(re.findall(r"# exits (\d)", line)) or 0), f"{line}\n{err}"
                printed += err + out
                examples_run += 1
        elif language in ("output", "terminal"):
            # "..." stands for a figure that depends on the tools' versions.
            for line in body.splitlines():
                assert re.search(re.escape(line).replace(re.escape("..."), ".*"), printed), printed
    assert examples_run, "the page has no example"


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """Its headings as GitHub names them: in lower case, with no punctuation, and with hyphens for spaces."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose(page)):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{file}#{anchor}" if anchor else file


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_the_architecture_page_is_current():
    text = prose(ROOT / "docs" / "architecture.md")
    paths = re.findall(r"`([\w/]+(?:/|\.py|\.js))`", text)
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "mp_hdl" / path).exists())] == []
    targets = re.findall(r"^([a-z][\w-]*):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
    assert set(re.findall(r"`make ([\w-]+)`", text)) == set(targets)


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `build`'s report\n```sh\n# comment\n```\n"
        "[a](#a-builds-report) [b](page.md#a-builds-report) [c](#comment) [d](page.md#gone) [e](gone.md)"
    )
    assert list(broken_links(page)) == ["#comment", "page.md#gone", "gone.md"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("01_gates.py", "not_b   ███▁▁▁███▁▁▁"),
        ("02_xor.py", "y       ▁▁▁▁▁▁▁▁▁██████▁▁▁▁▁▁"),
        ("03_full_adder.py", "textbook: 15 neurons, latency 3"),
        ("04_parity.py", "tree of XORs  15 neurons, depth 6: 0110100110010110"),
        ("05_latches.py", "q       ▁▁▁▁▁▁████████████▁▁▁▁▁▁▁▁▁██████▁▁▁▁▁▁"),
        ("06_counter.py", "│1 │2    │3 │0 │1    │2"),
        ("07_in_amaranth.py", "triggers: 2"),
    ],
)
def test_experiments(script, expected, run_python):
    assert expected in run_python(ROOT / "sim" / script, PYTHONUTF8="1").stdout


def test_from_brevitas_to_a_passing_build(run_python):
    if not importlib.util.find_spec("brevitas"):
        assert "Skipped" in run_python(ROOT / "sim" / "08_brevitas.py").stdout
        pytest.skip("needs PyTorch and Brevitas")
    assert "passed: network = trained model" in run_python(ROOT / "sim" / "08_brevitas.py").stdout


def test_the_axi_testbench_prints_pytorchs_classes(cli, examples, program):
    namespace = {}
    for language, _, body in BLOCK.findall((ROOT / "docs" / "model-to-board.md").read_text(encoding="utf-8")):
        if language == "python":
            exec(body, namespace)
    assert cli("export", "sim/bars/bars.onnx", "--axis", "-o", "bars.v").status == 0
    subprocess.run([program("iverilog"), "-o", "bars.vvp", "sim/bars/testbench.v", "bars.v"], check=True)
    printed = subprocess.check_output([program("vvp"), "bars.vvp"], text=True, timeout=60)
    assert re.findall(r"class (\d)", printed) == list("012012")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example(command, cli):
    status, out, _ = cli(command, "--help")
    assert status == 0
    assert re.search(rf"examples?:\s+mp-hdl {command}\b", out)
