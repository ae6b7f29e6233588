"""What a trace holds, and what each real reader finds in its export, in one form.

That is a Counter of (kind, track, name, start_ns, end_ns or a counter's value or None). The trace's own comes
from SQL, which shares no code with the exports' walk.

It is both imported and a plugin: PYTEST_DONT_REWRITE
"""

import contextlib
import json
import math
from collections import Counter

import pytest

from readers import Firefox, Perfetto, read_csv, read_ctf

MARK = " (incomplete)"
ENDINGS = {"perfetto": ".pftrace", "tef": ".json", "firefox": ".firefox.json", "ctf": ".ctf", "csv": ".csv"}
SPANS = ("zone", "interrupt", "frame", "state", "running")
HELD = """
SELECT iif(kind = 'interval', 'zone', kind), track_name, name, start_ns, end_ns, complete FROM zones
UNION ALL SELECT 'running', track_name, thread, start_ns, end_ns, complete FROM schedule
UNION ALL SELECT 'state', '', '', start_ns, end_ns, complete FROM states
UNION ALL SELECT 'state', '', '', start_ns, end_ns, complete FROM thread_states
UNION ALL SELECT 'message', track_name, text, time_ns, NULL, 1 FROM messages
UNION ALL SELECT 'instant', track_name, name, time_ns, NULL, 1 FROM instants
UNION ALL SELECT 'flow', track_name, name, time_ns, NULL, 1 FROM flows
UNION ALL SELECT 'counter', track_name, '', time_ns, value, 1 FROM counters"""


def sql(tracewire, trace, query):
    return [tuple(row) for row in json.loads(tracewire("query", trace, query, "--json").stdout)["rows"]]


def tally(items, but=("gap", "sample")):
    """SQL has other words for states, so those are compared by their times."""
    return Counter(
        (kind, "", MARK * name.endswith(MARK), *rest) if kind == "state" else (kind, track, name, *rest)
        for kind, track, name, *rest in items
        if kind not in but
    )


def only(items, *kinds):
    return Counter({item: count for item, count in items.items() if item[0] in kinds})


def held(tracewire, trace, start=-math.inf, end=math.inf):
    items = []
    for kind, track, name, begins, last, is_whole in sql(tracewire, trace, HELD):
        if begins < end and kind in SPANS and (last > start or begins >= start):
            mark = MARK * (not is_whole or begins < start or last > end)
            items.append((kind, track, name + mark, max(begins, start), min(last, end)))
        elif start <= begins < end:
            items.append((kind, track, name, begins, float(last) if kind == "counter" else None))
    return tally(items)


def export(tracewire, trace, to, *options, name=None):
    """The file, and its losses by kind."""
    path = trace.with_name((name or trace.stem) + ENDINGS[to])
    report = json.loads(tracewire("convert", trace, "-fo", path, "--json", *options).stdout)
    assert report["format"] == to
    return path, {loss["kind"]: loss["count"] for loss in report["losses"]}


# ---- The readers ----

TRACKS = "LEFT JOIN thread_track t ON t.id = track_id LEFT JOIN thread USING (utid)"


def perfetto_finds(engine, path):
    """In a protobuf or in TEF."""
    slices = engine.load(path).sql(
        "SELECT category, coalesce(thread.name, track.name, ''), "
        "coalesce(nullif(s.name, '[No name]'), ''), ts, ts + dur "
        f"FROM slice s JOIN track ON track.id = track_id {TRACKS}"
    )
    values = engine.sql("SELECT name, ts, value FROM counter JOIN counter_track t ON t.id = track_id")
    series = " value" if path.suffix == ".json" else ""
    return tally(
        [(*item[:4], item[4] if item[0] in SPANS else None) for item in slices]
        + [("counter", name.removesuffix(series), "", time, value) for name, time, value in values]
    )


def ctf_finds(path):
    items, begun = [], {}
    for time, name, fields in read_ctf(path):
        kind, _, edge = name.partition("_")
        stack = begun.setdefault(fields.get("track_id"), [])
        if edge == "begin":
            stack.append(
                (kind, fields["track"], fields["name"] + MARK * (fields["incomplete"] != "no"), time)
            )
        elif edge == "end":
            assert stack[-1][2].startswith(fields["name"])
            items.append((*stack.pop(), time))
        elif kind == "counter":
            items.append((kind, fields["track"], "", time, float(fields["value"])))
        elif kind not in ("start", "track", "site"):
            items.append((kind, fields["track"], fields.get("name", fields.get("text")), time, None))
    assert not any(begun.values())
    return tally(items)


def csv_finds(tracewire, trace, *options):
    items = []
    for table in "zones", "frames", "states", "counters", "messages", "instants":
        for row in read_csv(export(tracewire, trace, "csv", "--table", table, *options)[0]):
            if "end_ns" in row:
                name = row["name"] + MARK * bool(row["incomplete"])
                items.append((row["kind"], row["track"], name, int(row["start_ns"]), int(row["end_ns"])))
            else:
                kind, value = row.get("kind", table[:-1]), float(row["value"]) if "value" in row else None
                items.append(
                    (kind, row["track"], row.get("name", row.get("text", "")), int(row["time_ns"]), value)
                )
    return tally(items)


