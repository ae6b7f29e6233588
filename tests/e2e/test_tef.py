"""What TEF's events become."""

import collections
import contextlib
import itertools
import json
import math
import random
import subprocess
from decimal import Decimal

import pytest

from live import Running
from tef import Imported, event, named

US = 1000


@pytest.fixture
def load(program, tmp_path):
    """load(events), load(text) or load(path) serves it."""
    with contextlib.ExitStack() as stack:
        runs = []

        def start(trace, *options):
            path = tmp_path / f"trace{len(runs)}"
            if isinstance(trace, list | str):
                path.write_text(trace if isinstance(trace, str) else json.dumps(trace))
            else:
                path = trace
            runs.append(
                stack.enter_context(Running(program, "view", path, "--no-open", "--port", 0, *options))
            )
            if path.suffix != ".twt":
                runs[-1].err.wait_for("all is read")
            return Imported(runs[-1])

        yield start
        for run in runs:
            run.stop()  # A sanitizer's finding shows in the exit status.


def edges(text):
    """Begins and ends, spelled as in "Ba0 E5": the phase, the name if it has one, and the time."""
    words = [(word[0], word[1:].rstrip("0123456789"), word) for word in text.split()]
    return [event(ph, name or None, int(word[1 + len(name) :])) for ph, name, word in words]


def spelled(spans):
    """Each track's spans, as in ">a0-5": one ">" for each level, the name, and microseconds."""
    return [
        " ".join(f"{'>' * depth}{name}{start // US}-{end // US}" for depth, name, start, end in track)
        for track in spans.values()
    ]


@pytest.mark.parametrize(
    ("events", "expected", "notice"),
    [
        (edges("Ba0 Bb1 E2 E5"), ["a0-5 >b1-2"], None),
        (edges("Ea5 Eb2 Ba0 Bb1"), ["a0-5 >b1-2"], None),
        (edges("Ba0 Ba1 Ea2 Ea5"), ["a0-5 >a1-2"], None),
        (edges("Ba0 Ea0 Bb0 Bc2 Ec2 Bd5 Ed5 Eb5"), ["a0-0 b0-5 >c2-2 >d5-5"], None),
        (edges("Ba0 Ea5 Bb5 Eb9"), ["a0-5 b5-9"], None),
        (edges("Bb5 E9 Ba0 E5"), ["a0-5 b5-9"], "fits several begins"),
        (edges("Ba5 Ea9 Ba0 Ea5"), ["a0-5 a5-9"], "fits several begins"),
        (edges("Bb5 Eb9 Ba0 Ea5"), ["a0-5 b5-9"], None),
        (edges("Bc0 E2 Bb0 E5 Ba0 E9"), ["a0-9 >b0-5 >>c0-2"], "fits several begins"),
        (edges("Bb0 Bc0 Ec2 Eb5 Ba0 Ea9"), ["a0-9 >b0-5 >>c0-2"], None),
        ([event("X", "a", 0, 5), *edges("Bb0 E5")], ["a0-5 >b0-5"], None),
        (edges("Ba0 Ex2 Ea5"), ["a0-5"], 'an end has no begin, and makes no span: "x"'),
        (edges("E1 Ba2 E5"), ["a2-5"], "an end has no begin"),
        (edges("Ba0 Bb1 Eb2 Bc3 Ec9"), ["a!0-9 >b1-2 >c3-9"], 'no end, and is left out of statistics: "a"'),
        (edges("Ba0 Bb1 Ea5 Bc6 Ec9"), ["a0-5 c6-9 >b!1-5"], "a span has no end"),
        (edges("Ba0 Bb1 Ea3 Bb4 Eb5 Eb9"), ["a0-3 b4-5 >b!1-3"], "a span has no end"),
        (edges("Bo0 Ba1 Bb2 Ea3 E5"), ["o!0-5 >a1-3 >>b!2-3"], "a span has no end"),
        (edges("Ba0 Bb1 Ea5 Bc6 Ec7 Eb9"), ["a0-5", "b1-9 >c6-7"], "is on a further track"),
        ([event("X", "b", 1, 1), event("X", "a", 0, 5)], ["a0-5 >b1-2"], None),
        ([event("X", "b", 0, 1), event("X", "a", 0, 5)], ["a0-5 >b0-1"], None),
        ([event("X", "a", 0, 5), event("X", "b", 3, 5)], ["a0-5", "b3-8"], 'further track: "b"'),
        ([event("X", "a", 0, 9), event("X", "c", 0, 2), *edges("Bb0 E5")], ["a0-9 >b0-5 >>c0-2"], None),
        ([event("X", "a", 0, 5), event("X", "b", 1, -1), event("X", "c", 7), event("i", "z", 9)],
         ["a0-5 c!7-9 >b!1-5"], "a span has no end"),
    ],
)  # fmt: skip
def test_slices(load, events, expected, notice):
    trace = load(events)
    assert spelled(trace.spans()) == expected
    assert notice in " ".join(trace.notices()) if notice else trace.notices() == []


