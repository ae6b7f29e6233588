/* What a snapshot holds. Only the index and the queries look inside. */
#pragma once

#include "index/durations.h"
#include "index/trace.h"
#include "index/tree.h"

/* One stream as it was published; a shared object. */
struct tw_stream_view {
    uint64_t event_count;
    uint32_t depth_count;
    const struct tw_roots *roots;
    struct tw_ref tail; /* the block that is still being filled, if `tail.unwritten` is set */
    uint32_t open_count;
    struct tw_open_span open[];
};

/* The roots and the tail, oldest first. NULL past the last. */
static inline const struct tw_ref *tw_view_ref(const struct tw_stream_view *view, uint32_t index)
{
    uint32_t root_count = view->roots != NULL ? view->roots->count : 0;
    if (index < root_count) {
        return &view->roots->refs[index];
    }
    return index == root_count && view->tail.unwritten != NULL ? &view->tail : NULL;
}

struct tw_totals {
    uint64_t gaps, incomplete_spans, unmatched_ends;
};

struct tw_snapshot {
    uint64_t revision, file_bytes;
    bool growing, truncated;
    struct tw_totals totals;
    struct tw_catalog catalog;
    struct tw_table streams;   /* of struct tw_stream_view, by stream id */
    struct tw_table durations; /* of struct tw_durations_entry */
    struct tw_loader loader;
    struct tw_cache *bands; /* analysis/band.h */
};
