"""The proof of the lanes: tests/firmware/sweep puts interrupts on every instruction of the recorder."""

import json
import re
import shutil
from dataclasses import dataclass

import pytest

import firmware

pytestmark = pytest.mark.once

SWEEP = firmware.ROOT / "tests" / "firmware" / "sweep"
RECORD_PATH, RETRIES, DRAIN_PATH, SUSPENDED, WAKING, AT_RANDOM, STOPS = (1 << bit for bit in range(7))
EVERY_PART = 63
EVERY_WAY = 7  # a bit each for an interrupt over a thread, one over a handler, and NMI

RECORDING = {"tw__record0", "tw__record1", "tw__record2", "tw__record", "tw__lane_append"}
START_UP = {"tw_init", "tw__frame_start", "tw__arch_start_clock"}

OF_RECORDER = re.compile(r"src-|arch-|cortex-m-|riscv-(?!cpu|virt)")

CONTEXT_SHIFT = 26
TRACKS = {0: "main", 1: "other", 2: "NMI", 14: "PendSV", 15: "SysTick"}
LINE = re.compile(r" *[\d.]+  (?:-----  (.*)|info +(\S.*?)  +(\d+)(.*))")
TEXTS = " short a text that is too long to be … (null)"


@dataclass
class Sweep:
    elf: object
    run: firmware.Run

    def landings(self):
        return {value >> 8: value & 0xFF for name, value in self.run.printed if name == "landing"}

    def instructions(self):
        """The recorder's, without the NOPs that align its literals."""
        objects = self.elf.with_suffix(".objects")
        own = firmware.disassemble(*(path for path in objects.iterdir() if OF_RECORDER.match(path.name)))
        functions = {line.function for line in own} - START_UP
        code = firmware.disassemble(self.elf)
        return [line for line in code if line.function in functions and not line.text.startswith("nop")]

    def missed(self, instructions):
        landed = self.landings()
        return [line for line in instructions if landed.get(line.address % 0x10000, 0) != EVERY_WAY]


def sweep(folder, parts, flags=("-O2",), **target):
    flags = [*flags, f"-I{SWEEP}", f"-DPARTS={parts}"]
    core = target.get("core", "m3")
    cpu, shift = ("riscv", 7) if firmware.CORES[core].family is firmware.RISCV else ("arm", 6)
    sources = [SWEEP / cpu / "cpu.c", *sorted(SWEEP.glob("*.c"))]
    elf = firmware.build(folder / "sweep.elf", sources, flags, **target)
    return Sweep(elf, firmware.run(elf, core, shift, timeout=120))


def check_logs(lines, numbered):
    """Each context's logs are whole, on its track and in order, and one is missing only where a gap is."""
    expected, gaps_at_last, gaps = [0] * len(numbered), [0] * len(numbered), 0
    for line in lines:
        match = LINE.fullmatch(line)
        assert match, f"corrupted: {line}"
        gap, track, first, rest = match.groups()
        if gap:
            assert "the target dropped events" in gap, f"out of order: {line}"
            gaps += 1
            continue

        word = int(first)
        who, number = word >> CONTEXT_SHIFT, word & (1 << CONTEXT_SHIFT) - 1
        inverse = ~word & 0xFFFFFFFF
        whole = ("", f" {inverse}", f" {inverse << 32 | word * 3 & 0xFFFFFFFF}", TEXTS)
        assert rest in whole and who < len(numbered), f"corrupted: {line}"
        assert number >= expected[who], f"corrupted or out of order: {line}"
        after_gap = gaps > gaps_at_last[who]
        assert number == expected[who] or after_gap, f"missing without a gap before: {line}"
        own = TRACKS.get(who, f"IRQ {who - 16}")
        hidden_by_gap = "unknown interrupt" if who > 1 else None, "unknown thread" if after_gap else None
        assert track.partition(",")[0] in (own, *hidden_by_gap), f"on the wrong track: {line}"
        expected[who], gaps_at_last[who] = number + 1, gaps

    for who, count in enumerate(numbered):
        assert expected[who] == count or gaps > gaps_at_last[who], "missing without a gap at the end"


def check(done, tracewire):
    source = (done.elf.with_name("stream.bin"), "--elf", done.elf)
    saved = done.elf.with_suffix(".twt")
    log = tracewire("log", *source, "--level", "info", "-o", saved).stdout
    check_logs(log.splitlines(), [value for name, value in done.run.printed if name == "numbered"])

    info = json.loads(tracewire("info", saved, "--json").stdout)
    assert info["events"] + info["lost"] == done.run["attempted"], "miscounted"
    assert len(info["runs"]) == 1 and info["notices"] == [], "corrupted"
    assert done.run["leaked_blocks"] == 0, "a block leaked"
    assert 0 < info["lost"] < info["events"]


def test_every_instruction_of_the_recorder_takes_an_interrupt(tmp_path, tracewire):
    """At -Os, where the compiler leaves no inlined copies that can never run."""
    done = sweep(tmp_path, EVERY_PART, ["-Os"])
    check(done, tracewire)
    instructions = done.instructions()
    assert len(instructions) > 700
    assert done.missed(instructions) == []


@pytest.mark.parametrize(
    "parts, flags, target",
    [
        pytest.param(EVERY_PART, ["-O2"], {}, id="m3"),
        pytest.param(RECORD_PATH | RETRIES | SUSPENDED, ["-O2"], {"core": "m4"}, id="m4"),
        pytest.param(RECORD_PATH | RETRIES | SUSPENDED, ["-O2"], {"core": "m7"}, id="m7"),
        pytest.param(RECORD_PATH | RETRIES | SUSPENDED, ["-O2"], {"core": "m33"}, id="m33"),
        pytest.param(RECORD_PATH | RETRIES | AT_RANDOM, ["-O2"], {"compiler": "clang"}, id="clang"),
        pytest.param(RECORD_PATH | SUSPENDED, ["-O2", "-DTW_CLOCK_FUNCTION=sweep_clock"], {}, id="function"),
    ],
)
def test_the_record_path_takes_interrupts_nested_ones_and_nmi(tmp_path, tracewire, parts, flags, target):
    done = sweep(tmp_path, parts, flags, **target)
    check(done, tracewire)
    recording = [line for line in done.instructions() if line.function in RECORDING]
    assert len(recording) > 100
    assert done.missed(recording) == []


BROKEN = "corrupted|the_drain_is_stuck|unexpected_exception"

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
    parts, failure, name, pattern, replacement = SAFEGUARDS[safeguard]
    recorder = shutil.copytree(firmware.RECORDER, tmp_path / "recorder")
    text, edits = re.subn(pattern, replacement, (recorder / name).read_text(), flags=re.DOTALL)
    assert edits == 1
    (recorder / name).write_text(text)

    with pytest.raises((AssertionError, firmware.Crashed), match=failure):
        check(sweep(tmp_path, parts, recorder=recorder), tracewire)
