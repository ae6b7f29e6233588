/* The figures of a subject's instances, in memory that does not grow with their number. */
#pragma once

#include "analysis/zones/subject.h"

/* An instance, with the duration that is being measured. */
struct tw_sample {
    int64_t ns, start_ns, end_ns;
    tw_id track;
    uint32_t depth;
};

struct tw_sample tw_sample_of(const struct tw_instance *instance, int64_t ns);

/* {track, depth, start_ns, end_ns, duration_ns} */
json_t *tw_report_sample(const struct tw_sample *sample);

#define TW_RUNNERS_UP 15

struct tw_digest {
    uint64_t count, left_out;
    int64_t median_ns, p90_ns;
    bool is_exact; /* if not, those two are within 7% */
    struct tw_sample slowest;
    struct tw_sample
        runners_up[TW_RUNNERS_UP]; /* the next slowest, if `is_exact`; those that are lacking are 0 */
    struct tw_sample median;       /* an instance of about `median_ns`, if it was asked for */
};

/* A large trace as a whole is answered from its index, which knows the slowest instance. */
TW_MUST_CHECK bool tw_query_digest(const struct tw_query *query, const struct tw_subject *subject,
                                   bool finds_median, struct tw_digest *out, struct tw_error *err);
