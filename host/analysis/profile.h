/* Where the samples of a range fell: by function, by line, and as a tree of the merged call stacks. */
#pragma once

#include <jansson.h>

#include "analysis/query.h"

/* A function is a name and a file, and a line also a number. `site` is one that has them. */
struct tw_profile_row {
    tw_id site;
    uint64_t self;  /* samples in which it was the innermost frame */
    uint64_t total; /* samples in which it was on the stack, however often */
};

/* A function, as called through its ancestors. */
struct tw_profile_node {
    struct tw_profile_row row;
    uint32_t depth; /* its parent is the nearest node before it of a lower depth; a root has 0 */
};

struct tw_profile {
    uint64_t samples;
    bool has_stacks;
    struct tw_profile_row *functions, *lines; /* by self and then total, highest first */
    struct tw_profile_node *nodes;            /* depth first, and siblings by total, highest first */
    size_t function_count, line_count, node_count;
};

/* With a `track_count` of 0, of all tracks. Clear the profile after a failure too. */
TW_MUST_CHECK bool tw_query_profile(const struct tw_query *query, const tw_id *tracks, size_t track_count,
                                    struct tw_profile *profile, struct tw_error *err);
void tw_profile_clear(struct tw_profile *profile);

/* {samples, has_stacks, functions: [{name, file, self, total}], lines: [{name, file, line, self, total}],
 *  tree: [{name, file, depth, self, total}]} */
json_t *tw_report_profile(const struct tw_snapshot *snapshot, const struct tw_profile *profile);
