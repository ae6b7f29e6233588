"""How Zephyr's and Zephelin's events map, each rule on a few events whose right values are written out."""

import json
import random
import subprocess

import pytest

from zephyr_board import US, Board

pytest_plugins = ["showing"]

A, B, C = (0x100, "a"), (0x200, "b"), (0x300, "c")
LOCK, OTHER_LOCK = 0x20000010, 0x20000020


def running(thread=A, **options):
    board = Board(**options)
    board.add(0, "thread_switched_in", *thread)
    return board


def test_threads_are_renamed_kept_apart_and_reborn(show):
    board = running()
    board.add(1, "thread_create", 0x200, "unknown")
    board.add(2, "thread_name_set", 0x200, "worker")
    board.add(3, "thread_create", 0x300, "worker")
    board.add(4, "thread_create", 0x400, "unknown")
    board.switch(10, A, (0x200, "worker"))
    board.add(11, "k_sleep_enter", 5)
    board.switch(20, (0x200, "worker"), A)
    board.add(21, "thread_abort", 0x200, "worker")
    board.add(22, "thread_create", 0x200, "heir")
    board.switch(30, A, (0x200, "heir"))
    board.add(31, "k_sleep_exit", 5)
    board.add(40, "thread_switched_out", 0x200, "heir")
    shown = show(board)
    assert [(track["name"], track["handle"]) for track in shown.tracks("thread")] == [
        ("a", 0x100),
        ("worker", 0x200),
        ("worker", 0x300),
        ("thread 0x00000400", 0x400),
        ("heir", 0x200),
    ]
    assert shown.row("CPU 0") == ["a 0-10", "worker 10-20", "a 20-30", "heir 30-40"]
    assert shown.row("worker") == ["k_sleep 11-21!"]
    assert [name for _, name, _ in shown.instants("heir")] == ["thread_create", "k_sleep_exit"]
    assert shown.api("info")["events"] == board.events


def test_the_first_thread_is_known_by_its_switch_out(show):
    board = Board()
    board.add(5, "k_sleep_enter", 1)
    board.add(6, "thread_switched_out", *A)
    board.add(8, "thread_switched_in", *B)
    board.switch(20, B, A)
    board.add(25, "k_sleep_exit", 1)
    shown = show(board)
    assert shown.row("a") == ["k_sleep 5-25"]
    assert shown.row("CPU 0")[:2] == ["a 5-6", "b 8-20"]


def test_interrupts_nest_take_their_calls_and_never_outlast_a_switch(show):
    board = running()
    board.add(5, "isr_exit")
    board.add(10, "isr_enter")
    board.pair(12, 14, "isr")
    board.pair(15, 16, "mutex_lock", LOCK)
    board.add(20, "isr_exit_to_scheduler")
    board.add(30, "isr_enter")
    board.switch(40, A, B)
    board.pair(41, 42, "mutex_lock", LOCK)
    shown = show(board)
    assert shown.row("ISR") == ["isr 10-20", "isr 30-40!"]
    assert shown.row("ISR, depth 2") == ["isr 12-14"]
    assert shown.row("ISR", 1) == ["mutex_lock 15-16"]
    assert shown.row("b") == ["mutex_lock 41-42"]
    assert shown.instants("ISR") == [(5, "isr_exit", {})]


def test_a_blocking_call_is_a_zone_on_its_thread_and_instants_on_its_object(show):
    board = running()
    board.add(10, "mutex_lock_enter", LOCK)
    board.add(11, "mutex_lock_blocking", LOCK)
    board.switch(12, A, B)
    board.pair(13, 14, "mutex_lock", OTHER_LOCK)
    board.switch(30, B, A)
    board.add(31, "mutex_lock_exit", LOCK)
    shown = show(board)
    assert (shown.row("a"), shown.row("b")) == (["mutex_lock 10-31"], ["mutex_lock 13-14"])
    assert shown.names("object") == ["mutex 0x20000010", "mutex 0x20000020"]
    assert shown.instants("mutex 0x20000010") == [
        (11, "lock blocks", {"caller": "a"}),
        (31, "lock", {"caller": "a", "waited_ns": "20000"}),
    ]
    assert shown.row("a: state") == ["blocked on mutex 0x20000010 11-31"]


