"""Whether time is linear and memory flat: in the number of zones, and with many threads, names or levels.

Usage: scale.py PROGRAM FOLDER ZONES [COMMAND...]    one size alone, such as a billion

A COMMAND is convert, stats, explain or the format of an export. For the plain shape, exports.py has those.
"""

import json
import random
import shutil
import subprocess
import sys
from dataclasses import astuple, replace
from pathlib import Path

import exports
import workload
from viewports import p99, time_to_open, viewing
from workload import Cost, Shape

SIZES = {"1m": 1_000_000, "10m": 10_000_000, "100m": 100_000_000}
SHAPES = {
    "threads": Shape(0, threads=10_000),
    "names": Shape(0, names=100_000),
    "depth": Shape(0, depth=1000, names=1016),
}
COMMANDS = ["convert", "stats", "explain"]
VIEWPORTS = 200


def cost_of(program: Path, trace: Path, shape: Shape, command: str) -> Cost:
    if command == "stats":
        return workload.cost_of([program, "stats", trace])
    if command == "explain":
        explain = [str(program), "explain", str(trace), "request"]
        innermost = "multiply" if shape.depth == Shape.depth else f"step {shape.depth - 1}"
        if f"50.00 ms in {innermost}" not in subprocess.check_output(explain, text=True):
            raise RuntimeError(f"{trace}: explain does not find the slow zone")
        return workload.cost_of(explain)
    scratch = trace.parent / "scale"
    scratch.mkdir(exist_ok=True)
    try:
        if command in exports.FORMATS:
            return workload.cost_of([program, "convert", trace, "--to", command, "-o", scratch / "out"])
        with (scratch / "in.twl").open("wb") as raw:
            subprocess.run(
                [workload.generator(trace.parent), *map(str, astuple(shape))], stdout=raw, check=True
            )
        return workload.cost_of([program, "convert", scratch / "in.twl", "-o", scratch / "out.twt"])
    finally:
        shutil.rmtree(scratch)


def measure(program: Path, folder: Path, shape: Shape, commands: list[str]) -> dict[str, float]:
    trace = workload.path_for(folder, shape)
    costs = {"record": workload.record(program, trace, shape)}
    costs |= {command: cost_of(program, trace, shape, command) for command in commands}
    found = {"bytes_per_zone": round(trace.stat().st_size / shape.zones, 2)}
    for command, cost in costs.items():
        found[f"{command}_ns"] = round(cost.cpu_s / shape.zones * 1e9, 1)
        found[f"{command}_mb"] = round(cost.peak_mb, 1)

    found["open_ms"] = round(time_to_open(program, trace), 1)
    chance = random.Random(1)
    with viewing(program, trace) as view:
        found["viewport_p99_ms"] = round(
            p99([view.time_random_viewport(chance) for _ in range(VIEWPORTS)]), 1
        )
        if max(view.longest_from_afar(shape.depth - 1)) != workload.SLOW_NS:
            raise RuntimeError(f"{trace}: the slow zone is not seen from afar")
        found["view_mb"] = round(view.peak_mb(), 1)
    return found


def figures(program: Path, folder: Path) -> dict[str, float]:
    cases = {size: (Shape(zones), COMMANDS) for size, zones in SIZES.items()}
    for name, shape in SHAPES.items():
        for size in ("1m", "10m"):
            cases[f"{name}.{size}"] = replace(shape, zones=SIZES[size]), [*COMMANDS, *exports.FORMATS]
    cases["names.100m"] = replace(SHAPES["names"], zones=SIZES["100m"]), COMMANDS  # its histograms fill late
    found = {}
    for name, (shape, commands) in cases.items():
        for key, value in measure(program, folder, shape, commands).items():
            found[f"scale.{name}.{key}"] = value
    return found


if __name__ == "__main__":
    alone = measure(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), Shape(int(sys.argv[3])), sys.argv[4:])
    print(json.dumps(alone, indent=2))
