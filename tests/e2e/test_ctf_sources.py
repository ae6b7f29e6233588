"""CTF as users have it: where its metadata is, how that was saved, and how the bytes arrive."""

import json
import os
import shutil
import signal

import pytest

from ctf_print import TAG, decode
from live import Running, until

TSDL = "zephyr/subsys/tracing/ctf/tsdl/metadata"
HEAD = "typealias integer { size = 8; } := u8;\ntrace { byte_order = le; };\n"
BARE = {name: value for name, value in os.environ.items() if name != "ZEPHYR_BASE"}


@pytest.fixture
def west(corpus, tmp_path):
    """A workspace in which Zephyr and Zephelin each have their part of the metadata."""
    text = (corpus / "zephelin/live/metadata").read_text()
    cut = text.index("typealias floating_point")
    files = {TSDL: text[:cut], "modules/zephelin/zpl/metadata": text[cut:]}
    files["build/CMakeCache.txt"] = f"//Path\r\nZEPHYR_BASE:PATH={tmp_path}/zephyr\r\n"
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "out").mkdir()
    shutil.copyfile(corpus / "zephelin/live/tflm.ctf", tmp_path / "out/run.ctf")
    return tmp_path


def info(tracewire, *args, **options):
    report = json.loads(tracewire("info", "--json", *args, **{"env": BARE, **options}).stdout)
    return report["format"], report["events"], report["gaps"], len(report["runs"])


@pytest.mark.parametrize("source", ["out/run.ctf", "out", "-"])
def test_every_way_to_the_metadata(tracewire, west, source):
    given = {"cwd": west, "input": (west / "out/run.ctf").read_bytes()}
    joined = ["--metadata", TSDL, "--metadata", "1=modules/zephelin/zpl/metadata"]
    for args in (joined, ["--build-dir", "build"], ["--zephyr-base", "zephyr"]):
        assert info(tracewire, source, *args, **given) == ("ctf", 1000, 0, 1)
    assert info(tracewire, source, env={**BARE, "ZEPHYR_BASE": "zephyr"}, **given) == ("ctf", 1000, 0, 1)
    assert "--metadata" in tracewire("info", source, status=1, env=BARE, **given).stderr


def test_the_build_says_whether_zephelin_is_in_it(tracewire, west):
    (west / "modules/zephelin").rename(west / "modules/.elsewhere")
    assert info(tracewire, "out", "--build-dir", "build", cwd=west)[2] > 0
    (west / "build/zephyr_modules.txt").write_text(f'"zephelin":"{west}/modules/.elsewhere":"x"\n')
    assert info(tracewire, "out", "--build-dir", "build", cwd=west) == ("ctf", 1000, 0, 1)


def test_a_dump_takes_the_builds_own_metadata(tracewire, corpus, west):
    folder = corpus / "zephelin/instrumentation-uart"
    shutil.copyfile(folder / "metadata", west / "build/ctf_metadata")
    (west / "build/zephyr").mkdir()
    (west / "build/zephyr/.config").write_text("CONFIG_TRACING_CTF=y\n")
    (west / "dump").write_bytes(b"-*-#" + (folder / "trace.ctf").read_bytes() + b"-*-!\n")
    assert info(tracewire, "dump", "--build-dir", "build", cwd=west)[:3] == ("ctf", 417, 0)
    assert info(tracewire, "out", "--build-dir", "build", cwd=west)[:3] == ("ctf", 1000, 0)


def test_files_beside_a_trace_are_not_streams(program, corpus, tmp_path):
    trace = corpus / "zephyr/philosophers-4.3/trace"
    nested = tmp_path / "board/monday"
    nested.mkdir(parents=True)
    for name in ("metadata", "channel0_0"):
        shutil.copyfile(trace / name, nested / name)
    for name in ("notes.TXT", ".DS_Store", "run.twt", "empty"):
        (nested / name).write_bytes(b"" if name == "empty" else b"something else entirely")
    assert decode(program, tmp_path).timeline == decode(program, trace).timeline


