"""The recorder's interface, from C and C++, with both compilers and on every core."""

import json
import subprocess

import pytest

import firmware

FEATURES = firmware.ROOT / "tests" / "firmware" / "features"
DIGITS = "0123456789" * 6


def expected_log(inner):
    main = [
        ("trace", "no arguments, 100% text"),
        ("debug", "-2147483648 4294967295 ffffffff"),
        ("info", "-7 deadbeef fffffffe"),
        ("warn", "-9223372036854775808 18446744073709551615"),
        ("error", "3.142 -2.500000e-300 0.1"),
        ("info", "-3 65535 z    42|42   |00042 +42 0xff 10 4"),
        ("info", "   7 2.2"),
        ("info", "5 -3 5 1"),
        ("info", "1 2 3"),
        ("info", "1 2 3 4 5 -6 7.000000 8.000000 9.000000 10.000000 11.000000 -12"),
        ("info", "[before] [   right] [l   ] [cu] [] [(null)]"),
        ("info", DIGITS + "0ab"),
        ("info", DIGITS + "0a…"),
        ("info", "0x20001234 0x0"),
        ("info", '"quoted" \\ AB µs; @ {a|b} $1 # /* */ joined'),
    ]
    return [("main", *line) for line in main] + [
        ("outer", "info", "outer begins"),
        (inner, "info", "inner"),
        ("outer", "info", "outer ends"),
        ("worker", "info", "in the worker"),
        ("main", "info", "hello, C++: 2 1 0.5 0x0"),
        ("main", "info", "raw \\n 9223372036854775808"),
        ("main", "info", "from a library"),
    ]


def build_features(folder, flags, core="m3", compiler="gcc"):
    sources = [FEATURES / "main.c", FEATURES / "cplusplus.cpp", firmware.BOARD / "board.c"]
    objects = firmware.compile_objects(folder, sources, flags, core, compiler)
    objects += firmware.recorder_objects(folder, objects, flags, core, compiler)
    library = folder / "library.a"
    archiver = "arm-none-eabi-gcc-ar" if compiler == "gcc" else "arm-none-eabi-ar"
    member = firmware.compile_objects(folder, [FEATURES / "library.c"], flags, core, compiler)
    firmware.output_of(archiver, "rc", library, *member)
    return firmware.link(folder / "features.elf", [*objects, library], flags, core, compiler)


def check_features(tracewire, stream, elf, inner="timer1_handler"):
    source = (stream, "--elf", elf, "--json")
    log = [json.loads(line) for line in tracewire("log", *source).stdout.splitlines()]
    assert [(line["track_name"], line["level"], line["text"]) for line in log] == expected_log(inner)

    stats = json.loads(tracewire("stats", *source).stdout)
    zones = {zone["name"]: zone for zone in stats["zones"]}
    assert sorted((zone["name"], zone["count"]) for zone in stats["zones"]) == [
        ("Filter::apply", 2),
        ("across a switch", 1),
        ("explicit", 1),
        ("plain", 1),
        ("scoped", 2),
        ("second in one block", 1),
        ("shared inline", 3),
    ]
    assert 200_000 <= zones["explicit"]["total_ns"] < 220_000
    assert (
        zones["scoped"]["self_ns"] == zones["scoped"]["total_ns"] - zones["second in one block"]["total_ns"]
    )
    assert sorted((row["name"], row["count"]) for row in stats["interrupts"]) == sorted(
        [(inner, 1), ("outer", 1)]
    )
    assert [(row["name"], row["count"]) for row in stats["frames"]] == [("frames", 2)]

    info = json.loads(tracewire("info", *source).stdout)
    counters = {track["name"]: track["events"] for track in info["tracks"] if track["kind"] == "counter"}
    assert counters == {"level": 2, "wide": 1, "precise": 1, "filtered": 2}
    assert (info["events"], info["lost"]) == (59, 1)
    return zones


@pytest.mark.parametrize(
    "compiler, flags, core",
    [
        ("gcc", "-O0 -fstack-protector-all", "m3"),
        ("gcc", "-Os -DTW_BLOCK_SIZE=1024 -DTW_FRAME_SIZE=512", "m4"),
        ("gcc", "-O2 -flto", "m7"),
        ("gcc", "-O3 -fsigned-char -fno-omit-frame-pointer", "m33"),
        ("clang", "-O0", "m33"),
        ("clang", "-Oz", "m3"),
        ("clang", "-O2 -flto", "m4"),
    ],
)
@pytest.mark.once
def test_every_kind_of_event_arrives(tmp_path, tracewire, compiler, flags, core):
    elf = build_features(tmp_path, flags.split(), core, compiler)
    zones = check_features(tracewire, firmware.run(elf, core).stream, elf)
    plain = zones["plain"]
    assert '"plain"' in (firmware.ROOT / plain["file"]).read_text().splitlines()[plain["line"] - 1]


def test_the_golden_stream_of_wire_version_1_reads_as_it_did(tracewire):
    golden = firmware.ROOT / "tests" / "golden"
    check_features(tracewire, golden / "wire-v1.bin", golden / "wire-v1.elf", "IRQ 9")


