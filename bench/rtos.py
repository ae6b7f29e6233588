"""The instructions that tracing adds to FreeRTOS's calls. They are exact, and repeat."""

import json
from pathlib import Path

import firmware
import freertos
from m3 import CALLS, INSTRUCTIONS_PER_TICK, SHIFT

SOURCES = [Path(__file__).resolve().parent / "freertos" / "costs.c", freertos.EXAMPLE / "setup.c"]


def figures(program: Path, folder: Path) -> dict[str, float]:
    def run(enabled: int) -> tuple[Path, firmware.Run]:
        flags = ["-O2", f"-DCALLS={CALLS}", "-DTW_BUFFER_SIZE=1048576", f"-DTW_ENABLED={enabled}"]
        elf = freertos.build(folder / f"freertos-{enabled}.elf", SOURCES, flags)
        return elf, firmware.run(elf, shift=SHIFT)

    (_, plain), (elf, traced) = run(0), run(1)
    info = json.loads(firmware.output_of(program, "info", traced.stream, "--elf", elf, "--json"))
    if info["lost"] != 0 or info["events"] < 3 * CALLS:
        raise RuntimeError(f"the traced run kept only {info['events']} events")
    return {
        f"freertos.{name}_instr": round((traced[name] - plain[name]) * INSTRUCTIONS_PER_TICK / CALLS, 2)
        for name in ("switch", "queue")
    }
