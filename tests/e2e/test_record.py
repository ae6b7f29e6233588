"""What `record` saves, and what it leaves behind when things go wrong."""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import threading

import pytest

from live import Board, Running, messages, until
from wire import Target


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path / "board.elf")


@pytest.fixture
def other(tmp_path):
    return Board(tmp_path / "other.elf", "other")


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "t.twt"


@pytest.fixture
def record(program, board, trace):
    return lambda *args, **options: Running(
        program, "record", "--elf", board.elf, "-o", trace, *args, **options
    )


@pytest.fixture
def saved(tracewire, trace):
    return lambda: messages(tracewire("log", trace, "--json").stdout)


def info(program, trace):
    """Empty while the file cannot be opened."""
    return json.loads(subprocess.run([program, "info", trace, "--json"], capture_output=True).stdout or "{}")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_summary_is_exact(tracewire, board, trace, saved):
    data = board.say(100)
    board.target.drop(100_500, 7)
    data += board.say(100)
    done = tracewire("record", "-", "--json", "--elf", board.elf, "-o", trace, input=data)
    assert json.loads(done.stdout) == {
        "output": str(trace),
        "events": 200,
        "lost": 7,
        "gaps": 1,
        "runs": 1,
        "duration_ns": 200_000_000,
        "input_bytes": len(data),
        "file_bytes": trace.stat().st_size,
        "compression_ratio": pytest.approx(len(data) / trace.stat().st_size, rel=1e-5),
    }
    assert "gap: the target dropped events; 7 events lost" in done.stderr
    assert f"saved {trace}: 200 events over 200.0 ms, 7 lost, 1 gap;" in done.stderr
    assert saved() == board.said()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_finishes_the_file(program, record, board, trace, saved, number):
    default_hangup = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    with record("listen:0", "--level", "info", preexec_fn=default_hangup) as run, run.connect() as peer:
        peer.sendall(board.say(50))
        run.out.wait_for("count 50\n")
        run.stop(number)
    assert info(program, trace)["truncated"] is False
    assert saved() == board.said()


def test_nohup_keeps_recording(program, board, trace, saved):
    command = ["nohup", program, "record", "listen:0", "--elf", board.elf, "-o", trace, "--level", "info"]
    with Running(*command) as run, run.connect() as peer:
        for count in (1, 2):
            run.process.send_signal(signal.SIGHUP)
            peer.sendall(board.say())
            run.out.wait_for(f"count {count}\n")
        run.stop()
    assert saved() == board.said()


@pytest.mark.parametrize("earlier", [False, True])
def test_kill_loses_nothing_once_the_link_has_gone_quiet(program, record, board, trace, saved, earlier):
    if earlier:
        trace.write_bytes(b"earlier")
    with record("listen:0", "-f") as run, run.connect() as peer:
        for _ in range(2):
            peer.sendall(board.say(5))
            until(lambda: info(program, trace).get("events") == board.count)
        run.stop(signal.SIGKILL, -signal.SIGKILL)
    assert info(program, trace)["truncated"] is True
    assert saved() == board.said()
    assert list(trace.parent.iterdir()) == [trace]


def test_the_file_is_flushed_while_a_pipe_keeps_the_loop_busy(program, record, board, trace, saved):
    def flood(pipe):
        with contextlib.suppress(BrokenPipeError):
            while True:
                pipe.write(bytes(1 << 20))

    with record("-", stdin=subprocess.PIPE) as run:
        run.process.stdin.write(board.say(5))
        flooding = threading.Thread(target=flood, args=[run.process.stdin])
        flooding.start()
        until(lambda: info(program, trace).get("events") == 5)
        run.stop(signal.SIGKILL, -signal.SIGKILL)
        flooding.join()
    assert saved() == board.said()


