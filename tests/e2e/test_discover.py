"""Finding services, and attaching to all of a device, across network namespaces."""

import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import linux
from api_client import Server
from linux_recorder import NATIVE
from linux_subject import SOURCES, Service, Trace, environment
from live import Running, until
from namespaces import DEVICE, door, network

pytest_plugins = ["linux_fixtures", "browsing"]

ANNOUNCE = """
import socket, sys, time
out = socket.socket(type=socket.SOCK_DGRAM)
out.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
while True:
    for datagram in sys.argv[1:]:
        out.sendto(bytes.fromhex(datagram), ("10.9.0.255", 8086))
    time.sleep(0.1)
"""


@pytest.fixture
def networks():
    with network("unshare", "--map-root-user") as host, network(*host, "unshare") as device:
        subprocess.run([*host, *f"ip link add tw type veth peer tw netns {device[-1]}".split()], check=True)
        for number, side in enumerate([host, device], 1):
            script = f"ip address add 10.9.0.{number}/24 dev tw && ip link set tw up"
            script += " && ip route add default dev tw"  # for Tracy's broadcast
            subprocess.run([*side, "sh", "-c", script], check=True)
        yield host, device


def test_both_kinds_are_listed_across_a_network(program, networks, corpus, subject):
    host, device = networks
    camera, _, encoder, model_leaves = json.loads((corpus / "tracy" / "broadcast.json").read_text())
    datagrams = [camera["hex"], encoder["hex"], model_leaves["hex"], "0300", "ff" * 600]
    expected = {("tracy:10.9.0.2:8086", "camera", 4999), ("tracy:10.9.0.2:8088", "encoder", 5008)}
    with contextlib.ExitStack() as stack:
        stack.enter_context(Running(*device, sys.executable, "-c", ANNOUNCE, *datagrams))
        stack.enter_context(Service(*device, *subject, port=7360))  # on the device's loopback, so unseen
        places = [(device, "0.0.0.0", "10.9.0.2")] * 8 + [(host, "127.0.0.1", "127.0.0.1")]
        for port, (side, bound, seen) in enumerate(places, 7340):
            service = stack.enter_context(Service(*side, *subject, port=port, address=bound))
            expected.add((f"tcp:{seen}:{port}", "subject", service.process.pid))
        listed = set()

        def is_all_listed():
            output = subprocess.check_output([*host, program, "discover", "--json", "-s", "1"])
            listed.clear()
            listed.update((row["source"], row["name"], row["pid"]) for row in json.loads(output)["services"])
            return listed == expected

        until(is_all_listed, lambda: str(listed ^ expected))
        until(
            lambda: b"tcp:10.9.0.2:7347" in subprocess.check_output([*host, program, "discover", "-s", "1"])
        )


@pytest.fixture
def start(subject):
    with contextlib.ExitStack() as stack:
        yield lambda side, name, port, **options: stack.enter_context(
            Service(*side, *subject, name=name, port=port, **{"address": "0.0.0.0", **options})
        )


def speak(service, text):
    service.wait_until_recording()
    service.ask(f"say {text}")


def test_all_follows_restarts_and_leaves_other_devices_alone(program, tracewire, networks, start, tmp_path):
    host, device = networks
    camera, bystander = start(device, "camera", 7340, token="key"), start(host, "bystander", 7340)
    locked = start(device, "locked", 7345, token="another")
    saved = tmp_path / "all.twt"
    devices = ["--all", DEVICE, "misspelt"]
    with Running(*host, program, "record", *devices, "--service-token", "key", "-o", saved) as run:
        speak(camera, "first life")
        speak(start(device, "model", 7341), "late")
        for port in 7340, 7342:
            camera.exit()
            speak(camera := start(device, "camera", port), f"again at {port}")
        run.err.wait_for("refuses this --service-token")
        assert (bystander.ask("recording"), locked.ask("recording")) == (0, 0)
        run.stop()
    assert re.findall("found no service on (.*?);", run.err.text) == ["misspelt"]
    trace = Trace(tracewire, saved)
    assert trace.texts() == ["first life", "late", "again at 7340", "again at 7342"]
    assert [run["firmware"].split()[0] for run in trace.info["runs"]] == [
        "camera",
        "model",
        "camera",
        "camera",
    ]
    assert {run["alignment"]["clock"] for run in trace.info["runs"]} == {1}


