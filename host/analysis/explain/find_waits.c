/* Threads that wait for each other: deadlock, hangs, starvation and priority inversion. */
#include "analysis/explain/finding.h"
#include "analysis/zones/unended.h"

#define STARVED_NS 100000000
#define INVERTED_NS 500000
#define FIRST_HOLD_NS 1000000000 /* a wait may last so long where no hold has ended to compare with */

struct status {
    uint32_t code; /* of a thread or a mutex */
    int64_t since_ns;
    struct tw_sample longest_ready;
    uint64_t starved;
    json_t *deadlock; /* the one that it is in now */
    bool has_deadlocked;
    int64_t longest_hold_ns; /* of a mutex, of those that ended */
    tw_id awaited;           /* of a thread: the mutex of its last wait, if that was not seen to end */
    struct tw_sample last_wait;
};

struct watch {
    struct tw_survey *survey;
    struct status *of; /* by track */
};

static tw_id other_if(const struct watch *watch, tw_id track, enum tw_state state)
{
    uint32_t code = watch->of[track].code;
    return track != 0 && tw_state_of(code) == state
               ? tw_sheet_track(&watch->survey->sheet, tw_state_other(code))
               : 0;
}

static tw_id awaited_by(const struct watch *watch, tw_id thread)
{
    return other_if(watch, other_if(watch, thread, TW_STATE_CONTENDING), TW_STATE_HELD);
}

static void look_for_cycle(struct watch *watch, tw_id thread, int64_t time_ns)
{
    struct tw_survey *survey = watch->survey;
    tw_id at = awaited_by(watch, thread);
    for (uint32_t steps = 0; at != 0 && at != thread && steps < survey->sheet.track_count; steps++) {
        at = awaited_by(watch, at);
    }
    if (at != thread || watch->of[thread].has_deadlocked) {
        return;
    }
    int64_t end_ns = tw_sheet_period(&survey->sheet, survey->sheet.tracks[thread].run).end_ns;
    g_autoptr(GString) names = g_string_new(tw_name_in(survey, thread));
    for (at = awaited_by(watch, thread); at != thread; at = awaited_by(watch, at)) {
        g_string_append_printf(names, "%s%s", awaited_by(watch, at) == thread ? " and " : ", ",
                               tw_name_in(survey, at));
    }
    json_t *finding =
        tw_finding_add(survey, TW_FOUND_DEADLOCK, end_ns - time_ns, tw_stretch(thread, time_ns, end_ns),
                       "Deadlock: %s %s from %s", names->str,
                       awaited_by(watch, thread) != thread ? "wait for each other" : "waits for itself",
                       tw_moment_in(survey, time_ns).text);
    tw_finding_about(finding, "thread", tw_name_in(survey, thread));
    tw_finding_about(finding, "object", tw_name_in(survey, other_if(watch, thread, TW_STATE_CONTENDING)));
    tw_finding_about(finding, "holder", tw_name_in(survey, awaited_by(watch, thread)));
    do {
        tw_finding_say(finding, "%s waits for %s, which %s holds.", tw_name_in(survey, at),
                       tw_name_in(survey, other_if(watch, at, TW_STATE_CONTENDING)),
                       tw_name_in(survey, awaited_by(watch, at)));
        watch->of[at].deadlock = finding;
        watch->of[at].has_deadlocked = true;
        at = awaited_by(watch, at);
    } while (at != thread);
}

static void break_cycle(struct watch *watch, tw_id thread, int64_t time_ns)
{
    json_t *finding = watch->of[thread].deadlock;
    int64_t start_ns = tw_int_in(json_object_get(finding, "place"), "start_ns");
    struct tw_sample place = tw_stretch(thread, start_ns, time_ns);
    json_object_set_new(finding, "place", tw_report_sample(&place));
    tw_finding_say(finding, "%s stopped waiting after %s.", tw_name_in(watch->survey, thread),
                   tw_duration(place.ns).text);
    for (tw_id id = 1; id <= watch->survey->sheet.track_count; id++) {
        watch->of[id].deadlock = watch->of[id].deadlock != finding ? watch->of[id].deadlock : NULL;
    }
}

static void end_state(struct status *status, tw_id thread, int64_t time_ns)
{
    enum tw_state state = tw_state_of(status->code);
    if ((state == TW_STATE_READY || state == TW_STATE_PREEMPTED) &&
        time_ns - status->since_ns >= STARVED_NS) {
        status->starved++;
        if (time_ns - status->since_ns > status->longest_ready.ns) {
            status->longest_ready = tw_stretch(thread, status->since_ns, time_ns);
        }
    }
    status->code = 0;
    status->since_ns = time_ns;
}

static void note_end(struct watch *watch, tw_id id, int64_t time_ns, bool is_seen)
{
    struct status *status = &watch->of[id];
    enum tw_state state = tw_state_of(status->code);
    if (is_seen && (state == TW_STATE_HELD || state == TW_STATE_SHARED)) {
        status->longest_hold_ns = MAX(status->longest_hold_ns, MAX(time_ns - status->since_ns, 1));
    }
    if (is_seen || status->code != 0) {
        status->awaited = is_seen ? 0 : other_if(watch, id, TW_STATE_CONTENDING);
        status->last_wait = tw_stretch(id, status->since_ns, time_ns);
    }
}