def test_unmatched_events_are_counted_and_stay_out_of_statistics(load):
    trace = load(edges("Ba0 Bb1 Ex2 Ea5"))
    assert (trace.info["incomplete_spans"], trace.info["unmatched_ends"], trace.info["events"]) == (1, 1, 4)
    rows = {row["name"]: (row["count"], row["total_ns"]) for row in trace.api("stats")["zones"]}
    assert rows == {"a": (1, 5 * US), "b": (0, 0)}


@pytest.mark.parametrize("seed", range(4))
def test_every_span_keeps_its_own_times_whatever_the_order_overlaps_and_losses(load, seed):
    rng = random.Random(seed)
    events, whole, unended = [], set(), set()
    for number in range(150):
        name, start, tid = f"s{number}", 4 * rng.randrange(3000), rng.randrange(2)
        end = start + 4 * rng.randrange(1, rng.choice([5, 50, 500]))
        begin, finish = event("B", name, start / US, tid=tid), event("E", name, end / US, tid=tid)
        form = rng.choice(["X", "X", "BE", "BE", "BE", "B", "E"])
        events += [event("X", name, start / US, (end - start) / US, tid=tid)] * (form == "X")
        events += [begin] * ("B" in form) + [finish] * ("E" in form)
        if form in ("X", "BE"):
            whole.add((f"thread {tid}", name, start, end))
        elif form == "B":
            unended.add(name + "!")
    rng.shuffle(events)
    trace = load(events)
    rows = trace.api("stats")["zones"]
    assert {row["name"] + "!" for row in rows if row["incomplete"]} == unended
    names = {track["id"]: track["name"].split(" (")[0] for track in trace.info["tracks"]}
    found = {
        (names[span["track"]], name, span["start_ns"], span["start_ns"] + duration)
        for name, duration, span in [(r["name"], r["total_ns"], r["slowest"]) for r in rows if r["count"]]
    }
    assert found == whole


@pytest.mark.parametrize("has_name", [False, True])
@pytest.mark.parametrize("order", ["at entry", "at exit", "newest first"])
def test_a_coarse_clock_and_each_end_written_with_its_begin(load, order, has_name):
    rng, spans = random.Random(1), []

    def call(depth, start, end):
        spans.append((depth, f"s{len(spans)}", start, end))
        cuts = sorted({start, end, *(rng.randrange(start, end) for _ in range(4))})
        for inner in itertools.pairwise(cuts if depth < 4 and len(cuts) > 2 else []):
            call(depth + 1, *inner)

    call(0, 0, 200)
    key = {
        "at entry": lambda span: (span[2], span[0]),
        "at exit": lambda span: (span[3], -span[0]),
        "newest first": lambda span: (-span[3], span[0]),
    }[order]
    events = []
    for _, name, start, end in sorted(spans, key=key):
        events += [event("B", name, start), event("E", name if has_name else None, end)]
    found = {track: sorted(row) for track, row in load(events).spans().items()}
    assert found == {"thread 1": sorted((d, name, start * US, end * US) for d, name, start, end in spans)}


