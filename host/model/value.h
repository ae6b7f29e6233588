/* Event arguments: typed, nested and exact to 64 bits, in the bytes that the .twt file also holds.
 *
 * A value is a type byte and then: nothing (null), a varint (bool, uint, pointer), a zigzag varint (int),
 * 4 or 8 little-endian bytes (float, double), a varint length and that many bytes (string, bytes), or a
 * varint count (array, map). The next `count` values are an array's elements; the next 2 x `count` are
 * a map's keys and values in turn. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Written to .twt files: append, never renumber. */
enum tw_value_type {
    TW_VALUE_NULL,
    TW_VALUE_BOOL,
    TW_VALUE_INT,
    TW_VALUE_UINT,
    TW_VALUE_POINTER,
    TW_VALUE_FLOAT,
    TW_VALUE_DOUBLE,
    TW_VALUE_STRING,
    TW_VALUE_BYTES,
    TW_VALUE_ARRAY,
    TW_VALUE_MAP,
};

struct tw_value {
    enum tw_value_type type;
    union {
        int64_t i;  /* int */
        uint64_t u; /* bool, uint, pointer; the count of an array or map */
        double f;   /* float, double */
        struct {
            const char *data; /* string, bytes; not terminated */
            size_t size;
        };
    };
};

struct tw_value_reader {
    const uint8_t *at, *end;
};

static inline struct tw_value_reader tw_values(const uint8_t *args, size_t size)
{
    return (struct tw_value_reader){args, size > 0 ? args + size : args};
}

void tw_value_append(GByteArray *args, struct tw_value value);

/* Write all of a value but the data of a string or of bytes, at most 11 bytes, and return the end. */
uint8_t *tw_value_put_head(uint8_t *head, struct tw_value value);

/* Read the next value. False at the end, and at bytes that are no value. */
bool tw_value_next(struct tw_value_reader *in, struct tw_value *value);

/* A bool, integer, pointer or floating-point value as a double; NaN for any other. */
double tw_value_number(const struct tw_value *value);
