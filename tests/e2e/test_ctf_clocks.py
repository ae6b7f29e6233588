"""Wraps, overflows, steps back and delayed events, each with the times that really passed."""

import struct

import pytest

from ctf_print import CLOCK, decode

MS = 10**6
WRAP = 2**32
LAYER = struct.pack("<IHHH20sII", 1, 0, 0, 20, b"CONV_2D", 0, 0)


def record(layout, kind, time):
    if layout == "legacy":
        id, payload = {
            "isr": (0x1B, b""),
            "enter": (0xD0, struct.pack("<I", 1)),
            "exit": (0xD1, struct.pack("<I", 1)),
            "layer": (0xA0, LAYER),
        }[kind]
        return struct.pack("<IB", time % WRAP, id) + payload
    stream, id, payload = {
        "isr": (0, 0x1B, b""),
        "enter": (0, 0x104, struct.pack("<II", 1, 7)),
        "exit": (0, 0x105, struct.pack("<II", 1, 7)),
        "layer": (1, 0x100, LAYER),
    }[kind]
    return struct.pack("<HHQHB", stream, 8 * (15 + len(payload)), time, id, 0) + payload


@pytest.fixture
def read(program, corpus, tmp_path):
    def run(layout, events, period=2**64):
        (tmp_path / "stream").write_bytes(
            b"".join(record(layout, kind, time % period) for kind, time in events)
        )
        whole, split = (
            decode(program, tmp_path / "stream", corpus / "zephelin" / layout / "metadata", most)
            for most in (1 << 20, 3)
        )
        assert whole.text == split.text
        return whole

    return run


def ticks(start, count, step):
    return [("isr", start + i * step) for i in range(count)]


@pytest.mark.parametrize(
    "period", [WRAP, WRAP * 1000 // 25, WRAP * 1000 // 168], ids=["1GHz", "25MHz", "168MHz"]
)
def test_a_counter_that_overflows_beneath_64_bits(read, period):
    events = ticks(period - 500 * MS, int(2.2 * period) // (20 * MS), 20 * MS)[:9500]
    found = read("live", events, period)
    assert found.times == [time for _, time in events]
    assert not found.gaps and f"every {period} ns" in found.notices[0][1]


def test_a_step_back_of_unknown_length_is_a_gap(read):
    found = read("live", ticks(900 * MS, 20, MS) + ticks(5 * MS, 20, MS))
    assert found.times == [(900 + i) * MS for i in range(20)] + [(919 + i) * MS for i in range(20)]
    assert [(gap["gap"], gap["offset"]) for gap in found.gaps] == [(CLOCK, 20 * 15)]


@pytest.mark.parametrize("layout", ["live", "legacy"])
@pytest.mark.parametrize("length", [MS, 50 * MS, 3000 * MS])
@pytest.mark.parametrize("delayed", [True, False])
def test_layers_keep_their_times_across_wraps(read, layout, length, delayed):
    events = ticks(WRAP - length - 40 * MS, 40, MS)
    for turn in range(6):
        start = WRAP - length // 2 + turn * (length + MS)
        layers = [("layer", start + length * i // 21) for i in range(1, 21)]
        inside = [("exit", start + length), *layers] if delayed else [*layers, ("exit", start + length)]
        events += [("enter", start), *inside, ("isr", start + length + MS // 2)]
    found = read(layout, events, WRAP if length < 100 * MS else 2**64)
    assert found.times == [time for _, time in events] and not found.gaps


@pytest.mark.parametrize("layout", ["live", "legacy"])
@pytest.mark.parametrize("back", [2000, 30 * MS])
def test_any_event_that_is_a_little_late_keeps_its_time(read, layout, back):
    events = ticks(1000 * MS, 40, MS // 10)
    events.insert(20, ("isr", events[19][1] - back))
    found = read(layout, events)
    assert found.times == [time for _, time in events] and not found.gaps
    assert f"is {back} ns older" in found.notices[0][1]
