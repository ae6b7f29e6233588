/* The list of findings: the searches, lost events, and the explanations of the worst. */
#include <tracewire/kernel_events.h>

#include "analysis/explain/account.h"
#include "analysis/explain/explain.h"
#include "analysis/explain/finding.h"
#include "analysis/zones/flows.h"

static const struct {
    const char *name, *severity;
} kinds[TW_FOUND_KIND_COUNT] = {
    {"deadlock", "error"},       {"low_stack", "error"},  {"missed_period", "error"},
    {"starvation", "error"},     {"hang", "warn"},        {"priority_inversion", "warn"},
    {"interrupt_storm", "warn"}, {"heap_growth", "warn"}, {"full_queue", "warn"},
    {"lost_events", "warn"},     {"outlier", "info"},
};

json_t *tw_finding_add(struct tw_survey *survey, enum tw_finding_kind kind, int64_t weight,
                       struct tw_sample place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *title = g_strdup_vprintf(format, args);
    va_end(args);
    json_t *finding = json_pack("{ss ss sI so sn s{} s[] s[]}", "kind", kinds[kind].name, "severity",
                                kinds[kind].severity, "weight", (json_int_t)weight, "place",
                                tw_report_sample(&place), "selector", "about", "sentences", "parts");
    tw_row_text(finding, "title", title);
    json_array_append_new(survey->found[kind], finding);
    return finding;
}

void tw_finding_explain(json_t *finding, const struct tw_subject *subject)
{
    tw_row_text(finding, "selector", subject != NULL ? subject->selector : NULL);
    json_object_set_new(finding, "explains", json_true());
    if (subject != NULL) {
        tw_finding_about(finding, tw_subject_kind_name(subject->kind), subject->name);
    }
}

bool tw_survey_has_told(const struct tw_survey *survey, enum tw_finding_kind until,
                        const struct tw_sample *sample, int64_t excess_ns)
{
    const struct tw_track *own = &survey->sheet.tracks[sample->track];
    for (size_t kind = 0; kind < until; kind++) {
        for (size_t i = 0; i < json_array_size(survey->found[kind]); i++) {
            const json_t *finding = json_array_get(survey->found[kind], i);
            const json_t *place = json_object_get(finding, "place");
            const struct tw_track *other = &survey->sheet.tracks[tw_int_in(place, "track")];
            int64_t shared_ns = MIN(sample->end_ns, tw_int_in(place, "end_ns")) -
                                MAX(sample->start_ns, tw_int_in(place, "start_ns"));
            /* A frame or an interval has a track of its own, and often just surrounds a zone. */
            bool is_twin = other->run == own->run && MAX(own->kind, other->kind) > TW_TRACK_THREAD &&
                           shared_ns > MAX(sample->ns, tw_int_in(place, "duration_ns")) / 10 * 9;
            bool is_flow = json_object_get(json_object_get(finding, "about"), "flow") != NULL;
            if (json_object_get(finding, "explains") != NULL && !is_flow &&
                (is_twin || (other == own && shared_ns > excess_ns / 2))) {
                return true;
            }
        }
    }
    return false;
}

static void sum_gaps(void *context, const struct tw_gap_item *gap)
{
    ((struct tw_gap_item *)context)->count += gap->count;
}

bool tw_survey_has_gap(struct tw_survey *survey, tw_id track, int64_t start_ns, int64_t end_ns)
{
    struct tw_sheet *sheet = &survey->sheet;
    struct tw_query query = {sheet->query.snapshot, start_ns, end_ns + 1, sheet->query.cancel};
    struct tw_gap_item sum = {0};
    sheet->ok = sheet->ok && tw_query_gaps(&query, sheet->tracks[track].run, end_ns - start_ns, sum_gaps,
                                           &sum, sheet->err);
    return sum.count > 0;
}

/* To join late, to stop recording, and a black box's own overwriting are no faults. */
static void add_loss(void *context, const struct tw_gap_item *gap)
{
    struct tw_gap_item *sum = context;
    if (gap->cause != TW_GAP_JOINED && gap->cause != TW_GAP_STOPPED && gap->cause != TW_GAP_OVERWRITTEN) {
        *sum =
            sum->count == 0 ? (struct tw_gap_item){.start_ns = gap->start_ns, .end_ns = gap->end_ns} : *sum;
        sum->count += gap->count;
        sum->lost += gap->lost;
    }
}

