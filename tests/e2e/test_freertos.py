"""A real FreeRTOS kernel in QEMU, traced through one include."""

import functools
import json
import re
import shutil

import pytest

import firmware
import freertos
import rtos
from limits import LIMITS

pytestmark = [pytest.mark.once, pytest.mark.peer("freertos")]

FOLDER = firmware.ROOT / "tests" / "firmware" / "freertos"
SETUP = freertos.EXAMPLE / "setup.c"
ROUNDS = 40
NS_PER_TICK = 40


class Trace:
    def __init__(self, tracewire, elf, stream):
        self.tracewire, self.elf, self.stream = tracewire, elf, stream
        self.command = functools.partial(
            lambda name, *more: tracewire(name, stream, "--elf", elf, "--json", *more)
        )
        self.info = json.loads(self.command("info").stdout)

    def table(self, name):
        return json.loads(self.command("stats", "--table", name).stdout)

    def rows(self, name, part=None):
        return {row["name"]: row for row in self.table(name)[part or name]}

    def names(self, kind):
        return [track["name"] for track in self.info["tracks"] if track["kind"] == kind]


def applications_macros():
    """Every word that the recorder pastes into a name, as a macro of the application's."""
    headers = "".join(path.read_text() for path in (firmware.RECORDER / "include").rglob("*.h"))
    words = {*re.findall(r"\bX\((?:[a-z *]+, )?([A-Z][A-Z_\d]+)[,)]", headers), "TASK_NAME", "TASK_PRIORITY"}
    assert {"HEAP", "GET", "DONE", "STRING", "DROPPED"} <= words
    return [f"-D{word}=(1)" for word in sorted(words)]


def run(tracewire, folder, name, *flags, **options):
    flags = ["-O2", f"-I{FOLDER}", '-DMORE_CONFIG="more.h"', *flags]
    sources = [FOLDER / f"{name}.c", FOLDER / "support.c", SETUP]
    elf = freertos.build(folder / f"{name}.elf", sources, flags, **options)
    done = firmware.run(elf)
    trace = Trace(tracewire, elf, done.stream)
    trace.run = done
    return trace


@pytest.fixture(scope="module")
def objects(tracewire, tmp_path_factory):
    return run(tracewire, tmp_path_factory.mktemp("objects"), "objects", *applications_macros())


def test_each_tasks_run_time_is_within_a_hundredth_of_the_kernels_own(objects):
    assert objects.info["lost"] == objects.info["gaps"] == 0 and objects.info["notices"] == []
    times = objects.rows("cpu", "threads")
    for name in "Server", "Client", "Tracewire", "IDLE":
        assert times[name]["cpu_ns"] == pytest.approx(objects.run[name] * NS_PER_TICK, rel=0.01), name
    assert [name for name, row in times.items() if row["idle"]] == ["IDLE"]


def test_every_kind_of_object_has_its_waits_and_levels(objects):
    rows = {name.partition(" 0x")[0]: row for name, row in objects.rows("objects").items()}
    waits = {name: (row["role"], row["waits"]["count"]) for name, row in rows.items() if row["blocked"]}
    assert waits == {
        "Signal": ("semaphore", ROUNDS),
        "Server: notification": ("notification", 2 * ROUNDS),
        "event": ("event", ROUNDS),
        "stream buffer": ("buffer", ROUNDS),
        "message buffer": ("buffer", ROUNDS),
        "Lock": ("mutex", ROUNDS),
    }
    assert rows["Server: notification"]["failed"] == ROUNDS
    assert rows["Lock"]["holds"]["count"] == 2 * ROUNDS and rows["Lock"]["holds"]["min_ns"] > 690_000
    levels = {
        name: (rows[name]["min_level"], rows[name]["max_level"], rows[name]["capacity"]) for name in rows
    }
    assert levels["static_tickets"] == (3, 10, 10) and levels["Mailbox"] == (0, 1, 1)
    assert levels["stream buffer"] == (0, 10, 32) and levels["message buffer"] == (0, 9, 32)
    assert rows["Ticker"]["role"] == "timer" and rows["Ticker"]["calls"] > 8


