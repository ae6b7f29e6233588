"""What an input names is not opened, and a peer that vanishes is noticed."""

import json
import os
import struct
import subprocess
import sys
import uuid

import pytest

import psf_target
from live import Board, Collector, Running, messages, reserved_port
from namespaces import network
from wire import Target, elf_file

PEER = """
import socket, sys
peer = socket.create_connection(("127.0.0.1", 7000))
peer.sendall(open(sys.argv[1], "rb").read())
sys.stdin.read()
"""


@pytest.fixture
def trap(tmp_path):
    """Whoever opens it waits for ever."""
    os.mkfifo(tmp_path / "trap")
    return tmp_path / "trap"


def test_no_command_opens_a_path_that_a_trace_names(tracewire, trap, tmp_path):
    target = Target()
    zone = target.zone(str(trap), file=str(trap))
    target.thread_name(0, 8, str(trap)[-60:])
    target.switch(0, 8)
    target.begin(1, zone)
    target.end(3)
    (tmp_path / "app.bin").write_bytes(target.take())
    source = "app.bin", "--elf", target.write_elf(tmp_path / "app.elf")
    for command, *words in ["stats"], ["explain", trap], ["query", "SELECT file FROM zones"]:
        assert str(trap) in tracewire(command, *source, *words, "--json", cwd=tmp_path).stdout
    before = set(tmp_path.iterdir())
    tracewire("convert", *source, "-o", "out.ctf", cwd=tmp_path)
    assert set(tmp_path.iterdir()) - before == {tmp_path / "out.ctf"}
    assert sorted(path.name for path in (tmp_path / "out.ctf").iterdir()) == ["metadata", "stream"]


def test_an_elfs_link_to_more_debug_information_is_not_followed(tracewire, trap, tmp_path):
    """One variable, whose name and type lie in the linked file. A kernel's objects are named from DWARF."""
    unit, variable = b"\1\x11\1\0\0", b"\2\x34\0" + b"\x03\xa1\x3e" + b"\x49\xa0\x3e" + b"\x02\x18\0\0"
    entries = b"\1\2" + struct.pack("<IIBBI", 1, 11, 5, 3, 0x20000000) + b"\0"
    sections = {
        ".debug_abbrev": unit + variable + b"\0",
        ".debug_info": struct.pack("<IHIB", 7 + len(entries), 4, 0, 4) + entries,
        ".gnu_debugaltlink": bytes(trap) + b"\0" + bytes(range(20)),
    }
    (tmp_path / "app.elf").write_bytes(elf_file(sections))
    target = psf_target.Target({0x100: "task"})
    target.add(1, psf_target.ACTIVATE, 0x100, 1)
    (tmp_path / "app.psf").write_bytes(target.stream())
    info = tracewire("info", "app.psf", "--elf", "app.elf", "--json", cwd=tmp_path)
    assert json.loads(info.stdout)["events"] == 1


@pytest.mark.parametrize("is_own", [True, False])
def test_the_metadata_of_another_ctf_trace_is_pointed_out(tracewire, tmp_path, is_own):
    own, other = uuid.UUID(int=0xABCDEF << 64 | 1), uuid.UUID(int=2)
    (tmp_path / "metadata").write_text(f"""
        typealias integer {{ size = 8; }} := u8; typealias integer {{ size = 32; }} := u32;
        trace {{ byte_order = le; uuid = "{str(own if is_own else other).upper()}";
                 packet.header := struct {{ u32 magic; u8 uuid[16]; }}; }};
        stream {{ event.header := struct {{ u32 timestamp; }}; }};
        event {{ name = tick; fields := struct {{ u8 n; }}; }};""")
    events = b"".join(n.to_bytes(4, "little") + bytes([n]) for n in range(1, 31))
    (tmp_path / "stream").write_bytes((0xC1FC1FC1).to_bytes(4, "little") + own.bytes + events)
    info = json.loads(tracewire("info", tmp_path, "--json").stdout)
    assert info["events"] == 30
    assert (f"packets are of the trace {own}" in json.dumps(info["notices"])) != is_own


@pytest.mark.once
def test_a_half_open_connection_is_given_up_and_its_data_kept(program, tracewire, tmp_path):
    """The network goes down under both peers, so no FIN and no reset comes."""
    board = Board(tmp_path / "app.elf")
    (tmp_path / "app.bin").write_bytes(board.say(5))
    options = "--elf", "app.elf", "-o", "run.twt", "--level", "info", "--json"
    with (
        network("unshare", "--map-root-user") as inside,
        Running(*inside, program, "record", "listen:7000", *options, cwd=tmp_path) as run,
    ):
        run.port()
        with Running(*inside, sys.executable, "-c", PEER, tmp_path / "app.bin", stdin=subprocess.PIPE):
            run.out.wait_for("count 5")
            subprocess.run([*inside, "ip", "link", "set", "lo", "down"], check=True)
            run.err.wait_for("timed out; waiting for the next connection")
        run.stop()
    assert messages(tracewire("log", tmp_path / "run.twt", "--json").stdout) == board.said()


def test_a_gdb_server_gets_no_file_and_may_list_any_feature_first(program):
    def packet(text):
        return b"+$%s#%02x" % (text, sum(text) % 256)

    with reserved_port() as server:
        server.listen()
        source = f"gdb:127.0.0.1:{server.getsockname()[1]}"
        with Running(program, "log", source, "--probe-address", 4096), server.accept()[0] as link:
            asked = Collector(os.dup(link.fileno()))
            asked.wait_for(r"\$qSupported#")
            link.sendall(packet(b"TracepointSource+;PacketSize=100"))
            asked.wait_for(r"\$\?#")
            link.sendall(packet(b"Fopen,20000000/8,601,1b6"))
            asked.wait_for(r"\$F-1,4,C#")
            link.sendall(packet(b"S02"))
            asked.wait_for(r"\$m1000,")
