"""A host that starts, stops and filters firmware in QEMU, from the command line and from the viewer."""

import contextlib
import functools
import json
import re
import select
import subprocess

import pytest
from playwright.sync_api import expect

import firmware
from api_client import Server
from live import Running, reserved_port, until

pytest_plugins = ["browsing"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def build(start):
        source = firmware.ROOT / "tests" / "firmware" / "control" / "obedient.c"
        return firmware.build(
            tmp_path_factory.mktemp(start) / "app.elf",
            [source],
            ["-O2", "-DTW_CONTROL=1", f"-DSTART={start}"],
        )

    return build


@pytest.fixture
def board(build):
    """board(start) boots one, and gives the words that name it to a command."""
    with contextlib.ExitStack() as stack:

        def boot(start):
            server = stack.enter_context(reserved_port())
            server.listen()
            uart = ["-chardev", f"socket,id=uart,fd={server.fileno()},server=on,wait=off"]
            command = firmware.qemu_command(build(start), "chardev:uart", icount="shift=5,sleep=on")
            qemu = stack.enter_context(subprocess.Popen([*command, *uart], pass_fds=[server.fileno()]))
            stack.callback(qemu.kill)
            return [f"tcp:127.0.0.1:{server.getsockname()[1]}", "--elf", build(start)]

        yield boot


def state(tracewire, target, *options):
    return json.loads(tracewire("control", *target, "--json", "-s", 60, *options).stdout)


def kinds(run):
    return {re.sub(r" \d+", "", text) for _, text in run.messages()}


def listen(program, target, *options):
    with Running(program, "log", *target, "--json", *options) as run:
        run.out.wait_for(r"turn \d+", 5)
        run.stop()
    return run


def test_a_target_that_waits_for_the_host_loses_not_even_its_first_event(program, board):
    run = listen(program, board("TW_START_WAIT_FOR_HOST"), "--target-level", "warn", "--disable", "<B>Radio")
    assert run.messages()[0][1] == "turn 0"
    assert kinds(run) == {"turn", "motor warn"}
    assert json.loads(run.out.text.splitlines()[-1])["track_name"] == "looper"


def test_a_target_records_only_while_a_host_is_attached(program, tracewire, board):
    target = board("TW_START_FROM_HOST")
    assert not state(tracewire, target)["recording"]
    for _ in range(2):
        assert kinds(listen(program, target)) == {"turn", "motor debug", "motor warn", "radio warn"}
        assert not state(tracewire, target)["recording"]


def test_a_target_that_is_only_initialised_needs_telling(program, tracewire, board):
    target = board("TW_START_MANUALLY")
    with Running(program, "log", *target) as run:
        run.err.wait_for("stopped; --recording on starts it")
        run.stop(status=1)
    assert state(tracewire, target, "--recording", "ON", "--disable", "all", "--enable", "23")["recording"]
    assert kinds(listen(program, target)) == {"turn", "radio warn"}
    printed = tracewire("control", *target, "-s", 60, "--target-level", "error").stdout
    assert printed.startswith("recording  on\nlevel      error\ncategory   off  motor\n")


def test_a_wrong_wish_is_refused_with_what_would_do(tracewire, build):
    target = ["tcp:127.0.0.1:1", "--elf", build("TW_START_AT_BOOT")]
    assert (
        "write motor, <b>radio, a number"
        in tracewire("control", *target, "--enable", "moter", status=2).stderr
    )
    assert "on, off or keep" in tracewire("control", *target, "--recording", "yes", status=2).stderr


def test_nothing_is_sent_to_a_target_that_has_not_said_that_it_listens(program, tracewire):
    command = "control", "listen:0", "--recording", "on"
    with Running(program, *command, "-s", 600) as run, run.connect() as peer:
        run.err.wait_for("connected from")
        assert not select.select([peer], [], [], 0.7)[0]
        run.stop(status=1)
        assert peer.recv(1) == b""
    assert "needs TW_CONTROL" in run.err.text
    assert "needs TW_CONTROL" in tracewire(*command, "-s", 0.01, status=1).stderr


def test_the_viewer_stops_starts_and_filters(program, board, chromium, tracewire, tmp_path):
    target = board("TW_START_AT_BOOT")
    with Running(program, "view", *target, "--no-open", "--port", 0, "-o", tmp_path / "run.twt") as run:
        server = Server(run)
        page = chromium.new_page()
        page.goto(server.url)
        page.get_by_role("tab", name="Target").click()

        def control():
            return server.api("status")["links"][0]["control"]

        page.get_by_label("Level").select_option("warn")
        page.get_by_label("<b>radio").click()
        until(lambda: control()["level"] == "warn" and not control()["categories"][1]["enabled"], control)
        expect(page.get_by_label("<b>radio")).not_to_be_checked()
        page.get_by_role("button", name="Stop recording").click()
        page.get_by_role("button", name="Start recording").click()
        expect(page.get_by_role("button", name="Stop recording")).to_be_visible()
        events = server.api("status")["events"]
        until(lambda: server.api("status")["events"] > events + 20)

        wrong = {"source": target[0], "name": "enable", "value": "nothing"}
        assert "no such category" in server.api("control", "POST", 400, **wrong)["error"]
        assert server.request("/api/control", **wrong).status == 405
        assert server.request("/api/control", "POST", {"Origin": "http://example.org"}, **wrong).status == 403
        page.close()
        run.stop()

    after = tracewire("log", tmp_path / "run.twt").stdout.rpartition("stopped")[2]
    assert "motor warn" in after and "radio" not in after and "debug" not in after
