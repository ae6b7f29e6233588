"""The black box on a Cortex-M3: what overwriting costs, and how much it holds. All is exact and repeats."""

import json
from pathlib import Path

import firmware
import m3

HELD = Path(__file__).resolve().parent / "held" / "held.c"
SMALLEST = 2048
FUNCTIONS = [*m3.MEASURED_FUNCTIONS, "tw__box_trigger", "tw_black_box_send"]


def flags(size: int) -> list[str]:
    return ["-DTW_MODE=TW_BLACK_BOX", "-UTW_BUFFER_SIZE", f"-DTW_BUFFER_SIZE={size}"]


def events_held(program: Path, folder: Path, size: int) -> list[int]:
    """What the host reads from a dump after each event, once the box is full."""
    elf = firmware.build(folder / f"held-{size}" / "held.elf", [HELD], ["-O2", *flags(size)])
    firmware.run(elf)
    info = json.loads(firmware.output_of(program, "info", elf.with_name("dumps.bin"), "--elf", elf, "--json"))
    return [run["events"] for run in info["runs"]]


def figures(program: Path, folder: Path) -> dict[str, float]:
    folder = folder / "black_box"
    found = m3.call_figures(m3.Tracer("tracewire", folder, [], flags(SMALLEST)))
    for size in SMALLEST, 8 * SMALLEST:
        held = events_held(program, folder, size)
        found |= {f"least_events_{size // 1024}k": min(held), f"most_events_{size // 1024}k": max(held)}

    small = ["-Os", "-DTW_CONFIG_FILE=<stddef.h>", *flags(SMALLEST)]
    objects = firmware.compile_objects(folder / "small", firmware.recorder_sources(), small)
    found["flash_bytes"], found["ram_bytes"] = m3.sizes(objects, FUNCTIONS, buffer=".bss.tw_black_box")
    return {f"m3.blackbox_{key}": value for key, value in found.items()}
