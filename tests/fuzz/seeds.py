"""The inputs that each fuzzing run starts from. They are made afresh, from the tests' generators, the golden
files and, where it is present, the corpus beside the checkout."""

import ctypes
import gzip
import itertools
import json
import re
import struct
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import defmt_wire
import psf_target
import test_models_tvm
import tflite_models
import wire

ROOT = Path(__file__).resolve().parents[2]
GOLDEN, CORPUS = ROOT / "tests/golden", ROOT.parent / "shared/corpus"

# As in fuzz.h and decoders.c.
SEPARATOR = b"\xfe~~\xfd"
UNSEALED, LIVE, RECONNECTS, OWN_COMPANION, QUESTIONS, ALL_QUESTIONS = 1, 2, 4, 8, 16, 0xF0
NO_COMPANION = 255

RUNS = {}


def run(target, name=None):
    """The function yields the seeds of one run of this target."""

    def register(function):
        RUNS[name or target] = target, function
        return function

    return register


class Workshop:
    """The folder of one run."""

    def __init__(self, folder, program):
        self.folder, self.program, self.companions = folder, program, folder / "companions"
        self.companions.mkdir(parents=True, exist_ok=True)
        self.numbers = {}

    def companion(self, content):
        number = self.numbers.setdefault(content, len(self.numbers))
        (self.companions / str(number)).write_bytes(content)
        return number

    def ways(self, data, companion=None, how=0, is_live=True):
        """A decoder's input as a file, and from a live link."""
        number = NO_COMPANION if companion is None else self.companion(companion)
        yield bytes([how | QUESTIONS, number]) + data
        if is_live:
            yield bytes([how | LIVE, number]) + data

    def run_once(self, target, seed, *more):
        (self.folder / "given").write_bytes(seed)
        options = [f"--target={target}", f"--companions={self.companions}", *more]
        subprocess.run([self.program, *options, self.folder / "given"], check=True, stderr=subprocess.PIPE)

    def trace_of(self, target, seed, *options):
        """The uncompressed .twt file that a decoder makes of it."""
        self.run_once(
            target, bytes([seed[0] & ~ALL_QUESTIONS]) + seed[1:], f"--keep={self.folder}/kept.twt", *options
        )
        return (self.folder / "kept.twt").read_bytes()

    def exports_of(self, trace):
        """The files of its TEF and CTF exports, by name."""
        with tempfile.TemporaryDirectory() as folder:
            self.run_once("twt", b"\0" + trace, f"--export={folder}")
            return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}


def golden(name):
    return (GOLDEN / name).read_bytes()


def corpus(*patterns):
    return [path for pattern in patterns for path in sorted(CORPUS.glob(pattern))]


