"""The instructions that receiving, decoding, indexing and saving one zone of a real Tracy client cost."""

import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ZONES = 2_000_000

# The client broadcasts, so it gets a network of its own, which ends with its first process.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
SCRIPT = 'ip link set lo up; "$0" "$1" </dev/null & shift; exec "$@"'


def figures(program: Path, folder: Path, zones: int = ZONES) -> dict[str, float]:
    """Every instruction of the whole process counts, from its start to its exit."""
    subprocess.run([ROOT / "tools" / "peers" / "tracy.sh"], check=True)
    counts, saved = folder / "tracy.callgrind", folder / "tracy.twt"
    client = [str(ROOT / "build" / "peers" / "tracy" / "cpp"), str(zones)]
    record = [str(program), "record", "-a", "127.0.0.1", "-f", "-o", str(saved)]
    callgrind = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={counts}"]
    subprocess.run(
        [*ISOLATED, "sh", "-c", SCRIPT, *client, *callgrind, *record],
        env={**os.environ, "TRACY_NO_EXIT": "1", "TRACY_NO_SYS_TRACE": "1"},
        capture_output=True,
        check=True,
        timeout=600,
    )
    rows = json.loads(subprocess.check_output([program, "stats", saved, "--json"]))["zones"]
    found = {row["name"]: row["count"] for row in rows}
    if found != {f"level{depth}": zones // 5 for depth in range(1, 6)}:
        raise RuntimeError(f"{saved}: {found}")
    (total,) = re.findall(r"(?m)^summary: (\d+)$", counts.read_text())
    return {
        "tracy.ingest_instr": round(int(total) / zones, 1),
        "tracy.saved_bytes_per_zone": round(saved.stat().st_size / zones, 2),
    }
