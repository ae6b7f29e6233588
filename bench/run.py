"""Measures every figure, prints each beside its limit and its peer, and writes them as flat JSON."""

import json
import sys
from pathlib import Path

import m3
from limits import LIMITS


def main(output: Path) -> int:
    folder = output.resolve().parent / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    own = {f"m3.{key}": value for key, value in m3.own_figures(folder).items()}
    peer = {f"barectf.m3.{key}": value for key, value in m3.peer_figures(folder).items()}
    output.write_text(json.dumps(own | peer, indent=2) + "\n")

    missed = [key for key, limit in LIMITS.items() if own[key] > limit]
    print(f"{'key':26}{'figure':>9}{'limit':>9}{'barectf':>9}")
    for key, value in own.items():
        row = f"{key:26}{value:9}{LIMITS.get(key, ''):9}{peer.get(f'barectf.{key}', ''):9}"
        print(row + "  MISSED" if key in missed else row.rstrip())
    print(f"written to {output}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
