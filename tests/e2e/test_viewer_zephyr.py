"""Instants, kernel objects, and the panels for models, memory, load and temperature."""

import json

import pytest
from playwright.sync_api import expect

from zephyr_board import US, Board

pytest_plugins = ["showing", "browsing"]

MAIN, LOCK = 0x100, 0x20000010
STACK, HEAP, SLAB = 0, 1, 3
PLAIN_TABS = [
    "Statistics",
    "Findings",
    "Find zone",
    "CPU",
    "Messages",
    "Search",
    "Budgets",
    "Query",
    "Services",
    "Trace",
]


def started():
    board = Board()
    board.add(0, "thread_switched_in", MAIN, "main")
    return board


def infer(board, start, lengths, model=0x5000):
    board.add(start, "zpl_inference_enter", MAIN, model)
    for index, length in enumerate(lengths):
        board.pair(start, start + length, "zpl_tflm", MAIN, 0, index, "FULLY_CONNECTED", 700 + index, 88)
        start += length
    board.add(start, "zpl_inference_exit", MAIN, model)


def row(viewer, name):
    rows = viewer.page.get_by_role("tabpanel").locator("tr")
    return rows.filter(has=viewer.page.get_by_text(name, exact=True))


def test_instants_show_their_fields_and_stay_text(show, browse):
    board = started()
    board.add(200, "named_event", "<b>tick</b>", 7)
    board.add(400, "mutex_lock_enter", LOCK)
    board.add(400, "mutex_lock_blocking", LOCK)
    board.add(400, "mutex_lock_blocking", LOCK)
    board.add(1000, "mutex_lock_exit", LOCK)
    viewer = browse(show(board))
    tabs = [
        "Statistics",
        "Findings",
        "Find zone",
        "Flame graph",
        "CPU",
        "Threads",
        "Jobs",
        "Wakeups",
        "Locks",
        "Messages",
        "Search",
        "Budgets",
        "Query",
        "Trace",
    ]
    expect(viewer.page.get_by_role("tab")).to_have_text(tabs)

    viewer.hover("main", 200 * US, dy=-6)
    expect(viewer.tooltip.locator("h3")).to_have_text("<b>tick</b>")
    viewer.expect_facts(viewer.tooltip, Time="200 µs", arg0="7")

    mutex = "mutex 0x20000010"
    assert viewer.pixel(mutex, 400 * US, dy=-6) != viewer.pixel(mutex, 450 * US, dy=-6)
    viewer.hover(mutex, 400 * US, dy=-6)
    viewer.expect_facts(viewer.tooltip, caller="main", Also_here="1 more event")
    viewer.click(mutex, 400 * US, dy=-6)
    expect(viewer.details.locator("h3")).to_have_text(["lock blocks", "lock blocks"])


def test_layers_have_their_times_shapes_and_parameters(show, browse, corpus):
    board = started()
    infer(board, 100, [100, 300, 100])
    infer(board, 1000, [100, 900, 500])
    viewer = browse(show(board, "--tflm-model-paths", corpus / "zephelin/models/sine.tflite"))
    viewer.tab("Inferences")
    expect(row(viewer, "MODEL").locator("td")).to_contain_text(["MODEL", "→", "2", "1.00 ms", "1.50 ms"])
    middle = row(viewer, "FULLY_CONNECTED_0_1")
    cells = ["1\xd716 → 1\xd716", "fused_activation_function RELU", "2", "600 µs", "900 µs", "60%"]
    expect(middle.locator("td:not(.name)")).to_have_text(cells)

    middle.locator(".name").click()
    expect(viewer.details.locator("h3").first).to_have_text("Operator 1: FULLY_CONNECTED")
    expect(viewer.details).to_contain_text("16\xd716 int8scale")
    row(viewer, "FULLY_CONNECTED_0_2").locator(".jump").click()
    viewer.expect_facts(viewer.details, Start="2 ms", Duration="500 µs")
    expect(viewer.details).to_contain_text("Operator 2: FULLY_CONNECTED")


def test_a_description_that_may_be_another_models_is_not_shown(show, browse, corpus):
    board = started()
    infer(board, 100, [10, 10, 10])
    infer(board, 200, [20, 20, 20], model=0x6000)
    sine = "--tflm-model-paths", corpus / "zephelin/models/sine.tflite"
    for options, shapes in (sine, ["", ""]), ((*sine, "--tflm-model-ids", "6000"), ["", "1\xd71 → 1\xd71"]):
        viewer = browse(show(board, *options))
        viewer.tab("Inferences")
        expect(viewer.page.locator(".inference .shapes")).to_have_text(shapes)


