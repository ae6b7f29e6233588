"""What the Zephyr module recorded on Zephyr 4.3 in QEMU. There are no ELFs, so objects are only addresses.

The `objects` program has a thread, `peer`, wait for one object of each kind in turn, which `main` then gives.
It goes on to overfill a queue, leak three blocks, run a timer and two work items, start a user thread and two
threads that spin, log what Zephyr's own statistics say of those, and panic."""

import json
import re
from collections import Counter

import pytest

import firmware
from explaining import findings

GOLDEN = firmware.ROOT / "tests/golden/zephyr"
MS = 1_000_000


@pytest.fixture
def table(tracewire):
    return lambda name, which: json.loads(
        tracewire("stats", GOLDEN / f"{name}.bin", "--table", which, "--json").stdout
    )


def named(rows):
    return {row["name"]: row for row in rows}


def logged(tracewire, name):
    """The words of each message."""
    lines = re.findall(r"log \d+: \[(.*)\]", tracewire("log", GOLDEN / f"{name}.bin").stdout)
    return [[int(word, 16) for word in line.split(", ")] for line in lines]


@pytest.mark.parametrize("sample", ["philosophers", "synchronization", "objects"])
@pytest.mark.parametrize(("board", "cores"), [("m3", 1), ("rv32-smp", 2)])
def test_nothing_is_lost_and_each_core_has_an_idle_thread(tracewire, table, sample, board, cores):
    done = tracewire("info", GOLDEN / f"{sample}-{board}.bin", "--json")
    assert "skipped" not in done.stdout + done.stderr
    info = json.loads(done.stdout)
    assert (info["lost"], info["gaps"], info["unmatched_ends"]) == (0, 0, 0)
    idle = [row["core"] for row in table(f"{sample}-{board}", "cpu")["threads"] if row["idle"]]
    assert sorted(idle) == [f"CPU {core}" for core in range(cores)]


@pytest.mark.parametrize("board", ["m3", "rv32-smp"])
def test_philosophers_wait_only_for_their_neighbours(table, board):
    name = f"philosophers-{board}"
    objects = table(name, "objects")
    assert [row["role"] for row in objects["objects"]] == ["mutex"] * 6
    handovers = [row for row in table(name, "wakeups")["wakeups"] if row["object"]]
    assert len(handovers) >= 6
    assert {(int(row["waker"][-1]) - int(row["thread"][-1])) % 6 for row in handovers} <= {1, 5}

    threads = named(table(name, "threads")["threads"])
    assert [threads[f"Philosopher {n}"]["max_priority"] for n in range(6)] == [3, 2, 1, 0, -1, -2]
    assert threads["Philosopher 0"]["min_priority"] < 3, "it inherits"
    assert objects["inversions"]
    assert all(row["waiter"] > row["holder"] for row in objects["inversions"])


@pytest.mark.parametrize("board", ["m3", "rv32-smp"])
def test_two_threads_take_turns_of_600_ms(table, board):
    name = f"synchronization-{board}"
    wakeups = {(row["waker"], row["thread"]) for row in table(name, "wakeups")["wakeups"] if row["object"]}
    assert wakeups == {("thread_a", "thread_b"), ("thread_b", "thread_a")}
    jobs = named(table(name, "jobs")["jobs"])
    for thread in "thread_a", "thread_b":
        assert 99 * MS < jobs[thread]["execution"]["max_ns"] < 115 * MS
        assert 600 * MS < jobs[thread]["period"]["median_ns"] < 630 * MS


