/* Every span that is open in one run at one moment, carried through a window of time, and what that says of
 * a thread or an interrupt. It reads nothing outside the window. */
#pragma once

#include "analysis/kernel/sweep.h"
#include "index/spans.h"

enum tw_doing_kind {
    TW_DOING_NOTHING,
    TW_DOING_OWN,       /* executes, outside any zone that counts */
    TW_DOING_CHILD,     /* executes in the zone `site` */
    TW_DOING_INTERRUPT, /* the interrupt `other` executes instead */
    TW_DOING_PREEMPTED, /* by the thread `other`, if that is known */
    TW_DOING_READY,
    TW_DOING_BLOCKED, /* on the object `other`, which `holder` holds */
    TW_DOING_SLEEPING,
    TW_DOING_SUSPENDED,
    TW_DOING_OFF_CPU, /* for a reason that the trace lacks; `other` is the thread that runs, unless it is idle
                       */
    TW_DOING_THREAD,  /* of a CPU: it runs the thread `other` */
    TW_DOING_IDLE,
    TW_DOING_UNKNOWN,
    TW_DOING_KIND_COUNT
};

struct tw_doing {
    enum tw_doing_kind kind;
    tw_id site, other, holder;
};

struct tw_world {
    struct tw_sheet *sheet; /* its range is the window */
    struct tw_sweep cores;  /* only for which core a track is on */
    tw_id run, only_thread;
    struct tw_stack *stacks; /* by track; times are nanoseconds */
    tw_id *cpu_of;           /* by thread: where it last ran */
    tw_id *waker_of;         /* by thread: who ended its last wait, if that is known */
    tw_id only_cpu;          /* 0 if the run has none, or several */
    bool has_cpus, has_states, has_interrupts;
    GArray *interrupts; /* the tracks of those that are open, innermost last */

    void *context;
    void (*pass)(void *context, int64_t start_ns, int64_t end_ns); /* nothing changes in this time */
    void (*close)(void *context, tw_id track, const struct tw_span *span);
};

void tw_world_open(struct tw_world *world, struct tw_sheet *sheet, tw_id run);
void tw_world_run(struct tw_world *world);
void tw_world_close(struct tw_world *world);

/* `depth` is that of the zone to name if it executes; UINT32_MAX names the innermost. */
struct tw_doing tw_world_doing(const struct tw_world *world, tw_id track, uint32_t depth);

/* Whether the switches are known to name this thread: it has been on a CPU, or the kernel tells of it. */
bool tw_world_schedules(const struct tw_world *world, tw_id thread);

/* Who executes on this CPU's track. */
struct tw_doing tw_world_cpu(const struct tw_world *world, tw_id cpu);
