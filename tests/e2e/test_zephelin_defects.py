"""The faults of Zephelin's own server, each of which `tracewire zephelin` must not have."""

import contextlib
import itertools
import json
import random
import re
import socket
import subprocess
from pathlib import Path

import pytest
import requests
import websocket

from live import PATIENCE, until
from zephelin_peers import (
    MAIN,
    OTHER,
    TAG,
    backend,
    inference,
    isr,
    layer,
    packet,
    pair,
    request,
    scope,
    scopes,
    switch_in,
)

__all__ = ["backend"]


def edges(client):
    return [(event["ph"], event["name"], round(event["ts"] * 1000)) for event in client.events()]


def saved(server, tracewire, tmp_path, command="info"):
    server.stop()
    return json.loads(tracewire(command, tmp_path / server.told["output"], "--json").stdout)


def test_the_tail_arrives_when_the_target_goes_quiet(backend):
    server = backend()
    client = server.viewer("stream_start")
    server.send(TAG, scopes(10))
    assert len(client.wait_for_events(20)) == 20
    server.send(inference(20_000_000, 0)[0], *isr(21_000_000, 22_000_000))  # it hangs in an inference
    client.wait_for_events(23)
    assert edges(client)[-1] == ("E", "isr", 22_000_000)


def test_a_running_board_and_a_lost_byte(backend):
    server = backend()
    client = server.viewer("stream_start")
    server.send(scopes(50)[7:], scopes(1, first=50)[1:], scopes(50, first=51))
    until(lambda: edges(client)[-1:] == [("E", "SCOPE::work", 101_001_000)])
    true = {(ph, "SCOPE::work", n * 1_000_000 + (ph == "E") * 1000) for n in range(1, 102) for ph in "BE"}
    cut = {edge for edge, e in zip(edges(client), client.events(), strict=True) if "incomplete" in e["args"]}
    assert set(edges(client)) - cut <= true and len(cut) <= 1
    assert len(edges(client)) >= 196
    server.run.err.wait_for(r"byte \d+: gap")


def spans(client):
    """(name, begin, end, depth, incomplete), where an E closes the innermost span whatever its name."""
    stack, found = [], []
    for (phase, name, time), event in zip(edges(client), client.events(), strict=True):
        if phase == "B":
            stack.append((name.removeprefix("SCOPE::"), time))
        elif stack:
            found.append((*stack.pop(), time, len(stack), "incomplete" in event["args"]))
    return found


def test_a_lost_end_gives_no_span_the_end_of_another(backend):
    server = backend()
    client = server.viewer("stream_start")
    outer, inner = scope(1000, 9000, "outer"), scope(2000, 6000, "inner")
    before = [outer[0], inner[0], *scope(3000, 4000, "a"), *scope(4500, 5000, "b")]
    server.send(b"".join([TAG, *before, inner[1][1:], *scope(7000, 8000, "c"), outer[1], scopes(20)]))
    until(lambda: edges(client)[-1:] == [("E", "SCOPE::work", 20_001_000)])
    assert spans(client) == [
        ("a", 3000, 4000, 2, False),
        ("b", 4500, 4500, 2, True),  # its end stands next to the damage
        ("inner", 2000, 4500, 1, True),
        ("outer", 1000, 4500, 0, True),
        ("c", 7000, 8000, 0, False),
        *(("work", n * 1_000_000, n * 1_000_000 + 1000, 0, False) for n in range(1, 21)),
    ]


@pytest.mark.parametrize("lost_at", [5, 9, 12, 13, 16])
def test_a_byte_lost_anywhere_in_an_end_leaves_no_span_open(backend, lost_at):
    server = backend()
    client = server.viewer("stream_start")
    begin, end = scope(10_500_000, 10_600_000, "hit")
    server.send(b"".join([TAG, scopes(10), begin, end[:lost_at], end[lost_at + 1 :], scopes(20, first=10)]))
    until(lambda: edges(client)[-1:] == [("E", "SCOPE::work", 30_001_000)])
    assert spans(client)[-1] == ("work", 30_000_000, 30_001_000, 0, False)
    assert all(stop <= 10_600_000 for name, _, stop, _, _ in spans(client) if name == "hit")