def test_all_alone_is_this_machine_with_each_service_once(program, tracewire, networks, start, tmp_path):
    host, device = networks
    far = start(device, "far", 7340)
    record = [*host, program, "record", "--all", "-o", tmp_path / "own.twt"]

    def suggests_the_device():
        done = subprocess.run([*record, "-s", "0.5"], capture_output=True, text=True)
        assert done.returncode == 1 and "--all found no service on localhost" in done.stderr
        return f"--all {DEVICE} attaches to them" in done.stderr

    until(suggests_the_device)
    with Running(*record) as run:
        speak(start(host, "near", 7341), "at two addresses")
        speak(start(host, "near", 7342, address="127.0.0.1"), "at one")
        assert far.ask("recording") == 0
        run.stop()
    assert run.err.text.count("connected to") == 2 and "found no service" not in run.err.text
    assert Trace(tracewire, tmp_path / "own.twt").texts() == ["at two addresses", "at one"]


@pytest.mark.once
@pytest.mark.peer("tracy")
def test_one_click_attaches_to_both_kinds(program, networks, start, browse, tmp_path):
    host, device = networks
    options = [*linux.TRACY_OPTIONS, *NATIVE.build().static()]
    tracy = NATIVE.compile(SOURCES / "with_tracy.cpp", tmp_path / "lidar", *options, compiler="g++")
    variables = environment(on="false") | {"TRACY_NO_EXIT": "1", "TRACY_NO_SYS_TRACE": "1"}
    camera = start(device, "<b>camera", 7340)
    with (
        door(host) as port,
        Running(*device, tracy, env=variables) as lidar,
        Running(*host, program, "view", "--port", port, "--no-open", cwd=tmp_path) as run,
    ):
        server = Server(run)
        viewer = browse(server)
        rows = viewer.page.get_by_role("table", name="Services").locator("tbody tr")
        expect(rows.locator("td:nth-child(1)")).to_have_text(["<b>camera", "lidar"])
        expect(rows.locator("td:nth-child(5)")).to_have_text(["free", "free"])
        assert server.api("status")["links"] == []

        viewer.button("Attach to all").click()
        speak(camera, "hello")
        lidar.wait()
        start(device, "model", 7341).wait_until_recording()
        expect(rows.locator("td:nth-child(1)")).to_have_text(["<b>camera", "model"])
        expect(rows.locator("td:nth-child(5)")).to_have_text(["attached", "attached"])
        expect(viewer.lane(f"tcp:{DEVICE}:7341 · model")).to_be_visible()
        runs = until(lambda: len(runs := server.api("info")["runs"]) == 3 and runs)
        assert sorted(run["format"] for run in runs) == ["tracewire-linux", "tracewire-linux", "tracy"]
        assert len({run["alignment"]["clock"] for run in runs}) == 1
        run.stop()


