/* Opening a file that has no usable footer: take the last saved state, if there is one, and replay the
 * chunks after it. The nodes that this makes go to a temporary file (store/file.h). */
#include "base/work.h"
#include "index/writer.h"
#include "store/entries.h"
#include "store/shared.h"

/* What a run has had since the file last said that everything was flushed. */
struct unflushed {
    bool has_blocks;
    uint64_t first, last; /* ticks */
    uint64_t events;
};

struct recovery {
    struct tw_trace *trace;
    GArray *damaged;   /* struct tw_chunk_place, for each that may have held events */
    GArray *unflushed; /* struct unflushed, by run id */
    uint64_t tail;     /* the offset of the first bytes that may be events and that no flush follows; or 0 */
};

static bool check_understood(struct tw_trace *trace, const struct tw_chunk_place *place)
{
    struct tw_chunk_kind kind = place->kind;
    if (!(kind.flags & TW_CHUNK_MUST_UNDERSTAND) || tw_chunk_is(kind, kind.type)) {
        return true;
    }
    unsigned ours = tw_chunk_kind_of(kind.type).version;
    g_autofree char *ability =
        ours != 0 ? g_strdup_printf("reads up to version %u", ours) : g_strdup("does not know that type");
    return tw_fail(&trace->error, TW_ERR_UNSUPPORTED,
                   "%s: byte %" G_GUINT64_FORMAT ": a chunk of type %u, version %u, but this build %s; "
                   "update Tracewire",
                   tw_file_name(trace->file), place->offset, kind.type, kind.version, ability);
}

/* Read every header, load the last sound state, and return the offset at which to go on. */
static uint64_t load_last_state(struct tw_trace *trace)
{
    g_autoptr(GArray) states = g_array_new(false, false, sizeof(struct tw_chunk_place));
    struct tw_chunk_place place = {.end = TW_FILE_HEADER_SIZE};
    while (tw_chunk_next(trace->file, tw_file_size(trace->file), &place) && check_understood(trace, &place)) {
        tw_work_tell("searching the unfinished file", place.offset, tw_file_size(trace->file));
        if (place.found == TW_PLACE_CHUNK && tw_chunk_is(place.kind, TW_CHUNK_STATE)) {
            g_array_append_val(states, place);
        }
    }
    trace->truncated = place.found != TW_PLACE_CHUNK || place.kind.type != TW_CHUNK_FOOTER;

    for (guint i = states->len; i > 0 && !tw_trace_failed(trace); i--) {
        const struct tw_chunk_place *state = &g_array_index(states, struct tw_chunk_place, i - 1);
        if (tw_state_load(trace, state->offset)) {
            return state->end;
        }
    }
    return TW_FILE_HEADER_SIZE;
}

static void note_tail(struct recovery *recovery, uint64_t offset)
{
    recovery->tail = recovery->tail != 0 ? recovery->tail : offset;
}

static void note_damage(struct recovery *recovery, const struct tw_chunk_place *place)
{
    const char *text = TW_DAMAGED_INDEX;
    if (place->kind.type == TW_CHUNK_EVENTS || place->found == TW_PLACE_DAMAGED) {
        text = place->found == TW_PLACE_DAMAGED ? TW_DAMAGED_BYTES : TW_DAMAGED_EVENTS;
        g_array_append_vals(recovery->damaged, place, 1);
        note_tail(recovery, place->offset);
    }
    tw_damage_add_notice(recovery->trace->loader.damage, place->offset, text);
}

static int compare_to_place(const void *key, const void *element)
{
    uint64_t offset = *(const uint64_t *)key;
    const struct tw_chunk_place *place = element;
    return (offset >= place->end) - (offset < place->offset);
}

static bool replay_entries(struct recovery *recovery, const struct tw_chunk *chunk)
{
    struct tw_trace *trace = recovery->trace;
    GArray *damaged = recovery->damaged;
    g_autoptr(GArray) extents = g_array_new(false, false, sizeof(struct tw_extent));
    struct tw_file_facts facts = {.extents = damaged->len > 0 ? extents : NULL};
    bool is_sound = tw_entries_apply(tw_bytes_of(chunk->data, chunk->size), &trace->catalog, &facts);
    if (trace->catalog.texts_size > TW_MAX_TEXTS_READ) {
        return tw_fail(&trace->error, TW_ERR_UNSUPPORTED,
                       "%s: byte %" G_GUINT64_FORMAT ": its names are past the limit of %u MiB",
                       tw_file_name(trace->file), chunk->offset, TW_MAX_TEXTS_WRITTEN >> 20);
    }

    for (guint i = 0; i < extents->len; i++) {
        const struct tw_extent *extent = &g_array_index(extents, struct tw_extent, i);
        if (tw_catalog_run(&trace->catalog, extent->run) != NULL &&
            bsearch(&extent->chunk, damaged->data, damaged->len, sizeof(struct tw_chunk_place),
                    compare_to_place)) {
            tw_damage_add_gap(trace->loader.damage, extent->chunk, extent->run, extent->first, extent->last);
        }
    }
    if (facts.flushed) {
        g_array_set_size(recovery->unflushed, 0);
        recovery->tail = 0;
    }
    return is_sound;
}

static struct unflushed *unflushed_of(struct recovery *recovery, tw_id run)
{
    g_array_set_size(recovery->unflushed, MAX(recovery->unflushed->len, run + 1));
    return &g_array_index(recovery->unflushed, struct unflushed, run);
}

