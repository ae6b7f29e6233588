#include "analysis/percentile.h"

#include <glib.h>

void tw_percentile_begin(struct tw_percentile *percentile, uint32_t max_bins)
{
    if (percentile->low >= percentile->high) {
        return;
    }
    uint64_t width = (uint64_t)(percentile->high - percentile->low);
    percentile->below = 0;
    percentile->shift = 0;
    while (width >> percentile->shift >= max_bins) {
        percentile->shift++;
    }
    percentile->bin_count = (uint32_t)(width >> percentile->shift) + 1;
    percentile->bins = g_new0(uint64_t, percentile->bin_count);
}

void tw_percentile_merge(struct tw_percentile *percentile, struct tw_percentile *copy)
{
    percentile->below += copy->below;
    for (uint32_t bin = 0; copy->bins != NULL && bin < copy->bin_count; bin++) {
        percentile->bins[bin] += copy->bins[bin];
    }
    g_clear_pointer(&copy->bins, g_free);
}

void tw_percentile_end(struct tw_percentile *percentile)
{
    if (percentile->bins == NULL) {
        return;
    }
    uint32_t bin = 0;
    uint64_t seen = percentile->below + percentile->bins[0];
    while (seen < percentile->rank && bin + 1 < percentile->bin_count) {
        seen += percentile->bins[++bin];
    }
    percentile->low += (int64_t)bin << percentile->shift;
    percentile->high = MIN(percentile->high, percentile->low + ((INT64_C(1) << percentile->shift) - 1));
    g_clear_pointer(&percentile->bins, g_free);
}
