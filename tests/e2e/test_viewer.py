"""The timeline of a finished trace: what is drawn, and how a person moves about in it."""

import pytest
from playwright.sync_api import expect

import firmware
from api_client import Server
from live import Running, until
from scene import MAIN, US, known_target
from wire import I32, STRING, Target

pytest_plugins = ["serving", "browsing"]


@pytest.fixture
def viewer(serve, browse):
    return browse(serve(known_target()))


@pytest.mark.parametrize("scale", [1, 1.5, 2])
def test_spans_are_drawn_where_they_happened_with_sharp_edges(serve, browse, scale):
    viewer = browse(serve(known_target()), device_scale_factor=scale)
    surface, inner = viewer.colour("surface"), viewer.colour_of("inner")
    assert viewer.pixel("main", 4200 * US) == viewer.colour_of("outer")
    assert viewer.pixel("main", 2900 * US, depth=1) == inner
    assert viewer.pixel("main", 3200 * US, depth=1) == surface
    assert viewer.pixel("timer", 3730 * US) == viewer.colour_of("timer")
    assert viewer.pixel("timer", 3800 * US) == surface

    assert viewer.canvas.evaluate("c => c.width") == pytest.approx(
        viewer.canvas.bounding_box()["width"] * scale
    )
    x, y = viewer.point("main", 1600 * US, depth=1)
    edge = viewer.pixels((x - 4 / scale, y), width=8)
    assert edge in ([surface] * count + [inner] * (8 - count) for count in (4, 5))


def test_the_tooltip_tells_of_each_kind_of_thing(viewer):
    viewer.hover("main", 2500 * US, depth=1)
    expect(viewer.tooltip.locator("h3")).to_have_text("inner")
    viewer.expect_facts(viewer.tooltip, Duration="1 ms", Start="2 ms")

    viewer.hover("CPU 0", 6500 * US)
    expect(viewer.tooltip.locator("h3")).to_have_text("worker")

    viewer.hover("level", 5000 * US)
    viewer.expect_facts(viewer.tooltip, Value="30.5", Set_at="4 ms")

    assert viewer.pixel("main", 4500 * US, dy=-5) == viewer.colour("warn")
    viewer.hover("main", 4500 * US, dy=-5)
    expect(viewer.tooltip).to_contain_text("too hot: 91")

    viewer.hover("timer", 9000 * US)
    expect(viewer.tooltip).to_be_hidden()


def test_a_click_shows_the_details(viewer):
    viewer.click("main", 4200 * US)
    facts = {"Duration": "4 ms", "Self time": "2.6 ms", "Start": "1 ms", "Source": "src/app.c:12"}
    viewer.expect_facts(viewer.details, **facts, **{"size": str(2**64 - 1), "result (end)": "-7"})

    viewer.click("main", 2500 * US, depth=1)
    viewer.expect_facts(viewer.details, Compared="5.00× the median of 200 µs")  # noqa: RUF001
    viewer.page.keyboard.press("f")
    viewer.wait_for_view(lambda start, end: (start, end) == (1750 * US, 3250 * US))

    viewer.page.keyboard.press("Escape")
    expect(viewer.details).not_to_contain_text("inner")


def test_a_gap_is_hatched_and_the_span_that_it_cuts_is_incomplete(viewer):
    for lane in "timer", "main", "worker":
        hatching = viewer.pixels(viewer.point(lane, 7300 * US), width=14)
        assert len(set(hatching)) > 1
        assert all(colour[1:3] > colour[3:5] for colour in hatching), "it is red"
    assert set(viewer.pixels(viewer.point("main", 8300 * US), width=14)) == {viewer.colour("surface")}
    viewer.hover("main", 7500 * US)
    expect(viewer.tooltip.locator("h3")).to_have_text("Gap: Dropped")
    viewer.expect_facts(viewer.tooltip, Lost="17 events", Start="7 ms", Duration="1 ms")
    expect(viewer.page.get_by_test_id("lost")).to_have_text("17 lost, 1 gap")

    assert len(set(viewer.pixels(viewer.point("worker", 6800 * US, dy=7), width=14))) > 1
    viewer.click("worker", 6600 * US)
    expect(viewer.details).to_contain_text("Incomplete")
    viewer.expect_facts(viewer.details, At_least="800 µs")


def test_a_counter_shows_its_value_and_range(viewer):
    expect(viewer.lane("level").locator(".value")).to_have_text("20?")
    expect(viewer.lane("level").locator(".range")).to_have_text("10 to 30.5")
    line = viewer.pixel("level", 4700 * US, dy=5.5)
    assert line != viewer.colour("surface")
    assert viewer.pixel("level", 2700 * US, dy=5.5) == viewer.colour("surface")
    assert viewer.pixel("level", 2700 * US, dy=-5.5) == line
    after_the_gap = viewer.pixels(viewer.point("level", 8500 * US, dy=2), height=40)
    assert set(after_the_gap) == {viewer.colour("surface")}, "a lost sample may have changed the value"


