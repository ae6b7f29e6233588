"""The recorder's exact figures, instructions and bytes, stay within their limits."""

import statistics
from itertools import pairwise

import pytest

import m3
import wire
import worst
from limits import LIMITS

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bench")


@pytest.fixture(scope="module")
def figures(folder):
    return {f"m3.{key}": value for key, value in m3.own_figures(folder).items()}


def test_every_figure_is_within_its_limit(figures):
    assert len(figures.keys() & LIMITS.keys()) >= 8
    assert {key: figure for key, figure in figures.items() if figure > LIMITS.get(key, figure)} == {}


def test_the_worst_cases_are_above_the_mean_and_bounded(folder, figures):
    found = worst.figures_of("m3", folder / "worst")
    assert 2 * figures["m3.log2_instr"] < found["m3.worst_event_instr"] < found["m3.worst_drop_instr"] < 700
    assert 0 < found["m3.worst_event_stack_bytes"] < found["m3.worst_drop_stack_bytes"] < 200


def records_of(folder, workload):
    frames = list(wire.read_frames((folder / "tracewire" / f"{workload}-O2-{m3.CALLS}.bin").read_bytes()))
    assert frames[-1].lost == 0
    return [record for frame in frames for record in frame.records]


def test_the_timed_calls_were_all_recorded(folder, figures):
    tags = [record.tag for record in records_of(folder, "calls")]
    assert tags == [wire.ZONE, wire.PLAIN_END] * m3.CALLS + [wire.LOG] * m3.CALLS


def test_the_stream_has_the_stated_sites_and_gaps(folder, figures):
    records = records_of(folder, "stream")
    gaps = [later.time - earlier.time for earlier, later in pairwise(records)]
    assert len(records) == 2 * m3.CALLS
    assert len({record.value for record in records}) == 64
    assert statistics.quantiles(gaps, n=4) == pytest.approx([1288, 2525, 3762], abs=50)


def test_the_rig_sees_the_peer_mask_interrupts(folder):
    assert m3.longest_masked(m3.barectf(folder)) > 50
