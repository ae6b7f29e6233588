#include "index/writer.h"
#include "store/clock.h"
#include "store/shared.h"

static void clear_view(void *object)
{
    struct tw_stream_view *view = object;
    tw_shared_release(view->roots);
    tw_shared_release(view->tail.unwritten);
}

/* A copy of the block so far. Blocks are small, and this spares the writer any care for readers. */
static struct tw_ref copy_block(const struct tw_stream *stream, GByteArray *scratch)
{
    g_byte_array_set_size(scratch, 0);
    tw_block_put(scratch, stream->id, &stream->block);
    struct tw_chunk *chunk = tw_shared_new(sizeof *chunk + scratch->len, NULL);
    *chunk = (struct tw_chunk){.kind = tw_chunk_kind_of(TW_CHUNK_EVENTS), .size = scratch->len};
    memcpy(chunk->data, scratch->data, scratch->len);

    struct tw_ref ref = {.bounds = stream->block.bounds, .unwritten = chunk};
    ref.bounds.reach = MIN(ref.bounds.reach, ref.bounds.first);
    return ref;
}

static struct tw_stream_view *make_view(const struct tw_stream *stream, GByteArray *scratch)
{
    const struct tw_bounds *unwritten = &stream->block.bounds;
    size_t open_size = stream->stack.depth * sizeof(struct tw_open_span);
    struct tw_stream_view *view = tw_shared_new(sizeof *view + open_size, clear_view);
    *view = (struct tw_stream_view){
        .event_count = stream->event_count + unwritten->count - stream->block_cuts,
        .depth_count = MAX(stream->depth_count, MAX(unwritten->depth, stream->stack.depth)),
        .roots = tw_shared_acquire(stream->roots),
        .open_count = stream->stack.depth,
    };
    if (unwritten->count > 0) {
        view->tail = copy_block(stream, scratch);
    }
    if (open_size > 0) {
        memcpy(view->open, stream->stack.spans, open_size);
    }
    return view;
}

static void update_views(struct tw_trace *trace)
{
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    for (guint i = 0; i < trace->changed_streams->len; i++) {
        struct tw_stream *stream = trace->changed_streams->pdata[i];
        tw_table_set(&trace->views, stream->id, make_view(stream, scratch));
        stream->changed = false;
        stream->block.room = 0; /* so the next record takes the slow path, which notes the change */
    }
    g_ptr_array_set_size(trace->changed_streams, 0);
}

static void clear_snapshot(void *object)
{
    struct tw_snapshot *snapshot = object;
    tw_catalog_clear(&snapshot->catalog);
    tw_table_clear(&snapshot->streams);
    tw_table_clear(&snapshot->durations);
}

void tw_snapshot_publish(struct tw_trace *trace)
{
    struct tw_snapshot *old = trace->snapshot;
    if (old != NULL && !trace->changed) {
        return;
    }
    tw_streams_stretch_runs(trace);
    trace->copies = trace->changed_streams->len + trace->durations.copies;
    update_views(trace);
    trace->changed = false;

    struct tw_snapshot *snapshot = tw_shared_new(sizeof *snapshot, clear_snapshot);
    *snapshot = (struct tw_snapshot){
        .revision = old != NULL ? old->revision + 1 : 1,
        .file_bytes = trace->totals_only ? 0 : tw_file_size(trace->file),
        .growing = trace->growing,
        .truncated = trace->truncated,
        .totals = trace->totals,
        .catalog = tw_catalog_copy(&trace->catalog),
        .streams = tw_table_copy(&trace->views),
        .durations = tw_durations_share(&trace->durations),
        .loader = {trace->file, trace->query_cache, trace->loader.damage, &snapshot->catalog},
        .bands = trace->bands,
    };
    tw_clock_place(&snapshot->catalog);

    uv_mutex_lock(&trace->snapshot_lock);
    trace->snapshot = snapshot;
    uv_mutex_unlock(&trace->snapshot_lock);
    tw_shared_release(old);
}

struct tw_snapshot *tw_trace_snapshot(struct tw_trace *trace)
{
    uv_mutex_lock(&trace->snapshot_lock);
    struct tw_snapshot *snapshot = tw_shared_acquire(trace->snapshot);
    uv_mutex_unlock(&trace->snapshot_lock);
    return snapshot;
}

void tw_snapshot_release(struct tw_snapshot *snapshot)
{
    tw_shared_release(snapshot);
}
