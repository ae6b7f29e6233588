/* Zones that have far outlasted their like, and not ended. */
#include "analysis/explain/finding.h"
#include "analysis/zones/executor.h"
#include "analysis/zones/unended.h"

#define MIN_COUNT 10

struct suspect {
    tw_id site;
    struct tw_sample sample;
};

static void keep_suspect(void *suspects, tw_id site, const struct tw_sample *sample)
{
    g_array_append_vals(suspects, (&(struct suspect){site, *sample}), sample->ns >= TW_HANG_NS);
}

/* A thread that has done its work may sleep for ever, and Zephyr's calls are zones. */
static bool is_sleep(const struct tw_survey *survey, tw_id id)
{
    const struct tw_site *site = tw_query_site(survey->sheet.query.snapshot, id);
    return site != NULL && g_pattern_match_simple("k_*sleep", site->name);
}

static void add_hang(struct tw_survey *survey, const struct suspect *suspect, const struct tw_stats_row *like)
{
    const struct tw_site *site = tw_query_site(survey->sheet.query.snapshot, suspect->site);
    const char *thread = tw_name_in(survey, suspect->sample.track);
    const char *name = site != NULL && site->name[0] != '\0' ? site->name : thread;
    json_t *finding = tw_finding_add(survey, TW_FOUND_HANG, suspect->sample.ns, suspect->sample,
                                     "Hang: %s on %s had not ended after %s", name, thread,
                                     tw_duration(suspect->sample.ns).text);
    tw_finding_about(finding, like->kind == TW_STATS_ZONE ? "zone" : "interrupt", name);
    tw_finding_about(finding, "thread", thread);
    tw_finding_say(finding, "It began at %s. The slowest of the %s that ended took %s.",
                   tw_moment_in(survey, suspect->sample.start_ns).text, tw_count(like->count).text,
                   tw_duration(like->max_ns).text);
    tw_finding_explain(finding, NULL);
}

void tw_find_hangs(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect));
    tw_sheet_unended(sheet, keep_suspect, suspects);

    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    struct tw_query whole = {sheet->query.snapshot, INT64_MIN, INT64_MAX, sheet->query.cancel};
    sheet->ok = sheet->ok && (suspects->len == 0 || tw_query_stats(&whole, false, &rows, &count, sheet->err));
    g_autoptr(GHashTable) by_site = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; sheet->ok && i < count; i++) {
        g_hash_table_insert(by_site, GUINT_TO_POINTER(rows[i].site), &rows[i]);
    }
    for (guint i = suspects->len; i-- > 0;) { /* a track's innermost first */
        const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        const struct tw_stats_row *like = g_hash_table_lookup(by_site, GUINT_TO_POINTER(suspect->site));
        bool *is_stuck = &survey->is_stuck[tw_executor_of(sheet, suspect->sample.track)];
        *is_stuck |= is_sleep(survey, suspect->site);
        if (like != NULL && like->count >= MIN_COUNT && suspect->sample.ns / TW_HANG_FACTOR >= like->max_ns &&
            !*is_stuck) {
            *is_stuck = true;
            add_hang(survey, suspect, like);
        }
    }
}
