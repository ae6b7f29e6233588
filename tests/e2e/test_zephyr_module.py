"""What can be checked of the Zephyr module without Zephyr: its Kconfig, its manual and its west command."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import kconfiglib
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
MODULE = ROOT / "zephyr"
MANUAL = (ROOT / "docs/zephyr-module.md").read_text()
PORT = [*(ROOT / "recorder/os/zephyr").rglob("*.[ch]"), *(ROOT / "recorder/include").rglob("zephyr*.h")]

CORTEX_M = ["CPU_CORTEX_M", "MULTITHREADING", "ARMV7_M_ARMV8_M_MAINLINE", "CORTEX_M_SYSTICK", "SERIAL"]
OTHERS = ["QEMU_TARGET", "ZERO_LATENCY_IRQS", "SMP", "TRACING_HEAP", "SEMIHOST", "TRACING", "TRACING_ISR"]
OTHERS += ["DCACHE", "ARCH_HAS_NOCACHE_MEMORY_SUPPORT", "NOCACHE_MEMORY"]
NUMBERS = {"SRAM_SIZE": 256, "NUM_PREEMPT_PRIORITIES": 15, "SYS_CLOCK_HW_CYCLES_PER_SEC": 25_000_000}

# Zephyr's functions that the module calls.
FUNCTIONS = """import os
functions = {
    "dt_chosen_enabled": (lambda kconf, name, chosen: "y" if chosen == os.environ["CHOSEN"] else "n", 1, 1),
    "dt_node_int_prop_int": (lambda kconf, name, path, key: "64000000", 2, 2),
}
"""


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """The module's Kconfig under a board that has these symbols, with CONFIG_TRACEWIRE=y."""
    (tmp_path / "kconfigfunctions.py").write_text(FUNCTIONS)
    monkeypatch.syspath_prepend(tmp_path)

    def load(board=CORTEX_M, chosen="", **values):
        monkeypatch.setenv("CHOSEN", chosen)
        text = "".join(f"config {name}\n\tdef_bool {'ny'[name in board]}\n" for name in CORTEX_M + OTHERS)
        text += "".join(f"config {name}\n\tint\n\tdefault {value}\n" for name, value in NUMBERS.items())
        path = ROOT / yaml.safe_load((MODULE / "module.yml").read_text())["build"]["kconfig"]
        (tmp_path / "Kconfig").write_text(f'{text}source "{path}"\n')
        kconfig = kconfiglib.Kconfig(str(tmp_path / "Kconfig"), warn_to_stderr=False)
        for name, value in {"TRACEWIRE": "y", **values}.items():
            kconfig.syms[name].set_value(value)
        assert kconfig.warnings == []
        return {
            symbol.name.removeprefix("TRACEWIRE_"): symbol
            for symbol in kconfig.unique_defined_syms
            if symbol.name.startswith("TRACEWIRE_")
        }

    return load


