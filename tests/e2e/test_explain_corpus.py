"""Explanations of real tools' captures."""

import json

import pytest

from explaining import by_label, explain, findings, of_kind

MS = 1_000_000


@pytest.mark.parametrize("name", ["stream.psf", "systick.psf", "rtt.bin", "ring_v12.bin"])
def test_the_inversion_and_the_leak_of_freertos(tracewire, corpus, name):
    found = findings(tracewire, corpus / "percepio" / f"freertos_{name}")
    (inversion,), (leak,) = of_kind(found, "priority_inversion"), of_kind(found, "heap_growth")
    assert inversion["about"] == {"thread": "Control", "object": "Bus", "holder": "Logger"}
    assert by_label(inversion["parts"])["blocked on Bus, held by Logger"] == pytest.approx(2 * MS, rel=0.03)
    assert leak["about"]["thread"] == "Logger" and "4 blocks, 656 B" in leak["sentences"][0]


def test_losses_are_a_finding_and_limit_the_others(tracewire, corpus):
    path = corpus / "percepio" / "freertos_drops.psf"
    assert of_kind(findings(tracewire, path), "lost_events")[0]["title"].startswith(
        "Lost events: 224 in 2 gaps"
    )
    assert "A gap may hide a free" in tracewire("explain", path).stdout


@pytest.mark.parametrize(
    "name",
    [
        "percepio/baremetal_stream.psf",
        "zephyr/synchronization-native-4.3/trace",
        "tracy/features/p82.client.bin",
    ],
)
def test_healthy_captures_have_no_finding(tracewire, corpus, name):
    assert findings(tracewire, corpus / name) == []


def test_the_philosophers_wait_but_do_not_deadlock(tracewire, corpus):
    kinds = {one["kind"] for one in findings(tracewire, corpus / "zephyr" / "philosophers-4.3" / "trace")}
    assert kinds == {"priority_inversion", "outlier"}


@pytest.mark.parametrize("protocol", [76, 82])
def test_the_slow_layer_of_the_tracy_pipeline(tracewire, corpus, protocol):
    model = corpus / "tracy" / f"pipeline-p{protocol}" / "model.client.bin"
    worst = findings(tracewire, model)[0]
    assert worst["about"] == {"zone": "inference"} and worst["title"].endswith("in layer")
    result = explain(tracewire, model, "inference")
    assert result["instance"]["args"][0]["text"] in ["frame 13", "frame 38", "frame 63", "frame 88"]
    assert (result["parts"][0]["name"], result["parts"][0]["longest_call"]) == ("layer", 3)
    assert "no thread switches" in result["lacks"][0]
    wait = explain(tracewire, model, "preprocess")["cause"]
    assert wait["label"] == "blocked on tensor pool, held by housekeeping"
    assert wait["details"][0]["label"] == "in trim_pool"


def test_a_frame_is_followed_through_three_services(tracewire, corpus, tmp_path):
    trace = tmp_path / "pipeline.twt"
    tracewire("record", *sorted((corpus / "tracy" / "pipeline-p82").glob("*.client.bin")), "-o", trace)
    rule = "--flow", r"frame=message:frame=(\d+)"
    result = explain(tracewire, trace, "flow:frame", *rule)
    assert result["count"] == 100 and result["instance"]["args"] == [{"name": "id", "text": "88"}]
    assert list(by_label(result["parts"])) == [
        f"in transit from {way}" for way in ["model to encoder", "camera to model"]
    ]
    assert "the sender spent 11.52 ms in inference" in result["sentences"][1]

    rules = "--flow", r"id=text:frame (\d+)", "--flow", "id=value:camera_read"
    result = explain(tracewire, trace, "id", *rules)
    assert result["parts"][0]["label"] == "in inference of model"
    assert "in layer (median: 600.8 µs); call 3 of 4 took 8.235 ms" in result["sentences"][1]


@pytest.mark.parametrize(
    "name",
    [
        "percepio/freertos_drops.psf",
        "percepio/baremetal_stream.psf",
        "zephyr/smp-riscv32-4.3/trace",
        "zephyr/zephelin-scopes-4.3/trace",
        "tracy/pipeline-p76/encoder.client.bin",
    ],
)
def test_every_subject_adds_up_and_agrees_with_its_histogram(tracewire, corpus, tmp_path, name):
    trace = tmp_path / "trace.twt"
    tracewire("convert", corpus / name, "-o", trace)
    explained = 0
    searches = [
        json.loads(tracewire("stats", trace, "--search", letter, "--json").stdout) for letter in "aei"
    ]
    for selector in {subject["selector"] for search in searches for subject in search["subjects"]}:
        whole = json.loads(tracewire("stats", trace, "--zone", selector, "--json").stdout)["all"]
        if whole["count"] > 0:
            result = explain(tracewire, trace, selector)
            assert result["instance"]["duration_ns"] == whole["max"]["duration_ns"]
            assert result["median"]["duration_ns"] == whole["median"]["duration_ns"]
            explained += 1
    assert explained >= 2


def test_sampled_stacks_are_not_said_to_be_lacking(tracewire, corpus):
    text = tracewire("explain", corpus / "zephelin/tef/advanced.json").stdout
    assert "Low stack" in text and "cannot show starvation" in text and "stack marks" not in text


def test_a_frames_wait_is_not_called_work(tracewire, corpus):
    result = explain(tracewire, corpus / "tracy/pipeline-p82/encoder.client.bin", "frame:h264")
    assert [part["label"] for part in result["parts"] if part["kind"] == "own"] == ["outside any zone"]
