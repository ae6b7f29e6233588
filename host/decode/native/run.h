/* One run's records as events: follows which thread and interrupts are running in each lane, and puts each
 * event on its track. Calls come in the order of time. */
#pragma once

#include "decode/native/parts.h"

/* A frame that has been placed in time. */
struct tw_native_stretch {
    uint32_t lane; /* among those of all cores */
    uint32_t field[TW_FIELD_COUNT];
    uint64_t start, end, offset;
    const struct tw_native_record *records;
    size_t record_count;
    uint32_t event_count;
    bool has_gap;      /* before it */
    struct tw_gap gap; /* without its run and lane; `lost` counts even if there is no gap */
};

/* The run fills in the scene's `run`, `catalog` and `args`. */
struct tw_native_run *tw_native_run_new(const struct tw_native_scene *scene, uint32_t lanes_per_core);
void tw_native_run_free(struct tw_native_run *run);

/* Report a gap, and forget what was running in the lane of this number: its next header says. */
void tw_native_run_gap(struct tw_native_run *run, uint32_t number, const struct tw_gap *gap);

/* Nothing is known of the lane from here, though nothing need be missing. */
void tw_native_run_lose_sight(struct tw_native_run *run, uint32_t lane, uint64_t time);

/* Take a stretch's header, and then its records, which fails if one contradicts the ELF. */
void tw_native_run_open(struct tw_native_run *run, const struct tw_native_stretch *stretch);
bool tw_native_run_records(struct tw_native_run *run, const struct tw_native_stretch *stretch, size_t first,
                           size_t count);

/* Whether the record switches to a thread that still runs on another core, whose records at the same tick
 * are therefore earlier. */
bool tw_native_run_is_early(const struct tw_native_run *run, const struct tw_native_stretch *stretch,
                            size_t record);

/* Hand all that the run and its parts hold to the sink. */
void tw_native_run_flush(struct tw_native_run *run);

/* Likewise before a gap, or at the run's end, with what the parts hold back until then. */
void tw_native_run_stop(struct tw_native_run *run);

void tw_native_run_tick(struct tw_native_run *run, bool is_leaving);
