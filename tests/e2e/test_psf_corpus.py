"""Captures of the real TraceRecorder: every figure of their expected.json, through the command line."""

import hashlib
import json
import random
from collections import defaultdict

import pytest

from psf_target import Reading

pytest_plugins = ["psf_target"]

FILES = [
    *(f"freertos_{name}" for name in ("stream.psf", "drops.psf", "systick.psf", "rtt.bin")),
    *(f"freertos_ring{version}.bin" for version in ("", "_v10", "_v12")),
    "baremetal_stream.psf",
    *(f"auxon/v{version}.psf" for version in (10, 12, 13, 14)),
]
OVERWRITTEN = "SELECT count(*) FROM gaps WHERE cause = 'overwritten' AND end_ns = start_ns"


def figures(reading):
    (run,), (facts,) = reading.info["runs"], reading.table("input", "runs")
    tick = 1e9 / run["clock_hz"]
    messages, channels = reading.messages(), defaultdict(list)
    for message in messages:
        channels[message["file"]].append(message["text"])
    threads, interrupts = reading.table("cpu", "threads"), reading.table("cpu", "interrupts")
    level = reading.named("counters").get("Level", {})
    created = {
        t["name"].removesuffix(": priority") for t in reading.info["tracks"] if t["role"] == "priority"
    }
    ((overwritten,),) = json.loads(reading.run("query", OVERWRITTEN))["rows"]
    assert overwritten == (facts["container"] == "ring" and facts["first_counter"] > 1)
    found = {
        **facts,
        "platform": run["firmware"],
        "timer_hz": run["clock_hz"],
        "events": run["events"],
        "lost_events": run["lost"],
        "gaps": reading.info["gaps"] - overwritten,  # The corpus counts jumps of the event counter.
        "duration_ticks": reading.info["duration_ns"] / tick,
        "counts": {row["name"]: row["count"] for row in reading.table("input", "counts")},
        "isrs": {row["name"]: row["count"] for row in interrupts},
        "tasks": sorted({row["name"] for row in threads} | created),
        "user_events": channels,
        "switches_in": {row["name"]: row["count"] for row in threads},
        "cpu_ticks": {row["name"]: row["cpu_ns"] / tick for row in threads}
        | {"(ISRs)": sum(row["cpu_ns"] for row in interrupts) / tick},
        "leaked_blocks": sorted(
            b["bytes"] for b in reading.table("heap", "blocks") if b["thread"] is not None
        ),
        "ticks_first_to_last_user_event": (messages[-1]["time_ns"] - messages[0]["time_ns"]) / tick,
        "counter_min_max": [level.get("min"), level.get("max")],
    }
    for row in reading.table("objects", "inversions"):
        assert "inversions" not in found
        found["inversions"] = {key: row[key] for key in ("count", "waiter", "holder")}
        found["inversions"] |= {"mutex": row["name"], "longest_wait_ticks": row["max_ns"] / tick}
    return found


@pytest.mark.parametrize("name", FILES)
def test_every_expected_figure(read, corpus, name):
    everything = json.loads((corpus / "percepio/expected.json").read_text())
    assert sorted(everything) == sorted(FILES)
    expected, data = everything[name], (corpus / "percepio" / name).read_bytes()
    digest = hashlib.sha256(data).hexdigest()
    assert expected.pop("sha256", digest) == digest
    expected.pop("counts_known_by_construction", None)
    if expected["container"] == "ring":
        del expected["base_address"]  # It is not in the dump, and is not needed.
    if "restart_offset" in expected:
        whole = read(data)
        assert whole.info["notices"][0]["offset"] == expected["valid_up_to_offset"]
        assert whole.info["runs"][1]["events"] == expected.pop("events_after_restart")
        assert whole.info["runs"][0]["events"] >= expected["events"]
        assert read(data[expected.pop("restart_offset") :]).info["events"] == whole.info["runs"][1]["events"]
        data = data[: expected.pop("valid_up_to_offset")]

    reading = read(data)
    found = figures(reading)
    assert {key: found.get(key) for key in expected} == expected
    assert reading.notices == []


