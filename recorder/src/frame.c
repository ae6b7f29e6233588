#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__STREAMS
#include "frame.h"
#include "orphans.h"
#include "reader.h"

/* A record of no words may start up to here, leaving room for itself, the CRC and the closing zero. */
#define LAST_START (TW_FRAME_SIZE - (TW_WIRE_NUMBER_SIZE + 1 + 1 + 3) - TW_WIRE_CRC_SIZE - 1)
#define LONGEST_HEADER (1 + 1 + 3 + 2 + TW_WIRE_NUMBER_SIZE * (TW_FIELD_COUNT - 3))
_Static_assert(LONGEST_HEADER + TW_WIRE_NUMBER_SIZE * TW_WIRE_MAX_WORDS <= LAST_START, "any record fits");

_Static_assert(sizeof(struct tw__header) == 4 * (TW_FIELD_COUNT - TW_FIELD_SEQUENCE), "all of the fields");

/* Seven bits to a byte, lowest first. The last byte holds its bits plus one, so no byte is zero. */
static inline uint8_t *put(uint8_t *out, uint32_t value)
{
    if (__builtin_expect(value >= 0x7f, 1)) {
        do {
            *out++ = (uint8_t)(value | ~0x7fu);
            value >>= 7;
        } while (__builtin_expect(value >= 0x7f, 0));
    }
    *out++ = (uint8_t)(value + 1);
    return out;
}

__attribute__((noinline)) uint8_t *tw__frame_put(uint8_t *out, const volatile uint32_t *words, uint32_t count)
{
    while (count-- > 0) {
        out = put(out, *words++);
    }
    return out;
}

void tw__frame_start(struct tw__state *state, uint32_t firmware)
{
    /* The first byte stays zero. It ends whatever else was on the line, such as a boot banner. */
    state->bytes[1] = TW_WIRE_VERSION + 1;
    state->after_constants = put(put(state->bytes + 2, firmware), state->clock_hz);
}

uint8_t *tw__frame_add_crc(const uint32_t *words, uint8_t *end)
{
    end[0] = end[1] = end[2] = end[TW_WIRE_CRC_SIZE] = 0;
    uint32_t crc = tw__crc(words, end);
    for (uint32_t i = 0; i < TW_WIRE_CRC_SIZE; i++, crc >>= 7) {
        end[i] = (uint8_t)(crc | 0x80);
    }
    return end + TW_WIRE_CRC_SIZE + 1;
}

/* Only a frame's header can tell of a gap or restate the context, so a sync becomes one. */
TW__INLINE void open_frame(struct tw__state *state, uint32_t header)
{
    volatile uint32_t *at = state->at;
    if (tw__tag_of(header) == TW__TAG_SYNC) {
        state->next.flags |= TW_CONTROL || TW__LANE_COUNT > 1 ? (uint16_t)header : (uint8_t)header;
        state->next.clock = tw__upwards(at[-2]);
        tw__copy_context(&state->next.context, (const volatile struct tw__context *)(at - 2) - 1);
        state->at = tw__reader_erase(at);
    }

    state->opened = state->next.clock;
    state->end = tw__frame_put(state->after_constants, state->next_words, TW_FIELD_COUNT - TW_FIELD_SEQUENCE);
    state->next.sequence++;
    state->next.flags = tw__flags_of(state);
}

/* Twice the ticks from one reading of the clock to the next, which is how a record starts. */
TW__INLINE uint32_t lead_of(uint32_t clock, uint32_t stamp)
{
    return ((tw__upwards(stamp) - clock) & TW__TIME_MASK) << 1;
}

TW__INLINE bool record_fits_below(const volatile uint32_t *at)
{
    return ((uint32_t)at & (TW__OFFSET_MASK - 7)) != 0;
}

/* The common case, with everything in registers. It stops at any other record, at free space, which is
 * zero, at the end of the block, and when the frame is full. */
TW__INLINE void pack_plain_zones(struct tw__state *state)
{
    volatile uint32_t *at = state->at;
    uint8_t *out = state->end;
    uint32_t clock = state->next.clock;
    do {
        uint32_t stamp, header;
        if (tw__arch_load_record(at, &stamp, &header) >= TW__HEADER(1, 0, 0)) {
            break;
        }
        tw__arch_zero_record(at);
        at -= 2;

        uint32_t value = lead_of(clock, stamp);
        clock = tw__upwards(stamp);
        if (header == TW__ZONE_END_HEADER) {
            out = put(out, value + 1);
        } else {
            out = put(put(out, value), header);
        }
    } while (record_fits_below(at) && out <= state->bytes + LAST_START);

    state->next.events += ((uint32_t)state->at - (uint32_t)at) / 8;
    state->next.clock = clock;
    state->at = at;
    state->end = out;
}

TW__INLINE void pack_other(struct tw__state *state, uint32_t header)
{
    volatile uint32_t *at = state->at;
    uint32_t tag = tw__tag_of(header);
    uint32_t count = tw__words_of(header);
    uint32_t value = header & 0xffff;
    uint32_t stamp = at[-2];

    uint8_t *out = put(state->end, lead_of(state->next.clock, stamp));
    state->next.clock = tw__upwards(stamp);
    *out++ = (uint8_t)(tag + 1);
    if (tag >= TW_TAG_FIRST_LONG) {
        *out++ = (uint8_t)(count + 1);
    }
    if (tag == TW_TAG_SWITCH) {
        state->next.context.thread = at[-3];
    } else {
        out = put(out, value);
    }
    if (tag <= TW_TAG_IRQ_EXIT) {
        state->next.context.depth = (value >> TW_IRQ_LEVEL_SHIFT) + TW_TAG_IRQ_EXIT - tag;
    }
    if (TW_RTOS && tag == TW_TAG_THREAD_NAME && count == 2 && at[-3] == 0) {
        tw__orphans_bury(state, at[-4]);
    }
    state->next.events += tag < TW_TAG_FIRST_UNCOUNTED;
    state->end = tw__frame_put(out, at - 2 - count, count);
    state->at = tw__reader_erase(at);
}

bool tw__frame_pack(struct tw__state *state)
{
    do {
        tw__fence();
        uint32_t header = state->at[-1];
        if (state->end == NULL) {
            open_frame(state, header);
        } else if (tw__tag_of(header) == TW__TAG_SYNC ||
                   state->end + TW_WIRE_NUMBER_SIZE * tw__words_of(header) > state->bytes + LAST_START) {
            return false;
        } else if (header < TW__HEADER(1, 0, 0)) {
            pack_plain_zones(state);
        } else {
            pack_other(state, header);
        }
    } while (record_fits_below(state->at) && state->at[-2] >= TW__COMMITTED);
    return true;
}

#endif
