/* Instances that took far longer than their like. */
#include "analysis/explain/finding.h"

#define MIN_COUNT 10
#define MIN_FACTOR 3 /* of the median; it must also take twice as long as nine in ten */
#define MIN_EXCESS_NS 200000
#define MAX_EXAMINED 100

struct candidate {
    const struct tw_subject *subject;
    int64_t max_ns;
};

static int longest_first(const void *a, const void *b)
{
    int64_t first = ((const struct candidate *)a)->max_ns;
    int64_t second = ((const struct candidate *)b)->max_ns;
    return (first < second) - (first > second);
}

static bool stands_out(uint64_t count, int64_t median_ns, int64_t max_ns)
{
    return count >= MIN_COUNT && max_ns / MIN_FACTOR >= median_ns && max_ns - median_ns >= MIN_EXCESS_NS;
}

/* The index and the table of jobs tell which subjects are worth a closer look. */
static GArray *find_candidates(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    g_autoptr(GHashTable) maxima = g_hash_table_new(NULL, NULL); /* by twice a site, or one more a thread */
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    sheet->ok = sheet->ok && tw_query_stats(&sheet->query, false, &rows, &count, sheet->err);
    for (size_t i = 0; i < count; i++) {
        if (stands_out(rows[i].count, rows[i].median_ns - rows[i].median_ns / 16, rows[i].max_ns)) {
            g_hash_table_insert(maxima, GSIZE_TO_POINTER(2 * (size_t)rows[i].site),
                                GSIZE_TO_POINTER(rows[i].max_ns));
        }
    }
    json_auto_t *table = sheet->ok ? tw_report_jobs(&sheet->query, sheet->err) : NULL;
    sheet->ok = table != NULL;
    for (size_t i = 0; i < json_array_size(json_object_get(table, "jobs")); i++) {
        const json_t *row = json_array_get(json_object_get(table, "jobs"), i);
        const json_t *times = json_object_get(row, "response");
        times = tw_int_in(times, "count") > 0 ? times : json_object_get(row, "execution");
        if (stands_out(tw_int_in(times, "count"), tw_int_in(times, "median_ns"),
                       tw_int_in(times, "max_ns"))) {
            g_hash_table_insert(maxima, GSIZE_TO_POINTER(2 * tw_int_in(row, "track") + 1),
                                GSIZE_TO_POINTER(tw_int_in(times, "max_ns")));
        }
    }
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (guint i = 0; i < survey->subjects->len; i++) {
        struct candidate candidate = {.subject = survey->subjects->pdata[i]};
        for (guint k = 0; k < candidate.subject->ids->len; k++) {
            size_t key = 2 * (size_t)g_array_index(candidate.subject->ids, tw_id, k) +
                         (candidate.subject->kind == TW_SUBJECT_JOB);
            int64_t max_ns = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(maxima, GSIZE_TO_POINTER(key)));
            candidate.max_ns = MAX(candidate.max_ns, max_ns);
        }
        g_array_append_vals(candidates, &candidate, candidate.max_ns > 0);
    }
    g_array_sort(candidates, longest_first);
    return candidates;
}

static void examine(struct tw_survey *survey, const struct tw_subject *subject)
{
    struct tw_sheet *sheet = &survey->sheet;
    struct tw_digest digest;
    sheet->ok = tw_query_digest(&sheet->query, subject, false, &digest, sheet->err);
    int64_t ns = digest.slowest.ns;
    if (!sheet->ok || !stands_out(digest.count, digest.median_ns, ns) || ns / 2 < digest.p90_ns ||
        tw_survey_has_told(survey, &digest.slowest, ns - digest.median_ns)) {
        return;
    }
    int64_t median_ns = MAX(digest.median_ns, 1);
    json_t *finding = tw_finding_add(survey, TW_FOUND_OUTLIER, ns - median_ns, digest.slowest,
                                     "Outlier: %s%s took %s, %s times its median",
                                     subject->kind == TW_SUBJECT_JOB ? "a job of " : "", subject->name,
                                     tw_duration(ns).text, tw_count((ns + median_ns / 2) / median_ns).text);
    tw_finding_explain(finding, subject);
}

void tw_find_outliers(struct tw_survey *survey)
{
    g_autoptr(GArray) candidates = find_candidates(survey);
    for (guint i = 0; survey->sheet.ok && i < MIN(candidates->len, MAX_EXAMINED); i++) {
        examine(survey, g_array_index(candidates, struct candidate, i).subject);
    }
    if (candidates->len > MAX_EXAMINED) {
        tw_add_sentence(survey->notes, "Of %s names that may have outliers, only the %d with the longest were examined.",
                        tw_count(candidates->len).text, MAX_EXAMINED);
    }
}