def test_threads_have_their_states_priorities_and_wakers(objects):
    threads = objects.rows("threads")
    assert (threads["Client"]["min_priority"], threads["Client"]["max_priority"]) == (2, 4)
    assert threads["Server"]["priority"] == 5 and threads["Server"]["suspended_ns"] > 29_000_000
    assert threads["Client"]["blocked_ns"] == threads["Tmr Svc"]["sleeping_ns"] == 0
    assert threads["main"]["preempted_ns"] == 0
    wakers = {
        (row["waker"], row["object"]): row["count"]
        for row in objects.table("wakeups")["wakeups"]
        if row["thread"] == "Server"
    }
    assert wakers["Client", "Lock"] == wakers["Client", "Server: notification"] == ROUNDS
    assert (
        wakers[None, "Signal"] == wakers[None, "Server: notification"] == ROUNDS
    )  # an interrupt, and a timeout
    assert "CPU 0: state" in objects.names("state")  # tickless idle


def test_a_reused_handle_is_a_new_task_or_queue(objects):
    tracks = {track["name"]: track for track in objects.info["tracks"]}
    for earlier, later in ("First", "Second"), ("Old", "New"):
        assert tracks[earlier]["handle"] == tracks[later]["handle"]
    assert objects.rows("objects")["Old"]["calls"] == objects.rows("objects")["New"]["calls"] == 3


def test_the_heap_and_a_stack_are_as_the_kernel_has_them(objects):
    heap = objects.rows("heap", "heaps")["heap"]
    assert heap["size_bytes"] - heap["used_bytes"] == objects.run["free_heap_bytes"]
    assert objects.rows("stacks")["Server"]["headroom_bytes"] == objects.run["free_stack_bytes"]


