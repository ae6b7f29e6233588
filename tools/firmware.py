"""Builds firmware for QEMU's MPS2 boards and runs it, for the tests and the benchmarks."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORDER = ROOT / "recorder"
BOARD = ROOT / "examples" / "mps2"
MOTOR = sorted((ROOT / "examples" / "motor").glob("*.c"))

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]


@dataclass(frozen=True)
class Core:
    machine: str
    flags: tuple[str, ...]
    script: str = "an385.ld"
    clock_hz: int = 25_000_000


CORES = {
    "m3": Core("mps2-an385", ("-mcpu=cortex-m3", "-mfloat-abi=soft")),
    "m4": Core("mps2-an386", ("-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")),
    "m7": Core("mps2-an500", ("-mcpu=cortex-m7", "-mfloat-abi=hard", "-mfpu=fpv5-d16")),
    "m33": Core("mps2-an505", ("-mcpu=cortex-m33", "-mfloat-abi=soft"), "an505.ld", 20_000_000),
}


@dataclass(frozen=True)
class Instruction:
    address: int
    function: str
    text: str


def output_of(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def recorder_sources(recorder: Path = RECORDER) -> list[Path]:
    """What every firmware compiles: all but the ports for an operating system, and the template."""
    left_out = [recorder / "os", recorder / "arch" / "linux", recorder / "arch" / "template"]
    return sorted(path for path in recorder.rglob("*.c") if not any(map(path.is_relative_to, left_out)))


def c_library(name: str, core: str = "m3") -> Path:
    """A library of the GCC toolchain, which Clang borrows."""
    path = output_of("arm-none-eabi-gcc", "-mthumb", *CORES[core].flags, f"-print-file-name={name}")
    return Path(path.strip()).resolve()


def c_headers() -> Path:
    listing = output_of("arm-none-eabi-gcc", "-M", "-xc", "-include", "newlib.h", "/dev/null")
    return next(Path(word).resolve().parent for word in listing.split() if word.endswith("/newlib.h"))


def disassemble(*files: Path) -> list[Instruction]:
    listing = output_of("arm-none-eabi-objdump", "-d", "--no-show-raw-insn", *files)
    instructions, function = [], ""
    for name, address, text in re.findall(r"^(?:\w+ <(.+)>:| *(\w+):\t(.*))$", listing, re.MULTILINE):
        function = name or function
        if address and not text.startswith("."):
            instructions.append(Instruction(int(address, 16), function, text))
    return instructions


def compile_objects(
    folder: Path,
    sources: Sequence[Path],
    flags: Sequence[str],
    core: str = "m3",
    compiler: str = "gcc",
    recorder: Path = RECORDER,
) -> list[Path]:
    """Compile C and C++ sources. `flags` come first, so they can offer another tracewire_config.h."""
    driver = ["arm-none-eabi-gcc"]
    if compiler == "clang":
        driver = ["clang", "--target=arm-none-eabi", "-fshort-enums", f"-idirafter{c_headers()}"]
    common = [
        "ccache",
        *driver,
        "-mthumb",
        *CORES[core].flags,
        *WARNINGS,
        "-ffunction-sections",
        "-fdata-sections",
    ]
    includes = [f"-I{recorder / 'include'}", f"-I{BOARD}", f"-fmacro-prefix-map={ROOT}/="]

    folder.mkdir(parents=True, exist_ok=True)
    objects = [folder / f"{source.parent.name}-{source.stem}.o" for source in sources]
    for source, target in zip(sources, objects, strict=True):
        language = ["-std=c++11", "-fno-exceptions", "-fno-rtti"] if source.suffix == ".cpp" else ["-std=c11"]
        command = [*common, *language, *flags, *includes, "-c", str(source), "-o", str(target)]
        # Paths are made relative, so that copies of the recorder share the objects of unchanged files.
        output_of(*command, cwd=recorder.parent, CCACHE_BASEDIR=str(recorder.parent))
    return objects


def link(
    elf: Path, objects: Sequence[Path], flags: Sequence[str], core: str = "m3", compiler: str = "gcc"
) -> Path:
    layout = [f"-L{BOARD}", f"-T{CORES[core].script}", "-o", str(elf)]
    if compiler == "clang":
        libraries = [c_library("libc.a", core), c_library("libgcc.a", core)]
        output_of("ld.lld", "--gc-sections", *layout, *objects, *libraries)
    else:
        options = ["-mthumb", *CORES[core].flags, *flags, "-nostartfiles", "-Wl,--gc-sections"]
        output_of("arm-none-eabi-gcc", *options, *layout, *objects)
    return elf


def build(
    elf: Path,
    sources: Sequence[Path],
    flags: Sequence[str] = ("-O2",),
    core: str = "m3",
    compiler: str = "gcc",
    recorder: Path = RECORDER,
) -> Path:
    """Build `sources` with the board's start-up code and the recorder, as a user who copied it would."""
    everything = [*sources, BOARD / "board.c", *recorder_sources(recorder)]
    objects = compile_objects(elf.with_suffix(".objects"), everything, flags, core, compiler, recorder)
    return link(elf, objects, flags, core, compiler)


def qemu_command(elf: Path, serial: str, core: str = "m3", icount: str = "shift=5,sleep=off") -> list[str]:
    """With shift=N, every instruction takes 2^N ns, so a run repeats exactly."""
    machine = ["-M", CORES[core].machine, "-display", "none", "-monitor", "none", "-nic", "none"]
    return [
        "qemu-system-arm",
        *machine,
        "-semihosting",
        "-icount",
        icount,
        "-serial",
        serial,
        "-kernel",
        str(elf),
    ]


class Crashed(Exception):
    """The firmware did not exit with status 0."""


@dataclass
class Run:
    stream: Path
    """What the firmware sent on its UART."""
    printed: list[tuple[str, int]]
    """Its calls of board_print()."""

    def __getitem__(self, name: str) -> int:
        return dict(self.printed)[name]


def run(
    elf: Path, core: str = "m3", shift: int = 5, options: Sequence[str] = (), timeout: float = 240
) -> Run:
    """Run in the ELF's folder until the firmware exits, which it must do with status 0."""
    stream = elf.with_suffix(".bin")
    command = qemu_command(elf, f"file:{stream}", core, f"shift={shift},sleep=off")
    done = subprocess.run(
        [*command, *options], capture_output=True, text=True, timeout=timeout, cwd=elf.parent
    )
    if done.returncode != 0:
        raise Crashed(f"{elf.name} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    pairs = (line.partition("=") for line in done.stderr.splitlines())
    return Run(stream, [(name, int(value)) for name, _, value in pairs if value.isdigit()])
