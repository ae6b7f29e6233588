"""What is particular to one export: Perfetto's schedule and flows, the profiler's samples, CSV's cells."""

import json
import re
from collections import Counter

import pytest

from defmt_wire import json_lines, write_elf
from exporting import TRACKS, Profile, assert_same, export, perfetto_finds, save, sql
from readers import ROOT, read_csv
from scene import US, known_target
from tef import event
from wire import I32, STRING, Target

pytest_plugins = ["exporting"]


@pytest.fixture
def golden(tracewire, tmp_path):
    def load(name):
        tracewire("convert", ROOT / "tests/golden" / name, "-o", tmp_path / "run.twt")
        return tmp_path / "run.twt"

    return load


@pytest.fixture
def known(tracewire, tmp_path):
    return save(tracewire, tmp_path / "known.twt", known_target())


# ---- Perfetto ----

ARROWS = (
    "SELECT a.name, a.ts, b.ts FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in"
)


@pytest.mark.once
@pytest.mark.peer("exports")
def test_perfetto_has_the_nesting_the_arguments_and_the_log(tracewire, engine, known):
    for to, args in ("tef", "args"), ("perfetto", "debug"):
        engine.load(export(tracewire, known, to)[0])
        assert engine.sql(
            f"SELECT s.name, p.name, s.dur, extract_arg(p.arg_set_id, '{args}.result') "
            "FROM slice s JOIN slice p ON p.id = s.parent_id WHERE s.category = 'zone'"
        ) == [("inner", "outer", length * US, -7) for length in (200, 200, 1000)]
    assert engine.sql("SELECT ts, prio, msg FROM android_logs") == [
        (4500 * US, 5, "too hot: 91"),
        (10_000 * US, 4, "fine"),
    ]


@pytest.mark.once
@pytest.mark.peer("exports")
def test_perfetto_has_each_threads_states_and_priority(tracewire, engine, golden):
    trace = golden("zephyr/philosophers-rv32-smp.bin")
    engine.load(export(tracewire, trace, "perfetto")[0])
    found = engine.sql(
        "SELECT name, iif(state IN ('Running', 'R'), state, 'waits'), ts, dur FROM thread_state "
        "JOIN thread USING (utid) WHERE tid != 0 AND dur > 0"
    )
    expected = sql(
        tracewire,
        trace,
        "SELECT track_name, CASE state WHEN 'running' THEN 'Running' WHEN 'ready' THEN 'R' WHEN 'preempted' "
        "THEN 'R' ELSE 'waits' END, start_ns, duration_ns FROM thread_states JOIN tracks t USING (track) "
        "WHERE duration_ns > 0 AND t.role IS NOT 'idle'",
    )
    assert {state for _, state, *_ in expected} == {"Running", "R", "waits"}
    assert_same(Counter(found), Counter(expected))
    assert engine.sql("SELECT tid FROM thread WHERE name IS NULL") == [(1,)]  # The process itself.

    priorities = sql(tracewire, trace, "SELECT parent_name, value FROM counters WHERE role = 'priority'")
    found = engine.sql(
        "SELECT DISTINCT name, priority FROM sched JOIN thread USING (utid) WHERE name GLOB 'Phil*'"
    )
    assert len(found) >= 6 and set(found) <= set(priorities)


@pytest.mark.once
@pytest.mark.peer("exports")
@pytest.mark.parametrize("name", ["percepio/freertos_drops.psf", "percepio/auxon/v14.psf"])
def test_perfetto_carries_no_state_through_a_gap_or_a_restart(tracewire, engine, corpus, tmp_path, name):
    tracewire("convert", corpus / name, "-o", trace := tmp_path / "run.twt")
    path, losses = export(tracewire, trace, "perfetto")
    found = engine.load(path).sql(
        "SELECT name, state, sum(iif(dur < 0, trace_end() - ts, dur)) AS ns FROM thread_state "
        "JOIN thread USING (utid) WHERE tid != 0 AND state IN ('R', 'T') GROUP BY 1, 2 HAVING ns > 0"
    )
    expected = sql(
        tracewire,
        trace,
        "SELECT track_name, iif(state = 'suspended', 'T', 'R'), sum(end_ns - start_ns) AS ns "
        "FROM thread_states JOIN tracks t USING (track) WHERE t.role IS NOT 'idle' "
        "AND state IN ('ready', 'preempted', 'suspended') GROUP BY 1, 2 HAVING ns > 0",
    )
    assert sorted(found) == sorted(expected) != []
    assert losses["off_cpu_states"] > 0


