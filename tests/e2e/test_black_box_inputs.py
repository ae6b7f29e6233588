"""The golden black box in every shape that it may come in, whole, cut and damaged."""

import random
import struct

import pytest

from black_boxes import GOLDEN, read
from live import Running, until
from wire import crc

ELF = GOLDEN.with_suffix(".elf")
IMAGE = GOLDEN.with_suffix(".bin").read_bytes()
SENT = GOLDEN.with_suffix(".sent").read_bytes()
PIECE = 144
TEXTS = [
    *(f"step {number}" for number in range(270, 301)),
    "trigger: overcurrent",
    "step 301",
    "trigger: too late",
    *(f"step {number}" for number in range(302, 308)),
]


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def record(kind, address, data=b""):
    body = bytes([len(data)]) + address.to_bytes(2, "big") + bytes([kind]) + data
    return ":" + (body + bytes([-sum(body) & 0xFF])).hex().upper()


def hex_lines(memory, start, width=16, segments=False):
    lines = []
    for address in range(start, start + len(memory), width):
        if address == start or address % 0x10000 == 0:
            base = address >> 16 << (12 if segments else 0)
            lines.append(record(2 if segments else 4, 0, base.to_bytes(2, "big")))
        lines.append(record(0, address & 0xFFFF, memory[address - start :][:width]))
    return [*lines, record(5, 0, bytes(4)), record(1, 0)]


def relabelled(offset, data):
    label = bytearray(IMAGE[:28])
    label[offset : offset + len(data)] = data
    return label + struct.pack("<I", crc(bytes(label))) + IMAGE[32:]


@pytest.fixture
def seen(tracewire, tmp_path):
    return lambda data, *options, elf=ELF: read(tracewire, tmp_path, data, elf, *options)


@pytest.fixture
def refusal(tracewire, tmp_path):
    def refuse(data, *options):
        (tmp_path / "bad").write_bytes(data)
        return tracewire("log", tmp_path / "bad", *options, status=1).stderr

    return refuse


@pytest.fixture(scope="module")
def truth(tracewire, tmp_path_factory):
    return read(tracewire, tmp_path_factory.mktemp("truth"), IMAGE, ELF)


def test_version_1_opens_whole(truth, seen):
    assert truth.texts == TEXTS and truth.info["events"] == 153
    assert truth.lines[1] == (0.00259568, "even, with too…", "step 270")
    assert truth.lines[-1] == (0.00296864, "odd", "step 307")
    assert truth.notices == [
        'the black box was triggered by the call "overcurrent", in tests/firmware/black_box/stories.c:107, '
        "when the target's clock read 0.002797 s, and froze"
    ]
    assert seen(SENT).lines == truth.lines


