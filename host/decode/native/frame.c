#include "decode/native/frame.h"

#include <glib.h>
#include <string.h>

#define MIN_CLOCK_BITS 8

/* The CRC starts at the opening zero, and zeros fill its last word. */
static void put_crc(uint8_t *out, const uint8_t *body, size_t size)
{
    uint32_t words[TW_NATIVE_MAX_FRAME / 4 + 1];
    words[0] = words[size / 4] = 0;
    memcpy((uint8_t *)words + 1, body, size);
    uint32_t crc = TW_WIRE_CRC_START;
    for (size_t i = 0; i <= size / 4; i++) {
        crc = tw_wire_crc(crc, GUINT32_FROM_LE(words[i]));
    }
    for (size_t i = 0; i < TW_WIRE_CRC_SIZE; i++, crc >>= 7) {
        out[i] = (uint8_t)(crc | 0x80);
    }
}

bool tw_native_frame_intact(const uint8_t *bytes, size_t size)
{
    if (size <= TW_WIRE_CRC_SIZE || size > TW_NATIVE_MAX_FRAME) {
        return false;
    }
    uint8_t crc[TW_WIRE_CRC_SIZE];
    put_crc(crc, bytes, size - sizeof crc);
    return memcmp(crc, bytes + size - sizeof crc, sizeof crc) == 0;
}

/* Every byte of a CRC has its top bit set, so looking at one in TW_WIRE_CRC_SIZE misses none. */
bool tw_native_has_frame(const uint8_t *bytes, size_t size)
{
    for (size_t at = TW_WIRE_CRC_SIZE; at < size; at += TW_WIRE_CRC_SIZE) {
        if (bytes[at] < 0x80) {
            continue;
        }
        while (at < size && bytes[at] >= 0x80) {
            at++;
        }
        const uint8_t *end = bytes + at;
        if ((at == size || *end == 0) && (end[-2] & end[-3] & end[-4] & end[-5]) >= 0x80) {
            const uint8_t *zero = memrchr(bytes, 0, at), *start = zero != NULL ? zero + 1 : bytes;
            if (tw_native_frame_intact(start, (size_t)(end - start))) {
                return true;
            }
        }
    }
    return false;
}

size_t tw_native_frame_write(uint8_t *bytes, const uint32_t *numbers, size_t count)
{
    uint8_t *out = bytes;
    *out++ = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = numbers[i];
        for (; value >= 0x7f; value >>= 7) {
            *out++ = (uint8_t)(value | 0x80);
        }
        *out++ = (uint8_t)(value + 1);
    }
    put_crc(out, bytes + 1, (size_t)(out - bytes - 1));
    out[TW_WIRE_CRC_SIZE] = 0;
    return (size_t)(out - bytes) + TW_WIRE_CRC_SIZE + 1;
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
    frame->is_status = false;
    for (size_t i = 0; i < (frame->is_status ? (size_t)TW_STATUS_FIELD_COUNT : (size_t)TW_FIELD_COUNT); i++) {
        if (!read_number(&in, &frame->field[i]) || frame->field[TW_FIELD_VERSION] != TW_WIRE_VERSION) {
            return false;
        }
        frame->is_status |= i == TW_STATUS_FIRMWARE && (frame->field[i] & TW_STATUS_MARK) != 0;
    }
    frame->start = frame->end = 0;
    frame->record_count = 0;
    frame->event_count = 0;
    if (frame->is_status) {
        return true;
    }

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
           tw_native_flag(frame->field, TW_FLAG_LANE_SHIFT) <=
               tw_native_flag(frame->field, TW_FLAG_LAST_LANE_SHIFT) &&
           tw_native_flag(frame->field, TW_FLAG_CORE_SHIFT) <=
               tw_native_flag(frame->field, TW_FLAG_LAST_CORE_SHIFT) &&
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