@pytest.mark.once
def test_settings_and_names_do_not_pass_to_the_next_service_at_a_port(
    program, networks, start, browse, tmp_path
):
    host, device = networks
    first, second = f"tcp:{DEVICE}:7340", f"tcp:{DEVICE}:7341"
    view = [program, "view", "--all", DEVICE, "--target-level", "debug", "--no-open"]
    with door(host) as port, Running(*host, *view, "--port", port, cwd=tmp_path) as run:
        server = Server(run)

        def states(*keys):
            controls = [link["control"] or {} for link in server.api("status")["links"]]
            return [tuple(map(control.get, keys)) for control in controls]

        speak(camera := start(device, "camera", 7340), "first life")
        speak(encoder := start(device, "encoder", 7341), "first life")
        until(lambda: states("recording") == [(True,), (True,)])
        for name, value in ("target-level", "error"), ("recording", "off"):
            server.api("control", "POST", source=first, name=name, value=value)
        until(lambda: states("recording", "pending")[0] == (False, False))
        camera.exit()
        until(lambda: states("listens")[0] == (False,))
        camera = start(device, "camera", 7340)
        until(lambda: states("listens")[0] == (True,))
        assert states("recording", "pending", "level")[0] == (False, False, "error")

        camera.exit()
        encoder.exit()
        for service in start(device, "encoder", 7340), start(device, "camera", 7341):
            speak(service, "swapped")
            for _ in range(3):
                service.ask("frame")
            service.exit()
        run.err.wait_for("encoder has taken the port of camera")
        ended = [("encoder", "debug", False), ("camera", "debug", False)]
        until(lambda: states("service", "level", "listens") == ended)

        viewer = browse(server)
        expect(viewer.lane(f"{first} · camera, encoder")).to_be_visible()
        expect(viewer.lane(f"{second} · encoder, camera")).to_be_visible()
        viewer.tab("Target")
        expect(viewer.page.locator(".target h3")).to_have_text([f"{first} · encoder", f"{second} · camera"])
        viewer.tab("Frames")
        expect(viewer.page.get_by_label("Frame set").locator("option")).to_contain_text(
            [f"encoder, {first}, run 2", f"camera, {second}, run 2"]
        )
        run.stop()


@pytest.mark.once
def test_a_service_that_refuses_is_left_in_peace_until_it_restarts(
    program, networks, start, browse, tmp_path
):
    host, device = networks
    locked = start(device, "locked", 7340, token="key")

    def connections():
        lines = Path(f"/proc/{locked.process.pid}/net/snmp").read_text().splitlines()
        names, values = (line.split() for line in lines if line.startswith("Tcp:"))
        return int(values[names.index("PassiveOpens")])

    with (
        door(host) as port,
        Running(*host, program, "view", "--all", DEVICE, "--port", port, "--no-open", cwd=tmp_path) as run,
    ):
        run.err.wait_for("needs its TRACEWIRE_TOKEN")
        until(lambda: connections() >= 2)
        viewer = browse(Server(run))
        speak(start(device, "other", 7341), "found by a later question")
        assert connections() == 3
        viewer.tab("Services")
        states = viewer.page.get_by_role("table", name="Services").locator("tbody td:nth-child(5)")
        expect(states).to_contain_text(["needs its TRACEWIRE_TOKEN", "attached"])
        assert (connections(), run.err.text.count(f"tcp:{DEVICE}:7340: ")) == (3, 2), run.err.text

        assert [locked.ask(line) for line in ("stop", "token", "start")] == [0, 1, 1]
        speak(locked, "the same process, with no token")
        run.stop()


def test_all_moves_to_the_address_that_still_answers(program, tracewire, networks, start, tmp_path):
    """The recorder's stop ends the connection, which would otherwise take half a minute to time out."""
    host, device = networks
    camera, saved, other = start(device, "camera", 7340), tmp_path / "moved.twt", "10.9.1.2"

    def ip(side, words):
        subprocess.run([*side, "ip", *words.split()], check=True)

    def move(*changes):
        camera.ask("stop")
        for words in changes:
            ip(device, words)
        assert camera.ask("start") == 1

    ip(host, f"link add spare type veth peer spare netns {device[-1]}")
    ip(host, "address add 10.9.1.1/24 dev spare")
    for side in host, device:
        ip(side, "link set spare up")
    with Running(*host, program, "record", "--all", DEVICE, other, "-o", saved) as run:
        speak(camera, "at the first")
        move(f"address del {DEVICE}/24 dev tw", f"address add {other}/24 dev spare")
        speak(camera, "at the second")
        run.err.wait_for(f"{DEVICE}:7340: the service is now reached at {other}")
        move(f"address del {other}/24 dev spare", f"address add {DEVICE}/24 dev tw")
        speak(camera, "at the first again")
        run.err.wait_for(f"{other}:7340: the service is now reached at {DEVICE}")
        run.stop()
    trace = Trace(tracewire, saved)
    assert trace.texts() == ["at the first", "at the second", "at the first again"]
    assert [run["source"] for run in trace.info["runs"]] == [f"tcp:{DEVICE}:7340", f"tcp:{other}:7340"]
