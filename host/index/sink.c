/* The sink of a trace: checks what a decoder gives it, and hands that to the catalog and the streams. */
#include "index/writer.h"
#include "store/entries.h"

/* NULL if the trace takes nothing more. */
static struct tw_trace *taking(struct tw_sink *sink)
{
    struct tw_trace *trace = (struct tw_trace *)sink;
    return trace->growing && !tw_trace_failed(trace) && trace->refusal.status == TW_OK ? trace : NULL;
}

static bool check_count(struct tw_trace *trace, const char *what, uint32_t count, uint32_t max)
{
    return count < max || tw_fail(&trace->refusal, TW_ERR_UNSUPPORTED, "%s: a trace holds at most %u %ss",
                                  tw_file_name(trace->file), max, what);
}

static bool check_defined(struct tw_trace *trace, const char *what, tw_id id, uint32_t count)
{
    return id - 1 < count || tw_fail(&trace->refusal, TW_ERR_CORRUPT, "%s: %s %u is not defined",
                                     tw_file_name(trace->file), what, id);
}

static struct tw_run_entry *find_run(struct tw_trace *trace, tw_id id)
{
    return trace != NULL && check_defined(trace, "run", id, trace->catalog.run_count)
               ? tw_catalog_run(&trace->catalog, id)
               : NULL;
}

static void note_change(struct tw_trace *trace)
{
    trace->changed = trace->unflushed = true;
}

/* Apply the entry that was appended from `start` on. The catalog is only ever changed by reading entries,
 * so a live trace cannot differ from the file that it leaves. */
static bool define(struct tw_trace *trace, guint start, const char *what)
{
    GByteArray *entries = trace->entries;
    struct tw_bytes entry = tw_bytes_of(entries->data + start, entries->len - start);
    if (!tw_entries_apply(entry, &trace->catalog, &(struct tw_file_facts){0})) {
        g_byte_array_set_size(entries, start);
        return tw_fail(&trace->refusal, TW_ERR_UNSUPPORTED,
                       "%s: a %s has a field out of range, or is longer than the limit of %u bytes",
                       tw_file_name(trace->file), what, TW_MAX_DEFINITION_SIZE);
    }
    if (trace->catalog.texts_size > TW_MAX_TEXTS_WRITTEN) {
        tw_fail(&trace->refusal, TW_ERR_UNSUPPORTED, "%s: a trace holds at most %u MiB of names",
                tw_file_name(trace->file), TW_MAX_TEXTS_WRITTEN >> 20);
    }
    trace->entries_define = true;
    note_change(trace);
    tw_save_when_due(trace);
    return true;
}

static tw_id add_run(struct tw_sink *sink, const struct tw_run *run)
{
    struct tw_trace *trace = taking(sink);
    if (trace == NULL || !check_count(trace, "run", trace->catalog.run_count, TW_MAX_RUNS)) {
        return 0;
    }
    tw_id id = trace->catalog.run_count + 1;
    guint start = trace->entries->len;
    tw_entry_put_run(trace->entries, id, run);
    if (!define(trace, start, "run")) {
        return 0;
    }

    tw_id previous = tw_catalog_run(&trace->catalog, id)->previous;
    if (previous != 0) {
        struct tw_progress *progress = &tw_catalog_run(&trace->catalog, previous)->progress;
        tw_run_stretch(trace, previous);
        tw_run_cut(trace, previous, TW_RECORD_RUN_END, progress->last, UINT32_MAX);
        progress->ended = true;
        note_change(trace);
    }
    return id;
}

void tw_sink_end_runs(struct tw_trace *trace)
{
    tw_streams_stretch_runs(trace);
    for (guint id = 0; id < trace->streams->len; id++) {
        struct tw_stream *stream = trace->streams->pdata[id];
        if (stream != NULL) {
            tw_stream_cut(stream, TW_RECORD_RUN_END,
                          tw_catalog_run(&trace->catalog, stream->run)->progress.last);
        }
    }
    for (uint32_t i = 0; i < trace->catalog.run_count; i++) {
        trace->catalog.runs[i].progress.ended = true;
    }
    note_change(trace);
}

