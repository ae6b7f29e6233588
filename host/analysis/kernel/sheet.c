#include "analysis/kernel/sheet.h"

#include "analysis/report.h"

void tw_sheet_open(struct tw_sheet *sheet, const struct tw_query *query, struct tw_error *err)
{
    struct tw_overview overview;
    tw_query_overview(query->snapshot, &overview);
    size_t slots = (size_t)overview.track_count + 1;
    *sheet = (struct tw_sheet){
        .query = *query,
        .err = err,
        .ok = true,
        .track_count = overview.track_count,
        .tracks = g_new0(struct tw_track, slots),
        .first_child = g_new0(tw_id, slots),
        .next_sibling = g_new0(tw_id, slots),
        .result = json_object(),
    };
    sheet->query.start_ns = CLAMP(query->start_ns, overview.start_ns, overview.end_ns + 1);
    sheet->query.end_ns = CLAMP(query->end_ns, sheet->query.start_ns, overview.end_ns + 1);
    tw_row_int(sheet->result, "start_ns", MIN(sheet->query.start_ns, overview.end_ns));
    tw_row_int(sheet->result, "end_ns", MIN(sheet->query.end_ns, overview.end_ns));

    struct tw_track_info info;
    for (tw_id id = 1; id < slots; id++) {
        if (tw_query_track(query->snapshot, id, &info)) {
            sheet->tracks[id] = info.track;
        }
    }
    for (tw_id id = overview.track_count; id > 0; id--) {
        tw_id parent = sheet->tracks[id].parent = tw_sheet_track(sheet, sheet->tracks[id].parent);
        if (parent != 0) {
            sheet->next_sibling[id] = sheet->first_child[parent];
            sheet->first_child[parent] = id;
        }
    }
}

static void count_gaps(void *context, const struct tw_gap_item *gap)
{
    *(uint64_t *)context += gap->count;
}

json_t *tw_sheet_close(struct tw_sheet *sheet)
{
    struct tw_overview overview;
    uint64_t gaps = 0;
    tw_query_overview(sheet->query.snapshot, &overview);
    for (tw_id run = 1; run <= overview.run_count; run++) {
        tw_sheet_gaps(sheet, run, count_gaps, &gaps);
    }
    tw_row_count(sheet->result, "gaps", gaps);
    tw_row_count(sheet->result, "left_out", sheet->left_out);
    g_free(sheet->tracks);
    g_free(sheet->first_child);
    g_free(sheet->next_sibling);
    if (!sheet->ok) {
        json_decref(g_steal_pointer(&sheet->result));
    }
    return sheet->result;
}

tw_id tw_sheet_child(const struct tw_sheet *sheet, tw_id parent, enum tw_track_role role)
{
    tw_id id = sheet->first_child[parent];
    while (id != 0 && sheet->tracks[id].role != role) {
        id = sheet->next_sibling[id];
    }
    return id;
}

uint32_t tw_sheet_code(const struct tw_sheet *sheet, tw_id id)
{
    const struct tw_site *site = tw_query_site(sheet->query.snapshot, id);
    return site != NULL ? site->line : 0;
}

struct tw_period tw_sheet_period(const struct tw_sheet *sheet, tw_id run)
{
    struct tw_run_info info;
    if (!tw_query_run(sheet->query.snapshot, run, &info)) {
        return (struct tw_period){0, 0};
    }
    int64_t start = MAX(sheet->query.start_ns, info.start_ns);
    return (struct tw_period){start, MAX(start, MIN(sheet->query.end_ns, info.end_ns))};
}

void tw_sheet_events(struct tw_sheet *sheet, tw_id track, enum tw_event_kind kind, tw_event_visitor *visit,
                     void *context)
{
    struct tw_event_filter filter = {.track = track, .kinds = 1u << kind};
    sheet->ok =
        sheet->ok && (track == 0 || tw_query_events(&sheet->query, &filter, visit, context, sheet->err));
}

