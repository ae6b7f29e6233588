"""A running `tracewire zephelin`, a target that feeds it, and Socket.IO clients."""

import contextlib
import itertools
import json
import os
import signal
import socket
import struct
import subprocess
import threading
from pathlib import Path

import pytest
import requests
import socketio
import websocket

from live import PATIENCE, Running, until

TAG = b"_zpl_ctf_start__"
MAIN, OTHER = 0x2000A378, 0x2000A168
PEER_JS = Path(__file__).parent.parent / "socketio-client" / "peer.js"
FREE_PORTS = ["--tcp-server-port", 0, "--backend-port", 0]


def packet(stream, event, time_ns, layout="", *values):
    payload = struct.pack("<" + layout, *(v.encode() if isinstance(v, str) else v for v in values))
    return struct.pack("<HHQH", stream, 8 * (14 + len(payload)), time_ns, event) + payload


def switch_in(time_ns, thread, name):
    return packet(0, 0x11, time_ns, "BI20s", 0, thread, name)


def pair(stream, event, begin_ns, end_ns, *payload):
    return [packet(stream, event, begin_ns, *payload), packet(stream, event + 1, end_ns, *payload)]


def scope(begin_ns, end_ns, name, thread=MAIN):
    return pair(0, 0x109, begin_ns, end_ns, "BIH31sQ", 0, thread, 31, name, 0)


def isr(begin_ns, end_ns):
    return pair(0, 0x1B, begin_ns, end_ns, "B", 0)


def inference(begin_ns, end_ns, model=0x1000):
    return pair(0, 0x104, begin_ns, end_ns, "BII", 0, MAIN, model)


def layer(begin_ns, end_ns, index):
    return pair(1, 0x100, begin_ns, end_ns, "BIHHH20sII", 0, MAIN, 0, index, 20, "ADD", 0, 0)


def scopes(count, first=0, name="work"):
    """The nth begins at n + 1 milliseconds."""
    times = (1_000_000 * (n + 1) for n in range(first, first + count))
    return b"".join(b"".join(scope(time, time + 1000, name)) for time in times)


def environment(**variables):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("ZEPHELIN_", "ZEPHYR_", "ZPL_"))}
    return kept | variables


class Client:
    """Keeps what a server sends, and shows the events as Zephelin's viewer would have them."""

    def __init__(self):
        self.heard, self.ids = [], itertools.count(1_790_000_000_001)

    def named(self, name):
        return [data for event, data in list(self.heard) if event == name]

    def notified(self, method):
        return [data["params"] for data in self.named("rpc_notification") if data["method"] == method]

    def call(self, method, **members):
        """Return the response, whether or not it bears an id."""
        before = len(self.named("rpc_response"))
        self.send({"jsonrpc": "2.0", "method": method, "id": next(self.ids), **members})
        return until(lambda: self.named("rpc_response")[before:], lambda: f"an answer to {method}")[0]

    def succeed(self, method):
        result = self.call(method)["result"]
        assert result["status"] == "success", result
        return result

    def received(self):
        """The events since the last reset."""
        events = []
        for data in self.named("rpc_notification"):
            if data["method"] == "trace.reset":
                events = []
            events += data["params"].get("events", [])
        return events

    def events(self):
        return [event for event in self.received() if event["name"] != "thread_name"]

    def wait_for_events(self, count):
        until(lambda: len(self.events()) >= count, lambda: f"{count} events, but {len(self.events())} came")
        return self.events()

    def wait_for_count(self, count):
        until(lambda: self.notified("trace.status")[-1:] == [{"total_count": count}], lambda: self.heard[-3:])

    def dropped(self):
        """The viewer drops a B or an E that is older than the newest on its thread."""
        newest, late = {}, []
        for event in self.events():
            if event["ph"] in "BE" and event["ts"] < newest.get(event["tid"], 0):
                late.append(event)
            elif event["ph"] in "BE":
                newest[event["tid"]] = event["ts"]
        return late


class PythonClient(Client):
    def __init__(self, url, transports):
        super().__init__()
        quick = {"skip_utf8_validation": True}  # It is done in Python, and decoding does it again.
        self.io = socketio.Client(reconnection=False, handle_sigint=False, websocket_extra_options=quick)
        # The library gives each message a thread, so their order is taken one level below its handlers.
        trigger = self.io.eio._trigger_event
        self.io.eio._trigger_event = lambda *args, **options: trigger(*args, **options | {"run_async": False})
        self.io.on("*", lambda event, data: self.heard.append((event, data)))
        self.io.connect(url, transports=transports.split(","), wait_timeout=PATIENCE)

    def transport(self):
        return self.io.transport()

    def send(self, request):
        self.io.emit("rpc_request", request)

    def close(self):
        self.io.disconnect()


