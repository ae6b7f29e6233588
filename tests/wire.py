"""The wire format and the site table, written from docs/wire-format.md and sharing no code with the product.

`Target` makes streams of exactly known content, with an ELF to match:

    target = Target()                      # 1 MHz, so a tick is 1000 ns
    work = target.zone("work", line=12)
    hello = target.log("hello %d", I32, level="warn")
    target.write_elf(path)
    target.begin(100, work)
    target.event(150, hello, 7)
    target.end(300)
    data = target.take()                   # the frames since the last take

`read_frames` takes a real recorder's stream apart.
"""

import struct
import zlib
from dataclasses import dataclass, field

IRQ_ENTER, IRQ_EXIT, SWITCH, FRAME_MARK = 1, 2, 3, 4
ZONE_BEGIN, ZONE_END, LOG, COUNTER, THREAD_NAME, ZONE, IRQ_NAME = 8, 9, 10, 11, 28, 32, 64
PLAIN_END = -1
I32, U32, I64, U64, F32, F64, POINTER, STRING = range(1, 9)
GAP = 1
UNKNOWN_THREAD = 0xFFFFFFFF
LEVELS = ["trace", "debug", "info", "warn", "error"]
PACKING = {I32: "<i", U32: "<I", I64: "<q", U64: "<Q", F32: "<f", F64: "<d", POINTER: "<I"}


def crc_entry(value):
    for _ in range(8):
        value = (value >> 1) ^ (0x9A010000 if value & 1 else 0)
    return value


CRC_TABLE = [crc_entry(byte) for byte in range(256)]


def crc(data):
    value = 0xFFFFFFFF
    for byte in data + bytes(-len(data) % 4):
        value = (value >> 8) ^ CRC_TABLE[(value ^ byte) & 0xFF]
    return value


def numbers(*values):
    out = bytearray()
    for value in values:
        while value >= 0x7F:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value + 1)
    return bytes(out)


def seal(body):
    check = crc(b"\0" + body)
    return b"\0" + body + bytes(check >> 7 * i & 0x7F | 0x80 for i in range(5)) + b"\0"


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def text_words(text):
    data = as_bytes(text)
    return words_of(data + bytes(4 - len(data) % 4))


