#include "export/job.h"

#include "index/snapshot.h"
#include "model/exported.h"
#include "store/clock.h"

#define NS_PER_SECOND 1000000000u

void tw_export_flush(struct tw_export *export)
{
    if (tw_export_ok(export) && export->out->len > 0) {
        export->output->write(export->output, export->out->str, export->out->len, export->err);
        export->bytes += export->out->len;
    }
    g_string_truncate(export->out, 0);
}

void tw_export_begin_file(struct tw_export *export, const char *name, uint64_t size)
{
    tw_export_flush(export);
    if (tw_export_ok(export)) {
        export->output->begin_file(export->output, name, size, export->err);
    }
}

const char *tw_export_clean(struct tw_export *export, GString *text)
{
    if (!g_utf8_validate_len(text->str, text->len, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
        g_string_assign(text, valid);
        export->losses[TW_LOSS_BAD_TEXT]++;
    }
    size_t limit = export->setup.format->max_text;
    if (limit != 0 && text->len > limit) {
        g_string_truncate(text, (size_t)(g_utf8_prev_char(text->str + limit + 1) - text->str));
        export->losses[TW_LOSS_LONG_TEXT]++;
    }
    return text->str;
}

static char *clean_copy(struct tw_export *export, const char *text)
{
    GString *copy = g_string_new(text);
    tw_export_clean(export, copy);
    return g_string_free(copy, false);
}

static const char *site_text(struct tw_export *export, char **kept, tw_id id, bool is_file)
{
    if (id > export->overview.site_count) {
        return "";
    }
    if (kept[id] == NULL) {
        const struct tw_site *site = tw_query_site(export->snapshot, id);
        kept[id] = clean_copy(export, site == NULL ? "" : is_file ? site->file : site->name);
    }
    return kept[id];
}

const char *tw_export_site_name(struct tw_export *export, tw_id site)
{
    return site_text(export, export->site_names, site, false);
}

const char *tw_export_site_file(struct tw_export *export, tw_id site)
{
    return site_text(export, export->site_files, site, true);
}

uint32_t tw_export_site_line(const struct tw_export *export, tw_id site)
{
    const struct tw_site *found = tw_query_site(export->snapshot, site);
    return found != NULL && found->file[0] != '\0' ? found->line : 0;
}

const char *tw_export_track_name(struct tw_export *export, tw_id track)
{
    if (track > export->overview.track_count) {
        return "";
    }
    if (export->track_names[track] == NULL) {
        struct tw_track_info info;
        export->track_names[track] =
            clean_copy(export, tw_query_track(export->snapshot, track, &info) ? info.track.name : "");
    }
    return export->track_names[track];
}

char *tw_export_run_name(struct tw_export *export, tw_id run)
{
    struct tw_run_info info;
    GString *name = g_string_new(tw_query_run(export->snapshot, run, &info) ? info.run.source : "");
    if (export->overview.run_count > 1) {
        g_string_append_printf(name, " (run %u)", run);
    }
    tw_export_clean(export, name);
    return g_string_free(name, false);
}

int64_t tw_export_shift(struct tw_export *export)
{
    int64_t shift = -MIN(0, MAX(export->overview.start_ns, export->setup.query.start_ns));
    export->losses[TW_LOSS_SHIFTED] = (uint64_t)shift;
    return shift;
}

void tw_export_choose_rate(struct tw_export *export)
{
    uint64_t rate = 0;
    for (tw_id id = 1; id <= export->overview.run_count; id++) {
        const struct tw_run_entry *run = tw_catalog_run(&export->snapshot->catalog, id);
        if (run != NULL && (run->point_count > 1 || (rate != 0 && rate != run->run->ticks_per_second))) {
            return;
        }
        rate = run != NULL ? run->run->ticks_per_second : rate;
    }
    export->rate = export->overview.start_ns >= 0 && rate != 0 && rate <= TW_MAX_RESTORED_RATE &&
                           NS_PER_SECOND % rate != 0
                       ? rate
                       : 0;
}

int8_t tw_export_rest(const struct tw_export *export, tw_id run, uint64_t tick, int64_t ns)
{
    const struct tw_run_entry *entry =
        export->rate != 0 ? tw_catalog_run(&export->snapshot->catalog, run) : NULL;
    if (entry == NULL) {
        return 0;
    }
    uint64_t first = tw_restored_tick(export->rate, (uint64_t)tw_clock_ns(entry, entry->progress.first), 0);
    return (int8_t)(first + (tick - entry->progress.first) - tw_restored_tick(export->rate, (uint64_t)ns, 0));
}
