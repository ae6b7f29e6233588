"""defmt's clocks, order, losses, counters and limits, on frames that are made up here."""

import json
import os
import random
import socket
import struct
import subprocess
import tty

import pytest

import rzcobs
from defmt_wire import Firmware, calls, info, messages, rows, timed_texts, viewing
from live import PATIENCE, Running


def counted(firmware, times):
    return [firmware.log(time, "n={=u32}", struct.pack("<I", n)) for n, time in enumerate(times)]


@pytest.mark.parametrize(
    ("timestamp", "layout", "values", "ns"),
    [
        ("{=u32:us}", "<I", [7], 7_000),
        ("{=u64:tus}", "<Q", [2**40], 2**40 * 1000),
        ("{=u16:ms}", "<H", [7], 7_000_000),
        ("{=u32:tms}", "<I", [7], 7_000_000),
        ("{=u8:ts}", "<B", [7], 7 * 10**9),
        ("{=u64:iso8601ms}", "<Q", [1618910624804], 1618910624804 * 10**6),
        ("{=u32:iso8601s}", "<I", [1618910624], 1618910624 * 10**9),
        ("{:us}", "<HQ", [1, 7], 7_000),
        ("[{=u32:08} ns]", "<I", [7], 7),
        ("{=u32}.{=u16:03}", "<IH", [7, 5], 7_005_000_000),
        ("{=f32}", "<f", [1.5], 1_500_000_000),
        ("core {=u8} {=u32:ms}", "<BI", [1, 7], 7_000_000),
    ],
)
def test_timestamps_that_state_their_unit(tracewire, tmp_path, timestamp, layout, values, ns):
    firmware = Firmware(tmp_path, timestamp)
    firmware.index("{=u64}", "prim")
    source = firmware.save([firmware.log(struct.pack(layout, *values), "hello")])
    assert timed_texts(tracewire, *source) == [(ns, "hello")]
    done = tracewire("log", *source)
    assert done.stderr == "" and ("core 1 0.007  hello" in done.stdout) == timestamp.startswith("core")


def test_a_time_that_is_guessed_or_absent_is_said_to_be(tracewire, tmp_path):
    firmware = Firmware(tmp_path, "{=u32}", "<I")
    source = firmware.save(counted(firmware, [32768]))
    assert "--timestamp-hz" in tracewire("log", *source).stderr
    assert timed_texts(tracewire, *source, "--timestamp-hz", 32768) == [(10**9, "n=0")]
    assert "whole number" in tracewire("log", *source, "--timestamp-hz", "32k", status=2).stderr

    firmware = Firmware(tmp_path, None)
    source = firmware.save(counted(firmware, [b"", b""]))
    assert "only count frames" in tracewire("log", *source).stderr
    assert timed_texts(tracewire, *source) == [(0, "n=0"), (1000, "n=1")]


@pytest.mark.parametrize(("layout", "start", "count"), [("<H", 5, 70_000), ("<I", 2**32 - 9000, 2000)])
def test_frames_are_put_in_order_across_wraps(tracewire, tmp_path, layout, start, count):
    bits, chance = 8 * struct.calcsize(layout), random.Random(1)
    firmware = Firmware(tmp_path, f"{{=u{bits}:us}}", layout)
    times = range(start, start + 9 * count, 9)
    frames = counted(firmware, [time % 2**bits for time in times])
    arrival = sorted(range(count), key=lambda n: n + chance.choice([0, 0, 40, 700]))
    source = firmware.save(frames[n] for n in arrival)
    assert timed_texts(tracewire, *source) == [(1000 * time, f"n={n}") for n, time in enumerate(times)]


def test_the_first_frame_may_be_from_after_a_wrap(tracewire, tmp_path):
    firmware = Firmware(tmp_path, "{=u32:us}", "<I")
    source = firmware.save(counted(firmware, [3, 2**32 - 2]))
    assert timed_texts(tracewire, *source) == [((2**32 - 2) * 1000, "n=1"), ((2**32 + 3) * 1000, "n=0")]


