"""Seeded random metadata and streams, decoded here and by the real babeltrace2."""

import random
import struct

import pytest

from ctf_print import assert_as_babeltrace, babeltrace, decode


class Bits:
    """Writes fields as CTF lays them out."""

    def __init__(self, order):
        self.order, self.bits = order, []

    def align(self, to):
        self.bits += [0] * (-len(self.bits) % to)

    def put(self, value, size, align=8, order=None):
        self.align(align)
        bits = [value >> i & 1 for i in range(size)]
        if order not in (None, self.order):
            bits = [bit for i in range(size - 8, -1, -8) for bit in bits[i : i + 8]]
        self.bits += bits if self.order == "le" else bits[::-1]

    def bytes(self):
        self.align(8)
        step = -1 if self.order == "le" else 1
        return bytes(
            int("".join(map(str, self.bits[i : i + 8][::step])), 2) for i in range(0, len(self.bits), 8)
        )


class Types:
    """A member is (TSDL, its alignment, a function that writes a random value)."""

    def __init__(self, rng):
        self.rng, self.count = rng, 0

    def name(self):
        self.count += 1
        return f"{self.rng.choice(['', '_'])}f{self.count}"

    def integer(self, name):
        size, align = (
            self.rng.choice([1, 3, 8, 13, 16, 32, 32, 47, 63, 64]),
            self.rng.choice([1, 1, 8, 8, 32]),
        )
        order = self.rng.choice(["le", "be"]) if size % 8 == 0 and align > 1 else None
        text = f"size = {size}; align = {align}; signed = {self.rng.choice(['true', 'false', 0])};"
        text += f" byte_order = {order or 'native'};"

        def write(out):
            out.put(self.rng.getrandbits(self.rng.randint(1, size)), size, align, order)

        return f"integer {{ {text} }} {name}", align, write

    def real(self, name):
        exponent, mantissa, code = self.rng.choice([(8, 24, "<f"), (11, 53, "<d")])

        def write(out):
            number = struct.pack(code, self.rng.uniform(-1e4, 1e4))
            out.put(int.from_bytes(number, "little"), exponent + mantissa)

        return (
            f"floating_point {{ exp_dig = {exponent}; mant_dig = {mantissa}; align = 8; }} {name}",
            8,
            write,
        )

    def string(self, name):
        room = self.rng.choice([None, 1, 8, 20, 200])

        def write(out):
            text = bytes(self.rng.choices(b'ab "\\?\n_z', k=self.rng.randint(1, room or 150)))
            for byte in text.ljust(room or len(text) + 1, b"\0"):
                out.put(byte, 8)

        return f"char_t {name}[{room}]" if room else f"string {name}", 8, write

    def repeated(self, name, depth):
        length, fixed = self.name(), self.rng.choice([None, None, 0, 2])
        text, align, element = self.rng.choice([self.integer, self.real, lambda n: self.struct(n, depth)])(
            name
        )

        def write(out):
            count = self.rng.randrange(4) if fixed is None else fixed
            out.put(count, 8)
            out.align(align)
            for _ in range(count):
                element(out)

        return f"u8 {length}; {text}[{length if fixed is None else fixed}]", max(align, 8), write

    def variant(self, name, depth):
        tag = self.name()
        options = [
            self.rng.choice([self.integer, self.string, lambda n: self.struct(n, depth)])(n) for n in "ab"
        ]

        def write(out):
            value = self.rng.randrange(4)
            out.put(value, 8)
            options[value > 0][2](out)

        body = "".join(f"{text};" for text, _, _ in options)
        return f'enum : u8 {{ a, "b" = 1 ... 3, }} {tag}; variant <{tag}> {{ {body} }} {name}', 8, write

    def struct(self, name, depth=0):
        makers = [self.integer] * 3 + [self.real, self.string]
        if depth < 2:
            makers += [lambda n: self.repeated(n, depth + 1), lambda n: self.struct(n, depth + 1)]
        if depth == 0:
            makers += [lambda n: self.variant(n, 1)]
        members = [self.rng.choice(makers)(self.name()) for _ in range(self.rng.randint(1, 4))]
        least = self.rng.choice([1, 8, 16])
        align = max(least, *(member[1] for member in members))

        def write(out):
            out.align(align)
            for member in members:
                member[2](out)

        return (
            f"struct {{ {''.join(f'{text};' for text, _, _ in members)} }} align({least}) {name}",
            align,
            write,
        )


def write_trace(folder, rng):
    order, time_bits = rng.choice(["le", "be"]), rng.choice([12, 27, 32, 64])
    types = Types(rng)
    context, kinds = types.struct(""), {rng.randrange(1 << 16): types.struct("") for _ in range(4)}
    (folder / "metadata").write_text(
        f"""/* CTF 1.8 */
        typealias integer {{ size = 8; }} := u8;
        typealias integer {{ size = 8; encoding = UTF8; }} := char_t;
        typedef integer {{ size = 32; }} u32;
        trace {{ major = 1; minor = 8; byte_order = {order}; packet.header := struct {{ u32 magic; }}; }};
        clock {{ name = c; freq = {rng.choice([32768, 48_000_000, 10**9])};
                 offset_s = {rng.randrange(2**31)}; offset = {rng.randrange(2**33)}; }};
        stream {{
            packet.context := struct {{
                integer {{ size = 64; map = clock.c.value; }} timestamp_begin;
                u32 packet_size, content_size, cpu_id;
            }};
            event.header := struct {{
                integer {{ size = 16; }} id;
                integer {{ size = {time_bits}; align = 8; map = clock.c.value; }} timestamp;
            }};
            event.context := {context[0]};
        }};"""
        + "".join(
            f"event {{ name = e{id}; id = {id}; fields := {kind[0]}; }};\n" for id, kind in kinds.items()
        )
    )
    for cpu in range(2):
        data, now = b"", 10**6 + cpu
        for _ in range(3):
            out = Bits(order)
            out.put(0, 24 * 8)
            begin = now
            for id in rng.choices(list(kinds), k=rng.randint(1, 8)):
                now += 2 * rng.randrange(2 ** min(time_bits - 1, 31))
                out.put(id, 16)
                out.put(now, time_bits)
                context[2](out)
                kinds[id][2](out)
            content = len(out.bits)
            body = out.bytes() + bytes(rng.randrange(9))
            head = ("<" if order == "le" else ">") + "IQIII"
            data += struct.pack(head, 0xC1FC1FC1, begin, 8 * len(body), content, cpu) + body[24:]
        (folder / f"cpu{cpu}").write_bytes(data)


