/* Kernel objects: the table of all, and the history of one. */
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"
#include "model/names.h"

/* ---- The table ---- */

struct usage {
    struct tw_sheet *sheet;
    tw_id track;
    uint64_t calls, blocked, failed;
    struct tw_spread waits, holds;
    tw_id longest_waiter, longest_holder;
    struct tw_groups *inversions; /* by object, waiter and holder */
};

static tw_id track_in(const struct tw_sheet *sheet, const struct tw_value *value)
{
    return value->type == TW_VALUE_UINT ? tw_sheet_track(sheet, value->u) : 0;
}

static bool add_call(void *context, const struct tw_event_item *item)
{
    struct usage *usage = context;
    enum tw_kernel_outcome outcome = TW_KERNEL_OUTCOME(tw_sheet_code(usage->sheet, item->event.site));
    usage->calls += outcome == TW_OUTCOME_DONE || outcome == TW_OUTCOME_FAILED;
    usage->failed += outcome == TW_OUTCOME_FAILED;
    usage->blocked += outcome == TW_OUTCOME_BLOCKS;

    struct tw_value args[TW_CALL_ARG_COUNT];
    tw_event_args(&item->event, args, TW_CALL_ARG_COUNT);
    if (args[TW_CALL_ARG_WAITED].type != TW_VALUE_UINT) {
        return true;
    }
    int64_t ns = (int64_t)MIN(args[TW_CALL_ARG_WAITED].u, INT64_MAX / 4);
    tw_id waiter = track_in(usage->sheet, &args[TW_CALL_ARG_CALLER]);
    if (tw_spread_add(&usage->waits, ns, item->time_ns - ns)) {
        usage->longest_waiter = waiter;
    }
    if (args[TW_CALL_ARG_INVERTED].type == TW_VALUE_BOOL && args[TW_CALL_ARG_INVERTED].u != 0) {
        tw_id holder = track_in(usage->sheet, &args[TW_CALL_ARG_HOLDER]);
        tw_spread_add(tw_groups_at(usage->inversions, usage->track, waiter, holder), ns, item->time_ns - ns);
    }
    return true;
}

static void add_hold(void *context, const struct tw_span_item *span)
{
    struct usage *usage = context;
    if (span->start_ns < usage->sheet->query.start_ns) {
        return;
    }
    if (span->state != TW_SPAN_COMPLETE) {
        usage->sheet->left_out += tw_sheet_is_cut(usage->sheet, usage->track, span);
    } else if (tw_spread_add(&usage->holds, span->busy_ns, span->start_ns)) {
        usage->longest_holder = tw_state_other(tw_sheet_code(usage->sheet, span->label));
    }
}

static void set_spread(const struct tw_sheet *sheet, json_t *row, const char *key,
                       const struct tw_spread *spread, tw_id longest)
{
    json_t *figures = tw_row_spread(json_object(), spread);
    tw_row_track(sheet, figures, "max_thread", longest);
    json_object_set_new(row, key, figures);
}

static void add_object(struct tw_sheet *sheet, json_t *list, tw_id track, struct tw_groups *inversions)
{
    struct usage usage = {sheet, track, .inversions = inversions};
    tw_sheet_events(sheet, track, TW_EVENT_INSTANT, add_call, &usage);
    tw_sheet_spans(sheet, track, add_hold, &usage);
    if (usage.calls + usage.blocked + usage.holds.count == 0) {
        return;
    }
    struct tw_readings level = tw_sheet_readings(sheet, tw_sheet_child(sheet, track, TW_AS_FILL_LEVEL));
    json_t *row = tw_sheet_row(sheet, list, track);
    tw_row_text(row, "role", tw_track_role_name(sheet->tracks[track].role));
    tw_row_count(row, "calls", usage.calls);
    tw_row_count(row, "blocked", usage.blocked);
    tw_row_count(row, "failed", usage.failed);
    set_spread(sheet, row, "waits", &usage.waits, usage.longest_waiter);
    set_spread(sheet, row, "holds", &usage.holds, usage.longest_holder);
    tw_row_int_if(row, "min_level", level.count > 0, level.min);
    tw_row_int_if(row, "max_level", level.count > 0, level.max);
    tw_row_int_if(row, "capacity", level.limit != 0, (int64_t)MIN(level.limit, INT64_MAX));
}

json_t *tw_report_objects(const struct tw_query *query, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    json_t *objects = tw_sheet_list(&sheet, "objects");
    struct tw_groups inversions = tw_groups_new();
    for (tw_id id = 1; id <= sheet.track_count; id++) {
        if (sheet.tracks[id].role >= TW_AS_MUTEX && sheet.tracks[id].role <= TW_AS_SLAB) {
            add_object(&sheet, objects, id, &inversions);
        }
    }
    json_t *list = tw_sheet_list(&sheet, "inversions");
    for (guint i = 0; i < inversions.all->len; i++) {
        const struct tw_group *group = inversions.all->pdata[i];
        json_t *row = tw_sheet_row(&sheet, list, group->key[0]);
        tw_row_track(&sheet, row, "waiter", group->key[1]);
        tw_row_track(&sheet, row, "holder", group->key[2]);
        tw_row_spread(row, &group->spread);
    }
    tw_rows_sort(objects, "calls");
    tw_rows_sort(list, "max_ns");
    tw_groups_free(&inversions);
    return tw_sheet_close(&sheet);
}

