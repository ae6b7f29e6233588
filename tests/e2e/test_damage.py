"""Whatever happens to the stream gives a marked gap or a new run, and never a wrong span."""

import json
import random

import pytest

import wire

US = 1000  # nanoseconds in a tick
OUTER, INNER, IN_HANDLER, HANDLER = 100, 40, 7, 11


class Scene:
    """Two threads and an interrupt, in which every zone and handler has one fixed length."""

    def __init__(self, folder, **options):
        self.folder = folder
        self.target = target = wire.Target(**options)
        self.outer, self.inner, self.in_handler = (target.zone(n) for n in ("outer", "inner", "in handler"))
        self.where = target.log("%s", wire.STRING)
        target.irq_name(16, "timer")
        self.elf = target.write_elf(folder / "app.elf")

    def play(self, turns, start=0):
        target = self.target
        for turn in range(turns):
            at, thread = start + turn * 200, 1 + turn % 2
            target.switch(at, thread)
            target.begin(at + 10, self.outer)
            target.begin(at + 20, self.inner)
            target.irq_enter(at + 30, 16)
            target.begin(at + 32, self.in_handler)
            target.event(at + 33, self.where, "timer")
            target.end(at + 32 + IN_HANDLER)
            target.irq_exit(at + 30 + HANDLER, 16)
            target.end(at + 20 + INNER)
            target.event(at + 70, self.where, f"thread {thread}")
            target.end(at + 10 + OUTER)
        return target.take_frames()

    def read(self, tracewire, stream):
        """Check that nothing false is shown, and return `info`."""
        (self.folder / "stream.bin").write_bytes(stream)
        source = (self.folder / "stream.bin", "--elf", self.elf, "--json")
        stats = json.loads(tracewire("stats", *source).stdout)
        lengths = {"outer": OUTER, "inner": INNER, "in handler": IN_HANDLER, "timer": HANDLER}
        for row in stats["zones"] + stats["interrupts"]:
            assert row["count"] == 0 or row["min_ns"] == row["max_ns"] == lengths[row["name"]] * US, row
        for line in map(json.loads, tracewire("log", *source).stdout.splitlines()):
            assert line["track_name"] in (line["text"], "unknown interrupt, depth 1")
        info = json.loads(tracewire("info", *source).stdout)
        info["zones"] = {row["name"]: row["count"] for row in stats["zones"]}
        return info


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


def losses(info):
    return info["lost"], info["gaps"], len(info["runs"])


def test_a_banner_and_console_text_between_frames_lose_nothing(scene, tracewire):
    info = scene.read(tracewire, b"*** Booting ***\r\n" + b"printf\r\n".join(scene.play(100)))
    assert losses(info) == (0, 0, 1)
    assert info["zones"] == {"outer": 100, "inner": 100, "in handler": 100}
    assert info["notices"][0] == {
        "level": "info",
        "offset": 0,
        "text": "skipped 17 bytes that are no whole frame",
    }
    assert len(info["notices"]) == 5


def test_joining_anywhere_is_a_marked_gap(scene, tracewire):
    stream = b"".join(scene.play(100))
    for start in range(2, 2500, 199):
        info = scene.read(tracewire, stream[start:])
        assert losses(info) == (0, 1, 1)
        assert info["zones"]["outer"] >= 100 - (start + 250) // 40


def test_a_handler_that_was_running_at_the_join_is_named_by_its_exit(scene, tracewire):
    target = scene.target
    target.irq_enter(10, 16)
    target.take()
    target.event(12, scene.where, "timer")
    target.irq_exit(20, 16)
    target.event(30, scene.where, "main")
    assert [track["name"] for track in scene.read(tracewire, target.take())["tracks"]] == ["timer", "main"]


@pytest.mark.parametrize("seed", range(12))
def test_lost_flipped_and_added_bytes_are_gaps_with_an_exact_count(scene, tracewire, seed):
    rng = random.Random(seed)
    first, *middle, last = scene.play(400)
    damaged = bytearray(b"".join(middle))
    for _ in range(12):
        at = rng.randrange(len(damaged))
        flipped = bytes([damaged[at] ^ 1 << rng.randrange(8)])
        size, new = rng.choice([(1, flipped), (1, b""), (rng.randrange(600), b""), (0, rng.randbytes(9))])
        damaged[at : at + size] = new

    info = scene.read(tracewire, first + damaged + last)
    assert info["events"] + info["lost"] == 400 * 11
    assert 1 <= info["gaps"] <= 12 and len(info["runs"]) == 1
    assert info["zones"]["outer"] > 200


def test_a_gap_has_the_offset_of_the_damage(scene, tracewire):
    frames = scene.play(30)
    frames[2] = frames[2][:50] + frames[2][51:]
    scene.read(tracewire, b"".join(frames))
    told = tracewire("record", scene.folder / "stream.bin", "--elf", scene.elf, "-o", scene.folder / "a.twt")
    assert f"byte {len(frames[0] + frames[1]) + 1}: gap" in told.stderr


def test_a_frame_sent_twice_counts_once(scene, tracewire):
    frames = scene.play(30)
    info = scene.read(tracewire, b"".join(frames[:3] + frames[2:]))
    assert (info["events"], losses(info)) == (330, (0, 0, 1))


@pytest.mark.parametrize("missing", [0, 1, 12], ids=["whole", "first frame lost", "past the old totals"])
def test_a_reset_in_mid_frame_is_a_new_run(scene, tracewire, missing):
    before = b"".join(scene.play(50, start=1_000_000))[:-100]
    scene.target.reset()
    info = scene.read(tracewire, before + b"".join(scene.play(150)[missing:]))
    assert losses(info) == (0, int(missing > 0), 2)
    assert info["runs"][0]["end_ns"] <= info["runs"][1]["start_ns"]


