"""The black box under an RTOS, on two cores, and in every language and mode."""

import json
import re

import pytest

import black_boxes
import firmware
import freertos

pytestmark = pytest.mark.once

FLAGS = ["-O2", *black_boxes.MODE, f"-I{firmware.RECORDER / 'src'}"]


@pytest.mark.peer("freertos")
def test_deleted_tasks_hold_no_block_and_objects_keep_their_names(tmp_path, tracewire):
    sources = [black_boxes.FOLDER.parent / "freertos" / "killed.c", freertos.EXAMPLE / "setup.c"]
    elf = freertos.build(
        tmp_path / "killed.elf",
        sources,
        [*FLAGS, "-UTW_BUFFER_SIZE", "-DTW_BUFFER_SIZE=3072", "-DINCLUDE_vTaskDelete=1"],
    )
    assert firmware.run(elf, shift=6)["leaked_blocks"] == 0

    done = tracewire("log", tmp_path / "dump.bin", "--elf", elf, "--target-was", "halted")
    logs = re.findall(r"info +(\S+) +victim (\d+) (\d+)", done.stdout)
    assert len(logs) > 9000 and done.stderr == ""
    assert all(
        track == "Victim" and int(number) + int(inverse) == 2**32 - 1 for track, number, inverse in logs
    )
    assert "dropped" not in done.stdout

    (tmp_path / "last").write_bytes((tmp_path / "dump.bin").read_bytes()[-3072:])
    info = json.loads(tracewire("info", tmp_path / "last", "--elf", elf, "--json").stdout)
    assert {"mailbox", "Killer"} <= {track["name"] for track in info["tracks"]}


def test_two_cores_have_a_lane_each_and_freeze_together(tmp_path, tracewire):
    elf = firmware.build(
        tmp_path / "harts.elf", [black_boxes.FOLDER / "harts" / "main.c"], [*FLAGS, "-DTW_CORES=2"], "rv32"
    )
    run = firmware.run(elf, "rv32", None, ["-smp", "2", "-accel", "tcg,thread=multi"])
    reading = black_boxes.read(tracewire, tmp_path, (tmp_path / "dump.bin").read_bytes(), elf)
    after = 0
    for hart, (_, before) in enumerate(run.printed):
        logs = [text.split()[2:] for text in reading.texts if text.startswith(f"hart {hart}")]
        first = int(logs[0][0])
        assert logs == [[str(number), str(2**32 - 1 - number)] for number in range(first, first + len(logs))]
        assert len(logs) >= 55 and first > 19000
        after += int(logs[-1][0]) - before
    assert after in (19, 20)  # one may be on its way in as the other hart freezes the box
    assert 'by the call "both"' in reading.notices[0] and reading.notices[0].endswith("and froze")


USES = """#include <tracewire/black_box.h>
void use(const struct tw_setup *setup, const uint32_t *frame, uint32_t events);
void use(const struct tw_setup *setup, const uint32_t *frame, uint32_t events)
{
    TW_ZONE_WITH_BUDGET("zone", 100, events);
    TW_TRIGGER("call", TW_UNTIL_FULL);
    TW_TRIGGER_FAULT(frame[6], frame[5], events);
    while (tw_black_box_is_waiting(setup) && tw_black_box_send(setup)) {
    }
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "option, calls",
    [
        ("TW_MODE=TW_BLACK_BOX", "tw__box_trigger"),
        ("TW_MODE=TW_STREAM", "tw__record2"),
        ("TW_ENABLED=0", None),
    ],
)
def test_the_same_source_builds_in_every_mode(tmp_path, compiler, option, calls):
    for name in "use.c", "use.cpp":
        (tmp_path / name).write_text(USES)
        (made,) = firmware.compile_objects(
            tmp_path, [tmp_path / name], ["-O1", f"-D{option}"], compiler=compiler
        )
        needed = firmware.output_of("arm-none-eabi-nm", "-u", made)
        assert calls in needed if calls else "tw_" not in needed


def test_a_watched_value_outlasts_the_wrap_and_idle_polls_overwrite_nothing(tmp_path, tracewire):
    (tmp_path / "app.c").write_text(f"""#include <tracewire/watch.h>
        #include "{black_boxes.FOLDER / "dump.h"}"
        static int steady = 7;
        int main(void) {{
            tw_init(&(struct tw_setup){{.clock_hz = 1000}}); /* so that the polls seem to take minutes */
            TW_WATCH("steady", steady);
            for (int n = 0; n < 3000; n++) {{
                if (n < 1000) TW_LOG_INFO("step %d", n);
                tw_watch_poll();
            }}
            dump();
            return 0;
        }}""")
    elf = firmware.build(tmp_path / "app.elf", [tmp_path / "app.c"], [*FLAGS, "-DTW_WATCH_SLOTS=1"])
    firmware.run(elf)
    reading = black_boxes.read(tracewire, tmp_path, (tmp_path / "dump.bin").read_bytes(), elf)
    assert reading.steps[-1] == 999 and 250 < len(reading.steps) < 400
    assert [track["events"] for track in reading.info["tracks"] if track["name"] == "steady"] in ([1], [2])


def test_a_trigger_takes_a_low_register_on_armv6m(tmp_path):
    """Its site's number lives across calls, for which only high registers are left here."""
    (tmp_path / "use.c").write_text(
        "#include <tracewire/black_box.h>\n"
        'void use(void) { TW_ZONE_WITH_BUDGET("zone", 1, 0);'
        '__asm__ volatile("" ::: "r4", "r5", "r6", "r7"); }'
    )
    (made,) = firmware.compile_objects(tmp_path, [tmp_path / "use.c"], FLAGS, "m0")
    assert "tw__box_trigger" in firmware.output_of("arm-none-eabi-nm", "-u", made)