@pytest.mark.parametrize(
    ("last", "between"),
    [(5000, b"\0"), (5000, b"ROM boot\r\n\0"), (5000, b""), (9**8, b""), (2**32 - 9**8, b"\0")],
)
def test_a_restart_begins_a_run_and_is_not_sorted_in(tracewire, tmp_path, last, between):
    firmware = Firmware(tmp_path, "{=u32:us}", "<I")
    life = [firmware.log(10, "boot"), *counted(firmware, [20, last])]
    source = firmware.save([*life, between, *life])
    assert [text for _, text in timed_texts(tracewire, *source)] == ["boot", "n=0", "n=1"] * 2
    assert tracewire("log", *source).stdout.count("restarted") == 1


@pytest.mark.parametrize("wild", [2**50, 2**63 + 5, 3])
def test_a_damaged_timestamp_moves_nothing_else(tracewire, tmp_path, wild):
    firmware = Firmware(tmp_path)
    source = firmware.save(counted(firmware, [10**8, wild, 10**8 + 2]))
    assert timed_texts(tracewire, *source) == [(10**11, "n=0"), (10**11, "n=1"), (10**11 + 2000, "n=2")]


def test_a_frame_too_late_for_the_window_keeps_its_time(tracewire, tmp_path):
    firmware = Firmware(tmp_path)
    times = [*range(10**8, 10**8 + 10**7, 1000), 10**8 + 1, 10**8 + 10**7]
    source = firmware.save(counted(firmware, times))
    assert [time for time, _ in timed_texts(tracewire, *source)] == [1000 * time for time in sorted(times)]
    assert "too late" in tracewire("log", *source).stderr


def test_a_corrupt_frame_costs_only_itself(tracewire, tmp_path):
    firmware = Firmware(tmp_path)
    frames = counted(firmware, range(1, 100))
    spoilt = {
        10: b"\x01\x90\0",
        20: rzcobs.encode(b"\x77\x77"),
        30: firmware.log(31, "{=bool}", b"\2"),
        40: firmware.log(41, "{=char}", struct.pack("<I", 0xD800)),
        50: firmware.log(51, "{=str}", b"\1\0\0\0\xc3"),
        60: firmware.log(61, "n={=u32}", b"12345"),
        70: firmware.log(71, "{}", firmware.index("A|B") + b"\2"),
        80: firmware.log(81, "{=u7}", b"\1"),
        90: b"\x55" * 3_000_000 + b"\0",
    }
    stream, *elf = firmware.save(spoilt.get(n, frame) for n, frame in enumerate(frames))
    stream.write_bytes(b"Booting\r\n" + stream.read_bytes() + frames[0][:3])
    assert [text for _, text in timed_texts(tracewire, stream, *elf)] == [
        f"n={n}" for n in range(99) if n not in spoilt
    ]
    facts = info(tracewire, stream, *elf)
    assert (facts["lost"], facts["gaps"]) == (9, 9)


def test_raw_stops_at_damage_and_keeps_what_came_before(tracewire, tmp_path):
    firmware = Firmware(tmp_path, encoding="raw")
    frames = counted(firmware, range(40))
    done = tracewire("log", *firmware.save([*frames[:30], b"\xee", *frames[30:]]), status=1)
    assert "byte 420: no frame" in done.stderr and done.stdout.count("\n") == 30


@pytest.mark.parametrize("encoding", ["rzcobs", "raw"])
def test_a_pipe_may_split_frames_anywhere_and_shows_them_while_it_is_open(program, tmp_path, encoding):
    firmware, chance = Firmware(tmp_path, encoding=encoding), random.Random(2)
    texts = ["é" * chance.randrange(200) for _ in range(40)]
    sized = [struct.pack("<I", 2 * len(text)) + text.encode() for text in texts]
    stream, *elf = firmware.save(firmware.log(n, "{=str}", args) for n, args in enumerate(sized))
    with Running(program, "log", "-", *elf, "--json", stdin=subprocess.PIPE) as run:
        for byte in stream.read_bytes():
            run.process.stdin.write(bytes([byte]))
        run.out.wait_for("\n", len(texts))
        assert run.messages() == [(1000 * n, text) for n, text in enumerate(texts)]
        run.process.stdin.close()
        run.wait()


