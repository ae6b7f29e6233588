"""The parts of the Percepio format that no capture has, on generated traces."""

import json
import socket
import subprocess

import pytest

import wire
from live import Running, until
from psf_target import (
    ACTIVATE,
    BARE_METAL,
    CREATE,
    DELETE,
    ISR_BEGIN,
    NAME,
    NO_TASK,
    PRINT,
    PRINT_FIXED,
    READY,
    START,
    TICK,
    US,
    ZEPHYR,
    Reading,
    Target,
)

pytest_plugins = ["psf_target"]

A, B, IDLE, IRQ, CHANNEL, LOCK, QUEUE = (0x20000000 + 0x100 * n for n in range(1, 8))
TABLE = {A: "a", B: "b", IDLE: "IDLE", IRQ: "irq", CHANNEL: "app", LOCK: "lock", QUEUE: "queue"}


def taking_turns(rounds=20, **options):
    """Each round of 1000 us: a for 300, of which an interrupt takes 50, and then b."""
    target = Target(TABLE, **options)
    target.add(0, START, NO_TASK)
    for start in range(0, 1000 * rounds, 1000):
        target.add(start, ACTIVATE, A, 1)
        target.add(start + 100, ISR_BEGIN, IRQ)
        target.add(start + 150, ACTIVATE, A)
        target.add(start + 200, PRINT + 3, CHANNEL, -start, B, text="%d by %s")
        target.add(start + 300, ACTIVATE, B, 2)
    target.add(1000 * rounds, ACTIVATE, A, 1)
    return target