bool tw_survey_has_loss(struct tw_survey *survey, tw_id run)
{
    struct tw_gap_item sum = {0};
    tw_sheet_gaps(&survey->sheet, run, add_loss, &sum);
    return sum.count > 0;
}

bool tw_is_recorders_task(const char *name)
{
    return strcmp(name, TW__TASK_NAME) == 0;
}

static void find_losses(struct tw_survey *survey)
{
    struct tw_overview overview;
    struct tw_run_info run;
    tw_query_overview(survey->sheet.query.snapshot, &overview);
    for (tw_id id = 1; id <= overview.run_count; id++) {
        struct tw_gap_item sum = {0};
        tw_sheet_gaps(&survey->sheet, id, add_loss, &sum);
        struct tw_gap_item all = {0};
        tw_sheet_gaps(&survey->sheet, id, sum_gaps, &all);
        if (all.count > sum.count) {
            tw_add_sentence(
                survey->notes,
                "The trace lacks a part of the run, as it joined late, was stopped or was overwritten.");
        }
        if (sum.count > 0 && tw_query_run(survey->sheet.query.snapshot, id, &run)) {
            json_t *finding =
                tw_finding_add(survey, TW_FOUND_LOST_EVENTS, (int64_t)MIN(sum.lost, INT64_MAX),
                               tw_stretch(0, sum.start_ns, sum.end_ns), "Lost events: %s in %s of %s",
                               sum.lost > 0 ? tw_count(sum.lost).text : "an unknown number",
                               tw_count_of(sum.count, "gap").text, run.run.source);
            tw_finding_about(finding, "source", run.run.source);
            tw_finding_say(finding, "The first is at %s. What happened in a gap is in no finding.",
                           tw_moment_in(survey, sum.start_ns).text);
        }
    }
}

static json_t *explain_place(struct tw_survey *survey, const json_t *finding)
{
    struct tw_sheet *sheet = &survey->sheet;
    const json_t *place = json_object_get(finding, "place");
    struct tw_sample stretch = tw_stretch((tw_id)tw_int_in(place, "track"), tw_int_in(place, "start_ns"),
                                          tw_int_in(place, "end_ns"));
    for (guint i = 0; i < survey->subjects->len; i++) {
        const struct tw_subject *subject = survey->subjects->pdata[i];
        if (strcmp(subject->selector, tw_text_in(finding, "selector")) == 0) {
            return tw_report_explanation(&sheet->query, subject,
                                         (struct tw_choice){stretch.start_ns, stretch.track},
                                         survey->origin_ns, sheet->err);
        }
    }
    json_t *account = tw_account(&sheet->query, &stretch, false, sheet->err);
    if (account != NULL) {
        json_t *sentences = json_array();
        tw_label_parts(json_object_get(account, "parts"),
                       json_is_true(json_object_get(account, "has_switches")) ? "in its own work"
                                                                              : "between zones");
        tw_tell_parts(sentences, tw_name_in(survey, stretch.track), json_object_get(account, "parts"), "ns");
        json_array_extend(sentences, json_object_get(account, "notes"));
        json_array_extend(sentences, json_object_get(account, "lacks"));
        json_object_set_new(account, "sentences", sentences);
    }
    return account;
}

/* What holds for the whole trace is said once, after the list. */
static void adopt(struct tw_survey *survey, enum tw_finding_kind kind, json_t *finding,
                  const json_t *explanation)
{
    const json_t *sentences = json_object_get(explanation, "sentences");
    const json_t *lacks = json_object_get(explanation, "lacks");
    const json_t *cause = json_object_get(explanation, "cause");
    json_t *own = json_object_get(finding, "sentences");
    size_t count = json_array_size(sentences) - json_array_size(lacks);
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        tw_add_sentence(i < count ? own : survey->notes, "%s",
                        json_string_value(json_array_get(sentences, i)));
    }
    json_array_extend(json_object_get(finding, "parts"), json_object_get(explanation, "parts"));
    if (json_is_object(cause)) {
        json_object_set_new(finding, "title",
                            json_sprintf("%s; %s lost %s %s", tw_text_in(finding, "title"),
                                         kind == TW_FOUND_OUTLIER ? "it" : "the worst",
                                         tw_duration(tw_int_in(cause, "growth_ns")).text,
                                         tw_text_in(cause, "label")));
    }
}