class NodeClient(Client):
    def __init__(self, url, transports):
        super().__init__()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(["node", PEER_JS, url, transports], text=True, **pipes)
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()
        until(lambda: self.named("transport") or self.process.poll() is not None)
        assert self.named("transport"), "run tools/setup.sh test"

    def read(self):
        for line in self.process.stdout:
            self.heard.append(json.loads(line))

    def transport(self):
        return self.named("transport")[-1]

    def send(self, request):
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def close(self):
        self.process.stdin.close()
        self.reader.join(PATIENCE)
        with self.process:
            self.process.kill()


class Backend:
    def __init__(self, run, stack):
        self.run, self.stack = run, stack
        self.told = json.loads(run.out.wait_for(r".*\n")[0])
        self.url = self.told["url"]
        self.address = self.url.split("/")[2]
        self.target, self.sent = None, 0

    def plug(self):
        self.target = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.told["tcp_port"])))
        self.target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.target

    def send(self, *pieces):
        """Return once the server has taken them in, so that the next request applies to them."""
        for piece in pieces:
            self.write(piece)
        until(lambda: self.taken() == self.sent, lambda: f"{self.taken()} of {self.sent} bytes")

    def drip(self, *pieces):
        """The server reads each by itself."""
        for piece in pieces:
            self.write(piece)
            until(lambda: not self.unread())

    def write(self, piece):
        (self.target or self.plug()).sendall(piece)
        self.sent += len(piece)

    def taken(self):
        return requests.get(f"{self.url}api/status", timeout=PATIENCE).json()["links"][0]["bytes"]

    def unread(self):
        port = f":{self.told['tcp_port']:04X}"
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        return any(port in (row[1][-5:], row[2][-5:]) and row[4] != "00000000:00000000" for row in rows)

    def client(self, kind=PythonClient, transports="websocket"):
        client = kind(self.url, transports)
        self.stack.callback(client.close)
        return client

    def viewer(self, *methods):
        client = self.client()
        for method in ("connect", *methods):
            client.succeed(f"trace.{method}")
        return client

    def websocket(self, query="", **options):
        """A bare WebSocket, which reads only when it is told to."""
        url = f"ws://{self.address}/socket.io/?EIO=4&transport=websocket{query}"
        connection = websocket.create_connection(url, PATIENCE, skip_utf8_validation=True, **options)
        self.stack.callback(connection.shutdown)
        return connection

    def joined(self, **options):
        connection = self.websocket(**options)
        assert connection.recv().startswith('0{"sid":')
        connection.send("40")
        assert connection.recv().startswith('40{"sid":')
        return connection

    @contextlib.contextmanager
    def paused(self):
        """None of the server's timers can run out meanwhile."""
        self.run.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.run.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        try:
            yield
        finally:
            self.run.process.send_signal(signal.SIGCONT)

    def stop(self):
        if self.run.process.returncode is None:
            self.run.stop(signal.SIGTERM)  # A sanitizer's finding shows in the exit status.


def packets_until_closed(connection):
    """Those of a bare WebSocket. It may end with a closing frame or without."""
    with contextlib.suppress(websocket.WebSocketConnectionClosedException):
        while (frame := connection.recv_frame()).opcode != websocket.ABNF.OPCODE_CLOSE:
            yield frame.data.decode()


def request(method, number=1):
    return "42" + json.dumps(["rpc_request", {"jsonrpc": "2.0", "method": method, "id": number}])


@pytest.fixture
def backend(program, corpus, tmp_path):
    """backend(FLAG...) starts a server in tmp_path."""
    with contextlib.ExitStack() as stack:
        started = []

        def start(
            *flags, ports=FREE_PORTS, metadata=("--metadata", corpus / "zephelin/live/metadata"), **env
        ):
            words = ["zephelin", *flags, *ports, *metadata, "--json"]
            run = stack.enter_context(Running(program, *words, cwd=tmp_path, env=environment(**env)))
            until(lambda: run.out.data or run.process.poll() is not None)
            assert run.out.data, run.err.text
            started.append(Backend(run, stack))
            return started[-1]

        yield start
        for server in started:
            server.stop()
