"""Runs the stories of tests/firmware/black_box, and reads what the program makes of them."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import firmware

FOLDER = firmware.ROOT / "tests" / "firmware" / "black_box"
GOLDEN = firmware.ROOT / "tests" / "golden" / "black-box-v1"
STORIES = re.search(r"stories\[\]\)\(void\) = \{(.*?)\}", (FOLDER / "stories.c").read_text(), re.DOTALL)[1]
STORY_ADDRESS = 0x20100000
RAM = 0x20000000
SIZE = 2048
MODE = ["-DTW_MODE=TW_BLACK_BOX"]
LINE = re.compile(r" *(-?[\d.]+)  (?:-----  (.*)|(\w+) +(\S.*?)  +(.*))")


def build(folder, *flags):
    return firmware.build(
        folder / "stories.elf",
        [FOLDER / "stories.c"],
        ["-Os", *MODE, f"-I{firmware.RECORDER / 'src'}", *flags],
    )


def choice(number):
    return ["-device", f"loader,addr={STORY_ADDRESS},data={number},data-len=4"]


def story(name):
    return choice(re.findall(r"\w+", STORIES).index(name))


@dataclass
class Told:
    elf: Path
    image: bytes
    sent: bytes
    printed: list


def tell(elf, name):
    """From a raw image, as QEMU would otherwise clear no-init RAM at each reset."""
    raw, dump = elf.with_suffix(".raw"), elf.with_name("dump.bin")
    firmware.output_of("arm-none-eabi-objcopy", "-O", "binary", elf, raw)
    dump.unlink(missing_ok=True)
    command = [*firmware.qemu_command(raw, f"file:{elf.with_suffix('.bin')}"), *story(name)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=elf.parent)
    assert done.returncode == 0, done.stderr
    printed = [(key, int(value)) for key, value in re.findall(r"(\w+)=(\d+)", done.stderr)]
    return Told(
        elf, dump.read_bytes() if dump.exists() else b"", elf.with_suffix(".bin").read_bytes(), printed
    )


@dataclass
class Reading:
    lines: list
    """(seconds, track, text); a gap's track is None."""
    info: dict

    @property
    def texts(self):
        return [text for _, track, text in self.lines if track is not None]

    @property
    def gaps(self):
        return [text for _, track, text in self.lines if track is None]

    @property
    def steps(self):
        return [int(text[5:]) for text in self.texts if text.startswith("step ")]

    @property
    def notices(self):
        return [notice["text"] for notice in self.info["notices"]]


def read(tracewire, folder, data, elf, *options):
    path, saved = folder / "input", folder / "input.twt"
    path.write_bytes(data)
    saved.unlink(missing_ok=True)
    log = tracewire("log", path, *(["--elf", elf] if elf else []), "-o", saved, *options).stdout
    matches = [LINE.fullmatch(line) for line in log.splitlines()]
    lines = [(float(match[1]), match[4], match[2] or match[5]) for match in matches if match]
    return Reading(lines, json.loads(tracewire("info", saved, "--json").stdout))
