#include "analysis/diff/histograms.h"

#include <math.h>

#define BINS 40

struct axis {
    double low, high; /* logarithms, if it is logarithmic */
    bool is_logarithmic;
};

static json_t *shares_of(const struct tw_series *series, struct axis axis)
{
    if (series == NULL) {
        return json_null();
    }
    uint64_t counts[BINS] = {0};
    for (guint i = 0; i < series->kept->len; i++) {
        double value = g_array_index(series->kept, struct tw_datum, i).value;
        double at = ((axis.is_logarithmic ? log(value) : value) - axis.low) / (axis.high - axis.low) * BINS;
        counts[(size_t)fmin(fmax(at, 0), BINS - 1)]++;
    }
    json_t *shares = json_array();
    for (size_t i = 0; i < BINS; i++) {
        json_array_append_new(shares, tw_report_figure((double)counts[i] / series->kept->len));
    }
    return shares;
}

json_t *tw_report_histograms(const struct tw_series *before, const struct tw_series *after)
{
    double low = fmin(before != NULL ? before->min : NAN, after != NULL ? after->min : NAN);
    double high = fmax(before != NULL ? before->max : NAN, after != NULL ? after->max : NAN);
    struct axis axis = {low, high > low ? high : low + fmax(fabs(low) / 100, 1), false};
    if (low > 0 && high > 10 * low) {
        axis = (struct axis){log(low), log(high), true};
    }
    json_t *edges = json_array();
    for (int i = 0; i <= BINS; i++) {
        double edge = axis.low + (axis.high - axis.low) * i / BINS;
        json_array_append_new(edges, tw_report_figure(axis.is_logarithmic ? exp(edge) : edge));
    }
    return json_pack("{so sb so so}", "edges", edges, "logarithmic", axis.is_logarithmic, "before",
                     shares_of(before, axis), "after", shares_of(after, axis));
}
