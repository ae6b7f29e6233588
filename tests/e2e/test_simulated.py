"""`tracewire demo`, and the simulated target behind it."""

import json

import pytest

from installing import get
from live import Running, until


def test_the_demo_is_live_says_that_it_is_simulated_and_leaves_no_file(program, tmp_path):
    with Running(program, "demo", "--port", 0, "--no-open", cwd=tmp_path) as run:
        url = run.out.wait_for(r"(\S+)\n")[1]
        until(lambda: json.loads(get(url + "api/info"))["messages"]["error"] > 0)
        info = json.loads(get(url + "api/info"))
        run.stop()
    assert "this trace is simulated" in run.err.text
    assert (info["format"], info["lost"]) == ("simulated", 0)
    assert {"cpu", "thread", "interrupt", "counter", "object"} <= {track["kind"] for track in info["tracks"]}
    assert list(tmp_path.iterdir()) == []


def test_explain_finds_the_deadline_miss_and_its_cause(tracewire):
    slowest = json.loads(tracewire("explain", "simulated:2", "control", "--json").stdout)
    assert slowest["instance"]["duration_ns"] > 2_000_000 > 4 * slowest["median"]["duration_ns"]
    assert all(words in slowest["sentences"][1] for words in ("SPI bus", "logger", "erase sector"))
    assert "Priority inversion" in tracewire("explain", "simulated:2").stdout
    assert json.loads(tracewire("explain", "simulated:1", "--json").stdout)["findings"] == []


def test_a_live_simulation_gives_the_events_of_one_made_at_once(tracewire, program):
    """So the pieces in which the time comes do not matter."""
    with Running(program, "log", "simulated:", "--json") as run:
        run.out.wait_for("deadline missed.*\n")
        run.stop()
    assert "tracewire: simulated motor controller: running\n" in run.err.text
    at_once = [json.loads(line) for line in tracewire("log", "simulated:2", "--json").stdout.splitlines()]
    assert run.messages()[:4] == [(line["time_ns"], line["text"]) for line in at_once[:4]]
    assert at_once[3]["level"] == "error" and 1.2e9 < at_once[3]["time_ns"] < 1.21e9


@pytest.mark.parametrize("seconds", ["0", "3601", "1.5", "x"])
def test_a_bad_length_is_refused(tracewire, seconds):
    assert "whole number from 1 to 3600" in tracewire("info", f"simulated:{seconds}", status=2).stderr


def test_no_file_can_be_read_as_the_simulation(tracewire):
    assert "no such format" in tracewire("info", __file__, "--format", "simulated", status=2).stderr
