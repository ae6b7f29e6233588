/* A gap or a restart looks only at the streams that were active since the last one, as a target in a boot
 * loop leaves very many others. */
#include "index/writer.h"

void tw_stream_stretch_run(const struct tw_stream *stream, const struct tw_bounds *bounds)
{
    struct tw_progress *progress = &tw_catalog_run(&stream->trace->catalog, stream->run)->progress;
    progress->first = MIN(progress->first, bounds->first);
    progress->last = MAX(progress->last, bounds->last);
}

static void stretch_to_unwritten(void *element, void *unused)
{
    (void)unused;
    const struct tw_stream *stream = element;
    if (stream->block.bounds.count > 0) {
        tw_stream_stretch_run(stream, &stream->block.bounds);
    }
    if (stream->trace->totals_only) {
        tw_stream_stretch_run(stream, &(struct tw_bounds){.first = UINT64_MAX, .last = stream->time});
    }
}

void tw_streams_stretch_runs(struct tw_trace *trace)
{
    g_ptr_array_foreach(trace->changed_streams, stretch_to_unwritten, NULL);
}

static GPtrArray *active_streams(struct tw_trace *trace, tw_id run)
{
    GPtrArray *streams = g_hash_table_lookup(trace->active, GUINT_TO_POINTER(run));
    if (streams == NULL) {
        g_hash_table_insert(trace->active, GUINT_TO_POINTER(run), streams = g_ptr_array_new());
    }
    return streams;
}

void tw_run_stretch(struct tw_trace *trace, tw_id run)
{
    g_ptr_array_foreach(active_streams(trace, run), stretch_to_unwritten, NULL);
}

void tw_stream_mark_active(struct tw_stream *stream)
{
    if (!stream->is_active) {
        stream->is_active = true;
        g_ptr_array_add(active_streams(stream->trace, stream->run), stream);
    }
}

void tw_run_cut(struct tw_trace *trace, tw_id run, unsigned kind, uint64_t time, uint32_t lane)
{
    GPtrArray *streams = active_streams(trace, run);
    guint kept = 0;
    for (guint i = 0; i < streams->len; i++) {
        struct tw_stream *stream = streams->pdata[i];
        if (stream->stack.depth > 0 &&
            tw_catalog_track(&trace->catalog, tw_stream_owner(stream->id))->lane > lane) {
            streams->pdata[kept++] = stream;
            continue;
        }
        tw_stream_cut(stream, kind, time);
        stretch_to_unwritten(stream, NULL);
        stream->is_active = false;
        stream->block.room = 0; /* so the next record takes the slow path, which makes it active */
    }
    g_ptr_array_set_size(streams, (gint)kept);
}
