#include "decode/native/frame.h"

#include <glib.h>
#include <string.h>

#define MIN_CLOCK_BITS 8

bool tw_native_frame_intact(const uint8_t *bytes, size_t size)
{
    if (size <= TW_WIRE_CRC_SIZE || size > TW_NATIVE_MAX_FRAME) {
        return false;
    }

    /* The CRC starts at the opening zero, and zeros fill its last word. */
    size_t body = size - TW_WIRE_CRC_SIZE;
    uint32_t words[TW_NATIVE_MAX_FRAME / 4 + 1];
    words[0] = words[body / 4] = 0;
    memcpy((uint8_t *)words + 1, bytes, body);
    uint32_t crc = TW_WIRE_CRC_START;
    for (size_t i = 0; i <= body / 4; i++) {
        crc = tw_wire_crc(crc, GUINT32_FROM_LE(words[i]));
    }

    for (size_t i = body; i < size; i++, crc >>= 7) {
        if (bytes[i] != (uint8_t)(crc | 0x80)) {
            return false;
        }
    }
    return true;
}

struct reader {
    const uint8_t *at, *end;
    uint32_t *words; /* where the next record's go */
};

static inline bool read_number(struct reader *in, uint32_t *number)
{
    uint64_t value = 0;
    for (unsigned shift = 0; in->at < in->end && shift < 7 * TW_WIRE_NUMBER_SIZE; shift += 7) {
        uint8_t byte = *in->at++;
        if (byte < 0x80) {
            value |= (uint64_t)(byte - 1) << shift;
            *number = (uint32_t)value;
            return value <= UINT32_MAX;
        }
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return false;
}

static bool read_body(struct reader *in, struct tw_native_record *record)
{
    if (!read_number(in, &record->tag)) {
        return false;
    }
    if (record->tag >= TW_TAG_FIRST_ZONE) {
        record->value = record->tag - TW_TAG_FIRST_ZONE;
        record->tag = TW_TAG_FIRST_ZONE;
        return true;
    }
    if (record->tag >= TW_TAG_FIRST_LONG && !read_number(in, &record->word_count)) {
        return false;
    }
    if (!read_number(in, &record->value)) {
        return false;
    }
    for (uint32_t i = 0; i < record->word_count; i++) {
        if (!read_number(in, in->words++)) {
            return false;
        }
    }
    return true;
}

bool tw_native_frame_read(struct tw_native_frame *frame, const uint8_t *bytes, size_t size)
{
    struct reader in = {bytes, bytes + size - TW_WIRE_CRC_SIZE, frame->words};
    frame->field[TW_FIELD_VERSION] = 0;
    for (size_t i = 0; i < TW_FIELD_COUNT; i++) {
        if (!read_number(&in, &frame->field[i]) || frame->field[TW_FIELD_VERSION] != TW_WIRE_VERSION) {
            return false;
        }
    }
    frame->start = frame->end = 0;
    frame->record_count = 0;
    frame->event_count = 0;

    while (in.at < in.end) {
        uint32_t lead = 0;
        if (!read_number(&in, &lead)) {
            return false;
        }
        frame->end += lead >> 1;
        struct tw_native_record *record = &frame->records[frame->record_count++];
        *record =
            (struct tw_native_record){.time = frame->end, .tag = TW_NATIVE_PLAIN_END, .words = in.words};
        if ((lead & 1) == 0 && !read_body(&in, record)) {
            return false;
        }
        frame->event_count += record->tag < TW_TAG_FIRST_UNCOUNTED || record->tag >= TW_TAG_FIRST_ZONE;
    }
    return tw_native_clock_bits(frame->field) >= MIN_CLOCK_BITS &&
           frame->field[TW_FIELD_DEPTH] <= TW_IRQ_LEVEL_MASK + 1;
}

void tw_native_frame_place(struct tw_native_frame *frame, uint64_t start)
{
    frame->start += start;
    frame->end += start;
    for (size_t i = 0; i < frame->record_count; i++) {
        frame->records[i].time += start;
    }
}
