"""Percepio streams whose link drops, or whose target restarts unseen."""

import socket

import pytest

from live import Running
from psf_target import ACTIVATE, NAME, NO_TASK, START, US, Reading, Target

pytest_plugins = ["psf_target"]

A, B = 0x20000100, 0x20000200
NOISE = b"\x01\xff\x02"
START_COMMAND, STOP_COMMAND = bytes.fromhex("010100000000fdff"), bytes.fromhex("010000000000feff")


def switching(counter=7, **options):
    """102 events in 990 us on each core. The table names a, and an event b."""
    target = Target({A: "a"}, **options)
    target.counters = [counter] * target.cores
    target.add(0, START, *[NO_TASK] * target.cores)
    target.add(0, NAME, B, text="b")
    for n in range(100):
        for core in range(target.cores):
            target.add(10 * n, ACTIVATE, (A, B)[(n + core) % 2], 1, core=core)
    return target


def part(target, first, end=None):
    return b"".join(event for _, event in target.events[first:end])


def runs(reading):
    return [
        (run["events"], run["lost"], (run["end_ns"] - run["start_ns"]) // US) for run in reading.info["runs"]
    ]


def said(reading, words):
    return sum(words in notice for notice in reading.notices)


@pytest.fixture
def record(program, tracewire, tmp_path):
    """record(bytes, ...) sends each over a connection of its own, and gives a Reading."""

    def send_and_read(*connections):
        saved = tmp_path / "live.twt"
        with Running(program, "record", "listen:0", "--format", "psf", "-o", saved, "-f") as run:
            for data in connections:
                with run.connect() as link:
                    link.sendall(data)
                    link.shutdown(socket.SHUT_WR)
                    while link.recv(64):  # The host hangs up when it has read all.
                        pass
            run.stop()
        return Reading(tracewire, saved)

    return send_and_read


@pytest.mark.parametrize(("end", "resume", "lost"), [(0, 0, 0), (5, 5, 1), (0, 320, 20), (5, 327, 21)])
def test_a_stream_goes_on_after_its_link_dropped(record, end, resume, lost):
    target = switching()
    rest = part(target, 40)
    reading = record(target.preamble() + part(target, 0, 40) + rest[:end], rest[resume:])
    assert (runs(reading), reading.info["gaps"]) == ([(102 - lost, lost, 990)], lost > 0)


def test_a_header_after_a_drop_begins_a_run(record):
    reading = record(switching().stream(), b"booting\r\n" + switching().stream())
    assert (runs(reading), reading.info["gaps"]) == ([(102, 0, 990)] * 2, 0)


def test_too_little_to_read_after_a_drop_is_a_gap(record):
    target = switching()
    reading = record(target.preamble() + part(target, 0, 100), part(target, 100))
    assert (reading.info["events"], reading.info["gaps"]) == (100, 1)


def test_a_restart_while_the_link_was_down_begins_a_run(record):
    target = switching()
    reading = record(target.stream(), part(target, 12))
    assert runs(reading) == [(102, 0, 990), (90, 0, 890)]


def test_a_target_whose_header_was_lost_is_asked_for_it(program, tmp_path):
    target = switching()
    with Running(program, "record", "listen:0", "--format", "psf", "-o", tmp_path / "live.twt") as run:
        with run.connect() as link, link.makefile("rb") as commands:
            assert commands.read(8) == START_COMMAND
            link.sendall(target.stream() + NOISE + part(target, 12))
            run.err.wait_for("its header is lost")
            assert STOP_COMMAND in iter(lambda: commands.read(8), b"")
            assert commands.read(8) == START_COMMAND
        run.stop()


@pytest.mark.parametrize(
    "options",
    [{}, {"counter": 50000}, {"origin": 2**32 - 5000}, {"timer": 2}, {"timer": 4, "period": 1000}],
    ids=str,
)
def test_a_counter_and_a_clock_that_go_back_across_damage_begin_a_run(read, options):
    before = switching(**options)
    after = switching(**options | {"counter": 7, "origin": 0})
    reading = read(before.stream() + NOISE + part(after, 12))
    assert runs(reading) == [(101, 0, 980), (90, 0, 890)]  # The damage takes the event before it.
    assert (reading.info["gaps"], said(reading, "its header is lost")) == (2, 1)
    assert reading.names("thread") == ["a", "b"] * 2


@pytest.mark.parametrize(
    ("options", "origin"),
    [({"origin": 2**32 - 500}, 2**32 - 500), ({"timer": 4, "period": 1000, "origin": 2000}, 9000)],
    ids=str,
)
def test_a_restart_is_found_where_the_clock_reads_higher(read, options, origin):
    after = switching(**options | {"origin": origin})
    reading = read(switching(**options).stream() + NOISE + part(after, 12))
    assert runs(reading) == [(101, 0, 980), (90, 0, 890)]


def test_all_cores_restart_together(read):
    target = switching(cores=2)
    reading = read(target.stream() + NOISE + part(target, 22))
    assert runs(reading) == [(201, 0, 990), (180, 0, 890)]


@pytest.mark.parametrize("header", [b"", switching().preamble()[40:], b"\0FSP" + NOISE * 20], ids=len)
def test_the_start_event_begins_a_run_whatever_its_counter(read, header):
    reading = read(switching().stream() + header + switching(counter=500, origin=9000).bytes_of())
    assert (runs(reading)[1:], reading.info["lost"], reading.info["gaps"]) == ([(102, 0, 990)], 0, 1)


def test_events_after_a_damaged_header_are_kept(read):
    reading = read(switching().stream() + b"\0FSP" + NOISE * 20 + part(switching(500, origin=9000), 12))
    assert runs(reading) == [(102, 0, 990), (90, 0, 890)]


def test_events_after_a_header_that_is_not_read_leave_a_gap(read):
    reading = read(switching().stream() + switching(kernel=0xEAAE).stream())
    assert (runs(reading), reading.info["gaps"]) == ([(102, 0, 990)], 1)


@pytest.mark.parametrize("noise", [b"", NOISE], ids=len)
@pytest.mark.parametrize(
    "options",
    [
        {"counter": 65536 - 50},
        {"origin": 2**32 - 500},
        {"counter": 65536 - 50, "origin": 2**32 - 500},
        {"counter": 65536 - 50, "timer": 5, "period": 400},
    ],
    ids=str,
)
def test_wraps_within_a_loss_are_no_restart(read, options, noise):
    target = switching(**options)
    reading = read(target.preamble() + part(target, 0, 40) + noise + part(target, 60))
    lost = 20 + bool(noise)
    assert (runs(reading), said(reading, "restart")) == ([(102 - lost, lost, 990)], 0)


@pytest.mark.parametrize("origin", [0, 9000])
def test_a_loss_that_may_be_a_restart_says_so(read, origin):
    reading = read(switching().stream() + part(switching(origin=origin), 12))
    assert (reading.info["lost"], said(reading, "if the target restarted instead")) == (65536 - 90, 1)


def test_a_capture_of_the_real_recorder(record, read, corpus):
    data = (corpus / "percepio/freertos_stream.psf").read_bytes()
    ((events, lost, duration),) = runs(record(data[:10004], data[15000:]))
    ((all_events, _, whole_duration),) = runs(read(data))
    assert (events + lost, duration) == (all_events, whole_duration) and lost > 0
    assert [run[1] for run in runs(record(data[:20004], data[2000:]))] == [0, 0]
    first, second = runs(read(data[:20004] + data[40:]))
    assert (first[1], second) == (0, (all_events, 0, whole_duration))
