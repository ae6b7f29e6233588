/* Writes down what the simulated machine does, as the events that a traced kernel would give. */
#pragma once

#include "decode/kernel/kernel.h"

/* Set `batch.sink` and `batch.run`, with the rest zero, and open it. */
struct tw_sim_scribe {
    uint64_t now; /* nanoseconds; the time of each event */
    uint64_t count;
    tw_id cpu;
    struct tw_kernel *kernel;
    GHashTable *sites, *tracks; /* by name, which is static */
    struct tw_batch batch;
};

#define TW_SIM_TICKS_PER_SECOND 1000000000

void tw__sim_scribe_open(struct tw_sim_scribe *scribe);
void tw__sim_scribe_clear(struct tw_sim_scribe *scribe);

/* Each is defined when its name is first asked for. A thread's handle is its track. */
tw_id tw__sim_track(struct tw_sim_scribe *scribe, enum tw_track_kind kind, const char *name);
tw_id tw__sim_site(struct tw_sim_scribe *scribe, const char *name, enum tw_level level);

void tw__sim_event(struct tw_sim_scribe *scribe, enum tw_event_kind kind, tw_id track, tw_id site);
void tw__sim_value(struct tw_sim_scribe *scribe, enum tw_event_kind kind, tw_id track, tw_id site,
                   double value);
void tw__sim_switch(struct tw_sim_scribe *scribe, tw_id thread);

#define TW_SIM_NO_WORD UINT64_MAX

void tw__sim_call(struct tw_sim_scribe *scribe, tw_id caller, uint32_t code, uint64_t handle, uint64_t word);
