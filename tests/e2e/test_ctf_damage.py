"""Damage is reported at its offset, costs only the events next to it, and never bends the timeline."""

import random
import struct

import pytest

from ctf_print import CLOCK, JOINED, LINK, TAG, decode

BANNER = b"\r\n*** Booting Zephyr OS build v4.3.0 ***\r\n[00:00:00.000,000] <inf> main: hello\r\n"
STREAMS = {
    "philosophers": "zephyr/philosophers-4.3/trace/channel0_0",
    "smp": "zephyr/smp-riscv32-4.3/trace/channel0_0",
    "native": "zephyr/synchronization-native-4.3/trace/channel0_0",
    "legacy": "zephelin/legacy/synthetic.ctf",
    "live": "zephelin/live/tflm.ctf",
    "instrumentation": "zephelin/instrumentation-uart/trace.ctf",
}
TRIALS = 15


class Sample:
    def __init__(self, program, path, folder, most=320):
        self.program, self.metadata, self.file = program, path.with_name("metadata"), folder / "stream"
        self.bytes = path.read_bytes()
        events = decode(program, path).events
        if len(events) > most:
            self.bytes = self.bytes[: events[most]["offset"]]
        self.clean = self.read(self.bytes)
        self.offsets = [event["offset"] for event in self.clean.events] + [len(self.bytes)]

    def read(self, data, most=1 << 20, *more, status=0):
        self.file.write_bytes(data)
        return decode(self.program, self.file, self.metadata, most, *more, status=status)

    def read_split(self, data):
        found = self.read(data)
        assert self.read(data, 9).text == found.text
        return found

    def missing_from(self, found):
        """The indexes of the events that are not found. All that is found must be true, time included."""
        clean, got = self.clean.timeline, found.timeline
        head = next((i for i, (a, b) in enumerate(zip(clean, got, strict=False)) if a != b), len(got))
        missing = range(head, head + len(clean) - len(got))
        assert got[head:] == clean[missing.stop :]
        return missing


@pytest.fixture(params=STREAMS)
def sample(request, program, corpus, tmp_path):
    return Sample(program, corpus / STREAMS[request.param], tmp_path)


@pytest.fixture
def live(program, corpus, tmp_path):
    return Sample(program, corpus / STREAMS["live"], tmp_path, 600)


@pytest.fixture
def legacy(program, corpus, tmp_path):
    return Sample(program, corpus / STREAMS["legacy"], tmp_path, 600)


@pytest.mark.parametrize("size", [1, 7])
def test_lost_bytes(sample, size):
    rng = random.Random(size)
    for trial in range(TRIALS):
        at = rng.randrange(sample.offsets[20], sample.offsets[-20])
        data = sample.bytes[:at] + sample.bytes[at + size :]
        found = sample.read_split(data) if trial < 5 else sample.read(data)
        assert 1 <= len(sample.missing_from(found)) <= 8, at
        assert [gap["gap"] for gap in found.gaps] == [LINK], at
        assert abs(found.notices[0][0] - at) < 150, at


def test_a_damaged_length_does_not_swallow_the_events_after_it(program, corpus, tmp_path):
    sample = Sample(program, corpus / STREAMS["legacy"], tmp_path, 1200)
    layers = [event["offset"] for event in sample.clean.events if event["event"] == "zpl_tflm_exit"]
    assert len(layers) > 10
    for offset in layers[:10]:
        found = sample.read_split(sample.bytes[: offset + 8] + sample.bytes[offset + 9 :])
        assert 1 <= len(sample.missing_from(found)) <= 3, offset
        assert [at for at, _ in found.notices] == [offset]


def test_long_events_are_not_taken_for_damage(program, tmp_path):
    (tmp_path / "metadata").write_text(
        """/* CTF 1.8 */
        typealias integer { size = 8; align = 8; } := u8;
        typealias integer { size = 32; align = 8; } := u32;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.header := struct { u32 timestamp; u8 id; }; };
        event { name = tick; id = 0; };
        event { name = dump; id = 1; fields := struct { u32 size; u8 data[size]; }; };"""
    )
    long = [bytes(600), b"\1" * 600, random.Random(1).randbytes(600), bytes(range(256)) * 2]
    buffers = [b"abcd"] * 20 + long * 4
    (tmp_path / "stream").write_bytes(
        b"".join(
            struct.pack("<IBIBI", 1000 * i + 1, 0, 1000 * i + 2, 1, len(data)) + data
            for i, data in enumerate(buffers)
        )
    )
    found = decode(program, tmp_path)
    assert [bytes(event["fields"][1][1]) for event in found.events[1::2]] == buffers
    assert not found.notices


def test_a_false_event_beside_lost_bytes_adds_no_wrap(legacy):
    at = next(event["offset"] for event in legacy.clean.events if event["event"] == "zpl_memory") + 1
    found = legacy.read_split(legacy.bytes[:at] + legacy.bytes[at + 3 :])
    assert 1 <= len(legacy.missing_from(found)) <= 3


