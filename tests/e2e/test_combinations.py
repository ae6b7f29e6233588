"""The recorder's options together: seeded mixes of them run one firmware, and every header compiles alone."""

import json
import os
import random
import re

import pytest

import firmware

pytestmark = pytest.mark.once

FOLDER = firmware.ROOT / "tests" / "firmware" / "combined"
TURNS = 12
OPTIONS = {
    "core": ["m3", "m0", "rv32", "m33", "rv32imc", "m23"],
    "compiler": ["gcc", "clang"],
    "language": ["c", "cpp"],
    "optimisation": ["-O0", "-Os", "-O2 -flto"],
    "mode": ["", "-DTW_MODE=TW_BLACK_BOX"],
    "control": ["", "-DTW_CONTROL=1"],
    "lanes": ["", "-DTW_LANES=3 -DTW_URGENT_BUFFER_SIZE=2048"],
    "cores": ["", "-DTW_CORES=2 -DTW_CORE_FUNCTION=first_core"],
    "functions": ["", "-finstrument-functions", "-finstrument-functions -DTW_FUNCTION_DEPTH=3"],
    "watches": ["", "-DTW_WATCH_SLOTS=2"],
    "allocation": ["", "-DTW_ALLOCATION=TW_SUPPLIED", "-DTW_ALLOCATION=TW_DYNAMIC -DTW_ALLOCATE=allocate"],
    "rtos": ["", "-DTW_RTOS=1"],
}
OF_OTHERS = re.compile(r"#include <(?!std|tracewire/)")
MIXES = int(os.environ.get("TRACEWIRE_MIXES", "6"))


def mixes():
    """Each option takes its values in turn, in an order of its own."""
    rng = random.Random(4)
    columns = [rng.sample((values * MIXES)[:MIXES], MIXES) for values in OPTIONS.values()]
    for row in zip(*columns, strict=True):
        mix = dict(zip(OPTIONS, row, strict=True))
        if mix["core"] in ("m0", "rv32imc"):
            mix["cores"] = ""  # they have no atomic step in common
        if mix["compiler"] == "clang" and mix["core"].startswith("rv32"):
            mix["optimisation"] = mix["optimisation"].removesuffix(" -flto")  # GNU ld links these
        yield pytest.param(mix, id=" ".join(filter(None, mix.values())))


def flags_of(mix):
    options = " ".join(value for value in mix.values() if value.startswith("-")).split()
    return ["-g", "-DTW_BUFFER_SIZE=32768", "-include", str(FOLDER / "declarations.h"), *options]


@pytest.mark.parametrize("mix", [*mixes()])
def test_every_feature_arrives(tmp_path, tracewire, mix):
    core, flags = mix["core"], flags_of(mix)
    source = tmp_path / f"main.{mix['language']}"
    source.write_text(f'#include "{FOLDER / "main.c"}"\n')
    everything = [source, *firmware.board_sources(core), *firmware.recorder_sources()]
    objects = firmware.compile_objects(tmp_path, everything, flags, core, mix["compiler"])
    own = objects[-len(firmware.recorder_sources()) :]
    if "-flto" not in flags:
        needed = firmware.output_of(firmware.tool("nm", own[0]), "-uA", *own)
        assert re.findall(r".*mem(?:cpy|set|move|clr).*", needed) == [], "it needs a C library"
    elf = firmware.link(tmp_path / "app.elf", objects, flags, core, mix["compiler"])
    assert firmware.run(elf, core).printed == [("self_test", 0), ("started", 1)]

    saved = tmp_path / "app.twt"
    log = tracewire("log", tmp_path / "stream.bin", "--elf", elf, "--json", "-o", saved).stdout
    lines = [
        (line["track_name"], line["text"]) for line in map(json.loads, log.splitlines()) if "text" in line
    ]
    turns = [pair for n in range(TURNS) for pair in (("main", f"turn {n}"), ("urgent", f"urgent {n}"))]
    assert lines == [*turns, ("main", "trigger: end")]

    info = json.loads(tracewire("info", saved, "--json").stdout)
    expected = ("skipped", "the black box was triggered by the call")
    assert [notice for notice in info["notices"] if not notice["text"].startswith(expected)] == []
    assert (info["lost"], len(info["runs"])) == (0, 1)
    speed = [track["events"] for track in info["tracks"] if track["name"] == "speed"]
    assert len(speed) == bool(mix["watches"]) and all(count >= TURNS for count in speed)

    zones = json.loads(tracewire("stats", saved, "--json").stdout)["zones"]
    counts = {zone["name"].partition("(")[0]: (zone["count"], zone["incomplete"]) for zone in zones}
    assert counts["work"] == counts["request"] == (TURNS, 0)
    assert counts.get("take_a_turn") == ((TURNS, 0) if mix["functions"] else None)
    assert json.loads(tracewire("profile", saved, "--json").stdout)["samples"] == TURNS


@pytest.mark.parametrize(
    "core, compiler, language, options",
    [
        (
            "m3",
            "gcc",
            "cpp",
            "-DTW_ENABLED=0 -DTW_CONTROL=1 -DTW_LANES=2 -DTW_WATCH_SLOTS=1 -DTW_MODE=TW_BLACK_BOX",
        ),
        ("rv32imc", "clang", "c", "-DTW_ENABLED=0"),
        ("m0", "clang", "cpp", "-DTW_CONTROL=1 -DTW_LANES=2 -DTW_WATCH_SLOTS=1 -DTW_MODE=TW_BLACK_BOX"),
        ("rv32", "gcc", "c", ""),
    ],
)
def test_every_header_compiles_alone_and_the_firmware_with_them(tmp_path, core, compiler, language, options):
    sources = {f"main-{kind}.{kind}": FOLDER / "main.c" for kind in ("c", "cpp")}
    for header in (firmware.RECORDER / "include" / "tracewire").glob("*.h"):
        if header.stem not in ("linux", "freertos") and not OF_OTHERS.search(header.read_text()):
            sources[f"{header.stem}.{language}"] = header
    assert len(sources) > 20
    for name, included in sources.items():
        (tmp_path / name).write_text(f'#include "{included}"\nextern int is_not_empty;\n')
    sources = [tmp_path / name for name in sources]
    objects = firmware.compile_objects(tmp_path, sources, options.split(), core, compiler)
    needed = firmware.output_of(firmware.tool("nm", objects[0]), "-u", *objects)
    assert ("tw_" in needed) == ("TW_ENABLED=0" not in options)


def test_cmake_gives_a_linux_program_the_linux_recorder(tmp_path, tracewire):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.13)
        project(user LANGUAGES CXX)
        add_subdirectory({firmware.RECORDER} recorder EXCLUDE_FROM_ALL)
        add_executable(user user.cpp)
        target_link_libraries(user PRIVATE tracewire::recorder)""")
    (tmp_path / "user.cpp").write_text('#include <tracewire/linux.h>\nint main() { TW_LOG_INFO("n %d", 7); }')
    firmware.output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja")
    firmware.output_of("cmake", "--build", tmp_path / "build")
    firmware.output_of(
        tmp_path / "build" / "user", TRACEWIRE="true", TRACEWIRE_FILE=str(tmp_path / "out.bin")
    )
    assert "n 7" in tracewire("log", tmp_path / "out.bin").stdout
