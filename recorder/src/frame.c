#include "../include/tracewire/config.h"

#if TW_ENABLED
#include "frame.h"
#include "reader.h"

#define LONGEST_PLAIN_ZONE (TW_WIRE_NUMBER_SIZE + 3)
#define LONGEST_RECORD(words) (TW_WIRE_NUMBER_SIZE + 1 + 1 + 3 + TW_WIRE_NUMBER_SIZE * (words))
#define LONGEST_HEADER (1 + 1 + TW_WIRE_NUMBER_SIZE * (TW_FIELD_COUNT - 1))
_Static_assert(LONGEST_HEADER + LONGEST_RECORD(TW_WIRE_MAX_WORDS) <= TW__FRAME_FULL,
               "any record fits a frame");

struct tw__frame tw__frame;

/* Seven bits to a byte, lowest first. The last byte holds its bits plus one, so no byte is zero. */
static inline uint8_t *put(uint8_t *out, uint32_t value)
{
    while (value >= 0x7f) {
        *out++ = (uint8_t)(value | 0x80);
        value >>= 7;
    }
    *out++ = (uint8_t)(value + 1);
    return out;
}

__attribute__((noinline)) static void append(uint32_t value)
{
    tw__frame.end = put(tw__frame.end, value);
}

static uint64_t time_so_far(void)
{
    return (uint64_t)tw__frame.field[TW_FIELD_TIME_HIGH] << 32 | tw__frame.field[TW_FIELD_TIME_LOW];
}

static void set_time(uint64_t time)
{
    tw__frame.field[TW_FIELD_TIME_LOW] = (uint32_t)time;
    tw__frame.field[TW_FIELD_TIME_HIGH] = (uint32_t)(time >> 32);
}

TW__INLINE uint32_t ticks_until(uint32_t stamp, uint64_t time)
{
    return (tw__upwards(stamp) - (uint32_t)time) & TW__TIME_MASK;
}

/* Move the time on to a record's, and return the step. */
static uint32_t advance(uint32_t stamp)
{
    uint32_t delta = ticks_until(stamp, time_so_far());
    set_time(time_so_far() + delta);
    return delta;
}

static void open_frame(void)
{
    uint32_t *field = tw__frame.field;
    tw__frame.bytes[0] = 0; /* ends whatever else was on the line, such as a boot banner */
    tw__frame.end = tw__frame.bytes + 1;
    tw__frame.opened = field[TW_FIELD_TIME_LOW];
    for (uint32_t i = 0; i < TW_FIELD_COUNT; i++) {
        append(field[i]);
    }
    field[TW_FIELD_SEQUENCE]++;
    field[TW_FIELD_CONTEXT] &= ~(TW_CONTEXT_GAP | TW_CONTEXT_CLOCK_GAP);
}

uint32_t tw__frame_seal(void)
{
    uint8_t *out = tw__frame.end;
    out[0] = out[1] = out[2] = 0;
    uint32_t crc = TW_WIRE_CRC_START;
    const uint32_t *word = tw__frame.words;
    do {
        crc = tw_wire_crc(crc, *word++);
    } while ((const uint8_t *)word < out);

    for (uint32_t i = 0; i < TW_WIRE_CRC_SIZE; i++, crc >>= 7) {
        *out++ = (uint8_t)(crc | 0x80);
    }
    *out++ = 0;
    tw__frame.end = NULL;
    return (uint32_t)(out - tw__frame.bytes);
}

/* The common case, with everything in registers. Stops at any other record, or when the frame is full. */
__attribute__((noinline)) static void pack_plain_zones(void)
{
    volatile uint32_t *at = tw__reader.at;
    volatile uint32_t *const last = tw__reader.limit + 2;
    uint8_t *out = tw__frame.end;
    uint64_t time = time_so_far();

    while (at >= last && out <= tw__frame.bytes + TW__FRAME_FULL - LONGEST_PLAIN_ZONE) {
        uint32_t stamp = at[-2]; /* first: if it is committed, the header is there too */
        uint32_t header = at[-1];
        if (stamp < TW__COMMITTED || header >= TW__HEADER(1, 0, 0)) {
            break;
        }
        *--at = 0;
        *--at = 0;

        uint32_t delta = ticks_until(stamp, time);
        time += delta;
        if (header == TW__ZONE_END_HEADER) {
            out = put(out, delta << 1 | 1);
        } else {
            out = put(put(out, delta << 1), header);
        }
    }

    tw__frame.field[TW_FIELD_EVENTS] += (uint32_t)(tw__reader.at - at) / 2;
    tw__reader.at = at;
    tw__frame.end = out;
    set_time(time);
}

