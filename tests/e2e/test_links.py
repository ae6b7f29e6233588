"""Every kind of source delivers the bytes unchanged, and those that can reconnect do."""

import fcntl
import json
import os
import re
import socket
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest

from live import Board, Port, Running, messages, reserved_port, until

TCGETS2 = 0x802C542A


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path / "board.elf")


@pytest.fixture
def log(program, board):
    return lambda source, **options: Running(program, "log", source, "--elf", board.elf, "--json", **options)


def hear_all(run, board):
    run.out.wait_for(f'"count {board.count}".*\n')


def stop_after_all(run, board):
    hear_all(run, board)
    run.stop()
    assert run.messages() == board.said()


def link_lines(run, source):
    return re.findall(f"(?m)^tracewire: {re.escape(source)}: (.*)$", run.err.text)


def has_ipv6():
    try:
        reserved_port(socket.AF_INET6, "::1").close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("banner", [b"", b"U-Boot 2024.01\r\n\x00\xff" * 20000], ids=["clean", "banner"])
@pytest.mark.parametrize("way", ["file", "redirect", "pipe"])
def test_a_raw_capture_reads_the_same_every_way(tracewire, board, tmp_path, way, banner):
    path = tmp_path / "with:colon.txt"
    path.write_bytes(banner + board.say(500))
    with path.open("rb") as file:
        options = {"file": {}, "redirect": {"stdin": file}, "pipe": {"input": path.read_bytes()}}[way]
        source = path.name if way == "file" else "-"
        done = tracewire("log", source, "--elf", board.elf, "--json", cwd=tmp_path, **options)
    assert messages(done.stdout) == board.said()


def test_standard_input_has_a_name(tracewire, board, tmp_path):
    data = board.say(5)
    for options, name in ([], "standard input"), (["--stdin-name", "bench 2"], "bench 2"):
        info = json.loads(tracewire("info", "-", "--elf", board.elf, "--json", *options, input=data).stdout)
        assert [run["source"] for run in info["runs"]] == [name]
    (tmp_path / "raw").write_bytes(data)
    done = tracewire(
        "record", "raw", "-", "--stdin-name", "raw", "-o", "t.twt", input=data, status=2, cwd=tmp_path
    )
    assert "raw: is the name of two sources" in done.stderr


@pytest.mark.parametrize("way", ["redirect", "pipe"])
def test_a_twt_on_standard_input(tracewire, board, tmp_path, way):
    trace = tmp_path / "t.twt"
    tracewire("record", "-", "--elf", board.elf, "-o", trace, input=board.say(500))
    with trace.open("rb") as file:
        options = {"stdin": file} if way == "redirect" else {"input": trace.read_bytes()}
        assert messages(tracewire("log", "-", "--json", **options).stdout) == board.said()


def test_a_pipe_is_printed_as_it_comes(log, board):
    with log("-", stdin=subprocess.PIPE) as run:
        for _ in range(3):
            for byte in board.say():
                run.process.stdin.write(bytes([byte]))
            hear_all(run, board)
        run.process.stdin.close()
        run.wait()
    assert run.messages() == board.said()


