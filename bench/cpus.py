"""Each port's mean costs, with and without the drain: instructions counted in QEMU. All are exact."""

from pathlib import Path

import firmware

SOURCE = Path(__file__).resolve().parent / "cpus" / "calls.c"
CALLS = 2000
SHIFT = 7

PORT_CLOCK = "-DTW_CONFIG_FILE=<stddef.h>"
BUILDS = {
    "m3": ("m3", []),
    "m0": ("m0", []),
    "m0.systick": ("m0", [PORT_CLOCK]),
    "m3.lanes": ("m3", ["-DTW_LANES=2"]),
    "rv32": ("rv32", []),
    "rv32imc": ("rv32imc", []),
}


def figures_of(name: str, folder: Path) -> dict[str, float]:
    core, flags = BUILDS[name]
    flags = ["-O2", "-DTW_BUFFER_SIZE=65536", f"-DCALLS={CALLS}", *flags]
    run = firmware.run(firmware.build(folder / f"{name}.elf", [SOURCE], flags, core), core, SHIFT)
    instructions_per_tick: float = 1e9 / firmware.CORES[core].clock_hz / 2**SHIFT

    def per_call(site: str) -> float:
        return round((run[site] - run["empty"]) * instructions_per_tick / CALLS, 2)

    if per_call("ten_nops") != 10 or run["lost"] != 0:
        raise RuntimeError(
            f"{name}: ten NOPs count as {per_call('ten_nops')}, with {run['lost']} events lost"
        )
    zone_drain, log_drain = (run[key] * instructions_per_tick / CALLS for key in ("drain", "log_drain"))
    parts = {"zone_instr": per_call("zone"), "log2_instr": per_call("logged"), "drain_instr": zone_drain / 2}
    totals = {
        "zone_total_instr": per_call("zone") + zone_drain,
        "log2_total_instr": per_call("logged") + log_drain,
    }
    found = totals if name == "m3" else parts | totals  # m3.py has its parts
    return {f"{name}.{key}": round(value, 2) for key, value in found.items()}


def figures(program: Path, folder: Path) -> dict[str, float]:
    return {key: value for name in BUILDS for key, value in figures_of(name, folder / "cpus").items()}