static void add_notice(struct tw_sink *sink, const struct tw_notice *notice)
{
    struct tw_trace *trace = taking(sink);
    if (trace != NULL && trace->catalog.notices.count < TW_MAX_NOTICES) {
        guint start = trace->entries->len;
        tw_entry_put_notice(trace->entries, trace->catalog.notices.count, notice);
        define(trace, start, "notice");
    }
}

static void add_clock_point(struct tw_sink *sink, tw_id id, const struct tw_clock_point *point)
{
    struct tw_trace *trace = taking(sink);
    const struct tw_run_entry *run = find_run(trace, id);
    if (run == NULL) {
        return;
    }
    uint32_t count = run->point_count;
    guint start = trace->entries->len;
    tw_entry_put_point(trace->entries, id, point);
    if (define(trace, start, "clock point") && run->point_count == count && !point->revises) {
        add_notice(sink,
                   &(struct tw_notice){id, TW_LEVEL_WARN, 0, "a clock point that goes back was ignored"});
    }
}

static tw_id set_track(struct tw_sink *sink, tw_id id, const struct tw_track *track)
{
    struct tw_trace *trace = taking(sink);
    if (trace == NULL) {
        return id;
    }
    struct tw_track definition = *track;
    uint32_t count = trace->catalog.tracks.count;
    if (id == 0 && find_run(trace, track->run) != NULL && check_count(trace, "track", count, TW_MAX_TRACKS)) {
        id = count + 1;
    } else if (id != 0 && check_defined(trace, "track", id, count)) {
        const struct tw_track *old = tw_catalog_track(&trace->catalog, id);
        definition = *old;
        definition.name = track->name != NULL ? track->name : old->name;
        definition.parent = track->parent != 0 ? track->parent : old->parent;
        definition.role = track->role != TW_AS_NONE ? track->role : old->role;
        definition.lane = track->lane != 0 ? track->lane : old->lane;
        if (definition.lane == old->lane && strcmp(definition.name, old->name) == 0 &&
            definition.parent == old->parent && definition.role == old->role) {
            return id; /* targets repeat their names, for hosts that join late */
        }
    } else {
        return id;
    }
    guint start = trace->entries->len;
    tw_entry_put_track(trace->entries, id, &definition);
    return define(trace, start, "track") ? id : 0;
}

static const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

static guint hash_site(const void *key)
{
    const struct tw_site *site = key;
    return (g_str_hash(or_empty(site->name)) * 31 + g_str_hash(or_empty(site->file))) * 31 + site->line;
}

static bool same_text(const char *a, const char *b)
{
    return strcmp(or_empty(a), or_empty(b)) == 0;
}

static gboolean same_site(const void *first, const void *second)
{
    const struct tw_site *a = first;
    const struct tw_site *b = second;
    bool same = a->line == b->line && a->level == b->level && a->arg_count == b->arg_count &&
                same_text(a->name, b->name) && same_text(a->file, b->file);
    for (uint32_t i = 0; same && i < a->arg_count; i++) {
        same = same_text(a->arg_names[i], b->arg_names[i]);
    }
    return same;
}

static tw_id find_site(const struct tw_trace *trace, const struct tw_site *site)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(trace->site_ids, site));
}

