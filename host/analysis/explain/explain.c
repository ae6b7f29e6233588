/* One instance beside the median one. */
#include "analysis/explain/explain.h"

#include "analysis/explain/account.h"
#include "analysis/explain/wording.h"
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"
#include "analysis/zones/unended.h"

#define MAX_ARGUMENTS 3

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

/* A span that starts at the time is found without reading the rest. */
static bool choose(const struct tw_query *query, const struct tw_subject *subject, struct tw_choice choice,
                   struct tw_sample *chosen, struct tw_error *err)
{
    struct search search = {choice, .distance = UINT64_MAX};
    struct tw_query instant = {query->snapshot, choice.time_ns, MIN(choice.time_ns, INT64_MAX - 1) + 1,
                               query->cancel};
    bool ok = (subject->kind >= TW_SUBJECT_JOB ||
               tw_query_instances(&instant, subject, 0, approach, &search, NULL, err)) &&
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

/* A begin and an end often repeat an argument. */
static void tell_arguments(GString *out, const json_t *args)
{
    json_auto_t *pairs = json_array();
    for (size_t i = 0; i < json_array_size(args) && json_array_size(pairs) < MAX_ARGUMENTS; i++) {
        tw_add_sentence(pairs, "%s = %.60s", tw_text_in(json_array_get(args, i), "name"),
                        tw_text_in(json_array_get(args, i), "text"));
    }
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        g_string_append_printf(out, "%s%s%s", i == 0 ? " (" : ", ",
                               json_string_value(json_array_get(pairs, i)),
                               i + 1 == json_array_size(pairs) ? ")" : "");
    }
}

static bool is_usual(int64_t ns, int64_t median_ns)
{
    return ABS(ns - median_ns) <= median_ns / 10;
}

static void introduce(json_t *sentences, const struct tw_subject *subject, const struct tw_digest *digest,
                      const json_t *instance, int64_t origin_ns)
{
    static const char *const nouns[TW_SUBJECT_KIND_COUNT] = {"", "Interrupt ", "Frame ", "A job of ",
                                                             "Flow "};
    int64_t ns = tw_int_in(instance, "duration_ns");
    int64_t median_ns = digest->median.ns;
    const char *track = tw_text_in(instance, "track_name");
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s%s", nouns[subject->kind], subject->name);
    tell_arguments(out, json_object_get(instance, "args"));
    g_string_append_printf(out, " took %s at %s", tw_duration(ns).text,
                           tw_moment(tw_int_in(instance, "start_ns"), origin_ns).text);
    if (subject->kind == TW_SUBJECT_ZONE && strcmp(track, subject->name) != 0) {
        g_string_append_printf(out, " on %s", track);
    }
    if (digest->count == 1) {
        tw_add_sentence(sentences, "%s; it is the only one.", out->str);
        return;
    }
    g_string_append_printf(out, ", %s %s: ", ns == digest->slowest.ns ? "the slowest of" : "one of",
                           tw_count(digest->count).text);
    if (is_usual(ns, median_ns)) {
        g_string_append(out, "much like");
    } else {
        g_string_append_printf(out, "%s %s than", tw_duration(ABS(ns - median_ns)).text,
                               ns > median_ns ? "more" : "less");
    }
    tw_add_sentence(sentences, "%s the median of %s%s.", out->str, digest->is_exact ? "" : "about ",
                    tw_duration(median_ns).text);
}

static void tell_of_gaps(const struct tw_query *query, const struct tw_subject *subject,
                         const struct tw_digest *digest, json_t *lacks)
{
    struct tw_overview overview;
    tw_query_overview(query->snapshot, &overview);
    if (overview.gap_count > 0) {
        tw_add_sentence(lacks, "The trace has %s, in which a slower instance may be missing.",
                        tw_count_of(overview.gap_count, "gap").text);
    }
    if (digest->left_out > 0 && subject->kind == TW_SUBJECT_JOB) {
        tw_add_sentence(lacks, "Left out: %s, of any thread, that a gap has cut.",
                        tw_count_of(digest->left_out, "job").text);
    } else if (digest->left_out > 0) {
        tw_add_sentence(lacks, "Left out: %s of %s with an end missing.",
                        tw_count_of(digest->left_out, "instance").text, subject->name);
    }
}

/* The part, or the innermost piece of one, that alone makes up most of the excess. NULL if none does. */
static json_t *find_cause(const json_t *parts, int64_t excess_ns)
{
    json_t *part = json_array_get(parts, 0);
    json_t *inner = json_array_get(json_object_get(part, "details"), 0);
    bool is_inside =
        strcmp(tw_text_in(part, "kind"), "child") == 0 ||
        (strcmp(tw_text_in(part, "kind"), "stage") == 0 && strcmp(tw_text_in(inner, "kind"), "own") != 0);
    json_t *cause = is_inside && tw_int_in(inner, "growth_ns") > excess_ns / 2 ? inner : part;
    return tw_int_in(cause, "growth_ns") > excess_ns / 2 ? cause : NULL;
}

