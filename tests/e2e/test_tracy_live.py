"""Live Tracy clients: made ones for each protocol and mishap, and real ones in C++ and Rust."""

import os
import signal
import statistics
import struct
import subprocess

import pytest

from fetched import PEERS
from live import Running, reserved_port, until
from test_tracy import log, report, saying, zones
from tracy_client import Client, Stream


def busy_stream(corpus, protocol=82, count=2, **options):
    stream = Stream(corpus, protocol, **options)
    stream.thread(5)
    for number in range(count):
        stream.zone(stream.location("work"), 100 * number, 100 * number + 30)
    stream.add("CallstackPayload", struct.pack("<Q", stream.address("leaf")))
    stream.add("CallstackSample", time=50, thread=5)
    stream.add("ContextSwitch", time=60, newThread=900)
    stream.message("last", 100 * count)
    return stream


def ending(stream):
    stream.add("Terminate")
    return stream


@pytest.mark.parametrize("protocol", [64, 66, 69, 74, 76, 82])
def test_the_protocol_is_found_and_the_raw_bytes_open_again(tracewire, corpus, tmp_path, protocol):
    client = Client(ending(busy_stream(corpus, protocol)))
    tracewire("record", "-p", client.port, "-o", tmp_path / "a.twt", "--raw", tmp_path / "a.bin")
    assert client.offers[-1] == protocol and client.queries[-1] == (0, 0)
    assert len(set(client.queries)) == len(client.queries)
    for path in (tmp_path / "a.twt", tmp_path / "a.bin"):
        assert [(row["name"], row["count"]) for row in report(tracewire, "stats", path)["zones"]] == [
            ("work", 2)
        ]
        info = report(tracewire, "info", path)
        assert {track["name"] for track in info["tracks"]} == {
            "own5",
            "own5 samples",
            "CPU 0",
            "other: Thread",
        }
        assert (info["gaps"], info["notices"]) == (0, [])


def test_protocol_83_is_read_as_82_and_raw_alone_still_converses(tracewire, corpus, tmp_path):
    client = Client(ending(busy_stream(corpus)), protocol=83)
    tracewire("record", "-a", "127.0.0.1", "-p", client.port, "--raw", tmp_path / "a.bin")
    assert zones(tracewire, tmp_path / "a.bin", "total_ns") == {"work": [60]}


def test_an_unknown_protocol_is_told_with_what_was_tried(tracewire, program, corpus, tmp_path):
    client = Client(protocol=99)
    done = tracewire("record", client.source, "-o", tmp_path / "a.twt", status=1)
    assert "unknown version of Tracy's protocol: tried 64, 66, 69, 74, 76, 82 and 83" in done.stderr
    assert sorted(client.offers) == [64, 66, 69, 74, 76, 82, 83] and not (tmp_path / "a.twt").exists()

    other = Client(saying(corpus, "unharmed"))
    with Running(
        program, "record", client.source, other.source, "--level", "info", "-o", tmp_path / "b.twt"
    ) as run:
        run.err.wait_for("unknown version")
        run.out.wait_for("unharmed")
        run.stop()


def test_a_used_up_client_a_busy_one_and_another_service_are_told_apart(tracewire, program, corpus, tmp_path):
    client = Client(ending(busy_stream(corpus)))
    tracewire("record", "-p", client.port, "-o", tmp_path / "a.twt")
    assert "TRACY_ON_DEMAND" in tracewire("log", client.source, status=1).stderr
    with reserved_port() as server:
        server.listen()
        with Running(program, "log", f"tracy:127.0.0.1:{server.getsockname()[1]}") as run:
            run.err.wait_for("another may be attached")
            with server.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\n")
                run.wait(1)
            assert "no Tracy client" in run.err.text


def test_queries_are_held_back_until_earlier_ones_are_answered(tracewire, corpus, tmp_path):
    client = Client(ending(busy_stream(corpus, count=9000)))
    tracewire("record", "-p", client.port, "-o", tmp_path / "a.twt")
    assert client.most_at_once <= 1024 + 2 and len(client.queries) > 18000
    assert zones(tracewire, tmp_path / "a.twt", "count") == {"work": [9000]}


def test_symbols_that_do_not_come_hold_nothing_up_for_good(program, corpus):
    client = Client(busy_stream(corpus), ignores=[10])
    with Running(program, "log", client.source) as run:
        run.out.wait_for("last")
        run.stop()
    assert "never gave, shown as addresses: 1" in run.err.text


def test_a_restart_is_a_new_run_at_its_true_time(tracewire, program, corpus, tmp_path):
    client = Client(ending(busy_stream(corpus)), busy_stream(corpus, start=9_000_000))
    files = ["-o", tmp_path / "a.twt", "--raw", tmp_path / "a.bin"]
    with Running(program, "record", client.source, "--level", "info", *files) as run:
        run.out.wait_for("last", 2)
        run.stop(signal.SIGTERM)
    until(lambda: client.queries.count((0, 0)) == 2)
    for path in files[1::2]:
        assert [run["start_ns"] for run in report(tracewire, "info", path)["runs"]] == [0, 8_000_000]
        assert [row["count"] for row in report(tracewire, "stats", path)["zones"]] == [4]


