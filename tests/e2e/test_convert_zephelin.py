"""CTF to Zephelin's TEF: equal to the original's where that is right, and right where it is not."""

import json
import random

import pytest

from converting import MAIN, OTHER, START_TAG, PacketBoard, args_of, spans, thread_names
from zephyr_board import Board

pytest_plugins = ["convert_fixtures"]

WAND, SINE = "tvmgen_wand_fused_nn_conv2d", "tvmgen_sine_fused_nn_dense_1"


def assert_same(events, expected):
    assert len(events) == len(expected)
    for event, wanted in zip(events, expected, strict=True):
        near = {"ts": pytest.approx(wanted["ts"], abs=0.001, rel=0)} if "ts" in wanted else {}
        assert event == wanted | near
        assert list(event.get("args") or {}) == list(wanted.get("args") or {})


@pytest.mark.parametrize(
    "name",
    [
        "live/tflm",
        "live/two-models",
        "live/tvm",
        "live/instrumentation",
        "legacy/counter",
        "legacy/synthetic",
    ],
)
def test_the_corpus_converts_as_the_original_converts_it(convert, corpus, name):
    repair = ["--no-repair"] if "instrumentation" in name else []
    events = convert(corpus / "zephelin" / f"{name}.ctf", *repair)
    assert_same(events, json.loads((corpus / "zephelin" / f"{name}.tef.json").read_text()))
    assert convert.said.count("\n") == 1


def test_the_repair_changes_only_the_functions_of_the_corpus(convert, corpus):
    events = convert(corpus / "zephelin/live/instrumentation.ctf")
    expected = json.loads((corpus / "zephelin/live/instrumentation.tef.json").read_text())
    for event in expected:
        if event["name"].startswith("instr::"):
            del event["cat"], event["args"]
    assert_same(events, expected)


def test_a_thread_is_the_payloads_or_else_its_cpus(convert):
    board = PacketBoard()
    board.pair(1, 2, "isr")
    board.pair(1, 2, "isr", cpu=1)
    board.add(3, "thread_switched_out", MAIN, "main")
    board.add(3, "thread_switched_in", OTHER, "worker")
    board.add(4, "thread_switched_in", 0x3000, "worker", cpu=1)
    board.pair(5, 6, "isr", cpu=1)
    board.pair(7, 8, "isr")
    board.pair(9, 10, "zpl_scope", 0x4000, "own")
    board.add(11, "thread_name_set", OTHER, "renamed")
    board.add(12, "thread_create", 0x5000, "worker")
    events = convert(board)
    assert [e["tid"] for e in events if e["ph"] == "B"] == [MAIN, 0, 0x3000, OTHER, 0x4000]
    assert thread_names(events) == [
        (MAIN, "main"),
        (OTHER, "renamed"),
        (0x3000, "worker"),
        (0x5000, "worker"),
    ]


def test_any_bytes_stay_text_and_any_float_is_json(convert):
    board, generator = PacketBoard(), random.Random(1)
    names = [b'"\\</script>\n\x1b\x7f', "żółw 🐢".encode()]
    names += [bytes(generator.randrange(1, 128) for _ in range(31)) for _ in range(50)]
    for time, name in enumerate([*names, b"a\xffb\xc5"]):
        board.add(time, "zpl_scope_enter", MAIN, name)
    for value in (float("inf"), float("nan"), -0.5):
        board.add(99, "zpl_die_temp_event", value)
    events = convert(board)
    expected = [name.decode() for name in names] + ["a\ufffdb\ufffd"]
    assert [e["name"] for e in events if e["ph"] == "B"] == [f"SCOPE::{name}" for name in expected]
    assert [e["args"]["scope_name"] for e in events if e["ph"] == "B"] == expected
    assert [args["die_temp"] for args in args_of(events, "DIE_TEMP")] == [None, None, -0.5]


