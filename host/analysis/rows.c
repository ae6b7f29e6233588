/* The queries that draw a row. Each takes a node's summary if that is fine enough, and else goes down to
 * its children and in the end to the blocks themselves. */
#include "analysis/band.h"
#include "analysis/merge.h"
#include "store/clock.h"

struct drawing {
    struct tw_scope scope;
    uint32_t row;
    uint64_t grain;
    struct tw_merge *merge;
    struct tw_item next; /* has a count of 0 if there is none */
};

static bool may_have_row(const struct tw_bounds *bounds, uint32_t row)
{
    static const uint32_t kinds[TW_ROW_SPANS] = {
        [TW_ROW_GAPS] = 1u << TW_RECORD_GAP,
        [TW_ROW_MARKS] = 1u << TW_EVENT_MESSAGE | 1u << TW_EVENT_INSTANT,
        [TW_ROW_SAMPLES] = 1u << TW_EVENT_COUNTER,
    };
    return row >= TW_ROW_SPANS ? row - TW_ROW_SPANS < bounds->depth : (bounds->kinds & kinds[row]) != 0;
}

static void offer(struct drawing *drawing, const struct tw_ref *ref)
{
    const struct tw_bounds *bounds = &ref->bounds;
    if (may_have_row(bounds, drawing->row) && tw_range_meets(&drawing->scope.range, bounds)) {
        tw_merge_offer(drawing->merge, (struct tw_key){bounds->reach, bounds->first_serial}, &drawing->scope,
                       ref);
    }
}

static void add_item(struct drawing *drawing, const struct tw_item *item, uint64_t order)
{
    if (tw_range_overlaps(&drawing->scope.range, item->start, item->end)) {
        *(struct tw_item *)tw_merge_add(drawing->merge, (struct tw_key){item->start, order}, sizeof *item) =
            *item;
    }
}

static void load(void *context, struct tw_merge *merge, const struct tw_scope *scope,
                 const struct tw_ref *ref)
{
    (void)merge;
    struct drawing *drawing = context;
    struct tw_summary summary = tw_summary_new(drawing->row, 1, drawing->grain, scope->range);
    bool is_drawn = true;
    if (ref->level == 0) {
        tw_band_summarise(scope, ref, &summary);
    } else {
        struct tw_node node = tw_load_node(scope->loader, scope->stream, ref);
        bool is_stale = drawing->row == TW_ROW_MARKS && scope->loader->catalog->levels_changed;
        is_drawn = !is_stale && tw_summarise_node(scope->loader, &node, &summary, true);
        for (guint i = 0; !is_drawn && i < node.children->len; i++) {
            offer(drawing, &g_array_index(node.children, struct tw_ref, i));
        }
        tw_node_clear(&node);
    }
    for (uint32_t i = 0; is_drawn && i < summary.rows[0].count; i++) {
        add_item(drawing, &summary.rows[0].items[i], ref->bounds.first_serial);
    }
    tw_summary_clear(&summary);
}

static void start_drawing(struct drawing *drawing, uint32_t row, int64_t resolution_ns)
{
    const struct tw_scope *scope = &drawing->scope;
    drawing->row = row;
    if (resolution_ns > 0) {
        uint64_t ticks = tw_clock_ticks_in(scope->run->run->ticks_per_second, resolution_ns);
        drawing->grain = MIN(ticks, UINT64_MAX - 1) + 1;
    }
    drawing->merge = tw_merge_new(scope->query, load, drawing);
    const struct tw_ref *ref;
    for (uint32_t i = 0; (ref = tw_view_ref(scope->view, i)) != NULL; i++) {
        offer(drawing, ref);
    }
}

/* Give the next item, merged with those after it that fall in the same grain. An open span stays alone,
 * so that it is seen to be open. */
static bool draw(struct drawing *drawing, struct tw_item *item)
{
    *item = drawing->next;
    drawing->next.count = 0;
    for (const struct tw_item *later; (later = tw_merge_next(drawing->merge)) != NULL;) {
        bool has_open = drawing->row >= TW_ROW_SPANS && (later->spans.open || item->spans.open);
        if (item->count == 0) {
            *item = *later;
        } else if (has_open || !tw_item_absorb(drawing->row, item, later, drawing->grain)) {
            drawing->next = *later;
            break;
        }
    }
    return item->count > 0;
}

static bool end_drawing(struct drawing *drawing, struct tw_error *err)
{
    tw_merge_free(drawing->merge);
    return tw_query_goes_on(drawing->scope.query, err);
}

static int64_t ns_of(const struct drawing *drawing, uint64_t tick)
{
    return tw_clock_ns(drawing->scope.run, tick);
}

