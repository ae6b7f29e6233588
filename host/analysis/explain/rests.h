/* Tells a task that works in bursts from one that misses its period. docs/explain.md has the rule. */
#pragma once

#include "analysis/explain/finding.h"

/* Zero-initialise. A rest reaches from one instance's start to the next's, and a cycle from rest to rest. */
struct tw_rests {
    int64_t first_ns, last_ns; /* the starts of the first and the last instance, which the caller sets */
    uint64_t count;
    int64_t first_rest_ns, last_rest_ns; /* their starts */
    struct tw_extremes {
        int64_t least, most;
    } length, cycle;
};

void tw_rests_add(struct tw_rests *rests, int64_t start_ns, int64_t end_ns);

/* Whether the rests are taken as meant, which a note of the survey then says. */
bool tw_rests_excuse(struct tw_survey *survey, const struct tw_rests *rests, const struct tw_subject *subject,
                     int64_t period_ns, const struct tw_sample *longest);
