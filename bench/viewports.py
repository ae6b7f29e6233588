"""Asks `tracewire view` what the viewer asks, and times the answers."""

import http.client
import json
import random
import re
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PIXELS = 2000
ROWS = 64  # a screenful
NARROWEST_NS = 10_000
SPAN = struct.Struct("<8d")  # docs/http-api.md


class Viewing:
    def __init__(self, pid: int, port: int) -> None:
        self.pid = pid
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        info = json.loads(self.get("/api/info"))
        self.start_ns: int = info["start_ns"]
        self.end_ns: int = info["end_ns"] + 1
        self.rows = [row for track in info["tracks"] for row in rows_of(track)]

    def get(self, path: str) -> bytes:
        self.connection.request("GET", path)
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {body!r}")
        return body

    def draw(self, start_ns: int, end_ns: int, rows: list[str]) -> bytes:
        resolution_ns = max(1, (end_ns - start_ns) // PIXELS)
        where = f"start_ns={start_ns}&end_ns={end_ns}&resolution_ns={resolution_ns}"
        return self.get(f"/api/timeline?{where}&rows={','.join(rows)}")

    def time_random_viewport(self, chance: random.Random) -> float:
        """Milliseconds. Every octave of zoom is as likely, as is every place in time and among the rows."""
        whole = self.end_ns - self.start_ns
        width = int(NARROWEST_NS * (whole / NARROWEST_NS) ** chance.random())
        start_ns = self.start_ns + chance.randint(0, whole - width)
        top = chance.randint(0, max(0, len(self.rows) - ROWS))
        began = time.perf_counter()
        self.draw(start_ns, start_ns + width, self.rows[top : top + ROWS])
        return (time.perf_counter() - began) * 1000

    def longest_from_afar(self, depth: int) -> list[float]:
        """For each item at this depth when the whole trace is in view, the duration of its longest span."""
        rows = [row for row in self.rows if re.fullmatch(rf"spans\.\d+\.{depth}", row)]
        answers = (
            self.draw(self.start_ns, self.end_ns, rows[at : at + ROWS]) for at in range(0, len(rows), ROWS)
        )
        return [item[5] for answer in answers for item in SPAN.iter_unpack(answer.split(b"\n", 1)[1])]

    def peak_mb(self) -> float:
        (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return int(peak) / 1024


def rows_of(track: dict[str, Any]) -> list[str]:
    if track["kind"] == "counter":
        return [f"counter.{track['id']}"]
    return [f"marks.{track['id']}", *(f"spans.{track['id']}.{depth}" for depth in range(track["depth"]))]


@contextmanager
def viewing(program: Path, trace: Path) -> Iterator[Viewing]:
    command = [str(program), "view", str(trace), "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            ports = (
                port for line in server.stdout or [] for port in re.findall(r"http://[\d.]+:(\d+)", line)
            )
            yield Viewing(server.pid, int(next(ports)))
        finally:
            server.terminate()


def time_to_open(program: Path, trace: Path) -> float:
    """Milliseconds from starting the program to having the whole trace's first screenful."""
    began = time.perf_counter()
    with viewing(program, trace) as view:
        view.draw(view.start_ns, view.end_ns, view.rows[:ROWS])
        return (time.perf_counter() - began) * 1000


def p99(values: list[float]) -> float:
    return sorted(values)[(len(values) * 99 + 99) // 100 - 1]
