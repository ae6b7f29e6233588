/* Nearly all events are the two ends of a zone without arguments, one after another on one track. This does
 * to them just what stream.c would, in a loop that calls nothing. It stops before any event for which
 * something would have to grow, be copied or set a record, and leaves that one to stream.c. */
#include "index/writer.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

#define LATEST (UINT64_MAX / 2) /* so that a step back cannot pass for a short one forward */
#define LEVELS 32

_Static_assert(TW_EVENT_ZONE_BEGIN == 0, "a begin is told by its site alone");

static ALWAYS_INLINE uint64_t pair(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

/* What the loop keeps of one depth: the open span, and the last item of its row in the running summary. */
struct level {
    uint64_t start, nested;
    const struct tw_event *begin; /* NULL if it was open before the loop */
    const struct tw_durations_site *site;
    uint64_t merge_before; /* a span that ends by then joins the item */
    struct tw_item *item;
    struct tw_row *row;
};

struct loop {
    const struct tw_event *event, *last;
    struct level *top; /* one past the innermost */
    uint8_t *ops, *times;
    uint64_t time;
    int64_t site;

    const struct tw_durations_site *sites;
    uint64_t plain, end, site_count, ticks_per_second, grain;
    struct level levels[1 + LEVELS]; /* the first only takes the time nested in it */
    struct level *ceiling;
    struct tw_item unused; /* these two stand in while there is no running summary */
    struct tw_row no_row;
};

/* The entry, if it can take this duration by adding alone. A span that began in the loop is later than the
 * slowest, which therefore stays if they are equal. */
static ALWAYS_INLINE struct tw_durations_entry *entry_for(const struct loop *loop, const struct level *span,
                                                          uint64_t ticks)
{
    struct tw_durations_entry *entry = span->site->recent;
    return entry->plain_rate == loop->ticks_per_second && ticks >= entry->min &&
                   (G_LIKELY(ticks < entry->max) || (ticks == entry->max && span->begin != NULL))
               ? entry
               : NULL;
}

static ALWAYS_INLINE void set_longest(const struct loop *loop, struct tw_item *item, const struct level *span,
                                      uint64_t ticks)
{
    item->spans.longest_start = span->start;
    item->spans.longest = ticks;
    item->spans.label = (tw_id)(span->site - loop->sites);
    item->spans.incomplete = item->spans.open = false;
}

/* As tw_summary_add_span, for a span that is later than all of its row. */
static ALWAYS_INLINE bool summarise(const struct loop *loop, struct level *span, uint64_t end, uint64_t ticks)
{
    struct tw_item *item = span->item;
    if (G_LIKELY(end < span->merge_before)) {
        item->end = end;
        item->count++;
        item->spans.busy += ticks;
        if (G_UNLIKELY(ticks > item->spans.longest)) {
            set_longest(loop, item, span, ticks);
        }
        return true;
    }
    if (span->row->count == span->row->capacity) {
        return false;
    }
    span->item = item = &span->row->items[span->row->count++];
    span->merge_before = span->start + loop->grain;
    item->start = span->start;
    item->end = end;
    item->count = 1;
    item->spans.busy = ticks;
    set_longest(loop, item, span, ticks);
    return true;
}

static ALWAYS_INLINE uint8_t *put_step(uint8_t *at, uint64_t step)
{
    if (step < 0x80) {
        *at = (uint8_t)step;
        return at + 1;
    }
    if (G_LIKELY(step < 0x4000)) {
        uint16_t bytes = GUINT16_TO_LE((uint16_t)(step + (step & 0x3f80) + 0x80));
        return mempcpy(at, &bytes, sizeof bytes);
    }
    return tw_varint_put(at, step);
}

static __attribute__((noinline)) void run_loop(struct loop *loop)
{
    const struct tw_event *event = loop->event;
    struct level *top = loop->top;
    uint8_t *ops = loop->ops;
    uint8_t *times = loop->times;
    uint64_t time = loop->time;
    do {
        uint64_t now = event->time;
        uint64_t step = now - time;
        if (pair(event->args_size, event->track) != loop->plain ||
            (step >= 0x80 && (now < time || now > LATEST))) {
            break;
        }
        uint8_t *after_step = put_step(times, step); /* it counts only once the event is taken */
        uint64_t what = pair(event->site, event->kind);
        if (what - 1 < loop->site_count) {
            if (top == loop->ceiling) {
                break;
            }
            top->start = now;
            top->nested = 0;
            top->begin = event;
            top->site = &loop->sites[what];
            top++;
            *ops = TW_EVENT_ZONE_BEGIN | TW_OP_SITE;
            ops = put_step(ops + 1, tw_zigzag((int64_t)what - loop->site));
            loop->site = (int64_t)what;
        } else {
            struct level *span = top - 1;
            uint64_t ticks = now - span->start;
            struct tw_durations_entry *entry = what == loop->end ? entry_for(loop, span, ticks) : NULL;
            if (entry == NULL || !summarise(loop, span, now, ticks)) {
                break;
            }
            entry->count++;
            entry->total += ticks;
            entry->buckets[tw_bucket_of(ticks) - entry->first_bucket]++;
            span[-1].nested += ticks;
            entry->self += ticks - span->nested;
            top = span;
            *ops++ = TW_EVENT_ZONE_END;
        }
        times = after_step;
        time = now;
    } while (++event != loop->last);
    loop->event = event;
    loop->top = top;
    loop->ops = ops;
    loop->times = times;
    loop->time = time;
}

/* The loop closes only zones that lie within the block's reach, and that the statistics have a place for. */
static uint32_t floor_of(const struct tw_stream *stream)
{
    uint32_t floor = stream->stack.depth;
    for (; floor > 0 && stream->stack.depth - floor < LEVELS / 2; floor--) {
        const struct tw_open_span *span = &stream->stack.spans[floor - 1];
        if (span->kind != TW_EVENT_ZONE_BEGIN || span->start < stream->block.bounds.reach ||
            span->label >= stream->trace->durations.site_capacity) {
            break;
        }
    }
    return floor;
}

static void load_levels(struct loop *loop, const struct tw_stream *stream, uint32_t floor, uint32_t ceiling)
{
    /* A summary that lacks a row will be made anew. */
    bool summarises = stream->running.rows != NULL &&
                      stream->running.row_count >= TW_ROW_SPANS + stream->block.bounds.depth;
    loop->no_row = (struct tw_row){0};
    loop->unused = (struct tw_item){.spans.longest = UINT64_MAX};

    /* An end that finds nothing open stops the loop. */
    static const struct tw_durations_site no_entry = {0, &tw_durations_none};
    loop->levels[0] = (struct level){.site = &no_entry, .row = &loop->no_row};
    for (uint32_t depth = floor; depth < ceiling; depth++) {
        struct level *level = &loop->levels[1 + depth - floor];
        if (depth < stream->stack.depth) {
            const struct tw_open_span *span = &stream->stack.spans[depth];
            level->start = span->start;
            level->nested = span->nested;
            level->begin = NULL;
            level->site = &loop->sites[span->label];
        }
        level->item = &loop->unused;
        level->merge_before = summarises ? 0 : UINT64_MAX;
        level->row = summarises ? &stream->running.rows[TW_ROW_SPANS + depth] : &loop->no_row;
        if (level->row->count > 0) {
            level->item = &level->row->items[level->row->count - 1];
            level->merge_before = level->item->start + loop->grain;
        }
    }
    loop->top = &loop->levels[1 + stream->stack.depth - floor];
    loop->ceiling = &loop->levels[1 + ceiling - floor];
}

static void store_levels(const struct loop *loop, struct tw_stream *stream, uint32_t floor,
                         const struct tw_event *events)
{
    struct tw_open_span *span = &stream->stack.spans[floor];
    if (floor > 0) {
        span[-1].nested += loop->levels[0].nested;
    }
    for (const struct level *level = &loop->levels[1]; level < loop->top; level++, span++) {
        if (level->begin != NULL) {
            uint64_t serial = stream->trace->next_serial + (uint64_t)(level->begin - events);
            *span = (struct tw_open_span){level->start, 0, serial, (tw_id)(level->site - loop->sites),
                                          TW_EVENT_ZONE_BEGIN};
        }
        span->nested = level->nested;
    }
    stream->stack.depth = (uint32_t)(span - stream->stack.spans);
}

size_t tw_stream_add_plain(struct tw_stream *stream, const struct tw_event *events, size_t count)
{
    struct tw_trace *trace = stream->trace;
    struct tw_block_builder *block = &stream->block;
    const uint32_t both = 1U << TW_EVENT_ZONE_BEGIN | 1U << TW_EVENT_ZONE_END;
    uint32_t ceiling = MIN(stream->stack.capacity, block->bounds.depth);
    if (block->room == 0 || (block->bounds.kinds & both) != both || stream->stack.depth > ceiling ||
        stream->in_order_to != UINT64_MAX || block->bounds.last > LATEST || stream->running.grain > LATEST ||
        trace->durations.site_capacity == 0) {
        return 0;
    }

    struct loop loop;
    loop.event = events;
    loop.last = events + MIN(count, block->room);
    loop.ops = block->ops.at;
    loop.times = block->times.at;
    loop.time = block->time;
    loop.site = block->site;
    loop.sites = trace->durations.sites;
    loop.plain = pair(0, tw_stream_owner(stream->id));
    loop.end = pair(0, TW_EVENT_ZONE_END);
    loop.site_count = MIN(trace->catalog.sites.count, trace->durations.site_capacity - 1);
    loop.ticks_per_second = stream->ticks_per_second;
    loop.grain = stream->running.grain;
    uint32_t floor = floor_of(stream);
    load_levels(&loop, stream, floor, MIN(ceiling, floor + LEVELS));
    run_loop(&loop);
    store_levels(&loop, stream, floor, events);

    count = (size_t)(loop.event - events);
    trace->next_serial += count;
    stream->time = block->time = loop.time;
    block->ops.at = loop.ops;
    block->times.at = loop.times;
    block->site = (tw_id)loop.site;
    block->room -= (uint32_t)count;
    block->bounds.count += count;
    block->bounds.last_serial += count;
    block->bounds.last = MAX(block->bounds.last, loop.time);
    return count;
}
