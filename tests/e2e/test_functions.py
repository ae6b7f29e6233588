"""-finstrument-functions on a whole project, the recorder and the start-up code included, in QEMU."""

import json
import random

import pytest

import firmware
from traced import Traced, line_of

pytestmark = pytest.mark.once

INSTRUMENTED = ["-g", "-finstrument-functions", "-Dnaked=naked,no_instrument_function"]
ADD = "dsp::Filter<int>::add(int)"

# top() runs twice while recording.
CALLS = {
    **dict.fromkeys(["top", "begin_zone", "middle", "inlined", "preempted", "worker_job"], 2),
    **dict.fromkeys(["from_cplusplus", ADD, "timer1_handler"], 2),
    **{"leaf": 4, "acknowledge": 4, "recurse": 10},
}


def trace(tracewire, folder, *flags, **target):
    return Traced(tracewire, folder, ["calls.c", "cplusplus.cpp"], [*INSTRUMENTED, *flags], **target)


def counts(zones):
    """Of the calls outside the flood."""
    others = {"flooded", "across_the_gap", "crossing"}
    return {name: row["count"] for name, row in zones.items() if name not in others}


@pytest.fixture(scope="module")
def plain(tracewire, tmp_path_factory):
    return trace(tracewire, tmp_path_factory.mktemp("plain"), "-O2")


def check_calls(run, expected=CALLS):
    zones = run.zones()
    assert counts(zones) == expected
    assert [name for name, row in zones.items() if row["incomplete"] and name != "flooded"] == [
        "across_the_gap"
    ]
    assert zones["across_the_gap"]["count"] == 0 and 50 < zones["flooded"]["count"] < 1000
    assert zones["crossing"]["min_ns"] > zones["middle"]["min_ns"]
    assert zones["middle"]["self_ns"] + zones["inlined"]["self_ns"] + zones["leaf"][
        "total_ns"
    ] == pytest.approx(zones["middle"]["total_ns"], abs=2)
    assert zones["middle"]["file"].endswith("functions/calls.c")
    assert zones["middle"]["line"] == line_of("calls.c", "void middle(")
    info = run.json("info")
    assert (info["gaps"], info["unmatched_ends"]) == (2, 0)  # the flood, and the zone before tw_init()
    assert not [notice for notice in info["notices"] if "function" in notice["text"]]


def test_every_call_is_there_and_none_of_the_recorder_or_its_transport(plain):
    check_calls(plain)


def test_each_thread_and_interrupt_has_its_calls_under_it(plain):
    tracks = plain.tracks()
    for owner, depth in {"main": 6, "worker": 2, "timer1_handler": 2}.items():
        calls = tracks[f"{owner} functions"]
        assert (calls["parent"], calls["depth"]) == (tracks[owner]["id"], depth)


@pytest.mark.parametrize(
    "flags, core, compiler",
    [
        ("-O0 -DTW_CONFIG_FILE=<stddef.h> -DTW_CLOCK_FUNCTION=own_clock", "m0", "gcc"),
        ("-Os -flto", "m3", "gcc"),
        ("-O2", "m33", "clang"),
        ("-O2", "rv32", "gcc"),
    ],
)
def test_other_builds(tracewire, tmp_path, flags, core, compiler):
    expected = dict(CALLS)
    if core == "rv32":
        del expected["timer1_handler"]
        expected["acknowledge"] = 2
    check_calls(trace(tracewire, tmp_path, *flags.split(), core=core, compiler=compiler), expected)


@pytest.mark.parametrize("byte", [0xFF, 0xA5, None])
def test_the_start_up_code_may_run_with_anything_in_ram(plain, tmp_path, byte):
    ram = tmp_path / "ram.bin"
    ram.write_bytes(random.Random(1).randbytes(1 << 16) if byte is None else bytes([byte]) * (1 << 16))
    elf = tmp_path / "app.elf"
    elf.write_bytes(plain.elf.read_bytes())
    run = firmware.run(elf, options=["-device", f"loader,file={ram},addr=0x20000000"])
    stats = json.loads(plain.tracewire("stats", run.stream, "--elf", elf, "--json").stdout)
    assert counts({row["name"]: row for row in stats["zones"]}) == CALLS


def test_symbols_alone_give_the_names(plain, tracewire, tmp_path):
    firmware.output_of("arm-none-eabi-objcopy", "--strip-debug", plain.elf, tmp_path / "bare.elf")
    done = tracewire("stats", plain.stream, "--elf", tmp_path / "bare.elf", "--json")
    zones = {row["name"]: row for row in json.loads(done.stdout)["zones"]}
    assert counts(zones) == CALLS and zones["middle"]["file"] == ""


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--include-function mid*", {"middle": 2, "inlined": 2, "leaf": 4}),
        ("--include-function middle --exclude-function inlined", {"middle": 2, "leaf": 2}),
        ("--include-function dsp::Filter<int>::add", {ADD: 2}),
        ("--include-file functions/*.cpp", {"from_cplusplus": 2, ADD: 2}),
        ("--exclude-file calls.c", {"from_cplusplus": 2, ADD: 2}),
    ],
)
def test_filters_on_the_host(plain, options, expected):
    assert counts(plain.zones(*options.split())) == expected


def test_filters_on_the_target(tracewire, tmp_path):
    run = trace(
        tracewire, tmp_path, "-O2", "-DFILTER=TW_INCLUDE_FUNCTION(middle),TW_EXCLUDE_FUNCTION(inlined)"
    )
    assert counts(run.zones()) == {"middle": 2, "leaf": 2}
    assert run.json("info")["gaps"] == 1  # the flood was never recorded


def test_the_depth_limit_is_for_each_thread_and_interrupt(tracewire, tmp_path):
    expected = {name: count for name, count in CALLS.items() if name not in ("leaf", "inlined", ADD)}
    assert counts(trace(tracewire, tmp_path, "-O2", "-DTW_FUNCTION_DEPTH=2").zones()) == expected | {
        "recurse": 2
    }


def test_running_out_of_contexts_is_said(tracewire, tmp_path):
    run = trace(tracewire, tmp_path, "-O2", "-DTW_FUNCTION_DEPTH=2", "-DTW_FUNCTION_CONTEXTS=1")
    assert any("TW_FUNCTION_CONTEXTS" in notice["text"] for notice in run.json("info")["notices"])
    assert counts(run.zones()) == {"top": 0, "begin_zone": 1, "middle": 1, "preempted": 0}


@pytest.mark.parametrize(
    "flags, compiler", [("-O2", "gcc"), ("-O2", "clang"), ("-O2 -DTW_FUNCTION_DEPTH=6", "gcc")]
)
def test_longjmp_cuts_the_calls_that_it_leaves_and_no_others(tracewire, tmp_path, flags, compiler):
    run = trace(tracewire, tmp_path, "-DJUMPS", *flags.split(), compiler=compiler)
    zones = run.zones()
    assert counts(zones) == CALLS | {"catcher": 1, "large": 5, "abandoned": 0, "thrower": 0}
    assert zones["abandoned"]["incomplete"] == zones["thrower"]["incomplete"] == 11
    assert zones["large"]["slowest"]["depth"] == 1
    assert run.tracks()["main functions"]["depth"] == 6
