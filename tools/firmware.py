"""Builds firmware for QEMU's boards and runs it, for the tests and the benchmarks."""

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
class Family:
    tools: str
    """What the names of its GCC and binutils begin with."""
    clang: tuple[str, ...]
    board: Path
    qemu: tuple[str, ...]


ARM = Family("arm-none-eabi-", ("--target=arm-none-eabi", "-fshort-enums"), BOARD, ("qemu-system-arm",))
RISCV = Family(
    "riscv64-unknown-elf-",
    ("--target=riscv32-unknown-elf",),
    ROOT / "examples" / "riscv-virt",
    ("qemu-system-riscv32", "-bios", "none"),
)
ELF_MACHINES = {40: ARM, 243: RISCV}


@dataclass(frozen=True)
class Core:
    machine: str
    flags: tuple[str, ...]
    script: str = "an385.ld"
    clock_hz: int = 25_000_000
    family: Family = ARM
    options: tuple[str, ...] = ()


def cortex(name: str, fpu: str = "") -> tuple[str, ...]:
    floats = ("-mfloat-abi=hard", f"-mfpu={fpu}") if fpu else ("-mfloat-abi=soft",)
    return ("-mthumb", f"-mcpu=cortex-{name}", *floats)


def rv32(extensions: str, *flags: str, cpu: str = "rv32") -> Core:
    abi = "ilp32e" if extensions.startswith("e") else "ilp32"
    flags = (f"-march=rv32{extensions}", f"-mabi={abi}", "-ffreestanding", f"-I{RISCV.board}/libc", *flags)
    return Core("virt", flags, "virt.ld", 10_000_000, RISCV, ("-cpu", cpu))


