/* Puts the frames of a run's lanes in the order of time. A thread can move from core to core, so its events
 * pair up only in that order. No record is passed on before every lane has been heard of up to its time. */
#pragma once

#include "decode/native/run.h"

struct tw_native_merge;

struct tw_native_merge_output {
    void *context;

    /* First of all, with the earliest stretch. Returns the run, which the merge drives from then on. */
    struct tw_native_run *(*begin)(void *context, const struct tw_native_stretch *first);

    /* Before the stretch's records. */
    void (*count)(void *context, const struct tw_native_stretch *stretch);
};

struct tw_native_merge *tw_native_merge_new(uint32_t lane_count, const struct tw_native_merge_output *output);
void tw_native_merge_free(struct tw_native_merge *merge);

/* These pass on what can be. Each fails if `begin` gave no run, or a record contradicts the ELF. */
bool tw_native_merge_add(struct tw_native_merge *merge, const struct tw_native_stretch *stretch);

/* Pass on everything. Unless `is_whole`, a lane may have had more after its last frame. */
bool tw_native_merge_flush(struct tw_native_merge *merge, bool is_whole);

/* How far the last lane is behind `time`. One that is more than `most` behind has fallen silent, and does not
 * count. */
uint64_t tw_native_merge_lag(const struct tw_native_merge *merge, uint64_t time, uint64_t most);