static void replay_block(struct recovery *recovery, const struct tw_block *block, const struct tw_ref *ref)
{
    struct tw_trace *trace = recovery->trace;
    struct tw_stream *stream = tw_stream_get(trace, block->stream);
    if (stream == NULL) { /* both copies of its definition are lost, so its ticks have no meaning */
        tw_damage_add_notice(trace->loader.damage, ref->chunk, TW_DAMAGED_EVENTS);
        return;
    }
    uint64_t events_before = stream->event_count;
    if (!tw_stream_replay(stream, block)) {
        tw_report_bad_block(&trace->loader, stream->id, ref);
    }

    struct unflushed *unflushed = unflushed_of(recovery, stream->run);
    unflushed->first = unflushed->has_blocks ? MIN(unflushed->first, ref->bounds.first) : ref->bounds.first;
    unflushed->last = MAX(unflushed->last, ref->bounds.last);
    unflushed->events += stream->event_count - events_before;
    unflushed->has_blocks = true;

    tw_roots_add(&stream->roots, ref);
    tw_roots_gather(&stream->roots, NULL, stream->id, &trace->loader, &trace->chunks, &trace->error);
}

static bool replay_blocks(struct recovery *recovery, const struct tw_chunk *chunk)
{
    struct tw_bytes in = tw_bytes_of(chunk->data, chunk->size);
    struct tw_block block;
    note_tail(recovery, chunk->offset);
    for (const uint8_t *at = in.at; !tw_trace_failed(recovery->trace) && tw_block_parse(&in, &block);
         at = in.at) {
        struct tw_ref ref = {block.bounds, chunk->offset, .position = (uint64_t)(at - chunk->data)};
        replay_block(recovery, &block, &ref);
    }
    return !in.failed;
}

static void replay_place(struct recovery *recovery, const struct tw_chunk_place *place)
{
    bool is_events = tw_chunk_is(place->kind, TW_CHUNK_EVENTS);
    if (place->found == TW_PLACE_CUT) {
        if (is_events || place->kind.type == 0) {
            note_tail(recovery, place->offset);
        }
    } else if (is_events || tw_chunk_is(place->kind, TW_CHUNK_CATALOG)) {
        const struct tw_chunk *chunk = tw_load_chunk(&recovery->trace->loader, place->offset);
        if (chunk == NULL ||
            !(is_events ? replay_blocks(recovery, chunk) : replay_entries(recovery, chunk))) {
            note_damage(recovery, place);
        }
        tw_shared_release(chunk);
    } else if (place->found == TW_PLACE_DAMAGED || tw_chunk_is(place->kind, TW_CHUNK_STATE)) {
        note_damage(recovery, place); /* a sound state would have been loaded */
    }
}

/* An open span is known to have lasted until the last flush, unless a damaged chunk held its end. */
static void cut_open_spans(struct recovery *recovery)
{
    struct tw_trace *trace = recovery->trace;
    for (guint id = 0; id < trace->streams->len; id++) {
        struct tw_stream *stream = trace->streams->pdata[id];
        if (stream != NULL) {
            uint64_t flushed_until = tw_catalog_run(&trace->catalog, stream->run)->progress.last;
            tw_stream_cut(stream, TW_RECORD_RUN_END, recovery->damaged->len == 0 ? flushed_until : 0);
        }
    }
}

/* A busy track's blocks reach the file before a quiet track's. So after the last flush some tracks have
 * events that others lack, and that stretch is a gap. */
static void end_runs(struct recovery *recovery)
{
    struct tw_trace *trace = recovery->trace;
    for (tw_id id = 1; id <= trace->catalog.run_count; id++) {
        struct tw_run_entry *run = tw_catalog_run(&trace->catalog, id);
        if (run == NULL) {
            continue;
        }
        struct tw_progress *progress = &run->progress;
        const struct unflushed *unflushed = unflushed_of(recovery, id);
        uint64_t doubtful_from = progress->last;
        if (unflushed->has_blocks) {
            doubtful_from = MIN(doubtful_from, unflushed->first);
            progress->first = MIN(progress->first, unflushed->first);
            progress->last = MAX(progress->last, unflushed->last);
            progress->tally.events += unflushed->events;
        }
        if (recovery->tail != 0 && (unflushed->has_blocks || !progress->ended)) {
            tw_damage_add_gap(trace->loader.damage, recovery->tail, id, doubtful_from, progress->last);
            tw_damage_add_notice(trace->loader.damage, tw_file_size(trace->file), TW_DAMAGED_END);
        }
        progress->ended = true;
    }
}

void tw_recover(struct tw_trace *trace)
{
    g_autoptr(GArray) damaged = g_array_new(false, false, sizeof(struct tw_chunk_place));
    g_autoptr(GArray) unflushed = g_array_new(false, true, sizeof(struct unflushed));
    struct recovery recovery = {trace, damaged, unflushed, 0};

    struct tw_chunk_place place = {.end = load_last_state(trace)};
    while (!tw_trace_failed(trace) && tw_chunk_next(trace->file, tw_file_size(trace->file), &place)) {
        tw_work_tell("recovering the unfinished file", place.offset, tw_file_size(trace->file));
        replay_place(&recovery, &place);
    }
    cut_open_spans(&recovery);
    end_runs(&recovery);
}
