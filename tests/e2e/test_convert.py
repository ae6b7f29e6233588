"""The convert command: its formats and its care of files."""

import fcntl
import json
import resource
import signal
import struct
import subprocess
import termios

import pytest

from converting import MAIN, PacketBoard
from live import until
from readers import ROOT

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
        (["-o", "x.twt", "--start", "1"], "twt is always the whole trace"),
        (["-o", "x.json", "--start", "soon"], "must be a time"),
        (["-o", "x.json", "--start", "2us", "--end", "1us"], "must be later"),
        (["-o", "x.ctf", "--start", "1h"], "misses the trace, which is from"),
        (["-o", "x.json", "--track", "nobody"], "matches no track; the trace has '"),
        (["-o", "x.json", "--table", "zones"], "tef has no tables"),
        (["-o", "x.csv", "--table", "cells"], "it has zones, statistics"),
        (["-o", "x.twt", "--tvm-model-op-remove-prefix", "("], "--tvm-model-op-remove-prefix"),
    ],
)
def test_a_wrong_command_line_writes_nothing(tracewire, trace, folder, options, message):
    assert message in tracewire("convert", trace, *options, status=2, cwd=folder).stderr
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("to", ["twt", "zephelin", "perfetto"])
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


def test_a_folder_is_replaced_only_if_it_is_an_export(tracewire, trace, folder):
    out = folder / "run.ctf"
    tracewire("convert", trace, "-o", out)
    assert "add -f" in tracewire("convert", trace, "-o", out, status=1).stderr
    tracewire("convert", trace, "-fo", f"{out}/")
    assert "also an input" in tracewire("convert", out / "stream", "-fo", out, status=2).stderr
    (out / "notes.txt").write_text("mine")
    assert "holds notes.txt" in tracewire("convert", trace, "-fo", out, status=1).stderr
    assert sorted(path.name for path in folder.rglob("*")) == ["metadata", "notes.txt", "run.ctf", "stream"]


@pytest.mark.parametrize("to", ["tef", "ctf"])
def test_a_full_disk_leaves_no_export(tracewire, folder, to):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    source = ROOT / "tests/golden/version-1.twt"
    done = tracewire("convert", source, "-o", "out", "--to", to, status=1, cwd=folder, preexec_fn=limit)
    assert "out: cannot write" in done.stderr
    assert list(folder.iterdir()) == []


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


@pytest.mark.parametrize("name", ["x.json", "x.ctf"])
def test_an_interrupted_export_leaves_nothing(program, trace, folder, name):
    command = [program, "convert", "-", "-o", folder / name, "--metadata", trace / "metadata"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write((trace / "channel0_0").read_bytes())
        process.stdin.flush()
        until(lambda: not struct.unpack("i", fcntl.ioctl(process.stdin, termios.FIONREAD, b"none"))[0])
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0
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
