"""What 100 million zones cost to keep, to open and to look at, beside one million."""

import os
import random
import statistics
from pathlib import Path

import workload
from viewports import p99, time_to_open, viewing

FEW = 1_000_000
MANY = 100_000_000
OPENINGS = 7
VIEWPORTS = 1000


def figures(program: Path, folder: Path) -> dict[str, float]:
    shape = workload.Shape(MANY)
    small, large = workload.trace(program, folder, FEW), workload.path_for(folder, shape)
    recording = workload.record(program, large, shape)

    # The two take turns, so that the machine's pace is the same for both.
    openings = [(time_to_open(program, small), time_to_open(program, large)) for _ in range(OPENINGS)]
    open_small, open_large = (statistics.median(times) for times in zip(*openings, strict=True))
    chance = random.Random(1)
    with viewing(program, small) as few, viewing(program, large) as many:
        pairs = [
            (few.time_random_viewport(chance), many.time_random_viewport(chance)) for _ in range(VIEWPORTS)
        ]
        if max(many.longest_from_afar(shape.depth - 1)) != workload.SLOW_NS:
            raise RuntimeError(f"{large}: the slow zone is not seen from afar")
        viewing_mb = many.peak_mb()
    draw_small, draw_large = (p99(list(times)) for times in zip(*pairs, strict=True))
    stats = [str(program), "stats", str(large)]
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    alone, together = workload.cost_of([*one_core, *stats]), workload.cost_of(stats)
    return {
        "store.stats_all_cores_vs_one": round(together.wall_s / alone.wall_s, 2),
        "store.rss_mb": round(max(recording.peak_mb, viewing_mb), 1),
        "store.bytes_per_zone": round(large.stat().st_size / MANY, 3),
        "store.open_100m_vs_1m": round(open_large / open_small, 2),
        "store.viewport_100m_vs_1m": round(draw_large / draw_small, 2),
        "store.record_rss_mb": round(recording.peak_mb, 1),
        "store.record_cpu_ns_per_zone": round(recording.cpu_s / MANY * 1e9, 1),
        "store.open_100m_ms": round(open_large, 1),
        "store.viewport_100m_p99_ms": round(draw_large, 1),
    }
