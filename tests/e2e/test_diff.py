"""`tracewire diff`."""

import json
import math
import random
import struct

import pytest

import firmware
from defmt_wire import json_lines, write_elf
from tef import event


def write(path, zones, counter=None):
    """`zones` maps a name to its durations in microseconds; each has a thread, and starts every 10 ms."""
    events = [
        event("X", name, i * 10_000, round(duration, 3), tid=tid)
        for tid, (name, durations) in enumerate(zones.items(), 1)
        for i, duration in enumerate(durations)
    ]
    events += [event("C", "depth", i * 10_000, args={"value": v}) for i, v in enumerate(counter or [])]
    path.write_text(json.dumps(events))
    return path


def wander(rng, count, memory, spread=0.1, mean=100):
    """Each sample keeps this much of the one before."""
    level, values = rng.gauss(0, 1), []
    for _ in range(count):
        level = memory * level + math.sqrt(1 - memory**2) * rng.gauss(0, 1)
        values.append(mean * math.exp(spread * level))
    return values


@pytest.fixture
def diff(tracewire):
    return lambda *args: json.loads(tracewire("diff", *args, "--json").stdout)


def durations(report):
    return {row["name"]: row for row in report["rows"] if row["measure"] == "duration"}


@pytest.mark.parametrize("memory", [0, 0.9, 0.99])
def test_many_correlated_zones_show_no_change_even_with_no_threshold(diff, tmp_path, memory):
    rng = random.Random(1)
    runs = [
        write(tmp_path / f"{k}.json", {f"z{i}": wander(rng, 500, memory) for i in range(40)}) for k in "ab"
    ]
    rows = durations(diff(*runs, "--threshold", "0"))
    assert len(rows) == 40 and {row["verdict"] for row in rows.values()} == {"unclear"}


def test_a_planted_tenth_is_found_among_them(tracewire, diff, tmp_path):
    rng = random.Random(2)
    before, after = ({f"z{i}": wander(rng, 1000, 0.2) for i in range(20)} for _ in range(2))
    after["z3"], after["z4"] = [d * 1.1 for d in after["z3"]], [d * 0.9 for d in after["z4"]]
    before["old"], after["new"] = [5], [5]
    runs = write(tmp_path / "a.json", before, [3, 4] * 50), write(tmp_path / "b.json", after, [7, 8] * 50)
    report = diff(*runs)
    rows = durations(report)
    told = {name: row["verdict"] for name, row in rows.items() if row["verdict"] not in ("same", "unclear")}
    assert told == {"z3": "worse", "z4": "better", "old": "vanished", "new": "appeared"}
    mean = rows["z3"]["figures"]["mean"]
    assert mean["after"] == pytest.approx(sum(after["z3"]), rel=1e-4)
    assert 0 < mean["low_percent"] < 10 < mean["high_percent"]
    assert sum(rows["z3"]["histograms"]["before"]) == pytest.approx(1)
    assert [row["verdict"] for row in report["rows"] if row["kind"] == "counter"] == ["changed"]
    text = tracewire("diff", *runs).stdout
    assert text.splitlines()[1].split()[:3] == ["worse", "zone", "z3"] and "Regression: 1 worse" in text
    assert diff(*runs, "--threshold", "15%")["counts"]["worse"] == 0


def test_an_even_slowdown_and_a_slower_tail_are_found(diff, tmp_path):
    rng = random.Random(3)
    runs = [
        write(tmp_path / f"{mean}.json", {f"z{i}": wander(rng, 300, 0, 0.02, mean) for i in range(10)})
        for mean in (100, 110)
    ]
    assert {row["verdict"] for row in durations(diff(*runs)).values()} == {"worse"}
    runs = [
        write(tmp_path / f"{n}.json", {"z": [n if i % 50 == 0 else 100 for i in range(3200)]})
        for n in (120, 200)
    ]
    assert [durations(diff(*runs))["z"][key] for key in ("verdict", "figure")] == ["worse", "p99"]


