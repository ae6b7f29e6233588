#include "store/entries.h"

/* Written to .twt files: append, never renumber. */
enum entry_type {
    ENTRY_RUN = 1,
    ENTRY_POINT,
    ENTRY_TRACK,
    ENTRY_SITE,
    ENTRY_NOTICE,
    ENTRY_PROGRESS,
    ENTRY_EXTENT,
    ENTRY_FLUSHED,
    ENTRY_DOCUMENT,
};

/* Every entry is its type and a blob, which holds some numbers and then some texts. */
static GByteArray *numbers(const uint64_t *values, size_t count)
{
    GByteArray *body = g_byte_array_new();
    for (size_t i = 0; i < count; i++) {
        tw_put(body, values[i]);
    }
    return body;
}

#define NUMBERS(...) numbers((uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))

static void put_entry(GByteArray *out, enum entry_type type, GByteArray *body)
{
    tw_put(out, type);
    tw_put_blob(out, body->data, body->len);
    g_byte_array_unref(body);
}

static tw_id get_id(struct tw_bytes *in, uint32_t max)
{
    uint64_t id = tw_get_up_to(in, max);
    return (tw_id)(id != 0 ? id : tw_bytes_fail(in));
}

void tw_entry_put_run(GByteArray *out, tw_id id, const struct tw_run *run)
{
    GByteArray *body = NUMBERS(id, run->ticks_per_second, run->first_tick);
    tw_put_text(body, run->source);
    tw_put_text(body, run->format);
    tw_put_text(body, run->firmware);
    put_entry(out, ENTRY_RUN, body);
}

static void apply_run(struct tw_bytes *in, struct tw_catalog *catalog)
{
    struct tw_run run;
    tw_id id = get_id(in, TW_MAX_RUNS);
    run.ticks_per_second = tw_get(in);
    run.first_tick = tw_get(in);
    run.source = tw_get_text(in);
    run.format = tw_get_text(in);
    run.firmware = tw_get_text(in);
    if (run.ticks_per_second == 0) {
        tw_bytes_fail(in);
    }
    if (!in->failed) {
        tw_catalog_set_run(catalog, id, &run);
    }
}

void tw_entry_put_point(GByteArray *out, tw_id run, const struct tw_clock_point *point)
{
    put_entry(out, ENTRY_POINT,
              NUMBERS(run, point->tick, tw_zigzag(point->ns), point->error_ns, point->clock, point->placing,
                      point->revises));
}

static void apply_point(struct tw_bytes *in, struct tw_catalog *catalog)
{
    struct tw_clock_point point = {0};
    struct tw_run_entry *run = tw_catalog_run(catalog, get_id(in, TW_MAX_RUNS));
    point.tick = tw_get(in);
    point.ns = tw_unzigzag(tw_get(in));
    point.error_ns = tw_get(in);
    if (in->at < in->end) {
        point.clock = (uint32_t)tw_get(in);
        uint64_t placing = tw_get(in);
        point.placing = placing < TW_PLACING_COUNT ? placing : TW_PLACED_ALONE;
        point.revises = tw_get(in) != 0;
    }
    if (!in->failed && run != NULL) {
        tw_catalog_add_point(run, &point);
    }
}

void tw_entry_put_track(GByteArray *out, tw_id id, const struct tw_track *track)
{
    GByteArray *body = NUMBERS(id, track->run, track->kind, track->handle, track->generation);
    tw_put_text(body, track->name);
    if (track->parent != 0 || track->role != TW_AS_NONE || track->lane != 0) {
        tw_put(body, track->parent);
        tw_put(body, track->role);
        tw_put(body, track->lane);
    }
    put_entry(out, ENTRY_TRACK, body);
}

