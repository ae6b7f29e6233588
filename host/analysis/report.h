/* Query results as JSON: the one spelling that `--json` and the HTTP API share.
 *
 * Each function returns a new reference. Text from the trace is made valid UTF-8. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "analysis/query.h"

/* A string of any bytes. */
json_t *tw_report_text(const char *bytes, size_t size);

/* {format, events, lost, duration_ns, start_ns, end_ns, gaps, incomplete_spans, unmatched_ends, input_bytes,
 *  file_bytes, truncated, messages: {LEVEL: count},
 *  runs: [{id, source, format, firmware, clock_hz, start_ns, end_ns, events, lost}],
 *  tracks: [{id, name, kind, role, parent, run, handle, depth, events}],
 *  notices: [{level, offset, text}]} */
json_t *tw_report_info(const struct tw_snapshot *snapshot);

/* {site, name, file, line, count, incomplete, total_ns, self_ns, min_ns, mean_ns, median_ns, p99_ns, max_ns,
 *  slowest: {track, depth, start_ns}} */
json_t *tw_report_stats_row(const struct tw_snapshot *snapshot, const struct tw_stats_row *row);

/* {time_ns, level, text, track, track_name, file, line} */
json_t *tw_report_message(const struct tw_snapshot *snapshot, const struct tw_event_item *message);

/* [{name, text}] for the event's arguments. Values are text, so that 64-bit integers stay exact. */
json_t *tw_report_args(const struct tw_snapshot *snapshot, const struct tw_event *event);

/* {time_ns, name, track, track_name, args}, with `args` as above. */
json_t *tw_report_instant(const struct tw_snapshot *snapshot, const struct tw_event_item *instant);

/* The document's value; JSON null if the trace has none of this name, or if Jansson cannot hold it. */
json_t *tw_report_document(const struct tw_snapshot *snapshot, const char *name);

/* Make every time in a result count from `origin_ns`. Times are known by their keys. */
void tw_report_count_from(json_t *json, int64_t origin_ns);

/* A result's text, with Jansson's `flags`. */
void tw_report_append(GString *out, const json_t *json, size_t flags);