def words_of(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def literal(text):
    return b'"' + b"".join(b"\\%03o" % byte for byte in as_bytes(text)) + b'"\0'


def elf_file(sections):
    """A 32-bit Arm executable that holds only these sections."""
    names = b"\0" + b"".join(name.encode() + b"\0" for name in [*sections, ".shstrtab"])
    body, headers = b"", bytes(40)
    for name, data in {**sections, ".shstrtab": names}.items():
        kind = 3 if name == ".shstrtab" else 1
        at = names.index(name.encode() + b"\0")
        headers += struct.pack("<10I", at, kind, 0, 0, 52 + len(body), len(data), 0, 0, 1, 0)
        body += data + bytes(-len(data) % 4)
    count = len(sections) + 2
    header = struct.pack("<2H5I6H", 2, 40, 1, 0, 0, 52 + len(body), 0, 52, 0, 0, 40, count, count - 1)
    return b"\x7fELF\1\1\1" + bytes(9) + header + body + headers


@dataclass
class Site:
    kind: int
    number: int
    types: tuple


class Target:
    """Declare every site before the first event. Times are ticks, and must not decrease."""

    def __init__(self, hz=1_000_000, clock_bits=31):
        self.hz, self.clock_bits = hz, clock_bits
        self.table, self.text, self.counts = b"", b"", {True: 0, False: 0}
        self.frames, self.body = [], None
        self.reset()

    def site(self, kind, name, types=(), detail=0, arguments="", file="app.c", line=1):
        number = self.counts[kind == ZONE]
        self.counts[kind == ZONE] += 1
        packed = sum(code << 4 * i for i, code in enumerate(types))
        entry = (len(self.text), number, line, kind, detail, packed & 0xFFFFFF, packed >> 24)
        self.table += struct.pack("<7I", *entry)
        self.text += struct.pack("<I", line) + literal(file) + literal(name) + literal(arguments)
        return Site(kind, number, tuple(types))

    def zone(self, name, args=None, **place):
        """`args` maps each argument's name to its type."""
        if not args:
            return self.site(ZONE, name, **place)
        return self.site(ZONE_BEGIN, name, args.values(), arguments=", ".join(['"name"', *args]), **place)

    def zone_end(self, args, **place):
        return self.site(ZONE_END, "", args.values(), arguments=", ".join(args), **place)

    def log(self, text, *types, level="info", **place):
        return self.site(LOG, text, types, LEVELS.index(level), **place)

    def counter(self, name, value_type=I32, **place):
        return self.site(COUNTER, name, [value_type], **place)

    def frame_set(self, name, **place):
        return self.site(FRAME_MARK, name, **place)

    def irq_name(self, exception, name, **place):
        self.site(IRQ_NAME, name, detail=exception, **place)

    def identity(self):
        return struct.pack("<I", zlib.crc32(self.table + self.text))

    def write_elf(self, path):
        if not self.table:
            self.site(0, "")
        sections = {"sites": self.table, "text": self.text, "identity": self.identity()}
        path.write_bytes(elf_file({f"tracewire_{name}": data for name, data in sections.items()}))
        return path

    def reset(self, time=0):
        """Boot again."""
        self.flush()
        self.time, self.flags = time, 0
        self.sequence = self.events = self.lost = self.thread = self.depth = 0

    def open(self):
        firmware = crc(self.identity()) >> 5
        clock = self.time % 2**self.clock_bits
        quarters = self.time >> self.clock_bits - 2
        fields = (1, firmware, self.hz, self.sequence, self.events, clock, self.clock_bits << 1 | self.flags)
        context = (self.lost, quarters, self.thread, self.depth)
        self.body = numbers(*(value & 0xFFFFFFFF for value in (*fields, *context)))
        self.sequence += 1
        self.flags = 0

    def flush(self):
        """End the open frame."""
        if self.body is not None:
            self.frames.append(seal(self.body))
            self.body = None

    def take_frames(self):
        self.flush()
        frames, self.frames = self.frames, []
        return frames

    def take(self):
        return b"".join(self.take_frames())

    def status(self, state, problems=0, frames=None, rejected=0):
        firmware = crc(self.identity()) >> 5 | 1 << 27
        frames = self.sequence if frames is None else frames
        flags = self.clock_bits << 1
        return seal(numbers(1, firmware, self.hz, 0, state, 0, flags, rejected, 0, problems, frames))

    def heartbeat(self, time, flags=0):
        self.flush()
        self.time = time
        self.flags |= flags
        self.open()

    def silence(self, time):
        """Only heartbeats until `time`."""
        for beat in range(self.time, time, 2 ** (self.clock_bits - 1)):
            self.heartbeat(beat)

    def drop(self, time, count):
        """The target lost `count` events, and records again from `time`."""
        self.lost += count
        self.heartbeat(time, GAP)

    def record(self, time, *values):
        if time - self.time >> self.clock_bits:
            self.silence(time)
        if self.body is not None and len(self.body) > 200:
            self.flush()
        if self.body is None:
            self.open()
        self.body += numbers((time - self.time) << 1 | (not values), *values)
        self.time = time
        self.events += not (values and THREAD_NAME <= values[0] < ZONE)

    def event(self, time, site, *args):
        """Any site's event: a zone's beginning or end, a log, a counter or a frame mark."""
        if site.kind == ZONE:
            return self.record(time, ZONE + site.number)
        if site.kind == FRAME_MARK:
            return self.record(time, FRAME_MARK, site.number)
        words = []
        for code, value in zip(site.types, args, strict=True):
            if code == STRING:
                words += [0, 0] if value is None else [0x2000_0000, *text_words(value)]
            else:
                words += words_of(struct.pack(PACKING[code], value))
        return self.record(time, site.kind, len(words), site.number, *words)

    begin = event

    def end(self, time):
        self.record(time)

    def irq_enter(self, time, exception):
        self.record(time, IRQ_ENTER, self.depth << 9 | exception)
        self.depth += 1

    def irq_exit(self, time, exception):
        self.record(time, IRQ_EXIT, (self.depth - 1) << 9 | exception)
        self.depth -= 1

    def switch(self, time, thread):
        self.record(time, SWITCH, thread)
        self.thread = thread

    def thread_name(self, time, thread, name):
        words = [thread, *text_words(name)]
        self.record(time, THREAD_NAME, len(words), 0, *words)


@dataclass
class Record:
    time: int
    tag: int
    value: int = 0
    words: list = field(default_factory=list)


@dataclass
class Frame:
    sequence: int
    time: int
    events: int
    lost: int
    thread: int
    depth: int
    gap: int
    records: list


def read_numbers(data):
    value = shift = 0
    for byte in data:
        if byte & 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        else:
            yield value | (byte - 1) << shift
            value = shift = 0


def read_frames(stream):
    """Every frame of a stream that must be undamaged."""
    for data in filter(None, stream.split(b"\0")):
        assert seal(data[:-5])[1:-1] == data, "a frame fails its CRC"
        values = read_numbers(data[:-5])
        version, _, _, sequence, events, clock, flags = (next(values) for _ in range(7))
        lost, quarters, thread, depth = (next(values) for _ in range(4))
        assert version == 1
        bits = flags >> 1
        time = (quarters << bits - 2) + (clock - (quarters << bits - 2)) % 2**bits
        frame = Frame(sequence, time, events, lost, thread, depth, flags & GAP, [])
        for lead in values:
            time += lead >> 1
            tag = PLAIN_END if lead & 1 else next(values)
            if tag == PLAIN_END or tag >= ZONE:
                frame.records.append(Record(time, min(tag, ZONE), max(tag - ZONE, 0)))
            else:
                count = next(values) if tag >= ZONE_BEGIN else 0
                frame.records.append(Record(time, tag, next(values), [next(values) for _ in range(count)]))
        yield frame
