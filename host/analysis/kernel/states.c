/* The states of state machines and CPUs, and intervals: the complete ones that begin in the range. */
#include "analysis/kernel/sheet.h"

struct spans {
    struct tw_sheet *sheet;
    tw_id track;
    struct tw_groups groups; /* by the first track, and for a state its site */
};

static void add_span(void *context, const struct tw_span_item *span)
{
    struct spans *spans = context;
    struct tw_sheet *sheet = spans->sheet;
    const struct tw_track *track = &sheet->tracks[spans->track];
    bool is_interval = track->role == TW_AS_INTERVAL;
    if (span->start_ns < sheet->query.start_ns) {
        return;
    }
    if (span->state != TW_SPAN_COMPLETE) {
        sheet->left_out += tw_sheet_is_cut(sheet, spans->track, span);
        return;
    }
    tw_id first = is_interval && track->parent != 0 ? track->parent : spans->track;
    tw_spread_add(tw_groups_at(&spans->groups, first, is_interval ? 0 : span->label, 0), span->busy_ns,
                  span->start_ns);
}

static json_t *report(const struct tw_query *query, const char *key, enum tw_track_role first,
                      enum tw_track_role last, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    struct spans spans = {&sheet, 0, tw_groups_new()};
    for (spans.track = 1; spans.track <= sheet.track_count; spans.track++) {
        if (sheet.tracks[spans.track].role >= first && sheet.tracks[spans.track].role <= last) {
            tw_sheet_spans(&sheet, spans.track, add_span, &spans);
        }
    }
    json_t *list = tw_sheet_list(&sheet, key);
    for (guint i = 0; i < spans.groups.all->len; i++) {
        const struct tw_group *group = spans.groups.all->pdata[i];
        const struct tw_site *site = tw_query_site(query->snapshot, group->key[1]);
        json_t *row = tw_sheet_row(&sheet, list, group->key[0]);
        if (site != NULL) {
            tw_row_text(row, "state", site->name);
            json_object_set_new(row, "site", json_integer((json_int_t)group->key[1]));
        }
        tw_row_spread(row, &group->spread);
    }
    tw_groups_free(&spans.groups);
    return tw_sheet_close(&sheet);
}

json_t *tw_report_states(const struct tw_query *query, struct tw_error *err)
{
    return report(query, "states", TW_AS_CPU_STATE, TW_AS_STATE_MACHINE, err);
}

json_t *tw_report_intervals(const struct tw_query *query, struct tw_error *err)
{
    return report(query, "intervals", TW_AS_INTERVAL, TW_AS_INTERVAL, err);
}
