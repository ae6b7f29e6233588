/* Instances that took far longer than their like. */
#include "analysis/explain/account.h"
#include "analysis/explain/finding.h"

#define MIN_COUNT 10
#define MIN_FACTOR 3 /* of the median; it must also take twice as long as nine in ten */
#define MIN_EXCESS_NS 200000
#define MAX_EXAMINED 100
#define ROUTINE_COUNT 8
#define MAX_EFFORT \
    64000 /* accounts times tracks; past it, only the slowest instance of a subject is looked at */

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

/* The index and the table of jobs tell which subjects are worth a closer look. Every flow is. */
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
        if (!tw_is_recorders_task(tw_name_in(survey, (tw_id)tw_int_in(row, "track"))) &&
            stands_out(tw_int_in(times, "count"), tw_int_in(times, "median_ns"),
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
        candidate.max_ns = candidate.subject->kind == TW_SUBJECT_FLOW ? INT64_MAX : candidate.max_ns;
        g_array_append_vals(candidates, &candidate, candidate.max_ns > 0);
    }
    g_array_sort(candidates, longest_first);
    return candidates;
}

static bool is_outlier(const struct tw_digest *digest, const struct tw_sample *sample)
{
    return stands_out(digest->count, digest->median_ns, sample->ns) && sample->ns / 2 >= digest->p90_ns;
}

/* NULL if another finding tells of it. */
static json_t *add_outlier(struct tw_survey *survey, const struct tw_subject *subject, int64_t median_ns,
                           const struct tw_sample *sample)
{
    static const char *const nouns[TW_SUBJECT_KIND_COUNT] = {"", "interrupt ", "frame ", "a job of ",
                                                             "flow "};
    int64_t ns = sample->ns;
    median_ns = MAX(median_ns, 1);
    if (subject->kind != TW_SUBJECT_FLOW &&
        tw_survey_has_told(survey, TW_FOUND_KIND_COUNT, sample, ns - median_ns)) {
        return NULL;
    }
    json_t *finding =
        tw_finding_add(survey, TW_FOUND_OUTLIER, ns - median_ns, *sample,
                       "Outlier: %s%s took %s, %s times its median", nouns[subject->kind], subject->name,
                       tw_duration(ns).text, tw_count((ns + median_ns / 2) / median_ns).text);
    tw_finding_explain(finding, subject);
    return finding;
}

/* Whether most of what it lost went to others that had the CPU. */
static bool was_displaced(const json_t *explanation)
{
    static const char *const kinds[] = {"interrupt", "preempted", "ready", "off_cpu", NULL};
    const json_t *parts = json_object_get(explanation, "parts");
    int64_t balance_ns = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        balance_ns +=
            (g_strv_contains(kinds, tw_text_in(part, "kind")) ? 1 : -1) * tw_int_in(part, "growth_ns");
    }
    return balance_ns > 0;
}

static const struct tw_sample *slowest_at(const struct tw_digest *digest, size_t rank)
{
    return rank == 0 ? &digest->slowest : &digest->runners_up[rank - 1];
}

/* Of several outliers of one subject, the slowest with each cause is a finding. To be displaced again and
 * again for about as long is how a scheduler works, and no finding. */
static void add_by_cause(struct tw_survey *survey, const struct tw_subject *subject,
                         const struct tw_digest *digest, uint64_t *effort)
{
    struct tw_sheet *sheet = &survey->sheet;
    json_auto_t *explanations = json_array();
    int64_t routine_ns = 0;
    for (size_t i = 0, displaced = 0;
         sheet->ok && i <= TW_RUNNERS_UP && is_outlier(digest, slowest_at(digest, i)); i++) {
        json_t *explanation = tw_explain_sample(&sheet->query, subject, digest, slowest_at(digest, i),
                                                survey->origin_ns, sheet->err);
        if (was_displaced(explanation) && ++displaced == ROUTINE_COUNT) {
            routine_ns = slowest_at(digest, i)->ns;
        }
        sheet->ok = json_array_append_new(explanations, explanation) == 0;
        *effort += sheet->track_count;
    }
    json_auto_t *by_cause = json_object();
    for (size_t i = 0; i < json_array_size(explanations); i++) {
        const struct tw_sample *sample = slowest_at(digest, i);
        const char *cause = tw_text_in(json_object_get(json_array_get(explanations, i), "cause"), "label");
        json_t *row = json_object_get(by_cause, cause);
        if (sample->ns / 2 < routine_ns && was_displaced(json_array_get(explanations, i))) {
            tw_add_sentence(survey->notes,
                            "What is often preempted for about as long is not listed as an outlier.");
        } else if (row != NULL) {
            tw_row_int(row, "others", tw_int_in(row, "others") + 1);
        } else {
            json_t *finding = add_outlier(survey, subject, digest->median_ns, sample);
            json_object_set_new(by_cause, cause, json_pack("{sO? si}", "finding", finding, "others", 0));
        }
    }
    bool is_all = !is_outlier(digest, &digest->runners_up[TW_RUNNERS_UP - 1]);
    for (void *at = json_object_iter(by_cause); at != NULL; at = json_object_iter_next(by_cause, at)) {
        json_t *finding = json_object_get(json_object_iter_value(at), "finding");
        int64_t others = tw_int_in(json_object_iter_value(at), "others");
        if (others > 0 && json_is_object(finding)) {
            tw_finding_say(finding, "This is the worst of %s%d like it.", is_all ? "" : "at least ",
                           (int)others + 1);
        }
    }
}

void tw_find_outliers(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    g_autoptr(GArray) candidates = find_candidates(survey);
    uint64_t effort = 0;
    for (guint i = 0; sheet->ok && i < MIN(candidates->len, MAX_EXAMINED); i++) {
        const struct tw_subject *subject = g_array_index(candidates, struct candidate, i).subject;
        struct tw_digest digest;
        sheet->ok = tw_query_digest(&sheet->query, subject, false, &digest, sheet->err);
        if (sheet->ok && is_outlier(&digest, &digest.runners_up[0]) && effort < MAX_EFFORT) {
            add_by_cause(survey, subject, &digest, &effort);
        } else if (sheet->ok && is_outlier(&digest, &digest.slowest)) {
            add_outlier(survey, subject, digest.median_ns, &digest.slowest);
        }
    }
    if (candidates->len > MAX_EXAMINED) {
        tw_add_sentence(survey->notes,
                        "Of %s names that may have outliers, only the %d with the longest were examined.",
                        tw_count(candidates->len).text, MAX_EXAMINED);
    }
}
