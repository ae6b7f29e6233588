"""Counts and durations of real captures, against values from Babeltrace's and Zephelin's output."""

import json
import re
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

pytest_plugins = ["showing"]

ONE_CPU = ["philosophers-4.3", "synchronization-native-4.3", "zephelin-scopes-4.3"]
SMP = "smp-riscv32-4.3"


def fields_of(text):
    return {name: value.strip('"') for name, value in re.findall(r'(\w+) = ("[^"]*"|-?\d+)', text)}


def expected_events(folder):
    lines = re.findall(r"^\[(\d+)\.(\d+)\] (\w+): (.*)", (folder / "expected.txt").read_text(), re.M)
    return [(int(seconds + ns), name, fields_of(rest)) for seconds, ns, name, rest in lines]


def figures(lengths):
    return {name: (len(each), sum(each), min(each), max(each)) for name, each in lengths.items()}


def our_figures(stats):
    rows = [row for row in stats["zones"] + stats["interrupts"] if row["count"]]
    assert len(rows) == len({row["name"] for row in rows})
    return {row["name"]: (row["count"], row["total_ns"], row["min_ns"], row["max_ns"]) for row in rows}


def paired(ends):
    """The lengths by name, from (time, is an entry, name, whose it is)."""
    starts, lengths = defaultdict(list), defaultdict(list)
    for time, enters, name, owner in ends:
        if enters:
            starts[name, owner].append(time)
        elif starts[name, owner]:
            lengths[name].append(time - starts[name, owner].pop())
    return lengths


def ends_on_one_cpu(events):
    current = next((f["thread_id"] for _, name, f in events if name == "thread_switched_out"), None)
    for time, name, fields in events:
        current = fields["thread_id"] if name == "thread_switched_in" else current
        call, _, end = name.rpartition("_")
        if end in ("enter", "exit"):
            label = f"SCOPE::{fields['scope_name']}" if call == "zpl_scope" else call
            yield time, end == "enter", label, fields.get("thread_id", current)


@pytest.mark.parametrize("capture", ONE_CPU)
def test_zones_and_interrupts(show, corpus, capture):
    events, shown = expected_events(corpus / "zephyr" / capture), show(corpus / "zephyr" / capture / "trace")
    info = shown.api("info")
    assert (info["events"], info["duration_ns"]) == (len(events), events[-1][0] - events[0][0])
    assert our_figures(shown.api("stats")) == figures(paired(ends_on_one_cpu(events)))
    assert (info["notices"], info["unmatched_ends"]) == ([], 0)


@pytest.mark.parametrize(
    "name",
    [*(f"zephyr/{capture}/trace/channel0_0" for capture in [*ONE_CPU, SMP]), "zephelin/legacy/*.ctf"],
)
def test_fields_read_in_place_count_as_those_that_are_stored(tracewire, corpus, tmp_path, name):
    paths = sorted(corpus.glob(name))
    assert paths
    for path in paths:
        assert tracewire("convert", path, "-f", "-o", tmp_path / "t.twt").returncode == 0
        counted, stored = (
            json.loads(tracewire("info", "--json", t).stdout) for t in (path, tmp_path / "t.twt")
        )
        assert counted["events"] > 0 and counted == stored | {"file_bytes": 0}


@pytest.mark.parametrize("capture", [*ONE_CPU[:2], SMP])
def test_threads_run_from_their_switch_in_to_their_switch_out(show, corpus, capture):
    events, shown = expected_events(corpus / "zephyr" / capture), show(corpus / "zephyr" / capture / "trace")
    names = {fields["thread_id"]: fields["name"] for _, _, fields in events if "thread_id" in fields}
    assert set(shown.names("thread")) - {"unknown thread"} == set(names.values())

    since, turns = {}, []
    for time, name, fields in events:
        if name == "thread_switched_in":
            since[fields["thread_id"]] = time
        elif name == "thread_switched_out" and fields["thread_id"] in since:
            turns.append((names[fields["thread_id"]], since.pop(fields["thread_id"]), time))
    turns = [turn for turn in turns if turn[2] > turn[1]]
    assert len(turns) >= 10
    cpus = [track["id"] for track in shown.tracks("cpu")]
    assert len(cpus) == (2 if capture == SMP else 1)
    for name, start, end in turns:
        spans = [shown.api("span", track=cpu, time_ns=start)["span"] for cpu in cpus]
        assert (name, start, end) in [(s["name"], s["start_ns"], s["end_ns"]) for s in spans if s]


@pytest.mark.parametrize("capture", [*ONE_CPU[:2], SMP])
def test_each_object_has_all_of_its_operations(show, corpus, capture):
    events, shown = expected_events(corpus / "zephyr" / capture), show(corpus / "zephyr" / capture / "trace")
    once_a_call = ("_init", "_blocking", "lock_exit", "unlock_enter", "take_exit", "give_enter")
    uses = Counter(
        int(fields["id"])
        for _, name, fields in events
        if name.startswith(("mutex_", "semaphore_"))
        and name.endswith(once_a_call)
        and "unlock_exit" not in name
    )
    calls = Counter()
    for track in shown.tracks("object"):
        if track["role"] in ("mutex", "semaphore"):
            calls[track["handle"]] += len(shown.api("instants", track=track["id"], limit=1000)["instants"])
    assert calls == uses
    assert calls


