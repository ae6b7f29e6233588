"""Every transport in QEMU, and the links that reach a target through a debug server."""

import contextlib
import json
import mmap
import os
import signal
import socket
import struct

import pytest

import defmt_wire
import firmware
from black_boxes import GOLDEN
from jtag_model import DebugPort
from live import PATIENCE, Board, Running, free_port, messages, until

pytestmark = pytest.mark.once

FOLDER = firmware.ROOT / "tests" / "firmware" / "transports"
COUNTS = [f"count {n}" for n in range(1, 1001)]
TRANSPORT_FAILED, UNKNOWN_COMMAND = 9, 15
SHARED_RAM = 0x21000000


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transports")
    examples = (firmware.ROOT / "examples" / "callbacks").glob("*.c")
    sources = [*FOLDER.glob("*.c"), *examples, *firmware.board_sources(), *firmware.recorder_sources()]
    itm = firmware.RECORDER / "transport" / "itm.c"
    sources.remove(itm)
    objects = firmware.compile_objects(folder, sources, ["-O1", f"-I{FOLDER}"])
    objects += firmware.compile_objects(folder, [itm], ["-O0", f"-I{FOLDER}"])  # as its model needs
    return firmware.link(folder / "app.elf", objects, [])


def choose(transport):
    return ["-semihosting-config", f"target=native,arg={transport}"]


def own(lines):
    """The firmware's texts, without the recorder's reports of problems."""
    return [text for _, text in lines if not text.startswith("Tracewire: ")]


def texts_in(tracewire, elf, source, *options):
    done = tracewire("log", source, "--elf", elf, "--json", *options)
    return own(messages(done.stdout))


@pytest.mark.parametrize(
    ("transport", "problem"), [("dma", 0), ("card", TRANSPORT_FAILED), ("usb", UNKNOWN_COMMAND), ("spi", 0)]
)
def test_every_message_passes_an_awkward_device(tracewire, elf, transport, problem):
    run = firmware.run(elf, options=choose(transport))
    assert texts_in(tracewire, elf, run.stream) == COUNTS
    assert run["incidents"] >= 5
    assert run["last_error"] == problem


def test_semihosting_writes_a_file_on_the_host(tracewire, elf):
    firmware.run(elf, options=choose("semihost"))
    assert texts_in(tracewire, elf, elf.parent / "semihosted.bin") == COUNTS


def test_itm_uses_its_port_only_when_that_is_enabled_and_has_room(tracewire, elf):
    run = firmware.run(elf, options=choose("itm"))
    assert texts_in(tracewire, elf, f"itm:{run.stream}", "--itm-port", 9) == COUNTS
    assert run["widths_seen"] == 1 | 2 | 4


@pytest.mark.parametrize(("transport", "sizes"), [("tcp", range(1300, 1461)), ("small-packets", [100])])
def test_tcp_fills_its_packets_and_survives_lost_connections(program, elf, transport, sizes):
    run = firmware.run(elf, shift=0, options=choose(transport))
    data, connections = run.stream.read_bytes(), [[]]
    while data:
        (size,) = struct.unpack_from("<H", data)
        if size:
            connections[-1].append(data[2 : 2 + size])
        else:
            connections.append([])
        data = data[2 + size :]
    assert len(connections) == run["incidents"] + 1 > 1
    assert max(len(packet) for packets in connections for packet in packets) in sizes
    assert run["last_error"] == UNKNOWN_COMMAND

    with Running(program, "log", "listen:0", "--elf", elf, "--json") as host:
        for packets in connections:
            with host.connect() as connection:
                connection.sendall(b"".join(packets))
                connection.shutdown(1)
                while connection.recv(4096):
                    pass
        host.out.wait_for("count 1000")
        host.stop()
    assert own(host.messages()) == COUNTS


