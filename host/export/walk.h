/* The one walk over a trace that every format is written from: row by row, first the spans, which nest and
 * are in time order, then the single events, in time order too, and last the marks of flows that rules find.
 * All text is clean (job.h). */
#pragma once

#include "export/spans.h"
#include "model/value.h"

/* A chosen track that has something in the range, a further one for its late spans, or a run's gaps. */
struct tw_walk_row {
    uint32_t number; /* the track's id for its first row; the others follow the last track's */
    tw_id track;     /* 0 for gaps */
    tw_id run;
    enum tw_track_kind kind;
    const char *name;
    bool opens_run; /* no row of its run came before */
};

/* Keys, which are strings, and values in turn. */
struct tw_pairs {
    struct tw_value_reader in;
    uint64_t count;
};

struct tw_walk_span {
    const struct tw_whole_span *whole;
    const char *name;
    tw_id site;                  /* 0 if the name is not a site's */
    struct tw_pairs args;        /* of its begin and its end */
    int8_t start_rest, end_rest; /* model/exported.h */
};

struct tw_walk_point {
    const struct tw_event *event; /* a COUNTER, MESSAGE, INSTANT, SAMPLE or FLOW */
    int64_t time_ns;
    int8_t rest;
    const char *name;      /* of its site; a message's text */
    struct tw_pairs args;  /* of an instant; a sample's stack */
    enum tw_level level;   /* of a message */
    struct tw_value value; /* of a counter: an int, a uint or a double */
    const char *flow_id;
    enum tw_flow_phase phase;
};

/* Any member but `span` may be NULL. */
struct tw_walker {
    void *context;
    uint32_t span_kinds; /* bit (1 << kind) for each that is wanted */
    bool lets_overlap;   /* late spans need no further rows; `span_end` is then not called */
    void (*row)(void *context, const struct tw_walk_row *row);
    void (*span)(void *context, const struct tw_walk_span *span);
    void (*span_end)(void *context, const struct tw_walk_span *span); /* without its arguments */
    void (*point)(void *context, const struct tw_walk_point *point);
    void (*row_end)(void *context);
};

#define TW_ALL_SPANS ((1u << TW_SPAN_KIND_COUNT) - 1)
#define TW_POINT_KINDS                                                                                  \
    (1u << TW_EVENT_COUNTER | 1u << TW_EVENT_MESSAGE | 1u << TW_EVENT_INSTANT | 1u << TW_EVENT_SAMPLE | \
     1u << TW_EVENT_FLOW)

void tw_walk(struct tw_export *export, const struct tw_walker *walker);

/* Single events of these kinds on one track; with track 0, on all chosen ones. */
void tw_walk_points(struct tw_export *export, tw_id track, uint32_t kinds,
                    void (*visit)(void *context, const struct tw_walk_point *point), void *context);

/* For a reader that holds a counter in a double: count what is lost, and tell whether to write the value. */
bool tw_walk_is_plottable(struct tw_export *export, const struct tw_value *value);
