"""Ranking, histograms and search, beside the same figures worked out here."""

import json
import random

import pytest

from control_loop import control_loop, save
from live import Running
from tef import event
from wire import I32, Target

pytest_plugins = ["serving"]

US = 1000


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    """Each `work` is a dict of its start, its total and self times, and its three ways of grouping."""
    rng, events, works = random.Random(1), [], []
    for i in range(500):
        start, total, thread = 10_000 * i, round(rng.lognormvariate(4, 1)) + 2, rng.choice([1, 2])
        inner, parent, size = rng.randrange(1, total), rng.choice(["read", "write"]), rng.choice([8, 64, 512])
        events.append(event("X", parent, start, 9000, tid=thread))
        events.append(event("X", "work", start + 1, total, tid=thread, args={"size": size}))
        events.append(event("X", "inner", start + 2, inner, tid=thread))
        groups = {"thread": f"T{thread}", "parent": parent, "arg:size": str(size)}
        works.append({"start": (start + 1) * US, "total": total * US, "self": (total - inner) * US, **groups})
    events += [event("M", "thread_name", tid=thread, args={"name": f"T{thread}"}) for thread in (1, 2)]
    path = tmp_path_factory.mktemp("works") / "works.json"
    path.write_text(json.dumps(events))
    return path, works


def check_group(group, edges, works, by):
    times = sorted(work[by] for work in works)
    at = {work["start"]: work[by] for work in works}
    assert (group["count"], group["total_ns"]) == (len(times), sum(times))
    assert group["mean_ns"] == pytest.approx(sum(times) / len(times), abs=0.5)
    for key, percent in ("min", 0), ("median", 50), ("p99", 99), ("max", 100):
        expected = times[max(0, -(-len(times) * percent // 100) - 1)]
        assert group[key]["duration_ns"] == at[group[key]["start_ns"]] == expected
    for bar, low, high in zip(group["bars"], edges, edges[1:], strict=False):
        inside = [ns for ns in times if low <= ns < high]
        assert bar["count"] == len(inside)
        assert (bar["longest"] and at[bar["longest"]["start_ns"]]) == max(inside, default=None)
    assert sum(bar["count"] for bar in group["bars"]) == len(times)


@pytest.mark.parametrize(("key", "by"), [("thread", "total"), ("parent", "self"), ("arg:size", "total")])
def test_every_bar_and_extreme_of_every_group_is_an_instance(tracewire, works, key, by):
    path, works = works
    options = "--zone", "work", "--group", key, "--by", by, "--start", "1", "--end", "4000ms", "--json"
    result = json.loads(tracewire("stats", path, *options).stdout)
    works = [work for work in works if 10**9 <= work["start"] < 4 * 10**9]
    check_group(result["all"], result["edges_ns"], works, by)
    assert len(result["groups"]) == len({work[key] for work in works})
    for group in result["groups"]:
        own = [work for work in works if group["name"].endswith(work[key])]
        check_group(group, result["edges_ns"], own, by)


def test_ranking_by_self_time(tracewire, tmp_path):
    trace = save(tracewire, control_loop([16] * 5), tmp_path / "run.twt")
    for by, names in ("total", ["control", "filter"]), ("self", ["filter", "control"]):
        rows = json.loads(tracewire("stats", trace, "--by", by, "--json").stdout)["zones"]
        assert [row["name"] for row in rows] == names


def test_what_the_trace_lacks_is_said(tracewire, works):
    done = tracewire("stats", works[0], "--zone", "work", "--by", "cpu")
    assert done.stdout == "" and "500 whose time on a CPU the trace does not give" in done.stderr
    assert "size" in tracewire("stats", works[0], "--zone", "work", "--group", "arg:sise", status=2).stderr


def chatty():
    target = Target()
    zone = target.zone("Überlauf")
    fine, full = target.log("fine %d", I32), target.log("ÜBERLAUF %d", I32, level="warn")
    target.begin(0, zone)
    for i in range(40):
        target.event(1 + i // 10, full if i % 2 else fine, i)
    target.end(9)
    return target


def test_search_finds_zones_and_formatted_messages_in_any_case(tracewire, tmp_path):
    trace = save(tracewire, chatty(), tmp_path / "run.twt")

    def search(*words):
        result = json.loads(tracewire("stats", trace, "--json", "--search", *words).stdout)
        return [row["name"] for row in result["subjects"]], [row["text"] for row in result["messages"]]

    assert search("überl", "--end", "2us") == (["Überlauf"], [f"ÜBERLAUF {i}" for i in range(1, 10, 2)])
    assert search("38") == ([], ["fine 38"]) and search("38", "--level", "warn") == ([], [])


def test_filtered_messages_page_both_ways_through_equal_times(serve):
    server = serve(chatty())
    for way, edge, start in ("after", "newer", {}), ("before", "older", {"before": "end"}):
        pages = [server.api("messages", text="überlauf", limit=3, **start)]
        while pages[-1][edge]:
            pages.append(server.api("messages", text="überlauf", limit=3, **{way: pages[-1][edge]}))
        texts = [
            row["text"] for page in (pages if way == "after" else pages[::-1]) for row in page["messages"]
        ]
        assert texts == [f"ÜBERLAUF {i}" for i in range(1, 40, 2)]


def test_json_keeps_every_digit_of_a_real(tracewire, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps([event("C", "level", 1, args={"v": 1234.56789012345})]))
    table = json.loads(tracewire("stats", tmp_path / "c.json", "--table", "counters", "--json").stdout)
    assert table["counters"][0]["max"] == 1234.56789012345


def test_live_rankings_say_that_they_are_rough(program):
    with Running(program, "stats", "simulated:", "-s", 600) as run:
        run.out.wait_for("~Median +~P99")
        run.stop()
        assert [line for line in run.out.text.splitlines() if line.startswith("Zone")][-1].split()[
            6
        ] == "Median"
