#include "decode/native/continuity.h"

#include <string.h>

/* The totals wrap, so one has gone back if it is less than half their range behind. */
static int32_t growth(const struct tw_native_continuity *last, const uint32_t *field,
                      enum tw_wire_field which)
{
    return (int32_t)(field[which] - last->expected[which]);
}

/* The first time, from the start of that quarter on, at which the clock had the header's reading. */
static uint64_t header_time(const uint32_t *field, uint64_t quarters)
{
    uint32_t bits = tw_native_clock_bits(field);
    uint64_t base = quarters << (bits - 2);
    return base + ((field[TW_FIELD_CLOCK] - base) & ((1ull << bits) - 1));
}

static bool same_run(const struct tw_native_continuity *last, const uint32_t *field)
{
    static const enum tw_wire_field constants[] = {TW_FIELD_VERSION, TW_FIELD_FIRMWARE, TW_FIELD_CLOCK_HZ};
    static const enum tw_wire_field totals[] = {TW_FIELD_SEQUENCE, TW_FIELD_EVENTS, TW_FIELD_LOST,
                                                TW_FIELD_QUARTERS};
    bool same = tw_native_clock_bits(field) == tw_native_clock_bits(last->expected);
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        same = same && growth(last, field, constants[i]) == 0;
    }
    for (size_t i = 0; i < sizeof totals / sizeof *totals; i++) {
        same = same && growth(last, field, totals[i]) >= 0;
    }
    if (!same || growth(last, field, TW_FIELD_SEQUENCE) == 0) {
        return same && growth(last, field, TW_FIELD_EVENTS) == 0;
    }
    uint64_t quarters = last->quarters + (uint64_t)growth(last, field, TW_FIELD_QUARTERS);
    return field[TW_FIELD_SEQUENCE] != 0 && header_time(field, quarters) >= last->last_tick;
}

static struct tw_native_step begin(struct tw_native_continuity *last, struct tw_native_frame *frame)
{
    const uint32_t *field = frame->field;
    last->quarters = field[TW_FIELD_QUARTERS];
    tw_native_frame_place(frame, header_time(field, last->quarters));

    bool from_boot = field[TW_FIELD_SEQUENCE] == 0;
    bool began_stopped = (field[TW_FIELD_FLAGS] & TW_FLAG_STOPPED) != 0 && field[TW_FIELD_LOST] == 0;
    struct tw_gap gap = {
        .cause = !from_boot      ? TW_GAP_JOINED
                 : began_stopped ? TW_GAP_STOPPED
                                 : TW_GAP_DROPPED,
        .start = frame->start,
        .end = frame->start,
        .lost = from_boot ? field[TW_FIELD_LOST] : 0,
    };
    return (struct tw_native_step){
        .new_run = true, .has_gap = !from_boot || began_stopped || gap.lost > 0, .gap = gap};
}

static struct tw_native_step go_on(struct tw_native_continuity *last, struct tw_native_frame *frame)
{
    const uint32_t *field = frame->field;
    uint32_t bits = tw_native_clock_bits(field);
    last->quarters += (uint64_t)growth(last, field, TW_FIELD_QUARTERS);

    /* The deltas have outrun the count of wraps: tw_tick() was not called for a whole one. */
    uint64_t start = header_time(field, last->quarters);
    bool lapsed = start < last->last_tick;
    if (lapsed) {
        last->quarters += 4 * (((last->last_tick - start - 1) >> bits) + 1);
    }
    tw_native_frame_place(frame, header_time(field, last->quarters));

    struct tw_gap gap = {
        .cause = TW_GAP_DROPPED,
        .start = last->last_tick,
        .end = frame->start,
        .lost = (uint64_t)growth(last, field, TW_FIELD_LOST) + (uint64_t)growth(last, field, TW_FIELD_EVENTS),
    };
    bool dropped = (field[TW_FIELD_FLAGS] & TW_FLAG_GAP) != 0;
    if (growth(last, field, TW_FIELD_SEQUENCE) != 0) {
        gap.cause = TW_GAP_LINK;
    } else if (!lapsed && gap.lost == 0 && (field[TW_FIELD_FLAGS] & TW_FLAG_STOPPED) != 0) {
        gap.cause = TW_GAP_STOPPED;
    } else if (lapsed || (!dropped && (gap.end - gap.start) >> bits != 0)) {
        gap.cause = TW_GAP_CLOCK;
    }

    /* After a skipped record the header has the time of the one before, and it lies up to the one after. A
     * lane in which no thread runs has the same thread, but a time of its own. */
    bool has_own_time = gap.end > gap.start && (gap.cause == TW_GAP_DROPPED || gap.cause == TW_GAP_STOPPED);
    if (field[TW_FIELD_THREAD] == TW_UNKNOWN_THREAD && frame->record_count > 0 && !has_own_time) {
        gap.end = frame->records[0].time;
    }

    /* A total that grows without a gap counts a record whose gap was shown earlier. */
    return (struct tw_native_step){.has_gap = dropped || gap.cause != TW_GAP_DROPPED, .gap = gap};
}

uint64_t tw_native_status_time(const struct tw_native_continuity *last, const uint32_t *status)
{
    return header_time(status, last->quarters + (uint64_t)growth(last, status, TW_FIELD_QUARTERS));
}

struct tw_native_step tw_native_follow(struct tw_native_continuity *last, struct tw_native_frame *frame)
{
    struct tw_native_step step = same_run(last, frame->field) ? go_on(last, frame) : begin(last, frame);
    memcpy(last->expected, frame->field, sizeof last->expected);
    last->expected[TW_FIELD_SEQUENCE]++;
    last->expected[TW_FIELD_EVENTS] += frame->event_count;
    last->last_tick = frame->end;
    return step;
}
