"""SysTick as the clock gives true times from every context, whatever period the application gives it."""

import json

import pytest

import firmware
from sweeping import mutant

pytestmark = pytest.mark.once

FOLDER = firmware.ROOT / "tests" / "firmware" / "systick"
DEFAULTS = ["-O2", "-DTW_CONFIG_FILE=<stddef.h>"]
STAGES = ["free_running", "in_a_thread", "in_a_handler", "in_nested_handlers"]
PERIOD = 2500


def read_around_wraps(folder, core, recorder=firmware.RECORDER):
    port = sorted((recorder / "arch" / "cortex-m").glob("*.c"))
    sources = [FOLDER / "readers.c", *firmware.board_sources(core), *port]
    flags = [*DEFAULTS, "-DTW_CLOCK_SYSTICK=1"]
    objects = firmware.compile_objects(folder, sources, flags, core, recorder=recorder)
    return firmware.run(firmware.link(folder / "readers.elf", objects, flags, core), core, shift=6)


@pytest.mark.parametrize("core", ["m0", "m4"])
def test_every_reading_around_a_wrap_is_true(tmp_path, core):
    run = read_around_wraps(tmp_path, core)
    assert {stage: run[stage] for stage in STAGES} == dict.fromkeys(STAGES, 0)
    assert run["started"] == 1 and run["readings"] > 5000
    assert run["step_at_restart"] < PERIOD + 200


# The stage that shows it, and the edit that removes it.
SAFEGUARDS = {
    "adding a period": ("free_running", r"if \(\(int32_t\)\(now - last\) < 0", "if (false"),
    "the pending bit": ("in_a_thread", r"SYSTICK_PENDING \(1u << 26\)", "SYSTICK_PENDING 0"),
    "COUNTFLAG above SysTick": (
        "in_a_handler",
        r"\(tw__arch_exception\(\) == 0\)",
        "(tw__arch_exception() != TW__SYSTICK_EXCEPTION)",
    ),
    "the flag in saved registers": ("in_nested_handlers", r"outer != 0 &&", "false &&"),
}


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_readings_are_wrong_without(safeguard, tmp_path):
    stage, *edit = SAFEGUARDS[safeguard]
    run = read_around_wraps(tmp_path, "m0", mutant(tmp_path, "arch/cortex-m/systick.c", *edit))
    assert run[stage] > 0


def test_a_true_cortex_m0_records_with_every_option_at_its_default(tmp_path, tracewire):
    elf = firmware.build(tmp_path / "ticking.elf", [FOLDER / "ticking.c"], DEFAULTS, "microbit")
    run = firmware.run(elf, "microbit", shift=6)
    source = (tmp_path / "stream.bin", "--elf", elf, "--json")

    log = [json.loads(line) for line in tracewire("log", *source).stdout.splitlines()]
    assert [(line["track_name"], line["text"]) for line in log] == [
        ("SysTick", f"{n}") for n in range(1, 2001)
    ]
    for number, line in enumerate(log):
        assert line["time_ns"] - log[0]["time_ns"] == pytest.approx(number * 100_000, abs=10_000)
    zones = json.loads(tracewire("stats", *source).stdout)["zones"]
    assert [(zone["name"], zone["count"]) for zone in zones] == [("turn", run["zones"])]


@pytest.mark.parametrize("handler", [[], ["-DONLY_TICKS"]])
def test_wraps_are_counted_while_nothing_is_recorded(tmp_path, tracewire, handler):
    flags = [*DEFAULTS, "-DTW_CONTROL=1", *handler]
    elf = firmware.build(tmp_path / "app.elf", [FOLDER / "unrecorded.c"], flags, "m0")
    assert firmware.run(elf, "m0", shift=6)["problem"] == 0
    log = tracewire("log", tmp_path / "stream.bin", "--elf", elf, "--json").stdout.splitlines()
    times = {line.get("text"): line["time_ns"] for line in map(json.loads, log)}
    assert times["after"] - times["before"] == pytest.approx(50e6, abs=0.5e6)
