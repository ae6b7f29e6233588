"""How fast `tracewire log` prints a defmt capture, beside the release build of defmt-print."""

import resource
import subprocess
import time
from pathlib import Path

import firmware
import rust_firmware
import rzcobs

FRAMES = 1_000_000
ROUNDS = 3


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


def seconds(command: list[str | Path], stream: Path, text: Path) -> tuple[float, float]:
    """On the clock, and on the processors."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    with stream.open("rb") as source, text.open("wb") as sink:
        subprocess.run(command, stdin=source, stdout=sink, check=True)
    elapsed, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def figures(program: Path, folder: Path) -> dict[str, float]:
    subprocess.run([rust_firmware.ROOT / "tools" / "peers" / "defmt.sh", "release"], check=True)
    elf = rust_firmware.build("motor", folder)
    stream, text = folder / "defmt.bin", folder / "defmt.txt"
    subprocess.run(firmware.qemu_command(elf, f"file:{stream}"), check=True)
    frames = lengthen(stream)

    commands: list[list[str | Path]] = [
        [rust_firmware.PEERS / "release" / "bin" / "defmt-print", "-e", elf, "--log-format", "{t} {L} {s}"],
        [program, "log", stream, "--elf", elf],
    ]
    best = []
    for command in commands:
        best.append([min(times) for times in zip(*(seconds(command, stream, text) for _ in range(ROUNDS)), strict=True)])
        lines = text.read_bytes().count(b"\n")
        if lines != frames:
            raise RuntimeError(f"{command[0]} printed {lines} lines for {frames} frames")
    (peer, peer_cpu), (ours, our_cpu) = best
    return {
        "defmt_print.frames_per_s": round(frames / peer),
        "defmt.log_frames_per_s": round(frames / ours),
        "defmt.log_vs_defmt_print": round(peer / ours, 2),
        "defmt.log_cpu_vs_defmt_print": round(peer_cpu / our_cpu, 2),
    }
