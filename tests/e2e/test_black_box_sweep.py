"""The proof of overwriting: interrupts on every instruction of it, and a dump after or inside each trial."""

import re
import shutil
from collections import defaultdict

import pytest

import black_boxes
import firmware

pytestmark = pytest.mark.once

SWEEP = firmware.ROOT / "tests" / "firmware" / "sweep"
SOURCES = [black_boxes.FOLDER / "sweep.c", SWEEP / "intruders.c", SWEEP / "arm" / "cpu.c"]
PARTS = [
    "interrupts",
    "suspended writers",
    "same head",
    "halts",
    "running reads",
    "ticks",
    "at random",
    "contests",
    "drops",
    "triggers",
]
INTRUDERS = {"interrupts": 1, "contests": 2}  # at once; each may leave a block unused for a while
IN_MOTION = {"halts", "running reads"}  # their dumps have no last word

# Four blocks, so that the ring laps soon and four writers can hold all of it.
FLAGS = [
    "-Os",
    *black_boxes.MODE,
    "-DTW_BUFFER_SIZE=1280",
    "-DTW_NAME_SLOTS=2",
    '-DTW_BUFFER_SECTION=".noinit"',
]
OVERWRITING = {"tw__lane_append", "tw__ring_advance", "erase", "drop", "tw__lane_sync", "tw_tick"}
TRIGGERING = {"tw__box_freeze", "count_down"}

QUARTER = 2**29 / 25_000_000
CONTEXT_SHIFT = 26
TRACKS = {
    0: "main",
    1: "other",
    2: "NMI",
    14: "PendSV",
    15: "SysTick",
    24: "timer0_handler",
    25: "timer1_handler",
}
DOUBT = "a last event is left out|more gaps or notices"
NOTICES = {
    "halts": DOUBT,
    "running reads": DOUBT,
    "triggers": "triggered by the call.*and froze|more gaps or notices",
}
LINE = re.compile(r" *([\d.]+)  (?:-----  (.*)|\w+ +(\S.*?)  +(end|trigger:|\d+) (\w+))")


def build(folder, core="m3", recorder=firmware.RECORDER):
    return firmware.build(
        folder / "sweep.elf", SOURCES, [*FLAGS, f"-I{recorder / 'src'}"], core, recorder=recorder
    )


def dumps_of(tracewire, elf, part):
    """The lines of each dump."""
    options = [] if part in IN_MOTION else ["--target-was", "halted"]
    done = tracewire("log", elf.with_name("dump.bin"), "--elf", elf, *options)
    complaints = [line for line in done.stderr.splitlines() if not re.search(NOTICES.get(part, "^$"), line)]
    assert complaints == [], f"corrupted: {complaints[:3]}"
    dumps = [[]]
    for line in done.stdout.splitlines():
        if "restart" in line:
            dumps.append([])
        else:
            match = LINE.fullmatch(line)
            assert match, f"corrupted: {line}"
            dumps[-1].append(match.groups())
    return dumps


def check_trigger(lines):
    """An interrupt is three events, of which one shows. It may come before the count, or end it."""
    at, name = next((at, line[4]) for at, line in enumerate(lines) if line[3] == "trigger:")
    after = len(lines) - at - 1
    assert 1 <= after <= 5 if name == "count" else after >= 3 * 14, f"miscounted: {lines}"


def check(lines, part):
    """Each context's logs are whole, on its track and in order, and one is missing only where a gap is."""
    last, gaps_at_last, gaps = {}, defaultdict(int), 0
    for _, gap, track, first, second in lines:
        if gap:
            assert re.search("overwrote|dropped", gap), f"out of order: {gap}"
            gaps += 1
        elif first.isdigit():
            word = int(first)
            who, number = word >> CONTEXT_SHIFT, word & (1 << CONTEXT_SHIFT) - 1
            assert int(second) == ~word & 0xFFFFFFFF, f"corrupted: {first} {second}"
            assert number > last.get(who, 0), f"out of order: {lines}"
            assert who not in last or number == last[who] + 1 or gaps > gaps_at_last[who], f"missing: {lines}"
            own = TRACKS.get(who, f"IRQ {who - 16}")
            assert track.partition(",")[0] in (own, "unknown interrupt" if who > 1 else own), (
                f"wrong track: {lines}"
            )
            last[who], gaps_at_last[who] = number, gaps

    if part in ("interrupts", "contests", "suspended writers"):
        assert not any(line[1] for line in lines[-8:]), f"missing among the newest two blocks: {lines}"
    if part == "triggers":
        check_trigger(lines)
    elif part not in IN_MOTION:
        assert lines[-1][3] == "end", f"missing at the end: {lines}"

    # The clock may be made to jump by quarter wraps, and the last word of each trial counts those.
    starts = [float(time) - int(jumps) * QUARTER for time, _, _, first, jumps in lines if first == "end"]
    times = starts if part == "ticks" else [float(line[0]) for line in lines]
    assert max(times) - min(times) < 1, f"out of order: {lines}"


