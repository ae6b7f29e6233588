"""What a Linux process records to a file, on both CPUs and under TSan, whatever it does meanwhile."""

import os
import shutil
import signal
import struct
import subprocess
import sys
from collections import Counter

import pytest

import linux
import linux_wire
from api_client import Server
from limits import LIMITS
from linux_recorder import AARCH64, NATIVE, TSAN
from linux_subject import NO_TAIL_CALLS, SOURCES, Service, Trace, build, burn, preloaded, run, run_until
from live import Running, until

pytest_plugins = ["linux_fixtures"]

pytestmark = pytest.mark.once


@pytest.fixture(scope="session", params=[NATIVE, AARCH64, TSAN], ids=lambda recorder: recorder.name)
def any_subject(request, tmp_path_factory):
    if request.param is NATIVE:
        return request.getfixturevalue("subject")
    command = build(request.param, tmp_path_factory.mktemp(request.param.name))
    return ["setarch", "-R", *command] if request.param is TSAN else command  # it needs a fixed address space


def args_of(entries):
    return {entry["name"]: entry["text"] for entry in entries}


def test_every_kind_of_event(any_subject, tracewire, file):
    slept = run([*any_subject, "features"], file=file).facts["slept"]
    trace = Trace(tracewire, file)
    assert trace.is_whole() and trace.told == ""
    assert [(line["level"], line["text"]) for line in trace.log()] == [
        ("info", "-1 -5000000000 18446744073709551615 ff 2.50 text c"),
        ("warn", "abc|ab|  pad|0x1234|100%"),
        ("error", "made %s already"),
        ("debug", "x" * 2000 + "…"),
    ]
    assert trace.counts() == {"layer 0": 1, "layer 1": 1, "layer 2": 1, "read": 3, "sleep": 1, "request": 1}
    assert trace.zones()["sleep"]["total_ns"] >= slept * 0.999
    assert trace.tracks("frames") == {"Frame": 3, "audio": 3}
    assert trace.tracks("counter").items() >= {"depth": 3, "gain": 3}.items()
    assert "a consumer with a long name" in trace.tracks("thread")


def test_arguments_notes_states_and_lock_waits(subject, program, file):
    run([*subject, "features"], file=file)
    data = file.read_bytes()
    _, start, *_ = linux_wire.packets(data)
    tick, _, rate = struct.unpack_from("<QQQ", start.payload)
    last_begin = [found for found in linux_wire.read(data).records if found.kind == linux_wire.ZONE_BEGIN][-1]
    sleep_start = (last_begin.time - tick) * 10**9 // rate + 1000
    with Running(program, "view", file, "--no-open", "--port", 0) as viewer:
        server = Server(viewer)
        viewer.err.wait_for("all is read")

        def spans(track, depth=0):
            where, end = {"track": server.track(track), "depth": depth}, server.api("info")["end_ns"]
            _, numbers = server.timeline(
                "spans.{track}.{depth}".format(**where), start_ns=0, end_ns=end + 1, resolution_ns=end // 1000
            )
            return [server.api("span", time_ns=int(start), **where)["span"] for start in numbers[::8]]

        calls = [
            (call["name"], args_of(call["args"]))
            for call in server.api("instants", track=server.track("queue"))["instants"]
        ]
        first = spans("subject")
        assert args_of(first[0]["end_args"]) == {"text": "first", "value": "0", "text 2": "second"}
        sleep = server.api("span", track=server.track("subject"), time_ns=sleep_start)["span"]
        assert args_of(sleep["end_args"]) == {"status": "-7"}
        assert args_of(spans("subject", 1)[0]["begin_args"]) == {"frame": "0", "name": "layer 0"}
        assert spans("motor")[0]["name"] == "braking, hard"
    assert [name for name, _ in calls] == ["lock", "lock blocks", "unlock", "lock", "unlock"]
    assert calls[3][1].items() >= {"caller": "a consumer with a long name", "holder": "subject"}.items()


def test_handlers_record_even_in_the_middle_of_a_record(any_subject, tracewire, file):
    facts = run([*any_subject, "signals"], file=file, buffer_mb=80).facts
    trace = Trace(tracewire, file)
    assert trace.is_whole()
    assert trace.counts() == {"outer": facts["outer"], "inner": facts["outer"], "handler": facts["handler"]}
    if len(any_subject) == 1:  # QEMU and TSan deliver signals only at places that they choose
        assert trace.tracks("thread")["subject (signal)"] > 0


