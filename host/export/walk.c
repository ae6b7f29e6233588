#include "export/walk.h"

#include <math.h>

#include "export/args.h"
#include "export/rule_flows.h"
#include "model/text.h"
#include "store/maxima.h"

#define MAX_LANES 64u

struct open_span {
    struct tw_whole_span whole;
    struct tw_walk_span span;
};

struct walk {
    struct tw_export *export;
    const struct tw_walker *walker;
    bool *opened_runs;
    uint32_t last_number;
    struct tw_walk_row row;
    bool row_is_told;
    enum tw_track_role role;
    struct tw_rule_flows *flows; /* NULL if single events are not wanted */

    /* Late spans overlap the others, so each outermost span takes the first lane that is free by then. The
     * track is read once for each lane. */
    uint32_t lane, lane_count, current_lane;
    int64_t free_from[MAX_LANES];
    struct open_span *open;
    uint32_t depth;

    struct tw_gap_item gap; /* waits for those that overlap it */
};

/* ---- Single events ---- */

struct points {
    struct tw_export *export;
    void (*visit)(void *context, const struct tw_walk_point *point);
    void *context;
};

static struct tw_value counter_value(struct tw_value_reader in)
{
    struct tw_value value = {.type = TW_VALUE_NULL};
    tw_value_next(&in, &value);
    if (value.type == TW_VALUE_BOOL || value.type == TW_VALUE_POINTER) {
        value.type = TW_VALUE_UINT;
    }
    bool is_integer = value.type == TW_VALUE_INT || value.type == TW_VALUE_UINT;
    return is_integer ? value : (struct tw_value){TW_VALUE_DOUBLE, .f = tw_value_number(&value)};
}

bool tw_walk_is_plottable(struct tw_export *export, const struct tw_value *value)
{
    bool is_finite = isfinite(tw_value_number(value));
    export->losses[TW_LOSS_NO_NUMBER] += !is_finite;
    export->losses[TW_LOSS_WIDE_NUMBER] +=
        value->type != TW_VALUE_DOUBLE && fabs(tw_value_number(value)) >= 0x1p53;
    export->events -= !is_finite;
    return is_finite;
}

static bool give_point(void *context, const struct tw_event_item *item)
{
    const struct points *points = context;
    struct tw_export *export = points->export;
    const struct tw_event *event = &item->event;
    if (!tw_export_has_track(export, event->track)) {
        return true;
    }
    struct tw_walk_point point = {event, item->time_ns, .name = ""};
    struct tw_value_reader in = tw_values(event->args, event->args_size);
    GString *text = g_string_truncate(export->text, 0);
    if (event->kind == TW_EVENT_MESSAGE) {
        const struct tw_site *site = tw_query_site(export->snapshot, event->site);
        tw_message_text(text, site != NULL ? site->name : "", event->args, event->args_size);
        point.name = tw_export_clean(export, text);
        point.level = site != NULL ? site->level : TW_LEVEL_INFO;
    } else {
        point.name = tw_export_site_name(export, event->site);
    }
    if (event->kind == TW_EVENT_COUNTER) {
        point.value = counter_value(in);
    } else if (event->kind == TW_EVENT_FLOW) {
        struct tw_value phase;
        tw_value_text(text, &in);
        point.flow_id = tw_export_clean(export, text);
        point.phase = tw_value_next(&in, &phase) && phase.type == TW_VALUE_UINT && phase.u <= TW_FLOW_END
                          ? (enum tw_flow_phase)phase.u
                          : TW_FLOW_STEP;
    } else if (event->kind != TW_EVENT_MESSAGE) {
        point.args = tw_export_args(export, event, NULL);
    }
    export->events++;
    points->visit(points->context, &point);
    tw_export_pass_on(export);
    return tw_export_ok(export);
}

void tw_walk_points(struct tw_export *export, tw_id track, uint32_t kinds,
                    void (*visit)(void *context, const struct tw_walk_point *point), void *context)
{
    struct points points = {export, visit, context};
    const struct tw_event_filter filter = {.track = track, .kinds = kinds};
    if (tw_export_ok(export) &&
        !tw_query_events(&export->setup.query, &filter, give_point, &points, export->err)) {
        g_string_truncate(export->out, 0);
    }
}

/* ---- Rows ---- */

static void tell_row(struct walk *walk)
{
    struct tw_walk_row *row = &walk->row;
    if (walk->row_is_told) {
        return;
    }
    walk->row_is_told = true;
    row->number = row->track != 0 && walk->lane == 0 ? row->track : ++walk->last_number;
    row->opens_run = !walk->opened_runs[row->run];
    walk->opened_runs[row->run] = true;
    walk->export->losses[TW_LOSS_ROLES] += walk->role > TW_AS_IDLE && walk->lane == 0;
    if (walk->walker->row != NULL) {
        walk->walker->row(walk->walker->context, row);
    }
}