def test_a_fifo_waits_for_its_writer(log, board, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with log(tmp_path / "fifo") as run:
        (tmp_path / "fifo").write_bytes(board.say(2000))
        run.wait()
    assert run.messages() == board.said()


def test_a_terminal_on_standard_input_is_made_raw_and_restored(log, board):
    with Port() as port, log("-", stdin=port.slave) as run:
        until(lambda: not termios.tcgetattr(port.slave)[3] & termios.ICANON)
        port.send(board.say(300))
        stop_after_all(run, board)
        assert termios.tcgetattr(port.slave)[3] & termios.ICANON
        assert os.get_blocking(port.slave)


def test_tcp_waits_for_the_target_and_reconnects(log, board):
    with reserved_port() as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        with log(f"tcp:{address}") as run:
            run.err.wait_for("waiting")
            server.listen()
            with server.accept()[0] as peer:
                peer.sendall(board.say(100))
            with server.accept()[0] as peer:
                peer.sendall(board.say(100))
                hear_all(run, board)
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with server.accept()[0] as peer:
                peer.sendall(board.say(100))
                stop_after_all(run, board)
    assert link_lines(run, f"tcp:{address}") == [
        "connection refused; waiting for the target",
        f"connected to {address}",
        "closed by the peer; reconnecting",
        f"connected to {address}",
        "connection reset by peer; reconnecting",
        f"connected to {address}",
    ]


def test_a_tunnel_that_keeps_hanging_up_is_told_once(log, board):
    with reserved_port() as server:
        server.listen()
        source = f"TCP://localhost:{server.getsockname()[1]}"
        with log(source) as run:
            for _ in range(4):
                server.accept()[0].close()
            with server.accept()[0] as peer:
                peer.sendall(board.say())
                stop_after_all(run, board)
    assert [line.split()[0] for line in link_lines(run, source)] == ["connected", "closed", "connected"]


def test_bytes_lost_with_the_connection_are_a_gap(log, board):
    with log("listen:0") as run:
        with run.connect() as peer:
            peer.sendall(board.say(2) + board.say(3)[:-9])
        with run.connect() as peer:
            peer.sendall(board.say())
            hear_all(run, board)
        run.stop()
    assert run.messages() == board.said()[:2] + board.said()[5:]
    assert (
        "at 0.002000000 s: gap of 3.000 ms: bytes were lost or damaged on the link; 3 events" in run.err.text
    )


def test_listen_binds_loopback_and_keeps_its_peer_alive(log, board):
    with log("listen:0") as run, run.connect() as peer:
        assert link_lines(run, "listen:0")[0] == f"listening on 127.0.0.1:{run.port()}"
        peer.sendall(board.say())
        ends = f":{run.port():04X} 0100007F:{peer.getsockname()[1]:04X}"
        keepalive_timer = re.compile(ends + r" 01 \S+ 02:")
        until(lambda: keepalive_timer.search(Path("/proc/net/tcp").read_text()))
        stop_after_all(run, board)


def test_a_new_peer_replaces_a_silent_one(log, board):
    with log("listen:0") as run, run.connect() as old:
        old.sendall(board.say(10))
        with run.connect() as new:
            new.sendall(board.say(10))
            assert old.recv(1) == b""
            stop_after_all(run, board)


def test_peers_that_follow_each_other_closely_lose_nothing(log, board):
    parts = [board.say(8000) for _ in range(4)]
    with log("listen:0") as run:
        for part in parts:
            with run.connect() as peer:
                peer.sendall(part)
        stop_after_all(run, board)


@pytest.mark.skipif(not has_ipv6(), reason="loopback has no IPv6 address")
def test_ipv6_in_both_directions(log, board):
    data = board.say(5)
    with log("listen:[::1]:0") as run, socket.create_connection(("::1", run.port())) as peer:
        peer.sendall(data)
        stop_after_all(run, board)
    with reserved_port(socket.AF_INET6, "::1") as server:
        server.listen()
        with log(f"tcp:[::1]:{server.getsockname()[1]}") as run, server.accept()[0] as peer:
            peer.sendall(data)
            stop_after_all(run, board)


@pytest.mark.parametrize(("suffix", "baud"), [("", 115200), ("@921600", 921600), ("@250000", 250000)])
def test_serial_passes_every_byte_at_the_rate_asked_for(program, board, tmp_path, suffix, baud):
    data = bytes(range(256)) + board.say(300)
    files = ["--elf", board.elf, "-o", tmp_path / "t.twt", "--raw", tmp_path / "raw"]
    with Port() as port, Running(program, "record", f"serial:{port.path}{suffix}", *files) as run:
        run.err.wait_for(f"connected at {baud} baud")
        mode = struct.unpack("4I20s2I", fcntl.ioctl(port.slave, TCGETS2, bytes(44)))
        assert mode[-2:] == (baud, baud)
        port.send(data)
        until(lambda: (tmp_path / "raw").stat().st_size >= len(data))
        run.stop()
        os.set_blocking(port.master, False)
        with pytest.raises(BlockingIOError):  # nothing was echoed to the target
            os.read(port.master, 1)
    assert (tmp_path / "raw").read_bytes() == data


def test_serial_follows_a_port_that_comes_goes_and_is_replaced(log, board, tmp_path):
    link = tmp_path / "uart"
    with log(f"serial:{link}") as run:
        run.err.wait_for("waiting")
        with Port(link, raw=True) as port:
            port.send(board.say(10))
            hear_all(run, board)
            link.unlink()
        run.err.wait_for("gone")
        with Port(link, raw=True) as port:
            port.send(board.say(10))
            hear_all(run, board)
            with Port(link, raw=True) as replacement:
                replacement.send(board.say(10))
                stop_after_all(run, board)
    assert link_lines(run, f"serial:{link}") == [
        "No such file or directory; waiting for the port",
        "connected at 115200 baud",
        "the port is gone; reconnecting",
        "connected at 115200 baud",
        "the path now names another port; reconnecting",
        "connected at 115200 baud",
    ]


def test_noise_is_pointed_out_once_while_it_lasts(log, board):
    with Port(raw=True) as port, log(f"serial:{port.path}") as run:
        port.send(b"\xf8\x80\x00" * 10000)
        run.err.wait_for("no trace so far; check the baud rate")
        port.send(board.say())
        stop_after_all(run, board)
    assert run.err.text.count("no trace so far") == 1


def test_idle_links_do_not_spin(program, tmp_path):
    with Port() as port, reserved_port() as absent:
        sources = [
            "-",
            f"serial:{port.path}",
            f"serial:{tmp_path}/no",
            f"tcp:127.0.0.1:{absent.getsockname()[1]}",
        ]
        with Running(
            program, "record", *sources, "listen:0", "-o", tmp_path / "t", stdin=subprocess.PIPE
        ) as run:
            run.port()
            asleep, awake_at = 0, set()  # by its CPU time, which stands still while it waits for a core
            while asleep <= 20:
                state, *fields = Path(f"/proc/{run.process.pid}/stat").read_text().rpartition(") ")[2].split()
                assert state != "Z", run.err.text
                if state == "S":
                    asleep += 1
                else:
                    awake_at.add(int(fields[10]) + int(fields[11]))
                assert len(awake_at) < 20, "a loop that spins is never asleep"
                time.sleep(0.013)


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("tcp:localhost", 2, "must end in a port number up to 65535; write tcp:HOST:PORT"),
        ("tcp:localhost:70000", 2, "must end in a port number"),
        ("tcp:7000", 2, "the host is missing"),
        ("tcp:localhost:0", 2, "nothing can be reached at port 0"),
        ("tcp:::1:7000", 2, "an IPv6 address goes in brackets"),
        ("listen:", 2, "must end in a port number"),
        ("udp:localhost:1", 2, "no such file or kind of source; a source is a file, -, serial:"),
        ("serial:", 2, "the path is missing"),
        ("serial:absent@fast", 2, "the baud rate must be a number from 50"),
        ("serial:absent@0", 2, "the baud rate must be a number from 50"),
        ("serial:board.elf", 1, "not a serial port"),
        ("serial:.", 1, "not a serial port"),
        ("absent.twt", 1, "cannot open: No such file or directory"),
        (".", 1, "this folder holds no CTF stream file"),
        ("/dev/null", 1, "is empty"),
        ("board.elf", 1, "is an ELF file, not a trace; give it with --elf"),
    ],
)
def test_a_source_that_cannot_work_is_refused_at_once(tracewire, board, tmp_path, source, status, words):
    done = tracewire("record", source, "-o", "out.twt", cwd=tmp_path, status=status)
    assert done.stderr.startswith(f"tracewire: {source}: {words}")
    assert list(tmp_path.iterdir()) == [board.elf]


def test_ports_in_use_are_refused(tracewire, log):
    with log("listen:0") as run:
        assert "address already in use" in tracewire("log", f"listen:{run.port()}", status=1).stderr
    with Port() as port, log(f"serial:{port.path}") as run:
        run.err.wait_for("connected")
        assert "in use by another program" in tracewire("log", f"serial:{port.path}", status=1).stderr


def test_a_port_without_permission_is_refused(program):
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    with Port() as port:
        os.chmod(port.path, 0)
        with Running(*unprivileged, program, "log", f"serial:{port.path}") as run:
            run.wait(status=1)
    assert "permission denied; join the group that owns the port" in run.err.text


def test_a_port_given_as_a_file_is_pointed_out(tracewire):
    with Port() as port:
        assert f"write serial:{port.path}@BAUD" in tracewire("log", port.path, status=2).stderr
