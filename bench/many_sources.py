"""32 sources at once, as fast as `view` takes them: alone, and under two browsers of which one is stalled."""

import json
import os
import re
import socket
import statistics
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from pathlib import Path

from playwright.sync_api import Browser

import viewer
import workload

SOURCES, ZONES, ROUNDS = 32, 500_000, 3
FIRST_BYTES = 1 << 16  # of each stream, so that the browsers have tracks to show before the clock starts


@dataclass(frozen=True)
class Round:
    events_per_s: float
    ingest_ns: float  # CPU time for each event, of the thread that decodes and writes
    process_ns: float  # and of all threads
    lost: int


def cpu_s(stat: Path) -> float:
    user, system = stat.read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def events_at(url: str) -> int:
    with urllib.request.urlopen(f"{url}api/status") as answer:
        return int(json.load(answer)["events"])


def send_rest(link: socket.socket, stream: Path) -> None:
    with stream.open("rb") as file:
        link.sendfile(file, FIRST_BYTES)
    link.shutdown(socket.SHUT_WR)
    while link.recv(1 << 16):  # until the host has read it all, and hangs up
        pass


def attach(stack: ExitStack, browser: Browser, url: str) -> None:
    pages = [
        stack.enter_context(browser.new_page(viewport={"width": 1920, "height": 1080})) for _ in range(2)
    ]
    for page in pages:
        page.goto(url)
        viewer.wait_for(page, "document.querySelector('.lane')")
    debugger = pages[1].context.new_cdp_session(pages[1])
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")


def events_in(program: Path, trace: Path) -> int:
    return int(json.loads(subprocess.check_output([program, "info", trace, "--json"]))["events"])


def measure(program: Path, stream: Path, expected: int, browser: Browser | None) -> Round:
    output = stream.with_name("many.twt")
    names = [f"listen:127.0.0.{n + 1}:0" for n in range(SOURCES)]
    command = [str(program), "view", *names, "-f", "-o", str(output), "--no-open", "--port", "0"]
    with ExitStack() as stack:
        pipe = subprocess.PIPE
        server = stack.enter_context(subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True))
        stack.callback(server.terminate)
        assert server.stdout and server.stderr
        url = server.stdout.readline().strip()
        places = (found for line in server.stderr if (found := re.search(r"listening on (\S+):(\d+)", line)))
        addresses = [next(places) for _ in names]
        links = [stack.enter_context(socket.create_connection((at[1], int(at[2])))) for at in addresses]
        with stream.open("rb") as file:
            first = file.read(FIRST_BYTES)
        for link in links:
            link.sendall(first)
        if browser:
            attach(stack, browser, url)
        time.sleep(0.3)

        stats = Path(f"/proc/{server.pid}/task/{server.pid}/stat"), Path(f"/proc/{server.pid}/stat")
        events, before, start = (
            expected - events_at(url),
            [cpu_s(stat) for stat in stats],
            time.perf_counter(),
        )
        with ThreadPoolExecutor(SOURCES) as pool:
            list(pool.map(send_rest, links, [stream] * SOURCES))
        wall = time.perf_counter() - start
        ingest, process = (
            (cpu_s(stat) - was) / events * 1e9 for stat, was in zip(stats, before, strict=True)
        )
    lost = expected - events_in(program, output)
    output.unlink()
    return Round(events / wall, ingest, process, lost)


def figures(program: Path, folder: Path) -> dict[str, float]:
    stream = folder / "many.twl"
    with stream.open("wb") as file:
        shape = map(str, astuple(workload.Shape(ZONES)))
        subprocess.run([workload.generator(folder), *shape], stdout=file, check=True)
    expected = SOURCES * events_in(program, stream)
    with viewer.chromium() as browser:
        rounds = [
            [measure(program, stream, expected, each) for each in (None, browser)] for _ in range(ROUNDS)
        ]

    results: dict[str, float] = {"live.lost_events": sum(each.lost for pair in rounds for each in pair)}
    for name, own in zip(("alone", "watched"), zip(*rounds, strict=True), strict=True):
        results[f"live.{name}_mevents_s"] = round(
            statistics.median(each.events_per_s for each in own) / 1e6, 1
        )
        results[f"live.{name}_ingest_ns"] = round(statistics.median(each.ingest_ns for each in own), 1)
        results[f"live.{name}_process_ns"] = round(statistics.median(each.process_ns for each in own), 1)
    ratio = results["live.watched_ingest_ns"] / results["live.alone_ingest_ns"]
    return results | {"live.ingest_watched_vs_alone": round(ratio, 2)}