static void end_row(struct walk *walk)
{
    if (walk->row_is_told && walk->walker->row_end != NULL) {
        walk->walker->row_end(walk->walker->context);
    }
    walk->row_is_told = false;
}

static void on_found_point(void *context, const struct tw_walk_point *point)
{
    struct walk *walk = context;
    tell_row(walk);
    walk->walker->point(walk->walker->context, point);
}

static void on_point(void *context, const struct tw_walk_point *point)
{
    struct walk *walk = context;
    if (point->event->kind == TW_EVENT_FLOW && tw_rule_flows_include(walk->flows, point->name)) {
        walk->export->events--;
        return;
    }
    struct tw_walk_point placed = *point;
    placed.rest = tw_export_rest(walk->export, walk->row.run, point->event->time, point->time_ns);
    on_found_point(walk, &placed);
}

/* ---- Spans ---- */

static bool wants(const struct walk *walk, enum tw_span_kind kind)
{
    return walk->walker->span_kinds >> kind & 1;
}

static void close_innermost(struct walk *walk)
{
    walk->depth--;
    if (walk->walker->span_end != NULL) {
        walk->walker->span_end(walk->walker->context, &walk->open[walk->depth].span);
    }
}

static void give_span(struct walk *walk, struct tw_walk_span span)
{
    struct tw_export *export = walk->export;
    enum tw_flaw flaw = span.whole->flaw;
    tell_row(walk);
    export->events++;
    if (span.whole->kind != TW_SPAN_GAP) {
        span.start_rest = tw_export_rest(export, walk->row.run, span.whole->start_tick, span.whole->start_ns);
        span.end_rest = tw_export_rest(export, walk->row.run, span.whole->end_tick, span.whole->end_ns);
    }
    if (flaw != TW_FLAW_NONE && span.whole->kind != TW_SPAN_GAP) {
        export->losses[flaw == TW_FLAW_CLIPPED ? TW_LOSS_CLIPPED : TW_LOSS_INCOMPLETE]++;
    }
    walk->walker->span(walk->walker->context, &span);
    if (!walk->walker->lets_overlap) {
        struct open_span *open = &walk->open[walk->depth++];
        *open = (struct open_span){*span.whole, span};
        open->span.whole = &open->whole;
        open->span.args.count = 0;
    }
    tw_export_pass_on(export);
}

static void choose_lane(struct walk *walk, const struct tw_whole_span *span)
{
    uint32_t lane = 0;
    while (lane < walk->lane_count && walk->free_from[lane] > span->start_ns) {
        lane++;
    }
    walk->current_lane = lane;
    if (lane < MAX_LANES) {
        walk->free_from[lane] = span->end_ns;
        walk->lane_count = MAX(walk->lane_count, lane + 1);
    }
}

/* False if it belongs to another row. Only in a damaged file can a span fail to fit its parent. */
static bool nest(struct walk *walk, struct tw_whole_span *span)
{
    if (span->depth == 0) {
        choose_lane(walk, span);
    }
    if (walk->current_lane != walk->lane) {
        walk->export->losses[TW_LOSS_TOO_LATE] += walk->lane == 0 && walk->current_lane == MAX_LANES;
        return false;
    }
    walk->export->losses[TW_LOSS_LATE] += walk->lane > 0;
    while (walk->depth > 0) {
        const struct tw_whole_span *parent = &walk->open[walk->depth - 1].whole;
        if (parent->depth < span->depth && parent->end_ns >= span->start_ns) {
            span->flaw = span->end_ns > parent->end_ns ? TW_FLAW_CUT : span->flaw;
            span->end_ns = MIN(span->end_ns, parent->end_ns);
            span->end_tick = MIN(span->end_tick, parent->end_tick);
            break;
        }
        close_innermost(walk);
    }
    return true;
}

static void on_span(void *context, const struct tw_whole_span *given)
{
    struct walk *walk = context;
    struct tw_export *export = walk->export;
    struct tw_whole_span whole = *given;
    if (!wants(walk, whole.kind) || (!walk->walker->lets_overlap && !nest(walk, &whole))) {
        return;
    }
    struct tw_walk_span span = {.whole = &whole};
    if (whole.kind == TW_SPAN_RUNNING) {
        span.name = tw_export_track_name(export, whole.label);
    } else {
        span.site = whole.label;
        span.name = whole.label != 0 ? tw_export_site_name(export, whole.label) : walk->row.name;
        if (whole.begin.args_size > 0 || whole.end.args_size > 0) {
            span.args = tw_export_args(export, &whole.begin, &whole.end);
        }
    }
    give_span(walk, span);
}

