/* One span, with the events that began and ended it. */
#include "analysis/events.h"
#include "store/clock.h"

struct choice {
    struct tw_scope scope;
    uint32_t depth;
    struct tw_item item; /* has a count of 0 until a span is found */
    struct tw_open_span opened;
    struct tw_event begin, end;
    GByteArray *begin_args, *end_args;
};

static struct tw_event keep_event(GByteArray *args, struct tw_event event)
{
    if (event.args_size > 0) {
        g_byte_array_append(g_byte_array_set_size(args, 0), event.args, event.args_size);
    }
    event.args = args->data;
    return event;
}

/* One that starts at the time beats one that covers it; of those alike, the longest is the one seen. */
static bool is_better(const struct choice *choice, const struct tw_item *item)
{
    const struct tw_range *range = &choice->scope.range;
    if (!tw_range_overlaps(range, item->start, item->end)) {
        return false;
    }
    bool starts_here = item->start >= range->from;
    if (choice->item.count == 0 || starts_here != (choice->item.start >= range->from)) {
        return choice->item.count == 0 || starts_here;
    }
    return item->spans.longest > choice->item.spans.longest;
}

static void consider(void *context, const struct tw_span *span, const struct tw_record *closing)
{
    struct choice *choice = context;
    struct tw_item item = tw_span_item_of(span);
    if (span->depth == choice->depth && is_better(choice, &item)) {
        choice->item = item;
        choice->opened = *span->opened;
        choice->end = keep_event(choice->end_args, tw_scope_event(&choice->scope, closing));
    }
}

static void consider_open(struct choice *choice)
{
    const struct tw_stream_view *view = choice->scope.view;
    if (choice->depth >= view->open_count) {
        return;
    }
    struct tw_item item = tw_scope_open_item(&choice->scope, choice->depth);
    if (is_better(choice, &item)) {
        choice->item = item;
        choice->opened = view->open[choice->depth];
        if (choice->depth + 1 < view->open_count) {
            choice->opened.nested += tw_scope_open_item(&choice->scope, choice->depth + 1).spans.longest;
        }
    }
}

static bool keep_begin(void *context, const struct tw_event_item *item)
{
    struct choice *choice = context;
    choice->begin = keep_event(choice->begin_args, item->event);
    return false;
}

bool tw_query_span_detail(const struct tw_query *query, tw_id track, uint32_t depth, tw_detail_visitor *visit,
                          void *context, struct tw_error *err)
{
    g_autoptr(GByteArray) begin_args = g_byte_array_new();
    g_autoptr(GByteArray) end_args = g_byte_array_new();
    struct choice choice = {.depth = depth, .begin_args = begin_args, .end_args = end_args};
    struct tw_query instant = *query;
    instant.end_ns = MIN(query->start_ns, INT64_MAX - 1) + 1;
    if (!tw_scope_of_track(&instant, track, &choice.scope)) {
        return true;
    }
    if (!tw_scope_scan_spans(&choice.scope, consider, &choice, err)) {
        return false;
    }
    consider_open(&choice);
    if (choice.item.count == 0) {
        return true;
    }

    /* If the begin event is in a damaged chunk, all but its arguments is still known. */
    const struct tw_open_span *opened = &choice.opened;
    choice.begin = (struct tw_event){.time = opened->start, .track = track, .kind = opened->kind};
    choice.begin.site = opened->kind != TW_EVENT_SWITCH ? opened->label : 0;
    if (!tw_scope_find_event(&choice.scope, opened->start, opened->serial, keep_begin, &choice, err)) {
        return false;
    }

    uint64_t rate = choice.scope.run->run->ticks_per_second;
    visit(context, &(struct tw_span_detail){
                       .span = tw_scope_span_item(&choice.scope, &choice.item),
                       .self_ns = tw_clock_duration(rate, choice.item.spans.longest - opened->nested),
                       .begin = &choice.begin,
                       .end = choice.item.spans.incomplete ? NULL : &choice.end,
                   });
    return true;
}