static tw_id set_site(struct tw_sink *sink, tw_id id, const struct tw_site *site)
{
    struct tw_trace *trace = taking(sink);
    if (trace == NULL) {
        return id;
    }
    uint32_t count = trace->catalog.sites.count;
    if (id == 0) {
        id = find_site(trace, site);
        if (id != 0 || !check_count(trace, "site", count, TW_MAX_SITES)) {
            return id;
        }
        id = count + 1;
    } else if (!check_defined(trace, "site", id, count) ||
               same_site(tw_catalog_site(&trace->catalog, id), site)) {
        return id;
    } else if (find_site(trace, tw_catalog_site(&trace->catalog, id)) == id) {
        g_hash_table_remove(trace->site_ids, tw_catalog_site(&trace->catalog, id));
    }

    guint start = trace->entries->len;
    tw_entry_put_site(trace->entries, id, site);
    if (!define(trace, start, "site")) {
        return 0;
    }
    const struct tw_site *kept = tw_catalog_site(&trace->catalog, id);
    if (find_site(trace, kept) == 0) {
        g_hash_table_insert(trace->site_ids, (void *)kept, GUINT_TO_POINTER(id));
    }
    return id;
}

static void tell_of_depth(struct tw_trace *trace)
{
    const struct tw_track *track = tw_catalog_track(&trace->catalog, trace->too_deep);
    g_autofree char *text = g_strdup_printf("zones on \"%.100s\" nest deeper than the limit of %u, so those "
                                            "that were open are incomplete; is an end missing in a loop?",
                                            track->name, TW_MAX_DEPTH);
    add_notice(&trace->sink, &(struct tw_notice){track->run, TW_LEVEL_WARN, 0, text});
}

static void add_events(struct tw_sink *sink, const struct tw_event *events, size_t count)
{
    struct tw_trace *trace = taking(sink);
    if (trace != NULL) {
        tw_id too_deep = trace->too_deep;
        tw_streams_add_events(trace, events, count);
        if (trace->too_deep != too_deep) {
            tell_of_depth(trace);
        }
        tw_save_when_due(trace);
    }
}

static void add_gap(struct tw_sink *sink, const struct tw_gap *given)
{
    struct tw_trace *trace = taking(sink);
    if (find_run(trace, given->run) != NULL) {
        struct tw_gap gap = *given;
        gap.start = MIN(gap.start, UINT64_MAX - 1);
        gap.end = CLAMP(gap.end, gap.start, UINT64_MAX - 1);
        tw_run_cut(trace, gap.run, TW_RECORD_CUT, gap.start, gap.lane);
        tw_stream_add_gap(tw_stream_get(trace, tw_gap_stream(gap.run)), &gap);
    }
}

static void set_tally(struct tw_sink *sink, tw_id id, const struct tw_tally *tally)
{
    struct tw_trace *trace = taking(sink);
    struct tw_run_entry *run = find_run(trace, id);
    if (run != NULL && memcmp(&run->progress.tally, tally, sizeof *tally) != 0) {
        run->progress.tally = *tally;
        run->progress.last = MAX(run->progress.last, MIN(tally->last_tick, UINT64_MAX - 1));
        note_change(trace);
    }
}

static void set_document(struct tw_sink *sink, const char *name, const char *json_text)
{
    struct tw_trace *trace = taking(sink);
    if (trace == NULL) {
        return;
    }
    const struct tw_document document = {name, json_text};
    const struct tw_document *old = tw_catalog_document(&trace->catalog, name);
    if (!tw_catalog_has_room_for(&trace->catalog, &document)) {
        g_autofree char *text =
            g_strdup_printf("the document \"%.100s\" is left out: a trace holds at most %u, of %u MiB in all",
                            name, TW_MAX_DOCUMENTS, TW_MAX_DOCUMENTS_SIZE >> 20);
        add_notice(sink, &(struct tw_notice){0, TW_LEVEL_WARN, 0, text});
    } else if (old == NULL || strcmp(old->json_text, json_text) != 0) {
        guint start = trace->entries->len;
        tw_entry_put_document(trace->entries, &document);
        define(trace, start, "document");
    }
}

void tw_sink_init(struct tw_trace *trace)
{
    trace->site_ids = g_hash_table_new(hash_site, same_site);
    trace->sink = (struct tw_sink){
        .run = add_run,
        .clock = add_clock_point,
        .track = set_track,
        .site = set_site,
        .events = add_events,
        .gap = add_gap,
        .notice = add_notice,
        .tally = set_tally,
        .document = set_document,
    };
}
