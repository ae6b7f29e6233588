"""The statistics, the message list and the trace panel."""

import pytest
from playwright.sync_api import expect

from scene import US, known_target
from wire import I32, Target

pytest_plugins = ["serving", "browsing"]


@pytest.fixture
def viewer(serve, browse):
    return browse(serve(known_target()))


def test_the_statistics_sort_filter_and_lead_to_the_slowest(viewer):
    figures = ["zone", "3", "1.40 ms", "1.40 ms", "200 µs", "467 µs", "200 µs", "1.00 ms", "1.00 ms"]
    expect(viewer.stats_row("inner").locator("td:not(.name)")).to_have_text(figures)
    expect(viewer.page.get_by_test_id("scope")).to_have_text("Whole trace")

    names = viewer.page.locator(".statistics bdi")
    expect(names).to_have_text(["loop", "outer", "inner", "timer", "job"])
    viewer.button("Name").click()
    expect(names).to_have_text(["inner", "job", "loop", "outer", "timer"])
    viewer.button("Name").click()
    viewer.page.get_by_label("Filter", exact=True).fill(" ER ")
    expect(names).to_have_text(["timer", "outer", "inner"])
    viewer.page.get_by_label("Kind").select_option("zones")
    expect(names).to_have_text(["outer", "inner"])

    viewer.stats_row("inner").locator(".jump").click()
    viewer.expect_facts(viewer.details, Start="2 ms", Duration="1 ms")
    viewer.wait_for_view(lambda start, end: (start, end) == (0, 5000 * US))


def test_a_measured_range_has_statistics_of_its_own(viewer):
    ruler = viewer.canvas.bounding_box()["y"] + 10
    viewer.drag((viewer.x(1900 * US), ruler), (viewer.x(1100 * US), ruler))
    expect(viewer.page.locator(".statistics bdi")).to_have_text(["inner"])
    expect(viewer.stats_row("inner").locator(".total_ns")).to_have_text("400 µs")
    length = viewer.details.locator("dd").first.inner_text()
    assert length.endswith(" µs") and float(length[:-3]) == pytest.approx(800, abs=10)

    viewer.click("main", 4200 * US)
    viewer.expect_facts(viewer.details, Track="main")
    viewer.page.keyboard.press("m")
    expect(viewer.page.get_by_test_id("scope")).to_have_text("Spans that start in the measured 4.00 ms")


def test_messages_page_filter_and_lead_to_their_place(serve, browse):
    target = Target()
    note, alarm = target.log("note %d", I32), target.log("alarm %d", I32, level="error", line=9)
    for n in range(250):
        target.event(n // 30 * 1000, alarm if n % 120 == 5 else note, n)
    texts = [f"{'alarm' if n % 120 == 5 else 'note'} {n}" for n in range(250)]
    viewer = browse(serve(target))
    viewer.tab("Messages")
    listed = viewer.page.locator(".messages .text")

    expect(listed).to_have_text(texts[:100])
    expect(viewer.button("Older")).to_be_disabled()
    for button, first in ("Newer", 100), ("Newer", 200), ("Older", 100), ("Newest", 150), ("Older", 50):
        viewer.button(button).click()
        expect(listed).to_have_text(texts[first : first + 100])

    viewer.page.get_by_label("Level").select_option("warn")
    expect(listed).to_have_text(["alarm 5", "alarm 125", "alarm 245"])
    listed.nth(2).click()
    viewer.expect_facts(viewer.details, Time="8 ms", Source="app.c:9")
    viewer.wait_for_view(lambda start, end: (start + end) / 2 == pytest.approx(8000 * US))


def test_the_trace_panel_accounts_for_the_losses(viewer):
    viewer.tab("Trace")
    panel = viewer.page.get_by_role("tabpanel")
    viewer.expect_facts(panel, Duration="10 ms", Lost_events="17", Gaps="1")
    cells = panel.get_by_role("table", name="Runs").locator("td")
    expect(cells).to_contain_text(["Run 1", "app.bin", "1 MHz", "10.0 ms", str(known_target().events), "17"])
    expect(viewer.button("Stop streaming")).to_have_count(0)