static void apply_track(struct tw_bytes *in, struct tw_catalog *catalog)
{
    struct tw_track track = {0};
    tw_id id = get_id(in, TW_MAX_TRACKS);
    track.run = get_id(in, TW_MAX_RUNS);
    track.kind = (enum tw_track_kind)tw_get_up_to(in, UINT8_MAX);
    track.handle = tw_get(in);
    track.generation = (uint32_t)tw_get_up_to(in, UINT32_MAX);
    track.name = tw_get_text(in);
    if (!in->failed && tw_bytes_left(in) > 0) {
        track.parent = (tw_id)tw_get_up_to(in, TW_MAX_TRACKS);
        track.role = (enum tw_track_role)tw_get_up_to(in, UINT8_MAX);
        track.lane = (uint32_t)tw_get_up_to(in, UINT32_MAX);
    }
    if (!in->failed && tw_catalog_run(catalog, track.run) != NULL) {
        tw_catalog_set_track(catalog, id, &track);
    }
}

void tw_entry_put_site(GByteArray *out, tw_id id, const struct tw_site *site)
{
    GByteArray *body = NUMBERS(id, site->line, site->level, site->arg_count);
    tw_put_text(body, site->name);
    tw_put_text(body, site->file);
    for (uint32_t i = 0; i < site->arg_count; i++) {
        tw_put_text(body, site->arg_names[i]);
    }
    put_entry(out, ENTRY_SITE, body);
}

static void apply_site(struct tw_bytes *in, struct tw_catalog *catalog)
{
    struct tw_site site;
    tw_id id = get_id(in, TW_MAX_SITES);
    site.line = (uint32_t)tw_get_up_to(in, UINT32_MAX);
    site.level = (enum tw_level)tw_get_up_to(in, UINT8_MAX);
    site.arg_count = (uint32_t)tw_get_up_to(in, tw_bytes_left(in));
    site.name = tw_get_text(in);
    site.file = tw_get_text(in);
    const char **arg_names = g_new(const char *, site.arg_count);
    for (uint32_t i = 0; i < site.arg_count; i++) {
        arg_names[i] = tw_get_text(in);
    }
    site.arg_names = arg_names;
    if (!in->failed) {
        tw_catalog_set_site(catalog, id, &site);
    }
    g_free(arg_names);
}

void tw_entry_put_notice(GByteArray *out, uint32_t index, const struct tw_notice *notice)
{
    GByteArray *body = NUMBERS(index, notice->run, notice->level, notice->offset);
    tw_put_text(body, notice->text);
    put_entry(out, ENTRY_NOTICE, body);
}

static void apply_notice(struct tw_bytes *in, struct tw_catalog *catalog)
{
    struct tw_notice notice;
    uint32_t index = (uint32_t)tw_get_up_to(in, TW_MAX_NOTICES - 1);
    notice.run = (tw_id)tw_get_up_to(in, TW_MAX_RUNS);
    notice.level = (enum tw_level)tw_get_up_to(in, UINT8_MAX);
    notice.offset = tw_get(in);
    notice.text = tw_get_text(in);
    if (!in->failed) {
        tw_catalog_set_notice(catalog, index, &notice);
    }
}

void tw_entry_put_document(GByteArray *out, const struct tw_document *document)
{
    GByteArray *body = g_byte_array_new();
    tw_put_text(body, document->name);
    tw_put_text(body, document->json_text);
    put_entry(out, ENTRY_DOCUMENT, body);
}

static void apply_document(struct tw_bytes *in, struct tw_catalog *catalog)
{
    struct tw_document document;
    document.name = tw_get_text(in);
    document.json_text = tw_get_text(in);
    if (!in->failed && tw_catalog_has_room_for(catalog, &document)) {
        tw_catalog_set_document(catalog, &document);
    }
}

void tw_entry_put_progress(GByteArray *out, tw_id run, const struct tw_progress *progress)
{
    const struct tw_tally *tally = &progress->tally;
    GByteArray *body = NUMBERS(run, tally->events, tally->lost, tally->bytes, tally->last_tick,
                               progress->first, progress->last, progress->ended);
    if (tally->ragged_ticks != 0) {
        tw_put(body, tally->ragged_ticks);
    }
    put_entry(out, ENTRY_PROGRESS, body);
}

