"""`tracewire doctor` names each cause, and only that."""

import json
import random
import re
import select

import pytest

from live import Board, Port, Running, reserved_port, until
from test_itm import swo
from wire import I32, STRING, Target, elf_file

RECORDING, LISTENS, WANTS_HOST = 1, 4, 8


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path / "app.elf")


@pytest.fixture
def doctor(tracewire, tmp_path):
    """Check that the faults of these bytes are exactly `causes`, and return the report."""

    def run(data, causes, *options, elf=tmp_path / "app.elf"):
        (tmp_path / "capture").write_bytes(data)
        options = [*options, *(["--elf", elf] if elf else [])]
        done = tracewire("doctor", tmp_path / "capture", "--json", *options, status=int(bool(causes)))
        report = json.loads(done.stdout)
        assert [finding["cause"] for finding in report["findings"] if finding["fault"]] == causes, report
        assert report["ok"] == (not causes)
        report["text"] = "\n".join(finding["text"] for finding in report["findings"])
        return report

    return run


def received(data, sender, receiver, seed=0):
    """What a UART at one rate makes of the waveform of another. A falling edge starts a byte."""
    rng, line = random.Random(seed), [1] * 10
    for byte in data:
        line += [0, *(byte >> bit & 1 for bit in range(8)), 1] + [1] * rng.choice([0] * 30 + [1, 25])
    step, out, at = sender / receiver, bytearray(), 1
    while at + 10 * step < len(line):
        if line[at] or not line[at - 1]:
            at += 1
            continue
        start = at + rng.random() * step / 16  # it samples 16 times a bit
        bits = [line[int(start + (bit + 0.5) * step)] for bit in range(9)]
        if bits[0] == 0:
            out.append(sum(value << bit for bit, value in enumerate(bits[1:])))
        at = int(start + (9.5 if bits[0] == 0 else 0.5) * step) + 1
    return bytes(out)


def test_all_is_well(doctor, tracewire, board, tmp_path):
    data = board.say(1000)
    assert doctor(data, [])["events"] == 1000
    assert doctor(data[100:-20], [])["findings"] == []  # joined late, and cut short
    assert doctor(received(data, 115200 * 1.01, 115200), [])["events"] >= 970
    assert "does no harm" in doctor(b"U-Boot 2024\r\nStarting kernel\r\n" + data, [])["text"]
    tracewire("convert", tmp_path / "capture", "--elf", board.elf, "-o", tmp_path / "run.twt")
    assert "All is well: 1,000 events in 1.000 s" in tracewire("doctor", tmp_path / "run.twt").stdout


@pytest.mark.parametrize("sender", [14400, 19200, 38400, 57600])
@pytest.mark.parametrize("error", [0.99, 1, 1.01])
def test_a_slower_sender_shows_its_rate(doctor, board, sender, error):
    report = doctor(received(board.say(300), sender * error, 115200), ["baud"])
    assert report["findings"][0]["likely_baud"] == [sender]


def test_other_wrong_rates_get_no_invented_one(doctor, board):
    data = board.say(1500)
    assert "over 8 times slower" in doctor(received(data, 9600, 115200), ["baud"])["text"]
    for sender in (128000, 230400, 921600):
        assert (
            "baud rate is probably wrong"
            in doctor(received(data, sender, 115200), ["unknown_format"])["text"]
        )


@pytest.mark.parametrize(
    ("sender", "likely"), [(115200, [115200]), (460800, [460800, 500000]), (2000000, None)]
)
def test_a_serial_port_knows_its_own_rate(program, board, sender, likely):
    with (
        Port(raw=True) as port,
        Running(program, "doctor", f"serial:{port.path}@921600", "-s", 600, "--json") as host,
    ):
        host.err.wait_for("connected")
        data = received(board.say(600), sender, 921600)
        port.send(data)
        until(lambda: not select.select([port.slave], [], [], 0)[0])
        host.stop(status=1)
    (finding,) = json.loads(host.out.text)["findings"]
    assert (finding["cause"], finding.get("likely_baud")) == ("baud", likely)


def test_nothing_at_all(doctor, tracewire, board):
    assert "empty" in doctor(b"", ["nothing"])["text"]
    with reserved_port() as server, Port(raw=True) as port:
        for source, words in [
            (f"tcp:127.0.0.1:{server.getsockname()[1]}", "refused|not answer"),
            (f"serial:{port.path}", "TX pin"),
        ]:
            assert re.search(words, tracewire("doctor", source, "-s", 0.2, status=1).stdout)


def test_the_elf(doctor, board, tmp_path):
    data = board.say(50)
    doctor(data, ["missing_elf"], elf=None)
    assert (
        "give the ELF that was flashed"
        in doctor(data, ["wrong_elf"], elf=Board(tmp_path / "other.elf", "other").elf)["text"]
    )
    (tmp_path / "bare.elf").write_bytes(elf_file({".text": bytes(4)}))
    doctor(data, ["wrong_elf"], elf=tmp_path / "bare.elf")
    assert "give it with --elf" in doctor(board.elf.read_bytes(), ["refused"], elf=None)["text"]


def test_a_stopped_clock(doctor, board):
    for _ in range(300):
        board.target.event(0, board.site, 1)
    assert "does not count" in doctor(board.target.take(), ["clock"])["text"]
    board.target.hz = 0
    board.target.reset()
    doctor(board.say(3), ["clock"])


