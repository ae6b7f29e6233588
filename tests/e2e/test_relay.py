"""`record --send-to-remote` and `--send-enable`: the job of `west zpl-uart-capture`."""

import json
import os
import random
import select
import socket

import pytest

from live import PATIENCE, Board, Collector, Port, Running, messages, reserved_port, until

MIB = 1 << 20
BACKLOG = 16 * MIB


def noise(size):
    return random.Random(size).randbytes(size)


@pytest.fixture
def remote():
    with reserved_port() as server:
        yield server


def address(server):
    return f"127.0.0.1:{server.getsockname()[1]}"


def accept(server):
    """What the next connection brings."""
    server.listen()
    peer = server.accept()[0]
    peer.setblocking(True)
    return Collector(peer.detach())


def rest(collector):
    collector.join(PATIENCE)
    return bytes(collector.data)


def saved(path, size):
    until(lambda: path.exists() and path.stat().st_size == size)


def test_a_serial_port_is_saved_and_forwarded_unchanged(program, remote, tmp_path):
    tag = b"_zpl_ctf_start__"
    data = b"*** Booting ***\r\n" + tag + noise(50_000) + tag + bytes(range(256))
    raw = tmp_path / "trace.ctf"
    options = ["--raw", raw, "--send-to-remote", address(remote), "--json"]
    with Port() as port, Running(program, "record", f"serial:{port.path}@921600", *options) as run:
        run.err.wait_for("connected at")
        run.err.wait_for("waiting for the server")
        port.send(data[:20_000])
        saved(raw, 20_000)
        received = accept(remote)
        port.send(data[20_000:])
        until(lambda: len(received.data) == len(data))
        run.stop()
    assert rest(received) == raw.read_bytes() == data
    summary = json.loads(run.out.text)
    assert (summary["output"], summary["forwarded_bytes"], summary["unforwarded_bytes"]) == (
        None,
        len(data),
        0,
    )
    assert "no trace" not in run.err.text
    assert list(tmp_path.iterdir()) == [raw]


def test_forwarding_goes_on_after_the_server_restarts(program, remote):
    remote.listen()
    with (
        Running(program, "record", "listen:0", "--send-to-remote", address(remote)) as run,
        run.connect() as board,
    ):
        with remote.accept()[0] as first:
            board.sendall(b"one")
            assert first.recv(9) == b"one"
        run.err.wait_for("forwarding to .*reconnecting")
        board.sendall(b"two")
        second = accept(remote)
        second.wait_for("two")
        run.stop()
    assert rest(second) == b"two"
    assert "forwarded 6 bytes" in run.err.text
    assert "1 connection ended early" in run.err.text


def test_an_absent_server_gets_the_newest_bytes_and_the_rest_is_counted(program, remote, tmp_path):
    data, raw = noise(BACKLOG + 12_345), tmp_path / "raw"
    with Running(program, "record", "listen:0", "--raw", raw, "--send-to-remote", address(remote)) as run:
        with run.connect() as board:
            board.sendall(data)
        saved(raw, len(data))
        received = accept(remote)
        run.stop()
    assert rest(received) == data[-BACKLOG:]
    assert "the oldest are given up" in run.err.text
    assert "12,345 bytes could not be forwarded" in run.err.text


def test_a_stuck_server_stalls_nothing_and_no_connection_has_a_hole(program, remote, tmp_path):
    data, raw = noise(3 * BACKLOG), tmp_path / "raw"
    remote.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    remote.listen()
    options = ["--raw", raw, "--send-to-remote", address(remote), "--json"]
    with Running(program, "record", "listen:0", *options) as run:
        run.err.wait_for("forwarding to .*connected")
        with run.connect() as board:
            board.sendall(data)
        saved(raw, len(data))
        pieces = []
        while not pieces or not pieces[-1].data.endswith(data[-64:]):
            pieces.append(accept(remote))
            until(lambda: not pieces[-1].is_alive() or pieces[-1].data.endswith(data[-64:]))
        run.stop()
    assert raw.read_bytes() == data
    assert len(pieces) > 1
    assert all(rest(piece) in data for piece in pieces)
    arrived = sum(len(piece.data) for piece in pieces)
    summary = json.loads(run.out.text)
    assert (summary["forwarded_bytes"], summary["unforwarded_bytes"]) == (arrived, len(data) - arrived)


def test_a_file_waits_for_the_server(program, remote, tmp_path):
    data = noise(2 * BACKLOG)
    (tmp_path / "file").write_bytes(data)
    options = ["--raw", tmp_path / "raw", "--send-to-remote", address(remote)]
    with Running(program, "record", tmp_path / "file", *options) as run:
        until(lambda: (tmp_path / "raw").exists() and (tmp_path / "raw").stat().st_size > BACKLOG // 2)
        received = accept(remote)
        run.wait()
    assert rest(received) == data


def test_bytes_that_went_nowhere_are_a_failure(tracewire, remote):
    done = tracewire("record", "-", "--send-to-remote", address(remote), input=b"abc", status=1)
    assert "3 bytes could not be forwarded" in done.stderr


def test_a_trace_can_be_saved_while_it_is_forwarded(program, tracewire, remote, tmp_path):
    board = Board(tmp_path / "app.elf")
    data = board.say(3)
    (tmp_path / "app.bin").write_bytes(data)
    options = ["--elf", board.elf, "-o", tmp_path / "run.twt", "--send-to-remote", address(remote)]
    remote.listen()
    with Running(program, "record", tmp_path / "app.bin", *options) as run:
        received = accept(remote)
        run.wait()
    assert rest(received) == data
    assert messages(tracewire("log", tmp_path / "run.twt", "--json").stdout) == board.said()


def test_enable_is_sent_on_each_connection(program, remote, tmp_path):
    def heard(fd):
        assert select.select([fd], [], [], PATIENCE)[0]
        return os.read(fd, 99)

    options = ["--raw", tmp_path / "raw", "-f", "--send-enable"]
    with Port() as port, Running(program, "record", f"serial:{port.path}", *options):
        assert heard(port.master) == b"enable\r\n"
    remote.listen()
    with Running(program, "record", f"tcp:{address(remote)}", *options):
        for _ in range(2):
            with remote.accept()[0] as board:
                assert heard(board.fileno()) == b"enable\r\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("- --send-to-remote localhost", "must end in a port number up to 65535; write HOST:PORT"),
        ("- --send-to-remote 5000", "the host is missing, as in localhost:5000"),
        ("listen:0 - --send-to-remote localhost:1", "takes the bytes of one source"),
        ("- --raw out --send-enable", "--send-enable needs a serial:, tcp: or listen: source"),
    ],
)
def test_a_wrong_command_line_is_named(tracewire, tmp_path, words, message):
    assert message in tracewire("record", *words.split(), input=b"", status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