@pytest.mark.parametrize("how", ["metadata", "tag"])
def test_a_live_link_shows_its_tail_and_restarts(program, tracewire, west, how):
    data = (west / "out/run.ctf").read_bytes()
    args = ["--build-dir", "build"] if how == "metadata" else []
    env = {**BARE, "ZEPHYR_BASE": "zephyr"}
    with Running(program, "record", "listen:0", "-o", "run.twt", *args, cwd=west, env=env) as running:
        with running.connect() as link:
            link.sendall((data[5:] if how == "metadata" else b"hello" + TAG + data) + TAG[:7])
            running.err.wait_for("skipped")
            link.sendall(TAG[7:] + data)

            def saved():
                report = json.loads(tracewire("info", west / "run.twt", "--json").stdout)
                return [run["events"] for run in report["runs"]]

            until(lambda: (west / "run.twt").exists() and saved() == [999 + (how == "tag"), 1000], saved)
        running.process.send_signal(signal.SIGINT)
        assert running.process.wait(30) == 0


def test_metadata_as_editors_save_it(program, corpus, tmp_path):
    trace = corpus / "zephyr/zephelin-scopes-4.3/trace"
    text = (trace / "metadata").read_bytes()
    for variant in (b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"), b"// mine\r" + text, text + text):
        (tmp_path / "metadata").write_bytes(variant)
        found = decode(program, trace / "channel0_0", tmp_path / "metadata", 1000)
        assert found.timeline == decode(program, trace).timeline


def event(fields):
    return f"{HEAD}event {{ name = e;\nfields := struct {{ {fields} }}; }};"


DOUBLINGS = "".join(f"struct s{i + 1} {{ struct s{i} a, b; }};" for i in range(28))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (event("u16 a;"), "metadata:4: type `u16` is not declared"),
        (event("u16 a;").replace("\n", "\r\n"), "metadata:4: type `u16`"),
        (event("u8 a"), "metadata:4: expected `;`, found `}`"),
        (event("u8 a[n];"), "metadata:4: the length of `a` is `n`"),
        (event("u8 t; variant <t> { u8 a; } v;"), "metadata:4: the tag of variant `v`"),
        (event("integer { size = 65; } a;"), "metadata:4: `size` is 65, but must be a number from 1 to 64"),
        (event("integer { size = 8; align = 3; } a;"), "a power of two"),
        (HEAD + "/* open", "metadata:3: this comment is never closed"),
        (HEAD + "event { name = a; stream_id = 2; };", "metadata:3: event `a` is of stream 2"),
        ("event { name = a; };", "no `trace` block"),
        ("\x1e{}", "CTF 2"),
        (event("struct {" * 100_000), "deeper than the limit of 32"),
        (event("u8 a" + "[1]" * 100 + ";"), "metadata:4:"),
        (event("struct s0 { u8 a; };" + DOUBLINGS + "struct s28 a;"), "more fields than the limit"),
        (HEAD + " " * (16 << 20), "limit of 16 MiB"),
    ],
    ids=lambda value: value[-30:].strip() or "blank",
)
def test_bad_metadata_is_refused_with_its_place(tracewire, tmp_path, text, message):
    (tmp_path / "metadata").write_bytes(text.encode())
    (tmp_path / "stream").write_bytes(b"1234")
    assert message in tracewire("info", tmp_path, status=1).stderr


def test_lengths_are_found_in_every_scope(program, tmp_path):
    (tmp_path / "metadata").write_text(
        """typealias integer { size = 8; } := unsigned char;
        typedef unsigned char u8, pair[2];
        env { width = 1; };
        variant choice { u8 one; pair two; };
        trace { byte_order = be; packet.header := struct { u8 n; }; };
        stream { event.header := struct { struct { u8 n; } inner; }; };
        event { name = "a b"; context := struct { u8 k; }; fields := struct {
            u8 a[trace.packet.header.n], b[stream.event.header.inner.n], c[k], d[env.width][2];
            enum : u8 { one = 5, two } tag;
            struct { variant choice <tag> v; } s;
        }; };"""
    )
    (tmp_path / "stream").write_bytes(bytes([2, 1, 0, 10, 11, 12, 13, 14, 6, 15, 16]))
    [found] = decode(program, tmp_path).events
    values = [[10, 11], [12], [], [[13, 14]], 6, {"map": ["s76", [15, 16]]}, 0]
    assert [value for _, value, _ in found["fields"]] == values and found["fields"][4][2] == "two"


def test_metadata_given_as_the_trace_is_named(tracewire, corpus):
    for name in ("zephelin/live/metadata", "ctf/traces/2packets/metadata"):
        assert "is CTF metadata" in tracewire("info", corpus / name, status=1).stderr
