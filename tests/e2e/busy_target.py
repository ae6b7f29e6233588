"""A seeded board on which threads and nested interrupts run nested zones, with the CPU time of each."""

import random
from collections import Counter

from wire import I32, Target

THREADS, INTERRUPTS = {1: "control", 2: "worker a", 3: "worker b"}, {20: "timer", 21: "uart"}


def busy_target(seed, hz, steps, losses=0):
    """The target, and {(track, zone): (self, total)} in ticks, which holds if there are no losses. Many
    events share a tick, and the first zone outlasts all of the store's blocks."""
    chance, target = random.Random(seed), Target(hz)
    zones = {name: target.zone(name, line=line) for line, name in enumerate("abcd", 1)}
    whole, level, note = target.zone("whole"), target.counter("level"), target.log("note %d", I32)
    frame = target.frame_set("loop")
    for number, name in INTERRUPTS.items():
        target.irq_name(number, name)
    for number, name in THREADS.items():
        target.thread_name(0, number, name)
    stacks, own, total = {number: [] for number in THREADS | INTERRUPTS}, Counter(), Counter()
    now, running = 0, [1]
    target.switch(now, 1)
    target.begin(now, whole)
    stacks[1].append("whole")

    def wait():
        nonlocal now
        ticks, stack = chance.choice([0, 1, 2, chance.randrange(5000)]), stacks[running[-1]]
        now += ticks
        track = (THREADS | INTERRUPTS)[running[-1]]
        own.update({(track, name): ticks for name in stack[-1:]})
        total.update({(track, name): ticks for name in stack})

    def leave():
        stacks[running[-1]].pop()
        if len(running) > 1 and not stacks[running[-1]]:
            target.irq_exit(now, running.pop())
        else:
            target.end(now)

    for step in range(steps):
        wait()
        stack, roll = stacks[running[-1]], chance.random()
        if losses and step % (steps // losses) == steps // losses // 2:
            target.drop(now := now + 100, 3)
        elif roll < 0.35 and len(stack) < 6:
            stack.append(chance.choice(list(zones)))
            target.begin(now, zones[stack[-1]])
        elif roll < 0.75 and stack and stack != ["whole"]:
            leave()
        elif roll < 0.8 and (number := chance.choice(list(INTERRUPTS))) not in running:
            running.append(number)
            stacks[number].append(INTERRUPTS[number])
            target.irq_enter(now, number)
        elif roll < 0.9 and len(running) == 1:
            running[0] = chance.choice([number for number in THREADS if number != running[0]])
            target.switch(now, running[0])
        elif roll < 0.98:
            target.event(now, chance.choice([level, note]), chance.randrange(-99, 100))
        else:
            target.event(now, frame)
    while len(running) > 1:
        leave()
    for running[0] in reversed(THREADS):
        target.switch(now, running[0])
        while stacks[running[0]]:
            wait()
            leave()
    return target, {key: (own[key], ticks) for key, ticks in total.items() if ticks}
