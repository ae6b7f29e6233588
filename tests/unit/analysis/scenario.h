/* A random program that is traced into a sink, and that keeps its own plain record of what it did: every
 * event, span and gap in an array. Queries are checked against that. */
#pragma once

#include "support.h"

#define SCENARIO_MAX_RUNS 8
#define SCENARIO_MAX_DEPTH 6
#define SCENARIO_SITES 12

/* The tracks of each run, in the order of their ids. */
enum {
    CPU,
    INTERRUPT,
    THREAD_A,
    THREAD_B,
    COUNTER,
    FRAMES,
    TRACKS_PER_RUN
};

struct true_event {
    struct seen_event seen;
    double value; /* of a counter */
};

struct true_span {
    tw_id track, label;
    uint32_t depth;
    int64_t start_ns, end_ns, nested_ns;
    enum tw_span_state state;
    bool is_loss; /* incomplete, and not just the last frame or running thread of its run */
    struct seen_event begin, end;
};

struct true_gap {
    tw_id run;
    struct tw_gap_item item;
};

struct scenario_track {
    struct true_span open[SCENARIO_MAX_DEPTH];
    uint32_t depth;
    int64_t last_ns, caught_up_after_ns;
    bool is_late;
};

struct scenario {
    GRand *random;
    struct tw_sink *sink;
    bool late_data; /* set this to have some events come late */

    GArray *events, *spans, *gaps; /* in the order of the input; a span, once it has ended */
    uint64_t unmatched_ends;
    tw_id run;
    int64_t run_start_ns[SCENARIO_MAX_RUNS + 1];
    uint64_t tick, run_events;
    struct scenario_track tracks[TRACKS_PER_RUN]; /* of the current run */
};

struct scenario *scenario_new(uint32_t seed, struct tw_sink *sink);
void scenario_free(struct scenario *scenario);

/* Mostly events; now and then a gap. */
void scenario_play(struct scenario *scenario, unsigned steps);

/* End the run, and start another. */
void scenario_restart(struct scenario *scenario);

/* Note what finishing the trace does. */
void scenario_end(struct scenario *scenario);

/* A new array of all spans, with those that are still open. */
GArray *scenario_spans(const struct scenario *scenario);

int64_t scenario_now_ns(const struct scenario *scenario);

static inline enum tw_level scenario_level(tw_id site)
{
    return site % TW_LEVEL_COUNT;
}

/* Check every kind of query, over the whole trace and `ranges` random ranges (agreement.c). */
void assert_agrees(const struct tw_snapshot *snapshot, const struct scenario *scenario, unsigned ranges);
