#include "analysis/check/worst.h"

#include "analysis/explain/explain.h"
#include "analysis/explain/wording.h"
#include "analysis/kernel/tables.h"

#define MAX_NAMED 3

static void note_site(void *context, const struct tw_span_detail *detail)
{
    *(tw_id *)context = detail->span.state == TW_SPAN_COMPLETE ? detail->span.label : 0;
}

static bool tell(json_t *sentences, const struct tw_query *query, const struct tw_subject *subject,
                 struct tw_spot spot, int64_t origin_ns)
{
    json_auto_t *report = tw_report_explanation(query, subject, (struct tw_choice){spot.start_ns, spot.track},
                                                origin_ns, &(struct tw_error){0});
    /* An instance that never ended has no account, and its neighbour's would mislead. */
    return report != NULL && tw_int_in(json_object_get(report, "instance"), "start_ns") == spot.start_ns &&
           json_array_extend(sentences, json_object_get(report, "sentences")) == 0;
}

/* Account for the instance's time, as `explain` does. False if it is none that can be explained. */
static bool explain_instance(json_t *sentences, const struct tw_query *query, const struct tw_series *series,
                             struct tw_spot spot, int64_t origin_ns)
{
    struct tw_error err = {0};
    if (series->kind == TW_OF_FLOW) {
        g_autofree char *name = g_utf8_make_valid(series->name, -1);
        return tell(sentences, query, &(struct tw_subject){TW_SUBJECT_FLOW, name, name, .file = ""}, spot,
                    origin_ns);
    }
    bool is_job = series->kind == TW_OF_THREAD;
    tw_id id = is_job ? spot.track : 0;
    struct tw_query at = {query->snapshot, spot.start_ns, spot.start_ns + 1, query->cancel};
    if (!is_job && !tw_query_span_detail(&at, spot.track, spot.depth, note_site, &id, &err)) {
        return false;
    }
    enum tw_subject_kind kind = is_job                            ? TW_SUBJECT_JOB
                                : series->kind == TW_OF_INTERRUPT ? TW_SUBJECT_INTERRUPT
                                : series->kind == TW_OF_FRAME     ? TW_SUBJECT_FRAME
                                                                  : TW_SUBJECT_ZONE;
    g_autoptr(GPtrArray) subjects = tw_subject_list(query->snapshot);
    for (guint i = 0; id != 0 && i < subjects->len; i++) {
        const struct tw_subject *subject = subjects->pdata[i];
        if (subject->kind == kind && tw_subject_has(subject, id)) {
            return tell(sentences, query, subject, spot, origin_ns);
        }
    }
    return false;
}

/* Name the rows of a table's list that have the most of `key`, in which order they stand. */
static void name_largest(json_t *sentences, const char *lead, const json_t *list, const char *name_key,
                         const char *key, enum tw_unit unit, tw_id only_track)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0, named = 0; i < json_array_size(list) && named < MAX_NAMED; i++) {
        const json_t *row = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(row, name_key));
        if (name != NULL &&
            (only_track == 0 || json_integer_value(json_object_get(row, "track")) == only_track)) {
            g_autofree char *amount = tw_unit_text(unit, json_number_value(json_object_get(row, key)));
            g_string_append_printf(text, "%s%s (%s)", named++ > 0 ? ", " : "", name, amount);
        }
    }
    if (text->len > 0) {
        tw_add_sentence(sentences, "%s %s.", lead, text->str);
    }
}

static void explain_stretch(json_t *sentences, const struct tw_query *query, struct tw_spot spot)
{
    struct tw_query stretch = {query->snapshot, spot.start_ns, spot.end_ns, query->cancel};
    json_auto_t *cpu = tw_report_cpu(&stretch, &(struct tw_error){0});
    name_largest(sentences, "The threads that ran most in it:", json_object_get(cpu, "threads"), "name",
                 "cpu_ns", TW_UNIT_NS, 0);
    name_largest(sentences, "The interrupts that ran most in it:", json_object_get(cpu, "interrupts"), "name",
                 "cpu_ns", TW_UNIT_NS, 0);
}

static void explain_heap(json_t *sentences, const struct tw_query *query, struct tw_spot spot, tw_id heap)
{
    struct tw_query until = {query->snapshot, INT64_MIN, spot.end_ns + 1, query->cancel};
    json_auto_t *table = tw_report_heap(&until, &(struct tw_error){0});
    name_largest(sentences, "The most that was not freed by then had been allocated by",
                 json_object_get(table, "by_thread"), "thread", "bytes", TW_UNIT_BYTES, heap);
}

json_t *tw_explain_worst(const struct tw_query *query, const struct tw_series *series, struct tw_spot spot,
                         int64_t origin_ns)
{
    json_t *sentences = json_array();
    struct tw_query whole = {query->snapshot, INT64_MIN, INT64_MAX, query->cancel};
    struct tw_track_info info;
    bool is_instance = (series->kind <= TW_OF_THREAD || series->kind == TW_OF_FLOW) &&
                       tw_measures[series->measure].unit == TW_UNIT_NS &&
                       series->measure != TW_MEASURE_PERIOD;
    if ((is_instance && explain_instance(sentences, &whole, series, spot, origin_ns)) ||
        !tw_query_track(query->snapshot, spot.track, &info)) {
        return sentences;
    }
    if (spot.end_ns > spot.start_ns) {
        g_autofree char *length = tw_unit_text(TW_UNIT_NS, (double)(spot.end_ns - spot.start_ns));
        tw_add_sentence(sentences, "The worst %s starts at %s on %s, and lasts %s.",
                        tw_measures[series->measure].is_share ? "stretch" : "case",
                        tw_moment(spot.start_ns, origin_ns).text, info.track.name, length);
        explain_stretch(sentences, &whole, spot);
    } else {
        tw_add_sentence(sentences, "The worst case is at %s on %s.", tw_moment(spot.start_ns, origin_ns).text,
                        info.track.name);
    }
    if (series->kind == TW_OF_HEAP) {
        explain_heap(sentences, &whole, spot, info.track.role == TW_AS_HEAP ? spot.track : info.track.parent);
    }
    return sentences;
}