def with_own(companion, data, how=0):
    return bytes([how | OWN_COMPANION, 0]) + companion + SEPARATOR + data


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```".encode(), (ROOT / "docs" / page).read_bytes(), re.S)


# ---- Tracewire's own formats ----


def every_record(shop):
    """(ELF, stream), with every tag."""
    target = wire.Target(clock_bits=16)
    zone, sized = target.zone("plain"), target.zone("sized", {"size": wire.I32, "text": wire.STRING})
    log, level = target.log("%d of %s", wire.I32, wire.STRING), target.counter("level")
    frame = target.frame_set("frame")
    marks = [target.site(tag, "mark", [wire.I32], detail=4) for tag in range(15, 20)]
    target.irq_name(15, "tick")
    time = itertools.count(0, 37)
    for thread in (0x100, 0x200, 0x100):
        target.thread_name(next(time), thread, "worker")
        target.switch(next(time), thread)
        target.begin(next(time), zone)
        target.irq_enter(next(time), 15)
        target.begin(next(time), sized, thread, "text")
        target.event(next(time), log, 1, "two")
        target.end(next(time))
        target.irq_exit(next(time), 15)
        target.event(next(time), level, -thread)
        target.event(next(time), frame)
        for mark in marks:
            target.event(next(time), mark, 7)
        for tag in (5, 6):
            target.record(next(time), tag, 0x40)
        for tag, site, count in [(13, 0, 1), (13, 512, 1), (14, 0, 1), (20, 0, 1), (20, 4, 3), (30, 1, 0)]:
            target.record(next(time), tag, count, site, *[thread] * count)
        target.end(next(time))
        target.frames.append(target.status(1))
        target.drop(next(time), 3)
    return target.write_elf(shop.folder / "made.elf").read_bytes(), target.take()


@run("native")
def native(shop):
    elf, stream = every_record(shop)
    yield from shop.ways(stream, elf)
    yield from shop.ways(stream)
    yield from shop.ways(golden("wire-v1.bin"), golden("wire-v1.elf"))
    for path in sorted(GOLDEN.glob("zephyr/[ops]*.bin")):
        yield from shop.ways(path.read_bytes()[:3000], is_live=False)
        yield from shop.ways(path.read_bytes()[6000:8000], is_live=False)


@run("native", "extremes")
def extremes(shop):
    """Real streams whose clocks are absurd, so that every query meets the ends of the timeline."""
    elf, made = every_record(shop)
    for firmware, stream in [(elf, made), (None, golden("zephyr/objects-m3.bin")[:5000])]:
        frames = [[*wire.read_numbers(frame[:-5])] for frame in stream.split(b"\0")[:-1] if len(frame) > 16]
        for hz, leap in [(1, 0), (1, 2**26), (1, 2**31 - 1), (2**32 - 1, 0)]:
            data = b""
            for number, (version, identity, _, *rest) in enumerate(frames):
                rest[5] = (rest[5] + leap * min(number, 2)) % 2**32  # The quarter wraps.
                data += wire.seal(wire.numbers(version, identity, hz, *rest))
            yield from shop.ways(data, firmware, ALL_QUESTIONS, is_live=False)


@run("native", "elf")
def elf(shop):
    yield with_own(*every_record(shop))
    yield with_own(golden("wire-v1.elf"), golden("wire-v1.bin"))
    yield with_own(golden("black-box-v1.elf"), b"")


def intel_hex(data):
    records = [bytes([2, 0, 0, 4, 0x20, 0])]
    records += [struct.pack(">BHB", 128, at, 0) + data[at : at + 128] for at in range(0, len(data), 128)]
    return b"".join(b":%s%02X\n" % (r.hex().encode(), -sum(r) % 256) for r in [*records, bytes([0, 0, 0, 1])])


@run("black-box")
def black_box(shop):
    box, firmware = golden("black-box-v1.bin"), golden("black-box-v1.elf")
    core = b"\x7fELF\1\1\1".ljust(16, b"\0") + b"\4\0\x28\0".ljust(68, b"\0")
    for data in (box, golden("black-box-v1.sent"), intel_hex(box), core + box):
        yield from shop.ways(data, firmware, is_live=False)
    yield from shop.ways(box)
    yield from shop.ways(golden("zephyr/black-box-m3.bin"), is_live=False)


@run("linux")
def linux(shop):
    packets = [b"\x89TWL" + rest for rest in golden("linux-v1.twl").split(b"\x89TWL")[1:]]
    yield from shop.ways(b"".join(packets))
    yield from shop.ways(b"".join(packet for packet in packets if len(packet) < 2000))


@run("linux-box")
def linux_box(shop):
    box = gzip.decompress(golden("linux-v1.box.gz"))
    edges = [0, 1 << 16, *range((1 << 16) + (4 << 20), len(box) + 1, 8192)]
    head, definitions, *blocks = (box[a:b].rstrip(b"\0") for a, b in itertools.pairwise(edges))
    blocks = [block[:1200] for block in blocks if block]
    for at in range(0, len(blocks), 3):
        yield from shop.ways(SEPARATOR.join([head, definitions, *blocks[at : at + 3]]), is_live=False)


@run("twt")
def twt(shop):
    made = [
        ("native", next(native(shop))),
        ("native", next(shop.ways(golden("zephyr/objects-m3.bin")[:4000]))),
        ("linux", list(linux(shop))[2]),
        ("tef", next(tef(shop))),
    ]
    for trace in [golden("version-1.twt"), *(shop.trace_of(*pair) for pair in made)]:
        yield from (b"\1" + trace, b"\1" + trace[:-20])
    yield b"\xff" + golden("version-1.twt")
    yield from (b"\xff" + shop.trace_of(*pair, "--newer=1") for pair in made[:2])


@run("commands")
def commands(shop):
    words = [(64,), (65,), (66,), (67, 0xFF, 1), (68,), (69, 0x20000100, 4), (69, 0x2000013C, 8), (69, 0, 0)]
    yield b"\1" + b"".join(wire.seal(wire.numbers(number, 9, *rest)) for number, *rest in words)


@run("requests")
def requests(shop):
    def packet(kind, payload=b""):
        return b"\x89TWL\1" + bytes([kind]) + bytes(10) + payload

    attach, intrude = (
        packet(64, struct.pack("<III128s", 3, 1, 99, token)) for token in (b"secret", b"secreu")
    )
    leave, ask_time, discover = packet(65), packet(66, bytes(8)), packet(67, bytes(208))
    yield b"\1" + SEPARATOR.join(
        [discover, ask_time + attach + ask_time, attach + leave, attach + leave, attach]
    )
    yield b"\2" + SEPARATOR.join([discover[:99], b"noise" * 120 + intrude, leave + ask_time])


# ---- Other tools' formats ----


def psf_story(**options):
    target = psf_target.Target({0x100: "task", 0x200: ("queue", 0, (1, 2, 3))}, **options)
    target.add(0, psf_target.START, 0x100)
    target.add(5, psf_target.ACTIVATE, 0x100, 1)
    target.add(9, psf_target.PRINT, 0x200, 7, text="n=%d")
    for time in range(10, 60):
        target.add(time, time * 5 % 251, 0x200, time, core=time % target.cores)
    return target


@run("psf")
def psf(shop):
    kinds = [{}, {"kernel": psf_target.ZEPHYR, "cores": 2}, {"word": 8, "order": ">", "version": 12}]
    for options in [*kinds, {"timer": 4, "period": 1000}]:
        yield from shop.ways(psf_story(**options).stream())
    for options in kinds[:2]:
        yield from shop.ways(psf_story(**options).ring(512), is_live=False)
        yield from shop.ways(psf_story(**options).rtt(1536, 100), is_live=False)
    for path in corpus("percepio/*.psf", "percepio/auxon/*.psf"):
        yield from shop.ways(path.read_bytes()[:4000], is_live=False)


def tracy_items(data, table):
    """The items in the blocks of one connection."""
    lz4, done, room = ctypes.CDLL("liblz4.so.1"), b"", ctypes.create_string_buffer(1 << 18)
    while len(data) > 4 and (size := struct.unpack_from("<I", data)[0]) <= len(data) - 4:
        size_out = lz4.LZ4_decompress_safe_usingDict(data[4:], room, size, len(room), done, len(done))
        done, data = done + room.raw[:size_out], data[4 + size :]
    at = 0
    while at < len(done):
        item = table[done[at]]
        end = at + item["size"]
        if "tail" in item:
            width = int(item["tail"][1:]) // 8
            end += width + int.from_bytes(done[end : end + width], "little") + item.get("tail_bias", 0)
        yield done[at:end]
        at = end


def thinned(items, most):
    seen = Counter()
    for item in items:
        seen[item[0]] += 1
        if seen[item[0]] <= most and len(item) < 300:
            yield item


@run("tracy")
def tracy(shop):
    yield from shop.ways(b"TracyPrf")
    for path in corpus("tracy/features/*.client.bin", "tracy/sampled/p82.client.bin"):
        protocol, data = path.name[1:3], path.read_bytes()
        table = json.loads((CORPUS / "tracy/item-types.json").read_text())["protocols"][protocol]["items"]
        host = data.index(b"OS: ")
        size = host + 1024 + 16 * (data[host - 82] & 1)
        items = list(thinned(tracy_items(data[size:], table), 16))
        parts = [data[:size], b"".join(items[:40]), b"".join(items[40:])]
        yield from shop.ways(SEPARATOR.join(parts), is_live=protocol == "82")
    for path in corpus("tracy/pipeline-p82/camera.client.bin"):
        yield from shop.ways(path.read_bytes()[:4000], how=UNSEALED)


def tef_story():
    for time, phase in enumerate("BBXEiCbneSTpFstfRIE"):
        args = {"n": time, "nested": [1.5, None, {"text": "\u00e9"}]}
        yield dict(
            name=f"n{time % 2}", ph=phase, ts=time + 0.5, dur=3, pid=1, tid=2, cat="c", id=1, args=args
        )
    yield dict(name="thread_name", ph="M", pid=1, tid=2, args={"name": "main"})
    yield dict(name="process_sort_index", ph="M", pid=1, args={"sort_index": 3})


@run("tef")
def tef(shop):
    stories = [list(tef_story())]
    for path in corpus("zephelin/tef/[ctm]*.json"):
        events = json.loads(path.read_text())
        firsts = {(event["name"], event["ph"]): event for event in events}
        stories.append([event for event in firsts.values() if len(str(event)) < 2500][:16])
    for events in stories:
        yield from shop.ways(json.dumps(events, separators=",:").encode(), how=UNSEALED, is_live=False)
    far = 2**62 // 1000
    for times in ([-far, 0, far - 9], [-far, -far + 1, 1 - far]):
        events = [event | {"ts": ts, "dur": far - ts} for ts in times for event in stories[0][:9]]
        events += [
            dict(name="c", ph="C", ts=ts, args={"v": v}) for ts in times for v in (1e308, -1e308, 2**63)
        ]
        yield from shop.ways(json.dumps(events).encode(), how=UNSEALED | ALL_QUESTIONS, is_live=False)
    text = json.dumps({"traceEvents": stories[0][:6], "displayTimeUnit": "ns"}, indent=1).encode()
    yield from shop.ways(b"booting\n" + text, how=UNSEALED)
    yield from shop.ways(text[:300] + SEPARATOR + text[300:], is_live=False)
    yield from shop.ways(gzip.compress(text, mtime=0), how=UNSEALED, is_live=False)


SMALL_TSDL = b"""/* CTF 1.8 */ typealias integer { size = 8; } := u8; trace { byte_order = le; };
clock { name = c; freq = 1000; };
stream { event.header := struct { integer { size = 16; map = clock.c.value; } timestamp; u8 id; }; };
event { name = a; id = 0; fields := struct { enum : u8 { x, y = 1 ... 9 } tag; u8 n; u8 list[n];
  variant <tag> { string x; floating_point { exp_dig = 8; mant_dig = 24; } y; } v; }; };
"""
SMALL_CTF = b"\1\0\0\0\2ab" + b"text\0" + b"\2\0\0\1\0" + struct.pack("<f", 1.5)


def ctf_traces():
    """(metadata, the start of a stream)"""
    yield SMALL_TSDL, SMALL_CTF * 4
    for path in corpus("ctf/traces/*/metadata", "zephelin/*/metadata", "zephyr/*/trace/metadata"):
        streams = [p for p in sorted(path.parent.iterdir()) if p.is_file() and p.suffix in ("", ".ctf")]
        for stream in [stream for stream in streams if stream != path][
            : 4 if "zephelin" in path.parts else 1
        ]:
            yield path.read_bytes(), stream.read_bytes()[:2500]


@run("ctf")
def ctf(shop):
    for metadata, stream in ctf_traces():
        yield from shop.ways(stream, metadata)


@run("ctf", "tsdl")
def tsdl(shop):
    for metadata, stream in ctf_traces():
        if len(metadata) < 11000:
            yield with_own(metadata, stream[:600], QUESTIONS)


@run("ctf-folder")
def ctf_folder(shop):
    def folder(files):
        """By their number in decoders.c."""
        return bytes([QUESTIONS]) + SEPARATOR.join(bytes([name]) + data for name, data in files.items())

    small = [(metadata, stream[:600]) for metadata, stream in ctf_traces() if len(metadata) < 6000]
    for metadata, stream in small[:8]:
        yield folder({0: metadata, 1: stream, 2: stream})
        yield folder(
            {4: SMALL_TSDL, 5: SMALL_CTF, 6: b"_zpl_ctf_start__" + SMALL_CTF, 7: metadata, 8: stream}
        )
    yield folder({0: SMALL_TSDL, 1: SMALL_CTF, 2: b"", 3: b"event { name = b; id = 1; };", 9: b"x", 10: b"x"})
    exported = {0: golden("export-v1.ctf/metadata"), 1: golden("export-v1.ctf/stream")[:3000]}
    yield folder(exported | {2: exported[1]})
    yield folder({4: exported[0], 5: exported[1], 7: SMALL_TSDL, 8: SMALL_CTF})


def exports(shop):
    for seed in (next(native(shop)), next(shop.ways(golden("zephyr/synchronization-m3.bin")[:700]))):
        yield shop.exports_of(shop.trace_of("native", seed))


@run("tef", "tef-export")
def tef_export(shop):
    for files in exports(shop):
        yield from shop.ways(files["tef.json"], how=UNSEALED, is_live=False)


@run("ctf", "ctf-export")
def ctf_export(shop):
    for files in exports(shop):
        metadata, _ = files.pop("metadata"), files.pop("tef.json")
        for stream in files.values():
            yield from shop.ways(stream, metadata, is_live=False)
            yield with_own(metadata, stream)


def defmt_streams(shop):
    """(ELF, stream)"""
    for encoding in ("rzcobs", "raw"):
        firmware = defmt_wire.Firmware(shop.folder, encoding=encoding)
        choice = firmware.index("A|B({=u8})") + b"\1\7"
        frames = [firmware.enter(1, 0, "f"), firmware.log(2, "{=u16:#x} {}", b"\1\2" + choice)]
        frames += [firmware.log(3, "{=str} {0=[u8]:a}", b"\2\0\0\0ab"), firmware.exit(4, 0, "f")]
        stream, _, table = firmware.save(frames * 3)
        yield table.read_bytes(), stream.read_bytes()
    for path in corpus("defmt/*/symbols.jsonl"):
        table = defmt_wire.write_elf(shop.folder / "firmware.elf", defmt_wire.json_lines(path.read_text()))
        yield table.read_bytes(), (path.parent / "stream.bin").read_bytes()[:2100]


@run("defmt")
def defmt(shop):
    for table, stream in defmt_streams(shop):
        yield from shop.ways(stream, table)


@run("defmt", "defmt-table")
def defmt_table(shop):
    for table, stream in defmt_streams(shop):
        if len(table) < 80000:
            yield with_own(table, stream)


@run("recognise")
def recognise(shop):
    yield from (golden(name)[:600] for name in ("wire-v1.bin", "black-box-v1.bin", "linux-v1.twl"))
    yield from (intel_hex(golden("black-box-v1.bin")), psf_story().ring(128), SMALL_CTF, b'[{"ph":"B"}]')
    yield from (
        path.read_bytes()[:1400] for path in corpus("tracy/features/p82.client.bin", "*/live/tvm.ctf")
    )


# ---- Descriptions, and what users type ----


@run("tflite")
def tflite(shop):
    yield from (golden("small.tflite"), tflite_models.small_model("other"))
    yield from (path.read_bytes() for path in corpus("zephelin/models/*.tflite"))


@run("tvm")
def tvm(shop):
    metadata = json.dumps(test_models_tvm.relay_metadata(), separators=",:").encode()
    yield json.dumps(test_models_tvm.graph("default"), separators=",:").encode() + SEPARATOR + metadata
    yield from (path.read_bytes() for path in corpus("zephelin/models/*.json"))


@run("settings")
def settings(shop):
    yield b"# note\r\nexport A=1\nb = 'two' # note\nC=\"a\\nb\"\n"
    yield b'{"symbols":{"size":9,"children":[{"name":"a","address":4,"size":9}]}}'
    yield json.dumps({"traceEvents": list(tef_story())[-4:]}).encode()
    yield b'[{"ph":"B","ts":2},{"ph":"E","ts":1e3}]'


@run("budgets")
def budgets(shop):
    yield from examples("check.md", "yaml")
    yield b"zone *: {self: {p99.9: 1 ms, jitter: baseline + 2 us}, allow gaps: 2}\n---\nheap: {used: 1 KiB}\n"
    yield b"thread a?: &a\n  load: 5 % .. 10 %\ninterrupt: *a\nqueue: {usage: at most 50%}\nflow: {mean: 1 s}"


@run("api")
def api(shop):
    span = b"&start_ns=-4611686018427387904&end_ns=9223372036854775807&origin_ns=0"
    requests = (ROOT / "tests/fuzz/requests.txt").read_bytes().replace(b"@", b"2").split()
    requests += [b"timeline?resolution_ns=9000000000000000&rows=spans.2.0,counter.4,marks.2,gaps.1"]
    for request in requests:
        yield from (request, (request + span).replace(b"?&", b"?"))


@run("sql")
def sql(shop):
    yield from re.findall(b'"(SELECT .*?)"', b"".join(examples("query.md", "sh")))
    for table in (b"zones", b"schedule", b"gaps", b"states", b"thread_states"):
        yield b"SELECT * FROM %s WHERE start_ns > 5 AND end_ns <= 1e9 AND run = 1 ORDER BY 1 DESC" % table
    for table in (b"messages", b"counters", b"instants", b"flows"):
        yield b"SELECT * FROM %s WHERE time_ns BETWEEN -1 AND 9223372036854775807 AND track IN (1, 2)" % table


# ---- Links and peers ----


@run("itm")
def itm(shop):
    yield b"\1" + bytes(5) + b"\x80\x09a\x0bword\x70\xc0\x81\1\x18\x0aab\x94\x81\2\xb4\x81\2\x05x\x08\x09b"


def rtt_talk():
    """What the reads of an RTT attachment and its first poll give; None for a write."""
    ring, name = struct.pack("<6I", 0x100, 0x200, 64, 8, 0, 0), b"Tracewire".ljust(24, b"\0")
    return [struct.pack("<II", 1, 1), ring, name, ring, name, ring, b"12345678"], ring


@run("gdb")
def gdb(shop):
    (reads, ring), box = rtt_talk(), golden("black-box-v1.bin")
    greeting = [b"PacketSize=4000;qXfer:features:read+", b"O6869", b"Fwrite,1,0,1", b"S05"]
    poll = [
        *(read.hex().encode() for read in reads),
        b"OK",
        ring.hex().encode(),
        b"OK",
        b"OK",
        b"0*!",
        b"E01",
    ]
    for choice, packets in enumerate([poll, [box[:32].hex().encode(), box.hex().encode()]]):
        yield bytes([choice]) + b"".join(b"+$%s#00" % packet for packet in greeting + packets)


@run("openocd")
def openocd(shop):
    (reads, ring), box = rtt_talk(), golden("black-box-v1.bin")
    for choice, data in enumerate([[*reads, ring, b"", ring, b"", b""], [box[:32], box]]):
        said = ["0 read_memory", *("0 " + " ".join(map(hex, wire.words_of(read))) for read in data), "1 no"]
        yield bytes([choice]) + "\x1a".join([*said, ""]).encode()


@run("discovery")
def discovery(shop):
    yield struct.pack("<HHIQi", 3, 8086, 82, 77, 5) + b"camera\0"
    for kind, size in ((9, 24), (10, 208)):
        yield b"\x89TWL\1" + bytes([kind]) + bytes(10) + b"x" * size


@run("socketio")
def socketio(shop):
    call = b'42["rpc_request",{"jsonrpc":"2.0","method":"trace.connect","params":{},"id":1}]'
    yield b"\0" + b"\n".join([b"40", call, b"3", b"6", b"40/other,{}", b'4217["rpc_request",[]]', b"41"])
    yield b"\1" + b"\n".join([b"2probe", b"5", b"40", call.replace(b"2.0", b"1"), b"bAAA", b"1"])
