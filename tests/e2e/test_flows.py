"""Flows: which marks are joined, and their figures."""

import json
import math
import random

import pytest

from control_loop import save
from live import Board
from tracy_client import Stream
from wire import I32, Target

BY_MESSAGE = r"picture=message:frame=(\d+)"
FIGURES = ["count", "min_ns", "median_ns", "p90_ns", "p99_ns", "max_ns"]


def figures_of(values):
    ranked = sorted(values)
    return [
        len(ranked),
        *(ranked[max(math.ceil(len(ranked) * p / 100), 1) - 1] for p in (0, 50, 90, 99, 100)),
    ]


def figures(row):
    return [row[key] for key in FIGURES]


def way(hop):
    return [f"{end['service']}: {end['place']}" for end in (hop["from"], hop["to"])]


@pytest.fixture
def flows(tracewire):
    return lambda *words: json.loads(tracewire("flows", *words, "--json").stdout)["flows"]


@pytest.fixture
def of_events(flows, tmp_path):
    """Each event is a phase of TEF, an id, a thread and microseconds."""

    def join(events):
        rows = [dict(name="f", cat="c", ph=ph, id=id, pid=1, tid=tid, ts=ts) for ph, id, tid, ts in events]
        (tmp_path / "t.json").write_text(json.dumps(rows))
        (flow,) = flows(tmp_path / "t.json")
        return flow

    return join


@pytest.mark.parametrize("name", ["pipeline-p76", "pipeline-p82"])
def test_real_tracy_services_by_their_messages(flows, corpus, name):
    folder = corpus / "tracy" / name
    expected = json.loads((folder / "fleet.expected.json").read_text())
    (flow,) = flows(*folder.glob("*.client.bin"), "--flow", BY_MESSAGE)
    assert [way(hop) for hop in flow["hops"]] == [
        ['camera: camera_publish "send frame"', 'model: Main thread "recv frame"'],
        ['model: Main thread "recv frame"', 'encoder: Main thread "recv frame"'],
    ]
    keys = ["camera_to_encoder_ns", "camera_to_model_ns", "model_to_encoder_ns"]
    for row, key in zip([flow, *flow["hops"]], keys, strict=True):
        assert figures(row) == pytest.approx(figures_of(expected[key]), abs=5)
        assert row["slowest"]["id"] == str(expected[key].index(max(expected[key])))
    assert [(hop["crosses"], hop["error_ns"]) for hop in flow["hops"]] == [("processes", 0)] * 2


def test_zones_by_value_and_text_and_the_rules_are_saved(tracewire, flows, corpus, tmp_path):
    rules = ["--flow", "picture=VALUE:camera_read", "--flow", r"picture=text:frame (\d+)"]
    saved = tmp_path / "all.twt"
    tracewire("record", *(corpus / "tracy" / "pipeline-p82").glob("*.client.bin"), *rules, "-o", saved)
    sql = "SELECT start_ns, end_ns FROM zones WHERE name = '{}' ORDER BY 1"
    reads, inferences = (
        json.loads(tracewire("query", saved, sql.format(name), "--json").stdout)["rows"]
        for name in ("camera_read", "inference")
    )
    (flow,) = flows(saved)
    (hop,) = flow["hops"]
    pairs = list(zip(reads, inferences, strict=True))
    assert figures(flow) == pytest.approx(figures_of(b[1] - a[0] for a, b in pairs), abs=2)
    assert figures(hop) == pytest.approx(figures_of(b[0] - a[1] for a, b in pairs), abs=2)
    assert (
        "  camera: camera_read\n  -> model: inference  processes    100" in tracewire("flows", saved).stdout
    )
    sql = "SELECT count(*), max(duration_ns), max(latency_ns), to_place FROM hops"
    rows = json.loads(tracewire("query", saved, sql, "--json").stdout)["rows"]
    assert rows == [[100, hop["max_ns"], flow["max_ns"], "inference"]]
    assert len(flows(saved, "--flow", BY_MESSAGE)[0]["hops"]) == 2
    assert flows(saved, "--flow", "picture=value:camera") == []

    (tmp_path / "budgets.yaml").write_text("flow picture: {latency: 1 ms}")
    done = tracewire("check", saved, "--budgets", tmp_path / "budgets.yaml", status=1)
    assert "18.76 ms" in done.stdout


def test_without_ends_a_flow_is_whole_if_it_goes_the_usual_way(flows, corpus, tmp_path):
    stream = Stream(corpus)

    def say(thread, text, time):
        stream.thread(thread)
        stream.message(text, time)

    say(2, "got 3 of 9, frame=4", 10)  # its start came before the recording
    say(3, "done frame=4", 20)
    for turn in range(1, 21):  # ids come round again, and are spelt in several ways
        if turn != 11:
            say(1, f"sent frame={turn % 5:03}", 1000 * turn)
        say(2, f"got {turn} of 9, frame={turn % 5:#x}", 1000 * turn + 100)
        if turn != 7:
            say(3, f"done frame={turn % 5}", 1000 * turn + 300)
    (tmp_path / "a.bin").write_bytes(stream.recording())
    (flow,) = flows(tmp_path / "a.bin", "--tracy-protocol", 82, "--flow", r"f=message:frame=(\w+)")
    assert (flow["incomplete"], figures(flow)) == (3, figures_of([300] * 18))
    assert [(hop["crosses"], hop["count"]) for hop in flow["hops"]] == [("threads", 19), ("threads", 20)]
    assert flow["hops"][0]["to"]["place"].endswith('"got # of #, frame"')


