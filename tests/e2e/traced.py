"""Firmware of tests/firmware/functions, built and run."""

import json

import firmware

FOLDER = firmware.ROOT / "tests" / "firmware" / "functions"


def line_of(source, text):
    return next(number for number, line in enumerate((FOLDER / source).open(), 1) if text in line)


class Traced:
    def __init__(self, tracewire, folder, sources, flags, core="m3", compiler="gcc"):
        paths = [FOLDER / source for source in sources]
        self.elf = firmware.build(folder / "app.elf", paths, flags, core, compiler)
        self.stream = firmware.run(self.elf, core).stream
        self.tracewire = tracewire

    def json(self, command, *options):
        return json.loads(self.tracewire(command, self.stream, "--elf", self.elf, "--json", *options).stdout)

    def zones(self, *options):
        return {row["name"]: row for row in self.json("stats", *options)["zones"]}

    def tracks(self):
        return {track["name"]: track for track in self.json("info")["tracks"]}
