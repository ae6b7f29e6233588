"""`info` only counts a foreign trace. It must say just what it would of the same trace, saved."""

import json

import pytest

import firmware

TRACES = [
    "ctf/traces/multi-domains",
    "ctf/traces/barectf3-sensor",
    "zephyr/philosophers-4.3/trace",
    "zephyr/smp-riscv32-4.3/trace",
    "zephyr/zephelin-scopes-4.3/trace",
    "zephelin/live/two-models.ctf",
    "zephelin/tef/tvm_profiler.json",
]


def assert_same_when_saved(tracewire, folder, *source):
    counted = json.loads(tracewire("info", *source, "--json").stdout)
    tracewire("convert", *source, "-o", folder / "saved.twt")
    saved = json.loads(tracewire("info", folder / "saved.twt", "--json").stdout)
    assert (counted.pop("file_bytes"), saved.pop("file_bytes")) == (0, (folder / "saved.twt").stat().st_size)
    assert counted == saved and counted["events"] > 0


@pytest.mark.parametrize("name", TRACES)
def test_the_corpus(tracewire, corpus, tmp_path, name):
    assert_same_when_saved(tracewire, tmp_path, corpus / name)


def test_a_stream_with_gaps_and_resets(tracewire, tmp_path):
    golden = firmware.ROOT / "tests" / "golden"
    run = (golden / "wire-v1.bin").read_bytes()
    (tmp_path / "stream.bin").write_bytes(
        b"".join(run[:cut] + run[cut + 1 :] for cut in range(0, len(run), 90))
    )
    assert_same_when_saved(tracewire, tmp_path, tmp_path / "stream.bin", "--elf", golden / "wire-v1.elf")
