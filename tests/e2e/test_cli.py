"""The command line, and what `info`, `log` and `stats` print."""

import json
import os
import re
import subprocess
import unicodedata

import pytest

from live import Board, Running, messages
from wire import I32, STRING, Target

COMMANDS = ["view", "record", "info", "log", "stats"]
HOSTILE = b"a\x1b[2J\x07\r\n\xc2\x9b\x9b\xff\xe2\x80\xaez"
ESCAPED = r"a\x1b[2J\x07\r\n\u009b\x9b\xff\u202ez"


@pytest.fixture(scope="module")
def folder(tracewire, tmp_path_factory):
    """Holds app.elf, app.bin and app.twt: two runs, of which the first has a gap that cuts a zone."""
    folder = tmp_path_factory.mktemp("app")
    target = Target()
    outer, inner = target.zone("outer", line=10), target.zone("inner", file="src/math.c", line=20)
    frame = target.frame_set("loop", line=30)
    boot, hot = target.log("boot\n", level="debug"), target.log("%d degrees", I32, level="warn", line=40)
    target.irq_name(16, "uart")
    target.write_elf(folder / "app.elf")

    target.event(0, boot)
    for n in range(1, 201):
        target.event(n * 1000, frame)
        target.begin(n * 1000, outer)
        target.begin(n * 1000 + 10, inner)
        target.end(n * 1000 + 10 + n)
        target.end(n * 1000 + 500)
    target.irq_enter(200_600, 16)
    target.irq_exit(200_603, 16)
    target.begin(200_700, outer)
    target.event(200_800, hot, 90)
    target.drop(200_900, 5)
    target.event(200_900, hot, 91)
    target.reset()
    target.event(0, boot)
    (folder / "app.bin").write_bytes(target.take())
    tracewire("record", "app.bin", "--elf", "app.elf", "-o", "app.twt", cwd=folder)
    return folder


@pytest.fixture
def run(tracewire, folder):
    return lambda *args, **options: tracewire(*args, cwd=folder, **options)


def test_version(tracewire):
    assert re.fullmatch(r"tracewire \d+\.\d+\.\d+\n", tracewire("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_manual_has_every_option(tracewire, pytestconfig, command):
    assert f"\n  {command} " in tracewire("--help").stdout
    text = tracewire(command, "--help").stdout
    assert text == tracewire("help", command).stdout
    assert f"Examples:\n  tracewire {command} " in text
    manual = (pytestconfig.rootpath / "docs" / "commands.md").read_text()
    options = re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)", text)
    assert ("", "--json") in options
    assert [
        name for letter, name in options if name not in manual and f"`{letter or name}" not in manual
    ] == []


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "the command is missing"),
        ("veiw app.twt", "veiw: no such command"),
        ("info", "info needs TRACE"),
        ("info app.twt app.bin", "info takes one TRACE, but there are 2"),
        ("info app.twt --port 1", "--port: no such option"),
        ("info -x app.twt", "-x: no such option"),
        ("info app.twt --json=yes", "--json takes no value"),
        ("info app.bin --elf", "--elf needs a value"),
        ("info app.bin --elf=", "--elf needs a value"),
        ("info app.bin --elf a --elf b", "--elf is given twice for one source"),
        ("info app.bin --elf 2=app.elf", "--elf 2=app.elf: no such source"),
        ("info app.bin --format pcap", "--format pcap: no such format; this build reads tracewire"),
        ("info listen:0", "listen:0: never ends"),
        ("log app.twt --level loud", "--level loud: must be trace, debug, info, warn or error"),
        ("log app.twt -o new.twt", "app.twt: is a .twt already"),
        ("record app.bin", "record needs a file to write"),
        ("record app.bin -o -f", "--output needs the name of a file"),
        ("record app.bin -o a -o b", "--output is given twice"),
        ("record app.bin -o new.twt -s 0", "--seconds 0: must be a number"),
        ("record app.bin -o new.twt -s nan", "--seconds nan: must be a number"),
        ("record app.bin -o new.twt -s 5m", "--seconds 5m: must be a number"),
        ("record app.bin app.bin -o new.twt", "app.bin: is given twice"),
        ("record app.bin listen:0 -o new.twt --raw raw", "--raw takes the bytes of one source"),
        ("view app.bin app.twt", "app.twt: is a .twt, which cannot be combined"),
        ("view app.twt --port 65536", "--port 65536: must be a number"),
    ],
)
def test_usage_errors(run, folder, line, words):
    done = run(*line.split(), status=2)
    assert f"tracewire: {words}" in done.stderr
    assert done.stdout == ""
    assert sorted(path.name for path in folder.iterdir()) == ["app.bin", "app.elf", "app.twt"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"hi\n", "no trace in its 3 bytes"),
        (b"hello\n" * 200_000, "no trace in the first 1048576 bytes"),
        (b"\x7fELF" + bytes(60), "is an ELF file"),
    ],
    ids=["empty", "short", "long", "elf"],
)
def test_unusable_input_is_named(tracewire, tmp_path, data, words):
    (tmp_path / "in").write_bytes(data)
    assert tracewire("info", "in", cwd=tmp_path, status=1).stderr.startswith(f"tracewire: in: {words}")
    assert tracewire("stats", "-", input=data, status=1).stderr.startswith(
        f"tracewire: standard input: {words}"
    )


