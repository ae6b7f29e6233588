"""The fixture that serves any trace with `tracewire view`, and reads back what it shows."""

import contextlib

import pytest

from api_client import Server
from live import Running, until
from zephyr_board import US, Board

STATES = ["", "!", "+"]


class Shown(Server):
    def tracks(self, kind):
        return [track for track in self.api("info")["tracks"] if track["kind"] == kind]

    def names(self, kind):
        return [track["name"] for track in self.tracks(kind)]

    def notices(self):
        return [notice["text"] for notice in self.api("info")["notices"]]

    def spans(self, track, depth=0):
        """(name, start, end, state) in nanoseconds; a CPU's spans are named after their threads."""
        info = self.api("info")
        track = self.track(track) if isinstance(track, str) else track
        on_cpu = info["tracks"][track - 1]["kind"] == "cpu"
        spans, time = [], info["start_ns"]
        step = (info["end_ns"] - time) // 16000 + 1
        head, numbers = self.timeline(
            f"spans.{track}.{depth}", start_ns=time, end_ns=info["end_ns"] + 1, resolution_ns=step
        )
        for at in range(0, len(numbers), 8):
            start, end, count, _, _, _, label, state = map(int, numbers[at : at + 8])
            assert count == 1, "the trace is too long for its shortest spans"
            name = info["tracks"][label - 1]["name"] if on_cpu else head["sites"][str(label)]
            spans.append((name, start, end, STATES[state]))
        return spans

    def row(self, track, depth=0):
        """Such as "main 10-20!": microseconds, with "!" if incomplete and "+" if open."""
        return [
            f"{name} {start // US}-{end // US}{state}" for name, start, end, state in self.spans(track, depth)
        ]

    def instants(self, track):
        """(microseconds, name, fields)"""
        listed = self.api("instants", track=self.track(track), limit=1000)["instants"]
        return [(i["time_ns"] // US, i["name"], {a["name"]: a["text"] for a in i["args"]}) for i in listed]


@pytest.fixture
def show(program, tmp_path):
    """show(source, *options) serves a path or a Board; with live=True, it listens for `Server.send`."""
    with contextlib.ExitStack() as stack:
        runs = []

        def start(source, *options, live=False):
            if isinstance(source, Board):
                source = source.save(tmp_path / f"trace{len(runs)}")
            given = ["listen:0", "--format", "ctf", "--metadata", source / "metadata"] if live else [source]
            fixed = ["--no-open", "--port", 0]
            run = stack.enter_context(Running(program, "view", *given, *fixed, *options, cwd=tmp_path))
            runs.append(run)
            server = Shown(run)
            if live:
                server.peer = stack.enter_context(run.connect())
            else:
                until(lambda: not server.api("status")["growing"], lambda: run.err.text)
            return server

        yield start
        for run in runs:
            run.stop()  # A sanitizer's finding shows in the exit status.
