"""The host refuses an ELF that is not the one that was flashed."""

import pytest

import firmware

MAIN = """
#include "board.h"
void first(void), second(void);
int main(void)
{
    tw_init(&(struct tw_setup){BOARD_CLOCK_HZ, tw_uart_write, &board_uart});
    first();
    second();
    while (tw_flush()) {
    }
    return 0;
}
"""
PART = '#include "board.h"\nvoid NAME(void);\nvoid NAME(void) {{ {} }}\n'
FIRST = 'TW_ZONE("alpha"); TW_ZONE("beta"); int a = 1, b = 2; TW_ZONE("z", a, b); '
FIRST += 'TW_LOG_INFO("a long format, which is too long for one statement to hash, and ends in %d volts", 1);'


def build(folder, first=FIRST, flags=("-O0",), order=("first", "second")):
    folder.mkdir()
    (folder / "main.c").write_text(MAIN)
    for name, body in {"first": first, "second": 'TW_ZONE("delta");'}.items():
        (folder / f"{name}.c").write_text(PART.format(body).replace("NAME", name))
    return firmware.build(folder / "app.elf", [folder / f"{name}.c" for name in ("main", *order)], flags)


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    return firmware.run(build(tmp_path_factory.mktemp("identity") / "flashed")).stream


def test_the_same_source_built_elsewhere_and_stripped_is_accepted(tmp_path, tracewire, stream):
    elf = build(tmp_path / "a much longer folder name")
    firmware.output_of("arm-none-eabi-strip", elf)
    assert "ends in 1 volts" in tracewire("log", stream, "--elf", elf).stdout


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"first": FIRST.replace("alpha", "gamma")}, id="a name of the same length"),
        pytest.param({"first": FIRST.replace("volts", "watts")}, id="the end of a format"),
        pytest.param({"first": FIRST.replace("too", "not")}, id="the middle of a format"),
        pytest.param({"first": FIRST.replace("a, b)", "b, a)")}, id="two arguments swapped"),
        pytest.param({"first": FIRST.replace("INFO", "WARN")}, id="a level"),
        pytest.param(
            {"first": FIRST.replace("alpha", "_").replace("beta", "alpha").replace('"_', '"beta')},
            id="two sites swapped",
        ),
        pytest.param({"first": "\n" + FIRST}, id="a line number"),
        pytest.param({"first": FIRST + "board_work_us(1);"}, id="other code"),
        pytest.param({"flags": ["-O2"]}, id="the optimisation"),
        pytest.param({"order": ("second", "first")}, id="the order of linking"),
    ],
)
def test_another_build_is_refused_by_name(tmp_path, tracewire, stream, change):
    elf = build(tmp_path / "other", **change)
    done = tracewire("stats", stream, "--elf", elf, status=1)
    assert f"but {elf} is firmware" in done.stderr
    assert done.stdout == ""


def test_files_that_cannot_be_the_elf_are_refused_with_the_reason(tmp_path, tracewire, stream, program):
    elf = build(tmp_path / "app")
    cut = tmp_path / "cut.elf"
    cut.write_bytes(elf.read_bytes()[:2000])
    reasons = {
        stream: "is not an ELF file",
        program: "not built with the Tracewire recorder",
        next(elf.with_suffix(".objects").glob("*.o")): "is not a linked program",
        cut: "cut short",
        tmp_path / "absent.elf": "No such file",
    }
    for path, reason in reasons.items():
        message = tracewire("info", stream, "--elf", path, status=1).stderr
        assert reason in message and str(path) in message
