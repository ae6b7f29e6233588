/* Who wakes whom. */
#include "analysis/kernel/sweep.h"

struct wakeup {
    bool is_open;
    int64_t time_ns;
    tw_id waker, object;
    json_t *arrow; /* NULL if it is not listed */
};

struct search {
    struct tw_sheet sheet;
    struct wakeup *last;             /* by the state track */
    struct tw_groups counts, delays; /* by waker, thread and object */
    json_t *arrows;                  /* NULL if none are wanted */
    uint32_t limit;
    bool has_more;
    struct tw_sweep sweep;
};

static void add_arrow(struct search *search, struct wakeup *wakeup, tw_id thread)
{
    const struct tw_sheet *sheet = &search->sheet;
    if (json_array_size(search->arrows) == search->limit) {
        search->has_more = search->sweep.is_stopped = true;
        return;
    }
    wakeup->arrow = tw_sheet_row(sheet, search->arrows, 0);
    tw_row_int(wakeup->arrow, "time_ns", wakeup->time_ns);
    tw_row_track(sheet, wakeup->arrow, "waker", wakeup->waker);
    tw_row_track(sheet, wakeup->arrow, "thread", thread);
    tw_row_track(sheet, wakeup->arrow, "object", wakeup->object);
    tw_row_int_if(wakeup->arrow, "running_at_ns", false, 0);
}

static void on_state(void *context, tw_id track, int64_t time, uint32_t before, uint32_t code, tw_id waker,
                     bool is_cut)
{
    struct search *search = context;
    struct wakeup *wakeup = &search->last[track];
    tw_id thread = search->sheet.tracks[track].parent;
    enum tw_state state = tw_state_of(code);
    if (wakeup->is_open && (state == TW_STATE_RUNNING || state == TW_STATE_NEXT_JOB)) {
        tw_spread_add(tw_groups_at(&search->delays, wakeup->waker, thread, wakeup->object),
                      time - wakeup->time_ns, wakeup->time_ns);
        if (wakeup->arrow != NULL) {
            tw_row_int(wakeup->arrow, "running_at_ns", time);
        }
    }
    search->sheet.left_out += wakeup->is_open && is_cut;
    *wakeup = (struct wakeup){state == TW_STATE_READY, time, waker, tw_state_other(before), NULL};
    if (wakeup->is_open) {
        tw_groups_at(&search->counts, waker, thread, wakeup->object)->count++;
        if (search->arrows != NULL && waker != 0) {
            add_arrow(search, wakeup, thread);
        }
    }
}

static void find(struct search *search)
{
    search->last = g_new0(struct wakeup, search->sheet.track_count + 1);
    search->counts = tw_groups_new();
    search->delays = tw_groups_new();
    tw_sweep_open(&search->sweep, &search->sheet, (struct tw_sweep_visitor){search, .state = on_state});
    tw_sweep_run(&search->sweep);
    tw_sweep_close(&search->sweep);
}

static json_t *finish(struct search *search)
{
    g_free(search->last);
    tw_groups_free(&search->counts);
    tw_groups_free(&search->delays);
    return tw_sheet_close(&search->sheet);
}

json_t *tw_report_wakeups(const struct tw_query *query, struct tw_error *err)
{
    struct search search = {0};
    struct tw_sheet *sheet = &search.sheet;
    tw_sheet_open(sheet, query, err);
    find(&search);
    json_t *list = tw_sheet_list(sheet, "wakeups");
    for (guint i = 0; i < search.counts.all->len; i++) {
        const struct tw_group *edge = search.counts.all->pdata[i];
        json_t *row = tw_sheet_row(sheet, list, 0);
        tw_row_track(sheet, row, "waker", edge->key[0]);
        tw_row_track(sheet, row, "thread", edge->key[1]);
        tw_row_track(sheet, row, "object", edge->key[2]);
        tw_row_count(row, "count", edge->spread.count);
        const struct tw_spread *delay =
            tw_groups_at(&search.delays, edge->key[0], edge->key[1], edge->key[2]);
        json_object_set_new(row, "ready", tw_row_spread(json_object(), delay));
    }
    tw_rows_sort(list, "count");
    return finish(&search);
}

json_t *tw_report_arrows(const struct tw_query *query, uint32_t limit, struct tw_error *err)
{
    struct search search = {.limit = limit};
    tw_sheet_open(&search.sheet, query, err);
    search.arrows = tw_sheet_list(&search.sheet, "arrows");
    find(&search);
    json_object_set_new(search.sheet.result, "more", json_boolean(search.has_more));
    return finish(&search);
}
