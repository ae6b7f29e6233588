"""The Query, Diff and Budgets panels."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from api_client import Server
from control_loop import control_loop, noisy, save
from live import PATIENCE, Running, until

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.once

NAME = "<b>control</b>"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture(scope="module")
def folder(tracewire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("panels")
    save(tracewire, control_loop(noisy(1), NAME), folder / "before.twt")
    after = noisy(2, mean=110)
    after[700] = 190
    save(tracewire, control_loop(after, NAME), folder / "after.twt")
    (folder / "b.yaml").write_text(
        f"zone {NAME}:\n  max: 150 us\n  median: baseline + 20%\nzone filtre:\n  max: 1 s\n"
    )
    return folder


@pytest.fixture
def start(program, folder):
    with contextlib.ExitStack() as stack:
        yield lambda *args: Server(
            stack.enter_context(Running(program, *args, "--view", "--no-open", "--port", 0, cwd=folder))
        )


def expect_the_slowest(viewer):
    viewer.wait_for_view(lambda start, end: end - start < 2e6)
    expect(viewer.details).to_contain_text(NAME)
    expect(viewer.details).to_contain_text("190 µs")


def test_a_querys_rows_jump_and_a_long_one_is_cancelled(start, browse):
    viewer = browse(start("diff", "before.twt", "after.twt"))
    viewer.tab("Query")
    viewer.button("Run").click()
    first = viewer.page.locator(".answer tbody tr").first
    expect(first.locator("td").first).to_have_text(NAME)
    first.click()
    expect_the_slowest(viewer)

    box, status = viewer.page.get_by_label("SQL"), viewer.page.locator(".refused")
    for filling in "x" * 20_000, "'" * 6000:  # A browser sends an apostrophe as three bytes.
        box.fill("SELECT nope FROM gaps")
        box.press("Control+Enter")
        expect(status).to_contain_text("no such column: nope")
        box.fill(f"SELECT 1 -- {filling}")
        box.press("Control+Enter")
        expect(status).to_contain_text("too long to send from here")
    box.fill(ENDLESS)
    viewer.button("Run").click()
    with viewer.page.expect_request("**/api/references?*slot=query*"):
        viewer.button("Cancel").click()
    expect(status).to_have_text("Cancelled.")


def test_the_server_stops_a_cancelled_query(start):
    server, slot = start("diff", "before.twt", "after.twt"), {"viewer": "v", "slot": "query"}
    server.api("take", "POST", viewer="v")
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(server.request, "/api/query", sql=ENDLESS, serial=1, **slot)
        until(lambda: server.api("references", serial=2, **slot) and endless.done())
        assert endless.result(PATIENCE).status == 409


def test_a_diff_has_both_histograms(start, browse):
    viewer = browse(start("diff", "before.twt", "after.twt"))
    viewer.tab("Diff")
    cells = viewer.page.locator(".answer tbody tr").first.locator("td")
    expect(cells.nth(0)).to_have_text("worse")
    expect(cells.nth(4)).to_have_text("+10.0%")
    before, after = (
        viewer.page.locator(f".histograms .{side} i").first.bounding_box() for side in ("before", "after")
    )
    assert before["x"] < after["x"] and before["height"] > 2
    viewer.button("show").click()
    expect_the_slowest(viewer)
    viewer.page.get_by_label("Threshold").fill("20")
    viewer.page.get_by_label("Threshold").blur()
    expect(viewer.page.locator(".verdict.worse")).to_have_count(0)


def test_budgets_lead_to_their_worst_case(start, browse):
    viewer = browse(start("check", "after.twt", "--budgets", "b.yaml", "--baseline", "before.twt"))
    viewer.tab("Budgets")
    expect(viewer.page.locator(".verdict")).to_have_text(["fail", "unproven", "pass"])
    viewer.button("worst case").first.click()
    expect_the_slowest(viewer)
