"""`record` into numbered files, each of which opens alone."""

import fcntl
import itertools
import json
import random
import shutil
import signal
import subprocess

import pytest

import zephyr_board
from live import Board, Running, messages, until
from wire import I32, U64, Target

WORKER = 8
SCHEDULER = zephyr_board.EVENTS | {"thread_sched_ready": zephyr_board.THREAD}


def busy_target(jobs=20_000):
    """Random times and arguments, so that it packs badly. It restarts after a quarter of its jobs."""
    rng, target = random.Random(1), Target()
    forever, job, step = target.zone("forever"), target.zone("job", {"key": U64}), target.zone("step")
    mode, level, done = target.counter("mode", I32), target.counter("level", I32), target.log("done %d", I32)
    for count in jobs // 4, jobs:
        target.thread_name(0, WORKER, "worker")
        target.switch(0, WORKER)
        target.event(1, mode, count)
        target.begin(2, forever)
        time = 2
        for i in range(count):
            target.begin(time := time + rng.randrange(1, 900), job, rng.getrandbits(64))
            for _ in range(2):
                target.begin(time := time + rng.randrange(1, 900), step)
                if i % 3 == 0:
                    target.irq_enter(time := time + 1, 20)
                    target.irq_exit(time := time + rng.randrange(1, 90), 20)
                target.end(time := time + rng.randrange(1, 900))
            target.end(time := time + 1)
            target.event(time, level, rng.getrandbits(30))
            target.event(time, done, i)
        target.end(time + 1)
        if count != jobs:
            target.reset()
    return target


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder, target = tmp_path_factory.mktemp("rotation"), busy_target()
    (folder / "app.bin").write_bytes(target.take())
    return folder / "app.bin", "--elf", target.write_elf(folder / "app.elf")


@pytest.fixture(scope="module")
def split(tracewire, source):
    """The input as one file, then as several, and the summaries of both."""
    folder = source[0].parent
    one = tracewire("record", *source, "-o", folder / "whole.twt", "--json").stdout
    many = tracewire("record", *source, "-o", folder / "part.twt", "--rotate-size", "100 kb", "--json").stdout
    return folder / "whole.twt", sorted(folder.glob("part-*")), json.loads(one), json.loads(many)


@pytest.fixture(scope="module")
def ask(tracewire):
    def ask(paths, sql):
        answers = (json.loads(tracewire("query", path, sql, "--json").stdout) for path in paths)
        return [tuple(row) for answer in answers for row in answer["rows"]]

    return ask


def test_the_files_add_up_to_the_input(tracewire, split):
    whole, parts, one, many = split
    assert [path.name for path in parts] == [f"part-{n + 1:06}.twt" for n in range(many["files"])]
    assert len(parts) >= 4 and max(path.stat().st_size for path in parts) <= 100_000
    for key in "events", "lost", "gaps", "runs", "duration_ns", "input_bytes":
        assert many[key] == one[key], key
    infos = [json.loads(tracewire("info", path, "--json").stdout) for path in parts]
    assert sum(info["events"] for info in infos) == one["events"]
    assert [info["start_ns"] for info in infos[1:]] == [info["end_ns"] for info in infos[:-1]]

    def printed(*paths):
        return [line for path in paths for line in messages(tracewire("log", path, "--json").stdout)]

    assert printed(*parts) == printed(whole)
    assert sum("restarted" in tracewire("log", path).stdout for path in parts) == 1


@pytest.mark.once
def test_only_spans_that_cross_a_seam_are_incomplete(split, ask):
    whole, parts = split[:2]
    zones = "SELECT name, start_ns, end_ns, self_ns, depth, args FROM zones WHERE complete"
    true, found = set(ask([whole], zones)), ask(parts, zones)
    seams = [time for (time,) in ask(parts, "SELECT start_ns FROM gaps WHERE cause = 'joined'")]
    assert len(seams) == len(parts) - 1
    assert len(found) == len(set(found)) and set(found) <= true
    missing = true - set(found)
    assert "forever" in {zone[0] for zone in missing}
    assert all(any(start <= seam <= end for seam in seams) for _, start, end, *_ in missing)


def test_a_later_file_knows_the_state(tracewire, split, ask):
    last = split[1][-1:]
    [(seam,)] = ask(last, "SELECT start_ns FROM gaps")
    assert ask(last, "SELECT thread, start_ns, complete FROM schedule") == [("worker", seam, 0)]
    assert ask(last, "SELECT time_ns, value FROM counters WHERE name = 'mode'") == [(seam, 20_000)]
    assert ask(last, "SELECT start_ns, complete FROM zones WHERE name = 'forever'") == [(seam, 0)]
    assert json.loads(tracewire("info", *last, "--json").stdout)["unmatched_ends"] == 0


