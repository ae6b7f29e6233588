"""A Linux service and the hosts that come to it."""

import os
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

import linux
import linux_wire
from api_client import Server
from linux_recorder import AARCH64, NATIVE, TSAN
from linux_subject import SOURCES, Service, Trace, build, environment, run
from live import PATIENCE, Running, until

pytest_plugins = ["linux_fixtures"]


def connect(service):
    link = socket.create_connection(("127.0.0.1", service.port), PATIENCE)
    return link, link.makefile("rb")


def next_packet(stream):
    head = stream.read(16)
    return next(linux_wire.packets(head + stream.read(int.from_bytes(head[6:8], "little"))))


def come_and_go(command, record, tracewire):
    with Service(*command) as service:
        for word in "first", "second":
            service.ask("say unheard")
            service.ask("begin")
            host = record(service)
            service.ask(f"say {word}")
            service.ask("zones 1000")
            service.ask("end")
            host.stop()
            trace = Trace(tracewire, host.path)
            assert (trace.texts(), trace.counts()) == ([word], {"outer": 1000, "inner": 1000})
            assert (trace.info["format"], trace.info["gaps"], trace.info["unmatched_ends"]) == (
                "tracewire-linux",
                0,
                1,
            )
            service.wait_until_recording(False)
        assert service.exit() == ""


def test_hosts_leave_and_come_back(subject, record, tracewire):
    come_and_go(subject, record, tracewire)


@pytest.mark.once
@pytest.mark.parametrize("recorder", [AARCH64, TSAN], ids=lambda recorder: recorder.name)
def test_hosts_leave_and_come_back_in_other_builds(recorder, record, tracewire, tmp_path):
    come_and_go(
        ["setarch", "-R", *build(recorder, tmp_path, "-O0", *recorder.build().static())], record, tracewire
    )


def test_the_last_events_arrive_at_exit_and_a_restart_is_a_new_run(subject, record, tracewire):
    with Service(*subject, name="camera") as service:
        host = record(service)
        service.ask("say one")
        service.exit()
    with Service(*subject, port=service.port) as again:
        again.wait_until_recording()
        again.ask("say two")
        again.exit()
    host.stop()
    trace = Trace(tracewire, host.path)
    assert trace.is_whole() and trace.texts() == ["one", "two"]
    assert [life["firmware"].split()[0] for life in trace.info["runs"]] == ["camera", "subject"]


def test_a_killed_service_leaves_a_marked_end(subject, record, tracewire):
    with Service(*subject) as service:
        host = record(service)
        host.err.wait_for("connected")
        service.process.kill()
        host.err.wait_for("the recording breaks off")
        host.stop()
    assert Trace(tracewire, host.path).info["gaps"] == 1


def test_exit_does_not_wait_for_a_host_that_reads_nothing(subject):
    with Service(*subject, exit_wait=1) as service, socket.socket() as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        link.connect(("127.0.0.1", service.port))
        link.sendall(linux_wire.attach())
        service.wait_until_recording()
        before = service.ask("resident")
        for _ in range(40):
            service.ask("count 50000")
        assert service.ask("resident") - before < 8000
        service.exit()


def test_drops_are_counted_exactly(subject, tracewire, tmp_path):
    """The file is a pipe that nobody reads until the workload is over."""
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with Service(*subject, file=pipe, buffer_mb=1) as service, pipe.open("rb") as stream:
        service.ask("begin")
        service.ask("count 100000")
        service.ask("end")
        service.process.stdin.close()
        (tmp_path / "raw").write_bytes(stream.read())
    trace = Trace(tracewire, tmp_path / "raw")
    assert trace.info["lost"] > 0 and trace.info["gaps"] > 0
    assert trace.own_events() + trace.info["lost"] == 300_002
    assert "long" not in trace.counts()


def test_the_host_sets_the_level_while_it_is_attached(subject, record, tracewire):
    with Service(*subject, level="debug") as service:
        strict = record(service, "--target-level", "Warn", "--disable", "3")
        service.ask("levels")
        strict.stop()
        service.wait_until_recording(False)
        plain = record(service)
        service.ask("levels")
        service.ask("level 2")
        service.ask("levels")
        plain.stop()
    strict, plain = Trace(tracewire, strict.path), Trace(tracewire, plain.path)
    assert (strict.counts(), strict.texts()) == ({"always": 1}, ["warn"])
    assert (plain.counts(), plain.texts()) == (
        {"always": 2, "detail": 1, "camera": 2},
        ["debug", "warn", "warn"],
    )


