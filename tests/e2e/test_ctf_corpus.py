"""Real traces give Babeltrace's times, names and values, however their bytes are split."""

import json

import pytest

from ctf_print import DROPPED, assert_as_babeltrace, decode

CTF = [
    "2packets",
    "array-align-elem",
    "barectf-event-before-packet",
    "barectf3-sensor",
    "env-warning",
    "lf-metadata",
    "lttng-event-after-packet",
    "meta-variant-no-underscore",
    "meta-variant-one-underscore",
    "meta-variant-reserved-keywords",
    "multi-domains",
    "no-packet-context",
    "sequence",
    "smalltrace",
    "succeed1",
    "succeed3",
    "trace-with-index",
    "warnings",
    "wk-heartbeat-u",
]
ZEPHYR = ["philosophers-4.3", "smp-riscv32-4.3", "synchronization-native-4.3", "zephelin-scopes-4.3"]
HARMLESS = ("unknown attribute", "no timestamps")


@pytest.mark.parametrize("name", CTF)
def test_ctf(program, tracewire, corpus, name):
    trace = corpus / "ctf" / "traces" / name
    found = decode(program, trace)
    assert_as_babeltrace(found.events, (corpus / "ctf" / "expected" / f"{name}.txt").read_text())
    assert [text for _, text in found.notices if not any(part in text for part in HARMLESS)] == []
    lost = 728 if name == "multi-domains" else 0
    assert sum(gap["lost"] for gap in found.gaps) == lost
    assert {gap["gap"] for gap in found.gaps} == ({DROPPED} if lost else set())
    info = json.loads(tracewire("info", trace, "--json").stdout)
    assert (info["format"], info["events"], info["lost"]) == ("ctf", len(found.events), lost)


@pytest.mark.parametrize("name", ZEPHYR)
def test_zephyr(program, corpus, name):
    found = decode(program, corpus / "zephyr" / name / "trace")
    assert_as_babeltrace(found.events, (corpus / "zephyr" / name / "expected.txt").read_text())
    assert found.notices == found.gaps == []


def test_instrumentation_has_its_time_in_the_payload(program, corpus):
    found = decode(program, corpus / "zephelin" / "instrumentation-uart")
    assert_as_babeltrace(found.events, (corpus / "zephelin" / "instrumentation-uart.txt").read_text())
    assert found.times == [event["fields"][2][1] for event in found.events]
    assert found.notices == found.gaps == []


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("live/tflm", 1000),
        ("live/two-models", 1000),
        ("live/tvm", 500),
        ("live/instrumentation", 500),
        ("legacy/synthetic", 1000),
        ("legacy/counter", 17),
    ],
)
def test_zephelin(program, corpus, name, count):
    found = decode(program, corpus / "zephelin" / f"{name}.ctf")
    assert len(found.events) == count and found.times == sorted(found.times)
    assert found.notices == found.gaps == []


@pytest.mark.parametrize(
    "name",
    [
        "ctf/traces/barectf3-sensor/stream",
        "ctf/traces/multi-domains/kernel/kernel_channel_0",
        "ctf/traces/smalltrace/dummystream",
        "zephyr/philosophers-4.3/trace/channel0_0",
        "zephyr/smp-riscv32-4.3/trace/channel0_0",
        "zephyr/synchronization-native-4.3/trace/channel0_0",
        "zephelin/legacy/counter.ctf",
        "zephelin/instrumentation-uart/trace.ctf",
        "zephelin/live/instrumentation.ctf",
    ],
)
def test_any_split_and_any_pause_give_the_same(program, corpus, name):
    stream = corpus / name
    whole = decode(program, stream)
    assert whole.events
    for most in (1, 7, 300):
        assert decode(program, stream, stream.with_name("metadata"), most).text == whole.text
        assert decode(program, stream, stream.with_name("metadata"), most, "idle").text == whole.text
