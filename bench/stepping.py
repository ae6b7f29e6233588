"""Runs firmware in QEMU one instruction at a time."""

import mmap
import re
from itertools import groupby
from pathlib import Path

import firmware

REGISTERS = {
    firmware.ARM: rb"R13=(?P<sp>\w+) R14=\w+ R15=(?P<pc>\w+)",
    firmware.RISCV: rb"(?s) pc +(?P<pc>\w+).*?x2/sp +(?P<sp>\w+)",
}


def steps(elf: Path, core: str = "m3", shift: int = 5) -> list[tuple[int, int]]:
    """The address of each instruction that ran, and the stack pointer before it."""
    family = firmware.CORES[core].family
    log = elf.with_suffix(".log")
    renamed = "-singlestep" not in firmware.output_of(family.qemu[0], "-help")  # since QEMU 9
    step = ["-accel", "tcg,one-insn-per-tb=on"] if renamed else ["-singlestep"]
    firmware.run(elf, core, shift, [*step, "-d", "cpu,nochain", "-D", str(log)])
    with log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        states = [
            (int(found["pc"], 16), int(found["sp"], 16)) for found in re.finditer(REGISTERS[family], text)
        ]
    log.unlink()
    if not states:
        raise RuntimeError(f"{log} held no executed instruction")
    return [state for state, _ in groupby(states)]  # QEMU logs an access to a device twice
