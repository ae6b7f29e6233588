"""The instr:: events of Zephelin's TEF: their names, their repair, and the dump given with -i."""

import random
import re
import shutil

from converting import MAIN, OTHER, PacketBoard, link_firmware, spans, thread_names
from zephyr_board import EVENTS, Board

pytest_plugins = ["convert_fixtures"]

FUNCTION = EVENTS["func_with_context_enter"]


def call(board, time, end, address, thread=(MAIN, "main")):
    board.add(time, f"func_with_context_{end}", address, *thread)


def test_functions_are_named_and_demangled_from_the_first_event(convert, tmp_path):
    source = 'namespace nn { int run(const char *, float) { return 1; } } extern "C" void plain() {}'
    symbols = link_firmware(tmp_path / "fw", source)
    board = PacketBoard()
    for address in (symbols["_ZN2nn3runEPKcf"], symbols["plain"], 0x77):
        board.pair(1, 1, "func_with_context", address, MAIN, "main")
    expected = ["instr::nn::run(char const*, float)", "instr::plain", "instr::0x77"]
    for option in (["--build-dir", "fw"], ["--zephyr-elf-path", "fw/zephyr/zephyr.elf"]):
        assert [e["name"] for e in convert(board, *option) if e["ph"] == "B"] == expected
    (tmp_path / "fw").rename(tmp_path / "build")
    assert [e["name"] for e in convert(board) if e["ph"] == "B"] == expected


def test_orphans_go_and_open_functions_are_closed(convert):
    board = PacketBoard(EVENTS | {"sched_switched_in": FUNCTION})
    call(board, 1, "exit", 0xA)
    call(board, 2, "enter", 0xB)
    call(board, 3, "enter", 0xC, (OTHER, "none-thread"))
    board.add(4, "sched_switched_in", 0, MAIN, "main")
    board.add(5, "zpl_scope_exit", MAIN, "kept")
    events = convert(board)
    assert spans(events) == [
        "B instr::0xb 2",
        "B instr::0xc 3",
        "E SCOPE::kept 5",
        "E instr::0xb 5.1",
        "E instr::0xc 3.1",
    ]
    assert events[1] == {"name": "instr::0xc", "ph": "B", "ts": 3, "pid": 0, "tid": -1}
    assert thread_names(events) == [(MAIN, "main"), (-1, "none-thread")]
    assert "B instr_sched_switchmain 4" in spans(convert(board, "--no-repair"))


def test_a_function_lasts_until_the_span_that_it_began_ends(convert):
    board = PacketBoard()
    call(board, 1, "enter", 0xA)
    call(board, 2, "enter", 0xB)
    board.add(3, "zpl_scope_enter", MAIN, "x")
    call(board, 4, "exit", 0xB)
    call(board, 5, "exit", 0xA)
    board.add(9, "zpl_scope_exit", MAIN, "x")
    call(board, 10, "enter", 0xC)
    board.add(11, "zpl_scope_enter", MAIN, "endless")
    call(board, 12, "exit", 0xC)
    board.pair(20, 21, "zpl_scope", MAIN, "later")
    ends = [span for span in spans(convert(board)) if span.startswith("E instr")]
    assert ends == ["E instr::0xb 9", "E instr::0xa 9", "E instr::0xc 12"]


def test_functions_nest_whatever_is_lost(convert):
    board, generator, stack = PacketBoard(), random.Random(3), []
    for time in range(6000):
        enters = not stack or generator.random() < (0.8 if time < 2500 else 0.4)
        if enters:
            stack.append(generator.randrange(1, 400))
        address = stack[-1] if enters else stack.pop()
        if generator.random() > 0.02:
            call(board, time, "enter" if enters else "exit", address)
    events = [e for e in convert(board) if e["ph"] != "M"]
    begun = []
    for event in events:
        if event["ph"] == "B":
            begun.append(event)
        else:
            begin = begun.pop()
            assert begin["name"] == event["name"]
            assert begin["ts"] <= event["ts"]
    assert begun == []
    assert len(events) > 5000


def test_a_dump_is_merged_by_time(convert, tmp_path):
    timed = "callee:I timestamp:Q thread_id:I thread_name:20s"
    dump = Board(events={"func_entry_with_context": timed, "func_exit_with_context": timed})
    dump.add(0, "func_entry_with_context", 0xA, 10_000, OTHER, "worker")
    dump.add(0, "func_exit_with_context", 0xA, 12_000, OTHER, "worker")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/ctf_metadata").write_text(dump.metadata())
    (tmp_path / "dump.ctf").write_bytes(dump.data)
    for board, origin in [(PacketBoard(), 0), (Board(), 10)]:
        board.pair(11, 15, "zpl_scope", OTHER, "x")
        events = convert(board, "-i", "dump.ctf")
        expected = [("B instr::0xa", 10), ("B SCOPE::x", 11), ("E SCOPE::x", 15), ("E instr::0xa", 15)]
        assert spans(events) == [f"{text} {time - origin}" for text, time in expected]
        assert thread_names(events) == [(OTHER, "worker")]


def test_the_real_dump_alone_keeps_babeltraces_times(convert, corpus, tmp_path):
    folder = corpus / "zephelin/instrumentation-uart"
    (tmp_path / "fw").mkdir()
    shutil.copy(folder / "metadata", tmp_path / "fw/ctf_metadata")
    shutil.copy(folder / "trace.ctf", tmp_path)
    listing = (corpus / "zephelin/instrumentation-uart.txt").read_text()
    entries = re.findall(r"func_entry_with_context: { callee = (\d+),.* timestamp = (\d+)", listing)
    events = convert(None, "-i", "trace.ctf", "--build-dir", "fw")
    begins = [(e["name"], round(e["ts"] * 1000)) for e in events if e["ph"] == "B"]
    assert begins == [(f"instr::{int(callee):#x}", int(time)) for callee, time in entries]
    assert len(begins) == sum(e["ph"] == "E" for e in events) > 100
    assert convert(folder) == events