def test_merged_samples_keep_their_extremes(serve, browse):
    target = Target()
    noise = target.counter("noise")
    for n in range(20_000):
        target.event(n, noise, {15_000: 100, 5_000: -100}.get(n, n % 21 - 10))
    viewer = browse(serve(target))
    expect(viewer.lane("noise").locator(".range")).to_have_text("-100 to 100")
    line = viewer.pixel("noise", 11_000 * US, dy=23)
    for time, dy, reaches in (15_000, 6, True), (5_000, -6, True), (11_000, 6, False):
        x, y = viewer.point("noise", time * US, dy=dy)
        assert (line in viewer.pixels((x - 2, y), width=5)) == reaches


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(viewer):
    whole = viewer.view()
    x, y = map(round, viewer.point("main", 3000 * US))
    viewer.page.mouse.move(x, y)
    viewer.page.mouse.wheel(0, -400)
    start, end = viewer.wait_for_view(lambda start, end: end - start < 4000 * US)
    assert viewer.x(3000 * US) == pytest.approx(x, abs=2)

    viewer.drag((x, y), (x - 200, y))
    moved = 200 * (end - start) / viewer.canvas.bounding_box()["width"]
    assert viewer.view() == pytest.approx((start + moved, end + moved))

    viewer.button("Fit all").click()
    viewer.wait_for_view(lambda *view: view == pytest.approx(whole))


def test_wasd_moves_the_view_and_typing_does_not(viewer):
    def after(key):
        viewer.page.keyboard.press(key)
        rest = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        return until(lambda: (view := viewer.view(), viewer.page.evaluate(rest))[0] == viewer.view() and view)

    start, end = viewer.view()
    zoomed = after("w")
    assert start < zoomed[0] < zoomed[1] < end
    right = after("d")
    assert right[0] > zoomed[0] and right[1] - right[0] == pytest.approx(zoomed[1] - zoomed[0])
    left = after("a")
    assert left[0] < right[0]
    out = after("s")
    assert out[0] < left[0] < left[1] < out[1]

    viewer.page.get_by_label("Filter", exact=True).focus()
    assert after("w") == out
    expect(viewer.page.get_by_label("Filter", exact=True)).to_have_value("w")


def test_a_rare_long_span_can_be_found_among_merged_ones(serve, browse):
    target = Target()
    tick = target.zone("tick")
    for n in range(30_000):
        target.begin(n * 100, tick)
        target.end(n * 100 + (60 if n == 21_000 else 10 if n < 27_000 else 20))
    server = serve(target)
    viewer = browse(server)
    thread = server.api("info")["tracks"][-1]["name"]

    x, y = viewer.point(thread, 0, dy=6)
    top = viewer.pixels((x, y), width=int(viewer.x(3e9) - x))
    ink = viewer.colour("text")
    flagged = [x + index for index, colour in enumerate(top) if colour == ink]
    assert flagged and all(abs(at - viewer.x(2.1e9)) < 5 for at in flagged)
    assert viewer.pixel(thread, 2.9e9) < viewer.pixel(thread, 0.9e9) < viewer.colour("surface"), "density"

    viewer.page.mouse.dblclick(viewer.x(2.1e9) + 2, y + 6)
    viewer.expect_facts(viewer.details, Duration="60 µs", Start="2.1 s")
    viewer.wait_for_view(lambda start, end: end - start == pytest.approx(90 * US))


def test_runs_share_their_lanes_and_namesakes_in_one_run_do_not(serve, browse):
    target = Target()
    first, second = target.zone("first"), target.zone("second")
    for zone in first, second:
        for thread in 7, 8:
            target.thread_name(0, thread, "twin")
        target.thread_name(0, MAIN, "main")
        for time, thread in (0, 7), (10, 8), (20, MAIN):
            target.switch(time, thread)
        target.begin(1000, zone)
        target.end(4000)
        target.heartbeat(5000)
        target.reset()
    server = serve(target)
    viewer = browse(server)
    expect(viewer.lane("main")).to_have_count(1)
    expect(viewer.lane("twin")).to_have_count(2)

    reset = server.api("info")["runs"][1]["start_ns"]
    assert viewer.pixel("main", 3900 * US) == viewer.colour_of("first")
    assert viewer.pixel("main", reset + 3900 * US) == viewer.colour_of("second")
    x, y = viewer.point("main", reset)
    assert min(viewer.pixels((x - 2, y), width=4)) < "#808080", "a dark line parts the runs"


def test_a_reset_loop_does_not_hide_the_tracks(serve, browse):
    target = Target()
    boot = target.zone("boot")
    for _ in range(300):  # more rows than one request may name
        target.reset()
        target.begin(10, boot)
        target.end(990)
        target.heartbeat(1000)
    server = serve(target)
    viewer = browse(server)
    for time in 10_000 * US, 290_000 * US:
        assert viewer.colour_of("boot") in viewer.pixels(viewer.point("main", time), width=8)
        assert min(viewer.pixels(viewer.point("main", time, dy=-5), width=8)) > "#e0"


