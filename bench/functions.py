"""What function tracing adds to a call on a Cortex-M3, counted in QEMU. The figures are exact."""

from pathlib import Path

import firmware
import m3

SOURCE = Path(__file__).resolve().parent / "functions" / "traced_calls.c"


def measure(folder: Path, *options: str) -> tuple[float, float]:
    """Instructions and wire bytes for one call and its return."""
    flags = ["-O2", m3.BUFFER, f"-DCALLS={m3.CALLS}", *options]
    plain = firmware.compile_objects(folder, firmware.board_sources(), flags)
    sources = [SOURCE, *firmware.recorder_sources()]
    traced = firmware.compile_objects(folder, sources, [*flags, "-finstrument-functions"])
    run = firmware.run(firmware.link(folder / "calls.elf", [*plain, *traced], flags), shift=m3.SHIFT)
    instructions = (run["traced"] - run["untraced"]) * m3.INSTRUCTIONS_PER_TICK / m3.CALLS
    return round(instructions, 1), round(run.stream.stat().st_size / m3.CALLS, 2)


def figures(program: Path, folder: Path) -> dict[str, float]:
    instructions, wire_bytes = measure(folder / "functions")
    return {
        "m3.function_instr": instructions,
        "m3.function_wire_bytes": wire_bytes,
        "m3.function_depth_instr": measure(folder / "functions-depth", "-DTW_FUNCTION_DEPTH=8")[0],
    }
