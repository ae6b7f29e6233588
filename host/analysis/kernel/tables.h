/* What a kernel did in a range of time, as JSON that `stats --table` and the HTTP API share. docs/rtos.md
 * gives every field.
 *
 * Each function returns a new reference, or NULL if the query was cancelled. Every result is an object with
 * start_ns and end_ns (the range, narrowed to the trace), gaps (in that range), left_out (spans or jobs that
 * a gap has cut, and that no figure includes), and lists of rows. A row names its own track by `name`,
 * `track` and `run`, and any other by KEY and KEY_track, which are null if it is not known.
 *
 * The cost is by the kernel's events in the range. Memory grows with tracks, and for `heap` with live blocks.
 */
#pragma once

#include <jansson.h>

#include "analysis/query.h"

typedef json_t *tw_table_report(const struct tw_query *query, struct tw_error *err);

tw_table_report tw_report_cpu;       /* {cores, threads, interrupts}: who had each core, for how long */
tw_table_report tw_report_threads;   /* {threads, blocked_on}: the time in each state */
tw_table_report tw_report_jobs;      /* {jobs}: execution, response and ready time, period and jitter */
tw_table_report tw_report_objects;   /* {objects, inversions}: calls, waits, holds and levels */
tw_table_report tw_report_heap;      /* {heaps, by_thread, by_stack, blocks}: use, and blocks not freed */
tw_table_report tw_report_stacks;    /* {stacks}: the least headroom */
tw_table_report tw_report_wakeups;   /* {wakeups}: the edges of the graph of who wakes whom */
tw_table_report tw_report_states;    /* {states}: of state machines and CPUs */
tw_table_report tw_report_intervals; /* {intervals} */
tw_table_report tw_report_counters;  /* {counters}: the program's own */
tw_table_report tw_report_input;     /* {runs, counts}: what decoders noted of the whole input */

#define TW_MAX_LOAD_BUCKETS 4096

/* As tw_report_cpu, with the range cut into at most `count` buckets of `bucket_ns`. Each thread and interrupt
 * also has `buckets`, its nanoseconds in each, and each core has `known_buckets`, which to divide them by. */
json_t *tw_report_load(const struct tw_query *query, uint32_t count, struct tw_error *err);

/* The history of the object with this track. Each list has its first `limit` rows, and `more` says if one was
 * cut. {calls: [as tw_report_instant], waits: [{thread, thread_track, start_ns, end_ns, complete}], holds:
 * [{name, thread, thread_track, start_ns, end_ns, complete}], levels: [{time_ns, level}], more} A wait lasts
 * while its thread is blocked. Waits and holds may reach out of the range, as may the first level. */
json_t *tw_report_object(const struct tw_query *query, tw_id track, uint32_t limit, struct tw_error *err);

/* The first `limit` wakeups whose waker is known.
 * {arrows: [{time_ns, waker, waker_track, thread, thread_track, object, object_track, running_at_ns}], more}
 * `running_at_ns` is when the thread began to run; null if that is not in the range, or lies beyond the first
 * wakeup that is not listed, where the query stops. */
json_t *tw_report_arrows(const struct tw_query *query, uint32_t limit, struct tw_error *err);

/* What a thread does from being woken until it next waits for something to do. */
struct tw_job {
    tw_id thread;
    int64_t start_ns;   /* when it got ready; if that is not known, as `running_ns` */
    int64_t running_ns; /* when it first ran */
    int64_t end_ns;
    bool has_ready_time;
    int64_t execution_ns; /* on a CPU, less interrupts */
    int64_t period_ns;    /* since the start of its thread's job before; -1 if that is not known */
};

enum tw_job_measure {
    TW_JOB_EXECUTION,
    TW_JOB_RESPONSE,
    TW_JOB_READY,
    TW_JOB_PERIOD,
    TW_JOB_MEASURE_COUNT
};

extern const char *const tw_job_measure_names[TW_JOB_MEASURE_COUNT];

/* Negative if it is not known. `*start_ns` is when the measured stretch began. */
int64_t tw_job_measure(const struct tw_job *job, enum tw_job_measure measure, int64_t *start_ns);

/* Visit the jobs that lie wholly in the range, as they end, and count those that a gap has cut. */
typedef void tw_job_visitor(void *context, const struct tw_job *job);
TW_MUST_CHECK bool tw_query_jobs(const struct tw_query *query, tw_job_visitor *visit, void *context,
                                 uint64_t *left_out, struct tw_error *err);

/* The same, and `unended` gets each job that is under way when its run ends, as if it ended then. */
TW_MUST_CHECK bool tw_query_begun_jobs(const struct tw_query *query, tw_job_visitor *visit,
                                       tw_job_visitor *unended, void *context, struct tw_error *err);