def test_a_size_that_is_read_a_byte_early_is_not_followed(program, corpus, tmp_path):
    packets = [struct.pack("<HHQHB", 0, 120, 1000 * i, 0x1B, 0) for i in range(1, 600)]
    packets[50] = b"\0" + packets[50]
    (tmp_path / "stream").write_bytes(b"".join(packets))
    found = decode(program, tmp_path / "stream", corpus / "zephelin/live/metadata", 4096)
    assert found.times == [1000 * i for i in range(1, 600) if i != 50]  # The one before is in doubt.
    assert [at for at, _ in found.notices] == [50 * 15]


def test_attaching_to_a_running_board(sample):
    rng = random.Random(1)
    for trial in range(TRIALS):
        at = rng.randrange(1, sample.offsets[-40])
        found = (sample.read_split if trial < 5 else sample.read)(sample.bytes[at:])
        whole = [i for i, offset in enumerate(sample.offsets[:-1]) if offset >= at]
        assert len(whole) - 4 <= len(found.events) <= len(whole), at
        expected = sample.clean.timeline[-len(found.events) :]
        wraps = expected[0][0] - found.times[0]
        assert wraps % 2**32 == 0, at
        assert [(time + wraps, *rest) for time, *rest in found.timeline] == expected, at
        assert at in sample.offsets or found.notices[0][0] == 0, at
        assert {gap["gap"] for gap in found.gaps} <= {JOINED}, at


@pytest.mark.parametrize(
    "before", [BANNER, b"ok\r\n", BANNER + TAG, TAG + BANNER, b"\xff\x00\xf8" + TAG, BANNER * 99]
)
def test_what_comes_before_the_events_is_skipped(sample, before):
    found = sample.read_split(before + sample.bytes)
    assert found.timeline == sample.clean.timeline
    assert len(found.notices) == 1 and not found.gaps
    assert len(found.starts) == before.count(TAG)


def test_noise_before_the_events_is_skipped(sample):
    for seed in range(10):
        found = sample.read(random.Random(seed).randbytes(200) + sample.bytes)
        assert found.timeline == sample.clean.timeline, seed


def test_a_log_line_among_the_events_seldom_costs_one(sample):
    spared = 0
    for index in range(30, 300, 27):
        at = sample.offsets[index]
        found = sample.read_split(sample.bytes[:at] + b"<wrn> sensor: no answer\r\n" + sample.bytes[at:])
        assert len(sample.missing_from(found)) <= 4 and len(found.gaps) == 1, index
        spared += found.timeline == sample.clean.timeline and [offset for offset, _ in found.notices] == [at]
    assert spared >= 8


