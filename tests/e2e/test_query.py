"""`tracewire query`."""

import csv
import io
import json
import random

import pytest

from control_loop import control_loop, noisy, save
from scene import known_target
from tef import event

pytest_plugins = ["serving"]

DURATIONS = noisy(1, 30_000)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture(scope="module")
def ask(tracewire):
    return lambda trace, sql: json.loads(tracewire("query", trace, sql, "--json").stdout)


@pytest.fixture(scope="module")
def known(tracewire, tmp_path_factory):
    return save(tracewire, known_target(), tmp_path_factory.mktemp("query") / "known.twt")


@pytest.fixture(scope="module")
def long(tracewire, tmp_path_factory):
    return save(tracewire, control_loop(DURATIONS), tmp_path_factory.mktemp("query") / "long.twt")


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (
            "SELECT duration_ns, self_ns, depth, file, line FROM zones WHERE name = 'outer'",
            [[4000000, 2600000, 0, "src/app.c", 12]],
        ),
        ("SELECT args ->> 'size', args ->> 'result' FROM zones WHERE name = 'outer'", [[str(2**64 - 1), -7]]),
        ("SELECT kind, duration_ns FROM zones WHERE name = 'timer'", [["interrupt", 250000]]),
        ("SELECT track_name, complete, duration_ns FROM zones WHERE name = 'job'", [["worker", 0, None]]),
        (
            "SELECT name, time_ns, value FROM counters LIMIT 2",
            [["level", 500000, 10], ["level", 4000000, 30.5]],
        ),
        ("SELECT text, args ->> 'arg1' FROM messages WHERE level = 'warn'", [["too hot: 91", 91]]),
        (
            "SELECT thread, start_ns, end_ns FROM schedule WHERE duration_ns > 0 LIMIT 1",
            [["main", 0, 6000000]],
        ),
        ("SELECT cause, lost FROM gaps", [["dropped", 17]]),
        (
            "SELECT DISTINCT t.kind FROM zones z JOIN tracks t USING (track) WHERE z.name = 'loop'",
            [["frames"]],
        ),
        ("SELECT count(*) FROM zones WHERE track_name = 'MAIN' COLLATE NOCASE", [[4]]),
        ("SELECT key FROM zones, json_each(args) WHERE name = 'outer'; -- both ends", [["size"], ["result"]]),
    ],
)
def test_the_tables_hold_what_was_recorded(ask, known, sql, rows):
    assert ask(known, sql)["rows"] == rows


def test_filters_read_few_blocks_and_arguments_cross_blocks(ask, long):
    whole = ask(long, "SELECT start_ns, duration_ns, args ->> 'size' FROM zones WHERE name = 'control'")
    assert whole["rows"] == [[(i + 1) * 10**6, d * 1000, i] for i, d in enumerate(DURATIONS)]
    window = ask(long, "SELECT count(*) FROM zones WHERE start_ns BETWEEN 15e9 AND 15.0095e9")
    assert window["rows"] == [[20]] and window["blocks_read"] <= 2 and whole["blocks_read"] >= 6
    assert ask(long, "SELECT * FROM zones LIMIT 1")["blocks_read"] == 1
    for condition in "track = 999", "track_name = 'level'", "track IN (998, 999)":
        assert ask(long, f"SELECT * FROM zones WHERE {condition}")["blocks_read"] == 0


def test_a_pushed_filter_gives_the_rows_of_a_plain_one(ask, known):
    rng, pairs, edges = random.Random(1), [], [0, 1000, 1200, 1400, 3000, 5000, 6200]
    for _ in range(120):
        terms = [
            f"@{rng.choice(['start_ns', 'end_ns'])} {rng.choice(['<', '<=', '=', '>', '>='])} "
            f"{rng.choice(edges) * 1000 + rng.choice([-1, -0.5, 0, 0, 0.5, 1])}"
            for _ in range(2)
        ]
        count = f"(SELECT count(*) FROM zones WHERE {rng.choice([' AND ', ' AND ', ' OR ']).join(terms)})"
        pairs.append(f"({count.replace('@', '')}, {count.replace('@', '+')})")
    rows = ask(known, "VALUES " + ", ".join(pairs))["rows"]
    assert all(pushed == plain for pushed, plain in rows) and len({plain for _, plain in rows}) > 4


