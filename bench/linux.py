"""What the Linux recorder costs a process, beside Tracy's C++ client on the same workloads."""

import contextlib
import json
import os
import re
import socket
import statistics
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import linux_wire
from linux_recorder import NATIVE, ROOT

SOURCE = ROOT / "bench" / "linux" / "zones.cpp"
TRACY = ROOT / "build" / "peers" / "tracy" / "client"
TRACY_OPTIONS = [
    "-DTRACY_ENABLE",
    "-w",
    f"-I{TRACY}/include/tracy",
    f"-L{TRACY}/lib",
    f"-Wl,-rpath,{TRACY}/lib",
    "-lTracyClient",
]
TRACY_GREETING = b"TracyPrf" + struct.pack("<I", 76)
ZONES = 100_000  # of one burst, which the default buffer holds
BURSTS = 60
STALLED_ZONES = 20_000_000
IDLE_SECONDS = 2
PATIENCE = 30

# Tracy's client broadcasts, so it gets a network of its own.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"]


class Subject:
    """A running workload, and a host that keeps what it is sent."""

    def __init__(self, process: subprocess.Popen[str], is_tracy: bool) -> None:
        self.process, self.port, self.is_tracy = process, 0, is_tracy
        self.received = bytearray()
        self.link = socket.socket()
        self.reader = threading.Thread(target=self.keep, daemon=True)

    def ask(self, word: str, count: int = 1) -> int:
        assert self.process.stdin is not None and self.process.stdout is not None
        print(word, count, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def attach(self, reads: bool = True) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.link.connect_ex(("127.0.0.1", self.port)) != 0 and time.monotonic() < deadline:
            time.sleep(0.01)
        self.link.sendall(TRACY_GREETING if self.is_tracy else linux_wire.attach())
        while len(self.received) < 400:  # more than a greeting, so it records
            self.received += self.link.recv(400)
        if reads:
            self.reader.start()

    def keep(self) -> None:
        with contextlib.suppress(ConnectionError), self.link:
            while data := self.link.recv(1 << 20):
                self.received += data

    def burst(self, word: str) -> int:
        """Nanoseconds of CPU that the traced thread took. It returns when the events have been sent."""
        before, deadline = len(self.received), time.monotonic() + PATIENCE
        took = self.ask(word, ZONES)
        size = before
        while (size != len(self.received) or size < before + 1000) and time.monotonic() < deadline:
            size = len(self.received)
            time.sleep(0.025)
        return took

    def status(self, field: str) -> int:
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        texts = [(task / "status").read_text() for task in tasks]
        numbers = [int(number) for text in texts for number in re.findall(rf"(?m)^{field}:\s+(\d+)", text)]
        return numbers[0] if field.startswith("Vm") else sum(numbers)


@contextlib.contextmanager
def running(binary: Path, *runner: str) -> Iterator[Subject]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    ours = {"TRACEWIRE": "true", "TRACEWIRE_PORT": "0", "TRACEWIRE_EXIT_WAIT": str(PATIENCE)}
    theirs = {"TRACY_PORT": str(port), "TRACY_ONLY_IPV4": "1", "TRACY_NO_SYS_TRACE": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*runner, binary], stdin=pipe, stdout=pipe, text=True, env=os.environ | ours | theirs
    ) as process:
        subject = Subject(process, binary.name == "tracy")
        subject.port = subject.ask("port") or port  # Tracy's client cannot choose one and tell
        yield subject
    if subject.reader.is_alive():
        subject.reader.join(PATIENCE)
    subject.link.close()


def check_recorded(program: Path, subject: Subject, zones: int) -> None:
    if not subject.is_tracy:
        rows = json.loads(subprocess.check_output([program, "stats", "-", "--json"], input=subject.received))
        if (count := sum(row["count"] for row in rows["zones"])) != zones:
            raise RuntimeError(f"{count} of {zones} zones were recorded")


def instructions(program: Path, binary: Path, attached: bool) -> float:
    counts = binary.with_suffix(".callgrind")
    options = ["--quiet", "--tool=callgrind", "--toggle-collect=flat", f"--callgrind-out-file={counts}"]
    with running(binary, "valgrind", *options) as subject:
        if attached:
            subject.attach()
        subject.burst("flat") if attached else subject.ask("flat", ZONES)
    if attached:
        check_recorded(program, subject, ZONES)
    return round(int(re.findall(r"(?m)^summary: (\d+)$", counts.read_text())[0]) / ZONES, 1)


def times(program: Path, binary: Path) -> dict[str, float]:
    with running(binary) as subject:
        subject.attach()
        floors, zones, cpu = [], [], 0
        for _ in range(BURSTS):
            floors.append(subject.ask("floor", ZONES))
            before = subject.ask("cpu")
            zones.append(subject.burst("flat"))
            cpu += subject.ask("cpu") - before
    zone, floor = statistics.median(zones), statistics.median(floors)
    check_recorded(program, subject, BURSTS * ZONES)
    return {
        "zone_ns": round(zone / ZONES, 1),
        "zone_vs_floor": round(zone / floor, 2),
        "process_cpu_ns": round(cpu / BURSTS / ZONES, 1),
    }


def wire_bytes(program: Path, binary: Path) -> float:
    with running(binary) as subject:
        subject.attach()
        for _ in range(5):
            subject.burst("nested")
    check_recorded(program, subject, 5 * ZONES)
    return round(len(subject.received) / 5 / ZONES, 2)


def idle_wakeups(binary: Path, seconds: float = IDLE_SECONDS) -> float:
    with running(binary) as subject:
        time.sleep(seconds / 2)
        before = subject.status("voluntary_ctxt_switches")
        time.sleep(seconds)
        return (subject.status("voluntary_ctxt_switches") - before) / seconds


def stalled_growth_mb(binary: Path) -> float:
    with running(binary) as subject:
        subject.attach(reads=False)
        before = subject.status("VmRSS")
        subject.ask("flat", STALLED_ZONES)
        growth = subject.status("VmHWM") - before
        subject.link.close()
    return round(growth * 1024 / 1e6, 1)


def build_own(folder: Path) -> Path:
    recorder = NATIVE.build()
    return recorder.compile(SOURCE, folder / "own", *recorder.static(), compiler="g++")


def exact_figures(program: Path, binary: Path) -> dict[str, float]:
    own = {} if binary.name == "tracy" else {"off_instr": instructions(program, binary, attached=False)}
    return own | {
        "zone_instr": instructions(program, binary, attached=True),
        "stalled_growth_mb": stalled_growth_mb(binary),
    }


def measure(program: Path, binary: Path) -> dict[str, float]:
    others = {"wire_bytes": wire_bytes(program, binary), "idle_wakeups": idle_wakeups(binary)}
    return exact_figures(program, binary) | times(program, binary) | others


def figures(program: Path, folder: Path) -> dict[str, float]:
    folder = folder / "linux"
    folder.mkdir(exist_ok=True)
    peer_binary = NATIVE.compile(SOURCE, folder / "tracy", *TRACY_OPTIONS, compiler="g++")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tools")}
    own, peer = (
        json.loads(
            subprocess.check_output([*ISOLATED, sys.executable, __file__, program, binary], env=environment)
        )
        for binary in (build_own(folder), peer_binary)
    )
    own["process_cpu_vs_tracy"] = round(own["process_cpu_ns"] / peer["process_cpu_ns"], 2)
    return {f"linux.{key}": value for key, value in own.items()} | {
        f"tracy.linux.{key}": value for key, value in peer.items()
    }


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), Path(sys.argv[2]))))