@pytest.mark.parametrize(
    ("ts", "dur", "start_ns", "duration_ns"),
    [
        ("1766673836123456.789", "0.001", 1766673836123456789, 1),
        ('"12.5"', '"1"', 12500, 1000),
        ("160.53300000000002", "0.9999999999999", 160533, 1000),
        ("1.5e3", "25E-3", 1500000, 25),
        ("-3.001", "5", -3001, 5000),
        ("0.0004", "0.0004", 0, 1),
        ("0." + "0" * 60 + "7e61", "1" + "0" * 60 + "e-60", 7000, 1000),
    ],
)
def test_times_are_exact(tracewire, ts, dur, start_ns, duration_ns):
    text = f'[{{"ph":"X","name":"f","ts":{ts},"dur":{dur}}}]'
    [row] = json.loads(tracewire("stats", "-", "--json", input=text.encode()).stdout)["zones"]
    assert (row["slowest"]["start_ns"], row["total_ns"]) == (start_ns, duration_ns)


def test_arguments_are_exact_and_do_not_split_a_name(load):
    many = list(range(300))
    first = {"n": 2**64 - 1, "low": -(2**63), "big": 2**70, "deep": {"a": [1.5, None, True], "m": many}}
    trace = load(
        [
            event("B", "f", 0, args=first),
            event("E", None, 1, args={"result": "<é>"}),
            event("X", "f", 2, 1, args={"n": 1, "other": 2}),
            event("X", "f", 4, 1),
            event("X", "g", 6, 1, args=[7, math.nan, -math.inf]),
        ]
    )
    spans = [trace.api("span", track=1, time_ns=time * US)["span"] for time in (0, 2, 4, 6)]
    assert [named(span["begin_args"]) for span in spans] == [
        {
            "n": "18446744073709551615",
            "low": "-9223372036854775808",
            "big": "1180591620717411303424",
            "deep": f"{{a: [1.5, (null), true], m: {many}}}",
        },
        {"n": "1", "other": "2"},
        {},
        {"args": "[7, nan, -inf]"},
    ]
    assert named(spans[0]["end_args"]) == {"result": "<é>"}
    assert [(row["name"], row["count"]) for row in trace.api("stats")["zones"]] == [("f", 3), ("g", 1)]


def test_threads_and_processes_are_named_and_ordered(load):
    def meta(name, pid, tid=0, **args):
        return event("M", name, pid=pid, tid=tid, args=args | {"name": args.get("called")})

    places = [(1, 1), (1, 2), (2, 1), ("gpu", "queue")]
    trace = load(
        [event("X", "f", 0, 1, pid=pid, tid=tid) for pid, tid in places]
        + [{"ph": "X", "name": "f", "ts": 0, "dur": 1}]
        + [meta("process_name", 1, called="app"), meta("thread_name", 1, 2, called="io")]
        + [meta("thread_name", 1, 9, called="silent")]
        + [meta("thread_sort_index", 1, 2, sort_index=-1), meta("process_sort_index", 2, sort_index=-5)]
    )
    assert [track["name"] for track in trace.info["tracks"]] == [
        "process 2: thread 1",
        "app: io",
        "app: thread 1",
        "gpu: queue",
        "process 0: thread 0",
    ]


def test_instants_and_flows(load):
    trace = load(
        [
            event("i", "a", 1, args={"x": 1}),
            event("I", "b", 2, s="p"),
            event("i", "c", 3, s="g"),
            event("s", "d", 4, id=7, args={"x": 2}),
            event("f", "d", 5, id=7, bp="e", tid=2),
        ]
    )
    assert trace.instants() == [
        (1000, "a", "thread 1", {"x": "1"}),
        (2000, "b", "process 1", {}),
        (3000, "c", "global", {}),
    ]
    assert trace.api("query", sql="SELECT time_ns, name, track_name, id, phase FROM flows")["rows"] == [
        [4000, "d", "thread 1", 7, "begin"],
        [5000, "d", "thread 2", 7, "end"],
    ]
    assert trace.notices() == []


def flows_of(tracewire, path, *options):
    (flow,) = json.loads(tracewire("flows", path, "--json", *options).stdout)["flows"]
    return flow["count"], flow["incomplete"], flow["min_ns"], flow["max_ns"], flow["slowest"]["id"]


