"""`view` as a command: its address, its files and its life. The page has tests of its own."""

import contextlib
import json
import os
import re
import socket
import subprocess
import urllib.error
import urllib.request

import pytest

from live import Board, Running, messages, reserved_port, until

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path / "board.elf")


@pytest.fixture
def here(tmp_path):
    (tmp_path / "here").mkdir()
    return tmp_path / "here"


@pytest.fixture
def view(program, board, here):
    fixed = ["--elf", board.elf, "--no-open", "--port", 0]
    return lambda *args, **options: Running(program, "view", *fixed, *args, cwd=here, **options)


@pytest.fixture
def trace(tracewire, board, tmp_path):
    tracewire("record", "-", "--elf", board.elf, "-o", tmp_path / "t.twt", input=board.say(7))
    return tmp_path / "t.twt"


def ask(run, path, **headers):
    root = run.out.wait_for(r"(http://127\.0\.0\.1:\d+)/.*\n")[1]
    with DIRECT.open(urllib.request.Request(root + path, headers=headers), timeout=30) as reply:
        return json.load(reply)


def test_live_data_is_served_and_saved_under_a_time_stamp(tracewire, view, board, here):
    with view("listen:0") as run, run.connect() as peer:
        for _ in range(2):
            peer.sendall(board.say(5))
            until(lambda: ask(run, "/api/info")["events"] == board.count)
        run.stop()
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\n", run.out.text)
    (saved,) = here.iterdir()
    assert re.fullmatch(r"tracewire-\d{8}-\d{6}\.twt", saved.name)
    assert messages(tracewire("log", saved, "--json").stdout) == board.said()


def test_it_keeps_serving_after_the_source_ends(tracewire, view, board, here):
    with view("-", "-o", "out.twt", "--json", stdin=subprocess.PIPE) as run:
        assert ask(run, "/api/info")["events"] == 0
        run.process.stdin.write(board.say(5))
        run.process.stdin.close()
        run.err.wait_for("serving until Ctrl-C")
        assert ask(run, "/api/info")["events"] == 5
        assert json.loads(tracewire("info", here / "out.twt", "--json").stdout)["truncated"] is False
        run.stop()
    assert json.loads(run.out.text)["output"] == "out.twt"


@pytest.mark.parametrize("kind", ["twt", "raw", "piped twt"])
def test_a_file_is_shown_without_leaving_another(view, trace, tmp_path, here, kind):
    (tmp_path / "raw").write_bytes(Board(tmp_path / "same.elf").say(7))
    source = {"twt": trace, "raw": tmp_path / "raw", "piped twt": "-"}[kind]
    with view(source, stdin=subprocess.PIPE) as run:
        run.process.stdin.write(trace.read_bytes())
        run.process.stdin.close()
        run.err.wait_for("serving until Ctrl-C")
        assert ask(run, "/api/info")["events"] == 7
        run.stop()
    assert run.out.text.count("\n") == 1
    assert list(here.iterdir()) == []


def test_a_silent_source_leaves_no_file(view, here):
    with view("listen:0") as run:
        run.port()
        run.stop()
    assert list(here.iterdir()) == []


def test_a_wrong_elf_ends_it(view, tmp_path, here):
    with view("listen:0") as run, run.connect() as peer:
        peer.sendall(Board(tmp_path / "other.elf", "other").say())
        run.wait(status=1)
    assert "give the ELF that was flashed" in run.err.text
    assert list(here.iterdir()) == []


def test_a_busy_port_is_an_error_unless_it_is_the_default(program, view, trace, here):
    with reserved_port() as busy:
        busy.listen()
        with view("listen:0", "--port", busy.getsockname()[1]) as run:
            run.wait(status=1)
    assert "in use" in run.err.text
    assert list(here.iterdir()) == []

    with socket.socket() as default:
        with contextlib.suppress(OSError):  # then something else keeps it busy
            default.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            default.bind(("127.0.0.1", 8420))
            default.listen()
        with Running(program, "view", trace, "--no-open") as run:
            assert ask(run, "/api/info")["events"] == 7
            run.stop()
    assert ":8420/" not in run.out.text


def test_the_token_and_the_origins_reach_the_server(view, trace):
    origins = ["http://localhost:5173", "http://localhost:5174"]
    with view(trace, "--token", "sesame", "--allow-origin", origins[0], "--allow-origin", origins[1]) as run:
        with pytest.raises(urllib.error.HTTPError, match="401"):
            ask(run, "/api/info")
        assert [ask(run, "/api/info?token=sesame", Origin=origin)["events"] for origin in origins] == [7, 7]
        run.stop()
    assert "token=sesame" in run.out.text


def test_a_browser_is_opened_only_on_a_desktop(program, trace, here):
    opener, opened = here / "xdg-open", here / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" >> {opened}\n')
    opener.chmod(0o755)
    for display, flags in [("", []), (":9", ["--no-open"]), (":9", [])]:
        env = {**os.environ, "PATH": str(here), "DISPLAY": display, "WAYLAND_DISPLAY": ""}
        with Running(program, "view", trace, "--port", 0, *flags, env=env) as run:
            run.err.wait_for("serving until Ctrl-C")
            run.stop()
    assert until(lambda: opened.exists() and opened.read_text()) == run.out.text
