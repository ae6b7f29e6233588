"""Arranging tracks, measuring, bookmarks, the address, and work without a mouse."""

import json
import re
import struct

import pytest
from playwright.sync_api import expect

from live import until
from scene import MAIN, US, known_target
from tracy_client import Stream
from wire import Target

pytest_plugins = ["serving", "showing", "browsing"]
pytestmark = pytest.mark.once


def expect_lanes(viewer, *names):
    expect(viewer.page.locator(".lane .name")).to_have_text(names)


def press(viewer, *keys):
    for key in keys:
        viewer.page.keyboard.press(key)


def tool(viewer, action, lane):
    viewer.lane(lane).hover()
    viewer.button(f"{action} {lane}").click()


def test_tracks_are_arranged_and_the_address_brings_all_of_it_back(serve, browse):
    server = serve(known_target())
    viewer = browse(server)
    page = viewer.page
    tool(viewer, "Pin", "level")
    tool(viewer, "Hide", "loop")
    worker, cpu = (viewer.lane(name).bounding_box() for name in ("worker", "CPU 0"))
    viewer.drag((80, worker["y"] + 10), (80, cpu["y"] + 2))
    viewer.lane("timer").click()
    arranged = "level", "app.bin", "worker", "CPU 0", "timer", "main"
    expect_lanes(viewer, *arranged)
    expect(viewer.lane("worker")).to_have_attribute("aria-expanded", "true")  # a drag is no click
    viewer.click("main", 2500 * US, depth=1)
    viewer.expect_facts(viewer.details, Duration="1 ms")
    press(viewer, "b", "m", "f")
    view = viewer.wait_for_view(lambda start, end: end - start < 2000 * US)
    viewer.button("Bookmarks").click()
    page.get_by_label("Name").fill(name := "<b>slow</b>, 100% & #1+")
    press(viewer, "Escape")
    viewer.tab("Trace")
    expect(page).to_have_url(re.compile("panel=Trace.*%231"))

    server.url = page.url
    again = browse(server)
    expect_lanes(again, *arranged)
    assert again.view() == pytest.approx(view, abs=1)
    expect(again.lane("timer")).to_have_attribute("aria-expanded", "false")
    expect(again.page.get_by_role("tab", selected=True)).to_contain_text("Trace")
    expect(again.details.locator("h3")).to_have_text(["inner", "Measured range"])
    press(again, "Escape", "0", "n")
    expect(again.details.locator("h3")).to_have_text(name)
    again.expect_facts(again.details, Start="2 ms", End="3 ms")

    again.page.get_by_role("button", name="1 hidden, 1 pinned, reordered").click()
    again.button("Show loop").click()
    expect(again.lane("loop")).to_have_count(1)
    again.button("Reset the tracks").click()
    expect_lanes(again, "app.bin", "loop", "CPU 0", "timer", "main", "worker", "level")


def test_a_kept_link_opens_and_a_damaged_one_does_no_harm(serve, browse):
    server = serve(known_target())
    url = server.url
    server.url += (
        "#view=1000000,4000000&panel=Messages&range=1200000,1800000&filter=thread,irq&pin=app.bin/counter:level"
        "&hide=app.bin/thread:worker&move=app.bin/interrupt:timer,&bookmark=3500000,3500000,a%2C%20b&later=1"
    )
    viewer = browse(server)
    expect_lanes(viewer, "level", "app.bin", "main", "timer")
    assert viewer.view() == (1000 * US, 4000 * US)
    viewer.expect_facts(viewer.details, Duration="600 µs")

    viewer.page.goto(url + "#view=9,x&span=99,0,1&range=5,1&scroll=NaN&pin=%&move=,,&bookmark=z&panel=None")
    expect_lanes(viewer, "app.bin", "loop", "CPU 0", "timer", "main", "worker", "level")
    viewer.wait_for_view(lambda start, end: start < 0 and end > 10_000 * US)
    expect(viewer.page.get_by_role("alert")).to_have_count(0)

    # A link into a trace with calendar times: so far from this one, a double holds both ends as one.
    viewer.page.goto(url + "#view=1700000000000000000,1700000000000000100")
    viewer.wait_for_view(lambda start, end: 10_000 * US - 50 < start < end < 11_000 * US)
    expect(viewer.page.get_by_role("alert")).to_have_count(0)


def test_a_link_is_followed_although_the_address_was_about_to_be_rewritten(serve, browse):
    viewer = browse(serve(known_target()))
    viewer.page.evaluate("""() => {
        const set = setTimeout;
        window.setTimeout = (act, ms) => ms === 200 ? (window.rewrite = act, 0) : set(act, ms);
    }""")
    toggle = viewer.lane("timer").click
    until(lambda: toggle() or viewer.page.evaluate("'rewrite' in window"))
    viewer.page.evaluate("() => { location.hash = 'view=1000000,4000000'; rewrite() }")
    viewer.wait_for_view(lambda *view: view == (1000 * US, 4000 * US))


