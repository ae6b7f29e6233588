/* A trace: a .twt file with its index, either being written or opened for reading.
 *
 * One thread owns the trace and makes every call here except tw_trace_snapshot. Other threads see it
 * only through snapshots, which never change and never make the writer wait. */
#pragma once

#include "base/error.h"
#include "model/sink.h"

struct tw_trace;
struct tw_snapshot;

/* Whether these first bytes of a file are those of a .twt. */
bool tw_trace_recognise(const uint8_t *bytes, size_t size);

/* Start a new file. An existing one is refused unless `overwrite` is set. With a NULL path the trace goes
 * to a temporary file that vanishes with the process. */
struct tw_trace *tw_trace_create(const char *path, bool overwrite, struct tw_error *err);

/* Open a file, or any prefix of one, without changing it. */
struct tw_trace *tw_trace_open(const char *path, struct tw_error *err);

/* For a trace that was opened: let new snapshots have this document, which the file does not get. */
TW_MUST_CHECK bool tw_trace_show_document(struct tw_trace *trace, const char *name, const char *json_text,
                                          struct tw_error *err);

/* Have a new, temporary trace count its events instead of keeping them, which is much faster. Only the
 * overview, the runs, the tracks and the notices can then be asked for, and its size is given as 0. */
void tw_trace_keep_only_totals(struct tw_trace *trace);

struct tw_sink *tw_trace_sink(struct tw_trace *trace);

/* Make all that the sink has received visible to new snapshots. Cheap enough for 50 calls a second.
 * Fails, as the other calls with an error do, if any write has failed or the sink was given something past a
 * limit. */
TW_MUST_CHECK bool tw_trace_publish(struct tw_trace *trace, struct tw_error *err);

/* Each publication copies the tracks and sites that were active since the one before. How long to wait before
 * the next, so that with many thousands of them this takes a small part of the time. */
unsigned tw_trace_pause_ms(const struct tw_trace *trace);

/* Write out enough that killing the process now would lose no event. */
TW_MUST_CHECK bool tw_trace_save(struct tw_trace *trace, struct tw_error *err);

/* Save and publish. */
TW_MUST_CHECK bool tw_trace_flush(struct tw_trace *trace, struct tw_error *err);

/* End every run, write the footer and publish for the last time. The sink takes nothing more. */
TW_MUST_CHECK bool tw_trace_finish(struct tw_trace *trace, struct tw_error *err);

/* Every snapshot must have been released. */
void tw_trace_close(struct tw_trace *trace);

/* The latest published state. Callable from any thread, as are release and all queries. */
struct tw_snapshot *tw_trace_snapshot(struct tw_trace *trace);
void tw_snapshot_release(struct tw_snapshot *snapshot);
