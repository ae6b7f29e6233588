#include "decode/tef/lanes.h"

#define MAX_LANES 1024u
#define MAX_DEPTH 4096u /* what a track of a trace holds */

struct lane {
    tw_id track;
    GArray *open; /* of struct tw_tef_item, outermost first; only `end_args` is held */
};

struct tw_tef_lanes {
    struct tw_tef_job *job;
    struct tw_tef_labels *labels;
    struct tw_tef_rows *rows;
    uint32_t row;
    uint32_t count, busy_count; /* of the row's lanes; those from `busy_count` on have no open span */
    size_t held;
    GByteArray *args;
    struct lane lanes[MAX_LANES];
};

struct tw_tef_lanes *tw_tef_lanes_new(struct tw_tef_job *job, struct tw_tef_labels *labels,
                                      struct tw_tef_rows *rows)
{
    struct tw_tef_lanes *lanes = g_new0(struct tw_tef_lanes, 1);
    lanes->job = job;
    lanes->labels = labels;
    lanes->rows = rows;
    lanes->args = g_byte_array_new();
    return lanes;
}

static void emit(struct tw_tef_lanes *lanes, const struct lane *lane, enum tw_event_kind kind, int64_t ns,
                 uint32_t label, struct tw_value_reader args)
{
    static const enum tw_tef_role roles[TW_EVENT_KIND_COUNT] = {
        [TW_EVENT_ZONE_BEGIN] = TW_TEF_OPENS, [TW_EVENT_ZONE_END] = TW_TEF_CLOSES,
        [TW_EVENT_CUT] = TW_TEF_CLOSES,       [TW_EVENT_STRAY_END] = TW_TEF_CLOSES,
        [TW_EVENT_INSTANT] = TW_TEF_MARKS,    [TW_EVENT_COUNTER] = TW_TEF_COUNTS,
        [TW_EVENT_MESSAGE] = TW_TEF_MARKS,    [TW_EVENT_FLOW] = TW_TEF_FLOWS,
    };
    tw_id site =
        tw_tef_label_site(lanes->labels, label, roles[kind], args, g_byte_array_set_size(lanes->args, 0));
    struct tw_event event = {
        tw_tef_tick(lanes->job, ns), lanes->args->data, lanes->args->len, lane->track, site, kind};
    lanes->job->sink->events(lanes->job->sink, &event, 1);
}

/* An event without a site: a switch to the thread of this row, or with 0 the end of what is no zone. */
static void emit_bare(struct tw_tef_lanes *lanes, const struct lane *lane, enum tw_event_kind kind,
                      int64_t ns, uint32_t thread)
{
    GByteArray *args = g_byte_array_set_size(lanes->args, 0);
    if (thread != 0) {
        tw_value_append(args,
                        (struct tw_value){TW_VALUE_UINT, .u = tw_tef_row_track(lanes->rows, thread, 0)});
    }
    struct tw_event event = {tw_tef_tick(lanes->job, ns), args->data, args->len, lane->track, 0, kind};
    lanes->job->sink->events(lanes->job->sink, &event, 1);
}

static void warn(struct tw_tef_lanes *lanes, const struct tw_tef_item *item, const char *text)
{
    tw_tef_remark(lanes->job, TW_LEVEL_WARN, item->offset, text,
                  tw_tef_label_name(lanes->labels, item->label));
}

static struct tw_tef_item *innermost(const struct lane *lane)
{
    return lane->open->len > 0 ? &g_array_index(lane->open, struct tw_tef_item, lane->open->len - 1) : NULL;
}

/* With a coarse clock much happens at one time. Then only the order of begins and ends in the file tells
 * whether an item at a span's very end is inside it. */
static bool ends_before(const struct tw_tef_item *span, const struct tw_tef_item *item)
{
    bool was_edge = item->end_offset != 0 || item->kind == TW_TEF_STRAY_END;
    bool is_inside = was_edge && item->end == span->end && item->offset < span->end_offset;
    return span->end < item->start || (span->end == item->start && !is_inside);
}

/* Close the spans that end before `item`; all if it is NULL. */
static void close_spans(struct tw_tef_lanes *lanes, const struct tw_tef_item *item)
{
    uint32_t busy_count = 0;
    for (uint32_t i = 0; i < lanes->busy_count; i++) {
        struct lane *lane = &lanes->lanes[i];
        const struct tw_tef_item *span;
        while ((span = innermost(lane)) != NULL && (item == NULL || ends_before(span, item))) {
            enum tw_event_kind kind =
                tw_span_events_of(span->span_kind, span->kind == TW_TEF_SPAN ? span->flaw : TW_FLAW_CUT).end;
            if (span->span_kind == TW_SPAN_ZONE) {
                emit(lanes, lane, kind, span->end, span->end_label, span->end_args);
            } else {
                emit_bare(lanes, lane, kind, span->end, 0);
            }
            tw_tef_release(&lanes->held, span->end_args);
            g_array_set_size(lane->open, lane->open->len - 1);
        }
        busy_count = span != NULL ? i + 1 : busy_count;
    }
    lanes->busy_count = busy_count;
}

