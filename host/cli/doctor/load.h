/* What a trace asks of its link, what was lost of it, and which sites ask the most. */
#pragma once

#include "analysis/query.h"

#define TW_NOISY_SITES 5

struct tw_noisy_site {
    const char *name, *file; /* valid as long as the snapshot */
    uint32_t line;
    uint64_t count;
    double share; /* of the bytes, as estimated from the number of records and the size of their arguments */
};

struct tw_load {
    uint64_t events;
    double seconds; /* by the target's clock, while it was recording */
    uint64_t gaps[TW_GAP_CAUSE_COUNT], lost[TW_GAP_CAUSE_COUNT];
    double sent_per_second, needed_per_second; /* bytes; 0 if no time has passed */
    struct tw_noisy_site sites[TW_NOISY_SITES];
    size_t site_count;
};

TW_MUST_CHECK bool tw_load_measure(struct tw_load *load, const struct tw_snapshot *snapshot,
                                   struct tw_error *err);
