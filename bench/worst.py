"""The recorder's longest calls and deepest stacks, by single steps in QEMU. All are exact and repeat."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

import firmware
import stepping

SOURCE = Path(__file__).resolve().parent / "cpus" / "worst.c"
STREAM = ["-DTW_BUFFER_SIZE=1536"]
BUILDS = {
    "m3": ("m3", STREAM),
    "m0": ("m0", STREAM),
    "rv32": ("rv32", STREAM),
    "m3.blackbox": ("m3", ["-DTW_MODE=TW_BLACK_BOX", "-DTW_BUFFER_SIZE=1024"]),
}


@dataclass
class Call:
    kind: str
    instructions: int
    stack_bytes: int


def measured_calls(elf: Path, core: str) -> list[Call]:
    functions = {line.address: line.function for line in firmware.disassemble(elf)}
    entry = min(address for address, name in functions.items() if name == "measure")
    stretches = [
        list(steps)
        for _, steps in groupby(stepping.steps(elf, core), lambda step: functions.get(step[0]) == "measure")
    ]
    calls: list[Call] = []
    for before, steps in pairwise(stretches):
        name = functions[steps[0][0]]
        if before[0][0] == entry:
            kind = name if name in ("empty", "known", "drain") else "event"
            calls.append(Call(kind, len(steps), steps[0][1] - min(stack for _, stack in steps)))
        elif name == "was_dropped":
            calls[-1].kind = "drop"
    return calls


def figures_of(name: str, folder: Path) -> dict[str, float]:
    core, flags = BUILDS[name]
    elf = firmware.build(folder / f"{name}.elf", [SOURCE], ["-O2", *flags], core)
    empty, known, *calls = measured_calls(elf, core)
    if (known.instructions - empty.instructions, known.stack_bytes) != (10, 32):
        raise RuntimeError(f"{name}: ten instructions with 32 bytes of stack count as {known}")
    found: dict[str, float] = {}
    for kind in ("event", "drop", "drain") if flags is STREAM else ("event",):
        of_kind = [call for call in calls if call.kind == kind]
        found[f"{name}.worst_{kind}_instr"] = max(call.instructions for call in of_kind) - empty.instructions
        found[f"{name}.worst_{kind}_stack_bytes"] = max(call.stack_bytes for call in of_kind)
    return found


def figures(program: Path, folder: Path) -> dict[str, float]:
    return {key: value for name in BUILDS for key, value in figures_of(name, folder / "worst").items()}