def test_a_computer_that_is_slower_for_most_of_a_run_is_no_regression(diff, tmp_path):
    rng = random.Random(6)
    before = wander(rng, 1600, 0, 0.01)
    after = wander(rng, 1300, 0, 0.01, 170) + wander(rng, 300, 0, 0.01)
    runs = write(tmp_path / "a.json", {"z": before}), write(tmp_path / "b.json", {"z": after})
    figures = durations(diff(*runs))["z"]["figures"]
    assert figures["median"]["change_percent"] > 60
    assert figures["median"]["verdict"] == figures["mean"]["verdict"] == "unclear"


def test_a_busy_computer_needs_a_larger_change(diff, tmp_path):
    rng = random.Random(7)

    def verdicts(stall):
        runs = [
            {"small": wander(rng, 300, 0, 0.01, small), "large": wander(rng, 300, 0, 0.01, large)}
            | {"other": slowed(rng, [50], stall)[:300]}
            for small, large in ((100, 100), (108, 120))
        ]
        rows = durations(diff(*(write(tmp_path / f"{k}.json", run) for k, run in enumerate(runs))))
        return rows["small"]["verdict"], rows["large"]["verdict"]

    assert verdicts(500) == ("worse", "worse") and verdicts(3000) == ("unclear", "worse")


def slowed(rng, places, duration=400):
    return [duration if i in places else value for i, value in enumerate(wander(rng, 1000, 0, 0.02))]


@pytest.mark.parametrize(
    ("before", "stalled", "after", "verdict"),
    [
        ([], 100, [100, 500, 900], "worse"),
        ([0], 100, [100, 500, 900], "worse"),
        ([], 100, [500], "unclear"),
        ([], 100, [500, 501, 502, 503], "unclear"),
        ([], 230, [100, 500, 900], "unclear"),
        ([], 230, range(25, 1000, 50), "worse"),
        ([], 400, range(25, 1000, 50), "unclear"),
    ],
)
def test_new_rare_slow_instances(tracewire, diff, tmp_path, before, stalled, after, verdict):
    rng = random.Random(4)
    old = write(tmp_path / "a.json", {"z": slowed(rng, before), "other": slowed(rng, [300], stalled)})
    new = write(tmp_path / "b.json", {"z": slowed(rng, after), "other": slowed(rng, [])})
    row = durations(diff(old, new))["z"]
    most = row["figures"]["max"]
    assert (most["verdict"], most["after"]) == (verdict, 400_000)
    assert row["verdict"] == verdict or row["figure"] == "mean"
    assert most["beyond"] == len(after)
    assert durations(diff(new, old))["z"]["figures"]["max"]["verdict"] == verdict.replace("worse", "better")
    text = tracewire("diff", old, new).stdout
    assert "far beyond the other run's" in text or row["figure"] == "mean"
    assert ("new extremes" in text) == (row["verdict"] == "unclear")


def test_stalls_that_strike_any_zone_are_no_regression(diff, tmp_path):
    rng = random.Random(5)

    def zone():
        return [d + (rng.random() < 0.005) * 100 * rng.paretovariate(1) for d in wander(rng, 400, 0)]

    runs = [write(tmp_path / f"{k}.json", {f"z{i}": zone() for i in range(40)}) for k in "ab"]
    report = diff(*runs)
    assert report["counts"]["worse"] == report["counts"]["better"] == 0
    assert any(row["figures"]["max"]["beyond"] >= 3 for row in durations(report).values())


def test_times_that_all_grow_unevenly_are_not_said_to_show_no_regression(tracewire, tmp_path):
    before = write(tmp_path / "a.json", {f"z{i}": [100] * 100 for i in range(8)})
    after = write(tmp_path / "b.json", {f"z{i}": [108 + 5 * i] * 100 for i in range(8)})
    said = tracewire("diff", before, after).stdout
    assert "\nUndecided: " in said and "8 unclear times" in said
    assert "No regression found" in tracewire("diff", before, before).stdout


def test_a_zone_that_hangs_is_not_the_same(diff, tmp_path):
    old = write(tmp_path / "a.json", {"z": [100] * 50})
    hang = [event("B", "z", 500_000), event("i", "end", 900_000)]
    (tmp_path / "b.json").write_text(json.dumps(json.loads(old.read_text()) + hang))
    row = durations(diff(old, tmp_path / "b.json"))["z"]
    assert (row["verdict"], row["figures"][row["figure"]]["after"]) == ("unclear", 400_000_000)


