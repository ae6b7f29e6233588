"""Small inputs that ask for much memory or time, read under a cap on both. docs/limits.md has the figures."""

import ctypes
import gzip
import json
import resource
import struct
from pathlib import Path

import pytest

import tracy_client
import wire

pytestmark = pytest.mark.once  # A sanitizer cannot start under a cap on memory.

GOLDEN = Path(__file__).parent.parent / "golden"
MIB = 1 << 20

# Each input would take many times this if it were read as it asks.
CPU_SECONDS = 20


@pytest.fixture
def capped(tracewire, tmp_path):
    """Run a command on a trace. An argument of bytes becomes a file."""

    def run(*args, status=1, mib=256):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (mib * MIB,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)

        paths = {n: tmp_path / f"file{n}" for n, arg in enumerate(args) if isinstance(arg, bytes)}
        for number, path in paths.items():
            path.write_bytes(args[number])
        return tracewire(*(paths.get(n, arg) for n, arg in enumerate(args)), status=status, preexec_fn=cap)

    return run


# ---- gzip and JSON ----

EVENT = b'{"name":"a","ph":"i","ts":1},'


@pytest.mark.parametrize(("filler", "message"), [(EVENT, "more than 200 times"), (b" ", "limit of 8 MiB")])
def test_ten_gigabytes_in_gzip(capped, filler, message):
    member = gzip.compress(filler * (10 * MIB // len(filler)))
    bomb = gzip.compress(b"[" + EVENT) + member * 1000
    said = capped("info", bomb).stderr
    assert message in said
    assert int(said.split("byte ")[1].split(":")[0]) < 3 * len(member)


@pytest.mark.parametrize(
    ("rest", "message"), [(b"[" * MIB, "100"), (b'"' + b"x" * 9 * MIB, "8 MiB")], ids=["nesting", "string"]
)
def test_an_endless_value_in_tef(capped, rest, message):
    assert message in capped("info", b"[" + EVENT + b'{"args":{"a":' + rest).stderr


# ---- Tracy's LZ4 ----


def lz4_block(items):
    room = ctypes.create_string_buffer(len(items) + 2048)
    size = ctypes.CDLL("liblz4.so.1").LZ4_compress_default(items, room, len(items), len(room))
    return struct.pack("<I", size) + room.raw[:size]


@pytest.fixture
def client(corpus):
    stream = tracy_client.Stream(corpus)
    stream.thread(1)
    stream.zone(5, 1, 2)
    return stream


LONG = b"x" * 60000


def test_a_block_that_unpacks_past_its_limit_is_damage(capped, client):
    bomb = client.recording() + lz4_block(client.pack("KeepAlive") * 32 * MIB)
    facts = json.loads(capped("info", bomb, "--json", status=0).stdout)
    assert (facts["events"], facts["gaps"]) == (2, 1)


def test_gigabytes_of_names_that_nobody_asked_for(capped, client):
    blocks = (lz4_block(client.pack("StringData", LONG, ptr=number)) for number in range(1, 20000))
    said = capped("info", client.recording() + b"".join(blocks), mib=768).stderr
    assert "names, and the texts of its open zones, are past the limit of 512 MiB" in said


def test_gigabytes_of_text_in_zones_that_never_end(capped, client):
    text = (
        client.pack("SingleStringData", LONG) + bytes(256) + client.pack("ZoneText")
    )  # Its length is biased.
    client.describe("name", 2)
    head, block = client.recording(), lz4_block((client.items[-1] + text) * 4)
    assert "past the limit of 512 MiB" in capped("info", head + block * 9000, mib=768).stderr


def test_long_names_made_at_run_time_become_arguments(capped, client):
    blocks = [client.recording()]
    for number in range(5000):
        client.items.clear()
        client.describe(f"{LONG.decode()}{number}", 2 + number)
        client.add("ZoneEnd", time=3 + number)
        blocks.append(lz4_block(b"".join(client.items)))
    done = capped("info", b"".join(blocks), "--json", status=0, mib=512)
    assert json.loads(done.stdout)["events"] == 10002
    assert "64 MiB of their names: from here on, a name made at run time is an argument" in done.stdout


def test_gigabytes_of_function_names_end_the_capture_and_what_came_before_is_saved(capped, client, tmp_path):
    blocks = [client.recording()]
    for number in range(9000):
        place = struct.pack("<II", 0, number) + LONG + b"\0main.rs\0"
        blocks.append(lz4_block(client.pack("SourceLocationPayload", place)))
    saved = tmp_path / "saved.twt"
    assert "at most 192 MiB of names" in capped("record", b"".join(blocks), "-o", saved, mib=1536).stderr
    assert json.loads(capped("stats", saved, "--json", status=0, mib=768).stdout)["zones"][0]["count"] == 1


# ---- The chunks of a .twt file ----


def library(name, **results):
    found = ctypes.CDLL(name)
    for function, result in results.items():
        getattr(found, function).restype = result
    return found


def zstd(payload):
    compress = library("libzstd.so.1", ZSTD_compress=ctypes.c_size_t).ZSTD_compress
    room = ctypes.create_string_buffer(len(payload) + 1024)
    size = compress(room, ctypes.c_size_t(len(room)), payload, ctypes.c_size_t(len(payload)), 1)
    return room.raw[:size]


def trace_file(chunks):
    """A chunk is its type, its stored bytes and the size that it states."""
    xxh3 = library("libxxhash.so.0", XXH3_64bits_withSeed=ctypes.c_uint64).XXH3_64bits_withSeed

    def hashed(data, seed=0):
        return struct.pack("<Q", xxh3(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(seed)))

    data = bytearray((GOLDEN / "version-1.twt").read_bytes()[:12])
    for kind, stored, size in chunks:
        head = b"\xc7TWc" + struct.pack("<HBBII", kind, 1, 3, len(stored), size) + hashed(stored)
        data += head + hashed(head, len(data)) + stored
    return bytes(data)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def blob(data):
    return varint(len(data)) + data


@pytest.mark.parametrize("size", [32 * MIB, 2**32 - 1])
def test_chunks_that_unpack_too_far_are_damage(capped, size):
    bomb = trace_file([(1, zstd(bytes(32 * MIB)), size)] * 4000)
    assert "damaged" in capped("info", bomb, status=0).stdout


def test_a_trace_of_one_repeated_text_is_written_within_that_limit(tracewire, tmp_path):
    text = "x" * 7 * MIB
    events = json.dumps([{"name": "a", "ph": "i", "ts": 1, "args": {"text": text}}]).encode()
    tracewire("convert", "-", "-o", tmp_path / "saved.twt", input=events)
    sql = "SELECT count(*) FROM instants"
    assert tracewire("query", tmp_path / "saved.twt", sql, "--csv").stdout.split()[-1] == "1"
    assert len(text) // 256 < (tmp_path / "saved.twt").stat().st_size < len(text) // 200


def test_a_run_that_ends_before_it_begins_is_damage(capped):
    run = b"\1" + blob(b"\1\1\5" + blob(b"\0") * 3)
    payload = (run + b"\6" + blob(bytes([1, 0, 0, 0, 0, 9, 2, 1]))).ljust(201, b"\0")
    facts = json.loads(capped("info", trace_file([(1, zstd(payload), 201)]), "--json", status=0).stdout)
    assert (facts["start_ns"], facts["end_ns"]) == (5 * 10**9, 5 * 10**9)
    assert "damaged" in facts["notices"][0]["text"]


def test_gigabytes_of_definitions_in_a_file(capped):
    def site(number):
        payload = b"\4" + blob(varint(number) + bytes(3) + blob(LONG * 16 + b"\0") + blob(b"\0"))
        padding = struct.pack("<II", 0x184D2A50, 4096) + bytes(4096)
        return 1, zstd(payload) + padding, len(payload)

    said = capped("info", trace_file(map(site, range(1, 1000))), mib=384).stderr
    assert "past the limit of 192 MiB" in said


# ---- Tracewire's own inputs ----


def test_labels_of_black_boxes_that_are_not_there(capped):
    def label(number):
        head = (GOLDEN / "black-box-v1.bin").read_bytes()[:28]
        head = head[:8] + struct.pack("<I", 256 * MIB - 1024 * number) + head[12:]
        return head + struct.pack("<I", wire.crc(head))

    labels = b"".join(map(label, range(20))) * 200
    whole = (GOLDEN / "black-box-v1.bin").read_bytes()
    done = capped("info", labels + whole, "--elf", GOLDEN / "black-box-v1.elf", "--json", status=0, mib=768)
    assert "already lack more than the limit of 512 MiB" in done.stdout
    assert json.loads(done.stdout)["events"] > 0


def test_a_target_in_a_boot_loop(capped, tmp_path):
    target = wire.Target()
    zone = target.zone("boot")
    target.switch(1, 5)
    target.begin(1, zone)
    target.heartbeat(5)
    done = capped(
        "stats", target.take() * 60_000, "--elf", target.write_elf(tmp_path / "elf"), status=0, mib=768
    )
    assert "60,000" in done.stdout + done.stderr


def test_a_thread_for_each_request_and_a_gap_after_each(capped, tmp_path):
    target = wire.Target()
    elf = target.write_elf(tmp_path / "elf")
    for time in range(50_000):
        target.switch(time, 1 + time)
        target.drop(time, 1)
    facts = json.loads(capped("info", target.take(), "--elf", elf, "--json", status=0, mib=768).stdout)
    assert facts["gaps"] == 50_000


# ---- CTF ----

TYPES = b"/* CTF 1.8 */ typealias integer { size = 8; } := u8; trace { byte_order = le; };"


def event(fields):
    return b"event { name = a; fields := struct { %s }; };" % fields


def tripled(first):
    rest = (
        b"struct s%d { struct s%d a; struct s%d b; struct s%d c; };" % (n + 1, n, n, n) for n in range(28)
    )
    return b"struct s0 { %s };" % first + b"".join(rest) + event(b"struct s28 all;")


CTF_BOMBS = {
    "types that triple": (tripled(b"u8 a;"), b"1", "more fields than the limit"),
    "empty types that triple": (tripled(b""), b"1", "more fields than the limit"),
    "nesting": (event(b"struct {" * MIB), b"1", "32"),
    "comment": (b"/*" + b" " * 17 * MIB, b"1", "limit of 16 MiB"),
    "string with no end": (event(b"string s;"), b"x" * 3 * MIB, "larger than the limit of 2 MiB"),
}


@pytest.mark.parametrize("name", CTF_BOMBS)
def test_ctf(capped, name):
    metadata, stream, message = CTF_BOMBS[name]
    assert message in capped("info", stream, "--metadata", TYPES + metadata).stderr


def test_events_of_one_byte_with_a_million_empty_values(capped):
    metadata = TYPES + event(b"u8 n; struct {} e[900][900];")
    done = capped("info", b"\1" * 20_000, "--metadata", metadata, "--json", status=0)
    assert "would pass the limit of 256 steps for each byte" in done.stdout
    assert json.loads(done.stdout)["gaps"] > 0


# ---- Descriptions and budgets ----


def test_a_model_of_millions_of_values(capped):
    source = b"\1", "--metadata", TYPES + event(b"u8 a;")
    said = capped("info", *source, "--tvm-model-paths", b"[" + b"{}," * 4_000_000 + b"0]").stderr
    assert "more than the limit of 2000000 JSON values" in said


LAUGHS = b"zone a0: &a0 {max: 1 s}\n" + b"".join(
    b"zone a%d: &a%d {%s}\n" % (n + 1, n + 1, b"self: *a%d, " % n * 9) for n in range(30)
)


@pytest.mark.parametrize(
    ("budgets", "message"),
    [
        (LAUGHS, ":2: aliases such as *a0 are not read"),
        (b"[" * 1_000_000, ":1: expected a subject"),
        (b"zone: " + b"{a: " * 200_000, ":1: expected a limit"),
        ("/dev/zero", "up to 1 MiB"),
    ],
    ids=["aliases", "lists", "maps", "endless"],
)
def test_budgets(capped, budgets, message):
    assert message in capped("check", GOLDEN / "version-1.twt", "--budgets", budgets, status=2).stderr
