"""A running tracewire, and the things that feed it. Every wait is for a condition."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
import tty
from pathlib import Path

from wire import I32, Target

PATIENCE = 30
PORT_CLAIMS = []


def free_port():
    """One below those that the kernel hands out. A named socket keeps other test processes off it."""
    lowest_automatic = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    for port in range(lowest_automatic - 1, 1024, -1):
        claim = socket.socket(socket.AF_UNIX)
        with contextlib.suppress(OSError), socket.socket() as trial:
            claim.bind(f"\0tracewire-test-port-{port}")
            trial.bind(("127.0.0.1", port))
            PORT_CLAIMS.append(claim)
            return port
        claim.close()
    raise AssertionError("no port is free")


def until(condition, describe=lambda: ""):
    """Return the first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting: {describe()}"
        time.sleep(0.01)
    return result


class Collector(threading.Thread):
    """Reads a descriptor to its end, and closes it."""

    def __init__(self, fd):
        super().__init__(daemon=True)
        self.fd, self.data = fd, bytearray()
        self.start()

    def run(self):
        with contextlib.suppress(OSError):  # a pty ends in EIO
            while chunk := os.read(self.fd, 1 << 16):
                self.data += chunk
        os.close(self.fd)

    @property
    def text(self):
        return bytes(self.data).decode(errors="replace")

    def wait_for(self, pattern, count=1):
        """Return the `count`th match."""
        until(lambda: len(re.findall(pattern, self.text)) >= count, lambda: f"{pattern!r} in {self.text!r}")
        return list(re.finditer(pattern, self.text))[count - 1]


class Running:
    """One command in the background. With `terminal`, stdout and stderr are one pty."""

    def __init__(self, program, *args, terminal=False, **options):
        pairs = [os.openpty()] * 2 if terminal else [os.pipe(), os.pipe()]
        options = {"stdin": subprocess.DEVNULL, "stdout": pairs[0][1], "stderr": pairs[1][1], **options}
        self.process = subprocess.Popen([program, *map(str, args)], bufsize=0, **options)
        for _, their_end in set(pairs):
            os.close(their_end)
        self.out = Collector(pairs[0][0])
        self.err = self.out if terminal else Collector(pairs[1][0])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def port(self, nth=1):
        return int(self.err.wait_for(r"listening on \S+:(\d+)\s", nth)[1])

    def connect(self, nth=1):
        return socket.create_connection(("127.0.0.1", self.port(nth)), PATIENCE)

    def wait(self, status=0):
        self.process.wait(PATIENCE)
        self.out.join(PATIENCE)
        self.err.join(PATIENCE)
        assert self.process.returncode == status, self.err.text

    def stop(self, number=signal.SIGINT, status=0):
        self.process.send_signal(number)
        self.wait(status)

    def messages(self):
        """What `log --json` has printed, as (time_ns, text)."""
        return messages(self.out.text)


def messages(json_lines):
    return [(line["time_ns"], line["text"]) for line in map(json.loads, json_lines.splitlines())]


class Board:
    """A target whose nth message is "count n", at n milliseconds."""

    def __init__(self, elf, word="count"):
        self.target, self.word, self.count = Target(), word, 0
        self.site = self.target.log(f"{word} %d", I32)
        self.elf = self.target.write_elf(elf)

    def say(self, count=1):
        """The bytes of the next messages."""
        for _ in range(count):
            self.count += 1
            self.target.event(self.count * 1000, self.site, self.count)
        return self.target.take()

    def said(self):
        return [(n * 1_000_000, f"{self.word} {n}") for n in range(1, self.count + 1)]


class Port:
    """A pty, as an emulator offers one. It starts with line editing on unless `raw` is set."""

    def __init__(self, link=None, raw=False):
        self.master, self.slave = os.openpty()
        self.path = os.ttyname(self.slave)
        self.open = True
        if raw:
            tty.setraw(self.slave)
        if link is not None:
            link.with_suffix(".new").symlink_to(self.path)
            link.with_suffix(".new").replace(link)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()

    def send(self, data):
        while data:
            data = data[os.write(self.master, data) :]

    def unplug(self):
        if self.open:
            self.open = False
            os.close(self.master)
            os.close(self.slave)


def reserved_port(family=socket.AF_INET, host="127.0.0.1"):
    """A socket that refuses connections until it is told to listen."""
    server = socket.socket(family)
    server.settimeout(PATIENCE)
    server.bind((host, 0))
    return server
