#include "../include/tracewire/config.h"

#if TW_ENABLED
#include "frame.h"
#include "reader.h"

/* A record of no words may start up to here, leaving room for itself, the CRC and the closing zero. */
#define LAST_START (TW_FRAME_SIZE - (TW_WIRE_NUMBER_SIZE + 1 + 1 + 3) - TW_WIRE_CRC_SIZE - 1)
#define LONGEST_HEADER (1 + 1 + 1 + 2 + TW_WIRE_NUMBER_SIZE * (TW_FIELD_COUNT - 3))
_Static_assert(LONGEST_HEADER + TW_WIRE_NUMBER_SIZE * TW_WIRE_MAX_WORDS <= LAST_START, "any record fits");

/* Seven bits to a byte, lowest first. The last byte holds its bits plus one, so no byte is zero. */
static inline uint8_t *put(uint8_t *out, uint32_t value)
{
    for (; value >= 0x7f; value >>= 7) {
        *out++ = (uint8_t)(value | ~0x7fu);
    }
    *out++ = (uint8_t)(value + 1);
    return out;
}

__attribute__((noinline)) static uint8_t *put_all(uint8_t *out, const volatile uint32_t *words,
                                                  uint32_t count)
{
    while (count-- > 0) {
        out = put(out, *words++);
    }
    return out;
}

uint32_t tw__crc(const uint32_t *words, const void *end)
{
    uint32_t crc = TW_WIRE_CRC_START;
    do {
        crc = tw_wire_crc(crc, *words++);
    } while ((const void *)words < end);
    return crc;
}

void tw__frame_seal(struct tw__state *state)
{
    uint8_t *out = state->end;
    out[0] = out[1] = out[2] = out[TW_WIRE_CRC_SIZE] = 0;
    state->end = out + TW_WIRE_CRC_SIZE + 1;
    state->unsent = state->bytes;

    uint32_t crc = tw__crc(state->words, out);
    for (uint32_t i = 0; i < TW_WIRE_CRC_SIZE; i++, crc >>= 7) {
        out[i] = (uint8_t)(crc | 0x80);
    }
}

/* Only a frame's header can tell of a gap or restate the context, so a sync becomes one. */
TW__INLINE void open_frame(struct tw__state *state)
{
    volatile uint32_t *at = state->at;
    uint32_t header = at[-1];
    if (tw__tag_of(header) == TW__TAG_SYNC) {
        state->field[TW_FIELD_FLAGS] |= (uint8_t)header;
        state->field[TW_FIELD_CLOCK] = tw__upwards(at[-2]);
        state->packed = ((const volatile struct tw__context *)(at - 2))[-1];
        state->at = tw__reader_erase(at);
    }

    /* The first byte stays zero. It ends whatever else was on the line, such as a boot banner. */
    state->opened = state->field[TW_FIELD_CLOCK];
    state->end = put_all(state->bytes + 1, state->field, TW_FIELD_COUNT);
    state->field[TW_FIELD_SEQUENCE]++;
    state->field[TW_FIELD_FLAGS] = TW__FLAGS;
}

/* Any record but a plain zone's. Returns NULL if it belongs in the next frame. */
__attribute__((noinline)) static uint8_t *put_record(struct tw__state *state, uint8_t *out, uint32_t lead,
                                                     volatile uint32_t *end)
{
    uint32_t header = end[-1];
    uint32_t tag = tw__tag_of(header);
    uint32_t count = tw__words_of(header);
    uint32_t value = header & 0xffff;
    if (tag == TW__TAG_SYNC || out + TW_WIRE_NUMBER_SIZE * count > state->bytes + LAST_START) {
        return NULL;
    }

    out = put(out, lead);
    *out++ = (uint8_t)(tag + 1);
    if (tag >= TW_TAG_FIRST_LONG) {
        *out++ = (uint8_t)(count + 1);
    }
    if (tag == TW_TAG_SWITCH) {
        state->packed.thread = end[-3];
    } else {
        out = put(out, value);
    }
    if (tag <= TW_TAG_IRQ_EXIT) {
        state->packed.depth = (value >> TW_IRQ_LEVEL_SHIFT) + TW_TAG_IRQ_EXIT - tag;
    }
    state->field[TW_FIELD_EVENTS] -= tag >= TW_TAG_FIRST_UNCOUNTED;
    return put_all(out, end - 2 - count, count);
}

bool tw__frame_pack(struct tw__state *state)
{
    if (state->end == NULL) {
        open_frame(state);
        return true;
    }

    /* Free space is zero, so only the block's end has to be watched for. */
    volatile uint32_t *at = state->at;
    uint8_t *out = state->end;
    uint32_t clock = state->field[TW_FIELD_CLOCK];
    uint32_t packed = 0;
    while (((uint32_t)at & (TW__OFFSET_MASK - 7)) != 0 && out <= state->bytes + LAST_START) {
        uint32_t stamp = at[-2]; /* first: if it is committed, the header is there too */
        uint32_t header = at[-1];
        if (stamp < TW__COMMITTED) {
            break;
        }
        uint32_t lead = ((tw__upwards(stamp) - clock) & TW__TIME_MASK) << 1;

        if (header < TW__HEADER(1, 0, 0)) {
            *--at = 0;
            *--at = 0;
            out = header == TW__ZONE_END_HEADER ? put(out, lead + 1) : put(put(out, lead), header);
        } else {
            uint8_t *after = put_record(state, out, lead, at);
            if (after == NULL) {
                break;
            }
            out = after;
            at = tw__reader_erase(at);
        }
        clock = tw__upwards(stamp);
        packed++;
    }

    state->at = at;
    state->end = out;
    state->field[TW_FIELD_CLOCK] = clock;
    state->field[TW_FIELD_EVENTS] += packed;
    return packed != 0;
}

#endif