static bool take_state(void *context, const struct tw_event_item *item)
{
    struct watch *watch = context;
    const struct tw_sheet *sheet = &watch->survey->sheet;
    const struct tw_track *track = &sheet->tracks[item->event.track];
    bool is_thread = track->role == TW_AS_THREAD_STATE && track->parent != 0;
    if (!is_thread && track->role != TW_AS_MUTEX) {
        return true;
    }
    tw_id id = is_thread ? track->parent : item->event.track;
    bool is_state = item->event.kind == TW_EVENT_STATE;
    note_end(watch, id, item->time_ns, is_state);
    end_state(&watch->of[id], id, item->time_ns);
    watch->of[id].code = is_state ? tw_sheet_code(sheet, item->event.site) : 0;
    if (is_thread && is_state && watch->of[id].deadlock != NULL) {
        break_cycle(watch, id, item->time_ns);
    }
    if (is_thread) {
        look_for_cycle(watch, id, item->time_ns);
    }
    return true;
}

static void tell_wait(const struct tw_survey *survey, json_t *finding, tw_id thread, uint64_t count,
                      int64_t start_ns)
{
    if (count == 1) {
        tw_finding_say(finding, "That happened once, from %s.", tw_moment_in(survey, start_ns).text);
    } else {
        tw_finding_say(finding, "That is the longest of %s such waits, and began at %s.",
                       tw_count(count).text, tw_moment_in(survey, start_ns).text);
    }
    tw_finding_about(finding, "thread", tw_name_in(survey, thread));
    tw_finding_explain(finding, NULL);
}

static void tell_hang(struct watch *watch, tw_id thread)
{
    struct tw_survey *survey = watch->survey;
    const struct status *status = &watch->of[thread];
    survey->is_stuck[thread] = status->deadlock != NULL;
    if (status->deadlock != NULL || survey->sheet.tracks[status->awaited].role != TW_AS_MUTEX) {
        return;
    }
    int64_t until_ns = tw_heard_until(&survey->sheet, survey->sheet.tracks[thread].run);
    struct tw_sample wait = tw_stretch(thread, status->last_wait.start_ns, until_ns);
    int64_t usual_ns = watch->of[status->awaited].longest_hold_ns;
    if (status->last_wait.end_ns < until_ns || wait.ns < TW_HANG_NS || wait.ns / TW_HANG_FACTOR < usual_ns) {
        return;
    }
    const char *lock = tw_name_in(survey, status->awaited);
    if (usual_ns == 0 && wait.ns < FIRST_HOLD_NS) {
        tw_add_sentence(survey->notes,
                        "At the end, %s had waited %s for %s: too soon to tell whether it hangs.",
                        tw_name_in(survey, thread), tw_duration(wait.ns).text, lock);
    } else {
        json_t *finding =
            tw_finding_add(survey, TW_FOUND_HANG, wait.ns, wait, "Hang: %s was still waiting for %s after %s",
                           tw_name_in(survey, thread), lock, tw_duration(wait.ns).text);
        tw_finding_about(finding, "object", lock);
        tell_wait(survey, finding, thread, 1, wait.start_ns);
        survey->is_stuck[thread] = true;
    }
}

static void find_inversions(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    json_auto_t *objects = sheet->ok ? tw_report_objects(&sheet->query, sheet->err) : NULL;
    const json_t *rows = json_object_get(objects, "inversions");
    sheet->ok = objects != NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        int64_t ns = tw_int_in(row, "max_ns");
        int64_t start_ns = tw_int_in(row, "max_at_ns");
        tw_id waiter = (tw_id)tw_int_in(row, "waiter_track");
        if (ns >= INVERTED_NS && waiter != 0) {
            json_t *finding =
                tw_finding_add(survey, TW_FOUND_INVERSION, ns, tw_stretch(waiter, start_ns, start_ns + ns),
                               "Priority inversion: %s waited %s for %s, held by the less urgent %s",
                               tw_name_in(survey, waiter), tw_duration(ns).text, tw_text_in(row, "name"),
                               tw_name_in(survey, (tw_id)tw_int_in(row, "holder_track")));
            tw_finding_about(finding, "object", tw_text_in(row, "name"));
            tw_finding_about(finding, "holder", tw_text_in(row, "holder"));
            tell_wait(survey, finding, waiter, tw_int_in(row, "count"), start_ns);
        }
    }
}

void tw_find_waits(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    struct status *statuses = g_new0(struct status, sheet->track_count + 1);
    struct watch watch = {survey, statuses};
    struct tw_event_filter filter = {.kinds = 1u << TW_EVENT_STATE | 1u << TW_EVENT_CUT |
                                              1u << TW_CUT_BY_GAP | 1u << TW_CUT_BY_END,
                                     .with_cuts = true};
    sheet->ok = sheet->ok && tw_query_events(&sheet->query, &filter, take_state, &watch, sheet->err);
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        struct status *status = &statuses[id];
        int64_t end_ns = tw_sheet_period(sheet, sheet->tracks[id].run).end_ns;
        note_end(&watch, id, end_ns, false);
        end_state(status, id, end_ns);
        tell_hang(&watch, id);
        if (status->starved > 0 && sheet->tracks[id].role != TW_AS_IDLE &&
            (!tw_is_recorders_task(tw_name_in(survey, id)) ||
             tw_survey_has_loss(survey, sheet->tracks[id].run))) {
            json_t *finding =
                tw_finding_add(survey, TW_FOUND_STARVATION, status->longest_ready.ns, status->longest_ready,
                               "Starvation: %s was ready for %s without running", tw_name_in(survey, id),
                               tw_duration(status->longest_ready.ns).text);
            tell_wait(survey, finding, id, status->starved, status->longest_ready.start_ns);
        }
    }
    g_free(statuses);
    find_inversions(survey);
}
