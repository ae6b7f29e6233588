"""Discovery broadcasts, so it runs only in networks that these tests make."""

import contextlib
import json
import subprocess
import sys

import pytest

from linux_recorder import NATIVE
from linux_subject import SOURCES, Service
from live import Running, until

ANNOUNCE = """
import socket, sys, time
out = socket.socket(type=socket.SOCK_DGRAM)
out.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
while True:
    for datagram in sys.argv[1:]:
        out.sendto(bytes.fromhex(datagram), ("10.9.0.255", 8086))
    time.sleep(0.1)
"""


@contextlib.contextmanager
def network(*unshare):
    script = "ip link set lo up && echo ready && cat"
    with Running(*unshare, "--net", "sh", "-c", script, stdin=subprocess.PIPE) as holder:
        holder.out.wait_for("ready")
        yield ["nsenter", "--preserve-credentials", "--user", "--net", "--target", str(holder.process.pid)]


@pytest.fixture
def networks():
    with network("unshare", "--map-root-user") as host, network(*host, "unshare") as device:
        subprocess.run([*host, *f"ip link add tw type veth peer tw netns {device[-1]}".split()], check=True)
        for number, side in enumerate([host, device], 1):
            script = f"ip address add 10.9.0.{number}/24 dev tw && ip link set tw up"
            subprocess.run([*side, "sh", "-c", script], check=True)
        yield host, device


def test_both_kinds_are_listed_across_a_network(program, networks, corpus, tmp_path):
    host, device = networks
    recorder = NATIVE.build()
    subject = recorder.compile(SOURCES / "subject.c", tmp_path / "subject", *recorder.static())
    camera, _, encoder, model_leaves = json.loads((corpus / "tracy" / "broadcast.json").read_text())
    datagrams = [camera["hex"], encoder["hex"], model_leaves["hex"], "0300", "ff" * 600]
    expected = {("tracy:10.9.0.2:8086", "camera", 4999), ("tracy:10.9.0.2:8088", "encoder", 5008)}
    with contextlib.ExitStack() as stack:
        stack.enter_context(Running(*device, sys.executable, "-c", ANNOUNCE, *datagrams))
        stack.enter_context(Service(*device, subject, port=7360))  # on the device's loopback, so unseen
        places = [(device, "0.0.0.0", "10.9.0.2")] * 8 + [(host, "127.0.0.1", "127.0.0.1")]
        for port, (side, bound, seen) in enumerate(places, 7340):
            service = stack.enter_context(Service(*side, subject, port=port, address=bound))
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