def test_philosophers_wait_for_their_forks(tracewire, corpus):
    folder = corpus / "zephyr" / "philosophers-4.3"
    running, blocked_at, waits = None, {}, defaultdict(list)
    for time, name, fields in expected_events(folder):
        if name == "thread_switched_in":
            running = fields["thread_id"]
        elif name == "mutex_lock_blocking":
            blocked_at[running] = time
        elif name == "mutex_lock_exit" and running in blocked_at:
            waits[f"mutex 0x{int(fields['id']):08x}"].append(time - blocked_at.pop(running))

    def table(name):
        return json.loads(tracewire("stats", folder / "trace", "--table", name, "--json").stdout)[name]

    ours = {
        o["name"]: (o["waits"]["count"], o["waits"]["total_ns"])
        for o in table("objects")
        if o["waits"]["count"]
    }
    assert ours == {name: (len(times), sum(times)) for name, times in waits.items()}
    assert len(ours) > 2
    for edge in table("wakeups"):
        if edge["object"] in ours:
            assert edge["waker"].startswith("Philosopher")
            assert edge["waker"] != edge["thread"]
    philosophers = [thread for thread in table("threads") if thread["name"].startswith("Philosopher")]
    assert len(philosophers) == 6
    assert all(thread["sleeping_ns"] > thread["running_ns"] > 0 for thread in philosophers)


def test_two_cpus_without_numbers(show, corpus):
    events, shown = expected_events(corpus / "zephyr" / SMP), show(corpus / "zephyr" / SMP / "trace")
    (notice,) = shown.notices()
    assert "no CPU number" in notice
    assert shown.api("info")["events"] == len(events)

    isrs, active, alone = [event for event in events if event[1].startswith("isr_")], 0, []
    for (time, name, _), (later, following, _) in pairwise(isrs):
        active += 1 if name == "isr_enter" else -1
        if (name, active, following) == ("isr_enter", 1, "isr_exit"):
            alone.append(later - time)
    assert our_figures(shown.api("stats")) == figures({"isr": alone})


STREAMS = ["live/tflm", "live/two-models", "live/tvm", "live/instrumentation", "legacy/synthetic"]


def zephelin_tef(corpus, stream):
    return json.loads((corpus / "zephelin" / f"{stream}.tef.json").read_text())


@pytest.mark.parametrize("stream", STREAMS)
def test_zephelins_spans(show, corpus, stream):
    tef, shown = zephelin_tef(corpus, stream), show(corpus / "zephelin" / f"{stream}.ctf")
    assert shown.api("info")["events"] == (
        1000 if stream.split("/")[1] not in ("tvm", "instrumentation") else 500
    )
    ours = our_figures(shown.api("stats"))
    ends = [(round(e["ts"] * 1000), e["ph"] == "B", e["name"], e["tid"]) for e in tef if e["ph"] in "BE"]
    lengths = paired(ends)
    if stream.startswith("legacy"):  # that converter makes a span of every other event too
        lengths["INFERENCE::MODEL"] = lengths.pop("zpl_inference")
        for name in "thread_switched_in", "thread_switched_out", "idle", "sample":
            del lengths[name]
    assert ours == figures(lengths)


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("suffix", ["ctf", "tef.json"])
def test_zephelins_samples_in_ctf_and_tef_alike(show, corpus, stream, suffix):
    samples = defaultdict(list)
    for event in zephelin_tef(corpus, stream):
        args = event.get("args") or {}
        if event["name"] == "MEMORY":
            samples["memory", args["memory_addr"], args["used"] + args["unused"]].append(args["used"])
        elif event["name"] == "CPU_LOAD":
            samples["cpu_load", 0, 0].append(args["cpu_load"] / 10)
        elif event["name"] == "DIE_TEMP":
            samples["die_temp", 0, 0].append(args["die_temp"][0])
    shown, ours, names = show(corpus / "zephelin" / f"{stream}.{suffix}"), {}, set()
    for subject in "memory", "cpu_load", "die_temp":
        for gauge in shown.api("gauges", subject=subject)["gauges"]:
            args = {arg["name"]: arg["text"] for arg in gauge["args"]}
            names.add(gauge["name"])
            if gauge["region"] != "ARENA":
                key = subject, int(args.get("address", "0"), 0), int(args.get("size", 0))
                ours[key] = [gauge[figure] for figure in ("count", "min", "max", "last")]
    assert ours == {key: [len(each), min(each), max(each), each[-1]] for key, each in samples.items()}
    assert {"stack of main", "heap 0x2000a7cc", "CPU load, %", "die temperature 0, °C"} <= names
    assert ("arena" in names) == (stream != "live/tvm")


def test_named_events(show, corpus):
    begins = [event for event in zephelin_tef(corpus, "legacy/counter") if event["ph"] == "B"]
    listed = show(corpus / "zephelin/legacy/counter.ctf").api("instants")["instants"]
    assert [(i["time_ns"] - listed[0]["time_ns"], i["name"], i["args"][1]["text"]) for i in listed] == [
        (round(event["ts"] * 1000), event["name"], str(event["args"]["arg0"])) for event in begins
    ]


def test_instrumented_functions(show, corpus):
    lines = (corpus / "zephelin/instrumentation-uart.txt").read_text().splitlines()
    ends = [
        (int(f["timestamp"]), line.startswith("func_entry"), f"instr::{int(f['callee']):#x}", f["thread_id"])
        for line, f in zip(lines, map(fields_of, lines), strict=True)
    ]
    shown = show(corpus / "zephelin/instrumentation-uart/trace.ctf")
    assert shown.api("info")["events"] == len(lines)
    assert shown.names("thread") == ["main"]
    assert our_figures(shown.api("stats")) == figures(paired(ends))
