"""What it costs to find and explain the one slow zone among 100 million."""

import json
import subprocess
from pathlib import Path

import workload

ZONES = 100_000_000


def figures(program: Path, folder: Path) -> dict[str, float]:
    trace = workload.trace(program, folder, ZONES)
    answer = subprocess.run([program, "explain", trace, "--json"], check=True, capture_output=True).stdout
    titles = [finding["title"] for finding in json.loads(answer)["findings"]]
    if len(titles) != 1 or not titles[0].endswith("lost 50.00 ms in multiply"):
        raise RuntimeError(f"{trace}: the slow zone is not the one finding: {titles}")
    findings = workload.cost_of([program, "explain", trace])
    histogram = workload.cost_of([program, "stats", trace, "--zone", "multiply"])
    return {
        "explain.findings_100m_cpu_s": round(findings.cpu_s, 2),
        "explain.histogram_100m_cpu_s": round(histogram.cpu_s, 1),
        "explain.rss_mb": round(max(findings.peak_mb, histogram.peak_mb), 1),
    }