class Profile(Firefox):
    def __init__(self, path):
        super().__init__(path)
        listed = self.ask("thread", "list")
        self.threads = listed["threads"]
        origin = json.loads(path.read_bytes())["meta"]["startTime"] * 10**6
        self.zero_ns = origin + round(listed["context"]["rootRange"]["start"] * 1e6)

    def markers(self):
        items = []
        for marker in self.ask("profile", "markers", markerFilters={"limit": 100_000})["markers"]:
            kind, name, data = marker["category"], marker["name"], marker.get("data", {})
            start = self.zero_ns + round(marker["start"] * 1e6)
            end = start + round(marker["duration"] * 1e6) if "duration" in marker else None
            items.append(
                (kind, marker["threadName"], data["text"] if kind == "message" else name, start, end)
            )
        return tally(items)

    def functions(self, scale=1e6):
        """{(thread, function): (self, total)}, in nanoseconds or, with a scale of 1, in samples."""
        found = {}
        for thread in self.threads:
            for row in self.ask("thread", "functions", thread=thread["threadHandle"])["functions"]:
                if row["totalSamples"]:
                    times = round(row["selfSamples"] * scale), round(row["totalSamples"] * scale)
                    found[thread["name"], row["name"]] = times
        return found

    def counters(self):
        """Each has a first sample of 0 besides its values."""
        return Counter(
            (counter["name"], counter["rangeSampleCount"] - 1)
            for counter in self.ask("counter", "list")["counters"]
        )


# ---- The comparisons ----


def without(items, *kinds):
    return items - only(items, *kinds)


def assert_same(found, expected):
    extra, missing = sorted(found - expected, key=str), sorted(expected - found, key=str)
    assert not extra and not missing, (
        f"{len(extra)} extra: {extra[:5]}; {len(missing)} missing: {missing[:5]}"
    )


def check_perfetto(tracewire, engine, trace, expected, *options):
    path, losses = export(tracewire, trace, "perfetto", *options)
    found = perfetto_finds(engine, path)
    assert_same(found, without(expected, "running"))
    log = Counter(engine.sql("SELECT coalesce(msg, ''), ts FROM android_logs"))
    assert_same(log, Counter(item[2:4] for item in only(expected, "message").elements()))
    idle = {name for (name,) in sql(tracewire, trace, "SELECT name FROM tracks WHERE role = 'idle'")}
    turns = [(name.removesuffix(MARK), *times) for _, _, name, *times in only(expected, "running").elements()]
    found = engine.sql(
        "SELECT name, ts, ts + dur FROM sched JOIN thread USING (utid) "
        "WHERE tid != 0 AND name != '(not known)'"
    )
    real = Counter(turn for turn in turns if turn[0] not in idle)
    added = Counter(turn for turn in (Counter(found) - real).elements() if turn[1] == turn[2])
    assert_same(Counter(found), real + added)
    assert added.total() == losses.get("off_cpu_states", 0)


def check_tef(tracewire, engine, trace, expected, *options):
    assert_same(perfetto_finds(engine, export(tracewire, trace, "tef", *options)[0]), expected)


def with_six_digits(items):
    return Counter((*item[:4], f"{item[4]:g}") if item[0] == "counter" else item for item in items.elements())


def check_ctf(tracewire, _, trace, expected, *options):
    """babeltrace2 prints six digits of a real number."""
    found = ctf_finds(export(tracewire, trace, "ctf", *options)[0])
    assert_same(with_six_digits(found), with_six_digits(expected))


def without_apostrophes(items):
    return Counter(
        (kind, *(text.replace("'", "") for text in texts), start, end)
        for kind, *texts, start, end in items.elements()
    )


def check_csv(tracewire, _, trace, expected, *options):
    assert_same(without_apostrophes(csv_finds(tracewire, trace, *options)), without_apostrophes(expected))


def check_firefox(tracewire, _, trace, expected, *options):
    with Profile(export(tracewire, trace, "firefox", *options)[0]) as profile:
        assert_same(profile.markers(), without(expected, "counter"))
        values = Counter(item[1] for item in only(expected, "counter").elements())
        assert values == Counter(name for name, count in profile.counters().elements() for _ in range(count))


CHECKS = [check_perfetto, check_tef, check_ctf, check_csv, check_firefox]


def statistics(tracewire, trace):
    """Without the ids of sites and tracks."""
    tables = json.loads(tracewire("stats", trace, "--json").stdout)
    return Counter(
        (table, *(value for key, value in row.items() if key not in ("site", "slowest")))
        for table in ("zones", "interrupts", "frames")
        for row in tables[table]
    )


def check_round_trip(tracewire, trace, to):
    path, _ = export(tracewire, trace, to)
    assert_same(statistics(tracewire, path), statistics(tracewire, trace))
    return path


# ---- Fixtures ----


def save(tracewire, path, target):
    elf = target.write_elf(path.with_suffix(".elf"))
    tracewire("convert", "-", "--elf", elf, "-o", path, input=target.take())
    return path


@pytest.fixture(scope="session")
def engine():
    with contextlib.closing(Perfetto()) as perfetto:
        yield perfetto