def test_the_flags_of_tracy_capture(tracewire, corpus, tmp_path):
    (tmp_path / "a.tracy").write_text("earlier")
    client = Client(busy_stream(corpus))
    flags = ["record", "-a", "127.0.0.1", "-p", client.port, "-s", 2, "-o", tmp_path / "a.tracy"]
    assert "add -f" in tracewire(*flags, status=1).stderr
    tracewire(*flags, "-f")
    assert zones(tracewire, tmp_path / "a.tracy", "count") == {"work": [2]}
    assert "write tracy:[::1]:9" in tracewire("record", "x", "-a", "::1", "-p", 9, "-o", "y", status=2).stderr


# ---- Real clients ----


CLIENTS = PEERS / "tracy"


@pytest.fixture
def isolated():
    """The words that run a command in a network of its own, as conda-forge's client broadcasts."""
    script = "ip link set lo up && echo ready && cat"
    with Running("unshare", "--map-root-user", "--net", "sh", "-c", script, stdin=subprocess.PIPE) as holder:
        holder.out.wait_for("ready")
        yield ["nsenter", "--preserve-credentials", "--user", "--net", "--target", holder.process.pid]


def start_cpp(isolated, port):
    env = {**os.environ, "TRACY_PORT": str(port), "TRACY_NO_EXIT": "1", "TRACY_NO_SYS_TRACE": "1"}
    return Running(*isolated, CLIENTS / "cpp", env=env, stdin=subprocess.PIPE)


@pytest.mark.once
@pytest.mark.peer("tracy")
def test_a_real_cpp_client_from_start_to_exit(tracewire, program, isolated, tmp_path):
    files = ["-o", tmp_path / "a.twt", "--raw", tmp_path / "a.bin"]
    with (
        start_cpp(isolated, 8086) as service,
        Running(*isolated, program, "record", "-a", "localhost", *files) as run,
    ):
        service.process.stdin.close()
        run.wait()
        service.wait()
    for path in files[1::2]:
        assert zones(tracewire, path, "count") == {"step": [20], "allocate": [20], "locked": [10]}
        info = report(tracewire, "info", path)
        assert info["runs"][0]["firmware"].endswith("protocol 76") and info["notices"] == []
        events = {track["name"]: track["events"] for track in info["tracks"]}
        assert events.items() >= {"depth": 20, "cpp frame": 20, "heap": 38, "worker": 20}.items()
        assert events["pool lock"] >= 30
        assert log(tracewire, path)[-1]["text"] == "100% done"


@pytest.mark.once
@pytest.mark.peer("tracy")
def test_two_real_clients_agree_with_the_system_clock_and_are_saved_on_sigterm(
    tracewire, program, isolated, tmp_path
):
    with start_cpp(isolated, 8086) as first:
        first.out.wait_for("done")
        with start_cpp(isolated, 8087) as second:
            sources = ["tracy:localhost", "tracy:127.0.0.1:8087"]
            with Running(
                *isolated, program, "record", *sources, "--level", "info", "-o", tmp_path / "a.twt"
            ) as run:
                run.out.wait_for("100% done", 2)
                run.stop(signal.SIGTERM)
            assert second.process.poll() is None
    assert [row["count"] for row in report(tracewire, "stats", tmp_path / "a.twt")["zones"]].count(40) == 2
    stamps = [m for m in log(tracewire, tmp_path / "a.twt") if m["text"].startswith("at ")]
    lags = [message["time_ns"] - int(message["text"][3:]) for message in stamps]
    apart = stamps[20]["time_ns"] - stamps[0]["time_ns"]
    assert len(stamps) == 40 and apart > 10**8
    assert abs(statistics.median(lags[:20]) - statistics.median(lags[20:])) < apart / 100


@pytest.mark.once
@pytest.mark.peer("tracy")
def test_a_real_rust_client_is_joined_left_and_joined_again(tracewire, program, isolated, tmp_path):
    with Running(*isolated, CLIENTS / "rust", stdin=subprocess.PIPE) as service:
        for count in (3, 300):
            path, raw = tmp_path / f"{count}.twt", tmp_path / f"{count}.bin"
            options = ["--level", "info", "-o", path, "--raw", raw]
            with Running(*isolated, program, "record", "tracy:127.0.0.1", *options) as run:
                # Until its welcome, the client may take itself to be connected to the server before.
                until(lambda raw=raw: raw.exists() and raw.stat().st_size > 1000)
                service.process.stdin.write(b"fiber\n%d\n" % count)
                run.out.wait_for(f"served {count - 1}")
                service.out.wait_for(f"{count}\n")
                run.stop(signal.SIGTERM)
            rows = {row["name"]: row for row in report(tracewire, "stats", path)["zones"]}
            expected = {f"request{{id={n}}}": 1 for n in range(count)} | {"query": count, "in_fiber": 1}
            assert {name: row["count"] for name, row in rows.items()} == expected
            info = report(tracewire, "info", path)
            assert info["runs"][0]["firmware"].endswith("protocol 82")
            assert (info["gaps"], info["incomplete_spans"], info["unmatched_ends"]) == (0, 0, 0)
            assert info["tracks"][rows["in_fiber"]["slowest"]["track"] - 1]["name"] == "job"
