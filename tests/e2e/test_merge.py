"""Frames of several cores, in any order of arrival, on one timeline: random schedules against their truth."""

import copy
import json
import random

import pytest

from wire import Target

CORES, THREADS, ZONES = 3, 5, 400
CORE_SHIFT, LAST_CORE_SHIFT = 8, 12


class Core(Target):
    number = 0

    def open(self):
        self.flags |= self.number << CORE_SHIFT | (CORES - 1) << LAST_CORE_SHIFT
        super().open()


class Machine:
    """Threads that migrate inside their zones, and a clock so coarse that many events share a tick."""

    def __init__(self, seed, folder, drops):
        self.random, first = random.Random(seed), Core()
        self.sites = [first.zone(f"zone {n}") for n in range(ZONES)]
        self.elf = first.write_elf(folder / "app.elf")
        self.cores = [copy.deepcopy(first) for _ in range(CORES)]
        self.running, self.dropped = list(range(CORES)), [None] * CORES
        for number, core in enumerate(self.cores):
            core.number = core.thread = number
            core.heartbeat(0)
        self.time, self.begun, self.lost, self.truth = 0, 0, 0, {}
        self.stacks = [[] for _ in range(THREADS)]
        while self.begun < ZONES:
            self.step(self.random.randrange(CORES), drops)
        for number, core in enumerate(self.cores):
            self.recover(number)
            core.heartbeat(self.time + 1)

    def recover(self, number):
        if self.dropped[number] is not None:
            self.cores[number].thread = self.running[number]
            self.cores[number].drop(self.time, self.dropped[number])
            self.lost += self.dropped[number]
            self.dropped[number] = None

    def record(self, number, method, *args):
        if self.dropped[number] is None:
            getattr(self.cores[number], method)(self.time, *args)
        else:
            self.dropped[number] += 1

    def step(self, number, drops):
        self.time += self.random.choice([0, 0, 1, 7])
        stack, roll = self.stacks[self.running[number]], self.random.random()
        if roll < 0.02 and drops:
            self.dropped[number] = self.dropped[number] or 0
        elif roll < 0.1:
            self.recover(number)
            self.cores[number].flush()
        elif roll < 0.4:
            self.time += self.random.random() < 0.5 or self.cores[number].time == self.time
            self.running[number] = self.random.choice([t for t in range(THREADS) if t not in self.running])
            self.record(number, "switch", self.running[number])
        elif roll < 0.7 and stack:
            zone, start = stack.pop()
            self.truth[f"zone {zone}"] = (self.time - start) * 1000
            self.record(number, "end")
        elif len(stack) < 6:
            stack.append((self.begun, self.time))
            self.record(number, "begin", self.sites[self.begun])
            self.begun += 1

    def frames(self):
        queues, frames = [core.take_frames() for core in self.cores], []
        while queues := [queue for queue in queues if queue]:
            queue, burst = self.random.choice(queues), self.random.randint(1, 8)
            frames += queue[:burst]
            del queue[:burst]
        return frames


def durations(tracewire, machine, data, folder):
    (folder / "app.bin").write_bytes(data)
    zones = json.loads(tracewire("stats", folder / "app.bin", "--elf", machine.elf, "--json").stdout)["zones"]
    return {zone["name"]: zone["max_ns"] for zone in zones if zone["count"] > 0}


def info(tracewire, machine, folder):
    return json.loads(tracewire("info", folder / "app.bin", "--elf", machine.elf, "--json").stdout)


@pytest.mark.parametrize("seed", range(6))
def test_every_zone_of_a_migrating_thread_is_right(tracewire, tmp_path, seed):
    machine = Machine(seed, tmp_path, drops=False)
    assert durations(tracewire, machine, b"".join(machine.frames()), tmp_path) == machine.truth
    tracks = info(tracewire, machine, tmp_path)["tracks"]
    assert sorted(track["name"] for track in tracks if track["kind"] == "cpu") == ["CPU 0", "CPU 1", "CPU 2"]


@pytest.mark.parametrize("seed", range(40))
def test_drops_lost_frames_and_an_early_end_make_no_false_zone(tracewire, tmp_path, seed):
    machine = Machine(seed, tmp_path, drops=True)
    frames = machine.frames()
    shown = durations(tracewire, machine, b"".join(frames), tmp_path)
    assert len(shown) > 20 and shown.items() <= machine.truth.items()
    assert info(tracewire, machine, tmp_path)["lost"] == machine.lost > 0

    damaged = [frame for frame in frames[5:-15] if machine.random.random() > 0.05]
    shown = durations(tracewire, machine, b"".join(damaged), tmp_path)
    assert len(shown) > 5 and shown.items() <= machine.truth.items()


def test_a_restart_seen_in_any_lane_is_one_new_run(tracewire, tmp_path):
    machine = Machine(1, tmp_path, drops=False)
    data = b"".join(machine.frames())
    again = b"".join(Machine(2, tmp_path, drops=False).frames())
    (tmp_path / "app.bin").write_bytes(data + again)
    assert [run["lost"] for run in info(tracewire, machine, tmp_path)["runs"]] == [0, 0]


def test_a_core_that_is_never_heard_hides_nothing_of_the_others(tracewire, tmp_path):
    machine = Machine(3, tmp_path, drops=False)
    heard = machine.cores[:2]
    shown = durations(tracewire, machine, b"".join(core.take() for core in heard), tmp_path)
    assert len(shown) > 20 and shown.items() <= machine.truth.items()
    assert info(tracewire, machine, tmp_path)["events"] == sum(core.events for core in heard)