def test_a_cut_last_event(sample):
    for index in (100, 101, 102):
        start, end = sample.offsets[index : index + 2]
        for at in {start + 1, (start + end) // 2, end - 1}:
            found = sample.read(sample.bytes[:at])
            assert found.timeline == sample.clean.timeline[:index], at
            assert found.notices == [(start, f"the last event is cut short after {at - start} bytes")]


def test_a_start_tag_begins_a_run_wherever_it_cuts(sample):
    for at in [*range(sample.offsets[100], sample.offsets[103], 3), sample.offsets[103]]:
        whole = sum(end <= at for end in sample.offsets[1:])
        found = sample.read_split(TAG + sample.bytes[:at] + TAG + sample.bytes[: sample.offsets[60]])
        assert found.starts == [(0, 0), (len(TAG) + at, whole)], at
        assert found.timeline == sample.clean.timeline[:whole] + sample.clean.timeline[:60], at


@pytest.mark.parametrize("name", ["live", "legacy"])
def test_a_start_tag_in_a_string_is_data(request, name):
    sample = request.getfixturevalue(name)
    found = sample.read_split(TAG + sample.bytes.replace(b"read_sensor".ljust(18, b"\0"), b"a " + TAG))
    assert found.starts == [(0, 0)] and found.times == sample.clean.times
    assert TAG.hex() in found.text and not found.notices


def test_a_reboot_without_a_tag_begins_a_run(live, legacy):
    reboot = struct.pack("<HHQHQ", 3, 22 * 8, 0, 1, 0x3721372137213721)
    found = live.read_split(reboot + live.bytes + reboot + live.bytes)
    assert [count for _, count in found.starts] == [601]
    assert found.times == [0, *live.clean.times] * 2

    late = legacy.bytes[legacy.offsets[300] : legacy.offsets[320]]
    found = legacy.read_split(late + BANNER + legacy.bytes)
    assert [count for _, count in found.starts] == [20]
    assert found.timeline[20:] == legacy.clean.timeline


@pytest.mark.parametrize(("name", "id_at"), [("live", 12), ("legacy", 4)])
def test_an_unknown_id_costs_only_its_own_event(request, name, id_at):
    sample = request.getfixturevalue(name)
    for index in [0, *range(7, 590, 31), 598, 599]:
        data = bytearray(sample.bytes)
        data[sample.offsets[index] + id_at] = 0x99
        found = sample.read_split(bytes(data))
        assert list(sample.missing_from(found)) == [index]
        [(offset, text)] = found.notices
        assert offset == sample.offsets[index] and "99 is not in the metadata" in text
        assert len(found.gaps) == 1


def test_a_frequent_unknown_id_adds_no_wrap(program, corpus, tmp_path):
    sample = Sample(program, corpus / STREAMS["philosophers"], tmp_path, 2400)
    data = bytearray(sample.bytes)
    for event in sample.clean.events:
        if event["event"] == "thread_switched_in":
            data[event["offset"] + 4] = 0x0F
    found = sample.read(bytes(data))
    assert set(found.timeline) <= set(sample.clean.timeline) and len(found.events) > 1950


def test_clashing_ids_are_told_apart_by_the_bytes(program, corpus, tmp_path):
    stock = (corpus / "zephyr/philosophers-4.3/trace/metadata").read_text()
    own = (corpus / "zephelin/legacy/metadata").read_text()
    (tmp_path / "metadata").write_text(stock + own[own.index("typealias floating_point") :])
    for name in ("zephelin/legacy/synthetic.ctf", "zephyr/zephelin-scopes-4.3/trace/channel0_0"):
        found = decode(program, corpus / name, tmp_path / "metadata", 1 << 20)
        assert found.timeline == decode(program, corpus / name).timeline
        assert found.text == decode(program, corpus / name, tmp_path / "metadata", 5).text
        assert sum("which `" in text for _, text in found.notices) == 11
        assert any("here it is read as zpl_scope_enter" in text for _, text in found.notices)


def test_a_packet_that_lost_a_byte_is_left_out(program, corpus, tmp_path):
    sample = Sample(program, corpus / "ctf/traces/barectf3-sensor/stream", tmp_path)
    size = sample.bytes.index(sample.bytes[:4], 1)
    for at in range(size, 2 * size, 11):
        found = sample.read_split(sample.bytes[:at] + sample.bytes[at + 1 :])
        assert [sample.offsets[i] // size for i in sample.missing_from(found)] == [
            1 for offset in sample.offsets if offset // size == 1
        ]
        assert [offset for offset, _ in found.notices] == [size] and len(found.gaps) == 1
    found = sample.read_split(BANNER + sample.bytes)
    assert found.timeline == sample.clean.timeline


def test_dumps_are_cut_out_of_the_console(program, corpus, tmp_path):
    sample = Sample(program, corpus / STREAMS["instrumentation"], tmp_path, 600)
    at = sample.offsets[200]
    first, second = (b"-*-#" + part + b"-*-!\n" for part in (sample.bytes[:at], sample.bytes[at:]))
    found = sample.read_split(BANNER + first + b"uart:~$ dump_trace\r\n" + second + b"uart:~$ ")
    assert found.timeline == sample.clean.timeline and len(found.gaps) == 1


def test_a_damaged_timestamp_does_not_move_the_others(live, legacy):
    for sample, at in ((live, 4 + 5), (legacy, 3)):
        data = bytearray(sample.bytes)
        data[sample.offsets[50] + at] ^= 0x80
        found = sample.read_split(bytes(data))
        assert 50 in sample.missing_from(found) and CLOCK not in [gap["gap"] for gap in found.gaps]
        assert found.gaps


def test_noise_is_an_error_and_not_a_trace(sample):
    for seed in range(5):
        noise = random.Random(seed).randbytes(20000)
        assert "no CTF event in its 20000 bytes" in sample.read(noise, status=1).text


def test_a_live_link_is_not_stalled_by_a_banner(sample):
    assert sample.read(BANNER + TAG + sample.bytes, 1 << 20, "idle").timeline == sample.clean.timeline


def test_pauses_change_nothing_at_a_boot(sample):
    data = BANNER + TAG + sample.bytes[: sample.offsets[50] + 3] + TAG + sample.bytes
    for most in (1, 10, 100):
        found = sample.read(data, most, "idle")
        assert found.timeline == sample.clean.timeline[:50] + sample.clean.timeline, most
        assert [count for _, count in found.starts] == [0, 50], most


def test_any_bytes_give_the_same_in_any_split(sample):
    rng = random.Random(2)
    for _ in range(10):
        data = bytearray(sample.bytes[: sample.offsets[300]])
        for _ in range(8):
            at = rng.randrange(sample.offsets[30], len(data))
            data[at : at + rng.randrange(40)] = rng.choice([b"", TAG, TAG[:9], BANNER, rng.randbytes(30)])
        found = sample.read_split(bytes(data))
        assert found.timeline[:25] == sample.clean.timeline[:25]
