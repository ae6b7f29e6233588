"""Every kind of clock gives true times across its wraps, or the trace says that it cannot."""

import json

import pytest

import firmware

SOURCE = firmware.ROOT / "tests" / "firmware" / "clocks.c"
OWN_CONFIG = "-DTW_CONFIG_FILE=<stddef.h>"
CLOCKS = {
    "32 bits": [],
    "24 bits, down": [
        OWN_CONFIG,
        "-DTW_CLOCK_ADDRESS=0xe000e018",
        "-DTW_CLOCK_BITS=24",
        "-DTW_CLOCK_COUNTS_DOWN=1",
    ],
    "16 bits, a function": [OWN_CONFIG, "-DTW_CLOCK_FUNCTION=narrow_clock", "-DTW_CLOCK_BITS=16"],
}


def capture(folder, flags):
    elf = firmware.build(folder / "clocks.elf", [SOURCE], ["-O2", *flags])
    run = firmware.run(elf)
    return run, (run.stream, "--elf", elf)


def check_times(tracewire, source, count):
    """Each message holds the board's own 32-bit count of 40 ns ticks."""
    log = [json.loads(line) for line in tracewire("log", *source, "--json").stdout.splitlines()]
    assert len(log) == count
    for line in log:
        true_ns = (int(line["text"]) - int(log[0]["text"])) % 2**32 * 40
        assert line["time_ns"] - log[0]["time_ns"] == pytest.approx(true_ns, abs=10_000)


def zones_of(tracewire, source):
    return {zone["name"]: zone for zone in json.loads(tracewire("stats", *source, "--json").stdout)["zones"]}


@pytest.mark.parametrize("clock", CLOCKS)
def test_time_is_true_across_wraps_even_while_events_are_dropped(tmp_path, tracewire, clock):
    _, source = capture(tmp_path, CLOCKS[clock])
    check_times(tracewire, source, 4)
    zones = zones_of(tracewire, source)
    assert zones["over wraps"]["total_ns"] == pytest.approx(1_500_000_000, abs=200_000)
    assert (zones["over a drop"]["count"], zones["over a drop"]["incomplete"]) == (0, 1)
    info = json.loads(tracewire("info", *source, "--json").stdout)
    assert (info["events"] + info["lost"], len(info["runs"])) == (3508, 1)


def test_a_wrap_without_tw_tick_is_a_marked_gap(tmp_path, tracewire):
    _, source = capture(tmp_path, [*CLOCKS["16 bits, a function"], "-DNEGLECT_MS=20"])
    check_times(tracewire, source, 5)
    neglected = zones_of(tracewire, source)["neglected"]
    assert (neglected["count"], neglected["incomplete"]) == (0, 1)
    info = json.loads(tracewire("info", *source, "--json").stdout)
    assert len(info["runs"]) == 1 and "tw_tick() was not called" in info["notices"][0]["text"]


def test_a_cycle_counter_that_does_not_count_is_reported_on_both_sides(tmp_path, tracewire):
    """QEMU has no DWT, so this is all of the default clock that can run here."""
    run, source = capture(tmp_path, [OWN_CONFIG])
    assert run["clock_works"] == 0
    assert "DWT cycle counter does not count" in tracewire("stats", *source, status=1).stderr


@pytest.mark.once
def test_a_setup_without_a_rate_survives_a_full_buffer(tmp_path):
    """A heartbeat is then always due, and one that is dropped must not start the next."""
    run, _ = capture(tmp_path, ["-DWITHOUT_RATE"])
    assert run["clock_works"] == 0
