/* Reads the spans of one track as far as it is told to, so that a pass over the schedule can drive many. */
#pragma once

#include "analysis/scope.h"
#include "analysis/zones/subject.h"

/* What the readers of one query share. */
struct tw_reading {
    const struct tw_subject *subject; /* may be NULL */
    const bool *is_wanted;            /* by site, if there is a subject */
    uint32_t site_count;
    unsigned with;
    tw_instance_visitor *visit;
    void *context;
    uint64_t left_out;
    bool is_stopped;
};

struct tw_reader;

/* NULL if there is no such track. */
struct tw_reader *tw_reader_new(struct tw_reading *reading, const struct tw_query *query, tw_id track);

/* The track executed from `start_ns` to `end_ns`, and not since it last did: read up to the latter. */
void tw_reader_execute(struct tw_reader *reader, int64_t start_ns, int64_t end_ns);

/* Read what is left, and free the reader. */
void tw_reader_finish(struct tw_reader *reader);