@pytest.mark.parametrize("board", ["m3", "rv32-smp"])
def test_every_kind_of_object(table, board):
    name = f"objects-{board}"
    wakeups = table(name, "wakeups")["wakeups"]
    through = Counter(
        row["object"].split()[0] for row in wakeups if row["thread"] == "peer" and row["object"]
    )
    once = ["semaphore", "mutex", "condvar", "msgq", "stack", "mailbox", "pipe", "event", "slab", "heap"]
    assert through == Counter([*once, "FIFO", "FIFO"])

    objects = table(name, "objects")["objects"]
    levels = {(row["name"].split()[0], row["max_level"], row["capacity"], row["failed"]) for row in objects}
    assert {("msgq", 4, 4, 1), ("FIFO", 12, None, 1), ("pipe", 5, 16, 0), ("slab", 2, 2, 0)} <= levels
    assert named(objects)["on the heap"]["failed"] == 1
    runs = [(row["role"], row["holds"]["count"]) for row in objects if row["role"] in ("timer", "work")]
    assert sorted(runs) == [("timer", 3), ("work", 1), ("work", 1)]

    heaps = table(name, "heap")["heaps"]
    assert {(row["size_bytes"], row["unfreed_blocks"], row["failures"]) for row in heaps} == {
        (2048, 2, 0),
        (512, 1, 1),
        (1024, 1, 0),
    }


@pytest.mark.parametrize("board", ["m3", "rv32-smp"])
def test_run_times_and_stacks_agree_with_zephyrs_own(tracewire, table, board):
    """With SMP, Zephyr counts from when it chooses a thread, and the trace from the switch."""
    name = f"objects-{board}"
    own = [words for words in logged(tracewire, name) if len(words) == 3 and words[1] > 10_000]
    threads = table(name, "threads")["threads"]
    stacks = named(table(name, "stacks")["stacks"])
    assert len(own) == 2
    for index, microseconds, unused in own:
        (thread,) = (row for row in threads if row["priority"] == 3 + index)
        switching = thread["ready_ns"] + thread["preempted_ns"] if board == "rv32-smp" else 0
        assert 0.99 * thread["running_ns"] < microseconds * 1000 < 1.01 * thread["running_ns"] + switching
        assert stacks[thread["name"]]["headroom_bytes"] == unused


def test_every_zero_latency_interrupt_is_there(tracewire, table):
    ((count, under_a_lock, _, _),) = (
        words for words in logged(tracewire, "objects-m3")[-3:] if len(words) == 4
    )
    assert under_a_lock > 0
    assert named(table("objects-m3", "cpu")["interrupts"])["IRQ 8"]["count"] == count


def test_the_recorders_own_thread_starves_only_where_events_were_lost(tracewire, tmp_path):
    """The sample's threads spin for 100 ms, above it."""
    whole = GOLDEN / "synchronization-m3.bin"
    assert findings(tracewire, whole) == []
    data = whole.read_bytes()
    (tmp_path / "cut.bin").write_bytes(data[:-1000] + data[-900:])
    titles = [finding["title"] for finding in findings(tracewire, tmp_path / "cut.bin")]
    assert [title.split()[:2] for title in titles] == [["Starvation:", "Tracewire"], ["Lost", "events:"]]


def test_the_black_box_ends_at_the_panic(tracewire):
    done = tracewire("log", GOLDEN / "black-box-m3.bin")
    assert "triggered by a fault" in done.stderr
    assert "overwrote" in done.stdout
    assert logged(tracewire, "black-box-m3")[-2] == [4]  # K_ERR_KERNEL_PANIC


@pytest.mark.once
def test_objects_are_named_as_the_source_spells_them(tracewire, tmp_path):
    elf = firmware.build(
        tmp_path / "names.elf", [firmware.ROOT / "tests/firmware/kernel_names.c"], ["-O2", "-g"]
    )
    done = tracewire("stats", firmware.run(elf).stream, "--elf", elf, "--table", "objects", "--json")
    names = [re.sub(r"0x\w+", "0x", row["name"]) for row in json.loads(done.stdout)["objects"]]
    inside = ["forks[0]", "forks[3]", "grid[1][2]", "robot.first", "robot.motors[1].lock", "queue.second"]
    assert sorted(names) == sorted([*inside, "alone", "queue", "local", "pool", *["semaphore 0x"] * 2])