static void list_worst(struct tw_survey *survey, enum tw_finding_kind kind, json_t *list)
{
    json_t *found = survey->found[kind];
    tw_rows_sort(found, "weight");
    for (size_t i = 0; survey->sheet.ok && i < MIN(json_array_size(found), TW_MAX_FINDINGS); i++) {
        json_t *finding = json_array_get(found, i);
        json_object_del(finding, "weight");
        if (json_object_del(finding, "explains") == 0) {
            json_auto_t *explanation = explain_place(survey, finding);
            survey->sheet.ok = explanation != NULL;
            adopt(survey, kind, finding, explanation);
        }
        json_array_append(list, finding);
    }
    if (json_array_size(found) > TW_MAX_FINDINGS) {
        tw_add_sentence(survey->notes, "Not listed: %zu more of the kind %s.",
                        json_array_size(found) - TW_MAX_FINDINGS, kinds[kind].name);
    }
    json_decref(found);
}

static void tell_what_is_lacking(const struct tw_survey *survey)
{
    const struct tw_sheet *sheet = &survey->sheet;
    static const struct {
        uint32_t roles;
        const char *data, *findings;
    } needs[] = {
        {1u << TW_AS_THREAD_STATE, "thread states", "starvation"},
        {1u << TW_AS_MUTEX, "locks", "deadlock"},
        {1u << TW_AS_PRIORITY, "priorities", "inversions"},
        {1u << TW_AS_QUEUE | 1u << TW_AS_BUFFER, "queues", "full queues"},
        {1u << TW_AS_HEAP_USE | 1u << TW_AS_HEAP_GROWTH, "allocations", "heap growth"},
        {1u << TW_AS_STACK_HEADROOM, "stack marks", "low stacks"},
    };
    uint32_t roles = survey->sampled_roles;
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        roles |= 1u << MIN(sheet->tracks[id].role, TW_AS_COUNT); /* a later release may have more */
    }
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        count += (roles & needs[i].roles) == 0;
    }
    g_autoptr(GString) data = g_string_new(NULL);
    g_autoptr(GString) findings = g_string_new(NULL);
    for (size_t i = 0, told = 0; i < G_N_ELEMENTS(needs); i++) {
        if ((roles & needs[i].roles) == 0) {
            g_string_append_printf(data, "%s%s", tw_separator(told, count, " or "), needs[i].data);
            g_string_append_printf(findings, "%s%s", tw_separator(told++, count, " or "), needs[i].findings);
        }
    }
    if (count > 0) {
        tw_add_sentence(survey->notes, "The trace has no %s, so it cannot show %s.", data->str,
                        findings->str);
    }
}

json_t *tw_report_findings(const struct tw_query *query, int64_t origin_ns, struct tw_error *err)
{
    g_autoptr(GPtrArray) subjects = tw_subject_list(query->snapshot);
    struct tw_survey survey = {.origin_ns = origin_ns, .subjects = subjects};
    tw_sheet_open(&survey.sheet, query, err);
    json_t *list = tw_sheet_list(&survey.sheet, "findings");
    survey.notes = tw_sheet_list(&survey.sheet, "notes");
    for (size_t kind = 0; kind < TW_FOUND_KIND_COUNT; kind++) {
        survey.found[kind] = json_array();
    }
    survey.sheet.ok = survey.sheet.ok && tw_subject_add_flows(query, UINT64_MAX, subjects, err);
    survey.is_stuck = g_new0(bool, survey.sheet.track_count + 1);
    tw_find_waits(&survey);
    tw_find_hangs(&survey);
    tw_find_rhythms(&survey);
    tw_find_shortages(&survey);
    tw_find_outliers(&survey);
    find_losses(&survey);
    for (enum tw_finding_kind kind = 0; kind < TW_FOUND_KIND_COUNT; kind++) {
        list_worst(&survey, kind, list);
    }
    tell_what_is_lacking(&survey);
    g_free(survey.is_stuck);
    json_t *result = tw_sheet_close(&survey.sheet);
    json_object_del(result, "left_out");
    return result;
}
