"""The ports for Cortex-M0, Cortex-M23 and RV32, and the template for others."""

import json
import os
import re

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
    SUSPENDED,
    WAKING,
    check,
    mutant,
    sweep,
)
from test_recorder import FEATURES, build_features, check_features

pytestmark = pytest.mark.once

PORT_CLOCK = "-DTW_CONFIG_FILE=<stddef.h>"
MASKS = re.compile(r"cpsid|msr\s+(primask|basepri|faultmask)|csr\w+\s.*\b(mstatus|mie)\b", re.IGNORECASE)


# The other parts exercise the drain, which is the same code on every CPU, and take minutes here.
WRITERS = RECORD_PATH | RETRIES | SUSPENDED
OTHERS = [DRAIN_PATH, WAKING, AT_RANDOM] if os.environ.get("TRACEWIRE_FULL_SWEEP") else []


@pytest.mark.parametrize("core", ["m0", "rv32"])
def test_every_instruction_of_recording_takes_an_interrupt(tmp_path, tracewire, core):
    for part in OTHERS:
        check(sweep(tmp_path / f"{part}", part, ["-Os"], core=core), tracewire)
    done = sweep(tmp_path, WRITERS, ["-Os"], core=core)
    check(done, tracewire)

    # A handler's entry restarts the window that it interrupts, so its later calls never have to.
    instructions, landed = done.instructions(), done.landings()
    recording = [line for line in instructions if line.function in RECORDING | {"tw__restart"}]
    missed = [line for line in recording if line.address % 0x10000 not in landed]
    assert len(recording) > 200
    assert [line for line in missed if "<tw__restart>" not in line.text] == []
    assert [line for line in instructions if MASKS.match(line.text)] == []


@pytest.mark.parametrize(
    "core, compiler, flags",
    [
        ("m0", "clang", "-O2 -DTW_CLOCK_FUNCTION=sweep_clock"),
        ("m23", "gcc", "-O2"),
        ("rv32", "clang", "-O2"),
        ("rv32imc", "gcc", "-O2"),
    ],
)
def test_the_atomic_steps_take_interrupts(tmp_path, tracewire, core, compiler, flags):
    check(sweep(tmp_path, ATOMIC_STEPS, flags.split(), core=core, compiler=compiler), tracewire)


WRONG = f"{BROKEN}|out of order|miscounted"

# The core, the failure without the safeguard, and the edit that removes it.
SAFEGUARDS = {
    "setting back the saved PC": ("m0", WRONG, "arch/cortex-m/restart.c", r"frame->pc = start;", ""),
    "the store is inside the window": ("m0", WRONG, "arch/cortex-m/restart.c", r"start <= ", "start < "),
    "not once it has stored": ("m0", WRONG, "arch/cortex-m/restart.c", r"start <= ", "start <= 2 + "),
    "the conditional store": (
        "rv32",
        WRONG,
        "arch/riscv/reservation.h",
        r"sc\.w %0, %\[value\],",
        "sw %[value],",
    ),
    "the guard against a lapped head": (
        "rv32",
        "out of order",
        "arch/riscv/reservation.h",
        r"lw %0, %\[guard\]",
        "mv %0, %[expected]",
    ),
    "keeping mcause": (
        "rv32",
        "left out an end",
        "arch/riscv/handlers.c",
        r"number = innermost\(handlers, depth\)",
        "number = cause()",
    ),
    "resuming at the start": ("rv32imc", WRONG, "arch/riscv/restart.c", r"- start <= ", "- start < "),
}


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_the_proof_fails_without(safeguard, tmp_path, tracewire):
    core, failure, *edit = SAFEGUARDS[safeguard]
    recorder = mutant(tmp_path, *edit)
    with pytest.raises((AssertionError, firmware.Crashed), match=failure):
        check(sweep(tmp_path, ATOMIC_STEPS, ["-Os"], core=core, recorder=recorder), tracewire)


@pytest.mark.parametrize("compiler, flags", [("gcc", "-O0"), ("gcc", "-O2 -flto")])
def test_every_kind_of_event_arrives_from_armv6m(tmp_path, tracewire, compiler, flags):
    elf = build_features(tmp_path, flags.split(), "m0", compiler)
    check_features(tracewire, firmware.run(elf, "m0").stream, elf)


def test_the_template_is_a_working_port(tmp_path, tracewire):
    files = ['-DTW_PORT_FILE="port.h"', '-DTW_PORT_SITE_FILE="port_site.h"']
    elf = build_features(tmp_path, ["-O2", f"-I{firmware.RECORDER}/arch/template", *files])
    check_features(tracewire, firmware.run(elf).stream, elf)
    assert any(MASKS.match(line.text) for line in firmware.disassemble(elf) if line.function in RECORDING)