def test_numbers_of_every_length_are_exact(convert):
    numbers = [10**power + step for power in range(20) for step in (-1, 0)] + [2**64 - 1]
    board = PacketBoard({"big_enter": "u:Q i:i"})
    for number in numbers:
        board.add(1, "big_enter", number, -min(number, 2**31))
    assert [(a["u"], a["i"]) for a in args_of(convert(board), "big")] == [
        (n, -min(n, 2**31)) for n in numbers
    ]


def test_tvm_models_keep_their_numbers_through_a_long_interleaved_trace(convert):
    board, generator, expected, numbers = PacketBoard(), random.Random(2), [], {}

    def inferences(thread):
        while True:
            tag = generator.choice([WAND, SINE, "tvmgen_sine_big_fused_add"])
            yield "zpl_inference_enter", (thread, 0), tag
            for index in range(generator.randrange(1, 4)):
                yield "zpl_tvm_enter", (thread, index, tag + "_x" * index), tag
                yield "zpl_tvm_exit", (thread, index, tag + "_x" * index), tag
            yield "zpl_inference_exit", (thread, 0), tag

    threads = [inferences(thread) for thread in (MAIN, OTHER, 0x3000)]
    time = 0
    while time < 20000 or threads:
        thread = generator.choice(threads)
        name, values, tag = next(thread)
        board.add(time := time + 1, name, *values)
        expected.append(tag)
        if name == "zpl_tvm_enter":
            numbers.setdefault(tag, len(numbers))
        if name == "zpl_inference_exit" and time >= 20000:
            threads.remove(thread)

    events = convert(board)
    assert [e["ts"] for e in events] == list(range(1, time + 1))
    for event, tag in zip(events, expected, strict=True):
        if "tag" in event["args"]:
            assert event["name"].startswith(f"MODEL{numbers[tag]}::{tag}")
        else:
            assert (event["name"], event["args"]["model_id"]) == (
                f"INFERENCE::MODEL{numbers[tag]}",
                numbers[tag],
            )


def test_delayed_layers_belong_to_their_inference_and_strays_to_none(convert):
    board = PacketBoard()
    board.pair(1, 2, "zpl_tflm", MAIN, 0, 7, "ADD", 0, 0)
    board.pair(10, 20, "zpl_inference", MAIN, 0x500)
    board.pair(30, 40, "zpl_inference", MAIN, 0x400)
    board.pair(31, 32, "zpl_tflm", MAIN, 0, 0, "MUL", 0, 0)
    board.pair(41, 42, "zpl_tflm", MAIN, 0, 1, "SUB", 0, 0)
    board.pair(50, 60, "zpl_inference", MAIN, 0)
    board.pair(51, 52, "zpl_tvm", MAIN, 3, "tvmgen_default_fused_add_2")
    board.pair(70, 80, "zpl_inference", MAIN, 0)
    events = convert(board)
    assert [e["name"] for e in events if e["ph"] == "B"] == [e["name"] for e in events if e["ph"] == "E"]
    assert spans(events)[::2] == [
        "B MODEL::ADD_0_7 1",
        "B INFERENCE::MODEL0 10",
        "B INFERENCE::MODEL1 30",
        "B MODEL1::MUL_0_0 31",
        "B MODEL::SUB_0_1 41",
        "B INFERENCE::MODEL2 50",
        "B MODEL2::fused_add_2 51",
        "B INFERENCE::MODEL 70",
    ]


def test_an_inference_that_never_shows_a_layer_loses_no_event(convert):
    board = PacketBoard()
    board.add(0, "zpl_inference_enter", MAIN, 0)
    for time in range(1, 70000, 2):
        board.pair(time, time + 1, "isr")
    assert [e["ts"] for e in convert(board)] == list(range(70001))


@pytest.mark.parametrize(
    ("options", "name", "tag"),
    [
        ([], SINE, "tvmgen_sine_fused_nn_dense"),
        (["--tvm-model-op-remove-prefix", "tvmgen_[a-zA-Z0-9]+_fused_"], "nn_dense_1", "nn_dense"),
        (
            ["--tvm-model-op-remove-prefix=n", "--tvm-model-op-remove-suffix", ""],
            *["tvmge_sie_fused__dese_1"] * 2,
        ),
    ],
)
def test_every_match_of_a_pattern_is_removed(convert, options, name, tag):
    board = PacketBoard()
    board.add(1, "zpl_tvm_enter", MAIN, 3, SINE)
    (event,) = convert(board, *options)
    assert (event["name"], event["args"]["tag"]) == (f"MODEL0::{name}", tag)


