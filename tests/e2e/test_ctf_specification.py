"""Parts of CTF 1.8 that the common tracers do not use."""

import gzip
import struct

import pytest

from ctf_print import DROPPED, assert_as_babeltrace, babeltrace, decode

MAGIC = struct.pack("<I", 0xC1FC1FC1)
HEAD = """/* CTF 1.8 */
    typealias integer { size = 8; } := u8;
    typealias integer { size = 32; } := u32;
    clock { name = c; freq = 1000000000; };
    typealias integer { size = 8; map = clock.c.value; } := short_time;
    typealias integer { size = 64; map = clock.c.value; } := long_time;
    trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
"""
ONE_EVENT = "event { name = e; fields := struct { u8 n; }; };"


def trace(folder, metadata, stream):
    (folder / "metadata").write_text(HEAD + metadata)
    (folder / "stream").write_bytes(stream)
    return folder


def framed(context):
    return f"""stream {{
        packet.context := struct {{ u32 packet_size; {context} }};
        event.header := struct {{ short_time timestamp; }};
    }}; {ONE_EVENT}"""


def packet(rest):
    return MAGIC + struct.pack("<I", 8 * (8 + len(rest))) + rest


def values(found):
    return [[value for _, value, _ in event["fields"]] for event in found.events]


@pytest.mark.parametrize("schemes", [b"\2\0\0", b"\0\1\0"])
def test_a_compressed_or_encrypted_packet_is_not_read_as_events(program, tracewire, tmp_path, schemes):
    metadata = framed("u8 compression_scheme, encryption_scheme, checksum_scheme;")
    opaque = packet(schemes + gzip.compress(b"\2\2", mtime=0))
    found = decode(program, trace(tmp_path, metadata, packet(b"\0\0\0\1\1") + opaque + packet(b"\0\0\3\3\3")))
    assert (values(found), len(found.gaps)) == ([[1], [3]], 1)
    assert "compressed or encrypted" in found.notices[0][1]

    refusal = tracewire("info", trace(tmp_path, metadata, opaque * 2), status=1)
    assert "compressed or encrypted" in refusal.stderr


def test_any_clock_field_that_ends_in_begin_starts_the_packet(program, tmp_path):
    stream = b"".join(packet(struct.pack("<QQBB", at, at + 9, 5, 0)) for at in (0x1000, 0x9000))
    found = decode(program, trace(tmp_path, framed("long_time cycles_begin, cycles_end;"), stream))
    assert found.times == [0x1005, 0x9005]


def test_stream_packet_count_shows_missing_packets(program, tmp_path):
    stream = b"".join(packet(bytes([count, count, 0])) for count in (0, 1, 4))
    found = decode(program, trace(tmp_path, framed("u8 stream_packet_count;"), stream))
    assert [text for _, text in found.notices] == ["packets missing before this one: 2"]
    assert [gap["gap"] for gap in found.gaps] == [DROPPED]


def test_the_first_id_of_an_extended_header_is_still_a_tag_after_it(program, tmp_path):
    metadata = """stream {
        packet.context := struct { u32 packet_size; };
        event.header := struct {
            enum : u8 { compact = 0 ... 254, extended } id;
            variant <id> { struct { } compact; struct { u32 id; } extended; } v;
        };
        event.context := struct { variant <stream.event.header.id> { u8 compact; u32 extended; } mark; };
    };
    event { name = e; id = 7; fields := struct { u8 n; }; };"""
    stream = packet(struct.pack("<BIIB BBB", 255, 7, 70000, 1, 7, 20, 2))
    assert values(decode(program, trace(tmp_path, metadata, stream))) == [[1, 70000], [2, 20]]


def test_a_clock_field_outside_the_header_is_told_of(program, tmp_path):
    metadata = framed("").replace("u8 n;", "long_time later;")
    found = decode(program, trace(tmp_path, metadata, packet(bytes(9))))
    assert "`later` is mapped to a clock" in found.notices[0][1]
    metadata = metadata.replace("short_time timestamp", "long_time timestamp")
    assert decode(program, trace(tmp_path, metadata, packet(bytes(16)))).notices == []


def test_rare_grammar(program, tmp_path):
    metadata = r"""struct inner { u8 x; } struct outer { u8 a; struct inner align(32) b; struct inner c; };
        event { name = "caf\u00e9 \U0001F600"; fields := struct outer; };"""
    found = decode(program, trace(tmp_path, metadata, MAGIC + b"\1\0\0\0\2\3"))
    assert found.events[0]["event"] == "café 😀"
    assert [value if isinstance(value, int) else value["map"][1] for value in values(found)[0]] == [1, 2, 3]

    bit_field = trace(tmp_path, ONE_EVENT.replace("n;", "n:3;"), MAGIC)
    assert "`n` is a C bit-field" in decode(program, bit_field, status=1).text


def test_a_length_is_sought_from_where_its_type_is_used(program, tmp_path):
    metadata = """event { name = e; fields := struct {
        u8 size; typedef u8 list[size]; struct { u8 size; list items; } inner;
    }; };"""
    folder = trace(tmp_path, metadata, MAGIC + b"\1\2\7\x08")
    assert_as_babeltrace(decode(program, folder).events, babeltrace(folder))
