#include "export/export.h"

#include "analysis/zones/executor.h"
#include "analysis/zones/subject.h"
#include "export/job.h"
#include "index/snapshot.h"

#define NS_PER_SECOND 1000000000u

const struct tw_export_format *const tw_export_formats[] = {
    &tw_export_firefox, &tw_export_tef, &tw_export_perfetto, &tw_export_ctf, &tw_export_csv, NULL};

const struct tw_export_format *tw_export_format_named(const char *name)
{
    const struct tw_export_format *const *format = tw_export_formats;
    while (*format != NULL && g_ascii_strcasecmp((*format)->name, name) != 0) {
        format++;
    }
    return *format;
}

bool tw_export_table_named(const struct tw_export_format *format, const char *name, unsigned *table,
                           struct tw_error *err)
{
    *table = 0;
    if (name == NULL) {
        return true;
    }
    if (format->tables == NULL) {
        return tw_fail(err, TW_ERR_USAGE, "%s has no tables to choose from; csv has", format->name);
    }
    for (; format->tables[*table] != NULL; ++*table) {
        if (g_ascii_strcasecmp(format->tables[*table], name) == 0) {
            return true;
        }
    }
    g_autofree char *all = g_strjoinv(", ", (char **)format->tables);
    return tw_fail(err, TW_ERR_USAGE, "%s has no table '%.40s'; it has %s", format->name, name, all);
}

/* What no format holds. */
static void count_common_losses(struct tw_export *export)
{
    const struct tw_query *query = &export->setup.query;
    struct tw_overview now; /* the walk may have met damage */
    tw_query_overview(export->snapshot, &now);
    export->losses[TW_LOSS_UNMATCHED] = now.unmatched_ends;
    export->losses[TW_LOSS_NOTICES] = now.notice_count;
    export->losses[TW_LOSS_DOCUMENTS] = export->snapshot->catalog.documents.count - export->has_rule_flows -
                                        (tw_query_document(export->snapshot, TW_SOURCES_DOCUMENT) != NULL);
    for (tw_id id = 1; id <= export->overview.track_count; id++) {
        export->losses[TW_LOSS_UNCHOSEN] +=
            !tw_export_has_track(export, id) &&
            tw_export_has_track(export, tw_query_executor(export->snapshot, id));
    }
    struct tw_run_info run;
    for (tw_id id = 1; id <= now.run_count; id++) {
        if (tw_query_run(export->snapshot, id, &run) && run.start_ns < query->end_ns &&
            run.end_ns >= query->start_ns) {
            export->losses[TW_LOSS_ROUNDED] += NS_PER_SECOND % MAX(run.run.ticks_per_second, 1) != 0;
            export->losses[TW_LOSS_ALIGNED] +=
                tw_catalog_run(&export->snapshot->catalog, id)->point_count > 1;
        }
    }
}

static void free_texts(char **texts, uint32_t count)
{
    for (size_t i = 0; i <= count; i++) {
        g_free(texts[i]);
    }
    g_free((void *)texts);
}

json_t *tw_export(const struct tw_export_setup *setup, struct tw_export_output *output, struct tw_error *err)
{
    struct tw_export export = {*setup, setup->query.snapshot, .output = output, .err = err};
    tw_query_overview(export.snapshot, &export.overview);
    export.out = g_string_new(NULL);
    export.text = g_string_new(NULL);
    export.args = g_byte_array_new();
    export.site_names = g_new0(char *, export.overview.site_count + 1);
    export.site_files = g_new0(char *, export.overview.site_count + 1);
    export.track_names = g_new0(char *, export.overview.track_count + 1);

    setup->format->write(&export);
    tw_export_flush(&export);
    count_common_losses(&export);

    free_texts(export.track_names, export.overview.track_count);
    free_texts(export.site_files, export.overview.site_count);
    free_texts(export.site_names, export.overview.site_count);
    g_byte_array_unref(export.args);
    g_string_free(export.text, true);
    g_string_free(export.out, true);
    return tw_export_ok(&export)
               ? json_pack("{sI sI so}", "events", (json_int_t) export.events, "file_bytes",
                           (json_int_t) export.bytes, "losses", tw_losses_report(export.losses))
               : NULL;
}
