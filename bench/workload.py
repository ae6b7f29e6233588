"""Traces of any size: a seeded imitation of a Linux service (store/workload.c), piped through `record`.

Usage: workload.py PROGRAM OUTPUT.twt ZONES [THREADS [NAMES [DEPTH [SEED]]]]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from subprocess import DEVNULL
from typing import IO

ROOT = Path(__file__).resolve().parent.parent
SLOW_NS = 50_000_000  # the one slow zone: the innermost of its job, "multiply" at the default depth


@dataclass(frozen=True)
class Shape:
    zones: int
    threads: int = 4
    names: int = 16
    depth: int = 5
    seed: int = 1


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float


def generator(folder: Path) -> Path:
    program, source = folder / "workload", ROOT / "bench" / "store" / "workload.c"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        include = f"-I{ROOT / 'recorder' / 'include'}"
        subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", include, source, "-o", program], check=True)
    return program


def path_for(folder: Path, shape: Shape) -> Path:
    return folder / f"workload-{'-'.join(map(str, astuple(shape)))}.twt"


def cost_of(command: Sequence[str | Path], stdin: IO[bytes] | None = None) -> Cost:
    """GNU time starts the command, as a child of Python would inherit Python's peak of memory."""
    reader, writer = os.pipe()
    timed = ["/usr/bin/time", "-o", f"/dev/fd/{writer}", "-f", "%M", *command]
    start = time.perf_counter()
    with os.fdopen(reader) as report, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(timed, stdin=stdin, stdout=DEVNULL, stderr=log, pass_fds=[writer])
        os.close(writer)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            log.seek(0)
            raise RuntimeError(f"{command}: {log.read().decode()}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, int(report.read()) / 1024)


def record(program: Path, output: Path, shape: Shape) -> Cost:
    """What it costs `record`, without the generator, which is built beside the output."""
    command = [str(generator(output.parent)), *map(str, astuple(shape))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as source:
        return cost_of([program, "record", "-", "-f", "-o", output], source.stdout)


def trace(program: Path, folder: Path, zones: int) -> Path:
    """A trace of the default shape. One that this build has left in the folder serves again."""
    path = path_for(folder, Shape(zones))
    if not path.exists() or path.stat().st_mtime < program.stat().st_mtime:
        record(program, path, Shape(zones))
    return path


if __name__ == "__main__":
    print(record(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), Shape(*map(int, sys.argv[3:]))))
