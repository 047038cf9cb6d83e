"""A signal, a full disk or a lack of memory gives one message and its status, and leaves nothing behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import mp_hdl
from mp_hdl._support.build_folder import BuildFolder
from mp_hdl.cli import info

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, limits and /proc")
resource = pytest.importorskip("resource")

MEGABYTE = 2**20
SIGNALS = {"SIGINT": "interrupted", "SIGTERM": "stopped by SIGTERM", "SIGHUP": "stopped by SIGHUP"}
COMMAND = ("-m", "mp_hdl")


@pytest.fixture
def start(tmp_path):
    """Starts Python in the folder `work`. Its temporary files go in `temp`."""
    for name in ("work", "temp"):
        (tmp_path / name).mkdir()
    environment = os.environ | {
        "TMPDIR": str(tmp_path / "temp"),
        "PYTHONPATH": str(Path(mp_hdl.__file__).parents[1]),
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def start(*arguments, stdout=subprocess.PIPE, ignoring=None, **caps):
        def prepare():
            for name in SIGNALS:
                signal.signal(getattr(signal, name), signal.SIG_IGN if name == ignoring else signal.SIG_DFL)
            for name, cap in caps.items():
                resource.setrlimit(getattr(resource, name), (cap, cap))

        return subprocess.Popen(
            [sys.executable, *arguments],
            cwd=tmp_path / "work",
            env=environment,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,
        )

    yield start
    assert _tools(tmp_path) == []
    assert list((tmp_path / "temp").iterdir()) == []


def _ending(process):
    """The status, and the messages other than progress."""
    _, err = process.communicate(timeout=300)
    return process.returncode, [line for line in err.splitlines() if not line.endswith((" s)", "or two."))]


def _tools(folder):
    """The processes that work in a temporary folder."""
    return [
        link
        for link in Path("/proc").glob("[0-9]*")
        if _working_folder(link).startswith(str(folder / "temp"))
    ]


def _working_folder(process):
    try:
        return str((process / "cwd").readlink())
    except OSError:
        return ""


def _wait_for(process, folder, pattern):
    while not any(pattern in name for _, *names in os.walk(folder) for name in [*names[0], *names[1]]):
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_while_a_tool_runs(start, tmp_path, name):
    process = start(*COMMAND, "build", "counter:8")
    _wait_for(process, tmp_path / "temp", "yowasp_")
    process.send_signal(number := getattr(signal, name))
    assert _ending(process) == (128 + number, [SIGNALS[name]])


def test_a_python_program_cleans_up_and_then_dies_by_the_signal(start, tmp_path):
    process = start("-c", "import mp_hdl; mp_hdl.synthesize('counter:8')")
    _wait_for(process, tmp_path / "temp", "yowasp_")
    process.terminate()
    assert _ending(process) == (-signal.SIGTERM, [])


@pytest.fixture
def endless(tmp_path):
    blinker = mp_hdl.Network("blinker", (), {"q": "q"}, {"q": mp_hdl.NeuronSpec(0, inhibitory=["q"])})
    mp_hdl.export(blinker, tmp_path / "blinker.json")
    return (*COMMAND, "sim", "../blinker.json", "--rows", str(10**15))


def test_a_signal_while_nobody_reads_the_output(start, endless):
    with start(*endless) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(60) == 143


def test_a_signal_while_writing_keeps_the_old_file_and_nohup_is_obeyed(start, endless, tmp_path):
    (old := tmp_path / "work/out.csv").write_text("old")
    process = start(*endless, "-o", old, ignoring="SIGHUP")
    _wait_for(process, old.parent, ".part")
    process.send_signal(signal.SIGHUP)
    process.terminate()
    status, messages = _ending(process)
    assert (status, messages[-1]) == (143, "stopped by SIGTERM")
    assert [(file, file.read_text()) for file in old.parent.iterdir()] == [(old, "old")]


_INTERRUPTED_IMPORT = """
import signal, sys, time
class Finalizer:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
def hook(event, arguments):
    if event == "import" and arguments[0] == "{module}":
        {action}
