"""Runs tests/firmware/sweep, which puts interrupts on every instruction of the recorder, and checks it."""

import json
import re
import shutil
from dataclasses import dataclass

import firmware

SWEEP = firmware.ROOT / "tests" / "firmware" / "sweep"
RECORD_PATH, RETRIES, DRAIN_PATH, SUSPENDED, WAKING, AT_RANDOM, STOPS, ATOMIC_STEPS, STARTS = (
    1 << bit for bit in range(9)
)
SYSTEMATIC = RECORD_PATH | RETRIES | DRAIN_PATH | SUSPENDED | WAKING
THRICE = 1 << 31
EVERY_WAY = 7  # a bit each for an interrupt over a thread, one over a handler, and NMI

RECORDING = {"tw__record0", "tw__record1", "tw__record2", "tw__record", "tw__lane_append"}
BROKEN = "corrupted|the_drain_is_stuck|unexpected_exception"
START_UP = {"tw__arch_can_swap", "tw_init", "tw__frame_start", "tw__arch_start_clock"}

OF_RECORDER = re.compile(r"src-|arch-|cortex-m-|riscv-(?!cpu|virt)")

CONTEXT_SHIFT = 26
TRACKS = {0: "main", 1: "other", 2: "NMI", 14: "PendSV", 15: "SysTick"}
TRACKS |= {19: "timer0_handler", 20: "timer1_handler", 24: "timer0_handler", 25: "timer1_handler"}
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
    """The parts are a file of their own, so that sweeps share all other objects."""
    flags = [*flags, f"-I{SWEEP}"]
    core = target.get("core", "m3")
    cpu, shift = ("riscv", 7) if firmware.CORES[core].family is firmware.RISCV else ("arm", 6)
    folder.mkdir(exist_ok=True)
    (folder / "parts.c").write_text(f"#include <stdint.h>\nconst uint32_t chosen_parts = {parts}u;\n")
    sources = [SWEEP / cpu / "cpu.c", *sorted(SWEEP.glob("*.c")), folder / "parts.c"]
    elf = firmware.build(folder / "sweep.elf", sources, flags, **target)
    return Sweep(elf, firmware.run(elf, core, shift))


def end_of_gap(line):
    """In seconds, at the latest: its length is rounded."""
    start, length, unit = re.match(r" *([\d.]+) +----- +gap(?: of ([\d.]+) (\w+))?", line).groups("0")
    return float(start) + 1.001 * float(length) * {"0": 0, "ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}[unit]


def check_logs(lines, numbered, tracks=TRACKS, threads=2, migrates=False):
    """Each context's logs are whole, on its track and in order, and one is missing only where a gap is."""
    expected, gaps_at_last, gaps = [0] * len(numbered), [0] * len(numbered), 0
    open_until = 0  # a thread that logs on one core may then move into a gap that another is still in
    for line in lines:
        match = LINE.fullmatch(line)
        assert match, f"corrupted: {line}"
        gap, track, first, rest = match.groups()
        if gap:
            assert "the target dropped events" in gap or "recording was stopped" in gap, (
                f"out of order: {line}"
            )
            gaps += 1
            open_until = max(open_until, end_of_gap(line)) if migrates else 0
            continue

        word = int(first)
        who, number = word >> CONTEXT_SHIFT, word & (1 << CONTEXT_SHIFT) - 1
        inverse = ~word & 0xFFFFFFFF
        whole = ("", f" {inverse}", f" {inverse << 32 | word * 3 & 0xFFFFFFFF}", TEXTS)
        assert rest in whole and who < len(numbered), f"corrupted: {line}"
        assert number >= expected[who], f"corrupted or out of order: {line}"
        after_gap = gaps > gaps_at_last[who]
        assert number == expected[who] or after_gap, f"missing without a gap before: {line}"
        own = tracks.get(who, f"IRQ {who - 16}")
        hidden_by_gap = (
            "unknown interrupt" if who >= threads else None,
            "unknown thread" if after_gap else None,
        )
        assert track.partition(",")[0] in (own, *hidden_by_gap), f"on the wrong track: {line}"
        expected[who], gaps_at_last[who] = number + 1, gaps - (float(line.split()[0]) < open_until)

    for who, count in enumerate(numbered):
        assert expected[who] == count or gaps > gaps_at_last[who], "missing without a gap at the end"


def check(done, tracewire):
    source = (done.elf.with_name("stream.bin"), "--elf", done.elf)
    saved = done.elf.with_suffix(".twt")
    log = tracewire("log", *source, "--level", "info", "-o", saved).stdout
    check_logs(log.splitlines(), [value for name, value in done.run.printed if name == "numbered"])

    info = json.loads(tracewire("info", saved, "--json").stdout)
    assert info["events"] + info["lost"] == done.run["attempted"], "miscounted"
    notices = [notice for notice in info["notices"] if "reports: events were dropped" not in notice["text"]]
    assert len(info["runs"]) == 1 and notices == [], f"corrupted: {notices[:3]}"
    assert done.run["leaked_blocks"] == 0, "a block leaked"
    assert 0 < info["lost"] < info["events"]


def mutant(folder, name, pattern, replacement):
    """A copy of the recorder with one edit."""
    recorder = shutil.copytree(firmware.RECORDER, folder / "recorder")
    text, edits = re.subn(pattern, replacement, (recorder / name).read_text(), flags=re.DOTALL)
    assert edits == 1
    (recorder / name).write_text(text)
    return recorder