def test_a_named_format_may_start_late(tracewire, tmp_path):
    board = Board(tmp_path / "a.elf")
    data = b"hello\n" * 200_000 + board.say(3)
    done = tracewire("log", "--format", "Tracewire", "--json", "--elf", board.elf, "--", "-", input=data)
    assert messages(done.stdout) == board.said()


@pytest.mark.parametrize("command", ["info", "log", "stats"])
def test_a_raw_capture_and_its_twt_say_the_same(run, command):
    saved = run(command, "app.twt").stdout
    assert saved != ""
    assert run(command, "--elf=app.elf", "app.bin").stdout == re.sub(r", \S+ kB as a \.twt", "", saved)


def test_info(run):
    info = json.loads(run("info", "app.twt", "--json").stdout)
    assert (info["format"], info["events"], info["lost"], info["gaps"]) == ("tracewire", 1007, 5, 1)
    assert {"name": "uart", "kind": "interrupt"}.items() <= info["tracks"][2].items()
    text = run("info", "app.twt").stdout
    assert "Events      1,007\nLost        5 events, 1 gap\n" in text
    assert "Messages    2 debug, 2 warn\n" in text
    assert re.search(r"\n  1  app.bin  tracewire  1,000,000 Hz +0 ns  200.9 ms +1,006 +5  app.elf", text)
    assert re.search(r"\n  1  uart +interrupt +2\n", text)


def test_stats(run):
    done = run("stats", "app.twt")
    assert done.stdout == (
        "Zone       Count     Total      Self       Min      Mean    Median       P99       Max  Location\n"
        "outer        200  100.0 ms  79.90 ms  500.0 µs  500.0 µs  500.0 µs  500.0 µs  500.0 µs  app.c:10\n"
        "inner        200  20.10 ms  20.10 ms  1.000 µs  100.5 µs  100.0 µs  198.0 µs  200.0 µs  math.c:20\n"
        "\n"
        "Interrupt  Count     Total      Self       Min      Mean    Median       P99       Max  Location\n"
        "uart           1  3.000 µs  3.000 µs  3.000 µs  3.000 µs  3.000 µs  3.000 µs  3.000 µs  app.c:1\n"
        "\n"
        "Frame      Count     Total      Self       Min      Mean    Median       P99       Max  Location\n"
        "loop         199  199.0 ms  199.0 ms  1.000 ms  1.000 ms  1.000 ms  1.000 ms  1.000 ms  app.c:30\n"
    )
    assert "left out: 2 incomplete spans" in done.stderr
    inner = json.loads(run("stats", "app.twt", "--json").stdout)["zones"][1]
    keys = [
        "name",
        "file",
        "line",
        "count",
        "total_ns",
        "self_ns",
        "min_ns",
        "mean_ns",
        "median_ns",
        "p99_ns",
    ]
    expected = ["inner", "src/math.c", 20, 200, 20_100_000, 20_100_000, 1000, 100_500, 100_000, 198_000]
    assert [inner[key] for key in keys] == expected


def test_log_puts_gaps_and_restarts_between_the_messages(run):
    second = json.loads(run("info", "app.twt", "--json").stdout)["runs"][1]["start_ns"]
    assert run("log", "app.twt").stdout.splitlines() == [
        "   0.000000000  debug  main          boot",
        "   0.200800000  warn   main          90 degrees",
        "   0.200800000  -----  gap of 100.0 µs: the target dropped events; 5 events lost",
        "   0.200900000  warn   main          91 degrees",
        f"   0.{second}  -----  the target restarted; run 2 begins",
        f"   0.{second}  debug  main          boot",
    ]
    done = run("log", "app.twt", "--json", "--level", "warn")
    assert messages(done.stdout) == [(200_800_000, "90 degrees"), (200_900_000, "91 degrees")]
    assert json.loads(done.stdout.splitlines()[0])["level"] == "warn"
    assert "at 0.200800000 s: gap of 100.0 µs" in done.stderr