bool tw_query_spans(const struct tw_query *query, tw_id track, uint32_t depth, int64_t resolution_ns,
                    tw_span_visitor *visit, void *context, struct tw_error *err)
{
    struct drawing drawing = {0};
    if (depth >= TW_MAX_DEPTH || !tw_scope_of_track(query, track, &drawing.scope)) {
        return true;
    }
    start_drawing(&drawing, TW_ROW_SPANS + depth, resolution_ns);
    if (depth < drawing.scope.view->open_count) {
        struct tw_item open = tw_scope_open_item(&drawing.scope, depth);
        add_item(&drawing, &open, UINT64_MAX);
    }
    for (struct tw_item item; draw(&drawing, &item);) {
        struct tw_span_item span = tw_scope_span_item(&drawing.scope, &item);
        visit(context, &span);
    }
    return end_drawing(&drawing, err);
}

static bool note_time(void *context, const struct tw_event_item *item)
{
    *(int64_t *)context = item->time_ns;
    return false;
}

/* Widen a range to take in the nearest sample on each side. */
static bool reach_neighbours(struct tw_query *query, tw_id track, struct tw_error *err)
{
    struct tw_query before = {query->snapshot, INT64_MIN, query->start_ns, query->cancel};
    struct tw_query after = {query->snapshot, query->end_ns, INT64_MAX, query->cancel};
    struct tw_event_filter forwards = {.track = track, .kinds = 1u << TW_EVENT_COUNTER};
    struct tw_event_filter backwards = {.track = track, .kinds = 1u << TW_EVENT_COUNTER, .backwards = true};
    int64_t next_ns = INT64_MAX;
    if (!tw_query_events(&before, &backwards, note_time, &query->start_ns, err) ||
        !tw_query_events(&after, &forwards, note_time, &next_ns, err)) {
        return false;
    }
    query->end_ns = next_ns != INT64_MAX ? next_ns + 1 : query->end_ns;
    return true;
}

bool tw_query_counter(const struct tw_query *query, tw_id track, int64_t resolution_ns,
                      tw_counter_visitor *visit, void *context, struct tw_error *err)
{
    struct tw_query wider = *query;
    struct drawing drawing = {0};
    if (track != 0 && !reach_neighbours(&wider, track, err)) {
        return false;
    }
    if (!tw_scope_of_track(&wider, track, &drawing.scope)) {
        return true;
    }
    start_drawing(&drawing, TW_ROW_SAMPLES, resolution_ns);
    for (struct tw_item item; draw(&drawing, &item);) {
        visit(context,
              &(struct tw_counter_item){ns_of(&drawing, item.start), ns_of(&drawing, item.end), item.count,
                                        item.samples.min, item.samples.max, item.samples.last});
    }
    return end_drawing(&drawing, err);
}

bool tw_query_marks(const struct tw_query *query, tw_id track, int64_t resolution_ns, tw_mark_visitor *visit,
                    void *context, struct tw_error *err)
{
    struct drawing drawing = {0};
    if (!tw_scope_of_track(query, track, &drawing.scope)) {
        return true;
    }
    start_drawing(&drawing, TW_ROW_MARKS, resolution_ns);
    for (struct tw_item item; draw(&drawing, &item);) {
        visit(context, &(struct tw_mark_item){ns_of(&drawing, item.start), ns_of(&drawing, item.end),
                                              item.count, item.marks.level});
    }
    return end_drawing(&drawing, err);
}

bool tw_query_gaps(const struct tw_query *query, tw_id run, int64_t resolution_ns, tw_gap_visitor *visit,
                   void *context, struct tw_error *err)
{
    struct drawing drawing = {0};
    if (!tw_scope_of_gaps(query, run, &drawing.scope)) {
        return true;
    }
    start_drawing(&drawing, TW_ROW_GAPS, resolution_ns);
    g_autoptr(GArray) damage = tw_damage_gaps(drawing.scope.loader->damage, run);
    for (guint i = 0; i < damage->len; i++) {
        const struct tw_gap *gap = &g_array_index(damage, struct tw_gap, i);
        add_item(&drawing,
                 &(struct tw_item){gap->start, gap->end, 1, .gaps = {gap->lost, gap->offset, gap->cause}},
                 UINT64_MAX);
    }
    for (struct tw_item item; draw(&drawing, &item);) {
        visit(context, &(struct tw_gap_item){ns_of(&drawing, item.start), ns_of(&drawing, item.end),
                                             item.count, item.gaps.lost, item.gaps.offset, item.gaps.cause});
    }
    return end_drawing(&drawing, err);
}
