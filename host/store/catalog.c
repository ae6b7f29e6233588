#include "store/catalog.h"

#include "store/shared.h"

/* A definition is one allocation: the struct, and then its strings. */
static size_t text_size(const char *text)
{
    return text != NULL ? strlen(text) + 1 : 1;
}

static const char *keep_text(char **space, const char *text)
{
    const char *kept = *space;
    *space = g_stpcpy(*space, text != NULL ? text : "") + 1;
    return kept;
}

tw_id tw_catalog_stream_run(const struct tw_catalog *catalog, tw_stream_id stream)
{
    tw_id owner = tw_stream_owner(stream);
    if (tw_stream_is_gaps(stream)) {
        return tw_catalog_run(catalog, owner) != NULL ? owner : 0;
    }
    const struct tw_track *track = tw_catalog_track(catalog, owner);
    return track != NULL ? track->run : 0;
}

static tw_id previous_run(const struct tw_catalog *catalog, tw_id id, const char *source)
{
    while (--id > 0) {
        const struct tw_run_entry *entry = tw_catalog_run(catalog, id);
        if (entry != NULL && strcmp(entry->run->source, source) == 0) {
            break;
        }
    }
    return id;
}

void tw_catalog_set_run(struct tw_catalog *catalog, tw_id id, const struct tw_run *run)
{
    if (id <= catalog->run_count) {
        return;
    }
    size_t size = sizeof *run + text_size(run->source) + text_size(run->format) + text_size(run->firmware);
    catalog->texts_size += size - sizeof *run;
    struct tw_run *kept = tw_shared_new(size, NULL);
    char *space = (char *)(kept + 1);
    *kept = *run;
    kept->source = keep_text(&space, run->source);
    kept->format = keep_text(&space, run->format);
    kept->firmware = keep_text(&space, run->firmware);

    catalog->runs = g_renew(struct tw_run_entry, catalog->runs, id);
    memset(catalog->runs + catalog->run_count, 0, (id - catalog->run_count) * sizeof *catalog->runs);
    catalog->run_count = id;
    catalog->runs[id - 1] = (struct tw_run_entry){
        .run = kept,
        .previous = previous_run(catalog, id, kept->source),
        .progress = {.first = run->first_tick, .last = run->first_tick},
    };
}

void tw_catalog_set_track(struct tw_catalog *catalog, tw_id id, const struct tw_track *track)
{
    struct tw_track *kept = tw_shared_new(sizeof *kept + text_size(track->name), NULL);
    char *space = (char *)(kept + 1);
    const struct tw_track *old = tw_catalog_track(catalog, id);
    catalog->texts_size += text_size(track->name) - (old != NULL ? text_size(old->name) : 0);
    *kept = old != NULL ? *old : *track; /* only the name and these can change */
    kept->parent = track->parent;
    kept->role = track->role;
    kept->lane = track->lane;
    kept->name = keep_text(&space, track->name);
    tw_table_set(&catalog->tracks, id - 1, kept);
}

static void move_messages(struct tw_catalog *catalog, tw_id site, enum tw_level level)
{
    GArray *counts = catalog->site_messages;
    uint64_t count = counts != NULL && site < counts->len ? g_array_index(counts, uint64_t, site) : 0;
    enum tw_level old = tw_catalog_level(catalog, site);
    if (count > 0 && level != old) {
        catalog->message_counts[old] -= count;
        catalog->message_counts[level] += count;
        catalog->levels_changed = true;
    }
}

static size_t site_texts_size(const struct tw_site *site)
{
    size_t size = text_size(site->name) + text_size(site->file);
    for (uint32_t i = 0; i < site->arg_count; i++) {
        size += sizeof(char *) + text_size(site->arg_names[i]);
    }
    return size;
}

void tw_catalog_set_site(struct tw_catalog *catalog, tw_id id, const struct tw_site *site)
{
    const struct tw_site *old = tw_catalog_site(catalog, id);
    size_t size = site_texts_size(site);
    catalog->texts_size += size - (old != NULL ? site_texts_size(old) : 0);
    struct tw_site *kept = tw_shared_new(sizeof *site + size, NULL);
    const char **arg_names = (const char **)(kept + 1);
    char *space = (char *)(arg_names + site->arg_count);
    *kept = *site;
    kept->level = MIN(site->level, TW_LEVEL_ERROR);
    kept->name = keep_text(&space, site->name);
    kept->file = keep_text(&space, site->file);
    kept->arg_names = arg_names;
    for (uint32_t i = 0; i < site->arg_count; i++) {
        arg_names[i] = keep_text(&space, site->arg_names[i]);
    }
    move_messages(catalog, id, kept->level);
    tw_table_set(&catalog->sites, id - 1, kept);
}

