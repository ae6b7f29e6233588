"""The proof of the lanes, on ARMv7-M and ARMv8-M Mainline."""

import pytest

import firmware
from sweeping import (
    AT_RANDOM,
    ATOMIC_STEPS,
    BROKEN,
    DRAIN_PATH,
    RECORD_PATH,
    RECORDING,
    RETRIES,
    STARTS,
    STOPS,
    SUSPENDED,
    SYSTEMATIC,
    THRICE,
    WAKING,
    check,
    mutant,
    sweep,
)

pytestmark = pytest.mark.once


def test_every_instruction_of_the_recorder_takes_an_interrupt(tmp_path, tracewire):
    """At -Os, where the compiler leaves no inlined copies that can never run."""
    done = sweep(tmp_path, SYSTEMATIC, ["-Os"])
    check(done, tracewire)
    instructions = done.instructions()
    assert len(instructions) > 700
    missed = done.missed(instructions)
    if missed:  # the one trial that aimed at it may have taken another path
        again = sweep(tmp_path / "again", SYSTEMATIC | THRICE, ["-Os"])
        check(again, tracewire)
        missed = again.missed(missed)
    assert missed == []


@pytest.mark.parametrize(
    "parts, flags, target",
    [
        pytest.param(RECORD_PATH | RETRIES | SUSPENDED | AT_RANDOM, ["-O2"], {}, id="m3"),
        pytest.param(RECORD_PATH | RETRIES, ["-O2"], {"core": "m4"}, id="m4"),
        pytest.param(RECORD_PATH | RETRIES, ["-O2"], {"core": "m7"}, id="m7"),
        pytest.param(RECORD_PATH | RETRIES, ["-O2"], {"core": "m33"}, id="m33"),
        pytest.param(RECORD_PATH | RETRIES | SUSPENDED, ["-O2"], {"compiler": "clang"}, id="clang"),
        pytest.param(
            RECORD_PATH | RETRIES | SUSPENDED, ["-O2", "-DTW_CLOCK_FUNCTION=sweep_clock"], {}, id="function"
        ),
    ],
)
def test_the_record_path_takes_interrupts_nested_ones_and_nmi(tmp_path, tracewire, parts, flags, target):
    done = sweep(tmp_path, parts, flags, **target)
    check(done, tracewire)
    recording = [line for line in done.instructions() if line.function in RECORDING]
    assert len(recording) > 100
    assert done.missed(recording) == []


def test_two_lanes_take_interrupts_that_record_in_either(tmp_path, tracewire):
    check(sweep(tmp_path, RECORD_PATH | ATOMIC_STEPS, ["-Os", "-DTW_LANES=2"]), tracewire)


def test_stopping_and_starting_race_with_writers_and_the_drain(tmp_path, tracewire):
    check(sweep(tmp_path, STOPS, ["-Os", "-DTW_CONTROL=1"]), tracewire)


def test_a_start_that_meets_a_stop_leaves_all_lanes_alike(tmp_path):
    flags = ["-Os", "-DTW_CONTROL=1", "-DTW_LANES=2"]
    assert sweep(tmp_path, STARTS, flags).run["trials"] > 500
    recorder = mutant(tmp_path, "src/control.c", r"is_recording != tw_is_recording\(\)", "false")
    with pytest.raises(firmware.Crashed, match="the_lanes_differ"):
        sweep(tmp_path, STARTS, flags, recorder=recorder)


# The safeguard, the part of the sweep that needs it, the failure without it, and the edit that removes it.
SAFEGUARDS = {
    "exclusive store of the head": (
        RECORD_PATH,
        BROKEN,
        "arch/cortex-m/record.c",
        r'"   strex  " failed ", " at ", \[ip\]\\n"',
        r'"str " at ", [ip]\\n movs " failed ", #0\\n"',
    ),
    "clock read inside the window": (
        RECORD_PATH,
        "out of order",
        "arch/cortex-m/record.c",
        r'"1: (ldrex.*?3f\\n") +\\\n +"   (ldr.*?time "\]\\n")',
        r'"1: \2 "\1',
    ),
    "commit after the arguments": (
        RECORD_PATH,
        BROKEN,
        "arch/cortex-m/record.c",
        r'("strd r1, r2, \[r3\]\\n")\s+(COMMIT\("lr", "\[r3, #8\]"\))',
        r"\2 \1",
    ),
    "exclusive count of drops": (
        RECORD_PATH,
        "miscounted",
        "src/lane.c",
        r"tw__arch_increment\(&(.*?)\);",
        r"\1++;",
    ),
    "guard against a lapped head": (
        SUSPENDED,
        "out of order",
        "src/reader.c",
        r"state->released\+\+;",
        "",
    ),
    "marking a drop": (
        RECORD_PATH,
        "missing without a gap|left out an end",
        "src/lane.c",
        r"GAP_FLAGS : closed",
        "GAP_FLAGS : 0",
    ),
    "zeroing a record": (
        DRAIN_PATH,
        BROKEN,
        "src/frame.c",
        r"tw__arch_zero_record\(at\);",
        "",
    ),
    "pinning a block": (
        SUSPENDED,
        BROKEN,
        "src/reader.c",
        r"retire\(state, block, state->skipped\)",
        "retire(state, block, 0)",
    ),
    "counting a skipped record": (
        SUSPENDED,
        "miscounted",
        "src/reader.c",
        r"tw__lane_count_lost\(state, end\[-1\]\);",
        "",
    ),
    "reading the zeros again": (
        WAKING,
        BROKEN,
        "src/reader.c",
        r"at = again;",
        "",
    ),
    "sync before a skip": (
        SUSPENDED,
        "on the wrong track",
        "src/reader.c",
        r"tw__lane_sync\(state\);",
        "",
    ),
}


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_the_proof_fails_without(safeguard, tmp_path, tracewire):
    parts, failure, *edit = SAFEGUARDS[safeguard]
    recorder = mutant(tmp_path, *edit)
    with pytest.raises((AssertionError, firmware.Crashed), match=failure):
        check(sweep(tmp_path, parts, recorder=recorder), tracewire)
