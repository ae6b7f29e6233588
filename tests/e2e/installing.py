"""Users' projects that take in the recorder, and a check of an installed program."""

import json
import os
import re
import subprocess
import urllib.request

import firmware
from firmware import BOARD, ROOT, output_of
from live import Running

GOLDEN = ROOT / "tests" / "golden"
SOURCES = {
    "linux": [ROOT / "tests" / "linux" / "consumer.c"],
    "firmware": [ROOT / "tests" / "firmware" / "consumer.c", BOARD / "board.c"],
}
FIRMWARE_FLAGS = [f"-I{BOARD}", "-nostartfiles", "-Wl,--gc-sections", f"-L{BOARD}", "-Tan385.ld"]
COMPILERS = {"linux": ["gcc"], "firmware": ["arm-none-eabi-gcc", *firmware.cortex("m3"), *FIRMWARE_FLAGS]}


def documented(language, word):
    """The block of docs/install.md in this language that has this word."""
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / "install.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if word in block]
    return block


def build_with_cmake(folder, target, lines, *options):
    sources = " ".join(map(str, SOURCES[target]))
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(product C)\nadd_executable(app {sources})\n{lines}"
    )
    if target == "firmware":
        options += (
            f"-DCMAKE_TOOLCHAIN_FILE={BOARD}/toolchain.cmake",
            f"-DCMAKE_C_STANDARD_INCLUDE_DIRECTORIES={BOARD}",
        )
        options += (f"-DCMAKE_EXE_LINKER_FLAGS={' '.join(FIRMWARE_FLAGS)}",)
    output_of(
        "cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_C_COMPILER_LAUNCHER=ccache", *options, cwd=folder
    )
    output_of("cmake", "--build", "build", "--target", "app", cwd=folder, CCACHE_BASEDIR=str(folder))
    return folder / "build" / "app"


def assert_records(tracewire, target, app, runner=(), **variables):
    if target == "firmware":
        source = [firmware.run(app).stream, "--elf", app]
    else:
        source = [app.with_suffix(".twl")]
        subprocess.run(
            [*runner, app],
            env=os.environ | variables | {"TRACEWIRE": "true", "TRACEWIRE_FILE": source[0]},
            check=True,
        )
    log = tracewire("log", *source, "--json").stdout.splitlines()
    assert [json.loads(line)["text"] for line in log] == ["turn 0", "turn 1", "turn 2"]
    zones = json.loads(tracewire("stats", *source, "--json").stdout)["zones"]
    assert [(zone["name"], zone["count"]) for zone in zones] == [("turn", 3)]


def get(url):
    with urllib.request.urlopen(url) as reply:
        return reply.read().decode()


def assert_views(program, folder):
    """From this folder, the program serves a trace, and the page with its script."""
    with Running(program, "view", GOLDEN / "version-1.twt", "--port", 0, "--no-open", cwd=folder) as run:
        run.err.wait_for("all is read")
        run.out.wait_for("\n")
        url = run.out.text.strip()
        script = re.search(r'<script[^>]* src="\.?/(.+?)"', get(url))[1]
        assert "api/" in get(url + script)
        assert json.loads(get(url + "api/info"))["events"] > 0
        run.stop()
