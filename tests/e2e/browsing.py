"""Fixtures for the viewer in Chromium. Every wait is for a condition."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from live import PATIENCE, until

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SPAN_PITCH, FIRST_SPAN = 20, 8

expect.set_options(timeout=PATIENCE * 1000)


class Viewer:
    """Places on the timeline are given as a lane's name, a time in nanoseconds, and a depth."""

    def __init__(self, page):
        self.page, self.canvas = page, page.locator("canvas")
        self.tooltip, self.details = page.get_by_role("tooltip"), page.get_by_label("Details")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def lane(self, name):
        return self.page.locator(".gutter").get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def drawn(self):
        """What the canvas shows once it is at rest."""
        read = "canvas => canvas.ariaBusy === 'false' && {...canvas.dataset}"
        return {key: float(value) for key, value in until(lambda: self.canvas.evaluate(read)).items()}

    def view(self):
        drawn = self.drawn()
        return drawn["start"], drawn["end"]

    def wait_for_view(self, condition):
        until(lambda: condition(*self.view()), self.view)
        return self.view()

    def wait_for_events(self, count):
        until(lambda: self.drawn()["events"] == count, self.drawn)

    def x(self, ns):
        (start, end), box = self.view(), self.canvas.bounding_box()
        return box["x"] + box["width"] * (ns - start) / (end - start)

    def point(self, lane, ns, depth=0, dy=None):
        """`dy` counts from the lane's top, or if negative from its bottom."""
        box = self.lane(lane).bounding_box()
        dy = FIRST_SPAN + depth * SPAN_PITCH if dy is None else dy % box["height"]
        return self.x(ns), box["y"] + dy

    def hover(self, *place, **options):
        self.page.mouse.move(*self.point(*place, **options))

    def click(self, *place, **options):
        self.page.mouse.click(*self.point(*place, **options))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def pixels(self, point, width=1, height=1):
        """Device pixels from a point of the page, as #rrggbb."""
        read = """(canvas, [x, y, width, height]) => {
            const box = canvas.getBoundingClientRect(), scale = canvas.width / box.width;
            const [left, top] = [(x - box.x) * scale, (y - box.y) * scale].map(Math.floor);
            return [...canvas.getContext('2d').getImageData(left, top, width, height).data];
        }"""
        data = bytes(self.canvas.evaluate(read, [*point, width, height]))
        return [f"#{data[at : at + 3].hex()}" for at in range(0, len(data), 4)]

    def pixel(self, *place, **options):
        return self.pixels(self.point(*place, **options))[0]

    def colour(self, name):
        read = "(element, name) => getComputedStyle(element).getPropertyValue(name)"
        return self.canvas.evaluate(read, f"--{name}")

    def colour_of(self, name):
        """The swatch beside this name in the statistics."""
        return self.background(self.stats_row(name).locator(".swatch"))

    def background(self, element):
        parts = element.evaluate(r"element => getComputedStyle(element).backgroundColor.match(/\d+/g)")
        return "#" + bytes(map(int, parts)).hex()

    def stats_row(self, name):
        return self.page.locator(".statistics tbody tr").filter(has=self.page.get_by_text(name, exact=True))

    def expect_facts(self, where, **facts):
        for name, value in facts.items():
            term = self.page.locator("dt").get_by_text(name.replace("_", " "), exact=True)
            expect(where.locator(".facts > div").filter(has=term).locator("dd")).to_have_text(value)


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def browse(chromium):
    """Open a server's viewer. An exception in the page or a breach of its policy fails the test."""
    pages, faults = [], []

    def start(server, **options):
        page = chromium.new_page(**{"viewport": {"width": 1400, "height": 900}, **options})
        pages.append(page)
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(server.url)
        viewer = Viewer(page)

        def events():
            return server.api("status", **server.credentials)["events"]

        at_first = events()  # A live trace may grow past it before it is drawn.
        until(lambda: at_first <= viewer.drawn()["events"] <= events(), viewer.drawn)
        return viewer

    yield start
    for page in pages:
        page.close()
    assert faults == []
