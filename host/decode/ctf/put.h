/* Turns fields into values. Both sides may be read and written a word past their ends. */
#pragma once

#include <string.h>

#include "base/varint.h"
#include "model/value.h"

static inline uint64_t tw__ctf_load(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A varint with no branch on its length, which the processor could not predict. */
static inline uint8_t *tw__ctf_put_word(uint8_t *out, uint64_t value, uint8_t type)
{
    unsigned more = (unsigned)(63 - __builtin_clzll(value | 1)) * 37 >> 8; /* bytes after the first */
    uint64_t spread = (value & 0x3fff) | (value & 0xfffc000) << 2 | (value & 0xf0000000) << 4;
    spread += spread & 0x3f803f80;
    uint64_t word = (spread | (UINT64_C(0x80808080) >> (32 - 8 * more))) << 8 | type;
    memcpy(out, &word, sizeof word);
    return out + 2 + more;
}

/* Its lowest set bit is in the word's first NUL. */
static inline uint64_t tw__ctf_zeros_in(uint64_t word)
{
    return (word - 0x0101010101010101) & ~word & 0x8080808080808080;
}

/* The text ends at its first NUL, or after `room` bytes. */
static inline uint8_t *tw__ctf_put_text(uint8_t *out, const uint8_t *text, size_t room, size_t *length)
{
    *out++ = TW_VALUE_STRING;
    if (room >= 0x80) {
        size_t size = *length = strnlen((const char *)text, room);
        return mempcpy(tw_varint_put(out, size), text, size);
    }
    /* Names are short: copying by the word while looking for the NUL beats two library calls. */
    size_t size = 0;
    for (; size < room; size += 8) {
        uint64_t word = tw__ctf_load(text + size);
        memcpy(out + 1 + size, &word, sizeof word);
        uint64_t zeros = tw__ctf_zeros_in(word);
        if (zeros != 0) {
            size += (size_t)__builtin_ctzll(zeros) / 8;
            break;
        }
    }
    *length = size = MIN(size, room);
    *out = (uint8_t)size;
    return out + 1 + size;
}
