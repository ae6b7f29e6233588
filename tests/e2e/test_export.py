"""Every export in its real reader, compared event by event; and back through our own importers."""

import gzip
import json
import math
import random
from collections import Counter

import pytest

import exporting
from busy_target import busy_target
from defmt_wire import json_lines, write_elf
from exporting import CHECKS, Profile, assert_same, export, held, only, save, sql, statistics, without
from readers import ROOT, read_csv
from tef import event
from wire import F64, STRING, Target

pytest_plugins = ["exporting"]

GOLDEN = ROOT / "tests/golden"
INPUTS = {
    "firmware": lambda *_: [GOLDEN / "wire-v1.bin", "--elf", GOLDEN / "wire-v1.elf"],
    "linux": lambda *_: [GOLDEN / "linux-v1.twl"],
    "zephyr": lambda *_: [GOLDEN / "zephyr/objects-rv32-smp.bin"],
    "percepio": lambda corpus, _: [corpus() / "percepio/freertos_drops.psf"],
    "tracy": lambda corpus, _: [corpus() / "tracy/pipeline-p82/camera.client.bin"],
    "ctf": lambda corpus, _: [corpus() / "zephyr/zephelin-scopes-4.3"],
    "tef": lambda corpus, _: [corpus() / "zephelin/tef/tvm_profiler.json"],
    "defmt": lambda corpus, folder: [
        corpus() / "defmt/tracer-lossy/stream.bin",
        "--elf",
        write_elf(
            folder / "app.elf", json_lines((corpus() / "defmt/tracer-lossy/symbols.jsonl").read_text())
        ),
    ],
}


@pytest.fixture(params=INPUTS)
def source(request, tmp_path):
    return INPUTS[request.param](lambda: request.getfixturevalue("corpus"), tmp_path)


def check_all(tracewire, engine, trace, expected, *options):
    assert expected
    for check in CHECKS:
        check(tracewire, engine, trace, expected, *options)


@pytest.mark.once
@pytest.mark.peer("exports")
def test_each_reader_finds_every_event_of_any_input(tracewire, engine, source, tmp_path):
    tracewire("convert", *source, "-o", trace := tmp_path / "run.twt")
    check_all(tracewire, engine, trace, held(tracewire, trace))


def test_any_input_is_exported_as_its_twt_is_and_comes_back_equal(tracewire, source, tmp_path):
    tracewire("convert", *source, "-o", trace := tmp_path / "run.twt")
    for to in "tef", "ctf":
        exporting.check_round_trip(tracewire, trace, to)
    for to in "firefox", "perfetto", "csv":
        tracewire("convert", *source, "-o", tmp_path / f"{to}.gz", "--to", to)
        assert (
            gzip.decompress((tmp_path / f"{to}.gz").read_bytes())
            == export(tracewire, trace, to)[0].read_bytes()
        )


@pytest.mark.parametrize("hz", [32_768, 25_000_000, 480_000_000, 2_593_906_163])
def test_a_round_trip_keeps_the_ticks_of_any_clock(tracewire, tmp_path, hz):
    target, _ = busy_target(hz, hz, 1500, losses=2)
    trace = save(tracewire, tmp_path / "run.twt", target)
    gaps = "SELECT start_ns, cause, lost FROM gaps"
    for to in "tef", "ctf":
        path = exporting.check_round_trip(tracewire, trace, to)
        assert_same(
            without(held(tracewire, path), "state"), held(tracewire, trace) - last_frame(tracewire, trace)
        )
        assert sql(tracewire, path, gaps) == sql(tracewire, trace, gaps) != []


def test_a_thread_without_events_comes_back_named_after_its_run(tracewire, tmp_path):
    target = Target()
    target.zone("unused")
    for _ in range(2):
        target.reset()
        target.thread_name(0, 5, "quiet")
        target.switch(1, 5)
        target.switch(9, 0)
    trace = save(tracewire, tmp_path / "run.twt", target)
    names = sql(
        tracewire, export(tracewire, trace, "ctf")[0], "SELECT name FROM tracks WHERE name GLOB '*quiet'"
    )
    assert [name[name.find("(") :] for (name,) in names] == ["(run 1): quiet", "(run 2): quiet"]


def last_frame(tracewire, trace):
    """The one in which the run ended. It comes back as a state, so that statistics still pass over it."""
    return Counter([max(only(held(tracewire, trace), "frame"), key=lambda frame: frame[3:])])


def test_exports_of_version_1_read_as_they_did(tracewire):
    expected = statistics(tracewire, GOLDEN / "linux-v1.twl")
    assert statistics(tracewire, GOLDEN / "export-v1.json.gz") == expected
    assert statistics(tracewire, GOLDEN / "export-v1.ctf") == expected


# ---- Parts ----


@pytest.fixture(scope="module")
def busy(tracewire, tmp_path_factory):
    target, times = busy_target(1, 1_000_000, 30_000)
    return save(tracewire, tmp_path_factory.mktemp("busy") / "run.twt", target), times


