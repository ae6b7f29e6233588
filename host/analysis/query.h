/* The questions that the command line, the viewer and the exporters ask of a snapshot.
 *
 * Times are nanoseconds on the trace's timeline: clock maps are applied here. Ranges are [start, end).
 * Pointers into a snapshot are valid until it is released; those passed to a visitor, during the call.
 *
 * A query fails only if it is cancelled; for an unknown track or run it visits nothing. One that meets a
 * damaged chunk goes on without it, and from then on every snapshot has a TW_GAP_FILE gap and a notice
 * for it, and a higher revision. So ask for gaps and notices last.
 *
 * Durations are ticks at the clock's nominal rate: a clock map moves a span, but does not stretch its
 * `busy_ns`, `longest_ns` or statistics. */
#pragma once

#include <stdatomic.h>

#include "index/trace.h"

struct tw_query {
    const struct tw_snapshot *snapshot;
    int64_t start_ns, end_ns;  /* INT64_MIN and INT64_MAX for the whole trace */
    const atomic_bool *cancel; /* may be NULL; once it is set, the query fails with TW_ERR_CANCELLED */
};

/* ---- What the trace holds ---- */

struct tw_overview {
    uint64_t revision; /* grows with every publication that changed something */
    bool growing;      /* still being written by this process */
    bool truncated;    /* opened from a file that has no footer */
    int64_t start_ns, end_ns;
    uint64_t events, lost, input_bytes, file_bytes;
    uint64_t gap_count, incomplete_spans, unmatched_ends;
    uint64_t message_counts[TW_LEVEL_COUNT];
    uint32_t run_count, track_count, site_count; /* ids are 1 to the count */
    uint32_t notice_count;                       /* the first thousand are kept */
};

struct tw_run_info {
    struct tw_run run;
    struct tw_tally tally;
    int64_t start_ns, end_ns;
    uint64_t clock_error_ns; /* the worst of the run; analysis/offsets.h compares two runs */
    uint32_t clock;
    enum tw_placing placing;
    double drift; /* by round trips: how much faster its clock ran than the host's, as a fraction */
};

struct tw_track_info {
    struct tw_track track;
    uint32_t depth_count; /* rows of spans */
    uint64_t event_count;
};

void tw_query_overview(const struct tw_snapshot *snapshot, struct tw_overview *out);
bool tw_query_run(const struct tw_snapshot *snapshot, tw_id id, struct tw_run_info *out);
bool tw_query_track(const struct tw_snapshot *snapshot, tw_id id, struct tw_track_info *out);
const struct tw_site *tw_query_site(const struct tw_snapshot *snapshot, tw_id id); /* NULL if none */
const struct tw_notice *tw_query_notice(const struct tw_snapshot *snapshot, uint32_t index);

/* The JSON text that a decoder kept under this name; NULL if none. Like all of a trace, it is untrusted. */
const char *tw_query_document(const struct tw_snapshot *snapshot, const char *name);

/* Where a tick of a run lies on the timeline, exactly as every query places it. 0 if there is no such run. */
int64_t tw_query_time(const struct tw_snapshot *snapshot, tw_id run, uint64_t tick);

/* Check every event chunk of the file. Opening does not, so until then the gaps and notices of a damaged
 * file are only those that queries have met. */
TW_MUST_CHECK bool tw_query_verify(const struct tw_snapshot *snapshot, struct tw_error *err);

/* ---- Drawing: the cost is by the pixel, not by the event ----
 *
 * Things no further apart than `resolution_ns` may be merged into one item. With a resolution of 0 nothing
 * is merged. Items come in time order, and include those that only overlap the range. */

enum tw_span_state {
    TW_SPAN_COMPLETE,
    TW_SPAN_INCOMPLETE, /* its end is missing, as at a gap or the end of the run */
    TW_SPAN_OPEN,       /* has not ended yet, in a trace that is still growing */
};

/* One span, or `count` merged ones. A span longer than the resolution is never merged. */
struct tw_span_item {
    int64_t start_ns, end_ns;
    uint64_t count;
    int64_t busy_ns;                      /* the sum of the durations */
    int64_t longest_start_ns, longest_ns; /* the longest of them, which the next two describe */
    tw_id label;                          /* its site; on a CPU track, the track of the running thread */
    enum tw_span_state state;
};

typedef void tw_span_visitor(void *context, const struct tw_span_item *item);
TW_MUST_CHECK bool tw_query_spans(const struct tw_query *query, tw_id track, uint32_t depth,
                                  int64_t resolution_ns, tw_span_visitor *visit, void *context,
                                  struct tw_error *err);