def test_an_exit_closes_only_its_own_zone(show):
    board = running()
    board.add(10, "zpl_scope_enter", 0x100, "outer")
    board.add(11, "zpl_scope_exit", 0x100, "never entered")
    board.add(12, "mutex_lock_enter", LOCK)
    board.add(13, "mutex_lock_exit", OTHER_LOCK)
    board.pair(14, 15, "mutex_lock", LOCK)
    board.add(16, "zpl_scope_enter", 0x100, "never left")
    board.add(17, "gpio_fire_callbacks_enter", 1)
    board.add(20, "zpl_scope_exit", 0x100, "outer")
    shown = show(board)
    assert shown.row("a") == ["SCOPE::outer 10-20"]
    assert shown.row("a", 1) == ["mutex_lock 12-14!", "mutex_lock 14-15", "SCOPE::never left 16-20!"]
    assert [time for time, _, _ in shown.instants("a")] == [11, 13, 17]
    assert shown.api("info")["unmatched_ends"] == 2


def test_calls_of_unknown_threads_are_not_paired(show):
    board = Board()
    board.pair(10, 20, "k_sleep", 7)
    board.add(21, "named_event", "tick", 3)
    board.add(22, "own_event", -4, "text")
    shown = show(board)
    assert shown.api("stats")["zones"] == []
    assert shown.instants("unknown thread") == [
        (10, "k_sleep_enter", {"timeout": "7"}),
        (20, "k_sleep_exit", {"timeout": "7"}),
        (21, "tick", {"name": "tick", "arg0": "3"}),
        (22, "own_event", {"level": "-4", "text": "text"}),
    ]


def test_another_producers_events_are_only_instants(show):
    board = Board(events={"isr_enter": "irq:B", "isr_exit": "irq:B", "thread_switched_in": "task:H"})
    board.pair(1, 2, "isr", 9)
    board.add(3, "thread_switched_in", 4)
    shown = show(board)
    assert [track["name"] for track in shown.api("info")["tracks"]] == ["events"]
    assert [name for _, name, _ in shown.instants("events")] == [
        "isr_enter",
        "isr_exit",
        "thread_switched_in",
    ]


def test_a_lost_switch_leaves_an_incomplete_span_and_a_notice(show):
    board = running()
    board.add(10, "thread_switched_in", *B)
    board.switch(20, B, A)
    board.add(30, "thread_switched_out", *A)
    shown = show(board)
    assert shown.row("CPU 0") == ["a 0-10!", "b 10-20", "a 20-30"]
    (notice,) = shown.notices()
    assert "events are missing" in notice


def two_cpus(numbered, start=0):
    board = running(numbered=numbered)
    board.add(start + 100_000, "thread_switched_in", *B, cpu=1)
    board.add(start + 110_000, "mutex_lock_enter", LOCK)
    board.add(start + 120_000, "mutex_lock_enter", LOCK, cpu=1)
    board.add(start + 130_000, "mutex_lock_exit", LOCK)
    board.add(start + 140_000, "isr_enter")
    board.add(start + 150_000, "isr_enter", cpu=1)
    board.add(start + 160_000, "isr_exit")
    board.add(start + 170_000, "isr_exit", cpu=1)
    board.pair(start + 172_000, start + 174_000, "isr", cpu=1)
    board.add(start + 180_000, "thread_switched_out", *A)
    board.add(start + 190_000, "thread_switched_out", *B, cpu=1)
    return board


def test_numbered_cpus_have_their_own_lanes_and_interrupts(show):
    shown = show(two_cpus(numbered=True))
    assert (shown.row("CPU 0"), shown.row("CPU 1")) == (["a 0-180000"], ["b 100000-190000"])
    assert shown.row("a") == ["mutex_lock 110000-130000"]
    assert shown.row("ISR") == ["isr 140000-160000"]
    assert shown.row("ISR on CPU 1") == ["isr 150000-170000", "isr 172000-174000"]
    assert shown.notices() == []


def test_unnumbered_cpus_show_only_what_is_certain(show):
    shown = show(two_cpus(numbered=False, start=-95_000))
    assert [shown.row(track["id"]) for track in shown.tracks("cpu")] == [["a 0-85000"], ["b 5000-95000"]]
    assert shown.names("cpu") == ["running 1, CPU unknown", "running 2, CPU unknown"]
    assert shown.row("ISR") == ["isr 45000-55000!", "isr 77000-79000"]
    assert shown.api("stats")["zones"] == []
    assert all("caller" not in fields for _, _, fields in shown.instants("mutex 0x20000010"))
    (notice,) = shown.notices()
    assert "no CPU number" in notice


