"""A traced Linux process, and what its trace holds."""

import contextlib
import json
import os
import subprocess

import linux_wire
from linux_recorder import NATIVE, ROOT
from live import PATIENCE, Running, until

SOURCES = ROOT / "tests" / "linux"
NO_TAIL_CALLS = "-fno-optimize-sibling-calls"


def environment(**options):
    """Port 0, unless a test says otherwise. The limit at exit is one that a busy machine does not reach."""
    options = {"port": 0, "exit_wait": PATIENCE, **options}
    on = {"TRACEWIRE": options.pop("on", "true")}
    quick = {"TSAN_OPTIONS": "atexit_sleep_ms=0"}
    return (
        os.environ | quick | on | {f"TRACEWIRE_{name.upper()}": str(value) for name, value in options.items()}
    )


def preloaded():
    return {"LD_PRELOAD": str(NATIVE.build().folder / "libtracewire-preload.so")}


def run(command, extra=None, **options):
    """Run it to its end, and return the process with the `facts` that it printed."""
    done = subprocess.run(
        command, env=environment(**options) | (extra or {}), capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    done.facts = {line.split()[0]: int(line.split()[-1]) for line in done.stdout.splitlines()}
    return done


def run_until(command, condition, **options):
    """Run a scene that lasts as long as its input, and end it once the condition holds."""
    with Running(*command, stdin=subprocess.PIPE, env=environment(**options)) as scene:
        until(condition, lambda: scene.err.text)
        scene.process.stdin.close()
        scene.wait()


def burn(command, file):
    """Keep it busy until the file has 100 samples."""

    def has_samples():
        records = linux_wire.read(file.read_bytes()).records if file.exists() else []
        return sum(record.kind == linux_wire.SAMPLE for record in records) >= 100

    run_until([*command, "burn"], has_samples, file=file, sample_hz=500)


class Service:
    """The subject under command."""

    def __init__(self, *command, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen([*command, "obey"], env=environment(**options), text=True, **pipes)

    def __enter__(self):
        self.port = self.ask("port")
        self.source = f"tcp:127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_):
        with contextlib.suppress(BrokenPipeError), self.process:
            self.process.kill()

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        numbers = [int(word) for word in self.process.stdout.readline().split()]
        return numbers[0] if len(numbers) == 1 else numbers

    def wait_until_recording(self, is_recording=True):
        until(lambda: self.ask("recording") == is_recording)

    def exit(self):
        """Return what it wrote to stderr."""
        _, errors = self.process.communicate(timeout=2 * PATIENCE)
        assert self.process.returncode == 0, errors
        return errors

    def threads(self):
        return len(os.listdir(f"/proc/{self.process.pid}/task"))


class Trace:
    def __init__(self, tracewire, *paths):
        self.tracewire, self.path = tracewire, paths[0]
        if len(paths) > 1:
            self.path = f"{paths[0]}-joined.twt"
            tracewire("record", *paths, "-o", self.path)
        self.info = json.loads(tracewire("info", self.path, "--json").stdout)

    @property
    def told(self):
        return self.tracewire("log", self.path).stderr

    def zones(self):
        rows = json.loads(self.tracewire("stats", self.path, "--json").stdout)["zones"]
        return {row["name"]: row for row in rows}

    def counts(self):
        return {name: row["count"] for name, row in self.zones().items() if row["count"]}

    def log(self):
        return [json.loads(line) for line in self.tracewire("log", self.path, "--json").stdout.splitlines()]

    def texts(self):
        return [line["text"] for line in self.log()]

    def tracks(self, kind):
        return {track["name"]: track["events"] for track in self.info["tracks"] if track["kind"] == kind}

    def own_events(self):
        """Those that the program recorded, if it recorded no counter."""
        return self.info["events"] - sum(self.tracks("counter").values())

    def is_whole(self):
        return [self.info[key] for key in ("lost", "gaps", "incomplete_spans", "unmatched_ends")] == [0] * 4


def build(recorder, folder, *options):
    """The command that runs the subject. It has no frame pointers and no debug information."""
    link = options or recorder.build().static()
    return [
        *recorder.runner,
        recorder.compile(SOURCES / "subject.c", folder / "subject", NO_TAIL_CALLS, *link),
    ]