/* Samples of a counter. The nearest one on each side of the range is included, to draw the line to it. */
struct tw_counter_item {
    int64_t start_ns, end_ns;
    uint64_t count;
    double min, max, last;
};

typedef void tw_counter_visitor(void *context, const struct tw_counter_item *item);
TW_MUST_CHECK bool tw_query_counter(const struct tw_query *query, tw_id track, int64_t resolution_ns,
                                    tw_counter_visitor *visit, void *context, struct tw_error *err);

/* The messages and instants of a track. */
struct tw_mark_item {
    int64_t start_ns, end_ns;
    uint64_t count;
    enum tw_level level; /* the highest; an instant counts as TW_LEVEL_TRACE */
};

typedef void tw_mark_visitor(void *context, const struct tw_mark_item *item);
TW_MUST_CHECK bool tw_query_marks(const struct tw_query *query, tw_id track, int64_t resolution_ns,
                                  tw_mark_visitor *visit, void *context, struct tw_error *err);

/* The gaps of a run. `cause` and `offset` are those of the first. */
struct tw_gap_item {
    int64_t start_ns, end_ns;
    uint64_t count, lost, offset;
    enum tw_gap_cause cause;
};

typedef void tw_gap_visitor(void *context, const struct tw_gap_item *item);
TW_MUST_CHECK bool tw_query_gaps(const struct tw_query *query, tw_id run, int64_t resolution_ns,
                                 tw_gap_visitor *visit, void *context, struct tw_error *err);

/* ---- Single events ---- */

struct tw_event_item {
    int64_t time_ns;
    struct tw_event event;
};

struct tw_event_filter {
    tw_id track;             /* 0 for all */
    uint32_t kinds;          /* bit (1 << kind) for each kind wanted */
    enum tw_level min_level; /* applies to messages */
    bool backwards;          /* newest first */
    bool with_cuts;          /* `kinds` may also have the two below */
};

/* Where the store ends a track's open spans: at a gap or at late data, and at the end of its run. */
#define TW_CUT_BY_GAP 30u
#define TW_CUT_BY_END 31u

/* Events in time order, merged over tracks and runs; those of equal time keep the order of the input.
 * The visitor returns false to stop. */
typedef bool tw_event_visitor(void *context, const struct tw_event_item *item);
TW_MUST_CHECK bool tw_query_events(const struct tw_query *query, const struct tw_event_filter *filter,
                                   tw_event_visitor *visit, void *context, struct tw_error *err);

struct tw_span_detail {
    struct tw_span_item span;
    int64_t self_ns;
    const struct tw_event *begin;
    const struct tw_event *end; /* NULL unless the span is complete */
};

/* Visit the span of this row that starts at, or else covers, the query's start. No visit if there is none. */
typedef void tw_detail_visitor(void *context, const struct tw_span_detail *detail);
TW_MUST_CHECK bool tw_query_span_detail(const struct tw_query *query, tw_id track, uint32_t depth,
                                        tw_detail_visitor *visit, void *context, struct tw_error *err);

/* ---- Statistics ---- */

enum tw_stats_kind {
    TW_STATS_ZONE,
    TW_STATS_INTERRUPT,
    TW_STATS_FRAME,
};
#define TW_STATS_KINDS (TW_STATS_FRAME + 1)

/* The complete spans of one site that start in the range. Self time is the duration less that of the
 * zones nested in it on the same track. Percentiles are nearest-rank. */
struct tw_stats_row {
    enum tw_stats_kind kind;
    tw_id site;
    uint64_t count;
    uint64_t incomplete; /* left out of every other figure */
    int64_t total_ns, self_ns, min_ns, mean_ns, median_ns, p99_ns, max_ns;
    tw_id slowest_track; /* where the longest instance is */
    uint32_t slowest_depth;
    int64_t slowest_start_ns;
};

/* Rows in order of total time, longest first; free them with g_free. Unless `exact` is set, the median and
 * P99 come from log histograms, and the whole trace needs no scan; the other figures are always exact. */
TW_MUST_CHECK bool tw_query_stats(const struct tw_query *query, bool exact, struct tw_stats_row **rows,
                                  size_t *count, struct tw_error *err);

/* The same, exact, for the tracks whose entry in `tracks` (by id) is set; NULL for all. */
TW_MUST_CHECK bool tw_query_stats_of(const struct tw_query *query, const bool *tracks,
                                     struct tw_stats_row **rows, size_t *count, struct tw_error *err);
