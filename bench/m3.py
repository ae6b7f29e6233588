"""The Cortex-M3 figures: instructions counted in QEMU, and sizes. All are exact and repeat."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import firmware
import stepping

HERE = Path(__file__).resolve().parent / "m3"
CALLS = 20_000
SHIFT = 5
INSTRUCTIONS_PER_TICK: float = 40 / 2**SHIFT

# Large enough that no workload has to drain while it is being timed. Its size changes no instruction count.
BUFFER = "-DTW_BUFFER_SIZE=524288"

MASKS = re.compile(r"cpsid|msr\s+(primask|basepri|faultmask)", re.IGNORECASE)

# Zones, interrupts, thread switches and names, logs of every shape, and streaming to a callback.
MEASURED_FUNCTIONS = [
    "tw_init",
    "tw_drain",
    "tw_irq_enter",
    "tw_irq_exit",
    "tw_thread_switch",
    "tw_thread_name",
    "tw__record0",
    "tw__record1",
    "tw__record2",
    "tw__record",
    "tw__put_text",
]


@dataclass
class Tracer:
    name: str
    folder: Path
    sources: list[Path]
    flags: list[str]

    def build(self, workload: str, optimisation: str = "-O2", calls: int = CALLS) -> Path:
        sources = [HERE / f"{workload}.c", HERE / f"with_{self.name}.c", *self.sources]
        flags = [optimisation, BUFFER, f"-DCALLS={calls}", f'-DTRACER="with_{self.name}.h"', *self.flags]
        return firmware.build(self.folder / f"{workload}{optimisation}-{calls}.elf", sources, flags)


def tracewire(folder: Path) -> Tracer:
    return Tracer("tracewire", folder / "tracewire", [], [])


def barectf(folder: Path) -> Tracer:
    generated = folder / "barectf" / "generated"
    generated.mkdir(parents=True, exist_ok=True)
    firmware.output_of("barectf", "generate", HERE / "barectf.yaml", cwd=generated)
    return Tracer(
        "barectf", generated.parent, [generated / "barectf.c"], [f"-I{generated}", "-DNDEBUG", "-w"]
    )


def call_figures(tracer: Tracer, optimisation: str = "-O2") -> dict[str, float]:
    run = firmware.run(tracer.build("calls", optimisation), shift=SHIFT)

    def per_call(site: str) -> float:
        return round((run[site] - run["empty"]) * INSTRUCTIONS_PER_TICK / CALLS, 2)

    if per_call("ten_nops") != 10:
        raise RuntimeError(f"the rig counts ten NOPs as {per_call('ten_nops')} instructions")
    figures = {"zone_instr": per_call("zone"), "log2_instr": per_call("logged")}
    filtered = [per_call(name) for name, _ in run.printed if name.startswith("filtered")]
    return figures | ({"filtered_instr": max(filtered)} if filtered else {})


def stream_figures(tracer: Tracer, optimisation: str = "-O2") -> dict[str, float]:
    run = firmware.run(tracer.build("stream", optimisation), shift=SHIFT)
    return {
        "drain_instr": round(run["drain"] * INSTRUCTIONS_PER_TICK / (2 * CALLS), 2),
        "wire_bytes": round(run.stream.stat().st_size / (2 * CALLS), 3),
    }


def longest_masked(tracer: Tracer) -> int:
    """Single-step a run with block switches and drains, and follow the instructions that set a mask."""
    elf = tracer.build("calls", calls=200)
    text_at = {line.address: line.text for line in firmware.disassemble(elf)}
    longest, length = 0, 0
    for address, _ in stepping.steps(elf):
        text = text_at[address]
        if length > 0 and (text.startswith("cpsie") or MASKS.match(text)):
            longest, length = max(longest, length), 0
        elif length > 0 or MASKS.match(text):
            length += 1
    return max(longest, length)


def sizes(
    objects: Sequence[Path], functions: Sequence[str], buffer: str = ".bss.tw__buffer"
) -> tuple[int, int]:
    """Flash and RAM of what these functions need, the buffer left out."""
    linked = objects[0].with_name("linked.o")
    roots = [f"--require-defined={name}" for name in functions]
    firmware.output_of("arm-none-eabi-ld", "-r", "--gc-sections", *roots, "-o", linked, *objects)
    rows = re.findall(r"^(\S+) +(\d+) ", firmware.output_of("arm-none-eabi-size", "-A", linked), re.MULTILINE)

    def total(*prefixes: str) -> int:
        return sum(int(size) for name, size in rows if name.startswith(prefixes) and name != buffer)

    return total(".text", ".rodata", ".data"), total(".data", ".bss")


def recorder_objects(folder: Path, optimisation: str, *options: str) -> list[Path]:
    """With every other option at its default, the DWT clock included."""
    flags = [optimisation, "-DTW_CONFIG_FILE=<stddef.h>", *options]
    return firmware.compile_objects(folder / f"default{optimisation}", firmware.recorder_sources(), flags)


def control_figures(folder: Path) -> dict[str, float]:
    """What TW_CONTROL makes of the figures."""
    name, option = "control", "-DTW_CONTROL=1"
    figures = call_figures(Tracer("tracewire", folder / name, [], [option]))
    flash, ram = sizes(recorder_objects(folder / name, "-Os", option), MEASURED_FUNCTIONS)
    figures |= {"flash_bytes": flash, "ram_bytes": ram}
    return {key if key == "filtered_instr" else f"{name}.{key}": value for key, value in figures.items()}


def own_figures(folder: Path) -> dict[str, float]:
    tracer = tracewire(folder)
    small = recorder_objects(folder, "-Os")
    flash, ram = sizes(small, MEASURED_FUNCTIONS)
    code = firmware.disassemble(*small, *recorder_objects(folder, "-O2"))
    masking_anywhere = sum(bool(MASKS.match(line.text)) for line in code)
    return {
        **call_figures(tracer),
        "masked_instr": max(longest_masked(tracer), masking_anywhere),
        **stream_figures(tracer),
        "flash_bytes": flash,
        "ram_bytes": ram,
        "flash_bytes_with_uart": sizes(small, [*MEASURED_FUNCTIONS, "tw_flush", "tw_uart_write"])[0],
        **{f"os.{key}": value for key, value in call_figures(tracer, "-Os").items()},
        "os.drain_instr": stream_figures(tracer, "-Os")["drain_instr"],
        **control_figures(folder),
    }


def peer_figures(folder: Path) -> dict[str, float]:
    tracer = barectf(folder)
    flags = ["-Os", '-DTRACER="with_barectf.h"', *tracer.flags]
    objects = firmware.compile_objects(
        tracer.folder / "small", [*tracer.sources, HERE / "with_barectf.c"], flags
    )
    events = [f"barectf_default_trace_{name}" for name in ("begin", "end", "log")]
    flash, ram = sizes(objects, ["tracer_start", *events], buffer=".bss.packets")
    return {
        **call_figures(tracer),
        "masked_instr": longest_masked(tracer),
        **stream_figures(tracer),
        "flash_bytes": flash,
        "ram_bytes": ram,
    }


def figures(program: Path, folder: Path) -> dict[str, float]:
    own = {f"m3.{key}": value for key, value in own_figures(folder).items()}
    return own | {f"barectf.m3.{key}": value for key, value in peer_figures(folder).items()}
