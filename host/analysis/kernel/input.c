/* What decoders noted of their inputs: for each source, the document "input:SOURCE" is an array of runs. */
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"

json_t *tw_report_input(const struct tw_query *query, struct tw_error *err)
{
    struct tw_sheet sheet;
    struct tw_overview overview;
    struct tw_run_info info;
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    tw_sheet_open(&sheet, &(struct tw_query){query->snapshot, INT64_MIN, INT64_MAX, query->cancel}, err);
    tw_query_overview(query->snapshot, &overview);
    json_t *runs = tw_sheet_list(&sheet, "runs");
    json_t *counts = tw_sheet_list(&sheet, "counts");
    for (tw_id id = 1; id <= overview.run_count; id++) {
        if (tw_query_run(query->snapshot, id, &info) && g_hash_table_add(sources, (void *)info.run.source)) {
            g_autofree char *name = g_strconcat("input:", info.run.source, NULL);
            json_t *document = tw_report_document(query->snapshot, name);
            json_array_extend(runs, document);
            json_decref(document);
        }
    }
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        const char *name = NULL;
        json_t *count = NULL;
        json_object_foreach(json_object_get(run, "counts"), name, count)
        {
            json_array_append_new(counts, json_pack("{sO? ss sO}", "run", json_object_get(run, "run"), "name",
                                                    name, "count", count));
        }
        json_object_del(run, "counts");
    }
    return tw_sheet_close(&sheet);
}
