/* A query, narrowed to one stream: what every kind of query starts from. */
#pragma once

#include "analysis/query.h"
#include "index/snapshot.h"

struct tw_scope {
    const struct tw_query *query;
    const struct tw_loader *loader;
    tw_stream_id stream;
    const struct tw_stream_view *view;
    const struct tw_run_entry *run;
    struct tw_range range;
};

/* False if the snapshot has no such track or run. A stream without records has an empty view. */
bool tw_scope_of_track(const struct tw_query *query, tw_id track, struct tw_scope *scope);
bool tw_scope_of_gaps(const struct tw_query *query, tw_id run, struct tw_scope *scope);

/* False, with TW_ERR_CANCELLED, once the query is cancelled. */
TW_MUST_CHECK bool tw_query_goes_on(const struct tw_query *query, struct tw_error *err);

/* `closing` is the record that ended the span. */
typedef void tw_scan_visitor(void *context, const struct tw_span *span, const struct tw_record *closing);

/* Decode each block in which a span that meets the range may end, in the order of the input, and visit
 * all the spans that end in it. */
TW_MUST_CHECK bool tw_scope_scan_spans(const struct tw_scope *scope, tw_scan_visitor *visit, void *context,
                                       struct tw_error *err);

/* The same for about one in `parts` of the blocks. The parts from 0 to `parts` - 1 have each block once. */
TW_MUST_CHECK bool tw_scope_scan_part(const struct tw_scope *scope, unsigned part, unsigned parts,
                                      tw_scan_visitor *visit, void *context, struct tw_error *err);

struct tw_event tw_scope_event(const struct tw_scope *scope, const struct tw_record *record);

/* The item for the span that is open at `depth`, which lasts until the run's end so far. */
struct tw_item tw_scope_open_item(const struct tw_scope *scope, uint32_t depth);

/* An item of a row of spans, on the trace's timeline. */
struct tw_span_item tw_scope_span_item(const struct tw_scope *scope, const struct tw_item *item);
