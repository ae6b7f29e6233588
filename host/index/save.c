#include "index/writer.h"
#include "store/entries.h"

#define EVENTS_CHUNK_SIZE (32u << 10) /* small blocks share a chunk until it has this many bytes */
#define ENTRIES_CHUNK_SIZE (1u << 20)
#define MAX_RUNNING_SUMMARIES 16 /* each can take a few megabytes */

static bool append(struct tw_trace *trace, enum tw_chunk_type type, const GByteArray *payload)
{
    return !tw_trace_failed(trace) &&
           tw_chunk_append(&trace->chunks, tw_chunk_kind_of(type), payload, &trace->error);
}

/* Twice, because every later event depends on the definitions: damage to one chunk must not cost them. */
void tw_save_entries(struct tw_trace *trace)
{
    for (int copy = 0; copy < 2 && trace->entries->len > 0; copy++) {
        append(trace, TW_CHUNK_CATALOG, trace->entries);
    }
    g_byte_array_set_size(trace->entries, 0);
    trace->entries_define = false;
}

static void note_extents(struct tw_trace *trace, struct tw_stream *const *streams, size_t count,
                         uint64_t chunk)
{
    struct tw_extent extent = {0};
    for (size_t i = 0; i < count; i++) {
        const struct tw_bounds *bounds = &streams[i]->block.bounds;
        uint64_t first =
            tw_stream_is_gaps(streams[i]->id) ? MIN(bounds->reach, bounds->first) : bounds->first;
        if (extent.run != streams[i]->run) {
            extent = (struct tw_extent){chunk, streams[i]->run, first, bounds->last};
        }
        extent.first = MIN(extent.first, first);
        extent.last = MAX(extent.last, bounds->last);
        if (i + 1 == count || streams[i + 1]->run != extent.run) {
            tw_entry_put_extent(trace->entries, &extent);
        }
    }
}

/* The stream's block is now in the file: index it, and free its memory. */
static void retire_block(struct tw_stream *stream, uint64_t chunk, uint64_t position)
{
    struct tw_trace *trace = stream->trace;
    struct tw_ref ref = {stream->block.bounds, chunk, .position = position};
    ref.bounds.reach = MIN(ref.bounds.reach, ref.bounds.first);
    tw_roots_add(&stream->roots, &ref);
    tw_stream_stretch_run(stream, &ref.bounds);
    tw_stream_mark_changed(stream);

    stream->event_count += ref.bounds.count - stream->block_cuts;
    stream->depth_count = MAX(stream->depth_count, ref.bounds.depth);
    trace->block_memory -= stream->block_memory;
    stream->block_memory = stream->block_cuts = 0;
    tw_block_clear(&stream->block);
}

/* Write the blocks of the first of `streams`, as many as make one chunk, and return how many. */
static size_t save_chunk(struct tw_trace *trace, struct tw_stream *const *streams, size_t available)
{
    if (trace->entries_define) {
        tw_save_entries(trace);
    }
    g_autoptr(GByteArray) payload = g_byte_array_new();
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(guint));
    size_t count = 0;
    for (; count < available && payload->len < EVENTS_CHUNK_SIZE; count++) {
        g_array_append_val(positions, payload->len);
        tw_block_put(payload, streams[count]->id, &streams[count]->block);
    }

    uint64_t chunk = tw_file_end(trace->file);
    if (append(trace, TW_CHUNK_EVENTS, payload)) {
        note_extents(trace, streams, count, chunk);
        for (size_t i = 0; i < count; i++) {
            retire_block(streams[i], chunk, g_array_index(positions, guint, i));
        }
    }
    return count;
}

static void stop_running_summary(struct tw_stream *stream)
{
    stream->trace->running_summaries -= stream->running.rows != NULL;
    tw_summary_clear(&stream->running);
}

static void gather(struct tw_stream *stream)
{
    struct tw_trace *trace = stream->trace;
    trace->running_summaries -= stream->running.rows != NULL;
    tw_roots_gather(&stream->roots, &stream->running, stream->id, &trace->loader, &trace->chunks,
                    &trace->error);
    trace->running_summaries += stream->running.rows != NULL;
    if (trace->running_summaries > MAX_RUNNING_SUMMARIES) {
        stop_running_summary(stream);
    }
}

static void save_blocks(struct tw_trace *trace, struct tw_stream *const *streams, size_t count)
{
    for (size_t done = 0; done < count && !tw_trace_failed(trace);) {
        done += save_chunk(trace, streams + done, count - done);
    }
    for (size_t i = 0; i < count && !tw_trace_failed(trace); i++) {
        gather(streams[i]);
    }
    if (trace->entries->len > ENTRIES_CHUNK_SIZE) {
        tw_save_entries(trace);
    }
}

void tw_save_block(struct tw_stream *stream)
{
    save_blocks(stream->trace, &stream, 1);
}

void tw_save_blocks(struct tw_trace *trace)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    for (guint id = 0; id < trace->streams->len; id++) {
        struct tw_stream *stream = trace->streams->pdata[id];
        if (stream != NULL && stream->block.bounds.count > 0) {
            g_ptr_array_add(streams, stream);
        } else if (stream != NULL) {
            stop_running_summary(stream); /* it has gone quiet: let another have one */
        }
    }
    save_blocks(trace, (struct tw_stream *const *)streams->pdata, streams->len);
}

static bool same_progress(const struct tw_progress *a, const struct tw_progress *b)
{
    return memcmp(&a->tally, &b->tally, sizeof a->tally) == 0 && a->first == b->first && a->last == b->last &&
           a->ended == b->ended;
}

void tw_save_everything(struct tw_trace *trace)
{
    if (!trace->unflushed) {
        return;
    }
    tw_save_blocks(trace);
    g_array_set_size(trace->saved_progress, trace->catalog.run_count);
    for (tw_id id = 1; id <= trace->catalog.run_count; id++) {
        const struct tw_progress *progress = &tw_catalog_run(&trace->catalog, id)->progress;
        struct tw_progress *saved = &g_array_index(trace->saved_progress, struct tw_progress, id - 1);
        if (!same_progress(saved, progress)) {
            tw_entry_put_progress(trace->entries, id, progress);
            *saved = *progress;
        }
    }
    tw_entry_put_flushed(trace->entries);
    tw_save_entries(trace);
    trace->unflushed = false;
    trace->changed = true; /* the file has grown */
}

void tw_save_when_due(struct tw_trace *trace)
{
    if (tw_file_end(trace->file) >= trace->next_state_at) {
        tw_save_everything(trace);
        tw_state_save(trace, false);
    } else if (trace->entries->len > ENTRIES_CHUNK_SIZE) {
        tw_save_entries(trace);
    }
}