def test_the_headers_compile_to_nothing_when_the_recorder_is_off(tmp_path):
    headers = "".join(
        f"#include <tracewire/{name}.h>\n" for name in ("dma", "file", "itm", "rtt", "tcp", "uart")
    )
    body = """
        tw_write_function *write[] = {tw_dma_write, tw_file_write, tw_itm_write, tw_rtt_write, tw_tcp_write};
        tw_read_function *read[] = {tw_dma_read, tw_inbox_read, tw_rtt_read, tw_tcp_read, tw_uart_read};
        struct tw_semihost semihost = {"trace.bin", 0};
        struct tw_file file = TW_SEMIHOST_FILE(&semihost);
        bool use(struct tw_dma *dma, struct tw_rtt *rtt) {
            tw_dma_done(dma);
            tw_inbox_put(&dma->inbox, 1);
            return tw_rtt_init(rtt) && tw_rtt_init_beside(rtt, dma) &&
                   tw_file_close(&file) && tw_dma_is_busy(dma);
        }"""
    for name in ("off.c", "off_too.cpp"):
        (tmp_path / name).write_text(headers + body)
        (built,) = firmware.compile_objects(tmp_path, [tmp_path / name], ["-DTW_ENABLED=0"])
        assert "tw_" not in firmware.output_of("arm-none-eabi-nm", "--undefined-only", built)


def test_semihosting_on_risc_v(tracewire, tmp_path):
    source = tmp_path / "app.c"
    source.write_text("""#include <board.h>
        #include <tracewire/file.h>
        static struct tw_semihost semihost = {.path = "trace.bin"};
        static struct tw_file file = TW_SEMIHOST_FILE(&semihost);
        static const struct tw_setup setup = {
            .clock_hz = BOARD_CLOCK_HZ, .write = tw_file_write, .context = &file};
        int main(void) {
            tw_init(&setup);
            TW_LOG_INFO("count %d", 1);
            while (tw_flush()) {}
            return !tw_file_close(&file);
        }""")
    elf = firmware.build(tmp_path / "app.elf", [source], core="rv32")
    firmware.run(elf, "rv32")
    assert texts_in(tracewire, elf, tmp_path / "trace.bin") == COUNTS[:1]


# ---- Live ----


class Qemu(Running):
    """With a GDB server, and the UART on its standard streams."""

    def __init__(self, elf, *options, port=None, serial="stdio"):
        self.gdb_port = port or free_port()
        self.gdb = f"gdb:127.0.0.1:{self.gdb_port}"
        command = firmware.qemu_command(elf, serial, icount="")
        super().__init__(*command, "-gdb", f"tcp:127.0.0.1:{self.gdb_port}", *options, stdin=-1)

    def shows(self, state):
        """Wait until the main loop has turned so often that a blocking buffer would have filled."""
        start = len(self.out.data)
        until(lambda: state * 150 in self.out.data[start:], lambda: self.out.text[-200:] + self.err.text)

    def reset(self):
        self.process.stdin.write(b"x")


def counts_of(host):
    return [int(text.split()[1]) for text in own(host.messages())]


def assert_counts_from_one(counts):
    assert len(counts) >= 50
    assert counts == list(range(1, len(counts) + 1))


def test_uart_takes_commands(program, elf):
    port = free_port()
    with (
        Qemu(elf, *choose("uart"), serial=f"tcp:127.0.0.1:{port},server=on"),
        Running(program, "log", f"tcp:127.0.0.1:{port}", "--elf", elf, "--json") as host,
    ):
        host.out.wait_for('"count 50"')
        host.stop()
    assert_counts_from_one(counts_of(host))


def test_gdb_starts_the_recorder_follows_a_reset_and_stops_it_again(program, elf):
    with Qemu(elf, *choose("rtt")) as qemu, Running(program, "log", qemu.gdb, "--elf", elf, "--json") as host:
        host.out.wait_for('"count 200"')
        qemu.reset()
        host.out.wait_for('"count 200"', 2)
        host.stop()
        qemu.shows(b"s")
    counts = counts_of(host)
    restart = counts.index(1, 1)
    assert_counts_from_one(counts[:restart])
    assert_counts_from_one(counts[restart:])
    assert 'RTT channel 1 "Tracewire"' in host.err.text