@pytest.mark.once
@pytest.mark.peer("exports")
@pytest.mark.parametrize("to", ["perfetto", "tef"])
def test_perfetto_joins_the_steps_of_each_flow(tracewire, engine, golden, to):
    trace = golden("linux-v1.twl")
    engine.load(export(tracewire, trace, to)[0])
    steps = sql(
        tracewire,
        trace,
        "SELECT name, lag(time_ns) OVER (PARTITION BY name, id ORDER BY time_ns), time_ns FROM flows",
    )
    assert sorted(engine.sql(ARROWS)) == sorted(step for step in steps if step[1] is not None) != []


@pytest.mark.parametrize("to", ["perfetto", "tef"])
@pytest.mark.peer("exports")
def test_perfetto_has_the_flows_that_a_rule_finds(tracewire, engine, tmp_path, to):
    target = Target()
    notes = [target.log(f"{word} %d", I32) for word in ("sent", "passed", "got")]
    for time in range(9):
        target.switch(time, time % 3)
        target.event(time, notes[time % 3], time // 3)
    trace = save(tracewire, tmp_path / "run.twt", target)
    path, losses = export(tracewire, trace, to, "--flow", r"job=message:(\d+)")
    assert "documents" not in losses
    assert sorted(engine.load(path).sql(ARROWS)) == [
        ("job", us * US, (us + 1) * US) for us in (0, 1, 3, 4, 6, 7)
    ]


@pytest.mark.once
@pytest.mark.peer("exports")
def test_perfetto_does_not_nest_a_span_of_tef_in_the_one_before(tracewire, engine, tmp_path):
    """It reads 1.001 microseconds as 1,000 nanoseconds."""
    events = [event("X", "step", ns / 1000, 0.001) for ns in range(1000, 1100)]
    (trace := tmp_path / "in.tef").write_text(json.dumps(events))
    found = perfetto_finds(engine, export(tracewire, trace, "tef")[0])
    assert [item[3:] for item in sorted(found)] == [(ns, ns + 1) for ns in range(1000, 1100)]
    assert engine.sql(f"SELECT max(depth) FROM slice {TRACKS}") == [(0,)]


# ---- The Firefox Profiler ----


@pytest.mark.once
@pytest.mark.peer("exports")
def test_the_profiler_counts_pc_samples_as_we_do(tracewire, golden):
    trace = golden("linux-v1.twl")
    rows = json.loads(tracewire("profile", trace, "--json").stdout)["functions"]
    with Profile(export(tracewire, trace, "firefox")[0]) as profile:
        found = {
            name: counts for (thread, name), counts in profile.functions(1).items() if "(samples)" in thread
        }
    assert found == {row["name"]: (row["self"], row["total"]) for row in rows} != {}


@pytest.mark.once
@pytest.mark.peer("exports")
def test_the_profiler_gives_a_call_of_defmt_none_of_what_preempts_it(tracewire, corpus, tmp_path):
    folder = corpus / "defmt/tracer"
    elf = write_elf(tmp_path / "app.elf", json_lines((folder / "symbols.jsonl").read_text()))
    tracewire("convert", folder / "stream.bin", "--elf", elf, "-o", tmp_path / "run.firefox.json")
    calls = json_lines((folder / "calls.jsonl").read_text())
    running = {}
    for call in sorted(calls, key=lambda call: (call["priority"], call["depth"])):
        running.update(dict.fromkeys(range(call["start_us"], call["end_us"]), call["name"]))
    with Profile(tmp_path / "run.firefox.json") as profile:
        assert {name: times[0] for (_, name), times in profile.functions(1000).items()} == Counter(
            running.values()
        )


@pytest.mark.once
@pytest.mark.peer("exports")
def test_the_profiler_draws_a_counters_values(tracewire, known):
    with Profile(export(tracewire, known, "firefox")[0]) as profile:
        (counter,) = profile.ask("counter", "list")["counters"]
        graph = counter["graph"]
        assert [graph[len(graph) * us // 10_000] for us in (2000, 5000, 9000)] == [10, 30.5, 20]
        times = profile.functions(1000)
    assert (times["main", "outer"], times["main", "inner"]) == ((2350, 3750), (1400, 1400))


# ---- CSV ----


def table(tracewire, trace, name, *options):
    return read_csv(export(tracewire, trace, "csv", "--table", name, *options)[0])


def test_csv_has_a_spans_every_column(tracewire, known):
    path, _ = export(tracewire, known, "csv", "--track", "main", "--end", "1.3ms")
    assert path.read_bytes().split(b"\r\n")[0] == (
        b"name,kind,run,track_id,track,depth,start_ns,end_ns,duration_ns,self_ns,incomplete,file,line,args"
    )
    assert [list(row.values())[8:11] for row in read_csv(path)] == [["", "", "clipped"]] * 2
    outer = next(row for row in table(tracewire, known, "zones") if row["name"] == "outer")
    assert list(outer.values())[4:] == [
        *("main", "0", "1000000", "5000000", "4000000", "2600000", "", "src/app.c", "12"),
        f"size={2**64 - 1}, result=-7",
    ]
    assert [(gap["end_ns"], gap["cause"], gap["lost"]) for gap in table(tracewire, known, "gaps")] == [
        ("8000000", "dropped", "17")
    ]


def test_csv_has_the_statistics_of_the_part(tracewire, known):
    part = ["--start", "1.5ms", "--end", "6ms"]
    for options in [], part:
        tables = json.loads(tracewire("stats", known, "--json", *options).stdout)
        expected = {row["name"]: row for kind in ("zones", "interrupts", "frames") for row in tables[kind]}
        rows = table(tracewire, known, "statistics", *options)
        assert sorted(row["name"] for row in rows) == sorted(expected) != []
        for row in rows:
            numbers = {key: int(text) for key, text in row.items() if text.isdigit()}
            assert numbers == {key: expected[row["name"]][key] for key in numbers}
            assert len(numbers) == (10 if numbers["count"] else 3)
    assert [row["name"] for row in table(tracewire, known, "statistics", "--track", "timer")] == ["timer"]


FORMULAS = [
    "=1+1",
    "+1",
    "-1+1",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    " =1",
    '"=1',
    "\uff1d1",
    "a;=1",
    "a\n=1",
    "a\t@b",
]


def test_no_cell_of_csv_is_a_formula(tracewire, tmp_path):
    target = Target()
    zones = [target.zone(text, {"=x": STRING}, file=text) for text in FORMULAS]
    counters, frames = ([site(text) for text in FORMULAS] for site in (target.counter, target.frame_set))
    note = target.log("%s", STRING)
    for time, text in enumerate(FORMULAS):
        target.thread_name(time, time, text)
        target.switch(time, time)
        target.begin(time, zones[time], text)
        target.event(time, note, text)
        target.event(time, counters[time], -5)
        target.event(time, frames[time])
        target.event(time, frames[time])
        target.end(time)
    trace = save(tracewire, tmp_path / "run.twt", target)
    for name in "zones", "statistics", "frames", "counters", "messages", "states":
        path, losses = export(tracewire, trace, "csv", "--table", name)
        rows = read_csv(path)
        assert losses["guarded"] >= len(rows) >= len(FORMULAS)
        for text in (text for row in rows for key, text in row.items() if key != "value"):
            assert not re.search(r'^[\t\r]|(^|[;\t\r\n])[ "]*[-=+@\uff1d]', text), text
    assert [row["text"].replace("'", "") for row in table(tracewire, trace, "messages")] == FORMULAS
    assert export(tracewire, trace, "csv", "--table", "counters")[0].read_bytes().endswith(b'",-5\r\n')
