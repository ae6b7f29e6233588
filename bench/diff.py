"""How often `diff` is right about real runs of one Linux program, as it is and with a tenth more work."""

import itertools
import json
import os
import subprocess
from pathlib import Path

from linux_recorder import NATIVE

RUNS = 8


def figures(program: Path, folder: Path) -> dict[str, float]:
    recorder = NATIVE.build()
    source = Path(__file__).parent / "diff" / "stages.c"
    stages = recorder.compile(source, folder / "stages", *recorder.static())

    def record(number: int, extra: int) -> Path:
        path = folder / f"stages-{extra}-{number}.twl"
        options = {"TRACEWIRE": "true", "TRACEWIRE_PORT": "0", "TRACEWIRE_FILE": str(path)}
        subprocess.run([stages, str(extra)], env=os.environ | options, check=True)
        return path

    def worse(before: Path, after: Path) -> set[str]:
        done = subprocess.run([program, "diff", before, after, "--json"], capture_output=True, check=True)
        return {row["name"] for row in json.loads(done.stdout)["rows"] if row["verdict"] == "worse"}

    plain, planted = zip(*[(record(number, 0), record(number, 10)) for number in range(RUNS)], strict=True)
    alarms = [bool(worse(*pair)) for pair in itertools.permutations(plain, 2)]
    found = ["checksum" in worse(*pair) for pair in itertools.product(plain, planted)]
    return {
        "diff_false_alarm_percent": 100 * sum(alarms) / len(alarms),
        "diff_planted_found_percent": 100 * sum(found) / len(found),
    }