@pytest.mark.parametrize("style", [[], ["--json"]], ids=["text", "json"])
def test_a_live_log_reads_as_its_file_does(program, tracewire, tmp_path, style):
    """With a clock that does not divide a second, a late join, losses and restarts."""
    target = Target(hz=72_000_001)
    site = target.log("step %d", I32)
    elf, trace = target.write_elf(tmp_path / "a.elf"), tmp_path / "t.twt"
    target.heartbeat(1 << 40)
    target.take()
    with (
        Running(program, "log", "listen:0", "--elf", elf, "-o", trace, *style) as live,
        live.connect() as peer,
    ):
        for step in range(24):
            if step % 8 == 7:
                target.reset(time=12345)
            if step % 5 == 4:
                target.drop(target.time + 777, step)
            target.event(target.time + step * 1_000_003, site, step)
            peer.sendall(target.take())
            live.out.wait_for(rf"step {step}\b.*\n")
        live.stop()
    assert live.out.text.count("step") == 24
    assert "gap: the target was already running" in (live.err if style else live.out).text
    assert live.out.text == tracewire("log", trace, *style).stdout


def test_an_unfinished_file_is_pointed_out(tracewire, folder, tmp_path):
    (tmp_path / "cut.twt").write_bytes((folder / "app.twt").read_bytes()[:-1])
    assert "the file was not finished" in tracewire("stats", tmp_path / "cut.twt").stderr
    assert "which was not finished" in tracewire("info", tmp_path / "cut.twt").stdout


def test_text_from_a_trace_stays_text(program, tmp_path):
    target = Target()
    zone, log = target.zone(HOSTILE, file=HOSTILE), target.log("%s", STRING)
    target.thread_name(0, 8, HOSTILE)
    target.switch(0, 8)
    target.begin(1, zone)
    target.event(2, log, HOSTILE)
    target.end(3)
    name = os.fsdecode(HOSTILE)
    target.write_elf(tmp_path / f"{name}.elf")
    (tmp_path / name).write_bytes(target.take())

    def printed(*args):
        done = subprocess.run([program, *args, "--elf", f"{name}.elf"], cwd=tmp_path, capture_output=True)
        text = (done.stdout + done.stderr).decode()
        assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} == {"\n"}
        return text

    assert printed("log", name).count(ESCAPED) == 2
    assert printed("stats", name).count(ESCAPED) == 2
    assert printed("info", name).count(ESCAPED) == 3
    assert printed("info", f"{name}.absent").count(ESCAPED) == 1
    assert printed("record", name, "-o", f"{name}.twt").count(ESCAPED) == 1
    (tmp_path / "b.yaml").write_text("zone *: {max: 1 ns}")
    for command in [
        ("explain", name, name),
        ("stats", name, "--search", "a"),
        ("query", name, "SELECT name, file, track_name FROM zones"),
        ("query", name, "SELECT text FROM messages"),
        ("diff", name, f"{name}.twt"),
        ("check", name, "--budgets", "b.yaml"),
        ("convert", name, "-o", f"{name}.csv"),
        ("record", name, "-o", name, "--rotate-seconds", "1", "--level", "info"),
    ]:
        assert r"a\x1b[2J" in printed(*command), command
    for command in ("info", "log", "stats"):
        assert r"a\u001B[2J\u0007\r\n\u009B" in printed(command, name, "--json")


@pytest.mark.parametrize("command", ["info", "log", "stats"])
@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_needs_a_terminal_and_no_veto(program, run, folder, command, no_color, coloured):
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    with Running(program, command, "app.twt", cwd=folder, terminal=True, env=env) as shown:
        shown.wait()
    assert bool(re.search(r"\x1b\[[\d;]*m", shown.out.text)) == coloured  # slow work also draws a meter
    assert "\x1b" not in run(command, "app.twt", env=env).stdout


def test_a_reader_that_leaves_ends_the_log_quietly(program, tracewire, tmp_path):
    board, trace = Board(tmp_path / "a.elf"), tmp_path / "t.twt"
    reader, stdout = os.pipe()
    os.close(reader)
    with Running(program, "log", "listen:0", "--elf", board.elf, "-o", trace, stdout=stdout) as live:
        with live.connect() as peer:
            peer.sendall(board.say(10))
        live.wait()
    assert messages(tracewire("log", trace, "--json").stdout) == board.said()
    with Running(program, "log", trace, stdout=stdout) as later:
        later.wait()
    os.close(stdout)
    assert later.err.text == ""


def test_output_that_cannot_be_written_is_a_failure(program, folder):
    with open("/dev/full", "wb") as full, Running(program, "info", folder / "app.twt", stdout=full) as run:
        run.wait(status=1)
    assert run.err.text == "tracewire: cannot write to standard output: No space left on device\n"