def test_the_address_has_every_nanosecond_of_a_calendar_time(serve, browse):
    target = Target(hz=10**9)
    work = target.zone("work")
    target.reset(epoch := 1_700_000_000 * 10**9)
    target.switch(epoch, MAIN)
    target.begin(epoch + 101, work)
    target.end(epoch + 904)
    server = serve(target)
    viewer = browse(server)
    viewer.stats_row("work").locator(".jump").click()
    start = int(server.api("status")["origin_ns"]) + 101
    expect(viewer.page).to_have_url(re.compile(rf"span=\d+,0,{start}$"))
    viewer.page.reload()
    viewer.expect_facts(viewer.details, Start="101 ns", Duration="803 ns")


def test_among_a_thousand_tracks_a_pinned_one_stays_and_any_is_found(show, browse, tmp_path):
    events = []
    for n in range(1, 1001):
        events.append({"ph": "M", "name": "thread_name", "pid": 1, "tid": n, "args": {"name": f"task {n}"}})
        name, length = "first" if n == 1 else "work", 900 if n in (1, 777) else 300
        events.append({"ph": "X", "name": name, "pid": 1, "tid": n, "ts": 0, "dur": length})
    (tmp_path / "many.json").write_text(json.dumps(events))
    viewer = browse(show(tmp_path / "many.json"))
    page, names = viewer.page, viewer.page.locator(".lane.thread .name")
    tool(viewer, "Pin", "task 1")
    viewer.lane("task 2").focus()
    press(viewer, "End")
    expect(viewer.lane("task 1000")).to_be_focused()
    expect(viewer.lane("task 1000")).to_be_in_viewport()
    expect(viewer.lane("task 1")).to_be_in_viewport()
    assert names.count() < 30
    assert viewer.pixel("task 1", 200 * US) == viewer.colour_of("first"), "it is drawn over what scrolls"
    viewer.click("task 1", 200 * US)
    expect(viewer.details.locator("h3")).to_have_text("first")

    press(viewer, "l")
    page.keyboard.type(" TASK 50, task 42 ,-0,-task 42")
    expect(names).to_have_text(["task 1"])
    page.get_by_label("Filter tracks").fill("task 505, TASK 100,-1000")
    expect(names).to_have_text(["task 1", "task 100", "task 505"])
    expect(page.get_by_test_id("arranged")).to_have_text("3 of 1,000 tracks, 1 pinned")
    viewer.stats_row("work").locator(".jump").click()
    expect(page.get_by_label("Filter tracks")).to_have_value("")
    assert viewer.pixel("task 777", 880 * US) == viewer.colour_of("work")


def test_a_measurement_snaps_to_spans_and_reaches_between_two_of_them(serve, browse):
    viewer = browse(serve(known_target()))
    keyboard = viewer.page.keyboard
    keyboard.down("Shift")
    viewer.drag(viewer.point("main", 1185 * US, depth=1), viewer.point("timer", 3765 * US))
    keyboard.up("Shift")
    viewer.expect_facts(viewer.details, Duration="2.55 ms", Start="1.2 ms")
    press(viewer, "Escape")

    viewer.click("main", 1700 * US, depth=1)
    viewer.expect_facts(viewer.details, Start="1.6 ms")
    keyboard.down("Shift")
    viewer.click("timer", 3600 * US)
    keyboard.up("Shift")
    viewer.expect_facts(viewer.details.locator("section").last, Duration="1.9 ms", As_a_period="526.3 Hz")


def test_the_keyboard_alone_reaches_tracks_spans_and_panels(serve, browse):
    viewer = browse(serve(known_target()))
    first = viewer.details.locator("section").first
    press(viewer, "l", "Tab")
    expect(viewer.lane("app.bin")).to_be_focused()
    for name in "loop", "CPU 0", "timer", "main":
        press(viewer, "ArrowDown")
        expect(viewer.lane(name)).to_be_focused()
    for keys, start in (".", "1 ms"), (">", "1.2 ms"), ("m..", "2 ms"), (".,", "1.6 ms"):
        press(viewer, *keys)
        viewer.expect_facts(first, Start=start)
    press(viewer, "Shift+M")
    viewer.expect_facts(viewer.details.locator("section").last, Duration="400 µs")
    press(viewer, "<")
    expect(first.locator("h3")).to_have_text("outer")

    press(viewer, "Shift+ArrowUp", "Shift+ArrowUp")
    expect_lanes(viewer, "app.bin", "loop", "main", "CPU 0", "timer", "worker", "level")
    press(viewer, "k")
    expect(viewer.page.locator(".lane").first).to_be_focused()
    press(viewer, "h")
    expect_lanes(viewer, "app.bin", "loop", "CPU 0", "timer", "worker", "level")
    press(viewer, "h")
    expect(viewer.page.get_by_role("status")).to_contain_text("Every track is hidden")

    before = viewer.view()
    viewer.page.get_by_role("tab", selected=True).focus()
    press(viewer, "ArrowLeft")
    expect(viewer.page.get_by_role("tab", name="Trace", selected=True)).to_be_focused()
    assert viewer.view() == before


