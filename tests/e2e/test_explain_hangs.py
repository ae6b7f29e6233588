"""What has not ended when the trace does."""

import json

import pytest

from explaining import explain, findings, of_kind
from tef import event
from tracy_client import Stream
from zephyr_board import Board

MS = 1_000_000


def stuck_for(path, ms, count=10, took_ms=1):
    """`count` turns end, and then one does not."""
    events = []
    for turn in range(count):
        events += [event("X", name, turn * 50_000, took_ms * 1000) for name in ("step", "write")]
    start = count * 50_000
    events += [
        event("B", "step", start),
        event("B", "write", start),
        event("i", "end", start + ms * 1000, tid=2),
    ]
    path.write_text(json.dumps(events))
    return path


def test_the_innermost_zone_that_hangs_is_a_finding(tracewire, tmp_path):
    trace = stuck_for(tmp_path / "t.json", 4700)
    (hang,) = findings(tracewire, trace)
    assert hang["title"] == "Hang: write on thread 1 had not ended after 4.700 s"
    assert (hang["place"]["start_ns"], hang["place"]["duration_ns"]) == (500 * MS, 4700 * MS)
    assert findings(tracewire, trace, "--end", "0.4") == []
    assert explain(tracewire, trace, "step")["sentences"][-1] == (
        "The step from 0.5 s on thread 1 had not ended after 4.700 s, so it is slower than any that did."
    )


def test_each_source_tells_of_its_own_unended_zone(tracewire, tmp_path):
    sources = [stuck_for(tmp_path / f"{ms}.json", ms) for ms in (4700, 1200)]
    tracewire("record", *sources, "-o", tmp_path / "both.twt")
    last = [explain(tracewire, tmp_path / "both.twt", f"step@{n}")["sentences"][-1] for n in (1, 2)]
    assert "had not ended after 4.700 s" in last[0] and "had not ended after 1.200 s" in last[1]


@pytest.mark.parametrize(
    ("ms", "count", "took_ms", "hangs"),
    [(100, 10, 1, 1), (99, 10, 1, 0), (4700, 9, 1, 0), (200, 10, 20, 1), (199, 10, 20, 0)],
)
def test_a_zone_hangs_only_far_beyond_enough_others(tracewire, tmp_path, ms, count, took_ms, hangs):
    found = findings(tracewire, stuck_for(tmp_path / "t.json", ms, count, took_ms))
    assert len(of_kind(found, "hang")) == hangs


@pytest.mark.parametrize(
    ("held_ms", "waited_ms", "is_released", "told"),
    [
        (1, 100, False, "finding"),
        (20, 199, False, None),
        (None, 1000, False, "finding"),
        (None, 999, False, "note"),
        (1, 5000, True, None),
    ],
)
def test_a_lock_that_never_comes(tracewire, corpus, tmp_path, held_ms, waited_ms, is_released, told):
    stream = Stream(corpus)
    if held_ms is not None:
        stream.add("LockObtain", thread=5, id=1, time=0)
        stream.add("LockRelease", id=1, time=held_ms * MS)
    stream.add("LockObtain", thread=5, id=1, time=30 * MS)
    stream.add("LockWait", thread=6, id=1, time=40 * MS)
    end = (40 + waited_ms) * MS
    if is_released:
        stream.add("LockRelease", id=1, time=end)
        stream.add("LockObtain", thread=6, id=1, time=end)
    stream.thread(7)
    stream.message("still here", end)
    stream.add("Terminate")
    (tmp_path / "t.bin").write_bytes(stream.recording())
    result = json.loads(tracewire("explain", tmp_path / "t.bin", "--json").stdout)
    hangs = [one["place"]["duration_ns"] for one in of_kind(result["findings"], "hang")]
    assert hangs == [waited_ms * MS] * (told == "finding")
    assert any("too soon to tell" in note for note in result["notes"]) == (told == "note")


@pytest.mark.parametrize(("is_deleted", "hangs"), [(False, 1), (True, 0)])
def test_a_deleted_thread_does_not_hang(tracewire, tmp_path, is_deleted, hangs):
    worker, other = (0x100, "worker"), (0x200, "other")
    board = Board()
    board.switch(0, other, worker)
    for start in range(100, 1100, 100):
        board.pair(start, start + 10, "zpl_scope", worker[0], "work")
    board.add(2000, "zpl_scope_enter", worker[0], "work")
    board.switch(2010, worker, other)
    if is_deleted:
        board.add(2020, "thread_abort", *worker)
    board.add(900_000, "named_event", "end", 0)
    assert len(of_kind(findings(tracewire, board.save(tmp_path / "ctf")), "hang")) == hangs


def test_a_thread_that_sleeps_for_ever_does_not_hang(tracewire, corpus):
    trace = corpus / "zephelin" / "legacy"
    assert "had not ended after 11.69 s" in explain(tracewire, trace, "k_sleep")["sentences"][-1]
    assert of_kind(findings(tracewire, trace), "hang") == []