def image_of(elf):
    image = elf.with_suffix(".image")
    firmware.output_of("arm-none-eabi-objcopy", "-O", "binary", elf, image)
    return image.read_bytes()


@pytest.mark.once
def test_names_and_formats_cost_no_flash(tmp_path):
    elf = build_features(tmp_path, ["-Os"])
    for text in (b"shared inline", b"outer begins", b"main.c", b"Filter::apply"):
        assert text in elf.read_bytes()
        assert text not in image_of(elf)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.once
def test_compiled_out_it_leaves_no_code(tmp_path, compiler):
    flags = ["-O0", "-DTW_ENABLED=0"]
    objects = firmware.compile_objects(tmp_path, firmware.recorder_sources(), flags, compiler=compiler)
    assert firmware.output_of("arm-none-eabi-size", "-t", *objects).split()[-3] == "0"

    elf = build_features(tmp_path, flags, compiler=compiler)
    assert b"tracewire_" not in elf.read_bytes()
    assert "tw_" not in firmware.output_of("arm-none-eabi-nm", elf)
    assert firmware.run(elf).stream.read_bytes() == b""


@pytest.mark.parametrize(
    "compiler", [["arm-none-eabi-gcc"], ["clang", "--target=arm-none-eabi"]], ids=["gcc", "clang"]
)
@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("enabled", [0, 1])
@pytest.mark.once
def test_a_format_that_does_not_fit_or_a_jump_into_a_zone_is_a_compile_error(compiler, language, enabled):
    def compiled(statement):
        options = [
            "-mcpu=cortex-m3",
            "-ffreestanding",
            f"-I{firmware.RECORDER}/include",
            f"-DTW_ENABLED={enabled}",
        ]
        source = f"#include <tracewire/tracewire.h>\nvoid f(const char *s) {{ {statement}; }}\n"
        command = [*compiler, *options, "-fsyntax-only", "-x", language, "-"]
        return subprocess.run(command, input=source, text=True, capture_output=True)

    assert compiled('TW_LOG_INFO("%s %d", s, 1)').returncode == 0
    for wrong in ('"%s", 1', '"%d", 1.5', '"%d", 1ll', '"%d %d", 1', '"%d", 1, 2', "s"):
        assert compiled(f"TW_LOG_INFO({wrong})").returncode != 0, wrong
    assert compiled("TW_ZONE(s)").returncode != 0
    if enabled:
        assert compiled('if (!s) goto out; { TW_ZONE("z"); } out:').returncode == 0
        assert compiled('if (!s) goto out; TW_ZONE("z"); out:').returncode != 0
        assert compiled("switch (*s) { case 0:; TW_IRQ(); break; case 1: break; }").returncode != 0


@pytest.mark.once
def test_the_example_builds_with_cmake(tmp_path, tracewire):
    example = firmware.ROOT / "examples" / "motor"
    flags = "-DCMAKE_C_FLAGS=-mcpu=cortex-m3 -mthumb -DMOTOR_RUN_MS=100"
    firmware.output_of("cmake", "-S", example, "-B", tmp_path, flags)
    firmware.output_of("cmake", "--build", tmp_path)
    elf = tmp_path / "motor.elf"
    stats = json.loads(tracewire("stats", firmware.run(elf).stream, "--elf", elf, "--json").stdout)
    assert {row["name"]: row["count"] for row in stats["interrupts"]} == {"control": 200, "encoder": 72}


def run_corner(folder, name, flags=()):
    """One function of corners.c as the whole program."""
    flags = ["-O2", f"-DCORNER={name}", *flags]
    elf = firmware.build(folder / "corners.elf", [FEATURES.parent / "corners.c"], flags)
    return (firmware.run(elf, timeout=60).stream, "--elf", elf, "--json")


def log_of(tracewire, source):
    return [
        (line["track_name"], line["text"])
        for line in map(json.loads, tracewire("log", *source).stdout.splitlines())
    ]


def test_a_flush_ends_while_interrupts_go_on_recording(tmp_path, tracewire):
    assert log_of(tracewire, run_corner(tmp_path, "flush_under_interrupts")) == [("main", "last words")]


def test_a_transport_that_returns_an_error_loses_nothing(tmp_path, tracewire):
    source = run_corner(tmp_path, "failing_transport")
    assert log_of(tracewire, source) == [("main", "once")]
    assert json.loads(tracewire("info", *source).stdout)["notices"] == []


def test_wide_bit_fields_keep_their_values(tmp_path, tracewire):
    assert log_of(tracewire, run_corner(tmp_path, "wide_bit_fields")) == [("main", "1234567890 -5")]


def test_the_context_from_before_tw_init_holds_for_an_event_during_it(tmp_path, tracewire):
    source = run_corner(
        tmp_path,
        "event_during_init",
        ["-DTW_CONFIG_FILE=<stddef.h>", "-DTW_CLOCK_FUNCTION=clock_that_records"],
    )
    assert log_of(tracewire, source) == [("thread 5", "during"), ("thread 5", "after")]
    info = json.loads(tracewire("info", *source).stdout)
    assert (info["lost"], info["gaps"]) == (1, 1) and info["duration_ns"] < 1_000_000
