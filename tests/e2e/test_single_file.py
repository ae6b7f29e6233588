"""The recorder as one tracewire.c and one tracewire.h."""

import re
from collections import Counter

import pytest

import amalgamate
import firmware
import freertos
import linux_recorder
from c_text import private_names, renamed
from firmware import output_of
from installing import SOURCES, assert_records
from test_recorder import FEATURES, check_features

pytestmark = pytest.mark.once
EVERYTHING = ["-DTW_CONTROL=1", "-DTW_RTOS=1", "-DTW_WATCH_SLOTS=2", "-DTW_FUNCTION_DEPTH=4"]


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    """A recorder of the two files alone. The usual headers, which the examples include, lead there."""
    folder = tmp_path_factory.mktemp("single") / "recorder"
    amalgamate.write(folder)
    (folder / "include" / "tracewire").mkdir(parents=True)
    for header in amalgamate.PUBLIC.glob("*.h"):
        wish = "#define TW_WITH_FREERTOS\n" if header.stem == "freertos" else ""
        (folder / "include" / "tracewire" / header.name).write_text(f'{wish}#include "../../tracewire.h"\n')
    return folder


def compiled(single, folder, sources, flags, core="m3", compiler="gcc"):
    return firmware.compile_objects(folder, [*sources, single / "tracewire.c"], flags, core, compiler, single)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_kind_of_event_arrives(tracewire, single, tmp_path, compiler):
    sources = [*sorted(FEATURES.glob("*.c*")), firmware.BOARD / "board.c"]
    objects = compiled(single, tmp_path, sources, ["-Os"], compiler=compiler)
    elf = firmware.link(tmp_path / "app.elf", objects, [], compiler=compiler)
    check_features(tracewire, firmware.run(elf).stream, elf)


def test_a_linux_service_records(tracewire, single, tmp_path):
    sources = [*SOURCES["linux"], single / "tracewire.c"]
    output_of(
        "gcc", *linux_recorder.WARNINGS, f"-I{single}/include", *sources, "-o", tmp_path / "app", "-pthread"
    )
    assert_records(tracewire, "linux", tmp_path / "app")


@pytest.mark.peer("freertos")
def test_freertos_gets_its_hooks(single, tmp_path):
    flags = [
        f"-I{freertos.EXAMPLE}",
        "-isystem",
        f"{freertos.KERNEL}/include",
        "-isystem",
        str(freertos.PORT),
    ]
    flags += ["-Wno-pedantic", "-Wno-conversion", "-Wno-undef"]
    kernel, recorder = compiled(single, tmp_path, [freertos.KERNEL / "tasks.c"], flags)
    wanted = set(re.findall(r"U (tw_\w+)", output_of("arm-none-eabi-nm", kernel)))
    offered = set(re.findall(r"[A-TW] (tw_\w+)", output_of("arm-none-eabi-nm", recorder)))
    assert "tw__freertos_task_created" in wanted and wanted <= offered


@pytest.mark.parametrize(
    ("core", "flags"),
    [("m3", EVERYTHING), ("m0", ["-DTW_MODE=TW_BLACK_BOX", *EVERYTHING]), ("rv32", ["-DTW_LANES=2"])],
)
def test_function_tracing_leaves_the_recorder_alone(single, tmp_path, core, flags):
    (recorder,) = compiled(single, tmp_path, [], ["-finstrument-functions", *flags], core)
    relocations = output_of(firmware.tool("objdump", recorder), "-r", recorder)
    assert "tw__lanes" in relocations
    assert not re.search(r"(CALL|JUMP)\w* +__cyg_profile", relocations)


def variables(*objects):
    names = re.findall(r"(?m)^\w+ [bBdD] (\w+)", output_of("nm", *objects))
    return Counter(name.partition("_of_os_")[0] for name in names)


def test_variables_of_one_name_stay_apart(single, tmp_path):
    """C would merge two `static int count;` without a word."""
    parts = amalgamate.sources("os/linux/*.c", "os/linux/stacks/*.c")
    output_of("gcc", "-c", "-D_GNU_SOURCE", f"-I{firmware.RECORDER}/include", *parts, cwd=tmp_path)
    apart = variables(*tmp_path.glob("*.o"))
    output_of("gcc", "-c", single / "tracewire.c", cwd=tmp_path)
    assert apart.total() > 20 and variables(tmp_path / "tracewire.o") == apart


def test_private_names_are_found_and_renamed():
    text = """
static int a, b[2] = {1, 2}, *c = &a;
static struct pair { int a_member; } d, e;
static void (*f)(int parameter);
enum { G, H = 2 };
static __attribute__((used)) int used(int x)
{
    static int local;
    return it.a + it->b + a; /* a */
}
void tw_public(void);
"""
    assert private_names(text) == {*"abcdefGH", "struct pair", "used"}
    changed = set(renamed(text, {"a", "used"}, "_2").splitlines()) - set(text.splitlines())
    assert changed == {
        "static int a_2, b[2] = {1, 2}, *c = &a_2;",
        "static __attribute__((used)) int used_2(int x)",
        "    return it.a + it->b + a_2; /* a */",
    }
