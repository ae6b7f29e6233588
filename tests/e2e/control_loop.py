"""A control loop whose every duration is known, for the tests of query, diff and check."""

import random

from wire import I32, U64, Target


def control_loop(durations, name="control", drop_at=None):
    """One instance a millisecond, each with a child of 10 us. A tick is a microsecond."""
    target = Target()
    zone, child = target.zone(name, {"size": U64}), target.zone("filter", line=2)
    level, hot = target.counter("level", I32), target.log("too hot: %d", I32, level="warn")
    target.thread_name(0, 0, "main")
    target.switch(0, 0)
    for i, duration in enumerate(durations):
        start = 1000 * (i + 1)
        target.begin(start, zone, i)
        target.begin(start + 5, child)
        target.end(start + 15)
        target.end(start + duration)
        target.event(start + 900, level, i % 50)
        if i == 3:
            target.event(start + 950, hot, 91)
        if i == drop_at:
            target.drop(start + 990, 17)
    return target


def noisy(seed, count=2000, mean=100):
    rng = random.Random(seed)
    return [round(mean * rng.uniform(0.9, 1.1)) for _ in range(count)]


def save(tracewire, target, path):
    """As a .twt."""
    target.write_elf(path.with_suffix(".elf"))
    path.with_suffix(".bin").write_bytes(target.take())
    tracewire("convert", path.with_suffix(".bin"), "--elf", path.with_suffix(".elf"), "-o", path)
    return path
