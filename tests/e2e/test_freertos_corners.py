"""FreeRTOS in QEMU, where the plain course of its hooks would mislead."""

import json
from collections import Counter

import pytest

import firmware
import freertos
from test_freertos import FOLDER, SETUP, Trace, dumped_box, run

pytestmark = [pytest.mark.once, pytest.mark.peer("freertos")]


def messages(trace):
    return [json.loads(line) for line in trace.command("log").stdout.splitlines()]


def value_at(trace, track, time_ns):
    sql = f"SELECT value FROM counters WHERE track_name = '{track}' AND time_ns <= {time_ns} ORDER BY time_ns"
    return float(trace.tracewire("query", trace.stream, "--elf", trace.elf, sql, "--csv").stdout.split()[-1])


def test_a_handle_that_is_reused_while_events_are_dropped_is_a_new_task_or_queue(tracewire, tmp_path):
    trace = run(tracewire, tmp_path, "reused")
    tracks = {track["name"]: track for track in trace.info["tracks"]}
    assert trace.info["lost"] > 0
    for earlier, later in ("Download", "Upload"), ("Old", "New"):
        assert tracks[earlier]["handle"] == tracks[later]["handle"]
    said = Counter((message["track_name"], message["text"]) for message in messages(trace))
    assert said == {("Download", "downloads"): 3, ("Upload", "uploads"): 5}
    objects = trace.rows("objects")
    assert (objects["Old"]["max_level"], objects["New"]["max_level"]) == (3, 5)
    assert (objects["Download: notification"]["role"], objects["Upload: notification"]["blocked"]) == (
        "notification",
        5,
    )


@pytest.fixture(scope="module")
def crowd(tracewire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowd")
    (folder / "tracewire_config.h").write_text("#define TW_CLOCK_SYSTICK 1\n")
    flags = ["-O1", f"-I{folder}", "-DconfigSYSTICK_CLOCK_HZ=1000000", '-DconfigIDLE_TASK_NAME="Rest"']
    elf = freertos.build(folder / "crowd.elf", [FOLDER / "crowd.c", SETUP], flags)
    return Trace(tracewire, elf, firmware.run(elf).stream)


def test_systick_may_count_a_clock_of_its_own(crowd):
    (work,) = [zone for zone in json.loads(crowd.command("stats").stdout)["zones"] if zone["name"] == "work"]
    assert work["count"] == 2 and 990_000 < work["min_ns"] <= work["max_ns"] < 1_100_000


def test_the_idle_task_is_known_though_the_roster_is_full(crowd):
    assert [name for name, row in crowd.rows("cpu", "threads").items() if row["idle"]] == ["Rest"]
    assert crowd.table("cpu")["cores"][0]["load"] < 0.2


def test_a_full_roster_is_told_of_once_without_control(crowd):
    stacks = crowd.command("stats", "--table", "stacks")
    assert len(json.loads(stacks.stdout)["stacks"]) == 16 and "TW_FREERTOS_TASKS" in stacks.stderr
    assert ["TW_FREERTOS_TASKS" in message["text"] for message in messages(crowd)] == [True]


def test_inheritance_proves_an_inversion_in_a_box_that_has_lost_the_priorities(tracewire, tmp_path):
    trace = dumped_box(tracewire, tmp_path, "inverted")
    assert trace.rows("threads")["Urgent"]["priority"] is None
    (inversion,) = trace.table("objects")["inversions"]
    assert inversion["count"] == trace.rows("objects")["Lock"]["waits"]["count"] > 5
    found = json.loads(trace.command("explain").stdout)["findings"]
    assert [one["about"] for one in found if one["kind"] == "priority_inversion"] == [
        {"thread": "Urgent", "object": "Lock", "holder": "Holder"}
    ]


@pytest.fixture(scope="module")
def changes(tracewire, tmp_path_factory):
    return run(tracewire, tmp_path_factory.mktemp("changes"), "changes")


def test_a_priority_that_is_set_during_inheritance_is_the_kernels(changes):
    told = [(message["time_ns"], int(message["text"].split()[1])) for message in messages(changes)]
    assert [priority for _, priority in told] == [5, 5, 3, 6 if changes.run["major_version"] > 10 else 5, 6]
    assert [(time_ns, value_at(changes, "Holder: priority", time_ns)) for time_ns, _ in told] == told


def test_a_queue_that_is_reset_has_the_kernels_level(changes):
    end_ns = changes.table("objects")["end_ns"]
    levels = [value_at(changes, f"{name}: level", end_ns) for name in ("Emptied", "Refilled")]
    assert [changes.run["Emptied"], changes.run["Refilled"]] == [0, 1]
    assert levels == [0 if changes.run["major_version"] > 10 else 3, 1]  # V10 has no hook


def test_an_event_group_that_is_deleted_keeps_the_wait_that_this_ends(changes):
    (group,) = [row for row in changes.table("objects")["objects"] if row["role"] == "event"]
    assert group["waits"]["count"] == 1 and group["waits"]["max_thread"] == "Urgent"
    assert group["waits"]["max_ns"] > 20_000_000
