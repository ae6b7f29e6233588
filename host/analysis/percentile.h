/* Exact percentiles of more values than can be kept. The values are gone through in passes, and each pass
 * narrows the range that the answer is known to lie in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tw_percentile {
    uint64_t rank;     /* the answer is the value with this place in order, counted from 1 */
    int64_t low, high; /* it lies here, ends included; it is known once they are equal */

    /* During a pass: */
    uint64_t below;
    unsigned shift; /* a bin is 2^shift wide */
    uint32_t bin_count;
    uint64_t *bins; /* NULL if the answer is known */
};

/* The nearest rank of a percentile among `count` values. */
static inline uint64_t tw_nearest_rank(uint64_t count, unsigned percent)
{
    return count / 100 * percent + (count % 100 * percent + 99) / 100;
}

/* Start a pass with at most `max_bins` bins, which is 2 or more. */
void tw_percentile_begin(struct tw_percentile *percentile, uint32_t max_bins);

static inline void tw_percentile_add(struct tw_percentile *percentile, int64_t value)
{
    percentile->below += value < percentile->low; /* for a median, a branch would be a coin's toss */
    if ((uint64_t)value - (uint64_t)percentile->low <= (uint64_t)(percentile->high - percentile->low) &&
        percentile->bins != NULL) {
        percentile->bins[(uint64_t)(value - percentile->low) >> percentile->shift]++;
    }
}

/* Add what a copy has seen in the same pass, and end the copy's. Both began with the same bins. */
void tw_percentile_merge(struct tw_percentile *percentile, struct tw_percentile *copy);

void tw_percentile_end(struct tw_percentile *percentile);
