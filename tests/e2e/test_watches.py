"""Variables that the firmware declares, and that a live host asks for, in QEMU."""

import contextlib
import json
import socket
import subprocess

import pytest

import firmware
from api_client import Server
from live import Running, reserved_port, until

pytestmark = pytest.mark.once

SOURCE = firmware.ROOT / "tests" / "firmware" / "watches" / "watched.c"
DECLARED = {"trim": -7, "ratio": 1.25}
REQUESTED = {
    "motor.phases[1][2].current": -1234,
    "watched.c:motor.gain": 0.5,
    "motor.position": -5_000_000_000,
}
REFUSED = {
    "secret": "has not allowed",
    "motor.last": "has not allowed",
    "motor.wire.odd": "not aligned",
    "motor.wire.first": "TW_WATCH_SLOTS",
    "motor.flag": "bit-field",
    "motor.phases[2][0].mode": "below 2",
    "motor.phases[0": "in brackets",
    "motor.speed": 'no member "speed"',
    "motor": "not a number",
    "moter": "no static variable",
}


@pytest.fixture(params=["gcc", "clang"])
def board(request, tmp_path):
    """The words that name it to a command, and a function that resets it."""
    flags = ["-O2", "-g", "-DTW_CONTROL=1", "-DTW_WATCH_SLOTS=6"]
    elf = firmware.build(tmp_path / "app.elf", [SOURCE], flags, compiler=request.param)
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(reserved_port())
        server.listen()
        monitor, theirs = map(stack.enter_context, socket.socketpair())
        command = firmware.qemu_command(elf, "chardev:uart", icount="shift=5,sleep=on")
        command += ["-chardev", f"socket,id=uart,fd={server.fileno()},server=on,wait=off"]
        command += ["-chardev", f"socket,id=monitor,fd={theirs.fileno()}", "-mon", "monitor"]
        qemu = stack.enter_context(subprocess.Popen(command, pass_fds=[server.fileno(), theirs.fileno()]))
        stack.callback(qemu.kill)
        yield (
            [f"tcp:127.0.0.1:{server.getsockname()[1]}", "--elf", elf],
            lambda: monitor.sendall(b"system_reset\n"),
        )


def counters(server, run):
    return {t["name"]: t for t in server.api("info")["tracks"] if t["kind"] == "counter" and t["run"] == run}


def last_value(server, track):
    info = server.api("info")
    span = {
        "start_ns": info["start_ns"],
        "end_ns": info["end_ns"] + 1,
        "resolution_ns": info["duration_ns"] + 1,
    }
    return server.timeline(f"counter.{track['id']}", **span)[1][-2]


def test_watches_from_request_to_leaving(program, tracewire, board, tmp_path):
    target, reset = board
    watches = [word for name in [*REQUESTED, "motor.turn", *REFUSED] for word in ("--watch", name)]
    expected = DECLARED | REQUESTED
    with Running(program, "view", *target, *watches, "--no-open", "--port", 0, cwd=tmp_path) as viewer:
        server = Server(viewer)

        def refusals(name, reason):
            notices = (notice["text"] for notice in server.api("info")["notices"])
            return sum(text.startswith(f"cannot watch {name}: ") and reason in text for text in notices)

        def check(run):
            until(lambda: len(counters(server, run)) == len(expected) + 1, lambda: viewer.err.text)
            until(lambda: counters(server, run)["motor.turn"]["events"] > 120)  # so values have been repeated
            tracks = counters(server, run)
            assert {name: last_value(server, tracks[name]) for name in expected} == expected
            assert tracks["motor.position"]["events"] <= 1 + server.api("info")["gaps"]
            until(
                lambda: all(refusals(*refused) >= run for refused in REFUSED.items()), lambda: viewer.err.text
            )

        check(run=1)
        reset()
        check(run=2)
        viewer.stop()

    # A host that joins late gets the declared values, and nothing that the first one asked for.
    with Running(
        program, "view", *target, "-o", "late.twt", "--no-open", "--port", 0, cwd=tmp_path
    ) as viewer:
        server = Server(viewer)
        until(lambda: set(counters(server, 1)) == set(DECLARED))
        viewer.stop()
    info = json.loads(tracewire("info", tmp_path / "late.twt", "--json").stdout)
    assert not [notice for notice in info["notices"] if "--watch" in notice["text"]]
