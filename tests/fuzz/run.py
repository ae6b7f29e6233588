"""Runs the fuzz targets, and says what each really got. docs/fuzzing.md explains the options."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / folder) for folder in ("tests", "tests/e2e", "tools")]

from seeds import RUNS, Workshop  # noqa: E402

SHORT_RUNS = 200
# These map 4 MiB each time, ask everything, and open several streams.
SLOW_RUNS = {"linux-box": 20, "extremes": 10, "ctf-folder": 30}
LIMITS = [
    "-timeout=60",
    "-rss_limit_mb=2048",
    "-malloc_limit_mb=1024",
    "-print_final_stats=1",
    "-print_funcs=0",
]

# GLib's slice allocator hides memory from ASan.
os.environ |= {"G_SLICE": "always-malloc", "UBSAN_OPTIONS": "print_stacktrace=1"}
os.environ.setdefault("ASAN_OPTIONS", "quarantine_size_mb=32:malloc_context_size=6")


def prepare(program, name, is_short):
    """The command, without its duration. A long run goes on from what earlier ones kept."""
    target, make = RUNS[name]
    shop = Workshop(program.parent / "fuzzing" / name, program)
    seeds, kept = shop.folder / "seeds", shop.folder / ("short" if is_short else "kept")
    for folder in (seeds, shop.folder / "short"):
        shutil.rmtree(folder, ignore_errors=True)
    for folder in (seeds, kept):
        folder.mkdir(exist_ok=True)
    made = list(make(shop))
    for number, seed in enumerate(made):
        (seeds / f"{number:03}").write_bytes(seed)
    command = [program, f"--target={target}", f"--companions={shop.companions}"]
    return shop.folder, command, [kept, seeds, f"-max_len={max(map(len, made)) + 2048}"], len(made)


def fuzz(name, options):
    folder, command, inputs, seed_count = prepare(options.program.resolve(), name, options.short)
    if options.short:
        length = [
            "-seed=1",
            "-keep_seed=1",
            "-reload=0",
            f"-runs={seed_count + SLOW_RUNS.get(name, SHORT_RUNS)}",
        ]
    else:
        length = [f"-max_total_time={options.seconds}"]
    began = time.monotonic()
    with (folder / "log").open("wb") as log:
        arguments = [*command, *inputs, *LIMITS, *length, f"-artifact_prefix={folder}/"]
        _, status, usage = os.wait4(subprocess.Popen(arguments, stderr=log).pid, 0)
    said = (folder / "log").read_text(errors="replace")
    executions = int(([0, *re.findall(r"number_of_executed_units: (\d+)", said)])[-1])
    print(
        f"{name:12} {time.monotonic() - began:7.1f} s wall {usage.ru_utime + usage.ru_stime:7.1f} s CPU "
        f"{executions:10} executions  {'FAILED' if status else 'ok'}",
        flush=True,
    )
    if status != 0:
        lines = [line for line in said.splitlines() if not re.match(r"#\d+\t|INFO|stat::|Base64", line)]
        print(*(line[:200] for line in lines[:40]), sep="\n")
        for found in re.findall(r"Test unit written to (.*)", said):
            print("Repeat it with:", *command, found, flush=True)
    return status == 0 and executions > seed_count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(RUNS)}; by default all")
    parser.add_argument("--seconds", type=int, default=300, help="for each")
    parser.add_argument(
        "--short", action="store_true", help=f"{SHORT_RUNS} mutations each, from a fixed seed"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(RUNS):
        parser.error(f"there is no {', '.join(unknown)}; choose from {', '.join(RUNS)}")
    with ThreadPoolExecutor(options.jobs) as pool:
        return not all(list(pool.map(lambda name: fuzz(name, options), options.names or RUNS)))


if __name__ == "__main__":
    sys.exit(main())
