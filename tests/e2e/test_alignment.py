"""Devices whose clocks are given an offset and a drift. A busy machine widens the bounds, which must hold."""

import contextlib
import json
import socket
import struct
import subprocess
import threading
import time

import pytest

import firmware
import linux_wire
from api_client import Server
from linux_subject import Service
from live import Running, reserved_port, until
from tracy_client import Client, Stream

pytest_plugins = ["linux_fixtures"]

DRIFT = 0.05


def skew(packet):
    """As from a device of another name whose date is 1971, and whose counter is faster than it thinks."""
    payload = bytearray(packet.payload)
    if packet.kind == linux_wire.HELLO:
        payload[56:120] = b"far".ljust(64, b"\0")
    elif packet.kind in (linux_wire.START, linux_wire.MARK, linux_wire.END):
        tick, ns, rate, wall = struct.unpack_from("<QQQq", payload)
        struct.pack_into(
            "<QQQq", payload, 0, tick, int(ns * (1 + DRIFT)), int(rate / (1 + DRIFT)), wall % 2**55
        )
    return linux_wire.packet(packet.kind, bytes(payload), packet.sequence)


@contextlib.contextmanager
def far_away(service):
    """A source for the service, over a link that is slower on the way out than on the way back."""

    def out(host, device):
        with contextlib.suppress(OSError):
            while data := host.recv(4096):
                time.sleep(0.004)
                device.sendall(data)

    def back(server):
        with server.accept()[0] as host, socket.create_connection(("127.0.0.1", service.port)) as device:
            for end in host, device:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=out, args=(host, device), daemon=True).start()
            pending = b""
            with contextlib.suppress(OSError):
                while data := device.recv(65536):
                    pending += data
                    whole = list(linux_wire.packets(pending))
                    pending = pending[sum(16 + len(packet.payload) for packet in whole) :]
                    host.sendall(b"".join(map(skew, whole)))

    with reserved_port() as server:
        server.listen()
        threading.Thread(target=back, args=(server,), daemon=True).start()
        yield f"tcp:127.0.0.1:{server.getsockname()[1]}"


def is_telling(server):
    """Whether the bounds have become small beside what the drift has added up to."""
    runs = server.api("info")["runs"]
    if [run["alignment"]["by"] for run in runs] != ["round trips"] * 2:
        return False
    length = min(run["end_ns"] - run["start_ns"] for run in runs)
    return 4 * sum(run["alignment"]["error_ns"] for run in runs) < DRIFT * length


def check_drifts(runs, skewed):
    for run in runs:
        slack = 2 * run["alignment"]["error_ns"] / (run["end_ns"] - run["start_ns"]) + 0.001
        assert run["alignment"]["drift_ppm"] / 1e6 == pytest.approx(
            DRIFT * (run["source"] == skewed), abs=slack
        )


@pytest.fixture
def view(program, tmp_path):
    return lambda *words: Running(program, "view", *words, "--port", 0, "--no-open", "-o", tmp_path / "t.twt")


def test_a_linux_device(view, tracewire, subject, tmp_path):
    with Service(*subject) as near, Service(*subject) as far, far_away(far) as source:
        with view(near.source, source) as run:
            server, truth = Server(run), {}
            near.wait_until_recording()
            far.wait_until_recording()

            def take_turns():
                for service in near, far:
                    truth[str(len(truth))] = service.ask(f"say {len(truth)}")
                time.sleep(0.1)
                return is_telling(server)

            until(take_turns, lambda: server.api("info")["runs"])
            run.stop()
        assert "wall clock" not in run.err.text

    runs = json.loads(tracewire("info", tmp_path / "t.twt", "--json").stdout)["runs"]
    check_drifts(runs, source)
    error = sum(run["alignment"]["error_ns"] for run in runs)
    lines = map(json.loads, tracewire("log", tmp_path / "t.twt", "--json").stdout.splitlines())
    shown = {line["text"]: line["time_ns"] for line in lines}
    assert shown.keys() == truth.keys()
    for number in range(0, len(truth), 2):
        (before, after), (early, late) = truth[str(number)], truth[str(number + 1)]
        assert early - after - error <= shown[str(number + 1)] - shown[str(number)] <= late - before + error
    assert "round trips" in tracewire("info", tmp_path / "t.twt").stdout