@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [
        ({"cat": "net", "id": 1}, {"cat": "disk", "id": "0x1"}, "1 (disk)"),
        ({"cat": "net", "id": "x"}, {"id": "x"}, "x (no category)"),
        ({"cat": "c", "id": 1}, {"cat": "c", "id": 1, "scope": "s"}, "1 (c, scope s)"),
        ({"cat": "c", "id2": {"local": 1}}, {"cat": "c", "id2": {"local": 1}, "pid": 2}, "1 (c, process 2)"),
        ({"cat": "c", "id2": {"global": 1}}, {"cat": "c", "id2": {"local": 1}}, "1 (c, process 1)"),
        ({"cat": "net", "id": 1}, {"cat": "disk", "id": 2}, "2"),
        ({"cat": "net", "id": 1}, {"cat": "long" * 40, "id": 1}, None),
    ],
)
def test_a_flows_id_holds_within_its_scope(tracewire, tmp_path, first, second, shown):
    path, exported = tmp_path / "trace.json", tmp_path / "exported.json"
    events = [event("f", "f", 901, **second), event("s", "f", 6, args={"x": 2}, **second)]
    path.write_text(json.dumps([*events, event("s", "f", 1, **first), event("f", "f", 101, **first)]))
    found = flows_of(tracewire, path)
    assert found[:4] == (2, 0, 100 * US, 895 * US)
    assert shown in (None, found[4])
    tracewire("convert", path, "-o", exported)
    assert flows_of(tracewire, exported) == found


def test_a_flow_whose_id_is_its_own_joins_other_processes_and_rules(tracewire, tmp_path):
    path = tmp_path / "trace.json"
    events = [event("s", "f", 1, cat="net", id=1), event("t", "f", 2, cat="net", id2={"global": 1}, pid=2)]
    events += [event("s", "f", 3, cat="disk", id2={"local": "0x2"})]
    path.write_text(json.dumps([*events, event("X", "got 1", 11, 0), event("X", "got 2", 23, 0)]))
    assert flows_of(tracewire, path, "--flow", r"f=zone:got (\d+)") == (2, 0, 10 * US, 20 * US, "2")


def test_each_series_is_a_counter(load):
    trace = load(
        [
            event("C", "heap", 2, args={"used": -1.5, "free": "8"}),
            event("C", "heap", 1, args={"used": 3, "free": "n/a"}),
            event("C", "heap", 3, id=2, args={"used": 4}),
        ]
    )
    assert trace.samples("heap used") == [(1000, 3), (2000, -1.5)]
    assert trace.samples("heap free") == [(2000, 8)]
    assert trace.samples("heap[2] used") == [(3000, 4)]
    assert trace.notices() == ['a counter\'s value is no number, and is left out: "heap free"']


def test_async_spans_nest_only_within_their_id(load):
    def step(ph, name, ts, key, **more):
        return event(ph, name, ts, cat="net", id=key, **more)

    trace = load(
        [
            *[step("b", "get", 0, 1), step("b", "get", 1, 2), step("b", "dns", 2, 2), step("n", "hit", 2, 2)],
            *[step("e", "dns", 3, 2), step("e", "get", 4, 2, tid=5), step("e", None, 9, 1)],
            event("b", "put", 10, cat="net", id2={"local": "0x1"}),
            event("e", "put", 11, cat="net", id2={"local": "0x2"}),
            event("e", "put", 12, cat="net", id2={"local": "0x1"}),
        ]
    )
    assert list(trace.spans()) == ["net async", "net async (2)"]
    assert spelled(trace.spans()) == ["get0-9 put10-12", "get1-4 >dns2-3"]
    assert trace.instants() == [(2000, "hit", "net async", {"id": "2"})]


def test_what_is_not_kept_is_said(load):
    events = [
        event("X", "f", 0, 1, cat="a", tts=1),
        event("X", "f", 1, 1, cat="b"),
        event("N", "object", 0),
        event("i", "late", 1e20),
        event("M", "num_cpus"),
        7,
    ]
    assert load(json.dumps({"traceEvents": events, "samples": [{"ph": "X"}]})).notices() == [
        'an event is left out, as it has no "ph" that is read: "N"',
        'an event is left out, as its "ts" is not microseconds within 146 years of 0: "1e+20"',
        "a value that is no event is left out",
        'a field is not kept: "tts"',
        "an event's category is not kept",
        'a metadata event is not kept: "num_cpus"',
        'a field is not kept: "samples"',
    ]


