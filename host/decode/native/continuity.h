/* How a frame follows from the last: directly, after a gap, or as a new run. */
#pragma once

#include "decode/native/frame.h"
#include "model/event.h"

/* Zero-initialise it. */
struct tw_native_continuity {
    uint32_t expected[TW_FIELD_COUNT]; /* of the next frame, if nothing goes missing */
    uint64_t quarters;                 /* unwrapped, and with those that the target failed to count */
    uint64_t last_tick;
};

struct tw_native_step {
    bool new_run;
    bool has_gap;
    struct tw_gap gap; /* without its run and offset; `lost` counts even if there is no gap */
};

/* Place the frame in time, and move on to it. */
struct tw_native_step tw_native_follow(struct tw_native_continuity *last, struct tw_native_frame *frame);

/* The tick at which a status was made. `last` is that of the first lane, which has been heard. */
uint64_t tw_native_status_time(const struct tw_native_continuity *last, const uint32_t *status);
