"""Planted causes in a real Linux process. The machine adds delays of its own, so no test counts findings."""

import json

import pytest

from explaining import by_label, explain, findings, of_kind
from linux_recorder import NATIVE
from linux_subject import SOURCES, run

MS = 1_000_000


@pytest.fixture(scope="module")
def trace(tracewire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    program = NATIVE.compile(SOURCES / "faults.c", folder / "faults", *NATIVE.build().static())
    run([program], file=folder / "server.twl", name="server")
    run([program, "end"], file=folder / "client.twl", name="client")
    tracewire("record", folder / "server.twl", folder / "client.twl", "-o", folder / "both.twt")
    return folder / "both.twt"


def test_a_wait_names_the_holder_and_what_it_did(tracewire, trace):
    groups = json.loads(tracewire("stats", trace, "--zone", "request", "--group", "arg:id", "--json").stdout)
    start_ns = next(group["max"]["start_ns"] for group in groups["groups"] if group["name"] == "7")
    parts = explain(tracewire, trace, "request", "--at", f"{start_ns}ns")["parts"]
    (wait,) = [part for part in parts if part["label"] == "blocked on cache, held by janitor"]
    assert by_label(wait["details"])["in evict"] >= 30 * MS


def test_the_deadlock_comes_first(tracewire, trace):
    found = findings(tracewire, trace)
    assert of_kind(found, "deadlock") == found[:1]
    assert sorted(found[0]["sentences"]) == [
        "first waits for right, which second holds.",
        "second waits for left, which first holds.",
    ]


def test_a_flow_is_in_transit_between_two_processes(tracewire, trace):
    result = explain(tracewire, trace, "reply")
    assert result["count"] == 20 and result["instance"]["duration_ns"] >= 30 * MS
    assert list(by_label(result["parts"])) == ["in transit from server to client"]