void tw_sheet_spans(struct tw_sheet *sheet, tw_id track, tw_span_visitor *visit, void *context)
{
    sheet->ok = sheet->ok && tw_query_spans(&sheet->query, track, 0, 0, visit, context, sheet->err);
}

void tw_sheet_gaps(struct tw_sheet *sheet, tw_id run, tw_gap_visitor *visit, void *context)
{
    sheet->ok = sheet->ok && tw_query_gaps(&sheet->query, run, 0, visit, context, sheet->err);
}

bool tw_sheet_is_cut(const struct tw_sheet *sheet, tw_id track, const struct tw_span_item *span)
{
    struct tw_run_info run;
    return span->state == TW_SPAN_INCOMPLETE &&
           !(tw_query_run(sheet->query.snapshot, sheet->tracks[track].run, &run) &&
             span->end_ns >= run.end_ns);
}

struct tw_value_reader tw_event_args(const struct tw_event *event, struct tw_value *values, size_t count)
{
    struct tw_value_reader in = tw_values(event->args, event->args_size);
    for (size_t i = 0; i < count; i++) {
        if (!tw_value_next(&in, &values[i])) {
            values[i] = (struct tw_value){.type = TW_VALUE_NULL};
        }
    }
    return in;
}

/* ---- What holds on from before the range ---- */

struct carry {
    struct tw_sheet *sheet;
    tw_event_visitor *visit;
    void *context;
};

static bool carry_event(void *context, const struct tw_event_item *item)
{
    struct carry *carry = context;
    struct tw_sheet *sheet = carry->sheet;
    struct tw_query between = {sheet->query.snapshot, item->time_ns, sheet->query.start_ns + 1,
                               sheet->query.cancel};
    tw_id run = sheet->tracks[item->event.track].run;
    struct tw_run_info info;
    uint64_t gaps = 0;
    if (tw_query_gaps(&between, run, between.end_ns - between.start_ns, count_gaps, &gaps, sheet->err) &&
        gaps == 0 && tw_query_run(between.snapshot, run, &info) && info.end_ns >= sheet->query.start_ns) {
        carry->visit(carry->context, item);
    }
    return false;
}

void tw_sheet_last_event(struct tw_sheet *sheet, tw_id track, enum tw_event_kind kind,
                         tw_event_visitor *visit, void *context)
{
    struct tw_query before = {sheet->query.snapshot, INT64_MIN, sheet->query.start_ns, sheet->query.cancel};
    struct tw_event_filter last = {.track = track, .kinds = 1u << kind, .backwards = true};
    struct carry carry = {sheet, visit, context};
    sheet->ok = sheet->ok && (track == 0 || tw_query_events(&before, &last, carry_event, &carry, sheet->err));
}

void tw_sheet_samples(struct tw_sheet *sheet, tw_id track, tw_event_visitor *visit, void *context)
{
    tw_sheet_last_event(sheet, track, TW_EVENT_COUNTER, visit, context);
    tw_sheet_events(sheet, track, TW_EVENT_COUNTER, visit, context);
}

static bool add_reading(void *context, const struct tw_event_item *item)
{
    struct tw_readings *readings = context;
    struct tw_value args[2];
    tw_event_args(&item->event, args, G_N_ELEMENTS(args));
    if (args[0].type != TW_VALUE_INT) {
        return true;
    }
    readings->last = args[0].i;
    readings->last_ns = item->time_ns;
    if (readings->count == 0 || readings->last < readings->min) {
        readings->min = readings->last;
        readings->min_ns = item->time_ns;
    }
    if (readings->count == 0 || readings->last > readings->max) {
        readings->max = readings->last;
        readings->max_ns = item->time_ns;
    }
    readings->limit = args[1].type == TW_VALUE_UINT ? args[1].u : readings->limit;
    readings->count++;
    return true;
}

struct tw_readings tw_sheet_readings(struct tw_sheet *sheet, tw_id track)
{
    struct tw_readings readings = {0};
    tw_sheet_samples(sheet, track, add_reading, &readings);
    return readings;
}
