"""itm:SOURCE, on packets of every kind."""

import json
import random

import pytest

from live import Board, Running, messages

SYNC, OVERFLOW = bytes(5) + b"\x80", b"\x70"


def continued(rng, most):
    return bytes(rng.randrange(128, 256) for _ in range(rng.randrange(most))) + bytes([rng.randrange(128)])


def write(port, payload):
    return bytes([port % 32 << 3 | {1: 1, 2: 2, 4: 3}[len(payload)]]) + payload


def page_of(port):
    return bytes([port // 32 << 4 | 8])


def other_packet(rng, port):
    payload = rng.choice([rng.randbytes(4), bytes(4), b"\x70\x80\x0b\x08"])[: rng.choice([1, 2, 4])]
    return rng.choice(
        [
            write(port + rng.randrange(1, 32), payload),
            page_of(port ^ 32) + write(port, payload) + page_of(port),
            bytes([write(rng.randrange(24), payload)[0] | 4]) + payload,  # from the DWT
            bytes([rng.randrange(1, 7) << 4]),  # a short local time
            bytes([0xC0 | rng.randrange(4) << 4]) + continued(rng, 4),
            b"\x94" + continued(rng, 4),
            b"\xb4" + continued(rng, 6),
            b"\x8c" + continued(rng, 4),  # extensions
            b"\x88\xff\xff\xff\xff",
            b"\x3c",
            bytes(rng.randrange(3)) + SYNC + page_of(port),
        ]
    )


def swo(data, port, seed=0):
    rng, out = random.Random(seed), bytearray(page_of(port))
    while data:
        size = rng.choice([size for size in (1, 2, 4) if size <= len(data)])
        out += write(port, data[:size]) + (other_packet(rng, port) if rng.random() < 0.7 else b"")
        data = data[size:]
    return bytes(out)


@pytest.mark.parametrize("port", [0, 1, 31, 200])
def test_only_the_ports_bytes_come_out(tracewire, tmp_path, port):
    data = Board(tmp_path / "app.elf").say(1500)
    (tmp_path / "swo").write_bytes(swo(data, port, seed=port))
    options = [] if port == 1 else ["--itm-port", port]
    done = tracewire("record", "itm:swo", "--raw", "raw", "-o", "run.twt", *options, cwd=tmp_path)
    assert (tmp_path / "raw").read_bytes() == data
    assert "ITM" not in done.stderr
    assert "SWO" not in done.stderr


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (OVERFLOW, "the ITM overflowed"),
        (b"\x0b\x01" + SYNC, "SWO bytes are damaged"),
        (b"\xa0", "SWO bytes are damaged"),
    ],
)
def test_a_break_is_told_and_costs_only_its_frame(tracewire, tmp_path, harm, words):
    board = Board(tmp_path / "app.elf")
    first, second, third = board.say(), board.say(), board.say()
    stream = swo(first + second[:9], 1) + harm + swo(second[13:] + third, 1)
    info = json.loads(tracewire("info", "itm:-", "--elf", board.elf, "--json", input=stream).stdout)
    assert (info["events"], info["lost"]) == (2, 1)
    assert words in json.dumps(info["notices"])


def test_payload_that_passes_for_a_page_does_not_end_the_trace(tracewire, tmp_path):
    """An ITM with 32 ports names no page, and need send no sync."""
    board = Board(tmp_path / "app.elf")
    before, after = board.say(), b"".join(board.say() for _ in range(20))
    packets = [write(1, bytes([byte])) for byte in before + after]
    packets.insert(len(before), write(0, b"h")[1:])  # the console's, whose header is lost
    stream = b"".join(packets)
    info = json.loads(tracewire("info", "itm:-", "--elf", board.elf, "--json", input=stream).stdout)
    assert (info["events"], info["lost"]) == (19, 2)
    assert "SWO bytes are damaged" in json.dumps(info["notices"])


def test_live_packets_may_be_split_anywhere(program, tmp_path):
    board = Board(tmp_path / "app.elf")
    with Running(program, "log", "itm:listen:0", "--elf", board.elf, "--json") as host:
        with host.connect() as connection:
            connection.setsockopt(6, 1, 1)  # TCP_NODELAY
            for byte in swo(board.say(20), 1) + b"\x0b\x01":  # the connection ends inside a packet
                connection.send(bytes([byte]))
            host.out.wait_for("count 20")
        host.err.wait_for("closed by the peer")
        with host.connect() as connection:
            connection.sendall(swo(board.say(5), 1))
            host.out.wait_for("count 25")
        host.stop()
    assert messages(host.out.text) == board.said()


def test_the_wrong_port_is_named(tracewire, tmp_path):
    data = b"".join(write(5, bytes([byte])) for byte in Board(tmp_path / "app.elf").say(3))
    (tmp_path / "swo").write_bytes(data)
    for source in ("itm:swo", "itm:-"):
        assert "try --itm-port 5" in tracewire("info", source, cwd=tmp_path, input=data, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["itm:"], "name what brings"),
        (["itm:itm:-"], "name what brings"),
        (["itm:-", "--itm-port", "256"], "from 0 to 255"),
        (["gdb:3333"], "the host is missing"),
        (["gdb:localhost:1", "--probe-search", "0xffffff00+0x200"], "must be START+SIZE"),
        (["gdb:localhost:1", "--probe-search", "0+64", "--probe-address", "0"], "not both"),
        (["openocd:localhost:1", "--rtt-channel", "1,x"], "one or two numbers"),
        (["openocd:localhost:1", "--rtt-mode", "trim"], "block or skip"),
    ],
)
def test_bad_options_of_links_are_refused(tracewire, arguments, words):
    assert words in tracewire("log", *arguments, input=b"", status=2).stderr
