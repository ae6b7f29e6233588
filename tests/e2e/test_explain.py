"""Accounts and findings of traces in which every time is known."""

import collections
import itertools
import json
import random

import pytest

import psf_target
import workload
from api_client import Server
from black_boxes import GOLDEN
from control_loop import control_loop, noisy, save
from explaining import by_label, explain, findings
from live import Running
from tef import event
from tracy_client import Stream
from wire import Target
from zephyr_board import Board

US = 1000
AWAY = "switched out for thread other"
IRQS = {24: "timer", 25: "uart"}


def random_schedule(seed):
    """Two threads with nested zones and two nesting interrupts. Also returns, for each `outer`, its start and
    what each of its microseconds went to."""
    rng, target = random.Random(seed), Target()
    sites = {name: target.zone(name, line=line) for line, name in enumerate(["outer", "a", "b", "c"], 1)}
    for number, name in IRQS.items():
        target.irq_name(number, name)
    target.thread_name(0, 8, "main")
    target.thread_name(0, 16, "other")
    target.switch(0, 8)
    stacks, running, irqs, now, instances = {8: [], 16: []}, 8, [], 0, []
    while len(instances) < 12 or stacks[8]:
        step, stack = rng.randint(1, 30), stacks[running]
        if stacks[8]:
            own = "in " + stacks[8][1] if len(stacks[8]) > 1 else "in its own work"
            label = AWAY if running != 8 else f"in interrupt {IRQS[irqs[-1]]}" if irqs else own
            instances[-1][1][label] += step * US
        now += step
        choice = rng.random()
        if choice < 0.15 and len(irqs) < 2:
            irqs.append(list(IRQS)[len(irqs)])
            target.irq_enter(now, irqs[-1])
        elif irqs:
            target.irq_exit(now, irqs.pop())
        elif choice < 0.3:
            running = 24 - running
            target.switch(now, running)
        elif not stack or (choice < 0.65 and len(stack) < 4):
            stack.append("outer" if running == 8 and not stack else rng.choice("abc"))
            target.begin(now, sites[stack[-1]])
            if stack == ["outer"]:
                instances.append((now * US, collections.Counter()))
        else:
            stack.pop()
            target.end(now)
    return target, instances


@pytest.mark.parametrize("seed", range(4))
def test_every_microsecond_of_a_random_schedule_goes_to_its_part(tracewire, tmp_path, seed):
    target, instances = random_schedule(seed)
    trace = save(tracewire, target, tmp_path / "random.twt")
    for start_ns, expected in instances:
        assert by_label(explain(tracewire, trace, "outer", "--at", f"{start_ns}ns")["parts"]) == expected
    ranked = json.loads(tracewire("stats", trace, "--by", "cpu", "--json").stdout)["zones"]
    working = [
        ns
        for _, parts in instances
        for label, ns in parts.items()
        if label != AWAY and "interrupt" not in label
    ]
    assert next(row["cpu_ns"] for row in ranked if row["name"] == "outer") == sum(working)
    assert [row["cpu_ns"] for row in ranked] == sorted((row["cpu_ns"] for row in ranked), reverse=True)


def write(tmp_path, events):
    (tmp_path / "trace.json").write_text(json.dumps(events))
    return tmp_path / "trace.json"