def test_a_host_that_joins_late_learns_names_priorities_and_the_idle_task(objects, tracewire, tmp_path):
    data = objects.run.stream.read_bytes()
    (tmp_path / "late.bin").write_bytes(data[len(data) // 20 :])
    late = Trace(tracewire, objects.elf, tmp_path / "late.bin")
    assert late.rows("objects")["static_tickets"]["role"] == "semaphore"
    idle = [row for row in late.table("threads")["threads"] if row["priority"] == 0]
    assert len(idle) == 1 and late.table("cpu")["cores"][0]["idle_ns"] == idle[0]["running_ns"]
    part, whole = (trace.rows("heap", "heaps")["heap"] for trace in (late, objects))
    assert part["peak_bytes"] == whole["peak_bytes"] > 3000 and not part["peak_is_exact"]
    assert part["used_bytes"] == whole["used_bytes"] > 0


def test_scheduling_alone_with_the_tick_and_control(tracewire, tmp_path):
    flags = [
        "-DTW_FREERTOS_OBJECTS=0",
        "-DTW_FREERTOS_HEAP=0",
        "-DTW_FREERTOS_TICK_INTERRUPT=1",
        "-DTW_CONTROL=1",
    ]
    trace = run(tracewire, tmp_path, "objects", *flags)
    assert trace.names("object") == [] and trace.info["notices"] == [] and trace.info["unmatched_ends"] == 0
    has_the_hook = "traceISR_ENTER" in (freertos.PORT / "port.c").read_text()
    assert trace.names("interrupt") == ["SysTick"] * has_the_hook


def test_tasks_deleted_in_the_middle_of_a_record_take_no_block_with_them(tracewire, tmp_path):
    def kept(*flags):
        trace = run(tracewire, tmp_path, "killed", f"-I{firmware.RECORDER}/src", *flags)
        texts = [json.loads(line)["text"].split() for line in trace.command("log").stdout.splitlines()]
        assert all(int(words[1]) + int(words[2]) == 2**32 - 1 for words in texts if words[0] == "victim")
        return texts.count(["still", "recording"]), trace.info["gaps"], trace.run["has_leaked"]

    count, gaps, has_leaked = kept()
    assert count == 300 and gaps > 20 and not has_leaked
    assert kept("-DTW_RTOS=0")[0] < 300


def dumped_box(tracewire, folder, name):
    flags = ["-O2", f"-I{FOLDER}", '-DMORE_CONFIG="more.h"', f"-I{firmware.RECORDER}/src"]
    sources = [FOLDER / f"{name}.c", FOLDER / "support.c"]
    elf = freertos.build(folder / f"{name}.elf", sources, [*flags, "-DTW_MODE=TW_BLACK_BOX"])
    firmware.run(elf)
    return Trace(tracewire, elf, folder / "dump.bin")


def test_a_black_box_is_not_overwritten_by_the_control_task(tracewire, tmp_path):
    trace = dumped_box(tracewire, tmp_path, "boxed")
    zones = json.loads(trace.command("stats").stdout)["zones"]
    assert [zone["count"] for zone in zones if zone["name"] == "work"] == [20]
    idle = [(row["run"], row["name"]) for row in trace.table("cpu")["threads"] if row["idle"]]
    assert sorted(idle) == [(1, "IDLE"), (2, "IDLE")]


def test_the_example_shows_its_inversion_and_its_leak(tracewire, tmp_path):
    (tmp_path / "end.c").write_text(
        '#include "board.h"\n'
        "void timer1_handler(void) { board_exit(0); }\n"
        "__attribute__((constructor)) static void arm(void) {\n"
        "    BOARD_TIMER1->value = BOARD_TIMER1->reload = BOARD_CLOCK_HZ;\n"
        "    BOARD_TIMER1->control = BOARD_TIMER_RUN_WITH_IRQ;\n"
        "    board_enable_irq(BOARD_TIMER1_IRQ, 0);\n"
        "}\n"
    )
    elf = freertos.build(
        tmp_path / "app.elf", [freertos.EXAMPLE / "main.c", SETUP, tmp_path / "end.c"], ["-O2"]
    )
    trace = Trace(tracewire, elf, firmware.run(elf).stream)
    assert trace.info["lost"] == 0
    (inversion,) = trace.table("objects")["inversions"]
    assert (inversion["name"], inversion["waiter"], inversion["holder"]) == ("Bus", "Control", "Logger")
    assert inversion["max_ns"] > 4_000_000
    leaked = {row["thread"]: row["blocks"] for row in trace.table("heap")["by_thread"]}
    assert leaked["Tmr Svc"] >= 3
    wakers = {row["waker"] for row in trace.table("wakeups")["wakeups"] if row["object"] == "Samples"}
    assert wakers - {None} == {"ADC"}  # nobody, if the timer task happens to have suspended the scheduler
    found = json.loads(tracewire("explain", elf.with_suffix(".bin"), "--elf", elf, "--json").stdout)[
        "findings"
    ]
    assert [one["about"] for one in found if one["severity"] == "error"] == [{"job": "Control"}]


def test_the_example_builds_with_cmake(tmp_path):
    cmake = shutil.which("cmake")
    firmware.output_of(
        cmake, "-S", freertos.EXAMPLE, "-B", tmp_path, "-G", "Ninja", f"-DFREERTOS_KERNEL={freertos.KERNEL}"
    )
    assert "warning" not in firmware.output_of(cmake, "--build", tmp_path)
    assert b"tw__freertos_task_created" in (tmp_path / "freertos.elf").read_bytes()


def test_the_hooks_cost_no_more_than_their_limits(program, tmp_path):
    figures = rtos.figures(program, tmp_path)
    assert len(figures) == 2 and all(10 < figure <= LIMITS[key] for key, figure in figures.items()), figures
