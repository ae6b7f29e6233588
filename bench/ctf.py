"""How fast a CTF file is read, beside babeltrace2, on Zephelin's legacy layout."""

import json
import subprocess
from pathlib import Path

import babeltrace


def figures(program: Path, folder: Path) -> dict[str, float]:
    trace = babeltrace.generate(folder / "ctf-legacy", "legacy")
    saved = folder / "ctf-legacy.twt"
    peer, decode, store = babeltrace.rates(
        lambda: babeltrace.decode(trace),
        lambda: babeltrace.cpu_seconds([program, "info", trace]),
        lambda: babeltrace.cpu_seconds([program, "convert", trace, "-o", saved, "--force"]),
    )
    for source in (trace, saved):
        info = json.loads(subprocess.check_output([program, "info", source, "--json"]))
        if (info["events"], info["gaps"]) != (babeltrace.EVENTS, 0):
            raise RuntimeError(f"{source}: {info['events']} events and {info['gaps']} gaps")
    return {
        "ctf.babeltrace_events_per_s": round(peer),
        "ctf.decode_events_per_s": round(decode),
        "ctf.store_events_per_s": round(store),
        "ctf.decode_vs_babeltrace": round(decode / peer, 2),
        "ctf.store_vs_babeltrace": round(store / peer, 2),
    }
