"""How fast `tracewire log` prints a defmt capture, beside the release build of defmt-print."""

import subprocess
import time
from pathlib import Path

import firmware
import rust_firmware
import rzcobs

FRAMES = 500_000
ROUNDS = 2


def lengthen(stream: Path) -> int:
    """Repeat the capture with its 32-bit timestamps running on. Returns the number of frames."""
    frames = [rzcobs.decode(frame) for frame in stream.read_bytes().split(b"\0") if frame]
    times = [int.from_bytes(frame[2:6], "little") for frame in frames]
    period, copies = max(times) + 1000, FRAMES // len(frames)
    with stream.open("wb") as out:
        for copy in range(copies):
            for frame, tick in zip(frames, times, strict=True):
                out.write(rzcobs.encode(frame[:2] + (tick + copy * period).to_bytes(4, "little") + frame[6:]))
    return copies * len(frames)


def rate(command: list[str | Path], stream: Path, frames: int, other_lines: int) -> float:
    """Frames per second on the clock, from the start of the process to its end, in the best of the rounds."""
    text, best = stream.with_suffix(".txt"), 0.0
    for _ in range(ROUNDS):
        with stream.open("rb") as source, text.open("wb") as sink:
            start = time.monotonic()
            subprocess.run(command, stdin=source, stdout=sink, check=True)
            best = max(best, frames / (time.monotonic() - start))
    lines = text.read_bytes().count(b"\n") - other_lines
    if lines != frames:
        raise RuntimeError(f"{command[0]} printed {lines} lines for {frames} frames")
    return best


def figures(program: Path, folder: Path) -> dict[str, float]:
    subprocess.run([rust_firmware.ROOT / "tools" / "peers" / "defmt.sh", "release"], check=True)
    elf = rust_firmware.build("motor", folder)
    stream = folder / "defmt.bin"
    subprocess.run(firmware.qemu_command(elf, f"file:{stream}"), capture_output=True, check=True)
    frames = lengthen(stream)

    printer = rust_firmware.PEERS / "release" / "bin" / "defmt-print"
    found: dict[str, float] = {}
    for kind, options in [("text", []), ("json", ["--json"])]:
        # In JSON, defmt-print begins with a line of its own.
        peer = rate([printer, "-e", elf, *options], stream, frames, len(options))
        ours = rate([program, "log", stream, "--elf", elf, *options], stream, frames, 0)
        found[f"defmt_print.{kind}_frames_per_s"] = round(peer)
        found[f"defmt.{kind}_frames_per_s"] = round(ours)
        found[f"defmt.{kind}_vs_defmt_print"] = round(ours / peer, 2)
    return found