def test_the_legacy_layout_names_tvm_layers_as_its_converter_did(convert):
    board = Board()
    board.add(100, "zpl_inference_enter", MAIN, 0)
    board.add(101, "zpl_tvm_enter", MAIN, 3, "tvmgen_default_fused_add_2")
    events = convert(board)
    assert spans(events) == ["B zpl_inference 0", "B MODEL::fused_add_2_3 1"]
    assert events[1]["args"]["tag"] == "tvmgen_default_fused_add_2"


def test_trimming_drops_only_the_samples_after_the_last_span(convert):
    board = PacketBoard()
    board.add(1, "thread_switched_in", MAIN, "main")
    for time in (2, 4):
        board.add(time, "zpl_cpu_load_event", 500)
        board.add(time + 1, "isr_enter")
    board.add(5, "zpl_cpu_load_event", 500)
    board.add(6, "zpl_cpu_load_event", 500)
    assert [e.get("ts") for e in convert(board)] == [2, 3, 4, 5, 5, 6, None]
    assert [e.get("ts") for e in convert(board, "--trim-metadata")] == [2, 3, 4, 5, 5, None]


def test_a_second_run_follows_the_first_and_is_not_inside_it(convert):
    board = PacketBoard()
    board.data += START_TAG
    board.add(5000, "zpl_scope_enter", MAIN, "cut")
    board.pair(5001, 5002, "zpl_scope", MAIN, "first")
    board.data += START_TAG
    board.pair(10, 20, "zpl_scope", MAIN, "second")
    assert spans(convert(board))[2:] == [
        "E SCOPE::first 5002",
        "E SCOPE::cut 5002.1",
        "B SCOPE::second 6002",
        "E SCOPE::second 6012",
    ]
    assert "the target restarted" in convert.said


def test_damage_is_told_and_the_rest_is_converted(convert, corpus, tmp_path):
    live = corpus / "zephelin/live"
    data = (live / "tflm.ctf").read_bytes()
    (tmp_path / "cut.ctf").write_bytes(data[:9000] + data[9001:])
    events = convert(tmp_path / "cut.ctf", "--metadata", live / "metadata")
    expected = json.loads((live / "tflm.tef.json").read_text())
    assert_same(events[-500:], expected[-500:])
    assert "gap" in convert.said


def test_the_metadata_comes_from_the_zephyr_tree(convert, tmp_path):
    board = Board()
    board.pair(1, 2, "isr")
    tsdl = tmp_path / "zephyr/subsys/tracing/ctf/tsdl"
    tsdl.mkdir(parents=True)
    (tsdl / "metadata").write_text(board.metadata())
    (tmp_path / "bare.ctf").write_bytes(board.data)
    assert spans(convert(tmp_path / "bare.ctf", "--zephyr-base", tmp_path / "zephyr")) == [
        "B isr 0",
        "E isr 1",
    ]


def test_inferences_that_always_overlap_all_get_their_numbers(convert):
    board, threads = PacketBoard(), [MAIN, OTHER]
    board.add(0, "zpl_inference_enter", OTHER, 0)
    for time in range(50000):
        board.add(time, "zpl_inference_enter", threads[time % 2], 0)
        board.add(time, "zpl_tvm_enter", threads[1 - time % 2], 0, WAND)
        board.add(time, "zpl_inference_exit", threads[1 - time % 2], 0)
    board.add(50000, "zpl_tvm_enter", OTHER, 0, WAND)
    events = convert(board)
    assert len(events) == board.events
    assert {e["name"] for e in events} == {"INFERENCE::MODEL0", f"MODEL0::{WAND}"}