def test_doctor_starts_a_waiting_recorder_and_finds_it_well(program, elf):
    with (
        Qemu(elf, *choose("rtt")) as qemu,
        Running(program, "doctor", qemu.gdb, "--elf", elf, "-s", 600) as host,
    ):
        qemu.shows(b"R")
        host.stop()
        qemu.shows(b"s")
    assert "All is well" in host.out.text


def test_gdb_waits_for_a_server_and_finds_the_block_without_an_elf(program, elf):
    port = free_port()
    with Running(program, "log", f"gdb:127.0.0.1:{port}") as host:
        host.err.wait_for("refused; waiting for the server")
        for life in (1, 2):
            with Qemu(elf, *choose("rtt"), port=port) as qemu:
                host.err.wait_for("reading RTT channel 1", life)
                qemu.shows(b"R")
        host.stop()


def test_no_way_of_leaving_blocks_or_halts_the_target(program, elf, tmp_path):
    other = tmp_path / "other.elf"
    (tmp_path / "identity").write_bytes(b"else")
    firmware.output_of(
        "arm-none-eabi-objcopy", f"--update-section=tracewire_identity={tmp_path / 'identity'}", elf, other
    )

    with Qemu(elf, *choose("blocking")) as qemu:
        for number in (signal.SIGINT, signal.SIGTERM):
            with Running(program, "log", qemu.gdb, "--elf", elf, "--poll-ms", 60000) as host:
                host.err.wait_for("reading RTT")
                until(lambda: is_stuck(qemu))
                host.process.send_signal(number)
                assert host.process.wait(PATIENCE) in (0, 1)  # its one poll need not hold a whole frame
            qemu.shows(b"R")
        with Running(program, "log", qemu.gdb, "--elf", other) as host:
            host.wait(1)
        assert "give the ELF that was flashed" in host.err.text
        qemu.shows(b"R")


def test_openocd_at_a_gdb_port_says_so_and_lets_the_target_run(program, elf):
    with Qemu(elf, *choose("rtt")) as qemu:
        qemu.shows(b"s")
        with Running(program, "log", qemu.gdb.replace("gdb", "openocd")) as host:
            host.err.wait_for("this is a GDB port")
            host.stop(status=1)
        qemu.shows(b"s")


def is_stuck(qemu):
    before = len(qemu.out.data)
    qemu.out.join(0.2)
    return len(qemu.out.data) == before


def test_gdb_says_what_it_cannot_find(program, elf):
    with Qemu(elf, *choose("beside")) as qemu:
        for options, words in [
            (["--elf", elf], "no RTT control block at 0x2000"),
            (["--probe-search", "0x21001000+4096"], r"no RTT control block in 0x21001000\+0x1000"),
            (["--probe-address", "0x210007f8", "--rtt-channel", 1], 'it has 0 "Terminal", 2 "Tracewire"'),
            (["--format", "black-box"], "no black box in 0x20000000"),
        ]:
            with Running(program, "log", qemu.gdb, *options) as host:
                host.err.wait_for(words)
                if "black-box" in options:
                    host.wait(1)
                else:
                    host.stop(status=1)
        qemu.shows(b"s")


def holding(dump, base, folder):
    """A board that does nothing, with this in its RAM."""
    idle = folder / "idle.bin"
    idle.write_bytes(struct.pack("<2I2H", 0x20100000, 9, 0xBF30, 0xE7FD))  # wfi, for ever
    return Qemu(idle, "-device", f"loader,file={dump},addr={base}")