def test_a_kernels_states_are_never_shortened(tracewire, ask, tmp_path):
    rng, board, time = random.Random(2), zephyr_board.Board(events=SCHEDULER), 0
    threads = [(0x100 * n, f"thread {n}") for n in range(1, 6)]
    for old, new in itertools.pairwise(threads[i % 5] for i in range(25_000)):
        board.add(time := time + 1, "thread_sched_ready", *new)
        board.switch(time := time + rng.randrange(1, 10**5), old, new)
    board.save(tmp_path / "ctf")
    tracewire("record", "ctf", "-o", "whole.twt", cwd=tmp_path)
    tracewire("record", "ctf", "-o", "part.twt", "--rotate-size", "100kB", cwd=tmp_path)
    parts = sorted(tmp_path.glob("part-*"))
    assert len(parts) > 1
    for table in "thread_states", "schedule":
        spans = f"SELECT track, start_ns, end_ns FROM {table} WHERE complete"
        found, true = set(ask(parts, spans)), set(ask([tmp_path / "whole.twt"], spans))
        assert found < true and len(true - found) <= 2 * len(threads) * (len(parts) - 1)
    [(seam,)] = ask(parts[-1:], "SELECT start_ns FROM gaps")
    at_seam = f"SELECT DISTINCT track_name FROM thread_states WHERE start_ns <= {seam}"
    assert sorted(ask(parts[-1:], at_seam)) == [(name,) for _, name in threads]


def test_the_budget_takes_only_this_captures_oldest_files(program, source, tmp_path):
    data, folder = source[0].read_bytes(), tmp_path
    (folder / "run-1.twt").write_text("mine")
    options = "-o", "run.twt", "--rotate-size", "100k", "--disk-budget", "0.35MB", "--json"
    start = data[: len(data) // 5]  # fills one file, and not the budget
    with Running(program, "record", "-", *source[1:], *options, cwd=folder, stdin=subprocess.PIPE) as run:
        pipe = run.process.stdin
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 14)  # a file can pass its size by one read
        pipe.write(start)
        until((folder / "run-000002.twt").exists)
        (folder / "run-000001.twt").unlink()
        for taken in "run-000001.twt", "run-000006.twt":
            (folder / taken).write_text("mine")
        pipe.write(data[len(start) :] + data)
        pipe.close()
        run.wait()
    summary = json.loads(run.out.text)
    mine = sorted(path.name for path in folder.iterdir() if path.read_bytes() == b"mine")
    assert mine == ["run-000001.twt", "run-000006.twt", "run-1.twt"]
    kept = sorted(path for path in folder.iterdir() if path.name not in mine)
    last = summary["files"] + 1
    assert [path.name for path in kept] == [f"run-{n + 1:06}.twt" for n in range(last - len(kept), last)]
    sizes = [path.stat().st_size for path in kept]
    assert sum(sizes) <= 350_000
    assert sum(sizes[:-1]) + 2 * 100_000 > 350_000, "one more would have fitted beside a full file"
    assert summary["deleted_files"] == summary["files"] - len(kept) - 1 > 0


def test_time_turns_the_file_and_a_kill_spares_all(program, tracewire, tmp_path):
    board = Board(tmp_path / "board.elf")

    def saved():
        paths = sorted(tmp_path.glob("run-*"))
        return [line for path in paths for line in messages(tracewire("log", path, "--json").stdout)]

    options = "--elf", board.elf, "-o", "run", "--rotate-seconds", 0.05, "--level", "info", "--json"
    with Running(program, "record", "listen:0", *options, cwd=tmp_path) as run, run.connect() as peer:
        until(lambda: peer.sendall(board.say()) or (tmp_path / "run-000003.twt").exists())
        until(lambda: run.messages() == board.said() == saved())
        run.stop(signal.SIGKILL, status=-signal.SIGKILL)
    assert saved() == board.said()


def test_earlier_files_and_inputs_are_safe(tracewire, source, tmp_path):
    earlier = tmp_path / "run-000002.twt"
    shutil.copy(source[0], earlier)
    options = *source[1:], "-o", tmp_path / "run.twt", "--rotate-size", "100kB"
    assert "run-000002.twt: exists; add -f" in tracewire("record", source[0], *options, status=1).stderr
    assert "also an input" in tracewire("record", earlier, *options, "-f", status=2).stderr
    assert list(tmp_path.iterdir()) == [earlier] and earlier.read_bytes() == source[0].read_bytes()
    tracewire("record", source[0], *options, "-f")
    assert earlier.read_bytes().startswith(b"\x89TWT")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("record - -o a.twt --rotate-size 100", "at least 100 kB"),
        ("record - -o a.twt --disk-budget 2parsecs", "must be a size"),
        ("record - -o a.twt --rotate-size 1MiB --disk-budget 2MB", "room for two files"),
        ("record - --raw a.bin --rotate-seconds 5", "only a trace can rotate"),
        ("view - --rotate-size=1MB", "only `tracewire record` has it"),
    ],
)
def test_what_cannot_rotate_is_refused(tracewire, tmp_path, words, complaint):
    assert complaint in tracewire(*words.split(), status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