def test_a_second_cpu_that_shows_late_casts_doubt_on_what_came_before(show):
    shown = show(two_cpus(numbered=False, start=500_000))
    assert shown.names("cpu") == ["running 1, CPU unknown"]
    assert "may be shown on the wrong thread" in shown.notices()[-1]


def tflm(board, start, end, index, tag, arena=100):
    board.pair(start, end, "zpl_tflm", 0x100, 0, index, tag, arena, 8)


def test_a_second_model_numbers_the_first_one_too(show):
    board = running()
    for start, model in (10, 0x5000), (20, 0x6000), (30, 0x5000):
        board.add(start, "zpl_inference_enter", 0x100, model)
        tflm(board, start + 1, start + 3, 0, "ADD", arena=model)
        board.add(start + 5, "zpl_inference_exit", 0x100, model)
    tflm(board, 40, 41, 0, "ADD", arena=0x6000)
    shown = show(board)
    inferences = ["INFERENCE::MODEL0 10-15", "INFERENCE::MODEL1 20-25", "INFERENCE::MODEL0 30-35"]
    assert shown.row("a") == [*inferences, "MODEL::ADD_0_0 40-41"]
    assert shown.row("a", 1) == ["MODEL0::ADD_0_0 11-13", "MODEL1::ADD_0_0 21-23", "MODEL0::ADD_0_0 31-33"]
    arenas = {g["name"]: g["max"] for g in shown.api("gauges", subject="memory")["gauges"]}
    assert arenas == {"arena": 0x5000, "arena of MODEL1": 0x6000}