def prove(tracewire, elf, part, core="m3"):
    elf.with_name("dump.bin").unlink(missing_ok=True)
    run = firmware.run(elf, core, 6, black_boxes.choice(PARTS.index(part)), timeout=20)
    dumps = dumps_of(tracewire, elf, part)
    assert len(dumps) > 150
    for lines in dumps:
        check(lines, part)
    assert run["leaked_blocks"] == 0, "a block leaked"
    if part in INTRUDERS:
        assert run["most_unused_blocks"] <= INTRUDERS[part], "missing: a block is not used"
    return {value >> 8 for name, value in run.printed if name == "landing"}


def test_every_instruction_of_overwriting_takes_an_interrupt(tmp_path, tracewire):
    elf = build(tmp_path)
    landed = set().union(*(prove(tracewire, elf, part) for part in PARTS))
    code = [line for line in firmware.disassemble(elf) if line.function in OVERWRITING | TRIGGERING]
    assert len(code) > 400
    assert [line for line in code if line.address not in landed and not line.text.startswith("nop")] == []


def test_a_core_without_exclusives_overwrites_too(tmp_path, tracewire):
    elf = build(tmp_path, "m0")
    for part in "interrupts", "suspended writers":
        prove(tracewire, elf, part, "m0")


BROKEN = "corrupted|out of order|missing|unexpected_exception"

# The safeguard, the part of the sweep that needs it, the failure without it, and the edit that removes it.
SAFEGUARDS = {
    "sparing a suspended writer's block": (
        "suspended writers",
        BROKEN,
        "ring.c",
        r"is_complete\(\(volatile uint32_t \*\)block\)",
        "true || \\g<0>",
    ),
    "claiming a block": (
        "suspended writers",
        BROKEN,
        "ring.c",
        r"replace\(tag, old, TW__CLAIMED_BY\(.*?\)\)",
        "replace(tag, old, 0)",
    ),
    "zeroing a block": (
        "halts",
        BROKEN,
        "ring.c",
        r"erase\(\(volatile uint32_t \*\)block\);",
        "(void)erase;",
    ),
    "guard against a lapped head": (
        "same head",
        BROKEN,
        "ring.c",
        r"turn = released \+ 1",
        "turn = released",
    ),
    "giving back an unneeded block": (
        "interrupts",
        "leaked|missing",
        "ring.c",
        r"opening->tag = TW__FREE;",
        "",
    ),
    "marking a drop": ("drops", "missing", "ring.c", r"closed = at & TW__CLOSED_BITS", "closed = 0"),
    "telling a count from what took its place": (
        "ticks",
        BROKEN,
        "append.c",
        r"released \* TW_BLOCK_SIZE \+",
        "0 * released +",
    ),
    "counting the events after a trigger": (
        "triggers",
        "not yet frozen",
        "append.c",
        r"left, left - 1\)",
        "left, left)",
    ),
}


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_the_proof_fails_without(safeguard, tmp_path, tracewire):
    part, failure, name, pattern, replacement = SAFEGUARDS[safeguard]
    recorder = shutil.copytree(firmware.RECORDER, tmp_path / "recorder")
    source = recorder / "src" / "black_box" / name
    text, edits = re.subn(pattern, replacement, source.read_text())
    assert edits == 1
    source.write_text(text)

    elf = build(tmp_path, recorder=recorder)
    with pytest.raises((AssertionError, firmware.Crashed), match=failure):
        prove(tracewire, elf, part)
