/* Intel HEX: gathers the memory that the records among any other bytes describe. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TW_HEX_MAX_DIGITS (2 * (5 + 255))

struct tw_hex_reader {
    /* Set these, and zero the rest. */
    void *context;

    /* At each end-of-file record: the memory, by rising address and none of it twice, and then `end`. */
    void (*memory)(void *context, uint64_t address, const uint8_t *bytes, size_t size);
    void (*end)(void *context);

    /* A line that is left out. Until one has had the shape of a record, other lines are not told of. */
    void (*bad_line)(void *context, uint64_t offset, uint64_t line, const char *why);

    uint64_t offset, lines;
    enum {
        TW_HEX_LINE_START,
        TW_HEX_RECORD,
        TW_HEX_OTHER
    } place;
    uint8_t last;
    char digits[TW_HEX_MAX_DIGITS + 1];
    size_t digit_count;
    bool has_records;
    uint64_t base;
    GArray *runs;
    GByteArray *bytes;
};

void tw_hex_feed(struct tw_hex_reader *reader, const uint8_t *bytes, size_t size);

/* Whether any line starts as a record does. It is much quicker than reading them. */
bool tw_hex_may_be_in(const uint8_t *bytes, size_t size);

/* Act as at an end-of-file record, which frees everything. */
void tw_hex_end(struct tw_hex_reader *reader);
