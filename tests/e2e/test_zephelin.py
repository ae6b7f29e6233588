"""Zephelin's protocol, with the real Socket.IO clients and against a recorded exchange."""

import contextlib
import http.client
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import requests
import websocket

from live import PATIENCE, until
from zephelin_peers import TAG, NodeClient, PythonClient, backend, packets_until_closed, request, scopes

__all__ = ["backend"]

CLIENTS = [
    pytest.param(kind, transports, id=f"{kind.__name__}-{transports}")
    for kind in (NodeClient, PythonClient)
    for transports in ("websocket", "polling", "polling,websocket")
]


def comparable(events):
    """The corpus holds its events in the order of the input, and its times to within a nanosecond."""
    timed = [event | {"ts": round(event["ts"] * 1000)} for event in events if event["name"] != "thread_name"]
    return sorted(timed, key=lambda event: event["ts"])


def thread_names(events):
    return {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}


@pytest.mark.parametrize(("kind", "transports"), CLIENTS)
def test_a_real_client_gets_the_corpus(backend, corpus, kind, transports):
    expected = json.loads((corpus / "zephelin/live/tflm.tef.json").read_text())
    server = backend("--ping-interval", 0.1)
    client = server.client(kind, transports)
    until(lambda: client.transport() == transports.split(",")[-1])
    assert f"port {server.told['tcp_port']}." in client.succeed("trace.connect")["message"]
    client.succeed("trace.stream_start")
    server.send(TAG, (corpus / "zephelin/live/tflm.ctf").read_bytes())
    assert comparable(client.wait_for_events(757)) == comparable(expected)
    assert thread_names(client.received()) == thread_names(expected)
    assert client.notified("trace.events")[-1]["total_count"] == 757
    client.wait_for_count(757)

    server.send(TAG, scopes(15_000))  # several batches
    until(lambda: len(client.notified("trace.reset")) == 2)
    assert [e["ts"] for e in client.wait_for_events(30_000)[::2]] == [1000 * n for n in range(1, 15_001)]
    assert client.call("trace.nöpe")["error"] == {"code": -32601, "message": "Method 'trace.nöpe' not found"}


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("instrumentation", []),
        ("two-models", ["--tflm-model-paths", "magic-wand.tflite", "sine.tflite"]),
        ("tvm", ["--tvm-model-paths", "magic-wand-graph.json"]),
    ],
)
def test_collect_gives_the_corpus(backend, corpus, name, flags):
    models = [corpus / "zephelin/models" / flag for flag in flags[1:]]
    expected = comparable(json.loads((corpus / f"zephelin/live/{name}.tef.json").read_text()))
    server = backend(*flags[:1], *models)
    client = server.viewer()
    server.send(TAG, (corpus / f"zephelin/live/{name}.ctf").read_bytes())
    client.wait_for_count(len(expected))
    assert client.events() == []
    client.succeed("trace.collect")
    assert comparable(client.events()) == expected
    assert [event["name"] for event in client.succeed("trace.metadata")["data"]["events"]] == ["MODEL"] * len(
        models
    )


def test_the_recorded_exchange(backend, corpus):
    """Responses and resets are the same, in the same order; so are the events, in whichever batches."""
    lines = [json.loads(line) for line in (corpus / "zephelin/live/exchange.jsonl").read_text().splitlines()]
    trace = (corpus / "zephelin/live/tflm.ctf").read_bytes()
    server = backend()
    connection = server.websocket()

    def digest(frame, events):
        """None for what is incidental."""
        if frame.startswith(("0", "40")):
            return re.sub(r'"sid":"[^"]+"|,"maxPayload":\d+', "", frame)
        if frame == "2":
            return None
        name, data = json.loads(frame[2:])
        if data.get("method") == "trace.events":
            assert set(data["params"]) - {"overlap_count"} == {"events", "total_count"}
            events += data["params"]["events"]
        if data.get("method") in ("trace.events", "trace.status"):
            return None
        text = json.dumps([name, data])
        return re.sub(r'(?<=port )\d+|(?<=Logic Error: )(?!Already)[^"]+', "", text)

    theirs, ours = [], []
    for line in lines:
        if line["dir"] == "client":
            connection.send(line["frame"])
        elif line["dir"] == "tcp":
            span = re.search(r"bytes (\d+) to (\d+)", line["note"])
            server.send(trace[int(span[1]) : int(span[2])] if span else TAG)
        elif expected := digest(line["frame"], theirs):
            while not (got := digest(connection.recv(), ours)):
                pass
            assert got == expected
    assert len(comparable(theirs)) == 60
    assert comparable(ours) == comparable(theirs)
    assert thread_names(ours) == thread_names(theirs)
    assert connection.recv() == ""  # closed, after the client's "41"