def test_a_thread_that_is_renamed_keeps_its_new_name(subject, tracewire, file):
    with Service(*subject, file=file) as service:
        service.ask("zones 1")
        service.ask("rename renamed")
        until(lambda: b"renamed" in file.read_bytes())
        size = file.stat().st_size
        until(lambda: file.stat().st_size > size)
        service.ask("zones 1")
        service.exit()
    assert Trace(tracewire, file).tracks("thread") == {"renamed": 8}


def test_threads_come_and_go(any_subject, tracewire, file):
    run([*any_subject, "threads", "10"], file=file)
    trace = Trace(tracewire, file)
    assert trace.is_whole()
    assert trace.counts() == {"outer": 8000, "inner": 8000, "destructor": 80}
    assert sum(track["kind"] == "thread" for track in trace.info["tracks"]) == 80


def test_the_blocks_of_threads_that_have_gone_are_used_again(subject, tracewire, file):
    """There are 128 blocks, and each thread leaves one unfilled."""

    def has_a_late_thread():
        box = file.read_bytes() if file.exists() else b""
        blocks = range(65536 + (4 << 20), len(box), 8192)
        return any(int.from_bytes(box[at + 40 : at + 44], "little") > 480 for at in blocks)

    run_until([*subject, "threads"], has_a_late_thread, black_box=file, buffer_mb=1)
    assert Trace(tracewire, file).counts()["destructor"] > 64


def test_a_child_leaves_its_parents_trace_alone(any_subject, tracewire, file):
    run([*any_subject, "forks"], file=file)
    trace = Trace(tracewire, file)
    assert trace.is_whole()
    assert trace.texts() == [f"parent {i}" for i in range(5)]
    assert trace.counts().keys() <= {"busy", "across the fork"}
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("option", ["file", "black_box"])
def test_children_are_followed_on_request(subject, tracewire, file, option):
    run([*subject, "forks"], forks="Yes", buffer_mb=1, **{option: file})
    assert Trace(tracewire, file).texts() == [f"parent {i}" for i in range(5)]
    children = sorted(file.parent.glob("trace.twl.*"))
    assert Trace(tracewire, *children).texts() == [f"child {i}" for i in range(5)]
    assert Trace(tracewire, children[0]).counts() == {"outer": 1000, "inner": 1000}


def test_stop_and_start_while_a_thread_records(any_subject, tracewire, tmp_path, file):
    run([*any_subject, "restarts"], file=file)
    assert Trace(tracewire, file).texts() == ["start 2"]
    assert Trace(tracewire, tmp_path / "trace.twl.old").texts() == ["start 1"]


@pytest.mark.parametrize("options", [{"file": "/dev/null"}, {}], ids=["file", "listening"])
def test_the_process_ends_with_its_own_last_thread(subject, options):
    run([*subject, "main-exits-first"], **options)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_library_is_unloaded_before_its_events_are_sent(tracewire, tmp_path, file, compiler):
    shared = NATIVE.build().shared()
    options = ["-std=c++14", "-Wpedantic", "-shared", "-fPIC", "-fvisibility-inlines-hidden"]
    plugin = NATIVE.compile(
        SOURCES / "plugin.cpp", tmp_path / "plugin.so", *options, *shared, compiler=compiler
    )
    run([*build(NATIVE, tmp_path, "-O0", *shared), "plugins", plugin, plugin], file=file)
    trace = Trace(tracewire, file)
    assert trace.is_whole()
    assert trace.texts() == ["plugin 4 2.5"] * 2
    assert trace.counts() == {"plugin": 2, "throws": 2, "twice": 4}
    assert "table" in trace.tracks("object")


def test_a_library_with_a_recorder_of_its_own_takes_it_along(subject, tracewire, tmp_path, file):
    options = ["-shared", "-fPIC", *NATIVE.static()]
    plugin = NATIVE.compile(SOURCES / "plugin.cpp", tmp_path / "plugin.so", *options, compiler="g++")
    run([*subject, "plugins", plugin], file=file)
    (own,) = tmp_path.glob("trace.twl.*")
    assert Trace(tracewire, own).texts() == ["plugin 4 2.5"]


def test_compiled_out_it_needs_no_library(tmp_path):
    options = ["-DTW_ENABLED=0", "-shared", "-fPIC", "-Wl,--no-undefined"]
    plugin = NATIVE.compile(SOURCES / "plugin.cpp", tmp_path / "plugin.so", *options, compiler="g++")
    assert b"tw_" not in plugin.read_bytes()


