"""The HTTP API of a running `tracewire view`."""

import contextlib
import http.client
import json
import struct
from urllib.parse import parse_qsl, urlencode, urlsplit

from live import PATIENCE, until


class Server:
    def __init__(self, run):
        self.run = run
        self.url = run.out.wait_for(r"(http\S+)\n")[1]
        self.port = urlsplit(self.url).port
        self.credentials = dict(parse_qsl(urlsplit(self.url).query))

    def request(self, path, method="GET", headers=None, body=None, **params):
        """The response, with its `body` read."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as connection:
            connection.request(method, f"{path}?{urlencode(params)}" if params else path, body, headers or {})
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
