"""Makes the inputs of `convert --to zephelin`, and reads its output."""

import struct
import subprocess

from zephyr_board import EVENTS, Board

MAIN, OTHER = 0x1000, 0x2000
START_TAG = b"_zpl_ctf_start__"


class PacketBoard(Board):
    """Zephelin's layout of 2026: a packet for each event, and a CPU number in it."""

    def __init__(self, events=EVENTS):
        super().__init__(numbered=True, events=events)

    def metadata(self):
        return (
            super().metadata().replace("stream { ", "stream { packet.context := struct { H packet_size; }; ")
        )

    def add(self, *event, **options):
        start = len(self.data)
        super().add(*event, **options)
        self.data[start:start] = struct.pack("<H", (len(self.data) - start + 2) * 8)


def spans(events):
    """Such as "B name 10", for each B and E."""
    return [f"{e['ph']} {e['name']} {e['ts']:g}" for e in events if e["ph"] != "M"]


def args_of(events, name):
    return [e["args"] for e in events if e["name"] == name]


def thread_names(events):
    return [(e["tid"], e["args"]["name"]) for e in events if e["name"] == "thread_name"]


def link_firmware(folder, source, *flags):
    """Build zephyr/zephyr.elf and .bin for a flash at 0x10000000, and return the addresses of its symbols."""
    (folder / "zephyr").mkdir(parents=True)
    (folder / "main.cpp").write_text(source)
    elf = folder / "zephyr" / "zephyr.elf"
    target = ["-mthumb", "-mcpu=cortex-m3", "-fno-exceptions", "-nostdlib", "-Wl,-e,0,-Ttext=0x10000000"]
    subprocess.run(["arm-none-eabi-g++", *target, *flags, folder / "main.cpp", "-o", elf], check=True)
    subprocess.run(["arm-none-eabi-objcopy", "-Obinary", elf, elf.with_suffix(".bin")], check=True)
    listing = subprocess.run(
        ["arm-none-eabi-readelf", "-sW", elf], check=True, capture_output=True, text=True
    )
    rows = [line.split() for line in listing.stdout.splitlines()[3:]]
    return {row[7]: int(row[1], 16) for row in rows if len(row) == 8}
