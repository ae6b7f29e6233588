"""Writes Percepio streams and dumps as TraceRecorder does, and reads back what Tracewire makes of them.

It is both imported and a plugin, and has no assertions: PYTEST_DONT_REWRITE
"""

import json
import struct

import pytest

FREERTOS, ZEPHYR, BARE_METAL = 0x1AA1, 0x9AA9, 0x1FF1
START, NAME, CREATE, DELETE, READY, TICK = 0x01, 0x03, 0x10, 0x20, 0x30, 0x31
ISR_BEGIN, ACTIVATE, PRINT, PRINT_FIXED = 0x33, 0x37, 0x90, 0x98
NO_TASK = 2
RING_START = bytes.fromhex("0506070875767778f5f6f7f8")
RING_END = bytes.fromhex("0a0b0c0d71727374f1f2f3f4")
US = 1000


class Target:
    """Times are ticks of 1 us. `table` maps a handle to a name, or to (name, options, states)."""

    def __init__(self, table, kernel=FREERTOS, version=14, order="<", word=4, cores=1, timer=1, **more):
        self.table, self.kernel, self.version, self.order, self.cores = table, kernel, version, order, cores
        self.word, self.letter, self.timer = word, "I" if word == 4 else "Q", timer
        self.period = more.get("period", 0)
        self.chaining, self.streams = more.get("chaining", 0), more.get("streams", 3)
        self.origin = more.get("origin", 0)
        self.counters, self.events, self.latest = [7] * cores, [], 0

    def pack(self, layout, *values):
        return struct.pack(self.order + layout.replace("W", self.letter), *values)

    def stamp(self, time):
        time += self.origin
        if self.timer in (3, 4):
            tick, part = divmod(time, self.period)
            return tick % 256 << 24 | (part if self.timer == 3 else self.period - 1 - part)
        wrap = self.period if self.timer > 4 else 2**32
        return time % wrap if self.timer % 2 else wrap - 1 - time % wrap

    def preamble(self):
        platform, release = b"FreeRTOS", self.pack("HBB", 0, 2, 1)
        cores = self.cores | (self.streams << 8 if self.version == 14 else 0)
        data = self.pack("IHHIII", 0x50534600, self.version, self.kernel, self.word & 8, cores, self.chaining)
        if self.version >= 13:
            data += release + platform + self.pack("IIW", self.timer, self.period, 1_000_000)
        else:
            data += platform + release + self.pack("IWI", self.timer, 1_000_000, self.period)
        data += self.pack("IIIIWWW", 0, 1000, self.latest, 0, len(self.table), 28, 3)
        for handle, entry in self.table.items():
            name, options, states = (entry, 0, (0, 0, 0)) if isinstance(entry, str) else entry
            data += self.pack("WWWWI28s", handle, *states, options, name.encode())
        return data

    def add(self, time, code, *words, text=None, core=0):
        body = b"".join(self.pack("W", word % 256**self.word) for word in words)
        if text is not None:
            body += text.encode() + b"\0"
            body += b"\xa5" * (-len(body) % self.word)
        self.lose(1, core)
        counter = self.counters[core] % 65536 if self.cores == 1 else core << 12 | self.counters[core] % 4096
        self.latest = self.stamp(time)
        head = self.pack("HHI", len(body) // self.word << 12 | code, counter, self.latest)
        self.events.append((core, head + body))

    def lose(self, count, core=0):
        self.counters[core] += count

    def bytes_of(self, core=None):
        return b"".join(event for own, event in self.events if core in (None, own))

    def stream(self):
        return self.preamble() + self.bytes_of()

    def ring(self, size):
        """Each core's newest events that fit in `size` bytes, wrapped round the middle."""
        shares = b""
        for core in range(self.cores):
            events = [event for own, event in self.events if own == core]
            while sum(map(len, events)) > size - 16:
                events.pop(0)
            old, new = b"".join(events[: len(events) // 2]), b"".join(events[len(events) // 2 :])
            tail = size - 8 - len(old)
            shares += self.pack("10IW", len(new), tail, size, 1, 0, 0, 8, 0, 0, 0, 0x20000000)
            shares += new.ljust(tail, b"\xee") + old + b"\xee" * 8
        return RING_START + self.preamble() + self.pack("W", len(shares)) + shares + RING_END

    def rtt(self, size=4096, read=0):
        """RAM with the recorder's own header, then the buffers, then the control block."""
        ram, base = self.preamble() + bytes(64), 0x20000100
        channels = self.pack("6I", 0, 0, 0, 0, 0, 0)
        for core in range(self.cores):
            data = (self.preamble() if core == 0 else b"") + self.bytes_of(core)
            channels += self.pack("6I", 0, base + len(ram), size, (read + len(data)) % size, read, 0)
            data = data.ljust(size, b"\x5a")
            ram += data[size - read :] + data[: size - read]
        return ram + b"SEGGER RTT".ljust(16, b"\0") + self.pack("ii", 1 + self.cores, 0) + channels


class Reading:
    def __init__(self, tracewire, path, *options):
        self.run = lambda command, *more: tracewire(command, path, *options, *more, "--json").stdout
        self.info = json.loads(self.run("info"))
        self.notices = [notice["text"] for notice in self.info["notices"]]

    def table(self, name, rows=None):
        return json.loads(self.run("stats", "--table", name))[rows or name]

    def named(self, name, rows=None):
        return {row["name"]: row for row in self.table(name, rows)}

    def spans(self, kind):
        return {row["name"]: row for row in json.loads(self.run("stats"))[kind]}

    def messages(self):
        return [line for line in map(json.loads, self.run("log").splitlines()) if "level" in line]

    def names(self, kind):
        return [track["name"] for track in self.info["tracks"] if track["kind"] == kind]


@pytest.fixture
def read(tracewire, tmp_path):
    """read(bytes or a Target, *options) gives a Reading."""

    def save_and_read(data, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.psf"
        path.write_bytes(data.stream() if isinstance(data, Target) else data)
        return Reading(tracewire, path, *options)

    return save_and_read