def test_a_waiting_target_is_woken_until_it_answers_and_on_each_connection(program, tracewire, tmp_path):
    firmware = Firmware(tmp_path)
    frames = counted(firmware, [2, 1, 3, 4])
    stream, *elf = firmware.save(frames)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        with Running(
            program, "log", f"tcp:127.0.0.1:{server.getsockname()[1]}", *elf, "--wake", r"c\n"
        ) as run:
            for said in (frames[:2], frames[2:]):
                with server.accept()[0] as peer:
                    assert peer.recv(4, socket.MSG_WAITALL) == b"c\nc\n"
                    peer.sendall(b"".join(said))
                    run.out.wait_for(r"n=[03]", 1 if said == frames[:2] else 2)
            run.stop()
    words = [line.split()[-1] for line in run.out.text.splitlines()]
    assert words == ["n=1", "n=0", "link", "n=2", "n=3"]
    assert "needs a link that can send" in tracewire("log", stream, *elf, "--wake", "c", status=2).stderr


def test_a_serial_port_is_woken_and_read(program, tmp_path):
    firmware = Firmware(tmp_path)
    stream, *elf = firmware.save(counted(firmware, [2, 1]))
    ours, theirs = os.openpty()
    with open(ours, "r+b", buffering=0) as port, open(theirs, "rb") as _:
        tty.setraw(theirs)
        with Running(program, "log", f"serial:{os.ttyname(theirs)}", *elf, "--wake", "c", "--json") as run:
            assert port.read(1) == b"c"
            port.write(stream.read_bytes())
            run.out.wait_for("\n", 2)
            run.stop()
    assert run.messages() == [(1000, "n=1"), (2000, "n=0")]


def test_an_elf_that_cannot_serve_is_named_with_the_cause(tracewire, program, tmp_path):
    for options, cause in [
        ({"version": "0.2"}, "wire version 0.2"),
        ({"version": "5"}, "wire version 5"),
        ({"encoding": "zip"}, "encoding is zip"),
        ({"timestamp": "{=u9}"}, "defmt timestamp"),
    ]:
        firmware = Firmware(tmp_path, **options)
        assert cause in tracewire("log", *firmware.save(counted(firmware, [1])), status=1).stderr
    firmware.symbols = [{"address": 0, "size": 1, "name": ""}]
    stream, *elf = firmware.save([b"\1\2\0"])
    assert "not stripped" in tracewire("log", stream, *elf, status=1).stderr
    assert (
        "has no defmt table" in tracewire("log", stream, "--format=defmt", "--elf", program, status=1).stderr
    )
    assert "needs the firmware's ELF" in tracewire("log", stream, "--format=defmt", status=2).stderr


def test_what_the_reference_decoder_gets_wrong_and_what_printf_cannot_hold(tracewire, tmp_path):
    firmware = Firmware(tmp_path, version="3")
    many = firmware.index("|".join(f"V{n}" for n in range(256)))
    frames = [
        firmware.log(1, "{} {=u8}", many + b"\xff\0\7"),
        firmware.log(2, "{=isize:x}", struct.pack("<i", -2)),
        firmware.log(3, "a\0b %d {=u8}", b"\1"),
        firmware.log(4, "{=u8}" * 70, bytes(70)),
        firmware.log(5, "{=[u8]:cbor}", b"\2\0\0\0\x82\1"),
    ]
    assert [text for _, text in timed_texts(tracewire, *firmware.save(frames))] == [
        "V255 7",
        "fffffffe",
        "a\ufffdb %d 1",
        "0" * 70,
        "invalid CBOR (bytes: [82, 01])",
    ]


def test_hostile_tables_and_frames_are_bounded(tracewire, tmp_path):
    firmware = Firmware(tmp_path)
    unit, itself, double = firmware.index("()"), firmware.index("{}"), firmware.index("{0}{0}")
    frames = [
        *counted(firmware, range(20)),
        firmware.log(20, "{}", itself * 50_000),
        firmware.log(20, "{=[?]}", b"\xff\xff\x0f\0" + unit),
        firmware.log(20, "{=[?; 4000000000]}", unit),
        firmware.log(20, "{=[u8]}", b"\xff" * 8),
        firmware.log(20, "{999999}", unit),
        firmware.log(21, "{}", double * 100 + firmware.index("")),
        firmware.log(22, "{0=[u8]:04000b}" * 9, struct.pack("<I", 9000) + bytes(9000)),
        firmware.log(23, "{=[u8]:cbor}", struct.pack("<I", 9000) + b"\x81" * 9000),
        firmware.log(24, "\x1b[2J{=char}", struct.pack("<I", 7)),
    ]
    source = firmware.save(frames)
    doubled, wide, deep, _ = (line["text"] for line in messages(tracewire, *source)[20:])
    assert doubled == "…" and wide.endswith("…") and len(wide) < 2**20 + 9 and deep.startswith("invalid CBOR")
    assert info(tracewire, *source)["lost"] == 5
    assert tracewire("log", *source).stdout.endswith("\\x1b[2J\\x07\n")


