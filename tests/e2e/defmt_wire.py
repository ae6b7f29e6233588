"""Writes a defmt table and frames, and reads back what Tracewire made of them."""

import contextlib
import json
import struct

import rzcobs
from api_client import Server
from live import Running

TIMESTAMP_INDEX = 60000
STEP_NS = 8_000_000


def write_elf(path, symbols):
    """Symbols are as in the corpus: an address, a size, a name, and perhaps the section's bytes there."""
    content = bytearray(max(symbol["address"] + symbol["size"] for symbol in symbols))
    names, table = bytearray(1), bytearray(16)
    for symbol in symbols:
        value = bytes.fromhex(symbol.get("bytes", ""))
        content[symbol["address"] : symbol["address"] + len(value)] = value
        table += struct.pack("<IIIBBH", len(names), symbol["address"], symbol["size"], 0x11, 0, 1)
        names += symbol["name"].encode() + b"\0"
    titles = b"\0.defmt\0.symtab\0.strtab\0.shstrtab\0"
    sections = [(1, 1, content, 0, 0), (8, 2, table, 3, 16), (16, 3, names, 0, 0), (24, 3, titles, 0, 0)]
    body, headers = bytearray(), bytearray(40)
    for title, kind, data, link, entry_size in sections:
        headers += struct.pack("<10I", title, kind, 0, 0, 52 + len(body), len(data), link, 0, 1, entry_size)
        body += data + bytes(-len(data) % 4)
    header = struct.pack("<HHIIIIIHHHHHH", 2, 40, 1, 0, 0, 52 + len(body), 0, 52, 0, 0, 40, 5, 4)
    path.write_bytes(b"\x7fELF\1\1\1" + bytes(9) + header + body + headers)
    return path


class Firmware:
    """A table that grows as frames use it."""

    def __init__(self, folder, timestamp="{=u64:us}", layout="<Q", version="4", encoding="rzcobs"):
        self.folder, self.layout, self.encoding, self.indices = folder, layout, encoding, {}
        plain = [f"_defmt_version_ = {version}", f"_defmt_encoding_ = {encoding}"]
        self.symbols = [{"address": 0, "size": 0, "name": name} for name in plain]
        if timestamp is not None:
            self.add_symbol(TIMESTAMP_INDEX, "timestamp", timestamp)

    def add_symbol(self, address, tag, text):
        name = {"package": "app", "tag": f"defmt_{tag}", "data": text, "disambiguator": str(address)}
        self.symbols.append({"address": address, "size": 1, "name": json.dumps(name)})

    def index(self, text, tag="derived"):
        if (text, tag) not in self.indices:
            self.indices[text, tag] = len(self.indices) + 1
            self.add_symbol(len(self.indices), tag, text)
        return struct.pack("<H", self.indices[text, tag])

    def log(self, time, text, args=b"", level="info"):
        stamp = time if isinstance(time, bytes) else struct.pack(self.layout, time)
        frame = self.index(text, level) + stamp + args
        return frame if self.encoding == "raw" else rzcobs.encode(frame)

    def enter(self, time, priority, name):
        return self.log(time, f"[+] p={{=u8}} Entering {name}()", bytes([priority]), "trace")

    def exit(self, time, priority, name):
        return self.log(time, f"[-] p={{=u8}} Exiting {name}", bytes([priority]), "trace")

    def save(self, frames):
        """The arguments that make a command read these frames."""
        stream = self.folder / "stream.bin"
        stream.write_bytes((b"" if self.encoding == "raw" else b"\0") + b"".join(frames))
        return [stream, "--elf", write_elf(self.folder / "firmware.elf", self.symbols)]


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def messages(tracewire, *source, **options):
    return json_lines(tracewire("log", *source, "--json", **options).stdout)


def timed_texts(tracewire, *source):
    return [(line["time_ns"], line["text"]) for line in messages(tracewire, *source)]


def info(tracewire, *source):
    return json.loads(tracewire("info", *source, "--json").stdout)


@contextlib.contextmanager
def viewing(program, *source):
    with Running(program, "view", *source, "--no-open", "--port", 0) as run:
        run.err.wait_for("all is read")
        yield Server(run)
        run.stop()


def rows(server, row, width):
    """The items of a row of the timeline, and the names of their sites."""
    facts = server.api("info")
    head, numbers = server.timeline(
        row,
        start_ns=facts["start_ns"],
        end_ns=facts["end_ns"] + 1,
        resolution_ns=facts["duration_ns"] // 16000 + 1,
    )
    return [numbers[at : at + width] for at in range(0, len(numbers), width)], head["sites"]


def spans(server, track, depth):
    """As (label, start, end, is complete), in microseconds. A label is a name, or on the CPU a track."""
    facts, found = server.api("info"), []
    for start in range(facts["start_ns"], facts["end_ns"] + 1, STEP_NS):
        window = {"start_ns": start, "end_ns": start + STEP_NS, "resolution_ns": STEP_NS // 16000}
        head, numbers = server.timeline(f"spans.{track}.{depth}", **window)
        for at in range(0, len(numbers), 8):
            begin, end, count, _, _, _, label, state = map(int, numbers[at : at + 8])
            assert count == 1
            found.append((head["sites"].get(str(label), label), begin // 1000, end // 1000, state == 0))
    return list(dict.fromkeys(found))


def calls(server):
    """The depth of each complete call, by (priority, name, start, end)."""
    return {
        (track["handle"], name, start, end): depth
        for track in server.api("info")["tracks"]
        if track["kind"] == "thread"
        for depth in range(track["depth"])
        for name, start, end, is_complete in spans(server, track["id"], depth)
        if is_complete
    }