def test_viewers_share_the_state(backend):
    server = backend()
    first, second = server.viewer(), server.viewer()
    server.send(TAG, scopes(2))
    first.succeed("trace.collect")
    assert first.notified("trace.events")[-1]["overlap_count"] == 0
    assert second.wait_for_events(4) == first.events()

    second.succeed("trace.stream_start")
    assert first.call("trace.collect")["result"]["message"] == "Can't collect data while streaming."
    first.succeed("trace.reset")
    server.send(scopes(1, first=2))
    until(lambda: [event["ts"] for event in second.events()] == [3000, 3001])

    first.succeed("trace.disconnect")
    until(lambda: second.events() == [])
    first.succeed("trace.connect")
    server.send(scopes(3, first=3))
    second.wait_for_count(6)
    assert second.events() == []  # streaming has stopped


def test_only_clients_that_answer_pings_stay(backend):
    server = backend("--ping-interval", 0.2, "--ping-timeout", 4)
    clients = [server.client(*client.values) for client in CLIENTS]
    silent = server.websocket()
    silent.send("40")
    assert sorted(packet[0] for packet in packets_until_closed(silent)) == ["0", "2", "4"]
    for client in clients:
        client.succeed("trace.connect")


def test_long_polling_keeps_its_rules(backend):
    server = backend()

    def ask(query, body=None):
        url = f"{server.url}socket.io/?{query}"
        return requests.request("GET" if body is None else "POST", url, data=body, timeout=PATIENCE)

    def session():
        return "EIO=4&transport=polling&sid=" + json.loads(ask("EIO=4&transport=polling").text[1:])["sid"]

    for query, code in [
        ("EIO=3&transport=polling", 5),
        ("EIO=4&transport=pigeon", 0),
        ("EIO=4&transport=polling&sid=none", 1),
        ("EIO=4&transport=websocket", 3),
    ]:
        assert (ask(query).status_code, ask(query).json()["code"]) == (400, code)

    query = session()
    assert ask(query, "\x1e".join(["40/admin,", "40", "427" + request("trace.connect")[2:]])).text == "ok"
    packets = []
    while len(packets) < 4:
        packets += ask(query).text.split("\x1e")
    assert packets[0] == '44/admin,{"message":"Invalid namespace"}'
    assert packets[2] == "437[]"
    assert '"success"' in packets[3]

    for body, status in [("x", 400), ("", 400), ("4" * 1_000_001, 413)]:
        query = session()
        try:
            assert ask(query, body).status_code == status
        except requests.ConnectionError:  # the server need not read all of it
            assert status == 413
        assert ask(query).status_code == 400


def polling_session(server):
    """Its URL, and its id."""
    url = f"{server.url}socket.io/?EIO=4&transport=polling"
    sid = json.loads(requests.get(url, timeout=PATIENCE).text[1:])["sid"]
    return f"{url}&sid={sid}", sid


def test_a_post_that_overlaps_or_is_cut_short_ends_the_session(backend):
    server = backend("--ping-interval", 1000)

    def unfinished(url):
        connection = http.client.HTTPConnection(server.address, timeout=PATIENCE)
        server.stack.callback(connection.close)
        connection.request("POST", url.split(server.address)[1], b"40", {"Content-Length": "4"})
        return connection

    url, _ = polling_session(server)
    posts = [unfinished(url), unfinished(url)]
    until(lambda: requests.post(url, "6", timeout=PATIENCE).status_code == 400)
    for post in posts:
        post.send(b"{}")
        assert post.getresponse().status == 400
    assert requests.get(url, timeout=PATIENCE).status_code == 400

    url, _ = polling_session(server)
    post = unfinished(url)
    post.sock.shutdown(socket.SHUT_WR)
    assert json.load(post.getresponse())["message"] == "The body is cut short"
    assert requests.get(url, timeout=PATIENCE).status_code == 400


def test_a_client_that_leaves_gets_a_noop_for_its_poll(backend):
    server = backend()

    def leave():
        url, _ = polling_session(server)
        with ThreadPoolExecutor() as pool:
            poll = pool.submit(requests.get, url, timeout=PATIENCE)
            wait([poll], 0.05)
            assert requests.post(url, "1", timeout=PATIENCE).text == "ok"
            return poll.result().ok and poll.result().text  # It is refused if it came second.

    assert until(leave) == "6"


def test_a_post_after_the_upgrade_is_refused(backend):
    server = backend()
    url, sid = polling_session(server)
    connection = server.websocket(f"&sid={sid}")
    for frame in ("2probe", "5", "40"):
        connection.send(frame)
    assert [connection.recv(), connection.recv()[:2]] == ["3probe", "40"]
    assert requests.post(url, request("trace.connect", 1), timeout=PATIENCE).status_code == 400
    connection.send(request("trace.connect", 2))
    assert json.loads(connection.recv()[2:])[1]["id"] == 2


def test_a_malformed_or_early_packet_ends_the_session(backend):
    server = backend("--ping-interval", 1000)
    for frame in ["4abc", "40[]", "41", request("trace.connect")]:
        connection = server.websocket()
        connection.send(frame)
        assert [connection.recv()[0], connection.recv()] == ["0", ""], frame
    for frame in ["4", "42", "42[", "42[]", "42{}", '42abc["a"]', "431", "44{}", '45["a"]', "49"]:
        connection = server.joined()
        connection.send(frame)
        assert connection.recv() == "", frame