def test_damage_cuts_zones_and_the_lines_of_gauges(show):
    board = running()
    board.add(1, "zpl_scope_enter", 0x100, "across")
    for time in range(10, 200, 10):
        tflm(board, time, time + 1, 0, "ADD")
    board.data += b"\xff" * 7
    for time in range(280, 290):
        board.add(time, "named_event", "filler", 0)
    board.add(300, "k_sleep_enter", 1)
    board.switch(301, B, A)
    for time in range(310, 500, 10):
        tflm(board, time, time + 1, 0, "ADD")
    board.add(500, "zpl_scope_exit", 0x100, "across")
    shown = show(board)
    assert shown.api("info")["gaps"] == 1
    rows = {row["name"]: (row["count"], row["incomplete"]) for row in shown.api("stats")["zones"]}
    assert rows["SCOPE::across"] == (0, 1)
    assert shown.row("b") == ["k_sleep 300-500!"]
    (arena,) = shown.api("gauges", subject="memory")["gauges"]
    before, after = [(point["start_ns"] // US, point["end_ns"] // US) for point in arena["points"]]
    assert before[0] == 10 and before[1] < 300 and after == (310, 500)


def test_a_start_tag_begins_a_run_with_nothing_open(tracewire, tmp_path):
    board = running()
    board.add(10, "zpl_scope_enter", 0x100, "boot")
    board.data += b"_zpl_ctf_start__"
    board.add(0, "thread_switched_in", *A)
    board.add(20, "zpl_scope_exit", 0x100, "boot")
    board.add(21, "named_event", "up", 0)
    info = json.loads(tracewire("info", "--json", board.save(tmp_path)).stdout)
    assert [run["events"] for run in info["runs"]] == [2, 3]
    assert (info["incomplete_spans"], info["unmatched_ends"]) == (1, 1)


@pytest.mark.parametrize("numbered", [False, True])
def test_events_in_any_order_are_all_counted_and_alike_live(show, numbered):
    rng, board = random.Random(5), Board(numbered)
    for time in range(6000):
        name = rng.choice(list(board.layouts))
        layout = board.layouts[name][numbered:]
        values = [rng.choice(["x", "y", ""]) if t[-1] == "s" else rng.randrange(3) for _, t in layout]
        board.add(time, name, *values, cpu=rng.randrange(2))
    stored, live = show(board), show(board, live=True)
    live.send(board)
    assert stored.api("info")["events"] == 6000

    def timed(shown):
        return sorted(
            (z["name"], z["count"], z["total_ns"]) for z in shown.api("stats")["zones"] if z["count"]
        )

    assert len(timed(stored)) > 10
    assert timed(live) == timed(stored)


def delayed_tvm():
    board = running()
    board.add(1, "zpl_scope_enter", 0x100, "loop")
    for start, module in (10, "wand"), (20, "sine"), (30, "wand"):
        board.pair(start, start + 8, "zpl_inference", 0x100, 0)
        board.pair(start + 1, start + 3, "zpl_tvm", 0x100, 2, f"tvmgen_{module}_fused_dense")
        board.pair(start + 3, start + 7, "zpl_tvm", 0x100, 4, f"tvmgen_{module}_fused_softmax")
    board.add(50, "zpl_scope_exit", 0x100, "loop")
    return board


@pytest.mark.parametrize("live", [False, True])
def test_delayed_layers_cut_nothing_and_name_their_inference(show, live):
    board = delayed_tvm()
    shown = show(board, "--tvm-model-op-remove-prefix", "tvmgen_[a-z]+_fused_", live=live)
    if live:
        shown.send(board)
    assert shown.row("a") == ["SCOPE::loop 1-50"]
    assert shown.row("a", 1) == [
        "INFERENCE::MODEL0 10-18",
        "INFERENCE::MODEL1 20-28",
        "INFERENCE::MODEL0 30-38",
    ]
    assert shown.row("a: delayed layers")[1:5] == [
        "MODEL0::softmax 13-17",
        "MODEL1::dense 21-23",
        "MODEL1::softmax 23-27",
        "MODEL0::dense 31-33",
    ]


def test_functions_and_objects_are_named_from_the_elf(show, tmp_path):
    source = "namespace dsp { int filter(float x) { return x; } }\nint bus_lock;\n"
    elf = tmp_path / "zephyr.elf"
    flags = [
        "-mthumb",
        "-mcpu=cortex-m4",
        "-mfloat-abi=hard",
        "-mfpu=fpv4-sp-d16",
        "-nostdlib",
        "-fno-exceptions",
    ]
    places = "-Wl,-Ttext=0x1000,-Tbss=0x20000010,-e,0x1000"
    subprocess.run(
        ["arm-none-eabi-g++", *flags, places, "-xc++", "-", "-o", elf], input=source.encode(), check=True
    )
    board = running()
    board.add(10, "func_with_context_enter", 0x1001, *A)
    board.add(11, "zpl_scope_enter", 0x100, "outlives its function")
    board.add(12, "func_with_context_exit", 0x1001, *A)
    board.pair(13, 14, "mutex_lock", LOCK)
    board.add(15, "zpl_scope_exit", 0x100, "outlives its function")
    shown = show(board, "--elf", elf)
    assert shown.row("a: functions") == ["instr::dsp::filter(float) 10-12"]
    tracks = {track["name"]: track for track in shown.api("info")["tracks"]}
    assert tracks["a: functions"]["parent"] == tracks["a"]["id"]
    assert shown.row("a") == ["SCOPE::outlives its function 11-15"]
    assert shown.names("object") == ["bus_lock"]


@pytest.mark.parametrize("seed", range(8))
def test_losing_one_end_of_a_zone_never_makes_a_wrong_span(tracewire, tmp_path, seed):
    """Each zone has a name of its own, so its length tells whether it was paired rightly."""
    rng, board = random.Random(seed), running()
    lengths, whole, now = {}, {}, 0

    def zone(depth):
        nonlocal now
        name, lost = f"z{depth}.{rng.randrange(3)}", rng.choice([None] * 6 + ["enter", "exit"])
        start = now = now + 1
        if lost != "enter":
            board.add(now, "zpl_scope_enter", 0x100, f"{name}@{start}")
        for _ in range(rng.randrange(4) if depth < 4 else 0):
            zone(depth + 1)
        now += 1
        if lost != "exit":
            board.add(now, "zpl_scope_exit", 0x100, f"{name}@{start}")
        lengths[f"SCOPE::{name}@{start}"] = (now - start) * US
        whole[f"SCOPE::{name}@{start}"] = lost is None

    for _ in range(20):
        zone(0)
    zones = json.loads(tracewire("stats", "--json", board.save(tmp_path)).stdout)["zones"]
    timed = {row["name"]: row["total_ns"] for row in zones if row["count"]}
    assert timed == {name: length for name, length in lengths.items() if whole[name]}
