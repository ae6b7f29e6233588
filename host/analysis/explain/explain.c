/* One instance beside the median one. */
#include "analysis/explain/explain.h"

#include "analysis/explain/account.h"
#include "analysis/explain/wording.h"
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"
#include "base/number.h"

struct search {
    struct tw_choice choice;
    struct tw_sample best;
    uint64_t distance;
};

static bool approach(void *context, const struct tw_instance *instance)
{
    struct search *search = context;
    uint64_t time = (uint64_t)search->choice.time_ns;
    uint64_t distance =
        search->choice.time_ns <= instance->start_ns ? 2 * ((uint64_t)instance->start_ns - time)
        : search->choice.time_ns < instance->end_ns  ? 1
                                                     : 2 * (time - (uint64_t)instance->end_ns) + 2;
    bool is_nearer = distance < search->distance || (distance == 0 && instance->total_ns > search->best.ns);
    if (is_nearer && (search->choice.track == 0 || search->choice.track == instance->track)) {
        search->best = tw_sample_of(instance, instance->total_ns);
        search->distance = distance;
    }
    return true;
}

/* One that starts at the time is found without reading the rest. */
static bool choose(const struct tw_query *query, const struct tw_subject *subject, struct tw_choice choice,
                   struct tw_sample *chosen, struct tw_error *err)
{
    struct search search = {choice, .distance = UINT64_MAX};
    struct tw_query instant = {query->snapshot, choice.time_ns, MIN(choice.time_ns, INT64_MAX - 1) + 1,
                               query->cancel};
    bool ok = tw_query_instances(&instant, subject, 0, approach, &search, NULL, err) &&
              (search.distance == 0 || tw_query_instances(query, subject, 0, approach, &search, NULL, err));
    *chosen = search.best;
    return ok && (chosen->track != 0 || tw_fail(err, TW_ERR_USAGE, "%s has no complete instance on track %u",
                                                subject->name, choice.track));
}

struct arguments {
    const struct tw_snapshot *snapshot;
    json_t *list;
};

static void add_arguments(void *context, const struct tw_span_detail *detail)
{
    struct arguments *arguments = context;
    const struct tw_event *events[] = {detail->begin, detail->end};
    for (size_t i = 0; i < G_N_ELEMENTS(events) && events[i] != NULL; i++) {
        json_t *args = tw_report_args(arguments->snapshot, events[i]);
        json_array_extend(arguments->list, args);
        json_decref(args);
    }
}

static bool report_instance(const struct tw_query *query, const struct tw_subject *subject,
                            const struct tw_sample *sample, json_t *result, const char *key,
                            struct tw_error *err)
{
    struct tw_track_info info;
    struct arguments arguments = {query->snapshot, json_array()};
    json_t *out = tw_report_sample(sample);
    tw_row_text(out, "track_name",
                tw_query_track(query->snapshot, sample->track, &info) ? info.track.name : "");
    json_object_set_new(out, "args", arguments.list);
    json_object_set_new(result, key, out);
    struct tw_query at = {query->snapshot, sample->start_ns, sample->start_ns + 1, query->cancel};
    return subject->kind != TW_SUBJECT_ZONE ||
           tw_query_span_detail(&at, sample->track, sample->depth, add_arguments, &arguments, err);
}

static void introduce(json_t *sentences, const struct tw_subject *subject, const struct tw_digest *digest,
                      const json_t *instance)
{
    static const char *const nouns[] = {"", "Interrupt ", "Frame ", "A job of "};
    const json_t *args = json_object_get(instance, "args");
    int64_t ns = tw_int_in(instance, "duration_ns");
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s%s", nouns[subject->kind], subject->name);
    for (size_t i = 0; i < MIN(json_array_size(args), 3); i++) {
        g_string_append_printf(
            out, "%s%s = %s%s", i == 0 ? " (" : ", ", tw_text_in(json_array_get(args, i), "name"),
            tw_text_in(json_array_get(args, i), "text"), i + 1 == MIN(json_array_size(args), 3) ? ")" : "");
    }
    g_string_append_printf(out, " took %s at %s s", tw_duration(ns).text,
                           tw_time(tw_int_in(instance, "start_ns")).text);
    if (subject->kind == TW_SUBJECT_ZONE) {
        g_string_append_printf(out, " on %s", tw_text_in(instance, "track_name"));
    }
    if (digest->count == 1) {
        tw_add_sentence(sentences, "%s; it is the only one.", out->str);
        return;
    }
    tw_add_sentence(sentences, "%s, %s %s; the median took %s%s.", out->str,
                    ns == digest->slowest.ns ? "the slowest of" : "one of", tw_count(digest->count).text,
                    digest->is_exact ? "" : "about ", tw_duration(digest->median.ns).text);
}

static void tell_of_gaps(const struct tw_query *query, const struct tw_digest *digest, json_t *notes)
{
    struct tw_overview overview;
    tw_query_overview(query->snapshot, &overview);
    if (overview.gap_count > 0) {
        tw_add_sentence(notes, "The trace has %s, in which a slower one may be missing.",
                        tw_count_of(overview.gap_count, "gap").text);
    }
    if (digest->left_out > 0) {
        tw_add_sentence(notes, "Left out: %s that a gap or the end of a run has cut.",
                        tw_count(digest->left_out).text);
    }
}

json_t *tw_report_explanation(const struct tw_query *query, const struct tw_subject *subject,
                              struct tw_choice choice, struct tw_error *err)
{
    struct tw_digest digest;
    if (!tw_query_digest(query, subject, true, &digest, err)) {
        return NULL;
    }
    if (digest.count == 0) {
        tw_fail(err, TW_ERR_USAGE, "%s has no complete instance here", subject->name);
        return NULL;
    }
    struct tw_sample chosen = digest.slowest;
    if (choice.time_ns != TW_SLOWEST && !choose(query, subject, choice, &chosen, err)) {
        return NULL;
    }
    bool is_span = subject->kind != TW_SUBJECT_JOB;
    json_auto_t *account = tw_account(query, &chosen, is_span, err);
    json_auto_t *typical = account != NULL ? tw_account(query, &digest.median, is_span, err) : NULL;
    json_auto_t *result = json_pack("{so sI sI}", "subject", tw_report_subject(subject), "count",
                                    (json_int_t)digest.count, "left_out", (json_int_t)digest.left_out);
    if (typical == NULL || !report_instance(query, subject, &chosen, result, "instance", err) ||
        !report_instance(query, subject, &digest.median, result, "median", err)) {
        return NULL;
    }
    json_t *parts = json_object_get(account, "parts");
    json_t *notes = json_object_get(account, "notes");
    json_t *sentences = json_array();
    tw_account_compare(parts, json_object_get(typical, "parts"));
    tw_label_parts(parts);
    tell_of_gaps(query, &digest, notes);
    introduce(sentences, subject, &digest, json_object_get(result, "instance"));
    tw_tell_parts(sentences, parts);
    json_array_extend(sentences, notes);
    json_object_update_new(result, json_pack("{sb sO sO so}", "median_is_exact", digest.is_exact, "parts",
                                             parts, "notes", notes, "sentences", sentences));
    return json_incref(result);
}
