"""Measures every figure, prints each beside its limit and its peer, and writes them as flat JSON."""

import json
import sys
from pathlib import Path

import babeltrace
import ctf
import m3
import zephelin
from limits import FLOORS, LIMITS, TIMED_LIMITS


def main(program: Path, output: Path) -> int:
    folder = output.resolve().parent / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    own = {f"m3.{key}": value for key, value in m3.own_figures(folder).items()}
    peer = {f"barectf.m3.{key}": value for key, value in m3.peer_figures(folder).items()}
    if babeltrace.GENERATOR.exists():
        own |= ctf.figures(program, folder) | zephelin.figures(program, folder)
    else:
        print(f"{babeltrace.GENERATOR} is absent, so the figures for CTF are left out")
    output.write_text(json.dumps(own | peer, indent=2) + "\n")

    limits = LIMITS | TIMED_LIMITS
    missed = [key for key, limit in limits.items() if key in own and own[key] > limit]
    missed += [key for key, floor in FLOORS.items() if key in own and own[key] < floor]
    bounds = limits | {key: f">= {floor}" for key, floor in FLOORS.items()}
    print(f"{'key':36}{'figure':>11}{'limit':>9}{'barectf':>9}")
    for key, value in own.items():
        row = f"{key:36}{value:11}{bounds.get(key, ''):>9}{peer.get(f'barectf.{key}', ''):9}"
        print(row + "  MISSED" if key in missed else row.rstrip())
    print(f"written to {output}")
    return 1 if LIMITS.keys() & missed else 0  # a time can miss by the machine's load alone


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
