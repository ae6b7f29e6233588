"""The convert command: its formats and its care of files."""

import json
import resource
import signal
import subprocess

import pytest

from converting import MAIN, PacketBoard
from live import until

pytest_plugins = ["convert_fixtures"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def test_a_twt_holds_what_its_input_did(tracewire, trace, folder):
    done = tracewire("convert", trace, "-o", folder / "RUN.TWT", "--json")
    size = (folder / "RUN.TWT").stat().st_size
    assert json.loads(done.stdout) == {
        "output": str(folder / "RUN.TWT"),
        "format": "twt",
        "events": 2,
        "file_bytes": size,
    }
    stats = tracewire("stats", folder / "RUN.TWT", "--json").stdout
    assert stats == tracewire("stats", trace, "--json").stdout
    assert [zone["name"] for zone in json.loads(stats)["zones"]] == ["SCOPE::work"]

    tracewire("convert", folder / "RUN.TWT", "-o", folder / "copy", "--to", "TWT")
    assert (folder / "copy").read_bytes() == (folder / "RUN.TWT").read_bytes()
    assert sorted(path.name for path in folder.iterdir()) == ["RUN.TWT", "copy"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "add -o FILE"),
        (["-o", "x.txt"], "add --to with one of twt, zephelin"),
        (["-o", "x", "--to", "pdf"], "no such format"),
        (["-o", "x.twt", "--trim-metadata"], "for --to zephelin only"),
        (["-o", "x.twt", "--tvm-model-op-remove-prefix", "("], "--tvm-model-op-remove-prefix"),
    ],
)
def test_a_wrong_command_line_writes_nothing(tracewire, trace, folder, options, message):
    assert message in tracewire("convert", trace, *options, status=2, cwd=folder).stderr
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("to", ["twt", "zephelin"])
def test_an_earlier_file_goes_only_for_force_and_success(tracewire, trace, folder, to):
    out = folder / "out"
    out.write_text("earlier")
    command = ["convert", trace, "-o", out, "--to", to]
    assert "add -f" in tracewire(*command, status=1).stderr
    assert "none.tflite" in tracewire(*command, "-f", "--tflm-model-paths", "none.tflite", status=1).stderr
    assert out.read_text() == "earlier"
    tracewire(*command, "-f")
    assert out.read_bytes() != b"earlier"
    assert list(folder.iterdir()) == [out]


def test_an_input_is_never_overwritten(tracewire, trace):
    stream = trace / "channel0_0"
    assert "also an input" in tracewire("convert", stream, "-fo", stream, "--to", "twt", status=2).stderr


@pytest.mark.parametrize("to", ["twt", "zephelin"])
def test_a_full_disk_leaves_no_file(tracewire, tmp_path, folder, to):
    board = PacketBoard()
    for time in range(3000):
        board.pair(2 * time, 2 * time + 1, "zpl_scope", MAIN, f"scope {time**3}")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    source = board.save(tmp_path / "large")
    done = tracewire("convert", source, "-o", "out", "--to", to, status=1, cwd=folder, preexec_fn=limit)
    assert "out: cannot write" in done.stderr
    assert ".part" not in done.stderr
    assert list(folder.iterdir()) == []


def test_an_interrupted_conversion_leaves_no_file(program, trace, folder):
    command = [program, "convert", "-", "-o", folder / "x.twt", "--metadata", trace / "metadata"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write((trace / "channel0_0").read_bytes())
        process.stdin.flush()
        until(lambda: any(path.stat().st_size > 0 for path in folder.iterdir()), lambda: "nothing is written")
        assert not (folder / "x.twt").exists()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0
    assert list(folder.iterdir()) == []


def test_zephelins_tef_needs_ctf_on_disk(tracewire, trace, folder):
    tracewire("convert", trace, "-o", trace / "run.twt")
    (trace / "events.json").write_text('[{"name": "a", "ph": "B", "ts": 1, "pid": 0, "tid": 0}]')
    for source, message in [
        (trace / "run.twt", "is twt"),
        (trace / "events.json", "is tef"),
        ("-", "no file"),
    ]:
        assert (
            message in tracewire("convert", source, "-o", folder / "x", "--to", "zephelin", status=1).stderr
        )
    assert list(folder.iterdir()) == []
