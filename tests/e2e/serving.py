"""The fixture for a running `tracewire view`."""

import contextlib

import pytest

from api_client import Server
from live import Running


@pytest.fixture
def serve(program, tmp_path):
    """serve(target) shows what it has recorded as a file; with live=True, it listens for `Server.send`."""
    with contextlib.ExitStack() as stack:
        runs = []

        def start(target, *options, live=False):
            target.write_elf(tmp_path / "app.elf")
            if not live:
                (tmp_path / "app.bin").write_bytes(target.take())
            source = ["listen:0", "-o", "live.twt"] if live else ["app.bin"]
            fixed = ["--elf", "app.elf", "--no-open", "--port", 0]
            run = stack.enter_context(Running(program, "view", *source, *fixed, *options, cwd=tmp_path))
            runs.append(run)
            server = Server(run)
            if live:
                server.peer = stack.enter_context(run.connect())
            else:
                run.err.wait_for("all is read")
            return server

        yield start
        for run in runs:
            run.stop()  # A sanitizer's finding shows in the exit status.