def test_on_demand_tracy_clients_by_their_handshakes(view, corpus):
    clients = []
    for host, epoch, start in ("left", 1_700_000_000, 10**12), ("right", 1000, 10**6):
        stream = Stream(corpus, start=start, epoch=epoch, host=host)
        stream.welcome = stream.welcome[:65] + b"\1" + stream.welcome[66:] + struct.pack("<QQ", 0, 3 * start)
        stream.thread(1)
        stream.message(host, 2 * start + 1000)
        clients.append(Client(stream))
    began = time.monotonic_ns()
    with view(*(client.source for client in clients)) as run:
        server = Server(run)
        until(lambda: [run["alignment"]["by"] for run in server.api("info")["runs"]] == ["round trips"] * 2)
        passed, (first, second) = time.monotonic_ns() - began, server.api("info")["runs"]
        run.stop()
    assert abs(first["start_ns"] - second["start_ns"]) < passed
    assert 0 < first["alignment"]["error_ns"] < passed and "wall clock" not in run.err.text


@pytest.mark.once
def test_a_microcontroller_and_a_flow_through_it(view, tracewire, subject, tmp_path):
    source = firmware.ROOT / "tests" / "firmware" / "control" / "echo.c"
    elf = firmware.build(tmp_path / "echo.elf", [source], ["-O2", "-DTW_CONTROL=1"])
    with contextlib.ExitStack() as stack:
        uart = stack.enter_context(reserved_port())
        uart.listen()
        board = f"tcp:127.0.0.1:{uart.getsockname()[1]}"
        command = firmware.qemu_command(elf, "chardev:uart", icount="")
        command += ["-chardev", f"socket,id=uart,fd={uart.fileno()},server=on,wait=off,nodelay=on"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        qemu = stack.enter_context(
            subprocess.Popen([*command, "-serial", "stdio"], pass_fds=[uart.fileno()], **pipes)
        )
        stack.callback(qemu.kill)
        service = stack.enter_context(Service(*subject))
        rule = r"ping=message:(?:out|back) (\d+)"
        run = stack.enter_context(view(board, service.source, "--elf", f"1={elf}", "--flow", rule))
        server, pings = Server(run), []
        service.wait_until_recording()
        until(lambda: len(server.api("info")["runs"]) == 2)

        def ping():
            pings.append(number := len(pings) % 200)
            service.ask(f"say out {number}")
            qemu.stdin.write(bytes([number]))
            assert qemu.stdout.read(1) == bytes([number])
            service.ask(f"say back {number}")
            time.sleep(0.1)
            return is_telling(server)

        until(ping, lambda: server.api("info")["runs"])
        until(lambda: server.api("query", sql="SELECT count(*) FROM flows")["rows"] == [[len(pings)]])
        run.stop()

    check_drifts(json.loads(tracewire("info", tmp_path / "t.twt", "--json").stdout)["runs"], board)
    (flow,) = json.loads(tracewire("flows", tmp_path / "t.twt", "--json").stdout)["flows"]
    assert sum(hop["count"] for hop in flow["hops"]) == 2 * len(pings)
    places = ['subject "out"', "board", 'subject "back"']
    for hop in flow["hops"]:
        first, second = (
            places.index(end["place"] if end["service"] == "subject" else "board")
            for end in (hop["from"], hop["to"])
        )
        assert (hop["crosses"] == "devices") == (1 in (first, second))
        assert first < second or hop["max_ns"] <= hop["error_ns"], "an effect is shown before its cause"