static void apply_progress(struct tw_bytes *in, struct tw_catalog *catalog)
{
    struct tw_progress progress;
    struct tw_run_entry *run = tw_catalog_run(catalog, get_id(in, TW_MAX_RUNS));
    progress.tally.events = tw_get(in);
    progress.tally.lost = tw_get(in);
    progress.tally.bytes = tw_get(in);
    progress.tally.last_tick = tw_get(in);
    progress.first = tw_get(in);
    progress.last = tw_get(in);
    progress.ended = tw_get(in) != 0;
    progress.tally.ragged_ticks = tw_bytes_left(in) > 0 ? tw_get(in) : 0;
    if (progress.first > progress.last) {
        tw_bytes_fail(in);
    }
    if (!in->failed && run != NULL) {
        run->progress = progress;
    }
}

void tw_entry_put_extent(GByteArray *out, const struct tw_extent *extent)
{
    put_entry(out, ENTRY_EXTENT,
              NUMBERS(extent->chunk, extent->run, extent->first, extent->last - extent->first));
}

static void apply_extent(struct tw_bytes *in, struct tw_file_facts *facts)
{
    struct tw_extent extent;
    extent.chunk = tw_get(in);
    extent.run = get_id(in, TW_MAX_RUNS);
    extent.first = tw_get(in);
    extent.last = extent.first + tw_get_up_to(in, UINT64_MAX - extent.first);
    if (!in->failed && facts->extents != NULL) {
        g_array_append_val(facts->extents, extent);
    }
}

void tw_entry_put_flushed(GByteArray *out)
{
    put_entry(out, ENTRY_FLUSHED, g_byte_array_new());
}

void tw_entries_put_catalog(GByteArray *out, const struct tw_catalog *catalog)
{
    for (tw_id id = 1; id <= catalog->run_count; id++) {
        const struct tw_run_entry *run = &catalog->runs[id - 1];
        tw_entry_put_run(out, id, run->run);
        tw_entry_put_progress(out, id, &run->progress);
        for (uint32_t i = 0; i < run->point_count; i++) {
            tw_entry_put_point(out, id, &run->points[i]);
        }
    }
    for (tw_id id = 1; id <= catalog->tracks.count; id++) {
        tw_entry_put_track(out, id, tw_catalog_track(catalog, id));
    }
    for (tw_id id = 1; id <= catalog->sites.count; id++) {
        tw_entry_put_site(out, id, tw_catalog_site(catalog, id));
    }
    for (uint32_t i = 0; i < catalog->notices.count; i++) {
        tw_entry_put_notice(out, i, tw_table_get(&catalog->notices, i));
    }
    for (uint32_t i = 0; i < catalog->documents.count; i++) {
        tw_entry_put_document(out, tw_table_get(&catalog->documents, i));
    }
}

bool tw_entries_apply(struct tw_bytes in, struct tw_catalog *catalog, struct tw_file_facts *facts)
{
    while (tw_bytes_left(&in) > 0) {
        uint64_t type = tw_get(&in);
        struct tw_bytes body = tw_get_blob(&in);
        if (in.failed || (type != ENTRY_DOCUMENT && tw_bytes_left(&body) > TW_MAX_DEFINITION_SIZE)) {
            return false;
        }
        switch (type) {
        case ENTRY_RUN:
            apply_run(&body, catalog);
            break;
        case ENTRY_POINT:
            apply_point(&body, catalog);
            break;
        case ENTRY_TRACK:
            apply_track(&body, catalog);
            break;
        case ENTRY_SITE:
            apply_site(&body, catalog);
            break;
        case ENTRY_NOTICE:
            apply_notice(&body, catalog);
            break;
        case ENTRY_DOCUMENT:
            apply_document(&body, catalog);
            break;
        case ENTRY_PROGRESS:
            apply_progress(&body, catalog);
            break;
        case ENTRY_EXTENT:
            apply_extent(&body, facts);
            break;
        case ENTRY_FLUSHED:
            facts->flushed = true;
            break;
        default:
            break;
        }
        if (body.failed || catalog->texts_size > TW_MAX_TEXTS_READ) {
            return false;
        }
    }
    return true;
}
