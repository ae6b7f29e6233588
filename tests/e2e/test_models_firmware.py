"""tracewire/models.h and tflm.h, from firmware in QEMU to the viewer's panel. The interpreter is a mock."""

import json

import pytest
from playwright.sync_api import expect

import firmware

pytest_plugins = ["showing", "browsing"]
pytestmark = pytest.mark.once

FOLDER = firmware.ROOT / "tests/firmware/models"


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    elf = tmp_path_factory.mktemp("models") / "models.elf"
    run = firmware.run(firmware.build(elf, [FOLDER / "main.cpp"], ["-O2", f"-I{FOLDER}"]))
    assert run["status"] == 7
    return run.stream, "--elf", elf


def test_layers_are_counted_and_timed(tracewire, ran):
    zones = {zone["name"]: zone for zone in json.loads(tracewire("stats", *ran, "--json").stdout)["zones"]}
    assert {name: zone["count"] for name, zone in zones.items()} == {
        "SCOPE::frame": 2,
        "INFERENCE::MODEL": 2,
        **{f"MODEL::FULLY_CONNECTED_0_{index}": 2 for index in range(3)},
        "INFERENCE::MODEL1": 1,
        **{f"MODEL1::{layer}": 1 for layer in ["IF_0_0", "ADD_1_0", "MUL_1_1", "TANH_0_1"]},
        "INFERENCE::MODEL2": 1,
        "MODEL2::fused_nn_dense_add_1": 1,
        "INFERENCE::MODEL3": 1,
        "MODEL3::tvmgen_wand_fused_nn_softmax": 1,
    }
    for index in range(3):
        layer = zones[f"MODEL::FULLY_CONNECTED_0_{index}"]
        assert layer["mean_ns"] == pytest.approx((index + 1) * 1e6, rel=0.05)


def test_the_panels_show_shapes_and_arenas(show, browse, ran, corpus):
    sine = "--tflm-model-paths", corpus / "zephelin/models/sine.tflite", "--tflm-model-ids", "5000"
    viewer = browse(show(*ran, *sine))
    viewer.tab("Inferences")
    expect(viewer.page.locator(".inference")).to_have_count(4)
    expect(viewer.page.locator(".inference .shapes")).to_have_text(["1\xd71 → 1\xd71", "", "", ""])
    viewer.tab("Memory")
    expect(viewer.page.get_by_role("tabpanel")).to_contain_text("1,520")


def test_a_model_that_cannot_be_read_costs_only_its_description(tracewire, ran, tmp_path):
    done = tracewire("stats", *ran, "--tflm-model-paths", tmp_path / "missing.tflite")
    assert "missing.tflite" in done.stderr
    assert "MODEL::FULLY_CONNECTED_0_2" in done.stdout
