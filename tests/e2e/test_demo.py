"""What `make demo` runs: firmware in QEMU, live in the viewer, saved on Ctrl-C."""

import json
import os
import signal
import subprocess
import time
import urllib.request

import pytest

import firmware

pytestmark = pytest.mark.once


@pytest.mark.parametrize("whole_group", [True, False], ids=["Ctrl-C", "SIGTERM to the script"])
def test_the_demo_shows_the_deadline_miss_and_saves_it(tmp_path, program, tracewire, whole_group):
    elf = firmware.build(tmp_path / "motor.elf", firmware.MOTOR)
    saved = tmp_path / "demo.twt"
    command = [firmware.ROOT / "tools" / "demo.sh", program, elf, saved, "--port", "0", "--no-open"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as demo:
        try:
            url = demo.stdout.readline().strip()
            while json.load(urllib.request.urlopen(url + "api/info"))["messages"]["error"] == 0:
                time.sleep(0.05)
        finally:
            if whole_group:
                os.killpg(demo.pid, signal.SIGINT)
            else:
                demo.terminate()
        demo.communicate()  # ends when QEMU, too, has let go of stderr
        assert demo.returncode == 0

    info = json.loads(tracewire("info", saved, "--json").stdout)
    assert (info["truncated"], info["lost"]) == (False, 0)
    assert [run["source"] for run in info["runs"]] == ["motor in QEMU"]
    assert "deadline missed" in tracewire("log", saved, "--level", "error").stdout