def test_random_content_never_does_more_than_lose_a_frame(tracewire, tmp_path):
    firmware, chance = Firmware(tmp_path), random.Random(3)
    for text in [
        "{=u8}",
        "A|B({})|C({=[?]:a})",
        "{=__internal_FormatSequence}",
        "{=istr:?}",
        "{=[u8; 3]:cbor}",
    ]:
        firmware.index(text)
    frames = counted(firmware, range(70))
    for n in range(3000):
        args = b"".join(struct.pack("<H", chance.choice([0, 1, 2, 3, 4, 5, 0x9F])) for _ in range(n % 7))
        time = chance.choice([70 + n] * 9 + [n // 3, chance.getrandbits(64)])
        text = chance.choice(["{:a}", "{=[?]}", "[+] p={=u8} Entering f(a = {})", "[-] p={=u8} Exiting f"])
        frames.append(firmware.log(time, text, args))
    facts = info(tracewire, *firmware.save(frames))
    assert facts["events"] + facts["lost"] == len(frames) and facts["events"] > 300


def script_calls(program, tmp_path, script):
    """Each word is one microsecond: a priority, + or -, and a name; or a report of one dropped message."""
    firmware, frames = Firmware(tmp_path), []
    for time, word in enumerate(script.split()):
        if word == "drop":
            frames.append(firmware.log(time, "dropped {=u8} log messages", b"\1", "warn"))
        else:
            frames.append((firmware.enter if word[1] == "+" else firmware.exit)(time, int(word[0]), word[2:]))
    with viewing(program, *firmware.save(frames)) as server:
        return sorted(call[1:] for call in calls(server)), server.api("info")["gaps"]


@pytest.mark.parametrize(
    ("script", "expected", "gaps"),
    [
        ("0-m 0+f 0+f 0-f 0-f", [("f", 1, 4), ("f", 2, 3)], 0),
        ("0+m 0+g 0-g 0+f 0+f 0-f 0-m", [("g", 1, 2)], 1),
        ("0+m 0+f 0-f 0-f 0-m", [], 1),
        ("1+TASK:t 1+TASK:t 1-TASK:t", [("TASK:t", 1, 2)], 1),
        ("1+f 0+g 0-g 1-f", [("g", 1, 2)], 1),
        ("0+f drop 0-f 0+f 0-f", [("f", 3, 4)], 1),
    ],
)
def test_a_call_is_complete_only_if_nothing_speaks_against_it(program, tmp_path, script, expected, gaps):
    assert script_calls(program, tmp_path, script) == (expected, gaps)


def test_calls_that_state_their_depth(program, tmp_path):
    firmware = Firmware(tmp_path)
    steps = [(0, "[+] Entering f()"), (1, "[+] Entering f()"), (1, "[-] Exiting f"), (0, "[-] Exiting f")]
    frames = [
        firmware.log(time, "D{=usize}" + text, struct.pack("<I", depth), "trace")
        for time, (depth, text) in enumerate([*steps, steps[0], steps[2], steps[3]])
    ]
    with viewing(program, *firmware.save(frames)) as server:
        assert calls(server) == {(0, "f", 0, 3): 0, (0, "f", 1, 2): 1}


def test_patterns_turn_numbers_into_counters(program, tracewire, tmp_path):
    firmware = Firmware(tmp_path)
    values = [(16, -3, 0.5), (255, 4, -1.25), (0, 0, 1e20)]
    source = firmware.save(
        firmware.log(1000 * n, "adc={=u8:#x} duty: {=i8} at {=f32} V", struct.pack("<Bbf", *value))
        for n, value in enumerate(values)
    )
    with viewing(
        program, *source, "--counter", r"adc=(\S+) duty: (\S+)", "--counter", r"(?<volts>\S+) V"
    ) as server:
        for column, name in enumerate(["adc", "duty", "volts"]):
            items, _ = rows(server, f"counter.{server.track(name)}", 7)
            assert [(item[0], item[5]) for item in items] == [
                (10**6 * n, v[column]) for n, v in enumerate(values)
            ]
    assert "found no number" in tracewire("log", *source, "--counter", r"rpm=(\d+)").stderr
    assert "in brackets" in tracewire("log", *source, "--counter", "adc", status=2).stderr
    assert "--counter (:" in tracewire("log", *source, "--counter", "(", status=2).stderr


def plotted(tracewire, source, *patterns):
    options = [word for pattern in patterns for word in ("--counter", pattern)]
    query = "SELECT track_name, name, value FROM counters ORDER BY time_ns"
    found = {}
    for track, name, value in json.loads(tracewire("query", *source, *options, query, "--json").stdout)[
        "rows"
    ]:
        assert track == name
        found.setdefault(name, []).append(value)
    return found


def test_groups_after_the_same_word_are_counters_of_their_own(tracewire, tmp_path):
    firmware = Firmware(tmp_path)
    source = firmware.save(
        [
            *(firmware.log(n * 10**6, "fan speed={=u8}", bytes([n])) for n in range(5)),  # Written by now.
            firmware.log(5 * 10**6, "left speed={=u8} right speed={=u8}", bytes([10, 20])),
        ]
    )
    both, fan = r"left speed=(\S+) right speed=(\S+)", r"fan speed=(\S+)"
    assert plotted(tracewire, source, both) == {"speed #1": [10], "speed #2": [20]}
    assert plotted(tracewire, source, both, fan) == {
        "speed #1": [10],
        "speed #2": [20],
        "speed #3": [0, 1, 2, 3, 4],
    }
    assert plotted(tracewire, source, fan, r"left speed=(?<speed>\S+)") == {
        "speed #1": [0, 1, 2, 3, 4],
        "speed": [10],
    }
    assert plotted(tracewire, source, r"fan speed=(?<v>\S+)", r"left speed=(?<v>\S+)") == {
        "v": [0, 1, 2, 3, 4, 10]
    }


def test_a_counter_has_the_value_whatever_its_radix(tracewire, tmp_path):
    firmware, chance = Firmware(tmp_path), random.Random(1)
    frames, expected = [], []
    for kind, layout in {"u8": "B", "i8": "b", "u16": "H", "i32": "i", "u64": "Q", "i64": "q"}.items():
        for shown in (
            "{=%s:x}",
            "{=%s:04X}",
            "{=%s:#x}",
            "0x{=%s:x}",
            "{=%s:b}",
            "{=%s:#010b}",
            "{=%s:o}",
            "{=%s:03}",
        ):
            low = [0x10, 0x1E, 0x0B, 0x1E3, 0xB10, 2**64 - 5, chance.getrandbits(32)]
            for data in (n.to_bytes(8, "little")[: struct.calcsize(layout)] for n in low):
                frames.append(firmware.log(len(frames), f"reg={shown % kind} ok", data))
                expected.append(float(*struct.unpack(layout, data)))
    found = plotted(tracewire, firmware.save(frames), r"reg=(\S+)")
    assert {name: list(map(float, values)) for name, values in found.items()} == {"reg": expected}


def test_a_group_may_hold_a_part_of_a_number_or_several(tracewire, tmp_path):
    firmware = Firmware(tmp_path)
    source = firmware.save(
        [
            firmware.log(1, "id={=u8:02x}{=u8:02x} flags={=u8:04b}", bytes([0x10, 0x20, 0b1101])),
            firmware.log(2, "got {=[u8; 2]:x}", bytes([0xAB, 0x11])),
        ]
    )
    last = r", (\w+)]"
    assert plotted(tracewire, source, r"id=(\S+) flags=(..)", last) == {
        "id": [0x1020],
        "flags": [3],
        f"{last} #1": [0x11],
    }