static void walk_track(struct walk *walk, tw_id id, const struct tw_track *track)
{
    walk->role = track->role;
    walk->lane = 0;
    do {
        const char *name = tw_export_track_name(walk->export, id);
        g_autofree char *further = walk->lane > 0 ? g_strdup_printf("%s (%u)", name, walk->lane + 1) : NULL;
        walk->row =
            (struct tw_walk_row){0, id, track->run, track->kind, further != NULL ? further : name, false};
        walk->lane_count = walk->current_lane = 0;
        tw_whole_spans(walk->export, id, on_span, walk);
        while (walk->depth > 0) {
            close_innermost(walk);
        }
        if (walk->lane == 0 && walk->walker->point != NULL) {
            tw_walk_points(walk->export, id, TW_POINT_KINDS, on_point, walk);
            tw_rule_flows_visit(walk->flows, id, on_found_point, walk);
        }
        end_row(walk);
    } while (++walk->lane < walk->lane_count);
}

/* ---- Gaps ---- */

static void give_gap(struct walk *walk)
{
    const struct tw_query *query = &walk->export->setup.query;
    const struct tw_gap_item *gap = &walk->gap;
    if (gap->count == 0 || !wants(walk, TW_SPAN_GAP)) {
        return;
    }
    const struct tw_whole_span whole = {.kind = TW_SPAN_GAP,
                                        .start_ns = CLAMP(gap->start_ns, query->start_ns, query->end_ns),
                                        .end_ns = CLAMP(gap->end_ns, query->start_ns, query->end_ns)};
    uint64_t texts = walk->export->losses[TW_LOSS_TEXT_ARGS]; /* these are not the program's arguments */
    give_span(walk, (struct tw_walk_span){&whole, "gap", .args = tw_export_gap_args(walk->export, gap)});
    walk->export->losses[TW_LOSS_TEXT_ARGS] = texts;
    if (walk->depth > 0) {
        close_innermost(walk);
    }
}

static void on_gap(void *context, const struct tw_gap_item *gap)
{
    struct walk *walk = context;
    walk->export->losses[TW_LOSS_GAPS]++;
    if (walk->gap.count > 0 && gap->start_ns < walk->gap.end_ns) {
        walk->gap.end_ns = MAX(walk->gap.end_ns, gap->end_ns);
        walk->gap.lost += gap->lost;
        return;
    }
    give_gap(walk);
    walk->gap = *gap;
}

static bool walk_gaps(struct walk *walk, tw_id run)
{
    walk->row = (struct tw_walk_row){.run = run, .kind = TW_TRACK_OBJECT, .name = "gaps"};
    walk->role = TW_AS_NONE;
    walk->gap.count = 0;
    bool ok = tw_query_gaps(&walk->export->setup.query, run, 0, on_gap, walk, walk->export->err);
    give_gap(walk);
    end_row(walk);
    return ok;
}

void tw_walk(struct tw_export *export, const struct tw_walker *walker)
{
    const struct tw_overview *overview = &export->overview;
    bool *opened_runs = g_new0(bool, overview->run_count + 1);
    bool *chosen_runs = g_new0(bool, overview->run_count + 1);
    struct open_span *open = g_new(struct open_span, TW_MAX_DEPTH);
    struct walk walk = {export, walker, opened_runs, overview->track_count, .open = open};
    walk.flows = walker->point != NULL ? tw_rule_flows_find(export) : NULL;
    bool reads_tracks = (walker->span_kinds & ~(1u << TW_SPAN_GAP)) != 0;
    struct tw_track_info info;
    for (tw_id id = 1; id <= overview->track_count && tw_export_ok(export); id++) {
        if (tw_export_has_track(export, id) && tw_query_track(export->snapshot, id, &info) &&
            info.track.run <= overview->run_count) {
            chosen_runs[info.track.run] = true;
            if (reads_tracks) {
                walk_track(&walk, id, &info.track);
            }
        }
    }
    /* Last, since the above may have met damage. */
    for (tw_id run = 1; run <= overview->run_count && tw_export_ok(export); run++) {
        if ((chosen_runs[run] || export->setup.tracks == NULL) && !walk_gaps(&walk, run)) {
            break;
        }
    }
    g_clear_pointer(&walk.flows, tw_rule_flows_free);
    g_free(open);
    g_free(chosen_runs);
    g_free(opened_runs);
}
