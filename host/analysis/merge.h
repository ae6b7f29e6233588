/* Results in order from blocks and nodes that may overlap in time, as those of different tracks and of
 * late data do.
 *
 * A source is loaded only when its turn comes. When many are loaded at once, each keeps only its next few
 * results and is loaded again for more, so memory does not grow with the results. */
#pragma once

#include "analysis/scope.h"

struct tw_key {
    uint64_t major, minor;
};

struct tw_merge;

/* Either offer the ref's children, or add its results, in any order but the same on every call. */
typedef void tw_merge_loader(void *context, struct tw_merge *merge, const struct tw_scope *scope,
                             const struct tw_ref *ref);

struct tw_merge *tw_merge_new(const struct tw_query *query, tw_merge_loader *load, void *context);
void tw_merge_free(struct tw_merge *merge);

/* Offer a source. No result of it may have a key below `key`. The scope must outlive the merge. */
void tw_merge_offer(struct tw_merge *merge, struct tw_key key, const struct tw_scope *scope,
                    const struct tw_ref *ref);

/* Add a result, and return the memory to fill in before the next call. Results with equal keys keep their
 * order. Before the first tw_merge_next, this adds results that have no source. */
void *tw_merge_add(struct tw_merge *merge, struct tw_key key, size_t size);

/* The result with the least key, valid until the next call. NULL at the end, and once the query is
 * cancelled. */
const void *tw_merge_next(struct tw_merge *merge);
