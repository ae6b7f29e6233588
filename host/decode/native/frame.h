/* One frame of the stream: its check, and its numbers. Nothing here knows what they mean. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <tracewire/wire.h>

/* Between the two zeros. Longer stretches are not frames. */
#define TW_NATIVE_MAX_FRAME 4096

/* The tag that a plain zone's end, which has none on the wire, is given. */
#define TW_NATIVE_PLAIN_END UINT32_MAX

struct tw_native_record {
    uint64_t time;
    uint32_t tag;   /* TW_TAG_FIRST_ZONE for every plain zone's beginning */
    uint32_t value; /* the site, or the one number of a short record */
    const uint32_t *words;
    uint32_t word_count;
};

struct tw_native_frame {
    uint32_t field[TW_FIELD_COUNT]; /* or, if it is a status, those of enum tw_wire_status_field */
    bool is_status;
    uint64_t start, end; /* the header's time, and the last record's */
    uint32_t event_count;
    size_t record_count;
    struct tw_native_record records[TW_NATIVE_MAX_FRAME];
    uint32_t words[TW_NATIVE_MAX_FRAME];
};

/* Whether the bytes between two zeros end in their CRC. */
bool tw_native_frame_intact(const uint8_t *bytes, size_t size);

/* Whether there is such a frame anywhere in the bytes. */
bool tw_native_has_frame(const uint8_t *bytes, size_t size);

/* Read an intact frame, with times that count from its header. False if it is malformed or of another
 * version; field[TW_FIELD_VERSION] tells which. */
bool tw_native_frame_read(struct tw_native_frame *frame, const uint8_t *bytes, size_t size);

/* Write a whole frame of these numbers, and return its size. */
#define TW_NATIVE_FRAME_SIZE(count) (2 + TW_WIRE_NUMBER_SIZE * (count) + TW_WIRE_CRC_SIZE)
size_t tw_native_frame_write(uint8_t *bytes, const uint32_t *numbers, size_t count);

/* Move its times to where they belong in the run. */
void tw_native_frame_place(struct tw_native_frame *frame, uint64_t start);

/* One of the flags' two-bit numbers. */
static inline uint32_t tw_native_flag(const uint32_t field[TW_FIELD_COUNT], unsigned shift)
{
    return field[TW_FIELD_FLAGS] >> shift & 3;
}

static inline uint32_t tw_native_clock_bits(const uint32_t field[TW_FIELD_COUNT])
{
    return field[TW_FIELD_FLAGS] >> TW_FLAG_CLOCK_BITS_SHIFT & TW_FLAG_CLOCK_BITS_MASK;
}