CTYPES = """
import ctypes, sys
tw = ctypes.CDLL(sys.argv[1])
tw.tw_zone_begin_named.restype = tw.tw_zone_begin.restype = ctypes.c_bool
size, u64 = ctypes.c_size_t, ctypes.c_uint64
site, detail = tw.tw_site(b"step", b"job.py", 7, 4), tw.tw_site(b"detail", b"job.py", 8, 1)
assert site == tw.tw_site(b"step", b"job.py", 7, 4) and not tw.tw_zone_begin(site)
tw.tw_service_option(b"FILE", sys.argv[2].encode())
tw.tw_service_start()
tw.tw_set_level(2)
for name in b"load", b"infer":
    zone = tw.tw_zone_begin_named(site, name + b"junk", size(len(name)))
    tw.tw_zone_end(tw.tw_zone_begin(detail))
    tw.tw_zone_value(zone, u64(2**63))
    tw.tw_flow_step(site, u64(9))
    tw.tw_message(site, b"50%d", size(4))
    tw.tw_counter(site, ctypes.c_double(0.25))
    tw.tw_frame_mark(site)
    tw.tw_zone_end(zone)
"""


def test_plain_functions_from_python(tracewire, file):
    run([sys.executable, "-c", CTYPES, NATIVE.build().folder / "libtracewire.so", file], on="")
    trace = Trace(tracewire, file)
    assert trace.is_whole()
    assert {(name, row["file"], row["line"]) for name, row in trace.zones().items()} == {
        ("load", "job.py", 7),
        ("infer", "job.py", 7),
    }
    assert trace.texts() == ["50%d"] * 2
    assert trace.tracks("counter")["step"] == trace.tracks("frames")["step"] == 2


def test_sites_past_the_limit_are_dropped_and_counted(subject, tracewire, file):
    run([*subject, "too-many-sites"], file=file)
    trace = Trace(tracewire, file)
    assert trace.info["lost"] in (465, 466)  # the plot of CPU use may have taken a site
    assert "no room for more sites" in trace.told


# ---- Starting ----


@pytest.mark.parametrize("on", ["", "False", "0"])
def test_it_is_inert_until_it_is_called(subject, on):
    with Service(*subject, on=on) as service:
        service.ask("zones 1000")
        assert (service.port, service.threads()) == (0, 1)
        assert len(os.listdir(f"/proc/{service.process.pid}/fd")) == 3
        assert service.ask("start") == 1
        assert service.ask("port") != 0 and service.ask("recording") == 0
        service.ask("stop")
        assert service.ask("port") == 0 and service.exit() == ""


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"on": "ture"}, "TRACEWIRE=ture: give true or false"),
        ({"port": "70000"}, "TRACEWIRE_PORT=70000: give a port"),
        ({"level": "loud"}, "TRACEWIRE_LEVEL=loud: give trace"),
        ({"buffer_mb": "6M"}, "TRACEWIRE_BUFFER_MB=6M: give a whole number from 1 to 256"),
        ({"address": "camera"}, "TRACEWIRE_ADDRESS=camera: give an IP address"),
        ({"token": "x" * 128}, "TRACEWIRE_TOKEN is longer than 127 bytes"),
        ({"file": "/dev/null/x"}, "/dev/null/x: cannot create"),
        ({"file": "/dev/full"}, "/dev/full: cannot write, so tracing ends: No space"),
        ({"file": "a", "black_box": "b"}, "not both"),
    ],
)
def test_a_bad_option_is_named_and_the_program_runs_on(subject, options, complaint):
    done = run([*subject, "features"], **options)
    assert "slept" in done.facts and complaint in done.stderr


def test_options_as_a_file_with_crlf_has_them(subject, tracewire, file):
    run([*subject, "features"], on="TRUE\r", file=f" {file}\r", level="Warning \r")
    assert [line["level"] for line in Trace(tracewire, file).log()] == ["warn", "error"]


def test_a_program_that_closes_every_descriptor_keeps_its_own_files_clean(subject, file):
    with Service(*subject, file=file) as service:
        service.ask(f"close {file}.own")
        assert "closed the recorder's descriptors" in service.process.stderr.readline()
        service.ask("zones 100000")
        service.exit()
    assert file.with_name(f"{file.name}.own").read_bytes() == b""


# ---- The black box ----


def test_a_black_box_has_the_last_events_before_a_kill(any_subject, tracewire, file):
    with Service(*any_subject, black_box=file, buffer_mb=1) as service:
        service.ask("count 30000")
        service.ask("begin")
        service.ask("say last words")
        service.process.send_signal(signal.SIGKILL)
    trace = Trace(tracewire, file)
    *numbers, last = trace.texts()
    assert last == "last words" and 15000 < len(numbers) < 30000
    assert numbers == [str(number) for number in range(30000 - len(numbers), 30000)]
    assert (trace.info["gaps"], trace.info["incomplete_spans"]) == (1, 1)
    assert "was killed" in trace.told