/* Deltas are right only between records less than a wrap apart, so a sync checks them against the wraps
 * that tw_tick() counted. Fewer means that records are missing, and more that tw_tick() was. */
static void apply_sync(uint32_t header, uint32_t stamp, const volatile uint32_t *words)
{
    uint32_t *field = tw__frame.field;
    uint32_t context = (header & 0xffff) | (field[TW_FIELD_CONTEXT] & TW_CONTEXT_GAP);
    field[TW_FIELD_LOST] = words[TW__SYNC_LOST];
    field[TW_FIELD_THREAD] = words[TW__SYNC_THREAD];

    advance(stamp);
    uint32_t counted = words[TW__SYNC_QUARTERS] + tw__frame.quarters_ahead;
    int32_t ahead = (int32_t)((uint32_t)(time_so_far() >> TW__QUARTER_SHIFT) - counted) & ~3;
    if (ahead < 0) {
        set_time(time_so_far() + ((uint64_t)(uint32_t)-ahead << TW__QUARTER_SHIFT));
        context |= TW_CONTEXT_GAP;
    } else if (ahead > 0) {
        tw__frame.quarters_ahead += (uint32_t)ahead;
        context |= TW_CONTEXT_CLOCK_GAP;
    }
    field[TW_FIELD_CONTEXT] = context;
}

static void pack_other(uint32_t header, uint32_t stamp, const volatile uint32_t *words)
{
    uint32_t *field = tw__frame.field;
    uint32_t tag = tw__tag_of(header);
    uint32_t count = tw__words_of(header);
    uint32_t value = header & 0xffff;

    append(advance(stamp) << 1);
    append(tag);
    if (tag >= TW_TAG_FIRST_LONG) {
        append(count);
    }
    if (tag == TW_TAG_SWITCH) {
        field[TW_FIELD_THREAD] = words[0];
        field[TW_FIELD_CONTEXT] &= ~TW_CONTEXT_NO_THREAD;
    } else {
        append(value);
    }
    for (uint32_t i = 0; i < count; i++) {
        append(words[i]);
    }

    if (tag <= TW_TAG_IRQ_EXIT) {
        uint32_t depth = ((value >> TW_IRQ_LEVEL_SHIFT) + (tag == TW_TAG_IRQ_ENTER)) & TW_CONTEXT_DEPTH_MASK;
        uint32_t flags = field[TW_FIELD_CONTEXT] & ((1u << TW_CONTEXT_DEPTH_SHIFT) - 1);
        field[TW_FIELD_CONTEXT] = depth << TW_CONTEXT_DEPTH_SHIFT | flags;
    }
    field[TW_FIELD_EVENTS] += tag < TW_TAG_FIRST_UNCOUNTED;
}

bool tw__frame_pack(void)
{
    volatile uint32_t *at = tw__reader.at;
    uint32_t header = at[-1];
    uint32_t count = tw__words_of(header);
    bool sync = tw__tag_of(header) == TW__TAG_SYNC;

    /* Only a frame's header can tell of a gap or restate the context. */
    if (tw__frame.end == NULL) {
        if (sync) {
            apply_sync(header, at[-2], at - 2 - count);
        }
        open_frame();
    } else if (sync || (tw__frame.field[TW_FIELD_CONTEXT] & TW_CONTEXT_GAP) != 0 ||
               tw__frame.end + LONGEST_RECORD(count) > tw__frame.bytes + TW__FRAME_FULL) {
        return false;
    }

    if (header < TW__HEADER(1, 0, 0)) {
        pack_plain_zones();
        return true;
    }
    if (!sync) {
        pack_other(header, at[-2], at - 2 - count);
    }
    tw__reader.at = tw__reader_erase(at);
    return true;
}

#endif
