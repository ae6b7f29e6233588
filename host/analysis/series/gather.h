/* What the sources of samples share. Each may be run more than once, and gives the same samples. */
#pragma once

#include "analysis/kernel/sheet.h"
#include "analysis/percentile.h"
#include "analysis/series/series.h"

/* A share of time is sampled in this many stretches. */
#define TW_SHARE_SAMPLES 64

struct tw_series_set {
    struct tw_sheet sheet;
    tw_series_chooser *wants;
    const void *context;
    GPtrArray *all;
    GHashTable *by_key;
    size_t kept_count, partial_count;
    struct tw_holes *holes; /* by run */
    uint32_t run_count;

    /* In a later pass, the one series that is measured. */
    const struct tw_series *again;
    struct tw_percentile percentile;
};

/* Whether any series of this kind and measure is to be measured in this pass. */
bool tw_gather_wants(const struct tw_series_set *set, enum tw_series_kind kind, enum tw_measure measure);

/* The series, which is made if it is new, as one that this run has. */
struct tw_series *tw_gather_series(struct tw_series_set *set, enum tw_series_kind kind,
                                   enum tw_measure measure, const char *name, tw_id run);

void tw_gather_add(struct tw_series_set *set, struct tw_series *series, double value, double weight,
                   struct tw_spot spot);
void tw_gather_partial(struct tw_series_set *set, struct tw_series *series, double least,
                       struct tw_spot spot);

/* An instance with no end: it is left out, and its length is a partial sample. */
void tw_gather_unended(struct tw_series_set *set, struct tw_series *series, struct tw_spot spot);

/* The period from a track's last start to the end of its run. If a gap lies between, it counts from there,
 * or from `changed_ns`, the last time at which a start may have gone unnoticed, if that is later. */
void tw_gather_last_period(struct tw_series_set *set, struct tw_series *series, tw_id track, int64_t start_ns,
                           int64_t changed_ns);

/* A failure shows in the sheet. */
void tw_gather_spans(struct tw_series_set *set);
void tw_gather_schedule(struct tw_series_set *set);
void tw_gather_readings(struct tw_series_set *set);
void tw_gather_flows(struct tw_series_set *set);
void tw_gather_losses(struct tw_series_set *set);
