"""State machines, intervals and flows, in QEMU."""

import pytest

from api_client import Server
from live import Running
from traced import Traced

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def run(tracewire, tmp_path_factory):
    return Traced(tracewire, tmp_path_factory.mktemp("marked"), ["marked.c"], ["-O2"])


def milliseconds(ns):
    return round(ns / 1e6)


def test_intervals_overlap_and_end_in_another_context(run):
    spans = {
        (row["name"], milliseconds(row["max_ns"]), row["count"], row["incomplete"])
        for row in run.json("stats")["zones"]
    }
    assert spans == {("request", 2, 1, 0), ("request", 5, 1, 0), ("transfer", 5, 1, 0)}


def test_a_flow_s_marks_are_on_the_tracks_that_made_them(run):
    tracks = run.tracks()
    assert (tracks["main"]["events"], tracks["timer1_handler"]["events"]) == (3, 3)


def test_states_last_until_the_next(run, program):
    with Running(program, "view", run.stream, "--elf", run.elf, "--no-open", "--port", 0) as viewer:
        server = Server(viewer)
        viewer.err.wait_for("all is read")
        track, start = server.track("motor"), server.api("info")["start_ns"]
        spans = [
            server.api("span", track=track, depth=0, time_ns=start + at)["span"]
            for at in (500_000, 1_500_000, 4_000_000, 6_500_000)
        ]
    assert [(span["name"], milliseconds(span["duration_ns"])) for span in spans] == [
        ('idle, "warm"', 1),
        ("-3", 1),
        ("running", 4),
        ("stopped", 1),
    ]
