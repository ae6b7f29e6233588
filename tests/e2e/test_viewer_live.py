"""The viewer on a target that is still sending."""

import re

import pytest
from playwright.sync_api import expect

from live import until
from scene import MAIN, US
from wire import Target

pytest_plugins = ["serving", "browsing"]


SECOND = 10**9


class Live:
    """A target that does 300 ms of work in each second."""

    def __init__(self, serve, browse):
        self.target, self.seconds = Target(), 0
        self.zone = self.target.zone("work")
        self.server = serve(self.target, live=True)
        self.viewer = browse(self.server)
        self.target.thread_name(0, MAIN, "main")
        self.target.switch(0, MAIN)

    def work(self, seconds, shown=True):
        for second in range(self.seconds, self.seconds + seconds):
            self.target.begin(second * 1_000_000 + 700_000, self.zone)
            self.target.end((second + 1) * 1_000_000)
        self.seconds += seconds
        self.server.send(self.target)
        if shown:
            self.viewer.wait_for_events(self.target.events)

    def expect_count(self, count):
        expect(self.viewer.stats_row("work").locator("td").nth(2)).to_have_text(str(count))

    def shows_the_edge(self):
        start, end = self.viewer.view()
        return 0 < end - self.seconds * SECOND < (end - start) / 50


@pytest.fixture
def live(serve, browse):
    return Live(serve, browse)


def test_it_waits_then_follows_the_data_and_is_silent_between(live):
    viewer, page = live.viewer, live.viewer.page
    expect(page.get_by_role("status")).to_contain_text("Waiting for data")
    expect(page.get_by_test_id("link")).to_have_text("Connected")

    for seconds in 2, 20:
        live.work(seconds)
        assert live.shows_the_edge()
        assert viewer.pixel("main", (live.seconds - 0.02) * SECOND) == viewer.colour_of("work")
    expect(page.get_by_role("status")).to_be_hidden()
    live.expect_count(22)
    expect(page.get_by_test_id("scope")).to_contain_text("percentiles are approximate")

    def asks_nothing():
        asked = []
        page.once("request", lambda request: asked.append(request))
        page.wait_for_timeout(1000)
        return not asked

    until(asks_nothing)


def test_it_loads_only_the_tail_and_draws_what_a_whole_load_does(live, browse):
    viewer, asked = live.viewer, []
    # Each load of the whole view starts a timer for the next, which must not come between.
    viewer.page.evaluate(
        "() => { const set = setTimeout; window.setTimeout = (act, ms) => ms === 500 ? 0 : set(act, ms) }"
    )
    live.work(6)
    viewer.page.on("request", lambda request: "/timeline" in request.url and asked.append(request.url))

    def loaded_a_tail():
        live.work(1)
        start, end = (int(re.search(rf"{name}_ns=(-?\d+)", asked[-1])[1]) for name in ("start", "end"))
        return end - start < 2 * SECOND

    until(loaded_a_tail)
    live.target.begin(live.seconds * 1_000_000 + 100_000, live.zone)
    live.work(1)
    live.target.end(live.seconds * 1_000_000)
    assert loaded_a_tail()

    def picture(viewer):
        viewer.drawn()
        return viewer.canvas.evaluate("canvas => canvas.toDataURL()")

    assert picture(viewer) == picture(browse(live.server))


def test_the_event_rate_rises_and_falls(live):
    rate = live.viewer.page.get_by_test_id("rate")
    until(lambda: live.work(50) or rate.inner_text() != "0 events/s")
    expect(rate).to_have_text("0 events/s")


def test_a_stopped_viewer_takes_data_only_when_told_to(live, browse):
    viewer = live.viewer
    live.work(2)
    expect(viewer.button("Collect")).to_be_disabled()
    viewer.button("Stop streaming").click()
    expect(viewer.page.get_by_test_id("scope")).to_have_text("Whole trace")
    stopped = viewer.drawn()

    live.work(1, shown=False)
    expect(viewer.page.get_by_test_id("behind")).to_have_text("2 new")
    assert viewer.drawn() == stopped
    viewer.drag(viewer.point("main", 1.9 * SECOND), viewer.point("main", 0.4 * SECOND))
    assert viewer.pixel("main", 2.9 * SECOND) == viewer.colour("outside"), "new queries see the old data"
    live.expect_count(2)
    assert browse(live.server).drawn()["events"] == live.target.events, "another viewer is not stopped"

    viewer.button("Collect").click()
    viewer.wait_for_events(collected := live.target.events)
    assert viewer.pixel("main", 2.98 * SECOND) == viewer.colour_of("work")
    live.expect_count(3)

    live.work(2, shown=False)
    expect(viewer.page.get_by_test_id("behind")).to_have_text("4 new")
    assert viewer.drawn()["events"] == collected
    viewer.button("Start streaming").click()
    live.expect_count(5)


def test_tailing_stops_by_button_or_by_panning_but_not_by_zooming(live):
    viewer = live.viewer
    live.work(10)
    viewer.button("Stop tailing").click()
    stopped = viewer.view()
    live.work(10)
    assert viewer.view() == stopped
    live.expect_count(20)

    viewer.button("Resume tailing").click()
    until(live.shows_the_edge)
    viewer.hover("main", 17 * SECOND)
    viewer.page.mouse.wheel(0, -200)
    viewer.wait_for_view(lambda start, end: end - start < 3 * SECOND)
    live.work(10)
    assert live.shows_the_edge()

    viewer.drag(viewer.point("main", 28 * SECOND), viewer.point("main", 29 * SECOND))
    expect(viewer.button("Resume tailing")).to_be_visible()
    panned = viewer.view()
    live.work(1)
    assert viewer.view() == panned

    viewer.button("Fit all").click()
    viewer.wait_for_view(lambda start, end: start < 0 and end > 31 * SECOND)


def test_an_open_span_fades_out_and_is_solid_once_it_ends(live):
    viewer, target = live.viewer, live.target
    live.work(1)
    target.begin(1_200_000, live.zone)
    target.heartbeat(2_000_000)
    live.work(0)
    viewer.wait_for_view(lambda _, end: end > 2 * SECOND)
    solid = viewer.colour_of("work")
    assert viewer.pixel("main", 1.8 * SECOND) == solid
    assert viewer.pixel("main", 1.99 * SECOND) not in (solid, viewer.colour("surface"))
    viewer.click("main", 1.8 * SECOND)
    expect(viewer.details).to_contain_text("Still open")

    target.end(2_100_000)
    live.work(0)
    viewer.expect_facts(viewer.details, Duration="900 ms")
    assert viewer.pixel("main", 2_090_000 * US) == solid


def test_it_says_when_the_link_and_then_the_server_have_gone(live):
    viewer = live.viewer
    live.work(2)
    colour = viewer.colour_of("work")
    live.server.peer.close()
    expect(viewer.page.get_by_test_id("link")).to_have_text("Waiting")

    live.server.run.stop()
    expect(viewer.page.get_by_role("alert")).to_contain_text("The server has gone")
    expect(viewer.page.get_by_role("alert")).to_contain_text("live.twt")
    assert viewer.pixel("main", 1.98 * SECOND) == colour