@pytest.mark.parametrize("seed", range(40))
def test_any_types(program, tmp_path, seed):
    write_trace(tmp_path, random.Random(seed))
    found = decode(program, tmp_path)
    assert_as_babeltrace(found.events, babeltrace(tmp_path))
    assert found.notices == found.gaps == []


@pytest.mark.parametrize("seed", range(4))
def test_payloads_of_whole_bytes_after_a_fixed_header(program, tmp_path, seed):
    rng = random.Random(seed)
    types = Types(rng)

    def whole(name):
        size, signed = rng.choice([8, 16, 24, 32, 40, 64]), rng.choice(["true", "false"])
        text = f"integer {{ size = {size}; align = 8; signed = {signed}; }} {name}"
        return text, 8, lambda out: out.put(rng.getrandbits(rng.randint(1, size)), size)

    def counted(name):
        def write(out):
            text = b"abcdefghij"[: rng.randint(1, 10)] + bytes(rng.randrange(3))
            for byte in (len(text), *text):
                out.put(byte, 8)

        return f"u8 {name}_size; char_t {name}[{name}_size]", 8, write

    makers = [whole, whole, counted, types.real, types.string]
    kinds = [[rng.choice(makers)(f"f{i}") for i in range(rng.randint(1, 4))] for _ in range(12)]
    kinds += [[whole(f"f{i}") for i in range(count)] for count in (14, 15)]
    (tmp_path / "metadata").write_text(
        """/* CTF 1.8 */
        typealias integer { size = 8; } := u8;
        typealias integer { size = 8; encoding = UTF8; } := char_t;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.header := struct { integer { size = 32; } timestamp; u8 id; }; };"""
        + "".join(
            f"event {{ name = e{id}; id = {id}; fields := struct {{ {';'.join(m[0] for m in kind)}; }}; }};"
            for id, kind in enumerate(kinds)
        )
    )
    out = Bits("le")
    for index, id in enumerate(rng.choices(range(len(kinds)), k=300)):
        out.put(1000 * index + 1, 32)
        out.put(id, 8)
        for member in kinds[id]:
            member[2](out)
    (tmp_path / "stream").write_bytes(out.bytes())
    found = decode(program, tmp_path)
    assert_as_babeltrace(found.events, babeltrace(tmp_path))
    assert found.notices == found.gaps == []


@pytest.mark.parametrize("longest", [10**3, 10**7, 10**9, 4 * 10**9])
@pytest.mark.parametrize("header", ["IB", "IH", "QH"])
def test_zephyr_of_any_version_and_pace_is_not_taken_for_damage(program, corpus, tmp_path, header, longest):
    metadata = (corpus / "zephyr/philosophers-4.3/trace/metadata").read_text()
    sizes = [8 * struct.calcsize(code) for code in header]
    metadata = metadata.replace("uint32_t timestamp;", f"uint{sizes[0]}_t timestamp;", 1)
    (tmp_path / "metadata").write_text(metadata.replace("uint8_t id;", f"uint{sizes[1]}_t id;", 1))
    rng = random.Random(longest)
    data, now = b"", 0
    for _ in range(1500):
        now += rng.randrange(rng.choice([longest, longest, 1000]))
        word = struct.pack("<I", rng.choice([0, 0x20000110, rng.getrandbits(32)]))
        id, payload = rng.choice(
            [
                (0x1B, b""),
                (0x1C, b""),
                (0x22, word),
                (0x24, word * 2),
                (0x11, word + b"main".ljust(20, b"\0")),
            ]
        )
        data += struct.pack(f"<{header}", now % 2 ** sizes[0], id) + payload
    (tmp_path / "stream").write_bytes(data)
    found = decode(program, tmp_path)
    assert found.notices == found.gaps == []
    assert_as_babeltrace(found.events, babeltrace(tmp_path))


@pytest.mark.parametrize("first_size", [0, 600])
def test_a_buffer_of_zeros_is_not_taken_for_events_of_id_0(program, tmp_path, first_size):
    (tmp_path / "metadata").write_text("""/* CTF 1.8 */
        typealias integer { size = 8; align = 8; } := u8;
        typealias integer { size = 32; align = 8; } := u32;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.header := struct { u32 timestamp; u8 id; }; };
        event { name = tick; id = 0; };
        event { name = dump; id = 1; fields := struct { u32 size; u8 data[size]; }; };""")
    rng = random.Random(first_size)
    buffers = [bytes(first_size), bytes(600), b"\1" * 600, rng.randbytes(600)] * 5
    turns = (
        struct.pack("<IBIBI", 1000 * i + 1, 0, 1000 * i + 2, 1, len(data)) + data
        for i, data in enumerate(buffers)
    )
    (tmp_path / "stream").write_bytes(b"".join(turns))
    found = decode(program, tmp_path)
    assert found.notices == found.gaps == []
    assert_as_babeltrace(found.events, babeltrace(tmp_path))
