"""The viewer's panels for kernels and profiles, against the command line's tables."""

import contextlib
import json

import pytest
from playwright.sync_api import expect

from api_client import Server
from live import Running, until

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.once

HOSTILE = "<b>x"


@pytest.fixture
def view(program, tmp_path):
    with contextlib.ExitStack() as stack:

        def start(path):
            run = stack.enter_context(Running(program, "view", path, "--no-open", "--port", 0, cwd=tmp_path))
            stack.callback(run.stop)
            server = Server(run)
            until(lambda: not server.api("status")["growing"])
            return server

        yield start


@pytest.fixture
def printed(tracewire):
    return lambda *args: json.loads(tracewire(*args, "--json").stdout)


def expect_column(viewer, label, title, numbers):
    table = viewer.page.get_by_role("table", name=label, exact=True)
    expect(table).to_be_visible()
    index = table.locator("th").all_inner_texts().index(title)
    assert numbers
    expect(table.locator(f"td:nth-child({index + 1})")).to_have_text([f"{each:,}" for each in numbers])


def test_a_kernels_panels_have_the_command_lines_figures(view, browse, printed, corpus, tmp_path):
    path = tmp_path / "hostile.psf"
    path.write_bytes(
        (corpus / "percepio" / "freertos_stream.psf").read_bytes().replace(b"IDLE", HOSTILE.encode())
    )
    server = view(path)
    viewer = browse(server)
    tables = {
        name: printed("stats", path, "--table", name)
        for name in ("cpu", "jobs", "wakeups", "objects", "heap")
    }
    for name, table in tables.items():
        body = server.request("/api/table", name=name).body
        assert json.loads(body, parse_float=lambda text: pytest.approx(float(text), rel=1e-5)) == table

    viewer.tab("CPU")
    shares = sorted(tables["cpu"]["threads"] + tables["cpu"]["interrupts"], key=lambda row: -row["cpu_ns"])
    expect_column(viewer, "CPU time", "Entered", [row["count"] for row in shares])
    expect(viewer.page.get_by_role("tabpanel").get_by_text(HOSTILE, exact=True)).to_be_visible()
    viewer.tab("Wakeups")
    expect_column(viewer, "Wakeups", "Count", [row["count"] for row in tables["wakeups"]["wakeups"]])
    viewer.tab("Heap")
    expect_column(
        viewer, "Heaps", "Blocks not freed", [row["unfreed_blocks"] for row in tables["heap"]["heaps"]]
    )
    viewer.tab("Objects")
    others = [row for row in tables["objects"]["objects"] if row["role"] != "mutex"]
    expect_column(viewer, "Objects", "Calls", [row["calls"] for row in others])
    viewer.button("History").first.click()
    calls = server.api("object", track=others[0]["track"])["calls"]
    expect(viewer.page.get_by_label("Calls").locator("td").nth(1)).to_have_text(calls[0]["name"])

    viewer.tab("Jobs")
    jobs = tables["jobs"]["jobs"]
    expect_column(viewer, "Jobs", "Jobs", [row["count"] for row in jobs])
    response = jobs[0]["response"]
    bars = server.api("jobs", track=jobs[0]["track"], measure="response", columns=7)["bars"]
    assert sum(bar["total_ns"] for bar in bars) == response["total_ns"]
    viewer.page.get_by_role("table", name="Jobs").locator(".jump").nth(1).click()
    middle = response["max_at_ns"] - int(server.api("status")["origin_ns"]) + response["max_ns"] / 2
    viewer.wait_for_view(lambda start, end: abs((start + end) / 2 - middle) < 1)
    viewer.page.keyboard.press("m")
    viewer.tab("Wakeups")
    start = response["max_at_ns"]
    within = server.api("table", name="wakeups", start_ns=start, end_ns=start + response["max_ns"])["wakeups"]
    assert within != tables["wakeups"]["wakeups"]
    expect_column(viewer, "Wakeups", "Count", [row["count"] for row in within])


def test_times_count_from_the_origin_and_gaps_are_told(view, browse, corpus):
    server = view(corpus / "percepio" / "freertos_drops.psf")
    plain, moved = (server.api("table", name="threads", origin_ns=origin) for origin in (0, 1000))
    assert moved["threads"] == plain["threads"]
    assert moved["blocked_on"][0]["max_at_ns"] == plain["blocked_on"][0]["max_at_ns"] - 1000
    assert "no table" in server.api("table", status=400, name="other")["error"]
    assert "no track" in server.api("lengths", status=400, track=9999)["error"]
    viewer = browse(server)
    viewer.tab("Threads")
    expect(viewer.page.get_by_role("note")).to_contain_text(f"missing in {plain['gaps']} gap")
    expect(viewer.page.get_by_role("note")).to_contain_text(f"Left out: {plain['left_out']} state")


def test_flame_graph_frames_and_locks_of_a_service(view, browse, printed, corpus):
    path = corpus / "tracy" / "pipeline-p82" / "model.client.bin"
    server = view(path)
    stats = printed("stats", path)
    tree = server.api("flame")["tree"]
    assert {node["name"]: (node["count"], node["self"], node["total"]) for node in tree if node["depth"]} == {
        zone["name"]: (zone["count"], zone["self_ns"], zone["total_ns"]) for zone in stats["zones"]
    }
    (frames,) = stats["frames"]
    bars = server.api("lengths", track=frames["slowest"]["track"], columns=20)["bars"]
    assert max(bar["max_ns"] for bar in bars if bar["complete"]) == frames["max_ns"]

    viewer = browse(server)
    viewer.tab("Frames")
    expect(viewer.page.get_by_label("Frame times")).to_contain_text("longest")
    viewer.tab("Flame graph")
    viewer.page.get_by_role("group", name="Flame graph").get_by_text("layer", exact=True).click()
    expect(viewer.page.get_by_test_id("zoomed")).to_contain_text("400 zones")
    viewer.tab("Locks")
    (lock,) = printed("stats", path, "--table", "objects")["objects"]
    expect_column(viewer, "Locks", "Holds", [lock["holds"]["count"]])


def test_samples_by_function_and_by_line(view, browse, printed, corpus):
    path = corpus / "tracy" / "sampled" / "p82.client.bin"
    viewer = browse(view(path))
    profile = printed("profile", path)
    viewer.tab("Samples")
    expect_column(viewer, "Profile", "Self", [row["self"] for row in profile["functions"][:100]])
    viewer.page.get_by_label("Form").select_option(label="by line")
    expect_column(viewer, "Profile", "Self", [row["self"] for row in profile["lines"][:100]])