def test_a_console_that_nobody_reads_does_not_hold_up_the_file(program, record, board, trace):
    unread, stdout = os.pipe()
    with record("listen:0", "--level", "info", stdout=stdout) as run, run.connect() as peer:
        for _ in range(2):
            peer.sendall(board.say(5000))
            until(lambda: info(program, trace).get("events") == board.count)
        os.close(unread)
        os.close(stdout)
        run.wait()  # it ends when its reader has left


def test_seconds_end_the_capture(record, board, saved):
    source, sink = os.pipe()
    os.write(sink, board.say(3))
    with record("-", "-s", "0.3", stdin=source) as run:
        run.wait()
    os.close(source)
    os.close(sink)
    assert saved() == board.said()


def test_each_source_has_its_own_elf(tracewire, record, board, other, trace, saved):
    with record("listen:0", "listen:localhost:0", "--elf", f"2={other.elf}", "--level", "info") as run:
        with run.connect(1) as first, run.connect(2) as second:
            for _ in range(3):
                first.sendall(board.say(10))
                second.sendall(other.say(20))
        run.out.wait_for("count 30\n")
        run.out.wait_for("other 60\n")
        run.stop()
    assert sorted(saved()) == sorted(board.said() + other.said())
    runs = json.loads(tracewire("info", trace, "--json").stdout)["runs"]
    assert {run["source"]: run["events"] for run in runs} == {"listen:0": 30, "listen:localhost:0": 60}


def test_only_force_overwrites(tracewire, board, trace, saved):
    trace.write_bytes(b"earlier")
    command, data = ["record", "-", "--elf", board.elf, "-o", trace], board.say()
    assert "exists; add -f" in tracewire(*command, input=data, status=1).stderr
    assert contents(trace.parent) == {"t.twt": b"earlier"}
    tracewire(*command, "-f", input=data)
    assert saved() == board.said()
    assert list(trace.parent.iterdir()) == [trace]


@pytest.mark.parametrize(
    "outputs",
    [
        ["-o", "in.bin"],
        ["-o", "symlink"],
        ["-o", "board.elf"],
        ["-o", "new.twt", "--raw", "./in.bin"],
        ["-o", "new.twt", "--raw", "./new.twt"],
    ],
)
@pytest.mark.parametrize("source", ["in.bin", "-"])
def test_an_input_is_never_an_output(tracewire, board, tmp_path, source, outputs):
    (tmp_path / "in.bin").write_bytes(board.say())
    (tmp_path / "symlink").symlink_to("in.bin")
    before = contents(tmp_path)
    with (tmp_path / "in.bin").open("rb") as file:
        done = tracewire(
            "record", source, "--elf", board.elf, "-f", *outputs, cwd=tmp_path, stdin=file, status=2
        )
    assert re.search("is also an input|need a file each", done.stderr)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("before", [{}, {"t.twt": b"earlier"}], ids=["new", "overwriting"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("wrong ELF", "give the ELF that was flashed"),
        ("noise", "check the baud rate"),
        ("silence", "no bytes arrived, so nothing was saved"),
    ],
)
def test_a_capture_that_got_nothing_leaves_the_folder_as_it_was(record, other, trace, before, fault, words):
    for name, data in before.items():
        (trace.parent / name).write_bytes(data)
    with record("listen:0", "-f") as run:
        with run.connect() as peer:
            peer.sendall({"wrong ELF": other.say(), "noise": b"\xf8\x00\x78" * 100, "silence": b""}[fault])
        if fault != "wrong ELF":
            run.err.wait_for("closed by the peer")
            run.process.send_signal(signal.SIGINT)
        run.wait(status=1)
    assert words in run.err.text
    assert contents(trace.parent) == before


@pytest.mark.parametrize("source", ["-", "listen:0"])
@pytest.mark.parametrize("elf", ["absent.elf", "t.txt"])
def test_a_bad_elf_leaves_the_earlier_file(tracewire, board, tmp_path, trace, source, elf):
    trace.write_bytes(b"earlier")
    (tmp_path / "t.txt").write_text("not an ELF")
    done = tracewire("record", source, "--elf", elf, "-fo", trace, input=board.say(), cwd=tmp_path, status=1)
    assert done.stderr.startswith(f"tracewire: {elf}")
    assert contents(trace.parent) == {"t.twt": b"earlier"}


