"""Fixtures that every end-to-end test shares."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from fetched import require_peer

ROOT = Path(__file__).resolve().parent.parent

# A shell starts a background job with SIGINT ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def program():
    """The program under test. TRACEWIRE_PROGRAM names another build, such as the sanitized one."""
    path = Path(os.environ.get("TRACEWIRE_PROGRAM", ROOT / "build" / "tracewire")).resolve()
    assert path.exists(), f"{path} is missing: run make"
    return path


@pytest.fixture(scope="session")
def tracewire(program):
    """Run one command to its end, check its exit status, and return the finished process."""

    def run(*args, status=0, **options):
        done = subprocess.run([program, *map(str, args)], capture_output=True, timeout=120, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, f"exit {done.returncode}: {done.stderr}"
        return done

    return run


@pytest.fixture(scope="session")
def corpus():
    """Captures from the real tools, which stand beside the checkout. CI must have them."""
    path = ROOT.parent / "shared" / "corpus"
    if not path.is_dir() and not os.environ.get("CI"):
        pytest.skip(f"{path} is absent")
    assert path.is_dir()
    return path


def pytest_runtest_setup(item):
    for mark in item.iter_markers("peer"):
        require_peer(*mark.args)
