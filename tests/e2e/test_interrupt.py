"""A signal at a chosen point of a command's work. The kernel stops the program when it touches a folder."""

import contextlib
import fcntl
import itertools
import os
import signal

import pytest

from control_loop import control_loop, noisy, save
from live import Running
from zephyr_board import Board

SIGNALS = [signal.SIGINT, signal.SIGTERM]

pytestmark = pytest.mark.skipif(
    not os.path.exists("/proc/sys/fs/dir-notify-enable"), reason="the kernel lacks dnotify"
)


@pytest.fixture(scope="module")
def inputs(tracewire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    save(tracewire, control_loop(noisy(1, 300)), folder / "run.twt")
    board = Board()
    board.add(0, "thread_switched_in", 0x100, "main")
    board.pair(1, 2, "zpl_scope", 0x100, "work")
    board.save(folder / "ctf")
    return folder


class Stepped(contextlib.ExitStack):
    """A command on a terminal, with a $TMPDIR of its own."""

    def __init__(self, program, words, folder, events, cwd):
        super().__init__()
        fd = self.watch(folder, events)
        self.run = self.enter_context(
            Running(
                program,
                *words,
                terminal=True,
                cwd=cwd,
                env={**os.environ, "TMPDIR": str(cwd)},
                preexec_fn=lambda: fcntl.fcntl(fd, fcntl.F_SETOWN, os.getpid()),
            )
        )
        self.fd = fd

    def watch(self, folder, events):
        fd = os.open(folder, os.O_RDONLY)
        self.callback(os.close, fd)
        fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGSTOP)
        fcntl.fcntl(fd, fcntl.F_NOTIFY, events)
        return fd

    def has_stopped(self):
        """False if it has ended instead."""
        pid = self.run.process.pid
        return os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED

    def go_on(self, events, folder=None):
        if folder is None:
            fcntl.fcntl(self.fd, fcntl.F_NOTIFY, events)
        else:
            fcntl.fcntl(self.watch(folder, events), fcntl.F_SETOWN, self.run.process.pid)
        self.run.process.send_signal(signal.SIGCONT)
        return self.has_stopped()

    def stops_after(self, count, events):
        """Let so many stops pass. False if the command has succeeded before the next."""
        if self.has_stopped() and all(self.go_on(events) for _ in range(count)):
            return True
        self.run.wait()
        return False

    def interrupt(self, number):
        """It dies of the signal, or fails, and its last word says why."""
        self.run.process.send_signal(number)
        self.run.process.send_signal(signal.SIGCONT)
        self.run.wait(1 if self.run.process.wait(60) == 1 else -number)
        assert "interrupted" in self.run.err.text.splitlines()[-1]


EXPORTS = [(to, "run.twt") for to in ("twt", "tef", "perfetto", "firefox", "ctf", "csv")]
EXPORTS += [(to, "ctf") for to in ("twt", "tef", "zephelin")]


def export(program, source, to, folder):
    """Over an earlier one. It stops when it creates a file."""
    earlier = folder / ("out/metadata" if to == "ctf" else "out")
    earlier.parent.mkdir(exist_ok=True)
    earlier.write_text("earlier")
    words = ["convert", source, "-o", "out", "-f", "--to", to]
    return earlier, Stepped(program, words, folder, fcntl.DN_CREATE, folder)


@pytest.mark.parametrize(("to", "source"), EXPORTS)
def test_an_export_leaves_no_file_that_it_has_just_created(program, inputs, tmp_path, to, source):
    for count in itertools.count():
        earlier, command = export(program, inputs / source, to, tmp_path)
        with command:
            if not command.stops_after(count, fcntl.DN_CREATE) or earlier.read_bytes() != b"earlier":
                break  # to take the final name is the last creation
            command.interrupt(SIGNALS[count % 2])
        assert os.listdir(tmp_path) == ["out"] and earlier.read_text() == "earlier"
    assert count > 0


@pytest.mark.parametrize(("to", "source"), EXPORTS)
def test_an_export_that_is_being_written_is_removed(program, inputs, tmp_path, to, source):
    earlier, command = export(program, inputs / source, to, tmp_path)
    with command:
        assert command.has_stopped()
        inner = next(tmp_path.glob("out.part-*")) if to == "ctf" else None
        while not any(
            path.stat().st_size for path in tmp_path.glob("out.part-*/*" if inner else "out.part-*")
        ):
            assert command.go_on(fcntl.DN_MODIFY, inner)
        command.interrupt(SIGNALS[len(to) % 2])
    assert os.listdir(tmp_path) == ["out"] and earlier.read_text() == "earlier"


@pytest.mark.parametrize("trace", ["run.twt", "run.bin"])
@pytest.mark.parametrize("words", ["stats {}", "explain {}", "diff {} {}", "query {} SQL"])
def test_a_question_gives_way_at_any_read(program, inputs, tmp_path, words, trace):
    meanings = {"{}": inputs / trace, "SQL": "SELECT max(self_ns) FROM zones"}
    words = [meanings.get(word, word) for word in words.split()] + ["--json"]
    words += ["--elf", inputs / "run.elf"] if trace == "run.bin" else []
    for power in itertools.count():
        with Stepped(program, words, inputs, fcntl.DN_ACCESS, tmp_path) as command:
            if not command.stops_after(2**power - 1, fcntl.DN_ACCESS):
                break
            command.interrupt(SIGNALS[power % 2])
            assert "{" not in command.run.out.text and os.listdir(tmp_path) == []
    assert power > 1