@pytest.mark.parametrize(
    ("works_until", "heard_until", "period"),
    [(980, 980, 1), (900, 980, 80), (700, 700, 300)],
    ids=["its last frame is on its way", "its task stops", "it falls silent"],
)
def test_a_core_that_is_behind_at_the_end_has_not_stopped(
    tracewire, tmp_path, works_until, heard_until, period
):
    cores = [Core() for _ in range(CORES)]
    for number, core in enumerate(cores):
        core.number = core.thread = number
        loop = core.zone("loop")
        core.heartbeat(0)
        for ms in range(1, 1 + (works_until if number == 1 else 1000)):
            core.begin(ms * 1000, loop)
            core.end(ms * 1000)
        core.heartbeat((heard_until if number == 1 else 1000) * 1000)
    (tmp_path / "app.bin").write_bytes(b"".join(core.take() for core in cores))
    elf, saved = cores[0].write_elf(tmp_path / "app.elf"), tmp_path / "app.twt"
    tracewire("convert", tmp_path / "app.bin", "--elf", elf, "-o", saved)
    (tmp_path / "b.yaml").write_text("zone loop: {period: 1 ms}")
    done = tracewire("check", saved, "--budgets", tmp_path / "b.yaml", "--json", status=int(period > 1))
    assert [result["value"] for result in json.loads(done.stdout)["results"]] == [period * 1_000_000]


@pytest.mark.parametrize(
    ("heard_until", "verdict", "longest"),
    [(901_000, "same", 100), (1_000_000, "unclear", 99_000)],
    ids=["its end is on its way", "it hangs"],
)
def test_a_zone_that_is_open_where_its_core_is_behind_does_not_hang(
    tracewire, tmp_path, heard_until, verdict, longest
):
    for name in "before", "after":
        cores = [Core() for _ in range(CORES)]
        for number, core in enumerate(cores):
            core.number = core.thread = number
            work = core.zone("work")
            core.heartbeat(0)
            for ms in range(1, 901):
                core.begin(ms * 1000, work)
                core.end(ms * 1000 + 100)
            is_open = name == "after" and number == 1
            if is_open:
                core.begin(901_000, work)
            core.heartbeat(heard_until if is_open else 1_000_000)
        (tmp_path / "app.bin").write_bytes(b"".join(core.take() for core in cores))
        elf = cores[0].write_elf(tmp_path / "app.elf")
        tracewire("convert", tmp_path / "app.bin", "--elf", elf, "-o", tmp_path / f"{name}.twt")
    rows = json.loads(tracewire("diff", tmp_path / "before.twt", tmp_path / "after.twt", "--json").stdout)[
        "rows"
    ]
    (row,) = [row for row in rows if row["measure"] == "duration"]
    assert (row["verdict"], row["figures"]["max"]["after"]) == (verdict, longest * 1000)


STOPPED_AND_DRAINED = 2
RECORDING = 1
NAMES_ARE_FULL = 1 << 14


@pytest.mark.parametrize("seed", range(4))
def test_a_status_vouches_only_for_frames_that_came(tracewire, tmp_path, seed):
    """The target says that it has stopped and sent all: truly, after lost frames, or after a restart."""
    machine = Machine(seed, tmp_path, drops=False)
    sent = [core.take_frames() for core in machine.cores]
    total = sum(map(len, sent))
    whole, cut = (b"".join([*sent[0][:count], *sent[1], *sent[2]]) for count in (None, len(sent[0]) // 2))

    def shown(data, frames):
        status = machine.cores[0].status(STOPPED_AND_DRAINED, frames=frames)
        return durations(tracewire, machine, data + status, tmp_path)

    assert shown(whole, total) == machine.truth
    without_a_status = durations(tracewire, machine, cut, tmp_path)
    assert shown(cut, total) == shown(cut, 0) == without_a_status
    assert without_a_status.items() < machine.truth.items()


def test_a_restart_into_a_stop_ends_the_run_though_the_next_first_frames_are_lost(tracewire, tmp_path):
    target = Target()
    log = target.log("hello")
    elf = target.write_elf(tmp_path / "app.elf")
    target.event(10, log)
    data = target.take()
    target.reset()
    data += target.status(STOPPED_AND_DRAINED)
    for time in 20, 30, 40:
        target.heartbeat(time)
        target.event(time, log)
    (tmp_path / "app.bin").write_bytes(data + target.take_frames()[-1])
    runs = json.loads(tracewire("info", tmp_path / "app.bin", "--elf", elf, "--json").stdout)["runs"]
    assert [run["events"] for run in runs] == [1, 1]


@pytest.mark.parametrize("restart", ["none", "into a stop", "into frames"])
def test_a_problem_is_told_once_in_each_life_of_the_target(tracewire, tmp_path, restart):
    target = Target()
    log = target.log("hello")
    elf = target.write_elf(tmp_path / "app.elf")

    def stretch(*times):
        for time in times:
            target.heartbeat(time)
            target.event(time, log)
        return target.take() + target.status(RECORDING, problems=NAMES_ARE_FULL) * 2

    data = stretch(10, 20)
    if restart != "none":
        target.reset()
    data += stretch() if restart == "into a stop" else stretch(30)
    (tmp_path / "app.bin").write_bytes(data)
    done = tracewire("info", tmp_path / "app.bin", "--elf", elf, "--json")
    told = [notice for notice in json.loads(done.stdout)["notices"] if "TW_NAME_SLOTS" in notice["text"]]
    assert len(told) == (1 if restart == "none" else 2)
