"""PC sampling of a workload with known shares, in QEMU."""

import re

import pytest

from traced import Traced, line_of

pytestmark = pytest.mark.once


@pytest.mark.parametrize("core, compiler", [("m3", "gcc"), ("m0", "gcc"), ("m33", "clang"), ("rv32", "gcc")])
def test_the_profile_has_the_workload_s_shares(tracewire, tmp_path, core, compiler):
    flags = ["-O2", "-g", "-DTW_BUFFER_SIZE=16384"]
    run = Traced(tracewire, tmp_path, ["sampled.c"], flags, core, compiler)
    profile = run.json("profile")
    assert profile["samples"] > 300 and not profile["has_stacks"]

    def share(count):
        return pytest.approx(100 * count / profile["samples"], abs=2)

    assert [(row["name"], share(row["self"])) for row in profile["functions"][:3]] == [
        ("sixty", 60),
        ("thirty", 30),
        ("ten", 10),
    ]
    lines = {row["line"]: row["self"] for row in profile["lines"] if row["name"] == "sixty"}
    assert share(lines[line_of("sampled.c", "forty of")]) == 40
    assert share(lines[line_of("sampled.c", "twenty of")]) == 20
    assert [node["total"] for node in profile["tree"]] == [row["self"] for row in profile["functions"]]
    if core != "rv32":
        assert share(run.tracks()["timer1_handler"]["events"]) == 10

    text = tracewire("profile", run.stream, "--elf", run.elf).stdout
    assert re.search(r"^sixty +\d+ +(58|59|60|61)\.\d% +sampled\.c$", text, re.MULTILINE)
