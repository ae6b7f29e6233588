/* The life of a trace. */
#include "index/writer.h"

#define QUERY_CACHE_SIZE (32u << 20)
#define BANDS_CACHE_SIZE (32u << 20)
#define WRITER_CACHE_SIZE (4u << 20)
#define COPIES_PER_MS 50 /* of waiting; each takes about 2 µs */

bool tw_trace_recognise(const uint8_t *bytes, size_t size)
{
    return tw_file_recognise(bytes, size);
}

static struct tw_trace *new_trace(struct tw_file *file)
{
    struct tw_trace *trace = g_new0(struct tw_trace, 1);
    trace->file = trace->chunks.file = file;
    trace->entries = g_byte_array_new();
    trace->saved_progress = g_array_new(false, true, sizeof(struct tw_progress));
    trace->next_state_at = TW_STATE_INTERVAL;
    trace->streams = g_ptr_array_new_with_free_func((GDestroyNotify)tw_stream_free);
    trace->active = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    trace->changed_streams = g_ptr_array_new();
    trace->loader =
        (struct tw_loader){file, tw_cache_new(WRITER_CACHE_SIZE), tw_damage_new(), &trace->catalog};
    trace->query_cache = tw_cache_new(QUERY_CACHE_SIZE);
    trace->bands = tw_cache_new(BANDS_CACHE_SIZE);
    uv_mutex_init(&trace->snapshot_lock);
    tw_sink_init(trace);
    return trace;
}

struct tw_trace *tw_trace_create(const char *path, bool overwrite, struct tw_error *err)
{
    struct tw_file *file = tw_file_create(path, overwrite, err);
    if (file == NULL) {
        return NULL;
    }
    struct tw_trace *trace = new_trace(file);
    trace->growing = true;
    tw_snapshot_publish(trace);
    return trace;
}

struct tw_trace *tw_trace_open(const char *path, struct tw_error *err)
{
    struct tw_file *file = tw_file_open(path, err);
    if (file == NULL) {
        return NULL;
    }
    struct tw_trace *trace = new_trace(file);
    uint64_t state = tw_state_find(file);
    if ((state == 0 || !tw_state_load(trace, state)) && !tw_trace_failed(trace)) {
        tw_recover(trace);
    }
    if (!tw_trace_publish(trace, err)) {
        tw_trace_close(trace);
        return NULL;
    }
    return trace;
}

void tw_trace_keep_only_totals(struct tw_trace *trace)
{
    trace->totals_only = trace->sink.ignores_args = true;
}

struct tw_sink *tw_trace_sink(struct tw_trace *trace)
{
    return &trace->sink;
}

bool tw_trace_show_document(struct tw_trace *trace, const char *name, const char *json_text,
                            struct tw_error *err)
{
    tw_catalog_set_document(&trace->catalog, &(struct tw_document){name, json_text});
    trace->changed = true;
    return tw_trace_publish(trace, err);
}

static bool check(const struct tw_trace *trace, struct tw_error *err)
{
    const struct tw_error *failure = tw_trace_failed(trace) ? &trace->error : &trace->refusal;
    return failure->status == TW_OK || tw_fail(err, failure->status, "%s", failure->text);
}

bool tw_trace_publish(struct tw_trace *trace, struct tw_error *err)
{
    tw_snapshot_publish(trace);
    return check(trace, err);
}

unsigned tw_trace_pause_ms(const struct tw_trace *trace)
{
    return (unsigned)(trace->copies / COPIES_PER_MS);
}

bool tw_trace_save(struct tw_trace *trace, struct tw_error *err)
{
    if (trace->growing) {
        tw_save_everything(trace);
    }
    return check(trace, err);
}

bool tw_trace_flush(struct tw_trace *trace, struct tw_error *err)
{
    bool saved = tw_trace_save(trace, err);
    tw_snapshot_publish(trace);
    return saved;
}

bool tw_trace_finish(struct tw_trace *trace, struct tw_error *err)
{
    if (trace->growing) {
        tw_sink_end_runs(trace);
        tw_save_everything(trace);
        tw_state_save(trace, true);
        trace->growing = false;
        tw_file_sync(trace->file, &trace->error);
    }
    return tw_trace_publish(trace, err);
}

void tw_trace_close(struct tw_trace *trace)
{
    if (trace == NULL) {
        return;
    }
    tw_snapshot_release(trace->snapshot);
    uv_mutex_destroy(&trace->snapshot_lock);
    tw_table_clear(&trace->views);
    g_ptr_array_unref(trace->changed_streams);
    tw_cache_free(trace->bands);
    tw_cache_free(trace->query_cache);
    tw_cache_free(trace->loader.cache);
    tw_damage_free(trace->loader.damage);
    tw_durations_clear(&trace->durations);
    g_hash_table_unref(trace->active);
    g_ptr_array_unref(trace->streams);
    g_hash_table_unref(trace->site_ids);
    tw_catalog_clear(&trace->catalog);
    g_array_unref(trace->saved_progress);
    g_byte_array_unref(trace->entries);
    tw_chunk_writer_clear(&trace->chunks);
    tw_file_close(trace->file);
    g_free(trace);
}
