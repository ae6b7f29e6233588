/* LEB128 integers, as argument lists and the .twt file hold them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TW_VARINT_MAX 10

/* Write `value` at `out`, which has room for TW_VARINT_MAX bytes, and return the end. */
static inline uint8_t *tw_varint_put(uint8_t *out, uint64_t value)
{
    while (value >= 0x80) {
        *out++ = (uint8_t)(value | 0x80);
        value >>= 7;
    }
    *out++ = (uint8_t)value;
    return out;
}

/* Read one integer and advance `*at`. False if it runs past `end` or past ten bytes. */
static inline bool tw_varint_get(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    uint64_t result = 0;
    const uint8_t *in = *at;
    for (unsigned shift = 0; in < end && shift < 64; shift += 7) {
        uint8_t byte = *in++;
        result |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *at = in;
            *value = result;
            return true;
        }
    }
    return false;
}

static inline uint64_t tw_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t tw_unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}
