"""Builds firmware with the FreeRTOS kernel, for the tests and the benchmarks."""

import os
from collections.abc import Sequence
from pathlib import Path

import firmware

EXAMPLE = firmware.ROOT / "examples" / "freertos"
KERNEL = Path(os.environ.get("FREERTOS_KERNEL", firmware.ROOT / "build" / "peers" / "freertos"))
PORT = KERNEL / "portable" / "GCC" / "ARM_CM3"
PARTS = ["event_groups", "list", "queue", "stream_buffer", "tasks", "timers"]


def build(elf: Path, sources: Sequence[Path], flags: Sequence[str], heap: str = "heap_4") -> Path:
    """With the example's configuration, to which a file named by MORE_CONFIG can add."""
    flags = [*flags, f"-I{EXAMPLE}", "-isystem", str(KERNEL / "include"), "-isystem", str(PORT)]
    kernel = [
        *(KERNEL / f"{part}.c" for part in PARTS),
        PORT / "port.c",
        KERNEL / "portable" / "MemMang" / f"{heap}.c",
    ]
    own = [*sources, *sorted((firmware.RECORDER / "os" / "freertos").glob("*.c"))]
    own.append(firmware.BOARD / "board.c")
    folder = elf.with_suffix(".objects")
    lenient = ["-Wno-pedantic", "-Wno-conversion", "-Wno-undef"]  # of the kernel's own code
    objects = firmware.compile_objects(folder, own, flags) + firmware.compile_objects(
        folder, kernel, [*flags, *lenient]
    )
    objects += firmware.recorder_objects(folder, objects, flags)
    return firmware.link(elf, objects, flags)