def test_the_viewer_pauses_and_filters(subject, program, tracewire, tmp_path):
    saved = tmp_path / "live.twt"
    with (
        Service(*subject) as service,
        Running(program, "view", service.source, "-o", saved, "--no-open", "--port", 0) as viewer,
    ):
        server = Server(viewer)

        def state():
            return server.api("status")["links"][0]["control"] or {}

        def control(name, value):
            server.api("control", "POST", source=service.source, name=name, value=value)

        until(lambda: state().get("categories") == [{"number": 3, "name": "camera", "enabled": True}])
        service.ask("begin")
        control("recording", "off")
        until(lambda: not state()["recording"])
        service.ask("say unheard")
        control("disable", "Camera")
        control("target-level", "info")
        control("recording", "on")
        until(lambda: state()["recording"] and state()["level"] == "info")
        service.wait_until_recording()
        service.ask("levels")
        service.ask("end")
        viewer.stop()
    trace = Trace(tracewire, saved)
    assert (trace.counts(), trace.texts()) == ({"always": 1}, ["warn"])
    assert (len(trace.info["runs"]), trace.info["gaps"], trace.info["incomplete_spans"]) == (1, 1, 1)


def test_a_token_can_be_required(subject, record):
    with Service(*subject, token="sesame") as service:
        for options, complaint in (
            ([], "needs its TRACEWIRE_TOKEN"),
            (["--service-token", "sesam"], "refuses this"),
            (["--recording", "off"], "needs its TRACEWIRE_TOKEN"),
        ):
            host = record(service, *options, attaches=False)
            host.wait(status=1)
            assert complaint in host.err.text and service.ask("recording") == 0
        record(service, "--service-token", "sesame").stop()


@pytest.mark.parametrize("recording", ["on", "off"])
def test_the_start_waits_for_a_host_whether_it_records_or_not(subject, record, tracewire, recording):
    with Service(*subject, token="sesame") as earlier:
        host = record(earlier, "--service-token", "sesame", "--recording", recording, attaches=False)
        host.err.wait_for("connected")
    variables = environment(port=earlier.port, token="sesame", wait=10 * PATIENCE)
    script = b"say first\nrecording\n"
    done = subprocess.run(
        [*subject, "obey"], input=script, env=variables, capture_output=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr, int(done.stdout.split()[-1])) == (0, b"", recording == "on")
    if recording == "on":
        host.stop()
        assert Trace(tracewire, host.path).texts() == ["first"]


def test_a_second_host_waits_its_turn(subject, record, tracewire, file):
    with Service(*subject) as service:
        first = record(service)
        second = record(service, "--raw", file, attaches=False)
        second.err.wait_for("another host is attached")
        first.stop(signal.SIGKILL, status=-signal.SIGKILL)
        until(lambda: service.ask("say hello") and b"hello" in file.read_bytes())
        service.exit()
        second.stop()
    assert "hello" in Trace(tracewire, second.path).texts()


def test_silent_and_babbling_guests_keep_no_host_out(subject, record):
    with Service(*subject) as service:
        guests = [socket.create_connection(("127.0.0.1", service.port), PATIENCE) for _ in range(10)]
        guests[-1].sendall(b"GET / HTTP/1.1\r\n\r\n" + linux_wire.MAGIC + b"\xff" * 2000)
        record(service).stop()
        for guest in guests:
            guest.close()


def test_processes_of_one_machine_share_a_timeline(subject, program, tracewire, tmp_path):
    """Each message lies between two readings of the kernel's clock that its process made."""
    with (
        Service(*subject) as one,
        Service(*subject) as other,
        Running(program, "record", one.source, other.source, "-o", tmp_path / "both.twt") as host,
    ):
        for service in one, other:
            service.wait_until_recording()
        brackets = [(one, other)[turn % 2].ask(f"say {turn}") for turn in range(20)]
        host.stop()
    log = Trace(tracewire, tmp_path / "both.twt").log()
    assert [line["text"] for line in log] == [str(turn) for turn in range(20)]
    offsets = [
        (before - line["time_ns"], after - line["time_ns"])
        for line, (before, after) in zip(log, brackets, strict=True)
    ]
    drift_ns = 1e-4 * (brackets[-1][1] - brackets[0][0])
    assert max(low for low, _ in offsets) <= min(high for _, high in offsets) + 1000 + drift_ns