def test_a_stack_is_compared_by_its_least_headroom(diff, corpus, tmp_path):
    original = corpus / "percepio/freertos_stream.psf"

    def stacks(*runs):
        return {row["name"]: row for row in diff(*runs)["rows"] if row["kind"] == "stack"}

    assert {row["verdict"] for row in stacks(original, corpus / "percepio/freertos_drops.psf").values()} == {
        "same"
    }
    # The last report of the 214 words, or 856 B, that Logger has left.
    head, _, tail = original.read_bytes().rpartition(struct.pack("<I", 214))
    for words, verdict in (24, "worse"), (190, "unclear"):
        (tmp_path / "b.psf").write_bytes(head + struct.pack("<I", words) + tail)
        row = stacks(original, tmp_path / "b.psf")["Logger"]
        least = row["figures"]["min"]
        assert (row["verdict"], least["before"], least["after"]) == (verdict, 856, 4 * words)


def test_lost_events_make_no_regression_and_no_hang(tracewire, diff, corpus, tmp_path):
    runs = [corpus / "defmt" / name / "stream.bin" for name in ("tracer", "tracer-lossy")]
    elf = write_elf(tmp_path / "app.elf", json_lines(runs[0].with_name("symbols.jsonl").read_text()))
    report = diff(*runs, "--elf", elf)
    assert report["counts"]["worse"] == 0 and durations(report)["pid"]["figures"]["max"]["after"] <= 67_000
    (tmp_path / "b.yaml").write_text("zone pid: {max: 67 us, allow gaps: 38}")
    tracewire("check", runs[1], "--elf", elf, "--budgets", tmp_path / "b.yaml")


def test_a_heaps_growth_is_no_match_for_its_use(diff, corpus):
    counts = diff(corpus / "percepio/freertos_drops.psf", corpus / "percepio/freertos_stream.psf")["counts"]
    assert counts["worse"] == counts["better"] == 0


def test_the_interval_is_students(diff, tmp_path):
    """The zone has one interval, and its thread's busy share another. t(8, 0.0025) is 3.833."""
    values = [10, 12, 11, 13, 9]
    runs = (
        write(tmp_path / "a.json", {"z": values}),
        write(tmp_path / "b.json", {"z": [v + 1 for v in values]}),
    )
    mean = durations(diff(*runs))["z"]["figures"]["mean"]
    assert mean["high"] - mean["change"] == pytest.approx(
        3.833 * 1000 * math.sqrt(2 * 2.5 / 5) + 50, rel=1e-3
    )


@pytest.mark.parametrize("service", ["camera", "model", "encoder"])
def test_two_real_runs_of_a_service_show_no_regression(diff, corpus, service):
    runs = [corpus / f"tracy/pipeline-{version}/{service}.client.bin" for version in ("p76", "p82")]
    counts = diff(*runs)["counts"]
    assert counts["worse"] == counts["better"] == 0 and counts["same"] + counts["unclear"] > 3


def test_two_real_runs_of_a_kernel_compare_its_threads(diff, corpus):
    report = diff(corpus / "percepio/freertos_stream.psf", corpus / "percepio/freertos_rtt.bin")
    assert {"load", "response", "period"} <= {r["measure"] for r in report["rows"] if r["name"] == "Control"}


@pytest.mark.once
def test_real_firmware_shows_only_what_was_planted(diff, tmp_path):
    def run(seed, extra):
        source = firmware.ROOT / "tests" / "firmware" / "budgets" / "stages.c"
        (tmp_path / str(seed)).mkdir()
        flags = ["-O2", f"-DSEED={seed}", f"-DEXTRA={extra}"]
        elf = firmware.build(tmp_path / str(seed) / "app.elf", [source], flags, "m3", "gcc")
        return elf, firmware.run(elf, "m3").stream

    def worse(before, after):
        rows = durations(diff(before[1], after[1], "--elf", f"1={before[0]}", "--elf", f"2={after[0]}"))
        assert len(rows) == 3
        return [name for name, row in rows.items() if row["verdict"] not in ("same", "unclear")]

    first = run(1, 0)
    assert worse(first, run(2, 0)) == [] and worse(first, run(3, 10)) == ["filter"]