def test_lanes_collapse_and_scroll_and_only_those_in_view_are_asked_for(serve, browse):
    target = Target()
    work, deep = target.zone("work"), target.zone("deep")
    for n in range(1, 101):
        target.thread_name(n * 100, n, f"thread {n}")
        target.switch(n * 100, n)
        target.begin(n * 100, work)
        target.begin(n * 100 + 10, deep)
        target.end(n * 100 + 20)
        target.end(n * 100 + 50 + 40 * (n == 90))
    server = serve(target)
    viewer = browse(server)

    tall = viewer.lane("thread 1").bounding_box()["height"]
    viewer.lane("thread 1").click()
    expect(viewer.lane("thread 1")).to_have_attribute("aria-expanded", "false")
    assert viewer.lane("thread 1").bounding_box()["height"] < tall / 2
    assert viewer.pixel("thread 2", 235 * US) == viewer.colour_of("work")

    expect(viewer.lane("thread 90")).to_have_count(0)
    with viewer.page.expect_request(f"**/timeline?*spans.{server.track('thread 90')}.0*") as asked:
        viewer.stats_row("work").locator(".jump").click()
    assert asked.value.url.count("spans.") < 40
    assert viewer.pixel("thread 90", 9085 * US) == viewer.colour_of("work")

    viewer.lane("thread 90").hover()
    viewer.page.mouse.wheel(0, 10_000)
    expect(viewer.lane("thread 100")).to_be_in_viewport()


def test_times_past_what_a_double_holds_stay_exact(serve, browse):
    target = Target(hz=10**9)
    work = target.zone("work")
    target.reset(epoch := 1_700_000_000 * 10**9)
    target.thread_name(epoch, MAIN, "main")
    target.switch(epoch, MAIN)
    target.begin(epoch + 101, work)
    target.end(epoch + 904)
    viewer = browse(serve(target))
    viewer.stats_row("work").locator(".jump").click()
    viewer.expect_facts(viewer.details, Start="101 ns", Duration="803 ns")
    assert viewer.pixel("main", 880) == viewer.colour_of("work")


def test_markup_and_invalid_utf8_stay_text(serve, browse):
    name, shown = b"<img src=x onerror=alert(1)>\xff&amp;", "<img src=x onerror=alert(1)>\ufffd&amp;"
    target = Target()
    zone, log = target.zone(name, {"note": STRING}, file=name), target.log(name + b" %d", I32)
    target.thread_name(0, MAIN, b"<b>\xfe</b>")
    target.switch(0, MAIN)
    target.begin(100, zone, b"<i>\xc3")
    target.event(200, log, 5)
    target.end(900)
    viewer = browse(serve(target))

    viewer.click("<b>\ufffd</b>", 500 * US)
    expect(viewer.tooltip.locator("h3")).to_have_text(shown)
    viewer.expect_facts(viewer.details, Source=f"{shown}:1", note="<i>\ufffd")
    expect(viewer.stats_row(shown)).to_have_count(1)
    viewer.tab("Messages")
    expect(viewer.page.locator(".messages .text")).to_have_text([f"{shown} 5"])
    expect(viewer.page.locator("img[src=x]")).to_have_count(0)


def test_the_theme_follows_the_system_until_it_is_toggled(viewer):
    def ground():
        return viewer.pixel("timer", 500 * US)

    assert ground() == "#ffffff"
    viewer.page.emulate_media(color_scheme="dark")
    until(lambda: ground() < "#303030")
    viewer.button("Light theme").click()
    until(lambda: ground() == "#ffffff")
    viewer.page.reload()
    expect(viewer.button("Dark theme")).to_be_visible()


def test_the_keys_are_explained(viewer):
    viewer.page.keyboard.press("?")
    expect(viewer.page.get_by_role("dialog")).to_contain_text("Zoom to the selection")
    viewer.page.keyboard.press("Escape")
    expect(viewer.page.get_by_role("dialog")).to_be_hidden()


def test_the_address_with_a_token_works(serve, browse):
    viewer = browse(serve(known_target(), "--token", "a b+c&d"))
    assert viewer.pixel("main", 4200 * US) == viewer.colour_of("outer")


def test_the_missed_deadline_of_the_example_firmware_is_one_click_away(program, browse, tmp_path):
    sources = sorted((firmware.ROOT / "examples" / "motor").glob("*.c"))
    elf = firmware.build(tmp_path / "motor.elf", sources, ["-O2", "-DMOTOR_RUN_MS=1500"])
    with Running(program, "view", firmware.run(elf).stream, "--elf", elf, "--no-open", "--port", 0) as run:
        run.err.wait_for("all is read")
        server = Server(run)
        viewer = browse(server)
        (miss,) = server.api("messages", level="error")["messages"]
        viewer.stats_row("control").locator(".jump").click()
        expect(viewer.details.locator(".slow")).to_be_visible()
        viewer.wait_for_view(lambda start, end: start < miss["time_ns"] < end < start + 5000 * US)
        viewer.hover("control", miss["time_ns"] - 300 * US, depth=2)
        expect(viewer.tooltip.locator("h3")).to_have_text("rebuild_gain_table")
        run.stop()
