import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from mp_hdl.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def _unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("MP_HDL_CORPUS")
    if not folder or not Path(folder).is_dir():
        _unavailable("MP_HDL_CORPUS does not name the folder of benchmark files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Finds a system program."""
    return lambda name: shutil.which(name) or _unavailable(f"{name} is not installed")


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    """Runs `mp-hdl` in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Finished(status, *capfd.readouterr())

    return run


@pytest.fixture
def run_python(tmp_path):
    """Runs a new interpreter in the test's own folder, and requires it to succeed."""

    def run(*arguments, **variables):
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])} | variables
        command = [sys.executable, *map(str, arguments)]
        finished = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert finished.returncode == 0, finished.stderr
        return finished

    return run