@pytest.mark.parametrize(
    ("name", "layer", "shapes"),
    [
        ("tflm_profiler", "CONV_2D_0_0", "1x128x3x1 → 1x128x3x8"),
        ("tvm_profiler", "fused_nn_conv2d_add_nn_relu_3", "1x128x3x1 → 1x128x3x8"),
    ],
)
def test_published_tef_brings_its_models_through_a_saved_file(
    show, browse, tracewire, corpus, tmp_path, name, layer, shapes
):
    tracewire("convert", corpus / f"zephelin/tef/{name}.json", "-o", tmp_path / "saved.twt")
    viewer = browse(show(tmp_path / "saved.twt"))
    viewer.tab("Inferences")
    expect(row(viewer, layer).locator(".shapes")).to_have_text(shapes.replace("x", "\xd7"))
    expect(viewer.page.locator(".inference")).to_have_count(1)


def test_static_memory_and_a_malformed_model_in_tef(show, browse, tmp_path):
    meta = {"ph": "M", "cat": "zephyr", "pid": 0, "tid": 0, "ts": 0}
    memory = {"memory_region": "K_HEAP", "memory_addr": 4096, "used": 10, "unused": 30, "for_thread_id": 0}
    layer = {"name": "MODEL::ADD_0_0", "pid": 0, "tid": 1, "args": {"op_idx": 0, "tag": "ADD"}}
    events = [
        {
            **meta,
            "name": "MODEL",
            "args": {"ops": [7, {"index": 0, "op_name": "ADD", "inputs": 3}], "tensors": 1},
        },
        {**meta, "name": "MEMORY", "ts": 5, "args": memory},
        {**meta, "name": "MEMORY::SYMBOLS", "args": {"4096": "pool"}},
        {**meta, "name": "MEMORY::STATICALLY_ASSIGNED_MEM", "args": 43210},
        {**layer, "ph": "B", "ts": 1},
        {**layer, "ph": "E", "ts": 9},
    ]
    (tmp_path / "trace.json").write_text(json.dumps(events))
    viewer = browse(show(tmp_path / "trace.json"))
    viewer.tab("Memory")
    expect(viewer.page.locator(".tools")).to_have_text("Static memory 43,210 B")
    expect(row(viewer, "k_heap pool")).to_contain_text("25%")
    viewer.tab("Inferences")
    expect(row(viewer, "ADD_0_0")).to_contain_text("8.00 µs")


def test_panels_appear_and_follow_as_live_data_comes(show, browse):
    board = started()
    server = show(board, live=True)
    server.send(board)
    viewer = browse(server)
    tabs = viewer.page.get_by_role("tab")
    expect(tabs).to_have_text(PLAIN_TABS)

    board.add(10, "zpl_memory", STACK, 0x20001000, 950, 50, MAIN)
    board.add(20, "zpl_memory", STACK, 0x20001000, 250, 750, MAIN)
    board.add(30, "zpl_memory", SLAB, 0x20002000, 64, 64, 0)
    server.send(board)
    expect(tabs).to_have_text([*PLAIN_TABS[:4], "Memory", *PLAIN_TABS[4:]])
    viewer.tab("Memory")
    stack = row(viewer, "stack of main").locator("td")
    expect(stack).to_have_text(["stack of main", "0x20001000", "250 B", "950 B", "1,000 B", "25%", ""])
    expect(stack.and_(viewer.page.locator(".slow"))).to_have_text("950 B")

    board.add(40, "zpl_memory", HEAP, 0x20003000, 1, 1, 0)
    infer(board, 50, [5, 5])
    for time, load, celsius in (100, 125, 40.5), (200, 900, -3.0), (300, 500, 38.25):
        board.add(time, "zpl_cpu_load_event", load)
        board.add(time, "zpl_die_temp_event", celsius)
    server.send(board)
    regions = ["stack of main", "heap 0x20003000", "slab 0x20002000", "arena"]
    expect(viewer.page.locator(".memory bdi")).to_have_text(regions)
    expect(row(viewer, "arena").locator("td")).to_contain_text(["701 B", "701 B", "88 B in its tail"])

    chart = viewer.page.locator(".chart")
    viewer.tab("CPU load")
    expect(chart.locator("output")).to_have_text("50.0%")
    viewer.expect_facts(chart, Min="12.5%", Max="90.0%", Samples="3")
    line, plot = chart.locator(".line"), chart.locator("svg").bounding_box()
    assert line.bounding_box()["x"] == pytest.approx(plot["x"] + plot["width"] / 3, abs=4)
    viewer.tab("Temperature")
    viewer.expect_facts(chart, Min="-3.0 °C", Max="40.5 °C")
    viewer.tab("Inferences")
    expect(row(viewer, "FULLY_CONNECTED_0_1")).to_contain_text("50%")


def test_the_routes_refuse_bad_parameters(show):
    server = show(started())
    assert "subject must be" in server.api("gauges", status=400, subject="layer")["error"]
    assert "limit" in server.api("instants", status=400, limit=1001)["error"]