@pytest.mark.once
@pytest.mark.peer("exports")
def test_each_reader_finds_a_range_of_chosen_tracks(tracewire, engine, busy):
    trace, (start, end) = busy[0], (9_000_000_500, 10_000_000_000)
    tracks = {"worker a", "worker b", "control", "level", "CPU 0", "uart"}
    expected = Counter(
        {item: n for item, n in held(tracewire, trace, start, end).items() if item[1] in tracks}
    )
    assert expected["zone", "control", "whole (incomplete)", start, end] == 1
    chosen = ["--track", "WORKER*", "--track", "control, level,uart", "--track", "CPU 0"]
    check_all(tracewire, engine, trace, expected, "--start", "9.0000005", "--end", "10000ms", *chosen)


def test_any_range_holds_what_meets_it(tracewire, busy):
    trace, chance = busy[0], random.Random(2)
    zones = sql(tracewire, trace, "SELECT name, start_ns, end_ns FROM zones WHERE kind != 'frame' ORDER BY 2")
    for _ in range(12):
        at = chance.randrange(len(zones) - 300)
        start = zones[at][1] + chance.choice([-1, 0, 0, 1])
        end = max(start + 1, zones[at + chance.randrange(300)][1] + chance.choice([0, 0, 1]))
        path, losses = export(tracewire, trace, "csv", "--start", f"{start}ns", "--end", f"+{end - start}ns")
        rows = read_csv(path)
        assert Counter(
            (r["name"], int(r["start_ns"]), int(r["end_ns"]), r["incomplete"]) for r in rows
        ) == Counter(
            (name, max(first, start), min(last, end), "clipped" * (first < start or last > end))
            for name, first, last in zones
            if first < end and (last > start or first >= start)
        )
        assert losses["clipped"] == sum(row["incomplete"] == "clipped" for row in rows)


@pytest.mark.once
@pytest.mark.peer("exports")
def test_the_call_tree_has_each_functions_time_on_the_cpu(tracewire, busy):
    trace, times = busy
    with Profile(export(tracewire, trace, "firefox")[0]) as profile:
        assert profile.functions(scale=1000) == times


# ---- Text ----

TEXTS = ['a "b" \\ c', "a,b\r\nc", "</script>\u2028", "µs 😀", "", " ", "x" * 100, "\x1b[31m\t"]


@pytest.mark.once
@pytest.mark.peer("exports")
def test_any_text_stays_what_it_was(tracewire, engine, tmp_path):
    target = Target()
    zones = [target.zone(f"zone {text}") for text in TEXTS]
    note = target.log("%s", STRING)
    target.thread_name(0, 0, '"main" \\')
    for time, (zone, text) in enumerate(zip(zones, TEXTS, strict=True)):
        target.begin(3 * time, zone)
        target.event(3 * time + 1, note, text)
        target.end(3 * time + 2)
    trace = save(tracewire, tmp_path / "run.twt", target)
    expected = held(tracewire, trace)
    assert {item[2] for item in only(expected, "message")} == set(TEXTS)
    check_all(tracewire, engine, trace, expected)
    for to in "tef", "ctf":
        assert_same(held(tracewire, export(tracewire, trace, to)[0]), expected)


# ---- Losses ----


def test_each_format_says_what_it_could_not_hold(tracewire, tmp_path):
    target = Target(hz=3_000_000)
    zone, level = target.zone(b"not \xff UTF-8", {"x": F64}), target.counter("level", F64)
    target.switch(0, 0)
    target.begin(1, zone, 0.5)
    for time, value in enumerate([math.nan, -1, math.inf], 2):
        target.event(time, level, value)
    target.drop(10, 4)
    target.end(11)
    trace = save(tracewire, tmp_path / "run.twt", target)
    common = {"unmatched_ends": 1, "rounded": 1, "bad_text": 1}
    own = {
        "perfetto": {"incomplete": 1, "gaps": 1, "no_number": 2, "no_state": 3},
        "tef": {"incomplete": 3, "gaps": 1, "no_number": 2, "switches": 3},
        "firefox": {"incomplete": 3, "gaps": 1, "no_number": 2, "negative": 1, "text_arguments": 1},
        "ctf": {"incomplete": 3, "gaps": 1, "text_arguments": 1},
        "csv": {"incomplete": 1, "unseen_gaps": 1, "other_tables": 6, "text_arguments": 1},
    }
    assert {to: export(tracewire, trace, to)[1] for to in own} == {to: common | own[to] for to in own}
    said = tracewire("convert", trace, "-fo", tmp_path / "run.json").stderr
    assert "tef: counter values that are no finite number are left out (2)" in said


@pytest.mark.once
@pytest.mark.peer("exports")
def test_times_before_zero_are_shifted_where_they_must_be(tracewire, engine, tmp_path):
    (trace := tmp_path / "in.tef").write_text(json.dumps([event("X", "early", -5, 7)]))
    for to, finds in (
        ("perfetto", lambda path: exporting.perfetto_finds(engine, path)),
        ("ctf", exporting.ctf_finds),
    ):
        path, losses = export(tracewire, trace, to)
        assert (losses["shifted"], [item[2:] for item in finds(path)]) == (5000, [("early", 0, 7000)])
    exporting.check_firefox(tracewire, engine, trace, held(tracewire, trace))
    assert held(tracewire, export(tracewire, trace, "tef")[0]) == held(tracewire, trace)