sys.addaudithook(hook)
from mp_hdl.cli import main
sys.exit(main(["sim", "xor"]))
"""


@pytest.mark.parametrize(
    ("module", "action"),
    [
        ("argparse", "signal.raise_signal(signal.SIGINT)"),
        ("mp_hdl.ir.network", "signal.raise_signal(signal.SIGINT)"),
        ("datetime", "signal.raise_signal(signal.SIGINT)"),  # NumPy's native code imports it.
        ("mp_hdl.ir.network", "Finalizer(); [time.sleep(0.01) for _ in range(10**6)]"),
    ],
)
def test_ctrl_c_during_start_up(start, module, action):
    process = start("-c", _INTERRUPTED_IMPORT.format(module=module, action=action))
    assert _ending(process) == (130, ["interrupted"])


@pytest.mark.parametrize("arguments", ["--help", "info xor", "sim parity:14"])
def test_standard_output_on_a_full_disk(start, arguments):
    with Path("/dev/full").open("w") as full:
        process = start(*COMMAND, *arguments.split(), stdout=full)
    assert _ending(process) == (2, ["error: the output cannot be written: No space left on device"])


def test_standard_output_that_only_partly_fits(start, tmp_path):
    with (tmp_path / "out.csv").open("w") as file:
        process = start(*COMMAND, "sim", "parity:10", stdout=file, RLIMIT_FSIZE=1000)
    assert _ending(process) == (2, ["error: the output cannot be written: File too large"])


def test_a_reader_that_stops_early_does_not_hide_a_difference(start):
    process = start(*COMMAND, "verify", "and:2", "or:2")
    process.stdout.close()
    process.stdout = None
    assert _ending(process) == (1, [])


@pytest.mark.parametrize(
    ("arguments", "caps", "status", "message"),
    [
        ("sim parity:10 -o x.csv", {"RLIMIT_FSIZE": 1000}, 2, "x.csv: cannot be written: File too large"),
        ("synth xor", {"RLIMIT_FSIZE": 100}, 3, "temporary files cannot be written: File too large"),
        ("synth xor", {"RLIMIT_FSIZE": 10_000}, 3, "a temporary file has reached the cap of 10,000 bytes"),
        ("sim xor", {"RLIMIT_AS": 100 * MEGABYTE}, 3, "out of memory under the cap of 100 MB"),
        ("build xor", {"RLIMIT_AS": 2000 * MEGABYTE}, 3, "but the cap is 2,000 MB; raise `ulimit -v`"),
    ],
)
def test_a_cap(start, tmp_path, arguments, caps, status, message):
    ended, (line,) = _ending(start(*COMMAND, *arguments.split(), **caps))
    assert (ended, message in line) == (status, True), line
    assert [file for file in (tmp_path / "work").rglob("*") if file.is_file()] == []


def test_a_full_disk_leaves_the_earlier_build_whole(start, tmp_path):
    out = tmp_path / "work"
    BuildFolder(out).add({"old.v": "old", "report.html": "old"})
    before = {file: file.read_bytes() for file in out.iterdir()}
    code = "from mp_hdl._support.build_folder import *; BuildFolder(Path()).replace_results({'a': 'x' * 2000, 'b': ''})"
    assert "a: cannot be written" in _ending(start("-c", code, RLIMIT_FSIZE=1000))[1][-1]
    assert {file: file.read_bytes() for file in out.iterdir()} == before


def test_a_tool_that_fills_the_disk_is_not_believed(cli, monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage._replace(free=0))
    status, _, err = cli("build", "xor")
    assert (status, "No space left on device" in err, list(Path().rglob("*.v"))) == (3, True, [])


def test_memory_that_runs_out(cli, monkeypatch):
    monkeypatch.setattr(info, "implement", lambda *args: bytes(2**60))
    assert cli("info", "xor") == (3, "", "error: out of memory\n")