def test_the_text_reads_as_sentences_and_a_table(tracewire, tmp_path):
    events = []
    for i in range(21):
        calls = 9 if i == 7 else 2
        events.append(event("X", "frame", 10_000 * i, 50 + 100 * calls, args={"n": i}))
        events += [event("X", "draw", 10_000 * i + 100 * call + 10, 100) for call in range(calls)]
    lines = tracewire("explain", write(tmp_path, events), "FRAME").stdout.splitlines()
    assert lines[0].startswith("frame (n = 7) took 950.0 µs at 0.07 s on ")
    assert lines[0].endswith(", the slowest of 21: 700.0 µs more than the median of 250.0 µs.")
    assert lines[1:] == [
        "It spent 900.0 µs in draw (median: 200.0 µs); there were 9 calls, against 2.",
        "It spent the other 50.00 µs in its own work.",
        "The trace has no thread switches, so any time off the CPU counts as work.",
        "",
        "Time             This one    Median",
        "in draw          900.0 µs  200.0 µs",
        "in its own work  50.00 µs  50.00 µs",
        "in all           950.0 µs  250.0 µs",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_no_finding(tracewire, tmp_path, seed):
    assert findings(tracewire, save(tracewire, control_loop(noisy(seed)), tmp_path / "run.twt")) == []


def test_routine_preemption_is_no_outlier_but_a_rare_or_longer_one_is(tracewire, tmp_path):
    def titles(interrupts):
        target, rng, now = Target(), random.Random(1), 0
        work = target.zone("work")
        target.irq_name(24, "timer")
        for i in range(300):
            target.begin(now := now + rng.randrange(100, 3000), work)
            if i in interrupts:
                target.irq_enter(now + 10, 24)
                target.irq_exit((now := now + interrupts[i]) + 10, 24)
            target.end(now := now + 50)
        found = findings(tracewire, save(tracewire, target, tmp_path / f"{len(interrupts)}.twt"))
        return [one["title"] for one in found if one["about"] == {"zone": "work"}]

    routine = dict.fromkeys(range(0, 300, 25), 500)
    title = "Outlier: work took {}, {} times its median; it lost {} in interrupt timer"
    assert titles(routine) == []
    assert titles({100: 500, 200: 500}) == [title.format("550.0 µs", 11, "500.0 µs")]
    assert titles(routine | {7: 1500}) == [title.format("1.550 ms", 31, "1.500 ms")]


def test_a_loop_with_no_kernel_misses_its_period(tracewire, tmp_path):
    def titles(starts, slow=None):
        events = [event("X", "turn", start, 1200 if start == slow else 600) for start in starts]
        events += [event("X", "inner", start + 1, 1100 if start == slow else 500) for start in starts]
        return [one["title"] for one in findings(tracewire, write(tmp_path, events))]

    steady = [1000 * i for i in range(50)]
    assert titles(steady) == []
    assert titles([start + 200 * (start == 21_000) for start in steady], slow=20_000) == [
        "Missed period: turn overran its period of 1.000 ms once in 50; the worst lost 600.0 µs in inner"
    ]
    assert titles(steady[:20] + steady[21:]) == [
        "Missed period: turn, due every 1.000 ms, came late once in 49"
    ]
    assert titles(steady[:20] + steady[35:]) == []  # a pause


def test_a_frame_is_put_down_to_the_thread_that_keeps_step_with_it(tracewire, corpus, tmp_path):
    stream = Stream(corpus)
    marks = list(itertools.accumulate(60_000 if i == 12 else 10_000 for i in range(20)))
    stream.thread(5)
    for start, end in itertools.pairwise(marks):
        stream.describe("render", (start + 10) * US)
        stream.add("ZoneEnd", time=(end - 4000) * US)
    stream.thread(6)
    for start in range(300, marks[-1], 700):
        stream.describe("upload", start * US)
        stream.add("ZoneEnd", time=(start + 699) * US)
    for mark in marks:
        stream.add("FrameMarkMsg", time=mark * US)
    (tmp_path / "game.bin").write_bytes(stream.recording())
    result = explain(tracewire, tmp_path / "game.bin", "made frame")
    assert by_label(result["parts"]) == {"in render": 55_990 * US, "outside any zone": 4010 * US}
    assert result["notes"][0].endswith("whose zones keep step with it.")


def bursts(rests, length=10):
    """The starts of bursts of turns, which are 1 ms apart but for these rests."""
    return list(
        itertools.accumulate(step for rest in [*rests, 1000] for step in [1000] * (length - 1) + [rest])
    )[:-1]


@pytest.mark.parametrize(
    ("starts", "filler", "is_late"),
    [
        (bursts([5000] * 5), None, False),
        (bursts([5000] * 5), 4000, True),
        (bursts([2000] * 5), None, True),
        (bursts([5000] * 2), None, True),
        (bursts([5000, 5000, 8000, 5000]), None, True),
        (bursts([5000, 5000, 1000, 5000]), None, True),
        (bursts([5000, 5000, 5000, 1000, 1000]), None, True),
    ],
    ids=["rests", "other work", "a lost turn", "few", "unequal", "uneven", "for a while"],
)
def test_only_regular_rests_are_taken_as_meant(tracewire, tmp_path, starts, filler, is_late):
    events = [event("X", "turn", start, 100) for start in starts]
    events += [event("X", "flush", start + 200, filler) for start in starts[8:-10:10] if filler]
    result = json.loads(tracewire("explain", write(tmp_path, events), "--json").stdout)
    assert [one["kind"] for one in result["findings"]] == ["missed_period"] * is_late
    assert any("rests for 5.000 ms in every 14.00 ms" in note for note in result["notes"]) != is_late


def test_a_task_that_sleeps_between_bursts_misses_nothing(tracewire, tmp_path):
    def kinds(starts):
        task, idle = 0x20000100, 0x20000200
        target = psf_target.Target({task: "task", idle: "IDLE"})
        target.add(0, psf_target.START, psf_target.NO_TASK)
        for start in starts:
            target.add(start, psf_target.READY, task)
            target.add(start + 10, psf_target.ACTIVATE, task, 1)
            target.add(start + 100, 0x7A, 1)  # vTaskDelay
            target.add(start + 110, psf_target.ACTIVATE, idle, 0)
        (tmp_path / "t.psf").write_bytes(target.stream())
        return [one["kind"] for one in findings(tracewire, tmp_path / "t.psf")]

    assert kinds(bursts([5000] * 5)) == []
    assert kinds(bursts([5000, 1000, 1000])) == ["missed_period"]


def test_a_flow_between_threads_waits_for_its_receiver(tracewire, tmp_path):
    events = []
    for i in range(20):
        start, wait = 10_000 * i, 3000 if i == 5 else 100
        events += [
            event("X", f"make{{{i}}}", start, 200),
            event("X", f"use{{{i}}}", start + 200 + wait, 300, tid=2),
        ]
    events.append(event("X", "compact", 50_100, 3050, tid=2))
    events += [
        event("M", "thread_name", tid=i, args={"name": name}) for i, name in [(1, "maker"), (2, "user")]
    ]
    trace, rule = write(tmp_path, events), ("--flow", r"item=zone:\{(\d+)")
    result = explain(tracewire, trace, "item", *rule)
    assert result["instance"]["duration_ns"] == 3500 * US and result["cause"]["kind"] == "transit"
    assert by_label(result["cause"]["details"]) == {"in compact": 2950 * US, "outside any zone": 50 * US}
    (found,) = findings(tracewire, trace, *rule)
    assert found["about"] == {"flow": "item"} and "lost 2.900 ms in transit from" in found["title"]


def test_zephelins_samples_show_a_low_stack_and_a_growing_heap(tracewire, tmp_path):
    def kinds(stack_used, heap_uses):
        board = Board()
        board.add(0, "thread_switched_in", 0x100, "main")
        for i, used in enumerate(heap_uses):
            board.add(1000 * i + 1, "zpl_memory", 0, 0x2000_1000, stack_used, 1000 - stack_used, 0x100)
            board.add(1000 * i + 2, "zpl_memory", 1, 0x2000_3000, used, 50_000 - used, 0)
        return [one["kind"] for one in findings(tracewire, board.save(tmp_path / "ctf"))]

    rng = random.Random(1)
    assert kinds(901, [100 * i + rng.randrange(500) for i in range(100)]) == ["low_stack", "heap_growth"]
    assert kinds(900, [min(100 * i, 2000) for i in range(100)]) == []  # a cache that fills
    assert kinds(900, [1000, 2000, 3000, 4000]) == []
    for count in 8, 20, 40, 100:
        assert kinds(900, [rng.randrange(1000, 9000) for _ in range(count)]) == []


def test_a_late_loop_is_told_once_and_its_wait_is_not_called_work(tracewire, tmp_path):
    starts = [1000 * i for i in range(50) if i != 20]
    events = [event("X", name, start + at, 10) for start in starts for name, at in (("a", 0), ("b", 20))]
    (late,) = findings(tracewire, write(tmp_path, events))
    assert by_label(late["parts"])["between zones"] == 1980 * US


def test_times_on_the_calendars_clock(program, tracewire, tmp_path):
    epoch = 1_700_000_000 * 10**6
    trace = write(tmp_path, [event("X", "a", epoch + 1000 * i, 900 if i == 7 else 100) for i in range(20)])
    assert " at 1700000000.012 s" in explain(tracewire, trace, "a", "--at", "+12ms")["sentences"][0]
    with Running(program, "view", trace, "--no-open", "--port", 0) as run:
        run.err.wait_for("all is read")
        server = Server(run)
        origin = {"origin_ns": server.api("status")["origin_ns"]}
        (found,) = server.api("findings", **origin)["findings"]
        (failed,) = server.api("check", budgets="zone a: {max: 0.5 ms}", **origin)["results"]
        assert " at 0.007 s" in found["sentences"][0] and " at 0.007 s" in failed["explanation"][0]
        run.stop()


def test_a_black_box_is_said_to_lack_its_past(tracewire):
    dump = [GOLDEN.with_suffix(".bin"), "--elf", GOLDEN.with_suffix(".elf")]
    result = json.loads(tracewire("explain", *dump, "--json").stdout)
    assert result["findings"] == [] and "was overwritten" in result["notes"][0]


def test_a_gap_is_said(tracewire, tmp_path):
    trace = save(tracewire, control_loop([100] * 30, drop_at=9), tmp_path / "gap.twt")
    assert (
        "The trace has 1 gap, in which a slower instance may be missing."
        in explain(tracewire, trace, "control")["lacks"]
    )
    assert [one["kind"] for one in findings(tracewire, trace)] == ["lost_events"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["contrl"], "control"),
        ([__file__], "join several"),
        (["control", "--start", "1.2ms", "--end", "1.4ms"], "no complete instance"),
        (["control", "--start", "5"], "the range misses the trace"),
        (["--start", "5"], "the range misses the trace"),
        (["control", "--at", "soon"], "--at soon: must be a time"),
        (["--at", "1"], "needs a ZONE"),
        (["control", "--start", "2ms", "--end", "1ms"], "--end must be later"),
    ],
)
def test_a_bad_question_names_its_fault(tracewire, tmp_path, words, complaint):
    trace = save(tracewire, control_loop([100] * 3), tmp_path / "run.twt")
    assert complaint in tracewire("explain", trace, *words, status=2).stderr


