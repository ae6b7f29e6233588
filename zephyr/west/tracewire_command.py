"""`west tracewire`: run the host program with a build's ELF, on the link that the build's Kconfig implies."""

import argparse
import os
import shutil
from pathlib import Path

from west.commands import WestCommand

MODULE = Path(__file__).resolve().parents[2]

EXAMPLES = {
    "UART_POLLED": "serial:/dev/ttyUSB0",
    "UART_ASYNC": "serial:/dev/ttyUSB0",
    "USB_CDC": "serial:/dev/ttyACM0",
    "TCP": "tcp:ADDRESS:{TCP_PORT}",
    "ITM": "itm:tcp:localhost:3344",
    "FILE": "a copy of {PATH}",
    "NO_TRANSPORT": "gdb:localhost:3333, or a dump",
}


def options_of(build: Path) -> dict[str, str]:
    """CONFIG_TRACEWIRE and the options under it, without that prefix."""
    lines = (build / "zephyr" / ".config").read_text(errors="replace").splitlines()
    pairs = (line.strip().partition("=") for line in lines if line.startswith("CONFIG_TRACEWIRE"))
    return {name.removeprefix("CONFIG_TRACEWIRE").lstrip("_"): value.strip('"') for name, _, value in pairs}


def image_in(build: Path) -> Path:
    """With sysbuild, each image has a folder of its own."""
    domains = build / "domains.yaml"
    for line in domains.read_text().splitlines() if domains.is_file() else []:
        if line.startswith("default:"):
            return build / line.partition(":")[2].strip()
    return build


def elf_in(build: Path) -> Path:
    for line in (build / "zephyr" / ".config").read_text(errors="replace").splitlines():
        if line.startswith("CONFIG_KERNEL_BIN_NAME="):
            return build / "zephyr" / (line.partition("=")[2].strip().strip('"') + ".elf")
    return build / "zephyr" / "zephyr.elf"


class Tracewire(WestCommand):
    def __init__(self) -> None:
        super().__init__(
            "tracewire",
            "open the trace of a build in Tracewire's viewer",
            "Runs `tracewire view SOURCE --elf ELF`. SOURCE is a link or a file; semihosting and RTT "
            "have a default. Further options are passed on.",
            accepts_unknown_args=True,
        )

    def do_add_parser(
        self, parser_adder: "argparse._SubParsersAction[argparse.ArgumentParser]"
    ) -> argparse.ArgumentParser:
        parser = parser_adder.add_parser(self.name, description=self.description, allow_abbrev=False)
        parser.usage = "west tracewire [SOURCE] [-d BUILD_DIR] [--run COMMAND] [OPTION...]"
        parser.add_argument("-d", "--build-dir", type=Path, help="by default the current folder, or build")
        parser.add_argument("--run", default="view", metavar="COMMAND", help="such as record, stats or log")
        return parser

    def do_run(self, args: argparse.Namespace, unknown: list[str]) -> None:
        build = image_in(args.build_dir or Path("." if Path("zephyr/.config").is_file() else "build"))
        if not (build / "zephyr" / ".config").is_file() or not elf_in(build).is_file():
            self.die(f"{build} holds no Zephyr build; run `west build`, or name the folder with -d")
        options = options_of(build)
        if "" not in options:
            self.die(f"{build} was built without CONFIG_TRACEWIRE=y")
        program = self.program()
        # The parser would take the value of an option that it does not know for the source.
        source = (
            unknown.pop(0)
            if unknown and (unknown[0] == "-" or unknown[0][:1] != "-")
            else self.source(build, options)
        )
        os.execv(program, [program, args.run, source, "--elf", str(elf_in(build)), *unknown])

    def program(self) -> str:
        wanted = self.config.get("tracewire.program")
        found = shutil.which(wanted or "tracewire")
        found = found or (None if wanted else shutil.which(MODULE / "build" / "tracewire"))
        if found is None:
            self.die(
                f"{wanted or 'tracewire'} is not found; run make in {MODULE}, "
                "or `west config tracewire.program PATH`"
            )
        return str(found)

    def source(self, build: Path, options: dict[str, str]) -> str:
        source = self.config.get("tracewire.source")
        if source is None and "SEMIHOST" in options:
            source = build / options["PATH"]  # `west build -t run` starts QEMU there
        elif source is None and "RTT" in options:
            source = "openocd:localhost:6666"
        elif source is None:
            example = next(text for name, text in EXAMPLES.items() if name in options).format_map(options)
            self.die(f"name the source, such as {example}, or set it with `west config tracewire.source`")
        return str(source)