def test_a_dropped_link_cuts_a_delayed_layer_inside_its_inference(backend):
    server = backend()
    client = server.viewer("stream_start")
    server.send(TAG, scope(500, 0, "loop")[0], *inference(1000, 9000), layer(2000, 3000, 0)[0])
    server.target.close()
    server.run.err.wait_for("closed by the peer")
    server.plug()
    server.send(scopes(20))
    until(lambda: edges(client)[-1:] == [("E", "SCOPE::work", 20_001_000)])
    assert spans(client)[:4] == [
        ("MODEL::ADD_0_0", 2000, 2000, 2, True),
        ("INFERENCE::MODEL", 1000, 9000, 1, False),
        ("loop", 500, 9000, 0, True),
        ("work", 1_000_000, 1_001_000, 0, False),
    ]


def test_an_event_that_the_metadata_lacks_cuts_no_span(backend):
    server = backend()
    client = server.viewer("stream_start")
    begin, end = scope(6_000_000, 7_000_000, "outer")
    server.send(TAG, scopes(5), begin, packet(0, 0x777, 6_500_000, "BI", 0, 1), end)
    client.wait_for_events(12)
    assert spans(client)[5:] == [("outer", 6_000_000, 7_000_000, 0, False)]


def test_only_a_tag_between_packets_resets_and_the_earlier_run_is_kept(backend, tracewire, tmp_path):
    server = backend()
    client = server.viewer("stream_start")
    server.send(b"*** Booting Zephyr OS ***\r\n", TAG, scopes(3, name=TAG.decode()))
    client.wait_for_events(6)
    assert len(client.notified("trace.reset")) == 1

    server.send(scopes(2, first=3, name="before") + TAG[:5])
    server.drip(*(bytes([byte]) for byte in TAG[5:]))
    server.send(scopes(1, name="after"))
    until(lambda: edges(client) == [("B", "SCOPE::after", 1_000_000), ("E", "SCOPE::after", 1_001_000)])
    zones = saved(server, tracewire, tmp_path, "stats")["zones"]
    counts = {zone["name"].removeprefix("SCOPE::"): zone["count"] for zone in zones}
    assert counts == {TAG.decode(): 3, "before": 2, "after": 1}


def test_the_port_is_open_from_the_start_and_a_reloaded_page_gets_the_history(backend):
    server = backend()
    server.send(TAG, scopes(9, name="earlier run"), TAG, switch_in(1, MAIN, "main"), scopes(5))
    page = server.viewer("stream_start")
    page.wait_for_events(10)
    page.close()
    server.send(scopes(5, first=5))
    reloaded = server.viewer()
    assert reloaded.wait_for_events(20)[:10] == page.events()
    assert reloaded.received()[0]["args"] == {"name": "main"}
    assert reloaded.named("rpc_notification")[0]["method"] == "trace.reset"  # it may have reconnected
    until(lambda: reloaded.call("trace.collect")["result"] == {"status": "success"})
    assert len(reloaded.events()) == 20


def status_of(server, field):
    text = Path(f"/proc/{server.run.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", text)[1])


def test_memory_is_bounded_under_a_stalled_client(backend):
    """Sanitizers keep freed memory for a while, which would count as growth."""
    server = backend("--ping-interval", 1000, ASAN_OPTIONS="quarantine_size_mb=1")
    stalled, watcher = server.joined(), server.joined()
    stalled.send(request("trace.stream_start"))

    def events_until(connection, total):
        count = 0
        while count < total:
            count += connection.recv_data()[1].count(b'"SCOPE::work"')
        return count

    server.send(TAG, scopes(50_000))
    events_until(watcher, 100_000)
    before_kb = status_of(server, "RssAnon")
    server.send(scopes(250_000, first=50_000))  # 100 MB of TEF
    events_until(watcher, 500_000)
    assert status_of(server, "RssAnon") - before_kb < 50_000
    assert events_until(stalled, 600_000) == 600_000


