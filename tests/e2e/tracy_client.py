"""A Tracy client made from the corpus's table of items, for what no recording or real client shows."""

import json
import struct
import threading

from live import reserved_port

CODES = dict(i64="q", u64="Q", u32="I", i32="i", u16="H", u8="B", i8="b", f32="f", f64="d", u48="6s")
START = 1_000_000


class Stream:
    """Its ticks are nanoseconds, and the times that it is given count from its start."""

    def __init__(self, corpus, protocol=82, start=START, epoch=1_700_000_000, host="devkit"):
        table = json.loads((corpus / "tracy" / "item-types.json").read_text())["protocols"][str(protocol)]
        self.types = {item["name"]: item for item in table["items"]}
        self.protocol, self.start, self.items, self.clocks = protocol, start, [], {}
        self.locations, self.texts = {}, {}
        self.welcome = b"\1" + struct.pack(
            "<dqq" + "8x" * (protocol <= 74) + "QQQQqBB12sI64s1024s",
            *(1.0, start, start, 1, epoch, 0, 77, 0, 0, 4, b"", 0, b"made"),
            f"OS: Linux\nUser: me@{host}\n".encode(),
        )

    def pack(self, kind, tail=None, **values):
        item = self.types[kind]
        data = bytes([item["type"]])
        for field, code in (entry.split(":") for entry in item["fields"].split()):
            value = values.get(field, 0)
            if field in ("time", "cpuTime"):
                value += self.start
                if item["clock"] != "absolute":
                    value, self.clocks[item["clock"]] = value - self.clocks.get(item["clock"], 0), value
            data += struct.pack("<" + CODES[code], value.to_bytes(6, "little") if code == "u48" else value)
        return data if tail is None else data + struct.pack("<" + CODES[item["tail"]], len(tail)) + tail

    def add(self, kind, tail=None, **values):
        if "time_bias" in self.types[kind]:
            clock = self.types[kind]["clock"]
            step = self.start + values["time"] - self.clocks.get(clock, 0)
            suffix, bias = ("", 0) if step < 0 else ("16", 0) if step < 1 << 16 else ("32", 1 << 16)
            kind += suffix
            self.clocks[clock] = self.clocks.get(clock, 0) + bias
        self.items.append(self.pack(kind, tail, **values))

    def string(self, text, kind="SingleStringData"):
        return self.pack(kind + "8" * (self.protocol >= 82), text.encode())

    def thread(self, number):
        self.add("ThreadContext", thread=number)
        self.clocks["thread"] = 0

    def address(self, text):
        """Each call gives another."""
        self.texts[address := 0x1000 + len(self.texts)] = text
        return address

    def location(self, name):
        self.locations[address := 0x100000 + 32 * len(self.locations)] = self.address(name)
        return address

    def zone(self, location, begin, end):
        self.add("ZoneBegin", time=begin, srcloc=location)
        self.add("ZoneEnd", time=end)

    def describe(self, name, time):
        self.add("SourceLocationPayload", struct.pack("<II", 0, 7) + b"\0main.rs\0" + name.encode())
        self.add("ZoneBeginAllocSrcLoc", time=time)

    def message(self, text, time):
        self.items.append(self.string(text))
        self.add("Message", time=time, metadata=0x20)

    def answer(self, query, key):
        """The items that answer a query. An address that was never sent would crash a real client."""
        symbol, foreign = (9, 10) if self.protocol == 64 else (10, 8)
        if query == 3:
            return [self.pack("SourceLocation", name=self.locations[key], line=1)]
        if query == 2:
            return [self.pack("ThreadName", f"own{key}".encode(), ptr=key)]
        if query == foreign:
            return [
                self.pack(f"External{kind}Name", kind.encode() or b"other", ptr=key)
                for kind in ("Thread", "")
            ]
        if query == symbol:
            head = [self.string("image"), self.pack("CallstackFrameSize", ptr=key, size=1)]
            names = [self.string(self.texts[key]), self.string("code.c", "SecondStringData")]
            return [*head, *names, self.pack("CallstackFrame", line=3)]
        kind = {1: "StringData", 4: "PlotName", 5: "FrameName", 7: "FiberName"}[query]
        return [self.pack(kind, self.texts[key].encode(), ptr=key)]

    def recording(self):
        return self.welcome + blocks(self.items)


def blocks(items):
    """LZ4 blocks of nothing but literals."""
    out, pieces = [], [bytearray()]
    for item in items:
        if len(pieces[-1]) + len(item) > 1 << 18:
            pieces.append(bytearray())
        pieces[-1] += item
    for piece in filter(None, pieces):
        whole, rest = divmod(len(piece) - 15, 255)
        head = bytes([len(piece) << 4]) if len(piece) < 15 else b"\xf0" + b"\xff" * whole + bytes([rest])
        out.append(struct.pack("<I", len(head) + len(piece)) + head + piece)
    return b"".join(out)


class Client(threading.Thread):
    """Serves each stream to one connection, and is then used up."""

    def __init__(self, *streams, protocol=None, ignores=()):
        super().__init__(daemon=True)
        self.streams, self.protocol, self.ignores = list(streams), protocol or streams[0].protocol, ignores
        self.offers, self.queries, self.most_at_once, self.served = [], [], 0, 0
        self.server = reserved_port()
        self.server.listen()
        self.port = self.server.getsockname()[1]
        self.source = f"tracy:127.0.0.1:{self.port}"
        self.start()

    def run(self):
        with self.server:
            while True:
                try:
                    connection, _ = self.server.accept()
                except TimeoutError:
                    return
                with connection:
                    self.greet(connection)

    def greet(self, connection):
        if len(offer := connection.recv(12)) < 12:
            return
        self.offers.append(struct.unpack("<8sI", offer)[1])
        if self.served and not self.streams:
            connection.sendall(b"\3")
        elif self.offers[-1] != self.protocol:
            connection.sendall(b"\2")
        else:
            self.serve(connection, self.streams.pop(0))
            self.served += 1

    def serve(self, connection, stream):
        connection.sendall(stream.recording())
        pending = b""
        while chunk := connection.recv(1 << 20):
            pending += chunk
            whole = len(pending) // 13 * 13
            queries, pending = list(struct.iter_unpack("<BQ4x", pending[:whole])), pending[whole:]
            self.queries += queries
            self.most_at_once = max(self.most_at_once, len(queries))
            if (0, 0) in queries:
                return
            answers = [stream.answer(*query) for query in queries if query[0] not in self.ignores]
            connection.sendall(blocks(item for answer in answers for item in answer))