def test_a_pause_of_a_black_box_pairs_nothing_across_it(subject, tracewire, file):
    with Service(*subject, black_box=file, buffer_mb=1) as service:
        for line in "begin", "stop", "end", "begin", "start", "end", "zones 1":
            service.ask(line)
    assert Trace(tracewire, file).counts() == {"outer": 1, "inner": 1}


def test_a_restart_keeps_the_box_of_the_life_before(subject, tracewire, file):
    for word in "first", "second":
        with Service(*subject, black_box=file, buffer_mb=1) as service:
            service.ask(f"say {word}")
    assert Trace(tracewire, file, f"{file}.old").texts() == ["first", "second"]


# ---- Stacks ----


def stacks_of(file, kind):
    recording = linux_wire.read(file.read_bytes())
    return [(record, recording.stack(record)) for record in recording.records if record.kind == kind]


def test_samples_have_whole_stacks_without_frame_pointers(subject, tracewire, file):
    burn(subject, file)
    stacks = Counter(tuple(stack) for _, stack in stacks_of(file, linux_wire.SAMPLE))
    ((hottest, count),) = stacks.most_common(1)
    assert [name.split(".")[0] for name in (*hottest[:4], hottest[-1])] == [
        "hot_leaf",
        "hot_middle",
        "burn",
        "main",
        "_start",
    ]
    assert count > stacks.total() / 2
    assert Trace(tracewire, file).is_whole()  # so each sample found its place among the zones


def test_cpus_with_and_without_bmi2_pack_the_same_bytes(tmp_path):
    binary = NATIVE.compile(SOURCES / "packer.c", tmp_path / "packer")
    old, new = (
        subprocess.run(["qemu-x86_64", "-cpu", cpu, binary], capture_output=True, check=True)
        for cpu in ("qemu64", "max")
    )
    assert (old.stderr, new.stderr) == (b"plain", b"bmi2")
    assert len(old.stdout) > 100_000 and old.stdout == new.stdout


@pytest.mark.parametrize("recorder", [NATIVE, AARCH64], ids=lambda recorder: recorder.name)
def test_the_unwinder_stops_where_the_copy_ends(recorder, tmp_path):
    binary = recorder.compile(
        SOURCES / "unwind.c", tmp_path / "unwind", NO_TAIL_CALLS, *recorder.build().static()
    )
    whole, cut = map(str.split, subprocess.check_output([*recorder.runner, binary], text=True).splitlines())
    assert (whole[:3], whole[-1]) == (["leaf", "middle", "main"], "_start")
    assert cut == (["leaf", "..."] if recorder is NATIVE else ["leaf", "middle", "..."])


def test_refused_sampling_is_explained_and_the_rest_goes_on(subject, tracewire, file):
    run([*subject, "forbid-perf"], on="false", file=file, sample_hz=500)
    trace = Trace(tracewire, file)
    assert "sampling is not permitted" in trace.told and "perf_event_paranoid" in trace.told
    assert trace.counts() == {"outer": 10, "inner": 10}


@pytest.mark.parametrize("link", ["static", "shared"])
def test_allocations_have_stacks_and_join_the_programs_own_trace(request, tracewire, tmp_path, file, link):
    command = (
        request.getfixturevalue("subject")
        if link == "static"
        else build(NATIVE, tmp_path, "-O1", *NATIVE.shared())
    )
    run([*command, "allocate"], preloaded(), file=file)
    live, sizes = {}, Counter()
    recording = linux_wire.read(file.read_bytes())
    for record in sorted(recording.records, key=lambda record: record.time):
        if record.kind == linux_wire.ALLOCATE:
            live[record.args[0]] = (record.args[1], recording.stack(record)[:3])
            sizes[record.args[1]] += 1
        elif record.kind == linux_wire.FREE:
            live.pop(record.args[0], None)
    assert [sizes[size] for size in (12345, 3333, 1001, 1002)] == [1, 1, 100, 100]
    assert [block for block in live.values() if block[0] > 1000] == [(12345, ["leak", "allocate", "main"])]
    assert Trace(tracewire, file).counts() == {"allocating": 1}
    assert list(tmp_path.glob("trace.*")) == [file]


def test_a_program_that_knows_nothing_of_the_recorder(tracewire, file):
    run([shutil.which("sort"), "/dev/null"], preloaded(), file=file)
    assert Trace(tracewire, file).tracks("object")["malloc"] > 5


# ---- Figures ----


def test_the_exact_figures_are_within_their_limits(program, tmp_path):
    binary = linux.build_own(tmp_path)
    figures = linux.exact_figures(program, binary)
    limits = {key: LIMITS[f"linux.{key}"] for key in ("zone_instr", "off_instr", "stalled_growth_mb")}
    assert {key: figures[key] for key, limit in limits.items() if figures[key] > limit} == {}
