"""Locks, frames and allocations of a real Linux process, where they are easy to misread."""

import json

import pytest

from explaining import by_label, explain
from linux_recorder import NATIVE
from linux_subject import SOURCES, Trace, preloaded, run

MISSED_ITS_START = "lock is released more often than it was seen to be taken"


@pytest.fixture(scope="module")
def corners(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corners")
    return NATIVE.compile(SOURCES / "corners.c", folder / "corners", *NATIVE.build().static())


def table(tracewire, path, name):
    return json.loads(tracewire("stats", path, "--table", name, "--json").stdout)


def test_a_lock_that_one_thread_takes_has_its_holds(tracewire, corners, tmp_path):
    run([corners, "alone"], file=tmp_path / "a.twl")
    objects = table(tracewire, tmp_path / "a.twl", "objects")
    assert ([row["holds"]["count"] for row in objects["objects"]], objects["left_out"]) == ([20], 0)
    assert MISSED_ITS_START not in Trace(tracewire, tmp_path / "a.twl").told


def test_a_recursive_lock_that_was_held_at_the_start_is_told_of(tracewire, corners, tmp_path):
    run([corners, "inside"], on="false", file=tmp_path / "a.twl")
    assert MISSED_ITS_START in Trace(tracewire, tmp_path / "a.twl").told


def test_a_frame_is_put_down_to_the_thread_that_marks_it(tracewire, corners, tmp_path):
    run([corners, "frames"], file=tmp_path / "a.twl")
    assert by_label(explain(tracewire, tmp_path / "a.twl", "Frame")["parts"]).keys() == {
        "in render",
        "outside any zone",
    }


def test_allocations_that_fail_are_counted(tracewire, corners, tmp_path):
    run([corners, "too-much"], preloaded(), file=tmp_path / "a.twl")
    heap = table(tracewire, tmp_path / "a.twl", "heap")
    assert [row["failures"] for row in heap["heaps"]] == [5]
    assert [block for block in heap["blocks"] if block["bytes"] >= 4321] == []
