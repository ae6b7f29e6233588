"""The example firmware, from QEMU's UART over TCP into a .twt, checked against what its source says."""

import json
import re
import subprocess

import pytest

import firmware

RUN_MS = 3000
CYCLES, SAMPLES, TURNS, DERATES, REPORTS = 6000, 2189, 300, 2, 12

# The count of each zone, and the microseconds of work in its shortest instance.
ZONES = {
    "sample_current": (CYCLES, 25),
    "field_oriented_control": (CYCLES, 65),
    "current_loop": (CYCLES, 45),
    "update_pwm": (CYCLES, 15),
    "rebuild_gain_table": (DERATES, 450),
    "read_angle": (SAMPLES, 30),
    "supervise": (TURNS, 680),
    "follow_profile": (TURNS, 260),
    "check_temperature": (TURNS, 420),
    "send_telemetry": (TURNS, 720),
    "encode_status": (TURNS, 240),
    "can_transmit": (TURNS, 480),
}
UNINTERRUPTED = ["sample_current", "field_oriented_control", "current_loop", "update_pwm", "read_angle"]
MESSAGES = {"trace": 0, "debug": REPORTS, "info": 1 + 5, "warn": DERATES, "error": DERATES}
COUNTER_SAMPLES = {"current (mA)": CYCLES // 8, "speed (rpm)": TURNS, "winding (°C)": TURNS}
SWITCHES, FRAME_MARKS = 3 * TURNS, TURNS


def record(program, elf, saved):
    command = [program, "record", "listen:0", "--elf", elf, "-o", saved, "--level", "error"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as recorder:
        try:
            port = re.search(r"127\.0\.0\.1:(\d+)", recorder.stderr.readline())[1]
            subprocess.run(
                firmware.qemu_command(elf, f"tcp:127.0.0.1:{port}"), check=True, capture_output=True
            )
            assert "connected" in recorder.stderr.readline()
            while "closed" not in (line := recorder.stderr.readline()):
                assert line
        finally:
            recorder.terminate()
        return recorder.communicate()[0]


@pytest.mark.parametrize("flags", ["-O0", "-Os", "-O2 -flto"])
def test_counts_and_durations_are_those_of_the_source(tmp_path, program, tracewire, flags):
    elf = firmware.build(tmp_path / "motor.elf", firmware.MOTOR, [*flags.split(), f"-DMOTOR_RUN_MS={RUN_MS}"])
    saved = tmp_path / "motor.twt"
    console = record(program, elf, saved)
    elf.unlink()

    info = json.loads(tracewire("info", saved, "--json").stdout)
    zone_events = 2 * sum(count for count, _ in ZONES.values())
    others = sum(MESSAGES.values()) + sum(COUNTER_SAMPLES.values()) + SWITCHES + FRAME_MARKS
    assert info["events"] == zone_events + 2 * (CYCLES + SAMPLES) + others
    assert (info["lost"], info["gaps"], info["incomplete_spans"], info["unmatched_ends"]) == (0, 0, 0, 0)
    assert info["messages"] == MESSAGES
    assert info["duration_ns"] == pytest.approx(RUN_MS * 1e6, rel=0.002)
    tracks = {(track["kind"], track["name"]): track["events"] for track in info["tracks"]}
    assert {name: n for (kind, name), n in tracks.items() if kind == "counter"} == COUNTER_SAMPLES
    assert {name for kind, name in tracks if kind == "thread"} == {"idle", "supervisor", "telemetry"}

    stats = json.loads(tracewire("stats", saved, "--json").stdout)
    zones = {zone["name"]: zone for zone in stats["zones"]}
    assert {name: zone["count"] for name, zone in zones.items()} == {
        name: n for name, (n, _) in ZONES.items()
    }
    for name, (_, work_us) in ZONES.items():
        assert zones[name]["min_ns"] >= work_us * 1000, name
    for name in UNINTERRUPTED:
        assert zones[name]["median_ns"] == pytest.approx(ZONES[name][1] * 1000, abs=15_000), name
    parent, children = zones["supervise"], (zones["follow_profile"], zones["check_temperature"])
    assert parent["self_ns"] == parent["total_ns"] - sum(child["total_ns"] for child in children)

    (frames,) = stats["frames"]
    assert frames["count"] == TURNS - 1
    assert frames["mean_ns"] == pytest.approx(10e6, rel=0.001)

    # The planted fault: rare, and plain to see in the maximum and in the log.
    interrupts = {row["name"]: row for row in stats["interrupts"]}
    assert {name: row["count"] for name, row in interrupts.items()} == {"control": CYCLES, "encoder": SAMPLES}
    assert interrupts["control"]["p99_ns"] < 250_000 and interrupts["control"]["max_ns"] > 500_000
    assert interrupts["control"]["p99_ns"] > interrupts["control"]["min_ns"] + 30_000  # the encoder nests
    misses = [
        int(us) for us in re.findall(r"error +control +deadline missed in cycle \d+: (\d+) us", console)
    ]
    assert len(misses) == len(console.splitlines()) == DERATES
    assert max(misses) * 1000 == pytest.approx(interrupts["control"]["max_ns"], abs=15_000)