def test_gdb_carries_defmt(program, tmp_path):
    target, base = defmt_wire.Firmware(tmp_path), 0x20000000
    frames = [target.log(n, "count {=u16}", struct.pack("<H", n)) for n in range(1, 51)]
    path, *options = target.save(frames)
    stream = path.read_bytes()
    block = b"SEGGER RTT".ljust(16, b"\0") + struct.pack(
        "<8I", 1, 0, base + 48, base + 64, 1024, len(stream), 0, 1
    )
    (tmp_path / "ram").write_bytes(block + b"defmt".ljust(16, b"\0") + stream)
    with (
        holding(tmp_path / "ram", base, tmp_path) as qemu,
        Running(program, "log", qemu.gdb, *options, "--json") as host,
    ):
        host.out.wait_for('"count 50"')
        host.stop()
    assert own(host.messages()) == COUNTS[:50]


def test_gdb_chooses_the_channel_of_percepios_recorder(program, tracewire, elf, corpus, tmp_path):
    dump = corpus / "percepio" / "freertos_rtt.bin"
    expected = json.loads((corpus / "percepio" / "expected.json").read_text())
    base = int(str(find_key(expected, "base_address")), 0)
    ram = dump.read_bytes()
    _, buffer, _, written, read, _ = struct.unpack_from("<6I", ram, ram.index(b"SEGGER RTT\0") + 48)
    stream = ram[buffer - base + read : buffer - base + written]

    raw = tmp_path / "raw.bin"
    with (
        holding(dump, base, tmp_path) as qemu,
        Running(
            program, "record", qemu.gdb, "--format", "psf", "--raw", raw, "-o", tmp_path / "run.twt"
        ) as host,
    ):
        until(lambda: raw.exists() and raw.stat().st_size >= len(stream), lambda: host.err.text)
        host.stop()
    assert raw.read_bytes() == stream
    assert json.loads(tracewire("info", tmp_path / "run.twt", "--json").stdout)["format"] == "psf"


def find_key(tree, key):
    branches = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else []
    return (isinstance(tree, dict) and tree.get(key)) or next(
        filter(None, (find_key(branch, key) for branch in branches)), None
    )


def test_gdb_reads_a_black_box_and_lets_the_target_run_on(tracewire, tmp_path):
    source = tmp_path / "box.c"
    source.write_text("""#include <board.h>
        int main(void) {
            tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ});
            for (unsigned count = 1;; count++) {
                TW_LOG_INFO("count %u", count);
                board_work_us(200);
                tw_uart_write(&board_uart, (const uint8_t *)"R", 1);
            }
        }""")
    elf = firmware.build(tmp_path / "box.elf", [source], ["-O1", "-DTW_MODE=TW_BLACK_BOX"])
    with Qemu(elf) as qemu:
        last = 0
        for options in ([], ["--probe-search", "0x20000004+0x8000", "--format", "black-box"]):
            qemu.shows(b"R")
            counts = [
                int(text[6:])
                for text in texts_in(tracewire, elf, qemu.gdb, *options)
                if text.startswith("count")
            ]
            assert len(counts) > 100
            assert counts == list(range(counts[0], counts[-1] + 1))
            assert counts[-1] > last
            last = counts[-1]
        qemu.shows(b"R")


@contextlib.contextmanager
def openocd(memory, base, scheme="openocd"):
    ports = {"openocd": free_port(), "gdb": free_port()}
    with Running("openocd", *DebugPort(memory, base).openocd_arguments(*ports.values())) as server:
        server.err.wait_for("for tcl connections")
        yield f"{scheme}:127.0.0.1:{ports[scheme]}"


def test_openocd_at_its_own_gdb_port_leaves_the_target_running(program):
    tcl, gdb = free_port(), free_port()
    with Running("openocd", *DebugPort(bytearray(), 0).openocd_arguments(tcl, gdb)) as server:
        server.err.wait_for("for tcl connections")
        with Running(program, "log", f"openocd:127.0.0.1:{gdb}") as host:
            host.err.wait_for("this is a GDB port")
            host.stop(status=1)
        with socket.create_connection(("127.0.0.1", tcl), PATIENCE) as asking:
            asking.sendall(b"chip.memory curstate\x1a")
            assert asking.makefile("rb").read(7) == b"running"


