"""Long work shows how far it is, and gives way to Ctrl-C. The inputs here never end by themselves."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from control_loop import control_loop, noisy, save
from live import Board, Running, until

ENDLESS = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
    SELECT sum(depth) FROM n CROSS JOIN zones"""
HOLE = 1 << 38  # takes many minutes to read, and no room


@pytest.fixture
def start(program, tmp_path):
    env = {**os.environ, "TERM": "xterm"}
    return lambda *args, **more: Running(program, *args, terminal=True, cwd=tmp_path, env=env | more)


def last_line(run):
    """As the terminal shows it."""
    return run.err.text.rstrip().rsplit("\r\x1b[K")[-1].splitlines()[-1]


def test_reading_shows_its_share_and_leaves_no_export(start, tmp_path):
    with (tmp_path / "raw").open("wb") as raw:
        raw.write(Board(tmp_path / "app.elf").say(5))
        raw.truncate(HOLE)
    with start("convert", "raw", "--elf", "app.elf", "-o", "out.json") as run:
        run.err.wait_for(r"0:\d\d  reading: \d+%")
        run.stop(status=1)
    assert last_line(run).startswith("tracewire: raw: interrupted after")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app.elf", "raw"]
    (tmp_path / "raw").unlink()


def test_a_query_counts_the_events_that_it_reads(start, tracewire, tmp_path):
    save(tracewire, control_loop(noisy(1, 50)), tmp_path / "run.twt")
    with start("query", "run.twt", ENDLESS) as run:
        run.err.wait_for(r"working: [\d,]+ events read")
        run.stop(status=-signal.SIGINT)
    assert last_line(run) == "tracewire: interrupted"


@pytest.mark.once
def test_the_console_neither_takes_a_signal_nor_draws_after_the_last_words(start, tracewire, tmp_path):
    """The handler is held up for two turns of the meter before it ends the process."""
    source = """
        #include <signal.h>
        #include <unistd.h>
        int raise(int number)
        {
            usleep(600000);
            return kill(getpid(), number);
        }"""
    library = tmp_path / "slow.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    save(tracewire, control_loop(noisy(1, 50)), tmp_path / "run.twt")
    with start("query", "run.twt", ENDLESS, LD_PRELOAD=str(library)) as run:
        run.err.wait_for("working")
        blocked = {
            int(task.name): int(re.search(r"SigBlk:\s*(\w+)", (task / "status").read_text())[1], 16)
            for task in Path(f"/proc/{run.process.pid}/task").iterdir()
        }
        assert [task for task, mask in blocked.items() if not mask >> signal.SIGINT - 1 & 1] == [
            run.process.pid
        ]
        run.stop(status=-signal.SIGINT)
    assert last_line(run) == "tracewire: interrupted"


def test_recovery_can_be_interrupted_and_leaves_no_report(start, tracewire, tmp_path):
    trace = save(tracewire, control_loop(noisy(1, 50)), tmp_path / "run.twt")
    os.truncate(trace, HOLE)
    (tmp_path / "b.yaml").write_text("zone control: {max: 1 s}")
    with start("check", "run.twt", "--budgets", "b.yaml", "--junit", "r.xml") as run:
        run.err.wait_for(r"searching past damage: \d+%")
        until(lambda: list(tmp_path.glob("r.xml.*")))
        run.stop(signal.SIGTERM, status=-signal.SIGTERM)
    trace.unlink()
    assert list(tmp_path.glob("r.xml*")) == []
