"""Measures the figures of the named groups, or of all. Prints each beside its limit and its peer's, and adds
them to a flat JSON file.

Usage: run.py PROGRAM OUTPUT.json [GROUP...]
"""

import importlib
import json
import sys
from pathlib import Path

import babeltrace
from limits import FLOORS, LIMITS, TIMED_LIMITS

GROUPS = [
    "m3",
    "cpus",
    "worst",
    "black_box",
    "functions",
    "rtos",
    "linux",
    "tracy",
    "defmt",
    "ctf",
    "zephelin",
    "store",
    "viewer",
    "live",
    "scale",
    "exports",
    "explain",
    "diff",
]
MODULES = {"live": "many_sources"}  # where the name is not the group's
NEED_THE_GENERATOR = {"ctf", "zephelin"}
PEERS = ["barectf", "tracy"]


def measure(groups: list[str], program: Path, folder: Path) -> dict[str, float]:
    figures: dict[str, float] = {}
    for group in groups:
        if group in NEED_THE_GENERATOR and not babeltrace.GENERATOR.exists():
            print(f"{babeltrace.GENERATOR} is absent, so {group} is left out", file=sys.stderr)
        else:
            print(f"measuring {group}", file=sys.stderr)
            figures |= importlib.import_module(MODULES.get(group, group)).figures(program, folder)
    return figures


def main(program: Path, output: Path, groups: list[str]) -> int:
    if unknown := [group for group in groups if group not in GROUPS]:
        print(f"{unknown[0]}: no such group; there are {', '.join(GROUPS)}", file=sys.stderr)
        return 2
    folder = output.resolve().parent / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    figures = measure(groups or GROUPS, program.resolve(), folder)
    earlier = json.loads(output.read_text()) if groups and output.exists() else {}
    output.write_text(json.dumps(earlier | figures, indent=2) + "\n")

    limits = LIMITS | TIMED_LIMITS
    missed = [key for key, limit in limits.items() if figures.get(key, limit) > limit]
    missed += [key for key, floor in FLOORS.items() if figures.get(key, floor) < floor]
    bounds = limits | {key: f">= {floor}" for key, floor in FLOORS.items()}
    of_peers = {
        f"{peer}.{key}": (key, peer) for peer in PEERS for key in figures if f"{peer}.{key}" in figures
    }
    beside = {key: f"{figures[own]:9} {peer}" for own, (key, peer) in of_peers.items()}
    print(f"{'key':40}{'figure':>11}{'limit':>9}{'peer':>9}")
    for key, value in figures.items():
        if key not in of_peers:
            row = f"{key:40}{value:11}{bounds.get(key, ''):>9}{beside.get(key, '')}".rstrip()
            print(row + "  MISSED" if key in missed else row)
    print(f"written to {output}")
    return 1 if LIMITS.keys() & missed else 0  # a time can miss by the machine's load alone


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