@pytest.mark.parametrize(
    "core, compiler, flags, outer, inner",
    [
        ("rv32", "gcc", "-O2 -flto", "tick", "system call"),
        ("rv32", "clang", "-O0 -DTW_IRQ_FUNCTION=claimed_irq", "IRQ 40", "IRQ 41"),
        ("rv32ec", "gcc", "-Os -flto", "tick", "system call"),
    ],
)
def test_rv32_names_its_traps_and_counts_cycles(tmp_path, tracewire, core, compiler, flags, outer, inner):
    sources = [FEATURES.parent / "rv32" / "main.c", FEATURES / "cplusplus.cpp", FEATURES / "library.c"]
    elf = firmware.build(tmp_path / "app.elf", sources, [PORT_CLOCK, *flags.split()], core, compiler)
    run = firmware.run(elf, core)
    assert run["started"] == 1
    source = (run.stream, "--elf", elf, "--json")
    log = [json.loads(line) for line in tracewire("log", *source).stdout.splitlines()]
    assert [(line["track_name"], line["text"]) for line in log] == [
        (inner, "inner"),
        (outer, "outer"),
        ("main", "text -5000000000 2.25"),
        ("main", "hello, C++: 2 1 0.5 0x0"),
        ("main", "raw \\n 9223372036854775808"),
        ("main", "from a library"),
    ]
    stats = json.loads(tracewire("stats", *source).stdout)
    assert {row["name"]: row["count"] for row in stats["interrupts"]} == {outer: 1, inner: 1}
    wait = next(zone for zone in stats["zones"] if zone["name"] == "wait")
    assert 200_000 <= wait["total_ns"] < 210_000


@pytest.mark.parametrize(
    "core, flags, message",
    [
        ("rv32", ["-march=rv32imc"], "see TW_RISCV_RESTARTS"),
        ("rv32imc", ["-DTW_CORES=2"], "several harts need the A extension"),
        ("rv32", ["-DTW_CORES=2", PORT_CLOCK], "a clock that they share"),
        ("m0", ["-DTW_CORES=2", "-DTW_CORE_FUNCTION=core"], "cannot share a recorder"),
        ("m3", ["-DTW_CLOCK_SYSTICK=1"], "goes with no TW_CLOCK_ADDRESS"),
    ],
)
def test_what_cannot_be_safe_does_not_compile(tmp_path, core, flags, message):
    with pytest.raises(RuntimeError, match=message):
        firmware.compile_objects(tmp_path, [firmware.RECORDER / "src" / "lane.c"], flags, core)


def code_of(folder, source, core, compiler, *flags):
    (found,) = firmware.compile_objects(folder, [firmware.RECORDER / source], ["-O2", *flags], core, compiler)
    return [line.text.replace(" ", "") for line in firmware.disassemble(found)]


@pytest.mark.parametrize("core", ["m23", "m33"])
def test_with_two_arm_cores_the_guard_is_loaded_after_the_head(tmp_path, core):
    """No emulator reorders the two loads, so this reads the code."""
    code = code_of(tmp_path, "src/lane.c", core, "gcc", "-DTW_CORES=2", "-DTW_CORE_FUNCTION=core")
    accesses = " ".join(word for text in code for word in re.findall(r"^(?:ldrex|ldr|dmb|strex)", text))
    assert "ldrex dmb ldr strex" in accesses and "ldrex ldr" not in accesses


def test_on_rv32_the_bytes_are_in_memory_before_a_device_is_started(tmp_path):
    fences = {text for text in code_of(tmp_path, "transport/dma.c", "rv32", "clang") if "fence" in text}
    assert fences == {"fence"}  # as `fence iorw, iorw` is shown


def test_armv8_m_does_not_start_if_reading_the_clock_clears_the_monitor(tmp_path):
    """No emulator does that, so CLREX stands in for the read."""
    recorder = mutant(tmp_path, "arch/cortex-m/exclusive.c", r"ldr %0, \[%3\]", "clrex")
    (tmp_path / "main.c").write_text("""
        #include <tracewire/uart.h>
        #include "board.h"
        int main(void)
        {
            board_print("started", tw_init(&(struct tw_setup){BOARD_CLOCK_HZ, tw_uart_write, &board_uart}));
            return 0;
        }""")
    elf = firmware.build(tmp_path / "main.elf", [tmp_path / "main.c"], core="m33", recorder=recorder)
    assert firmware.run(elf, "m33")["started"] == 0
