/* One pass over the schedule, in time order: who executes on each core, and how threads' states change. It
 * starts from the spans that are open at the start of the range, so it reads nothing before that. */
#pragma once

#include "analysis/kernel/sheet.h"

/* A CPU's track, or a stand-in for the interrupts of a run that names no CPU for them. */
struct tw_core {
    tw_id track, run;
    uint32_t index;
    bool is_known; /* what runs on it */
    tw_id thread, last_thread;
    GArray *interrupts; /* their tracks, innermost last */
    int64_t since;
};

/* Any member may be NULL. With none of the first three, switches and interrupts are not read. */
struct tw_sweep_visitor {
    void *context;

    /* A thread or an interrupt executed; or with `actor` 0, it is known that none did. */
    void (*slice)(void *context, const struct tw_core *core, tw_id actor, int64_t start_ns, int64_t end_ns);

    /* An interrupt was entered, or another thread than the last was switched in. */
    void (*begin)(void *context, const struct tw_core *core, tw_id actor);

    /* The actor's slices since its last end were a whole span's, or else those of one that has been cut. */
    void (*end)(void *context, const struct tw_core *core, tw_id actor, bool is_whole);

    /* The thread of this state track has a new state. `waker` may be 0. At a gap, `is_cut` is set. */
    void (*state)(void *context, tw_id track, int64_t time_ns, uint32_t before, uint32_t code, tw_id waker,
                  bool is_cut);
};

struct tw_sweep {
    struct tw_sheet *sheet;
    struct tw_sweep_visitor visitor;
    GPtrArray *cores;
    struct tw_core **core_of; /* by track: its own, an interrupt's, or the one that a thread is on */
    uint32_t *states;         /* by track */
    GArray *gaps, *damage;    /* the second are those of the file */
    guint next_gap, next_damage;
    bool is_stopped; /* a visitor sets it to read no further events */
};

void tw_sweep_open(struct tw_sweep *sweep, struct tw_sheet *sheet, struct tw_sweep_visitor visitor);
void tw_sweep_run(struct tw_sweep *sweep);
void tw_sweep_close(struct tw_sweep *sweep);

/* During a visit at this time: hand on the slice that the thread is in. */
void tw_sweep_catch_up(struct tw_sweep *sweep, tw_id thread, int64_t time_ns);