def test_namesakes_stay_apart_and_switches_are_saved(backend, tracewire, tmp_path):
    server = backend()
    client = server.viewer("stream_start")
    server.send(TAG, switch_in(1, MAIN, "worker"), *isr(2, 3), switch_in(4, OTHER, "worker"), *isr(5, 6))
    assert [event["tid"] for event in client.wait_for_events(4)] == [MAIN, MAIN, OTHER, OTHER]
    named = {event["tid"] for event in client.received() if event["args"].get("name") == "worker"}
    assert named == {MAIN, OTHER}
    tracks = saved(server, tracewire, tmp_path)["tracks"]
    assert [track["name"] for track in tracks if track["kind"] == "thread"] == ["worker", "worker"]


def test_tvm_numbers_hold_across_batches(backend):
    server = backend()
    client = server.viewer("stream_start")
    server.send(TAG)
    for turn, model in enumerate(["one", "two", "one"]):
        time = 1000 * (turn + 1)
        begin, end = inference(time, time + 9, model=0)
        first, second = (
            pair(1, 0x102, time + 2 * n + 1, time + 2 * n + 2, "BIBH82s", 0, MAIN, n, 82, tag)
            for n, tag in enumerate([f"tvmgen_{model}_fused_add", f"tvmgen_{model}_fused_mul"])
        )
        server.send(begin, *first)
        client.wait_for_events(6 * turn + 3)
        server.send(*second, end)
    numbers = [re.search(r"MODEL(\w*)", event["name"])[1] for event in client.wait_for_events(18)]
    assert numbers == ["0"] * 6 + ["1"] * 6 + ["0"] * 6
    assert "_tvmgen_prefix" not in json.dumps(client.events())


def delayed_inference(time):
    """Its layers are sent after its end, and after an interrupt that came during the second."""
    begin, end = inference(time, time + 900)
    layers = [*layer(time + 100, time + 200, 0), *layer(time + 300, time + 800, 1)]
    return [begin, *isr(time + 400, time + 500), end, *layers]


def test_delayed_layers_reach_the_viewer_in_order(backend):
    server = backend()
    client = server.viewer("stream_start")
    packets = delayed_inference(1000)
    server.send(TAG, switch_in(1, MAIN, "main"), *packets[:4])
    client.wait_for_events(4)  # They come so late that the view must be built again.
    server.send(*packets[4:])
    client.wait_for_events(8)
    assert [time for _, _, time in edges(client)] == [1000, 1100, 1200, 1300, 1400, 1500, 1800, 1900]
    assert client.received()[0]["args"] == {"name": "main"}

    rng = random.Random(8)
    data = b"".join(b"".join(delayed_inference(1_000_000 * n)) for n in range(1, 500))
    cuts = sorted(rng.sample(range(len(data)), 200))
    server.drip(*(data[start:end] for start, end in itertools.pairwise([0, *cuts, len(data)])))
    assert len(client.wait_for_events(4000)) == 4000
    assert client.dropped() == []


def test_a_clock_that_falls_back_hides_nothing(backend):
    server = backend()
    client = server.viewer("stream_start")
    times = [(2**32 - 50_000_000 + 1_000_000 * n) % 2**32 for n in range(100)]
    server.send(TAG, *(part for time in times for part in scope(time, time + 1000, "work")))
    assert len(client.wait_for_events(200)) == 200
    assert client.dropped() == []
    assert edges(client)[-1][2] == 2**32 + 49_001_000


def test_symbols_are_known_from_the_first_event_and_later_regions_are_named(backend, tmp_path):
    (tmp_path / "build/zephyr").mkdir(parents=True)
    (tmp_path / "app.c").write_text("char early[64], late[64]; void _ZN3app4stepEv(void) {}")
    elf = tmp_path / "build/zephyr/zephyr.elf"
    subprocess.run(["gcc", "-nostdlib", "-static", "-e0", "-o", elf, tmp_path / "app.c"], check=True)
    rows = map(str.split, subprocess.check_output(["nm", elf], text=True).splitlines())
    address = {name: int(value, 16) for value, _, name in rows}

    def region(time, name):
        return packet(0, 0x106, time, "BIIII", 1, address[name], 1, 63, 0)

    def names():
        events = client.succeed("trace.metadata")["data"]["events"]
        return [sorted(event["args"].values()) for event in events if event["name"] == "MEMORY::SYMBOLS"]

    server = backend()
    client = server.viewer("stream_start")
    call = pair(2, 0, 1, 2, "IIBI20s", address["_ZN3app4stepEv"], 0, 0, MAIN, "main")
    server.send(TAG, *call, region(3, "early"))
    assert client.wait_for_events(3)[0]["name"] == "instr::app::step()"
    assert names() == [["early"]]

    server.send(region(4, "late"))  # The viewer asks for names once after each reset.
    assert len(client.wait_for_events(4)) == 4
    assert len(client.notified("trace.reset")) == 2
    assert names() == [["early", "late"]]

    client.succeed("trace.reset")
    assert names() == []


