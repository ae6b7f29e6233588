"""The theme's colours stay apart for people with each kind of colour blindness."""

import itertools
import math
import re

import pytest

import firmware

pytestmark = pytest.mark.once

# On linear RGB, at full severity: Machado, Oliveira and Fernandes, IEEE TVCG 15(6), 2009.
VISIONS = {
    "typical": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "protan": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
    "deutan": [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritan": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}
TO_XYZ = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
SERIES = [f"series-{n}" for n in range(10)]
BOXES, LINES = ["running", "ready", "preempted", "contending"], ["blocked", "sleeping", "suspended"]


def times(matrix, vector):
    return [sum(a * b for a, b in zip(row, vector, strict=True)) for row in matrix]


def xyz(colour, vision="typical"):
    parts = [part / 255 for part in bytes.fromhex(colour)]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return times(TO_XYZ, [min(1, max(0, part)) for part in times(VISIONS[vision], linear)])


def lab(colour, vision):
    shares = [part / sum(row) for part, row in zip(xyz(colour, vision), TO_XYZ, strict=True)]
    x, y, z = (share ** (1 / 3) if share > 0.008856 else 7.787 * share + 16 / 116 for share in shares)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


@pytest.fixture(params=["light", "dark"])
def theme(request):
    light, dark = (firmware.ROOT / "viewer/src/ui/theme.css").read_text().split("[data-theme='dark']")
    return dict(re.findall(r"--([\w-]+): #(\w{6});", light if request.param == "light" else dark))


def test_the_model_confuses_what_such_people_confuse():
    green, orange = "9ccb62", "f2b84f"
    assert math.dist(lab(green, "typical"), lab(orange, "typical")) > 30
    assert math.dist(lab(green, "protan"), lab(orange, "protan")) < 13


@pytest.mark.parametrize(("names", "least"), [(SERIES, 13), (BOXES + LINES, 22)], ids=["series", "states"])
def test_any_two_colours_differ(theme, names, least):
    for vision, (a, b) in itertools.product(VISIONS, itertools.combinations(names, 2)):
        assert math.dist(lab(theme[a], vision), lab(theme[b], vision)) >= least, (vision, a, b)


def test_labels_can_be_read(theme):
    pairs = [("on-series", name) for name in SERIES + BOXES]
    for ink, ground in pairs + [
        (ink, "surface") for ink in ("text", "muted", "accent", "warn-text", "error")
    ]:
        darker, lighter = sorted(xyz(theme[name])[1] + 0.05 for name in (ink, ground))
        assert lighter / darker >= 4.5, (ink, ground)