void tw_catalog_set_notice(struct tw_catalog *catalog, uint32_t index, const struct tw_notice *notice)
{
    if (index < catalog->notices.count) {
        return;
    }
    struct tw_notice *kept = tw_shared_new(sizeof *kept + text_size(notice->text), NULL);
    char *space = (char *)(kept + 1);
    *kept = *notice;
    kept->level = MIN(notice->level, TW_LEVEL_ERROR);
    kept->text = keep_text(&space, notice->text);
    tw_table_set(&catalog->notices, catalog->notices.count, kept);
}

/* The count, if there is none. */
static uint32_t document_index(const struct tw_catalog *catalog, const char *name)
{
    uint32_t index = 0;
    for (const struct tw_document *document; (document = tw_table_get(&catalog->documents, index)) != NULL;
         index++) {
        if (strcmp(document->name, name) == 0) {
            break;
        }
    }
    return index;
}

static size_t document_size(const struct tw_document *document)
{
    return text_size(document->name) + text_size(document->json_text);
}

const struct tw_document *tw_catalog_document(const struct tw_catalog *catalog, const char *name)
{
    return tw_table_get(&catalog->documents, document_index(catalog, name));
}

bool tw_catalog_has_room_for(const struct tw_catalog *catalog, const struct tw_document *document)
{
    uint32_t index = document_index(catalog, document->name);
    size_t size = document_size(document);
    for (uint32_t i = 0; i < catalog->documents.count; i++) {
        size += i != index ? document_size(tw_table_get(&catalog->documents, i)) : 0;
    }
    return index < TW_MAX_DOCUMENTS && size <= TW_MAX_DOCUMENTS_SIZE;
}

void tw_catalog_set_document(struct tw_catalog *catalog, const struct tw_document *document)
{
    struct tw_document *kept = tw_shared_new(sizeof *kept + document_size(document), NULL);
    char *space = (char *)(kept + 1);
    kept->name = keep_text(&space, document->name);
    kept->json_text = keep_text(&space, document->json_text);
    tw_table_set(&catalog->documents, document_index(catalog, kept->name), kept);
}

bool tw_catalog_add_point(struct tw_run_entry *run, const struct tw_clock_point *point)
{
    uint32_t count = run->point_count;
    while (count > 0 &&
           (point->tick <= run->points[count - 1].tick || point->ns <= run->points[count - 1].ns)) {
        if (!point->revises) {
            return false;
        }
        count--;
    }
    bool is_full = (count & (count - 1)) == 0; /* the capacity is a power of two */
    if (is_full || count < run->point_count) { /* snapshots keep the points that are removed */
        size_t capacity = count > 0 ? (size_t)1 << g_bit_storage(count) : 1;
        struct tw_clock_point *points = tw_shared_new(capacity * sizeof *points, NULL);
        if (count > 0) {
            memcpy(points, run->points, count * sizeof *points);
        }
        tw_shared_release(run->points);
        run->points = points;
    }
    run->points[count] = *point;
    if (count == run->point_count) {
        run->error_ns = MAX(run->error_ns, point->error_ns);
    } else {
        run->error_ns = 0;
        for (uint32_t i = 0; i <= count; i++) {
            run->error_ns = MAX(run->error_ns, run->points[i].error_ns);
        }
    }
    run->point_count = count + 1;
    return true;
}

void tw_catalog_count_messages(struct tw_catalog *catalog, tw_id site, uint64_t count)
{
    if (catalog->site_messages == NULL) {
        catalog->site_messages = g_array_new(false, true, sizeof(uint64_t));
    }
    if (site >= catalog->site_messages->len) {
        g_array_set_size(catalog->site_messages, site + 1);
    }
    g_array_index(catalog->site_messages, uint64_t, site) += count;
    catalog->message_counts[tw_catalog_level(catalog, site)] += count;
}

struct tw_catalog tw_catalog_copy(const struct tw_catalog *catalog)
{
    struct tw_catalog copy = *catalog;
    copy.runs = g_memdup2(catalog->runs, catalog->run_count * sizeof *catalog->runs);
    for (uint32_t i = 0; i < copy.run_count; i++) {
        tw_shared_acquire(copy.runs[i].run);
        tw_shared_acquire(copy.runs[i].points);
    }
    copy.tracks = tw_table_copy(&catalog->tracks);
    copy.sites = tw_table_copy(&catalog->sites);
    copy.notices = tw_table_copy(&catalog->notices);
    copy.documents = tw_table_copy(&catalog->documents);
    copy.site_messages = NULL;
    return copy;
}

void tw_catalog_clear(struct tw_catalog *catalog)
{
    for (uint32_t i = 0; i < catalog->run_count; i++) {
        tw_shared_release(catalog->runs[i].run);
        tw_shared_release(catalog->runs[i].points);
    }
    g_free(catalog->runs);
    tw_table_clear(&catalog->tracks);
    tw_table_clear(&catalog->sites);
    tw_table_clear(&catalog->notices);
    tw_table_clear(&catalog->documents);
    g_clear_pointer(&catalog->site_messages, g_array_unref);
    *catalog = (struct tw_catalog){0};
}