def rows(section, until):
    text = MANUAL[MANUAL.index(f"\n## {section}") : MANUAL.index(f"\n## {until}")]
    return [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| `")]


def names(cell):
    return re.findall(r"`(\w+)`", cell)


def test_the_manual_has_every_option_with_its_default(configure):
    options = configure()
    documented = {
        name: default.strip() for cell, default, _ in rows("Options", "TFLite") for name in names(cell)
    }
    assert documented.keys() == {name for name, symbol in options.items() if symbol.nodes[0].prompt}
    for name, default in documented.items():
        if re.fullmatch(r"[\w.]+", default):
            last = options[name].defaults[-1][0].name if options[name].defaults else "n"
            assert default == last, name


def test_percepios_options_map_to_options_that_exist(configure):
    mapped = {name for _, ours in rows("From Percepio", "How it") for name in names(ours)}
    assert len(mapped) > 30
    assert mapped <= configure().keys()


def test_the_sources_use_every_option_and_no_other(configure):
    files = [*PORT, MODULE / "CMakeLists.txt", MODULE / "include/tracewire_config.h"]
    used = {name for file in files for name in re.findall(r"CONFIG_TRACEWIRE_(\w+)", file.read_text())}
    otherwise = {
        "STREAM",
        "STATIC",
        "START_FROM_HOST",
        "CLOCK_CORE",
        "HAS_UART",
        "HEARS_HOST",
        "SHARES_MEMORY",
    }
    assert used == configure().keys() - otherwise


def test_no_hook_expands_a_macro_of_the_application(tmp_path):
    folder = ROOT / "recorder/include/tracewire"
    words = re.findall(r"\bX\(([A-Z_]+),", (folder / "kernel_events.h").read_text())
    header = folder / "internal/zephyr_hooks.h"
    calls = {
        name: name + rest for name, rest in re.findall(r"#define (sys_port\w+)(\(.*?\))", header.read_text())
    }
    (tmp_path / "hooks.c").write_text("\n".join(calls.values()).replace("...", "result"))
    options = [f"-DCONFIG_TRACEWIRE_{name}" for name in ("READY", "HEAPS", "OBJECTS")]

    def expanded(*macros):
        command = ["gcc", "-E", "-P", "-include", header, *options, *macros, tmp_path / "hooks.c"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    plain = expanded()
    assert plain.count("TW_CALL_GET") > 10
    assert expanded(*(f"-D{word}=(1)" for word in words)) == plain


def test_a_transport_that_shares_memory_gets_it_uncached(configure):
    cached = [*CORTEX_M, "DCACHE", "ARCH_HAS_NOCACHE_MEMORY_SUPPORT"]
    for board, transport, expected in (cached, "RTT", "y"), (cached, "ITM", "n"), (CORTEX_M, "RTT", "n"):
        kconfig = configure(board, **{f"TRACEWIRE_{transport}": "y"})["RTT"].kconfig
        assert kconfig.syms["NOCACHE_MEMORY"].str_value == expected


def test_cmake_builds_every_source_and_wraps_what_the_port_wraps():
    cmake = (MODULE / "CMakeLists.txt").read_text()
    sources = {
        file.relative_to(ROOT / "recorder/os/zephyr").as_posix() for file in PORT if file.suffix == ".c"
    }
    assert set(re.findall(r"\$\{port\}/([\w/]+\.c)", cmake)) == sources
    wrapped = {name for line in re.findall(r"tw_wrap\(CONFIG_\w+ (.*)\)", cmake) for name in line.split()}
    wrapped |= {f"sys_heap_{call}" for call in re.search(r"foreach\(call (.*)\)", cmake)[1].split()}
    assert wrapped == {name for file in PORT for name in re.findall(r"__wrap_(\w+)\(", file.read_text())}


def test_the_linker_script_keeps_every_section_of_a_site():
    headers = [ROOT / "recorder/include/tracewire" / name for name in ("wire.h", "internal/site.h")]
    sections = {name for file in headers for name in re.findall(r'"(tracewire_\w+)"', file.read_text())}
    assert set(re.findall(r"\((tracewire_\w+)\)", (MODULE / "sites.ld").read_text())) == sections


@pytest.mark.parametrize(
    ("board", "options", "expected"),
    [
        (CORTEX_M, {}, {"RTT", "CLOCK_SYSTEM", "STREAM", "START_AT_BOOT"}),
        ([*CORTEX_M, "QEMU_TARGET"], {}, {"SEMIHOST"}),
        ([*CORTEX_M, "QEMU_TARGET"], {"chosen": "zephyr,tracing-uart"}, {"UART_POLLED"}),
        (CORTEX_M, {"chosen": "tracewire,uart"}, {"UART_POLLED"}),
        (CORTEX_M, {"TRACEWIRE_BLACK_BOX": "y"}, {"NO_TRANSPORT"}),
        ([*CORTEX_M, "ZERO_LATENCY_IRQS"], {}, {"CLOCK_SYSTEM", "FOLLOWS_SYSTICK"}),
        ([*CORTEX_M[:3], "ZERO_LATENCY_IRQS"], {}, {"CLOCK_CORE", "STAY_AWAKE"}),
        (CORTEX_M, {"TRACEWIRE_ITM": "y", "TRACEWIRE_START_FROM_HOST": "y"}, {"START_AT_BOOT"}),
    ],
)
def test_defaults_suit_the_board(configure, board, options, expected):
    assert expected <= {
        name for name, symbol in configure(board, **options).items() if symbol.str_value == "y"
    }


@pytest.fixture
def west(tmp_path, program):
    """A workspace with the module in its manifest, and a build whose ELF and trace are the golden ones."""
    (tmp_path / "tracewire").symlink_to(ROOT)
    for folder in ".west", "app", "build/zephyr":
        (tmp_path / folder).mkdir(parents=True)
    project = {"name": "tracewire", "url": "unused", "west-commands": "zephyr/west-commands.yml"}
    (tmp_path / "app/west.yml").write_text(yaml.safe_dump({"manifest": {"projects": [project]}}))
    (tmp_path / ".west/config").write_text(f"[manifest]\npath = app\n[tracewire]\nprogram = {program}\n")
    (tmp_path / "build/zephyr/zephyr.elf").symlink_to(ROOT / "tests/golden/wire-v1.elf")
    (tmp_path / "build/my trace.bin").symlink_to(ROOT / "tests/golden/wire-v1.bin")

    def run(config, *args):
        (tmp_path / "build/zephyr/.config").write_text("".join(f"CONFIG_{line}\r\n" for line in config))
        command = [sys.executable, "-B", "-m", "west", "tracewire", *args]
        environment = os.environ | {"HOME": str(tmp_path), "ZEPHYR_BASE": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


SEMIHOSTED = ["TRACEWIRE=y", "TRACEWIRE_SEMIHOST=y", 'TRACEWIRE_PATH="my trace.bin"']


def test_west_reads_the_builds_trace_with_its_elf(west, tracewire):
    done = west(SEMIHOSTED, "--run", "stats", "--json")
    assert done.returncode == 0, done.stderr
    golden = ROOT / "tests/golden"
    expected = tracewire("stats", golden / "wire-v1.bin", "--elf", golden / "wire-v1.elf", "--json")
    assert json.loads(done.stdout)["zones"] == json.loads(expected.stdout)["zones"] != []


def test_west_opens_the_viewer_on_a_sysbuilds_image(west, tmp_path):
    (tmp_path / "domains.yaml").write_text("default: build\n")
    (tmp_path / ".west/config").write_text("[manifest]\npath = app\n[tracewire]\nprogram = echo\n")
    done = west(["TRACEWIRE=y", "TRACEWIRE_RTT=y"], "-d", ".", "--port", "0")
    assert done.stdout == "view openocd:localhost:6666 --elf build/zephyr/zephyr.elf --port 0\n"
    assert west(SEMIHOSTED, "tcp:board:1", "--port", "0").stdout.startswith("view tcp:board:1 --elf")


@pytest.mark.parametrize(
    ("config", "args", "message"),
    [
        (["TRACING=y"], [], "was built without CONFIG_TRACEWIRE=y"),
        (SEMIHOSTED, ["-d", "nowhere"], "nowhere holds no Zephyr build"),
        (["TRACEWIRE=y", "TRACEWIRE_TCP=y", "TRACEWIRE_TCP_PORT=99"], [], "such as tcp:ADDRESS:99"),
    ],
)
def test_west_says_what_is_missing(west, config, args, message):
    done = west(config, *args)
    assert done.returncode != 0
    assert message in done.stderr
