/* Nearly all items are begins and ends of zones whose sites are known. This shows them as zones.c would, in a
 * loop that calls nothing, and stops before any other. */
#include "decode/tracy/state.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

#define LONGEST_ITEM 17
#define LONGEST_STEP (UINT64_C(1) << 33)
#define MEDIUM_BIAS (UINT64_C(1) << 16)

struct cursor {
    const uint8_t *at;
    struct tw_event *event;
    int64_t since;  /* the client's ticks from its start */
    uint64_t depth; /* of the open zones inside the last that has notes */
};

/* The last four fields of an event, to be stored at once. */
typedef uint32_t tail __attribute__((vector_size(16)));

_Static_assert(offsetof(struct tw_event, args_size) + sizeof(tail) == sizeof(struct tw_event) &&
                   offsetof(struct tw_event, track) + 3 * sizeof(uint32_t) == sizeof(struct tw_event) &&
                   offsetof(struct tw_event, kind) + sizeof(uint32_t) == sizeof(struct tw_event),
               "args_size, track, site, kind");

static ALWAYS_INLINE void put_event(struct cursor *to, uint64_t step, double ns_per_tick, tail fields)
{
    to->since += (int64_t)step;
    to->event->time = (uint64_t)(int64_t)((double)to->since * ns_per_tick);
    memcpy((uint8_t *)to->event + offsetof(struct tw_event, args_size), &fields, sizeof fields);
}

static ALWAYS_INLINE bool read_step(const uint8_t *at, size_t size, uint64_t *step)
{
    *step = size == 2   ? (uint16_t)tw_tracy_u32(at + 1)
            : size == 4 ? tw_tracy_u32(at + 1) + MEDIUM_BIAS
                        : tw_tracy_u64(at + 1);
    return size < 8 || *step < INT32_MAX;
}

static ALWAYS_INLINE bool put_end(struct cursor *to, size_t size, double ns_per_tick, tail fields)
{
    uint64_t step;
    if (!read_step(to->at, size, &step) || to->depth == 0) {
        return false;
    }
    put_event(to, step, ns_per_tick, fields);
    to->depth--;
    to->at += 1 + size;
    return true;
}

static ALWAYS_INLINE bool put_begin(const struct tw_tracy_run *run, struct cursor *to, size_t size,
                                    double ns_per_tick, tail fields)
{
    uint64_t step;
    uint64_t location = tw_tracy_u64(to->at + 1 + size);
    size_t slot = tw_tracy_site_slot(location);
    if (!read_step(to->at, size, &step) || run->locations[slot] != location) {
        return false;
    }
    put_event(to, step, ns_per_tick, fields);
    to->event->site = run->sites[slot];
    to->depth++;
    to->at += 9 + size;
    return true;
}

/* From protocol 82 on, the forms with 32 and 16 bits follow the one with 64, which is then rare. */
static ALWAYS_INLINE void put_all(const struct tw_tracy_run *run, struct cursor *cursor, size_t count,
                                  tw_id track, const bool is_short)
{
    const uint8_t begin = is_short ? TW_TRACY_BEGIN_FROM_82 : TW_TRACY_BEGIN_TO_76;
    const uint8_t end = is_short ? TW_TRACY_END_FROM_82 : TW_TRACY_END_TO_76;
    const tail begins = {0, track, 0, TW_EVENT_ZONE_BEGIN};
    const tail ends = {0, track, 0, TW_EVENT_ZONE_END};
    const double ns_per_tick = run->welcome.ns_per_tick;
    struct cursor to = *cursor;
    const struct tw_event *last = to.event + count;
    bool goes_on;
    do {
        uint8_t type = *to.at;
        if (type == (is_short ? end + 2 : end)) {
            goes_on = put_end(&to, is_short ? 2 : 8, ns_per_tick, ends);
        } else if (type == (is_short ? begin + 2 : begin)) {
            goes_on = put_begin(run, &to, is_short ? 2 : 8, ns_per_tick, begins);
        } else if (is_short && type == end + 1) {
            goes_on = put_end(&to, 4, ns_per_tick, ends);
        } else {
            goes_on = is_short && type == begin + 1 && put_begin(run, &to, 4, ns_per_tick, begins);
        }
    } while (G_LIKELY(goes_on) && ++to.event != last);
    *cursor = to;
}

static __attribute__((noinline)) void put_batch(const struct tw_tracy_run *run, struct cursor *to,
                                                size_t count, tw_id track)
{
    if (run->dialect.protocol >= 82) {
        put_all(run, to, count, track, true);
    } else {
        put_all(run, to, count, track, false);
    }
}

const uint8_t *tw_tracy_show_plain(struct tw_tracy_run *run, const uint8_t *at, const uint8_t *end)
{
    struct tw_tracy_lane *lane = run->thread;
    uint8_t op = at < end ? run->dialect.layouts[*at].op : TW_TRACY_UNKNOWN;
    if ((op != TW_TRACY_BEGIN && op != TW_TRACY_END) || lane == NULL) {
        return at;
    }
    lane = lane->fiber != NULL ? lane->fiber : lane;
    uint64_t *clock = &run->clocks[TW_TRACY_BY_THREAD];
    struct cursor to = {at, NULL, (int64_t)(*clock - run->welcome.start), lane->depth - lane->noted_depth};
    if (lane->next_id != 0 || to.since < 0 || tw_tracy_ns(run, *clock) < lane->time) {
        return at;
    }

    /* As many at a time as surely fit the input, the batch and the range of times. */
    struct tw_batch *batch = &run->batch;
    for (size_t count;
         (count = MIN((size_t)(end - to.at) / LONGEST_ITEM, TW_BATCH_EVENTS - batch->count)) > 0 &&
         (uint64_t)to.since + TW_BATCH_EVENTS * LONGEST_STEP <= run->longest;) {
        struct tw_event *first = to.event = batch->events + batch->count;
        put_batch(run, &to, count, lane->track);
        size_t done = (size_t)(to.event - first);
        lane->time = done > 0 ? to.event[-1].time : lane->time;
        run->tally.events += done;
        if ((batch->count += done) == TW_BATCH_EVENTS) {
            tw_batch_flush(batch);
        }
        if (done < count) {
            break;
        }
    }
    *clock = (uint64_t)to.since + run->welcome.start;
    run->tally.last_tick = MAX(run->tally.last_tick, lane->time);
    lane->depth = lane->noted_depth + (uint32_t)to.depth;
    return to.at;
}

static ALWAYS_INLINE const uint8_t *skip_all(const struct tw_tracy_run *run, const uint8_t *at,
                                             const uint8_t *end, const bool is_short)
{
    const size_t size = is_short ? 2 : 8;
    while (at < end) {
        if (*at == (is_short ? TW_TRACY_END_FROM_82 + 2 : TW_TRACY_END_TO_76)) {
            at += 1 + size;
            continue;
        }
        uint64_t location = tw_tracy_u64(at + 1 + size);
        if (*at != (is_short ? TW_TRACY_BEGIN_FROM_82 + 2 : TW_TRACY_BEGIN_TO_76) ||
            run->asked[tw_tracy_site_slot(location)] != location) {
            break;
        }
        at += 9 + size;
    }
    return at;
}

const uint8_t *tw_tracy_skip_plain(const struct tw_tracy_run *run, const uint8_t *at, const uint8_t *end)
{
    if (end - at <= LONGEST_ITEM) {
        return at;
    }
    return run->dialect.protocol >= 82 ? skip_all(run, at, end - LONGEST_ITEM, true)
                                       : skip_all(run, at, end - LONGEST_ITEM, false);
}