def test_console_text(doctor, tracewire, board, tmp_path):
    data, line = board.say(300), b"\x1b[31msensor is ready\r\n"
    assert "sensor is ready" in doctor(data[:700] + line + data[700:], ["console_text"])["text"]
    assert "\x1b" not in tracewire("doctor", tmp_path / "capture", status=1).stdout
    assert "only console text" in doctor(line * 20, ["console_text"])["text"]


@pytest.mark.parametrize(
    ("sent", "got", "words"),
    [
        (b"\n", b"\r\n", "LF into CR LF"),
        (b"\r", b"\n", "CR into LF"),
        (b"\r", b"", "removes CR"),
        (b"\x13", b"", "removes XOFF"),
    ],
)
def test_translated_line_ends(doctor, board, sent, got, words):
    data = b"".join(board.say() for _ in range(100))
    assert words in doctor(data.replace(sent, got), ["line_ends"])["text"]


def test_random_damage_is_blamed_on_nothing_else(doctor, board):
    data = board.say(3000)
    for seed in range(5):
        rng, damaged = random.Random(seed), bytearray(data)
        for _ in range(30):
            damaged[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        doctor(damaged, ["damage"])


def test_another_format(doctor, board, corpus):
    assert "--itm-port 3" in doctor(swo(board.say(50), 3), ["other_format"])["text"]
    psf = (corpus / "percepio" / "freertos_stream.psf").read_bytes()
    assert "--format psf" in doctor(psf, ["other_format"], "--format", "tracewire")["text"]
    assert doctor(psf, [], elf=None)["format"] == "psf"
    doctor((corpus / "percepio" / "freertos_drops.psf").read_bytes(), ["slow_link"], elf=None)


def test_the_recorders_status(doctor, board):
    target = board.target
    assert "tw_start()" in doctor(target.status(0), ["stopped"])["text"]
    assert "--recording on" in doctor(target.status(LISTENS), ["stopped"])["text"]
    assert "waits for a host" in doctor(target.status(LISTENS | WANTS_HOST), ["stopped"])["text"]
    doctor(target.status(RECORDING), ["no_events"])
    data = board.say(5)
    assert "transport failed" in doctor(data + target.status(RECORDING, 1 << 9), ["recorder_problem"])["text"]
    assert "TW_NAME_SLOTS" in doctor(data + target.status(RECORDING, 1 << 14), [])["text"]


def test_a_recorder_that_the_host_started_and_stopped_is_not_blamed_for_its_filter(doctor, board):
    def visit(rejected):
        waits = LISTENS | WANTS_HOST
        states = waits, waits | RECORDING, waits
        data = b"".join(board.target.status(state, rejected=rejected) for state in states)
        return doctor(data, ["no_events"])["text"]

    assert "records only from the level warn up" in visit(0b00111)
    assert "lets no level pass" in visit(0b11111)
    assert "has switched 2 categories off" in visit(0b110 << 8)
    assert "level" not in visit(0)


def test_a_slow_link_gets_the_needed_rate_and_the_noisiest_sites(doctor, tracewire, tmp_path):
    target = Target()
    terse, wordy = target.log("terse %d", I32, line=7), target.log("wordy %s", STRING, line=9)
    target.write_elf(tmp_path / "app.elf")
    for turn in range(100):
        for step in range(9):
            target.event(turn * 20_000 + step, terse, step)
        target.event(turn * 20_000 + 10, wordy, "x" * 60)
        target.drop((turn + 1) * 20_000, 30)
    data = target.take()
    report = doctor(data, ["slow_link"])
    assert report["findings"][0]["needed_bytes_per_second"] == pytest.approx(4 * len(data) / 2, rel=0.001)
    assert report["findings"][0]["needed_baud"] == pytest.approx(40 * len(data) / 2, rel=0.001)
    assert [(site["name"], site["line"], site["count"]) for site in report["noisiest_sites"]] == [
        ("wordy %s", 9, 100),
        ("terse %d", 7, 900),
    ]
    assert (
        "app.c:9" in tracewire("doctor", tmp_path / "capture", "--elf", tmp_path / "app.elf", status=1).stdout
    )


def test_drops_on_an_idle_line_are_blamed_on_the_drain(program, board):
    data = board.say(100)
    board.target.drop(100_500, 10)
    with (
        Port(raw=True) as port,
        Running(program, "doctor", f"serial:{port.path}@921600", "--elf", board.elf, "-s", 600) as host,
    ):
        host.err.wait_for("connected")
        port.send(data + board.say(100))
        until(lambda: not select.select([port.slave], [], [], 0)[0])
        host.stop(status=1)
    assert "dropped 10 events in 1 gap, although 921600 baud would carry" in host.out.text


def test_a_live_link_is_recognised_by_its_first_bytes(program, corpus):
    with Running(program, "doctor", "listen:0", "-s", 600, "--json") as host:
        with host.connect() as connection:
            connection.sendall((corpus / "percepio" / "freertos_stream.psf").read_bytes())
            assert connection.recv(8) == bytes.fromhex("010100000000fdff"), "its command to start"
            connection.shutdown(1)
            host.err.wait_for("closed by the peer")
        host.stop()
    assert json.loads(host.out.text)["format"] == "psf"
