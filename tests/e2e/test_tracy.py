"""Recordings of Tracy clients: real ones against Tracy's own figures, and made ones for the rest."""

import contextlib
import csv
import gzip
import json
import random
import struct

import pytest

from api_client import Server
from live import Running
from tracy_client import Stream

SERVICES = ["camera", "model", "encoder"]
WITH_CSV = [f"pipeline-p{protocol}/{name}" for protocol in (76, 82) for name in SERVICES]
WITH_CSV += ["features/p76", "features/p82", "sampled/p82", "sampled/p76-untimed", "sampled/p82-untimed"]
ALL = [*WITH_CSV, "features/p66", "features/p69", "features/p74"]


@pytest.fixture
def view(program):
    with contextlib.ExitStack() as stack:

        def start(*sources):
            run = stack.enter_context(Running(program, "view", *sources, "--no-open", "--port", 0))
            run.err.wait_for("all is read")
            stack.callback(run.stop)
            return Server(run)

        yield start


@pytest.fixture
def save(tmp_path):
    def write(data, name="made.bin"):
        (tmp_path / name).write_bytes(data.recording() if isinstance(data, Stream) else data)
        return tmp_path / name

    return write


def report(tracewire, *args):
    return json.loads(tracewire(*args, "--json").stdout)


def log(tracewire, *args):
    return [json.loads(line) for line in tracewire("log", *args, "--json").stdout.splitlines()]


def zones(tracewire, path, *fields):
    return {
        row["name"]: [row[field] for field in fields] for row in report(tracewire, "stats", path)["zones"]
    }


def spans(server, track, depth=0):
    """(start, end, label) of a row that ends within 16 us. A label is a site's name, or a track's id."""
    row = f"spans.{server.track(track)}.{depth}"
    head, numbers = server.timeline(row, start_ns=0, end_ns=16000, resolution_ns=1)
    items = [numbers[at : at + 8] for at in range(0, len(numbers), 8)]
    return [(start, end, head["sites"].get(str(int(label)), label)) for start, end, *_, label, _ in items]


def arguments(span, end="end_args"):
    return {entry["name"]: entry["text"] for entry in span[end]}


@pytest.mark.parametrize("name", ALL)
def test_recordings_give_the_figures_of_an_independent_decoder(tracewire, corpus, name):
    path = corpus / "tracy" / f"{name}.client.bin"
    expected = json.loads((corpus / "tracy" / f"{name}.expected.json").read_text())
    fields = ["file", "line", "count", "total_ns", "self_ns", "min_ns", "max_ns"]
    assert zones(tracewire, path, *fields) == {
        row["name"]: [row[f] for f in fields] for row in expected["zones"]
    }
    info = report(tracewire, "info", path)
    assert (info["gaps"], info["incomplete_spans"], info["unmatched_ends"]) == (0, 0, 0)
    assert info["runs"][0]["firmware"].endswith(f"protocol {expected['protocol']}")
    assert sum(info["messages"].values()) == expected["message_count"]
    assert not [notice for notice in info["notices"] if "never gave" in notice["text"]]

    def events(**wanted):
        return {t["name"]: t["events"] for t in info["tracks"] if wanted.items() <= t.items()}

    assert (
        events(kind="counter", role="").items()
        >= {n: p["count"] for n, p in expected["plots"].items()}.items()
    )
    main_set = expected["welcome"]["programName"] + " frame"
    assert events(kind="frames") == {
        n or main_set: sum(m.values()) for n, m in expected["frame_marks"].items()
    }
    assert events(role="heap") == {
        n or "heap": pool["allocs"] + pool["frees"] + pool["unmatched_frees"]
        for n, pool in expected["memory"].items()
    }
    assert list(events(role="mutex")) == [lock["custom_name"] or lock["name"] for lock in expected["locks"]]
    samples = sum(count for track, count in events(kind="thread").items() if " samples" in track)
    assert samples == expected.get("samples", {"count": 0})["count"]