CORES = {
    "m3": Core("mps2-an385", cortex("m3")),
    "m4": Core("mps2-an386", cortex("m4", "fpv4-sp-d16")),
    "m7": Core("mps2-an500", cortex("m7", "fpv5-d16")),
    "m33": Core("mps2-an505", cortex("m33"), "an505.ld", 20_000_000),
    # QEMU has no board with these cores and enough timers, so their code runs on a larger core.
    "m0": Core("mps2-an385", cortex("m0")),
    "m23": Core("mps2-an505", cortex("m23"), "an505.ld", 20_000_000),
    # A true Cortex-M0, given the RAM of an MPS2. Of the board, only semihosting works.
    "microbit": Core(
        "microbit", cortex("m0"), clock_hz=16_000_000, options=("-global", "nrf51-soc.sram-size=0x200000")
    ),
    "rv32": rv32("imac"),
    "rv32imc": rv32("imc", "-DTW_RISCV_RESTARTS=1", cpu="rv32,a=false"),
    "rv32ec": rv32("ec", "-DTW_RISCV_RESTARTS=1", cpu="rv32,a=false"),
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


def board_sources(core: str = "m3") -> list[Path]:
    return sorted(CORES[core].family.board.rglob("*.c"))


def tool(name: str, file: Path) -> str:
    """The program of binutils that reads this ELF file."""
    return ELF_MACHINES[file.read_bytes()[18]].tools + name


def libraries(core: str) -> list[str]:
    """Those of the GCC toolchain, which Clang borrows. The one for RISC-V has no C library."""
    gcc = [f"{CORES[core].family.tools}gcc", *CORES[core].flags]
    names = ["libc.a", "libgcc.a"] if CORES[core].family is ARM else ["libgcc.a"]
    return [output_of(*gcc, f"-print-file-name={name}").strip() for name in names]


def c_headers() -> Path:
    listing = output_of("arm-none-eabi-gcc", "-M", "-xc", "-include", "newlib.h", "/dev/null")
    return next(Path(word).resolve().parent for word in listing.split() if word.endswith("/newlib.h"))


def disassemble(*files: Path) -> list[Instruction]:
    listing = output_of(tool("objdump", files[0]), "-d", "--no-show-raw-insn", *files)
    instructions, function = [], ""
    for name, address, text in re.findall(r"^(?:\w+ <(.+)>:| *(\w+):\t(.*))$", listing, re.MULTILINE):
        function = name if name and not name.startswith((".L", "tw__window_")) else function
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
    family = CORES[core].family
    driver = [f"{family.tools}gcc"]
    if compiler == "clang":
        driver = ["clang", *family.clang, *([f"-idirafter{c_headers()}"] if family is ARM else [])]
    elif family is RISCV:
        driver.append("-misa-spec=2.2")  # in which the base includes the CSR instructions
    common = ["ccache", *driver, *CORES[core].flags, *WARNINGS, "-ffunction-sections", "-fdata-sections"]
    includes = [f"-I{recorder / 'include'}", f"-I{family.board}", f"-fmacro-prefix-map={ROOT}/="]

    folder.mkdir(parents=True, exist_ok=True)
    objects = [folder / f"{source.parent.name}-{source.stem}.o" for source in sources]
    for source, target in zip(sources, objects, strict=True):
        language = ["-std=c++11", "-fno-exceptions", "-fno-rtti"] if source.suffix == ".cpp" else ["-std=c11"]
        command = [*common, *language, *flags, *includes, "-c", str(source), "-o", str(target)]
        # Paths are made relative, so that copies of the recorder share the objects of unchanged files.
        output_of(*command, cwd=recorder.parent, CCACHE_BASEDIR=str(recorder.parent))
    return objects


# Sources that only a firmware which calls them needs. The core of the recorder calls none of them.
ON_DEMAND = re.compile(r"transport/|src/(functions|sampling|self_test|turn|black_box/send)\.c")
DEFINED = re.compile(r"^\w.*?\b(tw_\w+|__cyg_\w+)\(", re.MULTILINE)


def recorder_objects(
    folder: Path,
    users: Sequence[Path],
    flags: Sequence[str],
    core: str = "m3",
    compiler: str = "gcc",
    recorder: Path = RECORDER,
) -> list[Path]:
    """What of the recorder can end up in a firmware with the objects `users`: about half of its files."""

    def compiled(sources: Sequence[Path]) -> list[Path]:
        return compile_objects(folder, sources, flags, core, compiler, recorder)

    # Each source stands inside its first #if, so one more file can ask the compiler which are empty.
    texts = {source: source.read_text() for source in recorder_sources(recorder)}
    questions = ["extern char is_not_empty;"]
    for n, text in enumerate(texts.values()):
        before, _, after = text.partition("\n#if ")
        questions += [f"#include <{name}>" for name in re.findall(r"tracewire/\w+\.h", before)]
        guard = after.partition("\n")[0] or "1"
        questions += [f"#if {guard}", f"char source_{n}_has_code;", "#endif\n"]
    probe = folder.with_name(f"{folder.name}-guards.c")
    probe.write_text("\n".join(questions))
    (answer,) = compiled([probe])
    live = [source for n, source in enumerate(texts) if b"source_%d_has_code" % n in answer.read_bytes()]
    answer.unlink()

    waiting = [source for source in live if ON_DEMAND.match(source.relative_to(recorder).as_posix())]
    objects = compiled([source for source in live if source not in waiting])
    while users:
        symbols = b"".join(user.read_bytes() for user in users).decode("latin-1")
        called = [
            source for source in waiting if any(name in symbols for name in DEFINED.findall(texts[source]))
        ]
        waiting = [source for source in waiting if source not in called]
        users = compiled(called)
        objects += users
    return objects


def link(
    elf: Path, objects: Sequence[Path], flags: Sequence[str], core: str = "m3", compiler: str = "gcc"
) -> Path:
    family = CORES[core].family
    layout = [f"-L{family.board}", f"-T{CORES[core].script}", "-o", str(elf)]
    if compiler == "clang":
        # LLD 14 cannot relax RISC-V code, so GNU ld links that.
        linker = ["ld.lld"] if family is ARM else [f"{family.tools}ld", "-melf32lriscv"]
        output_of(*linker, "--gc-sections", *layout, *objects, *libraries(core))
    else:
        options = [*CORES[core].flags, *flags, "-nostartfiles", "-Wl,--gc-sections"]
        bare = ["-misa-spec=2.2", "-nostdlib", "-lgcc"] if family is RISCV else []
        output_of(f"{family.tools}gcc", *options, *layout, *objects, *bare)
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
    folder = elf.with_suffix(".objects")
    objects = compile_objects(folder, [*sources, *board_sources(core)], flags, core, compiler, recorder)
    objects += recorder_objects(folder, objects, flags, core, compiler, recorder)
    return link(elf, objects, flags, core, compiler)


def qemu_command(elf: Path, serial: str, core: str = "m3", icount: str = "shift=5,sleep=off") -> list[str]:
    """With shift=N, every instruction takes 2^N ns, so a run repeats exactly. With "", time is the host's."""
    target = CORES[core]
    machine = ["-M", target.machine, *target.options, "-display", "none", "-monitor", "none", "-nic", "none"]
    timing = ["-icount", icount] if icount else []
    return [*target.family.qemu, *machine, "-semihosting", *timing, "-serial", serial, "-kernel", str(elf)]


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
    elf: Path, core: str = "m3", shift: int | None = 5, options: Sequence[str] = (), timeout: float = 240
) -> Run:
    """Run in the ELF's folder until the firmware exits, which it must do with status 0."""
    stream = elf.with_suffix(".bin")
    command = qemu_command(elf, f"file:{stream}", core, "" if shift is None else f"shift={shift},sleep=off")
    done = subprocess.run(
        [*command, *options], capture_output=True, text=True, timeout=timeout, cwd=elf.parent
    )
    if done.returncode != 0:
        raise Crashed(f"{elf.name} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    pairs = (line.partition("=") for line in done.stderr.splitlines())
    return Run(stream, [(name, int(value)) for name, _, value in pairs if value.isdigit()])