@pytest.mark.parametrize(
    "trace",
    ["percepio/freertos_drops.psf", "zephyr/zephelin-scopes-4.3", "tracy/pipeline-p82/model.client.bin"],
)
def test_zones_agree_with_stats(tracewire, ask, corpus, trace):
    stats = json.loads(tracewire("stats", corpus / trace, "--json").stdout)
    keys = "name", "count", "median_ns", "p99_ns", "max_ns"
    wanted = [[r[k] for k in keys] for kind in ("zones", "interrupts") for r in stats[kind] if r["count"]]
    sql = """SELECT name, count(*), median(duration_ns), percentile(duration_ns, 99), max(duration_ns)
             FROM zones WHERE complete AND kind != 'frame' GROUP BY name, file, line"""
    assert sorted(ask(corpus / trace, sql)["rows"]) == sorted(wanted) != []


def test_thread_states_agree_with_the_kernels_table(tracewire, ask, corpus):
    trace = corpus / "percepio/freertos_stream.psf"
    table = json.loads(tracewire("stats", trace, "--table", "threads", "--json").stdout)
    control = next(row for row in table["threads"] if row["name"] == "Control")
    sql = "SELECT state, sum(end_ns - start_ns) FROM thread_states WHERE track_name = 'Control' GROUP BY 1"
    states = dict(ask(trace, sql)["rows"])
    assert len(states) > 2 and all(control[f"{state}_ns"] == ns for state, ns in states.items())
    assert ["Bus"] in ask(trace, "SELECT object FROM thread_states WHERE track_name = 'Control'")["rows"]


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "SELECT 1; VACUUM INTO 'made.db'",
        "SELECT load_extension('made')",
        "PRAGMA temp_store = FILE",
        "SELECT * FROM pragma_database_list",
        "CREATE TABLE t AS SELECT 1",
        "UPDATE sqlite_master SET name = 1",
        "DELETE FROM zones",
        " -- nothing",
    ],
)
def test_a_query_can_only_read_the_trace(tracewire, known, tmp_path, sql):
    assert tracewire("query", known, sql, status=2, cwd=tmp_path).stdout.strip() == ""
    assert list(tmp_path.iterdir()) == []


def test_mistakes_name_what_there_is(tracewire, known):
    assert "thread_states" in tracewire("query", known, "SELECT * FROM zone", status=2).stderr
    assert "self_ns" in tracewire("query", known, 'SELECT "duration" FROM zones', status=2).stderr


@pytest.mark.once
def test_memory_is_bounded(tracewire, known):
    sql = ENDLESS + "SELECT zeroblob(1000000) || i FROM n ORDER BY -i"
    assert "more than 256 MiB" in tracewire("query", known, sql, status=1).stderr


def test_hostile_names_stay_text(tracewire, ask, tmp_path):
    names = ["=1+1", ' "@x', "a;-b", "\x1b[2J\n+", "'); --"]
    (tmp_path / "t.json").write_text(json.dumps([event("X", name, i, 0.5) for i, name in enumerate(names)]))
    sql = "SELECT name, -1 AS '=n' FROM zones"
    assert [name for name, _ in ask(tmp_path / "t.json", sql)["rows"]] == names
    assert "\x1b" not in tracewire("query", tmp_path / "t.json", sql).stdout
    rows = list(csv.reader(io.StringIO(tracewire("query", tmp_path / "t.json", sql, "--csv").stdout)))
    assert rows[:2] == [["name", "'=n"], ["'=1+1", "-1"]]
    assert [name for name, _ in rows[2:]] == ["' \"@x", "a;'-b", "\\x1b[2J\\n+", "'); --".replace(";", ";'")]


def test_a_live_trace_shows_open_spans(serve):
    target = known_target()
    server = serve(target, live=True)
    target.switch(10_500, 0)
    server.send(target)
    answer = server.api(
        "query", sql="SELECT start_ns, end_ns, 1 << 60 FROM schedule ORDER BY 1 DESC", limit=1, origin_ns=500
    )
    assert answer["rows"] == [[10_500_000, 10_500_000, str(2**60)]] and answer["more"]
    assert answer["places"][0]["start_ns"] == 10_499_500
