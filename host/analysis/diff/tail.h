/* Samples of one run that lie far beyond all of another's. docs/diff.md gives the method. */
#pragma once

#include "analysis/series/series.h"

struct tw_tail {
    uint64_t count;  /* of such samples */
    unsigned bursts; /* those that lie close together count once */
    double chance;   /* that so many bursts all fall into this run, if both runs are of one program */
    double excess;   /* of the greatest sample over the other run's */
};

bool tw_has_tail(const struct tw_series *series);

/* The greatest sample, or how long an instance that never ended was seen to last. */
double tw_tail_end(const struct tw_series *series);

/* Both must have a tail. */
struct tw_tail tw_tail_beyond(const struct tw_series *series, const struct tw_series *other);

/* The most time that the run's surroundings are seen to take from anything. */
double tw_longest_stall(const struct tw_series_set *set);
