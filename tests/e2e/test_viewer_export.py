"""Exports from the server, and from the viewer's dialog."""

import io
import json
import tarfile

import pytest
from playwright.sync_api import expect

from exporting import ENDINGS
from readers import read_csv
from scene import US, known_target

pytest_plugins = ["browsing", "serving"]


@pytest.mark.parametrize("to", ENDINGS)
def test_a_download_is_what_convert_writes(tracewire, serve, tmp_path, to):
    server, out = serve(known_target()), tmp_path / f"trace{ENDINGS[to]}"
    part = ["--start", "1.3ms", "--end", "7ms", "--track", "main", "--track", "level"]
    done = tracewire("convert", "app.bin", "--elf", "app.elf", "-o", out, "--json", *part, cwd=tmp_path)
    tracks = f"{server.track('main')},{server.track('level')}"
    params = {
        "format": to,
        "origin_ns": 1000 * US,
        "start_ns": 300 * US,
        "end_ns": 6000 * US,
        "tracks": tracks,
    }
    response = server.request("/api/export", **params)
    if to == "ctf":
        with tarfile.open(fileobj=io.BytesIO(response.body)) as archive:
            files = {member.name: archive.extractfile(member).read() for member in archive}
        assert files == {f"trace.ctf/{path.name}": path.read_bytes() for path in out.iterdir()}
    else:
        assert response.body == out.read_bytes()
    assert {"output": str(out), "format": to} | server.api("export/preview", **params) == json.loads(
        done.stdout
    )


def test_a_wrong_request_is_refused(serve):
    server = serve(known_target())
    for params, message in [
        ({}, "format"),
        ({"format": "pdf"}, "must be perfetto"),
        ({"format": "csv", "table": "cells"}, "it has zones"),
        *(({"format": "csv", "tracks": ids}, "must list ids") for ids in ("0", "1-999", "2-1", "1,", "x")),
    ]:
        assert message in server.api("export", status=400, **params)["error"]


@pytest.mark.once
def test_the_dialog_exports_a_selection_of_chosen_tracks(serve, browse):
    viewer = browse(serve(known_target()))
    viewer.click("main", 2500 * US, depth=1)
    expect(viewer.details).to_contain_text("inner")
    viewer.button("Export").click()
    dialog = viewer.page.get_by_role("dialog", name="Export the trace")
    dialog.get_by_label("Format", exact=True).select_option("CSV")
    dialog.get_by_label("Selection").check()
    viewer.button("None").click()
    expect(dialog.get_by_role("status")).to_have_text("No track is chosen.")
    expect(dialog.get_by_role("link", name="Download")).to_have_count(0)
    dialog.get_by_role("checkbox", name="main").check()
    expect(dialog.get_by_role("status")).to_contain_text("2 events")
    expect(dialog).to_contain_text("spans that cross an edge of the range")
    with viewer.page.expect_download() as started:
        dialog.get_by_role("link", name="Download").click()
    assert started.value.suggested_filename == "zones.csv"
    assert [(row["name"], row["start_ns"], row["incomplete"]) for row in read_csv(started.value.path())] == [
        ("outer", "2000000", "clipped"),
        ("inner", "2000000", ""),
    ]
    viewer.page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
