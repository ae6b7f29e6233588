"""Planted causes in firmware that runs in QEMU, and the same firmware without them."""

import json

import pytest

import firmware
import freertos
from explaining import by_label, explain, findings, of_kind

pytestmark = [pytest.mark.once, pytest.mark.peer("freertos")]

MS = 1_000_000
SOURCES = [firmware.ROOT / "tests" / "firmware" / "freertos" / "faults.c", freertos.EXAMPLE / "setup.c"]


def saved(tracewire, elf):
    tracewire("convert", firmware.run(elf).stream, "--elf", elf, "-o", elf.with_suffix(".twt"))
    return elf.with_suffix(".twt")


def controller(tracewire, folder, *flags):
    flags = ["-O1", "-DTW_FREERTOS_TASK_PRIORITY=3", *flags]
    return saved(tracewire, freertos.build(folder / "faults.elf", SOURCES, flags))


@pytest.fixture(scope="module")
def faulty(tracewire, tmp_path_factory):
    return controller(tracewire, tmp_path_factory.mktemp("faulty"), "-DFAULTS")


@pytest.fixture(scope="module")
def steps(tracewire, faulty):
    """When the step of each tick began."""
    groups = json.loads(tracewire("stats", faulty, "--zone", "step", "--group", "arg:now", "--json").stdout)
    return {int(group["name"]): f"{group['max']['start_ns']}ns" for group in groups["groups"]}


def test_the_healthy_controller_has_no_finding(tracewire, tmp_path):
    assert tracewire("explain", controller(tracewire, tmp_path)).stdout == "No findings.\n"


@pytest.mark.parametrize(
    ("tick", "zone", "label", "lost_ms", "words"),
    [
        (100, "step", "in filter", 2, "call 2 of 2 took 2.1"),
        (150, "step", "in its own work", 2, "in its own work (median: 2"),
        (200, "step", "preempted by Urgent", 2, "meanwhile Urgent spent 2.0"),
        (250, "step", "in interrupt DMA", 2, "in interrupt DMA (median: none)"),
        (300, "step", "blocked on Bus, held by Logger", 12, "ms in write_page"),
        (350, "step", "blocked on Reply", 2, "until ADC woke it"),
        (400, "Control", "ready but not running", 1, "ms in thread Urgent"),
    ],
)
def test_each_planted_delay_is_the_cause(tracewire, faulty, steps, tick, zone, label, lost_ms, words):
    result = explain(tracewire, faulty, zone, "--at", steps[tick])
    assert result["cause"]["label"] == result["parts"][0]["label"] == label
    assert result["cause"]["growth_ns"] == pytest.approx(lost_ms * MS, rel=0.08)
    assert words in result["sentences"][1] and result["notes"] == result["lacks"] == []


def test_an_ordinary_step_has_no_cause(tracewire, faulty, steps):
    result = explain(tracewire, faulty, "step", "--at", steps[50])
    assert result["cause"] is None and "much like the median" in result["sentences"][0]
    assert by_label(result["parts"]).keys() == {"in filter", "in its own work"}


def test_each_planted_fault_is_found_worst_first(tracewire, faulty):
    found = findings(tracewire, faulty)
    # The recorder's own task is late too, behind the holder that has inherited Control's priority.
    assert {"job": "Tracewire"} not in [one["about"] for one in of_kind(found, "missed_period")]
    own = [(one["kind"], one["about"]) for one in found if one["about"] != {"job": "Tracewire"}]
    assert own[:8] == [
        ("deadlock", {"thread": "Writer", "object": "Left", "holder": "Reader"}),
        ("low_stack", {"thread": "Reader"}),
        ("missed_period", {"job": "Control"}),
        ("starvation", {"thread": "Reader"}),
        ("priority_inversion", {"thread": "Control", "object": "Bus", "holder": "Logger"}),
        ("interrupt_storm", {"interrupt": "DMA"}),
        ("heap_growth", {"object": "heap", "thread": "Control"}),
        ("full_queue", {"object": "Lines"}),
    ]
    assert {kind for kind, _ in own[8:]} == {"outlier"}
    titles = "\n".join(one["title"] for one in of_kind(found, "outlier"))
    for cause in "in filter", "preempted by Urgent", "in interrupt DMA", "blocked on Reply", "not running":
        assert cause in titles
    assert "Bus" not in titles
    assert of_kind(found, "full_queue")[0]["title"] == "Full queue: 3 sends to Lines failed"
    assert "Reader waits for Right, which Writer holds." in found[0]["sentences"]
    assert of_kind(found, "starvation")[0]["parts"][0]["details"][0]["label"] == "in thread Logger"


def test_a_range_has_only_its_own_findings(tracewire, faulty):
    assert findings(tracewire, faulty, "--end", "30ms") == []
    found = findings(tracewire, faulty, "--start", "440ms", "--end", "480ms")
    assert [one["kind"] for one in found] == ["low_stack", "full_queue"]  # the stack is still low


def test_the_demos_deadline_miss(tracewire, tmp_path):
    elf = firmware.build(tmp_path / "motor.elf", firmware.MOTOR, ["-O1", "-DMOTOR_RUN_MS=3000"])
    trace = saved(tracewire, elf)
    miss = findings(tracewire, trace)[0]
    assert miss["title"].startswith("Missed period: control overran its period of 500.0 µs 2 times in 6,000")
    assert miss["title"].endswith("in rebuild_gain_table")
    errors = map(json.loads, tracewire("log", trace, "--level", "error", "--json").stdout.splitlines())
    assert any(miss["place"]["start_ns"] < error["time_ns"] < miss["place"]["end_ns"] for error in errors)