def test_ids_in_names_as_rust_s_spans_have_them(flows, corpus, tmp_path):
    stream = Stream(corpus)
    for thread, name, time in (1, "accept{{id=r{0}, size={0}}}", 0), (2, "serve id=r{0} now", 50):
        stream.thread(thread)
        for number in range(100):
            stream.describe(name.format(number), 1000 * number + time)
            stream.add("ZoneEnd", time=1000 * number + time + 20)
    (tmp_path / "a.bin").write_bytes(stream.recording())
    (flow,) = flows(tmp_path / "a.bin", "--tracy-protocol", 82, "--flow", r"request=zone:id=(\w+)")
    (hop,) = flow["hops"]
    assert (figures(flow), figures(hop)) == (figures_of([70] * 100), figures_of([30] * 100))
    assert way(hop) == ["made: accept", "made: serve id=# now"]


def test_overlapping_flows_with_missing_ends(of_events):
    generator, events, latencies, broken = random.Random(6), [], [], 0
    for number in range(6000):
        times = sorted(generator.sample(range(number * 10, number * 10 + 900), 3))
        marks = [
            (phase, number % 100, tid, time)
            for tid, (phase, time) in enumerate(zip("stf", times, strict=True))
        ]
        if number == 0 or (number % 100 < 50 and generator.random() < 0.05):
            marks.pop(0 if number % 100 < 25 else 2)
            broken += 1
        else:
            latencies.append(1000 * (times[2] - times[0]))
        events += marks
    flow = of_events(events)
    assert (figures(flow), flow["incomplete"], flow["past_limit"]) == (figures_of(latencies), broken, 0)


def test_memory_is_bounded_but_a_slow_flow_outlives_any_number_that_end(of_events):
    quick = [(phase, n, 1, 2 * n + step) for n in range(1, 67000) for step, phase in enumerate("sf")]
    flow = of_events([("s", 0, 1, 0), *quick, ("f", 0, 2, 10**6)])
    assert (flow["count"], flow["max_ns"], flow["past_limit"]) == (67000, 10**9, 0)
    flow = of_events([*quick[:2], *quick[2::2]])
    assert (flow["count"], flow["incomplete"], flow["past_limit"]) == (1, 66998, 66998 - 65536)


def test_a_gap_in_a_stage_makes_no_hop_past_it(tracewire, flows, tmp_path):
    target = Target()
    stages = [target.log(f"{stage} %d", I32) for stage in ("take", "model", "encode")]
    for picture in range(10):
        target.event(1000 * picture, stages[0], picture)
        if picture == 4:
            target.drop(1000 * picture + 200, 1)
        else:
            target.event(1000 * picture + 100, stages[1], picture)
        target.event(1000 * picture + 300, stages[2], picture)
    (flow,) = flows(save(tracewire, target, tmp_path / "t.twt"), "--flow", r"f=message:(\d+)")
    assert [(hop["count"], hop["max_ns"]) for hop in flow["hops"]] == [(9, 100_000), (9, 200_000)]


def test_clocks_that_are_not_aligned_give_no_times(tracewire, flows, tmp_path):
    boards = [Board(tmp_path / f"{name}.elf", name) for name in ("left", "right")]
    words = ["--flow", r"f=message:(\d+)"]
    for number, board in enumerate(boards, 1):
        board.elf.with_suffix(".bin").write_bytes(board.say(3))
        words += [board.elf.with_suffix(".bin"), "--elf", f"{number}={board.elf}"]
    (flow,) = flows(*words)
    assert [(row["count"], row["unaligned"], row["max_ns"]) for row in (flow, *flow["hops"])] == [
        (0, 3, None)
    ] * 2
    assert "not timed: 3 hops between clocks that are not aligned" in tracewire("flows", *words).stderr


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        (r"frame=(\d+)", "must be NAME=KIND:PATTERN"),
        (r"=message:(\d+)", "must be NAME=KIND:PATTERN"),
        (r"f=message:\d+", "put the id in brackets"),
        ("f=text:(", "missing terminating )"),
        ("f=text:(" + "a" * 1024 + ")", "up to 1024 bytes"),
    ],
    ids=range(5),
)
def test_a_bad_rule_is_refused_before_anything_is_read(tracewire, rule, complaint):
    assert complaint in tracewire("flows", "absent.twt", "--flow", rule, status=2).stderr
