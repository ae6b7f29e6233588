"""The benchmarks' generator, through `record`: nothing is lost, however many threads, names or levels."""

import json
import subprocess

import pytest

import workload
from viewports import viewing
from workload import Shape


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("workload")


@pytest.mark.parametrize(
    "shape",
    [
        Shape(200_000),
        Shape(50_000, threads=500),
        Shape(5_000, names=70_000),
        Shape(100_000, depth=1000, names=1016),
    ],
    ids=["plain", "threads", "names", "depth"],
)
def test_every_zone_is_kept_and_the_slow_one_is_seen_from_afar(program, folder, shape):
    trace = workload.path_for(folder, shape)
    workload.record(program, trace, shape)
    info = json.loads(subprocess.check_output([program, "info", trace, "--json"]))
    assert (info["gaps"], info["incomplete_spans"], info["unmatched_ends"], info["notices"]) == (0, 0, 0, [])
    zones = json.loads(subprocess.check_output([program, "stats", trace, "--json"]))["zones"]
    assert sum(zone["count"] for zone in zones) == shape.zones
    with viewing(program, trace) as view:
        assert max(view.longest_from_afar(shape.depth - 1)) == workload.SLOW_NS


@pytest.mark.once
def test_a_zone_takes_at_most_four_bytes(program, folder):
    assert workload.trace(program, folder, 1_000_000).stat().st_size <= 4_000_000