@pytest.mark.once
@pytest.mark.peer("tracy")
def test_a_tracy_client_shares_it_too(program, tracewire, tmp_path):
    options = [*linux.TRACY_OPTIONS, *NATIVE.build().static()]
    both = NATIVE.compile(SOURCES / "with_tracy.cpp", tmp_path / "both", *options, compiler="g++")
    script = '"$0" record tcp:127.0.0.1:7340 tracy:127.0.0.1 -o "$2" & "$1" && kill $! && wait $!'
    command = [*linux.ISOLATED, "sh", "-c", script, program, both, tmp_path / "both.twt"]
    run(command, {"TRACY_NO_EXIT": "1", "TRACY_NO_SYS_TRACE": "1"}, port=7340, wait=PATIENCE)
    assert Trace(tracewire, tmp_path / "both.twt").texts() == [str(turn) for turn in range(20)]


def test_it_tells_the_time_with_or_without_recording(subject):
    with Service(*subject) as service:
        link, stream = connect(service)
        with link, stream:
            for token, request in (7, b""), (2**64 - 1, linux_wire.attach()):
                before = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
                link.sendall(request + linux_wire.packet(linux_wire.ASK_TIME, struct.pack("<Q", token)))
                while (answer := next_packet(stream)).kind != linux_wire.TIME:
                    pass
                echo, _, ns = struct.unpack("<QQQ", answer.payload)
                assert echo == token and before <= ns <= time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)


def test_services_share_a_range_of_ports_and_answer_discovery(subject):
    with (
        Service(*subject, name="camera") as first,
        Service(
            *subject, name="model", token="x", port=f"{first.port}-{min(first.port + 31, 65535)}"
        ) as second,
        socket.socket(type=socket.SOCK_DGRAM) as asker,
    ):
        assert second.port > first.port
        asker.settimeout(PATIENCE)
        for service, name, flags in (first, b"camera", 0), (second, b"model", 1):
            for token, size in (1, 8), (2, 208):  # the first is too short to deserve an answer
                asker.sendto(
                    linux_wire.packet(linux_wire.DISCOVER, struct.pack("<Q", token).ljust(size, b"\0")),
                    ("127.0.0.1", service.port),
                )
            (answer,) = linux_wire.packets(asker.recv(1000))
            token, _, _, _, *numbers, boot, device, told = struct.unpack("<QQQQIHH40s64s64s", answer.payload)
            assert (token, numbers) == (2, [service.process.pid, service.port, flags])
            boot_id = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
            assert [text.rstrip(b"\0") for text in (boot, device, told)] == [
                boot_id,
                socket.gethostname().encode(),
                name,
            ]


def test_it_listens_on_loopback_and_sleeps(subject):
    with Service(*subject) as service:
        for table in "tcp", "udp":
            rows = [line.split()[1] for line in Path(f"/proc/net/{table}").read_text().splitlines()]
            assert f"0100007F:{service.port:04X}" in rows and f"00000000:{service.port:04X}" not in rows
        tasks = Path(f"/proc/{service.process.pid}/task")
        (own,) = until(
            lambda: [task for task in tasks.iterdir() if (task / "comm").read_text() == "tracewire\n"]
        )
        until(lambda: "(sleeping)" in (own / "status").read_text())
        before = (own / "status").read_text().split("voluntary_ctxt_switches")[1]
        service.ask("zones 100000")
        time.sleep(0.3)
        assert (own / "status").read_text().split("voluntary_ctxt_switches")[1] == before


def test_the_host_asks_for_samples(subject, record, tmp_path):
    raw = tmp_path / "raw"
    with Service(*subject) as service:
        record(service, "--service-sample-hz", 1000, "--raw", raw)

        def has_sample():
            service.ask("spin")
            recording = linux_wire.read(raw.read_bytes() if raw.exists() else b"")
            return any(
                "hot_leaf" in recording.stack(found)
                for found in recording.records
                if found.kind == linux_wire.SAMPLE
            )

        until(has_sample)
