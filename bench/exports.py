"""What each export of ten million zones costs, and how that has grown from one million."""

import tempfile
from pathlib import Path

import workload

FEW, MANY = 1_000_000, 10_000_000
FORMATS = ["perfetto", "firefox", "tef", "ctf", "csv"]


def figures(program: Path, folder: Path) -> dict[str, float]:
    def cost(zones: int, to: str) -> workload.Cost:
        trace = workload.trace(program, folder, zones)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            return workload.cost_of([program, "convert", trace, "--to", to, "-o", Path(scratch, "out")])

    found = {}
    for to in FORMATS:
        few, many = cost(FEW, to), cost(MANY, to)
        found[f"export.{to}_cpu_ns_per_zone"] = round(many.cpu_s / MANY * 1e9, 1)
        found[f"export.{to}_cpu_10m_vs_1m"] = round(many.cpu_s / few.cpu_s, 1)
        found[f"export.{to}_rss_mb"] = round(many.peak_mb, 1)
    return found