def test_a_reset_forgets_model_numbers_but_not_the_running_thread(backend, corpus):
    models = corpus / "zephelin/models"
    server = backend("--tflm-model-paths", models / "sine.tflite", models / "magic-wand.tflite")
    client = server.viewer("stream_start")
    server.send(TAG, switch_in(1, MAIN, "main"), *inference(2, 3, 0x100), *inference(4, 5, 0x200))
    assert client.wait_for_events(4)[-1]["name"] == "INFERENCE::MODEL1"
    client.succeed("trace.reset")
    server.send(*isr(6, 7), *inference(8, 9, 0x200))
    events = client.wait_for_events(4)
    assert (events[0]["tid"], events[-1]["name"]) == (MAIN, "INFERENCE::MODEL0")


def test_a_restart_of_the_server_keeps_the_earlier_file(backend, tracewire, tmp_path):
    first = backend()
    first.send(TAG, scopes(3))
    first.stop()
    second = backend()
    second.joined()  # SIGTERM does not wait for it.
    second.send(TAG, scopes(4))
    assert [saved(server, tracewire, tmp_path)["events"] for server in (first, second)] == [6, 8]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_foreign_page_is_refused(backend):
    server = backend("--allow-origin", "http://localhost:5173")
    polling = f"{server.url}socket.io/?EIO=4&transport=polling"
    for origin in ["https://example.test", "null", "http://127.0.0.1:1", "http://vscode-webview"]:
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            server.websocket(origin=origin)
        refusal = requests.get(polling, headers={"Origin": origin}, timeout=PATIENCE)
        assert refusal.status_code == 403
        assert "Access-Control-Allow-Origin" not in refusal.headers
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        server.websocket(host="rebound.test", origin="http://rebound.test")
    as_image = {"Sec-Fetch-Site": "cross-site"}
    assert requests.get(polling, headers=as_image, timeout=PATIENCE).status_code == 403

    server.joined(suppress_origin=True)
    for origin in ["vscode-webview://1a2b3c", "http://localhost:5173", f"http://{server.address}"]:
        server.joined(origin=origin)
        answer = requests.get(polling, headers={"Origin": origin}, timeout=PATIENCE)
        assert answer.headers["Access-Control-Allow-Origin"] == origin


def test_a_foreign_page_cannot_use_the_port_of_the_trace(backend):
    server = backend()
    client = server.viewer("stream_start")

    def knock(opening):
        with server.paused():  # A newcomer that is slow to speak passes for a target.
            stray = socket.create_connection(("127.0.0.1", server.told["tcp_port"]), PATIENCE)
            stray.sendall(opening and opening + TAG + scopes(1, name="forged"))
            stray.shutdown(socket.SHUT_WR)
        with stray, contextlib.suppress(ConnectionResetError):  # It is closed with bytes unread.
            stray.recv(1)

    post = b"POST / HTTP/1.1\r\nOrigin: https://example.test\r\n\r\n"
    knock(post)
    server.run.err.wait_for("refused a web browser")
    server.send(scopes(1))
    for opening in [post, b"\x16\x03\x01\x02\x00\x01", b""]:  # nor does any take the target's place
        knock(opening)
    server.send(scopes(1, first=1))
    assert [event["name"] for event in client.wait_for_events(4)] == ["SCOPE::work"] * 4
    assert client.notified("trace.reset") == []
