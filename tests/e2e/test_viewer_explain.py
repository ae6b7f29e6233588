"""The Findings, Explain, Find zone, Search and Messages panels."""

import pytest
from playwright.sync_api import expect

from wire import I32, Target

pytest_plugins = ["browsing", "serving"]
pytestmark = pytest.mark.once

US, TIMER, SLOW = 1000, 24, 200
NAME = "<b>control</b>"


def controller(count=300):
    """A turn each millisecond, which logs. In one, an interrupt takes 700 us."""
    target = Target()
    control, child = target.zone(NAME, {"size": I32}), target.zone("filter", line=2)
    turn, hot = target.log("turn %d", I32), target.log("too hot in %d", I32, level="warn")
    target.irq_name(TIMER, "timer")
    target.thread_name(0, 0, "main")
    target.switch(0, 0)
    for i in range(count):
        start = 1000 * (i + 1)
        target.begin(start, control, i % 2)
        target.begin(start + 5, child)
        target.end(start + 65)
        if i == SLOW:
            target.irq_enter(start + 70, TIMER)
            target.irq_exit(start + 770, TIMER)
        target.end(start + (800 if i == SLOW else 100 + 10 * (i % 2)))
        target.event(start + 900, hot if i % 100 == 50 else turn, i)
    return target


@pytest.fixture
def viewer(serve, browse):
    return browse(serve(controller()))


def expect_view_around(viewer, us):
    viewer.wait_for_view(lambda start, end: start < us * US < end and end - start < 5000 * US)


def test_a_finding_leads_to_its_explanation_and_each_part_to_its_place(viewer):
    viewer.tab("Findings")
    found = viewer.page.get_by_role("list", name="Findings").get_by_role("button")
    expect(found).to_have_text(
        [f"infoOutlier: {NAME} took 800.0 µs, 7 times its median; it lost 700.0 µs in interrupt timer"]
    )
    found.click()
    expect_view_around(viewer, 201_400)
    viewer.button("Open in Explain").click()
    expect(viewer.button("Go to the median")).to_be_visible()
    expect(viewer.page.get_by_role("tabpanel")).to_contain_text(
        "It spent 700.0 µs in interrupt timer (median: none)."
    )
    expect(viewer.page.locator(".account tfoot td")).to_have_text(
        ["in all", "800 µs", "110 µs", "+690 µs", ""]
    )
    viewer.button("in interrupt timer").click()
    viewer.expect_facts(viewer.details, Duration="700 µs", Start="201.07 ms")
    viewer.button("in filter").click()
    viewer.expect_facts(viewer.details, Duration="60 µs", Start="201.005 ms", Track="main")
    viewer.button("Explain this").click()
    expect(viewer.page.get_by_role("tabpanel")).to_contain_text("filter took 60.00 µs at 0.201005 s")


def test_find_zone_groups_and_jumps(viewer):
    viewer.stats_row(NAME).get_by_role("button", name=NAME).click()
    bars = viewer.page.get_by_role("figure").get_by_role("button")
    expect(bars).to_have_count(3)
    bars.last.click()
    viewer.expect_facts(viewer.details, Duration="800 µs", Start="201 ms")
    expect_view_around(viewer, 201_400)
    viewer.page.get_by_label("Group by").select_option(label="by argument size")
    rows = viewer.page.get_by_role("table", name="Groups").locator("tbody tr")
    expect(rows.locator("td:first-child")).to_have_text(["all", "1", "0"])
    rows.nth(1).get_by_role("button").last.click()
    viewer.expect_facts(viewer.details, Duration="110 µs", size="1")
    expect(bars).to_have_count(1)
    viewer.page.get_by_label("Time", exact=True).select_option(label="time on a CPU")
    expect(rows.first.locator("td").last).to_have_text("110 µs")


def test_statistics_rank_by_each_time(viewer):
    for by, names in ("self", ["filter", NAME, "timer"]), ("on CPU", [NAME, "filter", "timer"]):
        viewer.page.get_by_label("Rank by").select_option(label=f"by {by}")
        expect(viewer.page.locator(".statistics tbody bdi")).to_have_text(names)
    expect(viewer.stats_row(NAME).locator(".cpu_ns")).to_have_text("31.5 ms")
    expect(viewer.stats_row(NAME).locator(".total_ns")).to_have_text("32.2 ms")


def test_search_leads_to_messages_and_histograms(viewer):
    viewer.tab("Search")
    box = viewer.page.get_by_label("Search zones and messages")
    box.fill("HOT in 25")
    expect(viewer.page.locator(".messages .text")).to_have_text(["too hot in 250"])
    viewer.page.locator(".messages .text").click()
    expect(viewer.details).to_contain_text("too hot in 250")
    box.fill("filt")
    viewer.button("filter").click()
    expect(viewer.page.get_by_role("figure", name="Histogram of filter")).to_be_visible()


def test_messages_are_filtered_and_keep_in_step_with_the_timeline(viewer):
    viewer.tab("Messages")
    texts = viewer.page.locator(".messages .text")
    viewer.page.get_by_label("Filter", exact=True).fill("50")
    expect(texts).to_have_text([f"too hot in {i}" for i in (50, 150, 250)])
    viewer.page.get_by_label("Filter", exact=True).fill("")
    expect(texts).to_have_count(100)

    viewer.tab("Statistics")
    viewer.stats_row(NAME).locator(".max_ns button").click()
    expect_view_around(viewer, 201_400)
    viewer.tab("Messages")
    in_view = viewer.page.locator(".messages tbody tr:not(.outside) .text")
    expect(in_view).to_have_text([f"turn {i}" for i in range(198, 202)])
    expect(in_view.first).to_be_in_viewport()
    viewer.button("Fit all").click()
    expect(texts.first).to_have_text("turn 0")


def test_a_live_trace_gains_its_finding(serve, browse):
    target = controller()
    frames = target.take_frames()
    server = serve(target, live=True)
    server.peer.sendall(b"".join(frames[: len(frames) // 2]))
    viewer = browse(server)
    viewer.tab("Findings")
    expect(viewer.page.get_by_role("tabpanel")).to_contain_text("No findings.")
    server.peer.sendall(b"".join(frames[len(frames) // 2 :]))
    expect(viewer.page.get_by_role("list", name="Findings")).to_contain_text("in interrupt timer")
