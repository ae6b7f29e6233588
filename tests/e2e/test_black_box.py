"""Firmware with a black box in QEMU: wraps, triggers, faults and resets, and what the host then shows."""

import re
import socket
import subprocess

import pytest

import black_box
import black_boxes
import firmware
from black_boxes import SIZE, read, tell
from limits import LIMITS

pytestmark = pytest.mark.once

OVERWRITTEN = "gap: newer events overwrote these"
HZ = 25_000_000


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    """The smallest box, in no-init RAM, with a clock that wraps every 2.6 ms."""
    return black_boxes.build(
        tmp_path_factory.mktemp("stories"),
        f"-DTW_BUFFER_SIZE={SIZE}",
        '-DTW_BUFFER_SECTION=".noinit"',
        "-DTW_CONTROL=1",
        "-DTW_CLOCK_BITS=16",
        "-DTW_NAME_SLOTS=4",
        "-DTW_OBJECT_NAME_SLOTS=2",
    )


@pytest.fixture
def seen(elf, tracewire, tmp_path):
    def look(story, *options, elf=elf):
        return read(tracewire, tmp_path, tell(elf, story).image, elf, *options)

    return look


def assert_ends_at(reading, last, least=35):
    assert reading.steps == list(range(reading.steps[0], last + 1)) and len(reading.steps) >= least


def line_of(text):
    lines = (black_boxes.FOLDER / "stories.c").read_text().splitlines()
    return f"stories.c:{next(number for number, line in enumerate(lines, 1) if text in line)},"


def test_the_newest_events_and_the_names_outlast_the_wrap(seen):
    reading = seen("wraps")
    assert_ends_at(reading, 300)
    assert reading.lines[0][2] == OVERWRITTEN and len(reading.gaps) == 1
    assert {(int(text[5:]) % 2, track) for _, track, text in reading.lines[1:]} == {
        (1, "odd"),
        (0, "even, with too…"),
    }
    assert reading.info["format"] == "black-box" and reading.info["input_bytes"] == SIZE
    assert reading.notices == [] and reading.info["incomplete_spans"] <= 1


def test_a_box_that_has_not_wrapped_is_whole_from_boot(seen):
    reading = seen("barely_begins")
    assert reading.steps == [1, 2, 3] and reading.info["events"] == 12
    assert reading.gaps == ["gap: the target dropped events; 1 event lost"]


def test_a_reused_handle_keeps_both_names(seen):
    tracks = {text: track for _, track, text in seen("reuses_a_thread").lines}
    assert (tracks["step 299"], tracks["step 301"]) == ("odd", "heir")


def test_the_names_of_kernel_objects_are_kept_in_the_header(elf):
    image = tell(elf, "names_objects").image
    assert (~0x2000).to_bytes(4, "little", signed=True) + b"mailbox\0" in image[:256]
    assert image.count(b"mailbox") == 1 and b"deleted" not in image


def test_a_last_zero_is_believed_only_of_a_halted_target(seen):
    doubted, believed = seen("ends_with_a_zero"), seen("ends_with_a_zero", "--target-was", "Halted")
    assert doubted.texts[-1] == "step 300" and "--target-was halted" in doubted.notices[0]
    assert believed.texts[-1] == "last 0" and believed.notices == []


def test_time_is_right_across_wraps_and_sleep_overwrites_nothing(seen):
    reading = seen("sleeps")
    errors = [time * HZ - int(text[3:]) for time, _, text in reading.lines if text.startswith("at ")]
    assert len(errors) == 7 and all(0 <= error < 600 for error in errors)
    assert reading.lines[-1][0] > 40 * 2**16 / HZ
    assert_ends_at(reading, 300, least=30)
    assert reading.gaps == [OVERWRITTEN] and reading.notices == []


def test_a_missed_tick_is_told(seen):
    assert "lost count of its clock's wraps" in seen("forgets_to_tick").notices[0]


@pytest.mark.parametrize("story, last, open_zones", [("freezes_at_once", 300, 0), ("freezes_later", 307, 1)])
def test_a_call_freezes_the_box_so_many_events_later(elf, tracewire, tmp_path, story, last, open_zones):
    """The last of the 28 events is the log in step 307, so one more would end its zone."""
    told = tell(elf, story)
    reading = read(tracewire, tmp_path, told.sent, elf)
    assert_ends_at(reading, last, least=30)
    assert reading.texts[reading.texts.index("step 300") + 1] == "trigger: overcurrent"
    (notice,) = reading.notices
    assert (
        'by the call "overcurrent"' in notice
        and line_of('"overcurrent"') in notice
        and notice.endswith("and froze")
    )
    assert told.printed == [("waiting_early", last == 300), ("waiting", 1)]
    assert "odd" in {track for _, track, _ in reading.lines}
    assert read(tracewire, tmp_path, told.image, elf).lines == reading.lines

    assert reading.info["incomplete_spans"] == open_zones


def test_a_trigger_is_never_overwritten(seen):
    reading = seen("freezes_when_full")
    assert reading.texts.index("trigger: overcurrent") < 6 and len(reading.steps) >= 35
    assert reading.notices[0].endswith("froze when it was full")


