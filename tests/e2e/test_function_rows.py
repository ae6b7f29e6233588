"""A row of functions belongs to its thread or interrupt, and is no thread itself. Times are QEMU's, which
counts instructions."""

import json

import pytest

from defmt_wire import viewing
from explaining import explain
from exporting import Profile, export
from readers import read_csv
from traced import Traced

pytestmark = pytest.mark.once

INSTRUMENTED = ["-O1", "-g", "-finstrument-functions"]


def ms(count):
    """The hooks take some time too."""
    return pytest.approx(count * 10**6, abs=250_000)


def record(tracewire, folder, *flags):
    run = Traced(tracewire, folder, ["interrupted.c"], [*INSTRUMENTED, *flags])
    tracewire("convert", run.stream, "--elf", run.elf, "-o", folder / "run.twt")
    return folder / "run.twt"


@pytest.fixture(scope="module")
def bare(tracewire, tmp_path_factory):
    return record(tracewire, tmp_path_factory.mktemp("bare"))


@pytest.fixture(scope="module")
def switched(tracewire, tmp_path_factory):
    return record(tracewire, tmp_path_factory.mktemp("switched"), "-DSWITCHES")


def by_kind(result):
    """A function's work is its own and that of what it calls."""
    sums = {}
    for part in result["parts"]:
        kind = "work" if part["kind"] in ("own", "child") else part["kind"]
        sums[kind] = sums.get(kind, 0) + part["ns"]
    return sums


@pytest.mark.parametrize("zone", ["compute", "plain zone"])
def test_a_handlers_time_is_not_that_of_the_only_thread(tracewire, bare, zone):
    assert by_kind(explain(tracewire, bare, zone)) == {"work": ms(4), "interrupt": ms(3)}


def test_the_calls_of_a_thread_and_of_a_handler_have_their_time_on_the_cpu(tracewire, bare):
    zones = json.loads(tracewire("stats", bare, "--by", "cpu", "--json").stdout)["zones"]
    found = {row["name"]: row["cpu_ns"] for row in zones}
    assert [found[name] for name in ("compute", "plain zone", "marked_work")] == [ms(4), ms(4), ms(6)]


@pytest.mark.parametrize("zone, length", [("marked_work", 3), ("unmarked_work", 2)])
def test_a_handlers_call_is_interrupted_neither_by_itself_nor_from_below(tracewire, switched, zone, length):
    result = explain(tracewire, switched, zone)
    assert by_kind(result) == {"work": ms(length)}
    assert not [note for note in result["notes"] if "switches" in note or "TW_IRQ" in note]


def test_switches_that_name_a_thread_name_its_functions(tracewire, switched):
    result = explain(tracewire, switched, "compute")
    assert by_kind(result) == {"work": ms(4), "interrupt": ms(3), "off_cpu": ms(1)}
    assert not [note for note in result["notes"] if "switches" in note]


def test_a_handler_without_tw_irq_is_pointed_out(tracewire, bare):
    assert (
        "timer0_handler ran in this time without TW_IRQ()" in tracewire("explain", bare, "misjudged").stdout
    )
    assert "TW_IRQ" not in tracewire("explain", bare, "compute").stdout
    said = tracewire("stats", bare, "--by", "cpu").stderr
    assert said.count("TW_IRQ") == 1 and "timer0_handler has no TW_IRQ()" in said
    assert "TW_IRQ" not in tracewire("stats", bare).stderr


@pytest.mark.peer("exports")
def test_the_profiler_gives_a_call_none_of_a_handlers_time(tracewire, bare):
    path, losses = export(tracewire, bare, "firefox")
    with Profile(path) as profile:
        totals = {name: times[1] for (_, name), times in profile.functions().items()}
    assert [totals[name] for name in ("compute", "plain zone", "marked_work")] == [ms(4), ms(4), ms(6)]
    assert (losses.get("wall_time"), losses["unmarked_handlers"]) == (None, 1)


@pytest.mark.parametrize("owner", ["main", "timer1_handler"])
def test_a_chosen_track_brings_its_functions(tracewire, switched, owner):
    path, losses = export(tracewire, switched, "csv", "--track", owner)
    assert {row["track"] for row in read_csv(path)} == {owner, f"{owner} functions"}
    assert "unchosen_rows" not in losses
    path, _ = export(tracewire, switched, "csv", "--track", f"{owner} functions")
    assert {row["track"] for row in read_csv(path)} == {f"{owner} functions"}


def test_the_viewer_is_told_of_functions_that_it_has_not_chosen(program, switched):
    with viewing(program, switched) as server:
        own, calls = server.track("main"), server.track("main functions")
        for tracks, expected in (f"{own}", [1]), (f"{own},{calls}", []):
            losses = server.api("export/preview", format="csv", tracks=tracks)["losses"]
            assert [loss["count"] for loss in losses if loss["kind"] == "unchosen_rows"] == expected