def test_steps_miss_no_span_however_near_or_far_the_next_is(serve, browse):
    target = Target(hz=10**9)
    work = target.zone("work")
    target.switch(0, MAIN)
    starts = [10, 12, 14, 4200, 4203, 1_100_000, 1_100_002, 5 * 10**9, 5 * 10**9 + 2]
    for start in starts:
        target.begin(start, work)
        target.end(start + 2)
    viewer = browse(serve(target))
    viewer.page.locator(".lane.thread").focus()
    for key, order in (".", starts), (",", starts[-2::-1]):
        for start in order:
            press(viewer, key)
            expect(viewer.page).to_have_url(re.compile(rf"span=\d+,0,{start}$"))


def test_a_gaps_badge_leaves_the_run_its_label(serve, browse):
    target = Target()
    target.zone("unused")
    target.switch(0, MAIN)
    target.drop(300, 5)
    target.heartbeat(10_000)
    viewer = browse(serve(target))
    x, y = viewer.point("app.bin", 0, dy=6)
    red = viewer.colour("error")
    badge_end = max(at for at, pixel in enumerate(viewer.pixels((x, y), width=300)) if pixel == red)
    beyond = viewer.pixels((x + badge_end + 3, y + 3), width=36, height=9)
    assert sum(pixel < "#b0" for pixel in beyond) > 20
    assert all(pixel > "#e0" for pixel in viewer.pixels((x + badge_end + 2, y + 1), width=3, height=12))


def test_samples_are_drawn_and_add_up_to_the_profile(show, browse, corpus):
    server = show(corpus / "tracy" / "sampled" / "p82.client.bin")
    info, track = server.api("info"), server.track("Main thread samples")
    profile = server.api("profile", track=track)
    whole = {"start_ns": info["start_ns"], "end_ns": info["end_ns"] + 1}
    for columns in 16_000, 1:
        resolution = (whole["end_ns"] - whole["start_ns"]) // columns + 1
        head, numbers = server.timeline(f"samples.{track}", resolution_ns=resolution, **whole)
        assert sum(numbers[2::4]) == profile["samples"] > 0
    hottest = profile["functions"][0]["name"]
    assert head["sites"][str(int(numbers[3]))] in {row["name"] for row in profile["functions"][:2]}

    head, numbers = server.timeline(f"samples.{track}", resolution_ns=200 * US, **whole)
    time = next(
        at
        for at, site in zip(numbers[::4], numbers[3::4], strict=True)
        if head["sites"][str(int(site))] == hottest
    )
    server.url += f"#view={int(time) - 100 * US},{int(time) + 100 * US}"
    viewer = browse(server)
    assert viewer.pixel("Main thread samples", time, dy=6) != viewer.colour("surface")
    assert viewer.pixel("Main thread samples", time + 5 * US, dy=6) == viewer.colour("surface")
    viewer.hover("Main thread samples", time, dy=6)
    expect(viewer.tooltip.locator("h3")).to_have_text(hottest)


def test_a_thing_has_one_colour_on_the_timeline_and_in_every_panel(show, browse, corpus):
    server = show(corpus / "percepio" / "freertos_stream.psf")
    viewer = browse(server, viewport={"width": 1400, "height": 1100})
    for panel, lane, row, mark in (
        ("CPU", "Timer0", "Timer0", ".swatch"),
        ("Statistics", "Timer0", "Timer0", ".swatch"),
        ("Intervals", "Write", "Write", ".swatch"),
        ("States", "Mode", "Idle", ".meter i"),
    ):
        _, start, end, _ = next(span for span in server.spans(lane) if span[0] == row)
        viewer.page.goto(f"{server.url}#view={start},{end}&panel={panel}")
        viewer.wait_for_view(lambda *view, wanted=(start, end): view == wanted)
        shown = viewer.page.get_by_role("tabpanel").locator("tr", has_text=row).locator(mark).last
        assert viewer.pixel(lane, start + 0.9 * (end - start)) == viewer.background(shown), panel


def test_blocks_that_were_not_freed_are_listed_by_their_stacks(show, browse, corpus, tmp_path):
    stream = Stream(corpus)
    stream.thread(5)
    outer, parse, reply = map(stream.address, ["serve", "parse<T>", "reply"])
    for n, (inner, size) in enumerate([(parse, 100), (parse, 200), (reply, 50)]):
        stream.add("CallstackPayload", struct.pack("<2Q", inner, outer))
        stream.add("CallstackSerial")
        stream.add("MemAllocCallstack", time=1000 * (n + 1), thread=5, ptr=4096 * (n + 1), size=size)
    stream.items += [item for address in stream.texts for item in stream.answer(10, address)]
    (tmp_path / "leaks.bin").write_bytes(stream.recording())
    viewer = browse(show(tmp_path / "leaks.bin"))
    viewer.tab("Heap")
    table = viewer.page.get_by_role("table", name="Not freed, by stack")
    expect(table.locator("summary")).to_have_text(["parse<T> \u2039 serve", "reply \u2039 serve"])
    expect(table.locator("td.number")).to_have_text(["2", "300 B", "1", "50 B"])