def test_a_zone_over_its_budget_freezes_the_box(seen):
    reading = seen("overruns")
    ticks = int(re.fullmatch(r"filter overran: (\d+) ticks, for a budget of 125000", reading.texts[-1])[1])
    assert 150_000 < ticks < 155_000 and reading.texts[-2] == "step 300"
    assert (
        f'the zone "filter", which took {ticks / 25:.3f} us of a budget of 5000.000 us' in reading.notices[0]
    )
    assert line_of('"filter"') in reading.notices[0]


def test_stops_filters_and_problems(elf, tracewire, tmp_path):
    told = tell(elf, "is_controlled")
    reading = read(tracewire, tmp_path, told.image, elf)
    assert reading.texts[-3:] == ["step 300", "trigger: stop and go", "the last"]
    assert reading.lines[-1][1] == "born while sto…" and "odd" in {track for _, track, _ in reading.lines}
    assert [gap.partition(": ")[2] for gap in reading.gaps[1:]] == ["recording was stopped"] * 2
    assert "outside any traced handler" in reading.notices[0] and "Tracewire:" not in " ".join(reading.texts)
    assert told.printed == [("recording_while_stopped", 0), ("recording_when_frozen", 0)]


def test_it_survives_a_fault_and_a_reset_and_noise_is_no_box(elf, tracewire, tmp_path):
    told = tell(elf, "crashes")
    assert told.printed == [("waiting", 0), ("waiting", 1), ("waiting", 1)]
    reading = read(tracewire, tmp_path, told.sent, elf)
    udf = next(line.address for line in firmware.disassemble(elf) if line.function == "crash")
    at = next(at for at, line in enumerate(reading.lines) if line[1] == "HardFault")
    assert reading.lines[at][2].startswith(f"fault at 0x{udf:x},") and reading.lines[at - 1][2] == "step 300"
    assert reading.lines[-1][1:] == ("even, with too…", "step 300") and len(reading.info["runs"]) == 2
    assert [notice["level"] for notice in reading.info["notices"]] == ["error"]
    place = r" \((\w+)\)"
    named = re.search(
        f"by a fault at 0x{udf:08x}{place}, with return address \\w+{place}", reading.notices[0]
    )
    assert named.groups() == ("crash", "crashes")


def test_a_debuggers_dumps(elf, tracewire, tmp_path):
    server = socket.create_server(("127.0.0.1", 0))
    stub = ["-S", "-chardev", f"socket,id=gdb,fd={server.fileno()},server=on,wait=off", "-gdb", "chardev:gdb"]
    commands = [
        "set remotetimeout 100",
        f"target remote 127.0.0.1:{server.getsockname()[1]}",
        "break breakpoint",
        "continue",
        "dump binary memory ram.bin 0x20000000 0x20004000",
        "dump ihex memory ram.hex 0x20000000 0x20004000",
        "gcore ram.core",
    ]
    command = [*firmware.qemu_command(elf, "null"), *stub, *black_boxes.story("ends_with_a_zero")]
    with server, subprocess.Popen(command, cwd=tmp_path, pass_fds=[server.fileno()]) as qemu:
        try:
            firmware.output_of(
                "gdb-multiarch", "-nx", "-batch", elf, *(f"-ex={line}" for line in commands), cwd=tmp_path
            )
        finally:
            qemu.kill()
    for name, last in ("ram.bin", "step 300"), ("ram.hex", "step 300"), ("ram.core", "last 0"):
        reading = read(tracewire, tmp_path, (tmp_path / name).read_bytes(), elf)
        assert_ends_at(reading, 300)
        assert reading.texts[-1] == last


def test_a_flood_spares_an_urgent_lane_in_a_supplied_buffer_that_survives(seen, tracewire, tmp_path):
    elf = black_boxes.build(tmp_path, "-DTW_LANES=2", "-DTW_ALLOCATION=TW_SUPPLIED", "-DTW_BUFFER_SIZE=3072")
    reading = seen("floods", "--target-was", "halted", elf=elf)
    assert ("urgent", "alarm") in {line[1:] for line in reading.lines}
    assert_ends_at(reading, 300)
    assert [gap.partition(": ")[2] for gap in reading.gaps] == [OVERWRITTEN.partition(": ")[2]]
    assert reading.notices == []
    assert len(read(tracewire, tmp_path, tell(elf, "crashes").sent, elf).info["runs"]) == 2


def test_a_dynamic_box_that_stops_when_full(seen, tmp_path):
    allocation = [
        "-DTW_ALLOCATION=TW_DYNAMIC",
        "-DTW_ALLOCATE=allocate",
        f"-include{black_boxes.FOLDER}/allocate.h",
    ]
    elf = black_boxes.build(tmp_path, "-DTW_BOX_OVERWRITES=0", "-DTW_BLOCK_SIZE=512", *allocation)
    reading = seen("wraps", elf=elf)
    assert reading.steps == list(range(1, len(reading.steps) + 1)) and 80 <= len(reading.steps) < 100
    assert reading.gaps == [] and reading.notices == ["the black box froze when it was full"]


def test_the_figures(program, tmp_path):
    figures = black_box.figures(program, tmp_path)
    assert figures["m3.blackbox_zone_instr"] <= LIMITS["m3.blackbox_zone_instr"]
    for name, blocks in ("2k", 7), ("16k", 63):
        assert figures[f"m3.blackbox_least_events_{name}"] == (blocks - 1) * 29 + 1
        assert figures[f"m3.blackbox_most_events_{name}"] == blocks * 29