def test_the_tables_tell_the_applications_design(tracewire, corpus, tmp_path):
    saved = tmp_path / "run.twt"
    tracewire("convert", corpus / "percepio/freertos_stream.psf", "-o", saved)
    reading = Reading(tracewire, saved)
    jobs, objects, threads = reading.named("jobs"), reading.named("objects"), reading.named("threads")
    for name in ("Control", "Logger"):
        assert jobs[name]["count"] == 20
        assert jobs[name]["period"]["median_ns"] == pytest.approx(10e6, rel=0.001)
    assert jobs["Control"]["response"]["min_ns"] > 2e6 > 4 * jobs["Control"]["execution"]["max_ns"]
    assert (threads["Logger"]["min_priority"], threads["Logger"]["max_priority"]) == (2, 4)
    assert (objects["Bus"]["holds"]["max_thread"], objects["Bus"]["holds"]["count"]) == ("Logger", 40)
    assert objects["Bus"]["holds"]["max_ns"] == pytest.approx(3e6, rel=0.01)
    edges = {
        (e["waker"], e["thread"], e["object"]): e["count"] for e in reading.table("wakeups") if e["waker"]
    }
    assert set(edges) == {("Timer0", "Sensor", "Samples"), ("Logger", "Control", "Bus")}
    assert edges["Logger", "Control", "Bus"] == 20
    assert reading.named("intervals")["Write"]["count"] == 20
    assert [(row["name"], row["state"]) for row in reading.table("states")] == [
        ("Mode", "Busy"),
        ("Mode", "Idle"),
    ]
    assert reading.spans("zones")["Filter"]["count"] == 80
    assert set(reading.named("stacks")) == set(threads)
    assert "Bus" in tracewire("stats", saved, "--table", "Objects").stdout


def test_what_a_gap_cuts_is_left_out_and_said(tracewire, corpus):
    path = corpus / "percepio/freertos_drops.psf"
    reading = Reading(tracewire, path)
    assert reading.named("jobs")["Control"]["period"]["max_ns"] < 10.1e6
    assert reading.named("objects")["Bus"]["holds"]["max_ns"] < 3.1e6
    (heap,) = reading.table("heap", "heaps")
    assert (heap["used_bytes"], heap["unfreed_bytes"]) == (None, 184 + 224)
    assert heap["unsure_blocks"] > 0
    assert reading.table("cpu", "cores")[0]["unknown_ns"] > 20e6
    told = tracewire("stats", path, "--table", "threads").stderr
    assert "left out" in told
    assert "2 gaps" in told


def test_a_banner_and_padding_change_nothing(read, corpus):
    data = (corpus / "percepio/freertos_stream.psf").read_bytes()
    clean, padded = read(data), read(b"U-Boot 2024\r\nPSF demo\r\n" + data + bytes(100) + b"\r\n")
    assert (padded.info["events"], padded.info["gaps"]) == (clean.info["events"], 0)
    assert padded.table("jobs") == clean.table("jobs")
    twice = read(data + b"\r\nreset by watchdog\r\n" + data)
    assert ([run["events"] for run in twice.info["runs"]], twice.info["gaps"]) == ([1781, 1781], 0)


@pytest.mark.parametrize("seed", range(12))
def test_damage_is_marked_and_costs_only_its_neighbours(read, corpus, seed):
    data, chance = bytearray((corpus / "percepio/freertos_stream.psf").read_bytes()), random.Random(seed)
    clean, inserts = read(bytes(data)), seed % 2
    for at in (20000, 12000, 4000):
        at += chance.randrange(2000)
        size = chance.choice([1, 2, 3, 5, 6, 7, 30, 101])
        data[at : at + size * (not inserts)] = chance.randbytes(size * inserts)
    damaged = read(bytes(data))
    assert damaged.info["gaps"] == len(damaged.notices) == 3
    assert damaged.info["events"] + damaged.info["lost"] == clean.info["events"]
    assert damaged.info["lost"] < 40
    assert damaged.info["duration_ns"] == clean.info["duration_ns"]
    said = {(message["time_ns"], message["text"]) for message in clean.messages()}
    assert {(message["time_ns"], message["text"]) for message in damaged.messages()} <= said


@pytest.mark.parametrize("name", ["freertos_ring.bin", "freertos_ring_v10.bin"])
def test_a_wrapped_ring_has_the_heaps_use_at_its_end(read, corpus, name):
    reading = read((corpus / "percepio" / name).read_bytes())
    (heap,), (facts,) = reading.table("heap", "heaps"), reading.table("input", "runs")
    assert (heap["used_bytes"], heap["peak_bytes"], heap["peak_is_exact"]) == (5184, 5184, False)
    assert (heap["peak_at_ns"], heap["unfreed_bytes"]) == (reading.info["end_ns"], 184 + 224)
    assert facts["heap"] == {"size_bytes": 32768, "used_bytes": 5184, "peak_bytes": 5184}
