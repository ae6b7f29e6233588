"""What `make demo-linux` runs, and flows in the viewer."""

import json
import signal

import pytest
from playwright.sync_api import expect

from api_client import Server
from linux_recorder import ROOT, run
from live import Running, until
from namespaces import door, network

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.once

PICTURES = 16


def test_the_demo_follows_each_picture(program, tracewire, tmp_path):
    """The services stop recording one by one, so the camera runs dry first, and then only holds its pipe."""
    folder, saved = ROOT / "build" / "pipeline", tmp_path / "demo.twt"
    run(["cmake", "-S", ROOT / "examples" / "pipeline", "-B", folder, "-G", "Ninja"])
    run(["cmake", "--build", folder])
    (tmp_path / "camera").write_text(f"#!/bin/sh\n'{folder}/camera' {PICTURES} && exec sleep 300\n")
    (tmp_path / "camera").chmod(0o755)
    for name in "model", "encoder":
        (tmp_path / name).symlink_to(folder / name)
    script = [ROOT / "tools" / "demo-linux.sh", program, tmp_path, saved, "--no-open"]
    with (
        network("unshare", "--map-root-user") as inside,
        door(inside) as port,
        Running(*inside, *script, "--port", port) as demo,
    ):
        try:
            server = Server(demo)
            until(lambda: sum(flow["count"] for flow in server.api("flows")["flows"]) == PICTURES)
        finally:
            demo.stop(signal.SIGTERM)
        assert not demo.err.is_alive(), "a service has outlived the demo"

    (flow,) = json.loads(tracewire("flows", saved, "--json").stdout)["flows"]
    assert (flow["count"], flow["incomplete"]) == (PICTURES, 0)
    assert flow["hops"][0]["from"] == {"service": "camera", "place": "capture"}
    assert [(hop["to"]["service"], hop["to"]["place"], hop["crosses"]) for hop in flow["hops"]] == [
        ("camera", "publish", "nothing"),
        ("model", "infer", "processes"),
        ("model", "publish", "nothing"),
        ("encoder", "encode", "processes"),
        ("encoder", "write", "nothing"),
    ]
    assert all(hop["min_ns"] > 0 for hop in flow["hops"])
    assert "calibrated at picture 10" in tracewire("log", saved).stdout


def test_a_rule_typed_in_the_viewer_gives_figures_and_arrows(program, corpus, browse):
    folder = corpus / "tracy" / "pipeline-p82"
    sources = [f"{name}.client.bin" for name in ("camera", "model", "encoder")]
    with Running(program, "view", *sources, "--port", 0, "--no-open", cwd=folder) as view:
        view.err.wait_for("all is read")
        server = Server(view)
        viewer = browse(server, viewport={"width": 1400, "height": 1500})
        viewer.tab("Flows")
        field, rows = (
            viewer.page.get_by_label("Add a rule"),
            viewer.page.get_by_label("Flows").locator("tbody tr"),
        )
        field.fill("picture=message:frame")
        field.press("Enter")
        expect(viewer.page.get_by_role("alert")).to_contain_text("put the id in brackets")
        field.fill(rule := r"picture=message:frame=(\d+)")
        field.press("Enter")
        expect(rows).to_have_count(3)
        figures = ["processes", "100", "15.7 µs", "60.2 µs", "2.52 ms", "6.66 ms", "8.86 ms"]
        expect(rows.nth(1).locator("td:not(.wide)")).to_have_text(figures)

        rows.nth(0).locator(".jump").click()
        slowest = max(json.loads((folder / "fleet.expected.json").read_text())["camera_to_encoder_ns"])
        expect(viewer.details).to_contain_text(str(slowest // 1000 / 1000))
        box, accent = viewer.canvas.bounding_box(), viewer.colour("accent")
        lanes = viewer.page.locator(".gutter").get_by_role("button")
        y = sorted(lane.bounding_box()["y"] for lane in lanes.filter(has_text="client.bin").all())[1] + 4

        def has_arrow():
            return accent in viewer.pixels((box["x"], y), int(box["width"]))

        until(has_arrow)
        viewer.page.get_by_label("Arrows", exact=True).uncheck()
        until(lambda: not has_arrow())

        hops = server.api("hops", rules=rule)
        assert (len(hops["hops"]), hops["more"]) == (200, False)
        assert server.api("hops", rules=rule, limit=199)["more"]
        viewer.button(f"Remove {rule}").click()
        expect(rows).to_have_count(0)
        view.stop()
