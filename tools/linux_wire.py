"""The stream of a Linux service, read and written from docs/linux-format.md alone."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

MAGIC = b"\x89TWL"
HELLO, REFUSED, START, DEFINITIONS, EVENTS, DROPPED, MARK, END, TIME, HERE = range(1, 11)
ATTACH, LEAVE, ASK_TIME, DISCOVER = range(64, 68)
ZONE_END, ZONE_BEGIN, FLOW, ALLOCATE, FREE, SAMPLE = 1, 2, 9, 14, 15, 16
SITE, MODULE, FRAME = 1, 2, 3
POLYNOMIAL = 0x9A010000  # x^32 + x^15 + x^6 + x^4 + x^3 + 1, reflected

Value = int | float | str | None


def crc(data: bytes) -> int:
    state = 0xFFFFFFFF
    for byte in data + bytes(4 - len(data) % 4):
        state ^= byte
        for _ in range(8):
            state = state >> 1 ^ POLYNOMIAL * (state & 1)
    return state


def packet(kind: int, payload: bytes = b"", sequence: int = 0, version: int = 1) -> bytes:
    head = MAGIC + struct.pack("<BBHI", version, kind, len(payload), sequence)
    return head + struct.pack("<I", crc(head + payload)) + payload


def attach(token: bytes = b"") -> bytes:
    return packet(ATTACH, struct.pack("<III128s", 0, 0, 0xFFFFFFFF, token))


@dataclass
class Packet:
    offset: int
    kind: int
    sequence: int
    payload: bytes


def packets(data: bytes) -> Iterator[Packet]:
    """The whole packets of an undamaged stream."""
    at = 0
    while at + 16 <= len(data):
        magic, _, kind, size, sequence, _ = struct.unpack_from("<4sBBHII", data, at)
        if magic != MAGIC or at + 16 + size > len(data):
            return
        yield Packet(at, kind, sequence, data[at + 16 : at + 16 + size])
        at += 16 + size


class Bits:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, count: int) -> int:
        window = int.from_bytes(self.data[self.at // 8 : self.at // 8 + 10], "little") >> self.at % 8
        self.at += count
        return window & ((1 << count) - 1)

    def number(self, order: int) -> int:
        top = order
        while self.take(1) == 0:
            top += 1
        return (1 << top | self.take(top)) - (1 << order)

    def varint(self) -> int:
        byte = self.take(8)
        return byte if byte < 0x80 else byte & 0x7F | self.varint() << 7

    def raw(self, size: int) -> bytes:
        self.at += size * 8
        return self.data[self.at // 8 - size : self.at // 8]

    def value(self) -> Value:
        kind = self.take(8)
        if kind in (5, 6):
            return float(struct.unpack("<f" if kind == 5 else "<d", self.raw(4 if kind == 5 else 8))[0])
        if kind == 0:
            return None
        number = self.varint()
        if kind == 7:
            return self.raw(number).decode(errors="replace")
        return number >> 1 ^ -(number & 1) if kind == 2 else number


@dataclass
class Record:
    time: int
    tid: int
    kind: int
    site: int
    args: list[Value]


@dataclass
class Recording:
    records: list[Record] = field(default_factory=list)
    names: dict[tuple[int, int], str] = field(default_factory=dict)  # by the kind of definition and its id
    addresses: dict[int, int] = field(default_factory=dict)  # of the frames

    def stack(self, record: Record) -> list[str]:
        return [self.names.get((FRAME, int(frame or 0)), "...") for frame in record.args[2:]]


def read_records(payload: bytes) -> Iterator[Record]:
    time, _, tid, _, _, _, count, bits_size, order = struct.unpack_from("<QQIIHHIII", payload)
    start = payload.index(0, 40) + 1
    bits, args = Bits(payload[start : start + bits_size]), Bits(payload[start + bits_size :])
    predictions, slot = [0] * 128, 0
    for _ in range(count):
        word, end = ZONE_END << 1, args.at
        if bits.take(1) == 0:
            word = predictions[slot] = predictions[slot] if bits.take(1) else bits.number(10)
            slot = (word >> 6) % 128
            end += 8 * bits.number(3) if word & 1 else 0
        time += bits.number(order)
        values = []
        while args.at < end:
            values.append(args.value())
        yield Record(time, tid, word >> 1 & 31, word >> 6, values)


def read(data: bytes) -> Recording:
    recording = Recording()
    for found in packets(data):
        if found.kind == EVENTS:
            recording.records += read_records(found.payload)
        rest = found.payload if found.kind == DEFINITIONS else b""
        while rest:
            size, kind, _, number, _, address = struct.unpack_from("<HBBIQQ", rest)
            if kind == FRAME:
                recording.addresses[number] = address
            recording.names[kind, number] = rest[24:size].split(b"\0")[0].decode()
            rest = rest[size:]
    return recording
