"""The files of Linux services: golden ones, damaged ones, and a stripped program's."""

import gzip
import random
import struct
import subprocess

import pytest

import linux_wire
from linux_recorder import ROOT
from linux_subject import Trace, burn

pytest_plugins = ["linux_fixtures"]

STREAM = ROOT / "tests" / "golden" / "linux-v1.twl"
BOX = ROOT / "tests" / "golden" / "linux-v1.box.gz"
FIRST_BLOCK = 65536 + (4 << 20)
ZONES = {
    "layer 0": 1,
    "layer 1": 1,
    "layer 2": 1,
    "read": 3,
    "sleep": 1,
    "request": 1,
    "allocating": 1,
    "burning": 300,
}


@pytest.mark.parametrize(
    "data", [STREAM.read_bytes(), gzip.decompress(BOX.read_bytes())], ids=["stream", "box"]
)
def test_version_1_opens_whole(tracewire, file, data):
    file.write_bytes(data)
    trace = Trace(tracewire, file)
    assert trace.is_whole() and trace.counts() == ZONES
    assert trace.texts()[:3] == [
        "-1 -5000000000 18446744073709551615 ff 2.50 text c",
        "abc|ab|  pad|0x1234|100%",
        "made %s already",
    ]
    assert trace.tracks("object").items() >= {"request": 2, "queue": 9}.items()
    assert trace.tracks("object")["malloc"] > 400 and trace.tracks("state")["motor"] == 3


def test_durations_are_those_that_the_format_page_gives(tracewire):
    data = STREAM.read_bytes()
    recording = linux_wire.read(data)
    (rate,) = struct.unpack_from("<Q", list(linux_wire.packets(data))[1].payload, 16)
    zones = [
        found for found in recording.records if found.kind in (linux_wire.ZONE_BEGIN, linux_wire.ZONE_END)
    ][-600:]
    ticks = sum(end.time - begin.time for begin, end in zip(zones[::2], zones[1::2], strict=True))
    assert Trace(tracewire, STREAM).zones()["burning"]["total_ns"] == pytest.approx(
        ticks * 1e9 / rate, abs=300
    )


def test_text_before_the_data_changes_nothing(tracewire, file):
    file.write_bytes(b"Last login: today\r\n" + STREAM.read_bytes())
    trace = Trace(tracewire, file)
    assert trace.is_whole() and trace.counts() == ZONES


def test_damage_is_counted_and_makes_no_zone_up(tracewire, file):
    data, clean, rng = STREAM.read_bytes(), Trace(tracewire, STREAM), random.Random(1)
    zones = clean.zones()
    for packet in list(linux_wire.packets(data))[:-1]:
        at = packet.offset + rng.randrange(16 + len(packet.payload))
        file.write_bytes(data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :])
        trace = Trace(tracewire, file)
        count = struct.unpack_from("<I", packet.payload, 28)[0] if packet.kind == linux_wire.EVENTS else 0
        assert trace.info["lost"] == count
        assert trace.info["gaps"] > 0 or packet.kind == linux_wire.HELLO
        assert trace.info["events"] >= clean.info["events"] - count
        for name, row in trace.zones().items():
            if row["count"] > 0 and not name.startswith("site "):
                assert (
                    zones[name]["min_ns"] - 1 <= row["min_ns"] <= row["max_ns"] <= zones[name]["max_ns"] + 1
                )


def test_a_file_that_is_cut_short_says_so(tracewire, file):
    data = STREAM.read_bytes()
    file.write_bytes(data[: len(data) * 9 // 10])
    trace = Trace(tracewire, file)
    assert trace.info["gaps"] == 1 and "breaks off" in trace.told
    assert trace.counts()["sleep"] == 1 and trace.counts().get("burning", 0) < 300
    file.write_bytes(data[:220])
    assert "ends before the service's recording begins" in tracewire("info", file, status=1).stderr


def test_a_newer_version_is_refused_and_a_newer_packet_passed_over(tracewire, file):
    file.write_bytes(linux_wire.packet(linux_wire.HELLO, bytes(184), version=2))
    assert "format version 2, but this build reads up to 1" in tracewire("info", file, status=1).stderr
    data = STREAM.read_bytes()
    file.write_bytes(data[:200] + linux_wire.packet(50, b"news") + data[200:])
    assert Trace(tracewire, file).is_whole()


def test_a_damaged_black_box_keeps_its_other_blocks(tracewire, file):
    box = bytearray(gzip.decompress(BOX.read_bytes()))
    box[FIRST_BLOCK + 96 + 15] = 0xFF  # the size of the first record of the first block
    file.write_bytes(box[:-8192])
    trace = Trace(tracewire, file)
    assert "lacks 8192 bytes and has 1 damaged parts" in trace.told
    assert trace.info["gaps"] > 0 and trace.counts()["burning"] > 0
    file.write_bytes(box[:100000])
    assert "cut short at 100000 bytes" in tracewire("info", file, status=1).stderr


def test_a_stripped_function_is_one_frame_at_its_start(subject, tmp_path, file):
    subprocess.run(["strip", "-o", tmp_path / "stripped", subject[0]], check=True)
    burn([tmp_path / "stripped"], file)
    symbols = [
        line.split()
        for line in subprocess.check_output(["nm", "--defined-only", subject[0]], text=True).splitlines()
    ]
    names = {int(address, 16): name.split(".")[0] for address, _, name in symbols}
    recording = linux_wire.read(file.read_bytes())
    assert "hot_leaf" not in recording.names.values()
    stacks = {
        tuple(names.get(recording.addresses.get(frame)) for frame in found.args[2:6])
        for found in recording.records
        if found.kind == linux_wire.SAMPLE
    }
    assert ("hot_leaf", "hot_middle", "burn", "main") in stacks
