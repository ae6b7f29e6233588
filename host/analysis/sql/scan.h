/* The rows of a table, one block of the trace at a time. SQLite pulls rows, so this walks the index itself
 * where other queries are visited. */
#pragma once

#include "analysis/scope.h"
#include "analysis/sql/schema.h"

/* What all the tables of a statement share. */
struct tw_sql_trace {
    struct tw_query query;
    uint64_t blocks_read;
};

struct tw_sql_args {
    const uint8_t *bytes;
    uint32_t size;
    tw_id site; /* which names them */
};

struct tw_sql_row {
    uint64_t serial; /* tells it from the table's other rows */
    union {
        struct {
            uint64_t start, end, nested; /* ticks */
            tw_id label;
            uint32_t kind, depth;
            bool is_complete;
            bool began_earlier; /* than this block, so that `args` is not known yet */
            struct tw_sql_args args, end_args;
        };
        struct tw_gap_item gap;
    };
};

/* Rows that a scan need not give. It may give more than these allow. */
struct tw_sql_filter {
    int64_t from_ns, to_ns; /* a row overlaps this, ends included */
    tw_id track;            /* 0 for any */
    char *track_name;       /* NULL for any; the scan frees it */
};

/* Zero-initialise it, and set the first two fields. */
struct tw_sql_scan {
    struct tw_sql_trace *trace;
    const struct tw_sql_table *table;

    struct tw_sql_filter filter;
    struct tw_query query;
    tw_id next_owner, last_owner; /* tracks, or for gaps runs */
    tw_id run;
    struct tw_scope scope;
    tw_id shown_id; /* the track that the rows name */
    struct tw_track_info shown;

    GArray *refs;        /* of struct tw_ref: what is left of the track, the next one last */
    bool has_tail;       /* the owner has rows that are in no block */
    uint64_t gaps_given; /* of this run */
    struct tw_stack stack;
    const struct tw_chunk *chunk; /* holds the rows' arguments */
    GArray *rows;
    guint at;
};

/* Both stop at a row, or else at the end. They fail only if the query is cancelled. */
TW_MUST_CHECK bool tw_sql_scan_start(struct tw_sql_scan *scan, struct tw_sql_filter filter);
TW_MUST_CHECK bool tw_sql_scan_next(struct tw_sql_scan *scan);

/* NULL at the end. */
static inline const struct tw_sql_row *tw_sql_scan_row(const struct tw_sql_scan *scan)
{
    return scan->at < scan->rows->len ? &g_array_index(scan->rows, struct tw_sql_row, scan->at) : NULL;
}

void tw_sql_scan_clear(struct tw_sql_scan *scan);
