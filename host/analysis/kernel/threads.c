/* Threads: their time in each state, and their stacks. */
#include "analysis/kernel/sheet.h"

enum column {
    RUNNING,
    READY,
    PREEMPTED,
    BLOCKED,
    SLEEPING,
    SUSPENDED,
    COLUMN_COUNT
};

static const char *const keys[COLUMN_COUNT] = {"running_ns", "ready_ns",    "preempted_ns",
                                               "blocked_ns", "sleeping_ns", "suspended_ns"};

static const enum column columns[TW_STATE_SUSPENDED + 1] = {
    [TW_STATE_RUNNING] = RUNNING,     [TW_STATE_NEXT_JOB] = RUNNING,    [TW_STATE_READY] = READY,
    [TW_STATE_PREEMPTED] = PREEMPTED, [TW_STATE_BLOCKED] = BLOCKED,     [TW_STATE_CONTENDING] = BLOCKED,
    [TW_STATE_SLEEPING] = SLEEPING,   [TW_STATE_SUSPENDED] = SUSPENDED,
};

struct states {
    struct tw_sheet *sheet;
    tw_id track;
    int64_t ns[COLUMN_COUNT];
    struct tw_groups *waits; /* by thread and object */
};

static void add_state(void *context, const struct tw_span_item *span)
{
    struct states *states = context;
    struct tw_sheet *sheet = states->sheet;
    uint32_t code = tw_sheet_code(sheet, span->label);
    enum tw_state state = tw_state_of(code);
    if (state == TW_STATE_UNKNOWN || state > TW_STATE_SUSPENDED) {
        return;
    }
    if (tw_sheet_is_cut(sheet, states->track, span)) {
        sheet->left_out++;
        return;
    }
    int64_t start = MAX(span->start_ns, sheet->query.start_ns);
    int64_t ns = MIN(span->end_ns, sheet->query.end_ns) - start;
    states->ns[columns[state]] += ns;
    if (columns[state] == BLOCKED) {
        tw_id thread = sheet->tracks[states->track].parent;
        tw_spread_add(tw_groups_at(states->waits, thread, tw_state_other(code), 0), ns, start);
    }
}

static void add_thread(struct tw_sheet *sheet, json_t *list, tw_id track, struct tw_groups *waits)
{
    tw_id thread = sheet->tracks[track].parent;
    struct tw_period period = tw_sheet_period(sheet, sheet->tracks[track].run);
    if (period.start_ns == period.end_ns) {
        return;
    }
    struct states states = {sheet, track, .waits = waits};
    tw_sheet_spans(sheet, track, add_state, &states);
    struct tw_readings priority = tw_sheet_readings(sheet, tw_sheet_child(sheet, thread, TW_AS_PRIORITY));

    json_t *row = tw_sheet_row(sheet, list, thread);
    int64_t unknown = period.end_ns - period.start_ns;
    tw_row_int(row, "state_track", track);
    tw_row_int_if(row, "priority", priority.count > 0, priority.last);
    tw_row_int_if(row, "min_priority", priority.count > 0, priority.min);
    tw_row_int_if(row, "max_priority", priority.count > 0, priority.max);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        tw_row_int(row, keys[i], states.ns[i]);
        unknown -= states.ns[i];
    }
    tw_row_int(row, "unknown_ns", unknown);
}

json_t *tw_report_threads(const struct tw_query *query, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    json_t *threads = tw_sheet_list(&sheet, "threads");
    struct tw_groups waits = tw_groups_new();
    for (tw_id id = 1; id <= sheet.track_count; id++) {
        if (sheet.tracks[id].role == TW_AS_THREAD_STATE && sheet.tracks[id].parent != 0) {
            add_thread(&sheet, threads, id, &waits);
        }
    }
    json_t *blocked = tw_sheet_list(&sheet, "blocked_on");
    for (guint i = 0; i < waits.all->len; i++) {
        const struct tw_group *group = waits.all->pdata[i];
        json_t *row = tw_sheet_row(&sheet, blocked, group->key[0]);
        tw_row_track(&sheet, row, "object", group->key[1]);
        tw_row_spread(row, &group->spread);
    }
    tw_rows_sort(threads, "running_ns");
    tw_rows_sort(blocked, "total_ns");
    tw_groups_free(&waits);
    return tw_sheet_close(&sheet);
}

json_t *tw_report_stacks(const struct tw_query *query, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    json_t *stacks = tw_sheet_list(&sheet, "stacks");
    for (tw_id id = 1; id <= sheet.track_count; id++) {
        const struct tw_track *track = &sheet.tracks[id];
        struct tw_readings free = tw_sheet_readings(&sheet, track->role == TW_AS_STACK_HEADROOM ? id : 0);
        if (free.count > 0 && track->parent != 0) {
            json_t *row = tw_sheet_row(&sheet, stacks, track->parent);
            tw_row_int(row, "headroom_bytes", free.min);
            tw_row_int_if(row, "size_bytes", free.limit != 0, (int64_t)MIN(free.limit, INT64_MAX));
            tw_row_int(row, "at_ns", free.min_ns);
        }
    }
    return tw_sheet_close(&sheet);
}
