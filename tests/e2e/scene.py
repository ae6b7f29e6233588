"""A trace whose every figure is known, for the tests of the server and the viewer."""

from wire import F32, I32, U64, Target

US = 1000
MAIN, WORKER, TIMER = 0, 2, 24


def known_target():
    """Ten milliseconds with one of everything. A tick is a microsecond."""
    target = Target()
    outer = target.zone("outer", {"size": U64}, file="src/app.c", line=12)
    outer_end = target.zone_end({"result": I32})
    inner, job = target.zone("inner", line=20), target.zone("job", line=30)
    level, frame = target.counter("level", F32), target.frame_set("loop")
    hot, fine = target.log("too hot: %d", I32, level="warn", line=40), target.log("fine")
    target.irq_name(TIMER, "timer")

    target.thread_name(0, MAIN, "main")
    target.thread_name(0, WORKER, "worker")
    target.switch(0, MAIN)
    target.event(0, frame)
    target.event(500, level, 10)
    target.begin(1000, outer, 2**64 - 1)
    for start, end in (1200, 1400), (1600, 1800), (2000, 3000):
        target.begin(start, inner)
        target.end(end)
    target.irq_enter(3500, TIMER)
    target.irq_exit(3750, TIMER)
    target.event(4000, level, 30.5)
    target.event(4500, hot, 91)
    target.event(5000, outer_end, -7)
    target.event(5500, frame)
    target.switch(6000, WORKER)
    target.begin(6200, job)
    target.event(7000, level, 20)
    target.drop(8000, 17)
    target.event(10_000, fine)
    return target
