/* The kernel model: what switches and kernel events mean, for every RTOS and input format.
 *
 * The decoder keeps its thread, interrupt and CPU tracks and their events, and says here what happened. The
 * model makes the tracks of objects, thread states, priorities, levels, heaps and stacks, as model/kernel.h
 * describes them. One model serves one run. What it has not seen, it leaves unknown.
 *
 * Times must not decrease for any one thread or object; one that does is taken as the one before it. */
#pragma once

#include <tracewire/kernel_events.h>

#include "decode/batch.h"

struct tw_kernel;

struct tw_kernel_setup {
    struct tw_batch *batch; /* takes the model's events. The decoder owns and flushes it, and may share it */
    uint64_t ticks_per_second;
    bool low_is_urgent; /* as on Zephyr; on FreeRTOS a higher priority is more urgent */
    bool is_from_start; /* nothing happened before the first event: mutexes are free and heaps empty */

    void *context;

    /* The track of the thread with this handle, defined if need be; 0 if there is none. A decoder starts a
     * handle's next generation before it reports its CREATE. May be NULL if no event names a thread. */
    tw_id (*thread)(void *context, uint64_t handle);

    /* The name of the variable at this address, or NULL. May be NULL. */
    const char *(*symbol)(void *context, uint64_t address);
};

struct tw_kernel *tw_kernel_new(const struct tw_kernel_setup *setup);
void tw_kernel_free(struct tw_kernel *kernel);

void tw_kernel_set_low_is_urgent(struct tw_kernel *kernel, bool low_is_urgent);

/* Call this whenever a thread's track is defined or renamed. Any other track is taken for an interrupt. */
void tw_kernel_name_thread(struct tw_kernel *kernel, tw_id track, const char *name);

/* As a thread's IDLE event, for a source that knows idle threads by their names. */
void tw_kernel_set_idle(struct tw_kernel *kernel, tw_id track);

/* Name an object, before or after its CREATE; one that was deleted keeps its name, and the next at its
 * handle gets this. It also tells a host that joined late what class a TW_CLASS_DECLARED object has. */
void tw_kernel_name_object(struct tw_kernel *kernel, enum tw_kernel_class class, uint64_t handle,
                           const char *name);

/* Likewise, for a source that repeats its names: if the first after a break is not the one from before, the
 * handle is another object's from `time` on. */
void tw_kernel_restate_object(struct tw_kernel *kernel, uint64_t time, uint64_t handle, const char *name);

/* Whether `name` is `whole`, or a beginning of it that ends in an ellipsis. */
bool tw_kernel_name_fits(const char *name, const char *whole);

/* The warning for a thread or an object that was used before its name showed it to be new. Free it. */
char *tw_kernel_reuse_text(const char *name, const char *mistaken_for);

#define TW_KERNEL_MAX_CPUS 1024

/* From `time` on, the thread with this track runs on the CPU with this number, or with 0 none does. */
void tw_kernel_switch(struct tw_kernel *kernel, uint64_t time, uint32_t number, tw_id track);

/* For a source that says why a thread left its CPU, as Linux does: call this before the switch. */
void tw_kernel_pend(struct tw_kernel *kernel, uint64_t time, tw_id track);

#define TW_KERNEL_MAX_FRAMES 256

struct tw_kernel_event {
    uint64_t time;
    uint32_t code; /* tracewire/kernel_events.h; one that this build does not know is passed over */
    uint32_t cpu;
    tw_id caller; /* the track of the thread or interrupt; 0 if that is not known */
    uint32_t word_count;
    uint64_t words[2]; /* of a priority, the low 32 bits count */
};

/* A source without switches reports a lock's GET BLOCKS, GET DONE and PUT DONE, and gets waits and holds. */
void tw_kernel_event(struct tw_kernel *kernel, const struct tw_kernel_event *event);

/* A block of any heap, in one call. `frames` are the sites of its call stack, innermost first. */
struct tw_kernel_block {
    uint64_t time;
    tw_id caller;
    uint64_t heap;
    uint64_t address; /* 0 if the allocation failed */
    uint64_t size;    /* may be 0 when it is freed */
    const tw_id *frames;
    uint32_t frame_count;
};

void tw_kernel_allocate(struct tw_kernel *kernel, const struct tw_kernel_block *block);
void tw_kernel_release(struct tw_kernel *kernel, const struct tw_kernel_block *given);

/* Events are missing from here, or the run ends: add what was held back, flush the batch, and forget every
 * state, owner and level. Call it BEFORE the sink gets the gap or the next run, and when the input ends. */
void tw_kernel_break(struct tw_kernel *kernel);

/* Events must be missing before `time`, though there is no gap: cut every state and hold, and then break. */
void tw_kernel_lose(struct tw_kernel *kernel, uint64_t time);

/* Whether a thread's name is the kernel's for idle threads, which it numbers if there are several. */
bool tw_kernel_is_idle_name(const char *name, const char *idle);

/* ---- Intervals and state machines ----
 *
 * `key` is any number by which the decoder tells them apart. `name` is read when the key is new. */

/* Intervals of one key may overlap, and are told apart by `instance`. They are zones of `event.site`, on as
 * many tracks as are open at once. The event's time, site and arguments are used; the arguments are copied.
 */
void tw_kernel_interval_begin(struct tw_kernel *kernel, uint64_t key, const char *name, uint64_t instance,
                              const struct tw_event *event);
void tw_kernel_interval_end(struct tw_kernel *kernel, uint64_t key, const char *name, uint64_t instance,
                            const struct tw_event *event);

/* The machine is in the state that `site` names from `time` on; with 0, in none. */
void tw_kernel_state(struct tw_kernel *kernel, uint64_t key, const char *name, uint64_t time, tw_id site);
