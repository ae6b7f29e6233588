"""Builds the Rust firmware of examples/rust, with what tools/peers/defmt.sh has installed."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "examples" / "rust"
PEERS = ROOT / "build" / "peers" / "defmt"


def environment() -> dict[str, str]:
    version = subprocess.check_output(["rustc", "--version"], text=True).split()[1]
    sysroot = PEERS / f"sysroot-{version}"
    flags = f"--sysroot={sysroot}" if sysroot.is_dir() else ""
    return {**os.environ, "CARGO_TARGET_DIR": str(PEERS / "target"), "CARGO_ENCODED_RUSTFLAGS": flags}


def build(name: str, folder: Path, *features: str) -> Path:
    """`name` is "motor", "types" or "rtt". The ELF is copied, since other features overwrite it."""
    kind = "bin" if name == "motor" else "example"
    command = [
        "cargo",
        "build",
        "--quiet",
        "--locked",
        f"--{kind}={name}",
        f"--features={','.join(features)}",
    ]
    built = PEERS / "target" / "thumbv7m-none-eabi" / "debug" / ("" if kind == "bin" else "examples") / name
    with (PEERS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Cargo's own lock ends before the copy.
        subprocess.run(command, cwd=EXAMPLE, env=environment(), check=True)
        return Path(shutil.copy(built, folder / "-".join([name, *features])))
