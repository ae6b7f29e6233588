"""Captures of real defmt firmware: the reference decoder's text, and the calls that were made."""

import random

import pytest

from defmt_wire import calls, info, json_lines, messages, spans, viewing, write_elf

UPSTREAM = ["log", "hints", "hints-inner", "bitflags", "timestamp", "net", "dbg", "unwrap"]
CAPTURES = [f"upstream-{name}" for name in UPSTREAM] + ["types", "types-raw", "tracer", "tracer-lossy"]


@pytest.fixture
def capture(corpus, tmp_path):
    def load(name):
        folder = corpus / "defmt" / name
        elf = write_elf(tmp_path / f"{name}.elf", json_lines((folder / "symbols.jsonl").read_text()))
        return folder / "stream.bin", "--elf", elf

    return load


def beside(source, name):
    return json_lines((source[0].parent / name).read_text())


@pytest.mark.parametrize("name", CAPTURES)
def test_the_text_is_the_reference_decoders_with_or_without_the_elf(tracewire, capture, tmp_path, name):
    source = capture(name)
    frames = beside(source, "frames.jsonl")
    is_timed = frames[0]["timestamp"] is not None and name != "upstream-timestamp"
    for number, frame in enumerate(frames):
        frame["us"] = int(frame["timestamp"].replace(".", "")) if is_timed else number
    frames.sort(key=lambda frame: frame["us"])

    lines = messages(tracewire, *source, "-o", tmp_path / "saved.twt")
    assert [(line["time_ns"], line["level"], line["text"]) for line in lines] == [
        (1000 * frame["us"], (frame["level"] or "info").lower(), frame["message"]) for frame in frames
    ]
    if not is_timed:
        assert [line.get("timestamp") for line in lines] == [frame["timestamp"] for frame in frames]
    assert messages(tracewire, tmp_path / "saved.twt") == lines
    assert info(tracewire, *source)["events"] == len(frames)


def test_the_elf_of_another_firmware_is_refused(tracewire, capture):
    pairs = [
        ("tracer", "types"),
        ("upstream-log", "upstream-hints"),
        ("types", "tracer"),
        ("tracer", "types-raw"),
    ]
    for stream, table in pairs:
        done = tracewire("log", capture(stream)[0], *capture(table)[1:], status=1)
        assert f"defmt table of {capture(table)[2]}" in done.stderr and done.stdout == ""


def true_calls(source):
    return {
        (call["priority"], call["name"], call["start_us"], call["end_us"]): call["depth"]
        for call in beside(source, "calls.jsonl")
    }


def test_calls_nest_by_priority_and_preempt_each_other(program, capture):
    source = capture("tracer")
    with viewing(program, *source) as server:
        truth = true_calls(source)
        assert calls(server) == truth
        facts = server.api("info")
        names = {track["id"]: track["name"] for track in facts["tracks"]}
        assert sorted(names.values()) == ["CPU", "p0", "p1 telemetry", "p2 control", "p3 encoder"]
        assert facts["gaps"] == 0

        running = {
            us: int(names[label][1])
            for label, start, end, _ in spans(server, server.track("CPU"), 0)
            for us in range(start, end)
        }
        highest = {us: priority for priority, _, start, end in sorted(truth) for us in range(start, end)}
        assert running == highest

        pid = server.api("span", track=server.track("p2 control"), depth=1, time_ns=1205000)["span"]
        assert pid["begin_args"] == [{"name": "error", "text": "-37"}, {"name": "gain", "text": "0.5"}]
        assert pid["end_args"] == [{"name": "result", "text": "-18"}]


def test_dropped_messages_leave_gaps_and_no_false_calls(program, capture):
    source = capture("tracer-lossy")
    with viewing(program, *source) as server:
        found, facts = calls(server), server.api("info")
    assert facts["lost"] == 88 and facts["gaps"] >= 25

    # The program is that of the whole capture, so no call lasts much longer than it did there.
    longest = {}
    for _, name, start, end in true_calls(capture("tracer")):
        longest[name] = max(longest.get(name, 0), end - start)
    assert [call for call in found if call[3] - call[2] > 1.25 * longest[call[1]]] == []
    exits = sum(frame["message"].endswith("Exiting TASK:encoder") for frame in beside(source, "frames.jsonl"))
    assert sum(name == "TASK:encoder" for _, name, _, _ in found) == exits
    assert len(found) > 600


@pytest.mark.parametrize("seed", range(4))
def test_frames_that_vanish_or_are_damaged_make_no_false_calls(program, tracewire, capture, tmp_path, seed):
    source, chance = capture("tracer"), random.Random(seed)
    frames = source[0].read_bytes().split(b"\0")[1:-1]
    starts = range(100 + chance.randrange(50), len(frames) - 50, 97)
    is_silent = seed % 2 == 0
    for start in reversed(starts):
        frames[start : start + (1 if is_silent else chance.randint(1, 9))] = (
            [] if is_silent else [b"\x01\x90"]
        )
    (tmp_path / "damaged.bin").write_bytes(b"\0" + b"\0".join(frames) + b"\0")

    with viewing(program, tmp_path / "damaged.bin", *source[1:]) as server:
        found, facts = calls(server), server.api("info")
    assert set(found) - set(true_calls(source)) == set()
    assert len(found) > 550 and facts["gaps"] > 5
    assert (facts["events"], facts["lost"]) == (
        (len(frames), 0) if is_silent else (len(frames) - len(starts), len(starts))
    )