/* NULL past the limit. */
static struct lane *lane_at(struct tw_tef_lanes *lanes, uint32_t index)
{
    if (index == MAX_LANES) {
        return NULL;
    }
    struct lane *lane = &lanes->lanes[index];
    if (index == lanes->count) {
        *lane = (struct lane){tw_tef_row_track(lanes->rows, lanes->row, lanes->count++),
                              g_array_new(false, false, sizeof(struct tw_tef_item))};
    }
    return lane;
}

static void end_row(struct tw_tef_lanes *lanes)
{
    close_spans(lanes, NULL);
    while (lanes->count > 0) {
        g_array_unref(lanes->lanes[--lanes->count].open);
    }
}

/* The lane whose innermost span is the closest fit around `span`, else the first that is free. */
static uint32_t choose_lane(const struct tw_tef_lanes *lanes, const struct tw_tef_item *span)
{
    const struct tw_tef_item *parent = NULL;
    uint32_t chosen = lanes->busy_count;
    for (uint32_t i = 0; i < lanes->busy_count; i++) {
        const struct tw_tef_item *around = innermost(&lanes->lanes[i]);
        if (around == NULL) {
            chosen = parent == NULL ? MIN(chosen, i) : chosen;
        } else if (around->family == span->family && lanes->lanes[i].open->len < MAX_DEPTH &&
                   (span->end <= around->end || span->kind == TW_TEF_UNENDED) &&
                   (parent == NULL || around->start > parent->start)) {
            parent = around;
            chosen = i;
        }
    }
    return chosen;
}

static void open_span(struct tw_tef_lanes *lanes, struct tw_tef_item span)
{
    uint32_t index = choose_lane(lanes, &span);
    struct lane *lane = lane_at(lanes, index);
    if (lane == NULL) {
        warn(lanes, &span, "a span is left out, as 1,024 others overlap it");
        lanes->job->lost++;
        return;
    }
    const struct tw_tef_item *parent = innermost(lane);
    if (span.kind == TW_TEF_UNENDED) {
        warn(lanes, &span, "a span has no end, and is left out of statistics");
        span.end = MIN(span.end, parent != NULL ? parent->end : lanes->job->last_ns);
    }
    if (index > 0 && parent == NULL && span.family == 0) {
        warn(lanes, &span, "a span does not nest in those of its thread, and is on a further track");
    }
    enum tw_event_kind kind = tw_span_events_of(span.span_kind, span.flaw).begin;
    if (kind == TW_EVENT_SWITCH) {
        emit_bare(lanes, lane, kind, span.start, span.thread);
    } else {
        emit(lanes, lane, kind, span.start, span.label, span.args);
    }
    span.end_args = tw_tef_hold(lanes->job, &lanes->held, span.offset, span.end_args);
    g_array_append_val(lane->open, span);
    lanes->busy_count = MAX(lanes->busy_count, index + 1);
}

void tw_tef_lanes_add(struct tw_tef_lanes *lanes, const struct tw_tef_item *item)
{
    if (item->row != lanes->row) {
        end_row(lanes);
        lanes->row = item->row;
    }
    close_spans(lanes, item);
    if (item->kind == TW_TEF_SPAN || item->kind == TW_TEF_UNENDED) {
        open_span(lanes, *item);
    } else if (item->kind == TW_TEF_STRAY_END) {
        warn(lanes, item, "an end has no begin, and makes no span");
        emit(lanes, lane_at(lanes, 0), TW_EVENT_STRAY_END, item->start, item->label, item->args);
    } else {
        static const enum tw_event_kind kinds[] = {[TW_TEF_INSTANT] = TW_EVENT_INSTANT,
                                                   [TW_TEF_MESSAGE] = TW_EVENT_MESSAGE,
                                                   [TW_TEF_FLOW] = TW_EVENT_FLOW,
                                                   [TW_TEF_SAMPLE] = TW_EVENT_COUNTER};
        emit(lanes, lane_at(lanes, 0), kinds[item->kind], item->start, item->label, item->args);
    }
}

void tw_tef_lanes_finish(struct tw_tef_lanes *lanes)
{
    end_row(lanes);
    g_byte_array_unref(lanes->args);
    g_free(lanes);
}
