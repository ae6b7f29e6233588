"""What `tracewire zephelin` costs while a trace pours in, and while it waits."""

import json
import socket
import subprocess
import time
from pathlib import Path

import babeltrace

IDLE_SECONDS = 5


class Server:
    """A running server, with a target connected to it."""

    def __init__(self, program: Path, workload: Path, output: Path) -> None:
        flags = ["--backend-port=0", "--tcp-server-port=0", "--verbosity=ERROR", "--json", "--force"]
        files = [f"--metadata={workload / 'metadata'}", f"--output={output}"]
        self.process = subprocess.Popen([program, "zephelin", *flags, *files], stdout=subprocess.PIPE)
        assert self.process.stdout is not None
        with self.process.stdout as out:
            port = json.loads(out.readline())["tcp_port"]
        self.target = socket.create_connection(("127.0.0.1", port))

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def stop(self) -> float:
        """Return the CPU seconds of its whole life."""
        with self.target:
            self.target.shutdown(socket.SHUT_WR)
            self.target.recv(1)  # It hangs up when it has read everything.
        self.process.terminate()
        return babeltrace.reap(self.process)


def ingest(program: Path, workload: Path, output: Path) -> float:
    server = Server(program, workload, output)
    with (workload / "trace").open("rb") as trace:
        server.target.sendfile(trace)
    seconds = server.stop()
    saved = json.loads(subprocess.check_output([program, "info", output, "--json"]))["events"]
    if saved != babeltrace.EVENTS:
        raise RuntimeError(f"{output}: has {saved} of {babeltrace.EVENTS} events")
    return seconds


def idle_percent(program: Path, workload: Path, output: Path) -> float:
    """With a target that has sent some events and then fallen silent."""
    server = Server(program, workload, output)
    with (workload / "trace").open("rb") as trace:
        server.target.sendall(trace.read(1 << 16))
    time.sleep(1)
    before = server.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    spent = server.cpu_seconds() - before
    server.stop()
    return 100 * spent / IDLE_SECONDS


def figures(program: Path, folder: Path) -> dict[str, float]:
    wire = babeltrace.generate(folder / "zephelin-wire", "live", "--start-tag")
    split = babeltrace.generate(folder / "zephelin-split", "live", "--split")
    output = folder / "zephelin.twt"
    own, peer = babeltrace.rates(lambda: ingest(program, wire, output), lambda: babeltrace.decode(split))
    return {
        "zephelin.ingest_vs_babeltrace": round(own / peer, 2),
        "zephelin.ingest_events_per_s": round(own),
        "zephelin.idle_cpu_percent": round(idle_percent(program, wire, output), 4),
        "babeltrace2.zephelin.events_per_s": round(peer),
    }
