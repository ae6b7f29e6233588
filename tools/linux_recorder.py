"""Builds the Linux recorder as its users do, and programs that use it."""

import fcntl
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wvla", "-Werror"]


@dataclass(frozen=True)
class Recorder:
    name: str
    compiler: str
    flags: tuple[str, ...] = ()
    runner: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return ROOT / "build" / "linux" / self.name

    def build(self) -> "Recorder":
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.folder / "build.ninja").exists():
                flags = " ".join([*WARNINGS, "-Wmissing-prototypes", *self.flags])
                options = [f"-DCMAKE_C_COMPILER={self.compiler}", f"-DCMAKE_C_FLAGS={flags}"]
                source = ROOT / "recorder" / "os" / "linux"
                run(["cmake", "-S", source, "-B", self.folder, "-G", "Ninja", *options])
            run(["cmake", "--build", self.folder])
        return self

    def static(self) -> list[str]:
        return [str(self.folder / "libtracewire.a")]

    def shared(self) -> list[str]:
        return [f"-L{self.folder}", f"-Wl,-rpath,{self.folder}", "-ltracewire"]

    def compile(self, source: Path, output: Path, *options: str, compiler: str | None = None) -> Path:
        common = ["-O2", "-D_GNU_SOURCE", "-pthread", f"-I{ROOT / 'recorder' / 'include'}", *WARNINGS]
        run([compiler or self.compiler, *common, *self.flags, source, "-o", output, *options])
        return output


def run(command: list[str | Path]) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")


NATIVE = Recorder("native", "gcc")
TSAN = Recorder("tsan", "gcc", ("-fsanitize=thread", "-g1"))
AARCH64 = Recorder(
    "aarch64", "aarch64-linux-gnu-gcc", runner=("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
)
