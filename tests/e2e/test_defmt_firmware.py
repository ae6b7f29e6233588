"""Real Rust firmware in QEMU, read beside defmt-print."""

import os
import signal
import subprocess

import pytest
from playwright.sync_api import expect

import firmware
import rust_firmware
from api_client import Server
from browsing import browse, chromium  # noqa: F401
from defmt_wire import calls, json_lines, messages
from live import Running, free_port, until

pytestmark = [pytest.mark.once, pytest.mark.peer("defmt")]


def reference(elf, stream):
    """As (microseconds, level, text, file, line), in the order of arrival."""
    command = [rust_firmware.PEERS / "debug" / "bin" / "defmt-print", "-e", elf, "--json"]
    done = subprocess.run(
        command, input=stream.read_bytes(), capture_output=True, check=True, cwd=stream.parent
    )
    return [
        (
            int(frame["target_timestamp"].replace(".", "")),
            (frame["level"] or "info").lower(),
            frame["data"].replace("\0", "\ufffd"),  # as in all of Tracewire's JSON
            frame["location"]["file"],
            frame["location"]["line"],
        )
        for frame in json_lines(done.stdout.decode())[1:]
    ]


def comparable(lines):
    return [(x["time_ns"] // 1000 % 2**32, x["level"], x["text"], x["file"], x["line"]) for x in lines]


@pytest.mark.parametrize("features", [[], ["raw"]])
def test_every_type_and_hint_reads_as_in_defmt_print(tracewire, tmp_path, features):
    elf, stream = rust_firmware.build("types", tmp_path, *features), tmp_path / "types.bin"
    done = subprocess.run(firmware.qemu_command(elf, "stdio"), input=b"!", capture_output=True, timeout=120)
    assert done.returncode == 0
    stream.write_bytes(done.stdout)

    lines = messages(tracewire, stream, "--elf", elf)
    assert len(lines) > 2000 and lines[0]["time_ns"] < 2**32 * 1000 < lines[-1]["time_ns"]
    assert comparable(lines) == reference(elf, stream)


def test_a_firmware_that_waits_is_woken_over_tcp(program, tmp_path):
    elf = rust_firmware.build("types", tmp_path)
    # The socket outlives QEMU: to close it with a repeated "!" unread would discard its last bytes.
    with (
        Running(program, "log", "listen:127.0.0.1:0", "--elf", elf, "--wake", "!") as run,
        run.connect() as uart,
    ):
        command = [
            *firmware.qemu_command(elf, "chardev:uart"),
            "-chardev",
            f"socket,id=uart,fd={uart.fileno()}",
        ]
        with Running(*command, pass_fds=[uart.fileno()]) as qemu:
            qemu.wait()
        run.out.wait_for(r"cbor simple\(16\)")
        run.stop()
    assert "-----" not in run.out.text


def test_the_defmt_rtt_crate_loses_nothing_once_the_host_is_attached(program, tmp_path):
    elf, port = rust_firmware.build("rtt", tmp_path), free_port()
    with (
        Running(*firmware.qemu_command(elf, "null", icount=""), "-gdb", f"tcp:127.0.0.1:{port}"),
        Running(program, "log", f"gdb:127.0.0.1:{port}", "--elf", elf, "--json") as run,
    ):
        run.out.wait_for("of many", 1500)
        run.stop()
    lines = json_lines(run.out.text)[200:]  # The buffer had 60 frames, which may have been overwritten.
    first = lines[0]["time_ns"] // 1000
    assert [(line["time_ns"], line["text"], line["line"]) for line in lines] == [
        (count * 1000, f"count {count} of many", 20) for count in range(first, first + len(lines))
    ]


def test_queued_frames_come_out_in_time_order(tracewire, tmp_path):
    elf, stream = rust_firmware.build("motor", tmp_path), tmp_path / "motor.bin"
    subprocess.run(firmware.qemu_command(elf, f"file:{stream}"), capture_output=True, check=True, timeout=120)
    arrived = reference(elf, stream)
    in_order = sorted(arrived, key=lambda frame: frame[0])
    assert comparable(messages(tracewire, stream, "--elf", elf)) == in_order != arrived

    other = rust_firmware.build("types", tmp_path)
    assert "do not fit the defmt table" in tracewire("log", stream, "--elf", other, status=1).stderr


def test_cargo_run_shows_the_calls_in_the_viewer(program, browse, tmp_path):  # noqa: F811
    environment = rust_firmware.environment() | {"TRACEWIRE_PROGRAM": str(program)}
    arguments = ["run", "--quiet", "--locked", "--", "--no-open", "--port", 0]
    rust_firmware.build("motor", tmp_path)
    with Running(
        "cargo", *arguments, cwd=rust_firmware.EXAMPLE, env=environment, start_new_session=True
    ) as run:
        try:
            server = Server(run)
            until(lambda: sum(name == "plan" for _, name, _, _ in calls(server)) == 8)
            facts = server.api("info")
            assert facts["gaps"] == 0
            assert sum(name == "fibonacci" for _, name, _, _ in calls(server)) == 36

            viewer = browse(server)
            for name in ["CPU", "p0", "p1 control", "p2 encoder", "speed", "duty"]:
                expect(viewer.lane(name)).to_be_visible()
            _, _, start, end = min(call for call in calls(server) if call[1] == "plan")
            viewer.click("p0", (start + end) * 500)
            viewer.expect_facts(viewer.details, step="0")
            viewer.page.screenshot(path=tmp_path / "motor.png")
        finally:
            os.killpg(run.process.pid, signal.SIGKILL)
