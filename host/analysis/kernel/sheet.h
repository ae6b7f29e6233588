/* What the kernel's tables share: the trace's tracks, the result, and ways to fill its rows. */
#pragma once

#include "analysis/kernel/tables.h"
#include "model/kernel.h"
#include "model/value.h"

struct tw_sheet {
    struct tw_query query; /* narrowed to the trace */
    struct tw_error *err;
    bool ok; /* once a query has failed, the others here do nothing */
    uint32_t track_count;
    struct tw_track *tracks; /* by id; one that damage took has run 0 */
    tw_id *first_child, *next_sibling;
    uint64_t left_out;
    json_t *result;
};

void tw_sheet_open(struct tw_sheet *sheet, const struct tw_query *query, struct tw_error *err);

/* Free the sheet, and return its result; NULL if it has failed. */
json_t *tw_sheet_close(struct tw_sheet *sheet);

/* 0 for a number, read from the trace, that is no track. */
static inline tw_id tw_sheet_track(const struct tw_sheet *sheet, uint64_t id)
{
    return id <= sheet->track_count && sheet->tracks[id].run != 0 ? (tw_id)id : 0;
}

/* 0 if there is none. */
tw_id tw_sheet_child(const struct tw_sheet *sheet, tw_id parent, enum tw_track_role role);

/* The code of a kernel's site; 0 for no site. */
uint32_t tw_sheet_code(const struct tw_sheet *sheet, tw_id id);

struct tw_period {
    int64_t start_ns, end_ns;
};

/* The part of the range in which the run lasted; it may be empty. */
struct tw_period tw_sheet_period(const struct tw_sheet *sheet, tw_id run);

void tw_sheet_events(struct tw_sheet *sheet, tw_id track, enum tw_event_kind kind, tw_event_visitor *visit,
                     void *context);
void tw_sheet_spans(struct tw_sheet *sheet, tw_id track, tw_span_visitor *visit, void *context);
void tw_sheet_gaps(struct tw_sheet *sheet, tw_id run, tw_gap_visitor *visit, void *context);

/* Whether the span has lost its end, and did not just last to the end of its run. */
bool tw_sheet_is_cut(const struct tw_sheet *sheet, tw_id track, const struct tw_span_item *span);

/* The first `count` arguments; those that the event lacks are null. Returns what follows them. */
struct tw_value_reader tw_event_args(const struct tw_event *event, struct tw_value *values, size_t count);

/* The last event of this kind before the range, unless a gap lies between. */
void tw_sheet_last_event(struct tw_sheet *sheet, tw_id track, enum tw_event_kind kind,
                         tw_event_visitor *visit, void *context);

/* The samples of a counter in the range, after that last one. */
void tw_sheet_samples(struct tw_sheet *sheet, tw_id track, tw_event_visitor *visit, void *context);

struct tw_readings {
    uint64_t count;
    int64_t min, max, last;
    int64_t min_ns, max_ns; /* when it first had each */
    int64_t last_ns;
    uint64_t limit; /* 0 if it is not known */
};

/* Of tw_sheet_samples. None for track 0. */
struct tw_readings tw_sheet_readings(struct tw_sheet *sheet, tw_id track);

/* ---- Rows ---- */

json_t *tw_sheet_list(struct tw_sheet *sheet, const char *key);

/* Append a row about this track, or with 0 an empty one. */
json_t *tw_sheet_row(const struct tw_sheet *sheet, json_t *list, tw_id track);

void tw_row_track(const struct tw_sheet *sheet, json_t *row, const char *key, tw_id track);
void tw_row_text(json_t *row, const char *key, const char *text);
void tw_row_int(json_t *row, const char *key, int64_t value);
void tw_row_count(json_t *row, const char *key, uint64_t value);
void tw_row_int_if(json_t *row, const char *key, bool is_known, int64_t value); /* or else null */

/* Greatest first, and otherwise as they are. */
void tw_rows_sort(json_t *list, const char *key);

/* Zero-initialise before use. */
struct tw_spread {
    uint64_t count;
    int64_t total, min, max;
    int64_t max_at; /* when the first of the longest began */
};

/* True if it is the longest so far. */
bool tw_spread_add(struct tw_spread *spread, int64_t ns, int64_t start_ns);

/* Set count, total_ns, min_ns, mean_ns, max_ns and max_at_ns; the last four are null if there is none. */
json_t *tw_row_spread(json_t *row, const struct tw_spread *spread);

/* Sums by up to three ids, in the order in which they were first met. */
struct tw_groups {
    GHashTable *by_key;
    GPtrArray *all; /* of struct tw_group */
};

struct tw_group {
    tw_id key[3];
    struct tw_spread spread;
};

struct tw_groups tw_groups_new(void);
struct tw_spread *tw_groups_at(struct tw_groups *groups, tw_id first, tw_id second, tw_id third);
void tw_groups_free(struct tw_groups *groups);
