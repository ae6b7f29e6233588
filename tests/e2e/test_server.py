"""The HTTP API, asked as a script asks it."""

import socket
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest

from live import PATIENCE, until
from scene import US, known_target
from wire import I32, Target

pytest_plugins = ["serving"]


WHOLE = {"start_ns": 0, "end_ns": 10_000 * US, "resolution_ns": US}


@pytest.fixture
def server(serve):
    return serve(known_target())


def test_the_timeline_gives_each_kind_of_row(server):
    main, level = server.track("main"), server.track("level")
    head, numbers = server.timeline(f"spans.{main}.0,marks.{main},spans.{main}.9,counter.{level}", **WHOLE)
    ((site, name),) = head["sites"].items()
    assert (name, head["counts"]) == ("outer", [1, 1, 0, 3])
    assert numbers[:8] == [1e6, 5e6, 1, 4e6, 1e6, 4e6, int(site), 0]
    assert numbers[8:12] == [4.5e6, 4.5e6, 1, 3]
    assert numbers[19:26] == [4e6, 4e6, 1, 30.5, 30.5, 30.5, 7e6]
    _, numbers = server.timeline(f"counter.{level}", **{**WHOLE, "start_ns": 9000 * US})
    assert numbers == [7e6, 7e6, 1, 20, 20, 20, 7e6], "the gap before the range is told of"

    _, (start, end, count, lost, _, cause) = server.timeline("gaps.1", **WHOLE)
    assert (start, end, count, lost, cause) == (7e6, 8e6, 1, 17, 1)


def test_times_count_from_the_origin_both_ways(server):
    span = server.api("span", track=server.track("main"), depth=1, time_ns=10, origin_ns=2500 * US)["span"]
    assert (span["start_ns"], span["end_ns"], span["duration_ns"]) == (-500 * US, 500 * US, 1000 * US)
    assert server.api("span", track=server.track("main"), time_ns=10) == {"span": None}
    slowest = {row["name"]: row["slowest"] for row in server.api("stats", origin_ns=2500 * US)["zones"]}
    assert (slowest["outer"]["start_ns"], slowest["inner"]["start_ns"]) == (-1500 * US, -500 * US)


def test_bad_parameters_are_refused_by_name(server):
    for route, params, complaint in [
        ("timeline", WHOLE, "rows is missing"),
        ("timeline", {**WHOLE, "rows": "spans.99.0"}, "no row 'spans.99.0'"),
        ("timeline", {**WHOLE, "rows": "spans.1.-1"}, "no row"),
        ("timeline", {**WHOLE, "rows": "gaps.2"}, "no row"),
        ("timeline", {**WHOLE, "rows": ",".join(["gaps.1"] * 257)}, "at most 256 rows"),
        ("timeline", {**WHOLE, "rows": "gaps.1", "resolution_ns": 0}, "resolution_ns is '0'"),
        ("timeline", {**WHOLE, "rows": "gaps.1", "start_ns": -(2**63)}, "at most 16384 times"),
        ("stats", {"start_ns": 5, "end_ns": 5}, "greater than start_ns"),
        ("stats", {"start_ns": "1e3"}, "start_ns is '1e3'"),
        ("stats", {"end_ns": 2**63}, "end_ns is"),
        ("stats", {"end_ns": 2**62, "origin_ns": 2**62}, "does not fit"),
        ("span", {"track": 99, "time_ns": 0}, "no track 99"),
        ("messages", {"limit": 1001}, "from 1 to 1000"),
        ("messages", {"level": "loud"}, "level is 'loud'"),
        ("messages", {"after": "5"}, "after is '5'"),
        ("messages", {"after": "5.0", "before": "end"}, "only one of"),
        ("info", {"viewer": "v" * 65}, "longer than 64"),
        ("info", {"viewer": b"\xff"}, "UTF-8"),
    ]:
        assert complaint in server.api(route, status=400, **params)["error"]
    assert "takes POST" in server.api("take", status=405, viewer="v")["error"]


