"""The viewer in headless Chromium: what a frame costs while panning, and how soon live data is on screen."""

import bisect
import json
import re
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

import firmware
import workload

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
SMALL, LARGE = 10**6, 10**8
FRAMES = 120  # at each zoom
SCRIPTS = {"FunctionCall", "RunMicrotasks"}  # events of Chromium's own trace
LIVE_MS, BURST_MS = 10_000, 10
AT_REST = "document.querySelector('canvas').ariaBusy === 'false' && document.querySelector('.lane')"

# At the speed of a held key: a screen in about a second.
PAN = """async frames => {
    const canvas = document.querySelector('canvas');
    for (let frame = 0; frame <= frames; frame++) {
        await new Promise(requestAnimationFrame);
        console.timeStamp('frame');
        canvas.dispatchEvent(new WheelEvent('wheel', {deltaX: canvas.clientWidth / 64, cancelable: true}));
    }
}"""

# A message that is posted while a frame is drawn arrives once that frame has been painted.
WATCH = """() => {
    const [canvas, {port1, port2}] = [document.querySelector('canvas'), new MessageChannel()];
    window.painted = [];
    port2.onmessage = ({data}) => painted.push([Number(data), Date.now()]);
    window.watcher = new MutationObserver(() => port1.postMessage(canvas.dataset.events));
    watcher.observe(canvas, {attributeFilter: ['data-events']});
}"""


@contextmanager
def viewing(browser: Browser, *command: str | Path) -> Iterator[tuple[Page, subprocess.Popen[str]]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, "--no-open", "--port", "0"], stdout=pipe, stderr=pipe, text=True
    ) as server:
        assert server.stdout
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        try:
            page.goto(server.stdout.readline().strip())
            yield page, server
        finally:
            page.close()
            server.terminate()


def wait_for(page: Page, condition: str) -> None:
    while not page.evaluate(f"Boolean({condition})"):
        time.sleep(0.02)


def script_ms_by_frame(trace: bytes) -> list[float]:
    """The CPU time of all scripts from one frame's start to the next: input, answers and drawing."""
    events = json.loads(trace)["traceEvents"]
    marks = [event for event in events if event["name"] == "TimeStamp"]
    starts = sorted(mark["ts"] for mark in marks)
    own = [event for event in events if (event["pid"], event["tid"]) == (marks[0]["pid"], marks[0]["tid"])]
    frames, covered = [0.0] * (len(starts) + 1), 0
    for event in sorted((each for each in own if each["name"] in SCRIPTS), key=lambda each: each["ts"]):
        if event["ts"] >= covered and "dur" in event:
            covered = event["ts"] + event["dur"]
            frames[bisect.bisect(starts, event["ts"])] += event.get("tdur", 0) / 1000
    return frames[1:-1]


def frame_ms(browser: Browser, program: Path, trace: Path) -> float:
    """The 95th percentile, with a quarter of the trace in view, a hundredth of it, and a millisecond."""
    frames = []
    with viewing(browser, program, "view", trace) as (page, _):
        info = page.evaluate("fetch('api/info').then(answer => answer.json())")
        start, whole = info["start_ns"], info["end_ns"] - info["start_ns"]
        for length in whole // 4, whole // 100, 10**6:
            page.evaluate(f"location.hash = 'view={start + whole // 10},{start + whole // 10 + length}'")
            shown = "document.querySelector('canvas').dataset"
            wait_for(page, f"{AT_REST} && {shown}.end - {shown}.start === {length}")
            browser.start_tracing(page=page, categories=["devtools.timeline", "v8.execute"])
            page.evaluate(PAN, FRAMES)
            frames += script_ms_by_frame(browser.stop_tracing())
    return statistics.quantiles(frames, n=20)[-1]


@dataclass
class Burst:
    due_s: float
    data: bytes = b""
    events: int = 0  # of the whole stream, up to its end


def header_of(frame: bytes) -> list[int]:
    """docs/wire-format.md: the last byte of a number is one more than its last seven bits."""
    numbers = re.findall(rb"[\x80-\xff]*[\x01-\x7f]", frame)[:6]
    return [
        sum((byte & 0x7F) << 7 * at for at, byte in enumerate(each[:-1] + bytes([each[-1] - 1])))
        for each in numbers
    ]


def bursts_of(stream: bytes) -> list[Burst]:
    """The stream as a link that is read every BURST_MS would deliver it."""
    bursts = [Burst(0)]
    frames = list(filter(None, stream.split(b"\0")))
    first_clock = header_of(frames[0])[-1]
    for frame in frames:
        _, _, hz, _, events_before, clock = header_of(frame)
        bursts[-1].events = events_before
        seconds = (clock - first_clock) / hz
        if seconds >= bursts[-1].due_s + BURST_MS / 1000:
            bursts.append(Burst(seconds))
        bursts[-1].data += b"\0" + frame + b"\0"
    return bursts[:-1]


def latencies_ms(browser: Browser, program: Path, folder: Path) -> list[float]:
    """The motor example's stream is replayed at its own pace, while Statistics follows it."""
    elf = firmware.build(folder / "motor.elf", firmware.MOTOR, ["-O2", f"-DMOTOR_RUN_MS={LIVE_MS}"])
    bursts = bursts_of(firmware.run(elf).stream.read_bytes())
    command = program, "view", "listen:0", "--elf", elf, "-f", "-o", folder / "live.twt"
    with viewing(browser, *command) as (page, server):
        assert server.stderr
        port = next(found for line in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))[1]
        wait_for(page, "document.body.innerText.includes('Waiting for data')")
        page.evaluate(WATCH)
        sent = []
        with socket.create_connection(("127.0.0.1", int(port))) as link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            began = time.time()
            for burst in bursts:
                time.sleep(max(0, began + burst.due_s - time.time()))
                sent.append(time.time() * 1000)
                link.sendall(burst.data)
            wait_for(page, f"painted.at(-1)?.[0] >= {bursts[-1].events}")
        painted = page.evaluate("painted")
    counts = [events for events, _ in painted]
    shown = [painted[bisect.bisect_left(counts, burst.events)][1] for burst in bursts]
    return [end - start for start, end in zip(sent, shown, strict=True)]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


def figures(program: Path, folder: Path) -> dict[str, float]:
    traces = [workload.trace(program, folder, zones) for zones in (SMALL, LARGE)]
    with chromium() as browser:
        small, large = (frame_ms(browser, program, trace) for trace in traces)
        latencies = latencies_ms(browser, program, folder)
    return {
        "viewer.frame_1m_ms": round(small, 2),
        "viewer.frame_100m_ms": round(large, 2),
        "viewer.frame_100m_vs_1m": round(large / small, 2),
        "viewer.live_latency_ms": round(statistics.median(latencies)),
        "viewer.live_latency_p95_ms": round(statistics.quantiles(latencies, n=20)[-1]),
    }
