"""The promises of docs/trust.md that no one feature's tests hold."""

import json
import os
import re
import struct
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from playwright.sync_api import Error

import psf_target
import zephyr_board
from api_client import Server
from live import Board, Collector, Running, messages, reserved_port
from namespaces import network
from wire import Target, elf_file

pytest_plugins = ["browsing"]

SERVICE = Path(__file__).resolve().parents[1] / "golden" / "linux-v1.twl"

PEER = """
import socket, sys
board, service = (socket.create_connection(("127.0.0.1", port)) for port in (7000, 7001))
board.sendall(open(sys.argv[1], "rb").read())
service.sendall(open(sys.argv[2], "rb").read()[:400])
while service.recv(100):
    print("asked", flush=True)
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
    """The network goes down under both peers, so no FIN and no reset comes. The host sends nothing to a
    board, and keeps asking a service for its time, which holds back keepalive."""
    board = Board(tmp_path / "app.elf")
    (tmp_path / "app.bin").write_bytes(board.say(5))
    options = "listen:7001", "--elf", "1=app.elf", "-o", "run.twt", "--level", "info", "--json"
    with (
        network("unshare", "--map-root-user") as inside,
        Running(*inside, program, "record", "listen:7000", *options, cwd=tmp_path) as run,
    ):
        run.port(2)
        with Running(*inside, sys.executable, "-c", PEER, tmp_path / "app.bin", SERVICE) as peer:
            peer.out.wait_for("asked", 3)
            run.out.wait_for("count 5")
            subprocess.run([*inside, "ip", "link", "set", "lo", "down"], check=True)
            run.err.wait_for("timed out; waiting for the next connection", 2)
        run.stop()
    saved = messages(tracewire("log", tmp_path / "run.twt", "--json").stdout)
    assert [text for _, text in saved if text.startswith("count")] == [text for _, text in board.said()]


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


@pytest.mark.once
def test_markup_stays_text_in_every_panel(program, browse, tmp_path):
    name = "<img src=x>'\"\x1b"
    events = zephyr_board.EVENTS | {"thread_sched_ready": zephyr_board.THREAD}
    board, threads = zephyr_board.Board(events=events), [(n, f"{name}{n}".encode() + b"\xff") for n in (1, 2)]
    for turn in range(40):
        old, new, time = threads[turn % 2], threads[1 - turn % 2], 100 * turn + 1
        board.add(time, "thread_sched_ready", *new)
        board.switch(time + 1, old, new)
        board.pair(time + 2, time + 3, "mutex_lock", 0x100)
        board.pair(time + 4, time + (90 if turn == 30 else 9), "zpl_scope", new[0], name)
        board.add(time + 95, "named_event", name, turn)
    with Running(program, "view", board.save(tmp_path / "<img src=x>"), "--no-open", "--port", 0) as run:
        run.err.wait_for("all is read")
        page, showing = browse(Server(run)).page, set()
        page.get_by_role("tab", name="Threads").wait_for()
        for title in page.get_by_role("tab").all_inner_texts():
            page.get_by_role("tab").filter(
                has_text=re.compile(f"^{re.escape(title.split()[0])}")
            ).first.click()
            if title in ("Statistics", "Threads"):
                page.get_by_role("tabpanel").get_by_text("<img src=x>").first.wait_for()
                showing.add(title)
            assert page.locator("img[src=x]").count() == 0, title
        assert showing == {"Statistics", "Threads"}
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")


@pytest.mark.once
def test_a_write_of_raw_bytes_that_fails_only_at_the_close_is_an_error(tracewire, tmp_path):
    """As on NFS."""
    source = """
        #include <errno.h>
        #include <fcntl.h>
        #include <stdio.h>
        int fclose(FILE *file)
        {
            errno = EDQUOT;
            return (fcntl(fileno(file), F_GETFL) & O_ACCMODE) == O_WRONLY ? EOF : 0;
        }"""
    library = tmp_path / "late.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    (tmp_path / "in.json").write_text('[{"ph": "i", "name": "a", "ts": 1}]')
    words = ["record", "in.json", "-o", "out.twt", "--raw", "raw.bin"]
    done = tracewire(*words, status=1, cwd=tmp_path, env={"LD_PRELOAD": str(library)})
    assert "raw.bin: cannot write: Disk quota exceeded" in done.stderr
