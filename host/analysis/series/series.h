/* Series: everything measurable in a trace, by name, so that two traces or a trace and its budgets can be
 * set side by side. Things of one kind and name are one series, whatever their place, thread or run. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "analysis/query.h"

enum tw_series_kind {
    TW_OF_ZONE,
    TW_OF_INTERRUPT,
    TW_OF_FRAME,
    TW_OF_INTERVAL,
    TW_OF_THREAD,
    TW_OF_CPU,
    TW_OF_FLOW,
    TW_OF_COUNTER,
    TW_OF_QUEUE,
    TW_OF_STACK,
    TW_OF_HEAP,
    TW_OF_LOSSES, /* has one subject, whose name is empty */
    TW_SERIES_KIND_COUNT
};

enum tw_measure {
    TW_MEASURE_DURATION,
    TW_MEASURE_SELF,
    TW_MEASURE_PERIOD,
    TW_MEASURE_RESPONSE,
    TW_MEASURE_EXECUTION,
    TW_MEASURE_READY,
    TW_MEASURE_LOAD,
    TW_MEASURE_BUSY, /* the share of its run that a thread spends in zones */
    TW_MEASURE_LATENCY,
    TW_MEASURE_VALUE,
    TW_MEASURE_LEVEL,
    TW_MEASURE_HEADROOM,
    TW_MEASURE_USED,
    TW_MEASURE_USAGE,
    TW_MEASURE_UNFREED,
    TW_MEASURE_FAILURES,
    TW_MEASURE_EVENTS,
    TW_MEASURE_GAPS,
    TW_MEASURE_COUNT
};

enum tw_unit {
    TW_UNIT_NONE,
    TW_UNIT_NS,
    TW_UNIT_BYTES,
    TW_UNIT_PERCENT,
};

extern const struct tw_kind_facts {
    const char *name;
    uint32_t measures; /* bit (1 << measure) for each that it may have */
    enum tw_measure usual;
} tw_kinds[TW_SERIES_KIND_COUNT];

extern const struct tw_measure_facts {
    const char *name;
    enum tw_unit unit;
    int worse;       /* 1 if more is worse, -1 if less is, 0 if neither */
    bool is_share;   /* its samples are those of stretches of time, so only their mean means much */
    bool is_overall; /* it has one sample for the whole trace */
} tw_measures[TW_MEASURE_COUNT];

const char *tw_unit_name(enum tw_unit unit);

/* Such as "1.235 ms" or "12.5%". Free it with g_free. */
char *tw_unit_text(enum tw_unit unit, double value);

struct tw_spot {
    int64_t start_ns, end_ns;
    tw_id track; /* 0 if there is no such place */
    uint32_t depth;
};

struct tw_datum {
    int64_t time_ns;
    double value;
};

/* A sample that was still growing when it was last seen. */
struct tw_partial {
    double least;
    struct tw_spot spot;
};

struct tw_series {
    enum tw_series_kind kind;
    enum tw_measure measure;
    char *name;
    GArray *runs; /* of tw_id: those that have it */

    /* These are of all the samples. */
    uint64_t count;
    double total, weight, min, max;
    struct tw_spot min_at, max_at;
    double tick; /* the step of the coarsest clock that measured it, or 0 */

    uint64_t left_out;      /* instances with no end, and samples that are no number */
    double longest_unended; /* of the former, as far as it is known to have lasted */
    bool is_lower_bound;    /* the trace cannot show all of it */
    uint64_t non_numbers;   /* the latter: NaN and the infinities */

    /* The first sample above all numbers, and the first below; no track if there is none. */
    struct tw_spot infinity_at[2];

    GArray *partials;    /* of struct tw_partial: those instances, and each track's last period or frame */
    bool lacks_partials; /* there were too many to keep */

    /* In time order: all the samples or, if there are too many, a random choice of them. */
    GArray *kept;

    /* While it is gathered. */
    bool is_wanted;
    unsigned thinning;
    struct tw_spot previous;
};

static inline double tw_series_mean(const struct tw_series *series)
{
    return series->total / series->weight;
}

struct tw_series_set;

/* One that is not wanted is listed, with no samples. `name` is NULL to ask about any of the kind. */
typedef bool tw_series_chooser(const void *context, enum tw_series_kind kind, enum tw_measure measure,
                               const char *name);

/* Measure the whole trace; the query's range is ignored. NULL if it is cancelled. The samples that are kept
 * take about 64 MiB at most. The snapshot and `context` must outlive the set. */
struct tw_series_set *tw_series_gather(const struct tw_query *query, tw_series_chooser *wants,
                                       const void *context, struct tw_error *err);
void tw_series_set_free(struct tw_series_set *set);

/* Of struct tw_series, in the order in which they were met. */
const GPtrArray *tw_series_all(const struct tw_series_set *set);

/* NULL if there is none. */
struct tw_series *tw_series_find(const struct tw_series_set *set, enum tw_series_kind kind,
                                 enum tw_measure measure, const char *name);

/* The exact percentile of a series that has samples. If not all were kept, this reads the trace again. */
TW_MUST_CHECK bool tw_series_percentile(struct tw_series_set *set, const struct tw_series *series,
                                        double percent, double *out, struct tw_error *err);

/* Likewise the sample of this rank, from 1 to their count. */
TW_MUST_CHECK bool tw_series_ranked(struct tw_series_set *set, const struct tw_series *series, uint64_t rank,
                                    double *out, struct tw_error *err);

/* The partial samples that are over `bar` already. */
struct tw_overdue {
    uint64_t count;
    double total, shortest;
    struct tw_partial longest;
};
struct tw_overdue tw_series_overdue(const struct tw_series *series, double bar);

/* What a run may lack. */
struct tw_holes {
    uint64_t gaps;      /* with one for losses that have no gap, and one for an unfinished file */
    uint64_t lost;      /* events */
    uint64_t uncounted; /* gaps that do not say how many events they took */
    struct tw_gap_item first;
};

/* Summed over these runs (tw_id), or with NULL over all. */
struct tw_holes tw_series_holes(const struct tw_series_set *set, const GArray *runs);

/* {start_ns, end_ns, track, depth}, or null. */
json_t *tw_report_spot(struct tw_spot place);

/* An integer if it is one, and null if it is not finite. */
json_t *tw_report_figure(double value);