def test_the_ends_of_time_are_answered(server):
    main = server.track("main")
    for time in -(2**63), 2**63 - 1:
        assert server.api("span", track=main, time_ns=time) == {"span": None}
        assert len(server.api("messages", time_ns=time)["messages"]) == (2 if time < 0 else 0)
    head, _ = server.timeline(f"spans.{main}.1", start_ns=-(2**63), end_ns=2**63 - 1, resolution_ns=2**60)
    assert head["counts"] == [1]


@pytest.mark.parametrize("limit", [1, 3, 7])
def test_paging_misses_and_repeats_no_message_that_shares_a_time(serve, limit):
    target = Target()
    site = target.log("%d", I32)
    for n in range(23):
        target.switch(n // 5, n % 2)
        target.event(n // 5, site, n)
    server = serve(target)

    def read(parameter, link, place):
        pages = []
        while place is not None:
            page = server.api("messages", limit=limit, **{parameter: place})
            pages.append([int(message["text"]) for message in page["messages"]])
            place = page[link]
        return pages

    assert [n for page in read("after", "newer", "0.0") for n in page] == list(range(23))
    assert [n for page in reversed(read("before", "older", "end")) for n in page] == list(range(23))


def test_a_viewer_sees_its_snapshot_until_it_takes_another(serve):
    target = Target()
    site = target.log("hello")
    server = serve(target, live=True)
    server.api("info", status=410, viewer="a")
    for count in 1, 2:
        target.event(count, site)
        server.send(target)
        assert server.api("take", "POST", viewer=f"took {count}")["events"] == count
    assert [len(server.api("messages", viewer=f"took {n}")["messages"]) for n in (1, 2)] == [1, 2]

    server.api("leave", "POST", viewer="took 2")
    server.api("info", status=410, viewer="took 2")
    for n in range(32):
        server.api("take", "POST", viewer=n)
    server.api("info", status=410, viewer="took 1")
    assert server.api("info", viewer=0)["events"] == 2


def test_a_later_request_cancels_an_earlier_one_and_waits_for_a_change(serve):
    target = Target()
    site = target.log("hello")
    server = serve(target, live=True)
    # Until its first event, a connected target changes nothing. After one, so does the saving of the file.
    until(lambda: server.api("status")["links"][0]["state"] == "connected")
    ask = {"after": server.api("status")["change"], "viewer": "v", "slot": "status"}
    with ThreadPoolExecutor() as pool:
        early, late = (pool.submit(server.request, "/api/status", serial=n, **ask) for n in (1, 2))
        assert wait([early, late], PATIENCE, FIRST_COMPLETED).done == {early}
        assert early.result().status == 409
        target.event(1, site)
        server.send(target)
        assert late.result().status == 200


def test_browsers_that_stall_stop_neither_the_capture_nor_its_end(serve, tracewire, tmp_path):
    target = Target()
    zone = target.zone("work")
    server = serve(target, live=True)

    def work(first):
        for n in range(first, first + 4000):
            target.begin(n * 4, zone)
            target.end(n * 4 + 2)
        server.send(target)

    work(0)
    rows = ",".join([f"spans.{server.api('info')['tracks'][-1]['id']}.0"] * 100)
    with socket.socket() as deaf, socket.socket() as mute:
        for stalled in deaf, mute:
            stalled.settimeout(PATIENCE)
            stalled.connect(("127.0.0.1", server.port))
        mute.sendall(b"GET /api/in")
        path = f"/api/timeline?start_ns=0&end_ns=16000000&resolution_ns=1000&rows={rows}"
        deaf.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert deaf.recv(12) == b"HTTP/1.1 200"  # 25 MB follow, far more than the sockets hold

        work(4000)
        server.run.stop()
    assert '"count":8000' in tracewire("stats", tmp_path / "live.twt", "--json").stdout.replace(" ", "")