def test_the_corpus_has_the_durations_that_its_events_give(tracewire, corpus):
    paths = [*corpus.glob("zephelin/tef/*.json"), *corpus.glob("zephelin/*/*.tef.json")]
    assert len(paths) >= 12
    for path in paths:
        events = json.loads(path.read_text(), parse_float=Decimal)
        opened, expected = collections.defaultdict(list), collections.defaultdict(list)
        for item in sorted((item for item in events if item["ph"] in "BE"), key=lambda item: item["ts"]):
            starts, ns = opened[item["tid"], item["name"]], round(item["ts"] * US)
            if item["ph"] == "B":
                starts.append(ns)
            elif starts:
                expected[item["name"]].append(ns - starts.pop())
        rows = json.loads(tracewire("stats", path, "--json").stdout)["zones"]
        found = {row["name"]: (row["count"], row["total_ns"]) for row in rows if row["count"]}
        assert found == {name: (len(each), sum(each)) for name, each in expected.items()}, path
        assert json.loads(tracewire("info", path, "--json").stdout)["events"] == len(events)


def test_zephelins_metadata_reaches_the_panels_and_the_file(load, tracewire, corpus, tmp_path):
    def reload(name):
        path = corpus / "zephelin/tef" / f"{name}.json"
        tracewire("record", path, "-o", tmp_path / f"{name}.twt")
        described = collections.defaultdict(list)
        for item in json.loads(path.read_text()):
            described[item["name"]].append(item.get("args"))
        return load(tmp_path / f"{name}.twt"), described

    trace, described = reload("advanced")
    assert trace.api("models")["descriptions"] == described["MODEL"]
    [load_gauge] = trace.api("gauges", subject="cpu_load")["gauges"]
    assert load_gauge["max"] == max(args["cpu_load"] for args in described["CPU_LOAD"]) / 10
    [sensor] = trace.api("gauges", subject="die_temp")["gauges"]
    assert sensor["last"] == pytest.approx(described["DIE_TEMP"][-1]["die_temp"][0])

    trace, described = reload("memory_profiling")
    memory = trace.api("gauges", subject="memory")
    assert memory["static_memory"] == 14257
    assert sum(gauge["count"] for gauge in memory["gauges"]) == len(described["MEMORY"])
    assert {"stack of main", "slab test_mem_slab"} <= {gauge["name"] for gauge in memory["gauges"]}


def test_one_symbol_that_is_not_utf_8_does_not_cost_the_others(load, corpus, tmp_path):
    text = (corpus / "zephelin/tef/memory_profiling.json").read_bytes()
    assert b'"z_malloc_heap"' in text
    (tmp_path / "latin.json").write_bytes(text.replace(b'"z_malloc_heap"', b'"m\xe9moire"'))
    names = {
        gauge["name"] for gauge in load(tmp_path / "latin.json").api("gauges", subject="memory")["gauges"]
    }
    assert {"slab test_mem_slab", "heap m\ufffdmoire"} <= names


def test_the_traces_of_clang_and_node_keep_every_slice(tracewire, tmp_path):
    (tmp_path / "a.c").write_text('#include <stdio.h>\nint main(void) { return puts("a"); }\n')
    for command in [
        "clang -c -O2 -ftime-trace -ftime-trace-granularity=0 a.c -o clang.o",
        "node --trace-event-categories v8,node --trace-event-file-pattern node.json -e setTimeout(Date,1)",
    ]:
        subprocess.run(command.split(), cwd=tmp_path, check=True)
        path = tmp_path / f"{command.split()[0]}.json"
        expected = collections.Counter()
        for item in json.loads(path.read_text())["traceEvents"]:
            if item["ph"] == "X":
                expected[item["name"]] += item["dur"] * US
        rows = json.loads(tracewire("stats", path, "--json").stdout)["zones"]
        assert expected
        assert {row["name"]: row["total_ns"] for row in rows if row["name"] in expected} == expected


def test_a_model_on_the_command_line_takes_the_place_of_the_files(load, corpus):
    sine = corpus / "zephelin/models/sine.tflite"
    trace = load(corpus / "zephelin/tef/tflm_profiler.json", "--tflm-model-paths", sine)
    [model] = trace.api("models")["descriptions"]
    assert [op["op_name"] for op in model["ops"]] == ["FULLY_CONNECTED"] * 3