def test_openocd_reads_a_black_box(tracewire):
    elf, dump = GOLDEN.with_suffix(".elf"), GOLDEN.with_suffix(".bin")
    with openocd(bytearray(dump.read_bytes()), 0x20000300) as source:
        texts = texts_in(tracewire, elf, source, "--format", "black-box", "--probe-search", "0x20000000+4096")
    assert len(texts) > 30 and texts == texts_in(tracewire, elf, dump)


def test_openocd_polls_beside_another_block_while_the_target_runs(program, elf, tmp_path):
    ram = tmp_path / "ram"
    ram.touch()
    os.truncate(ram, 16 << 20)
    backend = [
        "-object",
        f"memory-backend-file,id=ram,size=16M,mem-path={ram},share=on",
        "-M",
        "memory-backend=ram",
    ]
    with ram.open("r+b") as file:
        memory = mmap.mmap(file.fileno(), 0)
    # The names are in flash, which this port does not reach.
    options = ["--probe-search", "0x21000400+0x800", "--rtt-channel", "2,1", "--rtt-mode", "block"]
    with (
        Qemu(elf, *choose("beside"), *backend) as qemu,
        openocd(memory, SHARED_RAM) as source,
        Running(program, "log", source, "--elf", elf, "--json", *options) as host,
    ):
        flags = 0x7F8 + 24 + 2 * 24 + 20
        host.out.wait_for('"count 200"')
        assert memory[flags] == 2
        host.stop()
        assert memory[flags] == 0
        qemu.shows(b"s")
    assert_counts_from_one(counts_of(host))
    assert struct.unpack_from("<2I", memory, 0x7F8 + 24 + 12) == (5, 0), "the console was touched"


@pytest.mark.parametrize(("scheme", "written"), [("openocd", 15), ("gdb", 15), ("openocd", 5)])
def test_a_writer_that_is_already_waiting_gets_room(program, scheme, written):
    """defmt's buffer is made to block. Its writer waits for room, and its flush for an empty buffer, without
    looking at the mode again."""
    memory = bytearray(
        b"SEGGER RTT".ljust(16, b"\0") + struct.pack("<8I", 1, 0, 0x1040, 0x1050, 16, 0, 0, 1)
    ).ljust(0x100, b"\0")
    memory[0x40:0x45] = b"defmt"
    with (
        openocd(memory, 0x1000, scheme) as source,
        Running(
            program,
            "log",
            source,
            "--probe-address",
            0x1000,
            "--format",
            "tracewire",
            "--rtt-channel",
            0,
            "--poll-ms",
            60000,
        ) as host,
    ):
        until(lambda: memory[44] == 2, lambda: host.err.text)
        memory[36] = written
        host.stop(status=1)
    assert struct.unpack_from("<3I", memory, 36) == (written, written, 1)


def test_a_channel_that_was_set_up_first_gives_way_to_the_traces(program, tmp_path):
    board = Board(tmp_path / "app.elf")
    stream = board.say(3)
    channels = [0x1050, 0x1070, 16, 0, 0, 0], [0x1060, 0x1080, 0, len(stream), 0, 0]
    header = b"SEGGER RTT".ljust(16, b"\0") + struct.pack("<14I8x", 2, 0, *channels[0], *channels[1])
    memory = bytearray(header + struct.pack("16s16s16x256s", b"Logger", b"Tracewire", stream))
    options = ["--probe-address", 0x1000, "--rtt-mode", "block", "--elf", board.elf, "--json"]
    with openocd(memory, 0x1000) as source, Running(program, "log", source, *options) as host:
        until(lambda: memory[44] == 2, lambda: host.err.text)
        memory[57] = 1  # the second channel's size
        host.out.wait_for("count 3")
        assert memory[44] == 0, "the first channel still blocks"
        host.stop()
    assert host.messages() == board.said()
