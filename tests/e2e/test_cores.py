"""Two RV32 harts, with a lane each and threads that move between them, make one timeline."""

import json

import pytest

import firmware
from sweeping import check_logs

pytestmark = pytest.mark.once

SOURCE = firmware.ROOT / "tests" / "firmware" / "cores" / "main.c"
TRACKS = {0: "main", **{who: f"thread {who}" for who in range(1, 5)}, 5: "tick (CPU 0)", 6: "tick (CPU 1)"}


def capture(folder, tracewire, flags):
    """The harts are threads of the host and truly run at once."""
    elf = firmware.build(folder / "cores.elf", [SOURCE], ["-O2", "-DTW_CORES=2", *flags], "rv32")
    run = firmware.run(elf, "rv32", None, ["-smp", "2", "-accel", "tcg,thread=multi"])
    saved = folder / "cores.twt"
    log = tracewire("log", folder / "stream.bin", "--elf", elf, "-o", saved).stdout.splitlines()
    check_logs(
        log, [value for name, value in run.printed if name == "numbered"], TRACKS, threads=5, migrates=True
    )

    info = json.loads(tracewire("info", saved, "--json").stdout)
    assert info["events"] + info["lost"] == run["attempted"], "miscounted"
    assert len(info["runs"]) == 1 and info["notices"] == []
    assert sorted(track["name"] for track in info["tracks"] if track["kind"] == "cpu") == ["CPU 0", "CPU 1"]
    assert run["migrations"] >= 200
    (turn,) = json.loads(tracewire("stats", saved, "--json").stdout)["zones"]
    return info, turn, sum(value for name, value in run.printed if name == "zones")


def test_every_zone_is_whole_although_its_thread_moves(tmp_path, tracewire):
    info, turn, zones = capture(tmp_path, tracewire, ["-DFLOOD=0", "-DTW_BUFFER_SIZE=6291456"])
    assert (info["lost"], turn["count"], turn["incomplete"]) == (0, zones, 0)


def test_harts_that_run_at_once_and_overflow_count_every_event(tmp_path, tracewire):
    info, turn, zones = capture(tmp_path, tracewire, ["-DFLOOD=1"])
    assert info["lost"] > 0 and 0 < turn["count"] < zones