static json_t *account_for(const struct tw_query *query, const struct tw_subject *subject,
                           const struct tw_sample *sample, struct tw_error *err)
{
    return subject->kind == TW_SUBJECT_FLOW ? tw_account_flow(query, subject->name, sample, err)
                                            : tw_account(query, sample, subject->kind != TW_SUBJECT_JOB, err);
}

json_t *tw_explain_sample(const struct tw_query *query, const struct tw_subject *subject,
                          const struct tw_digest *digest, const struct tw_sample *chosen, int64_t origin_ns,
                          struct tw_error *err)
{
    json_auto_t *account = account_for(query, subject, chosen, err);
    json_auto_t *typical = account != NULL ? account_for(query, subject, &digest->median, err) : NULL;
    json_auto_t *result = json_pack("{so sI sI}", "subject", tw_report_subject(subject), "count",
                                    (json_int_t)digest->count, "left_out", (json_int_t)digest->left_out);
    if (typical == NULL || !report_instance(query, subject, chosen, result, "instance", err) ||
        !report_instance(query, subject, &digest->median, result, "median", err)) {
        return NULL;
    }
    json_array_extend(json_object_get(json_object_get(result, "instance"), "args"),
                      json_object_get(account, "args"));
    json_array_extend(json_object_get(json_object_get(result, "median"), "args"),
                      json_object_get(typical, "args"));
    json_t *parts = json_object_get(account, "parts");
    json_t *notes = json_object_get(account, "notes");
    json_t *lacks = json_object_get(account, "lacks");
    json_t *sentences = json_array();
    bool has_grown = chosen->ns > digest->median.ns && !is_usual(chosen->ns, digest->median.ns);
    const char *order = has_grown ? "growth_ns" : "ns";
    tw_account_compare(parts, json_object_get(typical, "parts"));
    tw_rows_sort(parts, order);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        tw_rows_sort(json_object_get(json_array_get(parts, i), "details"), order);
    }
    /* A frame holds its thread's waits too, which only switches tell from work. */
    bool may_wait =
        subject->kind == TW_SUBJECT_FRAME && json_is_false(json_object_get(account, "has_switches"));
    tw_label_parts(parts, may_wait ? "outside any zone" : "in its own work");
    tell_of_gaps(query, subject, digest, lacks);
    introduce(sentences, subject, digest, json_object_get(result, "instance"), origin_ns);
    tw_tell_parts(sentences, "It", parts, order);
    json_array_extend(sentences, notes);
    json_array_extend(sentences, lacks);
    json_t *cause = has_grown ? find_cause(parts, chosen->ns - digest->median.ns) : NULL;
    json_object_update_new(result, json_pack("{sb sO so? sO sO so}", "median_is_exact", digest->is_exact,
                                             "parts", parts, "cause", json_deep_copy(cause), "notes", notes,
                                             "lacks", lacks, "sentences", sentences));
    return json_incref(result);
}

struct longest {
    const struct tw_sheet *sheet;
    const struct tw_subject *subject;
    struct tw_sample sample;
};

static void keep_longest(void *context, tw_id site, const struct tw_sample *sample)
{
    struct longest *longest = context;
    if (sample->ns > longest->sample.ns && tw_subject_has(longest->subject, site) &&
        tw_subject_is_in(longest->subject, longest->sheet->tracks[sample->track].run)) {
        longest->sample = *sample;
    }
}

static bool tell_of_unended(const struct tw_query *query, const struct tw_subject *subject,
                            int64_t slowest_ns, int64_t origin_ns, json_t *result, struct tw_error *err)
{
    struct tw_sheet sheet;
    struct longest longest = {&sheet, subject, {.ns = slowest_ns}};
    tw_sheet_open(&sheet, query, err);
    tw_sheet_unended(&sheet, keep_longest, &longest);
    const struct tw_track *track = &sheet.tracks[longest.sample.track];
    if (longest.sample.track != 0) {
        json_t *lacks = json_object_get(result, "lacks");
        tw_add_sentence(lacks,
                        "The %s from %s on %s had not ended after %s, so it is slower than any that did.",
                        subject->name, tw_moment(longest.sample.start_ns, origin_ns).text, track->name,
                        tw_duration(longest.sample.ns).text);
        json_array_append(json_object_get(result, "sentences"),
                          json_array_get(lacks, json_array_size(lacks) - 1));
    }
    json_decref(tw_sheet_close(&sheet));
    return sheet.ok;
}

json_t *tw_report_explanation(const struct tw_query *query, const struct tw_subject *subject,
                              struct tw_choice choice, int64_t origin_ns, struct tw_error *err)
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
    json_auto_t *result = tw_explain_sample(query, subject, &digest, &chosen, origin_ns, err);
    bool may_hang = result != NULL && digest.left_out > 0 && subject->kind <= TW_SUBJECT_INTERRUPT;
    return !may_hang || tell_of_unended(query, subject, digest.slowest.ns, origin_ns, result, err)
               ? json_incref(result)
               : NULL;
}