@pytest.mark.parametrize("name", WITH_CSV)
def test_times_are_those_of_tracy_csvexport(tracewire, corpus, view, name):
    path = corpus / "tracy" / f"{name}.client.bin"
    (table,) = (corpus / "tracy").glob(f"{name}.events.csv*")
    with (gzip.open if table.suffix == ".gz" else open)(table, "rt") as file:
        rows = [row for row in csv.reader(file) if len(row) == 7 and row[2].isdigit()]
    server = view(path)
    found = set()
    for track in server.api("info")["tracks"]:
        for depth in range(track["depth"] * (track["kind"] == "thread")):
            found |= all_spans(server, track["id"], depth)
    assert found == {(row[0], int(row[3]), int(row[4])) for row in rows} != set()

    lines = (corpus / "tracy" / f"{name}.messages.csv").read_text().splitlines()[1:]
    expected = [line.rsplit(",", 1) for line in lines if "," in line]
    printed = [[message["text"].split("\n")[-1], str(message["time_ns"])] for message in log(tracewire, path)]
    assert printed == expected


def all_spans(server, track, depth, start=0, end=1 << 34):
    """(name, start, duration), zooming in wherever spans are merged."""
    row, resolution = f"spans.{track}.{depth}", max((end - start) >> 13, 1)
    head, numbers = server.timeline(row, start_ns=start, end_ns=end, resolution_ns=resolution)
    found = set()
    merged = []
    for first, last, count, *_, label, _ in (
        map(int, numbers[at : at + 8]) for at in range(0, len(numbers), 8)
    ):
        if count == 1:
            found.add((head["sites"][str(label)], first, last - first))
        else:
            merged.append((max(first, start), min(last + 1, end)))
    if merged:
        assert resolution > 1
        start, end = merged[0][0], merged[-1][1]
        for half in ((start, (start + end) // 2 + 1), ((start + end) // 2, end)):
            found |= all_spans(server, track, depth, *half)
    return found


@pytest.mark.parametrize("protocol", [66, 82])
def test_a_zone_keeps_its_name_text_value_and_stack(corpus, view, protocol):
    server = view(corpus / "tracy" / f"features/p{protocol}.client.bin")
    slowest = {row["name"]: row["slowest"] for row in server.api("stats")["zones"]}

    def span(name):
        return server.api("span", track=slowest[name]["track"], time_ns=slowest[name]["start_ns"])["span"]

    assert arguments(span("decorated")) == {
        "name": "renamed",
        "text": "first\nsecond",
        "value": str(0xDEADBEEFCAFE),
        "colour": "#102030",
    }
    stack = arguments(span("with_stack"), "begin_args")["stack"]
    assert stack.index("leaf_with_stack()") < stack.index("caller_of_leaf()") < stack.index("main")


def test_frames_with_pauses_and_severities(tracewire, corpus):
    frames = report(tracewire, "stats", corpus / "tracy/pipeline-p82/encoder.client.bin")["frames"]
    assert {row["name"]: row["count"] for row in frames} == {"encoder frame": 99, "h264": 100, "jpeg": 24}
    warnings = log(tracewire, corpus / "tracy/features/p82.client.bin", "--level", "warn")
    assert [message["text"] for message in warnings] == ["a warning"]


@pytest.mark.parametrize("folder", ["pipeline-p76", "pipeline-p82"])
@pytest.mark.parametrize("order", [1, -1])
def test_processes_of_one_machine_share_a_timeline(tracewire, corpus, tmp_path, folder, order):
    folder = corpus / "tracy" / folder
    expected = json.loads((folder / "fleet.expected.json").read_text())
    sources = [folder / f"{name}.client.bin" for name in SERVICES[::order]]
    assert "wall clock" not in tracewire("record", *sources, "-o", tmp_path / "all.twt").stderr
    info = report(tracewire, "info", tmp_path / "all.twt")
    names = {run["id"]: run["firmware"].split(",")[0] for run in info["runs"]}
    owners = {track["id"]: names[track["run"]] for track in info["tracks"]}
    times = {name: [] for name in SERVICES}
    for message in log(tracewire, tmp_path / "all.twt"):
        if "frame=" in message["text"]:
            times[owners[message["track"]]].append(message["time_ns"])
    assert times["camera"][0] == next(
        m["time_ns"] for m in log(tracewire, sources[::order][0]) if "frame=" in m["text"]
    )
    for first, second in (("camera", "model"), ("model", "encoder"), ("camera", "encoder")):
        delays = [b - a for a, b in zip(times[first], times[second], strict=True)]
        assert delays == pytest.approx(expected[f"{first}_to_{second}_ns"], abs=3)


def saying(corpus, text, **options):
    stream = Stream(corpus, **options)
    stream.thread(1)
    stream.message(text, 1000)
    return stream


def test_another_machine_is_placed_by_its_wall_clock_and_said_to_be(tracewire, corpus, save, tmp_path):
    one = save(saying(corpus, "one", epoch=100), "one.bin")
    two = save(saying(corpus, "two", epoch=105, start=3_000_000, host="other"), "two.bin")
    for options, time, is_told in (([], 5_000_001_000, True), (["--machine", "same"], 2_001_000, False)):
        done = tracewire("record", one, two, *options, "-f", "-o", tmp_path / "both.twt")
        assert ("placed by its wall clock, within 1 s" in done.stderr) == is_told
        assert [m["time_ns"] for m in log(tracewire, tmp_path / "both.twt")] == [1000, time]


def test_a_machine_without_a_wall_clock_that_reboots_does_not_overlap_itself(tracewire, corpus, save):
    first = saying(corpus, "before", epoch=0)
    first.message("long after", 60 * 10**9)
    path = save(first.recording() + saying(corpus, "rebooted", epoch=0).recording())
    assert "as after a reboot" in tracewire("log", path).stderr
    assert [(m["text"], m["time_ns"]) for m in log(tracewire, path) if "text" in m][-1] == (
        "rebooted",
        60_001_001_000,
    )


@pytest.mark.parametrize("protocol", [64, 66, 69, 74, 76, 82])
def test_unshown_items_are_counted_and_keep_the_clocks_and_names_in_step(tracewire, corpus, save, protocol):
    stream = Stream(corpus, protocol)
    gpu, zone = stream.location("gpu"), stream.location("zone")
    stream.thread(1)
    stream.add("GpuZoneBegin", cpuTime=100, srcloc=gpu)
    stream.add("GpuZoneEnd", cpuTime=200)
    stream.add("FrameImageData", b"\0" * 70000)
    stream.add("FrameImage")
    stream.add("HwSampleCacheMiss", time=250)
    stream.zone(zone, 300, 450)
    for query in ((3, gpu), (3, zone), (1, stream.locations[zone])):
        stream.items += stream.answer(*query)
    done = tracewire("stats", save(stream), "--json")
    assert "passed over: GPU zones (1), frame images (1), hardware counter samples (1)" in done.stderr
    (row,) = json.loads(done.stdout)["zones"]
    assert (row["name"], row["slowest"]["start_ns"], row["total_ns"]) == ("zone", 300, 150)


def test_context_switches_fill_cpus_and_the_states_of_own_threads(corpus, save, view):
    stream = Stream(corpus)
    stream.thread(5)
    stream.message("here", 10)
    stream.add("ContextSwitch", time=50, oldThread=5, cpu=1, oldThreadState=104)
    stream.add("ContextSwitch", time=100, newThread=5, cpu=1)
    stream.add("ContextSwitch", time=200, oldThread=5, newThread=900, cpu=1, oldThreadState=103)
    stream.add("ContextSwitch", time=300, oldThread=900, newThread=5, cpu=1, oldThreadState=104)
    stream.add("ContextSwitch", time=400, oldThread=5, cpu=1, oldThreadState=104)
    stream.add("ThreadWakeup", time=500, thread=5)
    stream.add("ContextSwitch", time=600, newThread=5, cpu=0)
    stream.message("end", 700)
    stream.items += stream.answer(2, 5) + stream.answer(8, 900)
    server = view(save(stream))
    row = f"spans.{server.track('CPU 1')}.0"
    numbers = server.timeline(row, start_ns=0, end_ns=1000, resolution_ns=1)[1]
    own, other = server.track("own5"), server.track("other: Thread")
    assert list(zip(numbers[0::8], numbers[1::8], numbers[6::8], strict=True)) == [
        (100, 200, own),
        (200, 300, other),
        (300, 400, own),
    ]
    states = [(start, name.split()[0].lower()) for start, _, name in spans(server, "own5: state")]
    assert [state for state in states if state[0] >= 100] == [
        (100, "running"),
        (200, "preempted"),
        (300, "running"),
        (400, "blocked"),
        (500, "ready"),
        (600, "running"),
    ]


def test_a_zone_that_ends_out_of_turn_does_not_pass_for_another(tracewire, corpus, save):
    stream = Stream(corpus)
    stream.thread(1)
    for number, name in ((1, "outer"), (2, "inner")):
        stream.add("ZoneValidation", id=number)
        stream.describe(name, 100 * number)
    for number, time in ((1, 500), (2, 900)):
        stream.add("ZoneValidation", id=number)
        stream.add("ZoneEnd", time=time)
    assert zones(tracewire, save(stream), "count", "total_ns", "incomplete") == {
        "outer": [1, 400, 0],
        "inner": [0, 0, 1],
    }
    assert "outlasted the one around them" in tracewire("stats", save(stream)).stderr


def test_sections_overlap_and_end_on_any_thread_and_pools_are_discarded(corpus, save, view):
    stream = Stream(corpus)
    stream.thread(2)
    stream.add("SectionLeave", time=400, id=2)
    stream.thread(1)
    for number in (1, 2):
        stream.items.append(stream.string(f"part {number}"))
        stream.add("SectionEnter", time=100 * number, id=number)
    stream.add("SectionLeave", time=300, id=1)
    for time, size in ((500, 10), (600, 20)):
        stream.add("MemNamePayload", name=(pool := stream.address("arena")))
        stream.add("MemAllocNamed", time=time, thread=1, ptr=time, size=size)
        stream.items += stream.answer(1, pool)
    stream.add("MemDiscard", time=700, thread=1, name=pool)
    server = view(save(stream))
    rows = [track["id"] for track in server.api("info")["tracks"] if track["name"] == "sections"]
    assert [all_spans(server, row, 0) for row in rows] == [{("part 1", 100, 200)}, {("part 2", 200, 200)}]
    row = f"counter.{server.track('arena: bytes in use')}"
    numbers = server.timeline(row, start_ns=0, end_ns=1000, resolution_ns=1)[1]
    assert dict(zip(numbers[0::7], numbers[5::7], strict=True)) == {500: 10, 600: 30, 700: 0}


@pytest.mark.once
def test_a_million_source_locations_made_at_run_time(program, tracewire, corpus, save, tmp_path):
    stream = Stream(corpus, start=0)
    stream.thread(1)
    stream.describe("request{id=0000000}", 5)
    stream.add("ZoneEnd", time=12)
    before, after = b"".join(stream.items[1:]).split(b"0000000")
    stream.items[1:] = [b"%b%07d%b" % (before, number, after) for number in range(1_000_000)]
    tracewire("record", save(stream), "-o", tmp_path / "many.twt")
    with Running(program, "view", tmp_path / "many.twt", "--no-open", "--port", 0) as run:
        server = Server(run)
        for number in (0, 32768, 999_999):
            span = server.api("span", track=1, time_ns=12 * number + 5)["span"]
            assert (span["name"], span["duration_ns"]) == (f"request{{id={number:07}}}", 7)


def test_a_banner_refusals_and_a_cut_connection_lose_only_what_was_cut(tracewire, corpus, save):
    camera = (corpus / "tracy/pipeline-p82/camera.client.bin").read_bytes()
    path = save(b"booting\r\n" + camera[:9000] + b"\2\2" + camera + b"\3" * 9)
    info = report(tracewire, "info", path)
    assert (len(info["runs"]), info["gaps"]) == (2, 1)
    assert info["notices"][0]["text"].startswith("skipped 9 bytes")
    assert 100 < zones(tracewire, path, "count")["debayer"][0] < 200


def test_an_unknown_item_ends_the_run_with_a_gap_and_names_that_never_came_show(tracewire, corpus, save):
    stream = Stream(corpus)
    stream.thread(1)
    stream.zone(stream.location("lost"), 100, 200)
    stream.items.append(b"\xff" + struct.pack("<Q", 0))
    assert "give --tracy-protocol" in tracewire("stats", save(stream), status=1).stderr
    done = tracewire("stats", save(stream), "--json", "--tracy-protocol", 82)
    assert "names that the client never gave, shown as addresses: 1" in done.stderr and "1 gap" in done.stderr
    assert [row["name"] for row in json.loads(done.stdout)["zones"]] == ["(0x100000 in run 1)"]


def test_files_that_hold_no_client_stream_are_refused_with_the_way_out(tracewire, corpus, save):
    saved = corpus / "tracy/pipeline-p76/camera.tracy"
    assert "tracewire record tracy:HOST[:PORT]" in tracewire("info", saved, status=1).stderr
    assert "tracewire record tracy:" in tracewire("stats", "-", input=saved.read_bytes(), status=1).stderr
    assert (
        "what the client sent" in tracewire("info", corpus / "tracy/features/p82.server.bin", status=1).stderr
    )
    assert (
        "no Tracy client's welcome"
        in tracewire("info", save(b"x" * 99), "--format", "tracy", status=1).stderr
    )
    client = corpus / "tracy/features/p82.client.bin"
    assert "must be one of 64" in tracewire("info", client, "--tracy-protocol", 70, status=2).stderr
    assert (
        "no welcome of Tracy's protocol 74"
        in tracewire("info", client, "--tracy-protocol", 74, status=1).stderr
    )


def test_a_crash_vertical_syncs_and_a_script_stack(tracewire, corpus, save, view):
    stream = Stream(corpus)
    stream.thread(1)
    stream.add("CallstackPayload", struct.pack("<Q", native := stream.address("lua_pcall")))
    stream.add("CallstackAllocPayload", b"\1" + struct.pack("<IH4sH5s", 12, 4, b"tick", 5, b"a.lua"))
    stream.add("CallstackAlloc")
    stream.add("ZoneBeginCallstack", time=100, srcloc=(zone := stream.location("script")))
    stream.add("ZoneEnd", time=200)
    for time in (1000, 3000):
        stream.add("FrameVsync", time=time, id=4)
    stream.add("CrashReport", time=4000, text=(text := stream.address("Segmentation fault")))
    for query in ((10, native), (3, zone), (1, stream.locations[zone]), (1, text)):
        stream.items += stream.answer(*query)
    assert [(m["level"], m["text"]) for m in log(tracewire, save(stream))] == [
        ("error", "Segmentation fault")
    ]
    server = view(save(stream))
    assert [(row["name"], row["total_ns"]) for row in server.api("stats")["frames"]] == [("vsync 4", 2000)]
    span = server.api("span", track=1, time_ns=100)["span"]
    assert arguments(span, "begin_args") == {"stack": "[tick a.lua:12, lua_pcall code.c:3]"}


@pytest.mark.parametrize("protocol", [64, 74, 82])
def test_items_in_any_order_with_any_fields_are_survived(tracewire, corpus, save, protocol):
    chance, stream = random.Random(protocol), Stream(corpus, protocol)
    kinds = [item for item in stream.types.values() if item.get("on_wire", True)]
    for item in chance.choices(kinds, k=20000):
        fields = bytes(chance.choices([0, 1, 2, 255], [30, 3, 1, 1], k=item["size"] - 1))
        stream.items.append(bytes([item["type"]]) + fields)
        if "tail" in item:
            size = chance.randrange(40)
            tail = bytes(chance.choices([0, 1, 65], k=size + item.get("tail_bias", 0)))
            stream.items[-1] += size.to_bytes(int(item["tail"][1:]) // 8, "little") + tail
    path = save(stream)
    tracewire("record", path, "--tracy-protocol", protocol, "-o", path.with_suffix(".twt"))
    info = report(tracewire, "info", path.with_suffix(".twt"))
    assert info["gaps"] == 0 and info["events"] > 5000


def lock_of(tracewire, *words):
    (lock,) = json.loads(tracewire("stats", *words, "--table", "objects", "--json").stdout)["objects"]
    return lock


@pytest.mark.parametrize("name", ["pipeline-p76", "pipeline-p82"])
def test_every_hold_of_a_lock_is_whole(tracewire, corpus, name):
    lock = lock_of(tracewire, corpus / "tracy" / name / "model.client.bin")
    assert lock["holds"]["count"] == 150 and 0 < lock["waits"]["count"] < 50


def test_only_contended_waits_count_and_a_late_release_ends_no_other_hold(tracewire, corpus, tmp_path):
    stream = Stream(corpus)
    stream.add("LockAnnounce", id=0, time=0, lckloc=stream.location("pool"))
    script = [
        ("Wait", 1, 100), ("Obtain", 1, 110), ("Wait", 1, 120), ("Obtain", 1, 130), ("Release", 1, 140),
        ("Release", 1, 210),  # alone, and twice over: a hold of 100
        ("Wait", 1, 300), ("Wait", 2, 305), ("Obtain", 1, 310), ("Obtain", 2, 510),  # a wait, a hold of 200
        ("Release", 1, 520), ("Release", 2, 910),  # a hold of 400
    ]  # fmt: skip
    for step, thread, time in script:
        stream.add("Lock" + step, thread=thread, id=0, time=time)
    (tmp_path / "a.bin").write_bytes(stream.recording())
    lock = lock_of(tracewire, tmp_path / "a.bin", "--tracy-protocol", 82)
    assert [(lock[key]["count"], lock[key]["total_ns"]) for key in ("holds", "waits")] == [(3, 700), (1, 200)]