def microseconds(reading):
    rows = reading.table("cpu", "threads") + reading.table("cpu", "interrupts")
    return {row["name"]: row["cpu_ns"] // US for row in rows}


@pytest.mark.parametrize(
    "options",
    [
        {"order": ">"},
        {"order": ">", "version": 10},
        {"word": 8},
        {"word": 8, "order": ">", "version": 13},
        {"version": 12, "origin": 2**32 - 5000},
        {"timer": 2, "origin": 2**32 - 5000},
        {"timer": 3, "period": 40, "origin": 17},
        {"timer": 4, "period": 40, "origin": 17},
        {"timer": 5, "period": 777},
        {"timer": 6, "period": 777},
    ],
    ids=str,
)
def test_every_layout_and_timer(read, options):
    reading = read(taking_turns(**options))
    assert microseconds(reading) == {"a": 5000, "b": 14000, "irq": 1000}
    assert [m["text"] for m in reading.messages()] == [f"{-1000 * n} by b" for n in range(20)]
    assert reading.notices == []


@pytest.mark.parametrize("options", [{}, {"order": ">", "word": 8}], ids=str)
def test_dumps(read, options):
    target = taking_turns(**options)
    ring = read(b"\x01" * 333 + target.ring(1024) + bytes(50))
    assert 10 < ring.info["events"] < 100 and ring.info["gaps"] == 1
    assert ring.messages()[-1]["text"] == "-19000 by b"
    for position in (0, 4000):
        rtt = read(target.rtt(read=position))
        assert (microseconds(rtt), rtt.notices) == ({"a": 5000, "b": 14000, "irq": 1000}, [])


def test_a_tick_that_is_counted_late_bends_no_time(read):
    target = Target(TABLE, timer=4, period=1000)
    for stamped in (5000, 5900, 5020, 6100):  # The third is at 6020, before the kernel has counted the tick.
        target.add(stamped, PRINT + 1, CHANNEL, text="100%% now")
    assert [(m["time_ns"] // US, m["text"]) for m in read(target).messages()] == [
        (time, "100% now") for time in (0, 900, 1020, 1100)
    ]


def test_the_tick_count_shows_a_silence_longer_than_the_wrap(read):
    target = Target(TABLE, timer=4, period=1000)
    for tick in (1, 2, 600, 601):
        target.add(1000 * tick, TICK, tick)
    info = read(target).info
    assert (info["duration_ns"], info["gaps"]) == (600_000 * US, 1)


def test_a_damaged_timestamp_adds_no_wrap(read):
    target = taking_turns()
    core, event = target.events[50]
    target.events[50] = core, event[:7] + b"\x40" + event[8:]
    info = read(target).info
    assert (info["duration_ns"], info["gaps"], info["lost"]) == (20_000 * US, 1, 1)


def test_losses_between_nearly_all_events_are_counted(read):
    target = Target(TABLE)
    for n in range(50):
        target.lose(60000 if n == 20 else n % 3 if n > 20 else 0)
        target.add(n, ACTIVATE, A, 1)
    reading = read(target)
    lost = 60000 + sum(n % 3 for n in range(21, 50))
    assert (reading.info["events"], reading.info["lost"], reading.notices) == (50, lost, [])


def two_cores(**options):
    """a moves from core 0 to core 1 and back every 100 us, and b the other way."""
    target = Target(TABLE, cores=2, origin=2**32 - 300, **options)
    target.add(0, START, NO_TASK, NO_TASK)
    for n in range(41):
        for core in (0, 1):
            target.add(100 * n, ACTIVATE, IDLE + core, 0, core=core)
        for core in (0, 1):
            target.add(100 * n + 10, ACTIVATE, (A, B)[(n + core) % 2], 1, core=core)
    return target


def test_several_cores(read):
    buffered = two_cores()
    events = buffered.events
    events[1:] = [
        e for at in range(1, len(events), 40) for e in sorted(events[at : at + 40], key=lambda e: e[0])
    ]
    for data in (two_cores().stream(), buffered.stream(), two_cores(streams=2).rtt(), two_cores().ring(2048)):
        reading = read(data)
        rows = {(row["name"], row["core"]): row["cpu_ns"] // US for row in reading.table("cpu", "threads")}
        assert [rows[name, f"CPU {core}"] for name in "ab" for core in (0, 1)] == [1800] * 4
        assert (reading.info["lost"], reading.info["duration_ns"], reading.notices) == (0, 4010 * US, [])

    alone = two_cores(streams=2)
    assert "only one of them" in read(alone.preamble() + alone.bytes_of(0)).notices[0]


def test_interrupts_that_follow_at_once_leave_the_task_nothing(read):
    target = Target(TABLE, chaining=5)
    target.add(0, START, A)
    for begin, end in ((10, 20), (23, 30), (40, 50)):
        target.add(begin, ISR_BEGIN, IRQ)
        target.add(end, ACTIVATE, A)
    target.add(100, ACTIVATE, B, 1)
    assert microseconds(read(target)) == {"a": 70, "irq": 30, "b": 0}


def test_a_stream_buffer_holds_one_byte_less_than_it_reports(read):
    target = Target({QUEUE: "stream", LOCK: "messages"})
    target.add(0, START, NO_TASK)
    target.add(1, 0x18, QUEUE, 33)
    target.add(2, 0x19, LOCK, 17)
    capacities = {name: row["capacity"] for name, row in read(target).named("objects").items()}
    assert capacities == {"stream": 32, "messages": 16}


def test_a_reused_handle_is_another_task_or_object(read):
    target = Target({})
    target.add(0, START, NO_TASK)
    for n, name in enumerate(("first", "second")):
        target.add(100 * n, NAME, A, text=name)
        target.add(100 * n, CREATE, A, 1)
        target.add(100 * n, ACTIVATE, A, 1)
        target.add(100 * n + 1, 0x11, QUEUE, 4 + n)
        target.add(100 * n + 2, NAME, QUEUE, text=f"{name} queue")
        target.add(100 * n + 3, 0x50, QUEUE, 1)
        target.add(100 * n + 4, 0x21, QUEUE, 1)
        target.add(100 * n + 5, DELETE, A, 1)
        target.add(100 * n + 10 + n, ACTIVATE, IDLE, 0)
    reading = read(target)
    assert {name: us for name, us in microseconds(reading).items() if "0x" not in name} == {
        "first": 10,
        "second": 11,
    }
    assert {name: o["capacity"] for name, o in reading.named("objects").items()} == {
        "first queue": 4,
        "second queue": 5,
    }


def test_a_wait_that_is_not_traced_is_no_preemption(read):
    target = Target(TABLE)
    target.add(0, START, NO_TASK)
    target.add(0, READY, A)
    for time, code, *words in [
        (0, ACTIVATE, A, 1), (10, ACTIVATE, B, 3), (40, READY, A), (45, ACTIVATE, A, 1), (46, 0x62, LOCK, 0),
        (50, ACTIVATE, B, 3), (55, 0x68, LOCK, 9), (56, READY, A), (56, 0x05, A, 3), (57, ACTIVATE, A, 3),
    ]:  # fmt: skip
        target.add(time, code, *words)
    a = read(target).named("threads")["a"]
    assert [a[f"{state}_ns"] // US for state in ("running", "blocked", "ready", "preempted")] == [
        15,
        30,
        5,
        7,
    ]


def test_a_stream_buffers_wait_is_not_hidden_by_its_notification(read):
    target = Target(TABLE)
    target.add(0, START, NO_TASK)
    for time, code, *words in [
        (0, 0x18, QUEUE, 32), (0, NAME, QUEUE), (0, ACTIVATE, A, 3), (5, 0xD7, QUEUE, 0), (6, 0xCB, A, 9),
        (7, ACTIVATE, B, 1), (30, 0xD3, QUEUE, 4), (31, READY, A), (32, ACTIVATE, A, 3), (33, 0xCA, A, 9),
        (35, 0xD6, QUEUE, 0),
    ]:  # fmt: skip
        target.add(time, code, *words, text="bytes" if code == NAME else None)
    waits = {name: row["waits"]["max_ns"] for name, row in read(target).named("objects").items()}
    assert waits == {"bytes": 30 * US}


def test_overlapping_intervals_and_jobs_that_the_program_ends(read):
    target = Target(TABLE, kernel=BARE_METAL)
    target.add(0, START, A)
    for time, code, *words in [
        (10, 0x44, CHANNEL, 1, 0), (20, 0x44, CHANNEL, 2, 0), (50, 0x45, CHANNEL, 1), (90, 0x45, CHANNEL, 2),
        (95, 0x45, CHANNEL, 3), (100, 0x09), (130, 0x09), (180, 0x09),
    ]:  # fmt: skip
        target.add(time, code, *words)
    reading = read(target)
    (interval,), (job,) = reading.table("intervals"), reading.table("jobs")
    assert (interval["count"], interval["min_ns"], interval["max_ns"]) == (2, 40 * US, 70 * US)
    assert (job["count"], job["execution"]["max_ns"], job["response"]["count"]) == (2, 50 * US, 0)
    assert reading.info["unmatched_ends"] == 1


def test_zephyr(read):
    heap, semaphore = 0x20003000, 0x20004000
    target = Target({**TABLE, 0x9000: ("AutoISR", 0x40000000, (1, 0x200, 64))}, kernel=ZEPHYR)
    for time, code, *words in [
        (0, START, NO_TASK), (0, CREATE, A, 1024, 5), (0, CREATE, B, 512, -1),
        (0, 0x16, semaphore, 0, 3, 0, 0),
        (0, 0x1A, QUEUE, 0, 4, 2), (0, ACTIVATE, B, -1), (1, 0x67, semaphore, -1, 0), (2, ACTIVATE, A, 5),
        (3, 0x62, LOCK, 0), (4, 0x62, LOCK, 0), (5, 0x52, LOCK, 0), (6, 0xDE, QUEUE, 0), (7, 0xDE, QUEUE, 0),
        (10, 0x200 + 2 * 9), (11, 0x51, semaphore, 0), (12, READY, B), (15, ACTIVATE, B, -1),
        (16, 0x61, semaphore, 0, 0), (20, 0x68, LOCK, -1), (21, 0x04, A, -1), (22, ACTIVATE, A, -1),
        (30, 0x04, A, 5), (31, READY, B), (33, 0x52, LOCK, 0), (34, ACTIVATE, B, -1), (35, 0x62, LOCK, 0),
        (40, 0x5C, heap, 20), (41, 0x84, heap, 24, 0x7000), (42, 0x59, heap, 0x7004),
        (43, 0x5C, heap, 100), (44, 0x59, heap, 0x7104), (45, 0x63, heap), (46, 0x88, heap, 0x7100),
        (50, 0xEA, B, 200), (51, 0x2A, 10), (52, ACTIVATE, A, 5), (60, READY, B), (61, ACTIVATE, B, -1),
    ]:  # fmt: skip
        target.add(time, code, *words)
    reading = read(target)
    objects, (inversion,) = reading.named("objects"), reading.table("objects", "inversions")
    assert (inversion["waiter"], inversion["holder"], inversion["max_ns"]) == ("b", "a", 15 * US)
    assert objects["lock"]["holds"]["max_ns"] == 30 * US
    assert (objects["queue"]["max_level"], objects["semaphore 0x20004000"]["max_level"]) == (2, 0)
    assert [(e["waker"], e["object"]) for e in reading.table("wakeups")] == [
        ("IRQ 9", "semaphore 0x20004000"),
        ("a", "lock"),
        (None, None),
    ]
    (used,) = reading.table("heap", "heaps")
    assert (used["allocations"], used["peak_bytes"], used["unfreed_bytes"]) == (2, 124, 24)
    assert [(s["name"], s["headroom_bytes"], s["size_bytes"]) for s in reading.table("stacks")] == [
        ("b", 200, 512)
    ]
    assert reading.named("threads")["b"]["sleeping_ns"] == 8 * US


def test_an_object_is_named_by_its_variable_and_not_by_a_linkers_mark(read, tmp_path):
    (tmp_path / "app.c").write_text("struct k_sem { int count; } ready[2] = {{1}};\n")
    link = ["-g", "-nostdlib", "-Wl,-Tdata=0x2000,-e0,--defsym=_k_sem_list_start=ready"]
    subprocess.run(["arm-none-eabi-gcc", "app.c", *link, "-o", "app.elf"], cwd=tmp_path, check=True)
    target = Target({A: "a"})
    target.add(0, START, A)
    target.add(1, 0x62, 0x2000, 0)
    target.add(2, 0x62, 0x2004, 0)
    assert read(target, "--elf", tmp_path / "app.elf").names("object") == ["ready[0]", "ready[1]"]


def test_compact_messages_and_static_objects_are_named_from_the_elf(read, tmp_path):
    (tmp_path / "app.s").write_text(
        '.text\n.asciz "net"\n.asciz "sent %u"\n.data\n.word 0\nbus_lock: .word 0\n'
    )
    link = ["-nostdlib", "-Wl,-Ttext=0x1000,-Tdata=0x2000,-e0", "-o", tmp_path / "app.elf"]
    subprocess.run(["arm-none-eabi-gcc", tmp_path / "app.s", *link], check=True)
    target = Target({A: "a"})
    target.add(0, START, A)
    target.add(1, PRINT_FIXED + 1, 0x1000, 0x1004, 42)
    target.add(2, 0x62, 0x2004, 0)
    reading = read(target, "--elf", tmp_path / "app.elf")
    assert [(m["file"], m["text"]) for m in reading.messages()] == [("net", "sent 42")]
    assert reading.names("object") == ["bus_lock"]
    assert read(target).messages()[0]["text"].endswith("--elf may have it) 0x2a")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (taking_turns(version=6).stream(), "format version 6"),
        (taking_turns(kernel=0xEAAE).stream(), "ThreadX"),
        (bytes.fromhex("0102030471727374f1f2f3f4") + bytes(100), "classic snapshot"),
        (taking_turns().ring(1024)[:900], "ends inside the ring"),
        (taking_turns().stream()[:100], "cut short"),
        (Target(TABLE).stream(), "no events"),
        (taking_turns().bytes_of(), "no Percepio header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(tracewire, data, cause):
    assert cause in tracewire("info", "-", "--format", "psf", input=data, status=1).stderr


def test_an_unknown_table_is_refused_before_the_trace_is_read(tracewire):
    assert "cpu, threads, jobs" in tracewire("stats", "absent.psf", "--table", "load", status=2).stderr


def test_a_live_target_is_started_and_stopped(program, tracewire, tmp_path):
    start, stop = bytes.fromhex("010100000000fdff"), bytes.fromhex("010000000000feff")
    target, saved = taking_turns(), tmp_path / "live.twt"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp:127.0.0.1:{server.getsockname()[1]}"
        with Running(program, "record", address, "--format", "psf", "-o", saved) as run:
            server.settimeout(60)
            link, _ = server.accept()
            with link, link.makefile("rb") as commands:
                link.settimeout(60)
                assert commands.read(8) == start
                link.sendall(target.bytes_of())  # It was tracing already, so it sends no header.
                assert stop in iter(lambda: commands.read(8), b"")
                assert commands.read(8) == start
                link.sendall(target.stream())
                until(lambda: events_in(program, saved) == 102, lambda: run.err.text)
                run.stop()
                assert commands.read()[-8:] == stop
    assert microseconds(Reading(tracewire, saved)) == {"a": 5000, "b": 14000, "irq": 1000}


def test_a_live_link_is_not_refused_for_an_elf_without_the_recorder(program, tmp_path):
    """Until it proves to have the recorder's frames."""
    elf, saved = tmp_path / "app.elf", tmp_path / "live.twt"
    elf.write_bytes(wire.elf_file({".text": b"code"}))
    with Running(program, "record", "listen:0", "--elf", elf, "-o", saved) as run, run.connect() as link:
        link.sendall(taking_turns().stream())
        until(lambda: events_in(program, saved) == 102, lambda: run.err.text)
        run.stop()
    with Running(program, "log", "listen:0", "--elf", elf) as run, run.connect() as link:
        link.sendall(wire.Target().status(0))
        run.wait(1)
    assert "not built with the Tracewire recorder" in run.err.text


def events_in(program, path):
    done = subprocess.run([program, "info", path, "--json"], capture_output=True, check=False)
    return json.loads(done.stdout or "{}").get("events")
