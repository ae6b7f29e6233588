"""Fixtures for a running `tracewire view`."""

import contextlib
import http.client
import json
import struct
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from live import PATIENCE, Running, until


class Server:
    def __init__(self, run):
        self.run = run
        self.url = run.out.wait_for(r"(http\S+)\n")[1]
        self.port = urlsplit(self.url).port
        self.credentials = dict(parse_qsl(urlsplit(self.url).query))

    def request(self, path, method="GET", headers=None, **params):
        """The response, with its `body` read."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as connection:
            connection.request(method, f"{path}?{urlencode(params)}" if params else path, None, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def api(self, route, method="GET", status=200, **params):
        response = self.request(f"/api/{route}", method, **params)
        assert response.status == status, response.body
        return json.loads(response.body)

    def timeline(self, row, **params):
        """The head, and the numbers after it."""
        response = self.request("/api/timeline", rows=row, **params)
        assert response.status == 200, response.body
        head, _, numbers = response.body.partition(b"\n")
        assert (len(head) + 1) % 8 == 0
        return json.loads(head), [number for (number,) in struct.iter_unpack("<d", numbers)]

    def track(self, name):
        return next(track["id"] for track in self.api("info")["tracks"] if track["name"] == name)

    def send(self, target):
        """Deliver what a live target has recorded, and wait until the server shows it."""
        self.peer.sendall(target.take())
        until(lambda: self.api("status")["events"] == target.events)


@pytest.fixture
def serve(program, tmp_path):
    """serve(target) shows what it has recorded as a file; with live=True, it listens for `Server.send`."""
    with contextlib.ExitStack() as stack:
        runs = []

        def start(target, *options, live=False):
            target.write_elf(tmp_path / "app.elf")
            if not live:
                (tmp_path / "app.bin").write_bytes(target.take())
            source = ["listen:0", "-o", "live.twt"] if live else ["app.bin"]
            fixed = ["--elf", "app.elf", "--no-open", "--port", 0]
            run = stack.enter_context(Running(program, "view", *source, *fixed, *options, cwd=tmp_path))
            runs.append(run)
            server = Server(run)
            if live:
                server.peer = stack.enter_context(run.connect())
            else:
                run.err.wait_for("all is read")
            return server

        yield start
        for run in runs:
            run.stop()  # A sanitizer's finding shows in the exit status.
