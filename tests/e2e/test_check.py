"""`tracewire check`."""

import json
import math
import xml.etree.ElementTree as ET

import pytest

from control_loop import control_loop, noisy, save
from tef import event
from traced import Traced
from wire import F32, Target
from zephyr_board import EVENTS, Board

DURATIONS = [*noisy(1, 1999), 190]
P99 = sorted(DURATIONS)[1979]


@pytest.fixture(scope="module")
def folder(tracewire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    save(tracewire, control_loop(DURATIONS), folder / "run.twt")
    save(tracewire, control_loop(noisy(2)), folder / "before.twt")
    save(tracewire, control_loop(noisy(3, 200, 115)), folder / "slow.twt")
    save(tracewire, control_loop(noisy(4, 200), drop_at=50), folder / "gap.twt")
    return folder


@pytest.fixture
def check(tracewire, folder, tmp_path):
    def run(budgets, *options, trace="run.twt", status=0):
        (tmp_path / "b.yaml").write_bytes(budgets if isinstance(budgets, bytes) else budgets.encode())
        done = tracewire(
            "check", trace, "--budgets", tmp_path / "b.yaml", "--json", *options, status=status, cwd=folder
        )
        return done.stderr if status == 2 else json.loads(done.stdout)["results"]

    return run


@pytest.mark.parametrize(
    ("key", "holds", "fails"),
    [
        ("p99", f"{P99} us", f"{P99 * 1000 - 1}ns"),
        ("max", "0.19 MS", "189.999 µs"),
        ("p99.96", "190us", "189us"),
        ("min", "90 us", "91 us"),
        ("self_max", "180 us", "179 us"),
        ("period", "1 ms .. 1 ms", "1.001 ms to 2 ms"),
        ("period.jitter", "0", "at least 1 ns"),
        ("count", "at least 2000", "at most 1999"),
        ("total", f"{sum(DURATIONS)} us", f"{sum(DURATIONS) - 1} us"),
    ],
)
def test_a_limit_holds_exactly_up_to_the_figure(check, key, holds, fails):
    results = check(f"zone control:\n  {key}: {holds}\n  {key}: {fails}\n", status=1)
    assert results[0]["status"] == "pass"
    assert [result["line"] for result in results if result["status"] != "pass"] == [3]


def test_the_worst_case_is_explained(tracewire, check, folder, tmp_path):
    mild, worst = check("zone filter: {max: 9 us}\nzone control: {max: 120 us}", status=1)
    assert "explanation" not in mild and worst["worst"]["start_ns"] == 2 * 10**9
    assert "own" in " ".join(worst["explanation"])
    text = tracewire("check", folder / "run.twt", "--budgets", tmp_path / "b.yaml", status=1).stdout
    assert "190 µs is over the limit of 120 µs by 70 µs" in text and worst["explanation"][0] in text


def test_limits_on_change(check):
    budgets = "zone control:\n  median: baseline + 5%\n  mean: baseline + 5 us"
    assert len(check(budgets, "--baseline", "before.twt")) == 2
    assert [r["status"] for r in check(budgets, "--baseline", "before.twt", trace="slow.twt", status=1)] == [
        "fail"
    ] * 2
    assert check(budgets, "--baseline", "gap.twt", status=1)[0]["status"] == "unproven"
    assert "--baseline" in check(budgets, status=2)


@pytest.mark.parametrize(
    ("budgets", "said"),
    [
        ("zone contrl: {max: 1 s}", "control"),
        ("zone x*: {count: at most 5}", "no duration"),
        ("thread main: {response: 1 s}", "no response"),
        ("flow frame: {latency: 1 s}", "any flow"),
        ("stack: {headroom: 0}", "any stack"),
    ],
)
def test_a_missing_subject_is_no_pass(check, budgets, said):
    (result,) = check(budgets, status=1)
    assert result["status"] == "unproven" and said in result["message"]


def test_a_gap_is_no_pass(check):
    results = check("zone control: {max: 1 s}\nlosses: {events: 17, gaps: 0}", trace="gap.twt", status=1)
    assert [result["status"] for result in results] == ["unproven", "pass", "fail"]
    assert check("zone control: {period: 1 ms, allow gaps: 1}", trace="gap.twt")[0]["count"] == 198


@pytest.mark.parametrize(("rest", "status"), [(',{"ph":"X","na', 1), (",", 1), ("]", 0)])
def test_a_list_of_events_that_breaks_off_is_no_pass(check, tmp_path, rest, status):
    (tmp_path / "t.json").write_text('{"traceEvents":[' + json.dumps(event("X", "a", 0, 1)) + rest)
    results = check("zone a: {max: 1 us}\nlosses: {events: 0}", trace=tmp_path / "t.json", status=status)
    assert [result["status"] for result in results] == ["unproven" if status else "pass"] * 2


@pytest.mark.parametrize("time", [None, "n/a", 1e30])
def test_an_event_without_a_usable_time_is_no_pass(check, tmp_path, time):
    (tmp_path / "t.json").write_text(json.dumps([event("X", "a", 0, 1), event("X", "a", time, 900)]))
    results = check("zone a: {max: 1 us}\nlosses: {events: 0}", trace=tmp_path / "t.json", status=1)
    assert [result["status"] for result in results] == ["unproven", "fail"]


A, B = (0x1000, "a"), (0x2000, "b")


def sleeper(traced_wakeups=(100, 200, 300)):
    """Thread a sleeps three times."""
    more = {
        "thread_sched_ready": "thread_id:I name:20s",
        "k_sleep_enter": "timeout:I",
        "k_sleep_exit": "timeout:I ret:i",
    }
    board = Board(events=EVENTS | more)
    board.switch(0, B, A)
    for time in 100, 200, 300:
        board.add(time, "k_sleep_enter", 1)
        board.switch(time + 1, A, B)
        if time in traced_wakeups:
            board.add(time + 90, "thread_sched_ready", *A)
        board.switch(time + 91, B, A)
        board.add(time + 92, "k_sleep_exit", 1, 0)
    return board


def test_a_response_without_its_wakeup_is_no_pass(check, tmp_path):
    trace = sleeper(traced_wakeups=(100, 300)).save(tmp_path / "trace")
    results = check(
        "thread a: {response: 50 us, response max: 5 us, execution: 50 us}", trace=trace, status=1
    )
    assert [result["status"] for result in results] == ["unproven", "fail", "pass"]


def test_a_job_that_waits_for_ever_fails(check, tmp_path):
    board, budgets = sleeper(), "thread a: {response: 50 us}"
    assert check(budgets, trace=board.save(tmp_path / "well"))[0]["value"] == 11_000
    board.add(400, "mutex_lock_enter", 0x3000)
    board.add(401, "mutex_lock_blocking", 0x3000)
    board.switch(402, A, B)
    board.pair(900, 901, "mutex_lock", 0x4000)
    assert "not ended" in check(budgets, trace=board.save(tmp_path / "stuck"), status=1)[0]["message"]


def test_zephelins_samples_are_stacks_and_heaps(check, tmp_path):
    board = Board()
    board.add(0, "thread_switched_in", 0x100, "main")
    for i, used in enumerate([300, 900, 700]):
        board.add(1000 * i + 1, "zpl_memory", 0, 0x2000_1000, used, 1000 - used, 0x100)
        board.add(1000 * i + 2, "zpl_memory", 1, 0x2000_3000, used + 100, 3900 - used, 0)
    budgets = "stack main: {headroom: 101, used: 900, usage: 90%}\nheap: {used: 1 kB, usage: 24%}"
    results = check(budgets, trace=board.save(tmp_path / "ctf"), status=1)
    assert [result["value"] for result in results] == [100, 900, 90, 1000, 25]
    assert [result["status"] for result in results] == ["fail", "pass", "pass", "pass", "fail"]


@pytest.mark.parametrize(("ids", "awaited_ms"), [(4, 4), (100, 17.1)])
def test_a_flow_that_never_arrives_fails(check, tmp_path, ids, awaited_ms):
    events = [event("s", "m", 1000 * i, id=i % ids) for i in range(30)]
    events += [event("f", "m", 1000 * i + 100, id=i % ids, tid=2) for i in range(30) if i != 12]
    (tmp_path / "t.json").write_text(json.dumps(events))
    (result,) = check("flow m: {max: 1 ms}", trace=tmp_path / "t.json", status=1)
    assert (result["status"], result["value"]) == ("fail", round(awaited_ms * 10**6))


def test_a_zone_that_hangs_fails(check, tmp_path):
    events = [event("X", "a", 0, 1), event("B", "a", 5), event("X", "b", 900, 1, tid=2)]
    (tmp_path / "t.json").write_text(json.dumps(events))
    assert "not ended" in check("zone a: {max: 10 us}", trace=tmp_path / "t.json", status=1)[0]["message"]


@pytest.fixture
def figures(check, tmp_path):
    """Of each limit on a trace of these events that ends at 100 ms, the status and the value in us."""

    def run(events, budgets, *options):
        (tmp_path / "t.json").write_text(json.dumps([*events, event("i", "end", 100_000, tid=9)]))
        return [
            (result["status"], result["value"] / 1000)
            for result in check(budgets, *options, trace=tmp_path / "t.json", status=1)
        ]

    return run


def test_a_loop_that_stops_fails_its_period(figures):
    events = [event("X", "a", 1000 * i, 10) for i in range(20)]
    limits = "period: 1 ms, period jitter: 1 ms, period mean: 4 ms, period p99: 1 ms, period p95: 1 ms"
    expected = [("fail", 81_000), ("fail", 80_000), ("fail", 5000), ("fail", 81_000), ("pass", 1000)]
    assert figures(events, f"zone a: {{{limits}}}") == expected
    allowing = "zone a: {period: 1 ms, allow unended: 81 ms}\nzone a*: {period: 1 ms, allow unended: 80 ms}"
    assert figures(events, allowing) == [("pass", 1000), ("fail", 81_000)]

    events += [event("X", "a", 1000 * i, 10, tid=2) for i in range(100)]
    assert figures(events, "zone a: {period: 1 ms}") == [("fail", 81_000)], "another thread goes on"


def test_a_hang_counts_in_every_figure_that_it_raises(figures):
    events = [event("X", "a", 0, 10), event("X", "a", 20, 10), event("B", "a", 10_000)]
    events += [event("X", "child", 20_000, 30_000), event("B", "child", 90_000)]
    limits = "self: 1 ms, p90: 1 ms, total: 1 ms, median: 1 ms, self max: 50 ms"
    expected = [("fail", 50_000), ("fail", 90_000), ("fail", 90_020), ("pass", 10), ("pass", 10)]
    assert figures(events, f"zone a: {{{limits}}}") == expected


def test_a_run_that_ends_as_its_baseline_did_passes(check, tmp_path):
    def loop(name, period, end):
        events = [event("X", "a", period * i, 10) for i in range(20)] + [event("B", "a", period * 20)]
        (tmp_path / name).write_text(json.dumps([*events, event("i", "end", end, tid=9)]))
        return tmp_path / name

    statistics = ["max", "mean", "total", "jitter", "p99"]
    limits = [f"{measure} {name}: baseline" for measure in ("duration", "period") for name in statistics]
    baseline = ["--baseline", loop("before.json", 1000, 100_000)]
    assert len(check(f"zone a: {{{', '.join(limits)}}}", *baseline, trace=baseline[1])) == 10

    budgets = "zone a: {period: baseline + 10%}"
    (longer,) = check(budgets, *baseline, trace=loop("longer.json", 1000, 120_000), status=1)
    assert (longer["value"], longer["limit"]) == (100_000_000, 88_000_000)
    (slower,) = check(budgets, *baseline, trace=loop("slower.json", 2000, 100_000), status=1)
    assert (slower["value"], slower["limit"]) == (2_000_000, 1_100_000)


def test_a_flow_of_a_rule_that_never_arrives_fails(figures):
    events = [event("X", f"make {i}", 1000 * i, 10) for i in range(30)]
    events += [event("X", f"use {i}", 1000 * i + 100, 10, tid=2) for i in range(29)]
    assert figures(events, "flow m: {max: 1 ms}", "--flow", r"m=zone:\w+ (\d+)") == [("fail", 71_000)]


@pytest.mark.parametrize(
    ("reaches_the_last", "count", "status"),
    [(range(3), 3, 1), (range(40), 40, 1), (range(60), 60, 1), (range(0, 100, 10), 100, 0)],
    ids=["it stops at once", "it stops early", "it stops late", "it takes one in ten"],
)
def test_a_last_stage_that_stops_fails_however_early(check, tmp_path, reaches_the_last, count, status):
    events = [event("X", f"make {i}", 1000 * i, 10) for i in range(100)]
    events += [event("X", f"use {i}", 1000 * i + 100, 10, tid=2) for i in range(100)]
    events += [event("X", f"save {i}", 1000 * i + 200, 10, tid=3) for i in reaches_the_last]
    (tmp_path / "t.json").write_text(json.dumps(events))
    rule = ["--flow", r"m=zone:\w+ (\d+)"]
    (result,) = check("flow m: {max: 1 ms}", *rule, trace=tmp_path / "t.json", status=status)
    assert result["count"] == count


@pytest.mark.parametrize(
    ("odd", "statuses"),
    [
        (math.inf, ["unproven", "fail", "unproven"]),
        (-math.inf, ["fail", "unproven", "unproven"]),
        (math.nan, ["unproven"] * 3),
    ],
)
def test_a_sample_that_is_no_number_is_no_pass(tracewire, check, tmp_path, odd, statuses):
    target = Target()
    volts = target.counter("volts", F32)
    for time, value in enumerate([3.25, odd, 3.5]):
        target.event(time, volts, value)
    trace = save(tracewire, target, tmp_path / "t.twt")
    results = check("counter volts: {value: 0 .. 5, mean: 5}", trace=trace, status=1)
    assert [result["status"] for result in results] == statuses


def test_frames_and_interrupts_that_stop_fail(check, tracewire, tmp_path):
    target = Target()
    frame, zone = target.frame_set("screen"), target.zone("other")
    for time in range(0, 5000, 1000):
        target.event(time, frame)
        target.irq_enter(time + 10, 20)
        target.irq_exit(time + 20, 20)
    target.begin(8990, zone)
    target.end(9000)
    budgets = "frame: {max: 1 ms, period: 1 ms}\ninterrupt: {period: 1 ms}"
    results = check(budgets, trace=save(tracewire, target, tmp_path / "t.twt"), status=1)
    assert [result["value"] for result in results] == [5_000_000, 5_000_000, 4_990_000]


def test_a_thread_that_is_never_woken_again_fails_its_period(check, tmp_path):
    board, budgets = sleeper(), "thread a: {period: 100 us}"
    assert check(budgets, trace=board.save(tmp_path / "well"))[0]["value"] == 100_000
    board.add(400, "k_sleep_enter", 1)
    board.switch(401, A, B)
    board.pair(900, 901, "mutex_lock", 0x4000)
    (result,) = check(budgets, trace=board.save(tmp_path / "asleep"), status=1)
    assert result["message"].startswith("it has stopped") and result["value"] == 511_000


def test_a_job_that_spins_or_starves_fails(check, tmp_path):
    board = sleeper()
    for time in range(400, 1000, 20):
        board.switch(time, A, B)
        board.switch(time + 10, B, A)
    budgets = "thread a: {response: 50 us, execution: 50 us, ready: 50 us}"
    results = check(budgets, trace=board.save(tmp_path / "spins"), status=1)
    assert [result["value"] for result in results] == [600_000, 299_000, 1000]

    board.add(1000, "k_sleep_enter", 1)
    board.switch(1001, A, B)
    board.add(1100, "thread_sched_ready", *A)
    board.pair(1900, 1901, "mutex_lock", 0x4000)
    assert (
        check("thread a: {ready: 50 us}", trace=board.save(tmp_path / "starves"), status=1)[0]["value"]
        == 801_000
    )


def test_a_heap_that_is_seen_in_part_fails_only_an_upper_limit(check, corpus):
    whole, ring, drops = (
        corpus / "percepio" / f"freertos_{name}" for name in ("stream.psf", "ring.bin", "drops.psf")
    )
    results = check("heap: {used: baseline + 10%}", "--baseline", ring, trace=whole, status=1)
    results += check("heap: {used median: 'at least 2000 B', used: 100 B}", trace=drops, status=1)
    assert [result["status"] for result in results] == ["unproven", "unproven", "fail"]


def test_a_wrapped_ring_is_no_pass(check, corpus):
    budgets = "losses: {events: 0, gaps: 0}\ncpu: {load: 100%}"
    assert len(check(budgets, trace=corpus / "percepio/freertos_ring_v12.bin")) == 3, "it is not yet full"
    results = check(budgets, trace=corpus / "percepio/freertos_ring.bin", status=1)
    assert [result["status"] for result in results] == ["unproven", "fail", "unproven"]
    assert "overwritten" in results[2]["message"]


@pytest.mark.parametrize(
    ("budgets", "said"),
    [
        ("zone control:\n  allow unended: 5", "must be a time"),
        ("zone control:\n  p9g: 1 ms", ":2: p9g: no such key"),
        ("zone control:\n  p999: 1 ms", "no such key"),
        ("zone control:\n\n  max: 120", ":3: 120: this figure is a time"),
        ("zone control:\n  max: 1,5 ms", "comma"),
        ("zone control:\n  max: +10%", "baseline + 10%"),
        ("zone control:\n  count: 5", "at least 5"),
        ("zone control:\n  max:\u00a01 ms", ":2: put a space after"),
        ("zone control:\n  max:1 ms", ":2: put a space after"),
        ("zone control:\n  max:", "no limit"),
        ("zone control:\nmax: 1 ms", "no limit"),
        ("zoen control:\n  max: 1 ms", "a subject starts with"),
        ("zone control:\n\tmax: 1 ms", "indent with spaces"),
        ("# nothing\n", "no budget"),
        (b"zone control:\n  max: 1 \xb5s", "UTF-8"),
        pytest.param("#" * 2**20 + "\n", "1 MiB", id="large"),
    ],
)
def test_a_mistake_is_named(check, budgets, said):
    assert said in check(budgets, status=2)


def test_a_file_as_people_save_it(check):
    clean = check("zone control:\n  period max: 1 ms\n")
    for encoding in "utf-8-sig", "utf-16":
        assert (
            check("ZONE  control :  # loop\r\n  Period: {MAX: 1\u00a0MS}  \r\n\r\n".encode(encoding)) == clean
        )


def test_kernel_limits_agree_with_the_tables(tracewire, check, corpus):
    trace = corpus / "percepio/freertos_stream.psf"

    def table(name, rows):
        return json.loads(tracewire("stats", trace, "--table", name, "--json").stdout)[rows]

    budgets = "thread Control: {response p99: 1 ns}\ncpu: {load: 0%}\n"
    budgets += "heap: {used: 1, unfreed: 0}\nstack: {headroom: 1 MB}"
    response, load, used, unfreed, *stacks = check(budgets, trace=trace, status=1)
    assert (
        response["value"]
        == next(j for j in table("jobs", "jobs") if j["name"] == "Control")["response"]["p99_ns"]
    )
    assert load["value"] == pytest.approx(100 * table("cpu", "cores")[0]["load"], rel=1e-4)
    (heap,) = table("heap", "heaps")
    assert (used["value"], unfreed["value"]) == (heap["peak_bytes"], heap["unfreed_bytes"])
    assert {s["name"]: s["value"] for s in stacks} == {
        s["name"]: s["headroom_bytes"] for s in table("stacks", "stacks")
    }


@pytest.mark.once
def test_a_flow_and_intervals_of_real_firmware(tracewire, check, tmp_path):
    run = Traced(tracewire, tmp_path, ["marked.c"], ["-O2"])
    events = run.json("query", "SELECT phase, id, time_ns FROM flows WHERE name = 'packet' ORDER BY 3")[
        "rows"
    ]
    assert [row[:2] for row in events] == [[phase, 0x100000002] for phase in ("begin", "step", "end")]
    budgets = "flow packet: {latency: 5 ms}\ninterval request: {count: 2 .. 2}"
    flow, *interval = check(budgets, "--elf", run.elf, trace=run.stream, status=1)
    assert (flow["status"], flow["value"]) == ("fail", events[2][2] - events[0][2])
    assert [result["status"] for result in interval] == ["pass", "pass"]


@pytest.mark.parametrize("name", ["*", "Write"])
def test_a_limit_on_zones_holds_for_intervals(tracewire, check, corpus, name):
    (trace,) = corpus.glob("percepio/**/freertos_stream.psf")
    zones = json.loads(tracewire("stats", trace, "--json").stdout)["zones"]
    (longest,) = (zone["max_ns"] for zone in zones if zone["name"] == "Write")
    results = check(f"zone {name}:\n  max: 1 ms, baseline", "--baseline", trace, trace=trace, status=1)
    of_write = [(row["kind"], row["status"], row["value"]) for row in results if row["name"] == "Write"]
    assert of_write == [("interval", "fail", longest), ("interval", "pass", longest)]


@pytest.mark.once
def test_a_percentile_is_exact_past_what_is_kept(check, tmp_path):
    """Two series of 1.1 million samples are more than are kept."""
    count = 1_100_000
    line = '{"ph":"X","name":"z","pid":1,"tid":1,"ts":%d,"dur":%d}'
    durations = [i * 7919 % 9973 for i in range(count)]
    (tmp_path / "t.json").write_text(f"[{','.join(line % (i * 10_000, d) for i, d in enumerate(durations))}]")
    results = check("zone z: {p99.9: 1 s, self median: 1 s}", trace=tmp_path / "t.json")
    durations.sort()
    assert [r["value"] / 1000 for r in results] == [durations[1_098_899], durations[549_999]]


def test_junit_keeps_hostile_names_as_text(check, tmp_path):
    name = "]]><a b=\"&\x01\uffff'"
    (tmp_path / "t.json").write_text(json.dumps([event("X", name, 0, 5)]))
    budgets = "zone: {max: 1 us, min: 1 us}\nzone <gone>: {max: 1 s}"
    check(budgets, "--junit", tmp_path / "r.xml", trace=tmp_path / "t.json", status=1)
    suite = ET.parse(tmp_path / "r.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "system-out", "error"]
    assert suite[0].get("name") == "zone ]]><a b=\"&\\u0001\\uffff': duration max at most"
    assert "overwrite" in check(budgets, "--junit", "run.twt", "-f", status=2)


def test_junit_replaces_a_file_only_for_force_and_a_result(tracewire, folder, tmp_path):
    (tmp_path / "b.yaml").write_text("zone control: {max: 1 s}")
    (tmp_path / "r.xml").write_text("earlier")
    options = "--budgets", "b.yaml", "--junit", "r.xml"
    assert "add -f" in tracewire("check", folder / "run.twt", *options, status=1, cwd=tmp_path).stderr
    tracewire("check", "absent.twt", *options, "-f", status=1, cwd=tmp_path)
    assert (tmp_path / "r.xml").read_text() == "earlier"
    tracewire("check", folder / "run.twt", *options, "-f", cwd=tmp_path)
    assert ET.parse(tmp_path / "r.xml").find("testsuite").get("failures") == "0"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.yaml", "r.xml"]