def test_a_failure_keeps_what_came_before_it(program, record, board, other, trace, saved):
    data = board.say(20) + other.say()
    with record("listen:0", "--raw", trace.with_name("raw")) as run, run.connect() as peer:
        peer.sendall(data)
        run.wait(status=1)
    assert f"what was captured until the failure is in {trace}" in run.err.text
    assert info(program, trace)["truncated"] is False
    assert saved() == board.said()
    assert trace.with_name("raw").read_bytes() == data


def test_a_full_disk_ends_the_capture_and_keeps_the_start(program, record, board, trace, saved):
    trace.write_bytes(b"earlier")
    with record("listen:0", "-f") as run, run.connect() as peer:
        peer.sendall(board.say(5))
        until(lambda: info(program, trace).get("events") == 5)
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (trace.stat().st_size + 10,) * 2)
        peer.sendall(board.say(500))
        run.wait(status=1)
    assert re.search(f"tracewire: {re.escape(str(trace))}: .*file too large", run.err.text)
    assert saved() == board.said()[:5]


def test_a_flood_of_gaps_is_counted_not_printed(tracewire, board, trace):
    data = b""
    for _ in range(1000):
        data += board.say()
        board.target.drop(board.count * 1000 + 1, 1)
    done = tracewire("record", "-", "--elf", board.elf, "-o", trace, input=data + board.say())
    shown = done.stderr.count(": gap: ")
    assert 10 <= shown < 100
    assert f"{1000 - shown} more gaps or notices were not shown" in done.stderr


def test_the_level_filters_the_console_only(tracewire, tmp_path, trace, saved):
    target = Target()
    sites = [target.log(level, level=level) for level in ("debug", "warn", "error")]
    for time, site in enumerate(sites):
        target.event(time, site)
    elf, data = target.write_elf(tmp_path / "a.elf"), target.take()
    for command in ("record", "log"):
        done = tracewire(command, "-", "--elf", elf, "-fo", trace, "--level", "WARNING", input=data)
        assert [line.split()[-1] for line in done.stdout.splitlines()] == ["warn", "error"]
        assert saved() == [(0, "debug"), (1000, "warn"), (2000, "error")]


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_rate_losses_and_ratio(record, board, terminal):
    data = board.say(10)
    board.target.drop(10_500, 4)
    data += board.say(10)
    with (
        record("listen:0", terminal=terminal, env={**os.environ, "TERM": "xterm"}) as run,
        run.connect() as peer,
    ):
        peer.sendall(data)
        line = run.err.wait_for(r"0:\d\d  20 events \(\d+/s, \S+ k?B/s\)  4 lost .* ratio \d+\.\d\d(\n|\x1b)")
        run.stop()
    assert line[1] == ("\x1b" if terminal else "\n")
    assert ("\r\x1b[Ktracewire: saved" in run.err.text) == terminal


def test_closed_standard_descriptors_do_not_reach_the_file(record, board, tmp_path, saved):
    (tmp_path / "raw").write_bytes(board.say(5))
    with record(tmp_path / "raw", "--level", "info", preexec_fn=lambda: os.closerange(0, 3)) as run:
        run.wait()
    assert saved() == board.said()


def test_interrupting_a_file_is_a_failure_that_keeps_its_start(record, board, tmp_path, saved):
    with (tmp_path / "raw").open("wb") as raw:
        raw.write(board.say(5))
        raw.truncate(1 << 36)  # a hole, which takes minutes to read and no room
    with record(tmp_path / "raw") as run:
        run.err.wait_for("5 events")
        run.stop(status=1)
    (tmp_path / "raw").unlink()
    assert "raw: interrupted after" in run.err.text
    assert saved() == board.said()
