"""Many live sources at once, under browsers that keep up and that do not."""

import contextlib
import json
import socket

import pytest

from api_client import Server
from live import Board, Running, until

pytest_plugins = ["browsing"]

SOURCES, ROUNDS, BURST = 32, 4, 100


@pytest.mark.once
def test_32_sources_lose_nothing_beside_a_stalled_browser(program, tracewire, browse, tmp_path):
    boards = [Board(tmp_path / "app.elf") for _ in range(SOURCES)]
    names = [f"listen:127.0.0.{n + 1}:0" for n in range(SOURCES)]
    options = "--elf", "app.elf", "-o", "run.twt", "--no-open", "--port", 0
    with contextlib.ExitStack() as stack:
        run = stack.enter_context(Running(program, "view", *names, *options, cwd=tmp_path))
        server = Server(run)
        addresses = [run.err.wait_for(r"listening on (\S+):(\d+)\s", n + 1).groups() for n in range(SOURCES)]
        peers = [stack.enter_context(socket.create_connection(address)) for address in addresses]

        def send_round():
            for board, peer in zip(boards, peers, strict=True):
                peer.sendall(board.say(BURST))
            return boards[0].count * SOURCES

        events = send_round()
        until(lambda: server.api("status")["events"] == events)
        watching, stalled = browse(server), browse(server)
        debugger, pauses = stalled.page.context.new_cdp_session(stalled.page), []
        debugger.on("Debugger.paused", lambda event: pauses.append(event))
        debugger.send("Debugger.enable")
        debugger.send("Debugger.pause")

        # A stalled browser's own process still takes answers off the socket. This client does not.
        deaf = stack.enter_context(socket.socket())
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        deaf.connect(("127.0.0.1", server.port))
        deaf.sendall(b"GET /api/export?format=tef HTTP/1.1\r\nHost: localhost\r\n\r\n" * 50)

        def has_paused():
            watching.page.evaluate("0")  # Playwright delivers events only during a call
            return pauses

        for _ in range(ROUNDS):
            events = send_round()
            until(has_paused)
            until(lambda sent=events: server.api("status")["events"] == sent)
        watching.wait_for_events(events)
        assert len(pauses) == 1
        debugger.send("Debugger.resume")
        stalled.wait_for_events(events)
        watching.page.close()
        stalled.page.close()
        run.stop()
    sql = "SELECT count(*), count(DISTINCT text), (SELECT count(*) FROM gaps) FROM messages GROUP BY run"
    rows = json.loads(tracewire("query", tmp_path / "run.twt", sql, "--json").stdout)["rows"]
    assert rows == [[boards[0].count, boards[0].count, 0]] * SOURCES
