#include "index/writer.h"
#include "store/entries.h"
#include "store/shared.h"

#define FOOTER_SIZE (sizeof(struct tw_chunk_header) + sizeof(uint64_t))
#define STATES_SHARE 32 /* states take at most one part in this many of the file */
#define MAX_ROOTS 1024

static void put_messages(GByteArray *out, const struct tw_catalog *catalog)
{
    guint count = catalog->site_messages != NULL ? catalog->site_messages->len : 0;
    tw_put(out, catalog->levels_changed);
    tw_put(out, count);
    for (guint site = 0; site < count; site++) {
        tw_put(out, g_array_index(catalog->site_messages, uint64_t, site));
    }
}

static void get_messages(struct tw_bytes *in, struct tw_catalog *catalog)
{
    catalog->levels_changed = tw_get(in) != 0;
    uint64_t count = tw_get_up_to(in, TW_MAX_SITES + 1);
    for (tw_id site = 0; site < count && !in->failed; site++) {
        tw_catalog_count_messages(catalog, site, tw_get(in));
    }
}

static void put_stream(GByteArray *out, const struct tw_stream *stream)
{
    g_autoptr(GByteArray) stack = g_byte_array_new();
    tw_stack_put(stack, &stream->stack);
    tw_put(out, stream->id);
    tw_put(out, stream->time);
    tw_put(out, stream->event_count);
    tw_put(out, stream->depth_count);
    tw_put_blob(out, stack->data, stack->len);
    tw_put(out, stream->roots->count);
    for (uint32_t i = 0; i < stream->roots->count; i++) {
        tw_ref_put(out, &stream->roots->refs[i]);
    }
}

static void get_stream(struct tw_bytes *in, struct tw_trace *trace)
{
    struct tw_stream *stream = tw_stream_get(trace, (tw_stream_id)tw_get_up_to(in, TW_MAX_STREAM));
    if (stream == NULL || stream->roots != NULL) {
        tw_bytes_fail(in);
        return;
    }
    stream->time = tw_get(in);
    stream->event_count = tw_get(in);
    stream->depth_count = (uint32_t)tw_get_up_to(in, TW_MAX_DEPTH);
    if (!tw_stack_load(&stream->stack, tw_get_blob(in))) {
        tw_bytes_fail(in);
    }
    for (uint64_t left = tw_get_up_to(in, MAX_ROOTS); left > 0 && !in->failed; left--) {
        struct tw_ref ref = tw_ref_get(in);
        tw_roots_add(&stream->roots, &ref);
    }
    tw_stream_mark_changed(stream);
}

static void put_state(GByteArray *out, const struct tw_trace *trace)
{
    g_autoptr(GByteArray) entries = g_byte_array_new();
    tw_entries_put_catalog(entries, &trace->catalog);
    tw_put_blob(out, entries->data, entries->len);
    put_messages(out, &trace->catalog);
    tw_put(out, trace->next_serial);
    tw_put(out, trace->totals.gaps);
    tw_put(out, trace->totals.incomplete_spans);
    tw_put(out, trace->totals.unmatched_ends);
    tw_durations_put(out, &trace->durations);
    for (guint id = 0; id < trace->streams->len; id++) {
        const struct tw_stream *stream = trace->streams->pdata[id];
        if (stream != NULL && stream->roots != NULL) {
            put_stream(out, stream);
        }
    }
}

static bool get_state(struct tw_bytes in, struct tw_trace *trace)
{
    if (!tw_entries_apply(tw_get_blob(&in), &trace->catalog, &(struct tw_file_facts){0})) {
        return false;
    }
    get_messages(&in, &trace->catalog);
    trace->next_serial = tw_get_up_to(&in, INT64_MAX);
    trace->totals.gaps = tw_get(&in);
    trace->totals.incomplete_spans = tw_get(&in);
    trace->totals.unmatched_ends = tw_get(&in);
    tw_durations_get(&in, &trace->durations);
    while (tw_bytes_left(&in) > 0) {
        get_stream(&in, trace);
    }
    return !in.failed;
}

void tw_state_save(struct tw_trace *trace, bool is_last)
{
    if (tw_trace_failed(trace)) {
        return;
    }
    uint64_t offset = tw_file_end(trace->file);
    g_autoptr(GByteArray) payload = g_byte_array_new();
    put_state(payload, trace);
    if (!tw_chunk_append(&trace->chunks, tw_chunk_kind_of(TW_CHUNK_STATE), payload, &trace->error)) {
        return;
    }
    uint64_t end = tw_file_end(trace->file);
    trace->next_state_at = end + MAX(TW_STATE_INTERVAL, STATES_SHARE * (end - offset));

    /* Eight bytes are never compressed, as zstd's own header is longer: the footer's size is fixed. */
    g_byte_array_set_size(payload, 0);
    g_byte_array_append(payload, (const guint8 *)&offset, sizeof offset);
    if (is_last) {
        tw_chunk_append(&trace->chunks, tw_chunk_kind_of(TW_CHUNK_FOOTER), payload, &trace->error);
    }
}

uint64_t tw_state_find(const struct tw_file *file)
{
    uint64_t size = tw_file_size(file);
    uint64_t offset = 0;
    struct tw_chunk *footer = size >= FOOTER_SIZE ? tw_chunk_read(file, size - FOOTER_SIZE) : NULL;
    if (footer != NULL && tw_chunk_is(footer->kind, TW_CHUNK_FOOTER) && footer->size == sizeof offset) {
        memcpy(&offset, footer->data, sizeof offset);
    }
    tw_shared_release(footer);
    return offset;
}

bool tw_state_load(struct tw_trace *trace, uint64_t offset)
{
    struct tw_chunk *chunk = tw_chunk_read(trace->file, offset);
    bool loaded = chunk != NULL && tw_chunk_is(chunk->kind, TW_CHUNK_STATE);
    if (loaded && !get_state(tw_bytes_of(chunk->data, chunk->size), trace)) {
        loaded =
            tw_fail(&trace->error, TW_ERR_CORRUPT,
                    "%s: byte %" G_GUINT64_FORMAT ": the saved index has a good checksum but is malformed",
                    tw_file_name(trace->file), offset);
    }
    tw_shared_release(chunk);
    return loaded;
}
