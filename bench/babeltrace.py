"""What the CTF benchmarks share: the synthetic workload, and CPU time beside babeltrace2's."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

SHARED = Path(__file__).resolve().parent.parent.parent / "shared"
GENERATOR = SHARED / "tools" / "make_zephelin_ctf.py"
EVENTS = 2_000_000
ROUNDS = 5


def generate(folder: Path, layout: str, *options: str) -> Path:
    """A folder with the metadata and the workload, which is `trace` unless the options split it."""
    if not (folder / "metadata").exists():
        folder.mkdir(parents=True, exist_ok=True)
        words = ["-n", str(EVENTS), "--layout", layout, *options]
        subprocess.run([sys.executable, GENERATOR, folder / "trace", *words], check=True)
        shutil.copyfile(SHARED / "corpus" / "zephelin" / layout / "metadata", folder / "metadata")
    return folder


def reap(process: subprocess.Popen[bytes]) -> float:
    """Wait for its success, and return its CPU seconds, user and system."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: Sequence[str | Path]) -> float:
    return reap(subprocess.Popen(command, stdout=subprocess.DEVNULL))


def decode(folder: Path) -> float:
    """babeltrace2's CPU seconds for decoding into its dummy sink."""
    return cpu_seconds(["babeltrace2", folder, "--output-format=dummy"])


def rates(*runs: Callable[[], float]) -> list[float]:
    """Events per CPU second in the best round of each. They take turns, so all meet the same load."""
    rounds = [[run() for run in runs] for _ in range(ROUNDS)]
    return [EVENTS / min(seconds) for seconds in zip(*rounds, strict=True)]
