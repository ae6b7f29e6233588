"""A Zephelin board on a serial port: through `record` into `zephelin`, and straight into `view`."""

import json
import random

import pytest
import requests

from live import PATIENCE, Port, Running, until
from zephelin_peers import TAG, PythonClient, backend, environment, packet, scopes

__all__ = ["backend"]

BOOT = b"*** Booting Zephyr OS build v4.3.0 ***\r\n" + TAG + packet(3, 1, 0, "Q", 0x3721372137213721)


def edges(events):
    timed = (event for event in events if event["name"] != "thread_name")
    return sorted((round(e["ts"] * 1000), e["tid"], e["ph"], e["name"]) for e in timed)


def trickle(port, data):
    """In the small pieces that a UART gives."""
    sizes = random.Random(len(data))
    while data:
        size = sizes.randrange(1, 64)
        port.send(data[:size])
        data = data[size:]


def zone_counts(tracewire, path):
    return {z["name"]: z["count"] for z in json.loads(tracewire("stats", path, "--json").stdout)["zones"]}


@pytest.mark.parametrize("transport", ["websocket", "polling"])
def test_record_feeds_the_server_across_a_reboot(backend, program, tracewire, corpus, tmp_path, transport):
    first = BOOT + (corpus / "zephelin/live/tflm.ctf").read_bytes()
    second = BOOT + scopes(20)
    expected = edges(json.loads((corpus / "zephelin/live/tflm.tef.json").read_text()))
    server, raw = backend(), tmp_path / "trace.ctf"
    client = server.client(PythonClient, transport)
    client.succeed("trace.stream_start")
    options = ["--raw", raw, "--send-to-remote", f"127.0.0.1:{server.told['tcp_port']}"]
    with Port() as port, Running(program, "record", f"serial:{port.path}@115200", *options) as run:
        run.err.wait_for("connected at")
        trickle(port, first)
        assert edges(client.wait_for_events(len(expected))) == expected
        trickle(port, second)
        until(lambda: len(client.events()) == 40, lambda: len(client.events()))
        run.stop()
    assert [event["ts"] for event in client.events()[::2]] == [1000 * n for n in range(1, 21)]
    assert raw.read_bytes() == first + second

    server.stop()
    saved = tmp_path / server.told["output"]
    info = json.loads(tracewire("info", saved, "--json").stdout)
    assert (len(info["runs"]), info["gaps"]) == (2, 0)
    counts = zone_counts(tracewire, saved)
    assert counts["SCOPE::work"] == 20
    assert counts["SCOPE::read_sensor"] == sum(edge[2:] == ("E", "SCOPE::read_sensor") for edge in expected)


@pytest.mark.parametrize(("kept", "gaps"), [(0, 0), (3, 1), (23, 1), (40, 1), (55, 1)])
def test_a_reboot_is_a_gap_only_if_it_cuts_an_event(tracewire, corpus, tmp_path, kept, gaps):
    raw = tmp_path / "trace.ctf"
    raw.write_bytes(BOOT + scopes(30) + scopes(1, first=30)[:kept] + BOOT + scopes(3))
    options = ["--metadata", corpus / "zephelin/live/metadata", "--json"]
    info = json.loads(tracewire("info", raw, *options).stdout)
    assert (len(info["runs"]), info["gaps"]) == (2, gaps)


def test_a_running_board_without_a_format_gets_a_hint(program, tmp_path):
    with Port() as port, Running(program, "record", f"serial:{port.path}", "-o", tmp_path / "run.twt") as run:
        run.err.wait_for("connected at")
        port.send(scopes(100))
        run.err.wait_for("no trace so far.*--format ctf")


def test_view_needs_only_the_port_and_zephyr_base(program, tracewire, corpus, tmp_path):
    text = (corpus / "zephelin/live/metadata").read_text()
    cut = text.rindex("stream {")
    for path, part in [
        ("zephyr/subsys/tracing/ctf/tsdl/metadata", text[:cut]),
        ("zephelin/zpl/metadata", text[cut:]),
    ]:
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(part)
    env, saved = environment(ZEPHYR_BASE=str(tmp_path / "zephyr")), tmp_path / "run.twt"
    options = ["--port", 0, "--no-open", "--json", "-o", saved]
    with Port() as port, Running(program, "view", f"serial:{port.path}", *options, env=env) as run:
        url = json.loads(run.out.wait_for(r".*\n")[0])["url"]
        run.err.wait_for("connected at")
        trickle(port, BOOT + scopes(20))
        until(lambda: requests.get(f"{url}api/info", timeout=PATIENCE).json()["events"] == 1 + 40)
        run.stop()
    assert zone_counts(tracewire, saved) == {"SCOPE::work": 20}