MEMORY = noise(0x300) + IMAGE + noise(0x100)
ACROSS = 0x2000F800  # so that the box spans two bases
LINES = hex_lines(MEMORY, ACROSS)
SHAPES = {
    "at an odd offset": noise(1001) + IMAGE + noise(77),
    "after a marker that is no box": IMAGE[:8] + noise(50) + IMAGE,
    "twice": IMAGE + noise(300) + IMAGE,
    "hex": "\n".join(LINES).encode(),
    "hex as Windows saves it": b"\xef\xbb\xbf" + "\r\n\r\n".join(LINES).lower().encode() + b"\r\n\x1a",
    "hex after a banner": ("Boot: v1\n> dump\n  " + " \r".join(LINES)).encode(),
    "hex without its end": "\n".join(LINES[:-1]).encode(),
    "hex in segments": "\n".join(hex_lines(MEMORY, 0x1F800, 128, segments=True)).encode(),
    "hex backwards": "\n".join(reversed(hex_lines(MEMORY, 0)[:-2])).encode(),
    "sent between console lines": b"log: x\r\n".join(
        SENT[at : at + PIECE] for at in range(0, len(SENT), PIECE)
    ),
    "sent without the first piece": SENT[20:],
    "sent twice": SENT + SENT,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_shape_changes_nothing(seen, truth, shape):
    reading = seen(SHAPES[shape])
    assert (reading.lines, reading.notices) == (truth.lines, truth.notices)


def test_it_is_found_past_the_first_megabyte(seen, tracewire):
    dump = noise((1 << 20) + 0x10000 - 1000) + IMAGE
    assert seen(dump, elf=None).info["events"] == 153
    assert seen("\n".join(hex_lines(dump[-600_000:], 0, 128)).encode(), elf=None).info["events"] == 153
    assert "step 307" in tracewire("log", "-", "--elf", ELF, input=dump).stdout
    assert len(tracewire("log", "-", "--format", "black-box", input=dump).stdout.splitlines()) == 41


@pytest.mark.parametrize("options", [["--elf", ELF], []], ids=["by its ELF", "by its bytes"])
def test_a_live_link_shows_it_at_once(program, tmp_path, options):
    with Running(program, "log", "listen:0", *options, cwd=tmp_path) as run, run.connect() as target:
        for at in range(0, len(SENT), 61):
            target.sendall(SENT[at : at + 61])
        until(lambda: run.out.text.count("\n") == 41, lambda: run.out.text + run.err.text)
        run.stop()


def assert_nothing_false(reading, truth):
    """Every message is a true one, and none is missing between two others unless a gap is there."""
    true, at, is_after_gap = [line for line in truth.lines if line[1]], 0, True
    for line in reading.lines:
        if line[1] is None:
            is_after_gap = True
        else:
            assert line in true[at:] and (is_after_gap or true[at] == line)
            at, is_after_gap = true.index(line) + 1, False


def test_a_bad_line_of_hex_is_named_and_costs_its_block(seen, truth):
    lines = list(LINES)
    lines[100] = lines[100][:-1] + ("0" if lines[100][-1] != "0" else "1")
    reading = seen("\r\n".join(lines).encode())
    assert reading.notices[0] == "line 101 of the Intel HEX is left out: its checksum is wrong"
    assert "only 2032 of the black box's 2048 bytes" in reading.notices[-1]
    assert 32 <= len(reading.texts) < len(TEXTS)
    assert_nothing_false(reading, truth)


def test_after_a_bad_base_the_rest_is_not_misplaced(seen, truth):
    at = next(at for at, line in enumerate(LINES) if at > 0 and line.startswith(":02000004"))
    reading = seen("\n".join([*LINES[:at], LINES[at][:-2], *LINES[at + 1 :]]).encode())
    assert f"line {at + 1} " in reading.notices[0] and "only 1280 of" in reading.notices[-1]
    assert_nothing_false(reading, truth)


def test_a_cut_box_gives_what_is_left(seen, truth):
    for size in range(600, len(IMAGE), 350):
        reading = seen(IMAGE[:size])
        assert f"only {size} of the black box's 2048 bytes are here" in reading.notices[-1]
        assert len(reading.texts) >= (size // 256 - 2) * 5
        assert_nothing_false(reading, truth)


def test_a_box_that_another_cuts_off_takes_nothing_of_it(seen):
    runs = seen(IMAGE[:1024] + IMAGE).info["runs"]
    assert runs[0]["events"] < 80 and runs[1]["events"] == 153


def test_damage_on_the_way_costs_only_its_blocks(seen, truth):
    for seed in range(12):
        chance = random.Random(seed)
        at = chance.randrange(2 * PIECE, len(SENT) - PIECE)
        reading = seen(SENT[:at] + chance.choice([b"", bytes([SENT[at] ^ 0x10]), b"?\r\n"]) + SENT[at + 1 :])
        assert "only 1920 of" in reading.notices[-1] and len(reading.texts) >= len(TEXTS) - 14
        assert_nothing_false(reading, truth)


def test_scribbles_never_crash_it(tracewire, tmp_path):
    chance, images = random.Random(1), []
    for _ in range(400):
        image = bytearray(IMAGE)
        for _ in range(chance.choice([1, 3, 40])):
            image[chance.randrange(32, len(image))] = chance.choice([0, 255, chance.randrange(256)])
        images.append(image)
    (tmp_path / "scribbled").write_bytes(b"".join(images))
    assert "blocks are damaged" in tracewire("info", tmp_path / "scribbled", "--json").stdout


def test_a_box_of_other_firmware_is_refused_alone_and_left_out_in_company(seen, refusal):
    other = relabelled(16, struct.pack("<I", 0x1234567))
    assert "byte 100: the black box was written by firmware 1234567" in refusal(
        noise(100) + other, "--elf", ELF
    )
    reading = seen(other + IMAGE)
    assert reading.texts == TEXTS and "a black box is left out" in reading.notices[-1]


@pytest.mark.parametrize(
    "data, words",
    [
        (relabelled(12, b"\x02"), "black box version 2, but this build reads up to 1"),
        (relabelled(13, b"\x1f"), "describes no possible layout"),
        (relabelled(8, struct.pack("<I", 1 << 31)), "its size is not one that it can have"),
        (relabelled(20, bytes(4)), "no working clock"),
        (noise(5000), "no black box in its 5000 bytes; a dump must cover tw_black_box"),
        (SENT[PIECE:-PIECE], "both copies of its first piece are missing"),
        (
            "\n".join(line[:-2] + "zz" if at == 50 else line for at, line in enumerate(LINES)).encode(),
            "line 51 of",
        ),
    ],
    ids=["newer", "layout", "size", "clock", "none", "headless", "label in a bad line"],
)
def test_what_cannot_be_read_is_refused_with_its_cause(refusal, data, words):
    assert words in refusal(data, "--elf", ELF)