def test_a_zone_that_two_sources_share_is_chosen_by_source(tracewire, tmp_path):
    traces = [
        save(tracewire, control_loop([us] * count), tmp_path / f"{us}.twt")
        for us, count in ((100, 3), (700, 5))
    ]
    captures = [trace.with_suffix(".bin") for trace in traces]
    tracewire("record", *captures, "--elf", traces[0].with_suffix(".elf"), "-o", tmp_path / "both.twt")
    results = [
        explain(tracewire, tmp_path / "both.twt", name) for name in ("control", "control@1", "Control@2")
    ]
    assert [(one["count"], one["instance"]["duration_ns"]) for one in results] == [
        (8, 700 * US),
        (3, 100 * US),
        (5, 700 * US),
    ]
    assert "no such zone" in tracewire("explain", tmp_path / "both.twt", "control@3", status=2).stderr


def test_names_stay_text(tracewire, tmp_path):
    durations = [100] * 20 + [800] + [100] * 20
    trace = save(tracewire, control_loop(durations, b"a\x1b[2J\n\xff%s%n"), tmp_path / "run.twt")
    (found,) = findings(tracewire, trace)
    for words in [], [found["selector"]]:
        text = tracewire("explain", trace, *words).stdout
        assert "a\\x1b[2J\\n\ufffd%s%n" in text and "\x1b" not in text


def test_the_index_finds_one_slow_zone_in_a_large_trace(program, tracewire, tmp_path):
    workload.record(program, tmp_path / "large.twt", workload.Shape(zones=1_100_000))
    (found,) = findings(tracewire, tmp_path / "large.twt")
    assert found["title"].endswith("lost 50.00 ms in multiply")
    result = explain(tracewire, tmp_path / "large.twt", "multiply")
    exact = json.loads(tracewire("stats", tmp_path / "large.twt", "--zone", "multiply", "--json").stdout)[
        "all"
    ]
    assert not result["median_is_exact"] and result["count"] == exact["count"]
    assert result["instance"]["start_ns"] == exact["max"]["start_ns"]
    assert result["median"]["duration_ns"] == pytest.approx(exact["median"]["duration_ns"], rel=0.15)