/* ---- One object's history ---- */

struct wait {
    tw_id thread;
    struct tw_span_item span;
};

struct history {
    struct tw_sheet sheet;
    tw_id object, thread;
    uint32_t limit;
    bool has_more;
    json_t *list; /* the one that is being filled */
    GArray *waits;
};

static bool has_room(struct history *history)
{
    bool is_full = json_array_size(history->list) >= history->limit;
    history->has_more |= is_full;
    return !is_full;
}

static bool list_call(void *context, const struct tw_event_item *item)
{
    struct history *history = context;
    return has_room(history) &&
           json_array_append_new(history->list, tw_report_instant(history->sheet.query.snapshot, item)) == 0;
}

static bool list_level(void *context, const struct tw_event_item *item)
{
    struct history *history = context;
    struct tw_value level;
    tw_event_args(&item->event, &level, 1);
    if (!has_room(history)) {
        return false;
    }
    json_t *row = tw_sheet_row(&history->sheet, history->list, 0);
    tw_row_int(row, "time_ns", item->time_ns);
    tw_row_int_if(row, "level", level.type == TW_VALUE_INT, level.i);
    return true;
}

static json_t *list_span(struct history *history, tw_id thread, const struct tw_span_item *span)
{
    json_t *row = tw_sheet_row(&history->sheet, history->list, 0);
    tw_row_track(&history->sheet, row, "thread", thread);
    tw_row_int(row, "start_ns", span->start_ns);
    tw_row_int(row, "end_ns", span->end_ns);
    json_object_set_new(row, "complete", json_boolean(span->state == TW_SPAN_COMPLETE));
    return row;
}

static void list_hold(void *context, const struct tw_span_item *span)
{
    struct history *history = context;
    const struct tw_site *site = tw_query_site(history->sheet.query.snapshot, span->label);
    if (site != NULL && has_room(history)) {
        tw_row_text(list_span(history, tw_state_other(site->line), span), "name", site->name);
    }
}

static int by_start(const void *a, const void *b)
{
    int64_t first = ((const struct wait *)a)->span.start_ns;
    int64_t second = ((const struct wait *)b)->span.start_ns;
    return (first > second) - (first < second);
}

static void keep_first_waits(struct history *history)
{
    g_array_sort(history->waits, by_start);
    history->has_more |= history->waits->len > history->limit;
    g_array_set_size(history->waits, MIN(history->waits->len, history->limit));
}

static void note_wait(void *context, const struct tw_span_item *span)
{
    struct history *history = context;
    if (tw_state_other(tw_sheet_code(&history->sheet, span->label)) == history->object) {
        g_array_append_vals(history->waits, &(struct wait){history->thread, *span}, 1);
        if (history->waits->len / 2 > history->limit) {
            keep_first_waits(history);
        }
    }
}

json_t *tw_report_object(const struct tw_query *query, tw_id track, uint32_t limit, struct tw_error *err)
{
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(struct wait));
    struct history history = {.limit = limit, .waits = waits};
    struct tw_sheet *sheet = &history.sheet;
    tw_sheet_open(sheet, query, err);
    track = tw_sheet_track(sheet, track);
    history.object = track = sheet->tracks[track].kind == TW_TRACK_OBJECT ? track : 0;

    history.list = tw_sheet_list(sheet, "calls");
    tw_sheet_events(sheet, track, TW_EVENT_INSTANT, list_call, &history);
    history.list = tw_sheet_list(sheet, "holds");
    tw_sheet_spans(sheet, track, list_hold, &history);
    history.list = tw_sheet_list(sheet, "levels");
    tw_sheet_samples(sheet, tw_sheet_child(sheet, track, TW_AS_FILL_LEVEL), list_level, &history);
    for (tw_id id = 1; track != 0 && id <= sheet->track_count; id++) {
        if (sheet->tracks[id].role == TW_AS_THREAD_STATE &&
            sheet->tracks[id].run == sheet->tracks[track].run) {
            history.thread = sheet->tracks[id].parent;
            tw_sheet_spans(sheet, id, note_wait, &history);
        }
    }
    keep_first_waits(&history);
    history.list = tw_sheet_list(sheet, "waits");
    for (guint i = 0; i < waits->len; i++) {
        const struct wait *wait = &g_array_index(waits, struct wait, i);
        list_span(&history, wait->thread, &wait->span);
    }
    json_object_set_new(sheet->result, "more", json_boolean(history.has_more));
    return tw_sheet_close(sheet);
}
