/* The inside of a trace, as its owning thread sees it. Writing a new file and recovering an unfinished one
 * both build this same state: one from the sink's calls, the other from the file's blocks. */
#pragma once

#include <uv.h>

#include "index/snapshot.h"

/* When the unwritten blocks of all streams take more than this, they are written. */
#define TW_BLOCK_MEMORY_BUDGET (32u << 20)

/* The least that is written between two saved states. Recovery replays what follows the last one. */
#define TW_STATE_INTERVAL (16u << 20)

struct tw_stream {
    struct tw_trace *trace;
    tw_stream_id id;
    tw_id run;
    uint64_t ticks_per_second;

    uint64_t time;        /* of the last record */
    uint64_t in_order_to; /* during late data, the latest time from before it; else UINT64_MAX */
    struct tw_stack stack;
    struct tw_block_builder block;
    size_t block_memory; /* its part of the trace's `block_memory` */
    const struct tw_roots *roots;
    struct tw_summary running; /* see tw_roots_gather */

    uint64_t event_count; /* without those of `block` */
    uint32_t block_cuts;  /* the records of `block` that are not events */
    uint32_t depth_count;
    bool changed;   /* since it was published */
    bool is_active; /* see the trace's `active` */
};

struct tw_trace {
    struct tw_sink sink;     /* first, so that the sink's functions can find the trace */
    struct tw_error error;   /* the first failure of the file; after it nothing more is taken or written */
    struct tw_error refusal; /* the first input that was refused; nothing more is taken, but all is saved */
    bool growing, truncated;
    bool totals_only; /* see tw_trace_keep_only_totals */

    struct tw_file *file;
    struct tw_chunk_writer chunks;
    GByteArray *entries;    /* catalog entries that are not written yet */
    bool entries_define;    /* whether a block may depend on them */
    GArray *saved_progress; /* struct tw_progress by run id - 1, as last written */
    bool unflushed;
    uint64_t next_state_at; /* the file size at which the state is next saved */

    struct tw_catalog catalog;
    GHashTable *site_ids; /* from struct tw_site */
    GPtrArray *streams;   /* by id; NULL for one that has had no record */
    GHashTable *active;   /* by run, a GPtrArray of its streams that have had records since it was last cut */
    size_t block_memory;
    unsigned running_summaries;
    tw_id too_deep; /* the first track whose nesting passed the limit */
    uint64_t next_serial;
    struct tw_durations durations;
    struct tw_totals totals;

    struct tw_loader loader; /* with a cache of its own, so that the writer never waits for a query */
    struct tw_cache *query_cache, *bands;

    bool changed;               /* since the last publication */
    GPtrArray *changed_streams; /* likewise */
    size_t copies;              /* see tw_trace_pause_ms */
    struct tw_table views;
    uv_mutex_t snapshot_lock; /* held only to exchange the pointer or to count a reference */
    struct tw_snapshot *snapshot;
};

static inline bool tw_trace_failed(const struct tw_trace *trace)
{
    return trace->error.status != TW_OK;
}

/* ---- stream.c: from records to blocks, spans and counts ---- */

/* Made on first use. NULL if the catalog does not define it. */
struct tw_stream *tw_stream_get(struct tw_trace *trace, tw_stream_id id);
void tw_stream_free(struct tw_stream *stream);
void tw_stream_mark_changed(struct tw_stream *stream);

void tw_streams_add_events(struct tw_trace *trace, const struct tw_event *events, size_t count);
void tw_stream_add_gap(struct tw_stream *stream, const struct tw_gap *gap);

/* End the open spans, if there are any, with a TW_RECORD_CUT or TW_RECORD_RUN_END at `time` or, if that
 * is later, at the stream's last record. */
void tw_stream_cut(struct tw_stream *stream, unsigned kind, uint64_t time);

/* Count the records of a block that is already in the file. False if it is malformed. */
bool tw_stream_replay(struct tw_stream *stream, const struct tw_block *block);

/* ---- runs.c: what concerns all streams of a run ---- */

/* Stretch the stream's run to hold records with these bounds. */
void tw_stream_stretch_run(const struct tw_stream *stream, const struct tw_bounds *bounds);

/* Stretch every run to hold the records of unwritten blocks too. */
void tw_streams_stretch_runs(struct tw_trace *trace);

/* Likewise for one run. */
void tw_run_stretch(struct tw_trace *trace, tw_id run);

/* Before a stream takes a record. */
void tw_stream_mark_active(struct tw_stream *stream);

/* As tw_stream_cut, for the run's tracks up to this lane. */
void tw_run_cut(struct tw_trace *trace, tw_id run, unsigned kind, uint64_t time, uint32_t lane);

/* ---- plain.c ---- */

/* Add as many of the events as are plain zones of this stream, whose last record is the trace's last, and
 * return how many. */
size_t tw_stream_add_plain(struct tw_stream *stream, const struct tw_event *events, size_t count);

/* ---- save.c: from memory to the file. Failures go to the trace's `error`. ---- */

void tw_save_entries(struct tw_trace *trace);
void tw_save_block(struct tw_stream *stream);
void tw_save_blocks(struct tw_trace *trace);

/* Write all that has been received, and say so in the file. */
void tw_save_everything(struct tw_trace *trace);

/* Write what is needed to keep memory, and the time to recover the file, within bounds. */
void tw_save_when_due(struct tw_trace *trace);

/* ---- state.c: the whole state in one chunk, so that opening need not read the events ---- */

/* Everything must have been saved. With `is_last`, the footer follows. */
void tw_state_save(struct tw_trace *trace, bool is_last);

/* The offset of the state that the file's footer points to; 0 if there is no footer of this version. */
uint64_t tw_state_find(const struct tw_file *file);

/* Load a state into an empty trace. False if its chunk is damaged; also, with the trace's `error`, if it
 * is malformed. */
bool tw_state_load(struct tw_trace *trace, uint64_t offset);

/* ---- recover.c ---- */

/* Fill an empty trace from a file that has no usable footer. */
void tw_recover(struct tw_trace *trace);

/* ---- sink.c ---- */

void tw_sink_init(struct tw_trace *trace);
void tw_sink_end_runs(struct tw_trace *trace);

/* ---- snapshot.c ---- */

void tw_snapshot_publish(struct tw_trace *trace);