def test_a_client_that_only_answers_pings_is_let_go(backend):
    connection = backend("--ping-interval", 0.05, "--ping-timeout", 0.3).websocket()
    for count, packet in enumerate(packets_until_closed(connection)):
        assert packet[0] == ("2" if count else "0") and count < 100
        if packet == "2":
            with contextlib.suppress(ConnectionError):
                connection.send("3")


def test_a_failed_upgrade_leaves_polling_intact(backend):
    server = backend()
    url, sid = polling_session(server)
    probe = server.websocket(f"&sid={sid}")
    probe.send("2probe")
    assert probe.recv() == "3probe"
    probe.ping()  # It is answered once the server has done with the probe.
    assert probe.recv_frame().opcode == websocket.ABNF.OPCODE_PONG
    assert server.websocket(f"&sid={sid}").recv() == ""
    requests.post(url, "40", timeout=PATIENCE)
    assert requests.get(url, timeout=PATIENCE).text == "6"
    probe.close()
    until(lambda: requests.get(url, timeout=PATIENCE).text.startswith('40{"sid"'))


def test_odd_frames_do_no_harm(backend):
    server = backend()
    connection = server.joined()
    for frame in [
        '42["other",1]',
        '42/x,["other"]',
        "41/x,",
        "431[]",
        '451-7["other",{"_placeholder":true}]',
    ]:
        connection.send(frame)
    connection.send_binary(b"\0\xff")
    assert connection.recv() == "437[]"
    connection.send('42["rpc_request",5]')
    assert json.loads(connection.recv()[2:])[1]["error"]["code"] == -32000

    text = request("trace.connect", "an id")
    connection.send_frame(websocket.ABNF.create_frame(text[:9], websocket.ABNF.OPCODE_TEXT, fin=0))
    connection.ping("still there?")
    connection.send_frame(websocket.ABNF.create_frame(text[9:], websocket.ABNF.OPCODE_CONT))
    assert connection.recv_data(control_frame=True) == (websocket.ABNF.OPCODE_PONG, b"still there?")
    assert json.loads(connection.recv()[2:])[1]["id"] == "an id"

    connection.send("4" * 1_000_001)
    assert list(packets_until_closed(connection)) == []


def test_clients_past_the_limit_are_refused(backend):
    server = backend()
    connections = [server.joined() for _ in range(32)]
    with pytest.raises(websocket.WebSocketBadStatusException, match="503"):
        server.websocket()
    connections[0].close()
    until(lambda: requests.get(f"{server.url}socket.io/?EIO=4&transport=polling", timeout=PATIENCE).ok)


@pytest.mark.parametrize("name", ["tflm_profiler", "advanced"])
def test_mock_playback(backend, corpus, name):
    path = corpus / f"zephelin/tef/{name}.json"
    loaded = json.loads(path.read_text())
    events = loaded["traceEvents"] if isinstance(loaded, dict) else loaded
    timed = sorted((event for event in events if "ts" in event), key=lambda event: event["ts"])
    server = backend("--mock-trace-file", path, "--mock-playback-speed", 1e6, metadata=())
    assert server.told["tcp_port"] is None
    client, bystander = server.client(NodeClient), server.client()
    assert client.call("trace.connect") == {"result": {"status": "success", "message": "Connected"}}
    metadata = [event for event in events if "ts" not in event]
    described = client.succeed("trace.metadata")["data"]
    assert described == {"events": metadata, "overlap_count": 0, "total_count": len(metadata)}

    for resets in range(2):
        client.succeed("trace.stream_start")
        assert len(client.notified("trace.reset")) == resets
        until(lambda: len(client.received()) == len(timed))
        assert client.received() == timed
        assert client.notified("trace.events")[-1]["total_count"] == len(timed)
    assert bystander.heard == []
    until(lambda: requests.get(f"{server.url}api/info", timeout=PATIENCE).json()["events"] > 0)


def test_mock_batches_follow_the_speed(backend, tmp_path):
    hour = 3600e6
    events = [{"ph": "B", "name": "a", "tid": 1, "ts": ts} for ts in (16_000, 0, 15_999.5, hour, hour * 1e9)]
    text = json.dumps({"other": [{"ts": 1}], "traceEvents": events}, indent=1).replace(
        "}\n ]\n}", "},\n ]\n}"
    )
    (tmp_path / "mock.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    client = backend("--mock-trace-file=mock.json", "--mock-playback-speed=36000").viewer("stream_start")
    client.wait_for_events(4)
    client.succeed("trace.stream_stop")
    batches = [([e["ts"] for e in n["events"]], n["total_count"]) for n in client.notified("trace.events")]
    assert batches == [([0, 15_999.5], 2), ([16_000], 3), ([hour], 4)]


@pytest.mark.parametrize(
    ("name", "warning"),
    [("absent.json", "No such file or directory; the mock trace is empty"), ("other.json", ".*no event")],
)
def test_a_mock_file_without_events_is_an_empty_trace(backend, tmp_path, name, warning):
    (tmp_path / "other.json").write_text('{"model": 1}')
    server = backend("--mock-trace-file", name, metadata=())
    server.run.err.wait_for(f"{name}: {warning}")
    assert server.viewer("stream_start").succeed("trace.metadata")["data"]["events"] == []
