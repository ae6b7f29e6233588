"""Control from within the firmware, priority lanes, and the self-test, in QEMU."""

import json
import re

import pytest

import firmware

pytestmark = pytest.mark.once

FOLDER = firmware.ROOT / "tests" / "firmware" / "control"
PROBLEMS = [
    None,
    *re.findall(
        r"^ +X\((\w+),", (firmware.RECORDER / "include/tracewire/problems.h").read_text(), re.MULTILINE
    ),
]
ALONE = ["-O2", "-DTW_CONTROL=1", "-DTW_COMPILED_LEVEL=TW_DEBUG", "-DTW_COMPILED_CATEGORIES=0xfffff7"]


class Trial:
    def __init__(self, tracewire, folder, name, flags, **target):
        self.elf = firmware.build(folder / f"{name}.elf", [FOLDER / f"{name}.c"], flags, **target)
        self.run = firmware.run(self.elf)
        self.tracewire = tracewire

    def text(self, command, *options):
        return self.tracewire(command, self.run.stream, "--elf", self.elf, *options).stdout

    def json(self, command):
        return json.loads(self.text(command, "--json"))

    def messages(self):
        return [json.loads(line)["text"] for line in self.text("log", "--json").splitlines()]

    def stats(self, table="zones"):
        return {row["name"]: row for row in self.json("stats")[table]}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def alone(request, tracewire, tmp_path_factory):
    return Trial(tracewire, tmp_path_factory.mktemp("alone"), "alone", ALONE, compiler=request.param)


def test_the_filter_rejects_by_level_and_category_and_evaluates_nothing(alone):
    assert alone.messages()[:3] == ["all 1", "from info 2", "of no category"]
    assert alone.run["evaluated"] == 2
    counts = {name: row["count"] for name, row in alone.stats().items()}
    assert counts == {"of two": 3, "detail": 1, "switched off inside": 1, "across the stop": 0}
    plot = next(track for track in alone.json("info")["tracks"] if track["name"] == "plot of two")
    assert plot["events"] == 3


def test_a_change_of_the_filter_never_parts_a_begin_from_its_end(alone):
    assert alone.stats()["switched off inside"]["min_ns"] > 100_000


def test_what_is_compiled_out_leaves_no_site(alone):
    image = alone.elf.read_bytes()
    assert b"of no category" in image and b"never built" not in image


def test_a_stop_is_a_gap_of_its_own_kind_that_loses_nothing(alone):
    assert alone.run["recording"] == 0
    log = alone.text("log")
    assert "while stopped" not in log and "before the start" not in log
    assert re.search(r"----- .*stopped.*\n.* again\n", log)
    info = alone.json("info")
    assert info["lost"] + alone.messages().count("flood") == 1000
    assert alone.stats()["across the stop"]["incomplete"] == 1


def test_problems_reach_the_hook_once_the_last_error_and_the_trace(alone):
    hooked = [PROBLEMS[value] for name, value in alone.run.printed if name == "hook"]
    assert hooked == ["STRAY_EXIT", "NAME_SLOTS", "DROPPED"]
    assert PROBLEMS[alone.run["last"]] == "STRAY_EXIT"
    assert sum(text.startswith("Tracewire: tw_irq_exit()") for text in alone.messages()) == 1
    notices = [notice["text"] for notice in alone.json("info")["notices"]]
    assert len(notices) == 3 and all(text.startswith("the recorder reports: ") for text in notices)


@pytest.mark.parametrize("allocation", ["TW_DYNAMIC", "TW_SUPPLIED"])
def test_a_buffer_that_is_dirty_and_unaligned_serves_as_well(tracewire, tmp_path, allocation):
    flags = [
        *ALONE,
        f"-DTW_ALLOCATION={allocation}",
        "-DTW_ALLOCATE=allocate",
        "-include",
        str(tmp_path / "a.h"),
    ]
    (tmp_path / "a.h").write_text("void *allocate(unsigned size);\n")
    trial = Trial(tracewire, tmp_path, "alone", flags)
    assert trial.messages()[:3] == ["all 1", "from info 2", "of no category"]
    assert 400 < trial.messages().count("flood") == 1000 - trial.json("info")["lost"]
    assert b"tw__buffer\0" not in trial.elf.read_bytes()

    if allocation == "TW_DYNAMIC":
        starved = Trial(tracewire, tmp_path, "alone", [*flags, "-DTW_BUFFER_SIZE=8192"])
        assert starved.run["started"] == 0 and PROBLEMS[starved.run.printed[1][1]] == "NO_BUFFER"
        told = tracewire("log", starved.run.stream, "--elf", starved.elf).stderr
        assert "the buffer is missing or too small" in told


@pytest.mark.parametrize("options", [[], ["-DTW_CONTROL=1", "-DTW_LANES=4", "-DTW_BUFFER_SIZE=8192"]])
def test_a_flood_costs_an_urgent_lane_no_event_and_no_span(tracewire, tmp_path, options):
    trial = Trial(tracewire, tmp_path, "flood", ["-O2", *(options or ["-DTW_LANES=2"])])
    zones, rounds = trial.stats(), trial.run["rounds"]
    assert trial.json("info")["lost"] > trial.run["noise"] / 2
    assert (zones["job"]["count"], zones["job"]["incomplete"]) == (rounds, 0)
    assert (zones["sample"]["count"], zones["sample"]["incomplete"]) == (trial.run["interrupts"], 0)
    assert trial.stats("interrupts")["urgent handler"]["count"] == trial.run["interrupts"] > 100
    lines = [json.loads(line) for line in trial.text("log", "--json").splitlines()]
    assert [(line["text"], line["track_name"]) for line in lines] == [
        (f"round {n}", "urgent") for n in range(rounds)
    ]


def test_with_one_lane_the_same_flood_pushes_urgent_events_out(tracewire, tmp_path):
    trial = Trial(tracewire, tmp_path, "flood", ["-O2"])
    assert len(trial.messages()) < trial.run["rounds"] * 0.8


def test_the_tail_chaining_threshold_gives_short_pauses_to_the_handler(tracewire, tmp_path):
    def totals(*flags):
        rows = Trial(tracewire, tmp_path, "chained", ["-O2", *flags]).stats("interrupts").values()
        return [row["total_ns"] for row in sorted(rows, key=lambda row: row["site"])]

    plain, chained = totals(), totals("-DTW_TAIL_CHAIN_TICKS=100")
    assert chained[0] == plain[0] and 0 < chained[1] - plain[1] <= 100 * 40


def test_the_self_test_names_each_fault_of_a_port(tmp_path):
    flags = ["-O2", "-DTW_CLOCK_FUNCTION=faulty_clock", "-DTW_CONFIG_FILE=<stddef.h>"]
    run = firmware.run(firmware.build(tmp_path / "self_test.elf", [FOLDER / "self_test.c"], flags))
    assert len(run.printed) == 10
    assert [PROBLEMS[value] or "sound" for _, value in run.printed] == [name for name, _ in run.printed]
    lines = run.stream.read_text().splitlines()
    assert lines[0] == "Tracewire self-test: no problem" and "TW_CLOCK_BITS" in lines[-1]


def test_a_flush_leaves_out_no_lane_that_a_drain_was_done_with(tmp_path, tracewire):
    elf = firmware.build(tmp_path / "flush.elf", [FOLDER / "flush.c"], ["-O2", "-DTW_LANES=2"])
    assert firmware.run(elf)["had_more"] == 1
    log = tracewire("log", tmp_path / "stream.bin", "--elf", elf).stdout
    assert "urgent" in log and log.count("plain") == 150