@pytest.mark.parametrize("bits", [16, 24, 31])
def test_time_is_right_after_a_gap_that_hides_wraps(tmp_path, tracewire, bits):
    scene = Scene(tmp_path, clock_bits=bits)
    early = scene.play(20, start=2**bits - 2000)
    late = scene.play(20, start=9 * 2**bits - 2000)
    info = scene.read(tracewire, b"".join(early + late[-2:]))
    assert (info["gaps"], len(info["runs"])) == (1, 1)
    assert info["end_ns"] == (9 * 2**bits - 2000 + 19 * 200 + 110) * US


def test_the_totals_may_wrap(scene, tracewire):
    scene.target.sequence, scene.target.events = 2**32 - 3, 2**32 - 100
    frames = scene.play(100)
    info = scene.read(tracewire, b"".join(frames[:2] + frames[4:]))
    assert (info["events"] + info["lost"], len(info["runs"])) == (1100, 1)


def test_records_of_a_newer_recorder_are_passed_over(scene, tracewire):
    target = scene.target
    target.begin(0, scene.outer)
    target.record(10, 7, 12345)
    target.record(20, 27, 2, 0, 5, 6)
    target.end(OUTER)
    info = scene.read(tracewire, target.take())
    assert (info["events"], info["zones"]) == (4, {"outer": 1})
    assert ["newer than this program" in notice["text"] for notice in info["notices"]] == [True]


def test_a_newer_version_is_refused_with_both_numbers(tmp_path, tracewire):
    (tmp_path / "new.bin").write_bytes(wire.seal(wire.numbers(2, 99)))
    assert (
        "wire version 2, but this build reads up to 1"
        in tracewire("info", tmp_path / "new.bin", status=1).stderr
    )


def test_a_handler_without_an_exit_is_reported(scene, tracewire):
    target = scene.target
    target.irq_enter(0, 16)
    target.irq_enter(500, 16)
    target.irq_exit(500 + HANDLER, 16)
    target.heartbeat(600)
    target.event(700, scene.where, "main")
    info = scene.read(tracewire, target.take())
    assert [track["name"] for track in info["tracks"]] == ["timer", "main"]

    saved = scene.folder / "saved.twt"
    tracewire("record", scene.folder / "stream.bin", "--elf", scene.elf, "-o", saved)
    done = tracewire("log", saved)
    assert "left out an end" in done.stdout and "without tw_irq_exit()" in done.stderr


def test_a_reused_handle_is_a_new_thread(scene, tracewire):
    target = scene.target
    for time, name in ((0, "ota"), (100, "shell")):
        target.thread_name(time, 5, name)
        target.switch(time + 1, 5)
        target.thread_name(time + 2, 5, "")
        target.event(time + 3, scene.where, name)
        target.switch(time + 4, 0)
    tracks = scene.read(tracewire, target.take())["tracks"]
    assert [track["name"] for track in tracks if track["handle"] in (5, "5")] == ["ota", "shell"]


def test_a_clock_that_stands_still_is_reported(scene, tracewire):
    for _ in range(300):
        scene.target.event(7, scene.where, "main")
    notices = scene.read(tracewire, scene.target.take())["notices"]
    assert ["clock stands still" in notice["text"] for notice in notices] == [True]


def test_one_header_reached_by_two_paths_is_one_site(tmp_path, tracewire):
    target = wire.Target()
    paths = ("inc/i.h", "src/../inc/i.h", "./inc//i.h", "src\\..\\inc\\i.h", "../inc/i.h")
    for i, site in enumerate([target.zone("inline", file=path) for path in paths]):
        target.begin(2 * i, site)
        target.end(2 * i + 1)
    (tmp_path / "stream.bin").write_bytes(target.take())
    done = tracewire(
        "stats", tmp_path / "stream.bin", "--elf", target.write_elf(tmp_path / "a.elf"), "--json"
    )
    assert {row["file"]: row["count"] for row in json.loads(done.stdout)["zones"]} == {
        "inc/i.h": 4,
        "../inc/i.h": 1,
    }


def test_no_command_is_silent_about_events_that_a_damaged_file_has_lost(scene, tracewire):
    whole = scene.folder / "whole.twt"
    (scene.folder / "stream.bin").write_bytes(b"".join(scene.play(3000)))
    tracewire("record", scene.folder / "stream.bin", "--elf", scene.elf, "-o", whole)
    data, messages = whole.read_bytes(), tracewire("log", whole, "--json").stdout

    harmed = 0
    for at in range(40, len(data), len(data) // 25):
        damaged = scene.folder / "damaged.twt"
        damaged.write_bytes(data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :])
        log = tracewire("log", damaged, "--json")
        if log.stdout != messages:
            harmed += 1
            assert "damaged" in log.stderr and "damaged" in tracewire("stats", damaged).stderr
            assert "damaged" in tracewire("info", damaged).stdout
    assert harmed > 0


def test_without_an_elf_sites_have_numbers_and_values_stay_raw(tmp_path, tracewire):
    target = wire.Target()
    zone, volts = target.zone("work"), target.counter("volts", wire.F32)
    target.begin(0, zone)
    target.event(5, volts, 1.0)
    target.end(10)
    (tmp_path / "stream.bin").write_bytes(target.take())
    done = tracewire("log", tmp_path / "stream.bin")
    assert "counter 0: [0x3f800000]" in done.stdout and "without --elf" in done.stderr
    stats = json.loads(tracewire("stats", tmp_path / "stream.bin", "--json").stdout)
    assert [(row["name"], row["total_ns"]) for row in stats["zones"]] == [("zone 0", 10 * US)]
